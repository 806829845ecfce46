"""Files that are costly to make, kept in build/cache under a hash of all that they depend on."""

import hashlib
import os
import tempfile
from collections.abc import Callable
from pathlib import Path

from tools.harness.targets import ROOT

CACHE_DIRECTORY = Path(os.environ.get("WEFT_CACHE", ROOT / "build" / "cache"))


def hash_inputs(*inputs: object) -> str:
    """A path stands for the contents of its file."""
    digest = hashlib.sha256()
    for item in inputs:
        data = item.read_bytes() if isinstance(item, Path) else repr(item).encode()
        digest.update(hashlib.sha256(data).digest())
    return digest.hexdigest()[:24]


def build_cached_file(name: str, build: Callable[[Path], object]) -> Path:
    """Calls `build` unless the file exists. An interrupted build leaves no entry."""
    path = CACHE_DIRECTORY / name
    if not path.exists():
        CACHE_DIRECTORY.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=CACHE_DIRECTORY) as directory:
            build(Path(directory, name))
            os.replace(Path(directory, name), path)
    return path


def compute_cached_text(name: str, compute: Callable[[], str]) -> str:
    return build_cached_file(name, lambda path: path.write_text(compute())).read_text()

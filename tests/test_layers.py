"""Includes point one way: support <- ir <- frontend, opt, backend <- tools.

Inside opt/ and backend/, a directory includes only itself and those in the rows above its own.
"""

import re

import pytest

from tools.harness.targets import ROOT

MAY_INCLUDE = {
    "support": {"support"},
    "ir": {"support", "ir"},
    "frontend": {"support", "ir", "frontend"},
    "opt": {"support", "ir", "opt"},
    "backend": {"support", "ir", "backend"},
}
DIRECTORY_ORDER = {
    "opt": ["analysis", "utilities", "classic",
            "branches division loops nests vector parallel interproc layout", "idioms"],
    "backend": ["mir", "select", "passes", "allocator", "emit", "riscv64 x86_64"],
}


def find_includes(directory):
    """Each (file, included path) under a directory."""
    files = [path for path in (ROOT / directory).rglob("*") if path.suffix in (".c", ".h", ".def")]
    assert files
    return [(path.relative_to(ROOT), included) for path in files
            for included in re.findall(r'^#include "(.*)"', path.read_text(), re.MULTILINE)]


@pytest.mark.parametrize("layer", MAY_INCLUDE)
def test_includes_point_down(layer):
    assert [(path, included) for path, included in find_includes(layer)
            if included.split("/")[0] not in MAY_INCLUDE[layer]] == []


@pytest.mark.parametrize("layer", DIRECTORY_ORDER)
def test_directories_include_only_those_above(layer):
    ranks = {name: rank for rank, row in enumerate(DIRECTORY_ORDER[layer]) for name in row.split()}
    assert set(ranks) == {path.name for path in (ROOT / layer).iterdir() if path.is_dir()}
    pairs = [(path, included, name, included.split("/")[1]) for name in ranks
             for path, included in find_includes(f"{layer}/{name}")
             if included.startswith(f"{layer}/")]
    assert [(str(path), included) for path, included, name, other in pairs
            if other != name and ranks.get(other, -1) >= ranks[name]] == []


def test_only_the_pass_table_includes_the_idioms():
    assert {str(path) for path, included in find_includes("opt")
            if included.startswith("opt/idioms/") and "idioms" not in path.parts} == {
                "opt/passes.def"}

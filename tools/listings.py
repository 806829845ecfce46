"""Keeps the manual's listings equal to what Weft really prints.

In a `console` block, each line that starts with `$ ` is a command, run from the project's root, and
what follows is its output. `python3 -m tools.listings` rewrites those outputs; a test checks them.
"""

import os
import re
from pathlib import Path

from tools.harness.compiler import WEFT
from tools.harness.process import run
from tools.harness.targets import ROOT

PAGES = [ROOT / "README.md", ROOT / "docs" / "tour.md", ROOT / "docs" / "backend.md"]
CONSOLE_BLOCK = re.compile(r"^```console\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def format_transcript(command: str, weft: Path = WEFT) -> str:
    search_path = f"{weft.parent}{os.pathsep}{os.environ['PATH']}"
    script = f"exec 2>&1; {command.replace('build/weft', 'weft')}"
    output = run(["sh", "-c", script], cwd=ROOT, env={"PATH": search_path}).stdout
    lines = [line.expandtabs().rstrip() for line in output.strip("\n").splitlines()]
    return "".join(f"{line}\n" for line in [f"$ {command}", *lines])


def refresh_listings(page: str) -> str:
    def rerun(block: re.Match[str]) -> str:
        commands = re.findall(r"^\$ (.*)", block[1], re.MULTILINE)
        return "```console\n" + "".join(map(format_transcript, commands)) + "```"

    return CONSOLE_BLOCK.sub(rerun, page)


if __name__ == "__main__":
    for path in PAGES:
        path.write_text(refresh_listings(path.read_text()))

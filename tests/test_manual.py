"""The manual's listings are real, its links resolve, and the tour's exercise works."""

import re
import shutil
import sys

import pytest

from tools import listings
from tools.harness.compiler import WEFT
from tools.harness.process import run
from tools.harness.targets import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize("page", listings.PAGES, ids=lambda page: page.name)
def test_listings_are_the_real_output(page):
    text = page.read_text()
    assert "```console" in text
    assert text == listings.refresh_listings(text), "run: python3 -m tools.listings"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_paths_exist(page):
    text = page.read_text()
    links = [page.parent / link for link in re.findall(r"\]\(([\w./-]+)[#)]", text)]
    paths = re.findall(r"`((?:support|frontend|ir|opt|backend|runtime|tools|tests)/[\w./]*)`", text)
    missing = [path for path in [*links, *map(ROOT.joinpath, paths)] if not path.exists()]
    assert [path for path in missing if path.stem != "halve"] == []  # the reader writes those


def test_every_pass_is_in_the_manual(weft):
    names = [line.split()[0] for line in weft("--list-passes").stdout.split("\n\n")[0].splitlines()]
    pages = [page for page in PAGES if page.name.startswith(("passes", "threads"))]
    text = "".join(page.read_text() for page in pages)
    assert names and [name for name in names if f"`{name}`" not in text] == []


def test_the_first_reading_has_at_most_8000_lines():
    section = (ROOT / "docs" / "architecture.md").read_text().split("## A first reading")[1]
    paths = re.findall(r"`([\w/]+\.\w+)`", section.split("\n## ")[0])
    assert paths and sum((ROOT / path).read_text().count("\n") for path in paths) <= 8000


@pytest.mark.builds_weft
def test_the_pass_that_the_tour_adds(tmp_path):
    """Follows the exercise in a copy of the project, and runs the tests that list every pass."""
    exercise = (ROOT / "docs" / "tour.md").read_text().split("## Add a pass")[1]
    source, row, session, test, entry = re.findall(r"```\w+\n(.*?)```", exercise, re.DOTALL)
    old_sequence, new_sequence = re.findall(r'`("mem2reg .*?)`', exercise)
    for directory in "docs", "opt", "tests", "tools":
        shutil.copytree(ROOT / directory, tmp_path / directory)
    shutil.copy(ROOT / "pytest.ini", tmp_path)
    table, manual = tmp_path / "opt/passes.def", tmp_path / "docs/passes-scalar.md"
    table.write_text(table.read_text().replace(old_sequence, new_sequence) + row)
    manual.write_text(manual.read_text() + entry)
    (tmp_path / "opt/classic/halve.c").write_text(source)
    (tmp_path / "tests/opt/classic/halve.sy").write_text(test)

    driver = (WEFT.parent / "objects" / "tools").glob("[dv]*/*.o")
    run(["gcc", "-std=c23", "-Wall", "-Werror", "-I.", f"-I{ROOT}", "opt/classic/halve.c",
         "opt/pass_table.c", *driver, WEFT.parent / "libweft-internal.a", "-lm", "-o", "weft"],
        cwd=tmp_path).checked()
    commands = re.findall(r"^\$ (.*)", session, re.MULTILINE)
    transcripts = [listings.format_transcript(command, tmp_path / "weft") for command in commands]
    assert session == "".join(transcripts)
    run([sys.executable, "-m", "pytest", "tests/opt/classic/halve.sy", "tests/opt/test_pipeline.py",
         "tests/test_manual.py::test_every_pass_is_in_the_manual",
         "tests/tools/test_fuzz.py::test_random_programs_reach_every_pass",
         "tests/tools/test_fuzz.py::test_random_pass_lists_are_seeded_and_use_every_pass"],
        cwd=tmp_path, env={"WEFT": str(tmp_path / "weft")}, timeout=300).checked()

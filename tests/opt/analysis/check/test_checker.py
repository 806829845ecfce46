"""The analysis manager rejects stale queries, and the checker reports wrong facts."""

from pathlib import Path

import pytest

from tools.harness.cases import find_cases
from tools.harness.process import run
from tools.harness.targets import ROOT

PROGRAM = """
int main() {
    int i = 0;
    while (i < 20) { putint(i * 7 % 10); i = i + 1; }
    return 0;
}"""


@pytest.fixture(scope="module")
def run_incorrect_pass(link_with_library, tmp_path_factory):
    program = link_with_library(Path(__file__).with_name("incorrect_passes.c"))
    source = tmp_path_factory.mktemp("checker") / "loop.sy"
    source.write_text(PROGRAM)
    return lambda defect: run([program, defect, source])


def test_an_edit_invalidates_the_ranges(run_incorrect_pass):
    assert run_incorrect_pass("none").checked().stderr == ""


@pytest.mark.parametrize("defect, message", [
    ("range", "after pass 'faulty', in 'main' at line 4: the range is [0, 9]"),
    ("trip-count", "the trip count is 20, but the loop exits after 15 iterations"),
    ("stale-handle", "a value range of 'main' was queried after an edit to its control-flow graph"),
    ("incomplete", "of 'main' has no terminator"),
    ("stale-dominators", "assertion failed: tree->added_edge_count"),
])
def test_a_incorrect_pass_is_an_internal_error(run_incorrect_pass, defect, message):
    result = run_incorrect_pass(defect)
    assert result.status != 0 and message in result.stderr


@pytest.mark.parametrize("case", find_cases([ROOT / "tests" / "programs" / "loops"]),
                         ids=lambda case: case.name)
def test_the_analyses_hold_on_loop_programs(weft, target, case):
    options = ["-w", "-O1", f"--target={target.name}", "--interpret", case.source]
    checked = weft("--check-analyses", *options, stdin=case.stdin)
    unchecked = weft(*options, stdin=case.stdin)
    assert (checked.status, checked.output) == (unchecked.status, unchecked.output)


def test_the_checker_needs_the_interpreter(weft):
    result = weft("--check-analyses", "-S", ROOT / "examples" / "total.sy", "-o", "-")
    assert result.status == 2 and "needs --interpret" in result.stderr

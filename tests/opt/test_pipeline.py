"""The pipelines meet the constraints of opt/pass_order.def, `classic` stands alone, and every pass
has a test that can fail."""

import re

import pytest

from tools.harness.directives import read_pass_tests
from tools.harness.targets import ROOT

OPT = ROOT / "opt"
TABLE = (OPT / "passes.def").read_text()
ALL_TABLES = (OPT / "idioms" / "passes.def").read_text() + TABLE.split("#else")[0]
SEQUENCES = {name: "".join(re.findall(r'"(.*?)"', members)).split()
             for name, members in re.findall(r'^SEQUENCE\("([\w-]+)",(.*?")\)$', ALL_TABLES,
                                             re.MULTILINE | re.DOTALL)}
ENTRY_POINTS = dict(re.findall(r'_PASS\("([\w-]+)", (\w+)', ALL_TABLES))
CONSTRAINTS = re.findall(r'^(\w+)\("(.*?)", "(.*?)", "(.*?)"\)',
                         (OPT / "pass_order.def").read_text(), re.MULTILINE)
PASS_TESTS = [test for suffix in ("sy", "ll") for path in (ROOT / "tests/opt").rglob(f"*.{suffix}")
              for test in read_pass_tests(path)]


def expand_sequence(name):
    if name not in SEQUENCES:
        return [name]
    return [inner for member in SEQUENCES[name] for inner in expand_sequence(member)]


@pytest.mark.parametrize("kind, first, second, reason", CONSTRAINTS)
def test_pass_order(kind, first, second, reason):
    assert {first, second} <= set(expand_sequence("optimise"))
    for pipeline in expand_sequence("optimise"), expand_sequence("classic"):
        if second not in pipeline:
            continue
        index = pipeline.index(second)
        if kind == "RUNS_BEFORE":
            assert first in pipeline[:index], reason
        else:
            assert kind == "NEVER_AFTER" and first not in pipeline[index:], reason


def test_classic_runs_only_passes_of_its_directory():
    sources = "".join(path.read_text() for path in (OPT / "classic").glob("*.c"))
    assert [name for name in expand_sequence("classic")
            if f"void {ENTRY_POINTS[name]}(" not in sources] == []


def test_every_pass_has_a_positive_test():
    tested = {each.text for test in PASS_TESTS for each in test.select_directives("fires")}
    assert set(ENTRY_POINTS) - tested == set()


def test_every_pass_test_names_its_pass():
    assert [test.source for test in PASS_TESTS
            if not test.select_directives("fires", "rejects")] == []

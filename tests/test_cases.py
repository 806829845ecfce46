"""The directories of contest-format cases given as `make test CASES=...`."""

import re

import pytest

from tools.harness.cases import find_cases
from tools.harness.compiler import OPTIMISED, UNOPTIMISED
from tools.harness.process import Failure
from tools.harness.targets import TARGETS


def allows_target(case, target):
    """An IR file with a target triple can be compiled only for that target."""
    triple = case.source.suffix == ".ll" and re.search(
        rb'^target triple\s*=\s*"(\w+)', case.source.read_bytes(), re.MULTILINE)
    return not triple or triple[1].decode() not in TARGETS.keys() - {target.name}


def pytest_generate_tests(metafunc):
    cases = find_cases(metafunc.config.getoption("cases"))
    metafunc.parametrize("case, configuration", [
        pytest.param(case, configuration,
                     id=f"{case.source.parent.name}/{case.name}-{configuration.name}")
        for case in cases for configuration in UNOPTIMISED + OPTIMISED
        if allows_target(case, configuration.target)
    ])


def test_case(case, configuration, pytestconfig):
    try:
        configuration.with_flags(*pytestconfig.getoption("flags").split()).check(case)
    except Failure as failure:
        raise pytest.fail.Exception(str(failure), pytrace=False) from None

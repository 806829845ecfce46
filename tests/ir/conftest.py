"""Fixtures for the tests of the IR toolkit."""

import pytest

from tools.harness import compiler

CONFIGURATIONS = [
    compiler.INTERPRETER, compiler.OPTIMISING_INTERPRETER,
    *compiler.UNOPTIMISED, *compiler.OPTIMISED,
]


@pytest.fixture(params=CONFIGURATIONS, ids=lambda configuration: configuration.name)
def configuration(request):
    """Runs the test in the interpreter and on both targets, at both levels."""
    return request.param


@pytest.fixture
def write(tmp_path):
    """write(name, contents) makes a file and returns its path."""
    def write_file(name, contents):
        path = tmp_path / name
        path.write_bytes(contents.encode() if isinstance(contents, str) else contents)
        return path
    return write_file

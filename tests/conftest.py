"""Fixtures for all tests, and the collection of the tests that are only data.

NAME.sy beside NAME.out under programs/ is a program test (tools/harness/cases.py), and a file with
a `run:` comment under opt/ or backend/ is a pass test (tools/harness/directives.py).
"""

import functools
import os
import shutil
import zlib
from pathlib import Path

import pytest

from tools.harness import compiler
from tools.harness.cases import SOURCE_SUFFIXES, Case, find_cases
from tools.harness.directives import read_pass_tests
from tools.harness.process import Failure, run
from tools.harness.targets import ROOT, TARGETS

TESTS = ROOT / "tests"
PROGRAM_CONFIGURATIONS = [
    compiler.INTERPRETER, compiler.OPTIMISING_INTERPRETER,
    *compiler.UNOPTIMISED, *compiler.OPTIMISED, *compiler.FEW_REGISTERS,
]


@pytest.fixture(scope="session")
def weft():
    """weft(*arguments, stdin=, cwd=, env=, timeout=) runs the compiler and returns a Result."""
    return compiler.weft


@pytest.fixture(params=TARGETS.values(), ids=TARGETS.keys())
def target(request):
    """Runs the test once for each Target."""
    return request.param


@pytest.fixture(scope="session")
def require():
    """require("gdb") is the tool's path. Without the tool the test is skipped, or in CI fails."""
    def find(tool):
        path = shutil.which(tool)
        if path is None:
            stop_test = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
            stop_test(f"{tool} is not installed (tools/setup.sh everything installs it)")
        return path
    return find


@pytest.fixture(scope="session")
def link_with_library(tmp_path_factory):
    """link_with_library(source) builds a C file and returns the program's path.

    The file may include internal headers, unless `public_only` selects libweft.a.
    """
    def build(source, *, public_only=False):
        library = compiler.WEFT.with_name("libweft.a" if public_only else "libweft-internal.a")
        is_sanitised = b"__asan_" in library.read_bytes()
        program = tmp_path_factory.mktemp("library") / source.stem
        linker = ["clang-22", "-fsanitize=address,undefined"] if is_sanitised else ["cc"]
        run([*linker, "-std=c23", "-Wall", "-Werror", f"-I{ROOT}", source, library, "-lm",
             "-o", program]).checked()
        return program
    return build


def pytest_addoption(parser):
    parser.addoption("--cases", action="append", default=[], type=Path, metavar="DIRECTORY",
                     help="also run the contest-format cases in this directory")
    parser.addoption("--flags", default="", help="more options for weft in program tests")


def pytest_sessionstart():
    if not compiler.WEFT.exists():
        raise pytest.UsageError(f"there is no compiler at {compiler.WEFT}: run make")


def pytest_configure(config):
    try:
        find_cases(config.getoption("cases"))
    except Failure as failure:
        raise pytest.UsageError(str(failure)) from None


def pytest_ignore_collect(collection_path, config):
    if collection_path == TESTS / "test_cases.py" and not config.getoption("cases"):
        return True
    return None


def pytest_collect_file(file_path, parent):
    if file_path.suffix not in SOURCE_SUFFIXES:
        return None
    if TESTS / "programs" in file_path.parents:
        return ProgramFile.from_parent(parent, path=file_path)
    if {TESTS / "opt", TESTS / "backend"} & set(file_path.parents):
        return PassFile.from_parent(parent, path=file_path)
    return None


class DataTest(pytest.Item):
    """A test that reports its failure as a message, with no Python traceback."""

    def __init__(self, *, action, **arguments):
        super().__init__(**arguments)
        self.action = action

    def runtest(self):
        self.action()

    def repr_failure(self, excinfo):
        if isinstance(excinfo.value, Failure):
            return str(excinfo.value)
        return super().repr_failure(excinfo)

    def reportinfo(self):
        return self.path, 0, f"{self.path.name} {self.name}"


class ProgramFile(pytest.File):
    def collect(self):
        case = Case(self.path)
        sample = [compiler.EMULATED_X86_64] if zlib.crc32(case.name.encode()) % 4 == 0 else []
        for configuration in PROGRAM_CONFIGURATIONS + sample:
            with_flags = configuration.with_flags(*self.config.getoption("flags").split())
            yield DataTest.from_parent(self, name=with_flags.name,
                                       action=functools.partial(with_flags.check, case))


class PassFile(pytest.File):
    def collect(self):
        try:
            tests = read_pass_tests(self.path)
        except Failure as failure:
            raise self.CollectError(str(failure)) from None
        for number, test in enumerate(tests, 1):
            yield DataTest.from_parent(self, name=f"run{number}", action=test.run)

"""Weft's output does not depend on the C compiler that built Weft.

GCC and Clang evaluate a call's arguments in opposite orders, so this fails if two arguments of one
call both create instructions.
"""

import os

import pytest

from tools.harness import compiler
from tools.harness.process import run
from tools.harness.targets import ROOT

SOURCES = sorted(path for directory in ["programs", "opt", "ir/requirements"]
                 for path in (ROOT / "tests" / directory).rglob("*")
                 if path.suffix in (".sy", ".ll"))
OPTIONS = [
    ["-O0", "--emit=ir-binary"],
    ["-O1", "--target=riscv64", "-S"],
    ["-O1", "--target=x86_64", "-S", "-fparallel=200"],
]


@pytest.fixture(scope="module")
def other_weft(require, tmp_path_factory):
    """Weft as built by the compiler that did not build the one under test."""
    is_built_by_clang = b"clang version" in compiler.WEFT.read_bytes()
    other_compiler = require("gcc" if is_built_by_clang else "clang-22")
    build_directory = tmp_path_factory.mktemp("other_build")
    run(["make", "-s", f"-j{os.cpu_count()}", f"CC={other_compiler}", "CFLAGS=-O0",
         f"BUILD={build_directory}", build_directory / "weft"],
        cwd=ROOT, env={"MAKEFLAGS": ""}, timeout=600).checked()
    return build_directory / "weft"


def test_gcc_and_clang_builds_give_the_same_bytes(other_weft):
    assert len(SOURCES) > 100
    differences = []
    for source in SOURCES:
        for options in OPTIONS:
            expected, actual = (run([weft, "-w", *options, source, "-o", "-"])
                                for weft in (compiler.WEFT, other_weft))
            if (actual.status, actual.output) != (expected.status, expected.output):
                differences.append(f"{' '.join(options)} {source}")
    assert not differences

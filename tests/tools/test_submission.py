"""`make submission`, built and run as the contest's judge does."""

import re
from pathlib import Path

import pytest

from tools.harness.process import run
from tools.harness.targets import RISCV64, ROOT, RUNTIME_SOURCE


@pytest.mark.builds_weft
def test_a_submission_without_idioms(tmp_path, require):
    run(["make", "submission", "IDIOMS=no", f"BUILD={tmp_path}"], cwd=ROOT).checked()
    sources = sorted((tmp_path / "submission").rglob("*.c"))
    assert [path for path in sources if "idioms" in path.parts] == []
    compiler = tmp_path / "compiler"
    run([require("clang-18"), "--std=c11", "-lm", *sources, "-o", compiler], timeout=600).checked()
    passes = run([compiler, "--list-passes"]).checked().stdout
    assert "licm" in passes and "bit-loops" not in passes
    run([compiler, "-O1", "-S", ROOT / "examples" / "primes.sy", "-o", "-"]).checked()


def test_an_old_compiler_gets_one_message(tmp_path, require):
    result = run(["make", f"CC={require('clang-18')}", f"BUILD={tmp_path}"], cwd=ROOT,
                 env={"MAKEFLAGS": ""})
    assert result.status != 0
    assert len(result.stderr.splitlines()) == 1 and "needs GCC 16" in result.stderr


@pytest.mark.builds_weft
def test_submission(tmp_path, require):
    run(["make", "submission", f"BUILD={tmp_path}"], cwd=ROOT).checked()
    files = [path for path in (tmp_path / "submission").rglob("*") if path.is_file()]
    assert {path.suffix for path in files} == {".c", ".h", ".def"}
    # The judge may add -I for every directory, where one of our headers would hide the system's.
    assert [path.name for path in files if Path("/usr/include", path.name).exists()] == []

    compiler = tmp_path / "compiler"
    sources = [path for path in files if path.suffix == ".c"]
    build = run([require("clang-18"), "--std=c11", "-O2", "-lm", *sources, "-o", compiler,
                 "-Wall", "-Wextra"], timeout=600)
    assert build.checked().stderr == ""

    case = tmp_path / "case.sysy"
    case.write_text((ROOT / "examples" / "primes.sy").read_text())
    for arguments in (["case.sysy", "-S", "-o", "case.s"],
                      ["-S", "-o", "case.s", "case.sysy", "-O1"]):
        run([compiler, *arguments], cwd=tmp_path).checked()
        assert not re.search(r"\.option|\.attribute", (tmp_path / "case.s").read_text())
        run([RISCV64.tool("as"), "-march=rv64imfd", "case.s", "-o", "case.o"],
            cwd=tmp_path).checked()
        symbols = run([RISCV64.tool("nm"), "-gj", "--defined-only", "case.o"], cwd=tmp_path)
        assert symbols.stdout.split() == ["main"]
        run([RISCV64.tool("gcc"), "-static", "-Wl,--no-relax", "case.o", RUNTIME_SOURCE],
            cwd=tmp_path).checked()
        assert "78498 primes" in RISCV64.run([tmp_path / "a.out"]).stdout

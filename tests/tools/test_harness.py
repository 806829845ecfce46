"""The harness must notice what is wrong, or every other test would pass."""

import sys

import pytest

from tools.harness.cases import find_first_difference, format_transcript
from tools.harness.directives import read_pass_tests
from tools.harness.process import Failure, run
from tools.harness.targets import ROOT


@pytest.mark.parametrize("expected", [b"1 2\n3\n0\n", b"1 2 \r\n3\r\n0", b"\xef\xbb\xbf1 2\n3\n0"])
def test_expected_output_may_be_saved_in_any_way(expected):
    assert find_first_difference(expected, format_transcript(b"1 2\n3", 0)) is None


@pytest.mark.parametrize("output, status, message", [
    (b"1 2\n4\n", 0, "line 2 of the output differs, at column 1\n  expected: 3\n  actual:   4"),
    (b"1  2\n3\n", 0, "line 1 of the output differs, at column 3"),
    (b"1 2\n", 0, "actual:   (the output ends)"),
    (b"1 2\n3\n0\n", 0, "expected: (the output ends)"),
    (b"1 2\n3\n", 7, "the exit code is 7, and should be 0"),
])
def test_a_difference_is_located(output, status, message):
    assert message in find_first_difference(b"1 2\n3\n0\n", format_transcript(output, status))


def pass_test(directory, *directives):
    source = directory / "test.sy"
    comments = "".join(f"// {directive}\n" for directive in ("run: --passes=mem2reg", *directives))
    source.write_text(comments + "int main() { int x = getint(); putint(x * 7); return x - 9; }")
    return read_pass_tests(source)[0]


def test_a_pass_test_can_pass(tmp_path):
    pass_test(tmp_path, "check-not: alloca", "check: mul  i32 {{%[\\w.]+}}, 7", "check-not: getint",
              "check: ret", "remark-not: loop unrolled by 4").run()


def test_labels_captures_and_next_lines_can_match(tmp_path):
    pass_test(tmp_path, "fires: mem2reg", "check-label: @main",
              "check: [[x:%[\\w.]+]] = call i32 @getint()", "check-next: mul i32 [[x]], 7").run()


def test_a_runtime_error_is_not_agreement(tmp_path):
    source = tmp_path / "test.sy"
    source.write_text("// run: --passes=mem2reg\nint main() { return 1 / getint(); }")
    with pytest.raises(Failure, match="division by zero"):
        read_pass_tests(source)[0].run()


@pytest.mark.parametrize("directives, message", [
    (["check: alloca"], "test.sy:2: check: alloca"),
    (["check: ret", "check: mul"], "test.sy:3: check: mul"),
    (["check: mul", "check: mul"], "test.sy:3: check: mul"),
    (["check: mul", "check-not: putint", "check: ret"], "check-not: putint"),
    (["check-not: ret"], "check-not: ret"),
    (["remark: nonsense"], "remark: nonsense"),
    (["check-same: mul"], "unknown"),
    (["check: getint", "check-next: putint"], "check-next: putint"),
    (["check-label: @absent", "check: mul"], "no function of that name"),
    (["check-label: @main", "check: declare"], "check: declare"),
    (["check: [[y:%[\\w.]+]] = mul", "check: sub i32 [[y]]"], "test.sy:3"),
    (["check: mul i32 [[x]]"], "no earlier check defines"),
    (["fires: mem2reg", "check: mul"], "also hold with 'mem2reg' disabled"),
    (["fires: mem2reg", "remark: phi"], "remark: phi"),
    (["fires: mem2reg"], "no check of the output"),
    (["rejects: mem2reg", "check-not: alloca"], "check-not: alloca"),
    (["fires: mem2reg", "check-not: alloca", "remark-not: nonsense"], "no remark that Weft can"),
])
def test_a_pass_test_can_fail(tmp_path, directives, message):
    with pytest.raises(Failure, match=message):
        pass_test(tmp_path, *directives).run()


def test_an_entrants_failing_case_shows_what_differed(tmp_path):
    directory = tmp_path / "my cases"
    directory.mkdir()
    (directory / "echo.sy").write_text("int main() { putint(getint()); return 0; }")
    (directory / "echo.in").write_text("41")
    (directory / "echo.out").write_text("42\n0\n")
    result = run([sys.executable, "-m", "pytest", "-p", "no:cacheprovider", "tests/test_cases.py",
                  f"--cases={directory}", "-k", "riscv64-O1"], cwd=ROOT)
    assert result.status == 1
    assert "expected: 42\n  actual:   41\nto repeat: " in result.stdout


def test_a_command_that_does_not_end_is_stopped():
    result = run(["sh", "-c", "sleep 60; echo late"], timeout=0.05)
    assert result.timed_out and result.stdout == ""

"""The weft command: its options, its files and its exit statuses."""

import os
import shutil

import pytest

from tools.harness.compiler import WEFT
from tools.harness.process import run

DOUBLER = "int main() { putint(getint() * 2); return 7; }\n"
COUNTER = "int main() { int i = 0; while (i < 9) { putint(i); i = i + 1; } return 0; }\n"


@pytest.fixture
def source(tmp_path):
    path = tmp_path / "double.sy"
    path.write_text(DOUBLER)
    return path


def test_run_passes_input_output_and_status_through(weft, source, target, tmp_path):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    result = weft("--run", f"--target={target.name}", source, stdin="21",
                  env={"TMPDIR": str(scratch)})
    assert (result.stdout, result.status) == ("42", 7)
    assert not list(scratch.iterdir())


@pytest.mark.parametrize("options, name",
                         [(["-S"], "double.s"), (["-c"], "double.o"), ([], "a.out")])
def test_default_output_names(weft, source, options, name):
    weft(*options, source, cwd=source.parent).checked()
    assert {path.name for path in source.parent.iterdir()} == {"double.sy", name}


@pytest.mark.parametrize("name", ["a.sysy", "a.c", "A.SY", "program"])
def test_names_of_sysy_files(weft, tmp_path, name):
    (tmp_path / name).write_text(DOUBLER)
    assert weft("--interpret", tmp_path / name, stdin="4").stdout == "8"


def test_object_links_as_position_independent(weft, source, target, tmp_path):
    source.write_text("int table[4] = {1, 2}; float half = 0.5;\n"
                      'int main() { putf("%d %f", table[getint()], half * 3); return 0; }')
    weft("-c", "-O1", f"--target={target.name}", source, "-o", tmp_path / "a.o").checked()
    runtime = WEFT.parent / "runtime" / "sylib.c"
    run([target.tool("gcc"), "-pie", "-fPIE", "-Wl,-z,text", "-Wl,--fatal-warnings",
         tmp_path / "a.o", runtime, "-o", tmp_path / "a"]).checked()
    prefix = [] if target.is_native else ["-L", f"/usr/{target.triple}"]
    assert target.run([*prefix, tmp_path / "a"], "1").stdout == "2 1.500000"


@pytest.mark.parametrize("output", ["-", "/dev/stdout"])
def test_standard_input_and_output(weft, output):
    assert "main:" in weft("-S", "-", "-o", output, stdin=DOUBLER).checked().stdout


def test_null_device_is_left_alone(weft, source):
    weft(source, "-o", "/dev/null").checked()
    assert not os.path.isfile("/dev/null")


@pytest.mark.parametrize("name", ["two words", "it's \"quoted\"", "程序", "$(touch x);`y`", "-dash"])
def test_awkward_paths(weft, tmp_path, name):
    (tmp_path / f"{name}.sy").write_text(DOUBLER)
    weft("-g", "--target=x86_64", "-o", name, "--", f"{name}.sy", cwd=tmp_path).checked()
    assert {path.name for path in tmp_path.iterdir()} == {name, f"{name}.sy"}
    assert os.access(tmp_path / name, os.X_OK)


@pytest.mark.parametrize("link", [None, os.symlink, os.link])
def test_output_never_overwrites_the_input(weft, source, link):
    output = source.with_name("other.s") if link else source
    if link:
        link(source, output)
    result = weft("-S", source, "-o", output)
    assert (result.status, source.read_text()) == (1, DOUBLER)
    assert "would overwrite the input" in result.stderr


@pytest.mark.parametrize("make, cause", [
    (lambda path: None, "No such file"),
    (lambda path: path.mkdir(), "cannot read"),
    (lambda path: path.touch(), "error"),
])
def test_unusable_input(weft, tmp_path, make, cause):
    make(tmp_path / "a.sy")
    result = weft("-S", "a.sy", cwd=tmp_path)
    assert result.status == 1 and cause in result.stderr and "a.sy" in result.stderr
    assert not (tmp_path / "a.s").exists()


def test_failed_compile_keeps_an_earlier_output(weft, source):
    source.write_text("int main() { return missing; }")
    source.with_suffix(".s").write_text("earlier")
    assert weft("-S", source, cwd=source.parent).status == 1
    assert source.with_suffix(".s").read_text() == "earlier"


def test_a_longer_earlier_output_leaves_no_tail(weft, source):
    source.with_suffix(".s").write_text("earlier\n" * 1000)
    weft("-S", source, cwd=source.parent).checked()
    assert source.with_suffix(".s").read_text() == weft("-S", source, "-o", "-").stdout


def test_full_disk(weft, source):
    result = weft("-S", source, "-o", "/dev/full")
    assert result.status == 1 and "No space left" in result.stderr


def test_partly_written_output_is_removed(source):
    result = run(["prlimit", "--fsize=10", WEFT, "-S", source], cwd=source.parent)
    assert result.status == 1 and "cannot write 'double.s'" in result.stderr
    assert not source.with_suffix(".s").exists()


def test_missing_assembler_names_its_package(weft, source, tmp_path):
    result = weft("-c", source, cwd=tmp_path, env={"PATH": str(tmp_path)})
    assert result.status == 1 and "apt-get install gcc-riscv64-linux-gnu" in result.stderr


def test_missing_emulator_names_its_package(weft, source, tmp_path):
    (tmp_path / "riscv64-linux-gnu-gcc").write_text(
        f'#!/bin/sh\nPATH=/usr/bin exec {shutil.which("riscv64-linux-gnu-gcc")} "$@"\n')
    (tmp_path / "riscv64-linux-gnu-gcc").chmod(0o755)
    result = weft("--run", source, env={"PATH": str(tmp_path)})
    assert result.status == 1 and "apt-get install qemu-user" in result.stderr


@pytest.mark.parametrize("arguments, cause", [
    ([], "no input file"),
    (["a.sy", "--frobnicate"], "unknown option '--frobnicate'"),
    (["a.sy", "-O7"], "unknown option '-O7'"),
    (["a.sy", "-o"], "'-o' needs a value"),
    (["a.sy", "--target=arm"], "unknown target 'arm'"),
    (["a.sy", "-march=x86-64-v3"], "unknown architecture"),
    (["a.sy", "--emit=pdf"], "cannot emit 'pdf'"),
    (["a.sy", "--passes=mem2reg,polish"], "no pass 'polish'"),
    (["a.sy", "--disable-pass=polish"], "no pass 'polish'"),
    (["a.sy", "--bisect=few"], "needs a count"),
    (["a.sy", "-S", "--run"], "different results"),
    (["-mtune=skylake", "a.sy"], "core 'skylake' for riscv64; -mtune accepts boom, sifive-u74"),
    (["--target=x86_64", "-mtune=", "a.sy"], "-mtune accepts generic, skylake, znver3"),
    (["a.sy", "b.sy"], "one file"),
    (["a.txt"], "cannot tell what 'a.txt' holds"),
])
def test_bad_usage(weft, arguments, cause):
    result = weft(*arguments)
    assert result.status == 2 and cause in result.stderr


def test_help_version_and_pass_list(weft):
    assert "--emit=FORM" in weft("--help").checked().stdout
    assert weft("--version").checked().stdout.startswith("weft ")
    assert "mem2reg" in weft("--list-passes").checked().stdout


@pytest.mark.parametrize("options, has_alloca", [
    ([], True),
    (["-O1"], False),
    (["--passes=mem2reg"], False),
    (["--passes=mem2reg", "--disable-pass=mem2reg"], True),
    (["-O1", "--bisect=0"], True),
    (["-O1", "--bisect=1"], False),
])
def test_choosing_passes(weft, options, has_alloca):
    printed = weft("--emit=ir", "-", *options, stdin=COUNTER).checked().stdout
    assert ("alloca" in printed) == has_alloca


def test_looking_inside(weft):
    told = weft("-S", "-", "--passes=mem2reg,mem2reg", "--print-after=all", "--remarks",
                "--time-passes", stdin=COUNTER).checked().stderr
    for expected in ["after mem2reg", "phi i32", "mem2reg changed nothing",
                     ":1: remark: placed a phi for 'i'", "front-end", "total"]:
        assert expected in told

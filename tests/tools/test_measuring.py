"""The benchmark, its programs and large shapes, and the comparison with another revision."""

import contextlib
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tools.bench.compare import Change
from tools.bench.shapes import SHAPES
from tools.harness.cases import find_cases
from tools.harness.compiler import INTERPRETER, OPTIMISED, WEFT
from tools.harness.process import run
from tools.harness.targets import ROOT

PROGRAMS = ROOT / "tools" / "bench" / "programs"
TIMED_LOOP = """int step(int x) {
    return x * x + 1;
}
int main() {
    int n = getint(), x = 0;
    while (x < 5000) x = x + 1;
    starttime();
    while (n > 0) {
        x = step(x);
        n = n - 1;
    }
    stoptime();
    return x % 2;
}
"""


def get_name(item):
    return item.name


def run_module(module, *arguments, env=None):
    return run([sys.executable, "-m", module, *arguments], cwd=ROOT, env=env)


@pytest.fixture(autouse=True)
def use_empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("WEFT_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def timed_loop(tmp_path):
    (tmp_path / "loop.sy").write_text(TIMED_LOOP)
    (tmp_path / "loop.in").write_text("100000\n")
    (tmp_path / "loop.out").write_text("0\n")
    return tmp_path / "loop.sy"


@pytest.mark.parametrize("configuration", OPTIMISED, ids=get_name)
@pytest.mark.parametrize("case", find_cases(sorted(PROGRAMS.glob("*.sy"))), ids=get_name)
def test_benchmark_program(case, configuration):
    configuration.check(case)


@pytest.mark.parametrize("shape", SHAPES, ids=get_name)
def test_a_tenth_of_a_large_shape_keeps_its_meaning(shape, tmp_path):
    _, tenth = shape.write(tmp_path)
    stdin = b"6 3 14 15 92 65"
    expected = INTERPRETER.run(tenth, stdin).checked().stdout
    for configuration in OPTIMISED:
        assert configuration.run(tenth, stdin).checked().stdout == expected


def test_the_benchmark_compares_with_the_peers(timed_loop, require):
    require("riscv64-linux-gnu-g++")
    tsv = timed_loop.with_suffix(".tsv")
    result = run_module("tools.bench", "--cases", timed_loop.parent, "--rounds=1", "--chart",
                        f"--tsv={tsv}").checked()
    for title in ("RISC-V, million cycles", "x86-64", "compile time"):
        assert re.search(rf"^{title}.* weft +gcc \d+[\d.]* -O2.*\nloop +[\d.]+ +[\d.]+ .*\dx\n"
                         r"Speed-up .*mean .*median .*worst", result.stdout, re.MULTILINE)
    figures = {tuple(row[:3]): row[3] for row in map(str.split, tsv.read_text().splitlines())}
    assert int(figures["riscv64", "loop", "weft"]) == pytest.approx(4 * 100_000, rel=0.01)
    assert ("riscv64", "loop", "gcc-O3") in figures and ("x86_64", "loop", "gcc-O2") in figures


def test_the_benchmark_does_not_time_wrong_output(timed_loop):
    timed_loop.with_suffix(".out").write_text("1\n")
    result = run_module("tools.bench", "--cases", timed_loop, "--only=x86_64")
    assert result.status == 1 and result.stdout == "" and "exit code is 0" in result.stderr


def write_command(directory, name, script):
    """Puts a shell script first on PATH. Returns the environment for that."""
    (directory / "bin").mkdir(exist_ok=True)
    (directory / "bin" / name).write_text(f"#!/bin/sh\n{script}\n")
    (directory / "bin" / name).chmod(0o755)
    return {"PATH": f"{directory / 'bin'}:{os.environ['PATH']}"}


def test_a_second_run_builds_no_peer(timed_loop, require):
    log = timed_loop.with_name("calls")
    env = write_command(timed_loop.parent, "riscv64-linux-gnu-g++",
                        f'echo "$@" >> {log}; exec {require("riscv64-linux-gnu-g++")} "$@"')
    command = ["tools.bench", "--cases", timed_loop, "--only=riscv64"]
    first = run_module(*command, env=env).checked()
    assert "-static" in log.read_text()
    log.unlink()
    assert run_module(*command, env=env).checked().stdout == first.stdout
    assert "-static" not in log.read_text()


def test_a_peer_that_hangs_gets_wrapping_arithmetic(tmp_path):
    (tmp_path / "wrap.sy").write_text("""int main() {
        int i = getint(), count = 0;
        while (i > 0) { i = i + 1; count = count + 1; }
        return count; }""")
    (tmp_path / "wrap.in").write_text("2147483641")
    (tmp_path / "wrap.out").write_text("7\n")
    result = run_module("tools.bench", "--cases", tmp_path, "--only=x86_64", "--rounds=1").checked()
    assert re.search(r"^wrap +[\d.]+ +[\d.]+ +[\d.]+ ", result.stdout, re.MULTILINE)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_keeps_finished_rows_and_leaves_no_process(timed_loop, number):
    directory = timed_loop.parent
    (directory / "z.sy").write_text("int main() { while (getch()) {} return 0; }")
    (directory / "z.out").write_text("0\n")
    bench = subprocess.Popen(
        [sys.executable, "-m", "tools.bench", "--cases", directory, "--only=riscv64",
         f"--tsv={directory / 'table.tsv'}"], cwd=ROOT, stdout=subprocess.PIPE, text=True,
        env={**os.environ, "TMPDIR": str(directory)},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    assert any(line.startswith("loop ") for line in bench.stdout)
    bench.send_signal(number)
    assert "median" in bench.communicate(timeout=60)[0] and bench.returncode == 130
    assert "riscv64\tloop\tweft" in (directory / "table.tsv").read_text()
    assert find_processes(str(directory)) == []


def find_processes(text):
    commands = []
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        with contextlib.suppress(OSError):
            commands.append(path.read_text(errors="replace"))
    return [command for command in commands if text in command]


@pytest.mark.parametrize("version, options, message", [
    ("10.0.2", "-cpu", "qemu-riscv64 10.0 has no -plugin option"),
    ("11.1.0", "-plugin", "qemu-riscv64 11.1 needs plugin API 7"),
])
def test_an_unsupported_qemu_costs_only_the_modelled_table(timed_loop, version, options, message):
    env = write_command(timed_loop.parent, "qemu-riscv64",
                        f"echo 'qemu-riscv64 version {version} {options}'")
    result = run_module("tools.bench", "--cases", timed_loop, "--rounds=1", env=env)
    assert result.status == 1 and message in result.stderr
    assert "compile time" in result.stdout and "cycles" not in result.stdout
    assert message in run_module("tools.profiler", timed_loop, env=env).stderr


@pytest.fixture
def compare_with_base(timed_loop, require):
    """Compares with a cached build of HEAD, which is this compiler with more options."""
    commit = run([require("git"), "rev-parse", "HEAD"], cwd=ROOT)
    if commit.status != 0:
        pytest.skip("the sources are not in a Git repository")

    def compare(base_options):
        name = f"weft-{commit.stdout.strip()}"
        write_command(timed_loop.parent, name, f'exec {WEFT} "$@" {base_options}')
        return run_module("tools.bench.compare", "HEAD", "--cases", timed_loop, "--rounds=2",
                          env={"WEFT_CACHE": str(timed_loop.parent / "bin")}).checked().stdout
    return compare


def test_a_comparison_shows_each_change(compare_with_base):
    report = compare_with_base("-O0")
    assert re.search(r"^RISC-V.*\nloop +[\d.]+ +[\d.]+ +-\d\d\.\d%\nOver all 1: mean -", report,
                     re.MULTILINE)
    assert re.search(r"^compile time.*\nloop ", report, re.MULTILINE)


def test_a_comparison_skips_unchanged_assembly(compare_with_base):
    assert compare_with_base("").count("Skipped 1 with unchanged assembly") == 2


def test_a_comparison_rejects_an_unknown_revision():
    result = run_module("tools.bench.compare", "no-such-revision")
    assert result.status == 1 and "but is 'no-such-revision'" in result.stderr


@pytest.mark.parametrize("change, is_within_noise", [
    (Change([1.0, 1.1, 1.2], [1.05, 1.06, 1.07]), True),
    (Change([1.0, 1.01, 1.02], [1.2, 1.21, 1.22]), False),
    (Change([1.0], [1.001], is_exact=True), False),
])
def test_noise_is_marked(change, is_within_noise):
    assert change.is_within_noise == is_within_noise

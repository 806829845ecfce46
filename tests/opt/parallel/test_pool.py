"""The thread pool: how many threads it starts, and that their number changes no result."""

import os
import resource
import subprocess
from pathlib import Path

import pytest

from tools.harness.compiler import PARALLEL

PROGRAM = Path(__file__).with_name("parallelise.sy")
CORES = len(os.sched_getaffinity(0))

# Prints more than a pipe holds once its loop is done, and so blocks while its threads are counted.
BLOCKING_PROGRAM = """int a[1000000];
int main() {
    int i = 0;
    while (i < 1000000) { a[i] = i * i % 1001; i = i + 1; }
    putarray(1000000, a);
    return 0;
}"""


@pytest.mark.parametrize("threads", ["1", "2", "7"])
@pytest.mark.parametrize("configuration", PARALLEL, ids=lambda each: each.name)
def test_results_are_the_serial_ones(configuration, threads, weft, monkeypatch):
    monkeypatch.setenv("WEFT_THREADS", threads)
    expected = weft("--interpret", PROGRAM).checked().output
    assert configuration.run(PROGRAM).checked().output == expected


@pytest.fixture
def count_threads(weft, tmp_path):
    if os.uname().machine != "x86_64":
        pytest.skip("an emulator has threads of its own")
    program = tmp_path / "blocking"
    weft("-O1", "-fparallel=1000000", "--target=x86_64", "-", "-o", program,
         stdin=BLOCKING_PROGRAM).checked()
    numbers = " ".join(str(i * i % 2**32 % 1001 if i * i % 2**32 < 2**31 else
                           -((2**32 - i * i % 2**32) % 1001)) for i in range(1000000))

    def run_and_count(environment, prepare=None):
        with subprocess.Popen([program], env=environment, stdout=subprocess.PIPE, text=True,
                              preexec_fn=prepare) as process:
            first = process.stdout.read(1)
            threads = len(os.listdir(f"/proc/{process.pid}/task"))
            has_expected_output = first + process.stdout.read() == f"1000000: {numbers}\n"
        assert has_expected_output and process.returncode == 0
        return threads
    return run_and_count


def test_the_variable_sets_the_number_of_threads(count_threads):
    assert [count_threads({"WEFT_THREADS": number}) for number in "15"] == [1, 5]


def test_a_bad_value_is_ignored(count_threads):
    for value in ["", "0", "-3", "many", "5x", "1025", "9" * 30]:
        assert count_threads({"WEFT_THREADS": value}) == CORES, value


def test_the_default_follows_the_affinity_mask(count_threads):
    assert count_threads({}) == CORES
    assert count_threads({}, lambda: os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])) == 1


def test_loops_run_serially_if_no_thread_can_start(count_threads):
    def limit_address_space():
        resource.setrlimit(resource.RLIMIT_STACK, (1 << 30, 1 << 30))
        resource.setrlimit(resource.RLIMIT_AS, (1 << 28, 1 << 28))
    assert count_threads({"WEFT_THREADS": "4"}, limit_address_space) == 1


def test_without_the_option_there_is_no_pool(weft):
    assert "weft." not in weft("-O1", "--emit=ir", PROGRAM).checked().stdout.replace("!weft.", "")


@pytest.mark.parametrize("configuration", PARALLEL, ids=lambda each: each.name)
def test_the_pool_preserves_errno(configuration, weft, monkeypatch, tmp_path):
    source = tmp_path / "program.ll"
    source.write_text("""
        @cubes = global [2000000 x i32] zeroinitializer
        declare ptr @__errno_location()
        define i32 @main() {
        entry:
          %errno = call ptr @__errno_location()
          store i32 42, ptr %errno
          br label %loop
        loop:
          %i = phi i32 [ 0, %entry ], [ %next, %loop ]
          %square = mul i32 %i, %i
          %cube = mul i32 %square, %i
          %cell = getelementptr i32, ptr @cubes, i32 %i
          store i32 %cube, ptr %cell
          %next = add i32 %i, 1
          %is_more = icmp slt i32 %next, 2000000
          br i1 %is_more, label %loop, label %exit
        exit:
          %status = load i32, ptr %errno
          ret i32 %status
        }""")
    assert "weft-parallel-body" in weft(*configuration.options, "--emit=ir", source).stdout
    for threads in ["4", "9" * 30]:  # the second makes strtol fail
        monkeypatch.setenv("WEFT_THREADS", threads)
        assert configuration.run(source).status == 42


def test_parallel_ir_can_be_optimised_again(weft, tmp_path, monkeypatch):
    monkeypatch.setenv("WEFT_THREADS", "3")
    configuration, dump = PARALLEL[0], tmp_path / "dump.ll"
    weft(*configuration.options, "--emit=ir", PROGRAM, "-o", dump).checked()
    assert configuration.run(dump).checked().output == weft("--interpret", PROGRAM).output

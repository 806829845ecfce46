"""The profiler and its cycle models, on loops whose bounds are known."""

import json
import re
import sys

import pytest

from tools.harness.process import run
from tools.harness.targets import ROOT, Target
from tools.profiler.simulator import simulate_program, sum_costs

PROGRAM = """int table[262144], flags[4096];
int main() {
    int n = getint(), i = 0, x = 1, sum = 0;
    while (i < 4096) { x = (x * 1103515245 + 12345) % 1000003; flags[i] = x % 2; i = i + 1; }
    starttime();
    i = 0;
    while (i < n) { sum = sum + table[i * 4112 % 262144]; table[sum] = 0; i = i + 1; }
    i = 0;
    while (i < n) { x = 1000000000 / (x % n + n); i = i + 1; }
    i = 0;
    while (i < n) { if (flags[i]) table[i % 16] = i; i = i + 1; }
    stoptime();
    return table[x % 2] + sum + (x == 0);
}
"""


@pytest.fixture
def profile(tmp_path):
    def run_profiler(*options, program=PROGRAM):
        (tmp_path / "a.sy").write_text(program)
        (tmp_path / "a.in").write_text("4000")
        return run([sys.executable, "-m", "tools.profiler", tmp_path / "a.sy", "--top=99",
                    *options], cwd=ROOT).checked().stdout
    return run_profiler


def find_line_rows(report):
    return {int(line): row for line, row in re.findall(r"^ +(\d+)  (.*%.*)$", report, re.MULTILINE)}


@pytest.mark.parametrize("line, bound", [(7, "cache misses"), (9, "division"),
                                         (11, "mispredictions")])
def test_each_loop_has_its_bound(profile, line, bound):
    assert re.search(rf"^main, line {line}, depth 1.* {bound} \(\d+%\)$", profile(), re.MULTILINE)


def test_only_the_timed_region_counts(profile, target):
    assert 4 not in find_line_rows(profile(f"--target={target.name}"))
    assert 4 in find_line_rows(profile(f"--target={target.name}", "--whole"))


def test_a_program_without_timers_is_profiled_whole(profile):
    assert "instructions in all" in profile(program="int main() { return getint(); }")


def test_a_move_on_an_edge_is_not_charged_to_a_later_line(profile):
    report = profile(program="""int steps(int n, int limit, int count) {
        if (n == 1) return count;
        if (n % 2 == 0) return steps(n / 2, limit, count + 1);
        if (n * 3 + 1 <= limit) return steps(n * 3 + 1, limit, count + 1);
        return 0;
    }
    int main() {
        int n = getint(), i = 1, sum = 0;
        starttime();
        while (i < n) { sum = sum + steps(i, n, 0); i = i + 1; }
        stoptime();
        putint(sum);
        return 0;
    }""")
    assert {2, 3, 4, 10} <= set(find_line_rows(report)) <= {1, 2, 3, 4, 5, 9, 10, 11}


def test_the_page_has_the_cost_of_lines_and_instructions(profile, tmp_path):
    profile(f"--html={tmp_path / 'a.html'}")
    page = (tmp_path / "a.html").read_text()
    data = json.loads(re.search(r'<script id="profile"[^>]*>(.*?)</script>', page)[1])
    by_line = sum(fraction for fraction, _ in data["lines"].values())
    by_instruction = sum(cost[0] for cost in data["assembly"]["main:"] if cost)
    assert by_line > 0.1 and by_instruction == pytest.approx(by_line, rel=0.01)


@pytest.mark.parametrize("body, cycles_per_iteration, bound", [
    ("add x2, x2, #1; add x3, x3, #1; add x4, x4, #1; add x5, x5, #1", 3,
     "instruction throughput"),
    ("mul w2, w2, w2; mul w2, w2, w2", 6, "operand latency"),
    ("sdiv w2, w2, w1", 10, "division"),
])
def test_the_cortex_a53_model(require, tmp_path, body, cycles_per_iteration, bound):
    (tmp_path / "loop.s").write_text(f""".globl _start
        _start: mov x1, #10000
        1: {body}
        subs x1, x1, #1
        b.ne 1b
        mov x0, #0
        mov x8, #93
        svc #0
        """)
    run([require("clang-22"), "--target=aarch64-linux-gnu", "-nostdlib", "-static",
         "-fuse-ld=lld-22", tmp_path / "loop.s", "-o", tmp_path / "loop"]).checked()
    result = simulate_program(tmp_path / "loop", Target("aarch64", ()), b"")
    total = sum_costs(result.costs.values())
    assert total.cycles / 10000 == pytest.approx(cycles_per_iteration, rel=0.02)
    assert total.find_bound()[0] == bound

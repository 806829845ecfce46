"""The cost model, queried directly."""

import subprocess
from pathlib import Path

import pytest

LOOP = """int a[100]; float f[100];
int main() {{
    int i = 0, x = getint(), y = getint(); float sum = 0;
    while (i < 100) {{
        {body}
        i = i + 1;
    }}
    return x + sum;
}}"""


@pytest.fixture(scope="module")
def query_model(link_with_library, tmp_path_factory):
    """query_model(body, key) returns the values printed after `key`, for a loop with `body`."""
    printer = link_with_library(Path(__file__).with_name("print_costs.c"))
    path = tmp_path_factory.mktemp("costs") / "program.sy"

    def query(body, key, target="riscv64"):
        path.write_text(LOOP.format(body=body))
        output = subprocess.check_output([printer, target, path], text=True)
        return [float(word) for line in output.splitlines() if line.startswith(f"{key} ")
                for word in line.split()[1:]]
    return query


@pytest.mark.parametrize("body, opcode, slots, latency", [
    ("x = x * y;", "mul", 1, 3),
    ("x = a[x];", "load", 1, 4),
    ("x = x % 7;", "srem", 7, 9),
    ("x = x / y;", "sdiv", 4, 6),
    ("x = y / x;", "sdiv", 1, 24),
])
def test_instruction_costs(query_model, body, opcode, slots, latency):
    assert query_model(body, opcode) == [slots, latency]


@pytest.mark.parametrize("body, cycles", [
    ("a[i] = a[i] * y;", 0),
    ("sum = sum + f[i] * f[i];", 4),
    ("sum = sum * f[i] + f[i];", 8),
    ("x = a[x] + 1;", 5),
])
def test_critical_path(query_model, body, cycles):
    assert query_model(body, "critical-path") == [cycles]


@pytest.mark.parametrize("body, cycles", [
    ("x = x * 3 + y;", 2),
    ("sum = (sum + 1.5) * sum - 2.5 * sum;", 4),
    ("x = y / x;", 24),
])
def test_throughput_is_that_of_the_busiest_resource(query_model, body, cycles):
    assert query_model(body, "throughput") == [cycles]


@pytest.mark.parametrize("body, penalty", [
    ("if (i > y) putch(1);", 0.24),
    ("if (a[i] > x) x = a[i];", 1.08),
    ("if (a[i] == y) putch(1);", 1.8),
    ("if (a[i] % 2 == 0) putch(1);", 4.8),
    ("if (a[i] > y) putch(1);", 4.8),
    ("if (a[i] < a[x]) x = i;", 1.08),
    ("if (a[i]) putch(1);", 4.2),
    ("if (a[i] > a[i + 1]) { int t = a[i]; a[i] = a[i + 1]; a[i + 1] = t; }", 2.4),
    ("if (y < a[i]) a[i] = y;", -3.4),
    ("if (y < a[i]) { a[i] = y; f[i] = 1; }", -3.4),
])
def test_misprediction_penalty(query_model, body, penalty):
    assert query_model(body, "penalty-5") == [penalty]


@pytest.mark.parametrize("target, miss_cycles, fits", [("riscv64", 2.25, 1), ("x86_64", 0.3125, 0)])
def test_cache_misses_and_registers(query_model, target, miss_cycles, fits):
    assert query_model("", "miss-cycles", target) == [miss_cycles]
    assert query_model("", "fits-registers", target) == [fits]


@pytest.mark.parametrize("target, counts", [("riscv64", [0, 1, 3, 0]), ("x86_64", [0, 0, 0, 0])])
def test_misses_in_one_set_do_not_overlap(query_model, target, counts):
    """Three rows of 1,368 bytes span one way of the default RISC-V core's cache."""
    assert query_model("", "serial-misses", target) == counts

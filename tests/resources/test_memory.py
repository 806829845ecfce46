"""Resident memory at -O1 is under twice that of -O0 plus 16 MB, and data within the limit links."""

import os
import subprocess

import pytest

from tools.harness.compiler import OPTIMISED, UNOPTIMISED
from tools.harness.targets import X86_64

ALLOWANCE_BYTES = 16_000_000


def generate_sieves(count):
    """Functions that each fill a local array of 8 MB, and that run one after another."""
    functions = [f"""int sieve{k}(int n) {{
        int a[2000000], i = 0;
        while (i < n) {{ a[i] = i * {k + 2}; i = i + 1; }}
        return a[n / 3 + {k}];
    }}""" for k in range(count)]
    calls = " + ".join(f"sieve{k}(n) + sieve{k}(n - 1)" for k in range(count))
    return "".join(functions) + f"int main() {{ int n = getint(); putint({calls}); return 0; }}"


def generate_recursions(count):
    """Functions that memoise gives a table of 2 MiB each, and that touch all of it."""
    functions = [f"""int paths{k}(int x, int y, int z) {{
        if (x < 1 || y < 1) return z + {k};
        return paths{k}(x - 1, y, z + 977) + paths{k}(x, y - 1, z + 977);
    }}""" for k in range(count)]
    calls = " + ".join(f"paths{k}(n, n, i)" for k in range(count))
    return "".join(functions) + f"""int main() {{
        int n = getint(), i = 0, sum = 0;
        while (i < 200) {{ sum = sum + {calls}; i = i + 1; }}
        putint(sum);
        return 0;
    }}"""


def generate_conditional_updates(count):
    """Arrays of 12 MB each, in which a conditional store almost never executes."""
    arrays = "".join(f"int flags{k}[3000000];" for k in range(count))
    loops = "".join(f"""flags{k}[n / 3] = 7;
        i = 0;
        while (i < n) {{ if (flags{k}[i] % 2) flags{k}[i] = flags{k}[i] + 3; i = i + 1; }}
        putint(flags{k}[n / 3]);""" for k in range(count))
    return f"{arrays} int main() {{ int n = getint(), i; {loops} return 0; }}"


PROGRAMS = {
    "sparse_rows": (2000, """
        int rows[2000][100000];
        int main() {
            int n = getint(), i = 1;
            while (i < n) { rows[i][n % 5] = rows[i - 1][0] + i; i = i + 1; }
            putarray(3, rows[n - 1]);
            return 0;
        }"""),
    "few_rows_walked_by_column": (3, """
        int m[2000][30000];
        int main() {
            int n = getint(), j = 0, carry = 1;
            while (j < 30000) {
                int i = 1;
                while (i < n) {
                    m[i][j] = m[i - 1][j] + carry;
                    carry = (carry * 5 + m[i][j]) % 997;
                    i = i + 1;
                }
                j = j + 1;
            }
            putint(carry);
            return 0;
        }"""),
    "one_dense_field": (4000000, """
        int a[4000000], b[4000000], c[4000000], d[4000000], e[4000000];
        int main() {
            int n = getint(), i = 0, node = 1;
            while (i < n) { a[i] = i * 31337; i = i + 1; }
            while (n > 3999980) {
                int step = 0;
                while (step < n % 50) {
                    b[node] = b[node] + a[node]; c[node] = c[node] * 3 + b[node];
                    d[node] = d[node] + c[node]; e[node] = e[node] - d[node];
                    node = (e[node] % 61 + 70) % 61;
                    step = step + 1;
                }
                n = n - 1;
            }
            putint(node + a[n]);
            return 0;
        }"""),
    "rare_conditional_store": (30000000, """
        int flags[30000000];
        int main() {
            int n = getint(), i = 0;
            flags[n / 3] = 7;
            while (i < n) { if (flags[i] % 2) flags[i] = flags[i] + 3; i = i + 1; }
            putint(flags[n / 3]);
            return 0;
        }"""),
    "write_backs_to_several_arrays": (3000000, generate_conditional_updates(6)),
    "write_backs_after_promotion": (20000, """
        int counts[20000][1024], keys[4];
        int main() {
            int n = getint(), i = 0;
            keys[n % 4] = n;
            while (i < n) {
                int j = 0;
                while (j < n / 100) {
                    if (keys[j % 4] == i + 1) counts[i][0] = counts[i][0] + j;
                    j = j + 1;
                }
                i = i + 1;
            }
            putint(counts[n - 1][0]);
            return 0;
        }"""),
    "consecutive_local_arrays": (2000000, generate_sieves(12)),
    "memoisation_tables": (6, generate_recursions(16)),
}


def measure_resident_bytes(program, stdin):
    """Returns the program's output and its peak resident memory. GNU time starts it, because a
    child of Python would inherit Python's own peak."""
    result = subprocess.run(["time", "-f", "%M", program], input=stdin, capture_output=True,
                            text=True, check=True, env={"PATH": os.environ["PATH"]})
    return result.stdout, int(result.stderr) * 1024


@pytest.mark.skipif(not X86_64.is_native, reason="an emulator has memory of its own")
@pytest.mark.parametrize("name", PROGRAMS)
def test_resident_memory_is_bounded(name, weft, require, tmp_path):
    require("time")
    size, text = PROGRAMS[name]
    results = []
    for level in ("-O0", "-O1"):
        weft(level, "--target=x86_64", "-", "-o", tmp_path / "program", stdin=text).checked()
        results.append(measure_resident_bytes(tmp_path / "program", str(size)))
    (expected_output, baseline_bytes), (actual_output, optimised_bytes) = results
    assert actual_output == expected_output
    assert optimised_bytes < 2 * baseline_bytes + ALLOWANCE_BYTES


LARGE_DATA = {
    "temporary_of_a_product": """
        tensor float m[19000][19000];
        int main() { if (getch() == 42) m = m @ m; return m[5][5] + 7; }""",
    "temporary_before_a_later_global": """
        tensor int m[12000][12000];
        void square() { m = m @ m; }
        int later[350000000];
        int main() { if (getch() == 42) square(); later[getch() + 1] = 7; return later[0]; }""",
    "temporary_that_is_used": """
        int filler[499999000];
        tensor int reverse(int n) { tensor int t[1200]; t = n; return t; }
        int main() { filler[getch() + 1] = 3; tensor int u[1200] = reverse(2) * reverse(2);
                     return u[1199] + filler[0]; }""",
    "exactly_the_limit": """
        int a[250000000], b[250000000];
        int main() { a[getch() + 1] = 3; b[getch() + 250000000] = 4;
                     return a[0] + b[249999999]; }""",
}


@pytest.mark.parametrize("name", LARGE_DATA)
@pytest.mark.parametrize("configuration", UNOPTIMISED + OPTIMISED, ids=lambda each: each.name)
def test_data_within_the_limit_links(name, configuration, tmp_path):
    source = tmp_path / "program.sy"
    source.write_text(LARGE_DATA[name])
    assert configuration.run(source).status == 7


def test_constant_local_arrays_count_as_globals(weft):
    result = weft("-S", "-", "-o", "-", stdin="""int g[300000000];
        int main() {
            const int table[300000000] = {};
            return table[getint()] + g[0];
        }""")
    assert result.status == 1
    assert ":3:23: error: with 'table', the globals pass the limit of 2 GB" in result.stderr

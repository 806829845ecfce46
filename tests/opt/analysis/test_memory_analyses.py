"""Effects, alias analysis, Memory SSA, the dependence test and array sections, queried directly."""

import subprocess
from pathlib import Path

import pytest

LOOP_PASSES = "mem2reg cleanup rotate cleanup"


@pytest.fixture(scope="module")
def printer(link_with_library):
    return link_with_library(Path(__file__).with_name("print_memory.c"))


@pytest.fixture
def analyse_source(printer, tmp_path):
    """analyse_source(source, prefix) returns the rest of each output line that has `prefix`."""
    def analyse(source, prefix, passes="mem2reg"):
        path = tmp_path / "program.sy"
        path.write_text(source)
        output = subprocess.check_output([printer, passes, path], text=True)
        return [line.removeprefix(f"{prefix} ") for line in output.splitlines()
                if line.startswith(f"{prefix} ")]
    return analyse


def make_program(body):
    """`p` points to `a` and `q` to `b`; the integers are unknown."""
    return f"""
        int a[100], b[100], m[20][20];
        void write_a() {{ a[5] = 9; }}
        void write_b() {{ b[5] = 9; }}
        int tested(int p[], int q[], int n, int k) {{ int i = 0, j = 0, x = 0; {body} return x; }}
        int main() {{ return tested(a, b, getint(), getint()); }}"""


def make_loop(variable, limit, body):
    return f"{variable} = 0; while ({variable} < {limit}) {{ {body} {variable} = {variable} + 1; }}"


def test_effects_include_callees(analyse_source):
    source = """
        int g, h;
        int pure(int x) { return x + 1; }
        void copy() { g = h; }
        void fill(int p[]) { p[0] = 1; }
        void caller() { int local[1]; fill(local); copy(); }
        void recurse(int n) { if (n) recurse(n - 1); }
        int main() { putint(1); return 0; }"""
    assert sorted(analyse_source(source, "effects")) == [
        "caller: writes-g reads-h", "copy: writes-g reads-h", "fill: writes-parameter",
        "main: io may-not-return", "pure:", "recurse: may-not-return"]


@pytest.mark.parametrize("first, second, expected", [
    ("a[n]", "b[n]", "no"),
    ("a[n]", "a[n + 1]", "no"),
    ("a[n + k]", "a[k + 1 + n - 1]", "must"),
    ("a[n]", "a[k]", "may"),
    ("a[n * 2]", "a[k * 2 + 1]", "no"),
    ("a[n]", "a[n + k * 1073741824]", "may"),
    ("p[n]", "q[n]", "no"),
    ("p[n]", "a[k]", "may"),
    ("p[n]", "b[k]", "no"),
])
def test_alias_result(analyse_source, first, second, expected):
    assert analyse_source(make_program(f"{first} = 1; {second} = 2;"), "alias") == [expected]


@pytest.mark.parametrize("body, expected", [
    ("a[n] = 1; a[n] = 2; a[n + 1] = 3; b[k] = 4;", "2"),
    ("if (k) a[n] = 1; else a[n] = 2;", "1 2"),
    ("if (k) a[n] = 1;", "unknown"),
    ("a[n] = 1; a[k] = 2;", "unknown"),
    ("a[n] = 1; write_b();", "1"),
    ("a[n] = 1; write_a();", "unknown"),
    ("a[n] = 1;" + make_loop("i", "k", "b[i] = 2;"), "1"),
    ("a[n] = 1;" + make_loop("i", "k", "a[i] = 2;"), "unknown"),
])
def test_reaching_definitions(analyse_source, body, expected):
    assert analyse_source(make_program(f"{body} x = a[n];"), "definitions") == [expected]


def test_an_edit_invalidates_a_cached_location(analyse_source):
    source = make_program("a[0] = 1; a[1] = 2; x = a[1];")
    assert analyse_source(source, "definitions") == ["2"]
    assert analyse_source(source, "edited") == ["1"]


@pytest.mark.parametrize("statement, expected", [
    ("m[i + 1][j] = m[i][j + 2];", "[1, 1] [-2, -2]"),
    ("a[i * 10 + j] = a[i * 10 + j] + 1;", "[0, 0] [0, 0]"),
    ("a[j + 1] = a[j];", "[-7, 7] [1, 1]"),
    ("a[2 * j] = a[2 * i + 1];", "none"),
    ("a[j] = a[i + 8];", "none"),
    ("a[j] = b[j];", "none"),
    ("a[i * j] = a[j];", "[-7, 7] [-7, 7]"),
    ("if (i * j != k) a[i * j] = a[k];", "none"),
])
def test_distance_vector(analyse_source, statement, expected):
    source = make_program(make_loop("i", 8, make_loop("j", 8, statement)))
    assert analyse_source(source, "dependence", LOOP_PASSES) == [expected]


def test_a_symbolic_row_length_is_assumed(analyse_source):
    source = make_program(make_loop("i", "n", make_loop(
        "j", "n", "p[i * k + j] = p[i * k + j] + 1;")))
    assert analyse_source(source, "dependence", LOOP_PASSES) == ["[0, 0] [0, 0] assumed"]


@pytest.mark.parametrize("store, load, expected", [
    ("a[j] = i;", "a[j]", "1"),
    ("a[j] = i;", "a[j + 1]", "0"),
    ("if (k > j) a[j] = i;", "a[j]", "0"),
    ("m[3][j] = i;", "m[3][j]", "1"),
    ("m[3][j] = i;", "m[0][j]", "0"),
    ("m[j][j] = i;", "m[j][1]", "0"),
])
def test_section_covers_load(analyse_source, store, load, expected):
    body = make_loop("j", 8, store) + "\n" + make_loop("j", 8, f"x = x + {load};")
    assert analyse_source(make_program(make_loop("i", "n", body)), "covered",
                          LOOP_PASSES) == [expected]

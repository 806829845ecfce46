"""The reduction recogniser, queried directly."""

import subprocess
from pathlib import Path

import pytest

TEMPLATE = """int a[100], b[100];
int main() {
    int i = 0, s = getint(), t = 0, n = getarray(a);
    while (i < n) { int x = a[i]; %s i = i + 1; }
    putarray(100, b);
    return s + t;
}"""


@pytest.fixture(scope="module")
def printer(link_with_library):
    return link_with_library(Path(__file__).with_name("print_reductions.c"))


@pytest.mark.parametrize("body, expected", [
    ("s = s + x;", ["s add"]),
    ("s = s - x;", ["s add"]),
    ("s = s * x; t = t + x;", ["s mul", "t add"]),
    ("if (x > 3) s = s + x; else s = s - i;", ["s add"]),
    ("int j = 0; while (j < x) { s = s + b[j]; j = j + 1; }", ["s add"]),
    ("if (x > s) s = x;", ["s smax"]),
    ("if (s >= x) s = x;", ["s smin"]),
    ("if (s > x) {} else s = x;", ["s smax"]),
    ("b[x] = b[x] - i;", ["memory add"]),
    ("b[x] = i * b[x];", ["memory mul"]),
    ("s = x - s;", []),
    ("s = s * 3 + x;", []),
    ("s = s + x; b[i] = s;", []),
    ("if (x > 3) s = 0; else s = s + x;", []),
    ("if (x > s) { s = x; t = i; }", []),
    ("if (x > s) s = i;", []),
    ("if (x != s) s = x;", []),
    ("if (x > s) s = x; s = s + 1;", []),
    ("b[x] = i - b[x];", []),
    ("t = b[x]; b[x] = t + i;", []),
])
def test_reductions_are_recognised(printer, tmp_path, body, expected):
    path = tmp_path / "program.sy"
    path.write_text(TEMPLATE % body)
    assert sorted(subprocess.check_output([printer, path], text=True).splitlines()) == expected

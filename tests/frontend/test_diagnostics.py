"""Errors and warnings: what is said, where, and how it looks.

Each file in diagnostics/ marks its lines with `// error: TEXT`, `// warning: TEXT` and
`// note: TEXT`. Exactly those messages must come, so a cascade fails as surely as a silence.
"""

import os
import pty
import re
import subprocess
from pathlib import Path

import pytest

from tools.harness.compiler import WEFT

CASES = sorted((Path(__file__).parent / "diagnostics").glob("*.sy"))
MARK = re.compile(r"// (error|warning|note): (.*?)(?= // |$)")
MESSAGE = re.compile(r"^\S.*?:(?:(\d+):\d+:)? (error|warning|note): (.*)$", re.MULTILINE)
UNUSED = "int main() { int idle; return 0; }"


@pytest.fixture
def check(weft, tmp_path):
    def run(source, *options):
        (tmp_path / "a.sy").write_bytes(source.encode() if isinstance(source, str) else source)
        return weft("-fsyntax-only", *options, "a.sy", cwd=tmp_path)
    return run


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.stem)
def test_says_exactly_what_is_marked(check, case):
    source = case.read_text(encoding="utf-8")
    result = check(source)
    unmatched = [(int(line or 0), severity, text)
                 for line, severity, text in MESSAGE.findall(result.stderr)]
    for number, line in enumerate(source.splitlines(), 1):
        for severity, text in MARK.findall(line):
            found = [said for said in unmatched
                     if said[:2] == (number, severity) and text in said[2]]
            assert found, f"line {number} lacks {severity}: {text}\n{result.stderr}"
            unmatched.remove(found[0])
    assert not unmatched, result.stderr
    assert result.status == (1 if "// error:" in source else 0)


def test_quotes_the_line_with_a_caret_and_a_range(check):
    assert check("int main() {\n  return 1.5 % 360;\n}\n").stderr == (
        "a.sy:2:14: error: '%' takes ints, but its left operand has type 'float'\n"
        "    2 |   return 1.5 % 360;\n"
        "      |          ~~~~^~~~~\n")


@pytest.mark.parametrize("before, shown, columns", [
    (b"\t", " " * 8, 8),
    (b"/* */\t", "/* */   ", 8),
    ("/*注释*/".encode(), "/*注释*/", 8),
    ("/*中*/".encode("gbk"), "/*<D6><D0>*/", 12),
    (b"/*\x1b[0m*/", "/*<1B>[0m*/", 11),
])
def test_caret_stays_under_its_character(check, before, shown, columns):
    result = check(b"int main() {\n" + before + b"oops = 1; return 0; }")
    assert result.stderr.splitlines()[1:] == [f"    2 | {shown}oops = 1; return 0; }}",
                                              f"      | {' ' * columns}^~~~"]


def test_quotes_only_part_of_a_long_line(check):
    terms = "1 + " * 5000
    _, quoted, marks = check(f"int main() {{ return {terms}oops + {terms}1; }}").stderr.splitlines()
    assert len(quoted) < 250 and quoted.endswith("...")
    assert quoted.index("oops") == marks.index("^")


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("mark", ["", "\ufeff"])
def test_line_endings_and_byte_order_mark_change_nothing(check, mark, ending):
    lines = ["int a = b; // first", "/* two", "lines */ int main() {", "  return c;", "}"]
    result = check(mark + ending.join(lines))
    assert re.findall(r"a\.sy:(\d+:\d+)", result.stderr) == ["1:9", "4:10"]
    assert b"\r" not in result.stderr.encode()


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be"])
def test_names_utf16_as_the_cause(check, encoding):
    result = check("int main() { return 0; }".encode(encoding))
    assert result.status == 1
    assert [text for _, _, text in MESSAGE.findall(result.stderr)] == [
        "this file is encoded as UTF-16; save it as UTF-8"]


def test_names_a_no_break_space_once(check):
    result = check("int main() {\n\xa0\xa0return 0;\n}")
    assert result.stderr.count("error") == 1 and "no-break space" in result.stderr


@pytest.mark.parametrize("source, cause", [
    ("", "is empty"),
    ("// only a comment", "is empty"),
    ("int main() { return 0； }".encode("gbk"), "type ';' instead"),
    ("int mian() { return 0; }", "did you mean this to be 'main'?"),
    ("int main() { return 0; }\0", "control character 0x00"),
])
def test_errors_that_a_data_file_cannot_mark(check, source, cause):
    result = check(source)
    assert result.status == 1 and cause in result.stderr


def test_errors_come_in_the_order_of_the_source(check):
    result = check("int main() {\n  x = 1;\n  putint(1)\n  y = 2;\n}")
    assert re.findall(r"a\.sy:(\d+)", result.stderr) == ["2", "3", "4"]


def test_stops_after_twenty_errors(check):
    result = check("int main() {\n" + "break;\n" * 500 + "}")
    assert result.stderr.count("not inside a loop") == 20
    assert result.stderr.endswith("too many errors; the rest are not shown\n")


def test_warnings_can_be_hidden_or_made_errors(check):
    plain, hidden, fatal = check(UNUSED), check(UNUSED, "-w"), check(UNUSED, "-Werror")
    assert plain.status == 0 and "warning: 'idle' is never used" in plain.stderr
    assert (hidden.status, hidden.stderr) == (0, "")
    assert fatal.status == 1 and "error: 'idle' is never used [-Werror]" in fatal.stderr


@pytest.mark.parametrize("no_color, is_coloured", [("", True), ("1", False)])
def test_colour_on_a_terminal(no_color, is_coloured):
    screen, terminal = pty.openpty()
    subprocess.run([WEFT, "-fsyntax-only", "-"], input=UNUSED.encode(), stderr=terminal,
                   env={**os.environ, "NO_COLOR": no_color}, check=True)
    shown = os.read(screen, 4096)
    os.close(screen)
    os.close(terminal)
    assert b"never used" in shown and (b"\x1b[" in shown) == is_coloured

"""Test cases in the contest's format.

A case is NAME.sy, an optional NAME.in for standard input, and NAME.out: standard output, a newline
if that is not empty and lacks one, then the exit code.
"""

import itertools
import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from tools.harness.process import Failure, Result

SOURCE_SUFFIXES = (".sy", ".sysy", ".ll")


@dataclass(frozen=True)
class Case:
    source: Path

    @property
    def name(self) -> str:
        return self.source.stem

    @property
    def expected_file(self) -> Path:
        return self.source.with_suffix(".out")

    @property
    def input_file(self) -> Path:
        return self.source.with_suffix(".in")

    @property
    def profile_file(self) -> Path:
        """Where the fuzzer writes a profile of the program."""
        return self.source.with_suffix(".fuzz-profile")

    @property
    def stdin(self) -> bytes:
        return self.input_file.read_bytes() if self.input_file.exists() else b""

    @property
    def expected_output(self) -> bytes | None:
        return self.expected_file.read_bytes() if self.expected_file.exists() else None

    def check(self, result: Result) -> None:
        """Raises Failure, saying what differs, unless the run did what NAME.out holds."""
        if not self.expected_file.exists():
            error: str | None = f"{self.expected_file.name} is missing"
        elif result.status < 0:
            error = f"the program {result.ending}"
        else:
            actual = format_transcript(result.output, result.status)
            error = find_first_difference(self.expected_file.read_bytes(), actual)
        if error:
            errors = f"\nstandard error:\n{result.stderr[-2000:]}" if result.stderr else ""
            raise Failure(f"{self.source}: {error}{errors}".rstrip())


def find_cases(paths: Iterable[Path]) -> list[Case]:
    """The given source files, and all those under the given directories."""
    cases = []
    for path in paths:
        files = sorted(path.rglob("*")) if path.is_dir() else [path]
        found = [Case(file) for file in files if file.suffix in SOURCE_SUFFIXES and file.is_file()]
        if not found:
            raise Failure(f"{path}: no test case (NAME.sy with NAME.out) is there")
        cases += found
    return cases


def format_transcript(output: bytes, status: int) -> bytes:
    """A run, as NAME.out records it."""
    separator = b"\n" if output and not output.endswith(b"\n") else b""
    return b"%s%s%d\n" % (output, separator, status)


def get_significant_lines(text: bytes) -> list[bytes]:
    """Published .out files vary in line ends, trailing blanks and a byte-order mark."""
    return [line.rstrip() for line in text.removeprefix(b"\xef\xbb\xbf").strip().splitlines()]


def find_first_difference(expected: bytes, actual: bytes) -> str | None:
    """Describes where two transcripts differ; None if they agree."""
    expected_lines, actual_lines = get_significant_lines(expected), get_significant_lines(actual)
    if expected_lines == actual_lines:
        return None
    if not expected_lines:
        return "the expected output is empty, without even an exit code"
    pairs = itertools.zip_longest(expected_lines[:-1], actual_lines[:-1])
    for number, (left, right) in enumerate(pairs, 1):
        if left != right:
            column = len(os.path.commonprefix([left or b"", right or b""]))
            return (f"line {number} of the output differs, at column {column + 1}\n"
                    f"  expected: {format_excerpt(left, column)}\n"
                    f"  actual:   {format_excerpt(right, column)}")
    return (f"the exit code is {format_excerpt(actual_lines[-1], 0)}, "
            f"and should be {format_excerpt(expected_lines[-1], 0)}")


def format_excerpt(line: bytes | None, column: int) -> str:
    """The part of a line around a column; one line of output can hold a million numbers."""
    if line is None:
        return "(the output ends)"
    start, end = max(column - 30, 0), column + 50
    text = line[start:end].decode(errors="backslashreplace")
    return ("..." if start else "") + text + ("..." if end < len(line) else "")

"""Matches the `check` directives of a pass test against Weft's output, as LLVM's FileCheck does."""

import re
from dataclasses import dataclass, field

PLACEHOLDER = re.compile(r"\{\{(?P<regex>.*?\}*)\}\}"
                         r"|\[\[(?P<name>\w+)(?::(?P<capture>.*?\]*))?\]\]")


@dataclass(frozen=True)
class Directive:
    kind: str
    text: str
    line: int


class Mismatch(Exception):
    def __init__(self, directive: Directive, reason: str) -> None:
        super().__init__(f"{directive.line}: {directive.kind}: {directive.text}\n{reason}")


def collapse_blanks(text: str) -> str:
    return re.sub(r"[ \t]+", " ", text)


@dataclass
class Matcher:
    lines: list[str]
    variables: dict[str, str] = field(default_factory=dict)

    def compile_pattern(self, directive: Directive) -> re.Pattern[str]:
        text, pattern, end = collapse_blanks(directive.text), "", 0
        for placeholder in PLACEHOLDER.finditer(text):
            pattern += re.escape(text[end:placeholder.start()])
            end, name = placeholder.end(), placeholder["name"]
            if name is None:
                pattern += f"(?:{placeholder['regex']})"
            elif placeholder["capture"] is not None:
                pattern += f"(?P<{name}>{placeholder['capture']})"
            elif f"(?P<{name}>" in pattern:
                pattern += rf"(?P={name})(?![\w.])"
            elif name in self.variables:
                pattern += re.escape(self.variables[name]) + r"(?![\w.])"
            else:
                raise Mismatch(directive, f"uses [[{name}]], which no earlier check defines")
        return re.compile(pattern + re.escape(text[end:]))

    def find_line(self, directive: Directive, start: int, end: int) -> int | None:
        """The index of the first of lines[start:end] that matches. Records its captures."""
        pattern = self.compile_pattern(directive)
        for index in range(start, end):
            if match := pattern.search(collapse_blanks(self.lines[index])):
                self.variables.update(match.groupdict())
                return index
        return None

    def require_line(self, directive: Directive, start: int, end: int) -> int:
        index = self.find_line(directive, start, end)
        if index is None:
            raise Mismatch(directive, f"not found in lines {start + 1} to {end}")
        return index

    def forbid_lines(self, directives: list[Directive], start: int, end: int) -> None:
        for directive in directives:
            if (index := self.find_line(directive, start, end)) is not None:
                raise Mismatch(directive, f"found on line {index + 1}")

    def match_region(self, directives: list[Directive], start: int, end: int) -> None:
        forbidden: list[Directive] = []
        for directive in directives:
            if directive.kind == "check-not":
                forbidden.append(directive)
                continue
            limit = min(start + 1, end) if directive.kind == "check-next" else end
            index = self.require_line(directive, start, limit)
            self.forbid_lines(forbidden, start, index)
            start, forbidden = index + 1, []
        self.forbid_lines(forbidden, start, end)

    def find_function(self, label: Directive) -> tuple[int, int]:
        """The first line of the definition that the label names, and the line after its last."""
        name = re.escape(label.text.removeprefix("@"))
        first = re.compile(rf"^define .*@{name}\(|^{name}:")
        last = re.compile(r"^\}|^\s*\.size\s")
        start = next((index for index, line in enumerate(self.lines) if first.search(line)), None)
        if start is None:
            raise Mismatch(label, "no function of that name is defined")
        end = next((index for index in range(start, len(self.lines))
                    if last.search(self.lines[index])), len(self.lines))
        return start, end

    def match_checks(self, directives: list[Directive]) -> None:
        """Raises Mismatch unless every check holds. Those before any label see all the output."""
        groups: list[tuple[Directive | None, list[Directive]]] = [(None, [])]
        for directive in directives:
            if directive.kind == "check-label":
                groups.append((directive, []))
            else:
                groups[-1][1].append(directive)
        for label, checks in groups:
            start, end = self.find_function(label) if label else (-1, len(self.lines))
            self.match_region(checks, start + 1, end)

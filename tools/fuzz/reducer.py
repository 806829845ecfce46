"""Reduces a SysY program while it still reproduces a failure.

This is delta debugging (Zeller and Hildebrandt, "Simplifying and Isolating Failure-Inducing Input")
with edits that follow the braces and parentheses. It knows nothing more of the language: an edit
that breaks the program is rejected by `still_fails`, like one that removes the failure.
"""

import re
from collections.abc import Callable, Iterator

Edits = Callable[[list[str], int], Iterator[list[str]]]  # the variants that start at one line
COUNTER_STEP = re.compile(r"\s*(\w+) = (\1 [-+/] \d+|1 \+ \1);\s*$")
OPERAND = re.compile(r"(?<![\w\]])(?:[A-Za-z_]\w*)?[(\[]")
OPERATOR = re.compile(r" (?:[-+*/%@<>]|[<>=!]=|&&|\|\|) ")


def reduce_source(source: str, still_fails: Callable[[str], bool]) -> str:
    lines = [line for line in source.splitlines() if line.strip()]
    rejected: set[str] = set()

    def apply_edits(edits: Edits) -> bool:
        """Visits the lines in reverse, so that uses are deleted before their definitions."""
        before, index = lines[:], len(lines) - 1
        while index >= 0:
            for variant in edits(lines, index):
                text = "\n".join(variant) + "\n"
                if text not in rejected and still_fails(text):
                    lines[:] = variant
                    index += edits is generate_simplifications  # the line may shrink further
                    break
                rejected.add(text)
            index = min(index, len(lines)) - 1
        return lines != before

    while any(map(apply_edits,
                  (generate_outer_deletions, generate_deletions, generate_simplifications))):
        pass
    return "\n".join(lines) + "\n"


def strip_comment(line: str) -> str:
    return line.partition("//")[0]


def get_depth_change(line: str) -> int:
    return strip_comment(line).count("{") - strip_comment(line).count("}")


def find_statement_end(lines: list[str], start: int) -> int:
    """One past the last line of the statement, function or block that starts here."""
    depth = 0
    for index in range(start, len(lines)):
        depth += get_depth_change(lines[index])
        if depth <= 0:
            return index + 1
    return len(lines)


def get_enclosing_heads(lines: list[str], index: int) -> list[str]:
    """The first lines of the blocks that enclose the line at `index`."""
    heads: list[str] = []
    for line in lines[:index]:
        change = get_depth_change(line)
        heads = heads + [line] if change > 0 else heads[:len(heads) + change]
    return heads


def generate_outer_deletions(lines: list[str], index: int) -> Iterator[list[str]]:
    """Deletes whole functions and their outermost statements, for the largest reductions."""
    if get_depth_change(lines[index]) >= 0 and len(get_enclosing_heads(lines, index)) <= 1:
        yield lines[:index] + lines[find_statement_end(lines, index):]


def generate_deletions(lines: list[str], index: int) -> Iterator[list[str]]:
    end, step = find_statement_end(lines, index), COUNTER_STEP.match(lines[index])
    if get_depth_change(lines[index]) < 0:
        return
    # Without its step a loop would not terminate, and `still_fails` would wait for a timeout.
    if step and any(re.search(rf"while \((1\)|.*\b{step[1]}\b)", head)
                    for head in get_enclosing_heads(lines, index)):
        return
    yield lines[:index] + lines[end:]
    if end > index + 1:
        inside = [line.removeprefix("    ") for line in lines[index + 1:end - 1]]
        yield lines[:index] + inside + lines[end:]


def generate_simplifications(lines: list[str], index: int) -> Iterator[list[str]]:
    line = lines[index]
    if "//" in line or "while" in line or COUNTER_STEP.match(line):
        return  # a tensor statement must match its plain code, and a loop must still terminate
    for simpler in generate_simpler_lines(line):
        if len(simpler) < len(line):
            yield lines[:index] + [simpler] + lines[index + 1:]


def generate_simpler_lines(line: str) -> Iterator[str]:
    """The line with a value replaced by 1, or with an operation replaced by one of its operands."""
    assigned = re.search(r"(?: = |return )([^;{}]*);\s*$", line)
    if assigned:
        yield from generate_replacements(line, *assigned.span(1))
    for operand in OPERAND.finditer(line):
        inside, end = operand.end(), find_closing_bracket(line, operand.end() - 1)
        yield line[:operand.start()] + "1" + line[end + 1:]
        yield line[:operand.start()] + line[inside:end] + line[end + 1:]
        yield from generate_replacements(line, inside, end)
    for subscript in re.finditer(r"\]\[", line):
        end = find_closing_bracket(line, subscript.end() - 1)
        yield from generate_replacements(line, subscript.end(), end)


def generate_replacements(line: str, start: int, end: int) -> Iterator[str]:
    text = line[start:end]
    parts = ["1"]
    for operator in OPERATOR.finditer(text):
        left = text[:operator.start()]
        if get_bracket_depth(left) == 0:
            parts += [left, text[operator.end():]]
    for part in parts:
        yield line[:start] + part + line[end:]


def get_bracket_depth(text: str) -> int:
    return sum(map(text.count, "([")) - sum(map(text.count, ")]"))


def find_closing_bracket(line: str, opening: int) -> int:
    depth = 0
    for index in range(opening, len(line)):
        depth += get_bracket_depth(line[index])
        if depth == 0:
            return index
    return len(line)

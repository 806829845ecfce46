"""Mutates SysY source text: constants, operators, variables and whole statements.

A mutant may be invalid, undefined or non-terminating, so the caller must first run it in the
interpreter. The interpreter does not detect reads of uninitialised local arrays, so a mutant
initialises them.
"""

import random
import re
from collections.abc import Callable, Sequence

from tools.fuzz.reducer import COUNTER_STEP

Mutation = Callable[[random.Random, list[str], int], None]  # edits the lines at one index

COMMENT_OR_STRING = re.compile(r'("(?:\\.|[^"\\])*")|//[^\n]*|/\*.*?\*/', re.DOTALL)
TYPE_KEYWORD = re.compile(r"\b(?:int|float)\b")
TOKEN = re.compile(r'"(?:\\.|[^"\\])*"|\w+|\S')
INTEGER = re.compile(r"(?<![\w.])(?<![eEpP][-+])(?:0|[1-9]\d*)(?![\w.])")
OPERATOR = re.compile(r"(?<=[\w)\] ])(?:[<>=!]=|&&|\|\||[-+*/%<>])(?= )")
OPERATOR_CLASSES = (("<", "<=", ">", ">=", "==", "!="), ("+", "-", "*"), ("/", "%"), ("&&", "||"))
SCALAR = re.compile(r"\b(?!(?:int|float|void|const|tensor|static|else|return|break|continue)\b)"
                    r"[A-Za-z_]\w*\b(?!\s*[(\[])")
ASSIGNMENT = re.compile(r"\s*\w+(?:\[.*\])? = [^;{}]*;\s*$")
BOUNDARY_VALUES = (0, 1, 2, 7, 8, 31, 32, 255, 65536, 2**30, 2**31 - 1)
CONTEXT_LINES = 4


def replace_match(rng: random.Random, lines: list[str], index: int, pattern: re.Pattern[str],
                  get_replacements: Callable[[str], Sequence[object]]) -> None:
    """Replaces one random match of `pattern` in the line."""
    line = lines[index]
    if matches := list(pattern.finditer(line)):
        match = rng.choice(matches)
        replacement = rng.choice(get_replacements(match[0]))
        lines[index] = f"{line[:match.start()]}{replacement}{line[match.end():]}"


def get_nearby_scalars(lines: list[str], index: int) -> list[str]:
    """Names in this line and those just above it, which are likely to be in scope."""
    return SCALAR.findall("\n".join(lines[max(index - CONTEXT_LINES, 0):index + 1])) or ["1"]


def change_constant(rng: random.Random, lines: list[str], index: int) -> None:
    replace_match(rng, lines, index, INTEGER, lambda text: (
        int(text) + 1, abs(int(text) - 1), int(text) // 2, int(text) * 2,
        rng.choice(BOUNDARY_VALUES)))


def change_operator(rng: random.Random, lines: list[str], index: int) -> None:
    replace_match(rng, lines, index, OPERATOR, lambda text: [
        other for group in OPERATOR_CLASSES if text in group for other in group if other != text])


def change_variable(rng: random.Random, lines: list[str], index: int) -> None:
    if not TYPE_KEYWORD.search(lines[index]):  # an initialiser must not read its own variable
        replace_match(rng, lines, index, SCALAR, lambda _: get_nearby_scalars(lines, index))


def make_condition(rng: random.Random, lines: list[str], index: int) -> str:
    left, right = rng.choices(get_nearby_scalars(lines, index), k=2)
    return rng.choice((f"{left} > {right}", f"{left} % 3 == 1", f"{left} < {rng.randrange(20)}",
                       f"{left} * 2 >= {right} + {rng.randrange(20)}"))


def change_assignment(rng: random.Random, lines: list[str], index: int) -> None:
    """Deletes, duplicates or guards an assignment, or swaps it with the next."""
    line = lines[index]
    if not ASSIGNMENT.match(line):
        return
    if index + 1 < len(lines) and ASSIGNMENT.match(lines[index + 1]) and rng.random() < 0.4:
        lines[index:index + 2] = lines[index + 1], line
    else:
        guarded = f"if ({make_condition(rng, lines, index)}) {{ {line.strip()} }}"
        lines[index:index + 1] = rng.choice([[], [line, line], [guarded]])


def insert_early_exit(rng: random.Random, lines: list[str], index: int) -> None:
    if re.match(r"\s*(while|for)\b.*\{\s*$", lines[index]):
        lines.insert(index + 1, f"if ({make_condition(rng, lines, index)}) break;")


MUTATIONS: tuple[Mutation, ...] = (change_constant, change_operator, change_variable,
                                   change_assignment, insert_early_exit)


def initialise_arrays(source: str) -> str:
    """Gives each array that is declared without an initialiser the initialiser {}."""
    positions: list[int] = []
    depth, in_declaration, in_initialiser, previous = 0, False, False, ""
    for match in TOKEN.finditer(source):
        token = match[0]
        if in_declaration and depth == 0 and token in (",", ";"):
            if previous == "]" and not in_initialiser:
                positions.append(match.start())
            in_declaration, in_initialiser = token == ",", False
        elif in_declaration:
            in_initialiser |= token == "=" and depth == 0
            in_declaration = in_initialiser or depth > 0 or token != "("  # else it is a function
            depth += (token in ("(", "[", "{")) - (token in (")", "]", "}"))
        elif token in ("int", "float") and previous not in ("(", ","):  # else it is a parameter
            depth, in_declaration = 0, True
        if token != "tensor":
            previous = token
    return " = {}".join(source[start:end]
                        for start, end in zip([0, *positions], [*positions, len(source)]))


def mutate_source(source: str, rng: random.Random) -> str:
    """Applies one to four mutations. The result has no comments."""
    lines = COMMENT_OR_STRING.sub(lambda match: match[1] or " ", source).split("\n")
    remaining_count = rng.randint(1, 4)
    for _ in range(200):
        index, before = rng.randrange(len(lines)), lines[:]
        # A format string fixes its arguments' types, and a loop needs its step to terminate.
        if '"' not in lines[index] and not COUNTER_STEP.match(lines[index]):
            rng.choice(MUTATIONS)(rng, lines, index)
        remaining_count -= lines != before
        if not remaining_count or not lines:
            break
    return initialise_arrays("\n".join(lines) + "\n")

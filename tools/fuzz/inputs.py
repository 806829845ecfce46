"""The program that a seed stands for: a generated one, or a mutant of an existing one."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from tools.fuzz.batch import BatchRunner, Outcome
from tools.fuzz.mutation import mutate_source
from tools.generator.program import generate_program
from tools.harness.cases import Case, find_cases
from tools.harness.compiler import INTERPRETER
from tools.harness.process import Failure

MAX_MUTATION_ATTEMPTS = 6
MUTANT_TIMEOUT = 0.15  # seconds; a slower mutant is treated as non-terminating


@dataclass(frozen=True)
class FuzzInput:
    seed: int
    source: bytes
    stdin: bytes
    is_large: bool = False
    # Set for a mutant. GCC is no reference for it, as C++ leaves evaluation order unspecified.
    interpreted: Outcome | None = None

    def write(self, directory: Path) -> Case:
        case = Case(directory / f"{'mutant' if self.interpreted else 'seed'}{self.seed}.sy")
        case.source.write_bytes(self.source)
        case.input_file.write_bytes(self.stdin)
        return case


def generate_input(seed: int) -> FuzzInput:
    program = generate_program(seed)
    return FuzzInput(seed, program.source.encode(), program.stdin.encode(), program.is_large)


def find_corpus(paths: Sequence[Path]) -> list[Case]:
    """The SysY programs in `paths`, which are files or directories."""
    corpus = [case for case in find_cases(paths) if case.source.suffix != ".ll"]
    if not corpus:
        raise Failure(f"no SysY program to mutate in {', '.join(map(str, paths))}")
    return corpus


def generate_mutant(runner: BatchRunner, seed: int, corpus: Sequence[Case]) -> FuzzInput | None:
    """A mutant of a program in `corpus`, or of a generated one if `corpus` is empty.

    Returns None if each attempt is invalid, undefined or non-terminating in the interpreter.
    """
    rng = random.Random(f"mutation {seed}")
    if corpus:
        parent_case = rng.choice(corpus)
        parent = FuzzInput(seed, parent_case.source.read_bytes(), parent_case.stdin)
    else:
        parent = generate_input(seed)
    for _ in range(MAX_MUTATION_ATTEMPTS):
        # Latin-1 maps bytes to characters one to one, so it preserves any encoding.
        source = mutate_source(parent.source.decode("latin-1"), rng).encode("latin-1")
        mutant = replace(parent, source=source)
        case = mutant.write(runner.directory)
        outcome = replace(runner, timeout=MUTANT_TIMEOUT).run_one(case, INTERPRETER)
        case.source.unlink()
        case.input_file.unlink()
        if not outcome.error:
            return replace(mutant, interpreted=outcome)
    return None

"""The compiler's passes, and random orders in which to run them.

Every pass must be correct on any valid IR. A random order gives each pass the output of passes that
never precede it at -O1.
"""

import functools
import random

from tools.harness.compiler import weft

PIPELINE = "optimise"


@functools.cache
def read_pass_table() -> tuple[list[str], dict[str, list[str]]]:
    """The names of the passes, and the members of each sequence."""
    passes, _, sequences = weft("--list-passes").checked().stdout.partition("\n\n")
    definitions = (line.partition(" = ") for line in sequences.splitlines())
    return ([line.split()[0] for line in passes.splitlines()],
            {name.strip(): members.split() for name, _, members in definitions if members})


def list_passes() -> list[str]:
    return read_pass_table()[0]


def expand_sequences(names: list[str]) -> list[str]:
    sequences = read_pass_table()[1]
    return [member for name in names
            for member in (expand_sequences(sequences[name]) if name in sequences else [name])]


def generate_pass_list(seed: int) -> list[str]:
    """A random tail after a prefix of -O1, or the stages of -O1 with a few moved or repeated."""
    rng = random.Random(f"passes {seed}")
    passes, sequences = read_pass_table()
    stages = sequences[PIPELINE]
    choices = passes + [name for name in sequences if name != PIPELINE]
    if rng.random() < 0.6:
        # Most passes need SSA form and rotated loops to have any effect, which the prefix gives.
        prefix = stages[:rng.randint(0, len(stages))]
        return expand_sequences(prefix + rng.choices(choices, k=rng.randint(10, 40)))
    order = list(stages)
    for _ in range(rng.randint(2, 8)):
        is_moved = rng.random() < 0.5
        name = order.pop(rng.randrange(1, len(order))) if is_moved else rng.choice(choices)
        order.insert(rng.randint(1, len(order)), name)
    return expand_sequences(order)

"""Selected code must compute what the interpreter does, for every opcode and type."""

import os

import pytest

from tests.backend.select.random_ir import FLOAT, I1, I32, SCALARS, generate_program
from tools.harness import compiler

# $WEFT_SEEDS is the number of seeds to run.
SEEDS = range(int(os.environ.get("WEFT_SEEDS", 1)))
KINDS = {
    "scalars": (1500, (), ()),
    "avx2": (400, (4, 8), [I1, I32, FLOAT]),
    "any-vectors": (150, (2, 4, 8), SCALARS),
}
# The second half leaves the IR as it is, but lets the back end optimise.
CONFIGURATIONS = [*compiler.UNOPTIMISED] + [
    configuration.with_flags("--passes=dce")
    for configuration in (*compiler.OPTIMISED, *compiler.FEW_REGISTERS, compiler.BIT_MANIPULATION)
]


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("kind", KINDS)
def test_agrees_with_the_interpreter(kind, seed, tmp_path):
    source = tmp_path / "random.ll"
    source.write_text(generate_program(seed, *KINDS[kind]))
    expected = compiler.INTERPRETER.run(source).checked().stdout.splitlines()
    assert len(expected) == KINDS[kind][0]
    for configuration in CONFIGURATIONS:
        actual = configuration.run(source).checked().stdout.splitlines()
        pairs = enumerate(zip(expected, actual, strict=True), 1)
        mismatches = [f"@f{number}" for number, pair in pairs if pair[0] != pair[1]]
        assert not mismatches, f"{configuration.name} miscompiles {mismatches[:5]} in {source}"

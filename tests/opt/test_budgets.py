"""A pass that exhausts its budget leaves the remaining code unoptimised and correct."""

import pytest

from tools.bench.shapes import generate_bit_loops, generate_nested_loops
from tools.harness.compiler import INTERPRETER, OPTIMISED


def assert_output_is_preserved(source, stdin, directory):
    path = directory / "program.sy"
    path.write_text(source)
    expected = INTERPRETER.run(path, stdin).checked().stdout
    for configuration in OPTIMISED:
        assert configuration.run(path, stdin).checked().stdout == expected


@pytest.mark.parametrize("loop_count, is_exhausted", [(2, False), (60, True)])
def test_bit_loops_has_one_budget_for_the_module(weft, tmp_path, loop_count, is_exhausted):
    source = generate_bit_loops(loop_count)
    remarks = weft("-S", "-", "-O1", "--remarks", stdin=source.encode()).checked().stderr
    assert ("exhausted its budget for the module" in remarks) == is_exhausted
    assert_output_is_preserved(source, b"0", tmp_path)


@pytest.mark.parametrize("depth, is_rotated", [(32, True), (150, False)])
def test_loop_passes_skip_only_very_deep_nests(weft, tmp_path, depth, is_rotated):
    source = generate_nested_loops(depth)
    remarks = weft("-S", "-", "-O1", "--remarks", stdin=source.encode()).checked().stderr
    assert ("loop rotated" in remarks) == is_rotated
    assert_output_is_preserved(source, b"2", tmp_path)

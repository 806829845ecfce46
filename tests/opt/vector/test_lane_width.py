"""The width of a vector lane is a parameter of the target."""

from pathlib import Path

from tools.harness import compiler
from tools.harness.process import run

DIRECTORY = Path(__file__).parent


def test_eight_byte_lanes(link_with_library, tmp_path):
    program = link_with_library(DIRECTORY / "vectorise_wide_lanes.c")
    vectorised = tmp_path / "vectorised.ll"
    vectorised.write_bytes(run([program, DIRECTORY / "wide_lanes.ll"]).checked().output)
    assert "store <4 x i64>" in vectorised.read_text()
    assert run([compiler.WEFT, "--interpret", vectorised]).status == sum(range(12)) + 7


def test_search_with_four_lanes(link_with_library, tmp_path):
    program = link_with_library(DIRECTORY / "vectorise_wide_lanes.c")
    vectorised = tmp_path / "vectorised.ll"
    vectorised.write_bytes(run([program, DIRECTORY / "wide_search.ll"]).checked().output)
    assert "icmp eq <4 x i64>" in vectorised.read_text()
    assert run([compiler.WEFT, "--interpret", vectorised]).status == 201

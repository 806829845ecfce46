"""Ranges, scalar evolution, the prover and trip counts, at each integer width."""

import operator
import random
from pathlib import Path

import pytest

from tools.harness.process import run

WIDTHS = [8, 16, 32, 64]
UNBOUNDED = str(2**63 - 1)


def get_maximum(width):
    return 2**(width - 1) - 1


def wrap_to_width(number, width):
    return (number + 2**(width - 1)) % 2**width - 2**(width - 1)


@pytest.fixture(scope="module")
def analyse(link_with_library, tmp_path_factory):
    """analyse(text) maps each `NAME.QUERY` of the function @f to its result."""
    program = link_with_library(Path(__file__).with_name("print_integers.c"))
    source = tmp_path_factory.mktemp("integers") / "input.ll"

    def get_results(text):
        source.write_text(text)
        lines = run([program, source]).checked().stdout.strip().splitlines()
        return dict(line.removeprefix("f.").split(": ") for line in lines)
    return get_results


def format_loop(width, start="0", predicate="slt", limit="%n", step=1, body=""):
    """A guarded loop. `T` in `body` is the type of the induction variable."""
    return f"""
define void @f(T %n, T %m, ptr %p) {{
entry:
  %guard = icmp {predicate} T {start}, {limit}
  br i1 %guard, label %preheader, label %exit
preheader:
  br label %loop
loop:
  %i = phi T [ {start}, %preheader ], [ %next, %loop ]
  {body}
  %next = add T %i, {step}
  %test = icmp {predicate} T %next, {limit}
  br i1 %test, label %loop, label %exit
exit:
  ret void
}}""".replace("T", f"i{width}")


@pytest.mark.parametrize("width", WIDTHS)
def test_a_strict_test_gives_an_exact_trip_count(analyse, width):
    results = analyse(format_loop(width))
    assert results["loop.trip_count"] == "0 +1*n"
    assert results["loop.never_wraps"] == results["loop.terminates"] == "true"
    assert results["loop.max_back_edge_count"] == str(get_maximum(width) - 1)
    assert results["next.exact"] == "1 +1*loop"
    assert results["i.range"] == f"[0, {get_maximum(width) - 1}]"


@pytest.mark.parametrize("width", WIDTHS)
@pytest.mark.parametrize("predicate, step", [("sle", 1), ("slt", 2)])
def test_a_variable_that_can_pass_the_maximum_may_wrap(analyse, width, predicate, step):
    results = analyse(format_loop(width, predicate=predicate, step=step))
    assert results["loop.never_wraps"] == results["loop.terminates"] == "unknown"
    assert results["loop.max_back_edge_count"] == UNBOUNDED
    assert results["next.scev"] == f"{step} +{step}*loop"
    assert results["next.exact"] == "0 +1*next"


@pytest.mark.parametrize("width", WIDTHS)
def test_constant_bounds_give_a_constant_trip_count(analyse, width):
    results = analyse(format_loop(width, start="100", predicate="sgt", limit="-100", step=-7))
    assert (results["loop.trip_count"], results["loop.max_back_edge_count"]) == ("29", "28")


def test_a_trip_count_may_exceed_32_bits(analyse):
    results = analyse(format_loop(64, limit=str(3 * 2**50), step=3))
    assert results["loop.trip_count"] == str(2**50)


@pytest.mark.parametrize("width", WIDTHS)
def test_the_prover_relates_variables_where_ranges_cannot(analyse, width):
    results = analyse(format_loop(width, body="""
        %remaining = sub T %n, %i
        %is_positive = icmp sgt T %remaining, 0
        %successor = add T %i, 1
        %is_beyond = icmp sgt T %successor, %n
        %may_wrap = add T %i, 2
        %is_greater = icmp sgt T %may_wrap, %i"""))
    assert (results["is_positive.by_ranges"], results["is_positive.by_prover"]) == (
        "unknown", "true")
    assert results["is_beyond.by_prover"] == "false"
    assert results["is_greater.by_prover"] == "unknown"


@pytest.mark.parametrize("width", WIDTHS)
def test_both_analyses_see_each_conjunct_of_a_condition(analyse, width):
    results = analyse("""
define void @f(T %a, T %b, T %c) {
entry:
  %first = icmp sge T %a, %b
  %second = icmp sgt T %b, %c
  %either = or i1 %first, %second
  br i1 %either, label %taken, label %ordered
ordered:
  %direct = icmp ne T %b, %a
  %transitive = icmp slt T %a, %c
  ret void
taken:
  %undecided = icmp sge T %a, %b
  ret void
}""".replace("T", f"i{width}"))
    assert results["direct.by_ranges"] == results["direct.by_prover"] == "true"
    assert results["transitive.by_prover"] == "true"
    assert results["undecided.by_ranges"] == results["undecided.by_prover"] == "unknown"


def test_widening_stops_at_a_modulus(analyse):
    results = analyse(format_loop(32, body="""
        %hash = phi T [ 1, %preheader ], [ %reduced, %loop ]
        %product = mul T %hash, 31
        %reduced = srem T %product, 1009"""))
    assert (results["hash.range"], results["product.range"]) == ("[0, 1008]", "[0, 31248]")


def test_a_64_bit_offset_needs_a_proof_that_the_subscript_does_not_wrap(analyse):
    results = analyse(format_loop(32, body="""
        %shifted = add T %i, %m
        %proved = getelementptr i32, ptr %p, T %i
        %unproved = getelementptr i32, ptr %p, T %shifted"""))
    assert results["proved.offset32"] == results["proved.offset64"] == "0 +4*loop"
    assert results["unproved.offset32"] == "0 +4*m +4*loop"
    assert results["unproved.offset64"] == "0 +4*shifted"


def test_a_block_after_an_exit_is_not_guaranteed_to_execute(analyse):
    results = analyse("""
define void @f(i32 %n, i1 %stop) {
entry:
  br label %loop
loop:
  %i = phi i32 [ %n, %entry ], [ %half, %latch ]
  br i1 %stop, label %exit, label %latch
latch:
  %half = sdiv i32 %i, 2
  %test = icmp ne i32 %half, 0
  br i1 %test, label %loop, label %exit
exit:
  ret void
}""")
    assert (results["loop.must_execute"], results["latch.must_execute"]) == ("true", "unknown")
    assert results["loop.terminates"] == "true" and "loop.trip_count" not in results


PREDICATES = {"slt": operator.lt, "sle": operator.le, "sgt": operator.gt, "sge": operator.ge,
              "ne": operator.ne}


def generate_boundary_loop(rng, name, width):
    """Returns a function, a call's arguments and its result; or None if the loop is too long."""
    step = rng.choice([1, 1, -1, -1, 2, -2, 3, -4])
    predicate = rng.choice(["slt", "sle", "ne"] if step > 0 else ["sgt", "sge", "ne"])
    centre = rng.choice([0, get_maximum(width)])
    start, limit = (wrap_to_width(centre + rng.randint(-9, 9), width) for _ in range(2))
    has_guard = rng.random() < 0.7
    index, expected = start, 0
    while PREDICATES[predicate](index, limit) or not (has_guard or expected):
        index, expected = wrap_to_width(index + step, width), expected + 3
        if expected > 900:
            return None
    first, last = rng.choice(["%start", start]), rng.choice(["%limit", limit])
    function = f"""
define i64 @{name}(T %start, T %limit) noinline {{
entry:
  %guard = icmp {predicate} T {first}, {last}
  br {"i1 %guard, label %loop, label %exit" if has_guard else "label %loop"}
loop:
  %i = phi T [ {first}, %entry ], [ %next, %loop ]
  %sum = phi i64 [ 0, %entry ], [ %total, %loop ]
  %total = add i64 %sum, 3
  %next = add T %i, {step}
  %test = icmp {predicate} T %next, {last}
  br i1 %test, label %loop, label %exit
exit:
  %result = phi i64 [ %total, %loop ]{", [ 0, %entry ]" if has_guard else ""}
  ret i64 %result
}}""".replace("T", f"i{width}")
    return function, f"i{width} {start}, i{width} {limit}", expected


@pytest.mark.parametrize("width", WIDTHS)
@pytest.mark.parametrize("option", ["--passes=ranges,induction,cleanup", "-O1"])
def test_loops_near_the_limits_of_their_type_keep_their_results(weft, tmp_path, width, option):
    rng = random.Random(width)
    functions, calls, expected = ["declare void @putint(i32)", "declare void @putch(i32)"], [], []
    for index in range(200):
        if loop := generate_boundary_loop(rng, f"loop{index}", width):
            functions.append(loop[0])
            calls.append(f"""
  %wide{index} = call i64 @loop{index}({loop[1]})
  %result{index} = trunc i64 %wide{index} to i32
  call void @putint(i32 %result{index})
  call void @putch(i32 32)""")
            expected.append(str(loop[2]))
    source = tmp_path / "loops.ll"
    source.write_text("\n".join([*functions, "define i32 @main() {", *calls, "ret i32 0 }"]))
    result = weft(option, "--check-analyses", "--interpret", source).checked()
    assert result.stdout.split() == expected

"""Counted loops, in their many source forms."""

from collections.abc import Iterator
from contextlib import contextmanager

from tools.generator.model import Body, Bounded, Scalar

ZERO = Bounded.from_int(0)
# The counter's first value, the condition, and the first and last lines of the body.
LoopForm = tuple[Bounded, str, str, str]


@contextmanager
def counted_loop(body: Body, limit: Bounded, start: Bounded = ZERO,
                 variation: float = 0.25) -> Iterator[Bounded]:
    """A loop whose counter stays in start..limit-1. It is shortened if it exceeds the budget.

    With probability `variation` it counts down, has a larger stride or uses another exit test.
    """
    rng = body.rng
    if not body.fits_budget(limit.high - start.low) and variation > 0:
        limit = Bounded.from_int(min(limit.high, start.low + rng.randint(1, 2)))
    name = body.program.make_name("ijk"[len(body.counters) % 3])
    first, condition, prologue, step = (
        pick_loop_form(body, name, start, limit) if rng.bernoulli(variation)
        else (start, f"{name} < {limit}", "", f"{name} = {name} + 1;"))
    if not body.is_pure and rng.bernoulli(variation / 8):
        body.program.declarations.append(f"int {name};")
        body.write(f"{name} = {first};")
    else:
        body.write(f"int {name} = {first};")

    counter = Bounded(name, start.low, max(limit.high - 1, start.low))
    outer_weight = body.weight
    with body.block(f"while ({condition})"):
        body.weight *= max(limit.high - start.low, 1)
        body.write(prologue)
        body.scope.append(counter)
        body.counters.append(counter)
        body.steps.append(step)
        yield counter
        body.counters.pop()
        body.write(body.steps.pop())
    body.weight = outer_weight
    if rng.bernoulli(variation):
        body.scope.append(Scalar(name, "int", writable=False))  # its last value may be used


def pick_loop_form(body: Body, name: str, start: Bounded, limit: Bounded) -> LoopForm:
    up, down = f"{name} = {name} + 1;", f"{name} = {name} - 1;"
    stride = body.rng.pick(2, 2, 3, 4, 5)
    last = limit.add_offset(-1)
    options = [
        (start, f"{name} <= {last}", "", up),
        (start, f"{limit} > {name}", "", f"{name} = 1 + {name};"),
        (start, f"{name} + 1 <= {limit}", "", up),
        (start, f"{name} < {limit}", "", f"{name} = {name} + {stride};"),
        (start, "1", f"if ({name} >= {limit}) break;", up),
        (start.add_offset(-1), f"{name} < {last}", up, ""),
        (last, f"{name} >= {start}", "", down),
        (last, f"{name} > {start.add_offset(-1)}", "", down),
        (last, f"{name} >= {start}", "", f"{name} = {name} - {stride};"),
        (limit, f"{name} > {start}", down, ""),
    ]
    if start.high <= limit.low:
        options += [(start, f"{name} != {limit}", "", up), (limit, f"{name} != {start}", down, "")]
    return body.rng.choice(options)


def write_continue(body: Body, condition: str) -> None:
    with body.block(f"if ({condition})"):
        body.write(f"{body.steps[-1]}\ncontinue;")


def pick_trip_count(body: Body) -> Bounded:
    """A limit for a loop that need not cover an array."""
    return body.rng.pick(body.order, body.length, Bounded.from_int(body.rng.randint(0, 9)))

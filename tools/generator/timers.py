"""Calls of starttime() and stoptime(), which are barriers to code motion.

They do not affect standard output, so they may also appear in functions that are otherwise pure.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from tools.generator.model import Body

MAX_TIMED_REGIONS = 50  # executions of one region; each prints a line to standard error
HELPERS = {
    "begin_region": "void begin_region() { starttime(); }",
    "end_region": "void end_region() { stoptime(); }",
    "restart_timer": "int restart_timer(int value) { stoptime(); starttime(); return value; }",
}


@contextmanager
def timed_region(body: Body, probability: float) -> Iterator[None]:
    """With `probability`, in a program that has timers, times the code written inside it."""
    rng = body.rng
    is_timed = (body.program.has_timers and body.weight <= MAX_TIMED_REGIONS
                and rng.bernoulli(probability))
    if is_timed:
        body.write(rng.pick("starttime();", "starttime();", "begin_region();"))
    yield
    if is_timed:
        if rng.bernoulli(0.2):
            body.declare("int", f"restart_timer({rng.pick('1', body.order.text)})")
        body.write(rng.pick("stoptime();", "stoptime();", "end_region();"))

"""Loops whose correct compilation depends on what is known about values computed elsewhere.

A pass that copies or reorders one loop changes the ranges and conditions that hold in the next. An
analysis result that is stale, or too tight by one, changes the output only if a value lies at the
boundary of its range. So these kernels choose the input values first, and derive bounds from them.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from tools.generator import statements
from tools.generator.expressions import fill_template
from tools.generator.loops import counted_loop, write_continue
from tools.generator.model import Array, Body, Bounded, format_literal
from tools.generator.nests import loop_nest, write_multiply_add
from tools.generator.subscripts import choose_matrix, choose_vector

# Operations that are simplified if the range of $v is known. $k is a small positive constant.
RANGE_SENSITIVE = ("$v / $k", "$v / $k", "$v % $k", "$v / 4", "$v % 8", "($v $is $k)")
# Operations whose result has a narrow range, whatever $v is.
NARROWING = ("$v % $k",) * 4 + ("($v % $k + $k) % $k", "($v > $k)", "$v / 65536", "$v % 2 * $k")
NEGATED = {"<": ">=", "<=": ">"}


def apply_operation(body: Body, templates: tuple[str, ...], value: str) -> str:
    constant = str(body.rng.pick(3, 7, 10, 10, 100, 1000))
    template = body.rng.choice(templates).replace("$v", value).replace("$k", constant)
    return fill_template(body, template)


def add_zeroed_array(body: Body, extents: tuple[int, ...]) -> Array:
    """A global with no initialisation loop, so that its value range is that of the stores to it."""
    array = body.program.add_global_array("int", extents)
    body.program.uninitialised.remove(array)
    return array


def write_loop_body(body: Body, transformation: str, index: Bounded, total: str) -> None:
    """Statements that invite `transformation` on the loop that `index` counts."""
    rng, program = body.rng, body.program
    # An array's extent bounds the trip count, and passes skip loops with few iterations.
    vector = add_zeroed_array(body, (max(index.high + 1, rng.pick(300, 400)),)).name
    element = f"{vector}[{index}]"
    if transformation == "split":
        point = rng.pick(0, 0, 2, 2, rng.randint(index.low, index.high))
        body.write(f"if ({index} > {point}) {total} = {total} + {vector}[{index} - 1] + 1;")
        body.write(f"{element} = {rng.pick(index.text, total)};")
    elif transformation == "unswitch":
        flag = program.add_input("n", "int", rng.randint(0, 1))
        body.write(f"if ({flag}) {element} = {total}; else {total} = {total} + 3;")
    elif transformation == "vectorise":
        body.write(f"{element} = {apply_operation(body, RANGE_SENSITIVE, index.text)};")
    else:
        body.write(f"{total} = {total} + {element} + 1;")


def write_bounded_loop(body: Body, transformation: str, start: str, limit: str, distance: int,
                       total: str) -> None:
    """A loop from `start` to `limit`, which is at most `distance` above it at run time.

    A bottom-tested loop executes once even if `distance` is not positive, so its trip count is
    wrong if the compiler wrongly proves that `start` is less than `limit`.
    """
    rng, program = body.rng, body.program
    position, count = program.make_name("j"), program.make_name("count")
    relation, is_bottom_tested = rng.pick("<", "<", "<="), rng.bernoulli(0.85)
    body.write(f"int {position} = {start}, {count} = 0;")
    with body.block("while (1)" if is_bottom_tested else f"while ({position} {relation} {limit})"):
        write_loop_body(body, transformation, Bounded(count, 0, max(distance, 0) + 40), total)
        body.write(f"{position} = {position} + {rng.pick(1, 2, 2, 3, 4)};\n{count} = {count} + 1;")
        if is_bottom_tested:
            body.write(f"if ({position} {NEGATED[relation]} {limit}) break;")
    body.write(f"{total} = {total} * 3 + {position};")


@contextmanager
def early_exit(body: Body, condition: str) -> Iterator[None]:
    """The code that runs when the enclosing loop exits on `condition`."""
    with ExitStack() as stack:
        if body.rng.bernoulli(0.3):
            write_continue(body, f"!({condition})")
        else:
            stack.enter_context(body.block(f"if ({condition})"))
        yield
        body.write("break;")


def write_exit_then_loop(body: Body) -> None:
    """A search loop with an early exit, followed by a loop that is bounded by the search's result.

    The search exits when `base + i * scale` reaches a threshold, often in its first or last
    iterations. The second loop starts at the threshold, and its limit is often just below that.
    Both invite the same transformation, so one run of a pass visits the second after it has copied
    the first.
    """
    rng, program = body.rng, body.program
    trip_count = rng.pick(rng.randint(20, 300), 300, 320, 400, 512, 600)
    if not body.fits_budget(trip_count):
        return statements.write_arbitrary_code(body)
    transformation = rng.pick("split", "split", "unroll", "unroll", "unswitch", "vectorise")
    exit_index = rng.pick(rng.randrange(4), rng.randrange(trip_count), trip_count - 1,
                          trip_count - 1, trip_count - 1 - rng.randrange(4))
    scale, base_value, base = rng.pick(1, 2, 2, 2, 3, 4), 0, ""
    if rng.bernoulli(0.7):
        base_value = rng.randint(-99, 99)
        base_input = program.add_input("n", "int", base_value)
        base = body.declare("int", f"{base_input} % 100", writable=False).name + " + "
    offset = scale * exit_index - rng.randrange(scale)
    threshold = program.add_input("n", "int", base_value + offset)
    distance = rng.pick(*[-rng.randrange(6)] * 3, -offset // 2, rng.randrange(30))
    limit = f"{base}{format_literal(offset + distance)}"
    total = body.declare("int", "0").name
    result = body.declare("int", str(exit_index), writable=False).name

    def write_second_loop(index: str) -> None:
        start = rng.pick(*[threshold] * 4, f"{base}{index} * {scale}")
        write_bounded_loop(body, transformation, start, limit, distance, total)

    if rng.bernoulli(0.5):  # a pass that examines this loop computes its analyses before any edit
        write_bounded_loop(body, "unroll", program.add_input("n", "int", 1), "30", 30, total)
    is_on_exit_path = rng.bernoulli(0.85)
    bound = str(trip_count) if rng.bernoulli(0.8) else program.add_input("n", "int", trip_count)
    with counted_loop(body, Bounded(bound, trip_count, trip_count), variation=0) as i:
        if transformation != "unroll" or rng.bernoulli(0.3):
            write_loop_body(body, transformation, i, total)
        condition = f"{threshold} <= {base}{i} * {scale}"
        if rng.bernoulli(0.7):
            flags = add_zeroed_array(body, (trip_count,)).name
            program.reads.append(f"{flags}[0] = {threshold} % 2;")
            condition += f" && {flags}[{i}] == 0"
        with early_exit(body, condition):
            if is_on_exit_path:
                write_second_loop(i.text)
            else:
                body.write(f"{result} = {i};")
    if not is_on_exit_path:
        write_second_loop(result)
    statements.observe_value(body, "int", total)


def write_division_loop(body: Body, value: str) -> None:
    """A vectorisable loop whose code depends on the range of `value`."""
    vector = choose_vector(body, "int").name
    with counted_loop(body, body.length, variation=0.05) as i:
        dividend = body.rng.pick(f"({value} % 100 + {i})", f"({value} % 1000 - {i})", value,
                                 f"({value} / 64 + {i})", f"{vector}[{i}]")
        body.write(f"{vector}[{i}] = {apply_operation(body, RANGE_SENSITIVE, dividend)};")


def write_conditional_loops(body: Body) -> None:
    """Loops under a condition on an input value, then loops in which the condition is unknown."""
    rng = body.rng
    magnitude = rng.pick(rng.randint(0, 99), rng.randint(100, 9999))
    value = body.program.add_input("n", "int", rng.pick(magnitude, -magnitude, -magnitude))
    condition = f"{value} {rng.pick('<', '<', '<=', '>', '>=')} {rng.pick(0, 0, 0, 1, -1, 50)}"
    loop_arm = rng.pick(0, 1, None)  # None for both
    for arm, head in enumerate((f"if ({condition})", "else")):
        with body.block(head):
            if loop_arm in (arm, None):
                write_division_loop(body, value)
            else:
                statements.observe_value(body, "int", value)
    for _ in range(rng.pick(1, 2)):
        write_division_loop(body, value)


def write_narrowed_reduction(body: Body) -> None:
    """A reduction nest that stores only small values, although its accumulator is unbounded.

    Scalar expansion may keep the accumulator in the result array, which widens that array's range.
    """
    rng, side = body.rng, body.program.side
    left, right = choose_matrix(body, "int"), choose_matrix(body, "int")
    rank = rng.pick(1, 1, 2)
    result = add_zeroed_array(body, (side,) * rank).name
    with loop_nest(body, rank) as counters:
        i, j = counters[0], counters[-1]
        total = body.declare("int", "0").name
        with counted_loop(body, body.order, variation=0.05) as k:
            element = right.get_element(*rng.pick((k, j), (k, j), (k, j), (j, k)))
            if rank == 1:
                body.write(f"{total} = {total} {rng.pick('+', '+', '-', '* 3 +')} {element};")
            else:
                write_multiply_add(body, "int", total, left.get_element(i, k), element)
        target = result + "".join(f"[{counter}]" for counter in counters)
        body.write(f"{target} = {apply_operation(body, NARROWING, total)};")


KERNELS = (write_exit_then_loop, write_exit_then_loop, write_exit_then_loop,
           write_conditional_loops, write_conditional_loops, write_narrowed_reduction)

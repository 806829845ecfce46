"""Loops that repeat a kernel, and near misses whose iterations differ in one detail."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tools.generator import statements
from tools.generator.expressions import fill_template, make_constant
from tools.generator.loops import ZERO, counted_loop
from tools.generator.model import Body, Bounded
from tools.generator.subscripts import choose_matrix, choose_vector, shift_index

Element = Callable[[Bounded, Bounded], str]
# Some reach a fixed point at once, some later, and some never. $v is the state.
INT_UPDATES = ("$v = $v / 2;", "$v = $v / 3 + $x;", "$v = $x;", "$v = 1 - $v;", "$v = $v % 5;",
               "if ($x > $v) $v = $x;", "if ($v < 3) $v = $v + 1;", "$v = $v * 65536 + $x;")
FLOAT_UPDATES = ("$v = ($v + 2.0 / $v) / 2;", "$v = $v * 0.001 / 3.0;", "$v = -$v / 1.0;",
                 "$v = 1.0 / ($v * $v + 3.0);")


@contextmanager
def repetition_loop(body: Body) -> Iterator[Bounded]:
    with counted_loop(body, body.program.add_size(body.rng.randint(2, 6)), variation=0.4) as index:
        yield index


@contextmanager
def matrix_nest(body: Body, variation: float) -> Iterator[tuple[Bounded, Bounded]]:
    """Visits a square matrix, or with probability `variation` only part of it."""
    rng, order = body.rng, body.order
    starts = [Bounded.from_int(int(rng.bernoulli(variation))) for _ in range(2)]
    with counted_loop(body, order, starts[0], variation) as i:
        limit = rng.pick(i, order.add_offset(-1)) if rng.bernoulli(variation) else order
        with counted_loop(body, limit, starts[1], variation) as j:
            yield (j, i) if rng.bernoulli(0.2) else (i, j)


def write_reset(body: Body, element: Element, value: str) -> None:
    with matrix_nest(body, 0.12) as (i, j):
        guard = f"if ({i} $is {body.rng.pick(j, body.order)}) " * body.rng.bernoulli(0.12)
        body.write(fill_template(body, f"{guard}{element(i, j)} = {value} + {i} * 3 - {j};"))


def write_matrix_update(body: Body, element: Element, total: str) -> None:
    rng, side = body.rng, body.program.side
    with matrix_nest(body, 0.3) as (i, j):
        near = element(shift_index(body, i, side), shift_index(body, j, side))
        target = element(i, j)
        body.write(rng.pick(
            f"{target} = {near} * 3 + {i};", f"{target} = {target} + {i} * {j} + 1;",
            f"{target} = {target} * 5 + {element(j, i)};", f"{total} = {total} + {near};",
            f"if ({near} % 2) {target} = {near} + {j};", f"{target} = {i} - {j};",
            f"{target} = {j}; {total} = {total} + {near};"))


def write_repeated_matrix_kernel(body: Body) -> None:
    """A reset that may be partial or missing, then updates in place."""
    rng, element = body.rng, choose_matrix(body, "int").get_element
    total = body.declare("int", "0").name
    with repetition_loop(body) as repetition:
        if rng.bernoulli(0.65):
            write_reset(body, element, rng.pick("1", "7", repetition.text))
        for _ in range(rng.pick(1, 1, 2)):
            write_matrix_update(body, element, total)
    statements.observe_value(body, "int", total)


def write_cleared_table(body: Body) -> None:
    element = choose_matrix(body, "int").get_element
    total = body.declare("int", "0").name
    write_reset(body, element, "0")
    if body.rng.bernoulli(0.2):
        write_matrix_update(body, element, total)
    write_reset(body, element, body.rng.pick("5", "5", element(ZERO, ZERO), total))
    statements.observe_value(body, "int", total)


def write_last_iteration_only(body: Body) -> None:
    """Each iteration fills a prefix that grows or shrinks, and reads one element."""
    rng, vector = body.rng, choose_vector(body, "int")
    result = body.declare("int", "0").name
    limit = body.program.add_size(min(body.length.high, 12))
    with counted_loop(body, limit, variation=0.4) as length:
        with counted_loop(body, rng.pick(length, length.add_offset(1), limit), variation=0.2) as i:
            body.write(f"{vector.name}[{i}] = {i} * {length} + {rng.pick(1, 1, 2, result)};")
        index = rng.pick(length, ZERO, shift_index(body, length, vector.extents[0]))
        body.write(f"{result} = {vector.name}[{index}];")
    statements.observe_value(body, "int", result)


def define_stateful_function(body: Body, state: str) -> str:
    """Returns a call of a kernel that is too large to inline at each of its call sites."""
    rng, program = body.rng, body.program
    name, callee = program.make_name("kernel"), Body(program, None)
    work = program.add_global_array("int", (8,)).name
    with callee.block(f"int {name}(int source[])"):
        callee.write(fill_template(callee, rng.choice(INT_UPDATES).replace("$v", state), "int", 0,
                                   ["source[0]"]))
        callee.write(f"int i = {rng.pick(0, 0, 0, 1)};")
        callee.write(f"while (i < 8) {{ {work}[i] = source[i % 2] + {state}; i = i + 1; }}")
        for step in range(40):
            callee.write(f"{work}[{step % 8}] = {work}[{step * 3 % 8}] * 3 + source[1] / 7;")
        callee.write(f"return {work}[7];")
    program.definitions += callee.lines
    return f"{name}({rng.pick(work, *[choose_vector(body, 'int').name] * 3)})"


def write_converging_state(body: Body) -> None:
    rng, table = body.rng, choose_vector(body, "int")
    state = body.program.add_input("g", "int", rng.randint(-9, 9))
    total = body.declare("int", make_constant(body, "int")).name
    call = define_stateful_function(body, state) if rng.bernoulli(0.4) else None
    with repetition_loop(body) as repetition:
        if call:
            body.write(f"int result = {call};\n{total} = {total} + result;")
        else:
            with counted_loop(body, body.order) as i:
                element = f"{table.name}[{i} % {table.extents[0]}]"
                body.write(fill_template(body, rng.choice(INT_UPDATES).replace("$v", state), "int",
                                         0, [element, i.text]))
        body.write(rng.pick("", "", f"{total} = {total} - {state};", f"{total} = {total} * 3;",
                            f"{total} = {total} + {repetition};", f"{state} = {state} / 4;"))
    if call:
        body.write(f"{call};")
    statements.observe_value(body, "int", f"({total} + {state})")


def write_float_iteration(body: Body) -> None:
    state = body.declare("float", body.program.add_input("g", "float", body.rng.pick(0, 1.5, -7)))
    with counted_loop(body, body.program.add_size(body.rng.randint(2, 40))):
        body.write(body.rng.choice(FLOAT_UPDATES).replace("$v", state.name))
    statements.observe_value(body, "float", state.name)


def write_lazy_initialisation(body: Body) -> None:
    rng, vector = body.rng, choose_vector(body, "int").name
    flag = body.declare("int", body.program.add_input("g", "int", rng.randint(-1, 2))).name
    total = body.declare("int", "0").name
    with repetition_loop(body) as repetition:
        with body.block(f"if ({flag} {rng.pick('<', '==', '!=')} 1)"):
            with counted_loop(body, body.length) as i:
                body.write(f"{vector}[{i}] = {i} + {repetition};")
            body.write(f"{flag} = {flag} + 1;")
        with counted_loop(body, body.length) as i:
            body.write(f"{total} = {total} + {vector}[{i}];")
        if rng.bernoulli(0.3):
            body.write(f"if ({repetition} == 2) {flag} = 0;")
    statements.observe_value(body, "int", total)


KERNELS = (write_repeated_matrix_kernel, write_repeated_matrix_kernel, write_cleared_table,
           write_last_iteration_only, write_converging_state, write_float_iteration,
           write_lazy_initialisation)

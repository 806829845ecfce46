"""Arbitrary statements: scalar arithmetic, control flow, calls and memory accesses."""

from tools.generator import expressions, loops, timers
from tools.generator.expressions import (fill_template, make_condition, make_constant,
                                         make_expression, make_operand)
from tools.generator.model import INT_MAX, INT_MIN, Array, Body, Bounded, Scalar, format_literal
from tools.generator.subscripts import wrap_into_range

# $v and $w are variables that may be assigned.
INT_UPDATES = (
    "$v = $v + $int;", "$v = $v * $c + $int;", "$v = ($v + $int) % $d;", "$v = $v + 1;",
    "if ($v < 0) $v = -$v;", "if ($x < $v) $v = $x;", "if ($v <= $x) $v = $x;",
    "if ($v >= $c) $v = $v - $c;", "if ($condition) $v = $int; else $v = $int;",
    "if ($condition) $v = $v + $x * $y; else $w = $w - $x * $y;", "if ($condition) $v = $v + 1;",
    "{ int saved = $v; $v = $w; $w = saved; }", "{ int saved = $v; $v = $v + $w; $w = saved; }",
    "if ($x > 0) $v = $v + $y / $x;", "if ($x < -1 || $x > 0) $v = $y % $x;",
    "if ($x >= 0) $v = $v + $x / $c + $x % $d;", "if ($x < 100 && $x > -3) $v = $x % $c - $x / 4;",
)
FLOAT_UPDATES = (
    "$v = $v + $float;", "$v = $v * 0.5 + $float;", "if ($v < 0) $v = -$v;", "$v = $int;",
    "if ($x < $v) $v = $x;", "if (!($v >= $x)) $v = $x;", "if ($condition) $v = $x; else $v = $y;",
    "{ float saved = $v; $v = $w; $w = saved; }",
)


def write_statements(body: Body, count: int, depth: int) -> None:
    for _ in range(count):
        compound = depth > 0 and body.rng.bernoulli(0.4)
        if compound:
            with timers.timed_region(body, 0.1):
                body.rng.choice(COMPOUND)(body, depth - 1)
        else:
            body.rng.choice(SIMPLE)(body)


def pick_assignable(body: Body, dtype: str) -> str:
    names = [scalar.name for scalar in body.get_visible(Scalar)
             if scalar.dtype == dtype and body.may_write(scalar)]
    return body.rng.pick_recent(names) if names else body.declare(dtype, make_operand(body,
                                                                                      dtype)).name


def write_declaration(body: Body) -> None:
    dtype = body.program.pick_dtype()
    body.declare(dtype, make_expression(body, dtype))


def write_assignment(body: Body) -> None:
    dtype = body.program.pick_dtype()
    target = pick_assignable(body, dtype)
    body.write(f"{target} = {make_expression(body, dtype, body.rng.pick(1, 2, 3))};")


def write_update(body: Body) -> None:
    dtype = body.program.pick_dtype()
    template = body.rng.choice(INT_UPDATES if dtype == "int" else FLOAT_UPDATES)
    template = template.replace("$v", pick_assignable(body,
                                                      dtype)).replace("$w",
                                                                      pick_assignable(body, dtype))
    body.write(fill_template(body, template, dtype, body.rng.pick(0, 1)))


def write_store(body: Body) -> None:
    arrays = [array for array in body.get_visible(Array) if body.may_write(array)]
    if not arrays:
        return write_update(body)
    array = body.rng.pick_recent(arrays)
    for _ in range(body.rng.pick(1, 1, 2, 3)):
        lvalue = expressions.make_any_element(body, array)
        value = make_expression(body, array.dtype, 1)
        body.write(f"{lvalue} = {body.rng.pick(value, f'{lvalue} + {value}')};")


def write_call(body: Body) -> None:
    callees = [callee for callee in body.program.functions if expressions.can_call(body, callee)]
    if not callees:
        return write_assignment(body)
    callee = body.rng.choice(callees)
    text = expressions.make_call(body, callee)
    if callee.dtype == "void" or body.rng.bernoulli(0.1):
        body.write(f"{text};")
    elif body.rng.bernoulli(0.2):
        target = pick_assignable(body, "int")
        body.write(
            f"if ({make_condition(body, 0)} {body.rng.pick('&&', '||')} {text}) {target} = 1;")
    else:
        body.write(f"{pick_assignable(body, callee.dtype)} = {text};")


def write_early_exit(body: Body) -> None:
    """Leaves an iteration, a loop or the function early."""
    if body.steps and body.rng.bernoulli(0.4):
        loops.write_continue(body, make_condition(body))
    elif body.steps and body.rng.bernoulli(0.7):
        body.write(f"if ({make_condition(body)}) break;")
    elif body.dtype:
        result = "" if body.dtype == "void" else " " + make_expression(body, body.dtype, 1)
        body.write(f"if ({make_condition(body, 0)} && {make_condition(body, 0)}) return{result};")
    else:
        write_update(body)


def observe_value(body: Body, dtype: str, value: str) -> None:
    """Makes the program's output depend on `value`."""
    if not body.is_pure and body.weight <= 12 and (body.dtype is None or body.rng.bernoulli(0.15)):
        body.write(f"print_{dtype}({value});")
    else:
        total = pick_assignable(body, dtype) if body.is_pure else f"{dtype}_total"
        body.write(f"{total} = {total} * {'31' if dtype == 'int' else '0.5'} + {value};")


def write_output(body: Body) -> None:
    dtype = body.program.pick_dtype()
    if not body.is_pure and body.weight <= 12 and body.rng.bernoulli(0.15):
        body.write(fill_template(body, r'putf("%d %f %d\n", $int + 0, $float, $int + 0);'))
    else:
        observe_value(body, dtype, make_expression(body, dtype))


def write_local_array(body: Body) -> None:
    rng, dtype = body.rng, body.program.pick_dtype()
    extents = rng.pick((2,), (4,), (7,), (2, 3), (3, 3), (2, 2, 2), (40,), (600,))
    if not body.fits_budget(extents[0]):
        return
    array = Array(body.program.make_name("l"), dtype, extents)
    value_count = rng.randint(0, min(extents[-1], 5))
    values = ", ".join(make_operand(body, dtype) for _ in range(value_count))
    if len(extents) == 2 and values:
        values = f"{{{values}}}, {{{make_operand(body, dtype)}}}"
    body.write(f"{dtype} {array.declarator} = {{{values}}};")
    body.scope.append(array)
    write_store(body)
    observe_value(body, dtype, expressions.make_any_element(body, array))


def write_branch(body: Body, depth: int) -> None:
    condition = make_condition(body)
    with body.block(f"if ({condition})"):
        write_statements(body, body.rng.randint(1, 2), depth)
    if body.rng.bernoulli(0.5):
        with body.block(body.rng.pick("else", "else", f"else if ({make_condition(body)})")):
            write_statements(body, body.rng.randint(1, 2), depth)
    if body.rng.bernoulli(0.2):  # a repeated condition, for jump threading
        with body.block(f"if ({body.rng.pick('', '!')}{condition})"):
            write_statements(body, 1, 0)


def write_flag(body: Body, depth: int) -> None:
    """Sets a variable on some paths, and branches on it afterwards."""
    name = body.declare("int", "0").name
    with body.block(f"if ({make_condition(body)})"):
        write_statements(body, 1, depth)
        body.write(f"{name} = {body.rng.pick('1', '2', make_operand(body, 'int'))};")
    write_statements(body, body.rng.randint(0, 1), 0)
    with body.block(f"if ({name}{body.rng.pick('', ' == 0', ' == 1', ' > 1')})"):
        write_statements(body, 1, depth)


def write_equality_chain(body: Body, depth: int) -> None:
    rng = body.rng
    count, base = rng.randint(3, 9), rng.pick(0, 0, 1, -3, 40, INT_MAX - 12, INT_MIN + 2)
    selector = body.program.make_name("key")
    offset = wrap_into_range(make_operand(body, "int"), -1, count)
    body.write(f"int {selector} = {offset} + {format_literal(base)};")
    dtype = body.program.pick_dtype()
    target = pick_assignable(body, dtype)
    is_table, keyword = rng.bernoulli(0.6), rng.pick("else if", "else if", "if")
    scaled = rng.pick("", "", f"{make_operand(body, dtype)} {rng.pick('*', '/', '+')}")
    for position in range(count):
        key = base + (position if rng.bernoulli(0.85) else rng.randint(0, 12))
        condition = f"{selector} == {format_literal(key)}"
        if rng.bernoulli(0.1):
            condition += f" || {selector} == {format_literal(key + 1 - 2 * (key == INT_MAX))}"
        with body.block(f"{keyword if position else 'if'} ({condition})"):
            if is_table:
                value = f"{scaled} {2 << position}" if scaled else make_constant(body, dtype)
                body.write(f"{target} = {value};")
            else:
                write_statements(body, 1, 0)
    if rng.bernoulli(0.5):
        with body.block("else"):
            write_statements(body, 1, depth)
    observe_value(body, dtype, target)


def write_loop(body: Body, depth: int) -> None:
    with loops.counted_loop(body, loops.pick_trip_count(body), variation=0.5):
        write_statements(body, body.rng.randint(1, 4), depth)


def write_guarded_access(body: Body, depth: int) -> None:
    """An index that is often out of bounds, and is used only after a bounds check."""
    vectors = [array for array in body.get_visible(Array) if len(array.extents) == 1]
    if not vectors:
        return write_branch(body, depth)
    array, index = body.rng.choice(vectors), body.program.make_name("index")
    body.write(f"int {index} = {make_operand(body, 'int')};")
    with loops.counted_loop(body, loops.pick_trip_count(body)):
        with body.block(f"if ({index} >= 0 && {index} < {array.extents[0]})"):
            body.scope.append(Bounded(index, 0, array.extents[0] - 1))
            observe_value(body, array.dtype, f"{array.name}[{index}]")
            write_statements(body, 1, 0)


SIMPLE = (write_declaration, write_assignment, write_assignment, write_update, write_update,
          write_update, write_store, write_store, write_call, write_call, write_early_exit,
          write_output, write_output, write_local_array)
COMPOUND = (write_branch, write_branch, write_branch, write_flag, write_equality_chain, write_loop,
            write_loop, write_loop, write_guarded_access)


def write_arbitrary_code(body: Body) -> None:
    write_statements(body, body.rng.randint(2, 5), 2)


def write_register_pressure(body: Body) -> None:
    """Keeps more values live across a loop and its calls than there are registers."""
    dtype = body.program.pick_dtype()
    names = [body.declare(dtype, make_expression(body, dtype, 1)).name
             for _ in range(body.rng.randint(12, 36))]
    with loops.counted_loop(body, loops.pick_trip_count(body)):
        rotated = body.rng.sample(names, body.rng.randint(2, 8))
        saved = body.declare(dtype, rotated[0]).name
        for target, source in zip(rotated, rotated[1:] + [saved]):
            body.write(f"{target} = {source};")
        write_statements(body, 2, 1)
        for target in body.rng.sample(names, 8):
            body.write(f"{target} = {make_expression(body, dtype, 1, names)};")
        write_call(body)
    observe_value(body, dtype,
                  " + ".join(f"{name} * {weight}" for weight, name in enumerate(names, 1)))

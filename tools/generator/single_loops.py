"""Single loops: those that can be vectorised, parallelised or eliminated."""

from tools.generator import statements
from tools.generator.expressions import (MODULI, fill_template, make_constant, make_expression,
                                         make_operand, pick_variable)
from tools.generator.loops import counted_loop, pick_trip_count, write_continue
from tools.generator.model import INT_MAX, INT_MIN, Body, Bounded, format_literal
from tools.generator.subscripts import choose_vector, make_affine_index, wrap_into_range

REDUCTIONS = ("$v = $v + $e;", "$v = $v + $e;", "$v = $v - $e;", "$v = $v + $x * $y;",
              "if ($x $is $v) $v = $x;", "if ($x > $v) $v = $x;", "if ($x < $v) $v = $x;",
              "if ($x $is $y) $v = $v + $e;", "if ($x $is $y) $v = $v + 1;", "$v = $e;",
              "if ($x $is $y) $v = $e;", "$v = $e - $v;")
INT_REDUCTIONS = ("$v = ($v + $e) % $d;", "$v = $v * $c + $x;", "$v = $v * $x;",
                  "$v = $v + $x % $d;", "$v = $v + $x / $d;")
STORES = ("$v = $e;",) * 5 + (
    "$v = $v + $e;", "if ($x $is $y) $v = $e;", "if ($x $is $y) $v = $e; else $v = $y;",
    "if ($x $is 0 && $y $is $v) $v = $y;", "if ($x < 0) $v = -$x; else $v = $x;",
)
# $m is a modulus and $k is the counter.
SERIES = ("$v = $v + $k;", "$v = $v + $x;", "$v = $v + $k * $k;", "$v = $v + $k * $x + $c;",
          "$v = $v - $k * $k * $k;", "$v = $v + $w; $w = $w + $c;", "$v = $k * $c;",
          "$v = ($v + $c) % $m;", "$v = ($v + $x) % $m;", "$v = ($v + $k) % $m;",
          "$v = ($v + $k * $c) % $d;", "$v = $v + $x; $v = $v % $m;", "$v = $v * $c;",
          "$v = ($v * $c + 1) % $m;", "$v = $v + $k / $d;", "$v = $v + $k % $d;",
          "if ($k $is $x) $v = $v + $c;", "if ($k % 2 == 0) $v = $v + $k;",
          "$v = $v + $x; if ($v >= $m) $v = $v - $m;", "$v = $v + $int / $d;",
          "$v = $v / 4;", "$v = $v / 2;", "$v = $v * 2;", "$v = $v + $w; $w = $v - $w;")


def make_elements(body: Body, dtype: str, counter: Bounded, count: int) -> list[str]:
    vectors = (choose_vector(body, dtype) for _ in range(count))
    return [
        f"{vector.name}[{make_affine_index(body, counter, vector.extents[0])}]"
        for vector in vectors
    ]


def pick_first_index(body: Body) -> Bounded:
    return Bounded.from_int(min(body.rng.pick(0, 0, 0, 1, 2), body.length.high))


def write_template(body: Body, template: str, dtype: str, target: str, operands: list[str]) -> None:
    value = make_expression(body, dtype, body.rng.pick(1, 2), operands)
    template = template.replace("$v", target).replace("$e", value)
    body.write(fill_template(body, template, dtype, 0, operands))


def write_element_wise(body: Body) -> None:
    """One to three loops over the same range, of stores and reductions."""
    rng = body.rng
    start = pick_first_index(body)
    for _ in range(rng.pick(1, 1, 2, 3)):
        dtype = body.program.pick_dtype()
        total = body.declare(dtype, make_operand(body, dtype)).name if rng.bernoulli(0.5) else None
        invariant = pick_variable(body, dtype)
        with counted_loop(body, body.length, start, variation=0.2) as i:
            operands = make_elements(body, dtype, i, rng.randint(1, 3)) * 2 + [invariant]
            if rng.bernoulli(0.3):
                operands.append(f"({i} * 1.0)" if dtype == "float" else i.text)
            if dtype == "float" and rng.bernoulli(0.3):
                operands.append(f"({make_elements(body, 'int', i, 1)[0]} * 0.01)")
            if rng.bernoulli(0.15):
                boundary = rng.pick(start.text, "3", body.order.text, pick_variable(body, "int"))
                condition = rng.pick(f"{i} $is {boundary}", f"{invariant} $is 1")
                write_continue(body, fill_template(body, condition))
            for target in make_elements(body, dtype, i, rng.randint(0 if total else 1, 2)):
                write_template(body, rng.choice(STORES), dtype, target, operands)
            if total:
                template = rng.choice(REDUCTIONS + INT_REDUCTIONS * (dtype == "int"))
                write_template(body, template, dtype, total, operands)
            if rng.bernoulli(0.08):
                statements.write_statements(body, 1, 0)
        if total:
            statements.observe_value(body, dtype, total)


def write_conversion(body: Body) -> None:
    with counted_loop(body, body.length) as i:
        integer, real = (make_elements(body, dtype, i, 1)[0] for dtype in ("int", "float"))
        body.write(body.rng.pick(f"{real} = {integer};",
                                 f"if ({real} > -1e9 && {real} < 1e9) {integer} = {real};",
                                 f"{integer} = {integer} % 1000 * 0.37;"))


def write_fill_or_copy(body: Body) -> None:
    dtype = body.program.pick_dtype()
    with counted_loop(body, body.length, pick_first_index(body)) as i:
        target, source = make_elements(body, dtype, i, 2)
        fill_value = body.rng.pick("0", "-1", make_constant(body, dtype),
                                   pick_variable(body, dtype))
        body.write(f"{target} = {body.rng.pick(source, fill_value)};")


def write_refill_and_update(body: Body) -> None:
    """Repeats work of which only the last repetition is live, unless the refill is partial."""
    dtype = body.program.pick_dtype()
    vector = choose_vector(body, dtype).name
    with counted_loop(body, body.program.add_size(body.rng.randint(1, 5))) as repetition:
        with counted_loop(body, body.length, pick_first_index(body), variation=0.1) as i:
            operands = [*make_elements(body, dtype, i, 1), body.rng.pick(i, i, repetition).text]
            body.write(f"{vector}[{i}] = {body.rng.choice(operands)};")
        with counted_loop(body, body.length, pick_first_index(body), variation=0.1) as i:
            operands = [
                f"{vector}[{make_affine_index(body, i, body.program.span)}]", f"{vector}[{i}]"
            ]
            write_template(body, body.rng.choice(STORES), dtype, f"{vector}[{i}]", operands)


def write_neighbours(body: Body) -> None:
    """Reads adjacent elements, under conditions that are false only at the borders."""
    rng, dtype, length = body.rng, body.program.pick_dtype(), body.length
    source = choose_vector(body, dtype).name
    result = source if rng.bernoulli(0.4) else choose_vector(body, dtype).name
    with counted_loop(body, length) as i:
        total = body.declare(dtype, f"{source}[{i}]").name
        for offset in rng.sample((-2, -1, 1, 2), rng.randint(1, 3)):
            other = i.add_offset(offset)
            inside = [f"{other} >= 0", f"{i} > {-offset - 1}"] if offset < 0 else [
                f"{other} < {length}", f"{i} <= {length.add_offset(-offset - 1)}"]
            if abs(offset) == 1:
                inside.append(f"{i} != {0 if offset < 0 else length.add_offset(-1)}")
            body.write(f"if ({rng.choice(inside)}) {total} = {total} + {source}[{other}];")
        if rng.bernoulli(0.4):
            boundary = rng.pick(pick_variable(body, "int"), body.order.text,
                                make_constant(body, "int"))
            condition = f"{i} + {make_constant(body, 'int')} $is {boundary}"
            body.write(fill_template(body, f"if ({condition}) {total} = 1;"))
        body.write(f"{result}[{i}] = {total} / 2;")


def write_scatter(body: Body) -> None:
    """A histogram or a gather, whose subscripts come from data."""
    table = choose_vector(body, "int")
    with counted_loop(body, body.length) as i:
        key, other = make_elements(body, "int", i, 2)
        slot = f"{table.name}[{wrap_into_range(key, 0, min(table.extents[0], 16) - 1)}]"
        body.write(body.rng.pick(f"{slot} = {slot} + 1;", f"{slot} = {i};", f"{other} = {slot};"))


def write_records(body: Body) -> None:
    """Large parallel arrays, accessed together at data-dependent indices."""
    rng, program = body.rng, body.program
    columns = rng.pick(0, 0, 0, 70, 128)
    size = rng.pick(100, 120) if columns else rng.pick(5000, 8192)
    fields = [program.make_name("field") for _ in range(rng.randint(2, 5))]
    dtypes = ["int", "int"] + [rng.pick("int", "int", "float") for _ in fields[2:]]
    for name, dtype in zip(fields, dtypes):
        tail = f"[{columns}]" if columns else ""
        program.declarations.append(f"{dtype} {name}[{size + rng.pick(0, 0, 9)}]{tail};")
    index, total = (body.declare("int", "1").name for _ in range(2))
    subscript = f"[{index}][{index} % 7]" if columns else f"[{index}]"
    with counted_loop(body, body.length) as i:
        for name, dtype in zip(fields, dtypes):
            limit = rng.pick(2, 128, 129, 32768, 32769, 100000)
            body.write(f"{total} = {total} * 3 + ({name}{subscript} > 5) + {fields[1]}{subscript};")
            body.write(f"{name}{subscript} = ({total} + {i}) % {limit};")
        body.write(f"{index} = ({fields[0]}{subscript} % 50 + 50 + {index}) % 100;")
    statements.observe_value(body, "int", total)


def write_running_sum(body: Body) -> None:
    """A loop-carried dependence whose distance is known only at run time."""
    vector = choose_vector(body, body.program.pick_dtype()).name
    distance = body.program.add_input("n", "int", body.rng.pick(0, 1, 2, 3, 4, 7, 8, 9, 16, 33))
    i = body.program.make_name("i")
    body.write(f"""int {i} = {distance};
        while ({i} < {body.length}) {{
            {vector}[{i}] = {vector}[{i}] + {vector}[{i} - {distance}];
            {i} = {i} + 1;
        }}""")


def write_table_initialiser(body: Body) -> None:
    """A global filled with constants, which may be read before that or overwritten after."""
    rng, program = body.rng, body.program
    table, size = program.make_name("filled"), rng.randint(3, 30)
    program.declarations.append(f"int {table}[{size + rng.pick(0, 0, 3)}];")
    probe = f"{table}[{program.add_input('n', 'int', rng.randrange(size))}]"
    total = body.declare("int", rng.pick("0", "0", "0", probe)).name
    body.write(f"{rng.pick('', '', '', fill_template(body, 'if ($int > 0) '))}{table}[0] = 1;")
    with counted_loop(body, Bounded.from_int(size), Bounded.from_int(1), variation=0) as i:
        step = rng.pick("* 2", "* 2", f"* {i} % 10007", f"+ {table}[{size - 1}] + 1", f"+ {total}")
        body.write(f"{table}[{i}] = {table}[{i} - 1] {step};")
        if rng.bernoulli(0.25):
            body.write(f"{total} = {total} + {rng.pick(probe, f'{table}[{i}]')};")
    body.write(rng.pick("", "", "", f"{table}[1] = 5;", f"{probe} = 7;"))
    body.write(f"if ({probe} > 0) {total} = {total} + {pick_variable(body, 'int')} / {probe};")
    statements.observe_value(body, "int", f"{total} + {probe}")


def write_large_array(body: Body) -> None:
    """A local array that may be made static, or a global matrix traversed by columns."""
    rng, name = body.rng, body.program.make_name("large")
    is_local = rng.bernoulli(0.5)
    declaration = f"int {name}[{40 if is_local else 300}][{rng.pick(40, 50)}]"
    if is_local:
        body.write(declaration + " = {};")
    else:
        body.program.declarations.append(declaration + ";")
    total = body.declare("int", "1").name
    with counted_loop(body, body.program.add_size(rng.randint(2, 4)), variation=0) as j:
        with counted_loop(body, body.program.add_size(rng.randint(2, 20)), variation=0) as i:
            body.write(f"{total} = {total} * 3 + {name}[{i}][{j}] + {i};")
            body.write(f"{name}[{i} + {rng.pick(0, 1)}][{j} + 1] = {total};")
    statements.observe_value(body, "int", total)


def write_bignum_product(body: Body) -> None:
    """Multiplies digits by a factor and propagates a carry, which may be negative."""
    base, factor = body.rng.pick(10, 60, 10000, 1000000007), pick_variable(body, "int")
    carry = body.declare("int", make_operand(body, "int")).name
    with counted_loop(body, body.length) as i:
        digit = make_elements(body, "int", i, 1)[0]
        total = body.declare("int", f"{digit} * {factor} + {carry}").name
        body.write(f"{digit} = {total} % {base};\n{carry} = {total} / {base};")
    statements.observe_value(body, "int", carry)


def write_bit_tests(body: Body) -> None:
    """Reads bits by dividing by a weight, which is not always a power of two."""
    value = body.rng.pick(1, 2, 8, 1024, 2**30, 3, 12, -2, INT_MIN)
    weight, total = body.program.add_input("n", "int", value), body.declare("int", "0").name
    with counted_loop(body, body.length) as i:
        bit = f"{make_elements(body, 'int', i, 1)[0]} / {weight} % 2"
        body.write(body.rng.pick(f"{total} = {total} * 3 + {bit};",
                                 f"if ({bit} == 1) {total} = {total} + {i};"))
    statements.observe_value(body, "int", total)


def write_partition(body: Body) -> None:
    """Copies each element to one of two arrays, by an unpredictable condition."""
    source, low, high = (choose_vector(body, "int").name for _ in range(3))
    pivot, count = pick_variable(body, "int"), body.declare("int", "0").name
    with counted_loop(body, body.length, variation=0) as i:
        body.write(f"""if ({source}[{i}] < {pivot}) {{
                {low}[{count}] = {source}[{i}];
                {count} = {count} + 1;
            }}{body.rng.pick("", f" else {high}[{i} - {count}] = {source}[{i}];")}""")
    statements.observe_value(body, "int", count)


def write_merge(body: Body) -> None:
    """Two indices, of which each iteration advances one."""
    left, right, merged = (choose_vector(body, "int").name for _ in range(3))
    first, second = (body.declare("int", "0", writable=False).name for _ in range(2))
    with counted_loop(body, body.length, variation=0) as i:
        body.write(fill_template(body, f"""if ({left}[{first}] $is {right}[{second}]) {{
                {merged}[{i}] = {left}[{first}];
                {first} = {first} + 1;
            }} else {{
                {merged}[{i}] = {right}[{second}] + {i};
                {second} = {second} + 1;
            }}"""))
    statements.observe_value(body, "int", f"{first} - {second}")


def write_search(body: Body) -> None:
    dtype = body.program.pick_dtype()
    found, key = body.declare("int", "-1").name, pick_variable(body, dtype)
    with counted_loop(body, body.length) as i:
        with body.block(fill_template(body,
                                      f"if ({make_elements(body, dtype, i, 1)[0]} $is {key})")):
            body.write(f"{found} = {i};\n{body.rng.pick('break;', 'break;', '')}")
    statements.observe_value(body, "int", found)


def write_series(body: Body) -> None:
    """A loop whose result has, or nearly has, a closed form."""
    rng = body.rng
    invariants = [pick_variable(body, "int"), make_constant(body, "int")]
    first, second = (body.declare("int", rng.pick("0", make_operand(body, "int"))).name
                     for _ in range(2))
    limit = rng.pick(pick_trip_count(body), body.program.add_size(rng.randint(20, 600)))
    with counted_loop(body, limit, Bounded.from_int(rng.pick(0, 0, 1, -5)), variation=0.4) as i:
        for target, other in ((first, second), (second, first))[:rng.randint(1, 2)]:
            template = rng.choice(SERIES).replace("$m", str(rng.choice(MODULI)))
            template = template.replace("$v", target).replace("$w", other).replace("$k", i.text)
            body.write(fill_template(body, template, "int", 0, invariants))
    statements.observe_value(body, "int", f"{first} - {second}")


def write_wrapping_counter(body: Body) -> None:
    """A loop at the limits of int, where a trip count that ignores overflow is wrong."""
    rng, program = body.rng, body.program
    distance, step = rng.randint(0, 30), rng.pick(1, 1, 2, 3, 7)
    first, relation, limit, step = rng.pick(
        (INT_MAX - distance, ">", 0, step), (INT_MIN + distance, "<", 0, -step),
        (INT_MAX - distance, "<", INT_MAX, 1), (INT_MIN + distance, ">", INT_MIN, -1),
        (INT_MAX - distance, "!=", INT_MIN + 5, 1), (INT_MIN, "<", 2**30, 2**28 + distance),
        (INT_MAX - 40 - distance, "<=", INT_MAX - 8, step), (distance, ">=", 0, 2**27 + step),
        (INT_MAX - distance, "<", INT_MIN + distance, step), (0, "!=", 2**29, 2**28 * 3),
    )
    start, end = (program.add_input("n", "int", value)
                  if rng.bernoulli(0.5) else format_literal(value) for value in (first, limit))
    counter, total = program.make_name("i"), body.declare("int", "0").name
    term = rng.pick("1", counter, f"{counter} / 4", f"{counter} % 10",
                    f"({counter} + 9 > {counter})")
    body.write(f"""int {counter} = {start};
        while ({counter} {relation} {end}) {{
            {total} = {total} + {term};
            {counter} = {counter} + {format_literal(step)};
        }}""")
    statements.observe_value(body, "int", f"{total} * 3 + {counter}")


def write_unreached_trap(body: Body) -> None:
    """An invariant division by zero or out-of-bounds load, on a path that never executes."""
    zero, invalid_index = body.program.add_input("n", "int",
                                                 0), body.program.add_input("n", "int", 2**29)
    total, vector = body.declare("int", "1").name, choose_vector(body, "int").name
    never_entered = body.rng.bernoulli(0.5)
    with counted_loop(body, Bounded(zero, 0, 0) if never_entered else body.length) as i:
        trap = body.rng.pick(f"{pick_variable(body, 'int')} / {zero}", f"{i} % {zero}",
                             f"{vector}[{invalid_index}]", f"{vector}[{i} + {invalid_index}]")
        guard = "" if never_entered else body.rng.pick(f"if ({zero}) ",
                                                       f"if ({i} > {invalid_index}) ")
        body.write(f"{guard}{total} = {total} + {trap};")
    statements.observe_value(body, "int", total)


KERNELS = (write_element_wise, write_element_wise, write_element_wise, write_element_wise,
           write_conversion, write_fill_or_copy, write_fill_or_copy, write_refill_and_update,
           write_neighbours, write_neighbours, write_scatter, write_records, write_search,
           write_series, write_series, write_wrapping_counter, write_unreached_trap,
           write_running_sum, write_table_initialiser, write_table_initialiser, write_large_array,
           write_large_array, write_bignum_product, write_bit_tests, write_bit_tests,
           write_partition, write_partition, write_merge, write_merge)

"""Recursive functions: those that memoisation or a loop can replace, and near misses."""

from tools.generator import statements
from tools.generator.expressions import (MODULI, make_condition, make_expression, make_operand,
                                         pick_variable)
from tools.generator.model import INT_MAX, Array, Body, Bounded, Scalar, Variable, format_literal
from tools.generator.subscripts import choose_array


def write_side_effect(body: Body) -> None:
    if body.program.has_timers and body.rng.bernoulli(0.3):
        body.write(body.rng.pick("starttime();", "begin_region();"))
    if not body.is_pure:
        body.write(body.rng.pick("int_total = int_total + 1;", "int_total = int_total * 3 + n;"))


def write_base_case(body: Body, max_depth: int) -> Bounded:
    """Writes the base case, and returns the precondition on the depth parameter `n`."""
    assert body.dtype
    base = body.rng.pick("n", "1", "0", make_expression(body, body.dtype, 1))
    min_depth = body.rng.pick(1, 1, 2)
    body.write(f"if (n {body.rng.pick(f'< {min_depth}', f'<= {min_depth - 1}')}) return {base};")
    body.scope.append(Bounded("n", min_depth, max_depth))
    write_side_effect(body)
    return Bounded("n", -1, max_depth)


def write_tree_recursion(body: Body, name: str) -> list[Variable]:
    """Overlapping subproblems. It may read globals, which change between the outermost calls."""
    rng, dtype = body.rng, body.dtype or "int"
    extras = [
        Scalar(f"p{index}", body.program.pick_dtype()) for index in range(rng.pick(0, 0, 1, 1, 2))
    ]
    body.scope += extras
    depth = write_base_case(body, 8)
    values = []
    for step in rng.pick((1, 2), (1, 2), (1, 1), (2, 1), (1, 2, 3)):
        rest = "".join(f", {extra.name}{rng.pick('', ' - 1', ' + n', ' * -1', ' * 65536')}"
                       for extra in extras)
        values.append(f"{name}(n - {step}{rest})")
    if not body.is_pure or rng.bernoulli(0.5):
        values = [body.declare(dtype, value).name for value in values]
    results = [" + ".join(values), f"{' - '.join(values)} + {make_operand(body, dtype)}"]
    if dtype == "int":
        results.append(f"({results[0]}) % {rng.choice(MODULI)}")
    body.write(f"return {rng.choice(results)};")
    body.cost *= 100
    return [depth, *extras]


def write_knapsack(body: Body, name: str) -> list[Variable]:
    """Returns the maximum of two overlapping calls, and reads arrays."""
    dtype = body.dtype or "int"
    weights, profits = choose_array(body, "int", (8,)), choose_array(body, dtype, (8,))
    parameters: list[Variable] = []
    if body.rng.bernoulli(0.3):
        profits = Array("profits", dtype, (8,), writable=False)
        parameters.append(profits)
    rest = ", profits" * len(parameters)
    body.write(f"if (n == 0{body.rng.pick('', ' || capacity == 0', ' || capacity < 0')}) return 0;")
    write_side_effect(body)
    body.write(f"""int weight = {weights.name}[n - 1]{body.rng.pick("", " % 4")};
        if (weight > capacity) return {name}(n - 1, capacity{rest});
        {dtype} without = {name}(n - 1, capacity{rest});
        {dtype} with = {name}(n - 1, capacity - weight{rest}) + {profits.name}[n - 1];
        if (with > without) return with;
        return without;""")
    body.cost *= 100
    return [Bounded("n", 0, 7), Scalar("capacity", "int"), *parameters]


def write_linear_recursion(body: Body, name: str) -> list[Variable]:
    """One recursive call, whose result is combined with another term."""
    rng, dtype = body.rng, body.dtype or "int"
    body.scope.append(Scalar("p", dtype))
    parameters = [write_base_case(body, 20), body.scope[0]]
    for condition in [f"if ({make_condition(body, 0)}) "] * rng.pick(0, 0, 1) + [""]:
        step, argument = rng.pick(1, 1, 2), make_expression(body, dtype, rng.pick(0, 1))
        recursive_call = f"{name}(n - {step}, {argument})"
        if not body.is_pure:
            # A global read after the call sees what the call wrote.
            body.write(
                f"{condition}{{\n{dtype} result = {recursive_call};\nreturn result + int_total;\n}}"
            )
            continue
        term = make_expression(body, dtype, rng.pick(0, 1))
        result = rng.pick(f"{term} + {recursive_call}", f"{recursive_call} + {term}",
                          f"{recursive_call} * {term}", f"{recursive_call} - {term}",
                          f"{term} - {recursive_call}", f"{recursive_call} * 2 + {term}")
        body.write(f"{condition}return {result};")
    body.cost *= 20
    return parameters


def write_tail_recursion(body: Body, name: str) -> list[Variable]:
    """The call permutes the arguments, and one may be the address of a local."""
    rng, dtype = body.rng, body.dtype or "int"
    extras = [Scalar(f"p{index}", dtype) for index in range(rng.pick(2, 3, 4, 11))]
    carried = Array("carried", dtype, (2,), writable=False) if rng.bernoulli(0.3) else None
    parameters: list[Variable] = [*extras, *([carried] if carried else [])]
    body.scope += parameters
    depth = write_base_case(body, 15)
    statements.write_statements(body, rng.randint(0, 2), 1)
    arguments = [extra.name for extra in rng.sample(extras, len(extras))]
    arguments[0] += f" + {pick_variable(body, dtype)}"
    if carried:
        body.write(
            f"{dtype} local[2] = {{}};\nlocal[0] = carried[1] + n;\nlocal[1] = carried[0] + p0;")
        arguments.append("local")
    body.write(f"return {name}(n - 1, {', '.join(arguments)});")
    body.cost *= 15
    return [depth, *parameters]


def write_gcd(body: Body, name: str) -> list[Variable]:
    body.write("if (b == 0) return a;")
    body.write(f"return {name}(b, a % b){body.rng.pick('', '', ' + 1')};")
    body.cost *= 10
    return [Bounded("a", -1000, 100000), Bounded("b", -1000, 100000)]


def write_modal_recursion(body: Body, name: str) -> list[Variable]:
    """A parameter selects the behaviour, as it does in place of mutual recursion."""
    rng, dtype = body.rng, body.dtype or "int"
    depth = write_base_case(body, 9)
    modes = ["0", "1", "2", "mode + 1", "mode - 1", "mode", *["n % 3"] * rng.bernoulli(0.2)]
    for mode in range(rng.pick(2, 3)):
        with body.block(f"if (mode == {mode})"):
            result = body.declare(dtype, f"{name}(n - 1, {rng.choice(modes)})").name
            statements.write_statements(body, rng.randint(0, 1), 0)
            body.write(f"return {result} * 3 + {make_operand(body, dtype)};")
    body.write(f"return {name}(n - 1, 0) - mode;")
    body.cost *= 9
    return [depth, Bounded("mode", *rng.pick((0, 0), (1, 1), (-1, 3)))]


RECURSIONS = (write_tree_recursion, write_tree_recursion, write_knapsack, write_linear_recursion,
              write_linear_recursion, write_tail_recursion, write_gcd, write_modal_recursion)


def write_stateful_recursion(body: Body) -> None:
    """A recursion with accumulators and scalar globals, called in a loop that may change what it
    reads. Some uses make an accumulator or a counter into an ordinary input."""
    rng, program = body.rng, body.program
    name = program.make_name("stateful")
    count, result, limit = (f"{name}_{suffix}" for suffix in ("count", "result", "limit"))
    program.declarations.append(f"int {count}, {result}, {limit} = 40;")
    is_linear = rng.bernoulli(0.35)

    def make_effect() -> str:
        if rng.bernoulli(0.9 if is_linear else 0.4):
            return ""
        return rng.pick(
            f"{count} = {count} + 1;", f"{count} = {count} - n;",
            f"if (n % 3) {count} = {count} + 2;",
            f"{count} = n - {count};", f"{count} = {count} * 2 + 1;", f"{count} = {count} + sum;",
            f"if ({count} % 5 == 0) {count} = {count} + n;", f"{result} = n;", f"{result} = n * n;",
            f"{result} = {result} % 3 + n;", f"if (n > {result}) {result} = n;",
            f"{count} = {count} + {result};")

    def make_call(key: str) -> str:
        argument = rng.pick("sum + 1", "sum + n", "sum + 1", "sum * 3 - n", "n - sum", "sum * n",
                            "7", "sum + sum", "sum", rng.pick("sum + 2", "sum / 2", "sum * sum"))
        return f"{name}({key}, {argument}, bias)"

    leaf = rng.pick("sum", "sum", "sum + bias", "sum * bias", "bias - sum", "1", "sum % 9")
    lines = [f"int {name}(int n, int sum, int bias) {{", make_effect(),
             f"if (n < 2) {{ {make_effect()} return {leaf}; }}"]
    if is_linear:  # 3n + 1 reaches 1 from every start that the loop passes
        lines += [f"if (n % 2 == 0) return {make_call('n / 2')}{rng.pick('', ' + 1', ' * 2')};",
                  rng.pick("", f"if (n > {limit}) return {rng.pick('5', 'sum', 'sum * 2')};"),
                  f"return {make_call('n * 3 + 1')};"]
    else:
        value = rng.pick("first + second", "first - second * n", "second", "first * second")
        lines += [f"int first = {make_call('n - 1')};", make_effect(),
                  rng.pick("", "sum = first;", f"if (n + {limit} > 45) sum = sum + first;"),
                  f"int second = {make_call(rng.pick('n - 2', 'n / 2'))};", make_effect(),
                  f"return {value};"]
    program.definitions += [*filter(None, lines), "}"]
    total = body.declare("int", "0").name
    change = rng.pick("", "", "", f"{limit} = {limit} - 1;", f"{result} = i;")
    body.write(f"""{{ int i = 0;
        while (i < {19 if is_linear else 8}) {{
        int value = {name}(i, {rng.pick("0", "i", total)}, {rng.pick("2", limit, limit, "i")});
        {total} = {total} * 3 + value;
        {change}
        i = i + 1;
        }} }}""")
    statements.observe_value(body, "int", f"{total} + {count} * 5 + {result} * 7")


def write_divide_and_conquer(body: Body) -> None:
    """A recursion that halves a range of an array. The range may start near the largest int, and
    the data may decide when a loop ends."""
    rng, program = body.rng, body.program
    name = program.make_name("divide")
    origin = program.add_input("n", "int", rng.pick(0, 0, 0, -9, 2**30 - 9, INT_MAX - 20))
    offset = rng.pick("", f" - {origin}")
    values = ", ".join(str(rng.randint(-9, 9)) for _ in range(80))
    program.declarations.append(f"int {name}_data[80] = {{{values}}};")
    left, right = f"a[i{offset}]", f"a[i + half{offset}]"
    swap = f"{{ int t = {left}; {left} = {right}; {right} = t; }}"
    step = rng.pick(
        f"if ({left} > {right}) {swap}",
        f"if (flag && {left} > {right} || !flag && {left} < {right}) {swap}",
        f"int t = {left}; {left} = t + {right}; {right} = t - {right} * flag;",
        f"if ({left} == 3) break; total = total * 3 + {right};",
        f"if ({left} > 0) {{ if (i == low + 1) return total; total = total + i; }}",
        f"int j = low; while (j <= i) {{ total = total + a[j{offset}]; j = j + 1; }}")
    test = rng.pick("i < low + half", "i < low + half", "i != low + half", "i - low < half")
    loop = f"{{ int i = low; while ({test}) {{ {step} i = i + 1; }} }}"
    parts = [f"{{ int part = {name}(a, {low}, {count}, {rng.pick('flag', 'flag', '0', '2')});"
             " total = total * 5 + part; }"
             for low, count in (("low", "half"), ("low + half", rng.pick("half", "count - half")))]
    parts.insert(rng.pick(0, 1, 2), rng.pick(loop, loop, loop, ""))
    program.definitions += [
        f"int {name}(int a[], int low, int count, int flag) {{",
        f"if (count < {rng.pick(2, 2, 3)}) return a[low{offset}] + flag;",
        "int half = count / 2, total = 0;", *filter(None, parts), "return total;", "}"]
    count = program.add_input("n", "int", rng.pick(32, 32, 64, 16, 33, 17, rng.randint(0, 64)))
    total = body.declare(
        "int", f"{name}({name}_data, {origin if offset else 3}, {count}, {origin} % 2)").name
    body.write(f"""{{ int i = 0;
        while (i < 80) {{ {total} = {total} * 3 + {name}_data[i]; i = i + 1; }} }}""")
    statements.observe_value(body, "int", total)


def write_search(body: Body) -> None:
    """A backtracking search whose depth counts towards a limit. The limit may lie at an end of the
    range of int, or change during the search."""
    rng, program = body.rng, body.program
    name, levels, step = program.make_name("search"), rng.randint(0, 7), rng.pick(1, 1, 1, -1)
    first = rng.pick(0, 0, 0, 1, step * (INT_MAX - levels - 1), step * (INT_MAX - 2))
    last = (first + step * levels + 2**31) % 2**32 - 2**31
    variable = program.add_input("n", "int", last)
    limit = rng.pick(variable, variable, "limit", format_literal(last))
    program.declarations.append(f"int {name}_marks[16], {name}_steps;")
    operator = rng.pick("==", "==", *([">=", ">"] if step > 0 else ["<=", "<"]))
    level = f"(depth - {format_literal(first)}) * {format_literal(step)}"
    scan = "int j = 0; while (j < depth) { total = total + j; j = j + 1; }"
    call = f"{name}(depth + {format_literal(step)}, limit, sum + i)"
    lines = [f"int {name}(int depth, int limit, int sum) {{", "int total = 0, i = 0;",
             f"{name}_marks[sum % 16] = depth;", f"if ({level} > 8) return 1;",
             f"if (depth {operator} {limit}) return sum + {name}_steps;",
             scan * (first in (0, 1) and rng.bernoulli(0.3)),
             f"if (sum == 3) {variable} = {variable} - ({step});" * rng.bernoulli(0.2),
             f"while (i < 2) {{ {name}_steps = {name}_steps + 1;",
             f"if ((sum + i) % 5 != 4) {{ int part = {call}; total = total * 3 + part; }}",
             "i = i + 1; }", "return total;", "}"]
    program.definitions += filter(None, lines)
    total = body.declare("int", f"{name}({format_literal(first)}, {variable}, 0)").name
    statements.observe_value(body, "int", f"{total} + {name}_steps + {name}_marks[2]")


KERNELS = (write_stateful_recursion, write_divide_and_conquer, write_search)

"""Data-dependent control flow: chains of conditions, character classes, grids and interpreters."""

from tools.generator import statements
from tools.generator.expressions import RELATIONS, fill_template, pick_variable
from tools.generator.loops import counted_loop
from tools.generator.model import INT_MAX, INT_MIN, Body, Bounded, format_literal
from tools.generator.subscripts import choose_vector, wrap_into_range


def declare_table(body: Body, prefix: str, values: list[int]) -> str:
    name = body.program.make_name(prefix)
    elements = ", ".join(map(format_literal, values))
    body.program.declarations.append(f"int {name}[{len(values)}] = {{{elements}}};")
    return name


def write_condition_chain(body: Body) -> None:
    """Flags and sentinels guard a rare update. A shorter array makes speculation unsafe."""
    rng, size = body.rng, body.rng.pick(6, 40, 130)
    infinity = rng.pick(10**9, INT_MAX, 50)
    flags = declare_table(body, "flags", [rng.pick(0, 0, 1, -4) for _ in range(size - 2)] + [1, 1])
    others = declare_table(body, "flags", [rng.pick(0, 0, 2) for _ in range(size - rng.pick(0, 1))])
    costs = declare_table(body, "costs",
                          [rng.pick(infinity, rng.randint(-9, 99)) for _ in range(size)])
    lengths = declare_table(body, "lengths", [rng.randint(0, 99) for _ in range(size)])
    best, index = body.declare("int", "77").name, body.declare("int", "0").name
    shift = body.program.add_input("n", "int", rng.pick(0, 1))
    with counted_loop(body, Bounded.from_int(size), variation=0.1) as i:
        shifted = f"!{flags}[{i}] && !{others}[{i} + {shift}] && !{others}[{i} * {shift}]"
        guard = rng.pick(f"!{flags}[{i}]", f"{flags}[{i}]", f"!{flags}[{i}] && !{others}[{i}]",
                         f"{flags}[{i}] == 0 && {others}[{i}]", f"{costs}[{i}] != {infinity}",
                         f"{costs}[{i}] < {infinity}", f"({flags}[{i}] || !{others}[{i}])",
                         shifted, shifted, shifted)
        body.write(fill_template(body, rng.pick(
            f"if ({guard} && {costs}[{i}] $is {best}) {{ {best} = {costs}[{i}]; {index} = {i}; }}",
            f"if ({guard} && {costs}[{i}] < {costs}[{index}]) {index} = {i};",
            f"if ({guard} && {costs}[{i}] + 3 < {lengths}[{i}]) {lengths}[{i}] = {costs}[{i}] + 3;",
            f"if ({guard}) {lengths}[{i}] = {best} / 3;",
            f"if ({costs}[{i}] > {best}) {{ {best} = {costs}[{i}]; {index} = {i}; }}")))
    with counted_loop(body, Bounded.from_int(size), variation=0) as i:
        body.write(f"{best} = {best} * 3 + {lengths}[{i}];")
    statements.observe_value(body, "int", f"{best} + {index}")


def make_character_test(body: Body, name: str, constants: list[int]) -> str:
    """A union of numbers and ranges, which may be unbounded, intersected or complemented."""
    rng = body.rng
    parts = []
    for number in rng.sample(constants, rng.randint(2, 5)):
        low, high = format_literal(number), format_literal(number + 3)
        parts.append(f"{name} {rng.choice(RELATIONS)} {low}" if rng.bernoulli(0.1) else rng.pick(
            f"{name} == {low}", f"{name} == {low}", f"({name} >= {low} && {name} <= {high})"))
    union = f"({' || '.join(parts)})"
    return rng.pick(union, union, f"!{union}",
                    f"{union} && {name} != {format_literal(rng.choice(constants))}")


def write_character_classes(body: Body) -> None:
    """Classifies numbers on and around the boundaries of each test, and of a byte."""
    rng = body.rng
    constants = [0, rng.pick(252, 252, 255), *rng.sample(range(256), 8)]
    constants += rng.pick([], [], [-1], [256])
    samples = [number + step for number in constants for step in (-1, 0, 1, 3, 4)]
    samples += rng.pick([], [-1, 256, INT_MIN, INT_MAX, INT_MIN + 40, -200])
    text = declare_table(body, "text", samples)
    total = body.declare("int", "0").name
    count = Bounded(body.program.add_input("n", "int", len(samples)), len(samples), len(samples))
    with counted_loop(body, count, variation=0.1) as i:
        character = body.declare("int", f"{text}[{i}]", writable=False).name
        arms = [f"if ({make_character_test(body, character, constants)}) {total} = "
                + rng.pick(f"{total} / ({character} % 5 + 7);", f"{total} / 5 + {arm_index};")
                for arm_index in range(rng.pick(1, 1, 1, 2))]
        body.write(" else ".join(arms))
        body.write(f"{total} = {total} * 3 + 1;")
    statements.observe_value(body, "int", total)


def write_grid_neighbours(body: Body) -> None:
    """Bounds checks around cells in the interior, at the borders and far outside a grid."""
    rng, program = body.rng, body.program
    count, reach = rng.pick(3, 4, 8), rng.pick(1, 1, 2)
    extent = rng.pick(40, 40, 40, 2, 0, -3, INT_MIN, INT_MAX)
    limit = program.add_input("n", "int", extent)
    points = [-2, -1, 0, 1, 2, 3, 20, 20, 20, 36, 37, 38, 39, 40, 41, INT_MAX, INT_MIN, INT_MAX - 1]
    cells = declare_table(body, "cells", rng.choices(points, k=24))
    total = body.declare("int", "0").name
    with counted_loop(body, Bounded.from_int(23), variation=0) as i:
        bases = [body.declare("int", f"{cells}[{i} + {axis}]", writable=False).name
                 for axis in (0, 1)]
        with counted_loop(body, Bounded.from_int(count), variation=0.05) as direction:
            checks = []
            for base in bases:
                steps = declare_table(body, "steps",
                                      [rng.randint(-reach, reach) for _ in range(count)])
                name = body.declare("int", f"{base} + {steps}[{direction}]", writable=False).name
                checks += [rng.pick(f"{name} >= 0", f"{name} > 0", f"{name} > 1", f"-1 < {name}",
                                    f"!({name} < 1)", f"{name} >= 0", f"{name} <= 0"),
                           rng.pick(f"{name} < {limit}", f"{name} <= {limit}", f"{limit} > {name}",
                                    f"{name} < 40", f"!({name} >= {limit})", f"{name} > {limit}")]
            body.write(f"if ({' && '.join(checks)}) {total} = {total} * 3 + {name};")
    statements.observe_value(body, "int", total)


def write_interpreter(body: Body) -> None:
    """A dispatch loop with enough cases for a jump table, conditional jumps and an exit."""
    rng, size = body.rng, 24
    case_count = rng.pick(5, 15, 16, 20)
    code = declare_table(body, "code", [rng.randint(1, case_count + 1) for _ in range(size)] + [0])
    memory = f"{choose_vector(body, 'int').name}[0]"
    counter, fuel, value = (body.program.make_name(name) for name in ("pc", "fuel", "acc"))
    handlers = (f"{value} = {value} * 3 + 1;", f"{value} = {value} / 5 - {memory};",
                f"{value} = {value} + {pick_variable(body, 'int')};",
                f"if ({value} > {memory}) {counter} = {wrap_into_range(value, 0, size)};",
                f"if ({value} % 2 == 0) {counter} = {rng.randrange(size)};",
                f"{{ {value} = {value} + {counter}; continue; }}")
    cases = [f"if (operation == {number}) {{ {rng.choice(handlers)} }}"
             for number in range(1, case_count)]
    body.write(f"""int {counter} = 0, {fuel} = 60, {value} = 1;
        while ({fuel} > 0) {{
            int operation = {code}[{counter}];
            {counter} = {counter} + 1;
            {fuel} = {fuel} - 1;
            if (operation == 0) break;
            {' else '.join(cases)}
        }}""")
    statements.observe_value(body, "int", value)


def write_state_machine(body: Body) -> None:
    """Transitions to constant and computed states, with exits, inner loops and shared tails."""
    rng, size = body.rng, 60
    states = rng.sample(range(-2, 20), rng.pick(2, 3, 4, 4, 6, 18))
    text = declare_table(body, "text", [rng.randint(0, 9) for _ in range(size)])
    state, index, total = (body.program.make_name(name) for name in ("state", "index", "total"))
    initial = rng.pick(str(states[0]), str(states[0]), body.program.add_input("n", "int", 1))
    count = body.program.add_input("n", "int", rng.pick(size, size, size, 1, 0))

    def make_transition() -> str:
        assignment = f"{state} = {rng.choice(states)};"
        action = rng.pick(assignment, assignment, f"{total} = {total} + symbol; {assignment}",
                          f"{assignment} {total} = {total} / 3;")
        if rng.bernoulli(0.25):
            action = rng.pick(f"{state} = symbol;", f"if ({total} % 7 == 0) break;",
                              f"{assignment} {index} = {index} + 1; continue;",
                              f"{assignment} while (symbol > 2) symbol = symbol / 2;",
                              f"{assignment} if ({total} > 9) {state} = {state} + 1;")
        test = f"symbol {rng.choice(RELATIONS)} {rng.randint(1, 8)}"
        return f"if ({test}{rng.pick('', '', ' || symbol == 0')}) {{ {action} }}"

    cases = [f"if ({state} == {number}) {{ {make_transition()} else {make_transition()} }}"
             for number in states]
    tail = rng.pick("", "", f"{total} = {total} * 3 + {state};",
                    f"if ({state} == {states[1]}) {total} = {total} / 2 + symbol;",
                    f"if ({total} % 31 == 30) break;")
    body.write(f"""int {state} = {initial}, {index} = 0, {total} = 1;
        while ({index} < {count}) {{
            int symbol = {text}[{index}];
            {' else '.join(cases)} else {state} = {states[0]};
            {tail}
            {index} = {index} + 1;
        }}""")
    statements.observe_value(body, "int", f"{total} + {state} * 100 + {index}")


def write_compare_and_swap(body: Body) -> None:
    """One pass of a bubble sort over numbers whose sums wrap, beside a cyclic counter."""
    rng, size = body.rng, 20
    numbers = declare_table(body, "numbers", [
        rng.pick(INT_MIN, INT_MAX, INT_MAX - 1, rng.randint(-9, 9)) for _ in range(size + 1)])
    phase = body.declare("int", "0").name
    count = Bounded(body.program.add_input("n", "int", size), size, size)
    with counted_loop(body, count, variation=0) as i:
        left, right = f"{numbers}[{i}]", f"{numbers}[{i} + 1]"
        body.write(f"if ({left} {rng.choice(RELATIONS)} {right}) "
                   f"{{ int old = {left}; {left} = {right}; {right} = old; }}")
        body.write(f"{phase} = {phase} + 1; if ({phase} == {rng.pick(3, 7)}) {phase} = 0;")
    with counted_loop(body, count, variation=0) as i:
        body.write(f"{phase} = {phase} * 3 + {numbers}[{i}];")
    statements.observe_value(body, "int", phase)


KERNELS = (write_condition_chain, write_condition_chain, write_character_classes,
           write_grid_neighbours, write_grid_neighbours, write_interpreter, write_state_machine,
           write_compare_and_swap)

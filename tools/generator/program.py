"""Assembles a random program: globals, functions, and a main that prints their results."""

import math
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from tools.generator import (branches, exits, expressions, idioms, nests, recurrences, recursion,
                             repetitions, scheduling, single_loops, statements, tensors, timers,
                             value_ranges, vectors)
from tools.generator.expressions import make_constant, make_expression, pick_divisor, pick_int
from tools.generator.loops import counted_loop
from tools.generator.model import (INT_MAX, Array, Body, Bounded, Divisor, Function, Program,
                                   Scalar, Variable, format_subscripts)

Kernel = Callable[[Body], None]
Writer = Callable[[Body, str], list[Variable]]  # writes a body, and returns its parameters

KERNELS: tuple[Kernel, ...] = (
    *recurrences.KERNELS,
    *nests.KERNELS, *single_loops.KERNELS, *value_ranges.KERNELS, *vectors.KERNELS,
    *scheduling.KERNELS,
    *recursion.KERNELS,
    *branches.KERNELS,
    *repetitions.KERNELS,
    *[tensors.write_tensor_statements] * 2, statements.write_register_pressure,
    *[statements.write_arbitrary_code] * 5, *[exits.write_early_returns] * 2,
)
SAMPLE_COUNT = 12
MAX_PRINTED_ELEMENTS = 100
HELPERS = {
    "print_int": "void print_int(int value) { putint(value); putch(10); }",
    "print_float": "void print_float(float value) { putfloat(value); putch(10); }",
    "truncate": "int truncate(float x) { if (x > -2e9 && x < 2e9) return x; return 7; }",
    **timers.HELPERS,
}


@dataclass(frozen=True)
class GeneratedProgram:
    """A program and its input."""

    source: str
    stdin: str
    is_large: bool

    def write(self, path: Path) -> None:
        path.write_text(self.source)
        path.with_suffix(".in").write_text(self.stdin)


def generate_program(seed: int) -> GeneratedProgram:
    program = Program(seed)
    declare_globals(program)
    main = Body(program, None)
    if program.is_compact:
        write_compact_main(main)
    else:
        write_general_main(main)
    print_results(main)

    prologue = Body(program, None)
    for array in program.uninitialised:
        if program.is_compact:
            read_array(program, array)
        else:
            initialise_array(prologue, array)
    lines = [*program.definitions,
             "int main() {", *program.reads, *prologue.lines, *main.lines, "}"]
    source = "\n".join(lines)
    helpers = [text for name, text in HELPERS.items() if name in source]
    return GeneratedProgram(indent_lines([*program.declarations, *helpers, *lines]),
                            " ".join(program.input) + "\n", program.is_large)


def write_general_main(main: Body) -> None:
    rng = main.rng
    for _ in range(rng.randint(2, 4)):
        with timers.timed_region(main, 0.4):
            if rng.bernoulli(0.3):
                write_kernel(main)
            else:
                write_test_calls(main, define_function(main.program))
    if rng.bernoulli(0.5):
        statements.write_arbitrary_code(main)


def write_compact_main(main: Body) -> None:
    rng = main.rng
    for _ in range(rng.randint(1, 3)):
        with timers.timed_region(main, 0.3):
            rng.choice(value_ranges.KERNELS if rng.bernoulli(0.8) else KERNELS)(main)


def indent_lines(lines: list[str]) -> str:
    depth, result = 0, []
    for line in lines:
        code = line.partition("//")[0].rstrip()
        depth -= code.startswith("}")
        result.append("    " * depth + line + "\n")
        depth += code.endswith("{")
    return "".join(result)


def declare_globals(program: Program) -> None:
    rng, global_body = program.rng, Body(program, None)
    program.declarations += ["int int_total;", "float float_total;"]
    for dtype in ["int", "int", program.pick_dtype(), program.pick_dtype()]:
        if rng.bernoulli(0.3):
            name = program.make_name("g")
            program.declarations.append(f"{dtype} {name} = {make_constant(global_body, dtype)};")
        elif dtype == "int":
            name = program.add_input("g", dtype, pick_int(rng))
        elif program.has_special_floats:
            name = program.add_input("g", dtype,
                                     rng.pick("nan", "inf", "-inf", "-0x0p+0", "0x1p-140"))
        else:
            name = program.add_input("g", dtype, rng.randint(-999, 999) / 37)
        program.globals.append(Scalar(name, dtype, writable=rng.bernoulli(0.7)))
    program.globals.append(Divisor(program.add_input("d", "int", pick_divisor(rng))))
    if rng.bernoulli(0.4):
        table = Array(program.make_name("table"), program.pick_dtype(), (rng.randint(4, 9),),
                      writable=False)
        values = ", ".join(
            make_constant(global_body, table.dtype) for _ in range(rng.randint(1, 4)))
        qualifier = rng.pick("const ", "")
        program.declarations.append(f"{qualifier}{table.dtype} {table.declarator} = {{{values}}};")
        program.globals.append(table)


def write_kernel(body: Body) -> None:
    """Writes one or two kernels, optionally in a repetition loop that may modify their inputs."""
    rng = body.rng
    with ExitStack() as stack:
        if rng.bernoulli(0.25) and not body.program.is_large:
            stack.enter_context(counted_loop(body, body.program.add_size(rng.randint(1, 4))))
            if rng.bernoulli(0.5):
                counter = body.counters.pop()  # so that no subscript depends on it
                stack.callback(body.counters.append, counter)
            if rng.bernoulli(0.3):
                statements.write_statements(body, 1, 0)
        for _ in range(rng.pick(1, 1, 2)):
            with timers.timed_region(body, 0.3):
                rng.choice(KERNELS)(body)


def define_function(program: Program) -> Function:
    rng = program.rng
    write: Writer
    dtype, is_pure = program.pick_dtype(), rng.bernoulli(0.7)
    family = rng.pick("idiom", "idiom", "recursive", "scalar", "arrays", "arrays", "arrays")
    if family == "idiom":
        write, dtype, is_pure = rng.choice(idioms.IDIOMS), "int", True
    elif family == "recursive":
        write = rng.choice(recursion.RECURSIONS)
    elif family == "scalar":
        write = write_scalar_function
    else:
        write, dtype, is_pure = write_array_function, rng.pick(dtype, "void"), False
    body = Body(program, dtype, is_pure)
    name = program.make_name(write.__name__.removeprefix("write_"))
    parameters = write(body, name)
    head = f"{dtype} {name}({', '.join(map(format_parameter, parameters))})"
    program.definitions += [head + " {", *body.lines, "}"]
    cost = body.cost * (20 if family == "idiom" else 1)  # an idiom's loop is not counted
    function = Function(name, dtype, parameters, is_pure, cost)
    program.functions.append(function)
    return function


def format_parameter(parameter: Variable) -> str:
    if isinstance(parameter, Array):
        return f"{parameter.dtype} {parameter.name}[]{format_subscripts(parameter.extents[1:])}"
    if isinstance(parameter, Scalar):
        return f"{parameter.dtype} {parameter.name}"
    return f"int {parameter if isinstance(parameter, Bounded) else parameter.name}"


def write_checksum_return(body: Body) -> None:
    if body.dtype not in ("int", "float"):
        return
    terms = [scalar.name if body.dtype in (scalar.dtype, "float") else f"truncate({scalar.name})"
             for scalar in body.scope if isinstance(scalar, Scalar)]
    weighted = [f"{term} * {2 * position + 1}" for position, term in enumerate(terms)]
    body.write(f"return {' + '.join([*weighted, make_expression(body, body.dtype, 1)])};")


def write_scalar_function(body: Body, name: str) -> list[Variable]:
    """Arbitrary code, sometimes with more parameters than there are argument registers."""
    count = body.rng.pick(1, 2, 2, 3, 4, 10, 22)
    parameters: list[Variable] = [Scalar(f"p{index}", body.program.pick_dtype())
                                  for index in range(count)]
    body.scope += parameters
    statements.write_arbitrary_code(body)
    if body.rng.bernoulli(0.3):
        body.rng.pick(single_loops.write_series, statements.write_register_pressure)(body)
    write_checksum_return(body)
    return parameters


def write_array_function(body: Body, name: str) -> list[Variable]:
    """Loops over array parameters, which may alias each other or a global."""
    rng, program = body.rng, body.program
    dtype, side, span = program.pick_dtype(), program.side, program.span
    extents = rng.pick((span,), (span,), (side, side), (side, side), (side * side,))
    parameters: list[Variable] = [Array(f"q{index}", dtype, extents)
                                  for index in range(rng.randrange(4))]
    scalars: list[Variable] = [Scalar("p", dtype), Divisor("m")]
    parameters += scalars[:rng.randint(0, 2)]
    if rng.bernoulli(0.6):
        body.order = Bounded("order", 0, body.order.high)
        body.length = Bounded("length", 0, body.length.high)
        parameters += [body.order, body.length]
    body.scope += parameters
    write_kernel(body)
    write_checksum_return(body)
    return parameters


def write_test_calls(main: Body, function: Function) -> None:
    """Calls `function`: on many boundary values if it is cheap and pure, else between stores."""
    rng, program = main.rng, main.program

    def print_call_result(ints: list[str]) -> None:
        text = expressions.make_call(main, function, ints)
        statement = f"{text};" if function.dtype == "void" else f"print_{function.dtype}({text});"
        with timers.timed_region(main, 0.3):
            main.write(statement)

    if function.is_pure and main.fits_budget(function.cost):
        samples = program.make_name("samples")
        program.declarations.append(f"int {samples}[{SAMPLE_COUNT}];")
        program.reads.append(f"getarray({samples});")
        values = [rng.pick(pick_int(rng), rng.randint(0, INT_MAX) >> rng.randrange(20))
                  for _ in range(SAMPLE_COUNT)]
        program.input += map(str, [SAMPLE_COUNT, *values])
        with counted_loop(main, Bounded.from_int(SAMPLE_COUNT), variation=0) as i:
            first, second = f"{samples}[{i}]", f"{samples}[({i} * 5 + 1) % {SAMPLE_COUNT}]"
            print_call_result([first, second] if rng.bernoulli(0.8) else [first])
            if rng.bernoulli(0.4):
                statements.write_store(main)
    for _ in range(rng.pick(1, 1, 2) if main.fits_budget(function.cost) else 1):
        print_call_result([])
        if rng.bernoulli(0.4):
            rng.pick(statements.write_store, statements.write_update)(main)


def enter_element_loops(body: Body, array: Array, stack: ExitStack) -> list[Bounded]:
    return [stack.enter_context(counted_loop(body, Bounded.from_int(extent), variation=0))
            for extent in array.extents]


def read_array(program: Program, array: Array) -> None:
    """Initialises `array` from the input, without a loop."""
    rng, count = program.rng, math.prod(array.extents)
    magnitude = rng.pick(4, 100, 100, INT_MAX)
    values = [rng.randint(-magnitude, magnitude) for _ in range(count)]
    is_float = array.dtype == "float"
    program.reads.append(f"get{'f' * is_float}array({array.name});")
    program.input += [str(count), *(str(value / 8 if is_float else value) for value in values)]


def initialise_array(body: Body, array: Array) -> None:
    rng = body.rng
    with ExitStack() as stack:
        counters = enter_element_loops(body, array, stack)
        index_hash = " + ".join(f"({counter} + 3) * {rng.randint(5, 999)}" for counter in counters)
        if array.dtype == "float":
            value = f"(({index_hash}) % 41 - 17) * {rng.pick('0.1', '0.37', '0.25')}"
        else:
            value = rng.pick(f"({index_hash}) % 7", f"({index_hash}) % 101 - 30",
                             f"({index_hash}) * 1103515245")
        body.write(f"{array.name}{format_subscripts(tuple(counters))} = {value};")
    if array.dtype == "float" and body.program.has_special_floats:
        statements.write_store(body)


def print_results(main: Body) -> None:
    """Prints the variables and arrays, except a few, whose stores thereby become dead."""
    rng = main.rng
    for scalar in main.get_visible(Scalar):
        if scalar.writable == (scalar in main.program.globals) or rng.bernoulli(0.7):
            main.write(f"print_{scalar.dtype}({scalar.name});")
    for array in main.get_visible(Array):
        count = math.prod(array.extents)
        if not array.writable or rng.bernoulli(0.08):
            continue
        if main.program.is_compact or (count <= MAX_PRINTED_ELEMENTS and rng.bernoulli(0.6)):
            main.write(f"put{'f' * (array.dtype == 'float')}array({count}, {array.name});")
        else:
            print_checksum(main, array)
    main.write("print_int(int_total);\nprint_float(float_total);\nreturn int_total;")


def print_checksum(main: Body, array: Array) -> None:
    total = main.declare("int", "0").name
    with ExitStack() as stack:
        value = array.name + format_subscripts(tuple(enter_element_loops(main, array, stack)))
        if array.dtype == "float":  # two scales, to see the last bit of small and large values
            value = f"truncate({value} * 8388608) + truncate({value} * 4096) + truncate({value})"
        main.write(f"{total} = {total} * 31 + {value};")
    main.write(f"print_int({total});")

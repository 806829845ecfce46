"""Random expressions, written by filling the holes of a form.

In a form, $int, $float and $test are fresh expressions; $x and $y are operands that are the same
wherever they appear, which is what algebraic rules look for; $c is one constant that can divide;
and $d is one divisor of any sort.
"""

import re
from collections.abc import Sequence

from tools.generator.model import (INT_MAX, INT_MIN, Array, Body, Bounded, Dice, Divisor, Function,
                                   Scalar, Variable, literal)
from tools.generator.places import confined, element

EDGES = (0, 1, -1, 2, -2, 31, 32, 255, 256, 2047, 2048, -2048, -2049, 4096, 32767, 65535, 65536,
         46341, 2**30, -2**30, INT_MAX, INT_MAX - 1, INT_MIN, INT_MIN + 1, 0x7ffff800, 0x55555555)
MODULI = (7, 10, 97, 1000, 10007, 65536, 65521, 1000003, 19260817, 998244353, 1000000007, 2**30)
FLOATS = ("0.0", "1.0", "2.0", "0.5", "0.25", "0.1", "3.0", "1.5", "(-1.0)", "(-0.75)", "0.333",
          "1e-3", "7.25", "0x1.8p1", "100.0")
SPECIAL_FLOATS = ("(-0.0)", "0.0", "1e30", "1e-42", "16777216.0", "3.4e38", "(-2e-38)")
RELATIONS = ("<", "<=", ">", ">=", "==", "!=")

PLAIN_INT_FORMS = ("($int + $int)", "($int + $int)", "($int - $int)", "($int * $int)",
                   "($int * $c)", "($int + $c)", "($int / $d)", "($int % $d)", "(-$int)")
INT_FORMS = PLAIN_INT_FORMS * 4 + (
    "$test", "$test", "($int - $int + $int * $int)", "($x + $y - $x)", "($x - ($x - $y))",
    "($x * $c + $y * $c)", "($x * $c / $c)", "($x / $c * $c)", "($x - $x / $d * $d)",
    "($x / $d + $x % $d)", "($x / $c / $d)", "($x % $c % $d)", "(($x % $c + $c) % $c)",
    "(($x + $c) % $c)", "($x * $c % $c)", "(($x % $c + $y % $c) % $c)", "($x + $x)", "($x * $x)",
    "($c - $int)", "((-$x) / $d)", "((-$x) * (-$y))", "($x * $test)", "($x % 2)", "($x / 2)",
)
PLAIN_FLOAT_FORMS = ("($float + $float)", "($float + $float)", "($float - $float)",
                     "($float * $float)", "($float * 0.5)", "($float / 4.0)", "($float / 3.0)",
                     "(-$float)", "($float + $int % 100)")
FLOAT_FORMS = PLAIN_FLOAT_FORMS * 2 + (
    "($float * $float + $float)", "($float / ($x * $x + 1.0))", "($x - $x)", "($x + $y - $x)",
    "($x * 0.0)", "($x + 0.0)", "($x - 0.0)", "($x * 1.0)", "($x * (-1))", "($x * 2)",
    "($x + 0.1 + 0.2)", "($int * 0.001)", "($float * $test)", "(-($x - $y))",
)
INT_TESTS = ("($int $is $int)",) * 5 + (
    "($int $is $c)", "($int $is 0)", "($int % 2 == 0)", "($int % 2 == 1)", "($x % $d $is 0)",
    "($x + $c $is $x)", "($x + 1 $is $y)", "($x - $y $is 0)", "($x + $c $is $y + $c)",
    "($x * $c $is $y * $c)", "($x / $c $is $y)", "((-$x) $is (-$y))", "(!$int)",
    "($x $is $y && $x $is $c)", "($x $is $y || $y $is $x)", "($x >= 0 && $x < $c)",
    "($test && $test)", "($test && $test)", "($test || $test)", "($test || $test)", "(!$test)",
)
FLOAT_TESTS = ("($float $is $float)", "($float $is $float)", "(!($x $is $y))", "($x $is $x)",
               "($x $is 0)", "(!$float)", "($x $is $y || $x $is $y)", "($float $is $int)")
HOLE = re.compile(r"\$(\w+)")


def int_value(dice: Dice) -> int:
    if dice.chance(0.6):
        return dice.randint(-4, 20)
    if dice.chance(0.5):
        return dice.choice(EDGES)
    return dice.randint(INT_MIN, INT_MAX) >> dice.randrange(24)


def divisor_value(dice: Dice) -> int:
    value = dice.pick(dice.randint(1, 12), 1 << dice.randrange(31), dice.choice(MODULI),
                      int_value(dice), -(1 << dice.randrange(32)))
    return value if value not in (0, -1) else 3


def constant(body: Body, kind: str) -> str:
    if kind == "int":
        return literal(int_value(body.dice))
    special = body.program.has_special_floats and body.dice.chance(0.3)
    return body.dice.choice(SPECIAL_FLOATS if special else FLOATS)


def divisor(body: Body) -> str:
    variables = body.visible(Divisor)
    if variables and body.dice.chance(0.4):
        return body.dice.choice(variables).name
    if body.dice.chance(0.08):
        return f"({operand(body, 'int')} % 7 + 8)"
    return literal(divisor_value(body.dice))


def variable(body: Body, kind: str) -> str:
    names = [scalar.name for scalar in body.visible(Scalar) if scalar.kind == kind]
    if kind == "int" and body.dice.chance(0.3):
        names += [bounded.text for bounded in body.visible(Bounded)]
    return body.dice.recent(names) if names else constant(body, kind)


def operand(body: Body, kind: str) -> str:
    dice = body.dice
    if dice.chance(0.12):
        return constant(body, kind)
    if dice.chance(0.3):
        arrays = [array for array in body.visible(Array) if array.kind == kind]
        if arrays:
            return any_element(body, dice.recent(arrays))
    return variable(body, kind)


def any_element(body: Body, array: Array) -> str:
    """An element, which now and then is chosen by data."""
    if len(array.extents) == 1 and body.dice.chance(0.2):
        return f"{array.name}[{confined(variable(body, 'int'), 0, array.extents[0] - 1)}]"
    return element(body, array)


def expression(body: Body, kind: str, depth: int = 2, operands: Sequence[str] = ()) -> str:
    """With `operands`, a plain expression of mostly those, such as a hot loop would hold."""
    dice = body.dice
    if depth <= 0 or dice.chance(0.12):
        if operands:
            return dice.choice(operands) if dice.chance(0.85) else constant(body, kind)
        return operand(body, kind)
    if operands:
        forms: Sequence[str] = PLAIN_INT_FORMS if kind == "int" else PLAIN_FLOAT_FORMS
    else:
        forms = INT_FORMS if kind == "int" else FLOAT_FORMS
        if dice.chance(0.12):
            callees = [function for function in body.program.functions
                       if function.is_pure and function.kind == kind and can_call(body, function)]
            if callees:
                return call(body, dice.choice(callees))
        if kind == "int" and dice.chance(body.program.float_share / 5):
            return f"truncated({expression(body, 'float', depth - 1)})"
    return fill(body, dice.choice(forms), kind, depth - 1, operands)


def test(body: Body, depth: int = 1) -> str:
    kind = body.program.kind() if body.dice.chance(0.6) else "int"
    if depth < 0:
        return fill(body, "($x $is $y)", kind)
    return fill(body, body.dice.choice(INT_TESTS if kind == "int" else FLOAT_TESTS), kind, depth)


def fill(body: Body, form: str, kind: str = "int", depth: int = 0,
         operands: Sequence[str] = ()) -> str:
    shared: dict[str, str] = {}

    def text_for(hole: str) -> str:
        if hole in ("int", "float"):
            if operands and hole != kind:
                return variable(body, hole)
            return expression(body, hole, depth, operands)
        if hole == "test":
            return test(body, depth - 1)
        if hole == "is":
            return body.dice.choice(RELATIONS)
        if hole not in shared:
            shared[hole] = (literal(divisor_value(body.dice)) if hole == "c"
                            else divisor(body) if hole == "d"
                            else expression(body, kind, 0, operands))
        return shared[hole]

    return HOLE.sub(lambda match: text_for(match[1]), form)


def can_call(body: Body, function: Function) -> bool:
    return body.affords(function.cost // 4) and (function.is_pure or not body.is_pure)


def call(body: Body, function: Function, ints: Sequence[str] = ()) -> str:
    """A call that keeps the function's contract. Its int arguments start as `ints`."""
    pending = list(ints)
    arguments = []
    for parameter in function.parameters:
        takes_int = isinstance(parameter, Bounded) or (
            isinstance(parameter, Scalar) and parameter.kind == "int")
        value = pending.pop(0) if pending and takes_int else ""
        arguments.append(argument(body, parameter, value))
    return f"{function.name}({', '.join(arguments)})"


def argument(body: Body, parameter: Variable, value: str) -> str:
    if isinstance(parameter, Scalar):
        return value or expression(body, parameter.kind, body.dice.pick(0, 0, 1))
    if isinstance(parameter, Divisor):
        return divisor(body)
    if isinstance(parameter, Array):
        return array_argument(body, parameter)
    sizes = [size for size in (body.order, body.length)
             if parameter.low <= size.low and size.high == parameter.high]
    if sizes and body.dice.chance(0.8):
        return sizes[0].text
    if not value and body.dice.chance(0.5):
        return literal(body.dice.randint(parameter.low, parameter.high))
    return confined(value or variable(body, "int"), parameter.low, parameter.high).text


def array_argument(body: Body, parameter: Array) -> str:
    """An array, or one of its rows: a row may be indexed past its end, so rows can overlap."""
    needed = parameter.extents[0]
    options = []
    for array in body.visible(Array):
        if array.kind != parameter.kind or not array.writable:
            continue
        if array.extents[1:] == parameter.extents[1:] and array.extents[0] >= needed:
            options.append(array.name)
        elif len(array.extents) == 2 and len(parameter.extents) == 1:
            rows, columns = array.extents
            options += [f"{array.name}[{row}]" for row in range(min(rows, 2))
                        if (rows - row) * columns >= needed]
    if options and body.dice.chance(len(options) / 3.5):
        return body.dice.choice(options)
    if len(parameter.extents) == 1 and body.dice.chance(0.3):
        columns = body.dice.pick(1, 1, 2, 3, 7, 8)
        narrow = body.program.global_array(parameter.kind, (needed // columns + 3, columns))
        return f"{narrow.name}[{body.dice.randrange(3)}]"
    return body.program.global_array(parameter.kind, parameter.extents).name

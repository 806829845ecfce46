"""Functions that emulate what SysY lacks: bitwise operators, shifts and a 64-bit product.

Each has many source forms, including near misses that compute something else. They are also called
with negative arguments, for which most differ from the operator that they emulate.
"""

from tools.generator.expressions import MODULI, make_constant, make_expression
from tools.generator.model import Body, Bounded, Divisor, Rng, Scalar, Variable, format_literal

A, B = Scalar("a", "int"), Scalar("b", "int")


def make_low_bit(rng: Rng, value: str) -> str:
    return rng.pick(*[f"{value} % 2"] * 5, f"({value} - {value} / 2 * 2)", f"({value} % 2 != 0)",
                    f"({value} % 2 + 2) % 2")


def make_odd_test(rng: Rng, value: str) -> str:
    return make_low_bit(rng, value) + rng.pick("", " == 1", " == 1", " != 0", " > 0")


def make_bit_loop(rng: Rng, *until_zero: str) -> tuple[str, str]:
    """The header of a loop over bits, and the counter update that ends its body."""
    bits = rng.pick(32, 32, 32, 31, 31, 30, 16, 8, 33)
    has_bits_left = rng.pick("left", "left > 0")
    return rng.pick((f"int i = 0;\nwhile (i < {bits}) {{", "i = i + 1;"),
                    (f"int left = {bits};\nwhile ({has_bits_left}) {{", "left = left - 1;"),
                    (f"while ({rng.choice(until_zero)}) {{", ""))


def write_bitwise(body: Body, name: str) -> list[Variable]:
    rng = body.rng
    condition = rng.pick("x == 1 && y == 1", "x && y", "x + y == 2", "x * y", "x == 1 || y == 1",
                         "x || y", "x + y > 0", "x != y", "x + y == 1", "(x + y) % 2", "x == y",
                         "x && !y", "x > y")
    weight = rng.pick("x * y", "(x + y) % 2", "(x + y - x * y)", "(x != y)")
    accumulation = rng.pick(*[f"if ({condition}) result = result + power;"] * 4,
                            f"result = result + {weight} * power;",
                            f"result = result * 2 + {weight};",
                            "if (x == 1) { if (y == 1) result = result + power; }")
    header, step = make_bit_loop(rng, "a > 0 && b > 0", "a > 0 || b > 0", "a || b",
                                 "a != 0 && b != 0")
    advance = ["a = a / 2;", f"b = b / {rng.pick(*[2] * 15, 4)};", step,
               f"power = power {rng.pick(*['* 2'] * 8, '+ power', '* 3')};"]
    rng.shuffle(advance)
    if rng.bernoulli(0.15):
        body.write("if (a < 0) a = a + 2147483647 + 1;\nif (b < 0) b = b + 2147483647 + 1;")
    body.write(f"""int result = {rng.pick(0, 0, 0, 0, 5)}, power = {rng.pick(*[1] * 9, 2)};
        {header}
            int x = {make_low_bit(rng, "a")}, y = {make_low_bit(rng, "b")};
            {accumulation}""")
    body.write("\n".join(advance))
    body.write(f"}}\nreturn result{rng.pick(*[''] * 8, ' + a', ' + power')};")
    return [A, B]


def write_bitwise_by_table(body: Body, name: str) -> list[Variable]:
    rng, bits = body.rng, body.rng.pick(8, 16, 30, 31)
    powers = ", ".join(str(1 << bit) for bit in range(bits))
    qualifier = rng.pick("const ", "")
    body.program.declarations.append(f"{qualifier}int {name}_powers[{bits}] = {{{powers}}};")
    power = f"{name}_powers[i]"
    if rng.bernoulli(0.4):
        body.write(f"int i = b;\nreturn a {rng.pick('*', '/', '%')} {power};")
        return [A, Bounded("b", 0, bits - 1)]
    condition = f"a / {power} % 2 {rng.pick('&&', '||', '!=')} b / {power} % 2"
    body.write(f"""int result = 0, i = 0;
        while (i < {bits}) {{
            if ({condition}) result = result + {power};
            i = i + 1;
        }}
        return result;""")
    return [A, B]


def write_bitwise_by_recursion(body: Body, name: str) -> list[Variable]:
    base, bit = body.rng.pick(("if (a == 0 || b == 0) return 0;", "a % 2 * (b % 2)"),
                              ("if (a == 0 && b == 0) return 0;", "(a % 2 != b % 2)"),
                              ("if (a <= 0) return b;", "(a + b) % 2"))
    body.write(f"{base}\nreturn {name}(a / 2, b / 2) * 2 + {bit};")
    return [A, B]


def write_digits_by_power(body: Body, name: str) -> list[Variable]:
    """Divides by a power that is doubled or halved in each iteration, and is never zero."""
    rng = body.rng
    first, condition, step = rng.pick(
        (1, "power < 1073741824", "* 2"), (1, "power > 0", "* 2"), (1, "power != 0", "* 2"),
        (2**30, "power > 0", "/ 2"), (3, "power < 100000", "* 2"), (96, "power > 0", "/ 2"),
        (1, "power < 100000", "* 10"), (-2, "power > -100000", "* 2"))
    digit = rng.pick("a / power % 2", "a % power", "a / power - b % power")
    body.write(f"""int result = 0, power = {first};
        while ({condition}) {{
            result = result * 3 + {digit};
            power = power {step};
        }}
        return result;""")
    return [A, B]


def write_bit_count(body: Body, name: str) -> list[Variable]:
    """Counts the ones, measures the length, or reverses the bits."""
    rng = body.rng
    header, step = make_bit_loop(rng, "a", "a > 0", "a != 0", "a > 1", "a != 0 && a % 2 == 0")
    accumulation = rng.pick(f"if ({make_odd_test(rng, 'a')}) result = result + 1;",
                            "result = result + 1;", f"result = result + {make_low_bit(rng, 'a')};",
                            "result = result * 2 + a % 2;")
    body.write(f"""int result = 0;
        {header}
            {accumulation}
            a = a / {rng.pick(2, 2, 2, 2, 10)};
            {step}
        }}
        return result;""")
    return [A]


def write_bit_scan(body: Body, name: str) -> list[Variable]:
    """Searches for the lowest or the highest set bit."""
    rng = body.rng
    guard, condition = rng.pick(("a == 0", "a % 2 == 0"), ("a <= 0", "a % 2 != 1"),
                                ("a == 0", "!(a % 2)"), ("a == 0", "a % 4 == 0"),
                                ("b == 0", "a > 1"), ("b == 0", "a > 0"), ("b == 0", "a != 0"))
    body.write(f"""if ({guard}) return 0;
        int count = 0, power = {rng.pick("1", "1", "b")};
        while ({condition}) {{
            a = a / 2;
            count = count + 1;
            power = power * 2;
        }}
        return {rng.pick("a", "count", "power", "a + count * 5 + power")};""")
    return [A, B]


def write_shift(body: Body, name: str) -> list[Variable]:
    rng = body.rng
    step = rng.pick("a = a * 2;", "a = a + a;", "a = a / 2;", "a = a / 2;", "a = a * 4;",
                    "a = a / 3;", "if (a < 0) a = (a - 1) / 2; else a = a / 2;")
    operator = rng.pick("*", "/", "%")
    body.write(rng.pick(
        f"while (b > 0) {{\n{step}\nb = b - 1;\n}}\nreturn a;",
        f"int i = 0;\nwhile (i < b) {{\n{step}\ni = i + 1;\n}}\nreturn a;",
        f"if (b <= 0) return a;\n{step}\nreturn {name}(a, b - 1);",
        f"""int power = 1;
        while (b > 0) {{
            power = power * 2;
            b = b - 1;
        }}
        if (power == 0) return 0;
        return a {operator} power;""",
        "".join(f"if (b == {bits}) return a {operator} {(1 << bits) + rng.bernoulli(0.03)};\n"
                for bits in range(1, rng.randint(5, 16))) + "return a;",
    ))
    return [A, Bounded("b", -2, rng.pick(8, 31, 36))]


def pick_modulus(body: Body) -> tuple[str, list[Variable]]:
    """A constant modulus, or a parameter for it."""
    if body.rng.bernoulli(0.4):
        return "m", [Divisor("m")]
    return str(body.rng.pick(*MODULI, 998244353, 2**30 + 3, 2**31 - 1)), []


def write_modular_product(body: Body, name: str) -> list[Variable]:
    """Doubles and adds; or, with * for +, squares and multiplies."""
    rng = body.rng
    m, extra = pick_modulus(body)
    operator, identity = rng.pick(("+", 0), ("+", 0), ("+", 0), ("*", 1))

    def make_combination(target: str, other: str) -> str:
        options = [f"{target} = ({target} {operator} {other}) % {m};"] * 4
        if operator == "+":
            options.append(f"{target} = {target} + {other};\n"
                           f"if ({target} >= {m}) {target} = {target} - {m};")
            options += [f"{target} = {target} * 2 % {m};"] * 2 * (target == other)
        return rng.choice(options)

    body.write(rng.pick("", "", f"a = a % {m};", f"a = (a % {m} + {m}) % {m};"))
    if rng.bernoulli(0.5):
        body.write(f"""int result = {rng.pick(*[identity] * 7, 3)};
            while (b{rng.pick("", " > 0", " != 0")}) {{
                if ({make_odd_test(rng, "b")}) {{
                    {make_combination("result", "a")}
                }}
                {make_combination("a", "a")}
                b = b / 2;
            }}
            return result;""")
    else:
        base_result = rng.pick(f"a % {m}", f"a % {m}", "a")
        body.write(f"""if (b {rng.pick("==", "==", "<=")} 0) return {identity};
            {f"if (b == 1) return {base_result};" if rng.bernoulli(0.75) else ""}
            int half = {name}(a, b / 2{", m" * len(extra)});
            {make_combination("half", "half")}
            if ({make_odd_test(rng, "b")}) return (half {operator} a) % {m};
            return half;""")
    return [A, B, *extra]


def write_lookup(body: Body, name: str) -> list[Variable]:
    """A chain of equality tests that could be a table."""
    rng = body.rng
    first, stride, count = rng.pick(0, 0, 1, -4, 97), rng.pick(1, 1, 1, 2, 5), rng.randint(3, 14)
    all_constant = rng.bernoulli(0.6)
    body.scope.append(B)
    for position in range(count):
        key = first + stride * (position if rng.bernoulli(0.9) else rng.randrange(count))
        value = (make_constant(body, "int") if all_constant
                 else make_expression(body, "int", 1, ["b"]))
        body.write(f"if (a == {format_literal(key)}) return {value};")
    body.write(f"return {rng.pick('0', '-1', 'a', 'b')};")
    return [A if rng.bernoulli(0.25) else Bounded("a", first - 2, first + stride * count + 1), B]


IDIOMS = (write_bitwise, write_bitwise, write_bitwise, write_bitwise_by_table,
          write_bitwise_by_recursion, write_digits_by_power, write_bit_count, write_bit_scan,
          write_bit_scan, write_shift, write_modular_product, write_modular_product,
          write_modular_product, write_lookup)

"""Checks each form of division by a constant against real division on boundary values:
the ends of the dividend's range, and next to the multiples nearest to those ends."""

import random
import re

import pytest


def wrap_integer(number, width):
    return (number + 2**(width - 1)) % 2**width - 2**(width - 1)


def list_divisors(width, is_signed):
    rng = random.Random(width)
    near_powers = [2**n + step for n in range(2, width, 1 + width // 16) for step in (-1, 0, 1)]
    found = {*range(2, 15), 641, 1000, 10007, 998244353, 1000000007, 2**(width - 1) - 1,
             *near_powers, *(rng.getrandbits(bits) + 2 for bits in range(1, width, 3))}
    positive = sorted(number for number in found if number < 2**(width - 1))
    return positive + ([-number for number in positive[::3]] if is_signed else [])


def list_dividends(width, divisor, shift):
    """Values of x that, shifted right, equal each boundary value."""
    ends = [0, 2**(width - 1 - shift), -2**(width - 1 - shift), 2**(width - shift)]
    edges = [*ends, *((end // divisor + step) * divisor for end in ends for step in (-1, 0, 1))]
    return sorted({wrap_integer((edge + step) << shift, width)
                   for edge in edges for step in (-1, 0, 1)})


def build_program(width, lanes, opcode, narrowing, ending):
    """Each @fastN divides by a constant. main prints each N that differs from @slow on an edge.

    The dividend is first narrowed by an operation and an amount, since its range picks the form."""
    lane = f"i{width}"
    kind = f"<{lanes} x {lane}>" if lanes > 1 else lane

    def splat(number):
        return f"<{', '.join([f'{lane} {number}'] * lanes)}>" if lanes > 1 else str(number)

    def widen(name):
        """Parameters are scalars, so a vector takes one in its second lane."""
        if lanes == 1:
            return f"%{name}.all = add {lane} %{name}, 0\n"
        return f"%{name}.all = insertelement {kind} {splat(1)}, {lane} %{name}, i32 1\n"

    def define(name, parameters, divisor):
        signature = ", ".join(f"{lane} %{parameter}" for parameter in parameters)
        return (f"define {lane} @{name}({signature}) {{\n{''.join(map(widen, parameters))}"
                f"%n = {narrowing[0]} {kind} %x.all, {splat(narrowing[1])}\n"
                f"%r = {opcode} {kind} %n, {divisor}\n{ending}\nret {lane} %v\n}}")

    parts, calls = [define("slow", ["x", "d"], "%d.all")], []
    for index, divisor in enumerate(list_divisors(width, opcode[0] == "s")):
        parts.append(define(f"fast{index}", ["x"], splat(divisor)))
        for x in list_dividends(width, divisor, narrowing[1] if narrowing[0] != "shl" else 0):
            at = len(calls)
            calls.append(f"%a{at} = call {lane} @fast{index}({lane} {x})\n"
                         f"%b{at} = call {lane} @slow({lane} {x}, {lane} {divisor})\n"
                         f"call void @check({lane} %a{at}, {lane} %b{at}, i32 {index})")
    return "\n".join([
        *parts, "declare void @putint(i32)",
        f"define void @check({lane} %a, {lane} %b, i32 %n) {{\n%same = icmp eq {lane} %a, %b",
        "br i1 %same, label %done, label %wrong\nwrong:\ncall void @putint(i32 %n)",
        "br label %done\ndone:\nret void\n}", "define i32 @main() {", *calls, "ret i32 0\n}\n"])


def check_lowering(weft, path, text, *options):
    path.write_text(text)
    listing = weft(*options, "--verify-each", "--emit=ir", path).checked().stdout
    assert len(re.findall(r"= [su](?:div|rem) ", listing)) == 1, "only @slow should still divide"
    assert weft(*options, "--interpret", path).checked().stdout == ""


@pytest.mark.parametrize("opcode", ["sdiv", "srem", "udiv", "urem"])
@pytest.mark.parametrize("width", [8, 16, 32, 64])
@pytest.mark.parametrize("narrowing", ["add 0", "lshr 1", "lshr half", "ashr half", "shl 3"])
def test_scalar(weft, tmp_path, width, opcode, narrowing):
    operation, amount = narrowing.replace("half", str(width // 2)).split()
    text = build_program(width, 1, opcode, (operation, int(amount)), f"%v = add i{width} %r, 0")
    check_lowering(weft, tmp_path / "divide.ll", text, "--passes=lower-division")


@pytest.mark.parametrize("opcode", ["sdiv", "srem", "udiv", "urem"])
@pytest.mark.parametrize("narrowing", [("add", 0), ("lshr", 1)])
def test_in_a_loop(weft, tmp_path, target, opcode, narrowing):
    ending = "%v = add i32 %r, 0\nbr i1 false, label %loop, label %done\ndone:"
    text = build_program(32, 1, opcode, narrowing, ending)
    text = text.replace("%n = ", "br label %loop\nloop:\n%n = ")
    check_lowering(weft, tmp_path / "divide.ll", text, "--passes=lower-division",
                   f"--target={target.name}")


@pytest.mark.parametrize("opcode", ["sdiv", "srem", "udiv", "urem"])
def test_vector(weft, tmp_path, opcode):
    text = build_program(32, 4, opcode, ("add", 0), "%v = extractelement <4 x i32> %r, i32 1")
    check_lowering(weft, tmp_path / "divide.ll", text, "--passes=lower-division")


@pytest.mark.parametrize("opcode", ["srem", "urem"])
@pytest.mark.parametrize("width", [8, 32, 64])
@pytest.mark.parametrize("expected", [0, 1])
def test_tested_remainder(weft, tmp_path, width, opcode, expected):
    ending = f"%is = icmp eq i{width} %r, {expected}\n%v = zext i1 %is to i{width}"
    text = build_program(width, 1, opcode, ("add", 0), ending)
    check_lowering(weft, tmp_path / "divide.ll", text, "--passes=early-division,lower-division")

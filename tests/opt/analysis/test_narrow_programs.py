"""Runs the scalar passes on random 8-bit programs. So narrow a type overflows often, and is
mixed here with the unsigned and bitwise operations that SysY cannot write."""

import random

import pytest

VARIABLES = ["%a", "%b", "%c", "%d"]
NUMBERS = [0, 1, 1, 2, 3, 4, 5, 7, 8, 10, 16, 63, 64, 100, 126, 127, -1, -1, -2, -8, -127, -128]
PREDICATES = ["eq", "ne", "slt", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"]
PASSES = "mem2reg,cleanup,ranges,rotate,control-flow,scalar-middle,scalar-late,scalar-lowering"


class Writer:
    """Writes one function of two arguments, which folds all that it sees into @trace."""

    def __init__(self, chance):
        self.chance, self.lines, self.last_test = chance, [], ("%a", "%b")

    def add(self, text):
        self.lines.append(f"%v{len(self.lines)} = {text}")
        return f"%v{len(self.lines) - 1}"

    def labels(self, count):
        self.lines.append("")
        return [f"b{len(self.lines)}.{index}" for index in range(count)]

    def enter(self, jump, label):
        self.lines.append(f"br {jump}\n{label}:")

    def value(self, depth):
        pick = self.chance.choice
        if depth == 0:
            return self.add(f"load i8, ptr {pick(VARIABLES)}")
        left = self.value(self.chance.randrange(depth))
        kind = pick(["sum", "sum", "sum", "other", "divide", "shift", "select", "wide"])
        if kind == "divide":
            divisor = pick([number for number in NUMBERS if number not in (0, -1)])
            return self.add(f"{pick(['sdiv', 'srem', 'udiv', 'urem'])} i8 {left}, {divisor}")
        if kind == "shift":
            amount = pick([str(pick(range(8))), self.add(f"and i8 {self.value(0)}, 3")])
            return self.add(f"{pick(['shl', 'lshr', 'ashr'])} i8 {left}, {amount}")
        if kind == "select":
            return self.add(f"select i1 {self.test()}, i8 {left}, i8 {self.operand(depth - 1)}")
        if kind == "wide":
            wide = self.add(f"{pick(['sext', 'zext'])} i8 {left} to i32")
            wide = self.add(f"{pick(['add', 'mul', 'sdiv', 'urem'])} i32 {wide}, {pick([3, 200])}")
            return self.add(f"trunc i32 {wide} to i8")
        opcode = pick(["add", "add", "sub"] if kind == "sum" else ["mul", "and", "or", "xor"])
        return self.add(f"{opcode} i8 {left}, {self.operand(depth - 1)}")

    def operand(self, depth):
        return self.chance.choice(NUMBERS) if self.chance.random() < 0.5 else self.value(depth)

    def near(self, side):
        """A variable or a number, perhaps off by one."""
        value = self.add(f"load i8, ptr {side}") if side in VARIABLES else side
        return self.add(f"add i8 {value}, {self.chance.choice([0, 0, 0, 0, 1, -1])}")

    def test(self):
        """Often nearly the last test again, so that one may seem to decide the other."""
        pick = self.chance.choice
        if self.chance.random() < 0.4:
            self.last_test = pick(VARIABLES), pick(pick([VARIABLES, NUMBERS]))
        left = self.value(1) if self.chance.random() < 0.2 else self.near(self.last_test[0])
        return self.add(f"icmp {pick(PREDICATES)} i8 {left}, {self.near(self.last_test[1])}")

    def observe(self, value):
        self.lines.append(f"call void @observe(i8 {value})")

    def choice(self, depth):
        second, yes, no, join = self.labels(4)
        ways = self.chance.choice([(second, no), (yes, second), (yes, no)])
        self.enter(f"i1 {self.test()}, label %{ways[0]}, label %{ways[1]}", second)
        self.enter(f"i1 {self.test()}, label %{yes}, label %{no}", yes)
        self.statements(depth - 1, 2)
        self.enter(f"label %{join}", no)
        self.statements(depth - 1, 1)
        self.enter(f"label %{join}", join)

    def loop(self, depth):
        head, fuel, body, done = self.labels(4)
        self.enter(f"label %{head}", head)
        test, counter = self.test(), self.last_test[0]
        self.enter(f"i1 {test}, label %{fuel}, label %{done}", fuel)
        self.enter(f"i1 {self.add('call i1 @has_fuel()')}, label %{body}, label %{done}", body)
        self.statements(depth - 1, 3)
        step = self.chance.choice([1, 1, -1, 2, -3, 50])
        following = self.add(f"add i8 {self.add(f'load i8, ptr {counter}')}, {step}")
        self.lines.append(f"store i8 {following}, ptr {counter}")
        self.enter(f"label %{head}", done)

    def statements(self, depth, max_count):
        for _ in range(self.chance.randint(max_count // 2, max_count)):
            kind = self.chance.randrange(6 if depth else 3)
            if kind == 0:
                self.observe(self.add(f"zext i1 {self.test()} to i8"))
            elif kind <= 2:
                value = self.operand(2)
                self.lines.append(f"store i8 {value}, ptr {self.chance.choice(VARIABLES)}")
            elif kind <= 4:
                self.choice(depth)
            else:
                self.loop(depth)

    def function(self):
        for name, start in zip(VARIABLES, ["%x", "%y", 0, self.chance.choice(NUMBERS)]):
            self.lines += [f"{name} = alloca i8", f"store i8 {start}, ptr {name}"]
        self.statements(3, 8)
        for name in VARIABLES:
            self.observe(self.add(f"load i8, ptr {name}"))
        return "\n".join(["define void @tested(i8 %x, i8 %y) {", *self.lines, "ret void", "}"])


DRIVER = """
@trace = global i32 0
@fuel = global i32 0
declare void @putint(i32)

define void @observe(i8 %value) {
  %old = load i32, ptr @trace
  %scaled = mul i32 %old, 1000003
  %wide = zext i8 %value to i32
  %new = add i32 %scaled, %wide
  store i32 %new, ptr @trace
  ret void
}

define i1 @has_fuel() {
  %old = load i32, ptr @fuel
  %new = add i32 %old, -1
  store i32 %new, ptr @fuel
  %has = icmp sgt i32 %old, 0
  ret i1 %has
}

; Every x, with each of the y packed into one constant: 0, 1, -1, 127, -128, 126, 9 and -127.
define i32 @main() {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %x = trunc i32 %i to i8
  %byte = lshr i32 %i, 8
  %shift = mul i32 %byte, 8
  %wide = sext i32 %shift to i64
  %choices = lshr i64 -9148642077658119936, %wide
  %y = trunc i64 %choices to i8
  store i32 12, ptr @fuel
  call void @tested(i8 %x, i8 %y)
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, 2048
  br i1 %more, label %loop, label %done
done:
  %trace = load i32, ptr @trace
  call void @putint(i32 %trace)
  ret i32 0
}
"""


@pytest.mark.parametrize("seed", range(100))
def test_passes_keep_the_meaning(weft, tmp_path, seed):
    source = tmp_path / "narrow.ll"
    source.write_text(Writer(random.Random(seed)).function() + DRIVER)
    target = "--target=" + ["riscv64", "x86_64"][seed % 2]
    expected = weft("--interpret", source).checked().stdout
    optimised = weft("--interpret", target, f"--passes={PASSES}", "--verify-each", source)
    assert optimised.checked().stdout == expected

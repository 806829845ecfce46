"""Writes IR that tries every opcode on every type, in the shapes that selection matches.

A program is many small functions, each a random expression over parameters, constants and loads.
main runs each on values at the edges of their types, and prints one checksum for each function.
"""

import math
import random
import struct
from dataclasses import dataclass, replace

INTEGER_PREDICATES = "eq ne slt sle sgt sge ult ule ugt uge".split()
FLOAT_PREDICATES = "false oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno true".split()
FACTORS = [0, 1, -1, 2, 3, 4, 5, 7, 8, 9, 10, 15, 17, 24, 31, 32, 33, 45, 100, 255, 2047, 2048,
           -2048, -2049, 65535, 1000000007]
REALS = [0.0, -0.0, 1.0, -1.0, 0.5, 2.5, -7.75, 100.0, 2.0**-140, 2.0**31, 2.0**63, -2.0**100,
         3 * 2.0**126, math.inf, -math.inf, math.nan]
ROWS, COLUMNS = 24, 16  # of each type's table of inputs


@dataclass(frozen=True)
class Type:
    lane: str
    width: int
    lanes: int = 0  # for a scalar

    def __str__(self):
        return f"<{self.lanes} x {self.lane}>" if self.lanes else self.lane

    @property
    def is_float(self):
        return not self.lane.startswith("i")

    @property
    def suffix(self):
        """As in the name of an intrinsic."""
        return f"{f'v{self.lanes}' * bool(self.lanes)}{'f' if self.is_float else 'i'}{self.width}"

    def of(self, other):
        """The other's lanes, in this shape."""
        return replace(other, lanes=self.lanes)


I1, I8, I16, I32, I64 = (Type(f"i{width}", width) for width in (1, 8, 16, 32, 64))
FLOAT, DOUBLE = Type("float", 32), Type("double", 64)
SCALARS = [I1, I8, I16, I32, I64, FLOAT, DOUBLE]


def format_literal(kind, number):
    if kind.is_float:
        return f"0x{struct.unpack('Q', struct.pack('d', number))[0]:016X}"
    if kind.width == 1:
        return ("false", "true")[number % 2]
    half = 1 << kind.width - 1
    return str((number + half) % (2 * half) - half)


def format_constant(kind, *numbers):
    """One number stands for every lane."""
    if not kind.lanes:
        return format_literal(kind, numbers[0])
    lanes = numbers if len(numbers) > 1 else numbers * kind.lanes
    return "<" + ", ".join(f"{kind.lane} {format_literal(kind, lane)}" for lane in lanes) + ">"


def pick_boundary_value(rng, kind):
    if kind.is_float:
        return rng.choice(REALS)
    power = 1 << rng.choice([kind.width - 1, rng.randrange(kind.width)])
    return rng.choice([rng.choice(FACTORS), rng.randint(-2, 2), power + rng.randint(-1, 1), -power,
                       rng.getrandbits(kind.width)])


class Function:
    """One expression. `lane_counts` are the vector lengths that it may use, and `lane_types` the
    types of their lanes."""

    def __init__(self, rng, declarations, lane_counts, lane_types):
        self.rng, self.declarations = rng, declarations
        self.lane_counts, self.lane_types = lane_counts, lane_types
        self.parameters = rng.choices(SCALARS + [FLOAT, I32], k=rng.choice([4, 8, 30]))
        self.known = [(kind, f"%p{index}") for index, kind in enumerate(self.parameters)]
        self.lines, self.block = [], "entry"

    def emit(self, text):
        name = f"%v{len(self.lines)}"
        self.lines.append(f"  {name} = {text}")
        return name

    def emit_intrinsic(self, name, result, *arguments):
        types = ", ".join(str(kind) for kind, _ in arguments)
        self.declarations.add(f"declare {result} @llvm.{name}({types})")
        return f"call {result} @llvm.{name}({', '.join(f'{k} {v}' for k, v in arguments)})"

    def pick_same_shape_type(self, kind):
        """A type of the same shape."""
        return kind.of(self.rng.choice(self.lane_types if kind.lanes else SCALARS))

    def emit_select(self, kind, test, if_true, if_false):
        return self.emit(f"select {kind.of(I1)} {test}, {kind} {if_true}, {kind} {if_false}")

    # ---- Leaves ----

    def pick_constant(self, kind):
        count = self.rng.choice([1, kind.lanes or 1])
        return format_constant(kind, *(pick_boundary_value(self.rng, kind) for _ in range(count)))

    def emit_address(self, kind, table="inputs"):
        rng, base = self.rng, f"@{table}.{kind.lane}"
        column = rng.randrange(COLUMNS - kind.lanes)
        if rng.random() < 0.5:
            row = rng.choice(["%row", "%row", str(rng.randrange(ROWS))])
            return self.emit(f"getelementptr [{COLUMNS} x {kind.lane}], ptr {base}, "
                             f"i32 {row}, i32 {column}")
        shift = rng.choice([0, column])  # makes the i32 negative at times, but never the sum
        row = self.emit(f"sub i32 %row, {shift}")
        index = self.emit(f"add i64 {self.emit(f'sext i32 {row} to i64')}, {column}")
        offset = self.emit(f"mul i64 {index}, {max(kind.width // 8, 1)}")
        return self.emit(f"getelementptr i8, ptr {base}, i64 {offset}")

    def emit_load(self, kind, table="inputs"):
        if kind.lanes and kind.width == 1:
            return self.emit_compare(kind, 0)
        return self.emit(f"load {kind}, ptr {self.emit_address(kind, table)}")

    def emit_leaf(self, kind):
        known = [name for other, name in self.known if other == kind]
        choice = self.rng.random()
        if known and choice < 0.5:
            return self.rng.choice(known[-3:])
        return self.pick_constant(kind) if choice > 0.7 else self.emit_load(kind)

    # ---- Operations, each defined for all operands ----

    def emit_binary(self, kind, depth, left=None):
        rng = self.rng
        left = left or self.emit_value(kind, depth)
        right = self.emit_value(kind, rng.choice([0, depth]))
        if kind.is_float:
            opcode = rng.choice(["fadd", "fsub", "fmul", "fdiv"] + ["frem"] * self.is_unusual(kind))
            return self.emit(f"{opcode} {kind} {left}, {right}")
        opcodes = ["and", "or", "xor"]
        if kind.width > 1 or self.is_unusual(kind):
            opcodes += "add add add sub mul mul shl lshr ashr smin smax umul.fix".split()
        if kind.width > 1:
            opcodes += ["sdiv", "srem"] + ["udiv", "urem"] * self.is_unusual(kind)
        opcode = rng.choice(opcodes)
        if opcode in ("shl", "lshr", "ashr"):
            amount = rng.choice([kind.width - 1, rng.randrange(kind.width)])
            right = (self.emit(f"and {kind} {right}, {format_constant(kind, kind.width - 1)}")
                     if rng.random() < 0.3 else format_constant(kind, amount))
        elif opcode[1:] in ("div", "rem"):
            even = self.emit(f"and {kind} {right}, {format_constant(kind, -2)}")
            right = self.emit(f"or {kind} {even}, {format_constant(kind, 2)}")
        elif opcode in ("smin", "smax", "umul.fix"):
            scale = [(I32, kind.width)] * (opcode == "umul.fix")
            return self.emit(self.emit_intrinsic(f"{opcode}.{kind.suffix}", kind, (kind, left),
                                                 (kind, right), *scale))
        return self.emit(f"{opcode} {kind} {left}, {right}")

    def emit_high_product(self, kind, depth):
        """Of a signed number and an unsigned constant, as a division by a constant has it."""
        operand = self.emit_value(kind, depth)
        factor = format_constant(kind, pick_boundary_value(self.rng, kind))
        high = self.emit(self.emit_intrinsic(f"umul.fix.{kind.suffix}", kind, (kind, operand),
                                             (kind, factor), (I32, kind.width)))
        shift = kind.width - self.rng.choice([1, 1, 1, 2])
        sign = self.emit(f"ashr {kind} {operand}, {format_constant(kind, shift)}")
        return self.emit(f"sub {kind} {high}, {self.emit(f'and {kind} {sign}, {factor}')}")

    def is_unusual(self, kind):
        """Whether to use operations that AVX2 lacks, which would scalarise the function."""
        return not kind.lanes or self.lane_types == SCALARS

    def emit_negate(self, kind, depth, operand=None):
        operand = operand or self.emit_value(kind, depth)
        if kind.is_float:
            return self.emit(f"fneg {kind} {operand}")
        if kind.width == 1 or self.rng.random() < 0.5:
            return self.emit(f"xor {kind} {operand}, {format_constant(kind, -1)}")
        return self.emit(f"sub {kind} {format_constant(kind, 0)}, {operand}")

    def emit_comparison(self, kind, left, right):
        if kind.is_float:
            return self.emit(f"fcmp {self.rng.choice(FLOAT_PREDICATES)} {kind} {left}, {right}")
        return self.emit(f"icmp {self.rng.choice(INTEGER_PREDICATES)} {kind} {left}, {right}")

    def emit_compare(self, kind, depth):
        compared = self.pick_same_shape_type(kind)
        if compared.width == 1 and kind.lanes:
            compared = kind.of(I32)
        left = self.emit_value(compared, depth)
        near_zero = format_constant(compared, self.rng.choice([-1, 0, 0, 1]))
        right = near_zero if self.rng.random() < 0.4 else self.emit_value(compared, depth)
        return self.emit_comparison(compared, left, right)

    def emit_select_pattern(self, kind, depth):
        rng, first = self.rng, self.emit_value(kind, depth)
        second = rng.choice([
            lambda: self.emit_value(kind, depth), lambda: format_constant(kind, 0),
            lambda: self.emit_binary(kind, 0, first), lambda: self.emit_negate(kind, 0, first)])()
        arms = rng.sample([first, second], 2)
        if rng.random() < 0.3 and kind.width > 1:
            return self.emit_select(kind, self.emit_comparison(kind, first, second), *arms)
        test = rng.choice([kind.of(I1), kind.of(I1), I1])
        start = f"select {test} {self.emit_value(test, depth)}"
        chosen = self.emit(f"{start}, {kind} {arms[0]}, {kind} {arms[1]}")
        if rng.random() < 0.7:
            return chosen
        self.known.append((kind, self.emit(f"{start}, {kind} {arms[1]}, {kind} {arms[0]}")))
        return self.emit_binary(kind, 0, chosen)

    def emit_from_float(self, kind, source, operand):
        is_signed = self.rng.random() < 0.5 or not self.is_unusual(kind)
        limit = 2.0 ** (kind.width - is_signed)
        minimum = format_constant(source, -limit * is_signed)
        low = self.emit(f"fcmp oge {source} {operand}, {minimum}")
        high = self.emit(f"fcmp olt {source} {operand}, {format_constant(source, limit)}")
        fits = self.emit(f"and {kind.of(I1)} {low}, {high}")
        operand = self.emit_select(source, fits, operand, format_constant(source, 0))
        return self.emit(f"{'fptosi' if is_signed else 'fptoui'} {source} {operand} to {kind}")

    def emit_cast(self, kind, depth):
        source = self.pick_same_shape_type(kind)
        has_flag_and_float = 1 in (kind.width, source.width) and (kind.is_float or source.is_float)
        if source == kind or (has_flag_and_float and not self.is_unusual(kind)):
            return self.emit_value(kind, depth)
        operand, is_wider = self.emit_value(source, depth), kind.width > source.width
        if source.is_float and not kind.is_float:
            return self.emit_from_float(kind, source, operand)
        if source.is_float:
            opcodes = ["fpext" if is_wider else "fptrunc"]
        elif kind.is_float:
            opcodes = (["sitofp"] + ["uitofp"] * self.is_unusual(kind)
                       + ["bitcast"] * (kind.width == source.width))
        else:
            opcodes = ["sext", "zext"] if is_wider else ["trunc"]
        return self.emit(f"{self.rng.choice(opcodes)} {source} {operand} to {kind}")

    def emit_through_pointer(self, kind, depth):
        source = self.rng.choice([I1, I8, I32, I64])
        pointer = self.emit(f"inttoptr {source} {self.emit_value(source, depth)} to ptr")
        subscript = self.rng.choice([I32, I64])
        pointer = self.emit(f"getelementptr [{self.rng.choice([1, 2, 3, 8, 12, 100])} x i8], "
                            f"ptr {pointer}, {subscript} {self.emit_value(subscript, depth)}")
        return self.emit(f"ptrtoint ptr {pointer} to {kind}")

    def emit_through_memory(self, kind, depth):
        """Updates a cell, after a load of it that must not see the change."""
        before, address = self.emit_load(kind, "cells"), self.emit_address(kind, "cells")
        old = self.emit(f"load {kind}, ptr {address}")
        generators = [self.pick_constant, lambda _: self.emit_binary(kind, depth, old)]
        new = self.rng.choice(generators)(kind)
        if kind.lanes and self.rng.random() < 0.5:
            mask = kind.of(I1), self.emit_value(kind.of(I1), depth)
            access = [("ptr", address), (I32, kind.width // 8), mask]
            store = self.emit_intrinsic(f"masked.store.{kind.suffix}.p0", "void", (kind, new),
                                        *access)
            self.lines.append(f"  {store}")
            before = self.emit(self.emit_intrinsic(f"masked.load.{kind.suffix}.p0", kind, *access,
                                                   (kind, "zeroinitializer")))
        else:
            self.lines.append(f"  store {kind} {new}, ptr {address}")
        return self.emit_binary(kind, 0, before)

    def emit_phi(self, kind, depth):
        """A phi, after a branch or a switch."""
        rng, label = self.rng, f"b{len(self.lines)}.{self.rng.getrandbits(20)}"
        arms = [self.emit_value(kind, depth), self.emit_leaf(kind), self.emit_leaf(kind)]
        tested = rng.choice([I1, I1, I1, I8, I32, I64])
        test = self.emit_value(tested, depth)
        targets = [f"label %{label}.end", f"label %{label}.1", f"label %{label}.2"]
        if tested == I1:
            self.lines.append(f"  br i1 {test}, {targets[0]}, {targets[1]}")
            edges = 1
        else:
            numbers = [pick_boundary_value(rng, tested) for _ in range(rng.choice([0, 2, 12]))]
            numbers += range(-2, rng.choice([-2, 9]), rng.randint(1, 2))
            cases = {format_literal(tested, number): rng.choice(targets) for number in numbers}
            listed = " ".join(f"{tested} {case}, {target}" for case, target in cases.items())
            self.lines.append(f"  switch {tested} {test}, {targets[1]} [{listed}]")
            edges = list(cases.values()).count(targets[0])
        incoming = [f"[{arms[0]}, %{self.block}]"] * edges
        for arm in (1, 2):
            self.lines += [f"{label}.{arm}:", f"  br {targets[0]}"]
            incoming.append(f"[{arms[arm]}, %{label}.{arm}]")
        self.block = f"{label}.end"
        self.lines.append(f"{self.block}:")
        return self.emit(f"phi {kind} {', '.join(incoming)}")

    def emit_extract(self, kind, depth):
        vector = replace(kind, lanes=self.rng.choice(self.lane_counts))
        return self.emit(f"extractelement {vector} {self.emit_value(vector, depth)}, "
                         f"i32 {self.rng.randrange(vector.lanes)}")

    def emit_pack(self, kind, depth):
        vectors = [replace(lane, lanes=count) for lane in self.lane_types
                   for count in self.lane_counts
                   if lane.width * count == kind.width * (kind.lanes or 1) and not lane.is_float]
        if not vectors:
            return self.emit_value(kind, depth)
        vector = self.rng.choice(vectors)
        return self.emit(f"bitcast {vector} {self.emit_value(vector, depth)} to {kind}")

    def emit_insert(self, kind, depth):
        others = self.emit_value(kind, depth)
        scalar = self.emit_value(replace(kind, lanes=0), depth)
        return self.emit(f"insertelement {kind} {others}, {kind.lane} {scalar}, "
                         f"i32 {self.rng.randrange(kind.lanes)}")

    def emit_shuffle(self, kind, depth):
        rng = self.rng
        source = replace(kind, lanes=rng.choice(self.lane_counts))
        left = rng.choice([self.emit_value, self.emit_insert])(source, depth)
        right = self.emit_value(source, 0)
        start, step = rng.choice([0, 0, 1, 4, 7]), rng.randint(-1, 2)
        pick = rng.choice([lambda lane: start + step * lane, lambda lane: lane ^ start,
                           lambda lane: rng.randrange(64)])
        picks = format_constant(kind.of(I32), *(pick(lane) % (2 * source.lanes)
                                                for lane in range(kind.lanes)))
        return self.emit(f"shufflevector {source} {left}, {source} {right}, {kind.of(I32)} {picks}")

    def emit_value(self, kind, depth):
        if depth == 0:
            return self.emit_leaf(kind)
        emitters = [self.emit_binary] * 5 + [self.emit_select_pattern, self.emit_cast] * 2
        emitters += [self.emit_negate, self.emit_phi]
        emitters += [self.emit_compare] * 12 if kind.width == 1 else [self.emit_through_memory]
        if kind.lane == "i32":
            emitters.append(self.emit_high_product)
        if kind.lanes:
            emitters += [self.emit_insert, self.emit_shuffle, self.emit_shuffle]
        elif not kind.is_float:
            emitters.append(self.emit_through_pointer)
        if self.lane_counts:
            emitters += [self.emit_pack] + [self.emit_extract] * 3 * (kind in self.lane_types)
        result = self.rng.choice(emitters)(kind, depth - 1)
        if self.rng.random() < 0.3:
            self.known.append((kind, result))
        return result

    # ---- The function ----

    def emit_checksum(self, kind, value):
        """An i64 that depends on every bit but those of a NaN."""
        if kind.lanes:
            total = "0"
            for lane in range(kind.lanes):
                scalar = self.emit(f"extractelement {kind} {value}, i32 {lane}")
                bits = self.emit_checksum(replace(kind, lanes=0), scalar)
                total = self.emit(f"add i64 {self.emit(f'mul i64 {total}, 1000003')}, {bits}")
            return total
        if kind.is_float:
            is_number = self.emit(f"fcmp ord {kind} {value}, {value}")
            value = self.emit_select(kind, is_number, value, format_constant(kind, 12345.0))
            value = self.emit(f"bitcast {kind} {value} to i{kind.width}")
        if kind.width == 64:
            return value
        return self.emit(f"{self.rng.choice(['sext', 'zext'])} i{kind.width} {value} to i64")

    def define(self, name):
        """The function, and another that calls it with one row of the inputs."""
        rng = self.rng
        kind = rng.choice(SCALARS + [I32, I32, I64])
        if self.lane_counts:
            kind = replace(rng.choice(self.lane_types), lanes=rng.choice(self.lane_counts))
        result = self.emit_checksum(kind, self.emit_value(kind, rng.randint(1, 3)))
        parameters = ", ".join(f"{kind} %p{index}" for index, kind in enumerate(self.parameters))
        text = [f"define i64 @{name}.body({parameters}, i32 %row) {{", "entry:", *self.lines,
                f"  ret i64 {result}", "}", f"define i64 @{name}(i32 %row) {{"]
        self.lines = []
        arguments = ", ".join(f"{kind} {self.emit_load(kind)}" for kind in self.parameters)
        result = self.emit(f"call i64 @{name}.body({arguments}, i32 %row)")
        return "\n".join([*text, *self.lines, f"  ret i64 {result}", "}"])


RUNNER = f"""
@format = private constant [6 x i8] c"%llx\\0A\\00"
declare i32 @printf(ptr, ...)
define void @run(ptr %function) {{
entry:
  br label %loop
loop:
  %row = phi i32 [0, %entry], [%next, %loop]
  %total = phi i64 [0, %entry], [%sum, %loop]
  %result = call i64 %function(i32 %row)
  %scaled = mul i64 %total, 1000003
  %sum = add i64 %scaled, %result
  %next = add i32 %row, 1
  %more = icmp slt i32 %next, {ROWS}
  br i1 %more, label %loop, label %end
end:
  call i32 (ptr, ...) @printf(ptr @format, i64 %sum)
  ret void
}}"""


def generate_program(seed, count, lane_counts=(), lane_types=()):
    """Line n of its output is the checksum of function @f<n>, counting from 1."""
    rng, declarations, text = random.Random(seed), set(), [RUNNER]
    for kind in SCALARS:
        for table in ("inputs", "cells"):
            values = (format_literal(kind, pick_boundary_value(rng, kind))
                      for _ in range(ROWS * COLUMNS))
            text.append(f"@{table}.{kind} = global [{ROWS * COLUMNS} x {kind}] "
                        f"[{', '.join(f'{kind} {value}' for value in values)}]")
    names = [f"f{number}" for number in range(1, count + 1)]
    text += [Function(rng, declarations, lane_counts, lane_types).define(name) for name in names]
    calls = [f"  call void @run(ptr @{name})" for name in names]
    return "\n".join([*text, *sorted(declarations), "define i32 @main() {", *calls,
                      "  ret i32 0", "}", ""])

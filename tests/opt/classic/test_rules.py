"""Checks each line of rules.txt: the rewrite happens, and changes no result on edge values."""

import ast
import re
import struct
from pathlib import Path

import pytest

LINES = [line for line in Path(__file__).with_name("rules.txt").read_text().splitlines()
         if line and not line.startswith("#")]
VARIABLES = {"x": "i32", "y": "i32", "z": "i32", "w": "i64", "b": "i8", "t": "i1", "u": "i1",
             "f": "float", "g": "float"}
PARAMETERS = ", ".join(f"{ir_type} %{name}" for name, ir_type in VARIABLES.items())
PREDICATES = {"eq", "ne", *(sign + order for sign in "su" for order in ("lt", "le", "gt", "ge"))}
INTEGERS = [0, 1, 2, 3, 4, 5, 7, 8, 9, 12, 15, 31, 127, 128, 65536, 2**24, 2**24 + 1, 2**31 - 1]
FLOATS = [0.0, 2.0**-149, 3 * 2.0**-149, 2.0**-126, 0.5, 1.0, 3.0, 2.0**24, 2.0**127, float("inf")]
EDGES = {
    "i1": [0, 1],
    "i8": [0, 1, -1, 127, -128],
    "i32": sorted({*INTEGERS, *(-n for n in INTEGERS), -2**31}),
    "i64": [0, 1, -1, 128, 2**31, -2**31 - 1, 2**63 - 1, -2**63],
    "float": [*FLOATS, *(-n for n in FLOATS), float("nan")],
}


def parse_expression(text):
    quoted = re.sub(r"([^\s()]+)", r'"\1",', text).replace("(", "[").replace(")", "],")
    return ast.literal_eval(f"[{quoted}]")[0]


def format_literal(value, ir_type):
    if ir_type == "float":
        return f"0x{struct.unpack('>Q', struct.pack('>d', float(value)))[0]:016X}"
    return ["false", "true"][int(value)] if ir_type == "i1" else str(value)


def infer_type(tree):
    """None for a constant, which takes its type from what surrounds it."""
    if isinstance(tree, str):
        return VARIABLES.get(tree)
    if "." in tree[0]:
        return tree[0].split(".")[1]
    if tree[0] in PREDICATES or re.fullmatch("f[ou][a-z]{2}", tree[0]):
        return "i1"
    return infer_common_type(tree[2:] if tree[0] == "select" else tree[1:])


def infer_common_type(trees):
    return next(filter(None, map(infer_type, trees)), "i32")


class Body:
    """A function's instructions. If `guards`, an undefined division jumps to %undefined instead."""

    def __init__(self, guards=False):
        self.lines, self.guards = [], guards

    def add(self, text):
        self.lines.append(f"%v{len(self.lines)} = {text}")
        return f"%v{len(self.lines) - 1}"

    def add_guard(self, opcode, left, right):
        bad = self.add(f"icmp eq i32 {right}, 0")
        if opcode[0] == "s":
            halves = self.add(f"icmp eq i32 {left}, {-2**31}"), self.add(f"icmp eq i32 {right}, -1")
            bad = self.add(f"or i1 {bad}, {self.add('and i1 %s, %s' % halves)}")
        label = f"defined{len(self.lines)}"
        self.lines.append(f"br i1 {bad}, label %undefined, label %{label}\n{label}:")

    def add_tree(self, tree, ir_type):
        if isinstance(tree, str):
            return f"%{tree}" if tree in VARIABLES else format_literal(tree, ir_type)
        opcode, *operands = tree
        if opcode == "select":
            condition = self.add_tree(operands[0], "i1")
            arms = [f"{ir_type} {self.add_tree(arm, ir_type)}" for arm in operands[1:]]
            return self.add(f"select i1 {condition}, {', '.join(arms)}")
        inner = infer_common_type(operands)
        values = [self.add_tree(operand, inner) for operand in operands]
        if self.guards and opcode[1:] in ("div", "rem") and inner != "float":
            self.add_guard(opcode, *values)
        if "." in opcode:
            return self.add(f"{opcode.split('.')[0]} {inner} {values[0]} to {ir_type}")
        if opcode in ("smin", "smax"):
            return self.add(f"call i32 @llvm.{opcode}.i32(i32 {values[0]}, i32 {values[1]})")
        if opcode in PREDICATES:
            opcode = f"icmp {opcode}"
        elif ir_type == "i1" and inner == "float":
            opcode = f"fcmp {opcode[1:]}"
        return self.add(f"{opcode} {inner} {', '.join(values)}")


def build_function(tree, ir_type):
    body = Body()
    result = body.add_tree(tree, ir_type)
    return "\n".join([f"define {ir_type} @rule({PARAMETERS}) {{", *body.lines,
                      f"ret {ir_type} {result}", "}", "declare i32 @llvm.smin.i32(i32, i32)",
                      "declare i32 @llvm.smax.i32(i32, i32)", ""])


def build_driver(text, ir_type):
    """A main that prints @rule's result for every defined combination of edge values."""
    used = [name for name in VARIABLES if re.search(rf"\b{name}\b", text)]
    tables, loads, total = [], [], 1
    for name in used:
        edges, inner = EDGES[VARIABLES[name]], VARIABLES[name]
        items = ", ".join(f"{inner} {format_literal(edge, inner)}" for edge in edges)
        tables.append(f"@{name} = global [{len(edges)} x {inner}] [{items}]")
        loads += [f"%{name}.run = udiv i32 %i, {total}",
                  f"%{name}.at = urem i32 %{name}.run, {len(edges)}",
                  f"%{name}.address = getelementptr {inner}, ptr @{name}, i32 %{name}.at",
                  f"%{name} = load {inner}, ptr %{name}.address"]
        total *= len(edges)
    body = Body(guards=True)
    body.add_tree(parse_expression(text), ir_type)
    arguments = ", ".join(f"{inner} {'%' + name if name in used else format_literal(0, inner)}"
                          for name, inner in VARIABLES.items())
    result = body.add(f"call {ir_type} @rule({arguments})")
    if ir_type == "float":
        is_nan = body.add(f"fcmp uno float {result}, 0.0")
        result = body.add(f"select i1 {is_nan}, i32 -1, "
                          f"i32 {body.add(f'bitcast float {result} to i32')}")
    elif ir_type == "i64":
        result = body.add(f"trunc i64 {body.add(f'urem i64 {result}, 2147483647')} to i32")
    elif ir_type != "i32":
        result = body.add(f"zext {ir_type} {result} to i32")
    return "\n".join([
        *tables, "declare void @putint(i32)", "declare void @putch(i32)",
        "define i32 @main() {", "entry:", "br label %loop", "loop:",
        "%i = phi i32 [ 0, %entry ], [ %next, %undefined ]", *loads, *body.lines,
        f"call void @putint(i32 {result})", "call void @putch(i32 10)", "br label %undefined",
        "undefined:", "%next = add i32 %i, 1", f"%more = icmp slt i32 %next, {total}",
        "br i1 %more, label %loop, label %done", "done:", "ret i32 0", "}", ""])


@pytest.mark.parametrize("line", LINES)
def test_rule(weft, tmp_path, line):
    before, _, after = line.partition(" => ")
    ir_type, source = infer_type(parse_expression(before)), tmp_path / "rule.ll"

    def run_weft(text, *options):
        source.write_text(text)
        return weft(*options, "--verify-each", source).checked().stdout

    def print_ir(text, *options):
        printed = run_weft(build_function(parse_expression(text), ir_type), "--emit=ir", *options)
        names = {}
        return re.sub(r"%v?\d+", lambda match: names.setdefault(match[0], f"%{len(names)}"),
                      re.sub(r"\s*;.*", "", printed))

    assert print_ir(before, "--passes=gvn") == print_ir(after or before)
    program = build_function(parse_expression(before), ir_type) + build_driver(before, ir_type)
    expected = run_weft(program, "--interpret")
    assert expected
    assert run_weft(program, "--interpret", "--passes=gvn") == expected

"""Every operation at every type, on edge values, against what LLVM computes.

C cannot express most of these: it has no arithmetic narrower than an int, and few of fcmp's
predicates. Each operation is one function, and main prints a digest of its results on each pair of
edge values. Operands come from a table at run time, and the right one also as a constant.
"""

import itertools
import struct

import pytest

from tools.harness.process import run

WIDTHS = {"i1": 1, "i8": 8, "i16": 16, "i32": 32, "i64": 64}
FLOATS = ["float", "double"]
INTEGER_PREDICATES = "eq ne slt sle sgt sge ult ule ugt uge".split()
FLOAT_PREDICATES = "false oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno true".split()
REALS = [0.0, -0.0, 1.0, -0.75, 100.5, -127.5, 255.5, 3e9, 1.5e19, 2.0 ** -140, 1e30,
         float("inf"), float("nan")]
EDGE_COUNT = len(REALS)


def get_edge_values(kind):
    if kind in FLOATS:
        rounded = [struct.unpack("f", struct.pack("f", real))[0] for real in REALS]
        return ["0x" + struct.pack(">d", real).hex() for real in rounded]
    half = 1 << WIDTHS[kind] - 1
    numbers = [0, 1, -1, 2, 3, 7, -8, 100, half - 1, half, half + 1, 0x5A3C96E1F0873D4B, -77777]
    return [str((number + half) % (2 * half) - half) for number in numbers]


def generate_integer_cases(kind):
    """(result type, lines that compute %r from %a and B). Undefined cases are avoided."""
    width = WIDTHS[kind]
    for name in "add sub mul and or xor".split():
        yield kind, [f"%r = {name} {kind} %a, B"]
    for name in ["smin", "smax"]:
        yield kind, [f"%r = call {kind} @llvm.{name}.{kind}({kind} %a, {kind} B)"]
    for name in "shl lshr ashr".split():
        yield kind, [f"%by = and {kind} B, {width - 1}", f"%r = {name} {kind} %a, %by"]
    for name in "sdiv srem udiv urem".split() if width > 1 else []:
        yield kind, [f"%next = add {kind} B, {int(name[0] == 's')}",
                     f"%bad = icmp ule {kind} %next, {int(name[0] == 's')}",
                     f"%by = select i1 %bad, {kind} 5, {kind} B", f"%r = {name} {kind} %a, %by"]
    for predicate in INTEGER_PREDICATES:
        yield from generate_comparisons(f"icmp {predicate}", kind)
    for other in WIDTHS:
        for name in ["trunc"] if WIDTHS[other] < width else ["sext", "zext"] * (other != kind):
            yield other, [f"%sum = add {kind} %a, B", f"%r = {name} {kind} %sum to {other}"]
    for name, real in itertools.product(["sitofp", "uitofp"], FLOATS):
        yield real, [f"%sum = sub {kind} %a, B", f"%r = {name} {kind} %sum to {real}"]
    yield "i64", [f"%p = inttoptr {kind} %a to ptr", f"%q = getelementptr i32, ptr %p, {kind} B",
                  "%r = ptrtoint ptr %q to i64"]


def generate_comparisons(operation, kind):
    """As a value, as the condition of a select, and as the condition of a branch."""
    yield "i1", [f"%r = {operation} {kind} %a, B"]
    yield kind, [f"%c = {operation} {kind} %a, B", f"%r = select i1 %c, {kind} %a, {kind} B"]
    yield "i32", [f"%c = {operation} {kind} %a, B", "br i1 %c, label %yes, label %no", "yes:",
                  "store i32 0, ptr @effect", "ret i32 3", "no:", "%r = add i32 4, 0"]


def generate_float_cases(kind):
    for name in "fadd fsub fmul fdiv frem".split():
        yield kind, [f"%r = {name} {kind} %a, B"]
    yield kind, [f"%r = fneg {kind} %a"]
    for predicate in FLOAT_PREDICATES:
        yield from generate_comparisons(f"fcmp {predicate}", kind)
    name, other = ("fpext", "double") if kind == "float" else ("fptrunc", "float")
    yield other, [f"%third = fdiv {kind} %a, 3.0", f"%r = {name} {kind} %third to {other}"]
    for (other, width), name in itertools.product(WIDTHS.items(), ["fptosi", "fptoui"]):
        low, high = (-2 ** (width - 1), 2 ** (width - 1)) if name == "fptosi" else (-1, 2 ** width)
        yield other, [f"%above = fcmp ogt {kind} %a, {low}.0",
                      f"%below = fcmp olt {kind} %a, {high}.0",
                      "%fits = and i1 %above, %below",
                      f"%safe = select i1 %fits, {kind} %a, {kind} 0.0",
                      f"%r = {name} {kind} %safe to {other}"]


def emit_widening(kind):
    """Lines that turn %r into the i64 %bits, with all NaNs alike."""
    if kind in WIDTHS:
        return [f"%bits = {'bitcast' if kind == 'i64' else 'zext'} {kind} %r to i64"]
    return [f"%wide = {'fpext' if kind == 'float' else 'bitcast'} {kind} %r to double",
            "%raw = bitcast double %wide to i64", f"%nan = fcmp uno {kind} %r, %r",
            "%bits = select i1 %nan, i64 1, i64 %raw"]


def emit_test(number, kind, result, lines, right):
    body = [line.replace(" B", f" {right}") for line in lines]
    return f"""
define {result} @operation{number}({kind} %a, {kind} %b) {{
  {chr(10).join(body)}
  ret {result} %r
}}
define i64 @digest{number}(i64 %i, i64 %j) {{
  %left = getelementptr {kind}, ptr @edges, i64 %i
  %right = getelementptr {kind}, ptr @edges, i64 %j
  %a = load {kind}, ptr %left
  %b = load {kind}, ptr %right
  %r = call {result} @operation{number}({kind} %a, {kind} %b)
  {chr(10).join(emit_widening(result))}
  ret i64 %bits
}}"""


def emit_module(kind):
    edges = get_edge_values(kind)
    operations = (generate_float_cases if kind in FLOATS else generate_integer_cases)(kind)
    tests = [(result, lines, right) for index, (result, lines) in enumerate(operations)
             for right in ["%b", edges[index % EDGE_COUNT], edges[(index * 5 + 2) % EDGE_COUNT]]]
    calls = [f"call void @report(i32 {number}, ptr @digest{number})"
             for number in range(len(tests))]
    return "".join(emit_test(number, kind, *test) for number, test in enumerate(tests)) + f"""
@edges = global [{EDGE_COUNT} x {kind}] [{", ".join(f"{kind} {edge}" for edge in edges)}]
@effect = global i32 0
@format = constant [17 x i8] c"operation%d %lx\\0A\\00"
declare i32 @printf(ptr, ...)

define void @report(i32 %number, ptr %digest) {{
entry:
  br label %loop
loop:
  %pair = phi i64 [ 0, %entry ], [ %next, %loop ]
  %hash = phi i64 [ 0, %entry ], [ %mixed, %loop ]
  %i = udiv i64 %pair, {EDGE_COUNT}
  %j = urem i64 %pair, {EDGE_COUNT}
  %bits = call i64 %digest(i64 %i, i64 %j)
  %high = lshr i64 %hash, 31
  %both = add i64 %hash, %high
  %sum = xor i64 %both, %bits
  %mixed = mul i64 %sum, 1099511628211
  %next = add i64 %pair, 1
  %more = icmp ult i64 %next, {EDGE_COUNT ** 2}
  br i1 %more, label %loop, label %done
done:
  call i32 (ptr, ...) @printf(ptr @format, i32 %number, i64 %mixed)
  ret void
}}

define i32 @main() {{
  {chr(10).join(calls)}
  ret i32 0
}}
"""


@pytest.fixture(scope="module", params=[*WIDTHS, *FLOATS])
def program(request, require, tmp_path_factory):
    """The module for one type, and the lines that it prints when Clang compiles it."""
    path = tmp_path_factory.mktemp("operations") / f"{request.param}.ll"
    path.write_text(emit_module(request.param))
    run([require("clang-22"), "-w", path, "-lm", "-o", path.with_suffix("")]).checked()
    return path, run([path.with_suffix("")]).checked().stdout.splitlines()


def test_operations_agree_with_llvm(program, configuration):
    path, expected = program
    result = configuration.run(path).checked()
    mismatches = [line.split()[0]
                  for line, actual in zip(expected, result.stdout.splitlines(), strict=True)
                  if line != actual]
    assert expected and not mismatches, f"see {path}"

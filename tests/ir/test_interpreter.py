"""The interpreter's checks. Every program test also tests its results."""

import re

import pytest

RUNTIME_ERROR = 70

# The error is on the line that ends in "//!" or ";!".
SYSY_ERRORS = [
    ("int main() {\n return 1 / getint(); //!\n}", "division by zero"),
    ("int main() {\n return 1 % getint(); //!\n}", "division by zero"),
    ("int main() { int min = -2147483648;\n return min / (getint() - 1); //!\n}",
     "by -1 overflows"),
    ("int main() { float big = 3e9;\n return big; //!\n}",
     "3e+09 does not fit in a 32-bit integer"),
    ("int a[4][5]; int main() { int j = 5;\n return a[1][j]; //!\n}",
     "subscript 5 is out of bounds for a dimension of 5"),
    ("int main() { int a[4], i = -1;\n a[i] = 0; //!\n}", "subscript -1 is out of bounds"),
    ("int a[3], b[3]; int at(int v[], int i) {\n return v[i]; //!\n}"
     "int main() { return at(a, 3); }",
     "read of 4 bytes at offset 12 of 'a', which has 12 bytes"),
    ("void set(int v[], int i) {\n v[i] = 1; //!\n} int main() { int a[3], b[3]; set(b, -1); }",
     "write of 4 bytes at offset -4 of 'b'"),
    ("int a[3], b[3]; int at(int v[], int i) {\n return v[i]; //!\n}"
     "int main() { return at(a, 1073741824); }",
     "at offset 4294967296 of 'a'"),
    ("const int a[2] = {1, 2}; void set(int v[]) {\n v[0] = 1; //!\n} int main() { set(a); }",
     "write to 'a', which is constant"),
    ("int main() { int a[2] = {};\n putarray(3, a); //!\n}", "at offset 8 of 'a'"),
    ("int down(int n) {\n return down(n + 1) + 1; //!\n} int main() { return down(0); }",
     "stack overflow"),
    ("int down() { int a[1000000]; //!\n a[0] = 0; return down(); }"
     "int main() { return down(); }", "stack overflow"),
]
IR_ERRORS = [
    ("load i32, ptr null ;!", "read through a null pointer"),
    ("%p = inttoptr i64 -99999999999999 to ptr\nstore i8 0, ptr %p ;!",
     "write through an invalid pointer"),
    ("%p = call ptr @local()\nload i32, ptr %p ;!", "read of 'dead', which no longer exists"),
    ("%p = call ptr @malloc(i64 4)\ncall void @free(ptr %p)\nload i32, ptr %p ;!",
     "no longer exists"),
    ("call void @free(ptr @cells) ;!", "not from malloc"),
    ("call void @cells() ;!", "not to a function"),
    ("call void @missing() ;!", "call of 'missing', which is not defined"),
    ("call ptr @malloc() ;!", "does not match the signature of 'malloc'"),
    ("call void @llvm.memset.p0.i64(ptr @cells, i8 0, i64 -1, i1 false) ;!", "out-of-bounds write"),
    ("load <4 x i32>, ptr @cells ;!", "at offset 12 of 'cells'"),
    ("call i32 (ptr, ...) @printf(ptr @store_count, ptr @cells) ;!",
     "conversion that is not supported"),
    ("call i32 (ptr, ...) @printf(ptr @string) ;!", "needs more arguments"),
    ("call i32 (ptr, ...) @printf(ptr @string, ptr @cells) ;!", "out-of-bounds read"),
    ("unreachable ;!", "control reached 'unreachable'"),
]
IR_PRELUDE = """
@cells = global [3 x i32] [i32 -1, i32 -1, i32 -1]
@string = constant [3 x i8] c"%s\\00"
@store_count = constant [3 x i8] c"%n\\00"
declare ptr @malloc(i64)
declare void @free(ptr)
declare void @missing()
declare i32 @printf(ptr, ...)
declare i32 @scanf(ptr, ...)
define ptr @local() { %dead = alloca i32 ret ptr %dead }
"""


def make_ir_program(body):
    return f"{IR_PRELUDE}define i32 @main() {{\n{body}\nret i32 0\n}}\n"


ERRORS = [("error.sy", text, cause) for text, cause in SYSY_ERRORS] + [
    ("error.ll", make_ir_program(body), cause) for body, cause in IR_ERRORS]


@pytest.mark.parametrize("name, text, cause", ERRORS, ids=[cause for *_, cause in ERRORS])
def test_an_error_is_reported_with_its_line(name, text, cause, weft, write):
    path = write(name, text)
    line = re.split("//!|;!", text)[0].count("\n") + 1
    result = weft("-w", "--interpret", path, stdin="0")
    message = result.stderr.partition("\n")[0]
    assert result.status == RUNTIME_ERROR
    assert message.startswith(f"{path}:{line}: runtime error: ") and cause in message


def test_output_so_far_and_a_short_backtrace_are_shown(weft, write):
    path = write("deep.sy",
                 "int down(int n) {\n if (n == 0) return 1 / n;\n return down(n - 1);\n}\n"
                 "int main() { putint(7);\n return down(99); }")
    result = weft("--interpret", path)
    calls = [f"    in down at {path}:3"] * 4
    assert result.stdout == "7"
    assert result.stderr.splitlines()[1:] == [
        f"    in down at {path}:2", *calls, "    ... 91 more", *calls, f"    in main at {path}:6"]


def test_deep_recursion_is_not_an_error(weft, write):
    path = write("deep.sy", "int down(int n) { if (n) return down(n - 1) + 1; return 0; }"
                 "int main() { putint(down(1000000)); }")
    assert weft("-w", "--interpret", path).checked().stdout == "1000000"


def test_addresses_may_be_out_of_bounds_if_they_are_not_accessed(weft, write):
    path = write("addresses.ll", make_ir_program("""
        %far = getelementptr [3 x i32], ptr @cells, i64 0, i64 -999999999999999, !inrange !0
        %back = getelementptr i32, ptr %far, i64 1000000000000001
        %tail = call <2 x i32> @llvm.masked.load.v2i32.p0(
            ptr %back, i32 4, <2 x i1> <i1 1, i1 0>, <2 x i32> undef)
        %last = extractelement <2 x i32> %tail, i32 0
        ret i32 %last"""))
    assert weft("--interpret", path).status == 255


def test_scanf_and_printf(weft, write):
    path = write("formats.ll", '@in = constant [14 x i8] c"%d ,%lf %c %d\\00"\n'
                 '@out = constant [24 x i8] c"%d|%-4x|%*.2f|%c%%|%.2s\\00"' + make_ir_program("""
        %real = alloca double
        %letter = alloca i8
        %count = call i32 (ptr, ...) @scanf(ptr @in, ptr @cells, ptr %real, ptr %letter, ptr null)
        %a = load i32, ptr @cells
        %b = load double, ptr %real
        %c = load i8, ptr %letter
        %d = zext i8 %c to i32
        call i32 (ptr, ...) @printf(
            ptr @out, i32 %count, i32 %a, i32 6, double %b, i32 %d, ptr @in)"""))
    result = weft("--interpret", path, stdin="255 ,2.5 q end").checked()
    assert result.stdout == "3|ff  |  2.50|q%|%d"


def test_timers_report_as_libsysy_does(weft, write):
    path = write("timed.sy", "int main() {\n starttime();\n stoptime();\n return 0;\n}")
    report = weft("--interpret", path).checked().stderr
    assert re.fullmatch(r"Timer@0002-0003: (0H-0M-\d+S-\d+us)\nTOTAL: \1\n", report)


def test_a_module_without_main_cannot_run(weft, write):
    result = weft("--interpret", write("empty.ll", ""))
    assert result.status == RUNTIME_ERROR and "no function 'main'" in result.stderr

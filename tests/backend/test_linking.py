"""Symbols, data and code of any name and size assemble, link and run."""

import pytest

from tools.harness.process import run
from tools.harness.targets import RUNTIME_SOURCE


@pytest.fixture
def build(weft, target, tmp_path):
    """build(text, *flags) compiles SysY or IR to an object file, and returns its path."""
    def compile_text(text, *flags, name="program.sy"):
        source = tmp_path / name
        source.write_text(text)
        assembly = weft(source, "-S", "-o", "-", f"--target={target.name}", *flags).checked().output
        target.assemble(assembly, source.with_suffix(".o")).checked()
        return source.with_suffix(".o")
    return compile_text


def link_and_run(target, objects, stdin="", mode="-static"):
    program = objects[0].with_suffix(".exe")
    run([target.tool("gcc"), mode, *objects, RUNTIME_SOURCE, "-o", program]).checked()
    if mode == "-static" or target.is_native:
        return target.run([program], stdin)
    return run([*target.emulator(), "-L", f"/usr/{target.triple}", program], stdin)


def read_symbols(target, object_file):
    """Each defined symbol's name, with the letter that nm gives its kind."""
    listing = run([target.tool("nm"), "--defined-only", object_file]).checked().stdout
    return {line.split(" ", 2)[2]: line.split()[1] for line in listing.splitlines()}


RESERVED_NAMES = """
int a0 = 1, rax = 2, sp[100], zero[100];
int memset(int rip) { return rip + a0; }
int ret(int x) { if (x) return ret(x - 1) + ret(x / 2); return rax; }
int main() {
    int cleared[300] = {};
    a0 = a0 + 1;
    sp[getint()] = a0;
    putint(memset(cleared[getint()]) + ret(2) + sp[7] + zero[7]);
    return 0;
}
"""


@pytest.mark.parametrize("mode", ["-static", "-pie"])
@pytest.mark.parametrize("level", ["-O0", "-O1"])
def test_names_do_not_collide_with_registers_or_libc(build, target, level, mode):
    object_file = build(RESERVED_NAMES, level)
    kinds = read_symbols(target, object_file)
    assert [name for name, kind in kinds.items() if kind.isupper()] == ["main"]
    assert link_and_run(target, [object_file], "7 299", mode).stdout == "12"


def test_zeroed_data_is_not_stored_in_the_object(build, target):
    object_file = build("int big[1000000] = {0}; int main() { return getarray(big); }")
    assert read_symbols(target, object_file)["big.local"] == "b"
    assert object_file.stat().st_size < 10_000


GIGABYTES = """
@first = internal global [1600000000 x i8] zeroinitializer
@second = internal global [3200000000 x i8] zeroinitializer
@small = internal global i8 5
declare i32 @getint()
define i32 @main() {
  %index = call i32 @getint()
  %in_first = getelementptr i8, ptr @first, i32 %index
  %in_second = getelementptr i8, ptr @second, i32 %index
  %last = getelementptr i8, ptr @second, i64 3199999999
  store i8 1, ptr %in_first
  store i8 2, ptr %in_second
  store i8 4, ptr %last
  %again = call i32 @getint()
  %other = getelementptr i8, ptr @second, i32 %again
  %a = load i8, ptr %in_first
  %b = load i8, ptr %other
  %c = load i8, ptr %last
  %d = load i8, ptr @small
  %ab = add i8 %a, %b
  %cd = add i8 %c, %d
  %sum = add i8 %ab, %cd
  %status = zext i8 %sum to i32
  ret i32 %status
}
"""


@pytest.mark.parametrize("level", ["-O0", "-O1"])
def test_gigabytes_of_globals(build, target, level):
    """Only dynamically: the static C library cannot reach the end of so much data."""
    object_file = build(GIGABYTES, level, name="large.ll")
    assert link_and_run(target, [object_file], "1599999990 " * 2, "-pie").status == 12


def test_globals_at_the_limit_of_sysy(build, target):
    object_file = build("""
        int first[249999999], second[249999999], small = 5;
        int main() {
            int i = getint();
            first[i] = 1; second[i] = 2; second[249999998] = 4;
            return first[getint()] + second[getint()] + second[249999998] + small;
        }""", "-O1")
    assert link_and_run(target, [object_file], "249999990 " * 3).status == 12


LIBRARY = r"""
@"odd \22name\22\0A" = global i32 30
@chosen = weak global i32 1
@"1st; café" = internal global ptr @"odd \22name\22\0A"
@absent = extern_weak global i32
define weak i32 @"the \22value\22"() { ret i32 1 }
define i32 @main() {
  %address = load ptr, ptr @"1st; café"
  %odd = load i32, ptr %address
  %chosen = load i32, ptr @chosen
  %returned = call i32 @"the \22value\22"()
  %is_absent = icmp eq ptr @absent, null
  %absent = zext i1 %is_absent to i32
  %a = add i32 %odd, %chosen
  %b = add i32 %returned, %absent
  %sum = add i32 %a, %b
  ret i32 %sum
}
"""
OVERRIDES = r"""
@chosen = global i32 7
define i32 @"the \22value\22"() { ret i32 4 }
"""


@pytest.mark.parametrize("mode", ["-static", "-pie"])
def test_weak_symbols_are_overridden(build, target, mode):
    objects = [build(LIBRARY, "-O1", name="library.ll"), build(OVERRIDES, name="overrides.ll")]
    assert link_and_run(target, objects, mode=mode).status == 42


@pytest.mark.parametrize("statements", [400, 40_000], ids=["beyond-branches", "beyond-jumps"])
def test_far_branches(build, target, statements):
    body = "total = total * 3 + table[i] * 1000003;\n" * statements
    object_file = build(f"""
        int table[2] = {{1, 2}};
        int main() {{
            int i = 0, total = 0;
            while (i < 2) {{ if (i == 1) {{ {body} }} i = i + 1; }}
            putint(total);
            return 0;
        }}""")
    total = (3 ** statements - 1) * 1000003
    assert link_and_run(target, [object_file]).stdout == str((total + 2**31) % 2**32 - 2**31)

"""Requirements on stack frames: alignment, size, probes and unwind tables."""

import pytest

from tools.harness.compiler import FEW_REGISTERS, OPTIMISED, UNOPTIMISED
from tools.harness.process import run

each_configuration = pytest.mark.parametrize("configuration", UNOPTIMISED + OPTIMISED,
                                             ids=lambda each: each.name)


def run_ir(configuration, tmp_path, text):
    source = tmp_path / "program.ll"
    source.write_text(text)
    return configuration.run(source)


@each_configuration
def test_over_aligned_allocas(configuration, tmp_path):
    """The helper is inlined, and the largest array is moved to static storage."""
    assert run_ir(configuration, tmp_path, """
        define internal i64 @helper() {
          %small = alloca i8, align 64
          %address = ptrtoint ptr %small to i64
          %low = and i64 %address, 63
          ret i64 %low
        }
        define i32 @main() {
          %spacer = alloca [40 x i8]
          %line = alloca [3 x i32], align 128
          %page = alloca [5000 x i8], align 4096
          %spacer.address = ptrtoint ptr %spacer to i64
          %line.address = ptrtoint ptr %line to i64
          %page.address = ptrtoint ptr %page to i64
          %line.low = and i64 %line.address, 127
          %page.low = and i64 %page.address, 4095
          %helper.low = call i64 @helper()
          %both = or i64 %line.low, %page.low
          %all = or i64 %both, %helper.low
          %is_aligned = icmp eq i64 %all, 0
          %is_distinct = icmp ne i64 %spacer.address, %line.address
          %is_right = and i1 %is_aligned, %is_distinct
          %status = select i1 %is_right, i32 7, i32 1
          ret i32 %status
        }""").status == 7


@pytest.mark.parametrize("level", ["-O0", "-O1"])
def test_frame_over_4_gib(weft, target, level, tmp_path):
    """Both arrays, and the arguments on the stack, are beyond any 32-bit offset."""
    source, program = tmp_path / "program.ll", tmp_path / "program"
    parameters = ", ".join(f"i32 %p{i}" for i in range(10))
    source.write_text(f"""
        define weak void @copy(ptr %to, ptr %from) {{
          %value = load i32, ptr %from
          store i32 %value, ptr %to
          ret void
        }}
        define weak i32 @huge({parameters}) {{
          %first = alloca [600000000 x i32]
          %second = alloca [600000000 x i32]
          %last = getelementptr i32, ptr %second, i64 599999999
          store i32 %p9, ptr %first
          store i32 %p8, ptr %second
          call void @copy(ptr %last, ptr %first)
          %x = load i32, ptr %last
          %y = load i32, ptr %second
          %product = mul i32 %x, %y
          ret i32 %product
        }}
        define i32 @main() {{
          %product = call i32 @huge({parameters.replace("%p", "")})
          ret i32 %product
        }}""")
    weft(level, f"--target={target.name}", source, "-o", program).checked()
    emulator = [] if target.is_native else target.emulator()
    assert run(["prlimit", f"--stack={5 << 30}", *emulator, program]).status == 72


@each_configuration
@pytest.mark.parametrize("attribute, expected_byte", [('"probe-stack"="inline-asm"', 0), ("", 1)])
def test_stack_probes_write_to_each_page(configuration, attribute, expected_byte, tmp_path):
    """@scan sees what @fill left on the stack, unless probes have overwritten some of it."""
    assert run_ir(configuration, tmp_path, f"""
        declare ptr @memchr(ptr, i32, i64)
        declare ptr @memset(ptr, i32, i64)
        define weak void @fill() {{
          %bytes = alloca [100000 x i8]
          call ptr @memset(ptr %bytes, i32 1, i64 100000)
          ret void
        }}
        define weak ptr @find_zero(ptr %bytes) {{
          %middle = getelementptr i8, ptr %bytes, i64 50000
          %found = call ptr @memchr(ptr %middle, i32 0, i64 4096)
          ret ptr %found
        }}
        define weak i32 @scan() {attribute} {{
          %bytes = alloca [100000 x i8]
          %found = call ptr @find_zero(ptr %bytes)
          %is_untouched = icmp eq ptr %found, null
          %byte = zext i1 %is_untouched to i32
          ret i32 %byte
        }}
        define i32 @main() {{
          call void @fill()
          %byte = call i32 @scan()
          ret i32 %byte
        }}""").status == expected_byte


@each_configuration
def test_unwind_tables_without_debug_information(configuration, tmp_path):
    """The loads keep many registers busy, so at -O1 the frame has a transient part."""
    loads = "".join(f"%v{i} = load i32, ptr getelementptr (i32, ptr @data, i64 {i})\n"
                    for i in range(32))
    stores = "".join(f"store i32 %v{i}, ptr getelementptr (i32, ptr @data, i64 {i})\n"
                     for i in range(32))
    assert run_ir(configuration, tmp_path, f"""
        @data = global [32 x i32] zeroinitializer
        @frames = global [64 x ptr] zeroinitializer
        declare i32 @backtrace(ptr, i32)
        define weak i32 @descend(ptr %alias, i32 %depth) uwtable {{
          %is_deepest = icmp eq i32 %depth, 0
          br i1 %is_deepest, label %unwind, label %recurse
        unwind:
          %count = call i32 @backtrace(ptr @frames, i32 64)
          ret i32 %count
        recurse:
          {loads}
          store i32 %depth, ptr %alias
          {stores}
          %next = sub i32 %depth, 1
          %inner = call i32 @descend(ptr %alias, i32 %next)
          store i32 %inner, ptr %alias
          ret i32 %inner
        }}
        define i32 @main() uwtable {{
          %shallow = call i32 @descend(ptr @data, i32 1)
          %deep = call i32 @descend(ptr @data, i32 21)
          %difference = sub i32 %deep, %shallow
          ret i32 %difference
        }}""").status == 20


def test_sysy_has_no_unwind_tables(weft):
    assert ".cfi" not in weft("-S", "-", "-o", "-", stdin="int main() { return getint(); }").stdout


@pytest.mark.parametrize("configuration", OPTIMISED + FEW_REGISTERS, ids=lambda each: each.name)
def test_spills_across_recursion_keep_all_their_bits(configuration, tmp_path):
    """%wide starts as the sign extension of an i32, in the same register, and then outgrows it."""
    assert run_ir(configuration.with_flags("--passes=dce"), tmp_path, """
        define internal i64 @descend(i32 %depth, i32 %negative) {
        entry:
          %start = sext i32 %negative to i64
          %is_deepest = icmp eq i32 %depth, 0
          br i1 %is_deepest, label %leaf, label %loop
        leaf:
          ret i64 0
        loop:
          %wide = phi i64 [%start, %entry], [%next, %loop]
          %inner = call i64 @descend(i32 0, i32 0)
          %sum = add i64 %wide, %inner
          %next = shl i64 %sum, 20
          %continues = icmp sgt i64 %next, -1125899906842624
          br i1 %continues, label %loop, label %end
        end:
          %high = ashr i64 %next, 60
          %is_negative = icmp slt i32 %depth, 0
          %result = select i1 %is_negative, i64 %high, i64 0
          ret i64 %result
        }
        define i32 @main() {
          %result = call i64 @descend(i32 -1, i32 -5)
          %status = trunc i64 %result to i32
          ret i32 %status
        }""").status == 256 - 5

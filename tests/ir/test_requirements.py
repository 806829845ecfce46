"""What LLVM's IR requires is honoured, or rejected by name and line."""

import re
from pathlib import Path

import pytest

from tools.harness import compiler
from tools.harness.cases import Case
from tools.harness.process import run
from tools.harness.targets import RISCV64, X86_64

DIRECTORY = Path(__file__).with_name("requirements")
COMPILED = [*compiler.UNOPTIMISED, *compiler.OPTIMISED]
LEVELS = ["-O0", "-O1"]


def get_case(name):
    return Case(DIRECTORY / f"{name}.ll")


@pytest.fixture
def link_and_run(weft, tmp_path):
    """Compiles each file separately, IR by Weft and C by GCC, then links and runs them."""
    def run_program(target, level, *sources):
        objects = [tmp_path / f"{source.stem}.o" for source in sources]
        for source, object_file in zip(sources, objects):
            if source.suffix == ".c":
                run([target.tool("gcc"), "-O2", "-c", source, "-o", object_file]).checked()
            else:
                weft(f"--target={target.name}", level, "-c", source, "-o", object_file).checked()
        run([target.tool("gcc"), "-static", *objects, "-o", tmp_path / "program"]).checked()
        return target.run([tmp_path / "program"])
    return run_program


# ---- Honoured ----

@pytest.mark.parametrize("name", ["literal_name", "guarded_shift", "unaligned_accesses"])
def test_program(name, configuration):
    if name == "guarded_shift" and not configuration.target:
        pytest.skip("the interpreter has no abs")
    configuration.check(get_case(name))


@pytest.mark.parametrize("compiled", COMPILED, ids=lambda compiled: compiled.name)
@pytest.mark.parametrize("name", [
    "alloca_aligned_16", "alloca_aligned_32", "aligned_after_passes", "function_alignment",
    "frame_over_2gib", "unwind_without_g", "variadic_pointer_captured",
])
def test_compiled_program(name, compiled):
    compiled.check(get_case(name))


@pytest.mark.parametrize("level", LEVELS)
def test_an_unaligned_load_reads_bytes_on_riscv(level, weft):
    assembly = weft(level, "-S", "-o", "-", DIRECTORY / "unaligned_load.ll").checked().stdout
    assert len(re.findall(r"\blbu?\b", assembly)) == 8
    assert not re.search(r"\bl[hwd]u?\b.*\((?!sp)", assembly)


def test_an_access_to_an_aligned_object_is_not_split(weft, write):
    path = write("whole.ll", "define i64 @f() { %x = alloca i64, align 4\n"
                 "store i64 1, ptr %x, align 4\n%y = load i64, ptr %x, align 4\nret i64 %y }")
    assert "ret i64 1" in weft("--emit=ir", "--passes=mem2reg", path).checked().stdout


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("order", [(1, 2), (2, 1)])
def test_the_larger_common_symbol_is_kept(order, level, target, weft, link_and_run):
    sources = [DIRECTORY / f"common_sizes_{number}.ll" for number in order]
    case = get_case("common_sizes")
    case.check(weft(f"--target={target.name}", level, "--run", *sources))
    case.check(link_and_run(target, level, *sources))
    assert "@table = common global [8 x i32]" in weft("--emit=ir", *sources).checked().stdout


@pytest.mark.parametrize("level", LEVELS)
def test_visibility_reaches_the_object_file(level, target, weft, write, tmp_path):
    source = (DIRECTORY / "hidden_with_probes.ll").read_text().replace(" sspreq ", " ")
    first = write("first.ll", source + "@shared = protected global i32 1\n@merged = global i32 2\n")
    second = write("second.ll", "@merged = external hidden global i32\n")
    object_file = tmp_path / "visibility.o"
    weft(f"--target={target.name}", level, "-c", first, second, "-o", object_file).checked()
    symbols = run([target.tool("readelf"), "-s", object_file]).checked().stdout
    assert dict((name, visibility) for visibility, name
                in re.findall(r"GLOBAL +(\w+) +\w+ (\w+)", symbols)) == {
        "roomy": "HIDDEN", "shared": "PROTECTED", "merged": "HIDDEN", "puts": "DEFAULT"}


@pytest.mark.parametrize("level", LEVELS)
def test_an_i32_parameter_without_signext_is_extended(level, link_and_run):
    get_case("riscv_mixed_struct").check(link_and_run(
        RISCV64, level, DIRECTORY / "riscv_mixed_struct_callee.ll",
        DIRECTORY / "riscv_mixed_struct_caller.c"))


@pytest.mark.parametrize("level", LEVELS)
def test_i32_results_and_zeroext_cross_the_abi(level, link_and_run, write):
    """The C side declares 64-bit types, so that it sees and sets whole registers."""
    ir_source = write("ir_source.ll", """
        declare i32 @get_unextended()
        declare void @show(i32 zeroext)
        define internal i32 @forward() { %r = call i32 @get_unextended() ret i32 %r }
        define i64 @widen() { %r = call i32 @forward() %w = sext i32 %r to i64 ret i64 %w }
        define zeroext i32 @get_unsigned() { call void @show(i32 -2) ret i32 -1 }""")
    c_source = write("c_source.c", """
        #include <stdio.h>
        long widen(void), get_unsigned(void);
        long get_unextended(void) { return 0x12345678fffffffb; }
        void show(long bits) { printf("%lx\\n", bits); }
        int main(void) { show(widen()); show(get_unsigned()); }""")
    assert link_and_run(RISCV64, level, ir_source, c_source).stdout.split() == [
        "fffffffffffffffb", "fffffffe", "ffffffff"]


def test_a_literal_name_merges_with_its_plain_spelling(configuration, write):
    path = write("names.ll", r"""
        @"\01value" = global i32 42
        @value = external global i32
        @address = global ptr @value
        define i32 @"\01main"() { %p = load ptr, ptr @address %x = load i32, ptr %p ret i32 %x }""")
    assert configuration.run(path).status == 42


def test_linking_keeps_a_memory_attribute_only_if_both_modules_state_it(weft, write):
    restricted = write("restricted.ll", "declare void @f() nocallback memory(argmem: read)\n")
    other = write("other.ll", "@g = global i32 0\n")
    for sources, is_kept in [([restricted, restricted], True), ([restricted, other], False),
                             ([other, restricted], False)]:
        assert ("nocallback" in weft("--emit=ir", *sources).checked().stdout) == is_kept


@pytest.mark.parametrize("name, has_call", [("clear", True), ("memset", False)])
def test_a_loop_in_memset_does_not_become_a_call_of_memset(name, has_call, weft, write):
    path = write("memset.ll", """@words = global [1000 x i32] zeroinitializer
        define void @NAME() {
        entry: br label %loop
        loop: %i = phi i32 [ 0, %entry ], [ %next, %loop ]
              %word = getelementptr i32, ptr @words, i32 %i
              store i32 0, ptr %word
              %next = add i32 %i, 1
              %continues = icmp slt i32 %next, 1000
              br i1 %continues, label %loop, label %done
        done: ret void }""".replace("NAME", name))
    assert ("llvm.memset" in weft("-O1", "--emit=ir", path).checked().stdout) == has_call


@pytest.mark.parametrize("attributes, has_table", [
    ("", True), ("nounwind", False), ("nounwind uwtable(sync)", True)])
def test_a_function_that_may_unwind_has_an_unwind_table(attributes, has_table, weft, write):
    path = write("unwind.ll", f"define void @f(ptr %p) {attributes} {{ call void %p() ret void }}")
    assert (".cfi_startproc" in weft("-S", "-o", "-", path).checked().stdout) == has_table


# ---- Dumps ----

@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("name", ["guarded_shift", "alloca_aligned_16", "alloca_aligned_32",
                                  "function_alignment", "unaligned_accesses"])
def test_llvm_gives_a_dump_the_same_meaning(name, level, weft, require, write, tmp_path):
    case = get_case(name)
    dump = write("dump.ll", weft(level, "--emit=ir", case.source).checked().output)
    assert weft("--emit=ir", dump).checked().output == dump.read_bytes()
    run([require("clang-22"), f"--target={X86_64.triple}", "-O2", "-w", "-static", dump,
         "-o", tmp_path / "program"]).checked()
    case.check(X86_64.run([tmp_path / "program"]))


@pytest.mark.parametrize("instruction, is_frozen", [
    ("shl i32 %a, %n", True), ("ashr i32 %a, 32", True), ("fptosi float %f to i32", True),
    ("fptoui float %f to i32", True), ("add i32 %a, undef", True),
    ("lshr i32 %a, 31", False), ("shl i32 %a, %masked", False), ("add nsw i32 %a, %n", False),
])
def test_a_dump_freezes_what_may_be_poison(instruction, is_frozen, weft, write):
    path = write("freeze.ll", "define i32 @f(i32 %a, i32 %n, float %f) {\n"
                 f"%masked = and i32 %n, 31\n%x = {instruction}\nret i32 %x }}")
    text = weft("--emit=ir", path).checked().stdout
    assert ("%x.frozen = freeze i32 %x\n  ret i32 %x.frozen" in text) == is_frozen
    assert weft("--emit=ir", write("dump.ll", text)).checked().stdout == text


def test_a_dump_freezes_phis_of_undef_after_the_last_phi(weft, require, write, tmp_path):
    path = write("phis.ll", """define i32 @f(i1 %c) {
        entry: br label %loop
        loop: %x = phi i32 [ undef, %entry ], [ %y, %loop ]
              %y = phi i32 [ undef, %entry ], [ %x, %loop ]
              br i1 %c, label %loop, label %done
        done: ret i32 %x }""")
    dump = write("dump.ll", weft("--emit=ir", path).checked().output)
    assert dump.read_text().count("= freeze") == 2 and "ret i32 %x.frozen" in dump.read_text()
    assert weft("--emit=ir", dump).checked().output == dump.read_bytes()
    run([require("llvm-as-22"), dump, "-o", tmp_path / "dump.bc"]).checked()


def test_a_dump_freezes_a_test_that_was_hoisted(weft, write):
    """Unswitching tests flags[1] before the loop, though it may never have been written."""
    source = write("hoisted.sy", """int main() {
        int flags[2], n = getarray(flags), is_set = flags[1] > 0, i = 0, sum = 0;
        while (i < n) { if (i > 100) { if (is_set) sum = sum * 3 + i; } i = i + 1; }
        return sum; }""")
    text = weft("-w", "--passes=mem2reg,cleanup,loop-canonical,cleanup,unswitch", "--emit=ir",
                source).checked().stdout
    condition, = re.findall(r"br i1 (%\S+),.*!weft.speculative", text)
    assert f"{condition} = freeze i1" in text


def test_a_dump_keeps_signext_where_c_relies_on_it(weft, write):
    path = write("extended.ll", "define signext i32 @f(ptr %p) {\n"
                 "%r = call signext i32 %p(i32 signext 1)\nret i32 %r }")
    text = weft("--emit=ir", path).checked().stdout
    assert "define signext i32 @f" in text and "%p(i32 signext 1)" in text


# ---- The target triple ----

def test_the_triple_selects_the_target(target, weft, require, tmp_path):
    """`struct stat` has a different layout on each target."""
    source, binary = tmp_path / "stat.ll", tmp_path / "stat.wir"
    run([require("clang-22"), f"--target={target.triple}", "-S", "-emit-llvm",
         DIRECTORY / "stat.c", "-o", source]).checked()
    weft("--emit=ir-binary", source, "-o", binary).checked()
    other = X86_64 if target == RISCV64 else RISCV64
    for path, location in [(source, f"{source}:4:"), (binary, f"{binary}: ")]:
        assert weft("--run", path).checked().stdout == "1\n"
        conflict = weft(f"--target={other.name}", "--run", path)
        assert conflict.status == 1 and conflict.stderr.startswith(location)
        assert f"conflicts with --target={other.name}" in conflict.stderr


def test_march_applies_to_the_triple(weft, write):
    path = write("x86.ll", 'target triple = "x86_64-pc-linux-gnu"\n')
    assert weft("-march=x86-64-v3", "-S", "-o", "-", path).status == 0
    assert weft("-march=rv64gc", "-S", "-o", "-", path).status == 2


def test_linked_modules_have_one_target(weft, write):
    neutral = write("neutral.ll", "")
    x86 = write("x86.ll", 'target triple = "x86_64-pc-linux-gnu"\n')
    riscv = write("riscv.ll", '\ntarget triple = "riscv64"\n')
    assert "x86_64-pc-linux-gnu" in weft("--emit=ir", neutral, x86).checked().stdout
    conflict = weft("--emit=ir", neutral, x86, riscv)
    assert conflict.status == 1 and conflict.stderr.startswith(f"{riscv}:2:")


# ---- Rejected ----

def with_attribute(attribute):
    return f"define void @f() #0 {{ ret void }}\nattributes #0 = {{ nounwind {attribute} }} ;!"


def with_module_flag(name, value):
    return f'!llvm.module.flags = !{{!0}}\n!0 = !{{i32 1, !"{name}", {value}}} ;!'


# The error is on the line that ends in ";!", and its message contains the name.
REJECTED = [
    *[(with_attribute(name), name) for name in [
        "ssp", "sspstrong", "sspreq", "safestack", "shadowcallstack", "naked", "strictfp",
        "noimplicitfloat", "null_pointer_is_valid", "speculative_load_hardening",
        "sanitize_address", "fn_ret_thunk_extern", "not_yet_invented"]],
    *[(with_attribute(f'"{key}"="{value}"'), key) for key, value in [
        ("probe-stack", "__probe"), ("patchable-function-entry", "2"), ("no-jump-tables", "true"),
        ("disable-tail-calls", "true"), ("use-soft-float", "true"), ("interrupt", "machine"),
        ("zero-call-used-regs", "all"), ("denormal-fp-math", "preserve-sign"),
        ("instrument-function-entry-inlined", "mcount")]],
    (with_attribute("alignstack=64"), "alignstack"),
    (with_attribute('"target-features"="+m,+reserve-x9"'), "+reserve-x9"),
    (with_attribute('"target-features"="+cx8,-sse"'), "-sse"),
    *[(f'target datalayout = "e-i64:64-{part}" ;!', f"'{part}'") for part in [
        "E", "i32:16", "f64:32:64", "a:64", "v256:128", "p:64:32", "p0:64:64:64:32", "S256", "m:o",
        "A5"]],
    ('target datalayout = "e-m:e" ;!', "i64:64"),
    *[(f'target triple = "{triple}" ;!', triple) for triple in [
        "mips64el-linux-gnu", "x86_64-pc-windows-msvc", "x86_64-apple-macosx14.0.0",
        "x86_64-linux-gnux32"]],
    (with_module_flag("cf-protection-branch", "i32 1"), "cf-protection-branch"),
    (with_module_flag("target-abi", '!"lp64"'), "target-abi"),
    (with_module_flag("Code Model", "i32 4"), "Code Model"),
    ('!llvm.dependent-libraries = !{!0} ;!\n!0 = !{!"m"}', "llvm.dependent-libraries"),
    ("$g = comdat largest ;!", "largest"),
    ("$g = comdat any\n@g = global i32 0, comdat ;!", "comdat"),
    ('@g = global i32 0, code_model "large" ;!', "code_model"),
    ('@g = global i32 0 #0\nattributes #0 = { "bss-section"=".x" } ;!', "bss-section"),
    ("@g = external global i8, !absolute_symbol !0 ;!", "absolute_symbol"),
    ("@g = common global i32 1 ;!", "common"),
    ('@g = global i32 1\n@"\\01g" = global i32 2 ;!', "already defined"),
    ("define void @f() !kcfi_type !0 { ret void } ;!", "kcfi_type"),
    ("define coldcc void @f() { ret void } ;!", "coldcc"),
    ("@p = global ptr @f\ndefine internal coldcc void @f() { ret void } ;!", "coldcc"),
    ("declare fastcc void @f(" + ", ".join(["i32"] * 9) + ") ;!", "fastcc"),
    *[(f"define void @f(ptr %p) {{\n{call} ;!\nret void }}", name) for call, name in [
        ("call coldcc void %p()", "coldcc"), ("notail call void %p()", "notail"),
        ("musttail call void %p(ptr %p)", "musttail"), ("call void %p() strictfp", "strictfp"),
        ('call void %p() [ "deopt"() ]', "operand bundle")]],
    ("define void @f(ptr %p) { call void %p() #0 ret void }\nattributes #0 = { returns_twice } ;!",
     "returns_twice"),
]


@pytest.mark.parametrize("text, name", REJECTED, ids=[name for _, name in REJECTED])
def test_rejected_by_name_and_line(text, name, weft, write):
    path = write("rejected.ll", text)
    line = text[:text.index(";!")].count("\n") + 1
    result = weft("--emit=ir", path)
    location, _, message = result.stderr.partition("\n")[0].partition(" error: ")
    assert result.status == 1 and location.startswith(f"{path}:{line}:") and name in message


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("size, is_within_limit", [(500_000_000, True), (500_000_001, False)])
def test_an_executable_has_2_gb_of_globals(size, is_within_limit, level, target, weft, write):
    path = write("large.ll", "@first = global [1500000000 x i8] zeroinitializer\n"
                 f"@second = global [{size} x i8] zeroinitializer\n"
                 "define i32 @main() { ret i32 42 }")
    result = weft(level, f"--target={target.name}", "--run", path)
    assert result.status == (42 if is_within_limit else 1)
    assert is_within_limit or result.stderr.startswith(f"{path}:2: error: with 'second', ")


@pytest.mark.parametrize("name, line, cause", [
    ("data_layout", 2, "'i64:32'"), ("hidden_with_probes", 3, "'sspreq'")])
def test_rejected_file(name, line, cause, weft):
    result = weft("--emit=ir", DIRECTORY / f"{name}.ll")
    assert result.status == 1 and f"{name}.ll:{line}:" in result.stderr and cause in result.stderr


@pytest.mark.parametrize("text", [
    with_attribute('"disable-tail-calls"="false" "no-builtin-abs" noredzone allocsize(0, 1)'),
    with_module_flag("cf-protection-branch", "i32 0"),
    'target datalayout = ""\ntarget triple = ""',
    "$f = comdat any\ndefine linkonce_odr void @f() comdat align 2 { ret void }",
    "define internal coldcc void @f() { call coldcc void @f() ret void }",
    "declare fastcc void @f(ptr captures(address, read_provenance), ptr dead_on_return)",
])
def test_what_requires_nothing_is_accepted(text, weft, write):
    weft("--emit=ir", write("accepted.ll", text)).checked()

"""LLVM 22 accepts the IR after every pass, and computes the same from it."""

import re
from pathlib import Path

import pytest

from tools.harness import peers
from tools.harness.cases import Case, find_cases
from tools.harness.process import Failure, run
from tools.harness.targets import ROOT, RUNTIME_SOURCE, X86_64

CASES = find_cases([ROOT / "tests" / "programs"])
ALL_OPCODES = Case(Path(__file__).with_name("samples") / "format1.ll")
MAX_DUMP_BYTES = 100_000  # LLVM takes seconds over the few that are larger


def get_case_name(case):
    return case.name


@pytest.fixture(scope="module")
def runtime(tmp_path_factory):
    directory = tmp_path_factory.mktemp("runtime")
    return lambda target: peers.compile_c(RUNTIME_SOURCE, target, directory)


@pytest.fixture
def check_with_clang(require, runtime, write):
    def check(text, case, target, level):
        source = write("module.ll", text)
        program = source.with_suffix("")
        run([require("clang-22"), f"--target={target.triple}", *target.architecture_flags,
             level, "-w", "-ffp-contract=off", "-static", source, runtime(target), "-lm",
             "-o", program]).checked()
        case.check(target.run([program], case.stdin))
    return check


def get_dumps_after_each_pass(weft, case):
    """Pairs of a pass's name and the module that it left, for the passes that changed it."""
    result = weft("-w", "-O1", "--target=x86_64", "--print-after=all", "--emit=ir",
                  case.source).checked()
    parts = re.split(r"^; ---- after (\S+) ----\n", result.stderr, flags=re.MULTILINE)
    assert len(parts) > 1
    return list(zip(parts[1::2], parts[2::2]))


@pytest.mark.parametrize("case", [*CASES, ALL_OPCODES], ids=get_case_name)
def test_llvm_accepts_the_ir_after_every_pass(case, weft, require, write):
    """One run of llvm-link reads them all: its first option makes it verify each file, and its
    second lets their definitions conflict."""
    dumps = get_dumps_after_each_pass(weft, case)
    files = [write(f"{number}-{name}.ll", text) for number, (name, text) in enumerate(dumps)]
    run([require("llvm-link-22"), "--disable-debug-info-type-map", "--only-needed",
         *files]).checked()


def test_weft_reads_a_dump_as_llvm_respells_it(configuration, weft, require, write):
    """LLVM 22 replaces `nocapture` and the alignment argument of masked accesses."""
    source = write("masked.ll", """
        @cells = global [2 x i32] [i32 1, i32 2]
        declare void @putarray(i32, ptr nocapture) nocallback memory(argmem: read)
        define i32 @main() {
          %v = call <2 x i32> @llvm.masked.load.v2i32.p0(
              ptr @cells, i32 4, <2 x i1> <i1 false, i1 true>, <2 x i32> splat (i32 7))
          call void @llvm.masked.store.v2i32.p0(
              <2 x i32> %v, ptr @cells, i32 4, <2 x i1> <i1 true, i1 false>)
          call void @putarray(i32 2, ptr @cells)
          ret i32 0
        }""")
    dump = weft("--emit=ir", source).checked().output
    text = run([require("opt-22"), "-S"], stdin=dump).checked().stdout
    assert "captures(none)" in text and "ptr align 4 @cells" in text
    assert configuration.run(write("respelled.ll", text)).checked().stdout == "2: 7 2\n"


@pytest.mark.parametrize("case", [*CASES[::16], ALL_OPCODES], ids=get_case_name)
def test_llvm_computes_the_same_after_every_pass(case, weft, check_with_clang):
    last_of_each_pass = dict(get_dumps_after_each_pass(weft, case))
    for name, text in last_of_each_pass.items():
        try:
            check_with_clang(text, case, X86_64, "-O0")
        except Failure as failure:
            pytest.fail(f"after {name}: {failure}", pytrace=False)


@pytest.mark.parametrize("case", [*CASES[::2], ALL_OPCODES], ids=get_case_name)
def test_llvm_optimises_the_final_ir_to_the_same_program(case, target, weft, check_with_clang):
    text = weft("-w", "-O1", f"--target={target.name}", "--emit=ir", case.source).checked().output
    check_with_clang(text, case, target, "-O2" if len(text) < MAX_DUMP_BYTES else "-O0")

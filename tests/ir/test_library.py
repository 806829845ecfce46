"""libweft.a, used as its users do: the examples, its exports, misuse, and the verifier."""

import functools
import re
import signal
from pathlib import Path

import pytest

from tools.harness import compiler
from tools.harness.process import run
from tools.harness.targets import ROOT

EXAMPLES = ROOT / "examples"
DIRECTORY = Path(__file__).parent


@pytest.fixture(scope="module")
def link_public(link_with_library):
    return functools.cache(functools.partial(link_with_library, public_only=True))


def test_build_loop(link_public, target, write):
    result = run([link_public(EXAMPLES / "build_loop.c"), target.name]).checked()
    assert "phi i32" in result.stderr
    caller = write("caller.c",
                   "int factorial(int); int main(void) { return factorial(5) + factorial(0); }")
    program = caller.with_suffix("")
    run([target.tool("gcc"), "-static", caller, write("factorial.s", result.output), "-o",
         program]).checked()
    assert target.run([program]).status == 121


def test_count_calls(link_public, write):
    source = write("fibonacci.sy", """
        int unused() { return 0; }
        int fibonacci(int n) { if (n < 2) return n; return fibonacci(n - 1) + fibonacci(n - 2); }
        int main() { return fibonacci(10); }""")
    result = run([link_public(EXAMPLES / "count_calls.c"), source])
    assert (result.status,
            result.stdout) == (55, "unused: 0 calls\nfibonacci: 177 calls\nmain: 1 calls\n")


def test_a_program_may_define_internal_names(link_public):
    assert run([link_public(DIRECTORY / "own_names.c")]).status == 42


def test_the_exports_are_exactly_the_public_declarations(tmp_path):
    """GCC's -aux-info lists the declared functions, independently of the Makefile's pattern."""
    symbols = run(["nm", "--extern-only", "--defined-only", "--format=just-symbols",
                   compiler.WEFT.with_name("libweft.a")]).checked().stdout.split()
    symbols = [name for name in symbols if not name.startswith("__")]  # a sanitiser's
    headers = re.findall(r"`((?:ir|opt|frontend|backend)/\S+\.h)`", "".join(re.findall(
        r"^\|.*", (ROOT / "docs" / "ir.md").read_text().split("## The library")[1], re.MULTILINE)))
    includes = "".join(f'#include "{header}"\n' for header in headers)
    listing = tmp_path / "declarations"
    run(["gcc", "-std=c23", "-I.", "-fsyntax-only", "-aux-info", listing, "-x", "c", "-"],
        stdin=includes, cwd=ROOT).checked()
    functions = re.findall(r"^/\* [^/].*\*/ extern [^(]*?(\w+) \(", listing.read_text(),
                           re.MULTILINE)
    variables = ["OPCODE_INFO", "PASSES", "PASS_COUNT", "SEQUENCES", "SEQUENCE_COUNT", *(
        f"type_{name}" for name in "void i1 i8 i16 i32 i64 float double pointer".split())]
    assert "passes_run" in functions and sorted(symbols) == sorted({*functions, *variables})


@pytest.mark.parametrize("call, function, parameter", [
    ("null_costs", "passes_run", "options->target"),
    ("null_options", "passes_run", "options"),
    ("unknown_disabled_pass", "passes_run", "options->disabled"),
    ("pass_without_function", "passes_run", "passes.items[0]"),
    ("null_names", "passes_named", "names"),
    ("unknown_target", "target_costs", "target"),
    ("null_target", "backend_compile", "options->target"),
    ("null_source", "frontend_compile", "source"),
    ("null_diagnostics", "module_read_text", "diagnostics"),
    ("null_module", "module_interpret", "module"),
    ("null_buffer", "module_print", "out"),
    ("self_link", "module_link", "other"),
    ("scalar_signature", "function_create", "signature"),
    ("builder_in_declaration", "builder_at_start", "block"),
    ("loops_of_declaration", "function_get_order", "function"),
])
def test_misuse_names_the_parameter(call, function, parameter, link_public):
    result = run([link_public(DIRECTORY / "misuse.c"), call])
    assert result.status == -signal.SIGABRT
    assert result.stderr.startswith(f"weft: invalid argument to {function}: '{parameter}' ")


@pytest.fixture(scope="module")
def verifier_errors(link_public):
    output = run([link_public(DIRECTORY / "corrupt_ir.c")]).checked().stdout
    return dict(part.split(":", 1) for part in output.split("== ")[1:])


@pytest.mark.parametrize("corruption, expected", [
    ("nothing", "valid"),
    ("erase_terminator", "does not end in a terminator"),
    ("add_extra_edge", "successors do not match its terminator"),
    ("misnumber_edge", "recorded at only one end"),
    ("drop_phi_operand", "number of operands is wrong"),
    ("bypass_use_list", "not in its value's list of uses"),
    ("use_erased_value", "%<erased>"),
    ("use_foreign_parameter", "belongs to another function"),
    ("misplace_phi", "a phi must come before"),
    ("sink_alloca", "must be in the entry block"),
    ("duplicate_id", "not unique"),
    ("overlap_data", "the data overlap"),
])
def test_the_verifier_reports_corruption(corruption, expected, verifier_errors):
    assert expected in verifier_errors[corruption]

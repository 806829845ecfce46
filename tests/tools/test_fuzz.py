"""A quick, seeded run of the fuzzer, and tests of the fuzzer itself."""

import random
import re
import shlex
import sys

import pytest

from tools.fuzz.batch import BatchRunner, describe_mismatch
from tools.fuzz.campaign import Plan, check_seeds
from tools.fuzz.coverage import count_changed_programs
from tools.fuzz.inputs import find_corpus, generate_input, generate_mutant
from tools.fuzz.mutation import initialise_arrays, mutate_source
from tools.fuzz.pass_lists import generate_pass_list, list_passes
from tools.fuzz.reducer import reduce_source
from tools.generator.program import generate_program
from tools.harness.cases import Case
from tools.harness.compiler import INTERPRETER, OPTIMISED, UNOPTIMISED, WEFT
from tools.harness.process import run
from tools.harness.targets import ROOT


def assert_no_mismatch(result):
    assert not result.mismatches, "\n".join(
        f"seed {mismatch.program.seed}, {mismatch.configuration}: {mismatch.description}"
        for mismatch in result.mismatches)


def run_fuzzer(*arguments, compiler=WEFT):
    return run([sys.executable, "-m", "tools.fuzz", *arguments], cwd=ROOT,
               env={"WEFT": str(compiler)})


def write_compiler(path, script):
    path.write_text(script.format(weft=shlex.quote(str(WEFT))))
    path.chmod(0o755)
    return path


@pytest.mark.parametrize("first", range(0, 100, 25))
def test_random_programs_agree_everywhere(tmp_path, first):
    result = check_seeds(BatchRunner(tmp_path), range(first, first + 25), Plan())
    assert_no_mismatch(result)
    assert result.checked_count == 25


@pytest.mark.parametrize("directories", [[], ["loops", "arithmetic"]], ids=["generated", "corpus"])
def test_mutants_agree_everywhere(tmp_path, directories):
    paths = [ROOT / "tests" / "programs" / name for name in directories]
    plan = Plan(corpora=[find_corpus(paths) if paths else []])
    result = check_seeds(BatchRunner(tmp_path), range(12), plan)
    assert_no_mismatch(result)
    assert result.checked_count >= 6


def test_random_programs_reach_every_pass(tmp_path):
    unreached = set(list_passes())
    assert "mem2reg" in unreached
    for first in range(0, 2000, 50):
        cases = [generate_input(seed).write(tmp_path) for seed in range(first, first + 50)]
        unreached -= set(count_changed_programs(cases))
        if not unreached:
            break
    assert not unreached, "extend tools/generator with programs that these passes change"


@pytest.mark.parametrize("configuration", OPTIMISED, ids=lambda configuration: configuration.name)
def test_the_same_input_gives_the_same_bytes(weft, configuration):
    for seed in range(20):
        # The second run has its addresses moved, and new memory filled with other bytes.
        first, second = (
            weft(*configuration.options, "-fparallel", "-S", "-", "-o", "-",
                 stdin=generate_program(seed).source, env=env).checked().output
            for env in ({}, {"MALLOC_PERTURB_": "165", "MALLOC_MMAP_THRESHOLD_": "4096"}))
        assert first == second, f"seed {seed}"


def test_a_seed_gives_the_same_program_in_every_process(tmp_path):
    run([sys.executable, "-m", "tools.generator", "7", tmp_path / "seven"], cwd=ROOT).checked()
    source = (tmp_path / "seven.sy").read_text()
    assert source == generate_program(7).source != generate_program(8).source


def test_one_bad_program_does_not_fail_its_batch(tmp_path):
    bodies = ["putint(5); return 3;", "return 9 / getint();", "return undeclared;", "return 4;"]
    cases = [Case(tmp_path / f"case{index}.sy") for index in range(len(bodies))]
    for case, body in zip(cases, bodies):
        case.source.write_text(f"int main() {{ {body} }}")
    runner = BatchRunner(tmp_path)
    for outcomes in (runner.run_jobs([(case, UNOPTIMISED[1]) for case in cases]),
                     runner.run_with_gcc(cases)):
        assert [outcome.transcript for outcome in outcomes] == [b"5\n3\n", b"", b"", b"4\n"]
        assert "SIGFPE" in outcomes[1].error and "undeclared" in outcomes[2].error


def test_the_reducer_removes_statements_blocks_and_operands():
    source = ("int unused() {\n    return 2;\n}\nint main() {\n    if (a) {\n"
              "        x = (y + (z % 7) * 3);\n    }\n    return 0;\n}\n")
    reduced = reduce_source(source, lambda text: "z % 7" in text and "main" in text)
    assert reduced == "int main() {\n    x = z % 7;\n}\n"


# Acts as a compiler whose third pass turns each "* 31" into "* 33".
FAULTY_COMPILER = """#!/bin/sh
case " $* " in *" --bisect="[012]" "* | *" -O0 "* | *" - "*) exec {weft} "$@" ;; esac
for word; do
    shift
    case $word in *.sy) sed 's/[*] 31/* 33/' "$word" > "$0.sy"; word=$0.sy ;; esac
    set -- "$@" "$word"
done
exec {weft} "$@"
"""


def test_a_mismatch_is_attributed_to_its_pass_and_reduced(weft, tmp_path):
    faulty, source = write_compiler(tmp_path / "weft", FAULTY_COMPILER), tmp_path / "hash.sy"
    source.write_text("int main() {\n    int x = 5;\n    putint(x + 1);\n    if (x) {\n"
                      "        putint((x * 31) - (x / 2));\n    }\n    return 0;\n}\n")
    third = re.search(r"was 3 \((.*)\)", weft("-O1", "--bisect=3", "--emit=ir", source).stderr)[1]

    result = run_fuzzer("--file", source, compiler=faulty)
    assert result.status == 1 and f"Failure in {third}\n" in result.stdout
    reduced = (tmp_path / "fuzz" / "hash-reduced.sy").read_text()
    assert reduced == "int main() {\n    int x = 5;\n    putint(x * 31);\n}\n"


# Acts as a compiler that turns "* 31" into "* 33" if --passes runs gvn and, later, dce.
ORDER_DEPENDENT_COMPILER = """#!/bin/sh
passes=$(echo " $* " | sed -n 's/.* --passes=\\([^ ]*\\).*/\\1/p')
count=$(echo " $* " | sed -n 's/.* --bisect=\\([0-9]*\\).*/\\1/p')
case ,$(echo "$passes" | cut -d, -f"1-$count"), in *,gvn*,dce,*) ;; *) exec {weft} "$@" ;; esac
for word; do
    shift
    case $word in *.sy) sed 's/[*] 31/* 33/' "$word" > "$0.sy"; word=$0.sy ;; esac
    set -- "$@" "$word"
done
exec {weft} "$@"
"""


def test_a_random_pass_list_is_reduced_and_reported(tmp_path):
    faulty = write_compiler(tmp_path / "weft", ORDER_DEPENDENT_COMPILER)
    source = tmp_path / "hash.sy"
    source.write_text("int main() {\n    putint(5 * 31);\n}\n")
    result = run_fuzzer("--file", source, "--only", "interpreter-random-passes", compiler=faulty)
    assert result.status == 1 and "Failure in dce\n" in result.stdout
    assert " --passes=gvn,dce " in result.stdout


def test_random_pass_lists_are_seeded_and_use_every_pass():
    assert generate_pass_list(1) == generate_pass_list(1) != generate_pass_list(2)
    assert {name for seed in range(50) for name in generate_pass_list(seed)} == set(list_passes())


def test_analyses_are_checked_on_alternating_targets():
    for seed, target in enumerate(("riscv64", "x86_64")):
        checking = [each.options for each in Plan().get_configurations(generate_input(seed))
                    if "--check-analyses" in each.options]
        assert len(checking) == 1 and f"--target={target}" in checking[0]


def test_a_runtime_error_never_agrees(tmp_path):
    runner = BatchRunner(tmp_path)
    stopped, returned = Case(tmp_path / "stopped.sy"), Case(tmp_path / "returned.sy")
    stopped.source.write_text("int zero; int main() { starttime(); stoptime(); return 1 / zero; }")
    returned.source.write_text("int main() { starttime(); stoptime(); return 70; }")
    error, success = (runner.run_one(case, INTERPRETER) for case in (stopped, returned))
    for expected, actual in ((error, error), (success, error), (error, success)):
        assert "status 70" in describe_mismatch(expected, actual)
    assert not describe_mismatch(success, success)


def test_generated_programs_call_timers_directly_and_through_helpers():
    mains = "".join(generate_program(seed).source.partition("int main")[2] for seed in range(60))
    for call in ("starttime();", "stoptime();", "begin_region();", "end_region();"):
        assert call in mains


def test_mutation_is_seeded_and_changes_the_program():
    source = generate_program(3).source
    mutants = [mutate_source(source, random.Random(seed)) for seed in (0, 0, 1, 2)]
    assert mutants[0] == mutants[1] and len(set(mutants)) == 3


def test_mutants_initialise_their_arrays():
    source = ("int f(int p[], tensor int q[][2], int r) { int a[2], n = p[1], b[p[0]][3], "
              "c[2] = {p[0], p[1]}; g(a[0], a[1]); return a[0]; }")
    expected = source.replace("int a[2]", "int a[2] = {}").replace("[3]", "[3] = {}")
    assert initialise_arrays(source) == expected


@pytest.mark.parametrize("statement", ['putf("%d", 1 / 0);', 'while (1) putf("");', 'putf("'],
                         ids=["undefined", "non-terminating", "invalid"])
def test_unusable_mutants_are_discarded(tmp_path, statement):
    parent = Case(tmp_path / "parent.sy")
    # A line with a string is never mutated.
    parent.source.write_text(f"int main() {{ {statement}\n    return 1 + 2;\n}}\n")
    assert generate_mutant(BatchRunner(tmp_path), 0, [parent]) is None

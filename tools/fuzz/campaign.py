"""Checks a range of seeds: every configuration must print what the reference prints."""

from collections.abc import Sequence
from dataclasses import dataclass

from tools.fuzz.batch import BatchRunner, Outcome, describe_mismatch
from tools.fuzz.configurations import get_default_names, make_configuration
from tools.fuzz.inputs import FuzzInput, generate_input, generate_mutant
from tools.harness.cases import Case
from tools.harness.compiler import INTERPRETER, UNOPTIMISED, Configuration


@dataclass(frozen=True)
class Plan:
    # If any are selected, only those configurations run, and the interpreter is the reference.
    selected_names: Sequence[str] = ()
    flags: Sequence[str] = ()
    # Seeds use these round-robin. None stands for a generated program, an empty corpus for a
    # mutant of a generated program, and any other corpus for a mutant of one of its cases.
    corpora: Sequence[Sequence[Case] | None] = (None,)

    def make_input(self, runner: BatchRunner, seed: int) -> FuzzInput | None:
        corpus = self.corpora[seed % len(self.corpora)]
        return generate_input(seed) if corpus is None else generate_mutant(runner, seed, corpus)

    def make_configuration(self, name: str, seed: int) -> Configuration:
        configuration = make_configuration(name, seed)
        return INTERPRETER if name == INTERPRETER.name else configuration.with_flags(*self.flags)

    def get_configurations(self, program: FuzzInput) -> list[Configuration]:
        names = self.selected_names or get_default_names(program.seed, program.is_large)
        return [self.make_configuration(name, program.seed) for name in names
                if not (program.interpreted and name == INTERPRETER.name)]


@dataclass(frozen=True)
class Mismatch:
    program: FuzzInput
    configuration: Configuration | None  # None if the reference itself failed
    expected: Outcome
    description: str


@dataclass(frozen=True)
class BatchResult:
    checked_count: int
    discarded_count: int  # seeds that gave no valid mutant
    mismatches: list[Mismatch]  # the first of each program that has one


def run_references(runner: BatchRunner, programs: dict[Case, FuzzInput],
                   plan: Plan) -> dict[Case, Outcome]:
    outcomes = {case: program.interpreted for case, program in programs.items()
                if program.interpreted}
    cases = [case for case in programs if case not in outcomes]
    outcomes.update(zip(cases, runner.run_jobs([(case, INTERPRETER) for case in cases])
                        if plan.selected_names else runner.run_with_gcc(cases)))
    return outcomes


def overflows_stack(runner: BatchRunner, case: Case) -> bool:
    """Whether a mutant crashes on every target even at -O0. The interpreter's stack is larger."""
    outcomes = runner.run_jobs([(case, configuration) for configuration in UNOPTIMISED])
    return all("SIGSEGV" in outcome.error for outcome in outcomes)


def check_seeds(runner: BatchRunner, seeds: range, plan: Plan) -> BatchResult:
    programs = {program.write(runner.directory): program
                for seed in seeds if (program := plan.make_input(runner, seed))}
    expected = run_references(runner, programs, plan)
    mismatches = {case: Mismatch(programs[case], None, outcome, outcome.error)
                  for case, outcome in expected.items() if outcome.error}
    jobs = [(case, configuration) for case, program in programs.items() if case not in mismatches
            for configuration in plan.get_configurations(program)]
    for (case, configuration), actual in zip(jobs, runner.run_jobs(jobs)):
        if description := describe_mismatch(expected[case], actual):
            mismatches.setdefault(
                case, Mismatch(programs[case], configuration, expected[case], description))
    valid_cases = [case for case, program in programs.items() if not (
        case in mismatches and program.interpreted and overflows_stack(runner, case))]
    for case in programs:
        case.source.unlink()
        case.input_file.unlink()
        case.profile_file.unlink(missing_ok=True)
    return BatchResult(len(valid_cases), len(seeds) - len(valid_cases),
                       [mismatches[case] for case in valid_cases if case in mismatches])

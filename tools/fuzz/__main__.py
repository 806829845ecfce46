"""Compares GCC, the interpreter and both targets at both levels on random programs.

On a mismatch it names the first pass that fails and saves a reduced program.
"""

import argparse
import functools
import multiprocessing
import os
import random
import sys
import textwrap
import time
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from tools.fuzz import configurations
from tools.fuzz.batch import BatchRunner, Outcome, describe_mismatch
from tools.fuzz.campaign import BatchResult, Mismatch, Plan, check_seeds
from tools.fuzz.coverage import count_changed_programs
from tools.fuzz.diagnosis import Diagnosis, diagnose_mismatch, find_required_passes
from tools.fuzz.inputs import find_corpus, generate_input
from tools.fuzz.pass_lists import list_passes
from tools.fuzz.reduced_case import reduce_pass_list, save_reduced_case
from tools.harness.cases import Case
from tools.harness.compiler import INTERPRETER, WEFT
from tools.harness.console import run_tool, show_progress, show_table
from tools.harness.process import Failure
from tools.harness.targets import ROOT, TARGETS

BATCH_SIZE = 50
MAX_MISMATCHES = 25
# By default two seeds in each period are mutants. It is coprime to the number of targets and of
# round-robin configurations, so that mutants meet all of them.
MUTANT_PERIOD = 17


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python3 -m tools.fuzz", description=__doc__)
    add = parser.add_argument
    add("--count", type=int, default=1000, help="the number of programs (default 1000)")
    add("--seed", type=int, help="the first program's seed (default: a random one)")
    add("--jobs", type=int, default=len(os.sched_getaffinity(0)), help="the number of processes")
    add("--only", action="append", default=[], choices=configurations.NAMES,
        metavar="CONFIGURATION", help="faster: compare only this with the interpreter; may be "
        "repeated; one of " + ", ".join(configurations.NAMES))
    add("--mutate", nargs="*", type=Path, metavar="PATH", help="check only mutants, of the "
        "programs in these files or directories (default: test programs and generated ones)")
    add("--flags", default="", help="more options for weft, as in --flags=-fparallel")
    add("--no-reduce", action="store_true", help="name the failing passes, but reduce nothing")
    add("--output", type=Path, default=WEFT.parent / "fuzz",
        help="the directory for failing and reduced programs")
    add("--coverage", action="store_true", help="only count the programs that each pass changes")
    add("--file", type=Path, help="check this program instead of random ones")
    return parser.parse_args()


def make_plan(arguments: argparse.Namespace) -> Plan:
    plan = Plan(arguments.only, arguments.flags.split())
    if arguments.mutate:
        return replace(plan, corpora=[find_corpus(arguments.mutate)])
    test_programs = find_corpus([ROOT / "tests" / "programs"])
    if arguments.mutate is not None:
        return replace(plan, corpora=[test_programs, test_programs, []])
    return replace(plan, corpora=[*[None] * (MUTANT_PERIOD - 2), test_programs, []])


def check_batch(scratch: Path, plan: Plan, seeds: range) -> BatchResult:
    directory = scratch / str(os.getpid())
    directory.mkdir(exist_ok=True)
    return check_seeds(BatchRunner(directory), seeds, plan)


def run_campaign(scratch: Path, plan: Plan, seeds: range, job_count: int) -> list[Mismatch]:
    batches = [seeds[index:index + BATCH_SIZE] for index in range(0, len(seeds), BATCH_SIZE)]
    checked_count, discarded_count, mismatches, start = 0, 0, [], time.perf_counter()
    with multiprocessing.Pool(job_count) as pool:
        for result in pool.imap(functools.partial(check_batch, scratch, plan), batches):
            checked_count += result.checked_count
            discarded_count += result.discarded_count
            mismatches += result.mismatches
            show_progress(f"{checked_count + discarded_count} of {len(seeds)} seeds, "
                          f"{len(mismatches)} mismatches")
            if len(mismatches) >= MAX_MISMATCHES:
                break
    show_progress("")
    print(f"Seeds {seeds.start} to {seeds.start + checked_count + discarded_count - 1}: "
          f"{checked_count - len(mismatches)} programs agree and {len(mismatches)} do not, "
          f"in {time.perf_counter() - start:.0f} s")
    if discarded_count:
        print(f"{discarded_count} seeds gave no mutant that is valid, defined and terminates")
    if discarded_count and not checked_count:
        raise Failure("no program was checked; the programs to mutate need small inputs")
    return mismatches


def report_failure(runner: BatchRunner, case: Case, diagnosis: Diagnosis,
                   arguments: argparse.Namespace) -> None:
    print(textwrap.indent(diagnosis.description, "    "), flush=True)
    if arguments.no_reduce or not diagnosis.description:
        print(f"    {diagnosis.configuration.command_line(case)}", flush=True)
        return
    show_progress("reducing")
    saved = save_reduced_case(runner, case, diagnosis.configuration,
                              arguments.output / f"{case.name}-reduced.sy")
    expected = Outcome(saved.expected_file.read_bytes())
    configuration = reduce_pass_list(runner, saved, diagnosis.configuration, expected)
    required = find_required_passes(runner, saved, replace(diagnosis, configuration=configuration),
                                    expected)
    show_progress("")
    if required:
        print(f"    the failure also requires each of: {', '.join(required)}")
    print(f"    reduced to {len(saved.source.read_bytes().splitlines())} lines, with the expected "
          f"output in {os.path.relpath(saved.expected_file)}:\n"
          f"    {configuration.command_line(saved)}", flush=True)


def report_mismatches(runner: BatchRunner, mismatches: list[Mismatch],
                      arguments: argparse.Namespace) -> None:
    """Groups `mismatches` by failing component, and reduces the shortest program of each group."""
    groups: dict[str, list[tuple[Case, Diagnosis]]] = defaultdict(list)
    arguments.output.mkdir(parents=True, exist_ok=True)
    for mismatch in mismatches[:MAX_MISMATCHES]:
        case = mismatch.program.write(arguments.output)
        if mismatch.configuration is None:
            print(f"\nThe reference fails on {case.source}: {mismatch.description}")
            continue
        diagnosis = diagnose_mismatch(runner, case, mismatch.configuration, mismatch.expected)
        if not diagnosis.description:
            print(f"\nThis failure of {case.source} does not recur: {mismatch.description}")
            continue
        groups[diagnosis.component].append((case, diagnosis))
    for component, group in groups.items():
        group.sort(key=lambda member: member[0].source.stat().st_size)
        print(f"\nFailure in {component} ({', '.join(case.name for case, _ in group)})")
        report_failure(runner, *group[0], arguments)


def check_file(runner: BatchRunner, arguments: argparse.Namespace) -> int:
    case, plan = Case(arguments.file), Plan(flags=arguments.flags.split())
    expected = runner.run_one(case, INTERPRETER)
    if expected.error:
        raise Failure(f"{case.source} does not run in the interpreter: {expected.error}")
    # Consecutive seeds cover each target.
    seeds = [(arguments.seed or 0) + offset for offset in range(len(TARGETS))]
    for configuration in dict.fromkeys(plan.make_configuration(name, seed) for name in
                                       arguments.only or configurations.NAMES for seed in seeds):
        if describe_mismatch(expected, runner.run_one(case, configuration)):
            diagnosis = diagnose_mismatch(runner, case, configuration, expected)
            print(f"Failure in {diagnosis.component}")
            report_failure(runner, case, diagnosis, arguments)
            return 1
    print("Every configuration agrees with the interpreter")
    return 0


def show_coverage(scratch: Path, seeds: range) -> int:
    counts = count_changed_programs(generate_input(seed).write(scratch) for seed in seeds)
    names = sorted(list_passes(), key=lambda name: counts[name])
    show_table(["pass", f"programs changed, of {len(seeds)}"],
               [[name, str(counts[name])] for name in names])
    return int(not counts[names[0]])


def main(scratch: Path) -> int:
    arguments = parse_arguments()
    if arguments.file:
        return check_file(BatchRunner(scratch, timeout=60), arguments)
    first_seed = random.randrange(10**9) if arguments.seed is None else arguments.seed
    seeds = range(first_seed, first_seed + arguments.count)
    if arguments.coverage:
        return show_coverage(scratch, seeds)
    mismatches = run_campaign(scratch, make_plan(arguments), seeds, arguments.jobs)
    if mismatches:
        report_mismatches(BatchRunner(scratch), mismatches, arguments)
    return int(bool(mismatches))


if __name__ == "__main__":
    sys.exit(run_tool(main))

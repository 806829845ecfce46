"""Compares this build of Weft with another revision: run time on both targets, and compile time."""

import argparse
import math
import os
import statistics
import sys
from dataclasses import dataclass
from pathlib import Path

from tools.bench import measure
from tools.bench.suite import add_case_options, can_be_emulated, measure_cases, select_cases
from tools.bench.table import RATIO_CAP, compute_geometric_mean
from tools.harness.cache import build_cached_file
from tools.harness.cases import Case
from tools.harness.compiler import WEFT, build_contest_program
from tools.harness.console import run_tool, show_progress, show_table
from tools.harness.process import Failure, run
from tools.harness.targets import RISCV64, ROOT, X86_64, Target
from tools.profiler.simulator import build_plugin

TITLES = {"riscv64": ("RISC-V, million cycles", 1e-6), "x86_64": ("x86-64, ms", 1e3),
          "compile": ("compile time, ms", 1e3)}
MIN_NOISE = 0.02
BUILD_TIMEOUT = 1800


@dataclass(frozen=True)
class Change:
    """Samples of one figure, before and after. A modelled figure has one exact sample."""

    before: list[float]
    after: list[float]
    is_exact: bool = False

    @property
    def ratio(self) -> float:
        return min(self.after) / min(self.before)

    @property
    def is_within_noise(self) -> bool:
        """The noise is how far a build's median sample is from its best."""
        noise = max(MIN_NOISE, *(statistics.median(samples) / min(samples) - 1
                                 for samples in (self.before, self.after)))
        return not self.is_exact and max(self.ratio, 1 / self.ratio) - 1 <= noise


def build_revision(revision: str) -> Path:
    """The compiler of that commit, built from an archive so that the work tree is untouched."""
    found = run(["git", "rev-parse", "--verify", "--quiet", "--end-of-options",
                 f"{revision}^{{commit}}"], cwd=ROOT)
    if found.status != 0:
        raise Failure(f"BASE must be a revision of this repository, but is '{revision}'")
    commit = found.stdout.strip()

    def build_compiler(output: Path) -> None:
        show_progress(f"Building {commit[:12]}")
        archive = run(["git", "archive", commit], cwd=ROOT).checked().output
        run(["tar", "-x"], archive, cwd=output.parent).checked()
        run(["make", f"-j{os.cpu_count()}", "build/weft"], cwd=output.parent,
            env={"MAKEFLAGS": ""}, timeout=BUILD_TIMEOUT).checked()
        (output.parent / "build" / "weft").rename(output)

    return build_cached_file(f"weft-{commit}", build_compiler)


def compare_run_time(arguments: argparse.Namespace, base: Path, target: Target, case: Case,
                     directory: Path) -> Change | None:
    """None if the assembly is unchanged."""
    programs = {"before": directory / "before", "after": directory / "after"}
    keys = [build_contest_program(compiler, case.source, target, arguments.flags, program)
            for compiler, program in zip((base, WEFT), programs.values())]
    if keys[0] == keys[1]:
        return None
    if target == X86_64:
        return Change(**measure.measure_seconds(programs, case, target, arguments.rounds),
                      is_exact=False)
    before, after = (measure.measure_cycles(program, case, target, key)
                     for program, key in zip(programs.values(), keys))
    return Change([before], [after], is_exact=True)


def compare_compile_time(arguments: argparse.Namespace, base: Path, case: Case,
                         directory: Path) -> Change:
    change = Change([], [])
    for _ in range(arguments.rounds):
        for compiler, samples in (base, change.before), (WEFT, change.after):
            command = measure.get_compile_command(compiler, case.source, directory)
            samples += measure.measure_command([*command, *arguments.flags], 1)
    return change


def show_changes(part: str, changes: list[tuple[Case, Change | None]]) -> None:
    title, scale = TITLES[part]
    changed = sorted(((case, change) for case, change in changes if change),
                     key=lambda item: -item[1].ratio)
    print()
    show_table([title, "before", "after", "change", ""], [
        [case.name, f"{min(change.before) * scale:.2f}", f"{min(change.after) * scale:.2f}",
         f"{change.ratio - 1:+.1%}", "(noise)" if change.is_within_noise else ""]
        for case, change in changed])
    if len(changed) < len(changes):
        print(f"Skipped {len(changes) - len(changed)} with unchanged assembly.")
    if ratios := [change.ratio if change else 1.0 for _, change in changes]:
        mean = compute_geometric_mean(ratios, math.inf if part == "compile" else RATIO_CAP)
        print(f"Over all {len(ratios)}: mean {mean - 1:+.1%}, "
              f"median {statistics.median(ratios) - 1:+.1%}", flush=True)


def compare_part(part: str, cases: list[Case], base: Path,
                 arguments: argparse.Namespace) -> list[Failure]:
    if part == "riscv64":
        build_plugin(RISCV64.emulator_name)
        cases = list(filter(can_be_emulated, cases))

    def compare_case(case: Case, directory: Path) -> Change | None:
        if part == "compile":
            return compare_compile_time(arguments, base, case, directory)
        target = RISCV64 if part == "riscv64" else X86_64
        return compare_run_time(arguments, base, target, case, directory)

    changes: list[tuple[Case, Change | None]] = []
    try:
        return measure_cases(cases, compare_case,
                             lambda case, change: changes.append((case, change)),
                             is_deterministic=part == "riscv64")
    finally:
        show_changes(part, changes)


def main(_scratch: Path) -> int:
    parser = argparse.ArgumentParser(prog="python3 -m tools.bench.compare", description=__doc__)
    parser.add_argument("base", metavar="BASE", help="a Git revision, such as HEAD or a tag")
    add_case_options(parser, list(TITLES))
    arguments = parser.parse_args()
    cases, base, failures = select_cases(arguments), build_revision(arguments.base), []
    for part in arguments.only or TITLES:
        try:
            failures += compare_part(part, cases, base, arguments)
        except Failure as failure:
            failures.append(Failure(f"no {part} table: {failure}"))
    for error in failures:
        print(f"\nerror: {error}", file=sys.stderr)
    return int(bool(failures))


if __name__ == "__main__":
    sys.exit(run_tool(main))

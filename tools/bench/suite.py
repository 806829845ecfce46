"""What the benchmark and the comparison share: choosing cases, and measuring each in turn."""

import argparse
import os
import shlex
import tempfile
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path
from typing import TypeVar

from tools.harness.cases import Case, find_cases
from tools.harness.console import show_progress
from tools.harness.process import Failure, interrupt_commands

PROGRAMS = Path(__file__).with_name("programs")
Measurement = TypeVar("Measurement")


def parse_round_count(text: str) -> int:
    if not text.isdigit() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"expected a positive integer, not '{text}'")
    return int(text)


def add_case_options(parser: argparse.ArgumentParser, parts: Sequence[str]) -> None:
    add = parser.add_argument
    add("--cases", action="append", type=Path, metavar="DIRECTORY",
        help="contest-format cases (or one file) to measure instead of Weft's own programs")
    add("--only", action="append", choices=parts, help="take only this part of the measurements")
    add("--rounds", type=parse_round_count, default=5,
        help="each native time is the best of this many (default 5)")
    add("--flags", type=shlex.split, default=[],
        help="more options for weft, as in --flags=-fparallel")


def select_cases(arguments: argparse.Namespace) -> list[Case]:
    return find_cases(arguments.cases or [PROGRAMS])


def can_be_emulated(case: Case) -> bool:
    return case.source.parent != PROGRAMS / "native"


def measure_cases(cases: list[Case], measure: Callable[[Case, Path], Measurement],
                  report: Callable[[Case, Measurement], None],
                  is_deterministic: bool) -> list[Failure]:
    """Calls `measure` with a scratch directory, and reports each result as it arrives. Only
    deterministic measurements run in parallel."""
    def measure_in_directory(case: Case) -> Measurement:
        with tempfile.TemporaryDirectory(prefix="weft-") as directory:
            return measure(case, Path(directory))

    failures = []
    with ThreadPoolExecutor(os.cpu_count() if is_deterministic else 1) as pool:
        try:
            futures = {pool.submit(measure_in_directory, case): case for case in cases}
            show_progress(f"[0/{len(cases)}]")
            for done_count, future in enumerate(as_completed(futures), 1):
                show_progress("")
                try:
                    report(futures[future], future.result())
                except Failure as failure:
                    failures.append(failure)
                show_progress(f"[{done_count}/{len(cases)}]")
        except BaseException:
            interrupt_commands()
            raise
        finally:
            show_progress("")
    return failures

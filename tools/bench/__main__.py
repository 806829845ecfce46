"""Compares Weft with GCC and Clang: run time on both targets, compile time, and large inputs."""

import argparse
import functools
import math
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from tools.bench import measure
from tools.bench.baselines import build_peer_programs
from tools.bench.shapes import SHAPES
from tools.bench.suite import add_case_options, can_be_emulated, measure_cases, select_cases
from tools.bench.table import TSV_HEADER, Table
from tools.harness.cases import Case
from tools.harness.compiler import WEFT, build_contest_program
from tools.harness.console import run_tool, show_row
from tools.harness.peers import BASELINES, Peer, write_plain_copy
from tools.harness.process import Failure
from tools.harness.targets import RISCV64, X86_64, Target
from tools.profiler.simulator import build_plugin

PARTS = ("riscv64", "x86_64", "compile", "shapes")
COMPILE_BASELINES = [Peer("gcc-O2", ("-O2",)), Peer("clang-O2", ("-O2",))]
Figures = dict[str, float]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python3 -m tools.bench", description=__doc__)
    add_case_options(parser, PARTS)
    add = parser.add_argument
    add("--tsv", type=argparse.FileType("w"), metavar="FILE", help="save every figure here")
    add("--chart", action="store_true", help="draw each table's speed-ups as bars")
    return parser.parse_args()


def measure_riscv64(arguments: argparse.Namespace, case: Case, directory: Path) -> Figures:
    program = directory / "weft"
    key = build_contest_program(WEFT, case.source, RISCV64, arguments.flags, program)
    figures: Figures = {"weft": measure.measure_cycles(program, case, RISCV64, key)}
    for name, path in build_peer_programs(case, RISCV64).items():
        figures[name] = measure.measure_cycles(path, case, RISCV64, path.name)
    return figures


def measure_x86_64(arguments: argparse.Namespace, case: Case, directory: Path) -> Figures:
    program = directory / "weft"
    build_contest_program(WEFT, case.source, X86_64, arguments.flags, program)
    measure.run_case(program, case, X86_64)
    programs = {"weft": program, **build_peer_programs(case, X86_64)}
    samples = measure.measure_seconds(programs, case, X86_64, arguments.rounds)
    return {name: min(seconds) for name, seconds in samples.items()}


def measure_compile_time(arguments: argparse.Namespace, case: Case, directory: Path) -> Figures:
    command = [*measure.get_compile_command(WEFT, case.source, directory), *arguments.flags]
    figures = {"weft": min(measure.measure_command(command, arguments.rounds))}
    for peer in COMPILE_BASELINES:
        command = [*peer.get_command(RISCV64), write_plain_copy(case.source, directory), "-S",
                   "-o", directory / "case.s"]
        try:
            figures[peer.name] = min(measure.measure_command(command, arguments.rounds))
        except Failure:
            continue
    return figures


def get_peer_headings(peers: Sequence[Peer], target: Target) -> dict[str, str]:
    return {peer.name: peer.describe_version(target) for peer in peers}


def run_part(part: str, cases: list[Case], arguments: argparse.Namespace) -> list[Failure]:
    create_table = functools.partial(Table, part, tsv=arguments.tsv,
                                     name_width=max(len(case.name) for case in cases))
    measure_case: Callable[[argparse.Namespace, Case, Path], Figures]
    if part == "riscv64":
        build_plugin(RISCV64.emulator_name)
        cases, measure_case = list(filter(can_be_emulated, cases)), measure_riscv64
        table = create_table("RISC-V, million cycles", 1e-6, get_peer_headings(BASELINES, RISCV64))
    elif part == "x86_64":
        measure_case = measure_x86_64
        table = create_table(f"x86-64{'' if X86_64.is_native else ' under QEMU'}, ms", 1e3,
                             get_peer_headings(BASELINES, X86_64))
    else:
        measure_case = measure_compile_time
        table = create_table("compile time, ms", 1e3, get_peer_headings(COMPILE_BASELINES, RISCV64),
                             cap=math.inf)
    try:
        return measure_cases(cases, functools.partial(measure_case, arguments),
                             lambda case, figures: table.add_row(case.name, figures),
                             is_deterministic=part == "riscv64")
    finally:
        table.show_summary()
        if arguments.chart:
            table.show_chart()


def measure_shapes(arguments: argparse.Namespace, scratch: Path) -> None:
    headings = ["large input at -O1", "size", "ms", "peak MB", "time / a tenth's"]
    widths = [max(len(shape.name) for shape in SHAPES), 8, 6, 8, len(headings[-1])]
    print()
    show_row(headings, widths)
    for shape in SHAPES:
        commands = [[*measure.get_compile_command(WEFT, file, scratch), *arguments.flags]
                    for file in shape.write(scratch)]
        whole, tenth = (min(measure.measure_command(command, arguments.rounds))
                        for command in commands)
        megabytes = measure.measure_peak_megabytes(commands[0])
        show_row([shape.name, f"{shape.size:,}", f"{whole * 1e3:.0f}", f"{megabytes:.0f}",
                  f"{whole / tenth:.1f}x"], widths)
        if arguments.tsv:
            print("shapes", shape.name, "weft", whole, sep="\t", file=arguments.tsv, flush=True)


def main(scratch: Path) -> int:
    arguments = parse_arguments()
    parts = arguments.only or [part for part in PARTS if part != "shapes" or not arguments.cases]
    cases, failures = select_cases(arguments), []
    if arguments.tsv:
        arguments.tsv.write(TSV_HEADER)
    for part in parts:
        try:
            if part == "shapes":
                measure_shapes(arguments, scratch)
            else:
                failures += run_part(part, cases, arguments)
        except Failure as failure:
            failures.append(Failure(f"no {part} table: {failure}"))
    for error in failures:
        print(f"\nerror: {error}", file=sys.stderr)
    return int(bool(failures))


if __name__ == "__main__":
    sys.exit(run_tool(main))

"""Shows a program's modelled cycles, cache misses and mispredictions by function, loop and line.

Standard input is NAME.in if that exists. Options that are not listed here are passed to weft.
"""

import argparse
import itertools
import sys
from collections import defaultdict
from pathlib import Path

from tools.harness.cases import Case
from tools.harness.compiler import WEFT, build_contest_program
from tools.harness.console import run_tool, show_table
from tools.harness.peers import BASELINES
from tools.harness.process import Failure
from tools.harness.targets import TARGETS
from tools.profiler.disassembly import Instruction, disassemble_program, find_lines, find_loops
from tools.profiler.page import write_page
from tools.profiler.simulator import CAUSES, Cost, Profile, simulate_program, sum_costs

PEERS = {peer.name: peer for peer in BASELINES}
MIN_FUNCTION_FRACTION = 0.002  # of the total, for its loops to be found
MIN_LISTED_FRACTION = 0.02  # of the hottest instruction's executions


def parse_arguments() -> tuple[argparse.Namespace, list[str]]:
    parser = argparse.ArgumentParser(prog="python3 -m tools.profiler", description=__doc__,
                                     allow_abbrev=False)
    add = parser.add_argument
    add("file", type=Path)
    add("--input", type=Path, help="the program's standard input")
    add("--target", choices=TARGETS, default="riscv64",
        help="x86_64 has no cycle model, so only its instructions are counted")
    add("--peer", choices=PEERS, help="profile another compiler's code, for comparison")
    add("--whole", action="store_true", help="profile all of the run, not only its timed regions")
    add("--top", type=int, default=10, help="how many rows to show (default 10)")
    add("--assembly", action="store_true", help="also list the hot code, with its costs")
    add("--html", type=Path, metavar="FILE", help="write the pipeline view with the profile in it")
    arguments, options = parser.parse_known_args()
    if arguments.html and arguments.peer:
        parser.error("--html shows Weft's pipeline, so it cannot be combined with --peer")
    return arguments, options


def show_summary(profile: Profile, total: Cost) -> None:
    region = "its timed regions" if profile.is_timed_region else "all"
    print(f"The program {profile.result.ending}. "
          f"It ran {total.instruction_count:,} instructions in {region}.")
    if not total.cycles:
        return
    print(f"The model takes {total.cycles:,} cycles, and is bound by {total.find_bound()[0]}.\n")
    causes = sorted(zip(total.cycles_by_cause, CAUSES), reverse=True)
    show_table(["cause", "cycles", "%"], [[cause, f"{cycles:,}", f"{cycles / total.cycles:.1%}"]
                                          for cycles, cause in causes])


def show_costs(heading: str, costs: list[tuple[str, Cost]], total: Cost, row_count: int) -> None:
    rows = []
    for name, cost in sorted(costs, key=lambda item: -item[1].get_fraction(total))[:row_count]:
        row = [name, f"{cost.get_fraction(total):.1%}", f"{cost.instruction_count:,}"]
        if total.cycles:
            cause, fraction = cost.find_bound()
            row += [f"{cost.cycles:,}", f"{cost.miss_count:,}", f"{cost.misprediction_count:,}",
                    f"{cause} ({fraction:.0%})"]
        rows.append(row)
    model_headings = ["cycles", "misses", "mispredictions", "bound by"] if total.cycles else []
    print()
    show_table([heading, "%", "instructions", *model_headings], rows)


def collect_loop_costs(functions: dict[str, list[Instruction]], costs: dict[int, Cost],
                       lines: dict[int, int]) -> list[tuple[str, Cost]]:
    """A loop's cost excludes its inner loops and its callees."""
    total = sum_costs(costs.values())
    rows = []
    for function, instructions in functions.items():
        cost = sum_costs(costs[instruction.address] for instruction in instructions)
        if cost.get_fraction(total) < MIN_FUNCTION_FRACTION:
            continue
        for loop in find_loops(instructions):
            name = (f"{function}, line {lines[loop.latch_address] or '?'}, depth {loop.depth}, "
                    f"at {min(loop.addresses):x}")
            rows.append((name, sum_costs(costs[address] for address in loop.addresses)))
    return rows


def show_assembly(instructions: dict[int, Instruction], costs: dict[int, Cost],
                  lines: dict[int, int]) -> None:
    threshold = MIN_LISTED_FRACTION * max(cost.instruction_count for cost in costs.values())
    runs = itertools.groupby(instructions.values(), lambda instruction: (
        instruction.function, costs[instruction.address].instruction_count >= threshold))
    for (function, is_hot), members in runs:
        if not is_hot:
            continue
        print(f"\n{'executions':>13} {'cycles':>13} {'line':>5}  in {function}")
        for instruction in members:
            cost = costs[instruction.address]
            print(f"{cost.instruction_count:13,} {cost.cycles:13,} "
                  f"{lines[instruction.address] or '':5}  {instruction.address:x}  "
                  f"{instruction.text}")


def main(scratch: Path) -> int:
    arguments, flags = parse_arguments()
    source, target, program = arguments.file, TARGETS[arguments.target], scratch / "program"
    if not source.is_file():
        raise Failure(f"there is no file '{source}'")
    stdin = arguments.input.read_bytes() if arguments.input else Case(source).stdin
    if arguments.peer:
        PEERS[arguments.peer].with_flags("-g", *flags).build(source, target, program)
    else:
        build_contest_program(WEFT, source, target, ["-g", *flags], program)
    profile = simulate_program(program, target, stdin, arguments.whole)
    costs, total = profile.costs, sum_costs(profile.costs.values())
    instructions = disassemble_program(program, target, set(costs))
    lines = find_lines(program, target, source.name, list(costs))

    text = [line.decode(errors="replace").strip() for line in source.read_bytes().splitlines()]
    functions: dict[str, list[Instruction]] = defaultdict(list)
    line_costs: dict[int, Cost] = defaultdict(Cost)
    for address, instruction in instructions.items():
        functions[instruction.function].append(instruction)
        if 0 < lines[address] <= len(text):
            line_costs[lines[address]].add(costs[address])

    show_summary(profile, total)
    show_costs("function", [(name, sum_costs(costs[member.address] for member in members))
                            for name, members in functions.items()], total, arguments.top)
    show_costs("loop", collect_loop_costs(functions, costs, lines), total, arguments.top)
    show_costs("line", [(f"{line:4}  {text[line - 1][:44]}", cost)
                        for line, cost in line_costs.items()], total, arguments.top)
    if arguments.assembly:
        show_assembly(instructions, costs, lines)
    if arguments.html:
        options = ["-w", "-O1", f"--target={target.name}", *flags]
        write_page(arguments.html, source, target, options, costs, line_costs, scratch)
        print(f"\nWrote {arguments.html}")
    return 0


if __name__ == "__main__":
    sys.exit(run_tool(main))

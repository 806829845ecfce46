"""Adds a profile to the pipeline view. tools/view/page/profile.js shows it."""

import json
import re
from collections import defaultdict
from pathlib import Path

from tools.harness.compiler import weft
from tools.harness.targets import Target
from tools.profiler.disassembly import find_lines
from tools.profiler.simulator import Cost, sum_costs

DATA_ELEMENT = '<script id="data"'


def describe_cost(cost: Cost, total: Cost) -> tuple[float, str]:
    details = f"{cost.instruction_count:,} instructions"
    if total.cycles:
        details += (f", {cost.cycles:,} cycles, {cost.miss_count:,} cache misses, "
                    f"{cost.misprediction_count:,} mispredictions")
    return cost.get_fraction(total), details


def group_by_assembly_line(source: Path, target: Target, options: list[str],
                           costs: dict[int, Cost], scratch: Path) -> dict[str, list[Cost]]:
    """By each function's label, the cost of each instruction line after it. The program is built
    again, at the same addresses, with the assembler's own line numbers."""
    assembly, program = scratch / "numbered.s", scratch / "numbered"
    weft(*options, "-S", source, "-o", assembly).checked()
    target.link_program(assembly, program, "-Wa,--gdwarf-4")
    by_line: dict[int, Cost] = defaultdict(Cost)
    for address, line in find_lines(program, target, assembly.name, list(costs)).items():
        by_line[line].add(costs[address])
    functions: dict[str, list[Cost]] = defaultdict(list)
    label, follows_type = "", False
    for number, text in enumerate(assembly.read_text(errors="replace").splitlines(), 1):
        if follows_type and text.endswith(":"):
            label, follows_type = text, False
        follows_type |= text.endswith("@function")
        if re.match(r"\s+[a-z]", text):
            functions[label].append(by_line[number])
    return functions


def write_page(output: Path, source: Path, target: Target, options: list[str],
               costs: dict[int, Cost], line_costs: dict[int, Cost], scratch: Path) -> None:
    total = sum_costs(costs.values())
    functions = group_by_assembly_line(source, target, options, costs, scratch)
    profile = {
        "unit": "cycles" if total.cycles else "instructions",
        "hottestLabel": max(functions,
                            key=lambda label: sum_costs(functions[label]).get_fraction(total)),
        "lines": {line: describe_cost(cost, total) for line, cost in line_costs.items()},
        "assembly": {label: [describe_cost(cost, total) if cost.instruction_count else None
                             for cost in rows]
                     for label, rows in functions.items()},
    }
    text = json.dumps(profile).replace("<", "\\u003c")
    element = f'<script id="profile" type="application/json">{text}</script>\n'
    page = weft(*options, "--emit=html", source).checked().stdout
    output.write_text(page.replace(DATA_ELEMENT, element + DATA_ELEMENT, 1),
                      errors="surrogateescape")

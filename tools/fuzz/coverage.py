"""Which passes the random programs exercise. A pass that changes none of them is not tested."""

from collections import Counter
from collections.abc import Iterable

from tools.harness.cases import Case
from tools.harness.compiler import BIT_MANIPULATION, OPTIMISED, PARALLEL, weft

CONFIGURATIONS = [*OPTIMISED, *PARALLEL, BIT_MANIPULATION]


def count_changed_programs(cases: Iterable[Case]) -> Counter[str]:
    """For each pass, the number of `cases` that it changed. Configurations are used round-robin."""
    counts: Counter[str] = Counter()
    for index, case in enumerate(cases):
        options = CONFIGURATIONS[index % len(CONFIGURATIONS)].options
        report = weft(*options, "-w", "--time-passes", "--emit=ir", case.source).stderr
        rows = [line.split() for line in report.splitlines()]
        counts.update(row[0] for row in rows if len(row) > 2 and row[2].isdigit() and int(row[2]))
    return counts

"""Tables of figures in which less is better. Each row is printed and saved as it is measured."""

import math
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TextIO

from tools.harness.console import show_row

TSV_HEADER = "table\tcase\tcompiler\tvalue\n"
# In a mean of run times, so that one program that is optimised to nothing cannot dominate it.
RATIO_CAP = 10.0
CHART_STEP = 1.1


def compute_geometric_mean(ratios: Sequence[float], cap: float) -> float:
    return statistics.geometric_mean(min(max(ratio, 1 / cap), cap) for ratio in ratios)


@dataclass
class Table:
    key: str  # in the TSV file
    title: str
    scale: float  # from a measured value to the unit of the title
    peer_headings: Mapping[str, str]  # by the peer's name
    name_width: int
    tsv: TextIO | None
    cap: float = RATIO_CAP
    speedups: dict[str, float] = field(default_factory=dict)
    row_count: int = 0

    def show_cells(self, name: str, cells: Sequence[str]) -> None:
        headings = ["weft", *self.peer_headings.values(), "speed-up"]
        widths = [max(len(heading), 9) for heading in headings]
        show_row([name, *cells], [max(self.name_width, len(self.title)), *widths])

    def add_row(self, case: str, figures: Mapping[str, float]) -> None:
        if self.tsv:
            self.tsv.writelines(f"{self.key}\t{case}\t{name}\t{figure}\n"
                                for name, figure in figures.items())
            self.tsv.flush()
        if not self.row_count:
            print()
            self.show_cells(self.title, ["weft", *self.peer_headings.values(), "speed-up"])
        self.row_count += 1
        peer_figures = [figure for name, figure in figures.items() if name != "weft"]
        if peer_figures:
            self.speedups[case] = min(peer_figures) / figures["weft"]
        cells = [f"{figures[name] * self.scale:.2f}" if name in figures else "-"
                 for name in ["weft", *self.peer_headings]]
        self.show_cells(case, [*cells, f"{self.speedups[case]:.2f}x" if peer_figures else "-"])

    def show_summary(self) -> None:
        if speedups := list(self.speedups.values()):
            print(f"Speed-up over the fastest peer: mean "
                  f"{compute_geometric_mean(speedups, self.cap):.2f}x, median "
                  f"{statistics.median(speedups):.2f}x, worst {min(speedups):.2f}x", flush=True)

    def show_chart(self) -> None:
        """One block for each factor of CHART_STEP: light for a loss, and solid for a gain."""
        for case, speedup in sorted(self.speedups.items(), key=lambda item: -item[1]):
            steps = round(math.log(min(max(speedup, 1 / RATIO_CAP), RATIO_CAP), CHART_STEP))
            bar = "█" * steps + "░" * -steps
            print(f"{case:{self.name_width}} {speedup:7.2f}x {bar}".rstrip())

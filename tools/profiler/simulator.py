"""Builds the QEMU plugin, and runs a program under its cycle model."""

import functools
import os
import re
import tempfile
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from tools.harness.cache import build_cached_file, hash_inputs
from tools.harness.process import Failure, Result, run
from tools.harness.targets import Target

PLUGIN_DIRECTORY = Path(__file__).with_name("plugin")
MODELS = {"riscv64": "boom", "aarch64": "a53"}
TIMEOUT = 1200
# In the order of Cause in plugin/model.h.
CAUSES = ("instruction throughput", "operand latency", "division", "cache misses",
          "instruction cache misses", "mispredictions")
MIN_STALL_FRACTION = 0.25  # for a cause of stalls, rather than throughput, to be the bound
# The plugin API to build for, by the first QEMU that needs it.
PLUGIN_APIS = {(7, 0): 1, (9, 0): 2, (9, 1): 3}
FIRST_UNSUPPORTED_QEMU = (11, 1)


class PluginUnavailable(Failure):
    """This machine's QEMU cannot load the plugin."""


@dataclass
class Cost:
    instruction_count: int = 0
    miss_count: int = 0
    misprediction_count: int = 0
    cycles_by_cause: list[int] = field(default_factory=lambda: [0] * len(CAUSES))

    @property
    def cycles(self) -> int:
        return sum(self.cycles_by_cause)

    def get_fraction(self, total: "Cost") -> float:
        """Of the cycles, or of the instructions on a target that has no model."""
        if total.cycles:
            return self.cycles / total.cycles
        return self.instruction_count / total.instruction_count

    def add(self, other: "Cost") -> None:
        self.instruction_count += other.instruction_count
        self.miss_count += other.miss_count
        self.misprediction_count += other.misprediction_count
        self.cycles_by_cause = [a + b for a, b in zip(self.cycles_by_cause, other.cycles_by_cause)]

    def find_bound(self) -> tuple[str, float]:
        """The cause of the most stall cycles, if they are many, and its fraction of all cycles."""
        throughput, *stalls = zip(self.cycles_by_cause, CAUSES)
        is_stalled = max(stalls)[0] > MIN_STALL_FRACTION * self.cycles
        cycles, cause = max(stalls) if is_stalled else throughput
        return cause, cycles / max(self.cycles, 1)


def sum_costs(costs: Iterable[Cost]) -> Cost:
    total = Cost()
    for cost in costs:
        total.add(cost)
    return total


@dataclass(frozen=True)
class Profile:
    costs: dict[int, Cost]  # by instruction address
    is_timed_region: bool
    result: Result


def select_plugin_api(emulator: str, version_text: str, help_text: str) -> int:
    """Raises PluginUnavailable, naming the cause, unless that QEMU can load the plugin."""
    match = re.search(r"(\d+)\.(\d+)", version_text)
    version = (int(match[1]), int(match[2])) if match else (0, 0)
    name = f"{emulator} {version[0]}.{version[1]}"
    if "-plugin" not in help_text:
        raise PluginUnavailable(
            f"{name} has no -plugin option, which the cycle model needs. A static QEMU, such as "
            "Debian 13's qemu-user, cannot load plugins: put a dynamically linked one on PATH")
    if not min(PLUGIN_APIS) <= version < FIRST_UNSUPPORTED_QEMU:
        api = "plugin API 7" if version >= FIRST_UNSUPPORTED_QEMU else "an older plugin API"
        raise PluginUnavailable(f"{name} needs {api}, which the cycle model does not support. "
                                "Use a QEMU from 7.0 to 11.0")
    return max(api for first, api in PLUGIN_APIS.items() if first <= version)


@functools.cache
def build_plugin(emulator: str) -> Path:
    """The file's name is a hash of the plugin's source, so it also identifies the model."""
    api = select_plugin_api(emulator, run([emulator, "--version"]).stdout,
                            run([emulator, "--help"]).stdout)
    files = sorted(PLUGIN_DIRECTORY.glob("*.[ch]"))
    command = [*os.environ.get("CC", "cc").split(), "-std=c23", "-O2", "-shared", "-fPIC",
               "-fvisibility=hidden", f"-DPLUGIN_API_VERSION={api}",
               *(str(path) for path in files if path.suffix == ".c")]
    return build_cached_file(f"plugin-{hash_inputs(api, *files)}.so",
                             lambda output: run([*command, "-o", output]).checked())


def run_plugin(program: Path, target: Target, stdin: bytes, region: str) -> Profile:
    with tempfile.NamedTemporaryFile("r", prefix="weft-profile-") as table:
        option = (f"{str(build_plugin(target.emulator_name)).replace(',', ',,')},region={region},"
                  f"model={MODELS.get(target.name, 'none')},output={table.name}")
        result = target.run(["-plugin", option, program], stdin, emulate=True, timeout=TIMEOUT)
        costs: dict[int, Cost] = defaultdict(Cost)
        for line in table:
            address, executions, misses, mispredictions, *cycles = map(int, line.split())
            costs[address].add(Cost(executions, misses, mispredictions, cycles))
    if result.status < 0 or (not costs and region == "whole"):
        raise Failure(f"the program {result.ending}\n{result.stderr}".strip())
    return Profile(dict(costs), region == "timed", result)


def simulate_program(program: Path, target: Target, stdin: bytes,
                     whole_run: bool = False) -> Profile:
    """Profiles what the contest would time: the timed regions, or without any the whole run."""
    if not whole_run:
        profile = run_plugin(program, target, stdin, "timed")
        if profile.costs:
            return profile
    return run_plugin(program, target, stdin, "whole")

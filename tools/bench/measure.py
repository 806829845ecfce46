"""Takes single measurements of a program's run time and of a compiler's."""

import re
from collections.abc import Mapping
from pathlib import Path

from tools.harness.cache import compute_cached_text, hash_inputs
from tools.harness.cases import Case
from tools.harness.process import Argument, Result, run
from tools.harness.targets import Target
from tools.profiler.simulator import build_plugin, simulate_program, sum_costs

RUN_TIMEOUT = 600
# Shorter runs are only the timer's overhead, and count as this long.
MIN_CYCLES, MIN_SECONDS = 10_000, 20e-6


def get_timed_seconds(result: Result) -> float:
    """The total that libsysy reports, or the whole run if the program timed nothing."""
    total = re.search(r"TOTAL: (\d+)H-(\d+)M-(\d+)S-(\d+)us", result.stderr)
    if not total:
        return result.seconds
    hours, minutes, seconds, microseconds = map(int, total.groups())
    return max((hours * 60 + minutes) * 60 + seconds + microseconds / 1e6, MIN_SECONDS)


def run_case(program: Path, case: Case, target: Target, timeout: float = RUN_TIMEOUT) -> Result:
    """Raises Failure unless the output is right."""
    result = target.run([program], case.stdin, timeout=timeout)
    case.check(result)
    return result


def measure_seconds(programs: Mapping[str, Path], case: Case, target: Target,
                    round_count: int) -> dict[str, list[float]]:
    """The programs are interleaved, so that noise affects all of them alike."""
    samples: dict[str, list[float]] = {name: [] for name in programs}
    for name in list(programs) * round_count:
        samples[name].append(get_timed_seconds(run_case(programs[name], case, target)))
    return samples


def measure_cycles(program: Path, case: Case, target: Target, program_key: str) -> int:
    """The model is deterministic, so its result is cached. `program_key` identifies the code."""
    def simulate() -> str:
        profile = simulate_program(program, target, case.stdin)
        case.check(profile.result)
        return str(max(sum_costs(profile.costs.values()).cycles, MIN_CYCLES))

    key = hash_inputs(program_key, case.stdin, case.expected_output,
                      build_plugin(target.emulator_name).name)
    return int(compute_cached_text(f"cycles-{key}", simulate))


def measure_command(command: list[Argument], round_count: int) -> list[float]:
    return [run(command).checked().seconds for _ in range(round_count)]


def get_compile_command(compiler: Path, source: Path, directory: Path) -> list[Argument]:
    """The contest's own command line."""
    return [compiler, source, "-S", "-o", directory / "case.s", "-O1"]


def measure_peak_megabytes(command: list[Argument]) -> float:
    return int(run(["time", "--format=%M", *command]).checked().stderr.split()[-1]) / 1024

"""Finds the component of the compiler that causes a mismatch."""

import re
from dataclasses import dataclass

from tools.fuzz.batch import BatchRunner, Outcome, describe_mismatch
from tools.fuzz.pass_lists import list_passes
from tools.harness.cases import Case
from tools.harness.compiler import INTERPRETER, UNOPTIMISED, Configuration, weft

ALL_PASSES = 1_000_000


@dataclass(frozen=True)
class Diagnosis:
    component: str  # a pass's name, or a phrase such as "the front end"
    configuration: Configuration  # the cheapest one found that reproduces the mismatch
    description: str


def diagnose_mismatch(runner: BatchRunner, case: Case, failing: Configuration,
                      expected: Outcome) -> Diagnosis:
    """Tests the pipeline's stages in order, since the first error is the one to fix."""
    def get_mismatch(configuration: Configuration) -> str:
        return describe_mismatch(expected, runner.run_one(case, configuration))

    if description := get_mismatch(INTERPRETER):
        targets_fail_too = all(get_mismatch(configuration) for configuration in UNOPTIMISED)
        component = "the front end" if targets_fail_too else "the interpreter"
        return Diagnosis(component, INTERPRETER, description)

    # The interpreter runs the same IR that the back end receives.
    verified = failing.with_flags("--verify-each")
    interpreted = verified.interpreted()
    if description := get_mismatch(interpreted):
        last_good, first_bad = 0, count_passes(interpreted)
        while first_bad - last_good > 1:
            middle = (last_good + first_bad) // 2
            if get_mismatch(interpreted.with_flags(f"--bisect={middle}")):
                first_bad = middle
            else:
                last_good = middle
        truncated = interpreted.with_flags(f"--bisect={first_bad}")
        return Diagnosis(get_pass_name(first_bad, interpreted), truncated,
                         get_mismatch(truncated) or description)

    if failing.target is None:
        return Diagnosis("a failure that does not recur", failing, "")
    outcome = runner.run_one(case, verified)
    if "allocation" in outcome.error:
        return Diagnosis("the register allocator", verified, outcome.error)
    return Diagnosis(f"the {failing.target.name} back end", failing, get_mismatch(failing))


def find_required_passes(runner: BatchRunner, case: Case, diagnosis: Diagnosis,
                         expected: Outcome) -> list[str]:
    """The other passes that the mismatch requires. The inliner, for one, runs nested passes."""
    def is_required(name: str) -> bool:
        configuration = diagnosis.configuration.with_flags(f"--disable-pass={name}")
        return not describe_mismatch(expected, runner.run_one(case, configuration))
    return [name for name in list_passes() if name != diagnosis.component and is_required(name)]


def get_bisect_message(pass_count: int, configuration: Configuration) -> str:
    """The pipeline is the same for every program, so this compiles a trivial one."""
    options = [*configuration.options, f"--bisect={pass_count}"]
    return weft(*options, "-", stdin="int main() { return 0; }").checked().stderr


def count_passes(configuration: Configuration) -> int:
    return int(re.findall(r"only (\d+) pass", get_bisect_message(ALL_PASSES, configuration))[0])


def get_pass_name(position: int, configuration: Configuration) -> str:
    return str(re.findall(r"was \d+ \((.*)\)", get_bisect_message(position, configuration))[0])

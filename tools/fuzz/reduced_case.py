"""Reduces a failing program, and its list of passes, while preserving the failure."""

import re
import shutil
import time
from dataclasses import replace
from pathlib import Path

from tools.fuzz import pass_lists
from tools.fuzz.batch import BatchRunner, Outcome, describe_mismatch
from tools.fuzz.reducer import reduce_source
from tools.harness.cases import Case
from tools.harness.compiler import INTERPRETER, Configuration

Signature = tuple[bool, str]


def get_signature(outcome: Outcome) -> Signature:
    """What reduction must preserve, so that it does not replace one failure by another."""
    if outcome.was_built:
        return True, ""
    return False, re.sub(r"\S*[\d%@]\S*", "", "".join(outcome.error.splitlines()[:2]))[:80]


def has_failure(expected: Outcome, actual: Outcome, signature: Signature) -> bool:
    return get_signature(actual) == signature and bool(describe_mismatch(expected, actual))


def reduce_pass_list(runner: BatchRunner, case: Case, failing: Configuration,
                     expected: Outcome) -> Configuration:
    """If `failing` has a --passes option, removes each pass that the failure does not require."""
    values = dict(flag.partition("=")[::2] for flag in failing.flags)
    if "--passes" not in values:
        return failing
    names = pass_lists.expand_sequences(values["--passes"].split(","))
    del names[int(values.get("--bisect", len(names))):]
    flags = [flag for flag in failing.flags if not flag.startswith(("--passes=", "--bisect="))]

    def make_configuration(passes: list[str]) -> Configuration:
        return replace(failing, flags=(*flags, "--passes=" + ",".join(passes)))

    signature = get_signature(runner.run_one(case, failing))
    for index in reversed(range(len(names))):
        fewer = names[:index] + names[index + 1:]
        if fewer and has_failure(expected, runner.run_one(case, make_configuration(fewer)),
                                 signature):
            names = fewer
    return make_configuration(names)


def save_reduced_case(runner: BatchRunner, case: Case, failing: Configuration,
                      destination: Path) -> Case:
    """Writes a small case with the same failure, with its input and expected output beside it."""
    candidate, saved = Case(runner.directory / "candidate.sy"), Case(destination)
    candidate.input_file.write_bytes(case.stdin)
    start = time.perf_counter()
    runner.run_one(case, INTERPRETER)
    reference_runner = replace(runner, timeout=0.1 + 3 * (time.perf_counter() - start))
    start = time.perf_counter()
    signature = get_signature(runner.run_one(case, failing))
    # If the failure is an infinite loop, every successful reduction step waits for this timeout.
    failing_runner = replace(runner, timeout=reference_runner.timeout
                             + min(time.perf_counter() - start, 1))

    def run_reference(reduced: Case) -> Outcome:
        """The interpreter rejects a program that an edit has made invalid or undefined."""
        interpreted = reference_runner.run_one(reduced, INTERPRETER)
        if failing != INTERPRETER or get_signature(interpreted) != signature:
            return interpreted
        return reference_runner.run_with_gcc([reduced])[0]

    def still_fails(source: str) -> bool:
        candidate.source.write_text(source, errors="surrogateescape")
        expected = run_reference(candidate)
        return not expected.error and has_failure(
            expected, failing_runner.run_one(candidate, failing), signature)

    destination.parent.mkdir(parents=True, exist_ok=True)
    source = reduce_source(case.source.read_text(errors="surrogateescape"), still_fails)
    destination.write_text(source, errors="surrogateescape")
    shutil.copy(candidate.input_file, saved.input_file)
    saved.expected_file.write_bytes(run_reference(saved).transcript)
    return saved

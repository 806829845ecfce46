"""Profiles for the configurations that use one. No profile may change a program's result, so each
is recorded on a different input where the program accepts that."""

import random
import re
from dataclasses import replace

from tools.harness.cases import Case
from tools.harness.compiler import Configuration, weft


def mutate_input(stdin: bytes, seed: int) -> bytes:
    """Replaces some of the numbers by smaller ones."""
    rng = random.Random(seed)

    def mutate_number(match: re.Match[bytes]) -> bytes:
        number = int(match[0])
        return b"%d" % rng.choice([number, number, number, number // 2, min(number, 1)])
    return re.sub(rb"\b\d{1,10}\b", mutate_number, stdin)


def train_configuration(case: Case, configuration: Configuration, timeout: float) -> Configuration:
    """Writes the profile that `configuration` needs, and returns a configuration that uses it."""
    if configuration.training_seed is None:
        return configuration
    profile = case.profile_file
    profile.unlink(missing_ok=True)
    for stdin in mutate_input(case.stdin, configuration.training_seed), case.stdin:
        # A run that the interpreter stops, or that times out, writes no profile.
        weft("--interpret", "-w", f"-fprofile-generate={profile}", case.source, stdin=stdin,
             timeout=timeout)
        if profile.exists():
            return replace(configuration.with_flags(f"-fprofile-use={profile}"), training_seed=None)
    return configuration

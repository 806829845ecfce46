"""Builds a case with the peer compilers. Each executable, and each failure, is cached."""

import functools
import shutil
import tempfile
from pathlib import Path

from tools.bench.measure import run_case
from tools.harness.cache import build_cached_file, hash_inputs
from tools.harness.cases import Case
from tools.harness.compiler import WEFT, build_contest_program
from tools.harness.peers import BASELINES, PRELUDE, Peer, read_plain_source
from tools.harness.process import Failure
from tools.harness.targets import RUNTIME_SOURCE, Target

# A peer may loop forever where the program relies on wrap-around. It is stopped once it has taken
# this many times as long as Weft's unoptimised code, plus this many seconds.
TIMEOUT_FACTOR, TIMEOUT_MARGIN = 3, 2.0


@functools.cache
def find_peer_timeout(case: Case, target: Target) -> float:
    with tempfile.TemporaryDirectory(prefix="weft-") as directory:
        program = Path(directory, "unoptimised")
        build_contest_program(WEFT, case.source, target, ["-O0"], program)
        return TIMEOUT_FACTOR * run_case(program, case, target).seconds + TIMEOUT_MARGIN


def build_working_program(peer: Peer, case: Case, target: Target, output: Path) -> None:
    """-fwrapv slows a peer down, so it gets that only if it must. If it is wrong even then,
    `output` is left empty."""
    timeout = find_peer_timeout(case, target)
    program = output.with_name("program")
    for candidate in peer, peer.with_flags("-fwrapv"):
        try:
            candidate.build(case.source, target, program)
            run_case(program, case, target, timeout)
        except Failure:
            continue
        shutil.copy(program, output)
        return
    output.touch()


def build_peer_programs(case: Case, target: Target) -> dict[str, Path]:
    """By name, the executable of each installed peer that gets the case right."""
    programs = {}
    for peer in BASELINES:
        if version := peer.find_version(target):
            key = hash_inputs(version, peer.get_command(target), read_plain_source(case.source),
                              case.stdin, case.expected_output, PRELUDE, RUNTIME_SOURCE)
            program = build_cached_file(
                f"peer-{key}", functools.partial(build_working_program, peer, case, target))
            if program.stat().st_size:
                programs[peer.name] = program
    return programs

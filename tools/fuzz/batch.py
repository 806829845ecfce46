"""Runs many programs at once.

Starting GCC, the linker or QEMU costs far more than one small program does, so each main is renamed
and a whole batch goes through them together. runner.c runs each program in its own process.
"""

import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from tools.fuzz.training import train_configuration
from tools.harness import peers
from tools.harness.cases import Case, find_first_difference, format_transcript
from tools.harness.compiler import Configuration, weft
from tools.harness.process import Failure, Result, describe_status, run
from tools.harness.targets import RUNTIME_SOURCE, TARGETS, X86_64, Target

RUNNER = Path(__file__).with_name("runner.c")
TABLE_HEADER = ".data\n.balign 8\n.globl batch_programs\nbatch_programs:\n"
PROGRESS_LINE = re.compile(r"^(Timer@|TOTAL: |weft: bisect: ).*\n", re.MULTILINE)
STRING_OR_MAIN = re.compile(rb'("(?:\\.|[^"\\\n])*")|\bmain\b')
RUNTIME_ERROR_STATUS = 70
# The factors by which the timeout is longer in the interpreter, and under --check-analyses, which
# interprets the program after each pass.
INTERPRETER_SLOWDOWN = 3
CHECKING_SLOWDOWN = 60


@dataclass(frozen=True)
class Outcome:
    """What a program printed, or else the error that prevented it from finishing."""

    transcript: bytes = b""
    error: str = ""
    was_built: bool = True

    @staticmethod
    def from_run(output: bytes, status: int) -> "Outcome":
        if status < 0:
            return Outcome(error=f"the program {describe_status(status)}")
        # The sign of a NaN is unspecified.
        return Outcome(format_transcript(output.replace(b"-nan", b"nan"), status))

    @staticmethod
    def from_failure(result: Result, tool: str) -> "Outcome":
        message = f"{tool} {result.ending}\n{get_diagnostics(result)[:1500]}"
        return Outcome(error=message.strip(), was_built=False)


def get_diagnostics(result: Result) -> str:
    """Standard error, without the reports of timers and of --bisect."""
    return PROGRESS_LINE.sub("", result.stderr)


def describe_mismatch(expected: Outcome, actual: Outcome) -> str:
    """How `actual` differs from `expected`, or "". An error on either side is a mismatch."""
    return (actual.error or expected.error
            or find_first_difference(expected.transcript, actual.transcript) or "")


Job = tuple[Case, Configuration]


@dataclass
class BatchRunner:
    """Builds programs in `directory`, and runs each for at most `timeout` seconds."""

    directory: Path
    timeout: float = 5

    def run_jobs(self, jobs: Sequence[Job]) -> list[Outcome]:
        outcomes: dict[int, Outcome] = {}
        built: dict[Target, list[int]] = {target: [] for target in TARGETS.values()}
        for index, (case, configuration) in enumerate(jobs):
            configuration = train_configuration(case, configuration,
                                                self.timeout * INTERPRETER_SLOWDOWN)
            if configuration.target is None:
                outcomes[index] = self.interpret(case, configuration)
            elif failure := self.assemble(case, configuration, configuration.target, index):
                outcomes[index] = failure
            else:
                built[configuration.target].append(index)

        for target, indices in built.items():
            def run_objects(subset: list[int]) -> list[Outcome]:
                objects = [self.directory / f"{index}.o" for index in subset]
                cases = {index: jobs[index][0] for index in subset}
                return self.link_and_run(target, objects, cases)
            outcomes.update(zip(indices, run_bisecting(run_objects, indices)))
        return [outcomes[index] for index in range(len(jobs))]

    def run_one(self, case: Case, configuration: Configuration) -> Outcome:
        return self.run_jobs([(case, configuration)])[0]

    def run_with_gcc(self, cases: Sequence[Case]) -> list[Outcome]:
        def compile_and_run(subset: list[int]) -> list[Outcome]:
            source = "".join(f"namespace program{index} {{\n"
                             f"{peers.remove_tensors(cases[index].source.read_text())}\n"
                             f'extern "C" int main{index}() {{ return main(); }}\n}}\n'
                             for index in subset)
            compiled = self.directory / "gcc.o"
            run([*peers.REFERENCE.get_command(X86_64), "-c", "-", "-o", compiled], source).checked()
            return self.link_and_run(X86_64, [compiled], {index: cases[index] for index in subset})
        return run_bisecting(compile_and_run, list(range(len(cases))))

    def interpret(self, case: Case, configuration: Configuration) -> Outcome:
        is_checking = "--check-analyses" in configuration.flags
        slowdown = CHECKING_SLOWDOWN if is_checking else INTERPRETER_SLOWDOWN
        result = configuration.run(case.source, case.stdin, self.timeout * slowdown)
        # A program may also return RUNTIME_ERROR_STATUS, but cannot print a diagnostic.
        diagnostics = get_diagnostics(result)
        was_stopped = result.status == RUNTIME_ERROR_STATUS and diagnostics
        if result.status < 0 or was_stopped or "error" in diagnostics:
            return Outcome.from_failure(result, "weft")
        return Outcome.from_run(result.output, result.status)

    def assemble(self, case: Case, configuration: Configuration, target: Target,
                 index: int) -> Outcome | None:
        """Writes INDEX.o, in which main is called mainINDEX, or returns the failure."""
        result = weft(*configuration.options, "-w", "-S", case.source, "-o", "-", timeout=30)
        if result.status != 0:
            return Outcome.from_failure(result, "weft")
        assembly = STRING_OR_MAIN.sub(lambda match: match[1] or b"main%d" % index, result.output)
        result = target.assemble(assembly, self.directory / f"{index}.o")
        return Outcome.from_failure(result, "the assembler") if result.status else None

    def link_and_run(self, target: Target, objects: list[Path],
                     cases: dict[int, Case]) -> list[Outcome]:
        table, batch = self.directory / "table.o", self.directory / "batch"
        entries = "".join(f".quad main{index}\n" for index in cases)
        target.assemble(TABLE_HEADER + entries, table).checked()
        support = [peers.compile_c(file, target, self.directory)
                   for file in (RUNNER, RUNTIME_SOURCE)]
        run([target.tool("gcc"), "-static", *objects, table, *support, "-o", batch]).checked()
        seconds = max(int(self.timeout), 1)
        inputs = [case.input_file if case.input_file.exists() else Path(os.devnull)
                  for case in cases.values()]
        result = target.run([batch, str(seconds), *inputs], timeout=seconds * 20 * (len(cases) + 1))
        records = re.split(rb"<exit (-?\d+)>", result.checked().output)
        return [Outcome.from_run(output, int(status))
                for output, status in zip(records[0::2], records[1::2])]


def run_bisecting(run_batch: Callable[[list[int]], list[Outcome]],
                  indices: list[int]) -> list[Outcome]:
    """Bisects a batch that fails to compile or link, to isolate the programs that cause it."""
    if not indices:
        return []
    try:
        return run_batch(indices)
    except Failure as failure:
        if len(indices) == 1:
            return [Outcome(error=str(failure), was_built=False)]
    middle = len(indices) // 2
    return run_bisecting(run_batch, indices[:middle]) + run_bisecting(run_batch, indices[middle:])

"""The weft command, and the configurations in which it can run a program."""

import os
import shlex
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from tools.harness.cache import hash_inputs
from tools.harness.cases import Case
from tools.harness.process import DEFAULT_TIMEOUT, Argument, Failure, Result, run
from tools.harness.targets import RISCV64, ROOT, RUNTIME_SOURCE, X86_64, Target

# $WEFT chooses another build, such as one with sanitisers.
WEFT = Path(os.environ.get("WEFT", ROOT / "build" / "weft")).absolute()


def weft(
    *arguments: Argument,
    stdin: bytes | str = b"",
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
    timeout: float = DEFAULT_TIMEOUT,
) -> Result:
    return run([WEFT, *arguments], stdin, cwd, env, timeout)


def build_contest_program(compiler: Path, source: Path, target: Target, flags: Sequence[str],
                          program: Path) -> str:
    """Compiles at -O1 and links as the contest does. Returns a hash of the program's code."""
    assembly = program.with_suffix(".s")
    run([compiler, "-w", "-O1", f"--target={target.name}", *flags, "-S", source, "-o",
         assembly]).checked()
    target.link_program(assembly, program)
    return hash_inputs(assembly, RUNTIME_SOURCE)


@dataclass(frozen=True)
class Configuration:
    """One way to run a program. Without a target, the interpreter runs it."""

    name: str
    target: Target | None
    flags: tuple[str, ...]
    emulate: bool = False  # under QEMU, even on a host that could run it natively
    training_seed: int | None = None  # if set, the fuzzer first records a profile to use

    @property
    def options(self) -> list[str]:
        """All of weft's options, without the files."""
        return [f"--target={self.target.name}" if self.target else "--interpret", *self.flags]

    def with_flags(self, *flags: str) -> "Configuration":
        return replace(self, flags=tuple(dict.fromkeys(self.flags + flags)))

    def interpreted(self) -> "Configuration":
        """Interprets the IR that this configuration would compile."""
        target_option = (f"--target={self.target.name}",) if self.target else ()
        return replace(self, target=None, flags=target_option + self.flags, emulate=False)

    def build(self, source: Path, program: Path) -> None:
        weft(*self.options, "-w", source, "-o", program).checked()

    def run(self, source: Path, stdin: bytes = b"", timeout: float = DEFAULT_TIMEOUT) -> Result:
        """Compiles and runs a program. Raises Failure if no executable can be made."""
        if self.target is None:
            return weft(*self.options, "-w", source, stdin=stdin, timeout=timeout)
        with tempfile.TemporaryDirectory(prefix="weft-") as scratch:
            program = Path(scratch, "program")
            self.build(source, program)
            return self.target.run([program], stdin, self.emulate, timeout)

    def check(self, case: Case) -> None:
        """Raises Failure, saying what differs and how to see it, unless the case passes."""
        result = self.run(case.source, case.stdin)
        try:
            case.check(result)
        except Failure as failure:
            raise Failure(f"{failure}\nto repeat: {self.command_line(case)}") from None

    def command_line(self, case: Case) -> str:
        arguments = [os.path.relpath(WEFT), *self.options, *(["--run"] if self.target else [])]
        if self.training_seed is not None:
            arguments.append(f"-fprofile-use={case.profile_file}")
        redirection = f" < {shlex.quote(str(case.input_file))}" if case.stdin else ""
        return shlex.join([*arguments, str(case.source)]) + redirection


def expand_to_targets(name: str, *flags: str) -> list[Configuration]:
    return [Configuration(f"{target.name}-{name}", target, flags) for target in (RISCV64, X86_64)]


INTERPRETER = Configuration("interpreter-O0", None, ("-O0",))
OPTIMISING_INTERPRETER = Configuration("interpreter-O1", None, ("-O1", "--verify-each"))
UNOPTIMISED = expand_to_targets("O0", "-O0")
OPTIMISED = expand_to_targets("O1", "-O1")
FEW_REGISTERS = expand_to_targets("few-registers", "-O1", "--minimum-registers", "--verify-each")
PARALLEL = expand_to_targets("parallel", "-O1", "-fparallel=200")  # so that small loops count
# The U74 has both extensions. It is in order, so every block is scheduled for latency.
BIT_MANIPULATION = Configuration("riscv64-zba-zbb", RISCV64,
                                 ("-O1", "-march=rv64gc_zba_zbb", "-mtune=sifive-u74"))
EMULATED_X86_64 = Configuration("x86_64-qemu", X86_64, ("-O1",), emulate=True)

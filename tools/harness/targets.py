"""The two targets: which GNU tools build for each, and how its programs run on this machine."""

import functools
import platform
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tools.harness.process import DEFAULT_TIMEOUT, Argument, Result, run

ROOT = Path(__file__).resolve().parents[2]
RUNTIME_SOURCE = ROOT / "runtime" / "sylib.c"
STACK_BYTES = 16 << 20  # what the contest's board gives a program


@functools.cache
def host_runs_x86_64_v3() -> bool:
    if platform.machine() != "x86_64":
        return False
    return {"avx2", "bmi2", "fma"} <= set(Path("/proc/cpuinfo").read_text().split())


@dataclass(frozen=True)
class Target:
    name: str
    architecture_flags: tuple[str, ...]  # Weft's baseline, as GCC and Clang spell it
    assembler_flags: tuple[str, ...] = ()
    emulator_flags: tuple[str, ...] = ()

    @property
    def triple(self) -> str:
        return f"{self.name}-linux-gnu"

    @property
    def is_native(self) -> bool:
        return self.name == "x86_64" and host_runs_x86_64_v3()

    def tool(self, name: str) -> str:
        """The command for this target's gcc, g++, as, addr2line and so on."""
        return name if platform.machine() == self.name else f"{self.triple}-{name}"

    def assemble(self, assembly: bytes | str, object_file: Path) -> Result:
        return run([self.tool("as"), *self.assembler_flags, "-o", object_file], assembly)

    def link_program(self, assembly: Path, program: Path, *flags: str) -> None:
        """As the contest does: with libsysy and the C library alone."""
        run([self.tool("gcc"), "-O2", "-static", *flags, assembly, RUNTIME_SOURCE, "-o",
             program]).checked()

    @property
    def emulator_name(self) -> str:
        return f"qemu-{self.name}"

    def emulator(self) -> list[Argument]:
        return [self.emulator_name, "-s", str(STACK_BYTES), *self.emulator_flags]

    def run(
        self,
        command: Sequence[Argument],
        stdin: bytes | str = b"",
        emulate: bool = False,
        timeout: float = DEFAULT_TIMEOUT,
    ) -> Result:
        """Runs a program on the contest's stack: natively if that can be done, else under QEMU."""
        # The program is killed even if this process is killed first.
        limits = ["setpriv", "--pdeathsig=KILL", "prlimit", "--core=0", f"--stack={STACK_BYTES}"]
        emulator = [] if self.is_native and not emulate else self.emulator()
        return run([*limits, *emulator, *command], stdin, timeout=timeout)


RISCV64 = Target("riscv64", ("-march=rv64gc", "-mcmodel=medany"),
                 assembler_flags=("-march=rv64gc_zba_zbb", "-mno-relax"))
X86_64 = Target("x86_64", ("-march=x86-64-v3",), emulator_flags=("-cpu", "max"))
TARGETS = {target.name: target for target in (RISCV64, X86_64)}

"""GCC and Clang as SysY compilers: the reference for tests, and the baselines in benchmarks."""

import functools
import re
import shutil
from dataclasses import dataclass, replace
from pathlib import Path

from tools.harness.process import Argument, run
from tools.harness.targets import RUNTIME_SOURCE, Target

PRELUDE = Path(__file__).with_name("prelude.h")
PLAIN_EQUIVALENT = re.compile(r"^([ \t]*).*// plain: ?(.*)$", re.MULTILINE)

# In SysY a float rounds at every step, and a literal such as 0.1 is a float.
LANGUAGE_FLAGS = ["-w", "-ffp-contract=off", "-fno-operator-names", "-fno-exceptions",
                  "-Wno-narrowing", "-include", str(PRELUDE), "-x", "c++"]
GCC_FLAGS = ["-fsingle-precision-constant", "-fpermissive"]
CLANG_FLAGS = ["-Xclang", "-cl-single-precision-constant", "-fno-strict-return"]


@functools.cache
def find_compiler_version(command: str) -> str | None:
    if not shutil.which(command):
        return None
    return run([command, "-dumpfullversion", "-dumpversion"]).stdout.strip()


@dataclass(frozen=True)
class Peer:
    name: str
    flags: tuple[str, ...]

    def with_flags(self, *flags: str) -> "Peer":
        return replace(self, flags=self.flags + flags)

    def get_command(self, target: Target) -> list[Argument]:
        """The start of a command. The files named after it are compiled as SysY."""
        if self.name.startswith("clang"):
            start = ["clang++-22", f"--target={target.triple}", *CLANG_FLAGS]
        else:
            start = [target.tool("g++"), *GCC_FLAGS]
        return [*start, *target.architecture_flags, *self.flags, *LANGUAGE_FLAGS]

    def find_version(self, target: Target) -> str | None:
        """None if the compiler is not installed."""
        return find_compiler_version(self.get_command(target)[0])

    def describe_version(self, target: Target) -> str:
        compiler, level = self.name.split("-")
        return f"{compiler} {self.find_version(target) or '(absent)'} -{level}"

    def build(self, source: Path, target: Target, program: Path) -> None:
        runtime = compile_c(RUNTIME_SOURCE, target, program.parent)
        run([*self.get_command(target), write_plain_copy(source, program.parent), "-x", "none",
             runtime, "-static", "-o", program]).checked()


REFERENCE = Peer("gcc-O0", ("-O0", "-fwrapv"))
# At -O3 they see the whole program, as a SysY compiler does.
BASELINES = [Peer("gcc-O2", ("-O2",)), Peer("gcc-O3", ("-O3", "-fwhole-program")),
             Peer("clang-O3", ("-O3", "-flto", "-fuse-ld=lld-22"))]


def remove_tensors(source: str) -> str:
    """C++ has no tensors, so a line that uses them has its equivalent in a `// plain:` comment."""
    return re.sub(r"\btensor\s+(?=int\b|float\b)", "", PLAIN_EQUIVALENT.sub(r"\1\2", source))


def read_plain_source(source: Path) -> str:
    """The program without tensors. NAME.loops, if it exists, is the same program in plain loops."""
    loops = source.with_suffix(".loops")
    return remove_tensors((loops if loops.exists() else source).read_text(errors="surrogateescape"))


def write_plain_copy(source: Path, directory: Path) -> Path:
    copy = directory / source.name
    copy.write_text(read_plain_source(source), errors="surrogateescape")
    return copy


def compile_c(source: Path, target: Target, directory: Path) -> Path:
    """Compiles a C file into the directory, unless that is done already."""
    object_file = directory / f"{source.stem}-{target.name}.o"
    if not object_file.exists():
        run([target.tool("gcc"), "-O2", "-c", source, "-o", object_file]).checked()
    return object_file

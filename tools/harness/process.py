"""Runs commands, without a shell and within a time limit."""

import contextlib
import os
import shlex
import signal
import subprocess
import threading
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

Argument = str | Path
DEFAULT_TIMEOUT = 120.0


class Failure(Exception):
    """Something did not build or behave as it should. The message is for the user."""


@dataclass(frozen=True)
class Result:
    """A finished command. A negative status is the signal that ended it."""

    command: str
    status: int
    output: bytes
    stderr: str
    seconds: float
    timed_out: bool = False

    @property
    def stdout(self) -> str:
        return self.output.decode(errors="surrogateescape")

    @property
    def ending(self) -> str:
        """How the command ended, as the rest of a sentence."""
        if self.timed_out:
            return f"was stopped after {self.seconds:.0f} s"
        return describe_status(self.status)

    def checked(self) -> "Result":
        """This result, if the command succeeded."""
        if self.status != 0:
            raise Failure(f"`{self.command}` {self.ending}\n{self.stderr[-4000:]}".rstrip())
        return self


running_groups: set[int] = set()
is_interrupted = threading.Event()


def kill_group(group: int) -> None:
    with contextlib.suppress(ProcessLookupError):
        os.killpg(group, signal.SIGKILL)


def interrupt_commands() -> None:
    """Kills the commands of every thread. From then on `run` raises KeyboardInterrupt."""
    is_interrupted.set()
    for group in list(running_groups):
        kill_group(group)


def describe_status(status: int) -> str:
    if status < 0:
        return f"was killed by {signal.Signals(-status).name}"
    return f"exited with status {status}"


def run(
    command: Sequence[Argument],
    stdin: bytes | str = b"",
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
    timeout: float = DEFAULT_TIMEOUT,
) -> Result:
    """Runs a command to its end. `env` adds to the environment."""
    arguments = [str(argument) for argument in command]
    if is_interrupted.is_set():
        raise KeyboardInterrupt
    start = time.perf_counter()
    try:
        # In a group of its own, so that what it starts (the linker, QEMU) is stopped with it.
        process = subprocess.Popen(
            arguments, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
            cwd=cwd, env={**os.environ, **env} if env else None, start_new_session=True,
        )
    except FileNotFoundError as error:
        raise Failure(f"{error.filename} was not found") from None
    timed_out = False
    try:
        running_groups.add(process.pid)
        if not is_interrupted.is_set():
            input_bytes = stdin.encode() if isinstance(stdin, str) else stdin
            output, errors = process.communicate(input_bytes, timeout)
    except subprocess.TimeoutExpired:
        timed_out = True
    finally:
        running_groups.discard(process.pid)
        if process.returncode is None:
            kill_group(process.pid)
    if is_interrupted.is_set():
        raise KeyboardInterrupt
    if timed_out:
        output, errors = process.communicate()
    return Result(shlex.join(arguments), process.wait(), output,
                  errors.decode(errors="replace"), time.perf_counter() - start, timed_out)

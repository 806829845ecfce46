"""How the command-line tools start, and what they print."""

import os
import signal
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from types import FrameType

from tools.harness.process import Failure

SignalHandler = Callable[[int, FrameType | None], object] | signal.Handlers


def handle_termination(handler: SignalHandler) -> None:
    for number in signal.SIGTERM, signal.SIGHUP:
        signal.signal(number, handler)


def run_tool(main: Callable[[Path], int]) -> int:
    """Gives `main` a scratch directory, and turns each failure into a message and a status."""
    handle_termination(signal.default_int_handler)
    os.register_at_fork(after_in_child=lambda: handle_termination(signal.SIG_DFL))
    try:
        with tempfile.TemporaryDirectory(prefix="weft-", ignore_cleanup_errors=True) as scratch:
            return main(Path(scratch))
    except BrokenPipeError:
        return 1  # the reader has closed the pipe
    except (Failure, OSError) as failure:
        print(f"error: {failure}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130


def show_progress(text: str) -> None:
    """On a terminal each message replaces the last, and an empty one clears the line."""
    if sys.stderr.isatty():
        print(f"\r\033[K{text}", end="", file=sys.stderr, flush=True)
    elif text:
        print(text, file=sys.stderr, flush=True)


def show_row(cells: Sequence[str], widths: Sequence[int]) -> None:
    """The first column is aligned left, and the others right."""
    aligned = [cell.rjust(width) for cell, width in zip(cells[1:], widths[1:])]
    print("  ".join([cells[0].ljust(widths[0]), *aligned]).rstrip(), flush=True)


def show_table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(headings, *rows)]
    for row in (headings, *rows):
        show_row(row, widths)

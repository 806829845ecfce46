"""With -g, GDB breaks on a line, steps, and shows a backtrace."""

import re
import subprocess
import time

import pytest

from tools.harness.process import run

PROGRAM = """\
int seen[8];
int descend(int depth) {
    if (depth == 0) {
        seen[0] = getch();
        putint(seen[0]);
        return 1;
    }
    int below = descend(depth - 1);
    putint(below);
    return below + depth;
}
int main() {
    int result = descend(3);
    putint(result);
    return 0;
}
"""


@pytest.fixture
def debug(weft, target, require, tmp_path):
    """debug(flags, *commands) builds PROGRAM, stops before it starts, and returns what GDB says."""
    def run_session(flags, *commands):
        source, program, socket = tmp_path / 'a "程序".sy', tmp_path / "program", tmp_path / "gdb"
        source.write_text(PROGRAM)
        weft(source, "-g", *flags, f"--target={target.name}", "-o", program).checked()
        gdb = require("gdb-multiarch")
        emulator = subprocess.Popen([*target.emulator(), "-g", socket, program],
                                    stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
        try:
            while not socket.exists() and emulator.poll() is None:
                time.sleep(0.01)
            options = [word for command in (f"target remote {socket}", *commands)
                       for word in ("-ex", command)]
            return run([gdb, "-batch", "-nx", program, *options]).stdout
        finally:
            emulator.kill()
            emulator.wait()
    return run_session


def parse_frames(output):
    return re.findall(r"^#\d+ .*?(\w+) \(.*\) at .*:(\d+)$", output, re.MULTILINE)


def test_break_on_a_line_and_step(debug):
    output = debug(["-O0"], "break 4", "continue", "next", "next")
    assert re.findall(r"^(\d+)\t", output, re.MULTILINE) == ["4", "5", "6"]


def test_break_on_a_function_by_its_source_name(debug):
    output = debug(["-O0"], "break descend", "continue", "backtrace")
    assert [name for name, _ in parse_frames(output)] == ["descend", "main"]


@pytest.mark.parametrize("flags", [["-O0"], ["-O1", "--passes=mem2reg"]], ids=["O0", "O1"])
def test_backtrace(debug, flags):
    output = debug(flags, "break 5", "continue", "backtrace")
    assert parse_frames(output) == [("descend", "5"), *[("descend", "8")] * 3, ("main", "13")]


def test_backtrace_at_every_instruction(debug, tmp_path):
    """Prologues and epilogues too."""
    script = tmp_path / "steps.gdb"
    script.write_text("while $_any_caller_is(\"descend\", 0)\nbacktrace\nnexti\nend\n")
    output = debug(["-O1", "--passes=mem2reg"], "break *descend", "continue", "delete",
                   f"source {script}")
    names = [name for name, _ in parse_frames(output)]
    assert len(names) > 20 and names == ["descend", "main"] * (len(names) // 2)

"""The call graph, control dependence, timer regions and slow paths, queried directly."""

import subprocess
from pathlib import Path

import pytest


@pytest.fixture(scope="module")
def printer(link_with_library):
    return link_with_library(Path(__file__).with_name("print_control.c"))


@pytest.fixture
def analyse_source(printer, tmp_path):
    """analyse_source(source, prefix) returns the rest of each output line that has `prefix`."""
    def analyse(source, prefix):
        path = tmp_path / "program.sy"
        path.write_text(source)
        output = subprocess.check_output([printer, path], text=True)
        return [line.removeprefix(f"{prefix} ") for line in output.splitlines()
                if line.startswith(f"{prefix} ")]
    return analyse


def test_call_graph_is_bottom_up_with_flags(analyse_source):
    source = """
        void leaf() {}
        void in_loop() {}
        void twice() {}
        void recurse(int n) { if (n) recurse(n - 1); else leaf(); }
        void set_up() { twice(); twice(); }
        int main() { set_up(); while (getint()) in_loop(); recurse(3); return 0; }"""
    assert analyse_source(source, "node") == [
        "leaf:", "in_loop:", "twice:", "recurse: recursive", "set_up: once", "main: once"]


def test_control_dependence_follows_nesting(analyse_source):
    source = "int main() { while (getint()) { if (getch()) putch(1); putch(2); } return 0; }"
    assert sorted(analyse_source(source, "dependence")) == [
        "if.end on while.cond", "if.then on while.body", "while.body on while.cond",
        "while.cond on while.cond"]


def test_infinite_loop_has_no_post_dominators(analyse_source):
    source = "void spin() { while (1) putch(1); } int main() { return 0; }"
    assert analyse_source(source, "no-post-dominators") == ["spin"]


def test_timer_call_on_any_path_separates(analyse_source):
    source = """void stop() { stoptime(); }
        int main() { int x = getint(); putint(x * 2);
            if (x) putint(x * 3);
            if (x > 1) { putint(x * 4);
                stop(); putint(x * 5); }
            return x * 6; }"""
    assert analyse_source(source, "separated") == ["5", "6"]


def test_loops_on_a_slow_path_are_cold(analyse_source):
    source = """int main() { if (getint()) {
            while (getint())
                while (getch()) {}
        } else while (getint()) {}
        return 0; }"""
    assert sorted(analyse_source(source, "loop")) == ["2: cold within-cold", "3: within-cold", "4:"]

"""C programs, translated to IR by Clang, must behave the same under Weft as under GCC."""

import functools
from pathlib import Path

import pytest

from tools.harness import compiler
from tools.harness.process import run
from tools.harness.targets import X86_64

DIRECTORY = Path(__file__).with_name("c")
C_FLAGS = ["-w", "-fwrapv", "-fno-strict-aliasing"]
MODULES = ["client", "server"]


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    @functools.cache
    def get_behaviour(*names):
        program = tmp_path_factory.mktemp("reference") / "program"
        sources = [DIRECTORY / f"{name}.c" for name in names]
        run(["gcc", *C_FLAGS, "-ffp-contract=off", *sources, "-o", program]).checked()
        result = run([program])
        assert result.output
        return result.stdout, result.status
    return get_behaviour


@pytest.fixture
def translate(require, tmp_path):
    def translate_to_ir(name, target, *flags):
        path = tmp_path / f"{name}.ll"
        run([require("clang-22"), f"--target={(target or X86_64).triple}", *C_FLAGS, *flags,
             "-S", "-emit-llvm", DIRECTORY / f"{name}.c", "-o", path]).checked()
        return path
    return translate_to_ir


@pytest.mark.parametrize("name", ["integers", "floats", "memory", "control"])
def test_one_module(name, configuration, translate, expected):
    result = configuration.run(translate(name, configuration.target))
    assert (result.stdout, result.status) == expected(name), result.stderr


def test_debug_information_and_names_are_accepted(translate, expected):
    path = translate("memory", None, "-g", "-fno-discard-value-names")
    result = compiler.INTERPRETER.run(path)
    assert (result.stdout, result.status) == expected("memory"), result.stderr


@pytest.mark.parametrize("options", ["--interpret -O0", "--run -O0", "--run -O1"])
@pytest.mark.parametrize("name, spelling", [
    ("clang14", "%struct.Node*"), ("clang19", "#dbg_declare")])
def test_the_ir_of_earlier_clangs(name, spelling, options, weft):
    """Each is samples/spellings.c, and its triple selects the target."""
    path = Path(__file__).with_name("samples") / f"{name}.ll"
    assert spelling in path.read_text()
    assert weft(*options.split(), path).checked().stdout == "4 -2.5\n"


@pytest.mark.parametrize("order", [MODULES, MODULES[::-1]], ids="-".join)
def test_modules_linked_by_weft(order, configuration, translate, expected):
    first, second = (translate(name, configuration.target) for name in order)
    result = configuration.with_flags(str(first)).run(second)
    assert (result.stdout, result.status) == expected(*MODULES), result.stderr


@pytest.mark.parametrize("level", ["-O0", "-O1"])
@pytest.mark.parametrize("weft_modules", [["client"], ["server"], MODULES], ids="-".join)
def test_modules_compiled_separately(weft_modules, level, target, translate, expected, weft,
                                     tmp_path):
    """The other module, if there is one, is optimised by GCC, which relies on the ABI."""
    objects = [tmp_path / f"{name}.o" for name in MODULES]
    for name, object_file in zip(MODULES, objects):
        if name in weft_modules:
            weft(f"--target={target.name}", level, "-c", translate(name, target), "-o",
                 object_file).checked()
        else:
            run([target.tool("gcc"), "-O2", "-c", DIRECTORY / f"{name}.c", "-o",
                 object_file]).checked()
    run([target.tool("gcc"), "-static", *objects, "-o", tmp_path / "program"]).checked()
    result = target.run([tmp_path / "program"])
    assert (result.stdout, result.status) == expected(*MODULES)

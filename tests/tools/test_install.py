"""An installed Weft works from any directory, after its source tree has been deleted."""

import hashlib
import re
import shutil
from pathlib import Path

import pytest

from tools.harness.process import run
from tools.harness.targets import ROOT

pytestmark = pytest.mark.builds_weft

HELLO = "int main() { putint(6 * 7); return 3; }"
# The examples of release 1.0.0 must keep building unchanged. These are prefixes of their SHA-256.
RELEASED_EXAMPLES = {"build_loop": "047c481f5159", "count_calls": "80fc632b358d"}


def run_make(directory, *arguments):
    # Unoptimised, because only the packaging is under test.
    run(["make", "-j2", "CFLAGS=", *arguments], cwd=directory, env={"MAKEFLAGS": ""},
        timeout=600).checked()


def check_command(prefix, directory):
    weft = prefix / "bin" / "weft"
    (directory / "hello.sy").write_text(HELLO)
    for target in ("riscv64", "x86_64"):
        result = run([weft, "-O1", "--run", f"--target={target}", "hello.sy"], cwd=directory)
        assert (result.stdout, result.status) == ("42", 3)
    assert "<script>" in run([weft, "--emit=html", "hello.sy"], cwd=directory).checked().stdout


def check_library(prefix, directory, pkg_config):
    flags = run([pkg_config, "--cflags", "--libs", "weft"],
                env={"PKG_CONFIG_PATH": str(prefix / "lib" / "pkgconfig")}).checked().stdout.split()

    def run_gcc(*arguments):
        run(["gcc", "-Wall", "-Werror", *arguments, *flags], cwd=directory).checked()

    # Each installed header compiles alone, and internal ones are not installed.
    include_directory = prefix / "include" / "weft"
    headers = [path.relative_to(include_directory) for path in include_directory.rglob("*.*")]
    assert Path("ir/ir.h") in headers and Path("support/map.h") not in headers
    for header in headers:
        (directory / "header.c").write_text(f'#include "{header}"\n')
        run_gcc("-fsyntax-only", "header.c")

    for name, digest in RELEASED_EXAMPLES.items():
        example = ROOT / "examples" / f"{name}.c"
        assert hashlib.sha256(example.read_bytes()).hexdigest().startswith(digest)
        run_gcc(example, "-o", name)
    assert "factorial:" in run([directory / "build_loop", "riscv64"]).checked().stdout
    assert run([directory / "count_calls", directory / "hello.sy"]).stdout == "42main: 1 calls\n"

    # The tour's pass, in a shared object that has no undefined symbol.
    exercise = (ROOT / "docs" / "tour.md").read_text().split("## Add a pass")[1]
    (directory / "halve.c").write_text(re.search(r"```c\n(.*?)```", exercise, re.DOTALL)[1])
    run_gcc("-shared", "-fPIC", "-Wl,--no-undefined", "halve.c", "-o", "libhalve.so")
    run(["gcc", f"-I{include_directory}", ROOT / "tests" / "ir" / "own_names.c", "-L.", "-lhalve",
         f"-Wl,-rpath,{directory}", "-o", "own_names"], cwd=directory).checked()
    assert run([directory / "own_names"]).status == 42


def get_completions(prefix, *words):
    script = (prefix / "share" / "bash-completion" / "completions" / "weft").read_text()
    command = 'COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _weft "$1"; echo "${COMPREPLY[@]}"'
    result = run(["bash", "-c", script + command, "bash", prefix / "bin" / "weft", *words])
    return result.stdout.split()


def test_install_package_and_uninstall(tmp_path, require):
    origin, clone, prefix = tmp_path / "origin", tmp_path / "clone", tmp_path / "prefix"
    shutil.copytree(ROOT, origin, ignore=shutil.ignore_patterns(".*", "build", "__pycache__"))
    git = [require("git"), "-c", "user.name=test", "-c", "user.email=test@example.org"]
    for command in (["init"], ["add", "."], ["commit", "-m", "All"],
                    ["clone", origin.as_uri(), clone]):
        run([*git, *command], cwd=origin).checked()
    run_make(clone, "install", f"PREFIX={prefix}")
    run_make(clone, "deb")
    [package] = (clone / "build").glob("*.deb")
    depends = run([require("dpkg-deb"), "--field", package, "Depends"]).checked().stdout
    run(["dpkg-deb", "--extract", package, tmp_path / "root"]).checked()
    shutil.rmtree(clone)

    assert "qemu-user" in depends and "gcc-riscv64-linux-gnu" in depends
    check_command(tmp_path / "root" / "usr", tmp_path)
    check_command(prefix, tmp_path)
    check_library(prefix, tmp_path, require("pkg-config"))
    assert get_completions(prefix, "--verif") == ["--verify-each"]
    assert get_completions(prefix, "--passes", "=", "gvn,mem2") == ["gvn,mem2reg"]

    run_make(origin, "uninstall", f"PREFIX={prefix}")
    assert [path for path in prefix.rglob("*") if not path.is_dir()] == []


@pytest.mark.parametrize("page", ["tools/install/weft.1", "docs/command-line.md"])
def test_every_option_is_documented(weft, page):
    options = re.findall(r"(?:^  |, )(--?[A-Za-z][\w-]*)", weft("--help").stdout, re.MULTILINE)
    text = (ROOT / page).read_text().replace("\\-", "-")
    assert len(options) > 20 and [option for option in options if option not in text] == []

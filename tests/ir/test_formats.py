"""The text and binary forms: round trips, stored samples, and corrupt files."""

import random
import re
import struct
import zlib
from pathlib import Path

import pytest

from tools.harness.cases import Case, find_cases
from tools.harness.targets import ROOT

SAMPLES = Path(__file__).with_name("samples")
TEXT, BINARY = SAMPLES / "format1.ll", SAMPLES / "format1.wir"
PROGRAMS = [case.source for case in find_cases([ROOT / "tests" / "programs"])]


def add_checksum(body):
    return body + struct.pack("<I", zlib.crc32(body))


@pytest.mark.parametrize("level", ["-O0", "-O1"])
@pytest.mark.parametrize("source", [*PROGRAMS, TEXT], ids=lambda path: path.stem)
def test_round_trips_are_exact(source, level, weft, write):
    def emit(form, path, *options):
        return weft("-w", *options, "--target=x86_64", f"--emit={form}", path).checked().output

    text, binary = emit("ir", source, level), emit("ir-binary", source, level)
    text_file, binary_file = write("module.ll", text), write("module.wir", binary)
    assert emit("ir", text_file) == text
    assert emit("ir", binary_file) == text
    assert emit("ir-binary", binary_file) == binary


@pytest.mark.parametrize("suffix", [".ll", ".wir"])
@pytest.mark.parametrize("name, expected", [("format1", "format1_printed"), ("format2", "format2")])
def test_samples_open_whole(name, expected, suffix, weft):
    """Never regenerate format1.* or format2.*: they represent files that users have stored."""
    text = weft("--emit=ir", SAMPLES / f"{name}{suffix}").checked().output
    assert text == (SAMPLES / f"{expected}.ll").read_bytes()


def test_the_timers_of_format_1_become_barriers(weft, write):
    path = write("timers.ll", "; Weft IR, format 1\ndeclare void @_sysy_stoptime(i32 signext)\n")
    assert '"weft-timer"' in weft("--emit=ir", path).checked().stdout


@pytest.mark.parametrize("sample", [TEXT, BINARY], ids=lambda path: path.name)
def test_samples_of_format_1_run(sample, configuration):
    Case(TEXT).check(configuration.run(sample))


@pytest.mark.parametrize("suffix", [".ll", ".wir"])
def test_the_parallel_bodies_of_format_1_get_their_attribute(suffix, weft):
    """The sample is from release 1.0.0 with -fparallel. It maps each a[i] > n to 3 * a[i] + 1."""
    path = SAMPLES / f"format1_parallel{suffix}"
    text = weft("--emit=ir", path).checked().stdout
    assert re.findall(r'@([\w.]+)\(.*"weft-parallel-body"', text) == ["weft.launched.main"]
    for options in (["-O0"], ["-O1"], ["-O1", "--target=x86_64", "-fparallel=100"]):
        assert weft("--run", *options, path, stdin="2 1 10").checked().stdout == "32"


@pytest.mark.parametrize("first_line, is_migrated", [
    ("; Weft IR, format 1", True), ("; Weft IR, format 2", False), ("; a user's file", False)])
def test_only_format_1_marks_a_parallel_body_by_name(first_line, is_migrated, weft, write):
    path = write("body.ll", first_line + "\ndefine internal void @weft.share.f() { ret void }\n")
    assert ("weft-parallel-body" in weft("--emit=ir", path).checked().stdout) == is_migrated


def test_the_sample_contains_every_opcode():
    names = re.findall(r'X\(\w+, +"([\w.]+)"', (ROOT / "ir" / "opcode.h").read_text())
    used = set(re.findall(r"(?:^  |= |@llvm\.)((?:masked\.|umul\.)?\w+)", TEXT.read_text(),
                          re.MULTILINE))
    assert len(names) > 50 and set(names) <= used


def test_a_sparse_array_stays_small(weft, write):
    source = write("sparse.sy", "int a[4000][4000] = {{1}, {0, 2}}; int main() { return a[1][1]; }")
    text = weft("--emit=ir", source).checked().output
    assert len(text) < 1000 and len(weft("--emit=ir-binary", source).checked().output) < 300
    assert weft("--interpret", write("sparse.ll", text)).status == 2


def test_lines_of_the_source_are_kept_in_both_forms(weft, write):
    source = write("lines.sy", "int main() {\n    int zero = 0;\n\n    return 1 / zero;\n}\n")
    for form, name in [("ir", "lines.ll"), ("ir-binary", "lines.wir")]:
        stored = write(name, weft("-w", f"--emit={form}", source).checked().output)
        assert weft("--interpret", stored).stderr.startswith(f"{source}:4: runtime error")


def test_equal_names_get_suffixes(weft, write):
    source = write("names.sy",
                   "int main() { int x = 1; { int x = 2; { int entry = x; } } return x; }")
    text = weft("-w", "--emit=ir", source).checked().stdout
    assert sorted(re.findall(r"%(\S+) = alloca", text)) == ["entry.1", "x", "x.1"]


@pytest.mark.parametrize("corrupt, message", [
    (lambda valid: b"", "not a file of binary Weft IR"),
    (lambda valid: TEXT.read_bytes(), "not a file of binary Weft IR"),
    (lambda valid: valid.replace(b"\r\n", b"\n"), "not a file of binary Weft IR"),
    (lambda valid: valid[:10], "corrupt or truncated"),
    (lambda valid: valid[:-40], "corrupt or truncated"),
    (lambda valid: valid + b"\n", "corrupt or truncated"),
    (lambda valid: valid[:500] + bytes([valid[500] ^ 4]) + valid[501:], "corrupt or truncated"),
    (lambda valid: valid[:8] + b"\3" + valid[9:], "format 3, from a newer Weft"),
    (lambda valid: add_checksum(valid[:-40]), "the file is corrupt: "),
    (lambda valid: add_checksum(valid[:-4] + b"\0"), "bytes after the last function"),
])
def test_a_bad_binary_file_is_rejected(corrupt, message, weft, write):
    path = write("bad.wir", corrupt(BINARY.read_bytes()))
    result = weft("--emit=ir", path)
    assert (result.status, result.stdout) == (1, "")
    assert result.stderr.startswith(f"{path}: error: ") and message in result.stderr


def test_a_binary_file_cannot_name_a_symbol_like_an_intrinsic(weft, write):
    source = write("named.ll", "@llvm_total = global i32 0\n")
    valid = weft("--emit=ir-binary", source).checked().output
    renamed = add_checksum(valid[:-4].replace(b"llvm_", b"llvm."))
    result = weft("--emit=ir", write("named.wir", renamed))
    assert result.status == 1 and "begin with 'llvm.'" in result.stderr


def test_a_newer_text_file_is_rejected(weft, write):
    result = weft("--emit=ir", write("new.ll", TEXT.read_bytes().replace(b"format 1", b"format 3")))
    assert result.status == 1 and "format 3, from a newer Weft" in result.stderr


@pytest.mark.parametrize("sample", sorted(SAMPLES.glob("format?.[lw]*")), ids=lambda p: p.name)
def test_mutants_are_read_or_rejected(sample, weft, write):
    """A binary mutant gets a valid checksum, so that it reaches the reader's other checks."""
    rng = random.Random(1)
    statuses = set()
    is_binary = sample.suffix == ".wir"
    for _ in range(150):
        mutant = bytearray(sample.read_bytes())
        mutant[rng.randrange(12, len(mutant))] = rng.choice(mutant)
        path = write(sample.name, add_checksum(bytes(mutant[:-4])) if is_binary else bytes(mutant))
        result = weft("--emit=ir", path)
        assert result.status == 0 or (result.status == 1 and "error: " in result.stderr), path
        statuses.add(result.status)
    assert statuses == {0, 1}

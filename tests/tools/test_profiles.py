"""-fprofile-generate and -fprofile-use: training, the file, its errors, and its effects."""

import random
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from tools.fuzz.inputs import generate_input
from tools.harness.process import run
from tools.harness.targets import RUNTIME_SOURCE

MULTIPLES = """int divisor = 4;
int is_multiple(int x) { if (x % divisor == 0) return 1; return 0; }
int main() {
    int n = getint(), i = 0, count = 0;
    starttime();
    while (i < n) { count = count + is_multiple(i); i = i + 1; }
    stoptime();
    putint(count);
    return 3;
}
"""
SWITCH = """declare i32 @getint()
declare void @exit(i32)
define i32 @main() {
  %x = call i32 @getint()
  switch i32 %x, label %other [i32 1, label %one
                               i32 2, label %two]
one:
  ret i32 10
two:
  call void @exit(i32 20)
  unreachable
other:
  ret i32 30
}
"""


@pytest.fixture
def source(tmp_path):
    path = tmp_path / "multiples.sy"
    path.write_text(MULTIPLES)
    return path


@pytest.fixture
def profile(weft, source):
    weft("--interpret", "-fprofile-generate", source, stdin="100", cwd=source.parent)
    return source.with_suffix(".profile")


def find_profiles(ir):
    """For each branch, the counts of its edges and then its mispredictions."""
    return [[int(number) for number in re.findall(r"i64 (\d+)", node)]
            for node in re.findall(r"!weft\.profile !\{(.*)\}", ir)]


def read_counts(weft, source, option="-fprofile-use"):
    ir = weft(option, "--emit=ir", source, cwd=source.parent).checked().stdout
    return [numbers[:-1] for numbers in find_profiles(ir)]


def rewrite_counts(text, get_count):
    """A record with other counts, and the checksum that docs/profiles.md specifies."""
    header, body = text.split("counts\n")
    header += "counts\n"
    rows = [[get_count() for _ in range(3)] for _ in body.splitlines()[:-1]]
    checksum = 0xcbf29ce484222325
    for word in [*header.encode(), *(number for row in rows for number in row)]:
        checksum = (checksum ^ word) * 0x100000001b3 % 2**64
    return header + "".join("%d %d %d\n" % tuple(row) for row in rows) + f"end {checksum:016x}\n"


def compile_trained(weft, directory, text, stdin, *options):
    """Compiles at -O1 with the profile of one run."""
    (directory / "program.sy").write_text(text)
    (directory / "program.profile").unlink(missing_ok=True)
    weft("--interpret", "-fprofile-generate", "program.sy", stdin=stdin, cwd=directory).checked()
    return weft("-O1", "-fprofile-use", "--remarks", "--verify-each", *options, "program.sy", "-o",
                "-", cwd=directory).checked()


# ---- Training ----

@pytest.mark.parametrize("flags", [["-O0"], ["-O1", "-fparallel=1", "--verify-each"]])
def test_every_build_writes_the_record_that_the_interpreter_does(weft, source, profile, target,
                                                                 flags):
    record = profile.read_text()
    result = weft("--run", f"--target={target.name}", *flags, "-fprofile-generate", source,
                  stdin="100", cwd=source.parent)
    assert (result.stdout, result.status) == ("25", 3)
    assert profile.read_text() == 2 * record
    assert read_counts(weft, source) == [[50, 150], [200, 2]]


def test_assembly_linked_by_hand_runs_in_any_directory(weft, source, target, tmp_path):
    weft("-O1", f"--target={target.name}", "-fprofile-generate", "-S", source,
         cwd=tmp_path).checked()
    program = tmp_path / "train"
    run([target.tool("gcc"), "-static", tmp_path / "multiples.s", RUNTIME_SOURCE, "-o",
         program]).checked()
    with ThreadPoolExecutor() as pool:
        results = pool.map(lambda stdin: target.run([program], stdin), [b"8", b"12", b"0", b"20"])
    assert [result.stdout for result in results] == ["2", "3", "0", "5"]
    assert read_counts(weft, source) == [[10, 30], [40, 4]]


@pytest.mark.parametrize("mode", ["--interpret", "--run"])
def test_ir_with_a_switch_and_a_call_of_exit(weft, tmp_path, mode):
    source = tmp_path / "switch.ll"
    source.write_text(SWITCH)
    statuses = [weft(mode, "-O1", "-fprofile-generate", source, stdin=stdin, cwd=tmp_path).status
                for stdin in "12225"]
    assert statuses == [10, 20, 20, 20, 30]
    assert read_counts(weft, source) == [[1, 1, 3]]
    mir = weft("-O1", "-fprofile-use", "--emit=mir", source, cwd=tmp_path).checked().stdout
    assert re.search(r"\(2[01]%\).*\((79|80)%\)", mir)


def test_a_module_without_main_writes_its_own_record(weft, tmp_path, target):
    library, main = tmp_path / "library.ll", tmp_path / "main.c"
    library.write_text(SWITCH.replace("@main", "@choose"))
    main.write_text("int choose(void); int main(void) { choose(); return choose(); }")
    weft("-O1", f"--target={target.name}", "-fprofile-generate", "-c", library,
         cwd=tmp_path).checked()
    run([target.tool("gcc"), "-static", main, tmp_path / "library.o", RUNTIME_SOURCE, "-o",
         tmp_path / "train"]).checked()
    assert target.run([tmp_path / "train"], b"1 7").status == 30
    assert read_counts(weft, library) == [[1, 1, 0]]


def test_a_program_may_use_the_names_of_the_c_library(weft, source):
    source.write_text(MULTIPLES.replace("is_multiple", "fopen").replace("divisor", "atexit"))
    assert weft("--run", "-fprofile-generate", source, stdin="8", cwd=source.parent).stdout == "2"
    assert read_counts(weft, source) == [[2, 6], [8, 1]]


def test_paths_stay_text(weft, source, target, tmp_path):
    path = tmp_path / 'a"\n.long 1 # \\ %s%n é'
    renamed = source.rename(tmp_path / 'b"\n%s.sy')
    weft("--run", f"--target={target.name}", f"-fprofile-generate={path}", renamed, stdin="4")
    assert read_counts(weft, renamed, f"-fprofile-use={path}") == [[1, 3], [4, 1]]


def test_a_directory_holds_the_profile(weft, source, tmp_path):
    (tmp_path / "profiles").mkdir()
    weft("--interpret", "-fprofile-generate=profiles", source, stdin="4", cwd=tmp_path)
    assert (tmp_path / "profiles" / "multiples.profile").exists()
    assert read_counts(weft, source, "-fprofile-use=profiles/") == [[1, 3], [4, 1]]


@pytest.mark.parametrize("mode", ["--interpret", "--run"])
@pytest.mark.parametrize("path, cause", [("missing/a", "No such file"), ("/dev/full", "No space")])
def test_an_unwritable_profile_keeps_the_result(weft, source, mode, path, cause):
    result = weft(mode, f"-fprofile-generate={path}", source, stdin="8", cwd=source.parent)
    assert (result.stdout, result.status) == ("2", 3)
    assert f"weft: cannot write the profile '{path}': {cause}" in result.stderr


def test_checking_the_analyses_adds_no_records(weft, source):
    weft("--interpret", "-O1", "--check-analyses", "-fprofile-generate", source, stdin="4",
         cwd=source.parent)
    assert read_counts(weft, source) == [[1, 3], [4, 1]]


@pytest.mark.parametrize("options, status, message", [
    (["-fprofile-generate=multiples.sy"], 1, "'multiples.sy', which is not a profile"),
    (["-fprofile-use", "-o", "multiples.profile"], 1, "would overwrite the profile"),
    (["-fprofile-use=missing"], 1, "cannot read the profile 'missing': No such file"),
    (["-fprofile-use", "-fprofile-generate"], 2, "cannot be combined"),
    (["-fprofile-use="], 2, "needs the path of a file"),
    (["-fprofile-user"], 2, "unknown option"),
])
def test_bad_options(weft, source, profile, options, status, message):
    result = weft("-S", *options, source, cwd=source.parent)
    assert result.status == status and message in result.stderr


def test_instrumenting_twice_is_rejected(weft, source, tmp_path):
    weft("-O1", "-fprofile-generate", "--emit=ir", source, "-o", "a.ll", cwd=tmp_path).checked()
    assert "already instrumented" in weft("-fprofile-generate", "-S", "a.ll", cwd=tmp_path).stderr


# ---- The file ----

def test_layout_and_local_names_do_not_make_a_profile_stale(weft, source, profile):
    text = "// Counts multiples.\n\n" + MULTIPLES.replace("; ", ";\n\t").replace("count", "total")
    source.write_bytes(text.replace("\n", "\r\n").encode())
    profile.write_bytes(b"\xef\xbb\xbf" + profile.read_bytes().replace(b"\n", b" \r\n\r\n"))
    assert read_counts(weft, source) == [[25, 75], [100, 1]]


def test_a_profile_of_the_source_serves_its_unoptimised_ir(weft, source, profile):
    weft("--emit=ir", source, "-o", source.with_suffix(".ll")).checked()
    assert read_counts(weft, source.with_suffix(".ll")) == [[25, 75], [100, 1]]


@pytest.mark.parametrize("old, new, message", [
    ("== 0", "== 1", 'stale: function "is_multiple" has changed'),
    ("i < n", "i <= n", 'stale: function "main" has changed'),
    ("= 4", "= 5", "stale: the globals have changed"),
])
def test_an_edit_makes_a_profile_stale_until_the_next_run(weft, source, profile, old, new, message):
    source.write_text(MULTIPLES.replace(old, new))
    result = weft("-S", "-fprofile-use", source, cwd=source.parent)
    assert result.status == 1 and message in result.stderr
    assert not source.with_suffix(".s").exists()
    weft("--interpret", "-fprofile-generate", source, stdin="-1", cwd=source.parent)
    assert read_counts(weft, source) == [[0, 1]]


@pytest.mark.parametrize("damage, message", [
    (lambda text: "", "the profile is empty"),
    (lambda text: MULTIPLES, "this is not a profile"),
    (lambda text: text.replace("profile 1", "profile 2"), "has format 2, but this release reads"),
    (lambda text: text.replace("\n25 ", "\n26 "), "damaged: expected the checksum"),
    (lambda text: text.replace("\n25 ", "\n-25 "), "damaged: expected three counts on line 7"),
    (lambda text: text.replace("globals ", "globals 0"), "damaged: expected the checksum"),
    (lambda text: text.replace("source", "sauce"), "damaged: expected 'source ...' on line 2"),
    (lambda text: text[:-30] + text, "damaged"),
    (lambda text: rewrite_counts(text + "0\n", lambda: 1), "one line for each edge"),
])
def test_damaged_profiles(weft, source, profile, damage, message):
    profile.write_text(damage(profile.read_text()))
    result = weft("-S", "-fprofile-use", source, cwd=source.parent)
    assert result.status == 1
    assert result.stderr.startswith("multiples.profile: error: ") and message in result.stderr


def test_every_truncation_is_reported(weft, source, profile):
    text = profile.read_text()
    for length in range(1, len(text) - 1):
        profile.write_text(text[:length])
        result = weft("-S", "-fprofile-use", source, cwd=source.parent)
        assert result.status == 1 and "is truncated" in result.stderr, length


def test_the_profile_of_another_program(weft, profile):
    result = weft("-S", f"-fprofile-use={profile}", "-", stdin="int main() { return 0; }")
    assert result.status == 1 and 'is of another program, "multiples.sy"' in result.stderr


# ---- Effects ----

@pytest.mark.parametrize("form, suffix", [("ir", ".ll"), ("ir-binary", ".wir")])
def test_dumps_and_linking_keep_the_profile(weft, source, profile, form, suffix):
    dump, empty = source.with_suffix(suffix), source.with_name("empty.ll")
    empty.write_text("")
    options = ["-O1", f"-fprofile-use={profile}", source]
    weft(*options, f"--emit={form}", "-o", dump).checked()
    expected = weft(*options, "--emit=ir").stdout
    assert find_profiles(expected) and weft("--emit=ir", dump).stdout == expected
    assert find_profiles(weft("--emit=ir", empty, dump).stdout) == find_profiles(expected)


def test_llvm_keeps_the_profile(weft, source, profile, require):
    ir = weft(f"-fprofile-use={profile}", "--emit=ir", source).stdout
    dump = source.with_suffix(".ll")
    dump.write_bytes(run([require("opt-22"), "-S"], ir).checked().output)
    assert find_profiles(weft("--emit=ir", dump).checked().stdout) == find_profiles(ir)


def test_counts_survive_inlining_and_rotation(weft, tmp_path):
    text = """void show(int x) { if (x % 10 == 0) putint(x); }
    int main() { int n = getint(), i = 0; while (i < n) { show(i); i = i + 1; } return 0; }"""
    ir = compile_trained(weft, tmp_path, text, "1000", "--emit=ir").stdout
    assert "@show" not in ir
    counts = sorted(sorted(numbers[:2]) for numbers in find_profiles(ir))
    assert counts == [[0, 1], [1, 999], [100, 900]]


def test_predictability_decides_if_conversion(weft, tmp_path):
    """Both inputs take the branch half of the time."""
    text = """int a[4000];
    int main() {
        int n = getarray(a), i = 0, x = 1;
        while (i < n) { if (a[i] < 50) x = x * 3 + i; i = i + 1; }
        putint(x);
        return 0;
    }"""
    rng = random.Random(1)
    inputs = {"random": [rng.randrange(100) for _ in range(4000)], "periodic": [0, 99] * 2000}
    selects = {name: "select" in compile_trained(
        weft, tmp_path, text, " ".join(map(str, [4000, *values])), "--emit=ir",
        "--target=x86_64", "--disable-pass=unroll").stdout for name, values in inputs.items()}
    assert selects == {"random": True, "periodic": False}


@pytest.mark.parametrize("target_name, remark", [("riscv64", "loop unrolled"),
                                                 ("x86_64", "loop vectorised")])
def test_trip_counts_decide_unrolling_and_vectorisation(weft, tmp_path, target_name, remark):
    text = """int a[1000];
    int main() {
        int n = getint(), sweep = 0;
        while (sweep < 50) {
            int i = 0;
            while (i < n) { a[i] = a[i] + sweep; i = i + 1; }
            putint(a[sweep]);
            sweep = sweep + 1;
        }
        return 0;
    }"""
    for stdin, is_expected in ("1000", True), ("1", False):
        result = compile_trained(weft, tmp_path, text, stdin, "-S", f"--target={target_name}")
        assert (remark in result.stderr) == is_expected


def test_frequencies_decide_inlining(weft, tmp_path):
    text = "int mix(int x) { " + "x = x * x + x / 7;" * 12 + """ return x; }
    int main() {
        int n = getint(), i = 0;
        while (i < 100) { if (i < n) putint(mix(i + 1)); i = i + 1; }
        if (n < 0) putint(mix(n));
        return 0;
    }"""
    for stdin, call_count in ("100", 0), ("0", 2):
        ir = compile_trained(weft, tmp_path, text, stdin, "--emit=ir").stdout
        assert ir.count("call i32 @mix") == call_count


def test_the_frequent_arm_comes_first(weft, tmp_path):
    text = """int main() {
        int n = getint();
        while (n > 0) { if (getint() > 0) putint(1); else putch(45); n = n - 1; }
        return 0;
    }"""
    for value, first_call in (" 1", "putint"), (" 0", "putch"):
        assembly = compile_trained(weft, tmp_path, text, "50" + value * 50, "-S").stdout
        assert re.search("putint|putch", assembly)[0] == first_call


@pytest.mark.parametrize("seed", range(8))
def test_arbitrary_counts_do_not_change_a_result(weft, tmp_path, seed):
    rng = random.Random(seed)
    program, source = generate_input(seed), tmp_path / "random.sy"
    source.write_bytes(program.source)
    options = ["-w", source]
    expected = weft("--interpret", "-fprofile-generate", *options, stdin=program.stdin,
                    cwd=tmp_path)
    profile = source.with_suffix(".profile")
    profile.write_text(rewrite_counts(profile.read_text(),
                                      lambda: rng.choice([0, 1, 3, 9, 1000, 2**60])))
    actual = weft("--run", "-O1", "--verify-each", f"--target={['riscv64', 'x86_64'][seed % 2]}",
                  "-fprofile-use", *options, stdin=program.stdin, cwd=tmp_path)
    assert actual.status == expected.status
    assert actual.stdout.replace("-nan", "nan") == expected.stdout.replace("-nan", "nan")

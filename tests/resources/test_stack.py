"""A program whose stack suffices at -O0 also runs at -O1."""

import pytest

from tools.harness.compiler import FEW_REGISTERS, OPTIMISED, UNOPTIMISED
from tools.harness.process import run
from tools.harness.targets import X86_64


def generate_register_hog(variable_count):
    """A function `scramble` with this many values live in a loop."""
    indices = range(variable_count)
    declarations = ", ".join(f"v{i} = seed * {i + 2}" for i in indices)
    updates = " ".join(f"v{i} = v{i} * {2 * i + 77771} + v{(i + 1) % variable_count} / {i + 3};"
                       for i in indices)
    total = " + ".join(f"v{i}" for i in indices)
    return f"""int scramble(int seed) {{
        int {declarations}, sweep = seed % 3;
        while (sweep < 4) {{ {updates} sweep = sweep + 1; }}
        return {total};
    }}"""


# Each has the input that takes most of a 16 MiB stack at -O0.
PROGRAMS = {
    "arrays_of_helper": (300000, """
        int count_ones(int x) {
            int bits[20], n = 0, ones = 0;
            while (x) { bits[n] = x % 2; x = x / 2; n = n + 1; }
            while (n) { n = n - 1; ones = ones * 2 + bits[n]; }
            return ones;
        }
        int descend(int n) {
            if (!n) return 0;
            int ones = count_ones(n) - count_ones(n / 3);
            return (descend(n - 1) * 3 + ones) % 65521;
        }
        int main() { putint(descend(getint())); return 0; }"""),
    "spills_of_helper": (450000, generate_register_hog(40) + """
        int last[16];
        int descend(int n) {
            if (!n) return 0;
            last[n % 16] = scramble(n);
            return descend(n - 1) % 251 + 2;
        }
        int main() { putint(descend(getint())); putarray(16, last); return 0; }"""),
    "helper_on_both_sides": (450000, """
        int last[16];
        int digest(int x) {
            int a = x / 7 + x % 11, b = x / 13, c = x % 1009 * (x / 17), d = x % 100003;
            return a * last[1] + b * last[2] + c * last[3] + d * last[4] + last[x % 16];
        }
        int descend(int n) {
            if (!n) return 0;
            last[n % 16] = digest(n) + 1;
            int depth = descend(n - 1);
            last[depth % 16] = digest(n) + 2;
            return depth + 1;
        }
        int main() { putint(descend(getint())); putarray(16, last); return 0; }"""),
    "spills_and_stack_arguments": (100000, generate_register_hog(40) + """
        int descend(int n, int a, int b, int c, int d, int e, int f, int g, int h, int i) {
            if (!n) { putf("%d %d %d %d %d %d %d %d %d", a, b, c, d, e, f, g, h, i); return 0; }
            return descend(n - 1, scramble(i), a, b, c, d, e, f, g, h) % 251 + 2;
        }
        int main() { return descend(getint(), 1, 2, 3, 4, 5, 6, 7, 8, 9); }"""),
    # The globals leave static-arrays no room.
    "consecutive_frames": (900, """
        int heap[300000000];
        int squares(int n) {
            int a[3000000], i = 0;
            while (i < n) { a[i] = i * i; i = i + 1; }
            return a[heap[n] + 7];
        }
        int cubes(int n) {
            int a[3000000], i = 0;
            while (i < n) { a[i] = i * i * i; i = i + 1; }
            return a[heap[n] + 9];
        }
        int main() {
            int n = getint();
            heap[n] = n / 2;
            putint(squares(n) + cubes(n) + cubes(n - 1));
            return 0;
        }"""),
    "sibling_scopes": (3, """
        int visit(int n) {
            int sum = 0;
            if (n % 2) { int a[900000] = {}; a[n] = n; sum = a[n] + a[n * n]; }
            else { float b[1000][1000] = {}; b[n][n] = 2.5; sum = b[n][n] * b[2][2]; }
            { int c[950000] = {n}; if (n) sum = sum + visit(n - 1); sum = sum + c[n / 4]; }
            return sum;
        }
        int main() { putint(visit(getint())); return 0; }"""),
    "frame_over_2_gib_if_inlined": (0, """
        int read_first() { int a[450000000]; getarray(a); return a[0]; }
        int main() { if (getint()) putint(read_first() - read_first()); return 0; }"""),
}


@pytest.mark.parametrize("name", PROGRAMS)
@pytest.mark.parametrize("index", range(len(OPTIMISED)), ids=[each.name for each in OPTIMISED])
def test_optimised_program_fits_the_stack(name, index, tmp_path):
    size, text = PROGRAMS[name]
    source = tmp_path / "program.sy"
    source.write_text(text)
    stdin = str(size).encode()
    expected = UNOPTIMISED[index].run(source, stdin)
    assert expected.status >= 0, expected.ending
    for configuration in (OPTIMISED[index], FEW_REGISTERS[index]):
        actual = configuration.run(source, stdin)
        assert (actual.status, actual.output) == (expected.status, expected.output)


def test_executable_has_16_mib_whatever_the_limit(weft, target, tmp_path):
    program = tmp_path / "program"
    weft(f"--target={target.name}", "-", "-o", program, stdin="""
        int main() { int a[4000000] = {}; a[getint()] = 5; return a[3999999]; }""").checked()
    emulator = [] if target.is_native else [f"qemu-{target.name}", *target.emulator_flags]
    assert run(["prlimit", f"--stack={1 << 20}", *emulator, program], "3999999").status == 5


def test_executable_names_the_missing_processor_feature(weft, tmp_path):
    program = tmp_path / "program"
    weft(f"--target={X86_64.name}", "-", "-o", program,
         stdin="int main() { putfloat(getfloat() * 2); return 0; }").checked()
    result = run(["qemu-x86_64", "-cpu", "Nehalem", program], "1")
    assert (result.status, result.stdout) == (1, "")
    assert "needs a processor with AVX2" in result.stderr

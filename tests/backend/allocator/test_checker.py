"""The checker accepts the allocator's output, and rejects every corruption of it."""

from pathlib import Path

from tools.harness.process import run

HIGH_PRESSURE = """
int table[64];
int mix(int a, int b, int c, int d, float scale) {
    int i = 0, e = a * b, f = c * d, g = a - d, h = b - c;
    float total = scale;
    while (i < a) {
        int swapped = e;
        e = f;
        f = swapped - table[i] * g;
        if (f < h) g = g - getint() / b;
        total = total * scale + getfloat();
        putint(h - c);
        h = h * d - e;
        i = i + 1;
    }
    putfloat(total);
    return e - f * g - h * a - b * c - d;
}
int main() { return mix(getint(), getint(), getint(), getint(), getfloat()); }
"""


def test_every_corruption_is_rejected(weft, target, link_with_library, tmp_path):
    module = tmp_path / "high_pressure.ll"
    weft("-", "--passes=mem2reg", "--emit=ir", "-o", module, stdin=HIGH_PRESSURE).checked()
    corrupt = link_with_library(Path(__file__).with_name("corrupt.c"))
    rows = map(str.split, run([corrupt, target.name, module]).checked().stdout.splitlines())
    counts = {name: (int(applied), int(rejected)) for name, applied, rejected in rows}

    applied, rejected = counts.pop("none")
    assert applied > 0 and rejected == 0
    if target.name == "riscv64":
        del counts["broken-tie"]  # its integer instructions have no tied operands
    assert [name for name, (applied, rejected) in counts.items()
            if not 0 < applied == rejected] == []

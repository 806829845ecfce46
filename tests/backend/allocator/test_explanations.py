"""The observer receives the reason for each spill."""

PROGRAM = """
int high_pressure(int n, int a, int b, int c) {
    int total = 0;
    while (n > 0) {
        total = total * n + n * n;
        n = n - 1;
    }
    return total + a * b * c;
}
int main() {
    int kept = getint();
    putch(10);
    return high_pressure(kept, 1, 2, 3);
}
"""


def test_reasons_name_the_cause(weft):
    page = weft("-", "-O1", "--passes=mem2reg", "--minimum-registers", "--emit=html",
                stdin=PROGRAM).checked().stdout
    assert "because the call of putch on line 12 clobbers the registers" in page
    assert "because no register was free at" in page
    assert "It leaves its register before the loop" in page

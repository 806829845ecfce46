"""libsysy's report of timed regions. Its input and output are tested by tests/programs/runtime."""

import re

DURATION = r"0H-0M-(\d+)S-(\d+)us"
TWO_REGIONS = """int main() {
    stoptime();
    starttime();
    int i = 0;
    while (i < 100000) i = i + 1;
    stoptime();
    starttime(); stoptime();
    putint(i);
    return 0;
}
"""


def test_each_region_and_the_total_go_to_standard_error(weft, target, tmp_path):
    (tmp_path / "timed.sy").write_text(TWO_REGIONS)
    result = weft("--run", f"--target={target.name}", tmp_path / "timed.sy").checked()
    report = re.fullmatch(
        f"Timer@0003-0006: {DURATION}\nTimer@0007-0007: {DURATION}\nTOTAL: {DURATION}\n",
        result.stderr)
    assert result.stdout == "100000" and report
    first, second, total = (int(report[group]) * 10**6 + int(report[group + 1])
                            for group in (1, 3, 5))
    assert first > 0 and first + second == total


def test_a_program_that_times_nothing_reports_nothing(weft, target):
    result = weft("--run", f"--target={target.name}", "-", stdin="int main() { return 0; }")
    assert result.checked().stderr == ""

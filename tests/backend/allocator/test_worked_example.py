"""The listings and interval tables of docs/backend.md are what the allocator produces."""

import re

from tools.harness.targets import ROOT

MANUAL = (ROOT / "docs" / "backend.md").read_text()
TABLE_ROW = re.compile(r"^\| `(v[\w.]+)` \| \[(\d+), (\d+)\) \| `?(\w+)`? \|", re.MULTILINE)
SEGMENT = re.compile(r'\["(v[\w.]+)",-?\d+,"?(\w+)"?,\[(\d+),(\d+)\]')


def test_tables_match_the_reported_segments(weft):
    page = weft(ROOT / "examples" / "linear_scan.sy", "-O1", "--passes=mem2reg",
                "--minimum-registers", "--emit=html").checked().stdout
    actual = {(name, start, end, "stack" if location == "null" else location)
              for name, location, start, end in SEGMENT.findall(page)}
    expected = set(TABLE_ROW.findall(MANUAL))
    assert len(expected) == 12
    assert expected - actual == set()

"""The static branch probabilities, as machine IR shows them."""

import re

import pytest


def find_minority_percentages(weft, body):
    source = f"""int a[99], n, x;
    int main() {{ int i = getint(), k = getint(); {body} return i; }}"""
    mir = weft("-O1", "--passes=mem2reg,cleanup", "--emit=mir", "-", stdin=source).checked().stdout
    return [min(map(int, pair)) for pair in re.findall(r"\((\d+)%\), \w+ \((\d+)%\)", mir)]


@pytest.mark.parametrize("body, expected", [
    ("while (i < k) i = i + 1;", 3),
    ("while (a[i] < k) i = i + 1;", 20),
    ("while (i + 1 < n) i = i + 1;", 3),
    ("if (i < 0) putint(i); putint(k);", 15),
    ("if (i < k) x = i; putint(k);", 30),
    ("if (i < k) putint(i); putint(k);", 50),
], ids=["counter", "search", "loaded-bound", "sign", "store", "unknown"])
def test_probability_of_the_less_frequent_edge(weft, body, expected):
    assert find_minority_percentages(weft, body) == [expected]

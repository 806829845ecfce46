"""What the front end makes: tokens, the tree, and IR.

The files in lowering/ are written like pass tests (tools/harness/directives.py).
"""

from pathlib import Path

import pytest

from tools.harness.directives import read_pass_tests

LOWERING_CASES = sorted((Path(__file__).parent / "lowering").glob("*.sy"))


@pytest.mark.parametrize("case", LOWERING_CASES, ids=lambda case: case.stem)
def test_lowering(case):
    (test,) = read_pass_tests(case)
    test.run()


def test_tokens(weft):
    source = b'tensor int tensor; /* gone */\n  x<=0x1F .5 "a\\n"'
    assert weft("--emit=tokens", "-", stdin=source).checked().stdout == """\
1:1     keyword  tensor
1:8     keyword  int
1:12    name     tensor
1:18    symbol   ;
2:3     name     x
2:4     symbol   <=
2:6     integer  0x1F
2:11    float    .5
2:14    string   "a\\n"
"""


def test_tree(weft):
    source = b"""\
const int N = 2;
int main() {
  float a[N] = {0.5};
  if (a[1]) a[0] = 1 - N * 3 - getint();
  else while (1) break;
  return -a[0];
}
"""
    assert weft("--emit=ast", "-", stdin=source).checked().stdout == """\
1:11    global N : int, const
1:15      number : int = 2
2:5     function main : int
2:12      block
3:9         local a : float[2]
3:16          list
3:17            number : float = 0.5
4:3         if
4:7           variable a : float
4:9             number : int = 1
4:18          assign
4:13            variable a : float
4:15              number : int = 0
4:30            operator - : int
4:22              operator - : int = -5
4:20                number : int = 1
4:26                operator * : int = 6
4:24                  variable N : int = 2
4:28                  number : int = 3
4:32              call getint : int
5:8         else
5:8           while
5:15            number : int = 1
5:18            break
6:3         return
6:10          operator - : float
6:11            variable a : float
6:13              number : int = 0
"""

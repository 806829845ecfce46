"""Chains have no limit; nesting has one, and past it the result is a message, never a crash."""

import pytest

LONG = 30000
NESTING_LIMIT = 2000


def program(body):
    return f"int id(int v) {{ return v; }}\nint a[2];\nint main() {{ int x = 1; {body} }}\n"


CHAINS = {
    "sum": ("return x" + " + x" * LONG + ";", (LONG + 1) % 256),
    "constant sum": ("const int n = 0" + " + 1" * LONG + "; return n;", LONG % 256),
    "prefixes": ("return " + "- ! + " * LONG + "x + 5;", 4),
    "and": ("if (x" + " && x" * LONG + ") return 7; return 0;", 7),
    "or as a value": ("return !x" + " || !x" * LONG + " || x;", 1),
    "else if": ("".join(f"if (x == {n + 2}) return 0; else " for n in range(LONG)) + "return 9;",
                9),
    "initialiser": (f"int t[{LONG}] = {{" + "3, " * (LONG - 1) + "x};"
                    f"return t[0] + t[{LONG - 1}];", 4),
    "tensor sum": ("tensor int t[2] = {1, 2}; t = t" + " + t" * LONG + "; return t[0];",
                   (LONG + 1) % 256),
    "tensor product": ("tensor int t[1][1] = {1}; t = t" + " @ t" * 3000 + "; return t[0][0];", 1),
}

NESTS = {
    "parentheses": lambda n: "return " + "(" * n + "x" + ")" * n + ";",
    "every precedence": lambda n: "return " + "x||x&&x==x<x+x*-(" * n + "x" + ")" * n + ";",
    "calls": lambda n: "return " + "id(" * n + "x" + ")" * n + ";",
    "subscripts": lambda n: "return x + " + "a[" * n + "0" + "]" * n + ";",
    "blocks": lambda n: "{" * n + "return x;" + "}" * n,
    "ifs": lambda n: "if (x) " * n + "return x;",
    "loops": lambda n: "while (x) {" * n + "return x;" + "}" * n,
    "braces": lambda n: "int t[1] = " + "{" * n + "x" + "}" * n + "; return t[0];",
    "dimensions": lambda n: f"int t{'[1]' * n} = {{x}}; return t{'[0]' * n};",
    "tensors": lambda n: f"tensor int t[1] = {{1}}; t = {'t*(' * n}t{')' * n}; return t[0];",
}


@pytest.mark.parametrize("name", CHAINS)
def test_chain_of_any_length(weft, name):
    body, status = CHAINS[name]
    source = program(body).encode()
    assert weft("--interpret", "-w", "-", stdin=source).status == status
    assert len(weft("--emit=ast", "-", stdin=source).checked().output) < 100 * len(source)


@pytest.mark.parametrize("name", NESTS)
def test_nesting_within_the_limit(weft, name):
    source = program(NESTS[name](NESTING_LIMIT - 5)).encode()
    result = weft("--interpret", "-", stdin=source)
    assert result.status == 1 and "error" not in result.stderr
    weft("--emit=ast", "-", stdin=source).checked()


@pytest.mark.parametrize("name", NESTS)
def test_nesting_past_the_limit(weft, name):
    result = weft("-fsyntax-only", "-", stdin=program(NESTS[name](100000)).encode())
    assert result.status == 1
    assert result.stderr.count("error") == 1 and str(NESTING_LIMIT) in result.stderr


def test_file_past_the_size_limit(weft, tmp_path):
    with open(tmp_path / "huge.sy", "wb") as sparse:
        sparse.truncate((128 << 20) + 1)
    result = weft("-fsyntax-only", tmp_path / "huge.sy")
    assert result.status == 1 and "limit of 128 MiB" in result.stderr

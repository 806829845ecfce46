"""A function that exceeds the liveness budget is still compiled correctly."""


def test_thousands_of_values_across_thousands_of_blocks(weft, target, tmp_path):
    count = 1500
    program = "\n".join([
        "int main() { int seed = getint(), iteration = 0, total = 0; float scale = seed;",
        *(f"int v{i} = seed + {i}; float f{i} = scale + {i};" for i in range(count)),
        "while (iteration < 2) {",
        *(f"if (iteration == {i}) total = total + v{i};" for i in range(count)),
        *(f"v{i} = v{i} + f{i};" for i in range(0, count, 3)),
        "iteration = iteration + 1; }",
        *(f"total = total + v{i};" for i in range(count)),
        "putint(total); return 0; }",
    ])
    values = [7 + i for i in range(count)]
    expected = values[0] + values[1] + sum(values) + 2 * sum(values[::3])
    source = tmp_path / "wide.sy"
    source.write_text(program)
    result = weft(source, "-O1", "--passes=mem2reg", "--verify-each", f"--target={target.name}",
                  "--run", stdin="7")
    assert result.checked().stdout == str(expected)

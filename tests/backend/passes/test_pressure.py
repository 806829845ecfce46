"""A block that defines all of its values before using any is reordered, instead of spilling."""


def test_products_are_scheduled_next_to_their_uses(weft, target):
    count = 60
    program = "\n".join([
        "int mix(int x, int y) {",
        *(f"int v{i} = (x + {i}) * y;" for i in range(count)),
        *(f"y = y * 3 - v{i};" for i in range(count)),
        "return y; }",
        "int main() { return mix(getint(), getint()); }",
    ])
    assembly = weft("-", "-O1", "--passes=mem2reg", "-S", "-o", "-", f"--target={target.name}",
                    stdin=program).checked().stdout
    body = assembly[assembly.index("mix.local:"):assembly.index(".size mix.local")]
    assert body.count("mul") >= count
    assert body.count("sp)") <= 2 * 13  # the callee-saved registers, and no more

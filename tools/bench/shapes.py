"""Programs that are large in one direction each, where a quadratic algorithm would show.

python3 -m tools.bench.shapes DIRECTORY writes them as NAME.sy, and a tenth of each as
NAME-tenth.sy.
"""

import argparse
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path


def format_source(declarations: Iterable[str], statements: Iterable[str]) -> str:
    """The statements start from x, which is read, and leave a result in sum."""
    return "\n".join([*declarations, "int main() {", "int x = getint(), sum = 0;", *statements,
                      "putint(sum);", "return 0;", "}", ""])


def generate_locals(count: int) -> str:
    chain = (f"int v{i} = v{i - 1} * 3 + v{i // 2} + {i};" for i in range(1, count))
    return format_source([], ["int v0 = x;", *chain, f"sum = v{count - 1};"])


def generate_live_values(count: int) -> str:
    reads = (f"int v{i} = getint() + {i};" for i in range(count))
    uses = (f"sum = sum * v{count - 1 - i} + v{i};" for i in range(count))
    return format_source([], [*reads, "while (x > 0) {", *uses, "x = x - 1;", "}"])


def generate_long_expression(count: int) -> str:
    terms = (f"{'+-'[i % 3 == 0]} {('x * y', 'y', f'x * {i}', f'y / {i + 1}')[i % 4]}"
             for i in range(count))
    return format_source([], ["int y = getint();", "sum = x", *terms, ";"])


def generate_long_conjunction(count: int) -> str:
    terms = (f"&& a[{i % 100}] != x + {i}" for i in range(1, count))
    return format_source(["int a[100];"], ["getarray(a);", "if (x", *terms, ") sum = 1;"])


def generate_ifs(count: int) -> str:
    return format_source([], (f"if (x % {i % 97 + 2} == {i % 2}) {{ sum = sum + x; x = x + {i}; }}"
                              for i in range(count)))


def generate_else_ifs(count: int) -> str:
    arms = (f"if (x == {i * 3}) sum = getint() + {i * i % 1009}; else" for i in range(count))
    return format_source([], [*arms, "sum = -1;"])


def generate_loops(count: int) -> str:
    each = (f"i = 0; while (i < x) {{ a[i] = a[i] * {k + 2} + sum; sum = sum + a[i]; i = i + 1; }}"
            for k in range(count))
    return format_source(["int a[1000];"], ["int i;", *each])


def generate_call_chain(count: int) -> str:
    functions = (f"int f{i}(int x) {{ return f{i - 1}(x + {i}) * 3 + x; }}"
                 for i in range(1, count))
    return format_source(["int f0(int x) { return x; }", *functions], [f"sum = f{count - 1}(x);"])


def generate_globals(count: int) -> str:
    declarations = [f"int g{i} = {i};" for i in range(count)]
    updates = (f"g{i} = g{i} + g{i * 7 % count} * x;" for i in range(count))
    return format_source([*declarations, "void update(int x) {", *updates, "}"],
                         ["update(x);", "update(x + 1);",
                          *(f"sum = sum + g{i};" for i in range(count))])


def generate_array_accesses(count: int) -> str:
    accesses = (f"a[{i if i % 8 else f'x + {i}'}] = a[{i * 7 % count}] + sum; "
                f"sum = sum + a[{i // 2}];" for i in range(count))
    return format_source([f"int a[{count + 1000}];"], ["getarray(a);", *accesses])


def generate_initialiser(count: int) -> str:
    rows = (", ".join(str(i * 7919 % 10007) for i in range(start, start + 10)) + ","
            for start in range(0, count, 10))
    return format_source([f"int a[{count + 1}] = {{", *rows, "1};"], ["sum = a[x] + a[x * 2];"])


def generate_nested_loops(count: int) -> str:
    """Each loop runs at most once, so that the program can also be run."""
    headers = (f"int i{k} = 0; while (i{k} < n) {{" for k in range(count))
    latches = (f"i{k} = i{k} + 1; }}" for k in reversed(range(count)))
    return format_source([], ["int n = (x + 1) % 2;", *headers, "sum = sum * 3 + 1;", *latches])


def generate_conditional_updates(count: int) -> str:
    variables = (f"int v{i} = {i};" for i in range(count))
    updates = (f"if (x % {i + 2} == 0) v{i} = v{i} + x;" for i in range(count))
    uses = (f"sum = sum + v{i};" for i in range(count))
    return format_source([], [*variables, "while (x > 0) {", *updates, "x = x - 1;", "}", *uses])


def generate_flags(count: int) -> str:
    return format_source([], (f"int f{i} = 0; if (getint() > {i}) f{i} = 1; "
                              f"if (f{i}) sum = sum + x; if (f{i}) putint(sum);"
                              for i in range(count)))


def generate_small_calls(count: int) -> str:
    return format_source(["int mix(int a, int b) { if (a > b) return a - b; return a * 3 + b; }"],
                         (f"sum = mix(sum, x + {i});" for i in range(count)))


def generate_tensor_program(expression: str) -> str:
    return format_source([], ["tensor int a[4][4], b[4][4];", "a[x % 4][1] = x; a[1][1] = 3;",
                              f"b = {expression};", "sum = b[x % 4][1];"])


def generate_product_chain(count: int) -> str:
    return generate_tensor_program("a" + " @ a" * count)


def generate_nested_products(count: int) -> str:
    return generate_tensor_program("a @ (" * count + "a" + ")" * count)


def generate_bit_loops(count: int) -> str:
    return format_source([], (f"{{ int a = x + {i}, b = sum, r = 0, p = 1; while (a || b) {{ "
                              f"r = r + p * (a % 2 + b % 2 * {i + 2}); "
                              "a = a / 2; b = b / 2; p = p * 3; } sum = r; }"
                              for i in range(count)))


@dataclass(frozen=True)
class Shape:
    name: str
    size: int
    source: Callable[[int], str]

    def write(self, directory: Path) -> tuple[Path, Path]:
        """The whole program, and the one of a tenth of its size."""
        whole, tenth = directory / f"{self.name}.sy", directory / f"{self.name}-tenth.sy"
        whole.write_text(self.source(self.size))
        tenth.write_text(self.source(self.size // 10))
        return whole, tenth


SHAPES = [
    Shape("locals", 50_000, generate_locals),
    Shape("live-values", 5_000, generate_live_values),
    Shape("expression-terms", 50_000, generate_long_expression),
    Shape("and-terms", 10_000, generate_long_conjunction),
    Shape("ifs", 10_000, generate_ifs),
    Shape("else-ifs", 10_000, generate_else_ifs),
    Shape("loops", 2_000, generate_loops),
    Shape("call-chain", 10_000, generate_call_chain),
    Shape("globals", 20_000, generate_globals),
    Shape("array-accesses", 20_000, generate_array_accesses),
    Shape("initialiser", 500_000, generate_initialiser),
    Shape("nested-loops", 1_500, generate_nested_loops),
    Shape("conditional-updates", 2_000, generate_conditional_updates),
    Shape("flags", 5_000, generate_flags),
    Shape("small-calls", 20_000, generate_small_calls),
    Shape("product-chain", 2_500, generate_product_chain),
    Shape("nested-products", 1_500, generate_nested_products),
    Shape("bit-loops", 1_000, generate_bit_loops),
]

if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python3 -m tools.bench.shapes", description=__doc__)
    parser.add_argument("directory", type=Path)
    destination = parser.parse_args().directory
    destination.mkdir(parents=True, exist_ok=True)
    for shape in SHAPES:
        shape.write(destination)

"""Loops over scalars whose fast paths have guards, with inputs on both sides of each guard."""

from tools.generator import statements
from tools.generator.expressions import MODULI
from tools.generator.loops import counted_loop
from tools.generator.model import INT_MAX, INT_MIN, Body, format_literal

# $a, $b and $c are variables, $k and $j coefficients, and $m a modulus.
LINEAR_SYSTEMS = (
    "$a = ($a * $k + $j) % $m;", "$a = $a * $k % $m;", "$a = $a * $k + $j;",
    "$c = ($a + $b) % $m; $a = $b; $b = $c;", "$c = $a * $k + $b + $j; $a = $b; $b = $c;",
    "int t = ($a + $b * $k + $c) % $m; $a = $b; $b = $c; $c = t;",
    "int t = ($a + $b + $j) % $m; $b = ($a * $k + $b) % $m; $a = t;",
    "$c = ($a - $b) % $m; $a = $b; $b = $c;", "$c = ($a + $b) % $m; $a = $b + 1; $b = $c;",
    "$a = ($a + $b) % $m; $b = ($a + $b) % 97;", "$a = $a * $b + $j; $b = $b * 3;",
)
WRAPPING_SUMS = (
    "$a = $a + 1; if ($a == $m) $a = 0;", "$a = $a + 1; if ($a >= $m) $a = 0;",
    "$a = $a + $k; if ($a >= $m) $a = $a - $m;", "$a = $a + 1; if ($m <= $a) $a = $a - $m;",
    "if ($a + 1 < $m) $a = $a + 1; else $a = 0;", "$a = $a + 2; if ($a == $m) $a = 0;",
    "$a = $a + $k; if ($a > $m) $a = $a - $m;", "$a = $a + $k; if ($a >= $m) $a = 0;",
    "$a = $a + 1; if ($a == $m) $a = 1;", "$a = $a + $k; if ($a == $m) $a = $a - $m;",
    "$a = ($a + 1) % $m; $b = $b * 3 + $a;", "$b = ($a + 1) % $m; $a = ($b + $k) % $m;",
)
# $i is the counter.
SIGNED_DIVISIONS = (
    "$a = ($a + $i * 1000003) / 2;", "$a = ($a + $i * 30) / 4; $b = $b + $a % 8;",
    "$b = $b + $a % 10; $a = $a / 10;", "$b = $b + $a % 2 + $c % 4; $a = $a / 2; $c = $c / 2;",
    "$a = ($a + $c) / 2; $b = $b + $a % 16;", "$a = ($a - $c) / 2;", "$a = $a * 3 / 4;",
    "$a = ($a * $c + $j) % 32768; $b = $b + $a / 4;", "$b = $b + ($i + $k) / 2 + ($i * $j) % 4;",
    "if ($a % 2) $a = ($a + $k) / 2; else $a = $a / 2; $b = $b + $a % 4;",
)
CHAINED_EXTREMA = tuple(
    f"$a = $a + $k; $b = $b * 5 + $i; if ($b {first} $a) $a = $b; if ($i {second} $a) $a = $i;"
    "$c = $c * 10 + $a;" for first in "<>" for second in "<>")
MAX_TRIP_COUNTS = (3, 63, 64, 65, 255, 256, 257, 300, 576, 700)


def make_invariant(body: Body, value: int) -> str:
    if body.rng.bernoulli(0.5):
        return format_literal(value)
    return body.program.add_input("n", "int", value)


def write_recurrence(body: Body, templates: tuple[str, ...], starts: tuple[int, ...],
                     modulus: int) -> None:
    rng = body.rng
    largest_safe = INT_MAX // max(modulus - 1, 1)
    names = {name: make_invariant(body, rng.pick(0, 1, 2, 2, 3, 5, 7, 31, -1, modulus, largest_safe,
                                                 largest_safe - 1)) for name in "kj"}
    names["m"] = make_invariant(body, modulus)
    for name in "abc":
        names[name] = body.declare("int", make_invariant(body, rng.choice(starts))).name
    with counted_loop(body, body.program.add_size(rng.choice(MAX_TRIP_COUNTS))) as i:
        text = rng.choice(templates).replace("$i", i.text)
        for placeholder, name in names.items():
            text = text.replace(f"${placeholder}", name)
        body.write(text)
    statements.observe_value(body, "int", f"{names['a']} * 9 + {names['b']} * 3 + {names['c']}")


def write_linear_system(body: Body) -> None:
    modulus = body.rng.pick(*MODULI, 1, -7, 2**30 + 1, INT_MAX)
    write_recurrence(body, LINEAR_SYSTEMS, (0, 1, 2, modulus - 1) * 3 + (modulus, -1), modulus)


def write_wrapping_sum(body: Body) -> None:
    modulus = body.rng.pick(1, 2, 7, 10, 48, 97, -7, 2**30 + 1, INT_MAX)
    write_recurrence(body, WRAPPING_SUMS, (0, 1, modulus - 1) * 2 + (modulus, -1, INT_MAX), modulus)


def write_signed_divisions(body: Body) -> None:
    starts = (0, 77, 46340, 46341, 65539, 123456789, 2**30 - 1, 2**30, INT_MAX, -1, -77, INT_MIN)
    write_recurrence(body, SIGNED_DIVISIONS, starts, body.rng.pick(10, 2**30))


def write_chained_extrema(body: Body) -> None:
    write_recurrence(body, CHAINED_EXTREMA, (0, 77, -1, INT_MAX, INT_MIN), 97)


KERNELS = (write_chained_extrema, write_linear_system, write_wrapping_sum, write_signed_divisions)

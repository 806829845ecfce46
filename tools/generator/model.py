"""The generator's state: the variables, value ranges and costs of the program being written.

Three rules exclude undefined behaviour:

- A subscript is built only from Bounded values, whose range is known and which nothing assigns.
- A divisor is never 0 or -1, and a float is converted to an int only after a range check.
- Only a pure function is called inside an expression, so the order of evaluation, which C++ leaves
  unspecified, cannot matter.

Ints wrap and floats overflow freely. Every loop has a known bound, and Body.weight is the maximum
execution count of the current line, which limits the run time.
"""

import random
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TypeVar

Item = TypeVar("Item")
INT_MAX = 2**31 - 1
INT_MIN = -2**31


class Rng(random.Random):
    def bernoulli(self, probability: float) -> bool:
        return self.random() < probability

    def pick(self, *options: Item) -> Item:
        return options[int(self.random() * len(options))]

    def pick_recent(self, options: list[Item]) -> Item:
        """One of `options`, biased towards the end of the list."""
        return options[-1 - int(self.random() ** 2 * len(options))]


def format_literal(value: int) -> str:
    if value == INT_MIN:
        return "(-2147483647 - 1)"  # to C++, -2147483648 is a long
    return f"({value})" if value < 0 else str(value)


@dataclass(frozen=True)
class Bounded:
    """An int expression that lies in low..high and does not change while it is in scope."""

    text: str
    low: int
    high: int

    @staticmethod
    def from_int(value: int) -> "Bounded":
        return Bounded(format_literal(value), value, value)

    def __str__(self) -> str:
        return self.text

    def add_offset(self, offset: int) -> "Bounded":
        if offset == 0:
            return self
        if self.text.isdigit():
            return Bounded.from_int(self.low + offset)
        text = f"({self} + {offset})" if offset > 0 else f"({self} - {-offset})"
        return Bounded(text, self.low + offset, self.high + offset)

    def fits(self, extent: int) -> bool:
        return 0 <= self.low and self.high < extent


@dataclass(frozen=True)
class Divisor:
    """An int variable that is neither 0 nor -1."""

    name: str


@dataclass(frozen=True)
class Scalar:
    name: str
    dtype: str
    writable: bool = True


@dataclass(frozen=True)
class Array:
    name: str
    dtype: str
    extents: tuple[int, ...]
    writable: bool = True
    is_tensor: bool = False

    @property
    def declarator(self) -> str:
        return self.name + format_subscripts(self.extents)


Variable = Bounded | Divisor | Scalar | Array


@dataclass(frozen=True)
class Function:
    """Each parameter is a precondition on its argument; an Array's first extent is a minimum."""

    name: str
    dtype: str
    parameters: list[Variable]
    is_pure: bool  # it writes only its own locals
    cost: int


def format_subscripts(indices: tuple[object, ...]) -> str:
    return "".join(f"[{index}]" for index in indices)


@dataclass(frozen=True)
class Scale:
    orders: range  # of matrices
    lengths: range  # of vectors
    budget: int  # the maximum execution count of one line


# Passes skip unprofitable loops: unrolling needs MEDIUM, and parallelisation LARGE.
SMALL = Scale(range(2, 14), range(2, 76), 3000)
MEDIUM = Scale(range(16, 26), range(260, 600), 16_000)
LARGE = Scale(range(33, 67), range(3000, 40_000), 300_000)


class Program:
    """The declarations and input generated so far, and the settings that the seed chose."""

    def __init__(self, seed: int) -> None:
        self.rng = rng = Rng(seed)
        self.name_count = 0
        self.declarations: list[str] = []
        self.definitions: list[str] = []
        self.reads: list[str] = []  # the statements with which main reads the input
        self.input: list[str] = []
        self.globals: list[Variable] = []
        self.uninitialised: list[Array] = []  # the global arrays that main must initialise
        self.functions: list[Function] = []

        self.is_large = rng.bernoulli(0.03)
        # A compact program has only the loops of a few kernels, and none for set-up or output, so
        # a kernel's loop can be the first that a pass transforms, or that queries an analysis.
        self.is_compact = not self.is_large and rng.bernoulli(0.25)
        scale = LARGE if self.is_large else MEDIUM if self.is_compact else rng.pick(SMALL, MEDIUM)
        self.budget = scale.budget
        self.float_probability = rng.pick(0, 0, 0.2, 0.4, 0.8)
        self.has_timers = rng.bernoulli(0.25)
        self.has_special_floats = rng.bernoulli(0.25)
        order, length = rng.choice(scale.orders), rng.choice(scale.lengths)
        self.side = order + rng.pick(0, 0, 1, 2, 3)  # no matrix has a shorter side
        self.span = length + rng.pick(0, 0, 1, 2, 9)  # no vector is shorter
        self.order = self.add_size(order)  # the bound of loops over matrices
        self.length = self.add_size(length)  # the bound of loops over vectors

    def make_name(self, prefix: str) -> str:
        self.name_count += 1
        return f"{prefix}{self.name_count}"

    def pick_dtype(self) -> str:
        return "float" if self.rng.bernoulli(self.float_probability) else "int"

    def add_input(self, prefix: str, dtype: str, value: object) -> str:
        """Declares a global that is read from the input, so the compiler cannot know `value`."""
        name = self.make_name(prefix)
        self.declarations.append(f"{dtype} {name};")
        self.reads.append(f"{name} = get{dtype}();")
        self.input.append(str(value))
        return name

    def add_size(self, maximum: int) -> Bounded:
        if self.rng.bernoulli(0.55):
            value = self.rng.randint(0, maximum) if self.rng.bernoulli(0.15) else maximum
            if self.rng.bernoulli(0.1):  # fewer iterations than an unroll or vector factor
                value = self.rng.randint(0, min(maximum, 17))
            return Bounded(self.add_input("n", "int", value), value, value)
        name = self.make_name("N")
        self.declarations.append(f"const int {name} = {maximum};")
        return Bounded(name, maximum, maximum)

    def add_global_array(self, dtype: str, extents: tuple[int, ...],
                         is_tensor: bool = False) -> Array:
        array = Array(self.make_name("t" if is_tensor else "a"), dtype, extents,
                      is_tensor=is_tensor)
        self.declarations.append(f"{'tensor ' * is_tensor}{dtype} {array.declarator};")
        self.globals.append(array)
        self.uninitialised.append(array)
        return array


@dataclass
class Body:
    """A function that is being written."""

    program: Program
    dtype: str | None  # of its result; None where an early return is not allowed
    is_pure: bool = False
    lines: list[str] = field(default_factory=list)
    scope: list[Variable] = field(default_factory=list)
    counters: list[Bounded] = field(default_factory=list)  # of the enclosing loops
    steps: list[str] = field(default_factory=list)  # each loop's counter update
    weight: int = 1
    cost: int = 0

    def __post_init__(self) -> None:
        self.rng = self.program.rng
        self.order = self.program.order
        self.length = self.program.length

    def write(self, text: str) -> None:
        lines = [line.strip() for line in text.splitlines() if line.strip()]
        self.lines += lines
        self.cost += self.weight * len(lines)

    @contextmanager
    def block(self, head: str = "") -> Iterator[None]:
        self.write(head + " {")
        visible = len(self.scope)
        yield
        del self.scope[visible:]
        self.lines.append("}")

    def fits_budget(self, cost: int) -> bool:
        return self.weight * cost <= self.program.budget

    def get_visible(self, variable_class: type[Item]) -> list[Item]:
        return [
            item for item in self.program.globals + self.scope if isinstance(item, variable_class)
        ]

    def declare(self, dtype: str, value: str, writable: bool = True) -> Scalar:
        scalar = Scalar(self.program.make_name("v" if dtype == "int" else "x"), dtype, writable)
        self.write(f"{dtype} {scalar.name} = {value};")
        self.scope.append(scalar)
        return scalar

    def may_write(self, variable: Scalar | Array) -> bool:
        return variable.writable and not (self.is_pure and variable in self.program.globals)

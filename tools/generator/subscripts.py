"""Chooses arrays, and subscripts that stay within their bounds."""

from dataclasses import dataclass

from tools.generator.model import Array, Body, Bounded, format_subscripts


def choose_array(body: Body, dtype: str, extents: tuple[int, ...]) -> Array:
    """A writable array with at least `extents`. Reusing arrays makes operands alias."""
    candidates = [
        array for array in body.get_visible(Array)
        if array.dtype == dtype and array.writable and len(array.extents) == len(extents)
        and all(actual >= required for actual, required in zip(array.extents, extents))
    ]
    has_local = any(array in body.scope for array in candidates)
    if candidates and (has_local or body.rng.bernoulli(len(candidates) / 4)):
        return body.rng.pick_recent(candidates)
    padded = tuple(extent + body.rng.pick(0, 0, 0, 1) for extent in extents)
    return body.program.add_global_array(dtype, padded)


def choose_vector(body: Body, dtype: str) -> Array:
    return choose_array(body, dtype, (body.program.span,))


@dataclass(frozen=True)
class Matrix:
    """A square matrix of order Program.side, in a two-dimensional array or linearised."""

    array: Array
    stride: Bounded | None

    def get_element(self, row: Bounded, column: Bounded) -> str:
        if self.stride is None:
            return f"{self.array.name}[{row}][{column}]"
        return f"{self.array.name}[{row} * {self.stride} + {column}]"


def choose_matrix(body: Body, dtype: str) -> Matrix:
    side = body.program.side
    if body.rng.bernoulli(0.75):
        return Matrix(choose_array(body, dtype, (side, side)), None)
    # With the short stride rows overlap, which a dependence test must not overlook.
    stride = body.rng.pick(body.order, body.order, body.order, Bounded.from_int(side),
                           Bounded.from_int(max(body.order.high - 1, 0)))
    return Matrix(choose_array(body, dtype, (side * side,)), stride)


def shift_index(body: Body, index: Bounded, extent: int) -> Bounded:
    """`index` plus a small offset, still within `extent`."""
    return index.add_offset(body.rng.randint(-min(index.low, 2), min(extent - 1 - index.high, 2)))


def make_affine_index(body: Body, counter: Bounded, extent: int) -> Bounded:
    """A subscript that depends on the counter: mostly the counter itself."""
    rng = body.rng
    if not counter.fits(extent):
        if counter.low >= 0:
            return Bounded(f"({counter} % {extent})", 0, extent - 1)
        moved = counter.add_offset(-counter.low)
        return moved if moved.fits(extent) else Bounded.from_int(rng.randrange(extent))
    if rng.bernoulli(0.55):
        return counter
    if rng.bernoulli(0.6):
        return shift_index(body, counter, extent)
    other = rng.choice(body.counters or [counter])
    scale = rng.pick(2, 2, 3, 4)
    options = [
        Bounded(f"({counter.high} - {counter})", 0, counter.high - counter.low),
        Bounded(f"({counter} * {scale})", counter.low * scale, counter.high * scale),
        Bounded(f"({counter} / {scale})", counter.low // scale, counter.high // scale),
        Bounded(f"({counter} + {other})", counter.low + other.low, counter.high + other.high),
        Bounded(f"({counter} + {other.high} - {other})", counter.low,
                counter.high + other.high - other.low),
    ]
    return shift_index(body, rng.choice([option for option in options if option.fits(extent)]),
                       extent)


def wrap_into_range(value: str, low: int, high: int) -> Bounded:
    """Maps any int `value` into low..high."""
    width = high - low + 1
    return Bounded(f"(({value} % {width} + {width}) % {width})", 0, width - 1).add_offset(low)


def make_element(body: Body, array: Array) -> str:
    """An element whose subscripts follow the enclosing loops, in any order."""
    rng = body.rng
    counters = body.counters[-len(array.extents):]
    if rng.bernoulli(0.3):
        counters = rng.sample(body.counters, len(counters))
    if not counters and rng.bernoulli(0.5):
        counters = body.get_visible(Bounded)[-1:]
    indices = []
    for extent in reversed(array.extents):
        if counters and rng.bernoulli(0.93):
            indices.append(make_affine_index(body, counters.pop(), extent))
        else:
            indices.append(Bounded.from_int(rng.randrange(min(extent, rng.pick(3, extent)))))
    return array.name + format_subscripts(tuple(reversed(indices)))

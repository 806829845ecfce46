"""Loop nests over matrices. Operands are often the same array, which creates dependences."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from tools.generator import statements
from tools.generator.expressions import fill_template, make_constant, make_expression, pick_variable
from tools.generator.loops import ZERO, counted_loop, write_continue
from tools.generator.model import Body, Bounded
from tools.generator.subscripts import (Matrix, choose_array, choose_matrix, make_affine_index,
                                        make_element, shift_index)

MULTIPLY_ADDS = ("$sum = $sum + $a * $b;",) * 6 + (
    "$sum = $a * $b + $sum;", "$sum = $sum - $a * $b;", "$sum = $sum + $a * $b * 2;",
    "if ($a + $b < $sum) $sum = $a + $b;", "if ($a > 0) $sum = $sum + $a * $b;",
    "$sum = $sum / 2 + $a * $b;",
)
INT_MULTIPLY_ADDS = ("$sum = ($sum + $a * $b) % $d;", "$sum = $sum + $a * $b % $c;",
                     "if ($a * $b % 2 == 0) $sum = $sum + $a * $b;")


@contextmanager
def loop_nest(body: Body, depth: int, margin: int = 0) -> Iterator[list[Bounded]]:
    """A perfect nest over the matrices' order: rectangular, or occasionally triangular."""
    with ExitStack() as stack:
        counters: list[Bounded] = []
        for _ in range(depth):
            start, limit = Bounded.from_int(margin), body.order.add_offset(-margin)
            if counters and body.rng.bernoulli(0.12):
                outer = counters[-1]
                start, limit = body.rng.pick((start, outer), (start, outer.add_offset(1)),
                                             (outer, limit))
            counters.append(stack.enter_context(counted_loop(body, limit, start, variation=0.12)))
        yield counters


def write_multiply_add(body: Body, dtype: str, total: str, left: str, right: str) -> None:
    template = body.rng.choice(MULTIPLY_ADDS + INT_MULTIPLY_ADDS * (dtype == "int"))
    template = template.replace("$sum", total).replace("$a", left).replace("$b", right)
    body.write(fill_template(body, template))


def write_matrix_product(body: Body) -> None:
    rng, dtype = body.rng, body.program.pick_dtype()
    result, left, right = (choose_matrix(body, dtype) for _ in range(3))
    if rng.bernoulli(0.45):
        with loop_nest(body, 2) as (i, j):
            total = result.get_element(i, j)
            if rng.bernoulli(0.6):
                total = body.declare(dtype, rng.pick("0", "0", total)).name
            elif rng.bernoulli(0.7):
                body.write(f"{total} = 0;")
            with counted_loop(body, rng.pick(*[body.order] * 7, i, j), variation=0.12) as k:
                factor = rng.pick(right.get_element(k, j), right.get_element(k, j),
                                  right.get_element(j, k))
                write_multiply_add(body, dtype, total, left.get_element(i, k), factor)
            if total != result.get_element(i, j):
                body.write(
                    f"{result.get_element(i, j)} = {total}{rng.pick('', '', ' / 2', f' + {i}')};")
        return
    with loop_nest(body, 2) as counters:
        if rng.bernoulli(0.25):
            write_continue(body, f"{left.get_element(*counters)} {rng.pick('== 0', '== 1', '< 0')}")
        with counted_loop(body, body.order, variation=0.12) as inner:
            i, j, k = rng.sample([*counters, inner], 3)
            write_multiply_add(body, dtype, result.get_element(i, j), left.get_element(i, k),
                               right.get_element(k, j))


def write_matrix_vector(body: Body) -> None:
    """Sums along rows or down columns."""
    dtype = body.program.pick_dtype()
    matrix = choose_matrix(body, dtype)
    source, result = (choose_array(body, dtype, (body.program.side,)).name for _ in range(2))
    with counted_loop(body, body.order) as i:
        total = body.declare(dtype, "0").name if body.rng.bernoulli(0.5) else f"{result}[{i}]"
        with counted_loop(body, body.order) as j:
            element = matrix.get_element(*body.rng.pick((i, j), (j, i)))
            write_multiply_add(body, dtype, total, element, f"{source}[{j}]")
        body.write(f"{result}[{i}] = {total} + {make_constant(body, dtype)};")


def make_neighbour(body: Body, matrix: Matrix, row: Bounded, column: Bounded) -> str:
    side = body.program.side
    return matrix.get_element(shift_index(body, row, side), shift_index(body, column, side))


def write_stencil(body: Body) -> None:
    rng, dtype = body.rng, body.program.pick_dtype()
    if body.order.high < 3:
        return write_affine_nest(body)
    source = choose_matrix(body, dtype)
    result = source if rng.bernoulli(0.4) else choose_matrix(body, dtype)
    with loop_nest(body, 2, margin=1) as counters:
        i, j = counters if rng.bernoulli(0.6) else reversed(counters)
        points = [make_neighbour(body, source, i, j) for _ in range(rng.randint(2, 5))]
        mean = f"({' + '.join(points)}) / {len(points)}"
        value = rng.pick(mean, make_expression(body, dtype, 2, points))
        body.write(f"{result.get_element(i, j)} = {value};")
    if result != source and rng.bernoulli(0.6):
        with loop_nest(body, 2, margin=1) as (i, j):
            body.write(f"{source.get_element(i, j)} = {result.get_element(i, j)};")


def write_convolution(body: Body) -> None:
    """A small window, with bounds checks at the borders."""
    rng, dtype = body.rng, body.program.pick_dtype()
    source, result = choose_matrix(body, dtype), choose_matrix(body, dtype)
    width = rng.pick(2, 3, 3, 5)
    weights = choose_array(body, dtype, (width, width)).name
    indices = [
        Bounded(body.program.make_name(prefix), 0, body.program.side - 1)
        for prefix in ("row", "column")
    ]
    with loop_nest(body, 2) as centre:
        total = body.declare(dtype, "0").name
        with counted_loop(body, Bounded.from_int(width), variation=0.05) as row_offset:
            with counted_loop(body, Bounded.from_int(width), variation=0.05) as column_offset:
                for index, middle, offset in zip(indices, centre, (row_offset, column_offset)):
                    body.write(f"int {index} = {middle} + {offset} - {width // 2};")
                with ExitStack() as stack:
                    if rng.bernoulli(0.5):
                        conditions = (f"{index} >= 0 && {index} < {body.order}"
                                      for index in indices)
                        stack.enter_context(body.block(f"if ({' && '.join(conditions)})"))
                    else:
                        conditions = (f"{index} < 0 || {index} >= {body.order}"
                                      for index in indices)
                        write_continue(body, " || ".join(conditions))
                    weight = f"{weights}[{row_offset}][{column_offset}]"
                    write_multiply_add(body, dtype, total, source.get_element(*indices), weight)
        body.write(f"{result.get_element(*centre)} = {total};")


def write_transposition(body: Body) -> None:
    dtype = body.program.pick_dtype()
    source, result = choose_matrix(body, dtype), choose_matrix(body, dtype)
    with loop_nest(body, 2) as (i, j):
        if body.rng.bernoulli(0.3):
            write_continue(body, fill_template(body, f"{i} $is {j}"))
        saved = body.declare(dtype, source.get_element(i, j)).name
        if body.rng.bernoulli(0.4):
            body.write(f"{source.get_element(i, j)} = {result.get_element(j, i)};")
        body.write(f"{result.get_element(j, i)} = {saved};")


def write_affine_statement(body: Body, dtype: str, matrices: list[Matrix]) -> None:
    """A store and some loads, each with subscripts of its own."""
    rng, side = body.rng, body.program.side

    def make_operand() -> str:
        row, column = rng.sample(body.counters[-3:] + [ZERO] * (len(body.counters) < 2), 2)
        return rng.choice(matrices).get_element(make_affine_index(body, row, side),
                                                make_affine_index(body, column, side))

    target = make_operand()
    operands = [make_operand(), make_operand(), rng.pick(target, pick_variable(body, dtype))]
    if rng.bernoulli(0.15):
        target = statements.pick_assignable(body, dtype)
        operands.append(target)
    guard = ""
    if rng.bernoulli(0.2):
        boundary = rng.pick(ZERO, body.order.add_offset(-1), *body.counters)
        guard = fill_template(body, f"if ({rng.choice(body.counters)} $is {boundary}) ")
    body.write(f"{guard}{target} = {make_expression(body, dtype, 2, operands)};")


def write_affine_nest(body: Body) -> None:
    """Any affine nest: imperfect, and with sibling loops that might be fused."""
    rng, dtype = body.rng, body.program.pick_dtype()
    matrices = [choose_matrix(body, dtype) for _ in range(rng.randint(1, 3))]
    margin = int(body.order.high > 2 and rng.bernoulli(0.4))
    with loop_nest(body, rng.pick(1, 1, 2), margin):
        for _ in range(rng.pick(1, 1, 2)):
            if rng.bernoulli(0.25):
                write_affine_statement(body, dtype, matrices)
            with loop_nest(body, 1, margin):
                for _ in range(rng.pick(1, 1, 2)):
                    write_affine_statement(body, dtype, matrices)
                if rng.bernoulli(0.1):
                    statements.write_statements(body, 1, 1)


def write_cube(body: Body) -> None:
    dtype, side = body.program.pick_dtype(), min(body.order.high + 1, 7)
    array = choose_array(body, dtype, (side, side, side))
    with ExitStack() as stack:
        for _ in range(3):
            start = Bounded.from_int(min(body.rng.pick(0, 1), side - 1))
            stack.enter_context(
                counted_loop(body, Bounded.from_int(side - body.rng.pick(0, 1)), start))
        operands = [make_element(body, array) for _ in range(3)]
        body.write(f"{make_element(body, array)} = {make_expression(body, dtype, 2, operands)};")


def write_oversized_array(body: Body) -> None:
    """Uses a small part of an array that is declared far too large, as contest programs do."""
    rng, dtype, name = body.rng, body.program.pick_dtype(), body.program.make_name("big")
    declaration = f"{dtype} {name}[{rng.pick(100, 128)}][{rng.pick(100, 128, 256)}];"
    if rng.bernoulli(0.7):
        body.program.declarations.append(declaration)
    else:
        count, side = body.program.make_name("filled"), body.program.side
        body.write(f"""{declaration}
            int {count} = 0;
            while ({count} < {side * side}) {{
                {name}[{count} / {side}][{count} % {side}] = {count};
                {count} = {count} + 1;
            }}""")
    with loop_nest(body, 2) as (i, j):
        operands = [f"{name}[{j}][{i}]", pick_variable(body, dtype)]
        body.write(f"{operands[0]} = {make_expression(body, dtype, 1, operands)};")
    with loop_nest(body, 2) as (i, j):
        target = statements.pick_assignable(body, dtype)
        body.write(f"{target} = {target} * 3 + {name}[{j}][{rng.pick(i, i, j)}];")


def write_elimination(body: Body) -> None:
    """Each row is updated from a pivot row, by one of its own elements, as in Floyd's algorithm."""
    dtype = body.program.pick_dtype()
    matrix = choose_matrix(body, dtype)
    with loop_nest(body, 3) as (k, i, j):
        write_multiply_add(body, dtype, matrix.get_element(i, j), matrix.get_element(i, k),
                           matrix.get_element(k, j))


def write_submatrix_product(body: Body) -> None:
    """A product of submatrices of arrays that exceed the cache, which triggers tiling."""
    rng, program, dtype = body.rng, body.program, body.program.pick_dtype()
    sizes = (rng.randint(1, 4), rng.randint(20, 60), rng.randint(1, 9))
    if not body.fits_budget(sizes[0] * sizes[1] * sizes[2]):
        return write_affine_nest(body)
    rows, depth, columns = (Bounded(program.add_input("n", "int", size), size, size)
                            for size in sizes)
    result, right = program.make_name("w"), program.make_name("w")
    program.declarations.append(f"{dtype} {result}[5][4100], {right}[70][4100];")
    with counted_loop(body, depth) as k, counted_loop(body, columns) as j:
        body.write(f"{right}[{k}][{j}] = {make_expression(body, dtype, 1, [str(k), str(j)])};")
    with counted_loop(body, rows) as i, counted_loop(body, depth) as k, counted_loop(body,
                                                                                     columns) as j:
        element = f"{result}[{i}][{j}]"
        write_multiply_add(body, dtype, element, f"{right}[{k}][{j}]",
                           rng.pick(f"({i} + {k})", f"({i} + {k})", f"{result}[{i} + 1][{j}]"))
    total = statements.pick_assignable(body, dtype)
    with counted_loop(body, rows) as i, counted_loop(body, columns) as j:
        body.write(f"{total} = {total} * 3 + {result}[{i}][{j}];")


KERNELS = (write_matrix_product, write_matrix_product, write_matrix_vector, write_stencil,
           write_convolution, write_transposition, write_affine_nest, write_affine_nest, write_cube,
           write_oversized_array, write_elimination, write_submatrix_product,
           write_submatrix_product, write_submatrix_product)

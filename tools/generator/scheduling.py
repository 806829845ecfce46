"""Loops that can be prefetched or software-pipelined."""

from tools.generator import statements
from tools.generator.loops import counted_loop
from tools.generator.model import Body, Bounded
from tools.generator.single_loops import make_elements


def write_streams(body: Body) -> None:
    """Reads up to the ends of arrays larger than the cache, where a further load would trap."""
    rng, program = body.rng, body.program
    size, length = rng.pick(4200, 5000), rng.pick(1, 15, 16, 17, 32, 33, 64, 65, 100, 131)
    if not body.fits_budget(length):
        return
    names = [program.make_name("stream") for _ in range(rng.pick(1, 1, 2, 3, 4))]
    program.declarations.extend(f"int {name}[{size}];" for name in names)
    total, limit = body.declare("int", "1").name, program.add_size(length)
    with counted_loop(body, limit, Bounded.from_int(0), variation=0.4) as i:
        for name in names:
            index = rng.pick(f"{i}", f"{size - 1} - {i}", f"{size} - {limit} + {i}", f"{i} * 3")
            guard = rng.pick("", "", "", "", f"if ({total} % 3) ")
            body.write(f"{guard}{total} = {total} + {name}[{index}]{rng.pick('', f' + {i}')};")
            body.write(rng.pick("", f"{name}[{index}] = {total};"))
        body.write(rng.pick("", "", "", f"if ({total} == 1000) break;"))
    statements.observe_value(body, "int", total)


def write_long_chain(body: Body) -> None:
    """A chain of latencies in each iteration, whose loads a nearby store may or may not reach."""
    rng, dtype = body.rng, body.program.pick_dtype()
    total = body.declare(dtype, "1").name
    with counted_loop(body, body.length, variation=0.4) as i:
        source, other, target = make_elements(body, dtype, i, 3)
        body.write(rng.pick("", "", "", f"{other} = {i};"))
        first = body.declare(dtype, f"{source} - {rng.pick(other, i.text, '1', total)}").name
        last = first
        for _ in range(rng.randint(5, 9)):
            step = rng.pick(f"{last} / 3 * {last} + {first}", f"({last} * {last} + {first}) % 1009")
            if dtype == "float":
                step = rng.pick(f"{last} * 0.25 * 0.5 + {first}", f"({last} - 2.0) * 0.3 + {i}")
            last = body.declare(dtype, step).name
        body.write(rng.pick(f"{target} = {last};", f"{source} = {last};", ""))
        body.write(f"{total} = {total} + {last};")
    statements.observe_value(body, dtype, total)


def write_leading_division(body: Body) -> None:
    """An inner loop that starts from a quotient of the outer loop's counter."""
    rng, total = body.rng, body.declare("float", "0.0").name
    scale = body.program.add_input("n", "int", rng.randint(1, 9))
    with counted_loop(body, body.order, variation=0.4) as i:
        dividend = rng.pick(f"{i}", f"{i}", f"{i}", total, f"60 / ({body.order} - {i})")
        level = body.declare("float", f"{dividend} * 0.01 / {scale} - 0.5").name
        with counted_loop(body, body.order, variation=0):
            body.write(f"{level} = {level} * 0.5 + 1.0;\nif ({level} > 1.9) break;")
        body.write(f"{total} = {total} + {level};")
    statements.observe_value(body, "float", total)


KERNELS = (write_streams, write_streams, write_long_chain, write_long_chain, write_leading_division)

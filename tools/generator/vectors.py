"""Loops with rare effects, ordered float sums and isomorphic statements, for the vectorisers."""

from tools.generator import statements
from tools.generator.expressions import fill_template, make_expression, make_operand, pick_variable
from tools.generator.loops import counted_loop
from tools.generator.model import Body, Bounded
from tools.generator.single_loops import make_elements, pick_first_index
from tools.generator.subscripts import choose_array, choose_vector

# $v is a value and $k an index that the loop carries, $i is the counter, and $a an array.
RARE_EFFECTS = (
    "if ($x $is $v) { $v = $x; $k = $i; }",
    "if ($x $is $v) $v = $x;",
    "if ($y $is 0 && $x $is $v) { $v = $x; $k = $i; }",
    "if ($y $is 0) { if ($x < $v) $v = $x; else if ($x == $v) $k = $i; }",
    "if ($k == -1 || $a[$i] $is $a[$k]) $k = $i;",
    "if ($y $is 0 && ($k < 0 || $a[$i] $is $a[$k])) $k = $i;",
    "if ($x $is $v) { $k = $i; break; }",
    "if ($x == $v) $k = $i; if ($y == $v) break;",
    "if ($x $is $a[$i]) { $a[$i] = $x; $k = $i; }",
    "if ($y $is 0 && $a[0] + $x $is $a[$i]) $a[$i] = $a[0] + $x;",
    "if ($x > $v) { $a[$i] = $v; $v = $x; }",
    "if ($x > $v) $v = $x; else $k = $i;",
    "if ($x $is $y) { $v = $v + $x; break; } $v = $v + $y;",
    "if ($x != $y) break; $k = $i;",
    "if ($x $is $y) $k = $i;",
    "if ($x $is $y) $k = 0; if ($y $is 0) $k = 0;",
)
ORDERED_SUMS = ("$v = $v + $e;", "$v = $v - $e;", "if ($x $is $y) $v = $v + $e;",
                "if ($x $is $y) $v = $v - $e;", "if ($x $is 0) $v = $v + $e; else $v = $e + $v;",
                "if ($x $is 0) $v = $v + $e; else $v = $v - $e;", "$v = $v + $e + $x;")


def write_rare_effects(body: Body) -> None:
    dtype = body.program.pick_dtype()
    value = body.declare(dtype, make_operand(body, dtype)).name
    index = body.declare("int", "-1", writable=False).name
    vector = choose_vector(body, dtype).name
    total = body.declare("int", "0").name
    with counted_loop(body, body.length, pick_first_index(body)) as i:
        operands = make_elements(body, dtype, i, 2)
        if body.rng.bernoulli(0.3):
            body.write(f"{total} = {total} + {make_elements(body, 'int', i, 1)[0]};")
        for _ in range(body.rng.pick(1, 1, 1, 2)):
            template = body.rng.choice(RARE_EFFECTS).replace("$is", "$IS")
            for key, text in (("$v", value), ("$k", index), ("$i", i.text), ("$a", vector)):
                template = template.replace(key, text)
            body.write(fill_template(body, template.replace("$IS", "$is"), dtype, 0, operands))
    statements.observe_value(body, dtype, value)
    statements.observe_value(body, "int", f"{index} + {total}")


def write_sentinel_search(body: Body) -> None:
    """The loop's limit, if any, is beyond the array, so only the early exit keeps it in bounds."""
    rng, program = body.rng, body.program
    if not body.fits_budget(program.span):
        return
    vector, key = choose_vector(body, "int"), pick_variable(body, "int")
    last = program.span - 1
    start, end, relation, limit, step = rng.pick((0, last, "<", 100000, "+"),
                                                 (0, last, "<=", 2**31 - 1, "+"),
                                                 (last, 0, ">", -100000, "-"))
    i = program.make_name("i")
    condition = f"{vector.name}[{i}] != {key}"
    bound = f"{i} {relation} {program.add_input('n', 'int', limit)}"
    condition = rng.pick(condition, f"{bound} && {condition}", f"{condition} && {bound}")
    body.write(f"""{vector.name}[{end}] = {key};
        int {i} = {start};
        while ({condition}) {i} = {i} {step} 1;""")
    body.cost += body.weight * program.span
    statements.observe_value(body, "int", i)


def write_ordered_sum(body: Body) -> None:
    """Float sums whose terms are expensive enough to compute as vectors."""
    totals = [body.declare("float", body.rng.pick("0", "-0.0", make_operand(body, "float"))).name
              for _ in range(body.rng.randint(1, 3))]
    with counted_loop(body, body.length, pick_first_index(body)) as i:
        operands = make_elements(body, "float", i, 2)
        operands += make_elements(body, "float", Bounded.from_int(0), 1)
        for total in totals:
            term = f"({make_expression(body, 'float', 1, operands)}) / ($x * $x + 1.5)"
            template = body.rng.choice(ORDERED_SUMS).replace("$v", total).replace("$e", term)
            body.write(fill_template(body, template, "float", 0, operands))
    for total in totals:
        statements.observe_value(body, "float", total)


def write_isomorphic_statements(body: Body) -> None:
    """Statements on adjacent elements, some of which are reordered, different or dependent."""
    rng, dtype = body.rng, body.program.pick_dtype()
    count = rng.pick(4, 4, 5, 8, 8, 12)
    arrays = [choose_array(body, dtype, (count + 8,)).name for _ in range(3)]
    totals = [body.declare(dtype, make_operand(body, dtype)).name for _ in range(count)]
    with counted_loop(body, body.program.add_size(rng.randint(2, 7))) as i:
        for _ in range(rng.pick(1, 1, 2)):
            bases = [rng.pick("0", "0", "1", i.text) for _ in range(3)]
            operands = [f"{rng.choice(arrays)}[{bases[0]} + @]", pick_variable(body, dtype),
                        f"{rng.choice(arrays)}[{bases[1]} + {rng.pick('@', '@', '#')}]"]
            target = rng.pick(*[f"{rng.choice(arrays)}[{bases[2]} + @]"] * 3, "~")
            value = make_expression(body, dtype, 2, operands)
            statement = f"{target} = {rng.pick('', target + ' + ', target + ' * ')}({value});"
            lanes = list(range(count))
            permutation = rng.sample(lanes, count)
            for lane in rng.pick(lanes, lanes, lanes[::-1], permutation):
                text = statement
                if rng.bernoulli(0.04):
                    text += rng.pick(f" {operands[2]} = {operands[0]};", f" ~ = {operands[0]};")
                body.write(text.replace("@", str(lane)).replace("#", str(permutation[lane]))
                           .replace("~", totals[lane]))
    for lane, total in enumerate(totals):
        body.write(f"{arrays[0]}[{lane}] = {arrays[0]}[{lane}] + {total};")


KERNELS = (write_rare_effects, write_rare_effects, write_sentinel_search, write_ordered_sum,
           write_isomorphic_statements, write_isomorphic_statements)

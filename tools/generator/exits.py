"""Nested loops with `return` at several depths. After inlining, their exits share one block."""

from tools.generator import statements
from tools.generator.model import Body


def write_early_returns(body: Body) -> None:
    rng, program = body.rng, body.program
    name, state = program.make_name("early_return"), program.make_name("state")
    program.declarations.append(f"int {state}, {state}_row[8];")
    lvalues = (state, f"{state}_row[0]", f"{state}_row[i]", "total")

    def make_update(counter: str) -> str:
        lvalue = rng.choice(lvalues)
        return f"{lvalue} = {lvalue} {rng.pick('+', '* 3 +', '-')} {counter} + 1;"

    def make_return(counter: str) -> str:
        condition = rng.pick("stop == 3", "stop > 5", f"{counter} == stop", f"i + {counter} > stop",
                             f"{rng.choice(lvalues)} % 7 == stop")
        return f"if ({condition}) return {rng.pick('total', counter, '-1')};"

    inner_condition, bottom_test = rng.pick(("j < n", ""), ("1", "if (j >= n) break;"))
    inner = [make_update("j"), make_return("j"), rng.pick("", make_update("j"))]
    outer = [make_update("i"), rng.pick("", make_return("i"), make_return("i")), "\n".join(
        ["int j = 0;", f"while ({inner_condition}) {{", *inner, "j = j + 1;", bottom_test, "}"])]
    rng.shuffle(outer)
    function = Body(program, "int")
    function.write("\n".join([f"int {name}(int n, int stop) {{", "int i = 0, total = 0;",
                              "while (i < n) {", *outer, "i = i + 1;", "}", "return total;", "}"]))
    program.definitions += function.lines
    count, stop = (program.add_input("n", "int", rng.randint(0, maximum)) for maximum in (6, 9))
    result = body.declare("int", f"{name}({count}, {stop})").name
    statements.observe_value(body, "int",
                             f"{result} + {state} * 5 + {state}_row[0] * 7 + {state}_row[1]")

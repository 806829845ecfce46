"""Tensor statements. Each has a comment with the equivalent plain loops, which GCC compiles.

The plain code is deliberately simple: it computes every operator into its own temporary.
"""

from dataclasses import dataclass

from tools.generator.expressions import make_divisor, pick_variable
from tools.generator.loops import counted_loop, pick_trip_count
from tools.generator.model import Array, Body, format_subscripts
from tools.generator.subscripts import make_affine_index, make_element

Shape = tuple[int, ...]


@dataclass(frozen=True)
class Value:
    text: str  # in the tensor statement
    plain: str  # the array or scalar that holds it in the equivalent plain code
    dtype: str
    shape: Shape  # empty for a scalar

    def get_element(self, indices: str) -> str:
        return self.plain + indices if self.shape else self.plain


class Statement:
    """Builds one tensor expression, and the plain code that computes it."""

    def __init__(self, body: Body) -> None:
        self.body = body
        self.rng = body.rng
        self.plain: list[str] = []

    def emit_element_loop(self, shape: Shape, assignment: str) -> None:
        """Adds a loop nest over `shape`. In `assignment`, # stands for the subscripts."""
        loops = "".join(f"for (int e{axis} = 0; e{axis} < {extent}; e{axis}++) "
                        for axis, extent in enumerate(shape))
        indices = format_subscripts(tuple(f"e{axis}" for axis in range(len(shape))))
        self.plain.append(loops + assignment.replace("#", indices))
        self.body.cost += self.body.weight * shape[0] * shape[-1]

    def make_temporary(self, text: str, dtype: str, shape: Shape) -> Value:
        name = self.body.program.make_name("temporary")
        self.plain.append(f"{dtype} {name}{format_subscripts(shape)} = {{}};")
        return Value(text, name, dtype, shape)

    def get_tensors(self, dtype: str) -> list[Array]:
        return [array for array in self.body.get_visible(Array)
                if array.is_tensor and array.dtype == dtype]

    def make_lvalue(self, dtype: str, shape: Shape) -> Value:
        """A whole tensor, or a view into one."""
        get_tensors = [
            array for array in self.get_tensors(dtype) if array.extents[-len(shape):] == shape
        ]
        if get_tensors and self.rng.bernoulli(0.4 + len(get_tensors) / 5):
            tensor = self.rng.pick_recent(get_tensors)
        else:
            extents = self.rng.pick(shape, shape, (3, *shape))
            tensor = self.body.program.add_global_array(dtype, extents, is_tensor=True)
        indices = tuple(
            make_affine_index(self.body, self.body.counters[-1], extent) if self.body.
            counters else self.rng.randrange(extent) for extent in tensor.extents[:-len(shape)])
        text = tensor.name + format_subscripts(indices)
        return Value(text, text, dtype, shape)

    def make_scalar(self, dtype: str) -> Value:
        if self.get_tensors(dtype) and self.rng.bernoulli(0.4):
            text = make_element(self.body, self.rng.choice(self.get_tensors(dtype)))
        else:
            text = pick_variable(self.body, dtype)
        return Value(text, text, dtype, ())

    def make_binary(self, left: Value, operator: str, right: Value) -> Value:
        dtype = "float" if "float" in (left.dtype, right.dtype) else "int"
        shape = left.shape or right.shape
        result = self.make_temporary(f"({left.text} {operator} {right.text})", dtype, shape)
        value = f"{left.get_element('#')} {operator} {right.get_element('#')}"
        self.emit_element_loop(shape, f"{result.get_element('#')} = {value};")
        return result

    def make_product(self, dtype: str, shape: Shape, depth: int) -> Value:
        inner = self.rng.pick(*shape, self.rng.randint(1, 5))
        left = self.make_value(dtype, (shape[0], inner), depth)
        right = self.make_value(dtype, (inner, shape[1]), depth)
        result = self.make_temporary(f"({left.text} @ {right.text})", dtype, shape)
        self.emit_element_loop((*shape, inner), f"{result.plain}[e0][e1] += "
                               f"{left.plain}[e0][e2] * {right.plain}[e2][e1];")
        return result

    def make_value(self, dtype: str, shape: Shape, depth: int) -> Value:
        rng = self.rng
        if depth == 0 or rng.bernoulli(0.15):
            return self.make_lvalue(dtype, shape)
        if len(shape) == 2 and rng.bernoulli(0.3):
            return self.make_product(dtype, shape, depth - 1)
        left = self.make_value(dtype, shape, depth - 1)
        if rng.bernoulli(0.1):
            negated = self.make_temporary(f"(-{left.text})", dtype, shape)
            self.emit_element_loop(shape, f"{negated.get_element('#')} = -{left.get_element('#')};")
            return negated
        if rng.bernoulli(0.2):
            divisor = make_divisor(self.body)
            operator = rng.pick("/", "%") if dtype == "int" else "/"
            return self.make_binary(left, operator, Value(divisor, divisor, "int", ()))
        other_dtype = rng.pick(dtype, dtype, "int")
        right = (self.make_scalar(other_dtype) if rng.bernoulli(0.4)
                 else self.make_value(other_dtype, shape, depth - 1))
        left, right = rng.pick((left, right), (right, left))
        return self.make_binary(left, rng.pick("+", "-", "*"), right)

    def emit_assignment(self, text: str, target: Value, value: Value) -> None:
        """Writes `text`. The plain code uses a temporary, as `target` and `value` may overlap."""
        copy = self.make_temporary("", target.dtype, target.shape)
        self.emit_element_loop(target.shape, f"{copy.get_element('#')} = {value.get_element('#')};")
        self.emit_element_loop(target.shape,
                               f"{target.get_element('#')} = {copy.get_element('#')};")
        self.body.write(f"{text} // plain: {' '.join(self.plain)}")


def write_assignment(body: Body, dtype: str, shape: Shape) -> None:
    statement = Statement(body)
    source_dtype = body.rng.pick(dtype, dtype, dtype, "int")
    value = (statement.make_scalar(source_dtype) if body.rng.bernoulli(0.08)
             else statement.make_value(source_dtype, shape, body.rng.randint(1, 3)))
    if body.rng.bernoulli(0.2) and not body.program.is_large:
        local = Array(body.program.make_name("t"), dtype, shape, is_tensor=True)
        statement.plain.append(f"{dtype} {local.declarator};")
        statement.emit_assignment(f"tensor {dtype} {local.declarator} = {value.text};",
                                  Value(local.name, local.name, dtype, shape), value)
        body.scope.append(local)
        return write_assignment(body, dtype, shape)
    target = statement.make_lvalue(dtype, shape)
    statement.emit_assignment(f"{target.text} = {value.text};", target, value)


def write_call(body: Body, dtype: str, shape: Shape) -> None:
    """Defines a function that returns a tensor, and calls it, often to overwrite what it reads."""
    name, rest = body.program.make_name("make"), format_subscripts(shape[1:])
    callee = Body(body.program, None)
    callee.write(f"tensor {dtype} {name}(tensor {dtype} argument[]{rest}) {{ // plain: "
                 f"void {name}({dtype} result[]{rest}, {dtype} argument[]{rest}) {{")
    callee_statement = Statement(callee)
    value = callee_statement.make_binary(Value("argument", "argument", dtype, shape),
                                         body.rng.pick("+", "-", "*"),
                                         callee_statement.make_value(dtype, shape, 1))
    callee_statement.emit_assignment(f"return {value.text};", Value("", "result", dtype, shape),
                                     value)
    body.program.definitions += [*callee.lines, "}"]

    caller_statement = Statement(body)
    argument = caller_statement.make_value(dtype, shape, body.rng.pick(0, 0, 1))
    result = caller_statement.make_temporary(f"{name}({argument.text})", dtype, shape)
    caller_statement.plain.append(f"{name}({result.plain}, {argument.plain});")
    if body.rng.bernoulli(0.4):
        result = caller_statement.make_binary(result, "+",
                                              caller_statement.make_lvalue(dtype, shape))
    target = caller_statement.make_lvalue(dtype, shape)
    caller_statement.emit_assignment(f"{target.text} = {result.text};", target, result)


def write_tensor_statements(body: Body) -> None:
    rng, dtype, side = body.rng, body.program.pick_dtype(), body.program.side
    if not body.fits_budget(side * side):
        side = 2
    shape = rng.pick((side, side), (side, side), (side,), (rng.randint(1, 9), side), (2, 3, side))
    for _ in range(rng.randint(1, 3)):
        write = rng.pick(write_assignment, write_assignment, write_assignment, write_call)
        part = rng.pick(shape, shape, shape[-1:])
        if rng.bernoulli(0.25) and side < 8:
            with counted_loop(body, pick_trip_count(body)):
                write(body, dtype, part)
        else:
            write(body, dtype, part)

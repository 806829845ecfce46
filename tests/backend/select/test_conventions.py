"""Weft's code and GCC's must agree on how to call each other and reach each other's symbols."""

import pytest

from tools.harness.process import run

# More of each class than has registers, so that floats overflow into integer registers on RISC-V,
# and both classes on to the stack.
KINDS = [("float", "float"), ("i32", "int"), ("double", "double"), ("float", "float"),
         ("double", "double")] * 3 + [("i64", "long"), ("i32", "int"), ("float", "float")] * 4
NUMBERS = [(-1) ** index * (index + 2) for index in range(len(KINDS))]
FORMAT = " ".join({"int": "%d", "long": "%ld"}.get(c_type, "%g") for _, c_type in KINDS)
LINE = " ".join(map(str, NUMBERS))

C_PARAMETERS = ", ".join(f"{c_type} p{index}" for index, (_, c_type) in enumerate(KINDS))
C_SOURCE = f"""
#include <stdio.h>
int c_global = 41;
extern int ir_global[];
double forward({C_PARAMETERS});
int symbols(int (*)(void));
double show({C_PARAMETERS}) {{
    printf("{FORMAT}\\n", {", ".join(f"p{index}" for index in range(len(KINDS)))});
    return 2.5;
}}
static int one(void) {{ return 1; }}
int main(void) {{
    printf("%g\\n", forward({", ".join(map(str, NUMBERS))}));
    int sum = symbols(one);
    printf("%d %d\\n", sum, ir_global[1000]);
}}
"""

IR_PARAMETERS = ", ".join(f"{kind} %p{index}" for index, (kind, _) in enumerate(KINDS))
PROMOTIONS = "\n".join(f"%d{index} = fpext float %p{index} to double"
                       for index, (kind, _) in enumerate(KINDS) if kind == "float")
PROMOTED = ", ".join(f"double %d{index}" if kind == "float" else f"{kind} %p{index}"
                     for index, (kind, _) in enumerate(KINDS))
IR_SOURCE = f"""
@format = private constant [{len(FORMAT) + 2} x i8] c"{FORMAT}\\0A\\00"
@c_global = external global i32
@stdout = external global ptr
@missing = extern_weak global i32
@ir_global = global [2000 x i32] zeroinitializer
declare extern_weak void @absent()
declare i32 @fprintf(ptr, ptr, ...)
declare double @show({IR_PARAMETERS})

define double @forward({IR_PARAMETERS}) {{
  {PROMOTIONS}
  %out = load ptr, ptr @stdout
  call i32 (ptr, ptr, ...) @fprintf(ptr %out, ptr @format, {PROMOTED})
  %result = call double @show({IR_PARAMETERS})
  ret double %result
}}

define i32 @symbols(ptr %function) {{
  %no_data = icmp eq ptr @missing, null
  %no_code = icmp eq ptr @absent, null
  %neither = and i1 %no_data, %no_code
  %seven = select i1 %neither, i32 7, i32 0
  store i32 %seven, ptr getelementptr (i32, ptr @ir_global, i64 1000)
  %external_value = load i32, ptr @c_global
  %one = call i32 %function()
  %sum = add i32 %external_value, %one
  ret i32 %sum
}}
"""


@pytest.mark.parametrize("linking", ["-static", "-pie"])
@pytest.mark.parametrize("level", ["-O0", "-O1"])
def test_links_with_c(weft, target, level, linking, tmp_path):
    ir, c, assembly, program = (tmp_path / name for name in ("a.ll", "b.c", "a.s", "program"))
    ir.write_text(IR_SOURCE)
    c.write_text(C_SOURCE)
    weft(f"--target={target.name}", level, "-S", ir, "-o", assembly).checked()
    run([target.tool("gcc"), "-O2", "-fPIE", linking, "-Wl,-z,text", c, assembly,
         "-o", program]).checked()
    loader = [] if target.is_native else ["-L", f"/usr/{target.triple}"]
    output = target.run([*loader, program]).checked().stdout
    assert output.splitlines() == [LINE, LINE, "2.5", "42 7"]

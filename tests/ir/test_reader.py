"""What the text reader accepts, how it interprets that, and how it rejects the rest."""

import pytest


def in_main(*lines):
    return "define i32 @main() {\n" + "\n".join(lines) + "\n}\n"


def in_function(*lines):
    return "\n".join(["define void @f(i32 %n, ptr %p, float %x, i1 %c) {", *lines, "ret void", "}"])


ACCEPTED = {
    "all on one line": "define i32 @main() { %x = add i32 40, 2 ret i32 %x }",
    "CRLF and a byte-order mark": "\ufeff; a comment {\r\n"
    + in_main("ret i32 42").replace("\n", "\r\n"),
    "implicit numbers": "define i32 @f(i32, i32) { add i32 %0, %1 br label %4 ret i32 %3 }\n"
    + in_main("%1 = call i32 @f(i32 40, i32 2)", "ret i32 %1"),
    "quoted names": in_main('%"1" = add i32 1, 1', '%1 = add i32 %"1", 40', 'br label %"a b"',
                            '"a b":', "ret i32 %1"),
    "a use before its definition": in_main("br label %b", "a: ret i32 %x", "b: %x = add i32 2, 40",
                                           "br label %a"),
    "types defined late, and recursive": in_main(
        "%p = getelementptr %outer, %outer* null, i32 1, i32 1, i32 2",
        "%n = ptrtoint i16* %p to i32", "ret i32 %n")
    + "%outer = type { i64, %inner }\n%inner = type { %outer*, i16, i16 }\n"
    + "%unused = type { i128 }\n",
    "a narrow, negative subscript": "@a = global [2 x i32] [i32 42, i32 0]\n" + in_main(
        "%p = getelementptr i32, ptr getelementptr (i32, ptr @a, i64 1), i8 255",
        "%x = load i32, ptr %p", "ret i32 %x"),
    "a constant expression in a phi": "@a = global [2 x i32] [i32 0, i32 42]\n" + in_main(
        "br label %b", "b: %p = phi ptr [ getelementptr (i32, ptr @a, i64 1), %0 ]",
        "%x = load i32, ptr %p", "ret i32 %x"),
    "arithmetic in an initialiser": "@a = global [2 x i32] [i32 0, i32 mul (i32 6, i32 7)]\n"
    "@p = global i64 add (i64 ptrtoint (ptr @a to i64), i64 4)\n"
    + in_main("%p = load ptr, ptr @p", "%x = load i32, ptr %p", "ret i32 %x"),
    "extension stated only by the callee":
    "define signext i8 @f(i8 signext %c) { %r = sdiv i8 %c, -2 ret i8 %r }\n"
    + in_main("%r = call i8 @f(i8 -84)", "%x = zext i8 %r to i32", "ret i32 %x"),
    "an alloca in a loop": in_main(
        "br label %l", "l: %i = phi i32 [0, %0], [%j, %l]", "%v = alloca i32",
        "store i32 %i, ptr %v",
        "%k = load i32, ptr %v", "%j = add i32 %k, 1", "%c = icmp slt i32 %j, 42",
        "br i1 %c, label %l, label %e", "e: ret i32 %j"),
    "an escaping alloca after a loop": "@g = global ptr null\n" + in_main(
        "br label %l", "l: br i1 true, label %e, label %b", "b: br label %l", "e: %v = alloca i32",
        "store ptr %v, ptr @g", "%p = load ptr, ptr @g", "store i32 42, ptr %p",
        "%x = load i32, ptr %v", "ret i32 %x"),
    "fmuladd rounds twice": in_main(
        "%r = call float @llvm.fmuladd.f32(float 4097.0, float 4097.0, float -16785366.0)",
        "%x = fptosi float %r to i32", "ret i32 %x"),
    "a cycle in unreachable code": in_main("ret i32 42", "%x = add i32 %x, 1", "ret i32 %x"),
    "LLVM 22's masked accesses": "@a = global [2 x i32] [i32 1, i32 2]\n" + in_main(
        "call void @llvm.masked.store.v2i32.p0(<2 x i32> splat (i32 30), ptr align 4 @a,"
        " <2 x i1> <i1 true, i1 false>)",
        "%v = call <2 x i32> @llvm.masked.load.v2i32.p0(ptr align 4 @a,"
        " <2 x i1> <i1 true, i1 false>, <2 x i32> splat (i32 10))",
        "%x = extractelement <2 x i32> %v, i32 0", "%y = extractelement <2 x i32> %v, i32 1",
        "%z = load i32, ptr getelementptr (i32, ptr @a, i64 1)",
        "%s = add i32 %x, %y", "%t = add i32 %s, %z", "ret i32 %t"),
    "a mask as a number": in_main(
        "%m = icmp sgt <8 x i32> <i32 0, i32 9, i32 0, i32 9, i32 0, i32 9, i32 0, i32 0>,"
        " splat (i32 1)",
        "%b = bitcast <8 x i1> %m to i8", "%x = zext i8 %b to i32", "ret i32 %x"),
}


@pytest.mark.parametrize("text", ACCEPTED.values(), ids=ACCEPTED.keys())
def test_accepted(text, configuration, write):
    result = configuration.run(write("accepted.ll", text))
    assert (result.status, result.stderr) == (42, "")


@pytest.mark.parametrize("attributes, is_kept", [
    ("nocapture) nocallback memory(argmem: read)", True),
    ("nocapture) #0\nattributes #0 = { nocallback nounwind memory(argmem: readwrite) }", True),
    ("captures(none)) nocallback memory(argmem: read)", True),
    ("captures(ret: address)) nocallback memory(argmem: read)", False),
    (") nocallback memory(argmem: read)", False),
    ("nocapture) memory(argmem: read)", False),
    ("nocapture) nocallback memory(read, argmem: readwrite)", False),
])
def test_a_memory_attribute_needs_all_its_parts(attributes, is_kept, weft, write):
    path = write("memory.ll", f"declare void @f(ptr {attributes}")
    text = weft("--emit=ir", path).checked().stdout
    assert ("memory(" in text) == is_kept


@pytest.mark.parametrize("attribute, is_split", [
    ("align 4", False), ("nonnull align 4294967296", False), ("align 2", True), ("", True)])
def test_a_masked_access_takes_its_alignment_from_the_pointer(attribute, is_split, weft, write):
    path = write("masked.ll", in_function(
        f"call void @llvm.masked.store.v2i32.p0(<2 x i32> splat (i32 1), ptr {attribute} %p,"
        " <2 x i1> <i1 true, i1 false>)"))
    assert ("masked.store" not in weft("--emit=ir", path).checked().stdout) == is_split


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf_16_is_named(encoding, weft, write):
    path = write("wide.ll", ("\ufeff" + in_main("ret i32 0")).encode(encoding))
    result = weft("--emit=ir", path)
    assert result.status == 1 and "encoded as UTF-16" in result.stderr


# The error is on the line that ends in ";!".
UNSUPPORTED = [
    ("@g = global i128 0 ;!", "the type 'i128' is not supported"),
    ("@g = global { i32, x86_fp80 } zeroinitializer ;!", "the type 'x86_fp80' is not supported"),
    ("@g = thread_local global i32 0 ;!", "'thread_local' is not supported"),
    ('@g = global i32 0, section ".x" ;!', "'section' is not supported"),
    ("@llvm.global_ctors = appending global [0 x ptr] [] ;!",
     "'llvm.global_ctors' is not supported"),
    ("@g = global i32 0\n@h = alias i32, ptr @g ;!", "'alias' is not supported"),
    ("@g = global ptr addrspace(1) null ;!", "'addrspace' is not supported"),
    ("@g = global i32 ptrtoint (ptr @g to i32) ;!", "a number, or an address plus a number"),
    ('target datalayout = "e-p:32:32" ;!', "64-bit pointers"),
    ('module asm "nop" ;!', "'module asm' is not supported"),
    ("declare void @f(ptr byval(i32)) ;!", "'byval' is not supported"),
    ("declare { i32, i32 } @f() ;!", "struct by value is not supported"),
    ("define void @f(<4 x i32> %v) { ;!\nret void }", "a parameter must be a number or a pointer"),
    ("define <4 x i32> @f() { ;!\nunreachable }", "result must be a number or a pointer"),
    (in_function("call void %p(<4 x i32> zeroinitializer) ;!"), "cannot take or return a vector"),
    ("declare win64cc void @f() ;!", "'win64cc' is not supported"),
    ("declare i32 @setjmp(ptr) #0\nattributes #0 = { returns_twice } ;!",
     "'returns_twice' is not supported"),
    (in_function("store volatile i32 0, ptr %p ;!"), "'volatile' is not supported"),
    (in_function("%y = freeze i32 %n ;!"), "'freeze' is not supported"),
    (in_function("%y = load [2 x i32], ptr %p ;!"), "a value of type [2 x i32] is not supported"),
    (in_function("%y = load <3 x i32>, ptr %p ;!"), "a vector must hold"),
    (in_function("%y = alloca i32, i32 %n ;!"), "alloca of variable size"),
    (in_function("%y = call float @llvm.sqrt.f32(float %x) ;!"),
     "'llvm.sqrt.f32' is not supported"),
    (in_function('call void asm "nop", ""() ;!'), "'asm' is not supported"),
    (in_function("br i1 %c, label %a, label %b", "a: br label %b", "b: %y = alloca i32 ;!",
                 "store ptr %y, ptr %p", "br i1 %c, label %a, label %e", "e:"),
     "an alloca in a loop"),
]
MALFORMED = [
    (in_function("%y =\u00a0add i32 1, 1 ;!"), "no-break space"),
    ("int main() {} ;!", "expected a global, a function or a type"),
    ("define void @f() { ;!\nret void", "this '{' is never closed"),
    ('@g = global [1 x i8] c"a ;!', "this string is unterminated"),
    ('@g = global [2 x i8] c"abc" ;!', "this has type [3 x i8], not [2 x i8]"),
    ("@g = global [2 x i32] [i32 1] ;!", "not a value of type [2 x i32]"),
    ("@g = global float 0.1 ;!", "the nearest is 0x3FB99999A0000000"),
    ("@g = global i32 0\n@g = global i32 1 ;!", "already defined"),
    ("%t = type { %t }\n@g = external global %t ;!", "contains itself"),
    ("@g = external global [9999999999 x [9999999999 x i8]] ;!", "larger than 256 GiB"),
    ("@g = external global " + "[1 x " * 100_000 + "i8" + "]" * 100_000 + " ;!",
     "nests more than 4,096"),
    ("%t0 = type {}\n" + "".join(f"%t{n + 1} = type {{ %t{n}, %t{n} }}\n" for n in range(60))
     + "@g = external global %t60 ;!", "four million parts"),
    (in_function("%y = add i32 %z, 1 ;!"), "no value or block has this name"),
    (in_function("call void @g() ;!"), "no global or function has this name"),
    (in_function("%y = add i64 %n, 1 ;!"), "this has type i32, not i64"),
    (in_function("%n = add i32 1, 1 ;!"), "already defined"),
    (in_function("%y = add i32 1, 1", "next: ;!"), "expected a terminator"),
    (in_function("%y = store i32 0, ptr %p ;!"), "no result to name"),
]
INVALID = [
    (in_function("%y = add float %x, %x ;!"), "must be integers"),
    (in_function("%y = icmp eq float %x, %x ;!"), "fcmp is for floating point"),
    (in_function("%y = zext i32 %n to i8 ;!"), "cannot convert between these types"),
    (in_function("%y = select i1 %c, i32 %n, float %x ;!"), "differ in type"),
    (in_function("%y = getelementptr i32, ptr %p, i32 0, i32 0 ;!"), "more subscripts than"),
    (in_function("%y = getelementptr { i32 }, ptr %p, i32 0, i32 %n ;!"), "a field must be chosen"),
    (in_function("%y = extractelement <2 x i32> undef, i32 2 ;!"), "constant within the vector"),
    (in_function("%y = load i32, i32 %n ;!"), "the address must be a pointer"),
    (in_function("call void (i32) %p(float %x) ;!"), "does not match the signature"),
    (in_function("ret i32 0 ;!"), "does not match the function's result type"),
    (in_function("br i32 %n, label %a, label %a ;!", "a:"), "the condition must be i1"),
    (in_function("switch i32 %n, label %a [ i32 1, label %a i32 1, label %a ] ;!", "a:"),
     "two cases"),
    (in_function("br label %0 ;!"), "no edge may lead to the entry block"),
    (in_function("%y = add i32 %z, 1 ;!", "%z = add i32 %n, 1"), "does not dominate"),
    (in_function("br i1 %c, label %a, label %b", "a: %y = add i32 %n, 1", "br label %b",
                 "b: %z = phi i32 [%y, %0], [%y, %a] ;!"), "does not dominate"),
    (in_function("br i1 %c, label %a, label %b", "a: br label %b", "b: %y = phi i32 [0, %a] ;!"),
     "one entry for each edge"),
    (in_function("br i1 %c, label %a, label %a", "a: %y = phi i32 [0, %0], [1, %0] ;!"),
     "two different values"),
]
REJECTED = UNSUPPORTED + MALFORMED + INVALID


@pytest.mark.parametrize("text, cause", REJECTED, ids=[cause for _, cause in REJECTED])
def test_rejected_by_name_and_line(text, cause, weft, write):
    path = write("rejected.ll", text)
    line = text[:text.index(";!")].count("\n") + 1
    result = weft("--emit=ir", path)
    message = result.stderr.partition("\n")[0]
    assert (result.status, result.stdout) == (1, "")
    assert message.startswith(f"{path}:{line}:") and cause in message

"""Linking modules. test_clang_programs.py links whole programs; these are edge cases."""

import itertools

import pytest

MAIN = "declare i32 @f()\ndefine i32 @main() { %r = call i32 @f() ret i32 %r }"


def define_f(number, linkage=""):
    return f"define {linkage} i32 @f() {{ ret i32 {number} }}"


@pytest.fixture
def link(weft, write):
    def run_linked(*texts):
        files = [write(f"module{number}.ll", text) for number, text in enumerate(texts)]
        return weft("--interpret", "--verify-each", *files)
    return run_linked


@pytest.mark.parametrize("definitions, expected", [
    ([define_f(1, "weak"), define_f(2)], 2),
    ([define_f(1, "linkonce"), define_f(2, "weak")], 2),
    ([define_f(1, "internal"), define_f(2)], 2),
    (["declare extern_weak i32 @f()", define_f(2, "linkonce")], 2),
])
def test_the_strongest_definition_is_kept_in_any_order(definitions, expected, link):
    for texts in itertools.permutations([MAIN, *definitions]):
        assert link(*texts).status == expected


def test_the_first_of_two_weak_definitions_is_kept(link):
    assert link(MAIN, define_f(1, "weak"), define_f(2, "weak")).status == 1


def test_addresses_in_data_refer_to_the_kept_definition(link):
    table = ("@table = internal constant ptr @f\n" + define_f(1, "weak")
             + "define i32 @main() { %f = load ptr, ptr @table %r = call i32 %f() ret i32 %r }")
    assert link(table, define_f(2)).status == link(define_f(2), table).status == 2


def test_text_and_binary_link_together(weft, write):
    binary = weft("--emit=ir-binary", write("f.ll", define_f(5))).checked().output
    assert weft("--interpret", write("main.ll", MAIN), write("f.wir", binary)).status == 5


@pytest.mark.parametrize("second, cause", [
    (define_f(2), "'f' is already defined in an earlier file"),
    ("@f = external global i32", "'f' is a global here, but not in an earlier file"),
])
def test_a_conflict_is_an_error(second, cause, link):
    result = link(define_f(1), second)
    assert result.status == 1 and f"module1.ll: error: {cause}" in result.stderr

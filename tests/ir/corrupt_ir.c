/* Corrupts a valid module in ways that no text can express, and prints the verifier's errors. */
#include "ir/text/reader.h"
#include "ir/verifier.h"

static const char TEXT[] = "@g = global i64 1\n"
                           "declare void @other(i32)\n"
                           "define i32 @f(i32 %n) {\n"
                           "  %slot = alloca i32\n"
                           "  %unused = add i32 %n, 2\n"
                           "  br label %exit\n"
                           "exit:\n"
                           "  %phi = phi i32 [ %n, %0 ]\n"
                           "  %sum = add i32 %n, 1\n"
                           "  ret i32 %sum\n"
                           "}\n";

typedef struct Parts {
    Module *module;
    Block *entry, *exit;
    Instr *slot, *unused, *phi, *sum;
} Parts;

/* clang-format off */
#define CORRUPTIONS(X)                                                                             \
    X(nothing,          (void)parts)                                                               \
    X(erase_terminator, instr_erase(parts.exit->last))                                             \
    X(add_extra_edge,   block_add_successor(parts.entry, parts.exit))                              \
    X(misnumber_edge,   parts.entry->successors.items[0].index = 1)                                \
    X(drop_phi_operand, instr_remove_operand(parts.phi, 0))                                        \
    X(bypass_use_list,  parts.sum->operands[1].value = &parts.phi->value)                          \
    X(use_erased_value, instr_erase(parts.unused);                                                 \
                        instr_set_operand(parts.sum, 1, &parts.unused->value))                     \
    X(use_foreign_parameter,                                                                       \
      instr_set_operand(parts.sum, 1, function_parameter(parts.module->first_function, 0)))        \
    X(misplace_phi,     instr_move_before(parts.sum, parts.phi))                                   \
    X(sink_alloca,      instr_move_before(parts.slot, parts.sum))                                  \
    X(duplicate_id,     parts.sum->value.id = parts.phi->value.id)                                 \
    X(overlap_data,     global_add_datum(parts.module, parts.module->first_global,                 \
                                         (Datum){4, &type_i32, 1, nullptr}))
/* clang-format on */

static Parts read_parts(void) {
    Source source;
    Diagnostics diagnostics = diagnostics_create(stderr);
    source_from_text(&source, "valid.ll", TEXT, strlen(TEXT));
    Module *module = module_read_text(&source, &diagnostics);
    source_free(&source);
    Block *entry = module->last_function->entry, *last = entry->next;
    return (Parts){module,           entry, last, entry->first, entry->first->next, last->first,
                   last->first->next};
}

static void print_errors(const char *corruption, Module *module) {
    Buffer errors = {};
    bool is_valid = module_verify(module, &errors);
    printf("== %s: %s", corruption, is_valid ? "valid\n" : buffer_text(&errors));
    buffer_free(&errors);
    module_free(module);
}

int main(void) {
    Parts parts;
#define X(name, corruption)                                                                        \
    parts = read_parts();                                                                          \
    corruption;                                                                                    \
    print_errors(#name, parts.module);
    CORRUPTIONS(X)
#undef X
    return 0;
}

/* Modules and functions as text.
 *
 * LLVM's way of recording source lines would triple the size of a dump, so they are comments,
 * written only where the line changes. The reader trusts them in a file that opens with
 * TEXT_SIGNATURE. Whatever affects the meaning is real LLVM syntax. */
#include "ir/text/printer.h"

#include "ir/text/print_constants.h"
#include "ir/text/print_instr.h"
#include "ir/text/quoting.h"
#include "ir/text/spellings.h"
#include "support/fatal.h"
#include "support/map.h"

enum { COMMENT_COLUMN = 56 };

static const char *const LINKAGE_WORDS[] = {
    [LINKAGE_EXTERNAL] = "",        [LINKAGE_INTERNAL] = "internal ",
    [LINKAGE_PRIVATE] = "private ", [LINKAGE_LINKONCE] = "linkonce ",
    [LINKAGE_WEAK] = "weak ",       [LINKAGE_EXTERN_WEAK] = "extern_weak ",
    [LINKAGE_COMMON] = "common ",
};

static const char *const VISIBILITY_WORDS[] = {
    [VISIBILITY_DEFAULT] = "",
    [VISIBILITY_PROTECTED] = "protected ",
    [VISIBILITY_HIDDEN] = "hidden ",
};

/* Begins a comment on the line of text that began at `start`. */
static void start_comment(Buffer *out, size_t start) {
    do buffer_add_char(out, ' ');
    while (out->length - start < COMMENT_COLUMN);
    buffer_add(out, "; ");
}

static void end_line(Buffer *out, size_t start, int line, int previous_line) {
    if (line != previous_line) {
        start_comment(out, start);
        buffer_add(out, "line ");
        buffer_add_integer(out, line);
    }
    buffer_add_char(out, '\n');
}

static void print_global(Buffer *out, const Global *global) {
    size_t start = out->length;
    symbol_print(out, &global->value);
    buffer_add(out, " = ");
    bool is_imported = global->is_declaration && global->linkage == LINKAGE_EXTERNAL;
    buffer_add(out, is_imported ? "external " : LINKAGE_WORDS[global->linkage]);
    buffer_add(out, VISIBILITY_WORDS[global->visibility]);
    buffer_add(out, global->is_constant ? "constant " : "global ");
    if (global->is_declaration)
        type_print(out, global->contents);
    else
        global_print_initialiser(out, global);
    buffer_add(out, ", align ");
    buffer_add_integer(out, global->alignment);
    end_line(out, start, global->line, 0);
}

static void print_parameter(Buffer *out, const LocalNames *names, const Value *parameter) {
    const Function *function = names->function;
    type_print(out, parameter->type);
    if (function->memory_attribute && parameter->type == &type_pointer)
        buffer_add(out, " nocapture");
    /* C code on RISC-V relies on this, and LLVM does it only when told to. */
    if (parameter->type == &type_i32 &&
        (function_is_declaration(function) || (function->attributes & FUNCTION_SIGNEXT_PARAMETERS)))
        buffer_add(out, " signext");
    if (function_is_declaration(function)) return;
    buffer_add_char(out, ' ');
    value_print(out, names, parameter);
}

static void print_function_attributes(Buffer *out, const Function *function) {
    if (function->memory_attribute)
        buffer_format(out, " nocallback memory(argmem: %s, inaccessiblemem: readwrite)",
                      function->memory_attribute == MEMORY_READS_ARGUMENTS ? "read" : "readwrite");
    if (function->attributes & FUNCTION_UNWIND_TABLE) buffer_add(out, " uwtable");
    if (function->attributes & FUNCTION_PROBE_STACK)
        buffer_add(out, " \"probe-stack\"=\"inline-asm\"");
    for (int i = 0; i < COUNT_OF(FUNCTION_ATTRIBUTE_SPELLINGS); i++)
        if (function->attributes & FUNCTION_ATTRIBUTE_SPELLINGS[i].flag)
            buffer_format(out, " \"%s\"", FUNCTION_ATTRIBUTE_SPELLINGS[i].text);
    if (function->alignment > 1) buffer_format(out, " align %d", function->alignment);
}

void function_print_header(Buffer *out, const LocalNames *names) {
    const Function *function = names->function;
    buffer_add(out, function_is_declaration(function) ? "declare " : "define ");
    buffer_add(out, LINKAGE_WORDS[function->linkage]);
    buffer_add(out, VISIBILITY_WORDS[function->visibility]);
    if ((function->attributes & FUNCTION_SIGNEXT_RESULT) &&
        function_get_result_type(function) == &type_i32)
        buffer_add(out, "signext ");
    type_print(out, function_get_result_type(function));
    buffer_add_char(out, ' ');
    symbol_print(out, &function->value);
    buffer_add_char(out, '(');
    for (int i = 0; i < function->parameter_count; i++) {
        if (i > 0) buffer_add(out, ", ");
        print_parameter(out, names, function_parameter(function, i));
    }
    if (function->signature->is_variadic)
        buffer_add(out, function->parameter_count ? ", ..." : "...");
    buffer_add_char(out, ')');
    print_function_attributes(out, function);
}

static void print_label(Buffer *out, const LocalNames *names, const Block *block) {
    if (block->previous) buffer_add_char(out, '\n');
    size_t start = out->length;
    buffer_add(out, names->blocks[block->id]);
    buffer_add_char(out, ':');
    if (block->predecessors.count) start_comment(out, start);
    FOR_EACH (index, names->incoming[block->id]) {
        buffer_add(out, index_index ? ", %" : "preds = %");
        buffer_add(out, names->blocks[block_get_predecessor(block, index)->id]);
    }
    buffer_add_char(out, '\n');
}

static void print_freeze(Buffer *out, const LocalNames *names, const Instr *instr) {
    int id = instr->value.id;
    if (names->operands[id] == names->values[id]) return;
    buffer_format(out, "  %%%s = freeze ", names->operands[id]);
    type_print(out, instr->value.type);
    buffer_format(out, " %%%s\n", names->values[id]);
}

static void print_function(Buffer *out, Arena *scratch, const Function *function) {
    LocalNames names = function_assign_names_with_freezes(scratch, function);
    size_t start = out->length;
    function_print_header(out, &names);
    if (!function_is_declaration(function)) buffer_add(out, " {");
    int line = function->line;
    end_line(out, start, line, 0);
    FOR_EACH_BLOCK (block, function) {
        print_label(out, &names, block);
        FOR_EACH_INSTR (instr, block) {
            start = out->length;
            buffer_add(out, "  ");
            instr_print(out, &names, instr);
            end_line(out, start, instr->line, line);
            line = instr->line;
            if (instr->opcode != OP_PHI)
                print_freeze(out, &names, instr);
            else if (instr->next->opcode != OP_PHI)
                FOR_EACH_PHI (phi, block) print_freeze(out, &names, phi);
        }
    }
    if (!function_is_declaration(function)) buffer_add(out, "}\n");
    arena_reset(scratch);
}

/* Adds a line for the instruction's intrinsic, unless `declared` shows that there is one. */
static void declare_intrinsic(Buffer *out, Arena *scratch, NameMap *declared, Instr *instr) {
    size_t start = out->length;
    intrinsic_print_declaration(out, instr);
    buffer_add_char(out, '\n');
    size_t length = out->length - start;
    if (name_map_get(declared, out->bytes + start, length))
        out->length = start;
    else
        name_map_put(scratch, declared, arena_copy(scratch, out->bytes + start, length), length,
                     instr);
}

/* The intrinsics and metadata that the instructions refer to. */
static void print_trailer(Buffer *out, Arena *scratch, const Module *module) {
    NameMap declared = {};
    unsigned flags = 0;
    FOR_EACH_FUNCTION (function, module)
        FOR_EACH_BLOCK (block, function)
            FOR_EACH_INSTR (instr, block) {
                flags |= instr->flags;
                if (!opcode_has(instr->opcode, TRAIT_INTRINSIC)) continue;
                if (!declared.bindings.count) buffer_add_char(out, '\n');
                declare_intrinsic(out, scratch, &declared, instr);
            }
    if (flags) buffer_add_char(out, '\n');
    if (flags & ~(unsigned)WEIGHT_FLAGS) buffer_add(out, METADATA_EMPTY " = !{}\n");
    if (flags & FLAG_LIKELY)
        buffer_add(out, METADATA_LIKELY " = !{!\"branch_weights\", i32 2000, i32 1}\n");
    if (flags & FLAG_UNLIKELY)
        buffer_add(out, METADATA_UNLIKELY " = !{!\"branch_weights\", i32 1, i32 2000}\n");
}

void module_print(Buffer *out, const Module *module) {
    REQUIRE_NON_NULL(out);
    REQUIRE_NON_NULL(module);
    Arena scratch = {};
    buffer_format(out, TEXT_SIGNATURE "%d\nsource_filename = \"", TEXT_VERSION);
    string_print(out, module->source_path);
    if (module->target_triple) {
        buffer_add(out, "\"\ntarget triple = \"");
        string_print(out, module->target_triple);
    }
    buffer_add(out, module->first_global ? "\"\n\n" : "\"\n");
    FOR_EACH_GLOBAL (global, module) print_global(out, global);
    FOR_EACH_FUNCTION (function, module) {
        bool continues_list = function_is_declaration(function) && function->previous &&
                              function_is_declaration(function->previous);
        if (!continues_list) buffer_add_char(out, '\n');
        print_function(out, &scratch, function);
    }
    print_trailer(out, &scratch, module);
    arena_free(&scratch);
}

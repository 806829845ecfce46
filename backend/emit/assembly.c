/* Prints a finished function, by filling in the template of each instruction's opcode. */
#include "backend/emit/assembly.h"

#include <ctype.h>

#include "backend/mir/observe.h"

enum { MAX_PADDING = 15 }; /* bytes before a loop, which are run on every entry */
static constexpr float MIN_HOT_FREQUENCY = 4; /* iterations for each call of the function */

static void print_block_label(Buffer *out, const MachineFunction *function,
                              const MachineBlock *block) {
    machine_print_local_label(out, function, ".L", block->id);
}

/* Prints what follows a percent sign, and returns the rest of the template. */
static const char *print_field(Buffer *out, const MachineFunction *function,
                               const MachineBlock *block, const MachineInstr *instr,
                               const char *field) {
    if (*field >= '0' && *field <= '9') {
        machine_print_operand(out, function, &instr->operands[*field - '0']);
    } else if (*field == 'T' || *field == 'F') {
        print_block_label(out, function, machine_get_successor(block, *field == 'F'));
    } else if (*field == '%') {
        buffer_add_char(out, '%');
    } else {
        function->target->print_operand(out, function, instr, field[1] - '0', field[0]);
        field++;
    }
    return field + 1;
}

static const char *get_template(const MachineFunction *function, const MachineBlock *block,
                                const MachineInstr *instr) {
    if (instr->opcode != MACHINE_JUMP) return machine_get_opcode(function, instr->opcode)->assembly;
    if (machine_get_successor(block, 0)->index == block->index + 1) return "";
    return block->jumps_far ? function->target->far_jump : function->target->jump;
}

static void print_instr(Buffer *out, const MachineFunction *function, const MachineBlock *block,
                        const MachineInstr *instr) {
    const char *cursor = get_template(function, block, instr);
    while (*cursor) {
        buffer_add_char(out, '\t');
        while (*cursor && *cursor != ';') {
            if (*cursor == '%')
                cursor = print_field(out, function, block, instr, cursor + 1);
            else
                buffer_add_char(out, *cursor++);
        }
        buffer_add_char(out, '\n');
        while (*cursor == ';' || *cursor == ' ') cursor++;
    }
}

void assembly_print_string(Buffer *out, const char *text) {
    buffer_add_char(out, '"');
    for (const unsigned char *cursor = (const unsigned char *)text; *cursor; cursor++) {
        if (*cursor < ' ' || *cursor > '~' || *cursor == '"' || *cursor == '\\')
            buffer_format(out, "\\%03o", *cursor);
        else
            buffer_add_char(out, (char)*cursor);
    }
    buffer_add_char(out, '"');
}

static void print_linkage(Buffer *out, const MachineSymbol *symbol) {
    Linkage linkage = symbol_get_linkage(symbol->value);
    if (linkage_is_local(linkage)) return;
    bool is_weak = linkage != LINKAGE_EXTERNAL && linkage != LINKAGE_COMMON;
    buffer_format(out, "\t.%s %s\n", is_weak ? "weak" : "globl", symbol->name);
}

void assembly_print_symbol_start(Buffer *out, const MachineSymbol *symbol, const char *type) {
    print_linkage(out, symbol);
    buffer_format(out, "\t.type %s, @%s\n%s:\n", symbol->name, type, symbol->name);
}

/* Unlike .set, .weakref leaves the linker to resolve the name. The linkage is stated beside it so
 * that this does not make the symbol weak. */
void assembly_print_aliases(Buffer *out, const MachineModule *module) {
    FOR_EACH (symbol, module->symbols) {
        if (!symbol->alias) continue;
        print_linkage(out, symbol);
        buffer_format(out, "\t.weakref %s, %s\n", symbol->alias, symbol->name);
    }
}

/* Whether a hot loop with no other inside it branches back here, and no block of the loop falls
 * through to it. */
static bool starts_hot_loop(const MachineFunction *function, const MachineBlock *block) {
    if (!block->loop || block->frequency < MIN_HOT_FREQUENCY) return false;
    if (machine_loop_contains(block->loop, function->blocks.items[block->index - 1])) return false;
    FOR_EACH (edge, block->predecessors)
        if (edge.block->index >= block->index && edge.block->loop == block->loop) return true;
    return false;
}

static void print_block_heading(Buffer *out, const MachineFunction *function,
                                const MachineBlock *block) {
    const Target *target = function->target;
    if (target->loop_alignment && function->module->options->optimise &&
        starts_hot_loop(function, block))
        buffer_format(out, "\t.p2align %d,,%d\n", target->loop_alignment, MAX_PADDING);
    print_block_label(out, function, block);
    buffer_add_char(out, ':');
    if (block->name) {
        buffer_add_char(out, '\t');
        buffer_add(out, target->comment);
        buffer_add_char(out, ' ');
        for (const char *cursor = block->name; *cursor; cursor++)
            buffer_add_char(out, isalnum((unsigned char)*cursor) || *cursor == '.' ? *cursor : '_');
    }
    buffer_add_char(out, '\n');
}

/* The tables stay in the text section, so that the assembler can compute their entries. */
static void print_jump_table(Buffer *out, const MachineFunction *function,
                             const MachineBlock *block) {
    buffer_add(out, "\t.p2align 2\n");
    machine_print_local_label(out, function, ".LT", block->id);
    buffer_add(out, ":\n");
    FOR_EACH (edge, block->successors) {
        buffer_add(out, "\t.4byte ");
        print_block_label(out, function, edge.block);
        machine_print_local_label(out, function, "-.LT", block->id);
        buffer_add_char(out, '\n');
    }
}

/* The state that the last debugging directives described. */
typedef struct DebugState {
    int line;
    FrameState frame;
} DebugState;

/* An instruction without a line, such as a move on an edge, takes that of the code that runs before
 * it. That need not be the code above it in the assembly. Returns 0 if there is none nearby. */
static int find_source_line(const MachineBlock *block, const MachineInstr *instr) {
    enum { MAX_STEPS = 64 };
    for (int steps = 0; steps < MAX_STEPS; steps++) {
        if (instr && instr->line) return instr->line;
        if (instr) {
            instr = instr->previous;
        } else if (block->predecessors.count) {
            block = machine_get_predecessor(block, 0);
            instr = block->last;
        }
    }
    return 0;
}

static void print_debug_directives(Buffer *out, const MachineFunction *function,
                                   const MachineBlock *block, const MachineInstr *instr,
                                   DebugState *state) {
    FrameState frame = state->frame;
    if (instr == block->first) frame = block->has_frame ? FRAME_COMPLETE : FRAME_ABSENT;
    if (instr->opcode == MACHINE_FRAME_MARK) frame = (FrameState)instr->operands[0].value;
    debug_print_frame_change(out, function, state->frame, frame);
    state->frame = frame;
    if (!function->module->options->debug_info) return;
    int line = find_source_line(block, instr);
    if (!line || line == state->line || !*get_template(function, block, instr)) return;
    buffer_format(out, "\t.loc 1 %d\n", line);
    state->line = line;
}

void assembly_print_function(Buffer *out, const MachineFunction *function) {
    bool has_lines = function->module->options->debug_info;
    bool has_unwind_table = machine_has_unwind_table(function);
    const char *name = function->symbol->name;
    DebugState state = {function->source->line, FRAME_ABSENT};
    size_t start = out->length;
    observe_assembly_start(function);
    buffer_format(out, "\n\t.p2align %d\n",
                  MAX(function->target->function_alignment,
                      floor_log2((uint64_t)function->source->alignment)));
    assembly_print_symbol_start(out, function->symbol, "function");
    if (has_unwind_table) buffer_add(out, "\t.cfi_startproc\n");
    if (has_lines) buffer_format(out, ".LFB%d:\n\t.loc 1 %d\n", function->symbol->id, state.line);
    FOR_EACH_MACHINE_BLOCK (block, function) {
        if (block->index > 0) print_block_heading(out, function, block);
        observe_assembly(function, out, start, nullptr);
        FOR_EACH_MACHINE_INSTR (instr, block) {
            if (has_unwind_table) print_debug_directives(out, function, block, instr, &state);
            start = out->length;
            print_instr(out, function, block, instr);
            observe_assembly(function, out, start, instr);
        }
        start = out->length;
    }
    if (has_unwind_table) buffer_add(out, "\t.cfi_endproc\n");
    if (has_lines) buffer_format(out, ".LFE%d:\n", function->symbol->id);
    buffer_format(out, "\t.size %s, .-%s\n", name, name);
    FOR_EACH_MACHINE_BLOCK (block, function)
        if (machine_owns_table(block)) print_jump_table(out, function, block);
}

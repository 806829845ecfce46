/* Machine IR as text, for --emit=mir and the pipeline view. There is no parser for it.
 *
 *     b1.while.cond:                        ; runs 8.00, loop depth 1
 *         v66.i = phi [v64, b0], [v70, b2]
 *         v67:a0 = call square, v66.i:a0
 *         blt v66.i, v65.n -> b2 (88%), b3 (12%)
 *
 * A virtual register shows the name of the value in it, and after a colon any register that it is
 * fixed to. */
#include "backend/mir/print.h"

void machine_print_local_label(Buffer *out, const MachineFunction *function, const char *prefix,
                               int id) {
    buffer_add(out, prefix);
    buffer_add_integer(out, function->symbol->id);
    buffer_add_char(out, '_');
    buffer_add_integer(out, id);
}

static void print_reference(Buffer *out, const MachineSymbol *symbol) {
    buffer_add(out, symbol->alias ? symbol->alias : symbol->name);
}

void machine_print_operand(Buffer *out, const MachineFunction *function,
                           const MachineOperand *operand) {
    const char *const *names = function->target->register_names;
    switch (operand->kind) {
    case OPERAND_REGISTER: buffer_add(out, names[operand->id]); break;
    case OPERAND_IMMEDIATE: buffer_add_integer(out, operand->value); break;
    case OPERAND_SYMBOL:
        print_reference(out, function->module->symbols.items[operand->id]);
        if (operand->value > 0) buffer_add_char(out, '+');
        if (operand->value) buffer_add_integer(out, operand->value);
        break;
    case OPERAND_STACK:
        buffer_add_integer(out, operand->value);
        buffer_add_char(out, '(');
        buffer_add(out, names[operand->id]);
        buffer_add_char(out, ')');
        break;
    case OPERAND_TABLE: machine_print_local_label(out, function, ".LT", operand->id); break;
    case OPERAND_NONE:
    case OPERAND_SLOT: break; /* the frame has replaced every slot */
    }
}

/* Names are the user's, and must not be able to start a new line. */
static void print_name(Buffer *out, const char *name) {
    if (!name) return;
    buffer_add_char(out, '.');
    for (const char *cursor = name; *cursor; cursor++)
        buffer_add_char(out, (unsigned char)*cursor < ' ' ? '?' : *cursor);
}

void machine_print_register(Buffer *out, const MachineFunction *function, Register id) {
    if (id < FIRST_VIRTUAL_REGISTER) {
        buffer_add(out, function->target->register_names[id]);
        return;
    }
    buffer_add_char(out, 'v');
    buffer_add_integer(out, id - FIRST_VIRTUAL_REGISTER);
    const Value *origin = machine_get_register(function, id)->origin;
    if (origin) print_name(out, origin->name);
}

static void print_slot(Buffer *out, int slot) {
    if (slot <= SLOT_OUTGOING)
        buffer_add(out, slot == SLOT_INCOMING ? "incoming" : "outgoing");
    else
        buffer_format(out, "slot%d", slot - SLOT_OUTGOING - 1);
}

static void print_mir_operand(Buffer *out, const MachineFunction *function,
                              const MachineOperand *operand) {
    if (operand->kind == OPERAND_NONE) {
        buffer_add_char(out, '_');
        return;
    }
    if (operand->kind != OPERAND_REGISTER && operand->kind != OPERAND_SLOT) {
        machine_print_operand(out, function, operand);
        return;
    }
    if (operand->kind == OPERAND_SLOT)
        print_slot(out, operand->id);
    else
        machine_print_register(out, function, operand->id);
    if (operand->value) buffer_format(out, "%+lld", (long long)operand->value);
    if (operand_is_virtual(operand) && operand->fixed != NO_REGISTER)
        buffer_format(out, ":%s", function->target->register_names[operand->fixed]);
}

static const char *get_instr_name(const MachineFunction *function, const MachineInstr *instr) {
    if (instr->opcode == MACHINE_COPY && instr->operands[0].kind == OPERAND_SLOT) return "spill";
    if (instr->opcode == MACHINE_COPY && instr->operands[1].kind == OPERAND_SLOT) return "reload";
    return machine_get_opcode(function, instr->opcode)->name;
}

void machine_print_instr(Buffer *out, const MachineFunction *function, const MachineBlock *block,
                         const MachineInstr *instr) {
    const char *separator = "";
    for (int i = 0; i < instr->operand_count; i++) {
        if (!operand_is_written(&instr->operands[i])) continue;
        buffer_add(out, separator);
        print_mir_operand(out, function, &instr->operands[i]);
        separator = ", ";
    }
    if (*separator) buffer_add(out, " = ");
    buffer_add(out, get_instr_name(function, instr));
    separator = " ";
    int count = instr->opcode == MACHINE_COPY ? 2 : instr->operand_count;
    for (int i = 0; i < count; i++) {
        if (operand_is_written(&instr->operands[i])) continue;
        buffer_add(out, separator);
        if (instr->opcode == MACHINE_PHI) buffer_add_char(out, '[');
        print_mir_operand(out, function, &instr->operands[i]);
        if (instr->opcode == MACHINE_PHI)
            buffer_format(out, ", b%d]", machine_get_predecessor(block, i - 1)->id);
        separator = ", ";
    }
    if (instr != block->last) return;
    FOR_EACH (edge, block->successors) {
        buffer_format(out, "%sb%d", edge_index ? ", " : " -> ", edge.block->id);
        if (block->successors.count > 1) buffer_format(out, " (%.0f%%)", 100 * edge.probability);
    }
}

void machine_print_label(Buffer *out, const MachineBlock *block) {
    buffer_format(out, "b%d", block->id);
    print_name(out, block->name);
    buffer_format(out, ":  ; runs %.3g", block->frequency);
    if (block->loop) buffer_format(out, ", loop depth %d", block->loop->depth);
}

void machine_print_function(Buffer *out, const MachineFunction *function) {
    buffer_format(out, "function %s\n", function->symbol->name);
    FOR_EACH_MACHINE_BLOCK (block, function) {
        machine_print_label(out, block);
        FOR_EACH_MACHINE_INSTR (instr, block) {
            buffer_add(out, "\n    ");
            machine_print_instr(out, function, block, instr);
        }
        buffer_add_char(out, '\n');
    }
    buffer_add_char(out, '\n');
}

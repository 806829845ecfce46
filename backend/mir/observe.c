#include "backend/mir/observe.h"

#include "backend/mir/print.h"
#include "backend/observer.h"

static void start_stage(const MachineFunction *function, const char *name, const char *purpose) {
    const BackendObserver *observer = function->module->options->observer;
    observer->on_stage(observer->data, function->source, name, purpose);
}

/* Allocation replaces an instruction's virtual registers but keeps its position, so the position is
 * the key of the value that it defines. */
static const Value *get_origin(const MachineFunction *function, const MachineInstr *instr) {
    return instr ? map_get(&function->origins, (uint64_t)instr->position) : nullptr;
}

static const Value *record_origin(MachineFunction *function, MachineInstr *instr) {
    FOR_EACH_MACHINE_OPERAND (operand, instr) {
        if (!operand_is_virtual(operand) || !operand_is_written(operand)) continue;
        const Value *origin = machine_get_register(function, operand->id)->origin;
        if (origin && instr->opcode != MACHINE_PHI)
            map_put(function->arena, &function->origins, (uint64_t)instr->position,
                    (Value *)origin);
        return origin;
    }
    return nullptr;
}

static void report_blocks(MachineFunction *function, bool is_allocated) {
    const BackendObserver *observer = function->module->options->observer;
    Buffer text = {};
    FOR_EACH_MACHINE_BLOCK (block, function) {
        text.length = 0;
        machine_print_label(&text, block);
        observer->on_line(observer->data, buffer_text(&text), 0,
                          is_allocated ? -1 : block->position, nullptr);
        FOR_EACH_MACHINE_INSTR (instr, block) {
            text.length = 0;
            buffer_add(&text, "    ");
            machine_print_instr(&text, function, block, instr);
            observer->on_line(observer->data, buffer_text(&text), instr->line,
                              is_allocated ? -1 : instr->position,
                              is_allocated ? get_origin(function, instr)
                                           : record_origin(function, instr));
        }
    }
    buffer_free(&text);
}

void observe_machine_ir(MachineFunction *function) {
    if (!is_observed(function)) return;
    start_stage(function, "machine-ir",
                "the target's instructions, on unlimited virtual registers");
    report_blocks(function, false);
}

void observe_allocated(MachineFunction *function) {
    if (!is_observed(function)) return;
    start_stage(function, "allocation", "linear scan gives each value a register or a stack slot");
    report_blocks(function, true);
}

void observe_assembly_start(const MachineFunction *function) {
    if (is_observed(function))
        start_stage(function, "assembly", "with the stack frame built and the blocks laid out");
}

void observe_assembly(const MachineFunction *function, const Buffer *out, size_t start,
                      const MachineInstr *instr) {
    if (!is_observed(function)) return;
    const BackendObserver *observer = function->module->options->observer;
    for (size_t end = start; end < out->length; end++) {
        if (out->bytes[end] != '\n') continue;
        if (end > start)
            observer->on_line(observer->data,
                              arena_copy_string(function->scratch, out->bytes + start, end - start),
                              instr ? instr->line : 0, -1, get_origin(function, instr));
        start = end + 1;
    }
}

/* Reporting to a BackendObserver. Each of these does nothing if there is none. */
#pragma once

#include "backend/mir/machine.h"

/* The first two stages. Instructions must have the allocator's positions. */
void observe_machine_ir(MachineFunction *function);
void observe_allocated(MachineFunction *function);

/* The third. Its text is what `out` holds from `start` on; `instr` may be nullptr. */
void observe_assembly_start(const MachineFunction *function);
void observe_assembly(const MachineFunction *function, const Buffer *out, size_t start,
                      const MachineInstr *instr);

static inline bool is_observed(const MachineFunction *function) {
    return function->module->options->observer != nullptr;
}

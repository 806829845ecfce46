/* The register allocator's interface. docs/backend.md explains its design. */
#pragma once

#include "backend/mir/machine.h"

/* Replaces the virtual registers of a function in SSA form by physical registers and stack slots,
 * and its phis by moves. */
void allocate_registers(MachineFunction *function);

/* Linear scan, step 1: numbers the instructions in block order, so that a program point is an
 * integer and liveness is a set of ranges. allocation.h describes the positions.
 *
 * Any block order is correct. Reverse postorder, which the blocks have when optimising, gives short
 * intervals with few holes. */
#include "backend/allocator/allocation.h"

void number_instructions(Allocation *allocation) {
    const MachineFunction *function = allocation->function;
    allocation->spans = NEW_ARRAY(allocation->arena, BlockSpan, function->blocks.count);
    int position = 0;
    FOR_EACH_MACHINE_BLOCK (block, function) {
        allocation->spans[block->index].from = block->position = position;
        FOR_EACH_MACHINE_INSTR (instr, block) {
            if (instr->opcode != MACHINE_PHI) position += POSITIONS_PER_INSTR;
            instr->position = position;
        }
        position += POSITIONS_PER_INSTR;
        allocation->spans[block->index].to = position;
    }
    allocation->end = position;
    allocation->block_indexes = NEW_ARRAY(allocation->arena, int, position / POSITIONS_PER_INSTR);
    for (int index = 0, number = 0; index < function->blocks.count; index++)
        while (number < allocation->spans[index].to / POSITIONS_PER_INSTR)
            allocation->block_indexes[number++] = index;
}

#include "opt/branches/chains.h"

#include "opt/analysis/cost/branch_cost.h"
#include "opt/utilities/branches.h"

bool find_next_link(Link link, Link *next) {
    Block *block = block_get_successor(link.block, link.next_index);
    Edge exit = link.block->successors.items[1 - link.next_index];
    if (!block_get_only_predecessor(block) || block->last->opcode != OP_BRANCH) return false;
    int exit_index = block_get_successor_index(block, exit.block);
    if (exit_index < 0 || block_get_successor(block, 1 - exit_index) == exit.block) return false;
    *next = (Link){block, 1 - exit_index};
    return phis_have_equal_operands(exit.block, exit.index,
                                    block->successors.items[exit_index].index);
}

Value *match_clear_flags(Link link) {
    const Instr *test = as_instr(instr_operand(link.block->last, 0));
    bool continues_if_zero = test_is_flag(test) && (test->predicate == ICMP_NE) == link.next_index;
    return continues_if_zero ? instr_operand(test, 0) : nullptr;
}

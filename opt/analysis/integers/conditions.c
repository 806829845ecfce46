/* A true `and` and a false `or` are conjunctions, which are traversed breadth first. */
#include "opt/analysis/integers/conditions.h"

#include "opt/analysis/integers/interval.h"

static void add_condition(ConditionList *list, Predicate predicate, Value *left, Value *right) {
    if (!value_is_number(left)) return;
    /* x != MAX is x < MAX, which is convex. */
    if (predicate == ICMP_NE && as_constant(right)) {
        Range all = range_from_type(left->type);
        if (value_is_integer(right, all.high)) predicate = ICMP_SLT;
        if (value_is_integer(right, all.low)) predicate = ICMP_SGT;
    }
    list->items[list->count++] = (Condition){predicate, left, right};
}

void conditions_collect(const Value *test, bool truth, ConditionList *list) {
    const Value *worklist[MAX_CONJUNCTS] = {test};
    list->count = 0;
    for (int next = 0, count = 1; next < count; next++) {
        const Instr *instr = as_instr(worklist[next]);
        if (!instr) continue;
        if (instr->opcode == OP_ICMP)
            add_condition(list, truth ? instr->predicate : predicate_negate(instr->predicate),
                          instr_operand(instr, 0), instr_operand(instr, 1));
        bool is_lcssa_phi = instr->opcode == OP_PHI && instr->operand_count == 1;
        if ((is_lcssa_phi || instr->opcode == (truth ? OP_AND : OP_OR)) &&
            count + instr->operand_count <= MAX_CONJUNCTS)
            FOR_EACH_OPERAND (operand, instr) worklist[count++] = operand->value;
    }
}

void conditions_collect_on_edge(const Block *block, int index, ConditionList *list) {
    const Instr *terminator = block->last;
    list->count = 0;
    if (terminator->opcode == OP_BRANCH)
        conditions_collect(instr_operand(terminator, 0), index == 0, list);
    if (terminator->opcode == OP_SWITCH && index > 0)
        add_condition(list, ICMP_EQ, instr_operand(terminator, 0),
                      instr_operand(terminator, index));
}

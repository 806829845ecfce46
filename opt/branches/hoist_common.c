/* Speculative code hoisting: moves equal expressions to their nearest common dominator.
 *
 *     if (p) f = g[x * w + 1];                   t = x * w;  if (p) f = g[t + 1];
 *     if (q) h = g[x * w - 1];         =>        if (q) h = g[t - 1];
 *     if (r) k = g[x * w + w];                   if (r) k = g[t + w];
 *
 * No occurrence dominates another, so GVN keeps them all; fully unrolling a loop over the
 * neighbours of a cell leaves many. They have the same operands, which therefore dominate the
 * common dominator too. Only an instruction that cannot trap is hoisted, and only if its
 * occurrences together execute more often than that block. */
#include "ir/analysis/frequency.h"
#include "opt/analysis/control/timers.h"
#include "opt/analysis/match.h"
#include "opt/utilities/expression.h"
#include "opt/utilities/speculation.h"

enum { MAX_USES_SEARCHED = 16, MAX_DOMINATOR_DISTANCE = 32, MAX_INSTRS_CROSSED = 256 };

/* Hoisting lengthens a live range, so a small gain is not enough. */
static constexpr double MIN_FREQUENCY_RATIO = 1.2;

typedef struct Occurrences {
    Instr *items[MAX_USES_SEARCHED + 1];
    int count;
} Occurrences;

typedef struct Hoister {
    PassContext *context;
    const LoopForest *forest;
    const TimerRegions *timers;
    double *frequencies; /* by block id; computed on demand */
} Hoister;

/* Comparisons and constant offsets fold into the branch or access that uses them. */
static bool is_candidate(const Instr *instr) {
    int64_t offset;
    if (instr->opcode == OP_ADDRESS) return !address_get_constant_offset(instr, &offset);
    if (instr->opcode == OP_ADD && as_constant(instr_operand(instr, 1))) return false;
    return opcode_has(instr->opcode, TRAIT_ARITHMETIC | TRAIT_CAST);
}

/* `instr` comes first, then the equal expressions in other blocks of its loop. */
static void find_occurrences(const Hoister *hoister, Instr *instr, Occurrences *occurrences) {
    occurrences->items[0] = instr;
    occurrences->count = 1;
    const Value *operand = instr_operand(instr, 0);
    if (!value_is_local(operand)) operand = instr_operand(instr, instr->operand_count - 1);
    if (!value_is_local(operand) || value_has_one_use(operand)) return;
    int use_count = 0;
    FOR_EACH_USE (use, operand) {
        Instr *other = use->user;
        if (++use_count > MAX_USES_SEARCHED) break;
        if (other->block == instr->block || !expression_equals(other, instr)) continue;
        bool is_new = true; /* x * x uses x twice */
        FOR_EACH (occurrence, *occurrences) is_new &= occurrence != other;
        if (is_new && block_get_loop(hoister->forest, other->block) ==
                          block_get_loop(hoister->forest, instr->block))
            occurrences->items[occurrences->count++] = other;
    }
}

/* The nearest common dominator, if it is close and in the same loop; otherwise nullptr. */
static Block *find_hoist_block(const Hoister *hoister, const Occurrences *occurrences) {
    const DominatorTree *tree = hoister->forest->dominators;
    Block *dominator = occurrences->items[0]->block;
    int last = 0, distance = 0;
    FOR_EACH (occurrence, *occurrences) {
        last = MAX(last, order_get_rank(tree->order, occurrence->block));
        while (!block_dominates(tree, dominator, occurrence->block)) {
            if (++distance > MAX_DOMINATOR_DISTANCE) return nullptr;
            dominator = block_get_dominator(tree, dominator);
        }
    }
    FOR_EACH (occurrence, *occurrences)
        if (occurrence->block == dominator ||
            timer_may_separate(hoister->timers, dominator->last, occurrence))
            return nullptr;
    if (block_get_loop(hoister->forest, dominator) !=
        block_get_loop(hoister->forest, occurrences->items[0]->block))
        return nullptr;
    int crossed = 0; /* a value that is live across a call would have to be saved */
    for (int rank = order_get_rank(tree->order, dominator) + 1; rank <= last; rank++)
        FOR_EACH_INSTR (instr, tree->order->blocks.items[rank])
            if (instr->opcode == OP_CALL || ++crossed > MAX_INSTRS_CROSSED) return nullptr;
    return dominator;
}

static bool is_profitable(Hoister *hoister, const Occurrences *occurrences,
                          const Block *dominator) {
    if (!hoister->frequencies)
        hoister->frequencies =
            estimate_block_frequencies(hoister->context->scratch, dominator->function);
    double frequency = 0;
    FOR_EACH (occurrence, *occurrences) frequency += hoister->frequencies[occurrence->block->id];
    return frequency >= MIN_FREQUENCY_RATIO * hoister->frequencies[dominator->id];
}

static void hoist_instr(Hoister *hoister, Instr *instr) {
    Occurrences occurrences;
    find_occurrences(hoister, instr, &occurrences);
    Block *dominator = occurrences.count > 1 ? find_hoist_block(hoister, &occurrences) : nullptr;
    if (!dominator || !is_profitable(hoister, &occurrences, dominator) ||
        !instr_can_speculate(hoister->context, instr, dominator))
        return;
    REMARK(hoister->context, &instr->value, "hoisted %d equal expressions to their dominator",
           occurrences.count);
    instr_move_before(instr, dominator->last);
    for (int i = 1; i < occurrences.count; i++) {
        expression_merge_flags(instr, occurrences.items[i]);
        instr_replace(occurrences.items[i], &instr->value);
    }
}

/* In reverse postorder, so that merging two operands makes their users equal. */
void hoist_common_values(PassContext *context, Function *function) {
    if (!function->entry->next) return;
    Hoister hoister = {.context = context,
                       .forest = function_get_loops(function),
                       .timers = timer_regions_compute(context, function)};
    FOR_EACH (block, hoister.forest->dominators->order->blocks)
        FOR_EACH_INSTR (instr, block)
            if (is_candidate(instr)) hoist_instr(&hoister, instr);
}

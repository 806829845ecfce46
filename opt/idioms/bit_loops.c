/* Recovers bit operations from loops that process a number one bit at a time.
 *
 *     while (a || b) {                                     if ((a | b) >= 0)
 *         if (a % 2 != b % 2) r = r + bit;         =>          r = a ^ b;
 *         a = a / 2; b = b / 2; bit = bit * 2;             else
 *     }                                                        the loop
 *
 * SysY has no bit operators, so such loops are common, in many spellings. No pattern is matched.
 * The loop is executed symbolically, with each bit a Boolean function of the inputs' bits, until it
 * has exited for every input. That proves termination, and gives its exact results on all 2^31
 * values of each input. Results that equal short formulas become a fast path, for non-negative
 * inputs: on those, `/` and `%` are a shift and a mask. */
#include "opt/idioms/bit_formula.h"
#include "opt/idioms/candidates.h"
#include "opt/pass_budget.h"
#include "opt/utilities/versioning.h"

enum { MAX_TRIP_COUNT = WORD_BITS + 2, MAX_RESULTS = 4, BDD_BUDGET = 150000 };

/* The exit from one iteration. */
typedef struct ExitState {
    const Bdd *condition; /* given that no earlier iteration exited */
    Word *results;        /* one for each phi of the exit block */
} ExitState;

typedef struct Execution {
    Arena *arena;
    BddManager bdds;
    const Loop *loop;
    Block *exit;
    Value *inputs[MAX_INPUTS];
    ARRAY(ExitState) exits;
    int input_count, result_count;
    bool excludes_zero;  /* there is one input, and nothing is proved for when it is zero */
    Map words;           /* by value_get_key */
    Map path_conditions; /* by block id: the inputs for which this iteration reaches it */
} Execution;

static bool is_word(const Value *value) {
    return value->type == &type_i32 || value->type == &type_i1;
}

static Word *get_word(Execution *run, const Value *value) {
    Word *word = map_get(&run->words, value_get_key(value));
    if (!word) map_put(run->arena, &run->words, value_get_key(value), word = NEW(run->arena, Word));
    return word;
}

/* ---- Finding the inputs ---- */

/* An invariant operand is a constant, or else the next input. */
static bool collect_instr_inputs(Execution *run, const Instr *instr) {
    bool is_control = instr->opcode == OP_JUMP || instr->opcode == OP_BRANCH;
    if (!is_word(&instr->value) && !is_control) return false;
    FOR_EACH_OPERAND (operand, instr) {
        Value *value = operand->value;
        int64_t number;
        if (!is_word(value)) return false;
        if (!loop_is_invariant(run->loop, value) || map_get(&run->words, value_get_key(value)))
            continue;
        Word *word = get_word(run, value);
        if (match_integer(value, &number))
            *word = word_make_constant((int32_t)number);
        else if (value->type == &type_i32 && value_is_local(value) && run->input_count < MAX_INPUTS)
            run->inputs[run->input_count++] = value;
        else
            return false;
    }
    return true;
}

static bool collect_inputs(Execution *run) {
    FOR_EACH (block, run->loop->blocks)
        FOR_EACH_INSTR (instr, block)
            if (!collect_instr_inputs(run, instr)) return false;
    FOR_EACH_PHI (phi, run->exit)
        if (phi->value.type != &type_i32 || ++run->result_count > MAX_RESULTS ||
            !collect_instr_inputs(run, phi))
            return false;
    return run->result_count > 0 && run->input_count > 0;
}

/* ---- Symbolic execution ---- */

static const Bdd *get_edge_condition(Execution *run, Edge from) {
    const Bdd *reached = map_get(&run->path_conditions, (uint64_t)from.block->id);
    if (from.block->last->opcode == OP_JUMP) return reached;
    const Bdd *condition = word_get_bit(get_word(run, instr_operand(from.block->last, 0)), 0);
    if (from.index == 1) condition = bdd_not(&run->bdds, condition);
    return bdd_and(&run->bdds, reached, condition);
}

static const Bdd *compute_path_condition(Execution *run, const Block *block) {
    const Bdd *any = &BDD_FALSE;
    FOR_EACH (edge, block->predecessors)
        any = bdd_or(&run->bdds, any, get_edge_condition(run, edge));
    return any;
}

static Word evaluate_phi(Execution *run, const Instr *phi) {
    Word word = *get_word(run, instr_operand(phi, 0));
    for (int i = 1; i < phi->operand_count; i++)
        word = word_select(&run->bdds, get_edge_condition(run, phi->block->predecessors.items[i]),
                           get_word(run, instr_operand(phi, i)), &word);
    return word;
}

static bool execute_instr(Execution *run, const Instr *instr, Word *result) {
    const Word *operands[3] = {};
    for (int i = 0; i < MIN(instr->operand_count, 3); i++)
        operands[i] = get_word(run, instr_operand(instr, i));
    if (instr->opcode == OP_PHI)
        *result = evaluate_phi(run, instr);
    else if (instr->opcode == OP_SELECT)
        *result = word_select(&run->bdds, word_get_bit(operands[0], 0), operands[1], operands[2]);
    else
        return word_evaluate(&run->bdds, instr, operands[0], operands[instr->operand_count - 1],
                             result);
    return true;
}

/* Executes one iteration, whose header is entered from `from`. */
static bool execute_iteration(Execution *run, const Block *from) {
    const Block *header = run->loop->header;
    ARRAY(Word) incoming = {}; /* phis are assigned in parallel */
    FOR_EACH_PHI (phi, header)
        array_push(run->arena, &incoming, *get_word(run, phi_get_incoming(phi, from)));
    FOR_EACH (block, run->loop->blocks) {
        const Bdd *reached = block == header ? &BDD_TRUE : compute_path_condition(run, block);
        map_put(run->arena, &run->path_conditions, (uint64_t)block->id, (void *)reached);
        FOR_EACH_INSTR (instr, block) {
            if (instr == block->last) break;
            Word *word = get_word(run, &instr->value);
            if (block == header && instr->opcode == OP_PHI)
                *word = *incoming.items++;
            else if (reached == &BDD_FALSE)
                *word = word_make_constant(0);
            else if (!execute_instr(run, instr, word))
                return false;
        }
    }
    return run->bdds.budget >= 0;
}

/* Whether the loop exits within MAX_TRIP_COUNT iterations for every input that is not `excluded`.
 * Execution continues for inputs that have exited; only the first exit of each input is used. */
static bool execute_loop(Execution *run, const Bdd *excluded) {
    const Bdd *has_exited = excluded;
    run->exits.count = 0;
    for (int i = 0; i < MAX_TRIP_COUNT && has_exited != &BDD_TRUE; i++) {
        if (!execute_iteration(run, i ? loop_get_latch(run->loop) : loop_get_preheader(run->loop)))
            return false;
        const Bdd *condition = compute_path_condition(run, run->exit);
        if (condition == &BDD_FALSE) continue;
        ARRAY(Word) results = {};
        FOR_EACH_PHI (phi, run->exit) array_push(run->arena, &results, evaluate_phi(run, phi));
        array_push(run->arena, &run->exits, (ExitState){condition, results.items});
        has_exited = bdd_or(&run->bdds, has_exited, condition);
    }
    return has_exited == &BDD_TRUE;
}

/* The value of exit phi `index`. Merging from the last exit keeps the intermediate BDDs small. */
static Word merge_exits(Execution *run, int index) {
    Word result = array_last(&run->exits).results[index];
    for (int i = run->exits.count - 2; i >= 0; i--) {
        ExitState state = run->exits.items[i];
        result = word_select(&run->bdds, state.condition, &state.results[index], &result);
    }
    return result;
}

static bool execute_on_sample(Execution *run, int32_t sample) {
    for (int i = 0; i < run->input_count; i++)
        *get_word(run, run->inputs[i]) = word_make_constant(sample);
    return execute_loop(run, &BDD_FALSE);
}

/* Most other loops run too long on some sample input, which takes no BDDs to find out. A search
 * for a set bit does not terminate on zero, so that input may be excluded. */
static bool execute_on_all_inputs(Execution *run) {
    if (!execute_on_sample(run, INT32_MAX)) return false;
    run->excludes_zero = !execute_on_sample(run, 0);
    if (run->excludes_zero && run->input_count > 1) return false;
    for (int i = 0; i < run->input_count; i++)
        *get_word(run, run->inputs[i]) = word_make_input(&run->bdds, i);
    const Bdd *excluded = bdd_get_constant(run->excludes_zero);
    for (int i = SIGN_BIT; i >= 0; i--)
        excluded = bdd_select(&run->bdds, word_get_bit(get_word(run, run->inputs[0]), i),
                              &BDD_FALSE, excluded);
    return execute_loop(run, excluded);
}

/* ---- The fast path ---- */

static void add_fast_path(PassContext *context, Execution *run) {
    const Value *location = &run->loop->header->last->value;
    BitFormula formulas[MAX_RESULTS] = {}, *formula = formulas;
    for (int i = 0; i < run->result_count; i++) {
        Word result = merge_exits(run, i);
        if (!bit_formula_find(&run->bdds, &result, run->input_count, &formulas[i])) {
            REMARK(context, location, "kept a loop over bits: its result matches no short formula");
            return;
        }
        run->excludes_zero |= formulas[i].kind >= FORMULA_TRAILING_ZEROS;
    }
    REMARK(context, location, "replaced a loop over bits with bit operations, for %s inputs",
           run->excludes_zero ? "positive" : "non-negative");
    Block *preheader = loop_get_preheader(run->loop);
    Builder builder = builder_before(preheader->last);
    Value *zero = constant_i32(builder.module, 0), *signs = zero;
    for (int i = 0; i < run->input_count; i++)
        signs = build_binary(&builder, OP_OR, signs, run->inputs[i]);
    Value *guard = build_compare(&builder, run->excludes_zero ? ICMP_SGT : ICMP_SGE, signs, zero);
    builder = edge_version(preheader, guard, run->exit);
    FOR_EACH_PHI (phi, run->exit)
        phi_set_incoming(phi, builder.block, bit_formula_build(&builder, formula++, run->inputs));
}

static void recover_loop(PassContext *context, const Loop *loop, Block *exit) {
    Execution run = {.arena = context->scratch, .loop = loop, .exit = exit};
    run.bdds = (BddManager){.arena = context->scratch, .budget = BDD_BUDGET};
    if (collect_inputs(&run) && execute_on_all_inputs(&run)) add_fast_path(context, &run);
    pass_charge_budget(context, BDD_BUDGET - MAX(run.bdds.budget, 0));
}

void recover_bit_operations(PassContext *context, Function *function) {
    idiom_visit_loops(context, function, recover_loop);
}

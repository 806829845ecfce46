/* The proof is by strong induction on the count. For each case of the count (0, 1, 2H and 2H + 1)
 * it evaluates every path through one step, in the abstract domain of residue.h. A recursive call
 * or a back edge may be assumed to give the product if its count is smaller. Every path must then
 * yield the product for the step's own count.
 *
 * A comparison that the bounds do not decide is a fork. Paths are enumerated by evaluating the step
 * again with the next pattern of decisions at the forks. */
#include "opt/idioms/product_proof.h"

#include "ir/fold.h"
#include "opt/idioms/residue.h"
#include "support/map.h"

enum { MAX_FORKS = 6, PROOF_BUDGET = 4000 };

typedef struct Proof {
    Arena *arena;
    const Loop *loop;
    const Block *entry;
    ProductRoles roles;
    LinearBound modulus;
    Residue count;
    int budget;
    /* The current path. */
    unsigned decisions; /* bit i is the result of the comparison at fork i */
    int fork_count;
    Map facts;      /* by value_get_key: a Residue that is assumed, or that a fork has refined */
    Map phi_values; /* by value_get_key: the incoming Value of a phi */
} Proof;

static Residue evaluate_value(Proof *proof, Value *value);

static void record_fact(Proof *proof, const Value *value, Residue residue) {
    map_put(proof->arena, &proof->facts, value_get_key(value),
            arena_copy(proof->arena, &residue, sizeof residue));
}

/* A comparison of `x - m` also refines x. The difference is known, so it did not wrap. */
static void assume_comparison(Proof *proof, Value *value, Predicate predicate, Residue other) {
    Residue residue = evaluate_value(proof, value);
    if (!residue.is_known || !other.is_known) return;
    record_fact(proof, value, residue_assume(residue, predicate, other));
    const Instr *sum = as_instr(value);
    if (!sum || (sum->opcode != OP_ADD && sum->opcode != OP_SUB) || value == proof->roles.modulus)
        return;
    Opcode inverse = sum->opcode == OP_ADD ? OP_SUB : OP_ADD;
    Residue addend = evaluate_value(proof, instr_operand(sum, 1));
    assume_comparison(proof, instr_operand(sum, 0), predicate,
                      residue_evaluate(inverse, other, addend, proof->modulus));
}

static Residue decide_comparison(Proof *proof, Predicate predicate, Value *left, Value *right) {
    Residue a = evaluate_value(proof, left), b = evaluate_value(proof, right),
            zero = residue_make_constant(0);
    if (!a.is_known || !b.is_known || left->type != &type_i32) return (Residue){};
    bool may_be_negative = (residue_compare(a, zero) | residue_compare(b, zero)) & OUTCOME_LESS;
    if (predicate_is_unsigned(predicate) && may_be_negative) return (Residue){};

    unsigned possible = residue_compare(a, b);
    if (!(possible & predicate) || !(possible & ~predicate))
        return residue_make_constant((possible & predicate) != 0);
    if (proof->fork_count == MAX_FORKS) return (Residue){};
    bool is_taken = proof->decisions >> proof->fork_count++ & 1;
    if (!is_taken) predicate = predicate_negate(predicate);
    assume_comparison(proof, left, predicate, b);
    assume_comparison(proof, right, predicate_swap(predicate), a);
    return residue_make_constant(is_taken);
}

static Residue apply_induction_hypothesis(Proof *proof, Residue sum, Value *factor, Value *count) {
    Residue smaller = evaluate_value(proof, count);
    if (!residue_count_is_less(smaller, proof->count)) return (Residue){};
    return residue_multiply_add(sum, evaluate_value(proof, factor), smaller, proof->modulus);
}

static Residue evaluate_call(Proof *proof, const Instr *call) {
    if (as_parameter(proof->roles.modulus) &&
        instr_operand(call, proof->roles.modulus->id) != proof->roles.modulus)
        return (Residue){};
    return apply_induction_hypothesis(proof, residue_make_constant(0),
                                      instr_operand(call, proof->roles.factor->id),
                                      instr_operand(call, proof->roles.count->id));
}

static Residue evaluate_arithmetic(Proof *proof, const Instr *instr) {
    Residue a = evaluate_value(proof, instr_operand(instr, 0));
    Residue b = instr->operand_count == 2 ? evaluate_value(proof, instr_operand(instr, 1)) : a;
    Bits left, right, bits;
    if (residue_is_constant(a, &left) && residue_is_constant(b, &right))
        return fold_bits(instr_get_operation(instr), left, right, &bits)
                   ? residue_make_constant(bits)
                   : (Residue){};
    return instr->value.type == &type_i32 ? residue_evaluate(instr->opcode, a, b, proof->modulus)
                                          : (Residue){};
}

static Residue evaluate_instr(Proof *proof, const Instr *instr) {
    int64_t truth;
    switch (instr->opcode) {
    case OP_PHI:
        return evaluate_value(proof, map_get(&proof->phi_values, value_get_key(&instr->value)));
    case OP_CALL: return evaluate_call(proof, instr);
    case OP_LOAD:
        return instr_get_address(instr) == proof->roles.modulus
                   ? residue_make_modulus(proof->modulus)
                   : (Residue){};
    case OP_SELECT:
        if (!residue_is_constant(evaluate_value(proof, instr_operand(instr, 0)), &truth))
            return (Residue){};
        return evaluate_value(proof, instr_operand(instr, truth ? 1 : 2));
    case OP_ICMP:
        record_fact(proof, &instr->value,
                    decide_comparison(proof, instr->predicate, instr_operand(instr, 0),
                                      instr_operand(instr, 1)));
        return evaluate_value(proof, (Value *)&instr->value);
    default:
        return opcode_is_evaluable(instr->opcode) ? evaluate_arithmetic(proof, instr) : (Residue){};
    }
}

/* Not cached, so that `x - m` is refined by a later test of `x >= m`. */
static Residue evaluate_value(Proof *proof, Value *value) {
    int64_t number;
    if (--proof->budget < 0 || (value->type != &type_i32 && value->type != &type_i1))
        return (Residue){};
    if (match_integer(value, &number)) return residue_make_constant(number);
    const Residue *fact = map_get(&proof->facts, value_get_key(value));
    if (fact) return *fact;
    if (!as_instr(value) || (proof->loop && loop_is_invariant(proof->loop, value)))
        return (Residue){};
    return evaluate_instr(proof, as_instr(value));
}

/* The successor that this path takes, or nullptr if that depends on something unknown. */
static const Edge *get_taken_edge(Proof *proof, const Block *block) {
    const Instr *last = block->last;
    int64_t truth;
    if (last->opcode == OP_BRANCH) {
        if (!residue_is_constant(evaluate_value(proof, instr_operand(last, 0)), &truth))
            return nullptr;
        return &block->successors.items[!truth];
    }
    for (int i = 1; last->opcode == OP_SWITCH && i < last->operand_count; i++) {
        if (!residue_is_constant(
                decide_comparison(proof, ICMP_EQ, instr_operand(last, 0), instr_operand(last, i)),
                &truth))
            return nullptr;
        if (truth) return &block->successors.items[i];
    }
    return block->successors.count ? block->successors.items : nullptr;
}

static Value *get_incoming_value(const Value *phi, const Edge *edge) {
    return instr_operand(as_instr(phi), edge->index);
}

/* The result of the whole computation along the current path. */
static Residue evaluate_path(Proof *proof) {
    for (const Block *block = proof->entry;;) {
        FOR_EACH_INSTR (instr, block) /* a call must terminate even if its result is unused */
            if (instr->opcode == OP_CALL && !evaluate_value(proof, &instr->value).is_known)
                return (Residue){};
        if (block->last->opcode == OP_RETURN)
            return evaluate_value(proof, instr_operand(block->last, 0));
        const Edge *edge = get_taken_edge(proof, block);
        if (!edge) return (Residue){};
        block = edge->block;
        if (block == proof->entry)
            return apply_induction_hypothesis(
                proof, evaluate_value(proof, get_incoming_value(proof->roles.sum, edge)),
                get_incoming_value(proof->roles.factor, edge),
                get_incoming_value(proof->roles.count, edge));
        if (proof->loop && !loop_contains(proof->loop, block))
            return evaluate_value(proof, get_incoming_value(&block->first->value, edge));
        FOR_EACH_PHI (phi, block)
            map_put(proof->arena, &proof->phi_values, value_get_key(&phi->value),
                    get_incoming_value(&phi->value, edge));
    }
}

static bool prove_path(Proof *proof) {
    proof->facts = proof->phi_values = (Map){};
    proof->fork_count = 0;
    Residue sum = proof->roles.sum ? residue_make_reduced(TERM_SUM, proof->modulus)
                                   : residue_make_constant(0);
    Residue factor = residue_make_reduced(TERM_FACTOR, proof->modulus);
    if (proof->roles.sum) record_fact(proof, proof->roles.sum, sum);
    record_fact(proof, proof->roles.factor, factor);
    record_fact(proof, proof->roles.count, proof->count);
    record_fact(proof, proof->roles.modulus, residue_make_modulus(proof->modulus));

    Residue result = evaluate_path(proof);
    Residue expected = residue_multiply_add(sum, factor, proof->count, proof->modulus);
    return residue_is_reduced(result, proof->modulus) &&
           residues_are_congruent(result, expected, proof->modulus);
}

/* Moves to the next path, depth first: the last fork that was false becomes true. */
static bool advance_path(Proof *proof) {
    for (int fork = proof->fork_count - 1; fork >= 0; fork--) {
        proof->decisions ^= 1u << fork;
        if (proof->decisions >> fork & 1) return true;
    }
    return false;
}

bool prove_product(Arena *scratch, const ProductHypothesis *hypothesis) {
    Proof proof = {.arena = scratch,
                   .loop = hypothesis->loop,
                   .entry =
                       hypothesis->loop ? hypothesis->loop->header : hypothesis->function->entry,
                   .roles = hypothesis->roles,
                   .modulus = {{1, MAX_MODULUS}},
                   .budget = PROOF_BUDGET};
    int64_t number;
    if (match_integer(proof.roles.modulus, &number))
        proof.modulus = (LinearBound){{number, number}};
    for (int kind = 3; kind >= 0; kind--) {
        proof.count = residue_make_count(kind / 2, kind % 2);
        do {
            if (!prove_path(&proof)) return false;
        } while (advance_path(&proof));
    }
    return true;
}

/* The result of analysing a loop for vectorisation, before any IR is changed. */
#pragma once

#include "opt/analysis/cost/instr_cost.h"
#include "opt/analysis/loops/counted_loop.h"
#include "opt/analysis/loops/dependence.h"
#include "opt/analysis/loops/reduction.h"
#include "opt/vector/lanes.h"

typedef enum PhiKind {
    PHI_INDUCTION,
    PHI_REDUCTION,     /* of integers: each lane keeps a partial result */
    PHI_ORDERED_SUM,   /* of floats: the terms are a vector, and are added one lane at a time */
    PHI_LAST_ASSIGNED, /* to an affine value: each lane keeps the last iteration that assigned it */
    PHI_RARELY_UPDATED, /* in a speculative plan: the same in all lanes */
} PhiKind;

typedef struct HeaderPhi {
    Instr *phi;
    PhiKind kind;
    Opcode opcode;   /* of a reduction or an ordered sum */
    Affine affine;   /* an induction variable, or the value that is assigned */
    Reduction chain; /* of the assignments */
    /* Set when the plan is executed. */
    Value *start, *step; /* of `affine` */
    Value *total;        /* unless it is an induction variable: after the loops built so far */
    Instr *vector_phi;
    Value *next_vector; /* at the end of an iteration of the latest vector loop */
} HeaderPhi;

typedef struct VectorAccess {
    Instr *instr;
    AddressForm address;
    AccessPattern pattern;
    /* In bytes from the base, if the stride is constant. The step multiplies `index`, a rarely
     * updated variable, if there is one, and otherwise the loop's counter. */
    Affine offset;
    const HeaderPhi *index;
    bool needs_mask; /* inactive lanes must not access memory */
    bool is_bounded; /* they do access it, and bounds.c keeps them inside the array */
    /* Set when the plan is executed. */
    Value *first_address;               /* of a forward or reverse access */
    Value *first_offset, *index_stride; /* `offset`, if it is uniform, and bounded or indexed */
    Value *offset_limit;                /* of a bounded access */
} VectorAccess;

/* That `instr` takes its successor `index` if it is a terminator, its arm `index` if it is a
 * select, or its operand `index`, which differs from the other, if it is a minimum or maximum. */
typedef struct Choice {
    Instr *instr;
    int index;
    const struct Choice *outer; /* which must hold too; or nullptr */
} Choice;

typedef struct VectorPlan {
    ScalarEvolution *scev;
    const Loop *loop;
    /* In a speculative plan, `limit` and `exit` may be nullptr. Every exit is then an event. */
    CountedLoop counted;
    Dependences *dependences;
    int lane_bytes, lane_count; /* lane_count is the vectorisation factor */
    int min_lane_count;         /* of the narrower vectors that execute part of the remainder */
    ARRAY(HeaderPhi *) phis;
    ARRAY(VectorAccess *) accesses;
    Map access_by_id;
    Map widened; /* by instruction id: those that are needed as vectors */
    /* Analysis results for the widener, recorded before the control-flow graph is edited. */
    Map dividend_ranges;    /* by the id of a division by a constant */
    Map conditional_blocks; /* by id: those that some iteration may skip */
    /* Symbolic dependence distances, in bytes. A run-time check excludes those within a vector. */
    ARRAY(Polynomial) distances;
    bool has_masks;
    /* A value other than a header phi is live out, so the scalar loop runs the last iteration. */
    bool needs_last_iteration;
    /* No iteration reads what the loop writes. The remainder can then be one full vector that
     * overlaps the previous one. */
    bool has_overlapping_epilogue;
    bool has_dependence; /* so the loop may overwrite the operands of that vector */

    /* The vector loop only skips the iterations that have no effect: see speculate.c. */
    bool is_speculative;
    ARRAY(const Choice *) events; /* an iteration has an effect only if one of these holds */
    Map slow_blocks;              /* by id: those that only follow an event, and are not widened */
} VectorPlan;

/* Returns nullptr, or else the reason why vectorisation is illegal or unprofitable. */
const char *vector_plan_create(VectorPlan *plan, ScalarEvolution *scev, const Loop *loop);

static inline VectorAccess *vector_plan_get_access(const VectorPlan *plan, const Instr *instr) {
    return map_get(&plan->access_by_id, (uint64_t)instr->value.id);
}

static inline bool vector_plan_widens(const VectorPlan *plan, const Instr *instr) {
    return map_get(&plan->widened, (uint64_t)instr->value.id) != nullptr;
}

static inline bool vector_plan_has_alias_checks(const VectorPlan *plan) {
    return !plan->is_speculative &&
           (plan->distances.count || plan->dependences->assumptions.disjoint_pairs.count);
}

/* Whether `block` ends in the exit test that the trip count describes. */
static inline bool vector_plan_is_counted_latch(const VectorPlan *plan, const Block *block) {
    return block == plan->counted.latch && plan->counted.limit;
}

static inline bool vector_plan_is_slow_block(const VectorPlan *plan, const Block *block) {
    return map_get(&plan->slow_blocks, (uint64_t)block->id) != nullptr;
}

/* Whether its address is built from `offset`, and not from the scalar loop's instructions. */
static inline bool access_has_uniform_offset(const VectorAccess *access) {
    return access->pattern == ACCESS_UNIFORM && (access->is_bounded || access->index);
}

/* nullptr unless `value` is a phi of the header. */
const HeaderPhi *vector_plan_get_phi(const VectorPlan *plan, const Value *value);

/* Whether a scalarised access recomputes `instr` for each lane, instead of extracting it. */
bool instr_is_address_arithmetic(const Instr *instr);

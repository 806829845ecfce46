/* Applies a table of strategies to the integer divisions of a function. Each division is replaced
 * by the first strategy that accepts it. opt/division/strategies.c holds the full table. */
#pragma once

#include "ir/builder.h"
#include "opt/analysis/integers/ranges.h"
#include "support/map.h"

typedef enum DivisionKind {
    DIVISION_BY_CONSTANT = 1 << 0,
    DIVISION_BY_VARIABLE = 1 << 1,
    DIVISION_OF_VECTORS = 1 << 2,
    DIVISION_COMPARED = 1 << 3, /* a comparison whose first operand is a scalar division */
    DIVISION_SELECTED = 1 << 4, /* a select that may yield a scalar division */
} DivisionKind;

typedef struct DivisionSite {
    PassContext *context;
    Ranges *ranges;
    Instr *instr;
    Value *x, *y;    /* its first two operands */
    Builder builder; /* before `instr` */
    Map *cache;      /* private to the strategy, and shared by all sites in the function */
    Value *guard;    /* set by a strategy whose result is correct only if this is true */
} DivisionSite;

/* Returns a replacement for the site, or nullptr. It may not edit the control-flow graph. */
typedef Value *DivisionStrategy(DivisionSite *site);

typedef struct DivisionRule {
    unsigned stages, kinds; /* the bit sets for which `strategy` is tried */
    DivisionStrategy *strategy;
} DivisionRule;

/* Applies the `rules` that include `stage`. A rule without a strategy ends the table. */
void divisions_apply_rules(PassContext *context, Function *function, const DivisionRule *rules,
                           unsigned stage);

static inline Range division_get_range(const DivisionSite *site, const Value *value) {
    return type_is_vector(value->type) ? range_from_type(value->type)
                                       : range_get_at(site->ranges, value, site->instr->block);
}

static inline bool division_is_signed(const Instr *instr) {
    return instr->opcode == OP_SDIV || instr->opcode == OP_SREM;
}

static inline bool instr_is_remainder(const Instr *instr) {
    return instr->opcode == OP_SREM || instr->opcode == OP_UREM;
}

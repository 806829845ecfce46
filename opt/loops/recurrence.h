/* Closed forms: the value of one loop-carried variable after any number of iterations. */
#pragma once

#include "opt/utilities/expander.h"

typedef enum RecurrenceKind {
    RECURRENCE_SUM,         /* x + a polynomial in the counter */
    RECURRENCE_SHIFT,       /* x * 2^k, x / 2^k, x >> k */
    RECURRENCE_MODULAR_SUM, /* (x + a + b * counter) % m */
} RecurrenceKind;

typedef struct Recurrence {
    RecurrenceKind kind;
    const Loop *loop;
    Instr *phi;
    Polynomial addend;
    Opcode shift; /* OP_SHL, OP_LSHR, OP_ASHR or OP_SDIV */
    int amount;
    Value *modulus;
    bool is_reduced_once;   /* a modular sum subtracts the modulus at most once, without dividing */
    int64_t max_trip_count; /* for which the addend of a modular sum is exact */
} Recurrence;

/* Always succeeds for an i32 whose evolution is affine. */
[[nodiscard]] bool recurrence_match(ScalarEvolution *scev, const Loop *loop, Instr *phi,
                                    Recurrence *recurrence);

/* An i1, built in the preheader: whether the closed form holds up to `trip_count`, an i64 of at
 * least 1. */
Value *recurrence_expand_guard(ScalarEvolution *scev, const Recurrence *recurrence,
                               Value *trip_count);

/* The value after `trip_count` iterations, an i64; built in the preheader. */
Value *recurrence_expand_value(ScalarEvolution *scev, const Recurrence *recurrence,
                               Value *trip_count, bool may_be_zero);

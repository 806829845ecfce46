/* The SCEV expander: emits instructions that compute a polynomial.
 *
 * They are inserted at the builder's position, which each value in the polynomial must dominate and
 * each of its loops must contain. Outer terms are added first, so that LICM can hoist them; value
 * numbering removes what was already computed. */
#pragma once

#include "ir/builder.h"
#include "opt/analysis/loops/counted_loop.h"

/* The polynomial must be known, and at least as wide as `type`. */
Value *expand_polynomial(ScalarEvolution *scev, Builder *builder, Polynomial polynomial,
                         const Type *type);

/* The same number, with loop counters replaced where possible by variables that the loops already
 * have: 1 + counter becomes i if i starts at 1. expand_polynomial does this itself. */
Polynomial polynomial_rewrite_counters(ScalarEvolution *scev, Polynomial polynomial);

/* Builds base + offset, adding the terms of outer loops first and the constant last. */
Value *build_offset_address(ScalarEvolution *scev, Builder *builder, Value *base,
                            Polynomial offset);

/* A new induction variable: a header phi that starts at `start` and advances by `step`, which for
 * a pointer is an i64 number of bytes. Both must be available in the preheader. */
Instr *loop_add_variable(const Loop *loop, Value *start, Value *step, const char *name);

/* These build at the end of the preheader. */

Builder builder_in_preheader(const Loop *loop);

/* The trip count, unsigned, modulo the width of `type`. At the variable's own width it can wrap to
 * 0 only if the loop `may_overrun`. */
Value *expand_trip_count(ScalarEvolution *scev, const CountedLoop *counted, const Type *type);

/* An i1 that is true if a loop that `may_overrun` does not. */
Value *expand_no_overrun(const CountedLoop *counted);

/* The first iteration's value of an affine address. A 32-bit offset needs a small object. */
Value *expand_first_address(ScalarEvolution *scev, const Loop *loop, AddressForm address);

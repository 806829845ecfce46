/* Value range analysis: the interval that contains an integer at a program point.
 *
 * It uses the arithmetic that computes the value, the branch conditions that dominate the point,
 * induction over loops, and the guarantee that an accessed subscript is in bounds. Relations
 * between variables, such as i + 1 <= n, are for the prover (prover.h).
 *
 * A handle costs nothing until the first query, and then solves only what each query needs.
 * opt/analysis/manager.h says how edits affect it. */
#pragma once

#include "opt/analysis/integers/range_summary.h"

typedef struct Ranges Ranges;

/* Valid until the control-flow graph of `function` is edited. The ranges include what the whole
 * program can pass as an argument, return, or store in a global. */
Ranges *function_get_ranges(PassContext *context, Function *function);

/* The range of a scalar integer while `block` runs. If the value is computed later than that, it is
 * the range that it would have if it were computed here. */
Range range_get_at(Ranges *ranges, const Value *value, const Block *block);

/* The same, when `block` takes its successor edge `index`. */
Range range_get_on_edge(Ranges *ranges, const Value *value, const Block *block, int index);

/* From the last few instructions that compute `value` alone: fast, and valid at any point. */
Range value_get_local_range(const Value *value);

/* Decides a comparison from the operands' ranges, or from a dominating test of the same pair. */
Truth ranges_compare(Ranges *ranges, Predicate predicate, const Value *left, const Value *right,
                     const Block *block);
Truth ranges_compare_on_edge(Ranges *ranges, Predicate predicate, const Value *left,
                             const Value *right, const Block *block, int index);

/* Whether an add, sub, mul or shl has no signed wrap-around, as LLVM's `nsw` would guarantee. */
bool ranges_never_wraps(Ranges *ranges, const Instr *instr);

/* ---- For the module analyses, which edit nothing ---- */

/* Ranges in the scratch arena that assume `summary`, which may be nullptr. */
Ranges *ranges_create(PassContext *context, Function *function, const RangeSummary *summary);

/* Like range_get_at, but empty if the summary so far gives `value` no possible value. */
Range range_get_optimistic(Ranges *ranges, const Value *value, const Block *block);

/* Tiling: reuses a block of data while it is in the cache, before continuing with the next.
 *
 *     for i:                                      for s by 64:
 *         for k:                            =>        for i:
 *             for j: c[i][j] += x * b[k][j];              for k from s, 64 times: for j: ...
 *
 * Every i reads all of b. If b is larger than the cache, each reads it from memory; after tiling,
 * all of them read the same 64 rows before any reads the next. The innermost loop is not tiled,
 * which suits vectors and prefetching. See Wolf and Lam, "A Data Locality Optimizing Algorithm",
 * 1991.
 *
 * The middle loop is strip-mined, which changes no order. The outer loop is then interchanged
 * with the loop over the strips, which is legal as lockstep.h says. */
#include "opt/analysis/cost/loop_cost.h"
#include "opt/nests/cost.h"
#include "opt/nests/distribute.h"
#include "opt/nests/kernel.h"
#include "opt/nests/strip_mine.h"
#include "opt/utilities/expander.h"
#include "opt/utilities/loop_editing.h"
#include "opt/utilities/runtime_checks.h"

/* Strips are a multiple of every factor by which their loop may later be jammed. */
static constexpr int STRIP_MULTIPLE = 24;

/* nullptr if the loop around `inner` cannot be interchanged with it, or only with temporary arrays.
 */
static Expansion *plan_interchange(ScalarEvolution *scev, Loop *inner) {
    Lockstep *lockstep = lockstep_create(scev, inner->parent, inner);
    Expansion *expansion = expansion_plan(lockstep);
    if (expansion && !expansion->temporary_count) return expansion;
    REMARK(scev->context, loop_get_location(inner), "loop not tiled: in the loop around it, %s",
           expansion ? "scalars would need temporary arrays" : lockstep->failure_reason);
    return nullptr;
}

/* The number of iterations of the middle loop whose data fit the cache; 0 if all of them do, or
 * if the narrowest strip is known not to. */
static int choose_strip_width(const Nest *nest) {
    ScalarEvolution *scev = nest->scev;
    int64_t cache_bytes = target_get_cache_bytes(scev->context->target);
    Lockstep *lanes[MAX_OUTER_LOOPS] = {};
    if (!nest_find_lanes(nest, "tiled", 1, lanes) || !lanes[0] || !lanes[1]) return 0;
    int64_t max_back_edge_count = loop_get_max_back_edge_count(scev, nest->outer[0]);
    const Kernel *kernel = kernel_create(nest, lanes);
    int64_t bytes = kernel_get_reused_bytes(kernel);
    if (bytes == 0 || max_back_edge_count < MAX(cache_bytes / bytes, 2 * STRIP_MULTIPLE)) return 0;
    if (kernel->axes[INNER_AXIS].is_trip_count_constant && STRIP_MULTIPLE * bytes > cache_bytes)
        return 0;
    int64_t width = cache_bytes / 2 / bytes; /* half is left for the other data */
    return (int)MAX(width - width % STRIP_MULTIPLE, STRIP_MULTIPLE);
}

/* Adds the header of the new loop over the strips to `strip_headers`, a BlockArray. */
static const Loop *strip_mine_nest(const Nest *nest, void *strip_headers) {
    Loop *middle = nest->outer[0];
    int width = nest->outer_count >= 2 ? choose_strip_width(nest) : 0;
    if (!width) return nullptr;
    const CountedLoop *counted = loop_get_counted(nest->scev, middle);
    if (!loop_can_strip_mine(nest->scev, counted) || !plan_interchange(nest->scev, middle))
        return nullptr;
    loop_strip_mine(counted, expand_trip_count(nest->scev, counted, &type_i32), width);
    array_push(nest->scev->context->scratch, (BlockArray *)strip_headers,
               loop_get_preheader(middle));
    return nest->outer[1];
}

void tile_loops(PassContext *context, Function *function) {
    BlockArray strip_headers = {};
    if (!visit_nests(context, function, strip_mine_nest, &strip_headers)) return;
    pass_require_form(context, function, FORM_LCSSA);
    FOR_EACH (header, strip_headers) {
        Loop *strips = scev_find_loop(context, header);
        if (!strips) continue;
        Expansion *expansion = plan_interchange(function_get_scev(context, function), strips);
        if (!expansion) continue;
        REMARK(context, loop_get_location(strips->children.items[0]), "loop tiled for the cache%s",
               get_assumptions_remark(expansion->lockstep->dependences));
        loop_distribute(expansion);
    }
    nests_clean_up(context, function);
}

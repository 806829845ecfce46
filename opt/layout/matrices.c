/* Array padding and transposition. array_accesses.h says when they are legal.
 *
 *     pad-globals:         int a[1024][1024];               =>    int a[1024][1040];
 *     transpose-globals:   int a[n][m]; ... a[i][j] ...     =>    int a[m][n]; ... a[j][i] ...
 *
 * Rows whose size is a multiple of a large power of two map to the same few cache sets, which
 * causes conflict misses; one more cache line in each row avoids them. Rows that are not whole
 * vectors cause accesses that straddle two lines. A matrix that inner loops mostly traverse by
 * columns has better locality in column-major order.
 *
 * Transposed, one row may lie in every page of the matrix, so the whole matrix counts against the
 * memory budget. */
#include "opt/layout/array_accesses.h"
#include "opt/utilities/memory_budget.h"
#include "support/map.h"

enum { CONFLICT_STRIDE = 512, MAX_PADDED_BYTES = 256 << 20 };
enum { MIN_COLUMN_RATIO = 4, MIN_ROW_VECTORS = 8 };

/* A long row is rounded up to whole vectors, so that all rows have one alignment. An odd number of
 * vectors spreads a column over all cache sets. */
static int64_t round_row_length(const TargetCosts *target, int64_t length, int64_t element_size) {
    int64_t lane_count = target->vector_bytes / element_size;
    if (!lane_count || length < MIN_ROW_VECTORS * lane_count || length % lane_count == 0)
        return length;
    return ((length / lane_count + 1) | 1) * lane_count;
}

/* Pads each dimension whose size causes conflicts, innermost first, by at least one cache line. */
static Shape pad_shape(const TargetCosts *target, Shape shape) {
    int64_t stride = shape.element->size;
    shape.extents[shape.rank - 1] = round_row_length(target, shape.extents[shape.rank - 1], stride);
    for (int i = shape.rank - 1; i > 0; i--) {
        bool has_conflicts = stride * shape.extents[i] % CONFLICT_STRIDE == 0 &&
                             stride % CONFLICT_STRIDE != 0 &&
                             shape.extents[i - 1] > target->level1_ways;
        if (has_conflicts) shape.extents[i] += (target->cache_line_bytes + stride - 1) / stride;
        stride *= shape.extents[i];
    }
    return shape;
}

void pad_globals(PassContext *context) {
    FOR_EACH_GLOBAL (global, context->module) {
        int64_t bytes = global->contents->size;
        if (bytes <= context->target->level1_bytes || bytes > MAX_PADDED_BYTES) continue;
        Shape shape = global_get_shape(global);
        if (shape.rank < 2) continue;
        shape = pad_shape(context->target, shape);
        int64_t added = shape_get_type(context->module, shape)->size - bytes;
        ArrayAccessList accesses = {};
        if (!added || !global_find_accesses(context, global, &accesses) ||
            !memory_budget_reserve(context, added))
            continue;
        REMARK(context, &global->value,
               "padded the rows of '%s' to avoid cache conflict misses or misaligned vectors",
               global->value.name);
        global_reshape(context, global, shape, accesses);
    }
}

/* Accesses with the same varying subscript count once, so unroll-and-jam changes no estimate. */
static bool is_traversed_by_columns(PassContext *context, ArrayAccessList accesses) {
    double column_frequency = 0, row_frequency = 0;
    Map counted = {};
    FOR_EACH (access, accesses) {
        Block *block = access.instr->block;
        const Loop *loop = block_get_loop(function_get_loops(block->function), block);
        bool is_by_rows = loop && !loop_is_invariant(loop, access.subscripts[1]);
        if (!is_by_rows && !access_is_strided(access, 0)) continue;
        Value *subscript = access.subscripts[is_by_rows];
        uint64_t key = (uintptr_t)subscript + is_by_rows;
        if (map_get(&counted, key)) continue;
        map_put(context->scratch, &counted, key, subscript);
        *(is_by_rows ? &row_frequency : &column_frequency) +=
            access_estimate_frequency(context, access);
    }
    return column_frequency > MIN_COLUMN_RATIO * row_frequency;
}

void transpose_globals(PassContext *context) {
    FOR_EACH_GLOBAL (global, context->module) {
        Shape shape = global_get_shape(global);
        if (shape.rank != 2 || global->contents->size <= context->target->level1_bytes ||
            global->contents->element->size <= context->target->cache_line_bytes)
            continue;
        ArrayAccessList accesses = {};
        if (!global_find_accesses(context, global, &accesses) ||
            !is_traversed_by_columns(context, accesses))
            continue;
        Shape transposed = {
            .rank = 2, .extents = {shape.extents[1], shape.extents[0]}, .element = shape.element};
        transposed = pad_shape(context->target, transposed);
        if (!memory_budget_reserve(context, shape_get_type(context->module, transposed)->size)) {
            REMARK(context, &global->value, "did not transpose '%s': it exceeds the memory budget",
                   global->value.name);
            continue;
        }
        REMARK(context, &global->value, "transposed '%s', which is mostly traversed by columns",
               global->value.name);
        for (int i = 0; i < accesses.count; i++) {
            ArrayAccess old = accesses.items[i];
            accesses.items[i] = (ArrayAccess){old.instr, {old.subscripts[1], old.subscripts[0]}};
        }
        global_reshape(context, global, transposed, accesses);
    }
}

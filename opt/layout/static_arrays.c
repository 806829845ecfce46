/* Moves large local arrays off the stack.
 *
 *     int f() { int sieve[100000]; ... }    =>    int f.sieve[100000];  int f() { ... }
 *
 * The frame is then small enough for every other slot to be reached in one instruction, and the
 * arrays cannot overflow the stack. It is legal if two calls of the function are never active at
 * once, since a local array is undefined when its function starts. It is done late,
 * because other passes know more about a local than about a global.
 *
 * On the stack, functions that run one after another use the same memory. So only `main`'s arrays,
 * and others within the memory budget, get a global each. The rest are overlaid in one global,
 * where a function's arrays start after those of every function that can call it. */
#include "ir/builder.h"
#include "opt/analysis/control/call_graph.h"
#include "opt/utilities/memory_budget.h"

enum { MIN_MOVED_BYTES = 4096, MIN_ALIGNMENT = 16 /* as an array on the stack has */ };

/* Beyond this much data, arrays stay on the stack. */
enum { MAX_STATIC_BYTES = 1 << 30 };

typedef struct OverlaidArray {
    Instr *alloca;
    int64_t offset;
} OverlaidArray;

typedef struct StaticAllocator {
    PassContext *context;
    int64_t data_size; /* of the module's globals, the overlay included */
    ARRAY(OverlaidArray) overlaid;
    int64_t overlay_size;
} StaticAllocator;

static const char *get_array_name(const Instr *alloca) {
    return alloca->value.name ? alloca->value.name : "array";
}

static int get_array_alignment(const Instr *alloca) {
    return MAX(alloca_get_alignment(alloca), MIN_ALIGNMENT);
}

static void move_to_global(StaticAllocator *allocator, Instr *alloca) {
    PassContext *context = allocator->context;
    REMARK(context, &alloca->value, "moved '%s' off the stack", get_array_name(alloca));
    const char *name = arena_format(context->scratch, "%s.%s", alloca->block->function->value.name,
                                    get_array_name(alloca));
    Global *global = global_create(context->module, name, alloca->detail, LINKAGE_INTERNAL);
    global->line = alloca->line;
    global->alignment = get_array_alignment(alloca);
    allocator->data_size += alloca->detail->size;
    instr_replace(alloca, &global->value);
}

/* Allocates `alloca` at or after `start`, and returns the offset of its end. */
static int64_t add_to_overlay(StaticAllocator *allocator, Instr *alloca, int64_t start) {
    REMARK(allocator->context, &alloca->value,
           "moved '%s' off the stack, to memory that other functions reuse",
           get_array_name(alloca));
    int64_t offset = align_up(start, get_array_alignment(alloca));
    int64_t end = offset + alloca->detail->size;
    array_push(allocator->context->scratch, &allocator->overlaid, (OverlaidArray){alloca, offset});
    allocator->data_size += MAX(end - allocator->overlay_size, 0);
    allocator->overlay_size = MAX(allocator->overlay_size, end);
    return end;
}

/* The callers of `node` use the overlay up to offset `end`. Returns the end of its own arrays. */
static int64_t move_arrays(StaticAllocator *allocator, const CallNode *node, int64_t end) {
    PassContext *context = allocator->context;
    const Function *function = node->function;
    FOR_EACH_INSTR (instr, function->entry) {
        if (instr->opcode != OP_ALLOCA) continue;
        int64_t size = instr->detail->size;
        if (size < MIN_MOVED_BYTES || size > MAX_STATIC_BYTES - allocator->data_size) continue;
        if (call_node_may_be_reentered(node) || (function->attributes & FUNCTION_PARALLEL_BODY))
            REMARK(context, &instr->value, "array kept on the stack: calls of '%s' may overlap",
                   function->value.name);
        else if (function_is_program_entry(function) || memory_budget_reserve(context, size))
            move_to_global(allocator, instr);
        else
            end = add_to_overlay(allocator, instr, end);
    }
    return end;
}

static void create_overlay(const StaticAllocator *allocator) {
    Module *module = allocator->context->module;
    const Type *contents = type_array(module, &type_i8, allocator->overlay_size);
    Global *overlay = global_create(module, "locals.overlay", contents, LINKAGE_INTERNAL);
    FOR_EACH (array, allocator->overlaid) {
        overlay->alignment = MAX(overlay->alignment, get_array_alignment(array.alloca));
        Builder builder = builder_before(array.alloca);
        instr_replace(array.alloca, build_byte_address(&builder, &overlay->value,
                                                       constant_i64(module, array.offset)));
    }
}

static bool has_large_arrays(const Module *module) {
    FOR_EACH_FUNCTION (function, module) {
        if (function_is_declaration(function)) continue;
        FOR_EACH_INSTR (instr, function->entry)
            if (instr->opcode == OP_ALLOCA && instr->detail->size >= MIN_MOVED_BYTES) return true;
    }
    return false;
}

void move_arrays_off_the_stack(PassContext *context) {
    if (!has_large_arrays(context->module)) return;
    StaticAllocator allocator = {.context = context,
                                 .data_size = module_get_data_size(context->module)};
    CallNodeArray nodes = module_get_call_graph(context)->bottom_up;
    int64_t *starts = NEW_ARRAY(context->scratch, int64_t, nodes.count + 1); /* by component */
    for (int i = nodes.count - 1; i >= 0; i--) {
        const CallNode *node = nodes.items[i];
        int64_t end = move_arrays(&allocator, node, starts[node->component]);
        FOR_EACH (callee, node->callees)
            starts[callee->component] = MAX(starts[callee->component], end);
    }
    if (allocator.overlaid.count) create_overlay(&allocator);
}

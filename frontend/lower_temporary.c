/* Storage for the intermediate results of tensor statements.
 *
 * A small temporary is on the stack. A large one would overflow it, so it is a global; that is
 * sound as long as its function cannot be active twice at once, and in SysY a function can only be
 * re-entered by calling itself. In such a function, a large temporary comes from the heap, as
 * does any that would take the globals past the size that can be linked.
 *
 * A temporary that has been released is reused by the function's later statements. */
#include "frontend/lower.h"

enum { MAX_ON_STACK = 4096 };

static bool is_large(const Type *type) {
    return type->size > MAX_ON_STACK;
}

static Value *call_libc(Lowering *lowering, const char *name, const Type *result, Value *argument) {
    Module *module = lowering->module;
    Value *known = module_find_symbol(module, name);
    Function *function = known ? as_function(known) : nullptr;
    if (!function) {
        const Type *signature = type_function(module, result, &argument->type, 1, false);
        function = function_create(module, name, signature, LINKAGE_EXTERNAL);
    }
    return &build_call(&lowering->builder, function, &argument, 1)->value;
}

static ValueArray *get_free_temporaries(Lowering *lowering, const Type *type) {
    ValueArray *free_list = map_get(&lowering->free_temporaries, (uint64_t)type->id);
    if (free_list) return free_list;
    free_list = NEW(&lowering->arena, ValueArray);
    map_put(&lowering->arena, &lowering->free_temporaries, (uint64_t)type->id, free_list);
    return free_list;
}

static Value *allocate(Lowering *lowering, const Type *type) {
    Module *module = lowering->module;
    ValueArray *free_list = get_free_temporaries(lowering, type);
    if (free_list->count) return array_pop(free_list);
    if (!is_large(type)) return lower_alloca(lowering, type, "temporary");
    if (lowering->function_node->is_recursive || type->size > MAX_DATA_BYTES - lowering->data_size)
        return call_libc(lowering, "malloc", &type_pointer, constant_i64(module, type->size));
    lowering->data_size += type->size;
    Global *global = global_create(module, "tensor.temporary", type, LINKAGE_INTERNAL);
    global->line = lowering->builder.line;
    return &global->value;
}

Lvalue temporary_create(Lowering *lowering, BaseType base, const Shape *shape) {
    Value *start = allocate(lowering, lower_type(lowering, base, shape));
    return (Lvalue){.base = base, .shape = shape, .start = start, .is_temporary = true};
}

void temporary_release(Lowering *lowering, const Lvalue *lvalue) {
    if (!lvalue->is_temporary) return;
    const Type *type = lower_type(lowering, lvalue->base, lvalue->shape);
    if (as_opcode(lvalue->start, OP_CALL)) {
        call_libc(lowering, "free", &type_void, lvalue->start);
        return;
    }
    ValueArray *free_list = get_free_temporaries(lowering, type);
    array_push(&lowering->arena, free_list, lvalue->start);
}

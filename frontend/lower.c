/* Globals, locals and functions. */
#include "frontend/lower.h"

#include "frontend/constant.h"
#include "frontend/library.h"

/* A local initialiser with this many constants is copied from a table: as stores it would be more
 * code than data. Below that, stores are better, since the optimiser can follow each value. */
enum { TABLE_ELEMENTS = 256 };

/* Arrays in disjoint scopes share an alloca if they are large enough to matter to the stack. */
enum { MIN_SHARED_BYTES = 64 << 10, MIN_SHARED_BYTES_IN_RECURSION = 128 };

const Type *lower_type(Lowering *lowering, BaseType base, const Shape *shape) {
    if (!shape) return lower_base(base);
    return type_array(lowering->module, lower_type(lowering, base, shape->row), shape->extent);
}

/* No SysY name holds a dot, so a reserved name gets a suffix that cannot clash. */
static const char *choose_symbol_name(Lowering *lowering, const Name *name) {
    if (!library_reserves(name->text)) return name->text;
    return arena_format(&lowering->arena, "%s.user", name->text);
}

/* The tree is freed before the module is, so a value needs its own copy. */
static const char *copy_local_name(Lowering *lowering, const Name *name) {
    return arena_copy_string(&lowering->module->arena, name->text, (size_t)name->length);
}

/* ---- Variables in static storage ---- */

static void add_constant(Lowering *lowering, Global *global, BaseType base, Element element) {
    Datum datum = {.offset = (int64_t)element.index * ELEMENT_SIZE,
                   .type = lower_base(base),
                   .bits = constant_convert(element.value, base)};
    if (datum.bits) global_add_datum(lowering->module, global, datum);
}

/* A global that holds the constant part of the variable's initialiser. */
static Global *create_global(Lowering *lowering, const Variable *variable, const char *name) {
    const Type *contents = lower_type(lowering, variable->base, variable->type.shape);
    Global *global = global_create(lowering->module, name, contents, LINKAGE_INTERNAL);
    global->line = source_get_line(lowering->source, variable->position);
    global->is_constant = variable->is_const || variable->storage == STORAGE_LOCAL;
    if (variable->initialiser && variable->initialiser->kind != EXPRESSION_LIST)
        add_constant(lowering, global, variable->base, (Element){0, variable->initialiser});
    FOR_EACH (element, variable->elements)
        if (element.value->is_constant) add_constant(lowering, global, variable->base, element);
    return global;
}

/* Every use of a constant scalar has been folded, so it needs no storage. */
static bool is_folded_constant(const Variable *variable) {
    return variable->is_constant && !variable->type.shape;
}

static void lower_global(Lowering *lowering, const Variable *variable) {
    if (is_folded_constant(variable)) return;
    Global *global =
        create_global(lowering, variable, choose_symbol_name(lowering, variable->name));
    lowering->addresses[variable->id] = &global->value;
}

static Value *create_table(Lowering *lowering, const Variable *variable) {
    const char *name = arena_format(&lowering->arena, "%s.%s", lowering->function_node->name->text,
                                    variable->name->text);
    return &create_global(lowering, variable, name)->value;
}

/* ---- Local variables ---- */

/* Keeps the allocas in the order of the source, for the reader's sake. */
Value *lower_alloca(Lowering *lowering, const Type *contents, const char *name) {
    Instr *instr = as_instr(build_alloca(&lowering->builder, contents, name));
    if (lowering->last_alloca) instr_insert(instr, instr->block, lowering->last_alloca->next);
    lowering->last_alloca = instr;
    return &instr->value;
}

static Value *allocate_local(Lowering *lowering, const Type *contents, const char *name) {
    bool is_recursive = lowering->function_node->is_recursive;
    if (contents->size < (is_recursive ? MIN_SHARED_BYTES_IN_RECURSION : MIN_SHARED_BYTES))
        return lower_alloca(lowering, contents, name);
    Instr *alloca = lowering->free_arrays.count ? array_pop(&lowering->free_arrays)
                                                : as_instr(lower_alloca(lowering, contents, name));
    if (contents->size > alloca->detail->size) alloca->detail = contents;
    array_push(&lowering->module->arena, &lowering->scoped_arrays, alloca);
    return &alloca->value;
}

void lowering_close_scope(Lowering *lowering, int outer_count) {
    while (lowering->scoped_arrays.count > outer_count) {
        Instr *alloca = array_pop(&lowering->scoped_arrays);
        array_push(&lowering->module->arena, &lowering->free_arrays, alloca);
    }
}

void lower_zero_fill(Lowering *lowering, Value *address, int64_t element_count) {
    build_memset(&lowering->builder, address, constant_zero(lowering->module, &type_i8),
                 constant_i64(lowering->module, element_count * ELEMENT_SIZE));
}

static void store_element(Lowering *lowering, const Variable *variable, Element element) {
    Value *value = lower_scalar(lowering, element.value, variable->base);
    ArenaMark mark = arena_mark(&lowering->arena);
    Lvalue lvalue = lvalue_from_variable(lowering, variable);
    for (const Shape *shape = lvalue.shape; shape; shape = shape->row)
        array_push(&lowering->arena, &lvalue.subscripts,
                   constant_i32(lowering->module, element.index / shape->stride % shape->extent));
    lowering_locate(lowering, element.value->span);
    build_store(&lowering->builder, value, lvalue_build_address(lowering, &lvalue));
    arena_release(&lowering->arena, mark);
}

static bool should_use_table(const Variable *variable) {
    int constants = 0;
    FOR_EACH (element, variable->elements) constants += element.value->is_constant;
    bool is_dense = constants >= shape_get_element_count(variable->type.shape) / 4;
    return constants >= TABLE_ELEMENTS && is_dense && !variable->is_self_referencing;
}

static void initialise_from_list(Lowering *lowering, const Variable *variable, Value *address) {
    int64_t count = shape_get_element_count(variable->type.shape);
    bool uses_table = should_use_table(variable);
    bool is_zeroed = variable->elements.count < count || variable->is_self_referencing;
    if (uses_table)
        build_memcpy(&lowering->builder, address, create_table(lowering, variable),
                     constant_i64(lowering->module, count * ELEMENT_SIZE));
    else if (is_zeroed)
        lower_zero_fill(lowering, address, count);
    FOR_EACH (element, variable->elements) {
        bool is_in_place =
            element.value->is_constant &&
            (uses_table || (is_zeroed && !constant_convert(element.value, variable->base)));
        if (!is_in_place) store_element(lowering, variable, element);
    }
}

static void initialise_scalar(Lowering *lowering, const Variable *variable, Value *address) {
    const Expression *initialiser = variable->initialiser;
    if (initialiser && initialiser->kind == EXPRESSION_LIST)
        initialiser = variable->elements.count ? variable->elements.items[0].value : nullptr;
    if (!initialiser || variable->is_self_referencing)
        build_store(&lowering->builder, constant_zero(lowering->module, lower_base(variable->base)),
                    address);
    if (!initialiser) return;
    Value *value = lower_scalar(lowering, initialiser, variable->base);
    lowering_locate(lowering, variable_get_span(variable));
    build_store(&lowering->builder, value_set_name(value, address->name), address);
}

void lower_local(Lowering *lowering, const Variable *variable) {
    if (is_folded_constant(variable)) return;
    if (variable->is_constant) {
        lowering->addresses[variable->id] = create_table(lowering, variable);
        return;
    }
    const Type *contents = lower_type(lowering, variable->base, variable->type.shape);
    Value *address =
        variable == lowering->function_node->returned_local
            ? lowering_get_result_address(lowering)
            : allocate_local(lowering, contents, copy_local_name(lowering, variable->name));
    lowering->addresses[variable->id] = address;
    const Expression *initialiser = variable->initialiser;
    if (!variable->type.shape)
        initialise_scalar(lowering, variable, address);
    else if (initialiser && initialiser->kind == EXPRESSION_LIST)
        initialise_from_list(lowering, variable, address);
    else if (initialiser)
        lower_tensor_into(lowering, lvalue_from_variable(lowering, variable), initialiser);
}

/* ---- Functions ---- */

/* A tensor function returns nothing, and takes the address for its result after its parameters. */
static const Type *lower_signature(Lowering *lowering, const FunctionNode *function_node) {
    const LibraryFunction *library = function_node->library;
    bool takes_format = library && library->takes_format;
    const Type **types =
        NEW_ARRAY(&lowering->arena, const Type *, function_node->parameters.count + 1);
    int count = 0;
    FOR_EACH (parameter, function_node->parameters)
        types[count++] = parameter->type.shape ? &type_pointer : lower_base(parameter->type.base);
    if (function_node->result.is_tensor || takes_format) types[count++] = &type_pointer;
    if (library && library->timer_symbol) types[count++] = &type_i32;
    const Type *result =
        function_node->result.is_tensor ? &type_void : lower_base(function_node->result.base);
    return type_function(lowering->module, result, types, count, takes_format);
}

static Function *declare_function(Lowering *lowering, const FunctionNode *function_node) {
    const Type *signature = lower_signature(lowering, function_node);
    const LibraryFunction *library = function_node->library;
    if (!library) {
        bool is_main = strcmp(function_node->name->text, "main") == 0;
        return function_create(lowering->module, choose_symbol_name(lowering, function_node->name),
                               signature, is_main ? LINKAGE_EXTERNAL : LINKAGE_INTERNAL);
    }
    const char *symbol = library->timer_symbol ? library->timer_symbol : library->name;
    Function *function = function_create(lowering->module, symbol, signature, LINKAGE_EXTERNAL);
    function->memory_attribute =
        library->writes_array ? MEMORY_ACCESSES_ARGUMENTS : MEMORY_READS_ARGUMENTS;
    if (library->timer_symbol) function->attributes |= FUNCTION_TIMER;
    if (library->result == BASE_INT) function->attributes |= FUNCTION_SIGNEXT_RESULT;
    return function;
}

Function *lower_callee(Lowering *lowering, const FunctionNode *function_node) {
    Function **function = &lowering->functions[function_node->id];
    if (!*function) *function = declare_function(lowering, function_node);
    return *function;
}

/* A scalar parameter can be assigned to, so it is copied to a local. An array parameter cannot. */
static void lower_parameter(Lowering *lowering, const Variable *parameter, Value *value) {
    value->name = copy_local_name(lowering, parameter->name);
    Value *address = value;
    if (!parameter->type.shape) {
        address = lower_alloca(lowering, value->type, value->name);
        build_store(&lowering->builder, value, address);
    }
    lowering->addresses[parameter->id] = address;
}

static void lower_function_node(Lowering *lowering, const FunctionNode *function_node) {
    Function *function = lower_callee(lowering, function_node);
    lowering->function_node = function_node;
    lowering->function = function;
    lowering->builder = builder_at_end(block_create(function, "entry", nullptr));
    lowering->last_alloca = nullptr;
    lowering->free_arrays.count = 0;
    lowering->free_temporaries = (Map){};
    lowering_locate(lowering, function_node_get_span(function_node));
    function->line = lowering->builder.line;

    int count = function_node->parameters.count;
    for (int i = 0; i < count; i++)
        lower_parameter(lowering, function_node->parameters.items[i],
                        function_parameter(function, i));
    if (function_node->result.is_tensor) lowering_get_result_address(lowering)->name = "result";
    lower_body(lowering, function_node->body);
}

Module *lower_program(const Program *program, Source *source) {
    Lowering lowering = {.source = source,
                         .module = module_create(source->path),
                         .data_size = program->global_bytes};
    lowering.addresses = NEW_ARRAY(&lowering.arena, Value *, program->variable_count);
    lowering.functions = NEW_ARRAY(&lowering.arena, Function *, program->function_count);
    FOR_EACH_NODE (const Statement, statement, program->first) {
        if (statement->kind == STATEMENT_FUNCTION)
            lower_function_node(&lowering, statement->function_node);
        else
            lower_global(&lowering, statement->variable);
    }
    arena_free(&lowering.arena);
    return lowering.module;
}

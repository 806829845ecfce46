/* Calls, parameters and returns, as the target's CallingConvention specifies them.
 *
 * Nothing is moved here. A call lists each argument with the register that it must be in, and what
 * the callee may clobber; satisfying that with the fewest moves is the allocator's job.
 *
 *     %r = call i32 @f(i32 %x, float %y)    =>    call f, r:a0, x:a0, y:fa0 */
#include "backend/select/selector.h"

enum { STACK_ARGUMENT_SIZE = 8, MAX_CALL_OPERANDS = 24 };

/* The registers and stack bytes that the arguments so far have used. */
typedef struct ArgumentState {
    const CallingConvention *convention;
    int used[CLASS_COUNT];
    int64_t stack_size;
} ArgumentState;

typedef struct ArgumentLocation {
    Register physical; /* NO_REGISTER if it is on the stack */
    int64_t offset;
} ArgumentLocation;

static ArgumentLocation assign_argument(ArgumentState *state, const Type *type, bool is_variadic) {
    const CallingConvention *convention = state->convention;
    RegisterClass class = type_get_register_class(type);
    if (convention->has_floats_as_integers &&
        (is_variadic || state->used[class] == convention->argument_counts[class]))
        class = CLASS_INTEGER;
    if (state->used[class] < convention->argument_counts[class])
        return (ArgumentLocation){convention->arguments[class][state->used[class]++], 0};
    state->stack_size += STACK_ARGUMENT_SIZE;
    return (ArgumentLocation){NO_REGISTER, state->stack_size - STACK_ARGUMENT_SIZE};
}

/* The type that a value has while it is in the register that passes it. Code from other compilers
 * may extend a narrow integer either way, so only its own bits are trusted. */
static const Type *get_abi_type(const Type *type, Register physical) {
    if (register_get_class(physical) == CLASS_FLOAT) return type;
    return type->size == 8 ? &type_i64 : &type_i32;
}

/* Whether a value must be extended when it comes from another compiler's code. */
static bool needs_extension(const Selector *selector, const Type *type) {
    return type == &type_i32 && selector->function->target->has_extended_i32;
}

static bool result_needs_extension(const Selector *selector, const Instr *call) {
    if (!needs_extension(selector, call->value.type)) return false;
    const Function *callee = call_get_callee(call);
    if (callee && (callee->attributes & FUNCTION_SIGNEXT_RESULT)) return false;
    return !callee || function_is_declaration(callee) || linkage_is_replaceable(callee->linkage);
}

/* Defines `value`, which was passed in a register as the type `from`. */
static void define_from_abi(Selector *selector, const Value *value, Operand incoming,
                            const Type *from) {
    const Type *type = value->type;
    if (type_get_register_class(from) != type_get_register_class(type))
        incoming = selector->rules->convert(selector, OP_BITCAST, incoming, from, type);
    else if (from->size != type->size)
        incoming = selector->rules->convert(selector, OP_TRUNC, incoming, from, type);
    selector_define(selector, value, incoming);
}

static Operand use_in_register(Selector *selector, Value *value, Register physical) {
    const Type *to = get_abi_type(value->type, physical);
    Operand operand = selector_use(selector, value);
    if (type_get_register_class(to) != type_get_register_class(value->type))
        operand = selector->rules->convert(selector, OP_BITCAST, operand, value->type, to);
    return operand_fixed_use(operand.id, physical);
}

static Operand create_fixed_definition(Selector *selector, const Type *type, Register physical) {
    return operand_fixed_definition(selector_create_temporary(selector, type), physical);
}

/* ---- Parameters ---- */

void select_parameters(Selector *selector) {
    const Function *source = selector->function->source;
    MachineBlock *entry = selector->blocks[source->entry->id];
    selector->builder = (MachineBuilder){selector->function, entry, entry->first, source->line};
    ArgumentState state = {.convention = &selector->rules->convention};
    Operand definitions[MAX_CALL_OPERANDS];
    int count = 0;
    bool may_be_unextended =
        !(source->attributes & FUNCTION_SIGNEXT_PARAMETERS) && function_has_unknown_callers(source);
    for (int i = 0; i < source->parameter_count; i++) {
        const Value *parameter = function_parameter(source, i);
        const Type *type = parameter->type;
        ArgumentLocation location = assign_argument(&state, type, false);
        Register parameter_register = selector->value_locations[parameter->id];
        if (!parameter_register) continue;
        bool is_extended = may_be_unextended && needs_extension(selector, type);
        if (location.physical == NO_REGISTER) {
            Address address = {.base = operand_slot(SLOT_INCOMING, location.offset)};
            selector_define(selector, parameter, selector->rules->load(selector, type, address));
        } else if (!is_extended && type->size >= 4 &&
                   register_get_class(location.physical) == type_get_register_class(type)) {
            definitions[count++] = operand_fixed_definition(parameter_register, location.physical);
        } else {
            const Type *from = is_extended ? &type_i64 : get_abi_type(type, location.physical);
            definitions[count] = create_fixed_definition(selector, from, location.physical);
            define_from_abi(selector, parameter, operand_register(definitions[count++].id), from);
        }
    }
    selector->builder.before = entry->first;
    machine_emit(&selector->builder, MACHINE_ENTRY, definitions, count);
}

/* ---- Calls ---- */

/* nullptr if the call is through a pointer. */
static MachineSymbol *get_callee_symbol(const Selector *selector, const Instr *call) {
    MachineModule *module = selector->function->module;
    if (call->opcode != OP_CALL)
        return symbol_get_for_library(module, OPCODE_INFO[call->opcode].name);
    return as_function(call_get_target(call)) ? symbol_get_for_value(module, call_get_target(call))
                                              : nullptr;
}

/* Stores the arguments that go on the stack, and adds operands for the others. */
static int pass_arguments(Selector *selector, const Instr *call, Operand *operands, int count) {
    const CallingConvention *convention = &selector->rules->convention;
    const Type *signature = call->opcode == OP_CALL ? call->detail : nullptr;
    int argument_count = signature ? call_get_argument_count(call) : call->operand_count;
    ArgumentState state = {.convention = convention};
    for (int i = 0; i < argument_count; i++) {
        Value *argument = instr_operand(call, i);
        ArgumentLocation location =
            assign_argument(&state, argument->type, signature && i >= signature->count);
        if (location.physical != NO_REGISTER) {
            operands[count++] = use_in_register(selector, argument, location.physical);
            continue;
        }
        const Type *type = type_is_floating(argument->type) ? argument->type : &type_i64;
        Address address = {.base = operand_slot(SLOT_OUTGOING, location.offset)};
        selector->rules->store(selector, type, argument, address);
    }
    if (signature && signature->is_variadic && convention->float_count != NO_REGISTER) {
        Value *floats = constant_i32(selector->module, state.used[CLASS_FLOAT]);
        operands[count++] = use_in_register(selector, floats, convention->float_count);
    }
    FrameSlot *outgoing = &selector->function->slots.items[SLOT_OUTGOING];
    outgoing->size = MAX(outgoing->size, state.stack_size);
    return count;
}

/* A function with wide vectors clears their upper halves whenever control leaves it. */
static RegisterSet get_exit_clobbers(const Selector *selector) {
    return selector->traits.has_wide_vectors ? ~(RegisterSet)0 << FIRST_FLOAT_REGISTER : 0;
}

static void emit_call(Selector *selector, const Instr *call, bool is_tail) {
    const CallingConvention *convention = &selector->rules->convention;
    const MachineSymbol *symbol = get_callee_symbol(selector, call);
    Operand operands[MAX_CALL_OPERANDS];
    operands[0] =
        symbol ? operand_symbol(symbol, 0)
               : use_in_register(selector, call_get_target(call), convention->indirect_callee);
    int count = pass_arguments(selector, call, operands, 1);
    bool has_result = !is_tail && selector->value_locations[call->value.id];
    Register result = convention->results[type_get_register_class(call->value.type)];
    const Type *from =
        result_needs_extension(selector, call) ? &type_i64 : get_abi_type(call->value.type, result);
    if (has_result) operands[count++] = create_fixed_definition(selector, from, result);

    int opcode = is_tail ? (symbol ? convention->tail_call : convention->tail_call_indirect)
                         : (symbol ? convention->call : convention->call_indirect);
    RegisterSet changed = symbol ? symbol->clobbers | get_exit_clobbers(selector) : ~(RegisterSet)0;
    machine_emit(&selector->builder, opcode, operands, count)->clobbers =
        (changed & convention->caller_saved) |
        (is_tail ? convention->tail_call_clobbers : convention->call_clobbers);
    if (has_result)
        define_from_abi(selector, &call->value, operand_register(operands[count - 1].id), from);
}

void select_call(Selector *selector, Instr *call) {
    emit_call(selector, call, false);
}

/* ---- Returns ---- */

/* The frame is popped before the callee starts, so nothing in it may be needed: no local that the
 * callee could reach, and no argument on the stack. */
static bool is_tail_call(const Selector *selector, const Instr *call, const Instr *ret) {
    if (!selector->options->optimise || selector->traits.has_allocas) return false;
    if (!call || call->opcode != OP_CALL) return false;
    if (ret->operand_count &&
        (instr_operand(ret, 0) != &call->value || result_needs_extension(selector, call)))
        return false;
    ArgumentState state = {.convention = &selector->rules->convention};
    for (int i = 0; i < call_get_argument_count(call); i++)
        assign_argument(&state, instr_operand(call, i)->type, i >= call->detail->count);
    return state.stack_size == 0;
}

bool select_return(Selector *selector, Instr *instr) {
    const CallingConvention *convention = &selector->rules->convention;
    if (is_tail_call(selector, instr->previous, instr)) {
        selector->builder.line = instr->previous->line;
        emit_call(selector, instr->previous, true);
        return true;
    }
    Operand result = operand_none();
    if (instr->operand_count) {
        Value *value = instr_operand(instr, 0);
        result = use_in_register(selector, value,
                                 convention->results[type_get_register_class(value->type)]);
    }
    machine_emit(&selector->builder, convention->return_, &result, instr->operand_count)->clobbers =
        get_exit_clobbers(selector) & convention->caller_saved;
    return false;
}

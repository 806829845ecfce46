/* Running steps. Calls use the interpreter's own stack, so no program can overflow the host's. */
#include "ir/fold.h"
#include "ir/interpreter/state.h"

/* The contest gives a program 16 MiB of stack, and a call takes at least 16 bytes of it. */
enum { DEPTH_LIMIT = 1 << 20 };

[[noreturn]] static void report_operation_error(Interpreter *interpreter, const Step *step,
                                                const Bits *slots) {
    interpreter->step = step;
    Operation operation = instr_get_operation(step->origin);
    if (opcode_has(operation.opcode, TRAIT_CAST))
        interpreter_report_error(interpreter, "%g does not fit in a %d-bit integer",
                                 bits_to_real(operation.operand, slots[step->a]),
                                 type_kind_get_width(operation.result));
    if (slots[step->b] == 0) interpreter_report_error(interpreter, "division by zero");
    interpreter_report_error(interpreter, "division of %lld by -1 overflows",
                             (long long)slots[step->a]);
}

EVALUATOR void run_operation(Interpreter *interpreter, const Step *step, Bits *slots,
                             Operation operation) {
    if (!evaluate(operation, slots[step->a], slots[step->b], &slots[step->result]))
        report_operation_error(interpreter, step, slots);
}

static void run_any_operation(Interpreter *interpreter, const Step *step, Bits *slots) {
    if (!fold_bits(instr_get_operation(step->origin), slots[step->a], slots[step->b],
                   &slots[step->result]))
        report_operation_error(interpreter, step, slots);
}

/* The host is little-endian, as both targets are, so a value's first bytes are its low ones. */
EVALUATOR void run_access(Interpreter *interpreter, const Step *step, Bits *slots, TypeKind kind,
                          bool is_write) {
    Bits pointer = (Bits)((uint64_t)slots[step->a] + (uint64_t)step->number);
    size_t size = (size_t)(type_kind_get_width(kind) + 7) / 8;
    char *bytes = find_bytes(interpreter, pointer, size, is_write);
    if (!bytes) {
        interpreter->step = step;
        report_access_error(interpreter, pointer, size, is_write);
    }
    if (is_write) {
        memcpy(bytes, &slots[step->b], size);
    } else {
        uint64_t pattern = 0;
        memcpy(&pattern, bytes, size);
        slots[step->result] = bits_from_pattern(kind, pattern);
    }
}

static void run_repack(const Step *step, Bits *slots) {
    const Type *from = instr_operand(step->origin, 0)->type, *to = step->origin->value.type;
    int from_width = type_get_width(from), to_width = type_get_width(to);
    for (int lane = 0; lane < type_get_lane_count(to); lane++) {
        uint64_t pattern = 0;
        for (int bit = 0, at = lane * to_width; bit < to_width; bit++, at++)
            pattern |= ((uint64_t)slots[step->a + at / from_width] >> at % from_width & 1) << bit;
        slots[step->result + lane] = bits_from_pattern(type_get_lane(to)->kind, pattern);
    }
}

/* ---- Calls ---- */

static void *push_bytes(Interpreter *interpreter, int64_t size) {
    char *bytes = interpreter->stack_top;
    if (size > interpreter->stack + STACK_BYTES - bytes)
        interpreter_report_error(interpreter,
                                 "stack overflow: the calls in progress need over %d MiB",
                                 STACK_BYTES >> 20);
    interpreter->stack_top += align_up(size, sizeof(Bits));
    return bytes;
}

static Bits run_alloca(Interpreter *interpreter, const Step *step) {
    int number = object_create(interpreter, push_bytes(interpreter, step->number),
                               (uint64_t)step->number, &step->origin->value);
    array_push(&interpreter->arena, &interpreter->allocas, number);
    return object_get_address(number);
}

/* Returns the new activation's slots, which start with space for `argument_count` arguments. */
static Bits *push_activation(Interpreter *interpreter, const DecodedFunction *decoded,
                             const Step *call, int argument_count) {
    Activation *caller = interpreter->activation;
    int depth = caller ? caller->depth + 1 : 0;
    if (depth == DEPTH_LIMIT)
        interpreter_report_error(interpreter, "stack overflow: recursion is %d calls deep",
                                 DEPTH_LIMIT);
    size_t slot_count =
        (size_t)decoded->constant_count + (size_t)MAX(decoded->slot_count, argument_count);
    Activation *activation =
        push_bytes(interpreter, (int64_t)(sizeof(Activation) + sizeof(Bits) * slot_count));
    Bits *constants = (Bits *)(activation + 1);
    memcpy(constants, decoded->constants, sizeof(Bits) * (size_t)decoded->constant_count);
    *activation = (Activation){.caller = caller,
                               .decoded = decoded,
                               .call = call,
                               .slots = constants + decoded->constant_count,
                               .depth = depth,
                               .outer_alloca_count = interpreter->allocas.count};
    interpreter->activation = activation;
    return activation->slots;
}

static Callee *find_callee(Interpreter *interpreter, const Step *call, Bits pointer) {
    uint64_t id = pointer_get_object_number(pointer) - 1;
    if (pointer_get_offset(pointer) || id >= (uint64_t)interpreter->module->symbol_count ||
        !interpreter->callees[id].function)
        interpreter_report_error(interpreter, "call through a pointer that is not to a function");
    Callee *callee = &interpreter->callees[id];
    const Function *function = callee->function;
    if (function_is_declaration(function) && !callee->library)
        interpreter_report_error(interpreter, "call of '%s', which is not defined",
                                 function->value.name);
    /* C may call a function through a prototype that is not exactly its own. */
    int parameter_count =
        callee->library ? callee->library->parameter_count : function->parameter_count;
    if (call->b < parameter_count || type_get_lane_count(call->origin->value.type) !=
                                         type_get_lane_count(function_get_result_type(function)))
        interpreter_report_error(interpreter, "this call does not match the signature of '%s'",
                                 function->value.name);
    return callee;
}

static void run_library_call(Interpreter *interpreter, const LibraryFunction *function,
                             const Step *call, Bits *slots) {
    Bits *arguments = push_bytes(interpreter, (int64_t)sizeof(Bits) * call->b);
    for (int i = 0; i < call->b; i++) arguments[i] = slots[call->arguments[i]];
    Bits result = function->run(interpreter, arguments, call->b);
    slots[call->result] = bits_from_pattern(call->origin->value.type->kind, (uint64_t)result);
    interpreter->stack_top = (char *)arguments;
}

/* Returns the next step. */
static const Step *run_call(Interpreter *interpreter, const Step *call, Bits *slots) {
    Callee *callee = find_callee(interpreter, call, slots[call->a]);
    if (callee->library) {
        run_library_call(interpreter, callee->library, call, slots);
        return call + 1;
    }
    if (!callee->decoded) callee->decoded = function_decode(interpreter, callee->function);
    Bits *parameters = push_activation(interpreter, callee->decoded, call, call->b);
    for (int i = 0; i < call->b; i++) parameters[i] = slots[call->arguments[i]];
    return callee->decoded->steps;
}

static const Step *run_return(Interpreter *interpreter, const Step *step, const Bits *slots) {
    Activation *activation = interpreter->activation;
    for (int i = 0; i < step->number; i++)
        activation->caller->slots[activation->call->result + i] = slots[step->a + i];
    while (interpreter->allocas.count > activation->outer_alloca_count)
        object_destroy(interpreter, array_pop(&interpreter->allocas));
    interpreter->activation = activation->caller;
    interpreter->stack_top = (char *)activation;
    return activation->call + 1;
}

/* ---- The loop ---- */

/* The steps that are too rare to need speed, and the check that has failed. */
static void run_slow_step(Interpreter *interpreter, const Step *step, Bits *slots) {
    interpreter->step = step;
    switch (step->kind) {
    case STEP_CHECK:
        interpreter_report_error(interpreter,
                                 "subscript %lld is out of bounds for a dimension of %lld",
                                 (long long)slots[step->a], (long long)step->number);
    case STEP_OBSERVE: {
        const InterpreterObserver *observer = interpreter->options.observer;
        if (!observer->before_instr(observer->data, interpreter, step->origin))
            interpreter_exit(interpreter, 0);
        break;
    }
    case STEP_REPACK: run_repack(step, slots); break;
    case STEP_ALLOCATE: slots[step->result] = run_alloca(interpreter, step); break;
    case STEP_MEMSET:
        bytes_fill(interpreter, slots[step->a], slots[step->b], (uint64_t)slots[step->result]);
        break;
    case STEP_MEMCPY:
        bytes_copy(interpreter, slots[step->a], slots[step->b], (uint64_t)slots[step->result]);
        break;
    default: interpreter_report_error(interpreter, "control reached 'unreachable'");
    }
}

#define OPERATION_CASE(name, opcode, predicate, result, operand)                                   \
    case STEP_##name:                                                                              \
        run_operation(interpreter, step, slots,                                                    \
                      (Operation){opcode, predicate, TYPE_##result, TYPE_##operand});              \
        break;

#define ACCESS_CASES(type)                                                                         \
    case STEP_LOAD_##type: run_access(interpreter, step, slots, TYPE_##type, false); break;        \
    case STEP_STORE_##type: run_access(interpreter, step, slots, TYPE_##type, true); break;

/* Integers of every width are stored sign-extended, so they all compare as an i64 does. */
#define JUMP_CASE(predicate)                                                                       \
    case STEP_JUMP_IF_##predicate:                                                                 \
        if (!evaluate_comparison(ICMP_##predicate, TYPE_I64, slots[step->a], slots[step->b]))      \
            break;                                                                                 \
        step += step->number;                                                                      \
        continue;

Bits function_execute(Interpreter *interpreter, const Function *function) {
    const DecodedFunction *decoded = function_decode(interpreter, function);
    Bits *slots = push_activation(interpreter, decoded, nullptr, 0);
    for (const Step *step = decoded->steps;;) {
        switch (step->kind) {
            SPECIALISED_STEPS(OPERATION_CASE)
            ACCESS_STEPS(ACCESS_CASES)
            JUMP_STEPS(JUMP_CASE)
        case STEP_JUMP: step += step->number; continue;
        case STEP_EVALUATE: run_any_operation(interpreter, step, slots); break;
        case STEP_MOVE: slots[step->result] = slots[step->a]; break;
        case STEP_SELECT:
            slots[step->result] = slots[slots[step->number] ? step->a : step->b];
            break;
        case STEP_INDEX:
            slots[step->result] = (Bits)((uint64_t)slots[step->a] +
                                         (uint64_t)slots[step->b] * (uint64_t)step->number);
            break;
        case STEP_CHECK:
            if ((uint64_t)slots[step->a] >= (uint64_t)step->number)
                run_slow_step(interpreter, step, slots);
            break;
        case STEP_CALL:
            interpreter->step = step;
            step = run_call(interpreter, step, slots);
            slots = interpreter->activation->slots;
            continue;
        case STEP_RETURN:
            if (!interpreter->activation->caller) return step->number ? slots[step->a] : 0;
            step = run_return(interpreter, step, slots);
            slots = interpreter->activation->slots;
            continue;
        default: run_slow_step(interpreter, step, slots);
        }
        step++;
    }
}

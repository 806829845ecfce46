/* What an observer may read of the interpreter's state. */
#include "ir/interpreter/state.h"

const Activation *interpreter_get_activation(const Interpreter *interpreter) {
    return interpreter->activation;
}

const Activation *activation_get_caller(const Activation *activation) {
    return activation->caller;
}

const Function *activation_get_function(const Activation *activation) {
    return activation->decoded->function;
}

int activation_get_depth(const Activation *activation) {
    return activation->depth;
}

Bits activation_get_value(const Interpreter *interpreter, const Activation *activation,
                          const Value *value) {
    if (value_is_local(value))
        return activation->slots[activation->decoded->value_slots[value->id]];
    if (as_constant(value)) return as_constant(value)->bits;
    return value->kind == VALUE_UNDEF ? 0 : symbol_get_address(interpreter, value);
}

bool interpreter_pointers_share_object(Bits first, Bits second) {
    return pointer_get_object_number(first) == pointer_get_object_number(second);
}

const Value *interpreter_get_origin(const Interpreter *interpreter, Bits pointer) {
    bool is_object = pointer_get_object_number(pointer) < (uint64_t)interpreter->objects.count;
    return is_object ? interpreter->objects.items[pointer_get_object_number(pointer)].origin
                     : nullptr;
}

/* Allocas lie on the interpreter's stack, after the activation that made them. */
bool activation_owns_pointer(const Interpreter *interpreter, const Activation *activation,
                             Bits pointer) {
    const Value *origin = interpreter_get_origin(interpreter, pointer);
    return origin && as_opcode(origin, OP_ALLOCA) &&
           interpreter->objects.items[pointer_get_object_number(pointer)].bytes >
               (const char *)activation;
}

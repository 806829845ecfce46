/* Running a module on other streams than the process's, and observing its values as it runs. */
#pragma once

#include <stdio.h>

#include "ir/ir.h"

/* One call in progress. */
typedef struct Activation Activation;
typedef struct Interpreter Interpreter;

typedef struct InterpreterObserver {
    void *data;
    const Function *function; /* the only one to observe; nullptr for all */
    /* Called before each instruction that begins a block (after its phis), ends one, accesses
     * memory or calls. Returning false ends the run. */
    bool (*before_instr)(void *data, const Interpreter *interpreter, const Instr *instr);
} InterpreterObserver;

typedef struct InterpreterOptions {
    FILE *input, *output, *errors;
    const InterpreterObserver *observer; /* may be nullptr */
    bool allows_files;                   /* otherwise the program's fopen fails */
} InterpreterOptions;

typedef struct InterpreterResult {
    int status;
    bool has_runtime_error;
} InterpreterResult;

InterpreterResult interpreter_run_module(Module *module, const InterpreterOptions *options);

/* ---- For an observer ---- */

const Activation *interpreter_get_activation(const Interpreter *interpreter);
const Activation *activation_get_caller(const Activation *activation); /* nullptr for main's */
const Function *activation_get_function(const Activation *activation);
int activation_get_depth(const Activation *activation);

/* The latest result of a scalar that is usable in the activation's function, which is observed. */
Bits activation_get_value(const Interpreter *interpreter, const Activation *activation,
                          const Value *value);

/* Whether two pointers point into one object. */
bool interpreter_pointers_share_object(Bits first, Bits second);

/* The global, alloca or call of malloc that allocated the object at `pointer`; or nullptr. */
const Value *interpreter_get_origin(const Interpreter *interpreter, Bits pointer);

/* Whether `pointer` points into an alloca of `activation`, or of a call that it has made. */
bool activation_owns_pointer(const Interpreter *interpreter, const Activation *activation,
                             Bits pointer);

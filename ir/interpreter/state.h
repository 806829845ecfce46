/* The state and functions that the parts of the interpreter share.
 *
 * A pointer is an object's number in its high bits, plus an offset. It is still one integer, so it
 * can be stored, compared, cast, moved out of its object and brought back. Yet every access can be
 * checked against the object that the pointer is derived from, not just against all memory. */
#pragma once

#include <setjmp.h>

#include "ir/interpreter/observer.h"
#include "ir/interpreter/steps.h"

enum { OFFSET_BITS = 40, STACK_BYTES = 512 << 20 };

/* A global, a function, an alloca or a block from malloc. Object 0 is what null points into. */
typedef struct Object {
    char *bytes;
    uint64_t readable, writable; /* how many bytes; none once it is dead */
    const Value *origin;         /* the symbol, the alloca or the call of malloc */
} Object;

/* One call in progress. Its constants, slots and allocas follow it on the interpreter's stack. */
struct Activation {
    Activation *caller;
    const DecodedFunction *decoded;
    const Step *call; /* in the caller */
    Bits *slots;
    int depth;
    int outer_alloca_count; /* how many were live when it began */
};

/* A function of libsysy or the C library, for a module that only declares it. */
typedef struct LibraryFunction {
    const char *name;
    int parameter_count;
    Bits (*run)(Interpreter *interpreter, const Bits *arguments, int count);
} LibraryFunction;

typedef struct Callee {
    const Function *function;       /* nullptr if the symbol is a global */
    const DecodedFunction *decoded; /* once it has been decoded */
    const LibraryFunction *library;
} Callee;

typedef struct TimedRegion {
    int start_line, stop_line;
    int64_t microseconds;
} TimedRegion;

struct Interpreter {
    Module *module;
    Arena arena;
    InterpreterOptions options;
    jmp_buf on_exit;
    InterpreterResult result;
    ARRAY(Object) objects; /* symbol i is object i + 1 */
    IntArray dead_objects; /* whose numbers can be used again */
    IntArray allocas;      /* the numbers of those that are live, oldest first */
    Callee *callees;       /* by symbol id */
    char *stack, *stack_top;
    Activation *activation;
    const Step *step;                      /* set before any step that may report an error */
    Bits errno_address;                    /* 0 until the program requests it */
    ARRAY(FILE *) files;                   /* the program's FILE * is the index plus 1 */
    ARRAY(const Function *) exit_handlers; /* from atexit */
    ARRAY(TimedRegion) regions;
    TimedRegion running; /* its `microseconds` are when it started, or 0 */
};

/* ---- interpreter.c ---- */

[[noreturn]] void interpreter_exit(Interpreter *interpreter, int status);
[[noreturn, gnu::format(printf, 2, 3)]] void interpreter_report_error(Interpreter *interpreter,
                                                                      const char *format, ...);

/* ---- objects.c ---- */

static inline Bits object_get_address(int number) {
    return (Bits)((uint64_t)number << OFFSET_BITS);
}

static inline uint64_t pointer_get_object_number(Bits pointer) {
    return (uint64_t)pointer >> OFFSET_BITS;
}

static inline uint64_t pointer_get_offset(Bits pointer) {
    return zero_extend((uint64_t)pointer, OFFSET_BITS);
}

void objects_create_symbols(Interpreter *interpreter);
void objects_free(Interpreter *interpreter);
Bits symbol_get_address(const Interpreter *interpreter, const Value *symbol);

/* Returns its number. */
int object_create(Interpreter *interpreter, char *bytes, uint64_t size, const Value *origin);
void object_destroy(Interpreter *interpreter, int number);

/* The program's malloc and free. */
Bits heap_allocate(Interpreter *interpreter, uint64_t size);
void heap_free(Interpreter *interpreter, Bits pointer);

[[noreturn]] void report_access_error(Interpreter *interpreter, Bits pointer, uint64_t size,
                                      bool is_write);

/* The host address of `size` bytes at `pointer`, or nullptr if they may not be accessed. */
static inline char *find_bytes(const Interpreter *interpreter, Bits pointer, uint64_t size,
                               bool is_write) {
    if (pointer_get_object_number(pointer) >= (uint64_t)interpreter->objects.count) return nullptr;
    const Object *object = &interpreter->objects.items[pointer_get_object_number(pointer)];
    uint64_t limit = is_write ? object->writable : object->readable;
    return size <= limit && pointer_get_offset(pointer) <= limit - size
               ? object->bytes + pointer_get_offset(pointer)
               : nullptr;
}

/* These report an invalid access. A string ends within its object, or after `max_length` bytes. */
char *access_bytes(Interpreter *interpreter, Bits pointer, uint64_t size, bool is_write);
const char *access_string(Interpreter *interpreter, Bits pointer, uint64_t max_length);
void bytes_fill(Interpreter *interpreter, Bits target, Bits byte, uint64_t size);
void bytes_copy(Interpreter *interpreter, Bits target, Bits source, uint64_t size);

/* ---- decode.c and execute.c ---- */

const DecodedFunction *function_decode(Interpreter *interpreter, const Function *function);

/* Runs until `function` returns, and gives its result. Every argument is zero. */
Bits function_execute(Interpreter *interpreter, const Function *function);

/* ---- library.c and formats.c ---- */

const LibraryFunction *library_find(const char *name);
void library_report_timers(const Interpreter *interpreter);
void library_close_files(const Interpreter *interpreter);
Bits library_printf(Interpreter *interpreter, FILE *output, const Bits *arguments, int count);
Bits library_scanf(Interpreter *interpreter, const Bits *arguments, int count);

/* Instruction selection: the part that every target shares.
 *
 * Selection walks a function backwards, so it meets every use of a value before its definition, and
 * translates an instruction only if it has an effect or some use has requested its register. This
 * gives maximal munch: the last instruction of a pattern inspects its operands' definitions, and
 * requests *their* operands instead.
 *
 *     %p = getelementptr i8, ptr %a, i64 8         (%p is never requested)
 *     %x = load i32, ptr %p                  =>    lw x, 8(a)
 *
 * The shared part handles blocks, phis, calls and the patterns of addresses and comparisons. A
 * target supplies SelectionRules, and sees only what legalise.h leaves.
 *
 * In a register, an i1 is 0 or 1, and an i8 or i16 is sign-extended to an i32. What fills the upper
 * half of an i32's register is defined by the target. */
#pragma once

#include "backend/mir/target.h"
#include "backend/select/legalise.h"
#include "ir/analysis/loops.h"

typedef MachineOperand Operand;
typedef struct Selector Selector;

/* base + index * scale. The base is a register, slot or near symbol, and holds the offset. */
typedef struct Address {
    Operand base;
    Value *index; /* an integer to be sign-extended, or nullptr */
    int64_t scale;
    bool is_index_non_negative;
} Address;

/* If just one side is a constant, it is the right. */
typedef struct Comparison {
    Predicate predicate;
    Value *left, *right;
} Comparison;

/* A calling convention. Arguments that find no register take 8 bytes of stack each. */
typedef struct CallingConvention {
    Register arguments[CLASS_COUNT][8];
    int argument_counts[CLASS_COUNT];
    Register results[CLASS_COUNT];
    RegisterSet caller_saved;
    RegisterSet call_clobbers, tail_call_clobbers; /* by the instruction, whatever the callee */
    Register indirect_callee;
    /* Floats that are variadic, or that find no float register, are passed as integers. */
    bool has_floats_as_integers;
    /* Tells a variadic callee how many float registers hold arguments; or NO_REGISTER. */
    Register float_count;
    int call, call_indirect, tail_call, tail_call_indirect, return_; /* opcodes */
} CallingConvention;

/* Each rule emits instructions. One that returns an operand returns the virtual register that
 * holds the result, which may be one that it was given. */
typedef struct SelectionRules {
    Legality legality;
    CallingConvention convention;
    int load_pooled, unreachable; /* opcodes; the first reads a pointer from a read-only symbol */
    bool compares_for_each_extremum; /* a minimum and a maximum cannot share a comparison */

    Operand (*constant)(Selector *selector, const Constant *constant);
    /* Accepts any scale; `load` and `store` get an index only if costs.has_scaled_index. */
    Operand (*address)(Selector *selector, Address address);
    Operand (*load)(Selector *selector, const Type *type, Address address);
    void (*store)(Selector *selector, const Type *type, Value *value, Address address);
    void (*prefetch)(Selector *selector, Address address); /* nullptr to omit prefetches */
    Operand (*arithmetic)(Selector *selector, Instr *instr);
    /* Any cast; those of pointers arrive as OP_TRUNC and OP_ZEXT. */
    Operand (*convert)(Selector *selector, Opcode opcode, Operand source, const Type *from,
                       const Type *to);
    Operand (*compare)(Selector *selector, Comparison comparison);
    Operand (*conditional)(Selector *selector, Comparison comparison, Value *if_true,
                           Value *if_false);
    void (*branch)(Selector *selector, Comparison comparison);
    void (*table_jump)(Selector *selector, Value *index, Operand table);
    /* Is tried first on every instruction but a terminator or call, for patterns that the rules
     * above cannot express. Returns whether it has selected `instr`, and then sets `result` if
     * there is one. */
    bool (*select_special)(Selector *selector, Instr *instr, Operand *result);
} SelectionRules;

struct Selector {
    const SelectionRules *rules;
    MachineFunction *function;
    Module *module;
    const BackendOptions *options;
    TargetCosts costs;
    FunctionTraits traits;
    const LoopForest *loops; /* nullptr unless optimising */
    MachineBlock **blocks;   /* by block id */
    /* By value id: its register, or an alloca's slot. Zero until a use requests it. */
    int *value_locations;
    Instr *current; /* the instruction being translated */
    MachineBuilder builder;
};

/* Fills an empty function from function->source, which it legalises first. */
void select_function(MachineFunction *function, const SelectionRules *rules);

/* ---- Registers (selector.c) ---- */

static inline RegisterClass type_get_register_class(const Type *type) {
    return type_is_floating(type) || type_is_vector(type) ? CLASS_FLOAT : CLASS_INTEGER;
}

/* Whether a scalar has 64 bits, or a vector 256: most opcodes come in two widths. */
static inline bool type_is_wide(const Type *type) {
    return type_is_vector(type) ? type->count == 8 : type->size == 8;
}

/* A virtual register that holds the value here. */
Operand selector_use(Selector *selector, Value *value);
Operand selector_use_integer(Selector *selector, int64_t number);
Register selector_create_temporary(Selector *selector, const Type *type);

/* Records that `result` holds `value`: an instruction or parameter that a use has requested. */
void selector_define(Selector *selector, const Value *value, Operand result);

/* Emits an instruction whose operand 0 is a new register of `type`, and returns that. */
Operand selector_compute(Selector *selector, int opcode, const Type *type, const Operand *sources,
                         int count);

/*     Operand sum = COMPUTE(selector, RV_ADD, &type_i64, left, right);
 *
 * C evaluates arguments in any order, so at most one of them may itself emit an instruction or
 * request a register; otherwise the output would depend on the compiler that built Weft. */
#define COMPUTE(selector, opcode, type, ...)                                                       \
    selector_compute(selector, opcode, type, (Operand[]){__VA_ARGS__},                             \
                     COUNT_OF(((Operand[]){__VA_ARGS__})))
#define EMIT(selector, opcode, ...) MACHINE_EMIT(&(selector)->builder, opcode, __VA_ARGS__)

/* ---- Patterns (patterns.c) ---- */

/* If so, computing it again at the current instruction would not bring it into a loop. */
bool is_in_current_loop(const Selector *selector, const Instr *instr);

/* The definition of `value`, if it has this opcode and is profitable to fold into the current
 * instruction: nothing else needs it, and it has not been hoisted out of the current loop. */
[[nodiscard]] Instr *match_foldable(const Selector *selector, const Value *value, Opcode opcode);

/* The load that gives `value`, if the current instruction may read that memory itself instead. */
[[nodiscard]] Instr *match_load(const Selector *selector, const Value *value);

/* Whether `value` is another one, `factor`, times or shifted left by a constant. */
[[nodiscard]] bool match_scaled(const Value *value, Value **factor, int64_t *scale);

/* The operands of a binary instruction, with any constant on the right if they commute. */
void match_operands(const Instr *instr, Value **left, Value **right);

/* The comparison that is true exactly when the i1 `condition` is. */
Comparison match_condition(const Selector *selector, Value *condition);
Comparison comparison_from_instr(const Instr *compare);
Comparison comparison_swap(Comparison comparison);
Comparison comparison_negate(Comparison comparison);

/* Whether `value` is one of the phi's first few operands: in a loop, its next value. */
bool phi_has_operand(const Instr *phi, const Value *value);

/* Whether the instruction that computes an integer shows that it is not negative. */
bool is_known_non_negative(const Value *value);

/* ---- Counters (counters.c) ---- */

/* Rewrites the IR so that a loop's counters are not used after the loop, once they are
 * incremented. */
void rewrite_counter_exit_uses(const LoopForest *forest);

/* In loops, derives one of a minimum and a maximum of the same values from the other. */
void rewrite_paired_extrema(Arena *scratch, const LoopForest *forest);

/* ---- Addresses (addresses.c) ---- */

/* What a load or store accesses, with as much of the arithmetic as its addressing mode can fold. */
Address match_address(Selector *selector, const Instr *access);

/* Computes an OP_ADDRESS, or the address of an alloca or a symbol. */
Operand select_address(Selector *selector, Value *pointer);

/* ---- Calls (calls.c) ---- */

void select_parameters(Selector *selector);
void select_call(Selector *selector, Instr *call); /* also a memset or memcpy */

/* Returns whether it has also selected the instruction before, as a tail call. */
bool select_return(Selector *selector, Instr *instr);

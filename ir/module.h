/* Modules, and the symbols in them: globals and functions. As a value, a symbol is its address. */
#pragma once

#include "ir/block.h"

typedef enum Linkage {
    LINKAGE_EXTERNAL,    /* other modules can name it */
    LINKAGE_INTERNAL,    /* they cannot: every use of it is in this module */
    LINKAGE_PRIVATE,     /* as internal, and omitted from the symbol table */
    LINKAGE_LINKONCE,    /* another module's definition may replace it; dropped if unused */
    LINKAGE_WEAK,        /* likewise, but kept */
    LINKAGE_EXTERN_WEAK, /* a declaration whose address is null if nothing defines it */
    LINKAGE_COMMON,      /* a zeroed global; of several with one name, the largest is kept */
} Linkage;

/* Of a symbol that is not local: what other shared objects may do with it. */
typedef enum Visibility {
    VISIBILITY_DEFAULT,
    VISIBILITY_PROTECTED, /* they can name it, but cannot replace it */
    VISIBILITY_HIDDEN,    /* they cannot name it */
} Visibility;

static inline bool linkage_is_local(Linkage linkage) {
    return linkage == LINKAGE_INTERNAL || linkage == LINKAGE_PRIVATE;
}

/* If so, nothing may be concluded from the definition in this module. */
static inline bool linkage_is_replaceable(Linkage linkage) {
    return linkage >= LINKAGE_LINKONCE;
}

/* One scalar of a global's initial contents. */
typedef struct Datum {
    int64_t offset;
    const Type *type;
    Bits bits;
    Value *symbol; /* if not nullptr, the scalar is this symbol's address plus `bits` */
} Datum;

typedef struct Global Global;
struct Global {
    Value value;
    Linkage linkage;
    Visibility visibility;
    const Type *contents;
    int alignment;
    int line;
    bool is_constant;           /* nothing ever writes to it */
    bool is_declaration;        /* another module defines it */
    bool has_write_backs;       /* its size is a part of the module's `added_resident_bytes` */
    bool is_referenced_by_data; /* some Datum holds its address: a use that no use list shows */
    ARRAY(Datum) data;          /* by ascending offset. Omitted bytes are zero. */
    Global *previous, *next;
};

typedef struct Parameter {
    Value value; /* whose id is the parameter's position */
    Function *function;
} Parameter;

/* The memory effects of a declared function. With either restricted attribute it may do input and
 * output, but it captures no pointer and never calls into this module. The attribute does not cover
 * pointers among its variadic arguments. */
typedef enum MemoryAttribute {
    MEMORY_ANY,
    MEMORY_READS_ARGUMENTS,    /* of this module's memory, it reads only what it is passed */
    MEMORY_ACCESSES_ARGUMENTS, /* it only reads and writes that */
} MemoryAttribute;

typedef enum FunctionAttribute {
    FUNCTION_TIMER = 1 << 0,         /* a call of it is a timer barrier: no work moves across */
    FUNCTION_PARALLEL_BODY = 1 << 1, /* an outlined loop body that threads run concurrently */
    FUNCTION_THREAD_POOL = 1 << 2,   /* part of the thread runtime */
    FUNCTION_PROBE_STACK = 1 << 3,   /* its prologue touches each page of its frame, in order */
    FUNCTION_UNWIND_TABLE = 1 << 4,  /* it has call frame information, even without -g */
    /* `signext`: its i32 result, or all its i32 parameters, are sign-extended to a whole register,
     * whichever compiler generated the code at the other end of the call. */
    FUNCTION_SIGNEXT_RESULT = 1 << 5,
    FUNCTION_SIGNEXT_PARAMETERS = 1 << 6,
} FunctionAttribute;

enum {
    /* Requirements on the stack frame. A function that receives code from another inherits them. */
    FRAME_ATTRIBUTES = FUNCTION_PROBE_STACK | FUNCTION_UNWIND_TABLE,
    FUNCTION_ATTRIBUTE_LIMIT = FUNCTION_SIGNEXT_PARAMETERS << 1,
};

/* The control-flow analyses last computed for a function; see ir/analysis/. */
typedef struct AnalysisCache {
    Arena arena;
    uint64_t cfg_version;
    uint64_t generation; /* advances whenever the results are discarded */
    int value_count;     /* no analysis has yet been queried about a value with a higher id */
    bool has_garbage;    /* the arena also holds stale results */
    struct BlockOrder *order;
    struct DominatorTree *dominators;
    struct LoopForest *loops;
} AnalysisCache;

struct Function {
    Value value;
    Linkage linkage;
    Visibility visibility;
    const Type *signature;
    MemoryAttribute memory_attribute;
    unsigned attributes; /* FunctionAttribute flags */
    int alignment;       /* required of its address; 1 if there is no requirement */
    int line;
    bool is_referenced_by_data;
    Module *module; /* nullptr once erased */
    Function *previous, *next;
    Parameter *parameters;
    int parameter_count;
    Block *entry, *last_block;    /* nullptr in a declaration */
    int value_count, block_count; /* every id is below these, so they size scratch arrays */
    int instr_count;              /* how many instructions it has now */
    /* The module's version at the last edit to this function of each kind. Each kind includes the
     * kinds below it. */
    uint64_t version;            /* any edit */
    uint64_t rewrite_version;    /* an instruction was replaced, moved or erased */
    uint64_t definition_version; /* one was changed in place, so its value may differ */
    uint64_t cfg_version;        /* a block or an edge was added, redirected or removed */
    uint64_t added_edge_count; /* how many edges have been added, other than by splitting an edge */
    AnalysisCache analyses;
};

struct Module {
    Arena arena;
    const char *source_path;   /* the file that instructions' lines refer to */
    const char *target_triple; /* of the only target that the module is valid for; or nullptr */
    int target_triple_offset;  /* in the text file that states it; otherwise 0 */
    Global *first_global, *last_global;
    Function *first_function, *last_function;
    int symbol_count; /* every symbol's id is below this */
    uint64_t version; /* advances with every change to anything in the module */
    /* The version when an access to memory, or a write other than a call, was added or changed. */
    uint64_t memory_version, store_version;
    int64_t added_resident_bytes; /* by passes; see opt/utilities/memory_budget.h */
    struct ModuleTables *tables;  /* see ir/module_tables.h */
};

/* The body of these loops may erase the current item, but not the next. */
#define FOR_EACH_LINKED(Type, item, first)                                                         \
    for (Type *item = (first), *item##_next; item && (item##_next = item->next, true);             \
         item = item##_next)
#define FOR_EACH_GLOBAL(global, module) FOR_EACH_LINKED (Global, global, (module)->first_global)
#define FOR_EACH_FUNCTION(function, module)                                                        \
    FOR_EACH_LINKED (Function, function, (module)->first_function)
#define FOR_EACH_BLOCK(block, function) FOR_EACH_LINKED (Block, block, (function)->entry)

static inline Global *as_global(const Value *value) {
    return value->kind == VALUE_GLOBAL ? (Global *)value : nullptr;
}

static inline Function *as_function(const Value *value) {
    return value->kind == VALUE_FUNCTION ? (Function *)value : nullptr;
}

static inline Parameter *as_parameter(const Value *value) {
    return value->kind == VALUE_PARAMETER ? (Parameter *)value : nullptr;
}

static inline Module *instr_get_module(const Instr *instr) {
    return instr->block->function->module;
}

/* ---- Modules and symbols ---- */

Module *module_create(const char *source_path);
void module_free(Module *module);

/* The global or function of that name, or nullptr. */
Value *module_find_symbol(const Module *module, const char *name);

/* Symbols have distinct names. Here and on creation the name is copied, and if it is taken, gets
 * a dot and a number after it. */
void symbol_rename(Module *module, Value *symbol, const char *name);

Linkage symbol_get_linkage(const Value *symbol);
Visibility symbol_get_visibility(const Value *symbol);
void symbol_set_visibility(Value *symbol, Visibility visibility);

/* Whether the use list contains every reference to the symbol. */
bool symbol_uses_are_known(const Value *symbol);

/* ---- Globals ---- */

/* A new zeroed global. */
Global *global_create(Module *module, const char *name, const Type *contents, Linkage linkage);

/* Adds a datum at a higher offset than all of the global's others. A zero need not be added. */
void global_add_datum(Module *module, Global *global, Datum datum);

/* The scalar that a load of `type` at `offset` finds before anything is written; nullptr if that is
 * unknown, out of bounds, or not exactly one datum. */
Value *global_get_initial_value(Module *module, const Global *global, int64_t offset,
                                const Type *type);

/* The global must have no uses. */
void global_erase(Module *module, Global *global);

/* ---- Functions ---- */

/* A new function, which is a declaration until it is given a block. */
Function *function_create(Module *module, const char *name, const Type *signature, Linkage linkage);

/* Whether anything but a direct call in this module may call it. */
bool function_has_unknown_callers(const Function *function);

/* Leaves a declaration. */
void function_erase_body(Function *function);

/* Only its own body may still use it. */
void function_erase(Function *function);

/* Moves the blocks of `from` to `to`, which has none, to change a signature. The caller
 * then replaces the uses of the old parameters. */
void function_move_body(Function *from, Function *to);

/* Closes the gaps that erasing leaves in ids, numbering in block order. */
void function_renumber(Function *function);

static inline bool function_is_declaration(const Function *function) {
    return !function->entry;
}

/* Whether a pass may store a value back to where it was loaded from, on a path that had no store.
 * In a parallel body that may undo another thread's store: the load may have been speculative. */
static inline bool function_allows_write_back(const Function *function) {
    return !(function->attributes & FUNCTION_PARALLEL_BODY);
}

static inline Value *function_parameter(const Function *function, int index) {
    return &function->parameters[index].value;
}

static inline const Type *function_get_result_type(const Function *function) {
    return function->signature->element;
}

/* Every editing function calls one of these. Code that sets a field directly must, too. */
static inline void module_note_change(Module *module) {
    module->version++;
}

static inline void function_note_change(Function *function) {
    function->version = ++function->module->version;
}

static inline void function_note_rewrite(Function *function) {
    function_note_change(function);
    function->rewrite_version = function->version;
}

static inline void function_note_redefinition(Function *function) {
    function_note_rewrite(function);
    function->definition_version = function->version;
}

static inline void function_note_cfg_change(Function *function) {
    function_note_redefinition(function);
    function->cfg_version = function->version;
}

/* Stamps the function of `instr`, which is in a block and has been changed in place. */
void instr_note_redefinition(const Instr *instr);

/* Whether the control-flow analyses of `generation` are still those of the function. */
static inline bool function_has_cfg_generation(const Function *function, uint64_t generation) {
    return function->analyses.cfg_version == function->cfg_version &&
           function->analyses.generation == generation;
}

/* The cache, emptied first if an edge has changed. Stale results stay readable, as snapshots, until
 * function_trim_analyses frees them; the pass manager does that between passes. */
AnalysisCache *function_get_analyses(Function *function);
void function_trim_analyses(Function *function);

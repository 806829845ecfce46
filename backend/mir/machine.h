/* Machine IR: one container for the instructions of every target.
 *
 * An instruction is a row of its target's opcode table, and some operands. Instruction selection
 * writes SSA over virtual registers, with phis; allocation replaces those by physical registers;
 * printing fills in the row's template. Operands carry all that a target demands of a register, so
 * the passes between selection and printing are independent of the target.
 *
 *     v3 = addw v1, v2            addw a0, a0, a1
 *     ret v3:a0             =>    ret
 *
 * Selection guarantees that every block is reachable and ends in one terminator, that no edge
 * enters the first block, and that no state outside the registers (such as x86's flags) lives from
 * one instruction to the next. It need not split edges, share constants or avoid dead code. */
#pragma once

#include "backend/mir/symbols.h"
#include "support/map.h"

/* ---- Registers ---- */

/* Physical registers are 0 to 63: first the integer class, then the float class, which also holds
 * vectors. Before allocation, only one that is never allocated may be named directly. */
typedef int Register;
enum { NO_REGISTER = -1, FIRST_FLOAT_REGISTER = 32, FIRST_VIRTUAL_REGISTER = 64 };

typedef enum RegisterClass : uint8_t { CLASS_INTEGER, CLASS_FLOAT, CLASS_COUNT } RegisterClass;

#define REGISTER_BIT(physical) ((RegisterSet)1 << (physical))

/* `set` is read once, at the start. */
#define FOR_EACH_REGISTER(physical, set)                                                           \
    for (RegisterSet physical##_rest = (set), physical##_once = 1; physical##_once;                \
         physical##_once = 0)                                                                      \
        for (Register physical;                                                                    \
             physical##_rest && (physical = count_trailing_zeros(physical##_rest), true);          \
             physical##_rest &= physical##_rest - 1)

/* NO_REGISTER if the set is empty. */
static inline Register register_set_get_first(RegisterSet set) {
    return set ? count_trailing_zeros(set) : NO_REGISTER;
}

static inline bool register_set_has(RegisterSet set, Register physical) {
    return set >> physical & 1;
}

static inline RegisterClass register_get_class(Register physical) {
    return physical < FIRST_FLOAT_REGISTER ? CLASS_INTEGER : CLASS_FLOAT;
}

typedef struct MachineInstr MachineInstr;

typedef struct VirtualRegister {
    RegisterClass class;
    uint8_t size;             /* the bytes that a move or a spill must keep: 4, 8, 16 or 32 */
    const Value *origin;      /* the IR value that it holds, or nullptr */
    MachineInstr *definition; /* kept up to date by machine_emit */
} VirtualRegister;

/* ---- Operands ---- */

typedef enum OperandKind : uint8_t {
    OPERAND_NONE,      /* absent */
    OPERAND_REGISTER,  /* `id`; as the base of an address, `value` is added to it */
    OPERAND_IMMEDIATE, /* `value` */
    OPERAND_SYMBOL,    /* the address of symbol `id`, plus `value` */
    OPERAND_SLOT,      /* the address of frame slot `id`, plus `value` */
    OPERAND_STACK,     /* what a slot becomes in a finished frame: the stack pointer plus `value` */
    OPERAND_TABLE,     /* the address of the jump table of block `id`; see EFFECT_TABLE_JUMP */
} OperandKind;

/* How an instruction treats a register operand. Each is also a letter in an opcode's row. */
typedef enum OperandRole : uint8_t {
    ROLE_NONE,              /* of an unused element in an array of operands */
    ROLE_USE = 'u',         /* read; also the letter for what is not a register */
    ROLE_USE_OR_SLOT = 'm', /* read; if the value is spilled, its slot replaces the register */
    ROLE_DEFINE = 'd',      /* written after all reads, so it may share a register with one */
    ROLE_EARLY = 'e',       /* written before the reads end, so it shares with none; a temporary */
    /* Only operand 0. It starts as a copy of operand 1, a virtual register, in a register that only
     * other uses of that same value share, and is then changed in place. */
    ROLE_TIED = 't',
} OperandRole;

typedef struct MachineOperand {
    OperandKind kind;
    OperandRole role;   /* taken from the opcode's row, unless it is fixed */
    Register fixed : 8; /* the physical register that it must be in, or NO_REGISTER */
    int id;
    int64_t value;
} MachineOperand;

static_assert(sizeof(MachineOperand) == 16, "MachineOperand is passed in two registers");

static inline MachineOperand operand_make(OperandKind kind, int id, int64_t value) {
    return (MachineOperand){kind, ROLE_USE, NO_REGISTER, id, value};
}

static inline MachineOperand operand_none(void) {
    return operand_make(OPERAND_NONE, 0, 0);
}

static inline MachineOperand operand_register(Register id) {
    return operand_make(OPERAND_REGISTER, id, 0);
}

static inline MachineOperand operand_immediate(int64_t value) {
    return operand_make(OPERAND_IMMEDIATE, 0, value);
}

static inline MachineOperand operand_symbol(const MachineSymbol *symbol, int64_t offset) {
    return operand_make(OPERAND_SYMBOL, symbol->id, offset);
}

static inline MachineOperand operand_slot(int slot, int64_t offset) {
    return operand_make(OPERAND_SLOT, slot, offset);
}

/* The virtual register is copied to `physical` just before the instruction. One value may be fixed
 * to several registers. An instruction that changes `physical` must define or clobber it. */
static inline MachineOperand operand_fixed_use(Register id, Register physical) {
    return (MachineOperand){OPERAND_REGISTER, ROLE_USE, physical, id, 0};
}

/* The value is copied from `physical` just after the instruction. */
static inline MachineOperand operand_fixed_definition(Register id, Register physical) {
    return (MachineOperand){OPERAND_REGISTER, ROLE_DEFINE, physical, id, 0};
}

static inline bool operand_is_virtual(const MachineOperand *operand) {
    return operand->kind == OPERAND_REGISTER && operand->id >= FIRST_VIRTUAL_REGISTER;
}

static inline bool operand_is_written(const MachineOperand *operand) {
    return operand->role != ROLE_USE && operand->role != ROLE_USE_OR_SLOT;
}

/* ---- Opcodes ---- */

typedef enum Effect {
    EFFECT_LOADS = 1 << 0,       /* from memory that may change: a pooled constant does not count */
    EFFECT_STORES = 1 << 1,      /* or has any other side effect */
    EFFECT_MAY_TRAP = 1 << 2,    /* so it may be deleted, but not executed speculatively */
    EFFECT_CALLS = 1 << 3,       /* operand 0 is the callee. With EFFECT_RETURNS: a tail call */
    EFFECT_COMMUTATIVE = 1 << 4, /* operands 1 and 2 may be exchanged if both are registers */
    /* The terminators, which define nothing but temporaries. */
    EFFECT_JUMPS = 1 << 5,    /* to its one successor; only MACHINE_JUMP */
    EFFECT_BRANCHES = 1 << 6, /* to successor 0, or else falls through to successor 1 */
    /* Entry i of its block's table is the 32-bit distance from the table to successor i. */
    EFFECT_TABLE_JUMP = 1 << 7,
    EFFECT_RETURNS = 1 << 8,     /* the epilogue goes just before it */
    EFFECT_UNREACHABLE = 1 << 9, /* control never passes it */

    EFFECTS_TERMINATOR =
        EFFECT_JUMPS | EFFECT_BRANCHES | EFFECT_TABLE_JUMP | EFFECT_RETURNS | EFFECT_UNREACHABLE,
    EFFECTS_OBSERVABLE = EFFECT_STORES | EFFECT_CALLS | EFFECTS_TERMINATOR,
} Effect;

/* A scheduling class: the machine model gives its latency and the port that it occupies. An
 * instruction that loads or stores also occupies a memory port. */
typedef enum Timing : uint8_t {
    TIMING_ALU,      /* one cycle; also branches, stores and the simplest vector operations */
    TIMING_ALU_PAIR, /* two dependent instructions of that kind */
    TIMING_MULTIPLY,
    TIMING_DIVIDE,
    TIMING_FLOAT, /* also conversions, and vector multiplications and permutations */
    TIMING_FLOAT_DIVIDE,
    TIMING_LOAD, /* and nothing else */
} Timing;

/* One row of a target's table. In `assembly`, ';' separates instructions, and
 *
 *     %2       is operand 2: a register, a number, symbol+offset, or offset(sp) for a slot
 *     %k2      is operand 2 as the target's print_operand spells it, for any lower-case letter
 *     %T, %F   are the labels of successors 0 and 1
 *     %%       is a percent sign
 *
 * An instruction without effects that defines operand 0 and reads no virtual register is treated as
 * a constant: it is shared, hoisted out of loops, and rematerialised instead of being spilled. */
typedef struct MachineOpcode {
    const char *name;
    const char *assembly;
    const char *roles; /* an OperandRole for each operand; any beyond the last are uses */
    unsigned effects;
    Timing timing;
    int size; /* at most this many bytes; needed only if the target limits a branch's range */
} MachineOpcode;

/* The opcodes of every target. A target numbers its own from FIRST_TARGET_OPCODE. */
enum {
    MACHINE_ENTRY, /* first in the function; defines the parameters that arrive in registers */
    MACHINE_PHI,   /* defines operand 0; operand 1 + i, a virtual register, is from predecessor i */
    /* Operand 0 = operand 1, both of one class. After allocation one of them may be a slot, and
     * operand 2 is the size in bytes. */
    MACHINE_COPY,
    MACHINE_JUMP,
    MACHINE_FRAME_MARK, /* operand 0 is the FrameState from here on, for call-frame information */
    FIRST_TARGET_OPCODE
};

/* ---- Instructions, blocks and functions ---- */

struct MachineInstr {
    MachineInstr *previous, *next;
    /* Clobbered from before the reads until after the writes: only fixed operands can be there. */
    RegisterSet clobbers;
    const Instr *access; /* the IR load or store that it performs, or nullptr if that is unknown */
    uint16_t opcode, effects; /* the effects start as those of the opcode's row */
    int line;                 /* in the source, or 0 */
    int position;             /* for whichever pass last numbered the instructions */
    int operand_count;
    MachineOperand operands[];
};

typedef struct MachineBlock MachineBlock;

/* As in the IR, each end of an edge refers to the other, and two edges may join the same blocks. */
typedef struct MachineEdge {
    MachineBlock *block; /* at the other end */
    int index;           /* of this edge in that block's list */
    float probability;   /* of leaving by this edge; kept only among the successors */
} MachineEdge;

/* A natural loop. */
typedef struct MachineLoop {
    struct MachineLoop *parent;
    MachineBlock *header;
    int depth;         /* 1 if it has no parent */
    int id;            /* in preorder */
    int last_inner_id; /* the loops within it have the ids from its own up to this */
} MachineLoop;

struct MachineBlock {
    int id;            /* dense within the function */
    int index;         /* in the function's list of blocks */
    int position;      /* of its label, as the allocator numbers it */
    const char *name;  /* a hint, or nullptr */
    float frequency;   /* estimated executions per call of the function; positive */
    MachineLoop *loop; /* the innermost, or nullptr */
    bool has_frame;    /* on entry; set when the frame is built */
    bool shares_table; /* its table jump is a copy, and reads the table of the original */
    bool jumps_far;    /* set by relaxation */
    MachineInstr *first, *last;
    ARRAY(MachineEdge) predecessors, successors;
};

/* Whether a jump table is emitted for `block`. */
static inline bool machine_owns_table(const MachineBlock *block) {
    return block->last->effects & EFFECT_TABLE_JUMP && !block->shares_table;
}

typedef ARRAY(MachineBlock *) MachineBlockArray;
typedef ARRAY(MachineInstr *) MachineInstrArray;

typedef enum FrameState {
    FRAME_ABSENT,
    FRAME_RESERVED, /* the stack pointer has moved */
    FRAME_COMPLETE, /* and the registers are saved */
    /* Around a recursive call, while only the persistent part's registers are saved. */
    FRAME_TRANSIENTS_POPPED,
    FRAME_TRANSIENTS_RESERVED,
} FrameState;

enum { STACK_ALIGNMENT = 16, REGISTER_SAVE_SIZE = 8 };

/* One of the two parts of a frame; see frame.c. */
typedef struct FramePart {
    int64_t size;
    RegisterSet saved;    /* stored in ascending order, REGISTER_SAVE_SIZE bytes each */
    int64_t saved_offset; /* of the first, from the stack pointer of the complete frame */
} FramePart;

typedef struct FrameSlot {
    int64_t size, offset; /* from the stack pointer, once the frame is finished */
    int alignment;        /* STACK_ALIGNMENT is the most that is honoured */
    bool holds_i32;       /* a 4-byte spill slot for an integer register; a reload sign-extends */
} FrameSlot;

/* Every function has these slots. Each starts at the first argument that is passed on the stack,
 * and selection sets the size of SLOT_OUTGOING to the maximum that any call needs. */
enum { SLOT_INCOMING, SLOT_OUTGOING };

typedef struct MachineFunction {
    Arena *arena;   /* holds the function, and is reset once that has been printed */
    Arena *scratch; /* for one pass's own tables */
    MachineModule *module;
    const Target *target;
    Function *source;
    MachineSymbol *symbol;
    MachineBlockArray blocks;         /* the entry first */
    int block_count, loop_count;      /* every id is below these */
    ARRAY(VirtualRegister) registers; /* indexed by Register, so the first 64 are unused */
    int max_float_size;               /* the greatest size of any register of that class */
    ARRAY(FrameSlot) slots;
    struct Liveness *liveness; /* see machine_get_liveness */
    Map origins; /* by position: the IR value that an instruction computes, for an observer */
    /* Set when the frame is built. */
    RegisterSet saved;
    FramePart transient, persistent; /* from the stack pointer upwards */
} MachineFunction;

static inline int64_t machine_get_frame_size(const MachineFunction *function) {
    return function->transient.size + function->persistent.size;
}

/* Whether its assembly has call frame information. */
static inline bool machine_has_unwind_table(const MachineFunction *function) {
    return function->module->options->debug_info ||
           (function->source->attributes & FUNCTION_UNWIND_TABLE);
}

#define FOR_EACH_MACHINE_BLOCK(block, function) FOR_EACH (block, (function)->blocks)

/* The body may erase or move the current instruction, but not the next. */
#define FOR_EACH_MACHINE_INSTR(instr, block) FOR_EACH_LINKED (MachineInstr, instr, (block)->first)

#define FOR_EACH_MACHINE_INSTR_BACKWARD(instr, block)                                              \
    for (MachineInstr *instr = (block)->last, *instr##_next;                                       \
         instr && (instr##_next = instr->previous, true); instr = instr##_next)

#define FOR_EACH_MACHINE_PHI(phi, block)                                                           \
    for (MachineInstr *phi = (block)->first, *phi##_next;                                          \
         phi && phi->opcode == MACHINE_PHI && (phi##_next = phi->next, true); phi = phi##_next)

/* FOR_EACH_OPERAND is for the IR. */
#define FOR_EACH_MACHINE_OPERAND(operand, instr)                                                   \
    for (MachineOperand *operand = (instr)->operands;                                              \
         operand < (instr)->operands + (instr)->operand_count; operand++)

static inline MachineBlock *machine_get_successor(const MachineBlock *block, int index) {
    return block->successors.items[index].block;
}

static inline MachineBlock *machine_get_predecessor(const MachineBlock *block, int index) {
    return block->predecessors.items[index].block;
}

/* How often control leaves `block` by successor edge `index`. */
static inline float machine_get_edge_frequency(const MachineBlock *block, int index) {
    return block->frequency * block->successors.items[index].probability;
}

static inline VirtualRegister *machine_get_register(const MachineFunction *function, Register id) {
    return &function->registers.items[id];
}

const MachineOpcode *machine_get_opcode(const MachineFunction *function, int opcode);

/* Whether it is a constant, as MachineOpcode defines that. */
bool machine_is_constant(const MachineInstr *instr);

/* Whether the two differ in nothing but their result, operand 0. */
bool machine_is_same_computation(const MachineInstr *first, const MachineInstr *second);

static inline bool machine_is_header(const MachineBlock *block) {
    return block->loop && block->loop->header == block;
}

/* Whether it is a move, spill or reload that the allocator made. */
static inline bool machine_is_transfer(const MachineInstr *instr) {
    return instr->opcode == MACHINE_COPY && instr->operand_count == 3;
}

/* Whether it is a call other than a tail call. */
static inline bool machine_is_returning_call(const MachineInstr *instr) {
    return (instr->effects & (EFFECT_CALLS | EFFECT_RETURNS)) == EFFECT_CALLS;
}

/* After allocation: the registers that it writes or clobbers, and those that it reads. */
RegisterSet machine_get_written_registers(const MachineInstr *instr);
RegisterSet machine_get_read_registers(const MachineInstr *instr);

/* `loop` may be nullptr, which stands for the whole function. */
bool machine_loop_contains(const MachineLoop *loop, const MachineBlock *block);

/* ---- Construction and editing ---- */

/* A function with no blocks yet, for `source`. */
MachineFunction *machine_function_create(MachineModule *module, Function *source, Arena *arena,
                                         Arena *scratch);

/* An integer register always has size 8. */
Register machine_register_create(MachineFunction *function, RegisterClass class, int size,
                                 const Value *origin);
int machine_slot_create(MachineFunction *function, int64_t size, int alignment);
MachineLoop *machine_loop_create(MachineFunction *function, MachineLoop *parent,
                                 MachineBlock *header);

/* Goes last in the list. The order matters only at -O0, where it is kept. */
MachineBlock *machine_block_create(MachineFunction *function, const char *name, float frequency,
                                   MachineLoop *loop);

/* Adds the next successor of `from`, and the next predecessor of `to`, whose phis do not change. */
void machine_add_edge(MachineFunction *function, MachineBlock *from, MachineBlock *to,
                      float probability);

/* Makes successor edge `index` lead to `to`, which has no phis. */
void machine_redirect_edge(MachineFunction *function, MachineBlock *from, int index,
                           MachineBlock *to);

/* Also removes those edges' phi operands. */
void machine_remove_successors(MachineBlock *block);

/* Puts a new block that only jumps on successor edge `index`, and returns it. */
MachineBlock *machine_split_edge(MachineFunction *function, MachineBlock *from, int index);

/* Makes the block's branch test the opposite, and exchanges its successors to match. */
void machine_invert_branch(const MachineFunction *function, MachineBlock *block);

/* Makes `order` the function's list of blocks. */
void machine_set_order(MachineFunction *function, MachineBlockArray order);

/* Puts an instruction that is in no block before `before`, or last if that is nullptr. */
void machine_insert(MachineBlock *block, MachineInstr *before, MachineInstr *instr);
void machine_remove(MachineBlock *block, MachineInstr *instr);

typedef struct MachineBuilder {
    MachineFunction *function;
    MachineBlock *block;
    MachineInstr *before; /* nullptr to add at the end of the block */
    int line;
} MachineBuilder;

/* Takes the line of `before`, too. */
static inline MachineBuilder machine_builder_before(MachineFunction *function, MachineBlock *block,
                                                    MachineInstr *before) {
    return (MachineBuilder){function, block, before, before ? before->line : 0};
}

/* An insertion point for code that executes on successor edge `index` only. Splits a critical edge.
 * If the point is the start of the successor, it comes before any phis. */
MachineBuilder machine_builder_on_edge(MachineFunction *function, MachineBlock *from, int index);

MachineInstr *machine_emit(const MachineBuilder *builder, int opcode,
                           const MachineOperand *operands, int count);

/*     MACHINE_EMIT(builder, RV_ADDI, operand_register(sum), base, operand_immediate(4)); */
#define MACHINE_EMIT(builder, opcode, ...)                                                         \
    machine_emit(builder, opcode, (MachineOperand[]){__VA_ARGS__},                                 \
                 COUNT_OF(((MachineOperand[]){__VA_ARGS__})))

/* An exact copy, which defines the same registers until the caller changes that. */
MachineInstr *machine_emit_clone(const MachineBuilder *builder, const MachineInstr *original);

/* A MACHINE_COPY in the form that it has after allocation. */
MachineInstr *machine_emit_transfer(const MachineBuilder *builder, MachineOperand to,
                                    MachineOperand from, int size);

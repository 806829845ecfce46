/* The symbolic checker, after the one in regalloc2. It uses no liveness, positions or intervals, so
 * an error in those cannot affect it.
 *
 * First each block is executed symbolically: every location starts with its value on entry, and
 * moves and definitions update it. Then each use becomes a proof obligation, such as "a3 holds v7
 * here". An obligation about a location's value on entry is propagated to every predecessor,
 * through the phi if v7 is one, until it reaches a definition, which must be v7's. Each obligation
 * is visited once, so the work is proportional to the total size of the live-in sets. */
#include "backend/allocator/checker.h"

#include "backend/mir/print.h"

typedef struct Definition {
    const MachineInstr *copy;
    const MachineBlock *block;
} Definition;

/* What a location holds: an instruction's result, or what `entry_location` held when the block
 * began. At most `size` bytes of it have been copied here. */
typedef struct Content {
    enum { ON_ENTRY, CLOBBERED, RESULT } kind;
    int entry_location;
    Register value;            /* of an original instruction */
    const MachineInstr *instr; /* that made the result */
    int size;
} Content;

typedef struct Obligation {
    const MachineBlock *block;
    Content content;
    Register value;
    int size;
} Obligation;

struct Checker {
    MachineFunction *function;
    Arena *arena;
    Map originals;           /* a copy of each instruction as it was, by its address */
    Definition *definitions; /* by register */
    int required_count;      /* of instructions that allocation may not remove */
    Map contents;            /* by block and location; at the end, as the block leaves them */
    Map visited;             /* obligations, by hash */
    ARRAY(Obligation) obligations;
    const char *error;
};

enum { FULL_SIZE = 64 };

Checker *checker_create(MachineFunction *function) {
    Arena *arena = function->arena;
    Checker *checker = NEW(arena, Checker);
    checker->function = function;
    checker->arena = arena;
    checker->definitions = NEW_ARRAY(arena, Definition, function->registers.count);
    MachineBuilder copies = {.function = function, .block = NEW(arena, MachineBlock)};
    FOR_EACH_MACHINE_BLOCK (block, function) {
        FOR_EACH_MACHINE_INSTR (instr, block) {
            MachineInstr *copy = machine_emit_clone(&copies, instr);
            map_put(arena, &checker->originals, (uintptr_t)instr, copy);
            checker->required_count += instr->opcode != MACHINE_PHI && !machine_is_constant(instr);
            FOR_EACH_MACHINE_OPERAND (operand, copy)
                if (operand_is_virtual(operand) && operand_is_written(operand))
                    checker->definitions[operand->id] = (Definition){copy, block};
        }
    }
    return checker;
}

static void report_error(Checker *checker, const MachineBlock *block, Register value,
                         const char *error) {
    if (checker->error) return;
    Buffer name = {};
    if (value != NO_REGISTER) machine_print_register(&name, checker->function, value);
    checker->error = arena_format(checker->arena, "in block b%d of %s, %s %s", block->id,
                                  checker->function->symbol->name,
                                  name.length ? buffer_text(&name) : "the allocation", error);
    buffer_free(&name);
}

/* ---- Symbolic execution ---- */

static int get_location(const MachineOperand *operand) {
    return operand->kind == OPERAND_SLOT ? FIRST_VIRTUAL_REGISTER + operand->id : operand->id;
}

static Content get_content(const Checker *checker, const MachineBlock *block, int location) {
    const Content *content = map_get(&checker->contents, map_make_key(block->id, location));
    return content ? *content : (Content){ON_ENTRY, location, .size = FULL_SIZE};
}

static void set_content(Checker *checker, const MachineBlock *block, int location,
                        Content content) {
    Content *stored = map_get(&checker->contents, map_make_key(block->id, location));
    if (!stored) {
        stored = NEW(checker->arena, Content);
        map_put(checker->arena, &checker->contents, map_make_key(block->id, location), stored);
    }
    *stored = content;
}

static void execute_transfer(Checker *checker, const MachineBlock *block,
                             const MachineInstr *instr) {
    const MachineOperand *to = &instr->operands[0], *from = &instr->operands[1];
    int size = (int)instr->operands[2].value;
    const FrameSlot *slot =
        to->kind == OPERAND_SLOT ? &checker->function->slots.items[to->id] : nullptr;
    if (slot && slot->size < size && !slot->holds_i32)
        report_error(checker, block, NO_REGISTER, "stores more than a slot holds");
    Content content = get_content(checker, block, get_location(from));
    content.size = MIN(content.size, size);
    set_content(checker, block, get_location(to), content);
}

/* Whether a read operand is the register that a tied instruction changes. */
static bool is_tied_read(const MachineInstr *original, int index) {
    const MachineOperand *operands = original->operands;
    return operands[0].role == ROLE_TIED && !operand_is_written(&operands[index]) &&
           operands[index].fixed == NO_REGISTER && operands[index].id == operands[1].id;
}

/* nullptr if the operand is somewhere that its constraints allow. */
static const char *find_constraint_error(const Checker *checker, const MachineInstr *instr,
                                         const MachineInstr *original, int index) {
    const MachineOperand *expected = &original->operands[index], *actual = &instr->operands[index];
    if (actual->kind == OPERAND_SLOT)
        return expected->role == ROLE_USE_OR_SLOT ? nullptr
                                                  : "is in a slot, but must be in a register";
    if (actual->id < 0 || actual->id >= FIRST_VIRTUAL_REGISTER) return "has no register";
    if (register_get_class(actual->id) !=
        machine_get_register(checker->function, expected->id)->class)
        return "is in a register of the wrong class";
    if (expected->fixed != NO_REGISTER)
        return actual->id == expected->fixed ? nullptr : "is not in its fixed register";
    if (register_set_has(instr->clobbers, actual->id)) return "is in a clobbered register";
    if (index == 1 && is_tied_read(original, 1) && actual->id != instr->operands[0].id)
        return "is not in the register that it is tied to";
    if (!operand_is_written(expected)) return nullptr;
    for (int i = 0; i < instr->operand_count; i++) {
        const MachineOperand *other = &instr->operands[i];
        if (i == index || other->kind != OPERAND_REGISTER || other->id != actual->id) continue;
        bool may_share = !operand_is_written(other) && (expected->role == ROLE_DEFINE ||
                                                        (index == 0 && is_tied_read(original, i)));
        if (!may_share) return "overwrites another operand";
    }
    return nullptr;
}

static void execute_original(Checker *checker, const MachineBlock *block, const MachineInstr *instr,
                             const MachineInstr *original) {
    for (int i = 0; i < original->operand_count; i++) {
        const MachineOperand *expected = &original->operands[i];
        if (!operand_is_virtual(expected)) continue;
        const char *error = find_constraint_error(checker, instr, original, i);
        if (error) report_error(checker, block, expected->id, error);
        if (error || operand_is_written(expected)) continue;
        int size = machine_get_register(checker->function, expected->id)->size;
        if (is_tied_read(original, i))
            size =
                MIN(size, machine_get_register(checker->function, original->operands[0].id)->size);
        Content content = get_content(checker, block, get_location(&instr->operands[i]));
        array_push(checker->arena, &checker->obligations,
                   (Obligation){block, content, expected->id, size});
    }
    FOR_EACH_REGISTER (physical, instr->clobbers)
        set_content(checker, block, physical, (Content){.kind = CLOBBERED});
    for (int i = 0; i < original->operand_count; i++)
        if (operand_is_virtual(&original->operands[i]) &&
            operand_is_written(&original->operands[i]))
            set_content(checker, block, get_location(&instr->operands[i]),
                        (Content){RESULT, 0, original->operands[i].id, instr, FULL_SIZE});
}

static void execute_block(Checker *checker, const MachineBlock *block) {
    FOR_EACH_MACHINE_INSTR (instr, block) {
        MachineInstr *original = map_get(&checker->originals, (uintptr_t)instr);
        if (original) {
            checker->required_count -= !machine_is_constant(original);
            execute_original(checker, block, instr, original);
        } else if (machine_is_transfer(instr)) {
            execute_transfer(checker, block, instr);
        } else if (instr->opcode != MACHINE_JUMP) { /* a rematerialised constant */
            set_content(checker, block, get_location(&instr->operands[0]),
                        (Content){RESULT, 0, NO_REGISTER, instr, FULL_SIZE});
        }
    }
}

/* ---- Discharging obligations ---- */

static bool is_same_obligation(const void *value, const void *key) {
    const Obligation *a = value, *b = key;
    return a->block == b->block && a->value == b->value && a->size == b->size &&
           a->content.entry_location == b->content.entry_location;
}

static void propagate_to_predecessors(Checker *checker, const Obligation *obligation,
                                      const MachineInstr *phi) {
    int location = obligation->content.entry_location;
    uint64_t hash = hash_combine(hash_combine(0, map_make_key(obligation->block->id, location)),
                                 (uint64_t)obligation->value);
    if (map_find(&checker->visited, hash, is_same_obligation, obligation)) return;
    map_add(checker->arena, &checker->visited, hash,
            arena_copy(checker->arena, obligation, sizeof *obligation));
    FOR_EACH (edge, obligation->block->predecessors) {
        Register value = phi ? phi->operands[1 + edge_index].id : obligation->value;
        Obligation propagated = {edge.block, get_content(checker, edge.block, location), value,
                                 obligation->size};
        array_push(checker->arena, &checker->obligations, propagated);
    }
}

static void discharge_obligation(Checker *checker, const Obligation *obligation) {
    Definition definition = checker->definitions[obligation->value];
    bool is_constant = machine_is_constant(definition.copy);
    bool is_defined_here = definition.block == obligation->block;
    const char *error = nullptr;
    if (obligation->content.kind == CLOBBERED) {
        error = "is read from a register that has been clobbered";
    } else if (obligation->content.size < obligation->size) {
        error = "has been moved only in part";
    } else if (obligation->content.kind == RESULT) {
        bool is_rematerialised =
            is_constant && machine_is_same_computation(definition.copy, obligation->content.instr);
        if (obligation->content.value != obligation->value && !is_rematerialised)
            error = "is read from a location that holds another value";
    } else if (is_defined_here && definition.copy->opcode == MACHINE_PHI) {
        propagate_to_predecessors(checker, obligation, definition.copy);
    } else if ((is_defined_here && !is_constant) || !obligation->block->predecessors.count) {
        error = "is read from a location that its definition does not reach";
    } else {
        propagate_to_predecessors(checker, obligation, nullptr);
    }
    if (error) report_error(checker, obligation->block, obligation->value, error);
}

const char *checker_find_error(Checker *checker) {
    FOR_EACH_MACHINE_BLOCK (block, checker->function) execute_block(checker, block);
    if (checker->required_count)
        report_error(checker, checker->function->blocks.items[0], NO_REGISTER,
                     "has lost an instruction");
    while (checker->obligations.count && !checker->error) {
        Obligation obligation = array_pop(&checker->obligations);
        discharge_obligation(checker, &obligation);
    }
    return checker->error;
}

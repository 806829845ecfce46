/* Mutation test: corrupts valid allocations, one instruction at a time, and runs the checker.
 *
 *     corrupt TARGET FILE.ll
 *
 * prints, for each mutation, a line with its name, how often it was applied, and how often the
 * checker rejected the result. */
#include <stdio.h>

#include "backend/allocator/allocation.h"
#include "backend/passes/passes.h"
#include "ir/text/reader.h"

/* Returns false if the mutation does not apply to `instr`. */
typedef bool Mutation(MachineFunction *function, MachineBlock *block, MachineInstr *instr);

/* One of the same class that the minimum register file lacks, and that nothing fixes. */
static Register find_unused_register(const MachineFunction *function, Register physical) {
    const Target *target = function->target;
    for (int i = target->allocation_count - 1;; i--) {
        Register other = target->allocation_order[i];
        if (register_get_class(other) == register_get_class(physical) &&
            !register_set_has(target->minimum_registers, other))
            return other;
    }
}

static bool replace_register(MachineFunction *function, MachineInstr *instr, OperandRole role,
                             bool is_fixed) {
    if (machine_is_transfer(instr)) return false;
    FOR_EACH_MACHINE_OPERAND (operand, instr) {
        if (operand->kind != OPERAND_REGISTER || operand->role != role ||
            (operand->fixed != NO_REGISTER) != is_fixed ||
            (!is_fixed && !register_set_has(function->target->minimum_registers, operand->id)))
            continue;
        operand->id = find_unused_register(function, operand->id);
        return true;
    }
    return false;
}

static bool corrupt_use(MachineFunction *function, MachineBlock *block, MachineInstr *instr) {
    (void)block;
    return replace_register(function, instr, ROLE_USE, false);
}

static bool corrupt_result(MachineFunction *function, MachineBlock *block, MachineInstr *instr) {
    (void)block;
    return machine_get_read_registers(instr) &&
           replace_register(function, instr, ROLE_DEFINE, false);
}

static bool corrupt_argument(MachineFunction *function, MachineBlock *block, MachineInstr *instr) {
    (void)block;
    return replace_register(function, instr, ROLE_USE, true);
}

static bool break_tie(MachineFunction *function, MachineBlock *block, MachineInstr *instr) {
    (void)block;
    return replace_register(function, instr, ROLE_TIED, false);
}

static bool is_transfer(const MachineInstr *instr, OperandKind to, OperandKind from) {
    return machine_is_transfer(instr) && instr->operands[0].kind == to &&
           instr->operands[1].kind == from;
}

static bool remove_if(bool is_chosen, MachineBlock *block, MachineInstr *instr) {
    if (is_chosen) machine_remove(block, instr);
    return is_chosen;
}

static bool drop_spill(MachineFunction *function, MachineBlock *block, MachineInstr *instr) {
    (void)function;
    return remove_if(is_transfer(instr, OPERAND_SLOT, OPERAND_REGISTER), block, instr);
}

static bool drop_reload(MachineFunction *function, MachineBlock *block, MachineInstr *instr) {
    (void)function;
    return remove_if(is_transfer(instr, OPERAND_REGISTER, OPERAND_SLOT), block, instr);
}

static bool drop_move(MachineFunction *function, MachineBlock *block, MachineInstr *instr) {
    (void)function;
    return remove_if(is_transfer(instr, OPERAND_REGISTER, OPERAND_REGISTER), block, instr);
}

static bool drop_call(MachineFunction *function, MachineBlock *block, MachineInstr *instr) {
    (void)function;
    return remove_if(machine_is_returning_call(instr), block, instr);
}

static bool truncate_spill(MachineFunction *function, MachineBlock *block, MachineInstr *instr) {
    (void)function, (void)block;
    if (!is_transfer(instr, OPERAND_SLOT, OPERAND_REGISTER)) return false;
    instr->operands[2].value /= 2;
    return true;
}

static bool corrupt_slot(MachineFunction *function, MachineBlock *block, MachineInstr *instr) {
    (void)block;
    if (!is_transfer(instr, OPERAND_REGISTER, OPERAND_SLOT)) return false;
    instr->operands[1].id = machine_slot_create(function, 8, 8);
    return true;
}

/* As if the value had been kept in a register that the call clobbers. */
static bool reload_before_call(MachineFunction *function, MachineBlock *block,
                               MachineInstr *instr) {
    MachineInstr *call = instr->previous;
    while (call && machine_is_transfer(call)) call = call->previous;
    if (!call || !machine_is_returning_call(call) ||
        !is_transfer(instr, OPERAND_REGISTER, OPERAND_SLOT) ||
        register_set_has(function->target->callee_saved, instr->operands[0].id))
        return false;
    machine_remove(block, instr);
    machine_insert(block, call, instr);
    return true;
}

static const struct {
    const char *name;
    Mutation *mutation;
} MUTATIONS[] = {
    {"wrong-use", corrupt_use},
    {"wrong-result", corrupt_result},
    {"wrong-argument", corrupt_argument},
    {"broken-tie", break_tie},
    {"lost-spill", drop_spill},
    {"lost-reload", drop_reload},
    {"lost-move", drop_move},
    {"lost-call", drop_call},
    {"partial-spill", truncate_spill},
    {"wrong-slot", corrupt_slot},
    {"reload-before-call", reload_before_call},
};

typedef enum Outcome { NO_SUCH_INSTR, NOT_APPLICABLE, ACCEPTED, REJECTED } Outcome;

static Outcome mutate_instr(MachineFunction *function, Checker *checker, Mutation *mutation,
                            int instr_index) {
    FOR_EACH_MACHINE_BLOCK (block, function) {
        FOR_EACH_MACHINE_INSTR (instr, block) {
            if (instr_index-- > 0) continue;
            if (!mutation(function, block, instr)) return NOT_APPLICABLE;
            return checker_find_error(checker) ? REJECTED : ACCEPTED;
        }
    }
    return NO_SUCH_INSTR;
}

/* Allocates `source` again, and mutates the instruction at `instr_index`. */
static Outcome try_mutation(MachineModule *module, Function *source, Mutation *mutation,
                            int instr_index) {
    Arena arena = {};
    MachineFunction *function = machine_function_create(module, source, &arena, &arena);
    function->target->select(function);
    hoist_and_cse(function);
    remove_copies_and_dead_code(function);
    Outcome outcome = mutate_instr(function, allocate_unchecked(function), mutation, instr_index);
    arena_free(&arena);
    return outcome;
}

static bool change_nothing(MachineFunction *function, MachineBlock *block, MachineInstr *instr) {
    (void)function;
    return instr == block->first;
}

static void report_mutation(MachineModule *module, const char *name, Mutation *mutation) {
    int counts[REJECTED + 1] = {};
    FOR_EACH_FUNCTION (function, module->source) {
        Outcome outcome = function_is_declaration(function) ? NO_SUCH_INSTR : NOT_APPLICABLE;
        for (int instr_index = 0; outcome != NO_SUCH_INSTR; instr_index++) {
            outcome = try_mutation(module, function, mutation, instr_index);
            counts[outcome]++;
        }
    }
    printf("%s %d %d\n", name, counts[ACCEPTED] + counts[REJECTED], counts[REJECTED]);
}

int main(int count, char **arguments) {
    Source source;
    if (count != 3 || source_read(&source, arguments[2])) return 2;
    Diagnostics diagnostics = diagnostics_create(stderr);
    Module *ir = module_read_text(&source, &diagnostics);
    if (!ir) return 1;
    BackendOptions options = {.target = target_find(arguments[1]),
                              .optimise = true,
                              .verify_allocation = true,
                              .minimum_registers = true};
    Arena arena = {};
    MachineModule *module = machine_module_create(&arena, ir, &options);
    report_mutation(module, "none", change_nothing);
    for (int i = 0; i < COUNT_OF(MUTATIONS); i++)
        report_mutation(module, MUTATIONS[i].name, MUTATIONS[i].mutation);
    arena_free(&arena);
    module_free(ir);
    source_free(&source);
    return 0;
}

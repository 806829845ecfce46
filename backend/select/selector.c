/* The backward traversal of a function, and the virtual registers that hold its values. */
#include "backend/select/selector.h"

#include "ir/analysis/frequency.h"
#include "support/fatal.h"

/* ---- Registers ---- */

static Register create_register(Selector *selector, const Type *type, const Value *origin) {
    /* Every lane of a legal vector takes four bytes, even one of a mask. */
    int size = type_is_vector(type) ? 4 * (int)type->count : (int)type->size;
    return machine_register_create(selector->function, type_get_register_class(type), size, origin);
}

Register selector_create_temporary(Selector *selector, const Type *type) {
    return create_register(selector, type, nullptr);
}

/* An undef is zero, because a rule may read an operand twice and relies on equal results. */
Operand selector_use(Selector *selector, Value *value) {
    if (value->kind == VALUE_UNDEF) value = constant_zero(selector->module, value->type);
    if (as_constant(value)) return selector->rules->constant(selector, as_constant(value));
    if (!value_is_local(value) || as_opcode(value, OP_ALLOCA))
        return select_address(selector, value);
    int *location = &selector->value_locations[value->id];
    if (!*location) *location = create_register(selector, value->type, value);
    return operand_register(*location);
}

Operand selector_use_integer(Selector *selector, int64_t number) {
    return selector_use(selector, constant_i64(selector->module, number));
}

Operand selector_compute(Selector *selector, int opcode, const Type *type, const Operand *sources,
                         int count) {
    Operand operands[8] = {operand_register(selector_create_temporary(selector, type))};
    ASSERT(count < COUNT_OF(operands));
    for (int i = 0; i < count; i++) operands[1 + i] = sources[i];
    machine_emit(&selector->builder, opcode, operands, 1 + count);
    return operands[0];
}

static MachineInstr *get_last_emitted(const MachineBuilder *builder) {
    return builder->before ? builder->before->previous : builder->block->last;
}

/* Usually the result is a temporary that the last instruction has just defined, and that
 * instruction can instead define the value's own register. */
void selector_define(Selector *selector, const Value *value, Operand result) {
    MachineFunction *function = selector->function;
    Register location = selector->value_locations[value->id];
    ASSERT(location >= FIRST_VIRTUAL_REGISTER);
    MachineInstr *definition = machine_get_register(function, result.id)->definition;
    if (!definition || definition != get_last_emitted(&selector->builder) ||
        definition->opcode == MACHINE_PHI) {
        EMIT(selector, MACHINE_COPY, operand_register(location), result);
        return;
    }
    FOR_EACH_MACHINE_OPERAND (operand, definition)
        if (operand_is_virtual(operand) && operand->id == result.id) operand->id = location;
    machine_get_register(function, location)->definition = definition;
    machine_get_register(function, result.id)->definition = nullptr;
    if (result.id == function->registers.count - 1) function->registers.count--;
}

/* ---- Instructions ---- */

static Operand select_cast(Selector *selector, const Instr *cast) {
    Value *source = instr_operand(cast, 0);
    const Type *from = source->type, *to = cast->value.type;
    Operand operand = selector_use(selector, source);
    Opcode opcode = cast->opcode;
    if (opcode == OP_PTRTOINT || opcode == OP_INTTOPTR) {
        if (from->size == to->size) return operand;
        opcode = opcode == OP_PTRTOINT ? OP_TRUNC : OP_ZEXT;
    }
    return from == to ? operand : selector->rules->convert(selector, opcode, operand, from, to);
}

static Operand select_extremum(Selector *selector, const Instr *instr) {
    Comparison comparison = {instr->opcode == OP_SMIN ? ICMP_SLT : ICMP_SGT, nullptr, nullptr};
    match_operands(instr, &comparison.left, &comparison.right);
    return selector->rules->conditional(selector, comparison, comparison.left, comparison.right);
}

/* A store drops the bits that do not fit by itself, so it needs no trunc before it. */
static void select_store(Selector *selector, const Instr *store) {
    Value *value = instr_operand(store, 0);
    const Type *type = value->type;
    const Instr *trunc =
        type == &type_i1 || type_is_vector(type) ? nullptr : as_opcode(value, OP_TRUNC);
    if (trunc && value_is_local(instr_operand(trunc, 0)) && is_in_current_loop(selector, trunc))
        value = instr_operand(trunc, 0);
    if (type == &type_float && as_constant(value)) { /* its bits never need a float register */
        type = &type_i32;
        value = constant_i32(selector->module, (int32_t)as_constant(value)->bits);
    }
    selector->rules->store(selector, type, value, match_address(selector, store));
}

static Operand select_by_rule(Selector *selector, Instr *instr) {
    const SelectionRules *rules = selector->rules;
    Value *first = instr_operand(instr, 0);
    switch (instr->opcode) {
    case OP_ADDRESS: return select_address(selector, &instr->value);
    case OP_LOAD: return rules->load(selector, instr->value.type, match_address(selector, instr));
    case OP_STORE: select_store(selector, instr); return operand_none();
    case OP_ICMP:
    case OP_FCMP: return rules->compare(selector, comparison_from_instr(instr));
    case OP_SELECT:
        return rules->conditional(selector, match_condition(selector, first),
                                  instr_operand(instr, 1), instr_operand(instr, 2));
    case OP_SMIN:
    case OP_SMAX: return select_extremum(selector, instr);
    default:
        if (opcode_has(instr->opcode, TRAIT_CAST)) return select_cast(selector, instr);
        return rules->arithmetic(selector, instr);
    }
}

static void select_instr(Selector *selector, Instr *instr) {
    Opcode opcode = instr->opcode;
    if (opcode == OP_CALL || opcode == OP_MEMSET || opcode == OP_MEMCPY) {
        select_call(selector, instr);
        return;
    }
    Operand result = operand_none();
    if (!selector->rules->select_special(selector, instr, &result))
        result = select_by_rule(selector, instr);
    MachineInstr *last = get_last_emitted(&selector->builder);
    if ((opcode == OP_LOAD &&
         last == machine_get_register(selector->function, result.id)->definition &&
         (last->effects & EFFECT_LOADS)) ||
        (opcode == OP_STORE && (last->effects & EFFECT_STORES)))
        last->access = instr;
    if (result.kind != OPERAND_NONE) selector_define(selector, &instr->value, result);
}

/* ---- Blocks and edges ---- */

/* The phis start with capacity for their operands, and gain one with each edge. */
static void create_phis(Selector *selector, const Block *block) {
    if (!block_has_phis(block)) return;
    int count = 1 + block->predecessors.count;
    Operand *operands = NEW_ARRAY(selector->function->scratch, Operand, count);
    selector->builder =
        machine_builder_before(selector->function, selector->blocks[block->id], nullptr);
    FOR_EACH_PHI (phi, block) {
        selector->builder.line = phi->line;
        operands[0] = selector_use(selector, &phi->value);
        machine_emit(&selector->builder, MACHINE_PHI, operands, count)->operand_count = 1;
    }
}

static void select_edge(Selector *selector, const Block *block, int index) {
    Edge edge = block->successors.items[index];
    MachineBlock *target = selector->blocks[edge.block->id];
    double probability = selector->loops ? edge_get_probability(selector->loops, block, index)
                                         : 1.0 / block->successors.count;
    machine_add_edge(selector->function, selector->builder.block, target, (float)probability);
    MachineInstr *machine_phi = target->first;
    FOR_EACH_PHI (phi, edge.block) {
        Value *value = instr_operand(phi, edge.index);
        machine_phi->operands[machine_phi->operand_count++] = selector_use(selector, value);
        machine_phi = machine_phi->next;
    }
}

/* Returns the instruction to translate next. */
static Instr *select_terminator(Selector *selector, Instr *instr) {
    const SelectionRules *rules = selector->rules;
    for (int i = 0; i < instr->block->successors.count; i++) select_edge(selector, instr->block, i);
    switch (instr->opcode) {
    case OP_JUMP: machine_emit(&selector->builder, MACHINE_JUMP, nullptr, 0); break;
    case OP_BRANCH:
        rules->branch(selector, match_condition(selector, instr_operand(instr, 0)));
        break;
    case OP_SWITCH:
        rules->table_jump(selector, instr_operand(instr, 0),
                          operand_make(OPERAND_TABLE, selector->builder.block->id, 0));
        break;
    case OP_RETURN:
        if (select_return(selector, instr)) return instr->previous->previous;
        break;
    default: machine_emit(&selector->builder, rules->unreachable, nullptr, 0);
    }
    return instr->previous;
}

static bool is_needed(const Selector *selector, const Instr *instr) {
    return instr_may_write(instr) ||
           (selector->value_locations[instr->value.id] && instr->opcode != OP_ALLOCA);
}

/* Each instruction's code goes between the phis and the code of the instruction after it. */
static void begin_instr(Selector *selector, Instr *instr, const MachineInstr *last_phi) {
    selector->current = instr;
    selector->builder.line = instr->line;
    selector->builder.before = last_phi ? last_phi->next : selector->builder.block->first;
}

static void select_block(Selector *selector, const Block *block) {
    selector->builder.block = selector->blocks[block->id];
    const MachineInstr *last_phi = selector->builder.block->last;
    begin_instr(selector, block->last, last_phi);
    for (Instr *instr = select_terminator(selector, block->last); instr && instr->opcode != OP_PHI;
         instr = instr->previous) {
        if (is_needed(selector, instr)) {
            begin_instr(selector, instr, last_phi);
            select_instr(selector, instr);
        } else if ((instr->flags & FLAG_PREFETCH) && selector->rules->prefetch) {
            begin_instr(selector, instr, last_phi);
            selector->rules->prefetch(selector, match_address(selector, instr));
        }
    }
}

/* ---- Functions ---- */

static void create_blocks(Selector *selector) {
    MachineFunction *function = selector->function;
    const double *frequencies =
        selector->loops ? estimate_block_frequencies(function->scratch, function->source) : nullptr;
    FOR_EACH_BLOCK (block, function->source) {
        float frequency = frequencies ? (float)frequencies[block->id] : 1;
        selector->blocks[block->id] =
            machine_block_create(function, block->name, frequency, nullptr);
        create_phis(selector, block);
    }
}

static void copy_loops(Selector *selector) {
    MachineFunction *function = selector->function;
    LoopArray loops = selector->loops->loops;
    MachineLoop **copies = NEW_ARRAY(function->scratch, MachineLoop *, loops.count);
    for (int id = loops.count - 1; id >= 0; id--) { /* outer before inner */
        const Loop *loop = loops.items[id];
        copies[id] =
            machine_loop_create(function, loop->parent ? copies[loop->parent->id] : nullptr,
                                selector->blocks[loop->header->id]);
    }
    FOR_EACH_BLOCK (block, function->source) {
        const Loop *loop = block_get_loop(selector->loops, block);
        if (loop) selector->blocks[block->id]->loop = copies[loop->id];
    }
}

void select_function(MachineFunction *function, const SelectionRules *rules) {
    Function *source = function->source;
    const BackendOptions *options = function->module->options;
    Selector selector = {.rules = rules, .function = function, .options = options};
    selector.module = source->module;
    selector.costs = backend_get_costs(options);
    legalise_allocas(function->scratch, source);
    selector.traits =
        legalise_function(function->scratch, source, &rules->legality, options->optimise);
    selector.loops = options->optimise ? function_get_loops(source) : nullptr;
    if (selector.loops) rewrite_counter_exit_uses(selector.loops);
    if (selector.loops && rules->compares_for_each_extremum)
        rewrite_paired_extrema(function->scratch, selector.loops);
    selector.blocks = NEW_ARRAY(function->scratch, MachineBlock *, source->block_count);
    selector.value_locations = NEW_ARRAY(function->scratch, int, source->value_count);
    selector.builder.function = function;

    create_blocks(&selector);
    if (selector.loops) copy_loops(&selector);
    BlockArray order = function_get_order(source)->blocks;
    for (int i = order.count - 1; i >= 0; i--) select_block(&selector, order.items[i]);
    select_parameters(&selector);
}

/* Decoding a function into steps, so that the IR is inspected only once.
 *
 * Vector instructions become one step for each lane, and phis become moves on the edges that lead
 * to them. An alloca that is only ever loaded and stored whole, as most in unoptimised code are,
 * needs no object and no checks: it is just a slot. */
#include "ir/evaluate.h"
#include "ir/interpreter/state.h"
#include "support/bitset.h"
#include "support/map.h"

/* A jump whose distance is not known yet. */
typedef struct Patch {
    int step;
    const Block *target;
} Patch;

typedef struct Decoder {
    Interpreter *interpreter;
    Arena *scratch;
    bool is_observed;   /* every value then has a slot that holds it */
    const Instr *instr; /* being decoded */
    ARRAY(Step) steps;
    ARRAY(Bits) constants; /* for slots -1, -2 and so on */
    Map constant_slots;    /* by their bits */
    int *slots;            /* by value id: that of its first lane */
    int slot_count;
    BitSet variables;  /* by value id: the allocas that are slots */
    int *block_starts; /* by block id */
    ARRAY(Patch) patches;
} Decoder;

/* ---- Slots ---- */

static int allocate_slots(Decoder *decoder, const Type *type) {
    decoder->slot_count += type_get_lane_count(type);
    return decoder->slot_count - type_get_lane_count(type);
}

static int get_constant_slot(Decoder *decoder, Bits bits) {
    int *slot = map_get(&decoder->constant_slots, (uint64_t)bits);
    if (slot) return *slot;
    array_push(decoder->scratch, &decoder->constants, bits);
    slot = NEW(decoder->scratch, int);
    map_put(decoder->scratch, &decoder->constant_slots, (uint64_t)bits, slot);
    return *slot = -decoder->constants.count;
}

/* Every lane of a scalar is that scalar. */
static int get_value_slot(Decoder *decoder, const Value *value, int lane) {
    const Constant *constant = as_constant(value);
    if (value_is_local(value))
        return decoder->slots[value->id] + (type_is_vector(value->type) ? lane : 0);
    if (constant)
        return get_constant_slot(decoder, constant->lanes ? constant->lanes[lane] : constant->bits);
    return get_constant_slot(
        decoder, value->kind == VALUE_UNDEF ? 0 : symbol_get_address(decoder->interpreter, value));
}

static int get_operand_slot(Decoder *decoder, int operand, int lane) {
    return get_value_slot(decoder, instr_operand(decoder->instr, operand), lane);
}

static int get_result_slot(Decoder *decoder, int lane) {
    return get_value_slot(decoder, &decoder->instr->value, lane);
}

static bool can_be_slot(const Instr *instr) {
    if (instr->opcode != OP_ALLOCA || !type_is_scalar(instr->detail)) return false;
    FOR_EACH_USE (use, &instr->value) {
        bool is_stored = use->user->opcode == OP_STORE && use_get_index(use) == 0;
        if (is_stored || instr_get_accessed_type(use->user) != instr->detail) return false;
    }
    return true;
}

static bool is_variable(const Decoder *decoder, const Value *address) {
    return as_instr(address) && bitset_has(decoder->variables, address->id);
}

static void assign_slots(Decoder *decoder, const Function *function) {
    for (int i = 0; i < function->parameter_count; i++)
        decoder->slots[i] = allocate_slots(decoder, function_parameter(function, i)->type);
    FOR_EACH_BLOCK (block, function)
        FOR_EACH_INSTR (instr, block) {
            if (instr->value.type != &type_void)
                decoder->slots[instr->value.id] = allocate_slots(decoder, instr->value.type);
            if (!decoder->is_observed && can_be_slot(instr))
                bitset_add(decoder->variables, instr->value.id);
        }
}

/* Returns the new step's index. steps.h says how each kind uses the last four arguments. */
static int emit_step(Decoder *decoder, StepKind kind, int result, int a, int b, int64_t number) {
    array_push(decoder->scratch, &decoder->steps,
               (Step){kind, result, a, b, {number}, decoder->instr});
    return decoder->steps.count - 1;
}

static void emit_move(Decoder *decoder, int to, int from) {
    emit_step(decoder, STEP_MOVE, to, from, 0, 0);
}

/* The first of a run of slots that hold the value, which a vector constant does not have. */
static int get_adjacent_slots(Decoder *decoder, const Value *value) {
    if (!type_is_vector(value->type) || value_is_local(value))
        return get_value_slot(decoder, value, 0);
    int first = allocate_slots(decoder, value->type);
    for (int lane = 0; lane < value->type->count; lane++)
        emit_move(decoder, first + lane, get_value_slot(decoder, value, lane));
    return first;
}

/* ---- Control flow ---- */

static StepKind get_jump_step(Predicate predicate) {
    switch (predicate) {
#define X(name)                                                                                    \
    case ICMP_##name: return STEP_JUMP_IF_##name;
        JUMP_STEPS(X)
#undef X
    default: return STEP_JUMP;
    }
}

/* Whether it is a comparison that the branch after it performs itself. */
static bool is_fused(const Decoder *decoder, const Instr *instr) {
    return !decoder->is_observed && instr->opcode == OP_ICMP && instr->next->opcode == OP_BRANCH &&
           value_has_one_use(&instr->value) && instr->value.uses->user == instr->next &&
           !predicate_is_unsigned(instr->predicate) && instr_operand(instr, 0)->type != &type_i1;
}

static void patch_jump_to_block(Decoder *decoder, int jump, const Block *target) {
    array_push(decoder->scratch, &decoder->patches, (Patch){jump, target});
}

static void patch_jump_to_next_step(Decoder *decoder, int jump) {
    decoder->steps.items[jump].number = decoder->steps.count - jump;
}

static bool is_phi_of(const Block *block, const Value *value) {
    return as_opcode(value, OP_PHI) && as_instr(value)->block == block;
}

/* Phis are a parallel copy, so one that another reads is first copied to temporary slots. */
static void emit_phi_moves(Decoder *decoder, Edge edge) {
    IntArray temporaries = {};
    FOR_EACH_PHI (phi, edge.block) {
        const Value *value = instr_operand(phi, edge.index);
        if (!is_phi_of(edge.block, value)) continue;
        int first = allocate_slots(decoder, value->type);
        for (int lane = 0; lane < type_get_lane_count(value->type); lane++) {
            emit_move(decoder, first + lane, get_value_slot(decoder, value, lane));
            array_push(decoder->scratch, &temporaries, first + lane);
        }
    }
    int temporary_index = 0;
    FOR_EACH_PHI (phi, edge.block) {
        const Value *value = instr_operand(phi, edge.index);
        bool has_temporary = is_phi_of(edge.block, value);
        for (int lane = 0; lane < type_get_lane_count(value->type); lane++)
            emit_move(decoder, get_value_slot(decoder, &phi->value, lane),
                      has_temporary ? temporaries.items[temporary_index++]
                                    : get_value_slot(decoder, value, lane));
    }
}

static void emit_edge(Decoder *decoder, int successor, bool is_last) {
    const Block *block = decoder->instr->block;
    Edge edge = block->successors.items[successor];
    emit_phi_moves(decoder, edge);
    if (!is_last || edge.block != block->next)
        patch_jump_to_block(decoder, emit_step(decoder, STEP_JUMP, 0, 0, 0, 0), edge.block);
}

static void emit_edge_if(Decoder *decoder, int successor, Predicate predicate, int a, int b) {
    const Block *target = block_get_successor(decoder->instr->block, successor);
    if (!block_has_phis(target)) {
        patch_jump_to_block(decoder, emit_step(decoder, get_jump_step(predicate), 0, a, b, 0),
                            target);
        return;
    }
    int skip = emit_step(decoder, get_jump_step(predicate_negate(predicate)), 0, a, b, 0);
    emit_edge(decoder, successor, false);
    patch_jump_to_next_step(decoder, skip);
}

static void decode_branch(Decoder *decoder, const Instr *branch) {
    const Instr *test =
        branch->previous && is_fused(decoder, branch->previous) ? branch->previous : nullptr;
    Predicate predicate = test ? test->predicate : ICMP_NE;
    int a = get_value_slot(decoder, instr_operand(test ? test : branch, 0), 0);
    int b = test ? get_value_slot(decoder, instr_operand(test, 1), 0)
                 : get_constant_slot(decoder, false);
    /* The edge to the next block goes last, where it needs no jump. */
    int last = block_get_successor(branch->block, 0) == branch->block->next ? 0 : 1;
    emit_edge_if(decoder, 1 - last, last ? predicate : predicate_negate(predicate), a, b);
    emit_edge(decoder, last, true);
}

/* A jump is a switch without cases. */
static void decode_switch(Decoder *decoder, const Instr *instr) {
    for (int i = 1; i < instr->operand_count; i++) {
        int value = get_operand_slot(decoder, 0, 0);
        emit_edge_if(decoder, i, ICMP_EQ, value, get_operand_slot(decoder, i, 0));
    }
    emit_edge(decoder, 0, true);
}

static void decode_call(Decoder *decoder, const Instr *call) {
    IntArray arguments = {};
    for (int i = 0; i < call_get_argument_count(call); i++)
        for (int lane = 0; lane < type_get_lane_count(instr_operand(call, i)->type); lane++)
            array_push(&decoder->interpreter->arena, &arguments,
                       get_operand_slot(decoder, i, lane));
    int result = call->value.type == &type_void ? allocate_slots(decoder, &type_i64)
                                                : get_result_slot(decoder, 0);
    int step = emit_step(decoder, STEP_CALL, result,
                         get_value_slot(decoder, call_get_target(call), 0), arguments.count, 0);
    decoder->steps.items[step].arguments = arguments.items;
}

static void decode_return(Decoder *decoder, const Instr *instr) {
    const Value *value = instr->operand_count ? instr_operand(instr, 0) : nullptr;
    emit_step(decoder, STEP_RETURN, 0, value ? get_adjacent_slots(decoder, value) : 0, 0,
              value ? type_get_lane_count(value->type) : 0);
}

/* ---- Memory ---- */

static void decode_address(Decoder *decoder, const Instr *address) {
    int result = get_result_slot(decoder, 0), base = get_operand_slot(decoder, 0, 0);
    uint64_t offset = 0;
    for (Subscript subscript = {}; address_next_subscript(address, &subscript);) {
        int64_t index;
        if (match_integer(subscript.index, &index)) {
            offset += (uint64_t)index * (uint64_t)subscript.stride + (uint64_t)subscript.offset;
            continue;
        }
        emit_step(decoder, STEP_INDEX, result, base, get_value_slot(decoder, subscript.index, 0),
                  subscript.stride);
        base = result;
    }
    if (offset || base != result)
        emit_step(decoder, STEP_INDEX, result, base, get_constant_slot(decoder, 1),
                  (int64_t)offset);
}

/* An address may be computed and never used, so its subscripts are checked only at an access. Their
 * slots are unchanged since then, because their definitions dominate the address. */
static void emit_subscript_checks(Decoder *decoder, const Instr *address) {
    if (!address || !(address->flags & FLAG_SUBSCRIPTS_IN_RANGE)) return;
    for (Subscript subscript = {}; address_next_subscript(address, &subscript);) {
        int64_t index;
        bool is_within =
            match_integer(subscript.index, &index) && index >= 0 && index < subscript.extent;
        if (subscript.extent >= 0 && !is_within)
            emit_step(decoder, STEP_CHECK, 0, get_value_slot(decoder, subscript.index, 0), 0,
                      subscript.extent);
    }
}

static StepKind get_access_step(const Type *type, bool is_write) {
    switch (type->kind) {
#define X(name)                                                                                    \
    case TYPE_##name: return is_write ? STEP_STORE_##name : STEP_LOAD_##name;
        ACCESS_STEPS(X)
#undef X
    default: return STEP_UNREACHABLE;
    }
}

static void decode_lane_access(Decoder *decoder, const Instr *instr, int lane) {
    const Type *type = type_get_lane(instr_get_accessed_type(instr));
    bool is_write = instr_may_write(instr), is_masked = opcode_has(instr->opcode, TRAIT_INTRINSIC);
    int data = is_write ? get_operand_slot(decoder, 0, lane) : get_result_slot(decoder, lane);
    int skip = 0;
    if (is_masked) {
        int zero = get_constant_slot(decoder, 0);
        if (!is_write) emit_move(decoder, data, zero);
        skip = emit_step(decoder, STEP_JUMP_IF_EQ, 0,
                         get_operand_slot(decoder, instr->operand_count - 1, lane), zero, 0);
    }
    emit_step(decoder, get_access_step(type, is_write), data,
              get_value_slot(decoder, instr_get_address(instr), 0), data, lane * type->size);
    if (is_masked) patch_jump_to_next_step(decoder, skip);
}

static void decode_access(Decoder *decoder, const Instr *instr) {
    const Value *address = instr_get_address(instr);
    if (is_variable(decoder, address)) {
        const Value *target = instr->opcode == OP_STORE ? address : &instr->value;
        emit_move(decoder, get_value_slot(decoder, target, 0), get_operand_slot(decoder, 0, 0));
        return;
    }
    if (!opcode_has(instr->opcode, TRAIT_INTRINSIC))
        emit_subscript_checks(decoder, as_opcode(address, OP_ADDRESS));
    for (int lane = 0; lane < type_get_lane_count(instr_get_accessed_type(instr)); lane++)
        decode_lane_access(decoder, instr, lane);
}

/* ---- Computations ---- */

static bool are_equal_operations(Operation a, Operation b) {
    return a.opcode == b.opcode && a.predicate == b.predicate && a.result == b.result &&
           a.operand == b.operand;
}

static StepKind get_operation_step(Operation operation) {
    static const Operation SPECIALISED[] = {
#define X(step, opcode, predicate, result, operand)                                                \
    [STEP_##step] = {opcode, predicate, TYPE_##result, TYPE_##operand},
        SPECIALISED_STEPS(X)
#undef X
    };
    for (int kind = 0; kind < COUNT_OF(SPECIALISED); kind++)
        if (are_equal_operations(SPECIALISED[kind], operation)) return (StepKind)kind;
    return STEP_EVALUATE;
}

/* The slot that an extract, insert or shuffle takes a lane of its result from. */
static int get_source_lane_slot(Decoder *decoder, const Instr *instr, int lane) {
    const Constant *selector = as_constant(instr_operand(instr, instr->operand_count - 1));
    int count = type_get_lane_count(instr_operand(instr, 0)->type);
    switch (instr->opcode) {
    case OP_EXTRACT: return get_operand_slot(decoder, 0, (int)selector->bits);
    case OP_INSERT: return get_operand_slot(decoder, lane == selector->bits, lane);
    default:
        return get_operand_slot(decoder, (int)selector->lanes[lane] / count,
                                (int)selector->lanes[lane] % count);
    }
}

static void decode_lane(Decoder *decoder, const Instr *instr, int lane) {
    int result = get_result_slot(decoder, lane);
    if (instr->opcode >= OP_EXTRACT) {
        emit_move(decoder, result, get_source_lane_slot(decoder, instr, lane));
        return;
    }
    int first = get_operand_slot(decoder, 0, lane);
    int last = get_operand_slot(decoder, instr->operand_count - 1, lane);
    if (instr->opcode == OP_SELECT)
        emit_step(decoder, STEP_SELECT, result, get_operand_slot(decoder, 1, lane), last, first);
    else
        emit_step(decoder, get_operation_step(instr_get_operation(instr)), result, first, last, 0);
}

static void decode_computation(Decoder *decoder, const Instr *instr) {
    int lanes = type_get_lane_count(instr->value.type);
    const Value *first = instr_operand(instr, 0);
    if (instr->opcode == OP_BITCAST && type_get_lane_count(first->type) != lanes)
        emit_step(decoder, STEP_REPACK, get_result_slot(decoder, 0),
                  get_adjacent_slots(decoder, first), 0, 0);
    else if (!is_fused(decoder, instr))
        for (int lane = 0; lane < lanes; lane++) decode_lane(decoder, instr, lane);
}

static bool is_observable(const Instr *instr) {
    return instr->opcode != OP_PHI &&
           (!instr->previous || instr->previous->opcode == OP_PHI ||
            opcode_has(instr->opcode, TRAIT_READS | TRAIT_WRITES | TRAIT_TERMINATOR));
}

static void decode_instr(Decoder *decoder, const Instr *instr) {
    decoder->instr = instr;
    if (decoder->is_observed && is_observable(instr)) emit_step(decoder, STEP_OBSERVE, 0, 0, 0, 0);
    switch (instr->opcode) {
    case OP_PHI: break;
    case OP_ADDRESS: decode_address(decoder, instr); break;
    case OP_ALLOCA:
        if (!is_variable(decoder, &instr->value))
            emit_step(decoder, STEP_ALLOCATE, get_result_slot(decoder, 0), 0, 0,
                      instr->detail->size);
        break;
    case OP_LOAD:
    case OP_STORE:
    case OP_MASKED_LOAD:
    case OP_MASKED_STORE: decode_access(decoder, instr); break;
    case OP_MEMSET:
    case OP_MEMCPY:
        emit_step(decoder, instr->opcode == OP_MEMSET ? STEP_MEMSET : STEP_MEMCPY,
                  get_operand_slot(decoder, 2, 0), get_operand_slot(decoder, 0, 0),
                  get_operand_slot(decoder, 1, 0), 0);
        break;
    case OP_CALL: decode_call(decoder, instr); break;
    case OP_BRANCH: decode_branch(decoder, instr); break;
    case OP_JUMP:
    case OP_SWITCH: decode_switch(decoder, instr); break;
    case OP_RETURN: decode_return(decoder, instr); break;
    case OP_UNREACHABLE: emit_step(decoder, STEP_UNREACHABLE, 0, 0, 0, 0); break;
    default: decode_computation(decoder, instr);
    }
}

static const DecodedFunction *finish_function(Decoder *decoder, const Function *function) {
    Arena *arena = &decoder->interpreter->arena;
    FOR_EACH (patch, decoder->patches)
        decoder->steps.items[patch.step].number =
            decoder->block_starts[patch.target->id] - patch.step;
    int count = decoder->constants.count;
    Bits *constants = NEW_ARRAY(arena, Bits, count);
    for (int i = 0; i < count; i++) constants[count - 1 - i] = decoder->constants.items[i];
    size_t step_bytes = sizeof(Step) * (size_t)decoder->steps.count;
    DecodedFunction decoded = {.function = function,
                               .steps = arena_copy(arena, decoder->steps.items, step_bytes),
                               .constants = constants,
                               .constant_count = count,
                               .slot_count = decoder->slot_count};
    if (decoder->is_observed)
        decoded.value_slots =
            arena_copy(arena, decoder->slots, sizeof(int) * (size_t)function->value_count);
    return arena_copy(arena, &decoded, sizeof decoded);
}

const DecodedFunction *function_decode(Interpreter *interpreter, const Function *function) {
    Arena scratch = {};
    const InterpreterObserver *observer = interpreter->options.observer;
    Decoder decoder = {.interpreter = interpreter,
                       .is_observed =
                           observer && (!observer->function || observer->function == function),
                       .scratch = &scratch,
                       .slots = NEW_ARRAY(&scratch, int, function->value_count),
                       .variables = bitset_create(&scratch, function->value_count),
                       .block_starts = NEW_ARRAY(&scratch, int, function->block_count)};
    assign_slots(&decoder, function);
    FOR_EACH_BLOCK (block, function) {
        decoder.block_starts[block->id] = decoder.steps.count;
        FOR_EACH_INSTR (instr, block) decode_instr(&decoder, instr);
    }
    const DecodedFunction *decoded = finish_function(&decoder, function);
    arena_free(&scratch);
    return decoded;
}

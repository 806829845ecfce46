/* After Braun and others, "Simple and Efficient Construction of Static Single Assignment Form",
 * 2013, with worklists for their recursion. Search backwards from the use, put a phi at every join
 * on the way, and then remove the phis that turn out to merge only one value. */
#include "ir/ssa_updater.h"

SsaUpdater ssa_updater_create(Arena *scratch, const Type *type, const char *name) {
    return (SsaUpdater){.arena = scratch, .type = type, .name = name};
}

void ssa_define(SsaUpdater *updater, const Block *block, Value *value) {
    map_put(updater->arena, &updater->at_end, (uint64_t)block->id, value);
}

static Value *get_block_value(const Map *map, const Block *block) {
    return map_get(map, (uint64_t)block->id);
}

static Value *get_replacement(const SsaUpdater *updater, const Value *value) {
    return as_instr(value) ? map_get(&updater->phi_replacements, (uint64_t)value->id) : nullptr;
}

static void set_replacement(SsaUpdater *updater, const Value *phi, Value *replacement) {
    map_put(updater->arena, &updater->phi_replacements, (uint64_t)phi->id, replacement);
}

/* Follows a recorded value past any phis that have since been removed, with path compression. */
static Value *resolve_value(SsaUpdater *updater, Value *value) {
    Value *end = value;
    for (Value *replacement; (replacement = get_replacement(updater, end)) && replacement != end;)
        end = replacement;
    for (Value *next; value != end; value = next) {
        next = get_replacement(updater, value);
        set_replacement(updater, value, end);
    }
    return end;
}

static Value *create_incomplete_phi(SsaUpdater *updater, Block *join) {
    Instr *phi = phi_create(join, updater->type, updater->name);
    set_replacement(updater, &phi->value, &phi->value);
    array_push(updater->arena, &updater->new_phis, phi);
    return &phi->value;
}

/* Walks up through blocks with one predecessor. Each is marked undef on the way, which is also the
 * result if the walk reaches the entry or follows an unreachable cycle. */
static Value *search_from_start(SsaUpdater *updater, Block *start) {
    Value *undef = constant_undef(start->function->module, updater->type);
    Block *block = start;
    Value *value;
    int step_count = 0;
    while (!(value = get_block_value(&updater->at_start, block))) {
        map_put(updater->arena, &updater->at_start, (uint64_t)block->id, undef);
        step_count++;
        if (block->predecessors.count != 1) {
            value = block->predecessors.count ? create_incomplete_phi(updater, block) : undef;
            break;
        }
        block = block_get_only_predecessor(block);
        value = get_block_value(&updater->at_end, block);
        if (value) break;
    }
    for (block = start; step_count > 0; step_count--, block = block_get_only_predecessor(block))
        map_put(updater->arena, &updater->at_start, (uint64_t)block->id, value);
    return resolve_value(updater, value);
}

static void complete_new_phis(SsaUpdater *updater) {
    FOR_EACH (phi, updater->new_phis) {
        for (int i = 0; i < phi->operand_count; i++) {
            Block *predecessor = block_get_predecessor(phi->block, i);
            Value *value = get_block_value(&updater->at_end, predecessor);
            instr_set_operand(phi, i, value ? value : search_from_start(updater, predecessor));
        }
    }
}

/* So far only new phis use new phis, and removing one may make those that use it trivial. */
static void remove_trivial_phis(SsaUpdater *updater) {
    while (updater->new_phis.count) {
        Instr *phi = array_pop(&updater->new_phis);
        Value *only = instr_is_erased(phi) ? nullptr : phi_get_only_value(phi);
        if (!only) continue;
        FOR_EACH_USE (use, &phi->value) array_push(updater->arena, &updater->new_phis, use->user);
        set_replacement(updater, &phi->value, only);
        instr_replace(phi, only);
    }
}

Value *ssa_get_value_at_start(SsaUpdater *updater, Block *block) {
    Value *value = search_from_start(updater, block);
    complete_new_phis(updater);
    remove_trivial_phis(updater);
    return resolve_value(updater, value);
}

void ssa_rewrite_use(SsaUpdater *updater, Use *use) {
    Block *block = use_get_block(use);
    Value *value = get_block_value(&updater->at_end, block);
    const Instr *definition = value ? as_instr(value) : nullptr;
    bool is_defined_later = definition && definition->block == block &&
                            use->user->opcode != OP_PHI &&
                            !instr_comes_before(definition, use->user);
    use_set(use, value && !is_defined_later ? value : ssa_get_value_at_start(updater, block));
}

void ssa_rewrite_uses(SsaUpdater *updater, Value *value) {
    ARRAY(Use *) uses = {}; /* listed first, since new phis add uses that are already correct */
    FOR_EACH_USE (use, value) array_push(updater->arena, &uses, use);
    FOR_EACH (use, uses) ssa_rewrite_use(updater, use);
}

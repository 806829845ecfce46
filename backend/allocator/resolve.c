/* Linear scan, step 4: rewrites the operands with physical registers, and inserts a move wherever a
 * value changes location: between the segments of an interval, around fixed and tied operands, and
 * on edges. Phis become moves on edges too, so this step also destructs SSA form.
 *
 * A spilled value can be stored in two ways: once after each definition, so that its slot is valid
 * throughout its life, or each time that it leaves a register. The first is cheaper for a value
 * that is spilled often, the second for one that changes in a loop and is spilled outside it or on
 * a cold path. Both kinds of store are planned, and only the less frequent kind is emitted. */
#include "backend/allocator/allocation.h"
#include "backend/allocator/parallel_move.h"

typedef enum StoreCondition { ALWAYS, WHEN_DEFINED, WHEN_SPILLED } StoreCondition;

typedef struct PlannedMove {
    Move move;
    StoreCondition condition;
    const Interval *interval;
} PlannedMove;

/* The program point of one parallel move: before an instruction, or else on an edge. */
typedef struct Site {
    MachineBlock *block;
    MachineInstr *before;
    int successor, line;
    int first, end; /* among the planned moves */
    RegisterSet scratch;
    bool is_hoisted; /* it holds the moves of an edge, before the branch */
} Site;

/* An interval that is split before an instruction. */
typedef struct Split {
    const Interval *interval;
    struct Split *next;
} Split;

/* An instruction to remove, once no site uses it as an insertion point. */
typedef struct DeadInstr {
    MachineBlock *block;
    MachineInstr *instr;
} DeadInstr;

typedef struct Resolver {
    const Allocation *allocation;
    Split **splits; /* by instruction number */
    ARRAY(PlannedMove) moves;
    ARRAY(Site) sites;
    ARRAY(DeadInstr) dead_instrs;
    float frequency; /* of the site being planned */
    /* By leader: how much more its WHEN_DEFINED stores run than its WHEN_SPILLED ones. */
    float *store_excess;
} Resolver;

static constexpr float JUMP_COST = 1; /* in moves */

enum { NO_LOCATION = -1 }; /* the location of a spilled constant */

static Location get_slot_location(const Interval *interval) {
    return FIRST_SLOT_LOCATION + interval->slot;
}

static Location get_location_at(const Interval *interval, int position) {
    Register physical = interval->segments.count == 1
                            ? interval->segments.items[0].physical
                            : interval_get_register_at(interval, position);
    if (physical != NO_REGISTER) return physical;
    return interval->is_constant ? NO_LOCATION : get_slot_location(interval);
}

/* ---- Planning ---- */

/* `interval` is the one whose value is read. */
static void plan_move(Resolver *resolver, const Interval *interval, Location to, Location from,
                      int size) {
    if (to == NO_LOCATION) return;
    Move move = {to, from, nullptr, interval->class, size};
    if (from == NO_LOCATION)
        move.constant =
            machine_get_register(resolver->allocation->function, interval->leader)->definition;
    array_push(resolver->allocation->arena, &resolver->moves, (PlannedMove){move, ALWAYS, nullptr});
}

/* Marks the last planned move as a store that is emitted only if its kind is chosen. */
static void mark_conditional_store(Resolver *resolver, const Interval *interval,
                                   StoreCondition condition) {
    array_last(&resolver->moves).condition = condition;
    array_last(&resolver->moves).interval = interval;
    resolver->store_excess[interval->leader] +=
        condition == WHEN_DEFINED ? resolver->frequency : -resolver->frequency;
}

/* Plans a move if `interval` has different locations at `before` and `after`. */
static void plan_continuation(Resolver *resolver, const Interval *interval, int before, int after) {
    Location from = get_location_at(interval, before), to = get_location_at(interval, after);
    if (from == to) return;
    plan_move(resolver, interval, to, from, interval->size);
    if (to >= FIRST_SLOT_LOCATION) mark_conditional_store(resolver, interval, WHEN_SPILLED);
}

/* Where to copy an operand's value from. */
static Location get_source_location(const Interval *source, int position) {
    return source->is_constant ? NO_LOCATION : get_location_at(source, position);
}

/* `interval` takes a new value, which `source` has at `from`. */
static void plan_definition(Resolver *resolver, const Interval *interval, int position,
                            const Interval *source, Location from) {
    Location to = get_location_at(interval, position);
    int size = MIN(interval->size, source->size);
    plan_move(resolver, source, to, from, size);
    if (!interval->is_spilled || interval->is_constant || to >= FIRST_SLOT_LOCATION) return;
    plan_move(resolver, source, get_slot_location(interval), from, size);
    mark_conditional_store(resolver, interval, WHEN_DEFINED);
}

static int get_first_pending_move(const Resolver *resolver) {
    return resolver->sites.count ? array_last(&resolver->sites).end : 0;
}

static void add_site(Resolver *resolver, Site site) {
    site.first = get_first_pending_move(resolver);
    site.end = resolver->moves.count;
    array_push(resolver->allocation->arena, &resolver->sites, site);
}

static void plan_before(Resolver *resolver, MachineBlock *block, MachineInstr *instr) {
    int position = instr->position, planned = resolver->moves.count;
    for (const Split *split = resolver->splits[position / POSITIONS_PER_INSTR]; split;
         split = split->next)
        plan_continuation(resolver, split->interval, position - 1, position);
    FOR_EACH_MACHINE_OPERAND (operand, instr) {
        if (operand->role == ROLE_TIED) {
            const Interval *result = get_interval(resolver->allocation, operand->id);
            const Interval *source = get_interval(resolver->allocation, operand[1].id);
            plan_move(resolver, source, get_location_at(result, position),
                      get_source_location(source, position - 1), MIN(result->size, source->size));
        } else if (operand->fixed != NO_REGISTER && !operand_is_written(operand)) {
            const Interval *source = get_interval(resolver->allocation, operand->id);
            plan_move(resolver, source, operand->fixed, get_source_location(source, position - 1),
                      source->size);
        }
    }
    if (resolver->moves.count > planned)
        add_site(resolver, (Site){block, instr, .line = instr->line, .scratch = instr->clobbers});
}

static void plan_after(Resolver *resolver, MachineBlock *block, MachineInstr *instr) {
    if (instr->effects & EFFECTS_TERMINATOR) return;
    int position = instr->position + AT_AFTER, planned = resolver->moves.count;
    FOR_EACH_MACHINE_OPERAND (operand, instr) {
        if (!operand_is_virtual(operand) || !operand_is_written(operand)) continue;
        const Interval *interval = get_interval(resolver->allocation, operand->id);
        bool is_fixed = operand->fixed != NO_REGISTER;
        if ((!is_fixed && !interval->is_spilled) || !interval_covers(interval, position)) continue;
        plan_definition(resolver, interval, position, interval,
                        is_fixed ? operand->fixed : get_location_at(interval, position));
    }
    if (resolver->moves.count == planned) return;
    RegisterSet scratch = instr->opcode == MACHINE_ENTRY ? ~(RegisterSet)0 : instr->clobbers;
    add_site(resolver, (Site){block, instr->next, .line = instr->line, .scratch = scratch});
}

static RegisterSet get_occupied_register(const Interval *interval, int position) {
    Register physical = interval_get_register_at(interval, position);
    return physical == NO_REGISTER ? 0 : REGISTER_BIT(physical);
}

/* The registers that hold live values at one end of successor edge `index`. */
static RegisterSet get_edge_registers(const Allocation *allocation, const MachineBlock *block,
                                      int index, bool is_at_successor) {
    MachineEdge edge = block->successors.items[index];
    int position = is_at_successor ? edge.block->position : get_span(allocation, block)->to - 1;
    RegisterSet registers = 0;
    FOR_EACH (id, allocation->liveness.live_in[edge.block->id])
        registers |= get_occupied_register(get_interval(allocation, id), position);
    FOR_EACH_MACHINE_PHI (phi, edge.block) {
        const MachineOperand *operand = &phi->operands[is_at_successor ? 0 : 1 + edge.index];
        if (is_at_successor || liveness_counts_use(&allocation->liveness, phi, operand))
            registers |= get_occupied_register(get_interval(allocation, operand->id), position);
    }
    return registers;
}

/* Moves on a branch's edge to a join need a block of their own, and usually a jump. If they are few
 * and overwrite nothing live on the other edge, it is cheaper to execute them before the branch. */
static void hoist_above_branch(const Resolver *resolver, Site *site) {
    MachineBlock *block = site->block;
    const MachineEdge *edge = &block->successors.items[site->successor];
    if (!(block->last->effects & EFFECT_BRANCHES) || edge->block->predecessors.count == 1) return;
    /* The other edge's moves may be there already. */
    if (resolver->sites.count && array_last(&resolver->sites).is_hoisted &&
        array_last(&resolver->sites).block == block)
        return;
    RegisterSet written = 0;
    int count = 0;
    for (int i = get_first_pending_move(resolver); i < resolver->moves.count; i++) {
        const Move *move = &resolver->moves.items[i].move;
        if (move->to == move->from) continue;
        if (move->to >= FIRST_SLOT_LOCATION) return;
        written |= REGISTER_BIT(move->to);
        count++;
    }
    if (!count || (float)count * (1 - edge->probability) > JUMP_COST * edge->probability) return;
    RegisterSet live = machine_get_read_registers(block->last) |
                       machine_get_written_registers(block->last) |
                       get_edge_registers(resolver->allocation, block, !site->successor, false);
    if (written & live) return;
    *site = (Site){block, block->last, .line = block->last->line, .scratch = site->scratch & ~live,
                   .is_hoisted = true};
}

static bool may_move_between(const Interval *interval, int before, int after) {
    return interval->segments.count > 1 && interval->segments.items[1].from <= MAX(before, after) &&
           array_last(&interval->segments).from > MIN(before, after);
}

static void plan_edge(Resolver *resolver, MachineBlock *block, int successor) {
    const Allocation *allocation = resolver->allocation;
    MachineEdge edge = block->successors.items[successor];
    int before = get_span(allocation, block)->to - 1,
        after = get_span(allocation, edge.block)->from;
    resolver->frequency = machine_get_edge_frequency(block, successor);
    FOR_EACH (id, allocation->liveness.live_in[edge.block->id]) {
        const Interval *interval = get_interval(allocation, id);
        if (may_move_between(interval, before, after))
            plan_continuation(resolver, interval, before, after);
    }
    FOR_EACH_MACHINE_PHI (phi, edge.block) {
        const Interval *interval = get_interval(allocation, phi->operands[0].id);
        const MachineOperand *operand = &phi->operands[1 + edge.index];
        const Interval *source = get_interval(allocation, operand->id);
        if (source == interval)
            plan_continuation(resolver, interval, before, after);
        else
            plan_definition(resolver, interval, after, source, get_source_location(source, before));
    }
    if (get_first_pending_move(resolver) == resolver->moves.count) return;
    Site site = {block, nullptr, successor,
                 .scratch = ~get_edge_registers(allocation, block, successor, true)};
    hoist_above_branch(resolver, &site);
    add_site(resolver, site);
}

/* A segment that starts with a block, or with a range, needs no move from the previous one. */
static void find_splits(Resolver *resolver) {
    const Allocation *allocation = resolver->allocation;
    resolver->splits = NEW_ARRAY(allocation->arena, Split *, allocation->end / POSITIONS_PER_INSTR);
    for (Register id = FIRST_VIRTUAL_REGISTER; id < allocation->function->registers.count; id++) {
        const Interval *interval = &allocation->intervals[id];
        for (int i = 1; i < interval->segments.count; i++) {
            int position = interval->segments.items[i].from;
            int range = interval_find_range(interval, position);
            if (range == interval->ranges.count || interval->ranges.items[range].from >= position)
                continue;
            Split **list = &resolver->splits[position / POSITIONS_PER_INSTR];
            Split *split = NEW(allocation->arena, Split);
            *split = (Split){interval, *list};
            *list = split;
        }
    }
}

/* ---- Rewriting ---- */

static void rewrite_operands(const Allocation *allocation, MachineInstr *instr) {
    /* Backwards, so that operands 0 and 1 are still virtual when a later one needs them. */
    for (int i = instr->operand_count - 1; i >= 0; i--) {
        MachineOperand *operand = &instr->operands[i];
        if (!operand_is_virtual(operand)) continue;
        if (operand->fixed != NO_REGISTER) {
            operand->id = operand->fixed;
            continue;
        }
        Register id = operand_reads_tied(instr, operand) ? instr->operands[0].id : operand->id;
        Location location = get_location_at(get_interval(allocation, id),
                                            instr->position + (operand->role == ROLE_DEFINE));
        if (location >= FIRST_SLOT_LOCATION)
            *operand = operand_slot(location - FIRST_SLOT_LOCATION, 0);
        else
            operand->id = location;
    }
}

static void plan_block(Resolver *resolver, MachineBlock *block) {
    resolver->frequency = block->frequency;
    FOR_EACH_MACHINE_INSTR (instr, block) {
        if (instr->opcode != MACHINE_PHI) {
            plan_before(resolver, block, instr);
            plan_after(resolver, block, instr);
            rewrite_operands(resolver->allocation, instr);
        }
        /* Phis become moves, and a spilled constant is rematerialised at its uses. */
        if (instr->opcode == MACHINE_PHI ||
            (instr->operand_count && instr->operands[0].kind == OPERAND_REGISTER &&
             instr->operands[0].id == NO_LOCATION))
            array_push(resolver->allocation->arena, &resolver->dead_instrs,
                       (DeadInstr){block, instr});
    }
}

static MachineBuilder get_site_builder(MachineFunction *function, const Site *site) {
    if (site->before) return (MachineBuilder){function, site->block, site->before, site->line};
    return machine_builder_on_edge(function, site->block, site->successor);
}

static bool is_move_selected(const Resolver *resolver, const PlannedMove *planned) {
    if (planned->condition == ALWAYS) return true;
    bool is_stored_when_defined = resolver->store_excess[planned->interval->leader] <= 0;
    return is_stored_when_defined == (planned->condition == WHEN_DEFINED);
}

static void emit_sites(const Resolver *resolver) {
    const Allocation *allocation = resolver->allocation;
    MoveEmitter *emitter = move_emitter_create(allocation->function, allocation->allocatable);
    ARRAY(Move) moves = {};
    FOR_EACH (site, resolver->sites) {
        bool has_effect = false;
        moves.count = 0;
        for (int i = site.first; i < site.end; i++) {
            const PlannedMove *planned = &resolver->moves.items[i];
            if (!is_move_selected(resolver, planned)) continue;
            array_push(allocation->arena, &moves, planned->move);
            has_effect |= planned->move.from != planned->move.to;
        }
        if (!has_effect) continue;
        MachineBuilder builder = get_site_builder(allocation->function, &site);
        /* Outside loops, writing any callee-saved register could defeat shrink-wrapping. */
        RegisterSet avoided = site.block->loop ? allocation->unused_callee_saved
                                               : allocation->function->target->callee_saved;
        moves_emit(emitter, &builder, moves.items, moves.count, site.scratch & ~avoided);
    }
}

void resolve_allocation(Allocation *allocation) {
    MachineFunction *function = allocation->function;
    Resolver resolver = {.allocation = allocation};
    resolver.store_excess = NEW_ARRAY(allocation->arena, float, function->registers.count);
    find_splits(&resolver);
    FOR_EACH_MACHINE_BLOCK (block, function) plan_block(&resolver, block);
    FOR_EACH_MACHINE_BLOCK (block, function)
        for (int i = 0; i < block->successors.count; i++) plan_edge(&resolver, block, i);
    emit_sites(&resolver);
    FOR_EACH (dead, resolver.dead_instrs) machine_remove(dead.block, dead.instr);
}

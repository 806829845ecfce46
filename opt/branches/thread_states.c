/* Jump threading across a back edge, for a loop that implements a finite automaton. Each state gets
 * a copy of the body in which it is a constant, and each transition jumps to the next state's copy.
 *
 *     while (more()) {                                word:   while (more())
 *         if (state == WORD) {                =>                  if (ends()) goto number;
 *             if (ends()) state = NUMBER;             number: while (more())
 *         } else if (state == NUMBER) ...                         ...
 *     }
 *
 * Every path executes the instructions that it did before, except tests of the state. The original
 * header remains as a dispatcher, and the original body handles any state without a copy.
 *
 * The copies are ordered, with the initial state first. A transition to an earlier copy goes
 * through the dispatcher, so the graph stays reducible. If all of those lead to the initial state,
 * constant propagation removes the dispatcher. (Mueller and Whalley, "Avoiding Conditional Branches
 * by Code Replication", 1995.) */
#include "ir/cfg.h"
#include "opt/analysis/control/automaton.h"
#include "opt/utilities/loop_driver.h"

enum { MAX_COPIED_INSTRS = 4000, MAX_FUNCTION_SIZE = 8000 };

/* The tail is the part of the loop from the definition of the next state to the latch. */
static bool is_in_tail(const Automaton *automaton, const Block *block) {
    return block_dominates(automaton->loop->forest->dominators, automaton->next_state->block,
                           block);
}

/* Most of these instructions are unreachable in their copy, and do not outlive the pass. */
static int64_t count_copied_instrs(const Automaton *automaton) {
    int64_t instr_count = 0;
    FOR_EACH (block, automaton->loop->blocks) {
        int copy_count = is_in_tail(automaton, block) ? automaton->state_count + 2 : 1;
        FOR_EACH_INSTR (instr, block)
            if (instr->opcode != OP_PHI) instr_count += copy_count;
    }
    return instr_count * automaton->state_count;
}

/* The part of the loop that is copied for each state. */
typedef struct Body {
    BlockArray blocks;  /* the entry is first */
    BlockArray tail;    /* the original one */
    Block *latch;       /* of `tail` */
    BlockArray latches; /* of the copies of `tail` */
} Body;

/* Gives the edges on which the next state is `value` their own copy of the tail. */
static void copy_tail(Arena *scratch, const Automaton *automaton, const Value *value, Body *body) {
    Block *join = automaton->next_state->block;
    EdgeArray edges = {};
    FOR_EACH (edge, join->predecessors)
        if (instr_operand(automaton->next_state, edge_index) == value)
            array_push(scratch, &edges, edge);
    if (!edges.count) return;
    Block *entry = block_split_predecessors(scratch, edges, join->name);
    Cloner cloner = cloner_create(scratch, join->function);
    FOR_EACH_PHI (phi, join) cloner_substitute(&cloner, &phi->value, phi_get_incoming(phi, entry));
    clone_blocks(&cloner, body->tail, entry);
    block_set_successor(entry, 0, cloner_get_block(&cloner, join));
    array_push(scratch, &body->blocks, entry);
    FOR_EACH (block, body->tail)
        array_push(scratch, &body->blocks, cloner_get_block(&cloner, block));
    array_push(scratch, &body->latches, cloner_get_block(&cloner, body->latch));
}

typedef struct StateCopy {
    Cloner cloner; /* it maps the header's phis to those of `header`, and the state to a constant */
    Block *header;
} StateCopy;

/* Gives the phis of copy->header their operands from `source`: those that it passes to the
 * dispatcher, or if it is the dispatcher, its phis. */
static void pass_variables(const Automaton *automaton, const StateCopy *copy, const Block *source) {
    const Block *dispatcher = automaton->loop->header;
    FOR_EACH_PHI (phi, dispatcher)
        if (phi != automaton->state)
            phi_set_incoming(as_instr(cloner_get_value(&copy->cloner, &phi->value)), source,
                             source == dispatcher ? &phi->value : phi_get_incoming(phi, source));
}

/* Copies `body` for the state `value`, as a new case of the dispatcher. */
static StateCopy copy_body(Arena *scratch, const Automaton *automaton, BlockArray body,
                           Value *value) {
    Block *dispatcher = automaton->loop->header;
    StateCopy copy = {cloner_create(scratch, dispatcher->function),
                      block_create(dispatcher->function, "state", dispatcher)};
    FOR_EACH_PHI (phi, dispatcher)
        cloner_substitute(&copy.cloner, &phi->value,
                          phi == automaton->state
                              ? value
                              : &phi_create(copy.header, phi->value.type, phi->value.name)->value);
    clone_blocks(&copy.cloner, body, copy.header);
    Builder builder = builder_at_end(copy.header);
    builder.line = dispatcher->last->line;
    build_jump(&builder, cloner_get_block(&copy.cloner, body.items[0]));
    switch_add_case(dispatcher->last, value, copy.header);
    pass_variables(automaton, &copy, dispatcher);
    return copy;
}

/* Redirects the back edge of `latch` to `target`. */
static void bypass_dispatcher(const Automaton *automaton, Block *latch, const StateCopy *target) {
    Block *dispatcher = automaton->loop->header;
    Block *edge =
        block_split_edge(latch, block_get_successor_index(latch, dispatcher), "transition");
    block_add_branch(edge, constant_bool(dispatcher->function->module, true), target->header);
    pass_variables(automaton, target, edge);
    block_keep_successor(edge, 0);
}

/* Leaves the phis and a switch in the header, and returns the rest of the loop. */
static Body create_dispatcher(Arena *scratch, const Automaton *automaton) {
    Block *header = automaton->loop->header;
    Instr *first = header->first;
    while (first->opcode == OP_PHI) first = first->next;
    Body body = {.latch = loop_get_latch(automaton->loop)};
    FOR_EACH (block, automaton->loop->blocks) {
        array_push(scratch, &body.blocks, block);
        if (is_in_tail(automaton, block)) array_push(scratch, &body.tail, block);
    }
    body.blocks.items[0] = block_split_before(first, header->name);
    Builder builder = builder_at_end(header);
    builder.line = first->line;
    instr_erase(header->last);
    build_switch(&builder, &automaton->state->value, body.blocks.items[0]);
    return body;
}

static void thread_automaton(Arena *scratch, const Automaton *automaton) {
    Body body = create_dispatcher(scratch, automaton);
    copy_tail(scratch, automaton, &automaton->state->value, &body);
    for (int i = 0; i < automaton->state_count; i++)
        copy_tail(scratch, automaton, automaton->states[i], &body);
    StateCopy copies[MAX_AUTOMATON_STATES];
    for (int i = 0; i < automaton->state_count; i++)
        copies[i] = copy_body(scratch, automaton, body.blocks, automaton->states[i]);
    for (int i = 0; i < automaton->state_count; i++) {
        FOR_EACH (original, body.latches) {
            Block *source = cloner_get_block(&copies[i].cloner, original);
            int target =
                automaton_find_state(automaton, phi_get_incoming(automaton->state, source));
            if (target >= i) bypass_dispatcher(automaton, source, &copies[target]);
        }
    }
}

static bool find_automaton(const Loop *loop, Automaton *automaton) {
    FOR_EACH_PHI (phi, loop->header)
        if (loop_match_automaton(loop, phi, automaton)) return true;
    return false;
}

static bool thread_loop(ScalarEvolution *scev, Loop *loop) {
    Function *function = loop->header->function;
    Automaton automaton;
    if (function->instr_count > MAX_FUNCTION_SIZE || !find_automaton(loop, &automaton) ||
        count_copied_instrs(&automaton) > MAX_COPIED_INSTRS || loop_is_negligible(scev, loop))
        return false;
    REMARK(scev->context, loop_get_location(loop), "loop copied for each of %d states",
           automaton.state_count);
    thread_automaton(scev->arena, &automaton);
    function_remove_unreachable_blocks(function);
    return true;
}

static bool has_automaton(Function *function) {
    LoopArray loops = function_get_loops(function)->loops;
    FOR_EACH (loop, loops)
        if (find_automaton(loop, &(Automaton){})) return true;
    return false;
}

/* Few functions have an automaton, so the others are not converted to LCSSA form. */
void thread_states(PassContext *context, Function *function) {
    if (!function->entry->next || !has_automaton(function)) return;
    pass_require_form(context, function, FORM_LCSSA);
    transform_loops(context, function, 1, thread_loop);
    pass_run_nested(context, "sccp", function);
    pass_run_nested(context, "cleanup", function);
}

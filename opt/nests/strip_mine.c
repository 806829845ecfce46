/* The loop over the strips carries the original loop's variables from each strip to the next. */
#include "opt/nests/strip_mine.h"

#include "ir/cfg.h"
#include "opt/analysis/match.h"
#include "opt/utilities/expander.h"

static Value *create_exit_phi(Block *exit, Value *value) {
    Instr *phi = phi_create(exit, value->type, value->name);
    instr_set_operand(phi, 0, value);
    return &phi->value;
}

/* A variable with an invariant step is advanced by a whole strip, so that it stays affine. */
static void carry_variables(const CountedLoop *counted, Block *header, Block *latch, int width) {
    const Loop *loop = counted->loop;
    Block *entry = block_get_predecessor(header, block_get_predecessor(header, 0) == latch);
    Builder builder = builder_before(latch->last);
    FOR_EACH_PHI (phi, loop->header) {
        Value *next = phi_get_incoming(phi, counted->latch);
        Value *step = match_other_operand(next, OP_ADD, &phi->value);
        Instr *outer = phi_create(header, phi->value.type, phi->value.name);
        next = step && loop_is_invariant(loop, step)
                   ? build_binary(&builder, OP_ADD, &outer->value,
                                  build_with_integer(&builder, OP_MUL, step, width))
                   : create_exit_phi(latch, next);
        phi_set_incoming(outer, entry, phi_get_incoming(phi, header));
        phi_set_incoming(outer, latch, next);
        phi_set_incoming(phi, header, &outer->value);
    }
}

Instr *loop_strip_mine(const CountedLoop *counted, Value *trip_count, int width) {
    ASSERT(counted->has_one_exit && trip_count->type == &type_i32 && width > 0);
    const Loop *loop = counted->loop;
    Module *module = loop->header->function->module;
    Block *entry = loop_get_preheader(loop), *header = block_split_edge(entry, 0, "strip");
    int exit_index = block_get_successor_index(counted->latch, counted->exit);
    Block *latch = block_split_edge(counted->latch, exit_index, "strip.end");
    loop_add_block(loop->parent, header);
    loop_add_block(loop->parent, latch);
    FOR_EACH_PHI (phi, counted->exit)
        phi_set_incoming(phi, latch, create_exit_phi(latch, phi_get_incoming(phi, latch)));
    Instr *branch = block_add_branch(latch, constant_bool(module, true), header);
    carry_variables(counted, header, latch, width);

    /* The trip count is at least 1. Making that explicit lets later passes count the strips. */
    Builder builder = builder_before(entry->last);
    Instr *remaining = phi_create(header, &type_i32, "remaining");
    phi_set_incoming(remaining, entry, build_with_integer(&builder, OP_SMAX, trip_count, 1));
    builder = builder_before(branch);
    Value *next_remaining = build_with_integer(&builder, OP_ADD, &remaining->value, -width);
    phi_set_incoming(remaining, latch, next_remaining);
    instr_set_operand(branch, 0,
                      build_compare(&builder, ICMP_SGT, next_remaining, constant_i32(module, 0)));

    builder = builder_before(header->last);
    int64_t total;
    Value *count = match_integer(trip_count, &total) && total % width == 0
                       ? constant_i32(module, width)
                       : build_with_integer(&builder, OP_SMIN, &remaining->value, width);
    Instr *lane = loop_add_variable(loop, constant_i32(module, 0), constant_i32(module, 1), "lane");
    if (exit_index == 0) block_swap_successors(counted->latch);
    builder = builder_before(counted->latch->last);
    instr_set_operand(
        counted->latch->last, 0,
        build_compare(&builder, ICMP_SLT, phi_get_incoming(lane, counted->latch), count));
    return lane;
}

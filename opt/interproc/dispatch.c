/*     r = f(x);    =>    if (a && b) r = special(x); else r = f(x); */
#include "opt/interproc/dispatch.h"

#include "ir/cfg.h"
#include "ir/cloner.h"

void call_add_dispatch(Arena *scratch, Instr *call, ValueArray conditions, Function *special) {
    Builder builder = builder_before(call);
    Block *before = call->block, *after = block_split_before(call->next, "call.end");
    Block *general = block_split_before(call, "call");
    builder_enter(&builder, block_create(before->function, "call.special", general));
    block_add_branch(before, conditions.items[0], builder.block);
    for (int i = 1; i < conditions.count; i++) {
        Block *next = block_create(before->function, "call.special", builder.block);
        build_branch(&builder, conditions.items[i], next, general)->flags |= FLAG_LIKELY;
        builder_enter(&builder, next);
    }
    Cloner cloner = cloner_create(scratch, before->function);
    Value *copy = clone_instr(&cloner, &builder, call);
    instr_set_operand(as_instr(copy), call_get_argument_count(call), &special->value);
    build_jump(&builder, after);
    if (value_is_unused(&call->value)) return;
    Instr *result = phi_create(after, call->value.type, call->value.name);
    value_replace_uses(&call->value, &result->value);
    phi_set_incoming(result, general, &call->value);
    phi_set_incoming(result, builder.block, copy);
}

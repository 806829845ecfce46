/* Measures, clones and inlines functions. The passes decide whether that is profitable. */
#include "opt/utilities/inliner.h"

#include "ir/analysis/loops.h"
#include "ir/cfg.h"
#include "ir/cloner.h"
#include "support/fatal.h"

static int instr_get_size(const Instr *instr) {
    switch (instr->opcode) {
    case OP_PHI:
    case OP_ALLOCA:
    case OP_JUMP:
    case OP_BRANCH: /* fused with its comparison */
    case OP_RETURN: return 0;
    case OP_CALL: return instr->operand_count + 2;
    case OP_SWITCH: return instr->operand_count;
    default: return 1;
    }
}

int block_get_size(const Block *block) {
    int size = 0;
    FOR_EACH_INSTR (instr, block) size += instr_get_size(instr);
    return size;
}

int function_get_size(const Function *function) {
    int size = 0;
    FOR_EACH_BLOCK (block, function) size += block_get_size(block);
    return size;
}

int64_t function_get_frame_bytes(const Function *function) {
    int64_t bytes = 0;
    FOR_EACH_INSTR (instr, function->entry)
        if (instr->opcode == OP_ALLOCA) bytes += MIN(instr->detail->size, INT32_MAX);
    return bytes;
}

bool function_has_loop_nest(Function *function) {
    FOR_EACH (loop, function_get_loops(function)->roots)
        if (loop->children.count) return true;
    return false;
}

static BlockArray list_blocks(Arena *scratch, const Function *function) {
    BlockArray blocks = {};
    FOR_EACH_BLOCK (block, function) array_push(scratch, &blocks, block);
    return blocks;
}

Function *function_create_like(Arena *scratch, const Function *model, const char *suffix,
                               const Type *signature) {
    const char *name = arena_format(scratch, "%s.%s", model->value.name, suffix);
    Function *function = function_create(model->module, name, signature, LINKAGE_INTERNAL);
    function->line = model->line;
    function->attributes = model->attributes;
    function->alignment = model->alignment;
    if (signature != model->signature) return function;
    for (int i = 0; i < function->parameter_count; i++)
        function_parameter(function, i)->name = function_parameter(model, i)->name;
    return function;
}

Function *function_clone(Arena *scratch, Function *original, const char *suffix) {
    ArenaMark mark = arena_mark(scratch);
    Function *copy = function_create_like(scratch, original, suffix, original->signature);
    Cloner cloner = cloner_create(scratch, copy);
    for (int i = 0; i < copy->parameter_count; i++)
        cloner_substitute(&cloner, function_parameter(original, i), function_parameter(copy, i));
    clone_blocks(&cloner, list_blocks(scratch, original), nullptr);
    arena_release(scratch, mark);
    return copy;
}

/* Parameters become the arguments, and allocas go to the caller's entry. */
static Cloner create_call_cloner(Arena *scratch, Instr *call, const Function *body) {
    Cloner cloner = cloner_create(scratch, call->block->function);
    for (int i = 0; i < body->parameter_count; i++)
        cloner_substitute(&cloner, function_parameter(body, i), instr_operand(call, i));
    Builder builder = builder_before(call);
    call->block->function->attributes |= body->attributes & FRAME_ATTRIBUTES;
    FOR_EACH_INSTR (instr, body->entry) {
        if (instr->opcode != OP_ALLOCA) continue;
        Value *copy = build_alloca(&builder, instr->detail, instr->value.name);
        alloca_raise_alignment(as_instr(copy), alloca_get_alignment(instr));
        cloner_substitute(&cloner, &instr->value, copy);
    }
    return cloner;
}

static void inline_straight_line(Cloner *cloner, Instr *call, const Block *body) {
    Builder builder = builder_before(call);
    FOR_EACH_INSTR (instr, body)
        if (instr->opcode != OP_ALLOCA && instr != body->last) clone_instr(cloner, &builder, instr);
    if (body->last->operand_count)
        value_replace_uses(&call->value, cloner_get_value(cloner, instr_operand(body->last, 0)));
    instr_erase(call);
}

static void replace_return(Block *block, Block *after, Instr *result) {
    Instr *exit = block->last;
    Value *value = result ? instr_operand(exit, 0) : nullptr;
    Builder builder = builder_at_end(block);
    instr_erase(exit);
    build_jump(&builder, after);
    if (result) phi_set_incoming(result, block, value);
}

/* The blocks that are built around a call:
 *
 *     before: ...                    before: ...; jump entry
 *             r = call       =>      (the copies, which lead to `fallback` or to `after`)
 *             ...                    fallback: call; jump after
 *                                    after:  r = phi ... */
static void inline_region(Cloner *cloner, Instr *call, BlockArray blocks) {
    Block *before = call->block, *after = block_split_before(call->next, "call.end");
    Block *fallback = block_split_before(call, "call");
    Instr *result = nullptr;
    if (!value_is_unused(&call->value)) {
        result = phi_create(after, call->value.type, call->value.name);
        value_replace_uses(&call->value, &result->value);
        phi_set_incoming(result, fallback, &call->value);
    }
    int first_copy_id = cloner->function->block_count;
    clone_blocks(cloner, blocks, before);
    block_set_successor(before, 0, cloner_get_block(cloner, blocks.items[0]));
    FOR_EACH (original, blocks) {
        Block *copy = cloner_get_block(cloner, original);
        for (int i = 0; i < copy->successors.count; i++) {
            const Block *target = block_get_successor(copy, i);
            if (target->function != cloner->function || target->id < first_copy_id)
                block_set_successor(copy, i, fallback);
        }
        if (copy->last->opcode == OP_RETURN) replace_return(copy, after, result);
    }
    if (!fallback->predecessors.count) block_erase(fallback);
}

void inline_blocks(Arena *scratch, Instr *call, BlockArray blocks) {
    ArenaMark mark = arena_mark(scratch);
    const Block *entry = blocks.items[0];
    ASSERT(entry == entry->function->entry && entry->function != call->block->function);
    Cloner cloner = create_call_cloner(scratch, call, entry->function);
    if (entry->last->opcode == OP_RETURN)
        inline_straight_line(&cloner, call, entry);
    else
        inline_region(&cloner, call, blocks);
    arena_release(scratch, mark);
}

void inline_call(Arena *scratch, Instr *call, Function *body) {
    ArenaMark mark = arena_mark(scratch);
    inline_blocks(scratch, call, list_blocks(scratch, body));
    arena_release(scratch, mark);
}

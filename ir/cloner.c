/* Code is copied in three steps: instructions without their operands, then the operands, and then
 * the edges with their phi operands. */
#include "ir/cloner.h"

#include "ir/fold.h"
#include "support/fatal.h"

Cloner cloner_create(Arena *scratch, Function *function) {
    return (Cloner){.arena = scratch, .function = function};
}

void cloner_substitute(Cloner *cloner, const Value *original, Value *replacement) {
    map_put(cloner->arena, &cloner->values, value_get_key(original), replacement);
}

Value *cloner_get_value(const Cloner *cloner, Value *original) {
    Value *copy = map_get(&cloner->values, value_get_key(original));
    return copy ? copy : original;
}

Block *cloner_get_block(const Cloner *cloner, Block *original) {
    Block *copy = map_get(&cloner->blocks, (uint64_t)original->id);
    return copy ? copy : original;
}

/* Everything but the operands. A phi gains those as edges are added to its block. */
static Instr *copy_without_operands(const Cloner *cloner, const Instr *original) {
    int operand_count = original->opcode == OP_PHI ? 0 : original->operand_count;
    Instr *copy =
        instr_create(cloner->function, original->opcode, original->value.type, operand_count);
    copy->value.name = original->value.name;
    copy->predicate = original->predicate;
    copy->flags = original->flags;
    copy->alignment_log2 = original->alignment_log2;
    copy->line = original->line;
    copy->detail = original->detail;
    return copy;
}

static void copy_operands(const Cloner *cloner, const Instr *original, Instr *copy) {
    for (int i = 0; i < original->operand_count; i++)
        instr_set_operand(copy, i, cloner_get_value(cloner, instr_operand(original, i)));
}

Value *clone_instr(Cloner *cloner, Builder *builder, const Instr *original) {
    ASSERT(original->opcode != OP_PHI && !instr_is_terminator(original));
    Instr *copy = copy_without_operands(cloner, original);
    instr_insert(copy, builder->block, builder->before);
    copy_operands(cloner, original, copy);
    Value *folded = fold_instr(copy);
    if (folded) instr_erase(copy);
    Value *result = folded ? folded : &copy->value;
    cloner_substitute(cloner, &original->value, result);
    return result;
}

typedef struct Copy {
    const Instr *original;
    Instr *copy;
} Copy;

typedef ARRAY(Copy) CopyArray;

static void copy_block_instrs(Cloner *cloner, const Block *original, Block *block,
                              CopyArray *copies) {
    FOR_EACH_INSTR (instr, original) {
        if (map_get(&cloner->values, value_get_key(&instr->value))) continue;
        Instr *copy = copy_without_operands(cloner, instr);
        instr_insert(copy, block, nullptr);
        if (copy->value.type != &type_void) cloner_substitute(cloner, &instr->value, &copy->value);
        array_push(cloner->arena, copies, (Copy){instr, copy});
    }
}

static void copy_edges(const Cloner *cloner, Block *original) {
    Block *block = cloner_get_block(cloner, original);
    FOR_EACH (edge, original->successors) {
        Block *target = cloner_get_block(cloner, edge.block);
        block_add_successor(block, target);
        FOR_EACH_PHI (phi, edge.block) {
            bool leaves_region = target == edge.block;
            Instr *receiver = leaves_region ? phi : as_instr(cloner_get_value(cloner, &phi->value));
            if (!receiver || receiver->block != target) continue; /* it had a substitute */
            instr_set_operand(receiver, target->predecessors.count - 1,
                              cloner_get_value(cloner, instr_operand(phi, edge.index)));
        }
    }
    block->profile = original->profile;
}

/* An operand may be defined in a later block, so operands are set after all blocks are copied. */
void clone_blocks(Cloner *cloner, BlockArray region, Block *after) {
    CopyArray copies = {};
    FOR_EACH (original, region) {
        after = block_create(cloner->function, original->name, after);
        map_put(cloner->arena, &cloner->blocks, (uint64_t)original->id, after);
        copy_block_instrs(cloner, original, after, &copies);
    }
    FOR_EACH (pair, copies)
        if (pair.copy->opcode != OP_PHI) copy_operands(cloner, pair.original, pair.copy);
    FOR_EACH (original, region) copy_edges(cloner, original);
}

/* A depth-first search from the entry, bounded in depth and size, classifies blocks as tests and
 * exits. */
#include "opt/interproc/early_exit.h"

#include "ir/analysis/loops.h"
#include "ir/cfg.h"
#include "opt/utilities/inliner.h"

enum { MAX_SIZE = 28, MAX_DEPTH = 8 };

typedef enum Role { ROLE_UNVISITED, ROLE_NONE, ROLE_TEST, ROLE_EXIT } Role;

typedef struct Finder {
    Arena *scratch;
    Role *roles; /* by block id */
    BlockArray blocks;
    int size;
} Finder;

/* `may_store` holds in an exit. A copy cannot refer to the function's allocas. */
static bool can_copy_block(const Block *block, bool may_store) {
    FOR_EACH_INSTR (instr, block) {
        if (instr_may_write(instr) && !(may_store && instr->opcode == OP_STORE)) return false;
        FOR_EACH_OPERAND (operand, instr)
            if (as_opcode(operand->value, OP_ALLOCA)) return false;
    }
    return true;
}

/* The size of all paths from `block` to a return; above MAX_SIZE if there is a cycle. */
static int get_size_to_return(const Block *block, int depth) {
    if (depth > MAX_DEPTH / 2 || block->successors.count > 2 || !can_copy_block(block, true))
        return MAX_SIZE + 1;
    int size = block_get_size(block);
    FOR_EACH_SUCCESSOR (successor, block)
        if (size <= MAX_SIZE) size += get_size_to_return(successor, depth + 1);
    return size;
}

static void add_block(Finder *finder, Block *block, Role role) {
    finder->roles[block->id] = role;
    array_push(finder->scratch, &finder->blocks, block);
}

static void add_exit(Finder *finder, Block *block) {
    if (finder->roles[block->id] == ROLE_EXIT) return;
    FOR_EACH_SUCCESSOR (successor, block) add_exit(finder, successor);
    add_block(finder, block, ROLE_EXIT);
}

/* The first test of a loop may be the base case of what was a tail recursion. */
static bool can_be_test(Block *block) {
    const Loop *loop = block_get_loop(function_get_loops(block->function), block);
    return (!loop || loop->header == block) && block->successors.count <= 2 &&
           can_copy_block(block, false);
}

/* Returns whether the block is an exit, or a test that leads to one. */
static bool classify_block(Finder *finder, Block *block, int depth) {
    if (finder->roles[block->id] != ROLE_UNVISITED) return finder->roles[block->id] != ROLE_NONE;
    int exit_size = get_size_to_return(block, 0);
    if (finder->size + exit_size <= MAX_SIZE) {
        finder->size += exit_size;
        add_exit(finder, block);
        return true;
    }
    finder->roles[block->id] = ROLE_NONE;
    if (depth > MAX_DEPTH || !can_be_test(block)) return false;
    if (finder->size + block_get_size(block) > MAX_SIZE) return false;
    finder->size += block_get_size(block);
    bool leads_to_exit = false;
    FOR_EACH_SUCCESSOR (successor, block)
        leads_to_exit |= classify_block(finder, successor, depth + 1);
    if (leads_to_exit)
        add_block(finder, block, ROLE_TEST);
    else
        finder->size -= block_get_size(block);
    return leads_to_exit;
}

static Finder find_early_exits(Arena *scratch, Function *function) {
    Finder finder = {.scratch = scratch, .roles = NEW_ARRAY(scratch, Role, function->block_count)};
    classify_block(&finder, function->entry, 0);
    for (int i = 0, j = finder.blocks.count - 1; i < j; i++, j--) { /* reverse the postorder */
        Block *block = finder.blocks.items[i];
        finder.blocks.items[i] = finder.blocks.items[j];
        finder.blocks.items[j] = block;
    }
    return finder;
}

BlockArray function_find_early_exits(Arena *scratch, Function *function) {
    return find_early_exits(scratch, function).blocks;
}

/* A test that can also be reached later, for example by a back edge, must stay. */
void function_remove_early_exits(Arena *scratch, Function *function) {
    Finder finder = find_early_exits(scratch, function);
    bool *is_only_early = NEW_ARRAY(scratch, bool, function->block_count);
    FOR_EACH (block, finder.blocks) {
        bool is_early = finder.roles[block->id] == ROLE_TEST;
        FOR_EACH_PREDECESSOR (predecessor, block) is_early &= is_only_early[predecessor->id];
        is_only_early[block->id] = is_early;
        for (int i = 0; is_early && block->successors.count == 2 && i < 2; i++)
            if (finder.roles[block_get_successor(block, i)->id] == ROLE_EXIT)
                block_keep_successor(block, 1 - i);
    }
}

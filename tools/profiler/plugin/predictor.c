/* A tournament of a bimodal and a global-history predictor (McFarling, "Combining Branch
 * Predictors", 1993), and a table of indirect targets indexed by history. Returns always predict.
 */
#include "model.h"

enum { BIMODAL_SIZE = 4096, GLOBAL_BITS = 14, TARGET_BITS = 10 };

static uint64_t history, targets[1 << TARGET_BITS];
static uint8_t bimodal[BIMODAL_SIZE], global[1 << GLOBAL_BITS], prefers_global[BIMODAL_SIZE];

static uint64_t hash_to_bits(uint64_t key, int bit_count) {
    return key * 0x9e3779b97f4a7c15u >> (64 - bit_count);
}

/* Each counter has two bits, and saturates. */
static void train_counter(uint8_t *counter, bool increments) {
    if (increments && *counter < 3) ++*counter;
    if (!increments && *counter > 0) --*counter;
}

static bool predict_direction(uint64_t address, bool is_taken) {
    uint8_t *by_address = &bimodal[address / 2 % BIMODAL_SIZE];
    uint8_t *chooser = &prefers_global[address / 2 % BIMODAL_SIZE];
    uint8_t *by_history = &global[hash_to_bits((history & 0xffffff) ^ address << 24, GLOBAL_BITS)];
    bool is_bimodal_correct = (*by_address > 1) == is_taken;
    bool is_global_correct = (*by_history > 1) == is_taken;
    bool is_correct = *chooser > 1 ? is_global_correct : is_bimodal_correct;
    if (is_bimodal_correct != is_global_correct) train_counter(chooser, is_global_correct);
    train_counter(by_address, is_taken);
    train_counter(by_history, is_taken);
    history = history << 1 | is_taken;
    return is_correct;
}

static bool predict_target(uint64_t address, uint64_t target) {
    uint64_t *entry = &targets[hash_to_bits((history & 0xfff) ^ address << 12, TARGET_BITS)];
    bool is_correct = *entry == target;
    *entry = target;
    history = history << 3 ^ hash_to_bits(target, 3);
    return is_correct;
}

bool predictor_mispredicts(Block *block, uint64_t next_address) {
    Instr *last = &block->instrs[block->instr_count - 1];
    if (last->operation.transfer == TRANSFER_DIRECT) return false;
    bool is_correct =
        last->operation.transfer == TRANSFER_CONDITIONAL
            ? predict_direction(block->end_address, next_address != block->end_address)
            : predict_target(block->end_address, next_address);
    last->misprediction_count += !is_correct;
    return !is_correct;
}

/* A QEMU plugin that runs the main thread through a cycle model, and records what each instruction
 * cost between starttime() and stoptime().
 *
 *     qemu-riscv64 -plugin plugin.so,model=boom,region=timed,output=FILE program
 *
 * `model=none` only counts executions, and `region=whole` ignores the timers. Each line of FILE has
 * an address, its executions, cache misses and mispredictions, and then its cycles for each Cause.
 * An address may appear more than once, because translated blocks can overlap. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "model.h"

[[gnu::visibility("default")]] const int qemu_plugin_version = PLUGIN_API_VERSION;

static const Model *model;
static bool ignores_timers, is_measuring;
static FILE *output;
static Block *blocks;        /* QEMU translates under a lock, so the list needs none */
static Block *running_block; /* simulated once its addresses and its successor are known */

static void enter_block(unsigned processor, void *data) {
    Block *block = data;
    if (processor) return;
    if (running_block && model) model->simulate(running_block, block->instrs[0].address);
    if (block->starts_timer || block->stops_timer) is_measuring = block->starts_timer;
    running_block = is_measuring || ignores_timers ? block : nullptr;
    if (running_block) block->execution_count++;
}

static void record_access(unsigned processor, uint32_t, uint64_t address, void *instr) {
    if (!processor) ((Instr *)instr)->data_address = address;
}

static void translate_block(PluginId, Translation *translation) {
    size_t count = qemu_plugin_tb_n_insns(translation);
    Block *block = calloc(1, sizeof(Block) + count * sizeof(Instr));
    if (!block) abort();
    block->instr_count = (int)count;
    for (size_t i = 0; i < count; i++) {
        GuestInstr *guest = qemu_plugin_tb_get_insn(translation, i);
        Instr *instr = &block->instrs[i];
        instr->address = qemu_plugin_insn_vaddr(guest);
        block->end_address = instr->address + qemu_plugin_insn_size(guest);
        if (model) instr->operation = model->decode(guest);
        if (instr->operation.is_load || instr->operation.is_store)
            qemu_plugin_register_vcpu_mem_cb(guest, record_access, NO_REGISTERS, READS_AND_WRITES,
                                             instr);
    }
    const char *function = qemu_plugin_insn_symbol(qemu_plugin_tb_get_insn(translation, 0));
    block->starts_timer = function && strcmp(function, "_sysy_starttime") == 0;
    block->stops_timer = function && strcmp(function, "_sysy_stoptime") == 0;
    block->next = blocks;
    blocks = block;
    qemu_plugin_register_vcpu_tb_exec_cb(translation, enter_block, NO_REGISTERS, block);
}

static void write_profile(PluginId, void *) {
    for (const Block *block = blocks; block; block = block->next) {
        for (int i = 0; block->execution_count && i < block->instr_count; i++) {
            const Instr *instr = &block->instrs[i];
            fprintf(output, "%" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64, instr->address,
                    block->execution_count, instr->miss_count, instr->misprediction_count);
            for (int cause = 0; cause < CAUSE_COUNT; cause++)
                fprintf(output, " %" PRIu64, instr->cycles[cause]);
            fputc('\n', output);
        }
    }
    fclose(output);
}

int qemu_plugin_install(PluginId id, const void *, int count, char **arguments) {
    for (int i = 0; i < count; i++) {
        const char *value = strchr(arguments[i], '=');
        if (!value++) return -1;
        if (strncmp(arguments[i], "output=", strlen("output=")) == 0)
            output = fopen(value, "w");
        else if (strcmp(value, BOOM_MODEL.name) == 0)
            model = &BOOM_MODEL;
        else if (strcmp(value, A53_MODEL.name) == 0)
            model = &A53_MODEL;
        else
            ignores_timers |= strcmp(value, "whole") == 0;
    }
    if (!output) return -1;
    qemu_plugin_register_vcpu_tb_trans_cb(id, translate_block);
    qemu_plugin_register_atexit_cb(id, write_profile, nullptr);
    return 0;
}

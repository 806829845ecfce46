/* The part of QEMU's plugin interface that the profiler uses. Debian does not package its header.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* tools/profiler/simulator.py chooses the version from QEMU's own. */
#ifndef PLUGIN_API_VERSION
#define PLUGIN_API_VERSION 1
#endif

typedef uint64_t PluginId;
typedef struct qemu_plugin_tb Translation;
typedef struct qemu_plugin_insn GuestInstr;

enum { NO_REGISTERS = 0, READS_AND_WRITES = 3 };

void qemu_plugin_register_vcpu_tb_trans_cb(PluginId, void (*)(PluginId, Translation *));
void qemu_plugin_register_vcpu_tb_exec_cb(Translation *, void (*)(unsigned, void *), int, void *);
void qemu_plugin_register_vcpu_mem_cb(GuestInstr *, void (*)(unsigned, uint32_t, uint64_t, void *),
                                      int, int, void *);
void qemu_plugin_register_atexit_cb(PluginId, void (*)(PluginId, void *), void *);
size_t qemu_plugin_tb_n_insns(const Translation *);
GuestInstr *qemu_plugin_tb_get_insn(const Translation *, size_t);
uint64_t qemu_plugin_insn_vaddr(const GuestInstr *);
size_t qemu_plugin_insn_size(const GuestInstr *);
const char *qemu_plugin_insn_symbol(const GuestInstr *);
char *qemu_plugin_insn_disas(const GuestInstr *);
#if PLUGIN_API_VERSION < 3
const void *qemu_plugin_insn_data(const GuestInstr *);
#else
size_t qemu_plugin_insn_data(const GuestInstr *, void *destination, size_t size);
#endif

[[gnu::visibility("default")]] int qemu_plugin_install(PluginId id, const void *information,
                                                       int count, char **arguments);

/* The back end: turns a module into assembly. This is the only header that its users need.
 *
 *     BackendOptions options = {.target = target_find("riscv64"), .optimise = true};
 *     Buffer assembly = {};
 *     backend_compile(module, &options, &assembly); */
#pragma once

#include "ir/ir.h"
#include "ir/target_costs.h"

typedef struct Target Target;
typedef struct MachineModel MachineModel;
typedef struct BackendObserver BackendObserver; /* see backend/observer.h */

/* "riscv64" or "x86_64"; nullptr for any other name. */
const Target *target_find(const char *name);
/* The target of an LLVM triple such as "riscv64-unknown-linux-gnu"; nullptr if there is none. */
const Target *target_find_by_triple(const char *triple);
const char *target_get_name(const Target *target);

/* Reads a -march value into `extensions`. False if the target has no such variant; then
 * target_get_march_help lists those that it has. */
bool target_parse_march(const Target *target, const char *march, unsigned *extensions);
const char *target_get_march_help(const Target *target);

/* The machine model of the core that a -mtune value names; nullptr if the target has none. */
const MachineModel *target_find_model(const Target *target, const char *name);
/* The -mtune value of model `index`, where 0 is the default; nullptr past the last. */
const char *target_get_model_name(const Target *target, int index);

/* The parameters for the optimiser's cost model, on the target's default core. */
TargetCosts target_costs(const Target *target, unsigned extensions);

/* Every field but `target` defaults to zero. */
typedef struct BackendOptions {
    const Target *target;
    unsigned extensions;
    const MachineModel *model; /* nullptr for the target's default */
    bool optimise;
    bool debug_info;        /* line tables and call-frame information */
    bool verify_allocation; /* run the symbolic checker; a failure is an internal error */
    bool minimum_registers; /* allocate from the smallest usable register file, for testing */
    bool emit_machine_ir;   /* write machine IR as the allocator gets it, instead of assembly */
    const BackendObserver *observer;
} BackendOptions;

/* As target_costs, but on the core of `options`. */
TargetCosts backend_get_costs(const BackendOptions *options);

/* Adds the assembly for a valid module to `out`. The module keeps its meaning, but may change. */
void backend_compile(Module *source, const BackendOptions *options, Buffer *out);

/* The list of targets, and the public queries on a target. */
#include "backend/mir/target.h"
#include "support/fatal.h"

static const Target *const TARGETS[] = {&target_riscv64, &target_x86_64};

const Target *target_find(const char *name) {
    REQUIRE_NON_NULL(name);
    for (int i = 0; i < COUNT_OF(TARGETS); i++)
        if (!strcmp(TARGETS[i]->name, name)) return TARGETS[i];
    return nullptr;
}

/* The components after the architecture that mean an ELF system with a 64-bit System V ABI. */
static bool is_supported_system(const char *component, size_t length) {
    static const char *const NAMES[] = {"unknown", "pc",    "none",   "elf",  "linux", "gnu",
                                        "musl",    "conda", "redhat", "suse", "alpine"};
    for (int i = 0; i < COUNT_OF(NAMES); i++)
        if (strlen(NAMES[i]) == length && !memcmp(NAMES[i], component, length)) return true;
    return length == 0;
}

const Target *target_find_by_triple(const char *triple) {
    size_t architecture_length = strcspn(triple, "-");
    for (const char *dash = strchr(triple, '-'); dash; dash = strchr(dash + 1, '-'))
        if (!is_supported_system(dash + 1, strcspn(dash + 1, "-"))) return nullptr;
    for (int i = 0; i < COUNT_OF(TARGETS); i++)
        if (strlen(TARGETS[i]->name) == architecture_length &&
            !memcmp(TARGETS[i]->name, triple, architecture_length))
            return TARGETS[i];
    return nullptr;
}

const char *target_get_name(const Target *target) {
    return target->name;
}

bool target_parse_march(const Target *target, const char *march, unsigned *extensions) {
    REQUIRE_NON_NULL(target);
    return target->parse_march(march, extensions);
}

const char *target_get_march_help(const Target *target) {
    return target->march_help;
}

const MachineModel *target_find_model(const Target *target, const char *name) {
    REQUIRE_NON_NULL(target);
    REQUIRE_NON_NULL(name);
    for (int i = 0; i < target->model_count; i++)
        if (!strcmp(target->models[i].name, name)) return &target->models[i];
    return nullptr;
}

const char *target_get_model_name(const Target *target, int index) {
    return index < target->model_count ? target->models[index].name : nullptr;
}

TargetCosts backend_get_costs(const BackendOptions *options) {
    REQUIRE_NON_NULL(options);
    REQUIRE_NON_NULL(options->target);
    TargetCosts costs = (options->model ? options->model : options->target->models)->costs;
    options->target->describe_instruction_set(&costs, options->extensions);
    return costs;
}

TargetCosts target_costs(const Target *target, unsigned extensions) {
    REQUIRE_NON_NULL(target);
    return backend_get_costs(&(BackendOptions){.target = target, .extensions = extensions});
}

/* Turns opt/passes.def into tables, and looks names up in them. */
#include "opt/pass_manager.h"
#include "support/fatal.h"

#define FUNCTION_PASS(name, function, form, purpose) FunctionPass function;
#define MODULE_PASS(name, function, purpose) ModulePass function;
#define SEQUENCE(name, members)
#include "opt/passes.def"
#undef FUNCTION_PASS
#undef MODULE_PASS

const Pass PASSES[] = {
#define FUNCTION_PASS(name, function, form, purpose) {name, purpose, function, nullptr, form},
#define MODULE_PASS(name, function, purpose) {name, purpose, nullptr, function, FORM_ANY},
#include "opt/passes.def"
#undef FUNCTION_PASS
#undef MODULE_PASS
#undef SEQUENCE
};

const PassSequence SEQUENCES[] = {
#define FUNCTION_PASS(name, function, form, purpose)
#define MODULE_PASS(name, function, purpose)
#define SEQUENCE(name, members) {name, members},
#include "opt/passes.def"
};

const int PASS_COUNT = COUNT_OF(PASSES), SEQUENCE_COUNT = COUNT_OF(SEQUENCES);

static bool matches_name(const char *name, const char *text, size_t length) {
    return name[0] == text[0] && strncmp(name, text, length) == 0 && name[length] == '\0';
}

static const char *append_passes(Arena *arena, const char *text, size_t length, PassArray *passes) {
    for (int i = 0; i < PASS_COUNT; i++) {
        if (!matches_name(PASSES[i].name, text, length)) continue;
        array_push(arena, passes, &PASSES[i]);
        return nullptr;
    }
    for (int i = 0; i < SEQUENCE_COUNT; i++)
        if (matches_name(SEQUENCES[i].name, text, length))
            return passes_named(arena, SEQUENCES[i].members, passes);
    return arena_copy_string(arena, text, length);
}

const char *passes_named(Arena *arena, const char *names, PassArray *passes) {
    REQUIRE_NON_NULL(arena);
    REQUIRE_NON_NULL(names);
    REQUIRE_NON_NULL(passes);
    while (*(names += strspn(names, ", "))) {
        size_t length = strcspn(names, ", ");
        const char *unknown = append_passes(arena, names, length, passes);
        if (unknown) return unknown;
        names += length;
    }
    return nullptr;
}

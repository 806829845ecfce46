/* A user's program that includes the public headers, and defines names that Weft uses internally.
 * It optimises and runs a SysY program that returns 39, and exits with 42. */
#include "backend/backend.h"
#include "frontend/frontend.h"
#include "ir/interpreter/interpreter.h"
#include "opt/pass_manager.h"

typedef int Map;

int map_put(Map map) {
    return map + 1;
}

int hash_bytes = 2;

int main(void) {
    static const char TEXT[] = "int main() { int x = 6; return x * 6 + 3; }";
    Source source;
    source_from_text(&source, "constant.sy", TEXT, strlen(TEXT));
    Diagnostics diagnostics = diagnostics_create(stderr);
    Module *module = frontend_compile(&source, &diagnostics);
    PassArray passes = {};
    passes_named(&module->arena, FULL_PIPELINE, &passes);
    TargetCosts costs = target_costs(target_find("x86_64"), 0);
    passes_run(module, passes, &(PassOptions){.target = &costs});
    int status = module_interpret(module) + map_put(hash_bytes);
    module_free(module);
    source_free(&source);
    return status;
}

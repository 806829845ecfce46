/* Makes the invalid call of the library that its argument names. */
#include "backend/backend.h"
#include "frontend/frontend.h"
#include "ir/analysis/loops.h"
#include "ir/builder.h"
#include "ir/interpreter/interpreter.h"
#include "ir/linker.h"
#include "ir/text/printer.h"
#include "ir/text/reader.h"
#include "opt/pass_manager.h"

int main(int argument_count, char **arguments) {
    if (argument_count != 2) return 2;
    Module *module = module_create("misuse");
    const Type *signature = type_function(module, &type_void, nullptr, 0, false);
    Function *declaration = function_create(module, "f", signature, LINKAGE_EXTERNAL);
    Diagnostics diagnostics = diagnostics_create(stderr);
    TargetCosts costs = target_costs(target_find("riscv64"), 0);
    PassOptions options = {.target = &costs};
    PassOptions unknown_disabled = {.target = &costs, .disabled = "gvn,missing"};
    PassArray passes = {}, empty_passes = {};
    passes_named(&module->arena, "gvn", &passes);
    const Pass empty_pass = {.name = "empty"};
    array_push(&module->arena, &empty_passes, &empty_pass);
    Buffer out = {};

#define CASE(name, call)                                                                           \
    if (strcmp(arguments[1], #name) == 0) (void)(call)
    CASE(null_costs, passes_run(module, passes, &(PassOptions){}));
    CASE(null_options, passes_run(module, passes, nullptr));
    CASE(unknown_disabled_pass, passes_run(module, passes, &unknown_disabled));
    CASE(pass_without_function, passes_run(module, empty_passes, &options));
    CASE(null_names, passes_named(&module->arena, nullptr, &passes));
    CASE(unknown_target, target_costs(target_find("mips"), 0));
    CASE(null_target, backend_compile(module, &(BackendOptions){}, &out));
    CASE(null_source, frontend_compile(nullptr, &diagnostics));
    CASE(null_diagnostics, module_read_text(&(Source){}, nullptr));
    CASE(null_module, module_interpret(nullptr));
    CASE(null_buffer, module_print(nullptr, module));
    CASE(self_link, module_link(module, module, &diagnostics));
    CASE(scalar_signature, function_create(module, "g", &type_i32, LINKAGE_EXTERNAL));
    CASE(builder_in_declaration, builder_at_start(declaration->entry));
    CASE(loops_of_declaration, function_get_loops(declaration));
    module_free(module);
    return 0;
}

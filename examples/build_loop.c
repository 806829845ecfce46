/* Builds a function with a loop, verifies it, and writes its assembly.
 *
 *     cc -I. examples/build_loop.c build/libweft.a -lm -o build_loop
 *     ./build_loop riscv64 > factorial.s
 *
 * The function is
 *
 *     int factorial(int n) { int product = 1; for (; n > 1; n--) product *= n; return product; } */
#include <stdio.h>

#include "backend/backend.h"
#include "ir/builder.h"
#include "ir/text/printer.h"
#include "ir/verifier.h"

static void build_factorial(Module *module) {
    const Type *signature = type_function(module, &type_i32, (const Type *[]){&type_i32}, 1, false);
    Function *function = function_create(module, "factorial", signature, LINKAGE_EXTERNAL);
    Block *entry = block_create(function, "entry", NULL);
    Block *test = block_create(function, "test", NULL);
    Block *body = block_create(function, "body", NULL);
    Block *done = block_create(function, "done", NULL);
    Value *one = constant_i32(module, 1);

    Builder builder = builder_at_end(entry);
    build_jump(&builder, test);

    /* Each variable that changes in the loop is a phi at its head. */
    Instr *product = phi_create(test, &type_i32, "product");
    Instr *n = phi_create(test, &type_i32, "n");
    builder_enter(&builder, test);
    build_branch(&builder, build_compare(&builder, ICMP_SGT, &n->value, one), body, done);

    builder_enter(&builder, body);
    Value *next_product = build_binary(&builder, OP_MUL, &product->value, &n->value);
    Value *next_n = build_binary(&builder, OP_SUB, &n->value, one);
    build_jump(&builder, test);

    builder_enter(&builder, done);
    build_return(&builder, &product->value);

    /* Now that both edges into the loop exist, say what each brings. */
    phi_set_incoming(product, entry, one);
    phi_set_incoming(product, body, next_product);
    phi_set_incoming(n, entry, function_parameter(function, 0));
    phi_set_incoming(n, body, next_n);
}

int main(int count, char **arguments) {
    BackendOptions options = {.target = count == 2 ? target_find(arguments[1]) : NULL,
                              .optimise = true};
    if (!options.target) {
        fputs("usage: build_loop riscv64|x86_64\n", stderr);
        return 2;
    }
    Module *module = module_create("factorial");
    build_factorial(module);

    /* The IR, or what is wrong with it, goes to standard error. */
    Buffer report = {0}, assembly = {0};
    bool is_sound = module_verify(module, &report);
    if (is_sound) {
        module_print(&report, module);
        backend_compile(module, &options, &assembly);
    }
    fputs(buffer_text(&report), stderr);
    fputs(buffer_text(&assembly), stdout);

    buffer_free(&report);
    buffer_free(&assembly);
    module_free(module);
    return is_sound ? 0 : 1;
}

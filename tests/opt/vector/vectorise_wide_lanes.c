/* vectorise_wide_lanes FILE: prints the IR of FILE, vectorised for a target with 8-byte lanes. */
#include <stdio.h>

#include "ir/text/printer.h"
#include "tests/opt/pass_runner.h"

static void print_module(PassContext *context) {
    Buffer text = {};
    module_print(&text, context->module);
    fputs(buffer_text(&text), stdout);
    buffer_free(&text);
}

int main(int argument_count, char **arguments) {
    static const Pass PRINTER = {.name = "print", .run_on_module = print_module};
    if (argument_count != 2) return 2;
    TargetCosts costs = get_default_costs("x86_64");
    costs.vector_lane_sizes |= 8;
    return run_passes_on_file(arguments[1], costs, "vectorise", &PRINTER, 1);
}

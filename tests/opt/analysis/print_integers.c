/* Prints the results of the integer analyses for an IR file, one on each line, as
 * `FUNCTION.NAME.QUERY: RESULT`. NAME is that of an instruction or of a loop's header.
 *
 *     print_integers FILE.ll */
#include <inttypes.h>
#include <stdio.h>

#include "opt/analysis/integers/conditions.h"
#include "opt/analysis/integers/prover.h"
#include "opt/analysis/integers/ranges.h"
#include "opt/analysis/loops/counted_loop.h"
#include "opt/analysis/loops/must_execute.h"
#include "tests/opt/pass_runner.h"

static void print_key(const Block *block, const char *name, const char *query) {
    printf("\n%s.%s.%s: ", block->function->value.name, name, query);
}

static void print_polynomial(Polynomial polynomial) {
    if (!polynomial_is_known(polynomial)) {
        printf("unknown");
        return;
    }
    printf("%" PRId64, polynomial.constant);
    FOR_EACH_TERM (term, polynomial) {
        printf(" %+" PRId64, term->coefficient);
        for (int i = 0; i < term->degree; i++) {
            Factor factor = term->factors[i];
            printf("*%s", factor.value ? factor.value->name : factor.counter->header->name);
        }
    }
}

static void print_instr(ScalarEvolution *scev, Instr *instr) {
    static const char *const TRUTH_NAMES[] = {"unknown", "false", "true"};
    const Block *block = instr->block;
    Value *value = &instr->value;
    if (instr->opcode == OP_ICMP) {
        Value *left = instr_operand(instr, 0), *right = instr_operand(instr, 1);
        print_key(block, value->name, "by_ranges");
        printf("%s",
               TRUTH_NAMES[ranges_compare(scev->ranges, instr->predicate, left, right, block)]);
        print_key(block, value->name, "by_prover");
        printf("%s", TRUTH_NAMES[prover_decide(scev, instr->predicate, left, right, block)]);
    }
    for (int width = 32; instr->opcode == OP_ADDRESS && width <= 64; width += 32) {
        print_key(block, value->name, width == 32 ? "offset32" : "offset64");
        print_polynomial(scev_get_address_at_width(scev, value, block, width).offset);
    }
    if (!value_is_number(value)) return;
    Range range = range_get_at(scev->ranges, value, block);
    print_key(block, value->name, "range");
    printf("[%" PRId64 ", %" PRId64 "]", range.low, range.high);
    print_key(block, value->name, "scev");
    print_polynomial(scev_get(scev, value));
    print_key(block, value->name, "exact");
    print_polynomial(scev_get_exact(scev, value, block));
}

static void print_loop(ScalarEvolution *scev, const Loop *loop) {
    const Block *header = loop->header;
    const CountedLoop *counted = loop_get_counted_any_width(scev, loop);
    print_key(header, header->name, "terminates");
    printf("%s", loop_must_terminate(scev, loop) ? "true" : "unknown");
    print_key(header, header->name, "max_back_edge_count");
    printf("%" PRId64, loop_get_max_back_edge_count(scev, loop));
    MustExecuteRegion region = loop_find_must_execute_region(scev, loop);
    FOR_EACH (block, loop->blocks) {
        print_key(block, block->name, "must_execute");
        printf("%s", must_execute_region_contains(&region, block->first) ? "true" : "unknown");
    }
    if (!counted) return;
    print_key(header, header->name, "trip_count");
    print_polynomial(counted->trip_count);
    print_key(header, header->name, "never_wraps");
    printf("%s", counted->never_wraps ? "true" : "unknown");
}

static void print_function(PassContext *context, Function *function) {
    ScalarEvolution *scev = function_get_scev(context, function);
    FOR_EACH (loop, scev->forest->loops) print_loop(scev, loop);
    FOR_EACH_BLOCK (block, function)
        FOR_EACH_INSTR (instr, block)
            if (instr->value.name) print_instr(scev, instr);
}

int main(int count, char **arguments) {
    static const Pass PRINTER = {.name = "print", .run_on_function = print_function};
    if (count != 2) return 2;
    return run_passes_on_file(arguments[1], get_default_costs("riscv64"), "", &PRINTER, 1);
}

/* Runs the interpreter, counts the iterations of each loop, and dispatches the checks. */
#define _POSIX_C_SOURCE 200809L
#include <errno.h>

#include "ir/text/printer.h"
#include "opt/analysis/check/state.h"
#include "support/fatal.h"

/* So that long programs can be checked after every pass, a run ends after MAX_EVENTS, and only the
 * first visits to a block and a sample of the rest are checked. Trip counts are always checked. */
enum { MAX_EVENTS = 100000, UNSAMPLED_VISITS = 64, SAMPLING_PERIOD = 61 };

void checker_fail(const Checker *checker, const Value *location, const char *format, ...) {
    Buffer text = {};
    va_list arguments;
    va_start(arguments, format);
    buffer_format_list(&text, format, arguments);
    va_end(arguments);
    Function *function = checker->instr->block->function;
    Arena arena = {};
    LocalNames names = function_assign_names(&arena, function);
    buffer_add(&text, "\n    ");
    if (as_instr(location))
        instr_print(&text, &names, as_instr(location));
    else
        value_print(&text, &names, location);
    internal_error("analysis check failed after pass '%s', in '%s' at line %d: %s",
                   checker->pass_name, function->value.name, checker->instr->line,
                   buffer_text(&text));
}

static void enter_function(Checker *checker, const Function *function) {
    FrameState *frame = checker->frame;
    while (frame->loops.count < function->block_count)
        array_push(&checker->arena, &frame->loops, (LoopState){});
    uint64_t id = (uint64_t)function->value.id;
    frame->visit_counts = map_get(&checker->visit_counts, id);
    if (frame->visit_counts) return;
    frame->visit_counts = NEW_ARRAY(&checker->arena, int, function->block_count);
    map_put(&checker->arena, &checker->visit_counts, id, frame->visit_counts);
}

static void enter_block(Checker *checker, const Block *block) {
    Function *function = block->function;
    FrameState *frame = checker->frame;
    if (block == function->entry) enter_function(checker, function);
    int visit_count = frame->visit_counts[block->id]++;
    frame->is_sampled = visit_count < UNSAMPLED_VISITS || visit_count % SAMPLING_PERIOD == 0;
    LoopState *state = &frame->loops.items[block->id];
    bool is_back_edge = block != function->entry &&
                        block_dominates(function_get_dominators(function), block, frame->block);
    *state = is_back_edge ? (LoopState){state->counter + 1, state->entry_time}
                          : (LoopState){0, checker->event_count};
    frame->block = block;
}

static bool check_event(void *data, const Interpreter *interpreter, const Instr *instr) {
    Checker *checker = data;
    checker->interpreter = interpreter;
    checker->activation = interpreter_get_activation(interpreter);
    checker->instr = instr;
    int depth = activation_get_depth(checker->activation);
    while (checker->frames.count <= depth)
        array_push(&checker->arena, &checker->frames, (FrameState){});
    checker->frame = &checker->frames.items[depth];
    if (!instr->previous || instr->previous->opcode == OP_PHI) enter_block(checker, instr->block);

    if (checker->kinds & CHECK_FUNCTION_ANALYSES && instr->opcode == OP_BRANCH)
        check_trip_counts(checker);
    bool is_sampled = checker->frame->is_sampled;
    if (is_sampled && checker->kinds & CHECK_EFFECT_SUMMARIES) check_effect_summaries(checker);
    if (is_sampled && checker->kinds & CHECK_FUNCTION_ANALYSES) {
        if (instr_is_terminator(instr)) check_block_values(checker);
        if (instr->opcode == OP_LOAD || instr->opcode == OP_STORE) {
            check_alias_results(checker);
            check_dependences(checker);
        }
    }
    return ++checker->event_count < MAX_EVENTS;
}

/* Returns whether there was a runtime error. */
static bool run_without_output(Module *module, const Buffer *input,
                               const InterpreterObserver *observer) {
    InterpreterOptions options = {.input = fmemopen(input->bytes, input->length, "r"),
                                  .output = fopen("/dev/null", "w"),
                                  .observer = observer};
    if (!options.input || !options.output)
        internal_error("cannot open the streams of the analysis checker: %s", strerror(errno));
    options.errors = options.output;
    InterpreterResult result = interpreter_run_module(module, &options);
    fclose(options.input);
    fclose(options.output);
    return result.has_runtime_error;
}

bool check_program_is_defined(Module *module, const Buffer *input) {
    return !run_without_output(module, input, nullptr);
}

void check_analyses(PassContext *context, const Buffer *input, const char *pass_name,
                    const Function *function, unsigned kinds) {
    Checker checker = {.context = context, .pass_name = pass_name, .kinds = kinds};
    InterpreterObserver observer = {&checker, function, check_event};
    if (run_without_output(context->module, input, &observer))
        internal_error("analysis check failed after pass '%s': the program has a new runtime error",
                       pass_name);
    arena_free(&checker.arena);
}

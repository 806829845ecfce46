/* Reports each interval's segments to the observer, with the reason for each location. */
#include "backend/allocator/allocation.h"
#include "backend/mir/print.h"
#include "backend/observer.h"

typedef struct Explainer {
    const Allocation *allocation;
    const MachineInstr **instrs; /* by number; nullptr for a label */
    IntArray *members;           /* by leader: the other registers that were merged into it */
    Buffer text;
} Explainer;

/* A merged interval is named after the first of its registers that has a name. */
static Register find_representative(const Explainer *explainer, Register leader) {
    FOR_EACH (id, explainer->members[leader]) {
        const Value *origin = machine_get_register(explainer->allocation->function, id)->origin;
        if (origin && origin->name) return id;
    }
    return leader;
}

static void print_value(Explainer *explainer, Register leader) {
    machine_print_register(&explainer->text, explainer->allocation->function,
                           find_representative(explainer, leader));
}

static void print_program_point(Explainer *explainer, int position) {
    const MachineInstr *instr = explainer->instrs[position / POSITIONS_PER_INSTR];
    const MachineFunction *function = explainer->allocation->function;
    if (!instr) {
        buffer_format(&explainer->text, "the start of b%d",
                      get_block_at(explainer->allocation, position)->id);
        return;
    }
    if ((instr->effects & EFFECT_CALLS) && instr->operands[0].kind == OPERAND_SYMBOL) {
        const MachineSymbol *callee = function->module->symbols.items[instr->operands[0].id];
        buffer_format(&explainer->text, "the call of %s",
                      callee->value ? callee->value->name : callee->name);
    } else {
        buffer_format(&explainer->text, "the %s",
                      machine_get_opcode(function, instr->opcode)->name);
    }
    if (instr->line) buffer_format(&explainer->text, " on line %d", instr->line);
}

/* The first instruction from `position` on that clobbers registers. */
static int find_next_clobber(const Explainer *explainer, int position) {
    const Allocation *allocation = explainer->allocation;
    int index;
    ARRAY_FIND_FIRST(index, allocation->reservations,
                     allocation->reservations.items[index].position >= position);
    return index < allocation->reservations.count ? allocation->reservations.items[index].position
                                                  : position;
}

static void explain_spill(Explainer *explainer, const Interval *interval, const Segment *segment) {
    Buffer *text = &explainer->text;
    buffer_add(text, interval->is_constant
                         ? "Evicted, to be rematerialised at its next use, because "
                         : "Spilled to the stack, because ");
    if (segment->reason == REASON_CLOBBERED) {
        print_program_point(explainer, find_next_clobber(explainer, segment->decision_position));
        buffer_add(text, " clobbers the registers that were free, and keeping it in another "
                         "would have cost more. ");
    } else if (segment->reason == REASON_SPILLED_ON_ENTRY) {
        buffer_add(text, "on most edges into ");
        print_program_point(explainer, segment->decision_position);
        buffer_add(text, " it is not in a register. ");
    } else {
        buffer_add(text, "no register was free at ");
        print_program_point(explainer, segment->decision_position);
        if (segment->reason == REASON_EVICTED) {
            buffer_add(text, ", where ");
            print_value(explainer, segment->other);
            buffer_add(text, " needed one");
        }
        buffer_add(text, ". Of the values live there it was the cheapest to spill: its next "
                         "use is distant or cold. ");
    }
    if (segment->from < get_instr_start(segment->decision_position) &&
        machine_is_header(get_block_at(explainer->allocation, segment->from)))
        buffer_add(
            text,
            "It leaves its register before the loop, so that no iteration executes the spill. ");
}

static void explain_register(Explainer *explainer, const Interval *interval,
                             const Segment *segment) {
    Buffer *text = &explainer->text;
    if (segment != interval->segments.items) {
        if (segment[-1].physical != NO_REGISTER)
            buffer_add(text, "Moved, because its register is needed by another value, at ");
        else
            buffer_add(text, interval->is_constant ? "Rematerialised at " : "Reloaded at ");
        print_program_point(explainer, segment->from);
        bool is_early = !explainer->instrs[segment->from / POSITIONS_PER_INSTR];
        buffer_add(text, is_early && segment[-1].physical == NO_REGISTER
                             ? ", which costs less than doing so at its next use. "
                             : ". ");
    }
    if (segment->reason == REASON_EVICTS) {
        buffer_add(text, "No register was free, so it evicted ");
        print_value(explainer, segment->other);
        buffer_add(text, ". ");
    }
}

static void explain_coalescing(Explainer *explainer, const Interval *interval) {
    enum { MAX_NAMED = 6 };
    const IntArray *members = &explainer->members[interval->leader];
    if (members->count < 2) return;
    buffer_add(&explainer->text, "Coalesces ");
    for (int i = 0; i < MIN(members->count, MAX_NAMED); i++) {
        if (i) buffer_add(&explainer->text, ", ");
        machine_print_register(&explainer->text, explainer->allocation->function,
                               members->items[i]);
    }
    if (members->count > MAX_NAMED) buffer_add(&explainer->text, " and others");
    buffer_add(&explainer->text,
               ": they are never live together, and one location saves the moves between them.");
}

/* The text so far without its last space, or nullptr if there is none; clears the buffer. */
static const char *take_text(Explainer *explainer) {
    const char *start = buffer_text(&explainer->text);
    size_t length = explainer->text.length;
    explainer->text.length = 0;
    while (length && start[length - 1] == ' ') length--;
    return length ? arena_copy_string(explainer->allocation->arena, start, length) : nullptr;
}

static void report_segment(Explainer *explainer, const Interval *interval, int index) {
    const MachineFunction *function = explainer->allocation->function;
    Arena *arena = explainer->allocation->arena;
    const Segment *segment = &interval->segments.items[index];
    int end = index + 1 < interval->segments.count ? segment[1].from : NO_POSITION;
    IntArray ranges = {}, uses = {};
    for (int i = interval_find_range(interval, segment->from);
         i < interval->ranges.count && interval->ranges.items[i].from < end; i++) {
        array_push(arena, &ranges, MAX(interval->ranges.items[i].from, segment->from));
        array_push(arena, &ranges, MIN(interval->ranges.items[i].to, end));
    }
    for (int i = interval_find_use(interval, segment->from);
         i < interval->uses.count && interval->uses.items[i].position < end; i++)
        array_push(arena, &uses, interval->uses.items[i].position);
    if (!ranges.count) return;

    IntervalSegment report = {.ranges = ranges.items,
                              .range_count = ranges.count / 2,
                              .uses = uses.items,
                              .use_count = uses.count};
    report.origin =
        machine_get_register(function, find_representative(explainer, interval->leader))->origin;
    print_value(explainer, interval->leader);
    report.name = take_text(explainer);
    if (segment->physical == NO_REGISTER) {
        explain_spill(explainer, interval, segment);
    } else {
        report.location = function->target->register_names[segment->physical];
        explain_register(explainer, interval, segment);
    }
    if (index == 0) explain_coalescing(explainer, interval);
    report.reason = take_text(explainer);
    const BackendObserver *observer = function->module->options->observer;
    observer->on_segment(observer->data, &report);
}

void explain_intervals(const Allocation *allocation) {
    const MachineFunction *function = allocation->function;
    Arena *arena = allocation->arena;
    Explainer explainer = {.allocation = allocation};
    explainer.instrs =
        NEW_ARRAY(arena, const MachineInstr *, allocation->end / POSITIONS_PER_INSTR);
    /* What allocation inserted has no position, or the position of the constant that it clones. */
    FOR_EACH_MACHINE_BLOCK (block, function)
        FOR_EACH_MACHINE_INSTR (instr, block)
            if (instr->position) explainer.instrs[instr->position / POSITIONS_PER_INSTR] = instr;
    explainer.members = NEW_ARRAY(arena, IntArray, function->registers.count);
    for (Register id = FIRST_VIRTUAL_REGISTER; id < function->registers.count; id++)
        array_push(arena, &explainer.members[allocation->intervals[id].leader], id);
    for (Register id = FIRST_VIRTUAL_REGISTER; id < function->registers.count; id++)
        for (int i = 0; i < allocation->intervals[id].segments.count; i++)
            report_segment(&explainer, &allocation->intervals[id], i);
    buffer_free(&explainer.text);
}

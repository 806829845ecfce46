/* An optimistic worklist algorithm. Each parameter, result and i32 global (an array counts as one)
 * has a lattice cell, which starts empty or with the global's initial values. Solving a function
 * gives the ranges that it passes, returns and stores. They are joined into the cells, and the
 * readers of a cell that grew are solved again. The fixed point holds for every execution.
 *
 * A cell is tracked only if every write to it is visible. */
#include "ir/analysis/order.h"
#include "opt/analysis/integers/ranges.h"
#include "opt/analysis/manager.h"
#include "opt/analysis/match.h"
#include "opt/analysis/memory/alias.h"
#include "opt/analysis/memory/effects.h"
#include "support/bitset.h"

enum { RECOMPUTATION_WEIGHT = 8 };
enum { UPDATES_BEFORE_WIDENING = 2, MAX_UPDATES = 4, SOLVES_PER_INSTR = 6, MAX_TABLE_DATA = 256 };

typedef struct Cell {
    Range range;
    bool is_tracked;
    int update_count, last_solve; /* in how many solves it grew, and the last of them */
    ARRAY(Function *) readers;    /* perhaps more than once */
} Cell;

struct RangeSummary {
    uint64_t store_version; /* of the module, when it was computed */
    int64_t cost;           /* of computing it, in instructions visited */
    bool has_global_ranges; /* some global's cell is narrower than its type, and is up to date */
    int symbol_count;       /* 0 if no fixed point was reached */
    Cell *symbols;          /* by id: a global's contents, or a function's result */
    Cell **parameters;      /* by the function's id; nullptr if they are not tracked */
};

typedef struct Solver {
    PassContext *context;
    Arena *arena;
    RangeSummary *summary;
    FunctionArray worklist;
    BitSet is_queued;
    int solve_count;
} Solver;

/* ---- Cells ---- */

/* The global, if `access` loads or stores one aligned i32 in it. */
static Global *get_accessed_global(const Instr *access) {
    if (access->opcode != OP_LOAD && access->opcode != OP_STORE) return nullptr;
    if (instr_get_accessed_type(access) != &type_i32) return nullptr;
    const Value *pointer = instr_get_address(access);
    const Instr *address = as_opcode(pointer, OP_ADDRESS);
    if (!address) return as_global(pointer);
    for (Subscript subscript = {}; address_next_subscript(address, &subscript);)
        if ((subscript.stride | subscript.offset) % type_i32.size) return nullptr;
    return as_global(instr_operand(address, 0));
}

static Range get_initial_range(const Global *global) {
    if (global->is_declaration || linkage_is_replaceable(global->linkage))
        return range_from_type(&type_i32);
    bool has_gaps = global->data.count * type_i32.size < global->contents->size;
    Range range = has_gaps ? range_from_number(0) : EMPTY_RANGE;
    FOR_EACH (datum, global->data) {
        if (datum.type != &type_i32 || datum.offset % type_i32.size)
            return range_from_type(&type_i32);
        range = range_union(range, range_from_number(datum.bits));
    }
    return range;
}

static Cell *get_symbol_cell(const RangeSummary *summary, const Value *symbol) {
    Cell *cell =
        symbol && symbol->id < summary->symbol_count ? &summary->symbols[symbol->id] : nullptr;
    return cell && cell->is_tracked ? cell : nullptr;
}

static Cell *get_parameter_cell(const RangeSummary *summary, const Function *function, int index) {
    int id = function->value.id;
    Cell *cells = id < summary->symbol_count ? summary->parameters[id] : nullptr;
    return cells && cells[index].is_tracked ? &cells[index] : nullptr;
}

/* The cell that a load or a call reads. */
static Cell *get_source_cell(const RangeSummary *summary, const Instr *instr) {
    if (instr->opcode == OP_CALL)
        return get_symbol_cell(summary, (Value *)call_get_known_callee(instr));
    if (instr->opcode != OP_LOAD || !summary->has_global_ranges) return nullptr;
    return get_symbol_cell(summary, (Value *)get_accessed_global(instr));
}

Range range_summary_get(const RangeSummary *summary, const Value *value) {
    const Instr *instr = as_instr(value);
    const Cell *cell = nullptr;
    const Global *table = instr ? get_accessed_global(instr) : nullptr;
    if (summary && table && table->is_constant)
        cell = get_symbol_cell(summary, &table->value);
    else if (summary)
        cell = instr ? get_source_cell(summary, instr)
                     : get_parameter_cell(summary, as_parameter(value)->function, value->id);
    if (cell) return cell->range;
    bool is_known = table && table->is_constant && table->data.count <= MAX_TABLE_DATA;
    return is_known ? get_initial_range(table) : range_from_type(value->type);
}

/* ---- Choosing what to track ---- */

/* Adds the globals that `instr` may write other than by a tracked store. */
static void add_untracked_writes(const Effects *effects, const Instr *instr, GlobalSet *untracked) {
    if (!instr_may_write(instr) || call_get_known_callee(instr)) return;
    /* Input has the full range; recording that now avoids solving every reader twice. */
    const Instr *stored = as_instr(instr_operand(instr, 0));
    if (get_accessed_global(instr) && !(stored && instr_is_external_call(stored))) return;
    for (int i = 0; i < instr->operand_count; i++) {
        const Value *pointer = instr_operand(instr, i);
        if (pointer->type != &type_pointer || as_function(pointer)) continue;
        if (instr->opcode != OP_CALL || i == call_get_argument_count(instr) ||
            call_get_argument_use(effects, instr, i) & POINTER_WRITTEN)
            global_set_add_all(untracked, pointer_get_globals(effects, pointer));
    }
}

static void track_globals(Solver *solver) {
    const Module *module = solver->context->module;
    const Effects *effects = module_get_effects(solver->context);
    GlobalSet untracked = {};
    FOR_EACH_FUNCTION (function, module)
        FOR_EACH_BLOCK (block, function)
            FOR_EACH_INSTR (instr, block) add_untracked_writes(effects, instr, &untracked);
    FOR_EACH_GLOBAL (global, module)
        if (symbol_uses_are_known(&global->value) && !global_set_has(untracked, global) &&
            !object_escapes(effects, &global->value))
            solver->summary->symbols[global->value.id] =
                (Cell){.range = get_initial_range(global), .is_tracked = true};
}

/* A speculable call may later be hoisted, and then receive arguments that it never does now. */
static void track_function(Solver *solver, Function *function) {
    RangeSummary *summary = solver->summary;
    if (!function_callers_are_known(function) || !function_body_is_known(function)) return;
    summary->symbols[function->value.id] =
        (Cell){.range = EMPTY_RANGE, .is_tracked = function_get_result_type(function) == &type_i32};
    if (effects_are_speculable(function_get_effects(module_get_effects(solver->context), function)))
        return;
    Cell *cells = NEW_ARRAY(solver->arena, Cell, function->parameter_count);
    for (int i = 0; i < function->parameter_count; i++) {
        cells[i] = (Cell){.range = EMPTY_RANGE,
                          .is_tracked = function_parameter(function, i)->type == &type_i32};
        array_push(solver->arena, &cells[i].readers, function);
    }
    summary->parameters[function->value.id] = cells;
}

static void record_readers(Solver *solver, Function *function) {
    FOR_EACH_BLOCK (block, function) {
        FOR_EACH_INSTR (instr, block) {
            Cell *cell = get_source_cell(solver->summary, instr);
            if (cell && (!cell->readers.count || array_last(&cell->readers) != function))
                array_push(solver->arena, &cell->readers, function);
        }
    }
}

/* ---- Solving ---- */

static void enqueue_function(Solver *solver, Function *function) {
    if (bitset_add(solver->is_queued, function->value.id))
        array_push(solver->arena, &solver->worklist, function);
}

/* A cell that keeps growing is widened: first to its sign, and then to the full range. */
static void join_into_cell(Solver *solver, Ranges *ranges, Cell *cell, const Use *use) {
    Range all = range_from_type(&type_i32);
    if (!cell || range_equals(cell->range, all)) return;
    Range joined =
        range_union(cell->range, range_get_optimistic(ranges, use->value, use->user->block));
    if (range_equals(joined, cell->range)) return;
    cell->update_count += cell->last_solve != solver->solve_count;
    cell->last_solve = solver->solve_count;
    if (cell->update_count > UPDATES_BEFORE_WIDENING)
        joined = range_from_bounds(joined.low < 0 ? all.low : 0,
                                   joined.high > cell->range.high ? all.high : joined.high);
    cell->range = cell->update_count > MAX_UPDATES ? all : joined;
    FOR_EACH (reader, cell->readers) enqueue_function(solver, reader);
}

static void propagate_from_instr(Solver *solver, Ranges *ranges, const Instr *instr) {
    const RangeSummary *summary = solver->summary;
    const Function *callee = call_get_known_callee(instr);
    if (instr->opcode == OP_STORE)
        join_into_cell(solver, ranges,
                       get_symbol_cell(summary, (Value *)get_accessed_global(instr)),
                       instr->operands);
    if (instr->opcode == OP_RETURN)
        join_into_cell(solver, ranges, get_symbol_cell(summary, &instr->block->function->value),
                       instr->operands);
    for (int i = 0; callee && i < callee->parameter_count; i++)
        join_into_cell(solver, ranges, get_parameter_cell(summary, callee, i), &instr->operands[i]);
}

static void solve_function(Solver *solver, Function *function) {
    ArenaMark mark = arena_mark(solver->context->scratch);
    Ranges *ranges = ranges_create(solver->context, function, solver->summary);
    solver->solve_count++;
    BlockArray blocks = function_get_order(function)->blocks;
    FOR_EACH (block, blocks)
        FOR_EACH_INSTR (instr, block) propagate_from_instr(solver, ranges, instr);
    arena_release(solver->context->scratch, mark);
}

static bool has_narrow_global(const Module *module, const RangeSummary *summary) {
    FOR_EACH_GLOBAL (global, module) {
        const Cell *cell = get_symbol_cell(summary, &global->value);
        if (cell && !global->is_constant && !range_equals(cell->range, range_from_type(&type_i32)))
            return true;
    }
    return false;
}

static RangeSummary *compute_summary(PassContext *context, Arena *arena) {
    FOR_EACH_FUNCTION (function, context->module) analysis_require_complete(function);
    int count = context->module->symbol_count;
    RangeSummary *summary = NEW(arena, RangeSummary);
    *summary = (RangeSummary){.store_version = context->module->store_version,
                              .has_global_ranges = true,
                              .symbol_count = count,
                              .symbols = NEW_ARRAY(arena, Cell, count),
                              .parameters = NEW_ARRAY(arena, Cell *, count)};
    Solver solver = {.context = context,
                     .arena = arena,
                     .summary = summary,
                     .is_queued = bitset_create(arena, count)};
    CallNodeArray nodes = module_get_call_graph(context)->bottom_up;
    track_globals(&solver);
    FOR_EACH (node, nodes) track_function(&solver, node->function);
    int64_t budget = 0;
    for (int i = nodes.count - 1; i >= 0; i--) {
        record_readers(&solver, nodes.items[i]->function);
        enqueue_function(&solver, nodes.items[i]->function);
        budget += SOLVES_PER_INSTR * (int64_t)nodes.items[i]->function->instr_count;
    }
    FOR_EACH (function, solver.worklist) {
        summary->cost += function->instr_count;
        if (summary->cost > budget) {
            summary->symbol_count = 0;
            break;
        }
        bitset_remove(solver.is_queued, function->value.id);
        solve_function(&solver, function);
    }
    summary->has_global_ranges = has_narrow_global(context->module, summary);
    return summary;
}

/* A pass may store any temporary value in a global that the program will overwrite, so an edit to a
 * store invalidates the globals' cells. It changes no argument and no result. */
const RangeSummary *module_get_range_summary(PassContext *context, const Function *client) {
    AnalysisManager *manager = context->analyses;
    RangeSummary *summary = manager->range_summary;
    if (summary && summary->store_version != context->module->store_version &&
        summary->has_global_ranges) {
        summary->has_global_ranges = false;
        if (analysis_charge_budget(context, client, RECOMPUTATION_WEIGHT * summary->cost))
            summary = nullptr;
    }
    return manager->range_summary =
               summary ? summary : compute_summary(context, &manager->summary_arena);
}

/* Recording a compile for the HTML page.
 *
 * Each instruction, parameter and block gets a serial number when it is first seen, and is printed
 * under that number. So a line's text changes only when the instruction does, whatever is added or
 * erased around it; most stages share most of their lines; and the page can follow one value
 * through the whole pipeline. */
#include "tools/view/recorder.h"

#include "ir/analysis/dominators.h"
#include "ir/text/printer.h"
#include "support/map.h"
#include "tools/view/json.h"

enum { NONE = -1 };

typedef struct Entity {
    int serial;
    const char *name;   /* its latest hint */
    const char *number; /* the serial, as text */
    const char *text;   /* of its latest row */
    int row;
} Entity;

/* All the stages of the function with one name. */
typedef struct History {
    const char *name;
    uint64_t version, cfg_version; /* at the latest stage */
    Map entity_index;              /* by address */
    ARRAY(Entity *) entities;
    Entity heading;
    int row_count;
    Buffer rows, stages, remarks, segments; /* JSON items */
    IntArray runs; /* the rows of the open stage, as pairs of a first row and a count */
    bool has_open_stage;
} History;

struct Recorder {
    Arena *arena, scratch;
    const char *path;
    NameMap find_history;
    ARRAY(History *) histories;
    History *lowering; /* the function that the back end is working on */
    Buffer text;
    PassObserver next;
    BackendObserver backend;
};

static History *get_history(Recorder *recorder, const Function *function) {
    const char *name = function->value.name;
    History *history = name_map_get(&recorder->find_history, name, strlen(name));
    if (history) return history;
    history = NEW(recorder->arena, History);
    *history = (History){.name = name, .heading.serial = NONE};
    name_map_put(recorder->arena, &recorder->find_history, name, strlen(name), history);
    array_push(recorder->arena, &recorder->histories, history);
    return history;
}

static Entity *get_entity(Recorder *recorder, History *history, const void *object,
                          const char *name) {
    Entity *entity = map_get(&history->entity_index, (uintptr_t)object);
    if (!entity) {
        entity = NEW(recorder->arena, Entity);
        entity->serial = history->entities.count;
        entity->number = arena_format(recorder->arena, "%d", entity->serial);
        map_put(recorder->arena, &history->entity_index, (uintptr_t)object, entity);
        array_push(recorder->arena, &history->entities, entity);
    }
    if (name) entity->name = name;
    return entity;
}

static int get_value_serial(Recorder *recorder, History *history, const Value *value) {
    return value && value_is_local(value)
               ? get_entity(recorder, history, value, value->name)->serial
               : NONE;
}

static int get_block_serial(Recorder *recorder, History *history, const Block *block) {
    return block ? get_entity(recorder, history, block, block->name)->serial : NONE;
}

/* ---- Stages and rows ---- */

static void close_stage(History *history) {
    if (!history->has_open_stage) return;
    json_key(&history->stages, "runs");
    json_integers(&history->stages, history->runs.items, history->runs.count);
    buffer_add_char(&history->stages, '}');
    history->runs.count = 0;
    history->has_open_stage = false;
}

static void open_stage(History *history, const char *name, const char *purpose, bool is_ir) {
    close_stage(history);
    history->has_open_stage = true;
    json_open(&history->stages, '{');
    json_key(&history->stages, "name");
    json_string(&history->stages, name);
    json_key(&history->stages, "purpose");
    json_string(&history->stages, purpose);
    json_key(&history->stages, "isIr");
    json_integer(&history->stages, is_ir);
}

static int create_row(History *history, const char *text, int line, int serial, int position) {
    json_open(&history->rows, '[');
    json_string(&history->rows, text);
    json_integer(&history->rows, line);
    json_integer(&history->rows, serial);
    json_integer(&history->rows, position);
    buffer_add_char(&history->rows, ']');
    return history->row_count++;
}

static void show_row(Recorder *recorder, History *history, int row) {
    IntArray *runs = &history->runs;
    if (runs->count && runs->items[runs->count - 2] + array_last(runs) == row) {
        array_last(runs)++;
        return;
    }
    array_push(recorder->arena, runs, row);
    array_push(recorder->arena, runs, 1);
}

/* Shows the pending text as the entity's line, in a new row only if it has changed. */
static void show_entity(Recorder *recorder, History *history, Entity *entity, int line) {
    const char *text = buffer_text(&recorder->text);
    if (!entity->text || strcmp(entity->text, text) != 0) {
        entity->text = arena_copy_string(recorder->arena, text, recorder->text.length);
        entity->row = create_row(history, text, line, entity->serial, NONE);
    }
    show_row(recorder, history, entity->row);
    recorder->text.length = 0;
}

/* ---- The IR ---- */

static LocalNames names_by_serial(Recorder *recorder, History *history, const Function *function) {
    LocalNames names = function_assign_names(&recorder->scratch, function);
    for (int i = 0; i < function->parameter_count; i++) {
        const Value *parameter = function_parameter(function, i);
        names.values[i] = get_entity(recorder, history, parameter, parameter->name)->number;
    }
    FOR_EACH_BLOCK (block, function) {
        names.blocks[block->id] = get_entity(recorder, history, block, block->name)->number;
        FOR_EACH_INSTR (instr, block) {
            const Entity *entity = get_entity(recorder, history, instr, instr->value.name);
            if (names.values[instr->value.id]) names.values[instr->value.id] = entity->number;
        }
    }
    return names;
}

static void record_graph(Recorder *recorder, History *history, Function *function) {
    const DominatorTree *tree = function_get_dominators(function);
    const BlockArray *frontiers = compute_dominance_frontiers(&recorder->scratch, tree);
    Buffer *out = &history->stages;
    json_key(out, "graph");
    json_open(out, '[');
    FOR_EACH (block, tree->order->blocks) {
        json_open(out, '[');
        json_integer(out, get_block_serial(recorder, history, block));
        json_integer(out, get_block_serial(recorder, history, block_get_dominator(tree, block)));
        json_open(out, '[');
        FOR_EACH_SUCCESSOR (successor, block)
            json_integer(out, get_block_serial(recorder, history, successor));
        buffer_add(out, "],[");
        FOR_EACH (join, frontiers[block->id])
            json_integer(out, get_block_serial(recorder, history, join));
        buffer_add(out, "]]");
    }
    buffer_add_char(out, ']');
}

static void record_function(Recorder *recorder, Function *function, const char *stage,
                            const char *purpose) {
    History *history = get_history(recorder, function);
    if (history->version == function->version) return;
    open_stage(history, stage, purpose, true);
    LocalNames names = names_by_serial(recorder, history, function);
    if (history->cfg_version != function->cfg_version) record_graph(recorder, history, function);
    history->version = function->version;
    history->cfg_version = function->cfg_version;

    function_print_header(&recorder->text, &names);
    show_entity(recorder, history, &history->heading, function->line);
    FOR_EACH_BLOCK (block, function) {
        buffer_format(&recorder->text, "%%%s:", names.blocks[block->id]);
        show_entity(recorder, history, get_entity(recorder, history, block, nullptr), 0);
        FOR_EACH_INSTR (instr, block) {
            buffer_add(&recorder->text, "  ");
            instr_print(&recorder->text, &names, instr);
            show_entity(recorder, history, get_entity(recorder, history, instr, nullptr),
                        instr->line);
        }
    }
    arena_reset(&recorder->scratch);
}

static void record_module(Recorder *recorder, Module *module, const char *stage,
                          const char *purpose) {
    FOR_EACH_FUNCTION (function, module)
        if (!function_is_declaration(function)) record_function(recorder, function, stage, purpose);
}

Recorder *recorder_start(Arena *arena, Module *module) {
    Recorder *recorder = NEW(arena, Recorder);
    *recorder = (Recorder){.arena = arena, .path = module->source_path};
    record_module(recorder, module, "alloca IR",
                  "the program before any pass: each local variable is a slot in memory");
    return recorder;
}

static void after_pass(void *data, const Pass *pass, Module *module, bool changed) {
    Recorder *recorder = data;
    if (changed) record_module(recorder, module, pass->name, pass->purpose);
    if (recorder->next.after_pass)
        recorder->next.after_pass(recorder->next.data, pass, module, changed);
}

static const Function *find_enclosing_function(const Value *location) {
    const Instr *instr = as_instr(location);
    return instr && instr->block ? instr->block->function : as_function(location);
}

static void on_remark(void *data, const Remark *remark) {
    Recorder *recorder = data;
    if (recorder->next.on_remark) recorder->next.on_remark(recorder->next.data, remark);
    const Function *function = find_enclosing_function(remark->location);
    if (!function) return;
    History *history = get_history(recorder, function);
    json_open(&history->remarks, '[');
    json_string(&history->remarks, remark->pass->name);
    json_string(&history->remarks, remark->text);
    json_integer(&history->remarks, remark->line);
    json_integer(&history->remarks, get_value_serial(recorder, history, remark->location));
    buffer_add_char(&history->remarks, ']');
}

PassObserver recorder_pass_observer(Recorder *recorder, PassObserver next) {
    recorder->next = next;
    return (PassObserver){.data = recorder, .after_pass = after_pass, .on_remark = on_remark};
}

/* ---- The back end ---- */

static void on_stage(void *data, const Function *function, const char *name, const char *purpose) {
    Recorder *recorder = data;
    recorder->lowering = get_history(recorder, function);
    open_stage(recorder->lowering, name, purpose, false);
}

static void on_line(void *data, const char *text, int line, int position, const Value *defines) {
    Recorder *recorder = data;
    History *history = recorder->lowering;
    show_row(
        recorder, history,
        create_row(history, text, line, get_value_serial(recorder, history, defines), position));
}

static void on_segment(void *data, const IntervalSegment *segment) {
    Recorder *recorder = data;
    Buffer *out = &recorder->lowering->segments;
    json_open(out, '[');
    json_string(out, segment->name);
    json_integer(out, get_value_serial(recorder, recorder->lowering, segment->origin));
    json_string(out, segment->location);
    json_integers(out, segment->ranges, 2 * segment->range_count);
    json_integers(out, segment->uses, segment->use_count);
    json_string(out, segment->reason);
    buffer_add_char(out, ']');
}

const BackendObserver *recorder_backend_observer(Recorder *recorder) {
    recorder->backend = (BackendObserver){
        .data = recorder, .on_stage = on_stage, .on_line = on_line, .on_segment = on_segment};
    return &recorder->backend;
}

/* ---- Writing ---- */

static void move_items(Buffer *out, const char *key, Buffer *items) {
    json_key(out, key);
    json_array(out, items);
    buffer_free(items);
}

static void write_history(Buffer *out, History *history) {
    close_stage(history);
    json_open(out, '{');
    json_key(out, "name");
    json_string(out, history->name);
    json_key(out, "hints");
    json_open(out, '[');
    FOR_EACH (entity, history->entities) json_string(out, entity->name);
    buffer_add_char(out, ']');
    move_items(out, "rows", &history->rows);
    move_items(out, "stages", &history->stages);
    move_items(out, "remarks", &history->remarks);
    move_items(out, "segments", &history->segments);
    buffer_add_char(out, '}');
}

void recorder_write(Recorder *recorder, Source *source, Buffer *out) {
    json_open(out, '{');
    json_key(out, "path");
    json_string(out, recorder->path);
    json_key(out, "source");
    json_open(out, '[');
    for (int line = 1; source && line <= source_get_line_count(source); line++) {
        Span span = source_get_line_span(source, line);
        json_bytes(out, source->text + span.start, (size_t)(span.end - span.start));
    }
    buffer_add_char(out, ']');
    json_key(out, "functions");
    json_open(out, '[');
    FOR_EACH (history, recorder->histories) write_history(out, history);
    buffer_add(out, "]}");
    buffer_free(&recorder->text);
    arena_free(&recorder->scratch);
}

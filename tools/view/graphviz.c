/* Writing DOT. Block 3 of function 1 is the node f1b3, so names from the program appear only
 * inside quoted labels. */
#include "tools/view/graphviz.h"

#include "ir/analysis/dominators.h"
#include "ir/text/printer.h"
#include "ir/text/quoting.h"

enum { MAX_LINE_WIDTH = 160 };

typedef struct Drawing {
    Buffer *out;
    Arena arena;
    Buffer line; /* the line of a label that is being put together */
    Function *function;
    LocalNames names;
} Drawing;

/* Moves the pending line to the output as a string of its own, since dot limits their length.
 * `ending` is dot's escape for how to align it. */
static void flush_line(Drawing *drawing, const char *ending) {
    buffer_add_char(drawing->out, '"');
    for (size_t i = 0; i < MIN(drawing->line.length, MAX_LINE_WIDTH); i++) {
        char character = drawing->line.bytes[i];
        if (character == '"' || character == '\\') buffer_add_char(drawing->out, '\\');
        buffer_add_char(drawing->out, character == '\n' ? ' ' : character);
        if (character == '&') buffer_add(drawing->out, "amp;");
    }
    buffer_format(drawing->out, "%s%s\"", drawing->line.length > MAX_LINE_WIDTH ? "..." : "",
                  ending);
    drawing->line.length = 0;
}

static void continue_label(Drawing *drawing, const char *ending) {
    buffer_add(drawing->out, "\n      + ");
    flush_line(drawing, ending);
}

static void start_node(Drawing *drawing, const Block *block, const char *ending) {
    buffer_format(drawing->out, "    f%db%d [label=", drawing->function->value.id, block->id);
    buffer_add(&drawing->line, drawing->names.blocks[block->id]);
    flush_line(drawing, ending);
}

static void start_edge(Drawing *drawing, const Block *from, const Block *to) {
    int function = drawing->function->value.id;
    buffer_format(drawing->out, "    f%db%d -> f%db%d [", function, from->id, function, to->id);
}

static void finish_drawing(Drawing *drawing) {
    buffer_add(drawing->out, "];\n");
}

static void draw_successor(Drawing *drawing, const Block *block, int index) {
    start_edge(drawing, block, block_get_successor(block, index));
    if (block->last->opcode == OP_BRANCH) {
        buffer_add(drawing->out, index == 0 ? "label=true" : "label=false");
    } else if (block->last->opcode == OP_SWITCH) {
        buffer_add(drawing->out, "label=");
        if (index == 0)
            buffer_add(drawing->out, "default");
        else
            buffer_add_integer(drawing->out, as_constant(instr_operand(block->last, index))->bits);
    }
    finish_drawing(drawing);
}

static void draw_cfg(Drawing *drawing) {
    FOR_EACH_BLOCK (block, drawing->function) {
        start_node(drawing, block, ":\\l");
        FOR_EACH_INSTR (instr, block) {
            buffer_add(&drawing->line, "  ");
            instr_print(&drawing->line, &drawing->names, instr);
            continue_label(drawing, "\\l");
        }
        finish_drawing(drawing);
        for (int i = 0; i < block->successors.count; i++) draw_successor(drawing, block, i);
    }
}

static void draw_dominators(Drawing *drawing) {
    const DominatorTree *tree = function_get_dominators(drawing->function);
    const BlockArray *frontiers = compute_dominance_frontiers(&drawing->arena, tree);
    FOR_EACH (block, tree->preorder) {
        start_node(drawing, block, "\\n");
        buffer_add(&drawing->line, frontiers[block->id].count ? "frontier:" : "no frontier");
        FOR_EACH (join, frontiers[block->id])
            buffer_format(&drawing->line, " %s", drawing->names.blocks[join->id]);
        continue_label(drawing, "");
        finish_drawing(drawing);
        if (block_get_dominator(tree, block)) {
            start_edge(drawing, block_get_dominator(tree, block), block);
            finish_drawing(drawing);
        }
        FOR_EACH (join, frontiers[block->id]) {
            start_edge(drawing, block, join);
            buffer_add(drawing->out, "style=dashed, color=firebrick, constraint=false");
            finish_drawing(drawing);
        }
    }
}

static void draw_module(Buffer *out, Module *module, void (*draw_function)(Drawing *)) {
    Drawing drawing = {.out = out};
    buffer_add(out, "digraph {\n  node [shape=box, fontname=monospace, fontsize=10];\n"
                    "  edge [fontsize=10];\n");
    FOR_EACH_FUNCTION (function, module) {
        if (function_is_declaration(function)) continue;
        drawing.function = function;
        drawing.names = function_assign_names(&drawing.arena, function);
        buffer_format(out, "  subgraph cluster%d {\n    label=", function->value.id);
        name_print(&drawing.line, function->value.name);
        flush_line(&drawing, "");
        buffer_add(out, ";\n");
        draw_function(&drawing);
        buffer_add(out, "  }\n");
        arena_reset(&drawing.arena);
    }
    buffer_add(out, "}\n");
    buffer_free(&drawing.line);
    arena_free(&drawing.arena);
}

void graphviz_print_cfg(Buffer *out, Module *module) {
    draw_module(out, module, draw_cfg);
}

void graphviz_print_dominators(Buffer *out, Module *module) {
    draw_module(out, module, draw_dominators);
}

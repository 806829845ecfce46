/* The page is the files of tools/view/page joined together, with the recorded compile as JSON. */
#include "tools/driver/page.h"

#include "tools/driver/files.h"

static void add_part(Arena *arena, Buffer *out, const char *tag, const char *name) {
    if (tag) buffer_format(out, "<%s>\n", tag);
    file_read(file_get_installed_path(arena, arena_format(arena, "page/%s", name)), out);
    if (tag) buffer_format(out, "</%s>\n", tag);
}

void page_write(Arena *arena, Recorder *recorder, Source *source, Buffer *out) {
    static const char *const SCRIPTS[] = {"model.js", "list.js",    "profile.js",
                                          "graph.js", "explain.js", "view.js"};
    add_part(arena, out, nullptr, "page.html");
    add_part(arena, out, "style", "page.css");
    buffer_add(out, "<script id=\"data\" type=\"application/json\">");
    recorder_write(recorder, source, out);
    buffer_add(out, "</script>\n");
    for (int i = 0; i < COUNT_OF(SCRIPTS); i++) add_part(arena, out, "script", SCRIPTS[i]);
}

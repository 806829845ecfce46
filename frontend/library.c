/* The runtime's functions, as a table. Each becomes an ordinary FunctionNode without a body, so a
 * call of one is checked like any other. */
#include "frontend/library.h"

static const LibraryFunction LIBRARY[] = {
    {"getint", BASE_INT, .parameters = ""},
    {"getch", BASE_INT, .parameters = ""},
    {"getfloat", BASE_FLOAT, .parameters = ""},
    {"getarray", BASE_INT, .parameters = "I", .writes_array = true},
    {"getfarray", BASE_INT, .parameters = "F", .writes_array = true},
    {"putint", BASE_VOID, .parameters = "i"},
    {"putch", BASE_VOID, .parameters = "i"},
    {"putfloat", BASE_VOID, .parameters = "f"},
    {"putarray", BASE_VOID, .parameters = "iI"},
    {"putfarray", BASE_VOID, .parameters = "iF"},
    {"putf", BASE_VOID, .parameters = "", .takes_format = true},
    {"starttime", BASE_VOID, .parameters = "", .timer_symbol = "_sysy_starttime"},
    {"stoptime", BASE_VOID, .parameters = "", .timer_symbol = "_sysy_stoptime"},
};

static Variable *create_parameter(Arena *arena, char letter) {
    static const Shape ANY_LENGTH = {.extent = UNKNOWN_EXTENT, .stride = 1};
    Variable *parameter = NEW(arena, Variable);
    parameter->storage = STORAGE_PARAMETER;
    parameter->type.base = letter == 'i' || letter == 'I' ? BASE_INT : BASE_FLOAT;
    parameter->type.shape = letter == 'I' || letter == 'F' ? &ANY_LENGTH : nullptr;
    return parameter;
}

void library_declare(Program *program) {
    Arena *arena = &program->arena;
    for (const LibraryFunction *entry = LIBRARY; entry < LIBRARY + COUNT_OF(LIBRARY); entry++) {
        Name *name = names_intern(&program->names, entry->name, (int)strlen(entry->name));
        FunctionNode *function_node = NEW(arena, FunctionNode);
        *function_node = (FunctionNode){.name = name,
                                        .id = program->function_count++,
                                        .result.base = entry->result,
                                        .library = entry,
                                        .writes_arrays = entry->writes_array};
        for (const char *letter = entry->parameters; *letter; letter++)
            array_push(arena, &function_node->parameters, create_parameter(arena, *letter));
        name->function_node = function_node;
        name->is_declared = true;
        array_push(arena, &program->function_nodes, function_node);
    }
}

/* C reserves names that start with an underscore for the implementation. The rest are what Weft,
 * or LLVM when it is given Weft's IR, may call on a program's behalf. */
bool library_reserves(const char *name) {
    static const char *const FROM_LIBC[] = {"memset", "memcpy", "memmove", "memcmp", "bcmp",
                                            "malloc", "calloc", "free",    "fmod",   "fmodf"};
    if (name[0] == '_') return true;
    for (int i = 0; i < COUNT_OF(LIBRARY); i++)
        if (strcmp(name, LIBRARY[i].name) == 0) return true;
    for (int i = 0; i < COUNT_OF(FROM_LIBC); i++)
        if (strcmp(name, FROM_LIBC[i]) == 0) return true;
    return false;
}

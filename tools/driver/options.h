/* The command line. */
#pragma once

#include "opt/pass_manager.h"

/* What the command outputs. */
typedef enum OutputKind {
    OUTPUT_EXECUTABLE,
    OUTPUT_OBJECT,
    OUTPUT_ASSEMBLY,
    OUTPUT_RUN,
    OUTPUT_INTERPRET,
    OUTPUT_CHECK,
    OUTPUT_TOKENS,
    OUTPUT_AST,
    OUTPUT_IR,
    OUTPUT_IR_BINARY,
    OUTPUT_MACHINE_IR,
    OUTPUT_CFG,
    OUTPUT_DOMINATOR_TREE,
    OUTPUT_HTML,
} OutputKind;

typedef enum InputForm { INPUT_SYSY, INPUT_IR_TEXT, INPUT_IR_BINARY, INPUT_UNKNOWN } InputForm;

typedef enum ProfileMode { PROFILE_NONE, PROFILE_GENERATE, PROFILE_USE } ProfileMode;

typedef struct Options {
    OutputKind output_kind;
    ARRAY(const char *) inputs;      /* one SysY file, or any number of IR files */
    const char *output;              /* "-" is standard output; nullptr if nothing is written */
    const char *target;              /* nullptr without --target, until the inputs have been read */
    const char *architecture, *core; /* of -march and -mtune, or nullptr */
    bool optimise, debug_info, minimum_registers;
    int min_parallel_work; /* 0 without -fparallel */
    ProfileMode profile_mode;
    const char *profile_path; /* of the file; nullptr with PROFILE_NONE */
    bool no_warnings, warnings_are_errors;
    PassArray passes;
    const char *disabled_passes; /* as a list of names */
    PassArray print_after;
    bool remarks, time_passes, verify_each, check_analyses;
} Options;

/* Exits by itself after --help, --version and --list-passes, and on bad usage. */
Options options_parse(Arena *arena, int count, char **arguments);

InputForm input_get_form(const char *path);

/* Reading the command line with getopt_long, and then resolving what depends on all of it: the
 * output and the list of passes. */
#define _GNU_SOURCE
#include "tools/driver/options.h"

#include <getopt.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/driver/help.h"
#include "tools/driver/status.h"

static bool equal(const char *a, const char *b) {
    return strcmp(a, b) == 0;
}

InputForm input_get_form(const char *path) {
    static const struct {
        const char *extension;
        InputForm form;
    } FORMS[] = {{".sy", INPUT_SYSY},
                 {".sysy", INPUT_SYSY},
                 {".c", INPUT_SYSY},
                 {".ll", INPUT_IR_TEXT},
                 {".wir", INPUT_IR_BINARY}};
    const char *extension = strrchr(basename(path), '.');
    if (!extension) return INPUT_SYSY; /* "-", /dev/stdin and the like */
    for (int i = 0; i < COUNT_OF(FORMS); i++)
        if (strcasecmp(extension, FORMS[i].extension) == 0) return FORMS[i].form;
    return INPUT_UNKNOWN;
}

/* What has been read so far, including what only matters once the whole line is known. */
typedef struct Parser {
    Arena *arena;
    Options options;
    const char *output_option; /* the option that chose the output kind */
    const char *pass_names;
    int bisect; /* -1 without --bisect */
} Parser;

static void set_output_kind(Parser *parser, OutputKind output_kind, const char *option) {
    if (parser->output_option && parser->options.output_kind != output_kind)
        fail(STATUS_USAGE, "%s and %s ask for different results", parser->output_option, option);
    parser->options.output_kind = output_kind;
    parser->output_option = option;
}

static void set_emitted_form(Parser *parser, const char *form) {
    static const char *const FORMS[] = {
        [OUTPUT_TOKENS] = "tokens",          [OUTPUT_AST] = "ast",        [OUTPUT_IR] = "ir",
        [OUTPUT_IR_BINARY] = "ir-binary",    [OUTPUT_MACHINE_IR] = "mir", [OUTPUT_CFG] = "cfg",
        [OUTPUT_DOMINATOR_TREE] = "domtree", [OUTPUT_HTML] = "html",
    };
    OutputKind output_kind = OUTPUT_TOKENS;
    while (output_kind <= OUTPUT_HTML && !equal(form, FORMS[output_kind])) output_kind++;
    if (output_kind > OUTPUT_HTML)
        fail(STATUS_USAGE,
             "cannot emit '%s': the forms are tokens, ast, ir, ir-binary, mir, cfg, domtree and "
             "html",
             form);
    set_output_kind(parser, output_kind, arena_format(parser->arena, "--emit=%s", form));
}

static void add_passes(Arena *arena, const char *names, PassArray *passes) {
    const char *unknown = passes_named(arena, names, passes);
    if (unknown) fail(STATUS_USAGE, "there is no pass '%s'; --list-passes shows them", unknown);
}

static void add_printed_passes(Parser *parser, const char *names) {
    PassArray *passes = &parser->options.print_after;
    if (!equal(names, "all"))
        add_passes(parser->arena, names, passes);
    else
        for (int i = 0; i < PASS_COUNT; i++) array_push(parser->arena, passes, &PASSES[i]);
}

static void disable_passes(Parser *parser, const char *names) {
    add_passes(parser->arena, names, &(PassArray){}); /* only to check them */
    const char *earlier = parser->options.disabled_passes;
    parser->options.disabled_passes =
        arena_format(parser->arena, "%s %s", earlier ? earlier : "", names);
}

static int parse_count(const char *option, const char *text) {
    char *end;
    long count = strtol(text, &end, 10);
    if (end == text || *end || count < 0)
        fail(STATUS_USAGE, "%s needs a count, not '%s'", option, text);
    return (int)MIN(count, 1 << 30);
}

/* Returns whether `option` is `name` or `name=PATH`. */
static bool read_profile_option(Options *options, const char *option, const char *name,
                                ProfileMode mode) {
    size_t length = strlen(name);
    if (strncmp(option, name, length) != 0 || (option[length] && option[length] != '='))
        return false;
    if (options->profile_mode && options->profile_mode != mode)
        fail(STATUS_USAGE, "-fprofile-generate and -fprofile-use cannot be combined");
    const char *path = option[length] ? option + length + 1 : nullptr;
    if (path && (!*path || equal(path, "-")))
        fail(STATUS_USAGE, "%s= needs the path of a file or a directory", name);
    options->profile_mode = mode;
    options->profile_path = path;
    return true;
}

/* The options that GCC spells as a letter joined to a word. */
static void read_joined_option(Parser *parser, int letter, const char *word) {
    Options *options = &parser->options;
    const char *option = arena_format(parser->arena, "-%c%s", letter, word ? word : "");
    if (read_profile_option(options, option, "-fprofile-generate", PROFILE_GENERATE) ||
        read_profile_option(options, option, "-fprofile-use", PROFILE_USE))
        return;
    if (equal(option, "-O0"))
        options->optimise = false;
    else if (equal(option, "-O") || equal(option, "-O1") || equal(option, "-O2") ||
             equal(option, "-O3"))
        options->optimise = true;
    else if (equal(option, "-fparallel"))
        options->min_parallel_work = DEFAULT_PARALLEL_WORK;
    else if (strncmp(option, "-fparallel=", strlen("-fparallel=")) == 0)
        options->min_parallel_work =
            MAX(parse_count("-fparallel", option + strlen("-fparallel=")), 1);
    else if (equal(option, "-fsyntax-only"))
        set_output_kind(parser, OUTPUT_CHECK, option);
    else if (equal(option, "-Werror"))
        options->warnings_are_errors = true;
    else if (strncmp(option, "-march=", strlen("-march=")) == 0)
        options->architecture = option + strlen("-march=");
    else if (strncmp(option, "-mtune=", strlen("-mtune=")) == 0)
        options->core = option + strlen("-mtune=");
    else
        fail(STATUS_USAGE, "unknown option '%s'", option);
}

enum {
    OPERAND = 1, /* as getopt_long reports it */
    RUN = UCHAR_MAX + 1,
    INTERPRET,
    TARGET,
    EMIT,
    PASS_LIST,
    DISABLE_PASS,
    LIST_PASSES,
    PRINT_AFTER,
    REMARKS,
    TIME_PASSES,
    VERIFY_EACH,
    CHECK_ANALYSES,
    BISECT,
    MINIMUM_REGISTERS,
    VERSION,
};

static const char SHORT_OPTIONS[] = "-:Scgwho:O::f:m:W:";
static const struct option LONG_OPTIONS[] = {
    {"run", no_argument, nullptr, RUN},
    {"interpret", no_argument, nullptr, INTERPRET},
    {"target", required_argument, nullptr, TARGET},
    {"emit", required_argument, nullptr, EMIT},
    {"passes", required_argument, nullptr, PASS_LIST},
    {"disable-pass", required_argument, nullptr, DISABLE_PASS},
    {"list-passes", no_argument, nullptr, LIST_PASSES},
    {"print-after", required_argument, nullptr, PRINT_AFTER},
    {"remarks", no_argument, nullptr, REMARKS},
    {"time-passes", no_argument, nullptr, TIME_PASSES},
    {"verify-each", no_argument, nullptr, VERIFY_EACH},
    {"check-analyses", no_argument, nullptr, CHECK_ANALYSES},
    {"bisect", required_argument, nullptr, BISECT},
    {"minimum-registers", no_argument, nullptr, MINIMUM_REGISTERS},
    {"help", no_argument, nullptr, 'h'},
    {"version", no_argument, nullptr, VERSION},
    {0},
};

static void read_option(Parser *parser, int code, const char *argument_text) {
    Options *options = &parser->options;
    switch (code) {
    case OPERAND: array_push(parser->arena, &options->inputs, optarg); break;
    case 'S': set_output_kind(parser, OUTPUT_ASSEMBLY, "-S"); break;
    case 'c': set_output_kind(parser, OUTPUT_OBJECT, "-c"); break;
    case 'o': options->output = optarg; break;
    case 'g': options->debug_info = true; break;
    case 'w': options->no_warnings = true; break;
    case RUN: set_output_kind(parser, OUTPUT_RUN, "--run"); break;
    case INTERPRET: set_output_kind(parser, OUTPUT_INTERPRET, "--interpret"); break;
    case TARGET: options->target = optarg; break;
    case EMIT: set_emitted_form(parser, optarg); break;
    case PASS_LIST: parser->pass_names = optarg; break;
    case DISABLE_PASS: disable_passes(parser, optarg); break;
    case PRINT_AFTER: add_printed_passes(parser, optarg); break;
    case REMARKS: options->remarks = true; break;
    case TIME_PASSES: options->time_passes = true; break;
    case VERIFY_EACH: options->verify_each = true; break;
    case CHECK_ANALYSES: options->check_analyses = true; break;
    case BISECT: parser->bisect = parse_count("--bisect", optarg); break;
    case MINIMUM_REGISTERS: options->minimum_registers = true; break;
    case 'h': exit(help_print_usage());
    case VERSION: exit(help_print_version());
    case LIST_PASSES: exit(help_print_passes());
    case ':': fail(STATUS_USAGE, "'%s' needs a value", argument_text);
    case '?': fail(STATUS_USAGE, "unknown option '%s'", argument_text);
    default: read_joined_option(parser, code, optarg);
    }
}

static void check_inputs(const Options *options) {
    if (!options->inputs.count) fail(STATUS_USAGE, "no input file");
    if (options->check_analyses && options->output_kind != OUTPUT_INTERPRET)
        fail(STATUS_USAGE, "--check-analyses runs the program, so it needs --interpret");
    FOR_EACH (path, options->inputs) {
        InputForm form = input_get_form(path);
        if (form == INPUT_UNKNOWN)
            fail(
                STATUS_USAGE,
                "cannot tell what '%s' holds: SysY ends in .sy, .sysy or .c, and IR in .ll or .wir",
                path);
        if (form == INPUT_SYSY && options->inputs.count > 1)
            fail(STATUS_USAGE, "a SysY program is one file; only IR files can be linked together");
        if (form != INPUT_SYSY &&
            (options->output_kind == OUTPUT_TOKENS || options->output_kind == OUTPUT_AST))
            fail(STATUS_USAGE, "'%s' is IR, which has no tokens or syntax tree to show", path);
    }
}

/* As in GCC: the input's name with a new extension, in the current directory. */
static const char *derive_output_name(Arena *arena, const char *input, const char *extension) {
    const char *name = basename(input), *dot = strrchr(name, '.');
    if (equal(input, "-")) return "-";
    return arena_format(arena, "%.*s%s", (int)(dot ? (size_t)(dot - name) : strlen(name)), name,
                        extension);
}

static const char *choose_output(const Parser *parser) {
    const Options *options = &parser->options;
    if (options->output_kind == OUTPUT_CHECK) return nullptr;
    if (options->output_kind == OUTPUT_RUN || options->output_kind == OUTPUT_INTERPRET) {
        if (options->output)
            fail(STATUS_USAGE, "%s writes no file for -o to name", parser->output_option);
        return nullptr;
    }
    if (options->output) return options->output;
    switch (options->output_kind) {
    case OUTPUT_EXECUTABLE: return "a.out";
    case OUTPUT_OBJECT: return derive_output_name(parser->arena, options->inputs.items[0], ".o");
    case OUTPUT_ASSEMBLY: return derive_output_name(parser->arena, options->inputs.items[0], ".s");
    default: return "-";
    }
}

/* As in GCC, the default path is absolute, so that the program may run in any directory. */
static const char *choose_profile_path(Arena *arena, const Options *options) {
    const char *path = options->profile_path, *input = options->inputs.items[0];
    struct stat status;
    bool is_directory = !path || path[strlen(path) - 1] == '/' ||
                        (stat(path, &status) == 0 && S_ISDIR(status.st_mode));
    if (!is_directory) return path;
    const char *name = derive_output_name(arena, equal(input, "-") ? "a" : input, ".profile");
    if (!path && options->profile_mode == PROFILE_GENERATE)
        path = getcwd(arena_allocate(arena, PATH_MAX), PATH_MAX);
    if (!path) return name;
    return arena_format(arena, "%s%s%s", path, path[strlen(path) - 1] == '/' ? "" : "/", name);
}

static void choose_passes(Parser *parser) {
    PassArray *passes = &parser->options.passes;
    const char *by_level = parser->options.optimise ? FULL_PIPELINE : "";
    add_passes(parser->arena, parser->pass_names ? parser->pass_names : by_level, passes);
    if (parser->bisect > passes->count) {
        fprintf(stderr, "weft: bisect: the pipeline has only %d passes\n", passes->count);
    } else if (parser->bisect >= 0) {
        passes->count = parser->bisect;
        fprintf(stderr, "weft: bisect: last pass run was %d (%s)\n", passes->count,
                passes->count ? array_last(passes)->name : "none");
    }
}

Options options_parse(Arena *arena, int count, char **arguments) {
    Parser parser = {.arena = arena, .bisect = -1};
    for (int at = 1, code;
         (code = getopt_long(count, arguments, SHORT_OPTIONS, LONG_OPTIONS, nullptr)) != -1;
         at = optind)
        read_option(&parser, code, arguments[at]);
    for (int i = optind; i < count; i++)
        array_push(arena, &parser.options.inputs, arguments[i]); /* after "--" */
    check_inputs(&parser.options);
    parser.options.output = choose_output(&parser);
    if (parser.options.profile_mode)
        parser.options.profile_path = choose_profile_path(arena, &parser.options);
    /* Threads would race on the counters. */
    if (parser.options.profile_mode == PROFILE_GENERATE) parser.options.min_parallel_work = 0;
    choose_passes(&parser);
    return parser.options;
}

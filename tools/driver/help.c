/* The text of --help, --version and --list-passes. */
#include "tools/driver/help.h"

#include "tools/driver/files.h"
#include "tools/driver/status.h"

static const char USAGE[] =
    "Usage: weft [options] FILE...\n"
    "\n"
    "Compiles one SysY file (.sy, .sysy, .c, or - for standard input), or links IR files\n"
    "(.ll, .wir). By default it writes a static RISC-V executable, a.out.\n"
    "\n"
    "Results:\n"
    "  -S                    write assembly\n"
    "  -c                    write an object file\n"
    "  -o FILE               write to FILE; - is standard output\n"
    "  --run                 build and run, under QEMU if this machine cannot\n"
    "  --interpret           run the IR, stopping at a bad subscript or division\n"
    "  -fsyntax-only         only report errors and warnings\n"
    "  --emit=FORM           write tokens, ast, ir, ir-binary, mir, cfg, domtree or html\n"
    "\n"
    "Code:\n"
    "  -O0, -O1              run no passes (default), or all; -O2 and -O3 mean -O1\n"
    "  --target=TARGET       riscv64 or x86_64; by default the IR's target triple, or riscv64\n"
    "  -march=NAME           rv64gc (default), rv64gc_zba_zbb or x86-64-v3\n"
    "  -mtune=CORE           riscv64: boom (default), sifive-u74 or generic\n"
    "                        x86_64: generic (default), skylake or znver3\n"
    "  -fparallel[=N]        at -O1, run independent loops (of N instructions) on threads\n"
    "  -fprofile-generate[=FILE]\n"
    "                        make each run append its branch counts to FILE (NAME.profile)\n"
    "  -fprofile-use[=FILE]  optimise for the runs in that profile\n"
    "  -g                    add line tables and call-frame information\n"
    "  -w, -Werror           hide warnings, or make them errors\n"
    "\n"
    "Looking inside:\n"
    "  --list-passes         name every pass and sequence of passes\n"
    "  --passes=A,B          run these passes, whatever the level\n"
    "  --disable-pass=A,B    leave these passes out\n"
    "  --print-after=A|all   print the IR whenever the pass has changed it\n"
    "  --remarks             say what each pass did or rejected, and why\n"
    "  --time-passes         say where the compile time went\n"
    "  --verify-each         check the IR after every pass, and every register allocation\n"
    "  --check-analyses      with --interpret: test the analyses against a run after every pass\n"
    "  --bisect=N            run only the first N passes\n"
    "  --minimum-registers   allocate as few registers as will do, to test spilling\n"
    "  -h, --help, --version\n"
    "\n"
    "Exit status: 0; 1 for an error in the input or in a file; 2 for bad usage.\n"
    "With --run and --interpret it is the program's own.\n";

static int print(Buffer *text) {
    file_write("-", text, FILE_DATA);
    buffer_free(text);
    return STATUS_SUCCESS;
}

int help_print_usage(void) {
    Buffer text = {};
    buffer_add(&text, USAGE);
    return print(&text);
}

int help_print_version(void) {
    Buffer text = {};
    buffer_add(&text, "weft " WEFT_VERSION "\n");
    return print(&text);
}

int help_print_passes(void) {
    Buffer text = {};
    for (int i = 0; i < PASS_COUNT; i++)
        buffer_format(&text, "%-24s %s\n", PASSES[i].name, PASSES[i].purpose);
    buffer_add(&text, "\nSequences (-O1 runs '" FULL_PIPELINE "'):\n");
    for (int i = 0; i < SEQUENCE_COUNT; i++)
        buffer_format(&text, "%-24s = %s\n", SEQUENCES[i].name, SEQUENCES[i].members);
    return print(&text);
}

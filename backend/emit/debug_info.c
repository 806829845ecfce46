/* What a debugger needs to break on a line, step, and show a backtrace.
 *
 * The assembler builds the line table from .loc directives and the call-frame information from .cfi
 * ones. That leaves one DWARF 4 compilation unit to write here, giving each function the name that
 * it has in the source. */
#include "backend/emit/assembly.h"

static const char ABBREVIATIONS[] =
    "\t.section .debug_abbrev, \"\", @progbits\n"
    ".Labbreviations:\n"
    "\t.byte 1, 0x11, 1\n"             /* 1: a compilation unit, with children */
    "\t.byte 0x25, 0x08, 0x03, 0x08\n" /*    producer and name: strings */
    "\t.byte 0x13, 0x0b, 0x10, 0x17\n" /*    language: a byte; line table: an offset */
    "\t.byte 0x11, 0x01, 0x12, 0x01\n" /*    start and end: addresses */
    "\t.byte 0, 0\n"
    "\t.byte 2, 0x2e, 0\n"             /* 2: a function, without children */
    "\t.byte 0x03, 0x08, 0x3f, 0x0c\n" /*    name: a string; external: a flag */
    "\t.byte 0x11, 0x01, 0x12, 0x01\n" /*    start and end: addresses */
    "\t.byte 0, 0, 0\n";

enum { LANGUAGE_C99 = 0x0c };

static void print_source_path(Buffer *out, const MachineModule *module) {
    const char *path = module->source->source_path;
    assembly_print_string(out, path && *path ? path : "-");
}

void debug_print_start(Buffer *out, const MachineModule *module) {
    buffer_add(out, ".Ltext_start:\n\t.file 1 ");
    print_source_path(out, module);
    buffer_add_char(out, '\n');
}

void debug_print_end(Buffer *out, const MachineModule *module) {
    buffer_add(out, ".Ltext_end:\n\n\t.section .debug_line, \"\", @progbits\n.Llines:\n");
    buffer_add(out, ABBREVIATIONS);
    buffer_add(out, "\t.section .debug_info, \"\", @progbits\n"
                    "\t.4byte .Lunit_end-.Lunit_start\n.Lunit_start:\n"
                    "\t.2byte 4\n\t.4byte .Labbreviations\n\t.byte 8\n"
                    "\t.byte 1\n\t.string \"Weft\"\n\t.string ");
    print_source_path(out, module);
    buffer_format(out, "\n\t.byte %d\n\t.4byte .Llines\n\t.8byte .Ltext_start, .Ltext_end\n",
                  LANGUAGE_C99);
    FOR_EACH_FUNCTION (function, module->source) {
        if (function_is_declaration(function)) continue;
        int id = symbol_get_for_value(module, &function->value)->id;
        buffer_add(out, "\t.byte 2\n\t.string ");
        assembly_print_string(out, function->value.name);
        buffer_format(out, "\n\t.byte %d\n\t.8byte .LFB%d, .LFE%d\n",
                      !linkage_is_local(function->linkage), id, id);
    }
    buffer_add(out, "\t.byte 0\n.Lunit_end:\n");
}

/* ---- Call frame information ---- */

/* The distance from the stack pointer to the canonical frame address (CFA): the stack pointer
 * before the call. */
static long long get_cfa_offset(const MachineFunction *function, FrameState state) {
    int64_t size = state == FRAME_ABSENT              ? 0
                   : state == FRAME_TRANSIENTS_POPPED ? function->persistent.size
                                                      : machine_get_frame_size(function);
    return size + function->target->return_address_size;
}

static void print_saved_registers(Buffer *out, const MachineFunction *function,
                                  const FramePart *part, bool is_saved) {
    long long offset = part->saved_offset - get_cfa_offset(function, FRAME_COMPLETE);
    FOR_EACH_REGISTER (physical, part->saved) {
        const char *name = function->target->register_names[physical];
        if (is_saved)
            buffer_format(out, "\t.cfi_offset %s, %lld\n", name, offset);
        else
            buffer_format(out, "\t.cfi_restore %s\n", name);
        offset += REGISTER_SAVE_SIZE;
    }
}

void debug_print_frame_change(Buffer *out, const MachineFunction *function, FrameState from,
                              FrameState to) {
    if (get_cfa_offset(function, from) != get_cfa_offset(function, to))
        buffer_format(out, "\t.cfi_def_cfa_offset %lld\n", get_cfa_offset(function, to));
    if ((from == FRAME_COMPLETE) != (to == FRAME_COMPLETE))
        print_saved_registers(out, function, &function->transient, to == FRAME_COMPLETE);
    if ((from >= FRAME_COMPLETE) != (to >= FRAME_COMPLETE))
        print_saved_registers(out, function, &function->persistent, to >= FRAME_COMPLETE);
}

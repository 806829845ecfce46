/* Decodes AArch64 as far as timing needs, from QEMU's disassembly. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "model.h"

enum { FIRST_VECTOR_REGISTER = 32, NO_REGISTER = -1 };

typedef struct Syntax {
    char mnemonic[16];
    const char *operands;
    const char *address; /* the ", [" that begins it; nullptr if there is none */
    bool has_vector_register;
    int data_register_count; /* before the address */
} Syntax;

/* `list` has a space before and after each word. */
static bool is_mnemonic_in(const Syntax *syntax, const char *list) {
    char padded[sizeof syntax->mnemonic + 2];
    snprintf(padded, sizeof padded, " %s ", syntax->mnemonic);
    return strstr(list, padded);
}

static bool has_prefix(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static int parse_register(const char *word) {
    if (has_prefix(word, "sp")) return 31;
    if (!strchr("wxbhsdqv", word[0]) || !isdigit(word[1])) return NO_REGISTER;
    return (int)strtol(word + 1, nullptr, 10) + (strchr("wx", word[0]) ? 0 : FIRST_VECTOR_REGISTER);
}

/* Whether it keeps part of its destination, which is then a source too. */
static bool merges_result(const Syntax *syntax) {
    const char *lane = strchr(syntax->operands, '['), *comma = strchr(syntax->operands, ',');
    return strstr(syntax->mnemonic, "mla") || strstr(syntax->mnemonic, "mls") ||
           is_mnemonic_in(syntax, " movk bfi bfxil ins bsl bit bif ssra usra sli sri xtn2 shrn2 "
                                  "sadalp uadalp ") ||
           (lane && comma && lane < comma);
}

static void parse_operands(Syntax *syntax, Operation *operation) {
    bool is_comparison = is_mnemonic_in(syntax, " cmp cmn tst ccmp ccmn fcmp fcmpe fccmp fccmpe ");
    bool has_result = !is_comparison && !has_prefix(syntax->mnemonic, "st") &&
                      !is_mnemonic_in(syntax, " cbz cbnz tbz tbnz br blr ret ");
    int register_count = 0;
    for (const char *word = syntax->operands; *word && register_count < MAX_REGISTER_OPERANDS - 2;
         word++) {
        if (word != syntax->operands && !strchr(" [{", word[-1])) continue;
        bool is_zero_register = has_prefix(word, "wzr") || has_prefix(word, "xzr");
        int number = parse_register(word);
        if (number == NO_REGISTER && !is_zero_register) continue;
        bool is_data = syntax->address && word < syntax->address;
        bool is_result = has_result && (syntax->address ? is_data : register_count == 0);
        register_count++;
        syntax->data_register_count += is_data;
        if (is_zero_register) continue;
        syntax->has_vector_register |= number >= FIRST_VECTOR_REGISTER;
        if (is_result) operation->results[operation->result_count++] = number;
        if (!is_result || merges_result(syntax))
            operation->sources[operation->source_count++] = number;
        if (syntax->address && word == syntax->address + 3 &&
            (strstr(word, "]!") || strstr(word, "], ")))
            operation->updated_base = number + 1;
    }
    if (is_comparison || is_mnemonic_in(syntax, " adds subs ands bics negs "))
        operation->results[operation->result_count++] = ARM_FLAGS_REGISTER;
    if (has_prefix(syntax->mnemonic, "b.") ||
        is_mnemonic_in(syntax, " csel csinc csinv csneg cset csetm cinc cneg cinv fcsel adc sbc "
                               "ccmp ccmn fccmp fccmpe "))
        operation->sources[operation->source_count++] = ARM_FLAGS_REGISTER;
}

static void set_timing(Operation *operation, ArmUnit unit, int latency, int occupancy) {
    operation->unit = unit;
    operation->latency = latency;
    operation->occupancy = occupancy;
}

static void classify_operation(const Syntax *syntax, Operation *operation) {
    const char *name = syntax->mnemonic, *operands = syntax->operands;
    bool is_128_bits = strstr(operands, ".4s") || strstr(operands, ".2d") ||
                       strstr(operands, ".8h") || strstr(operands, ".16b") || operands[0] == 'q';
    bool is_64_bits = operands[0] == 'x' || operands[0] == 'd';
    bool is_shifted = strstr(operands, "ls") || strstr(operands, "asr") || strstr(operands, "xt");
    if (has_prefix(name, "ld") || has_prefix(name, "st") || strcmp(name, "prfm") == 0) {
        int register_count = syntax->data_register_count ? syntax->data_register_count : 1;
        int bytes = register_count * (is_128_bits ? 16 : is_64_bits ? 8 : 4);
        int bytes_per_cycle = name[0] == 's' ? 16 : 8;
        int cycles = (bytes + bytes_per_cycle - 1) / bytes_per_cycle;
        set_timing(operation, ARM_MEMORY, 2 + cycles + is_shifted, 2 * cycles);
        operation->is_load = name[0] == 'l';
        operation->is_store = name[0] != 'l';
    } else if (has_prefix(name, "b.") ||
               is_mnemonic_in(syntax, " cbz cbnz tbz tbnz b bl br blr ret ")) {
        set_timing(operation, ARM_BRANCH, 1 + is_shifted, 2);
        operation->transfer = is_mnemonic_in(syntax, " br blr ")     ? TRANSFER_INDIRECT
                              : is_mnemonic_in(syntax, " b bl ret ") ? TRANSFER_DIRECT
                                                                     : TRANSFER_CONDITIONAL;
    } else if (is_mnemonic_in(syntax, " fdiv fsqrt ")) {
        int latency = is_64_bits ? 22 : is_128_bits ? 23 : 13;
        set_timing(operation, ARM_FLOAT_DIVIDER, latency, 2 * (latency - 3));
    } else if (syntax->has_vector_register) {
        bool is_slow = (name[0] == 'f' && strcmp(name, "fmov") != 0) || strstr(name, "mul") ||
                       strstr(name, "ml") || strstr(name, "cvt");
        set_timing(operation, ARM_SIMD, is_slow ? 4 : 2, 1 + is_128_bits);
    } else if (is_mnemonic_in(syntax, " sdiv udiv ")) {
        set_timing(operation, ARM_DIVIDER, is_64_bits ? 16 : 10, is_64_bits ? 32 : 20);
    } else if (strstr(name, "mul") || strstr(name, "madd") || strstr(name, "msub") ||
               strstr(name, "mneg")) {
        bool is_widening = name[strlen(name) - 1] == 'l' && strcmp(name, "mul") != 0;
        bool is_slow = is_64_bits && !is_widening;
        set_timing(operation, ARM_MULTIPLIER, is_slow ? 5 : 3, is_slow ? 6 : 2);
    } else {
        set_timing(operation, ARM_ALU, 1 + is_shifted, 1);
    }
}

Operation aarch64_decode(const GuestInstr *instr) {
    char *text = qemu_plugin_insn_disas(instr);
    Syntax syntax = {};
    int length = 0;
    sscanf(text, "%15s %n", syntax.mnemonic, &length);
    syntax.operands = text + length;
    syntax.address = strstr(syntax.operands, ", [");
    Operation operation = {};
    parse_operands(&syntax, &operation);
    classify_operation(&syntax, &operation);
    free(text);
    return operation;
}

/* The text of hints, as tables, and the edit distance behind "did you mean". */
#include "frontend/hints.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "support/array.h"
#include "support/integer.h"

/* ---- C that SysY lacks ---- */

static const struct {
    const char *spellings, *hint;
} C_HINTS[] = {
    {"for", "SysY has no 'for'; write 'i = 0; while (i < n) { ...; i = i + 1; }'"},
    {"do", "SysY has no 'do'; write 'while (1) { ...; if (!condition) break; }'"},
    {"switch case default", "SysY has no 'switch'; write a chain of 'if' and 'else if'"},
    {"goto", "SysY has no 'goto'; use 'while', 'break', 'continue' or 'return'"},
    {"char short long signed unsigned bool _Bool size_t int64_t",
     "the only integer type in SysY is 'int'"},
    {"double", "SysY has no 'double'; write 'float'"},
    {"struct union . ->", "SysY has no structures; use one variable or array for each field"},
    {"enum", "SysY has no 'enum'; declare each value with 'const int'"},
    {"typedef", "SysY has no 'typedef'; write the type itself"},
    {"static extern inline register volatile auto",
     "SysY has no storage classes or qualifiers but 'const'; only a global outlives a call"},
    {"true false", "SysY has no 'true' or 'false'; write 1 or 0"},
    {"sizeof", "SysY has no 'sizeof'; keep the extent in a 'const int'"},
    {"NULL malloc free", "SysY has no pointers; use an array"},
    {"printf puts putchar", "SysY has no C library; print with putint, putfloat, putch or putf"},
    {"scanf getchar", "SysY has no C library; read with getint, getfloat, getch or getarray"},
    {"+=", "SysY has no '+='; write 'x = x + y'"},
    {"-=", "SysY has no '-='; write 'x = x - y'"},
    {"*=", "SysY has no '*='; write 'x = x * y'"},
    {"/=", "SysY has no '/='; write 'x = x / y'"},
    {"%=", "SysY has no '%='; write 'x = x % y'"},
    {"@=", "SysY has no '@='; write 'x = x @ y'"},
    {"<< <<=", "SysY has no bit operators; multiply by a power of two instead of shifting left"},
    {">> >>=", "SysY has no bit operators; divide by a power of two instead of shifting right"},
    {"& &=", "SysY has no bit operators; write '&&' for 'and', or '%' to take the low bits"},
    {"| |=", "SysY has no bit operators; write '||' for 'or'"},
    {"^", "SysY has no bit operators; extract a number's bits with '/ 2' and '% 2'"},
    {"~", "SysY has no bit operators; write '-1 - x' for '~x'"},
    {"? :", "SysY has no '?:' and no labels; write 'if' and 'else'"},
};

/* Whether the text is one of the words in a list that spaces divide. */
static bool is_listed(const char *list, const char *text, int length) {
    while (*list) {
        size_t size = strcspn(list, " ");
        if (size == (size_t)length && memcmp(list, text, size) == 0) return true;
        list += size + (list[size] == ' ');
    }
    return false;
}

const char *hint_get_for_c(const char *text, int length) {
    for (int i = 0; i < COUNT_OF(C_HINTS); i++)
        if (is_listed(C_HINTS[i].spellings, text, length)) return C_HINTS[i].hint;
    return nullptr;
}

const char *hint_get_for_directive(const char *word, int length) {
    if (is_listed("include", word, length))
        return "SysY has no '#include'; delete it, as the runtime library is always declared";
    if (is_listed("define", word, length))
        return "SysY has no '#define'; write 'const int NAME = VALUE;' or a function";
    return "SysY has no preprocessor, and its comments start with '//'";
}

/* ---- Look-alike characters ---- */

static const Homoglyph HOMOGLYPHS[] = {
    {2, 0x00a0, ' ', "no-break space"},
    {3, 0x202f, ' ', "narrow no-break space"},
    {3, 0x3000, ' ', "full-width space"},
    {3, 0x2002, ' ', "typographic space"},
    {3, 0x2003, ' ', "typographic space"},
    {3, 0x2009, ' ', "typographic space"},
    {3, 0x200b, ' ', "zero-width space"},
    {3, 0xfeff, ' ', "byte-order mark"},
    {3, 0x2013, '-', "dash"},
    {3, 0x2014, '-', "dash"},
    {3, 0x2212, '-', "typographic minus"},
    {2, 0x00d7, '*', "multiplication sign"},
    {2, 0x00f7, '/', "division sign"},
    {2, 0x037e, ';', "Greek question mark"},
    {3, 0x201c, '"', "curly quotation mark"},
    {3, 0x201d, '"', "curly quotation mark"},
    {3, 0x3001, ',', "full-width comma"},
    {3, 0x3002, '.', "full-width full stop"},
    {3, 0x3010, '[', "full-width bracket"},
    {3, 0x3011, ']', "full-width bracket"},
};

/* The code point of the UTF-8 sequence of two or three bytes at `text`, or 0. */
static unsigned decode_short_code_point(const unsigned char *text) {
    if (text[0] < 0xc2 || text[0] >= 0xf0 || (text[1] & 0xc0) != 0x80) return 0;
    if (text[0] < 0xe0) return (text[0] & 0x1fu) << 6 | (text[1] & 0x3fu);
    if ((text[2] & 0xc0) != 0x80 || (text[0] == 0xe0 && text[1] < 0xa0)) return 0;
    return (text[0] & 0x0fu) << 12 | (text[1] & 0x3fu) << 6 | (text[2] & 0x3fu);
}

Homoglyph hint_find_homoglyph(const char *text) {
    enum { FULL_WIDTH_OFFSET = 0xfee0 }; /* Unicode repeats printable ASCII this far on */
    const unsigned char *bytes = (const unsigned char *)text;
    /* GBK repeats it in row 0xa3, and no character of UTF-8 starts with that byte. */
    bool is_gbk = bytes[0] == 0xa3 && bytes[1] > 0x80;
    unsigned code_point =
        is_gbk ? bytes[1] - 0x80u + FULL_WIDTH_OFFSET : decode_short_code_point(bytes);
    unsigned ascii = code_point - FULL_WIDTH_OFFSET;
    if (ascii >= '!' && ascii <= '~')
        return (Homoglyph){is_gbk ? 2 : 3, code_point, (char)ascii, "full-width character"};
    for (int i = 0; i < COUNT_OF(HOMOGLYPHS); i++)
        if (HOMOGLYPHS[i].code_point == code_point) return HOMOGLYPHS[i];
    return (Homoglyph){};
}

/* ---- Misspellings ---- */

enum { MAX_SUGGESTION_LENGTH = 40 };

/* How many insertions, deletions, replacements and swaps of neighbours turn one word into the
 * other, ignoring case (Lowrance and Wagner's distance, in its restricted form). */
static int compute_edit_distance(const char *a, int a_length, const char *b, int b_length) {
    int cost[MAX_SUGGESTION_LENGTH + 1][MAX_SUGGESTION_LENGTH + 1];
    for (int i = 0; i <= a_length; i++) cost[i][0] = i;
    for (int j = 0; j <= b_length; j++) cost[0][j] = j;
    for (int i = 1; i <= a_length; i++) {
        for (int j = 1; j <= b_length; j++) {
            int replaced = cost[i - 1][j - 1] + (tolower(a[i - 1]) != tolower(b[j - 1]));
            cost[i][j] = MIN(replaced, MIN(cost[i - 1][j], cost[i][j - 1]) + 1);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                cost[i][j] = MIN(cost[i][j], cost[i - 2][j - 2] + 1);
        }
    }
    return cost[a_length][b_length];
}

bool suggestion_consider(Suggestion *suggestion, const char *candidate) {
    int length = (int)strlen(suggestion->written), candidate_length = (int)strlen(candidate);
    int allowed = suggestion->best ? suggestion->distance - 1 : length / 3;
    if (MAX(length, candidate_length) > MAX_SUGGESTION_LENGTH ||
        abs(length - candidate_length) > allowed)
        return false;
    int distance = compute_edit_distance(suggestion->written, length, candidate, candidate_length);
    if (distance > allowed) return false;
    suggestion->best = candidate;
    suggestion->distance = distance;
    return true;
}

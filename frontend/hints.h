/* Hints for someone who wrote C, typed with the wrong keyboard, or misspelt a name. */
#pragma once

/* Each gives a whole message. The first is nullptr for a word or operator that C does not have. */
const char *hint_get_for_c(const char *text, int length);
const char *hint_get_for_directive(const char *word, int length);

/* A character outside ASCII that looks like one inside it. */
typedef struct Homoglyph {
    int length; /* in bytes; 0 if there is no such character */
    unsigned code_point;
    char intended;
    const char *description;
} Homoglyph;

Homoglyph hint_find_homoglyph(const char *text);

/* Suggests a correction for a misspelt word: start with just `written`, pass every candidate to
 * suggestion_consider, and read `best`, which stays nullptr if none is close. */
typedef struct Suggestion {
    const char *written, *best;
    int distance;
} Suggestion;

/* Returns whether the candidate is the best so far. */
bool suggestion_consider(Suggestion *suggestion, const char *candidate);

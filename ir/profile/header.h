/* The header of a profile record: it identifies the program, and so fixes which edge each count
 * belongs to. */
#pragma once

#include "ir/profile/profile.h"

enum { PROFILE_VERSION = 1 };

/* The indices of its lines. One line for each function follows, and then LAST_HEADER_LINE. */
enum { VERSION_LINE, SOURCE_LINE, GLOBALS_LINE, FIRST_FUNCTION_LINE };
#define LAST_HEADER_LINE "counts"

typedef ARRAY(const char *) LineArray;

typedef struct ProfileHeader {
    LineArray lines;   /* printable ASCII, without line endings */
    BlockArray blocks; /* those with several successors, in the order of their counts */
    int edge_count;    /* of those blocks */
} ProfileHeader;

ProfileHeader profile_header_create(Arena *arena, const Module *module);

/* FNV-1a (Fowler, Noll and Vo), on 64-bit words. It is part of the file format. */
static constexpr uint64_t FNV_BASIS = 0xcbf29ce484222325;
static constexpr uint64_t FNV_PRIME = 0x100000001b3;

static inline uint64_t fnv_add_word(uint64_t hash, uint64_t word) {
    return (hash ^ word) * FNV_PRIME;
}

/* The checksum of a record before its counts are added. */
uint64_t profile_hash_lines(LineArray lines);

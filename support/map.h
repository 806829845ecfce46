/* Hash maps from a number, a name or any structured key to a pointer, kept in an arena.
 *
 * A zeroed map is empty, and a missing key reads as nullptr. There is no way to list a map's
 * entries: their order could depend on addresses, and Weft's output must not. */
#pragma once

#include <stdint.h>

#include "support/arena.h"

typedef struct MapEntry {
    uint64_t key;
    void *value; /* nullptr in a free entry */
} MapEntry;

typedef struct Map {
    MapEntry *entries;
    int count, capacity;
} Map;

/* Keys that are numbers. `value` is not nullptr, and replaces any earlier one. */
void *map_get(const Map *map, uint64_t key);
void map_put(Arena *arena, Map *map, uint64_t key, void *value);

/* One key from two ids. */
static inline uint64_t map_make_key(int first, int second) {
    return (uint64_t)(uint32_t)first << 32 | (uint32_t)second;
}

/* Structured keys: a value is stored under its key's hash, and `matches` distinguishes values whose
 * hashes are equal. map_add does not look for an earlier value. */
typedef bool MapMatches(const void *value, const void *key);
void *map_find(const Map *map, uint64_t hash, MapMatches *matches, const void *key);
void map_add(Arena *arena, Map *map, uint64_t hash, void *value);

/* Keys that are names. The map keeps the pointer `name`, not a copy; putting nullptr removes. */
typedef struct NameMap {
    Map bindings;
} NameMap;

void *name_map_get(const NameMap *map, const char *name, size_t length);
void name_map_put(Arena *arena, NameMap *map, const char *name, size_t length, void *value);

static inline uint64_t hash_combine(uint64_t hash, uint64_t word) {
    hash = (hash ^ word) * 0x9e3779b97f4a7c15u; /* 2^64 over the golden ratio, after Knuth */
    return hash ^ hash >> 32;
}

uint64_t hash_bytes(const void *bytes, size_t size);

/* Open addressing with linear probing, in a table that is never more than half full. */
#include "support/map.h"

#include <string.h>

/* The entry that holds `key` and satisfies `matches`, or else the free entry where it would go. */
static MapEntry *find_entry(const Map *map, uint64_t key, MapMatches *matches, const void *query) {
    uint64_t mask = (uint64_t)map->capacity - 1;
    for (uint64_t index = hash_combine(key >> 32, key);; index++) {
        MapEntry *entry = &map->entries[index & mask];
        if (!entry->value) return entry;
        if (entry->key == key && (!matches || matches(entry->value, query))) return entry;
    }
}

static bool matches_nothing(const void *value, const void *key) {
    (void)value, (void)key;
    return false;
}

static void grow_table(Arena *arena, Map *map) {
    Map old = *map;
    map->capacity = old.capacity ? old.capacity * 2 : 16;
    map->entries = NEW_ARRAY(arena, MapEntry, map->capacity);
    for (int i = 0; i < old.capacity; i++) {
        MapEntry entry = old.entries[i];
        if (entry.value) *find_entry(map, entry.key, matches_nothing, nullptr) = entry;
    }
}

static void store_entry(Arena *arena, Map *map, uint64_t key, MapMatches *replaces, void *value) {
    if (map->count * 2 >= map->capacity) grow_table(arena, map);
    MapEntry *entry = find_entry(map, key, replaces, nullptr);
    map->count += !entry->value;
    *entry = (MapEntry){key, value};
}

void *map_find(const Map *map, uint64_t hash, MapMatches *matches, const void *key) {
    return map->count ? find_entry(map, hash, matches, key)->value : nullptr;
}

void map_add(Arena *arena, Map *map, uint64_t hash, void *value) {
    store_entry(arena, map, hash, matches_nothing, value);
}

void *map_get(const Map *map, uint64_t key) {
    return map_find(map, key, nullptr, nullptr);
}

void map_put(Arena *arena, Map *map, uint64_t key, void *value) {
    store_entry(arena, map, key, nullptr, value);
}

typedef struct Binding {
    const char *name;
    size_t length;
    void *value;
} Binding;

static bool binding_matches_name(const void *value, const void *key) {
    const Binding *a = value, *b = key;
    return a->length == b->length && memcmp(a->name, b->name, a->length) == 0;
}

void *name_map_get(const NameMap *map, const char *name, size_t length) {
    Binding query = {name, length, nullptr};
    Binding *binding =
        map_find(&map->bindings, hash_bytes(name, length), binding_matches_name, &query);
    return binding ? binding->value : nullptr;
}

void name_map_put(Arena *arena, NameMap *map, const char *name, size_t length, void *value) {
    Binding query = {name, length, value};
    uint64_t hash = hash_bytes(name, length);
    Binding *binding = map_find(&map->bindings, hash, binding_matches_name, &query);
    if (binding)
        binding->value = value;
    else
        map_add(arena, &map->bindings, hash, arena_copy(arena, &query, sizeof query));
}

/* FNV-1a, by Fowler, Noll and Vo. */
uint64_t hash_bytes(const void *bytes, size_t size) {
    uint64_t hash = 0xcbf29ce484222325u;
    for (size_t i = 0; i < size; i++) hash = (hash ^ ((const uint8_t *)bytes)[i]) * 0x100000001b3u;
    return hash;
}

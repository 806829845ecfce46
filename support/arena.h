/* Arenas: region-based allocation. Objects are allocated one by one, and freed all at once.
 *
 * A compiler makes millions of small objects with one lifetime, so nothing in Weft frees a single
 * object. Pointers into an arena stay valid until it is released.
 *
 * A zeroed Arena is empty, and ready to use. */
#pragma once

#include <stddef.h>

typedef struct ArenaChunk ArenaChunk;

typedef struct Arena {
    ArenaChunk *chunk;       /* being filled; it links to the full ones */
    ArenaChunk *free_chunks; /* released, and kept for reuse */
    size_t used;             /* bytes allocated from `chunk` */
} Arena;

/* A saved allocation position, which arena_release restores. */
typedef struct ArenaMark {
    ArenaChunk *chunk;
    size_t used;
} ArenaMark;

/* Returns zeroed memory aligned to 8 bytes. Exits with an error if memory is exhausted. */
void *arena_allocate(Arena *arena, size_t size);

#define NEW(arena, Type) ((Type *)arena_allocate(arena, sizeof(Type)))
#define NEW_ARRAY(arena, Type, count)                                                              \
    ((Type *)arena_allocate(arena, sizeof(Type) * (size_t)(count)))

void *arena_copy(Arena *arena, const void *bytes, size_t size);

/* Both return a null-terminated string. */
char *arena_copy_string(Arena *arena, const char *text, size_t length);
[[gnu::format(printf, 2, 3)]] char *arena_format(Arena *arena, const char *format, ...);

ArenaMark arena_mark(const Arena *arena);

/* Releases everything allocated since `mark`, keeping the memory for reuse. */
void arena_release(Arena *arena, ArenaMark mark);

/* Releases everything, keeping the memory for reuse. */
void arena_reset(Arena *arena);

/* Returns all of the arena's memory to the system, leaving it empty and usable. */
void arena_free(Arena *arena);

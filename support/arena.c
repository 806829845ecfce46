/* An arena is a stack of chunks. Allocating takes the next bytes of the topmost. */
#define _DEFAULT_SOURCE
#include "support/arena.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "support/fatal.h"
#include "support/integer.h"

/* AddressSanitizer sees a chunk as one object. Poisoning unallocated bytes, with a redzone after
 * each allocation, lets it catch overruns and use after release inside an arena too. */
#if defined(__has_feature)
#if __has_feature(address_sanitizer)
#define __SANITIZE_ADDRESS__ 1
#endif
#endif
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
enum { REDZONE_SIZE = 16 };
#else
#define ASAN_POISON_MEMORY_REGION(address, size) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(address, size) ((void)0)
enum { REDZONE_SIZE = 0 };
#endif

enum { ALIGNMENT = 8, FIRST_CHUNK_SIZE = 2 << 10, MAX_CHUNK_SIZE = 8 << 20 };

enum { HUGE_PAGE_SIZE = 2 << 20 };

struct ArenaChunk {
    ArenaChunk *previous;
    size_t size;
    char bytes[];
};

static ArenaChunk *take_free_chunk(Arena *arena, size_t required_size) {
    while (arena->free_chunks) {
        ArenaChunk *chunk = arena->free_chunks;
        arena->free_chunks = chunk->previous;
        if (chunk->size >= required_size) return chunk;
        free(chunk);
    }
    return nullptr;
}

/* On a large input, faulting in small pages one by one would take as long as the compiling. */
static void *allocate_huge_pages(size_t size) {
    size = (size_t)align_up((int64_t)size, HUGE_PAGE_SIZE);
    void *memory = require_memory(aligned_alloc(HUGE_PAGE_SIZE, size));
    madvise(memory, size, MADV_HUGEPAGE);
    return memory;
}

/* Chunks double in size, so that the many small arenas use little memory. */
static ArenaChunk *create_chunk(const Arena *arena, size_t required_size) {
    size_t size = arena->chunk ? (sizeof(ArenaChunk) + arena->chunk->size) * 2 : FIRST_CHUNK_SIZE;
    size = MAX(MIN(size, MAX_CHUNK_SIZE), sizeof(ArenaChunk) + required_size);
    ArenaChunk *chunk =
        size >= HUGE_PAGE_SIZE ? allocate_huge_pages(size) : require_memory(malloc(size));
    chunk->size = size - sizeof(ArenaChunk);
    ASAN_POISON_MEMORY_REGION(chunk->bytes, chunk->size);
    return chunk;
}

static void start_chunk(Arena *arena, size_t required_size) {
    ArenaChunk *chunk = take_free_chunk(arena, required_size);
    if (!chunk) chunk = create_chunk(arena, required_size);
    chunk->previous = arena->chunk;
    arena->chunk = chunk;
    arena->used = 0;
}

void *arena_allocate(Arena *arena, size_t size) {
    size_t required_size = (size + REDZONE_SIZE + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    if (!arena->chunk || arena->chunk->size - arena->used < required_size)
        start_chunk(arena, required_size);
    char *memory = arena->chunk->bytes + arena->used;
    arena->used += required_size;
    ASAN_UNPOISON_MEMORY_REGION(memory, size);
    return memset(memory, 0, size);
}

void *arena_copy(Arena *arena, const void *bytes, size_t size) {
    void *copy = arena_allocate(arena, size);
    return size ? memcpy(copy, bytes, size) : copy;
}

char *arena_copy_string(Arena *arena, const char *text, size_t length) {
    char *copy = arena_allocate(arena, length + 1);
    return length ? memcpy(copy, text, length) : copy;
}

char *arena_format(Arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(nullptr, 0, format, arguments) + 1;
    va_end(arguments);
    char *text = arena_allocate(arena, size);
    va_start(arguments, format);
    vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return text;
}

ArenaMark arena_mark(const Arena *arena) {
    return (ArenaMark){arena->chunk, arena->used};
}

void arena_release(Arena *arena, ArenaMark mark) {
    while (arena->chunk != mark.chunk) {
        ArenaChunk *chunk = arena->chunk;
        ASAN_POISON_MEMORY_REGION(chunk->bytes, chunk->size);
        arena->chunk = chunk->previous;
        chunk->previous = arena->free_chunks;
        arena->free_chunks = chunk;
    }
    arena->used = mark.used;
    if (!mark.chunk) return;
    ASAN_POISON_MEMORY_REGION(mark.chunk->bytes + mark.used, mark.chunk->size - mark.used);
}

void arena_reset(Arena *arena) {
    arena_release(arena, (ArenaMark){});
}

void arena_free(Arena *arena) {
    arena_reset(arena);
    while (arena->free_chunks) {
        ArenaChunk *chunk = arena->free_chunks;
        arena->free_chunks = chunk->previous;
        free(chunk);
    }
}

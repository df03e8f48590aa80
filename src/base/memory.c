/* Allocation, growing arrays, and arenas. */
#include "memory.h"

#include <stdlib.h>

void *sfi_resize(const sfsm_allocator *allocator, void *block, size_t old_size, size_t new_size) {
    if (allocator && allocator->resize) return allocator->resize(allocator->user, block, old_size, new_size);
    if (new_size) return block ? realloc(block, new_size) : malloc(new_size);
    free(block);
    return NULL;
}

void *sfi_alloc_zeroed(const sfsm_allocator *allocator, size_t size) {
    void *block = sfi_alloc(allocator, size);
    return block ? memset(block, 0, size) : NULL;
}

void sfi_free(const sfsm_allocator *allocator, void *block, size_t size) {
    if (!block) return;
    /* The allocator may live in the block. */
    sfsm_allocator copy = allocator ? *allocator : (sfsm_allocator){0};
    sfi_resize(&copy, block, size, 0);
}

bool sfi_grow(const sfsm_allocator *allocator, void *items, uint32_t *capacity, size_t wanted, size_t item_size) {
    /* Large arrays grow in smaller steps, which keeps the slack of a crowd's per-member arrays low. */
    size_t grown = (size_t)*capacity + (*capacity < 1024 ? *capacity + 4 : *capacity / 8);
    if (grown < wanted) grown = wanted;
    if (grown > UINT32_MAX || grown > SIZE_MAX / item_size) return false;
    void *block;
    memcpy((void *)&block, items, sizeof block);
    block = sfi_resize(allocator, block, *capacity * item_size, grown * item_size);
    if (!block) return false;
    memcpy(items, (void *)&block, sizeof block);
    *capacity = (uint32_t)grown;
    return true;
}

typedef struct ArenaChunk {
    struct ArenaChunk *next;
    size_t size;
    uint64_t bytes[];
} ArenaChunk;

enum { FIRST_CHUNK = 1024, LARGEST_CHUNK = 1 << 16 };

static ALWAYS_INLINE char *take_from(Arena *arena, size_t size) {
    size = (size + 7) & ~(size_t)7;
    ArenaChunk *chunk = arena->chunks;
    if (!chunk || chunk->size - arena->used < size) {
        size_t room = !chunk ? FIRST_CHUNK : chunk->size < LARGEST_CHUNK ? chunk->size * 2 : LARGEST_CHUNK;
        if (room < size) room = size;
        chunk = sfi_alloc(&arena->allocator, sizeof *chunk + room);
        if (!chunk) return NULL;
        chunk->next = arena->chunks;
        chunk->size = room;
        arena->chunks = chunk;
        arena->used = 0;
    }
    arena->used += size;
    return (char *)chunk->bytes + arena->used - size;
}

void *sfi_arena_alloc(Arena *arena, size_t size) {
    char *block = take_from(arena, size);
    return block ? memset(block, 0, size) : NULL;
}

char *sfi_arena_copy(Arena *arena, const void *bytes, size_t size) {
    char *copy = take_from(arena, size + 1);
    if (copy) copy[size] = '\0';
    if (copy && size) memcpy(copy, bytes, size);
    return copy;
}

void sfi_arena_free(Arena *arena) {
    while (arena->chunks) {
        ArenaChunk *chunk = arena->chunks;
        arena->chunks = chunk->next;
        sfi_free(&arena->allocator, chunk, sizeof *chunk + chunk->size);
    }
}

/* Allocation through an owner's allocator, and growable arrays. */
#ifndef SFSM_BASE_MEMORY_H
#define SFSM_BASE_MEMORY_H

#include "../include/stackfsm.h"
#include "platform.h"

/* `allocator` may be NULL or zeroed. */
void *sfi_resize(const sfsm_allocator *allocator, void *block, size_t old_size, size_t new_size);
void *sfi_alloc_zeroed(const sfsm_allocator *allocator, size_t size);
void sfi_free(const sfsm_allocator *allocator, void *block, size_t size);

static inline void *sfi_alloc(const sfsm_allocator *allocator, size_t size) {
    return sfi_resize(allocator, NULL, 0, size);
}

/* The allocator that a description asks for, or `fallback` if it leaves that zeroed. */
static inline sfsm_allocator sfi_allocator_or(const sfsm_allocator *wanted, const sfsm_allocator *fallback) {
    return wanted && wanted->resize ? *wanted : *fallback;
}

/* A growable array, which starts zeroed. The macros below take the array itself, and evaluate it more than once. */
#define ARRAY(type)                                                                                                    \
    struct {                                                                                                           \
        type *items;                                                                                                   \
        uint32_t count, capacity;                                                                                      \
    }

/* Raises an array's capacity to at least `wanted`. `items` is the address of its pointer. False if memory ran out. */
bool sfi_grow(const sfsm_allocator *allocator, void *items, uint32_t *capacity, size_t wanted, size_t item_size);

/* Makes room for `more` items beyond the count. This and APPEND are false if memory ran out, and then change nothing.
 */
#define RESERVE(allocator, array, more)                                                                                \
    ((size_t)(array).count + (more) <= (array).capacity ||                                                             \
     sfi_grow(allocator, (void *)&(array).items, &(array).capacity, (size_t)(array).count + (more),                    \
              sizeof *(array).items))
#define APPEND(allocator, array, item) (RESERVE(allocator, array, 1) && ((array).items[(array).count++] = (item), true))
/* An empty array may have no items, and C does not allow adding even 0 to NULL. */
#define END_OF(array) ((array).count ? (array).items + (array).count : (array).items)
#define LAST(array) ((array).items[(array).count - 1])
/* Many arrays never get items, and the test saves those a call. */
#define FREE_ARRAY(allocator, array)                                                                                   \
    ((array).items ? sfi_free(allocator, (void *)(array).items, (array).capacity * sizeof *(array).items) : (void)0,   \
     (array).items = NULL, (array).count = (array).capacity = 0)

static ALWAYS_INLINE size_t sfi_opaque(size_t value) {
    HIDE_VALUE(value);
    return value;
}

/* Goes backwards through items of which there are mostly two or three, so that neither a call of memcpy nor the setting
 * up of a vector loop would pay. */
#define FOR_FEW(index, count) for (size_t index = (count); index--; index = sfi_opaque(index))
#define COPY_FEW(to, from, count) FOR_FEW(left_, count)(to)[left_] = (from)[left_]

/* Memory that is freed all at once. */
typedef struct Arena {
    sfsm_allocator allocator;
    struct ArenaChunk *chunks;
    size_t used; /* bytes of the first chunk, which is the newest */
} Arena;

/* Zeroed, and aligned for any of our types. */
void *sfi_arena_alloc(Arena *arena, size_t size);
/* A copy with a NUL after it. */
char *sfi_arena_copy(Arena *arena, const void *bytes, size_t size);
void sfi_arena_free(Arena *arena);

#endif

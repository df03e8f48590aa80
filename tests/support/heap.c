/* The counting allocator. */
#include "heap.h"

#include <stdio.h>
#include <stdlib.h>

/* Stands before each block, and keeps it aligned as malloc would. */
typedef struct header {
    size_t size, padding;
} header;

static bool refuses(test_heap *heap, size_t growth) {
    heap->allocations++;
    bool refused = (heap->fail_from && heap->allocations >= heap->fail_from) ||
                   (heap->cap_bytes && heap->bytes + growth > heap->cap_bytes);
    heap->refusals += refused;
    return refused;
}

static void *resize(void *user, void *block, size_t old_size, size_t new_size) {
    test_heap *heap = user;
    header *old = block ? (header *)block - 1 : NULL;
    size_t had = old ? old->size : 0;
    if (old && had != old_size) {
        (void)fprintf(stderr, "a block of %zu bytes came back as one of %zu\n", had, old_size);
        abort();
    }
    if (new_size == 0) {
        heap->blocks -= old != NULL;
        heap->bytes -= had;
        free(old);
        return NULL;
    }
    if (new_size > had && refuses(heap, new_size - had)) return NULL;
    bool is_new = old == NULL;
    header *fresh = realloc(old, sizeof *fresh + new_size);
    if (!fresh) return NULL;
    fresh->size = new_size;
    heap->blocks += is_new;
    heap->bytes += new_size - had;
    if (heap->bytes > heap->peak_bytes) heap->peak_bytes = heap->bytes;
    return fresh + 1;
}

size_t heap_block_size(const void *block) { return ((const header *)block - 1)->size; }

sfsm_allocator heap_allocator(test_heap *heap) { return (sfsm_allocator){resize, heap}; }

/* An allocator for tests, which counts what it gives out and can be made to refuse. */
#ifndef TESTS_HEAP_H
#define TESTS_HEAP_H

#include "stackfsm.h"

/* Start it zeroed. */
typedef struct test_heap {
    size_t allocations; /* calls that made or grew a block, refused ones too */
    size_t blocks, bytes, peak_bytes;
    size_t fail_from; /* refuse this allocation, counting from 1, and all later ones; 0 is never */
    size_t cap_bytes; /* refuse to go past this; 0 is no cap */
    size_t refusals;
} test_heap;

/* It aborts if a block comes back with another size than it was given. */
sfsm_allocator heap_allocator(test_heap *heap);

#endif

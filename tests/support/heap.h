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

size_t heap_block_size(const void *block);

/* Runs its body with a fresh `heap` that refuses allocation N and all later ones, for each N until none is refused. */
#define FOR_EACH_FAILURE(heap)                                                                                         \
    for (test_heap heap = {.fail_from = 1}, heap##_before = heap; heap##_before.fail_from;                             \
         heap = heap##_before = (test_heap){.fail_from = (heap).refusals ? heap##_before.fail_from + 1 : 0})

#endif

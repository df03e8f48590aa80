/* Builds large charts and strings, in a heap with a cap. */
#ifndef TESTS_SIZES_H
#define TESTS_SIZES_H

#include <stdio.h>
#include <stdlib.h>

#include "support.h"

enum { MEGABYTE = 1 << 20 };

typedef struct Name {
    char text[32];
} Name;

static inline const char *write_name(Name *name, const char *prefix, size_t number) {
    (void)snprintf(name->text, sizeof name->text, "%s%zu", prefix, number);
    return name->text;
}

/* "s12", which lasts to the end of the enclosing block. */
#define NAME(prefix, number) write_name(&(Name){{0}}, prefix, number)

/* A builder with the variables n and word. */
static inline sfsm_builder *begin_in(test_heap *heap) {
    return sfsm_begin(&(sfsm_chart_desc){.name = "large",
                                         .vars = FIELDS({"n", sfsm_number(0)}, {"word", sfsm_text("")}),
                                         .budget = UINT32_MAX,
                                         .allocator = heap_allocator(heap)});
}

/* `head`, `count` times `open`, `middle`, and `count` times `close`. Free it. */
static inline char *repeated(const char *head, const char *open, const char *middle, const char *close, size_t count) {
    const char *const parts[] = {head, open, middle, close};
    char *text = malloc(strlen(head) + strlen(middle) + count * (strlen(open) + strlen(close)) + 1), *end = text;
    if (!text) abort();
    for (size_t part = 0; part < COUNT_OF(parts); part++)
        for (size_t times = part % 2 ? count : 1; times--;)
            for (const char *letter = parts[part]; *letter;) *end++ = *letter++;
    *end = '\0';
    return text;
}

#endif

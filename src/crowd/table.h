/* A hash table from numbers to pointers. */
#ifndef SFSM_CROWD_TABLE_H
#define SFSM_CROWD_TABLE_H

#include "../base/memory.h"

typedef struct TableItem {
    uint64_t key;
    void *value; /* NULL in a free place */
} TableItem;

typedef struct Table {
    TableItem *items;
    uint32_t count, capacity; /* the second is 0 or a power of two */
} Table;

static inline uint32_t sfi_table_start(const Table *table, uint64_t key) {
    return (uint32_t)((key ^ key >> 32) * 0x9E3779B97F4A7C15U >> 32) & (table->capacity - 1);
}

/* NULL if it is absent. */
static inline void *sfi_table_find(const Table *table, uint64_t key) {
    if (!table->count) return NULL;
    uint32_t at = sfi_table_start(table, key);
    while (table->items[at].value && table->items[at].key != key) at = (at + 1) & (table->capacity - 1);
    return table->items[at].value;
}

bool sfi_table_grow(Table *table, const sfsm_allocator *allocator, size_t count);

/* Makes room for `more` items. */
static inline bool sfi_table_reserve(Table *table, const sfsm_allocator *allocator, size_t more) {
    return (table->count + more) * 2 <= table->capacity || sfi_table_grow(table, allocator, table->count + more);
}

/* There must be room. */
void sfi_table_add(Table *table, uint64_t key, void *value);
/* The key must be there. */
void sfi_table_remove(Table *table, uint64_t key);
void sfi_table_clear(Table *table);
void sfi_table_free(Table *table, const sfsm_allocator *allocator);

#endif

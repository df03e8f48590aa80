/* Open addressing: an item is at the first free place from where its key starts. */
#include "table.h"

bool sfi_table_grow(Table *table, const sfsm_allocator *allocator, size_t count) {
    Table larger = {.capacity = 16};
    while (larger.capacity < 2 * count) larger.capacity *= 2;
    larger.items = sfi_alloc_zeroed(allocator, larger.capacity * sizeof(TableItem));
    if (!larger.items) return false;
    for (uint32_t i = 0; i < table->capacity; i++)
        if (table->items[i].value) sfi_table_add(&larger, table->items[i].key, table->items[i].value);
    sfi_table_free(table, allocator);
    *table = larger;
    return true;
}

void sfi_table_add(Table *table, uint64_t key, void *value) {
    uint32_t at = sfi_table_start(table, key);
    while (table->items[at].value) at = (at + 1) & (table->capacity - 1);
    table->items[at] = (TableItem){key, value};
    table->count++;
}

/* Later items move back into the gap, if a search for them would have to cross it. */
void sfi_table_remove(Table *table, uint64_t key) {
    uint32_t mask = table->capacity - 1, gap = sfi_table_start(table, key);
    while (table->items[gap].key != key) gap = (gap + 1) & mask;
    for (uint32_t at = (gap + 1) & mask; table->items[at].value; at = (at + 1) & mask) {
        if (((at - sfi_table_start(table, table->items[at].key)) & mask) < ((at - gap) & mask)) continue;
        table->items[gap] = table->items[at];
        gap = at;
    }
    table->items[gap].value = NULL;
    table->count--;
}

void sfi_table_clear(Table *table) {
    if (table->count) memset(table->items, 0, table->capacity * sizeof(TableItem));
    table->count = 0;
}

void sfi_table_free(Table *table, const sfsm_allocator *allocator) {
    sfi_free(allocator, table->items, table->capacity * sizeof(TableItem));
    *table = (Table){0};
}

#include "table_copies.h"

#include "../base/record.h"
#include "hash.h"

/* Not sfi_identity, for which a record and the host's table that it stands for are one: here each has its own copy. */
static const void *address_of(sfsm_value table) {
    return table.type == SFSM_RECORD ? table.as.record : sfi_identity(table);
}

/* The table's index in the list plus 1, or 0. */
static uint32_t find(const TableCopies *copies, sfsm_value value) {
    const void *address = sfi_is_table(value) ? address_of(value) : NULL;
    const sfsm_value *place = address ? sfi_map_find(&copies->places, address) : NULL;
    return place ? (uint32_t)place->as.number + 1 : 0;
}

/* ---- Taking copies ---- */

static sfsm_status add(TableCopies *copies, const sfsm_allocator *allocator, sfsm_value value) {
    bool can_open = value.type == SFSM_RECORD || (value.type == SFSM_HOST && value.as.host->to_record);
    const void *address = can_open ? address_of(value) : NULL;
    if (!address || sfi_map_find(&copies->places, address)) return SFSM_OK;
    if (!RESERVE(allocator, copies->list, 1) || sfsm_keep(allocator, &value) != SFSM_OK) return SFSM_NO_MEMORY;
    copies->list.items[copies->list.count++] = (TableCopy){value, NULL};
    bool added = sfi_map_put(&copies->places, allocator, address, sfsm_number(copies->list.count - 1));
    return added ? SFSM_OK : SFSM_NO_MEMORY;
}

/* `to` is empty. */
static sfsm_status copy_items(sfsm_record *to, const sfsm_record *from) {
    if (from->twin.type != SFSM_NIL) return sfsm_record_adopt(to, from->twin);
    sfsm_status status = SFSM_OK;
    sfsm_value key, value;
    for (size_t cursor = 0; status == SFSM_OK && sfsm_record_next(from, &cursor, &key, &value);)
        status = sfsm_record_set(to, key, value);
    return status;
}

static sfsm_status open_table(TableCopy *copy, const sfsm_allocator *allocator) {
    const sfsm_value table = copy->table;
    if ((copy->items = sfsm_record_new(allocator)) == NULL) return SFSM_NO_MEMORY;
    if (table.type == SFSM_RECORD) return copy_items(copy->items, table.as.record);
    sfsm_status status = table.as.host->to_record(table, copy->items);
    if (status != SFSM_INVALID) return status;
    sfi_record_release(copy->items);
    copy->items = NULL;
    return SFSM_OK;
}

/* The list is its own queue of work, so neither depth nor a cycle matters. */
sfsm_status sfi_copy_tables(TableCopies *copies, const sfsm_allocator *allocator, sfsm_value value) {
    uint32_t next = copies->list.count;
    sfsm_status status = add(copies, allocator, value);
    for (; status == SFSM_OK && next < copies->list.count; next++) {
        status = open_table(&copies->list.items[next], allocator);
        const sfsm_record *items = copies->list.items[next].items;
        if (status == SFSM_OK && items) status = add(copies, allocator, items->twin);
        sfsm_value key, item;
        for (size_t cursor = 0; status == SFSM_OK && sfsm_record_next(items, &cursor, &key, &item);)
            status = add(copies, allocator, item);
    }
    return status;
}

void sfi_clear_table_copies(TableCopies *copies, const sfsm_allocator *allocator) {
    while (copies->list.count) {
        const TableCopy copy = copies->list.items[--copies->list.count];
        sfsm_release(sfsm_record_value(copy.items));
        sfsm_release(copy.table);
    }
    sfi_map_clear(&copies->places, allocator);
}

void sfi_free_table_copies(TableCopies *copies, const sfsm_allocator *allocator) {
    sfi_clear_table_copies(copies, allocator);
    FREE_ARRAY(allocator, copies->list);
    sfi_map_free(&copies->places, allocator);
}

/* ---- Putting them back ---- */

static bool is_identical(sfsm_value a, sfsm_value b) {
    if (a.type != b.type || (a.type == SFSM_RECORD && a.as.record != b.as.record)) return false;
    if (a.type != SFSM_NUMBER) return sfi_equal(a, b);
    return a.tag == b.tag && a.length == b.length && sfi_bits_of(a.as.number) == sfi_bits_of(b.as.number);
}

static bool has_changed(const sfsm_record *now, const sfsm_record *then) {
    sfsm_value key, value, old_key, old_value;
    for (size_t cursor = 0, old_cursor = 0;;) {
        bool more = sfsm_record_next(now, &cursor, &key, &value);
        if (more != sfsm_record_next(then, &old_cursor, &old_key, &old_value)) return true;
        if (!more) return !is_identical(now->twin, then->twin);
        if (!is_identical(key, old_key) || !is_identical(value, old_value)) return true;
    }
}

static sfsm_record *new_fresh(TableRewind *rewind, uint32_t index, const sfsm_allocator *allocator) {
    if (!rewind->fresh)
        rewind->fresh =
            (sfsm_record **)sfi_alloc_zeroed(rewind->allocator, rewind->copies->list.count * sizeof(void *));
    return rewind->fresh ? rewind->fresh[index] = sfsm_record_new(allocator) : NULL;
}

/* A host's table cannot be changed without the risk of failing, so those come last, and are changed at once. */
static sfsm_status prepare_in_place(TableRewind *rewind) {
    const TableCopy *list = rewind->copies->list.items;
    sfsm_status status = SFSM_OK;
    for (uint32_t i = 0; i < rewind->copies->list.count && status == SFSM_OK; i++) {
        if (list[i].table.type != SFSM_RECORD || !has_changed(list[i].table.as.record, list[i].items)) continue;
        sfsm_record *fresh = new_fresh(rewind, i, &list[i].table.as.record->allocator);
        status = fresh ? copy_items(fresh, list[i].items) : SFSM_NO_MEMORY;
    }
    for (uint32_t i = 0; i < rewind->copies->list.count && status == SFSM_OK; i++)
        if (list[i].table.type == SFSM_HOST && list[i].items && list[i].table.as.host->from_record)
            status = list[i].table.as.host->from_record(list[i].table, list[i].items);
    return status;
}

void sfi_put_tables_back(const TableRewind *rewind) {
    for (uint32_t i = 0; rewind->fresh && i < rewind->copies->list.count; i++)
        if (rewind->fresh[i]) sfi_record_swap(rewind->copies->list.items[i].table.as.record, rewind->fresh[i]);
}

/* ---- Making tables for another machine ---- */

/* The index, plus 1, of the copy that has the value's items; 0 if it has none. */
static uint32_t find_items(const TableCopies *copies, sfsm_value value) {
    uint32_t found = find(copies, value);
    const sfsm_record *items = found ? copies->list.items[found - 1].items : NULL;
    return !items ? 0 : items->twin.type == SFSM_NIL ? found : find_items(copies, items->twin);
}

/* The tables that lead to the one that is being duplicated. */
typedef struct Holders {
    const struct Holders *up;
    uint32_t index;
} Holders;

static sfsm_status duplicate(TableRewind *rewind, const Holders *table) {
    int depth = 0;
    for (const Holders *holder = table->up; holder; holder = holder->up, depth++)
        if (holder->index == table->index) return SFSM_INVALID;
    if (rewind->fresh && rewind->fresh[table->index]) return SFSM_OK;
    if (depth >= SFSM_MAX_NESTING) return SFSM_LIMIT;
    sfsm_record *to = new_fresh(rewind, table->index, rewind->allocator);
    const sfsm_record *items = rewind->copies->list.items[table->index].items;
    sfsm_status status = to ? SFSM_OK : SFSM_NO_MEMORY;
    sfsm_value key, value;
    for (size_t cursor = 0; status == SFSM_OK && sfsm_record_next(items, &cursor, &key, &value);) {
        uint32_t inner = find_items(rewind->copies, value);
        if (inner && (status = duplicate(rewind, &(Holders){table, inner - 1})) != SFSM_OK) break;
        status = sfsm_record_set(to, key, inner ? sfsm_record_value(rewind->fresh[inner - 1]) : value);
    }
    return status;
}

sfsm_value sfi_own_table(const TableRewind *rewind, sfsm_value value) {
    uint32_t found = find_items(rewind->copies, value);
    return found ? sfsm_record_value(rewind->fresh[found - 1]) : value;
}

sfsm_status sfi_prepare_tables(TableRewind *rewind) {
    if (rewind->in_place) return prepare_in_place(rewind);
    sfsm_status status = SFSM_OK;
    for (uint32_t i = 0; i < rewind->copies->list.count && status == SFSM_OK; i++) {
        const sfsm_record *items = rewind->copies->list.items[i].items;
        if (items && items->twin.type == SFSM_NIL) status = duplicate(rewind, &(Holders){NULL, i});
    }
    return status;
}

void sfi_end_table_rewind(TableRewind *rewind) {
    if (!rewind->fresh) return;
    for (uint32_t i = 0; i < rewind->copies->list.count; i++) sfsm_release(sfsm_record_value(rewind->fresh[i]));
    sfi_free(rewind->allocator, (void *)rewind->fresh, rewind->copies->list.count * sizeof(void *));
}

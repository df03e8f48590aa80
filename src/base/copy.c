#include "copy.h"

static struct AddressSlot *slot_of(const AddressMap *map, const void *address) {
    for (size_t at = (size_t)((uint64_t)(uintptr_t)address * 0x9E3779B97F4A7C15U >> 32);; at++) {
        struct AddressSlot *slot = &map->slots[at & (map->capacity - 1)];
        if (!slot->address || slot->address == address) return slot;
    }
}

sfsm_value *sfi_map_find(const AddressMap *map, const void *address) {
    struct AddressSlot *slot = map->capacity ? slot_of(map, address) : NULL;
    return slot && slot->address ? &slot->value : NULL;
}

bool sfi_map_put(AddressMap *map, const sfsm_allocator *allocator, const void *address, sfsm_value value) {
    if (map->count * 2 >= map->capacity) {
        AddressMap grown = {NULL, map->count, map->capacity ? map->capacity * 2 : 16};
        grown.slots = sfi_alloc_zeroed(allocator, grown.capacity * sizeof *grown.slots);
        if (!grown.slots) return false;
        for (size_t i = 0; i < map->capacity; i++)
            if (map->slots[i].address) *slot_of(&grown, map->slots[i].address) = map->slots[i];
        sfi_map_free(map, allocator);
        *map = grown;
    }
    struct AddressSlot *slot = slot_of(map, address);
    map->count += !slot->address;
    *slot = (struct AddressSlot){address, value};
    return true;
}

void sfi_map_clear(AddressMap *map, const sfsm_allocator *allocator) {
    if (map->capacity > 64 * map->count + 1024) sfi_map_free(map, allocator);
    if (map->count) memset(map->slots, 0, map->capacity * sizeof *map->slots);
    map->count = 0;
}

void sfi_map_free(AddressMap *map, const sfsm_allocator *allocator) {
    sfi_free(allocator, map->slots, map->capacity * sizeof *map->slots);
    *map = (AddressMap){0};
}

static sfsm_status copy_item(Copier *copier, sfsm_record *to, sfsm_value key, sfsm_value value, int depth) {
    sfsm_status status = sfi_copy_with(copier, value, &value, depth + 1);
    key.storage = TEXT_BORROWED;
    if (status == SFSM_OK) status = sfsm_record_set(to, key, value);
    sfsm_release(value);
    return status;
}

static sfsm_status copy_items(Copier *copier, sfsm_value from, sfsm_value *out, int depth) {
    sfsm_record *to = sfsm_record_new(copier->allocator);
    if (!to) return SFSM_NO_MEMORY;
    *out = sfsm_record_value(to);
    sfsm_status status = SFSM_OK;
    if (from.type == SFSM_FIELDS) {
        for (const sfsm_field *field = from.as.fields; field->name && status == SFSM_OK; field++)
            status = copy_item(copier, to, sfsm_text(field->name), field->value, depth);
        return status;
    }
    sfsm_value key, value;
    for (size_t cursor = 0; status == SFSM_OK && sfsm_record_next(from.as.record, &cursor, &key, &value);)
        status = copy_item(copier, to, key, value, depth);
    return status;
}

static sfsm_status pin(Copier *copier, sfsm_value value) {
    if (!RESERVE(copier->allocator, copier->pinned, 1)) return SFSM_NO_MEMORY;
    sfsm_status status = sfi_keep(copier->allocator, &value);
    copier->pinned.items[copier->pinned.count++] = value;
    return status;
}

static sfsm_status copy_host(Copier *copier, sfsm_value from, sfsm_value *out, int depth) {
    if (from.as.host->to_record) {
        sfsm_record *items = sfsm_record_new(copier->allocator);
        if (!items) return SFSM_NO_MEMORY;
        sfsm_status status = from.as.host->to_record(from, items);
        bool plain = status != SFSM_INVALID;
        if (status == SFSM_OK) status = copy_items(copier, sfsm_record_value(items), out, depth);
        sfi_record_release(items);
        if (plain) return status;
    }
    if (copier->replace) return copier->replace(copier, from, out, depth);
    *out = from;
    return sfsm_keep(copier->allocator, out);
}

/* The map holds nil for a table whose copy is under way, so meeting that again is a cycle. */
static sfsm_status copy_table(Copier *copier, sfsm_value from, sfsm_value *out, int depth) {
    const void *identity = sfi_may_recur(from) ? sfi_identity(from) : NULL;
    const sfsm_value *earlier = identity ? sfi_map_find(&copier->copies, identity) : NULL;
    if (earlier) {
        *out = *earlier;
        return earlier->type == SFSM_NIL ? SFSM_INVALID : sfi_keep(copier->allocator, out);
    }
    if (depth >= (copier->max_depth ? copier->max_depth : SFSM_MAX_NESTING)) return SFSM_LIMIT;
    if (identity && !sfi_map_put(&copier->copies, copier->allocator, identity, sfsm_nil())) return SFSM_NO_MEMORY;
    sfsm_status status =
        from.type == SFSM_HOST ? copy_host(copier, from, out, depth) : copy_items(copier, from, out, depth);
    if (status != SFSM_OK || !identity) return status;
    if (from.type == SFSM_HOST) status = pin(copier, from);
    if (status == SFSM_OK) status = pin(copier, *out);
    if (status == SFSM_OK) *sfi_map_find(&copier->copies, identity) = LAST(copier->pinned);
    return status;
}

sfsm_status sfi_copy_with(Copier *copier, sfsm_value from, sfsm_value *out, int depth) {
    from = sfi_follow(from);
    if (!sfi_is_table(from) || (from.type == SFSM_HOST && !copier->opens_hosts)) {
        *out = from;
        out->storage = TEXT_BORROWED;
        return sfi_keep(copier->allocator, out);
    }
    *out = sfsm_nil();
    sfsm_status status = copy_table(copier, from, out, depth);
    if (status != SFSM_OK) sfi_clear(out);
    return status;
}

void sfi_copier_free(Copier *copier) {
    for (uint32_t i = 0; i < copier->pinned.count; i++) sfsm_release(copier->pinned.items[i]);
    FREE_ARRAY(copier->allocator, copier->pinned);
    sfi_map_free(&copier->copies, copier->allocator);
}

sfsm_status sfi_copy(const sfsm_allocator *allocator, sfsm_value from, sfsm_value *out) {
    Copier copier = {.allocator = allocator};
    sfsm_status status = sfi_copy_with(&copier, from, out, 0);
    sfi_copier_free(&copier);
    return status;
}

void sfi_write_copy(Writer *writer, sfsm_record *to, const char *key, sfsm_value value) {
    if (writer->status == SFSM_OK) writer->status = sfi_copy(writer->allocator, value, &value);
    if (writer->status != SFSM_OK) return;
    sfi_write(writer, to, key, value);
    sfsm_release(value);
}

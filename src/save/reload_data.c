/* Brings a state's data up to date with an edit of its default: a field that still has the old default takes the new.
 */
#include "hash.h"
#include "reload.h"

/* A table that cannot be hashed, since it contains itself, is no default. */
static NO_INLINE bool has_default(const sfsm_allocator *allocator, sfsm_value value, sfsm_value old_default) {
    if (old_default.type != SFSM_RECORD) return sfi_equal(value, old_default);
    Walk walk;
    sfi_begin_walk(&walk, allocator, NULL);
    bool is_equal =
        sfi_hash_value(&walk, &(Place){.value = value}, 0) == sfi_hash_value(&walk, &(Place){.value = old_default}, 0);
    sfi_end_walk(&walk);
    return is_equal && sfi_walking(&walk);
}

static void follow_table(Walk *walk, sfsm_value table, sfsm_value old_default, sfsm_value new_default);

/* Returns whether it changed the item. */
static bool follow_item(Walk *walk, sfsm_record *items, sfsm_value key, sfsm_value old_default,
                        sfsm_value new_default) {
    const sfsm_value value = sfi_record_get(items, key);
    if (old_default.type == SFSM_RECORD && new_default.type == SFSM_RECORD) {
        follow_table(walk, value, old_default, new_default);
        return false;
    }
    if (sfi_equal(old_default, new_default) || !has_default(walk->allocator, value, old_default)) return false;
    sfsm_value copy;
    sfi_step(walk, sfi_copy(walk->allocator, new_default, &copy));
    return sfi_give(walk, items, key, copy);
}

/* The table is changed in place, since a routine or the game may hold it. Defaults nest only so deep. */
static void follow_table(Walk *walk, sfsm_value table, sfsm_value old_default, sfsm_value new_default) {
    table = sfi_follow(table);
    if (!sfi_is_table(table) || !sfi_walking(walk)) return;
    /* Marked at once, so that a table that has several holders, or contains itself, is gone through only once. */
    const void *identity;
    if (sfi_enter_table(walk, &(Place){.value = table}, 0, 0, &identity) || !sfi_walking(walk)) return;
    sfi_leave_table(walk, identity, sfsm_boolean(true));
    sfsm_record *items = sfi_open_table(walk, table);
    if (!items) return;
    bool has_changed = false;
    sfsm_value key, value;
    for (size_t cursor = 0; sfsm_record_next(new_default.as.record, &cursor, &key, &value);)
        has_changed |= follow_item(walk, items, key, sfsm_index(old_default, key), value);
    for (size_t cursor = 0; sfsm_record_next(old_default.as.record, &cursor, &key, &value);)
        if (sfsm_index(new_default, key).type == SFSM_NIL) has_changed |= follow_item(walk, items, key, value, sfi_nil);
    if (has_changed && table.type == SFSM_HOST && table.as.host->from_record)
        sfi_step(walk, table.as.host->from_record(table, items));
    sfi_drop(items);
}

void sfi_follow_edited_data(Runner *r, const Mending *mending) {
    Walk walk;
    sfi_begin_walk(&walk, &r->owner->allocator, NULL);
    for (uint32_t i = 0; i < mending->edited_data.count; i++) {
        const EditedData *edited = &mending->edited_data.items[i];
        follow_table(&walk, edited->data, edited->old_default, edited->new_default);
    }
    sfi_end_walk(&walk);
    if (!sfi_walking(&walk)) sfi_fail(r, walk.error.status, walk.error.message);
}

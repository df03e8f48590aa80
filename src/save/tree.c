#include "tree.h"

#include <math.h>

#include "../base/number_text.h"

enum { SHOWN_KEYS = 12 };

/* Returns how many keys lead to the place. */
static int append_way(sfsm_error *error, const Place *at) {
    if (!at || at->key.type == SFSM_NIL) return 0;
    int before = append_way(error, at->up);
    char number[NUMBER_TEXT_SIZE];
    if (before >= SHOWN_KEYS) {
        if (before == SHOWN_KEYS) sfi_error_append(error, "...");
    } else if (at->key.type == SFSM_TEXT) {
        sfi_error_append(error, "%s%.50s", before ? "." : "", at->key.as.text);
    } else if (at->key.type == SFSM_NUMBER) {
        sfi_format_number(at->key.as.number, LUA_DIGITS, number);
        sfi_error_append(error, "[%s]", number);
    } else {
        sfi_error_append(error, "[%s]", sfi_truthy(at->key) ? "true" : "false");
    }
    return before + 1;
}

bool sfi_stop(Walk *walk, sfsm_status status, const Place *at, const char *format, ...) {
    if (!sfi_walking(walk)) return false;
    sfsm_error reason;
    va_list arguments;
    va_start(arguments, format);
    sfi_verror(&reason, status, format, arguments);
    va_end(arguments);
    sfi_error(&walk->error, status, "%s", at && at->key.type != SFSM_NIL ? "'" : "");
    if (append_way(&walk->error, at)) sfi_error_append(&walk->error, "'%s", *reason.message == ':' ? "" : " ");
    sfi_error_append(&walk->error, "%s", reason.message);
    return false;
}

bool sfi_step(Walk *walk, sfsm_status status) {
    return status == SFSM_OK ? sfi_walking(walk) : sfi_stop(walk, status, NULL, "%s", sfi_keep_failure(status));
}

bool sfi_count_value(Walk *walk) {
    if (++walk->size <= SFSM_MAX_SAVE) return sfi_walking(walk);
    return sfi_stop(walk, SFSM_LIMIT, NULL, "past the limit of %d values in a save", SFSM_MAX_SAVE);
}

bool sfi_pin(Walk *walk, sfsm_value value) {
    if (!RESERVE(walk->allocator, walk->pinned, 1)) return sfi_step(walk, SFSM_NO_MEMORY);
    sfsm_status status = sfi_keep(walk->allocator, &value);
    walk->pinned.items[walk->pinned.count++] = value;
    return sfi_step(walk, status);
}

bool sfi_begin_table(Walk *walk, const void *identity, sfsm_value table) {
    if (!identity) return true;
    return sfi_pin(walk, table) &&
           (sfi_map_put(&walk->seen, walk->allocator, identity, sfi_nil) || sfi_step(walk, SFSM_NO_MEMORY));
}

bool sfi_check_depth(Walk *walk, const Place *at, int depth, int limit) {
    return depth <= limit ||
           sfi_stop(walk, SFSM_LIMIT, at, "is past the limit of %d levels of nesting", SFSM_MAX_NESTING);
}

bool sfi_expect_type(Walk *walk, const Place *at, int type) {
    int found = at->value.type;
    if (found == type) return sfi_walking(walk);
    if (found == SFSM_NIL) return sfi_stop(walk, SFSM_INVALID, at, "is missing");
    return sfi_stop(walk, SFSM_INVALID, at, "must be %s, not %s", sfi_type_name(type),
                    found == SFSM_HOST ? "an object" : sfi_type_name(found));
}

uint32_t sfi_expect_list(Walk *walk, const Place *at, uint32_t limit) {
    if (!sfi_expect_type(walk, at, SFSM_RECORD)) return 0;
    size_t length = sfsm_record_length(at->value.as.record), cursor = length;
    sfsm_value key, value;
    if (sfsm_record_next(at->value.as.record, &cursor, &key, &value))
        sfi_stop(walk, SFSM_INVALID, at, "must be a list, with no gaps and no other keys");
    if (length > limit) sfi_stop(walk, SFSM_LIMIT, at, "is past the limit of %lu items", (unsigned long)limit);
    return sfi_walking(walk) ? (uint32_t)length : 0;
}

uint32_t sfi_expect_count(Walk *walk, const Place *at, uint32_t limit) {
    if (!sfi_expect_type(walk, at, SFSM_NUMBER)) return 0;
    double number = at->value.as.number;
    if (number >= 1 && number <= limit && number == floor(number)) return (uint32_t)number;
    return sfi_stop(walk, SFSM_INVALID, at, "must be a whole number from 1 to %lu", (unsigned long)limit);
}

sfsm_record *sfi_new_record(Walk *walk) {
    sfsm_record *record = sfi_walking(walk) ? sfsm_record_new(walk->allocator) : NULL;
    if (!record) sfi_step(walk, SFSM_NO_MEMORY);
    return record;
}

sfsm_record *sfi_open_table(Walk *walk, sfsm_value table) {
    if (table.type != SFSM_HOST) return sfi_step(walk, sfsm_keep(walk->allocator, &table)) ? table.as.record : NULL;
    sfsm_record *items = table.as.host->to_record ? sfi_new_record(walk) : NULL;
    sfsm_status status = items ? table.as.host->to_record(table, items) : SFSM_INVALID;
    if (status == SFSM_OK) return items;
    if (status != SFSM_INVALID) sfi_step(walk, status);
    sfi_drop(items);
    return NULL;
}

bool sfi_give(Walk *walk, sfsm_record *to, sfsm_value key, sfsm_value value) {
    if (sfi_walking(walk)) sfi_step(walk, sfsm_record_set(to, key, value));
    sfsm_release(value);
    return sfi_walking(walk);
}

void sfi_end_walk(Walk *walk) {
    for (uint32_t i = 0; i < walk->pinned.count; i++) sfsm_release(walk->pinned.items[i]);
    FREE_ARRAY(walk->allocator, walk->pinned);
    sfi_map_free(&walk->seen, walk->allocator);
    sfi_map_free(&walk->keys, walk->allocator);
}

#include "tree.h"

#include <math.h>

#include "../base/number_text.h"

enum { SHOWN_KEYS = 12 };

sfsm_host sfi_placeholder_host;

static void append_key(sfsm_error *error, sfsm_value key, bool is_first) {
    char number[NUMBER_TEXT_SIZE];
    if (key.type == SFSM_TEXT) {
        sfi_error_append(error, "%s%.50s", is_first ? "" : ".", key.as.text);
    } else if (key.type == SFSM_NUMBER) {
        sfi_format_number(key.as.number, LUA_DIGITS, number);
        sfi_error_append(error, "[%s]", number);
    } else {
        sfi_error_append(error, "[%s]", sfi_truthy(key) ? "true" : "false");
    }
}

/* Appends the first keys that lead to the place, and returns whether there are any. */
static bool append_way(sfsm_error *error, const Place *at) {
    const Place *outermost[SHOWN_KEYS];
    size_t count = 0;
    for (; at && at->key.type != SFSM_NIL; at = at->up) outermost[count++ % SHOWN_KEYS] = at;
    for (size_t i = 0; i < count && i < SHOWN_KEYS; i++)
        append_key(error, outermost[(count - 1 - i) % SHOWN_KEYS]->key, i == 0);
    if (count > SHOWN_KEYS) sfi_error_append(error, "...");
    return count != 0;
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

uint64_t sfi_expect_whole(Walk *walk, const Place *at, uint64_t least, uint64_t most) {
    if (!sfi_expect_type(walk, at, SFSM_NUMBER)) return 0;
    double number = at->value.as.number;
    if (number >= (double)least && number <= (double)most && number == floor(number)) return (uint64_t)number;
    return sfi_stop(walk, SFSM_INVALID, at, "must be a whole number from %.0f to %.0f", (double)least, (double)most);
}

size_t sfi_expect_choice(Walk *walk, const Place *at, const char *const *names, size_t count) {
    if (!sfi_expect_type(walk, at, SFSM_TEXT)) return 0;
    for (size_t i = 0; i < count; i++)
        if (*names[i] && sfi_equal(at->value, sfsm_text(names[i]))) return i;
    return sfi_stop(walk, SFSM_INVALID, at, "cannot be '%.50s'", at->value.as.text);
}

bool sfi_expect_flag(Walk *walk, const Place *at, const char *name) {
    const Place flag = sfi_field(at, name);
    return flag.value.type != SFSM_NIL && sfi_expect_type(walk, &flag, SFSM_BOOLEAN) && flag.value.as.boolean;
}

/* In `seen`, nil is a table that the walk is inside. */
sfsm_value *sfi_enter_table(Walk *walk, const Place *at, int depth, int limit, const void **identity) {
    sfsm_value table = sfi_follow(at->value);
    *identity = sfi_may_recur(table) ? sfi_identity(table) : NULL;
    sfsm_value *earlier = *identity ? sfi_map_find(&walk->seen, *identity) : NULL;
    if (earlier && earlier->type != SFSM_NIL) return earlier;
    if (earlier) sfi_stop(walk, SFSM_INVALID, at, "is a table that contains itself");
    if (sfi_check_depth(walk, at, depth, limit) && *identity && sfi_pin(walk, table))
        sfi_need(walk, sfi_map_put(&walk->seen, walk->allocator, *identity, sfi_nil));
    return NULL;
}

void sfi_leave_table(Walk *walk, const void *identity, sfsm_value made) {
    if (identity) *sfi_map_find(&walk->seen, identity) = made;
}

sfsm_record *sfi_new_record(Walk *walk) {
    sfsm_record *record = sfi_walking(walk) ? sfsm_record_new(walk->allocator) : NULL;
    if (!record) sfi_step(walk, SFSM_NO_MEMORY);
    return record;
}

sfsm_record *sfi_open_table(Walk *walk, sfsm_value table) {
    if (!sfi_walking(walk)) return NULL;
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
}

void sfi_put(Walk *walk, sfsm_record *to, const char *name, sfsm_value value) {
    if (!sfi_walking(walk) || value.type == SFSM_NIL) return;
    sfi_step(walk, name ? sfsm_record_set(to, sfsm_text(name), value) : sfsm_record_append(to, value));
}

sfsm_record *sfi_put_record(Walk *walk, sfsm_record *to, const char *name) {
    sfsm_record *record = sfi_new_record(walk);
    sfi_put(walk, to, name, sfsm_record_value(record));
    sfi_drop(record);
    return sfi_walking(walk) ? record : NULL;
}

/* Out of line, so that the room for an error is not part of each level of a recursion. */
static NO_INLINE sfsm_value call_codec(Walk *walk, const Place *at, bool encodes, sfsm_value value) {
    const sfsm_codec *codec = walk->codec;
    sfsm_error error = {0};
    sfsm_value result = sfi_nil;
    sfsm_status status = (encodes ? codec->encode : codec->decode)(codec->user, value, &result, &error);
    if (status == SFSM_OK) return result;
    sfi_stop(walk, status < 0 ? status : SFSM_INVALID, at, "%s%s", at ? ": " : "", error.message);
    return sfi_nil;
}

sfsm_value sfi_call_encode(Walk *walk, const Place *object) {
    if (!walk->codec || !walk->codec->encode)
        sfi_stop(walk, SFSM_INVALID, object,
                 "is not plain data; give 'save' an 'encode' that turns it into some, and 'restore' a 'decode'");
    sfsm_value encoded = sfi_walking(walk) ? call_codec(walk, object, true, sfi_follow(object->value)) : sfi_nil;
    if (encoded.type == SFSM_NIL || sfi_equal(encoded, object->value))
        sfi_stop(walk, SFSM_INVALID, object, "is not plain data, and 'encode' did not turn it into any");
    return encoded;
}

sfsm_value sfi_call_decode(Walk *walk, const Place *at, sfsm_value encoded) {
    if (!walk->codec || !walk->codec->decode)
        sfi_stop(walk, SFSM_INVALID, at, "%swas made by 'encode', so 'restore' needs a 'decode'", at ? "" : "a value ");
    sfsm_value object = sfi_walking(walk) ? call_codec(walk, at, false, encoded) : sfi_nil;
    sfsm_release(encoded);
    return object;
}

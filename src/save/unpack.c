/* Undoes pack.c, for a tree that may have been damaged in any way. */
#include <errno.h>
#include <math.h>
#include <stdlib.h>

#include "../base/number_text.h"
#include "packing.h"

typedef struct Unpacker {
    Walk *walk;
    sfsm_record *tables; /* opened; may be NULL */
} Unpacker;

/* The functions here return kept values, which may be anything once the walk has stopped. Those that recurse keep their
 * frames small: they overwrite the value of the place that they are given, and leave other work to NO_INLINE ones. */
static sfsm_value unpack(Unpacker *unpacker, Place *at, int depth);

static sfsm_value refuse_mark(Walk *walk, const Place *at, const char *mark) {
    sfi_stop(walk, SFSM_INVALID, at, "has a bad '%.50s'", mark);
    return sfi_nil;
}

static NO_INLINE sfsm_value unpack_number(Walk *walk, const Place *at) {
    sfsm_value numeral = at->value;
    const char *text = numeral.type == SFSM_TEXT ? numeral.as.text : "";
    if (strcmp(text, "nan") == 0) return sfsm_number(NAN);
    if (strcmp(text + (*text == '-'), "inf") == 0) return sfsm_number(*text == '-' ? -HUGE_VAL : HUGE_VAL);
    sfsm_value value = sfsm_number(0);
    if (!*text || !sfi_parse_number(text, numeral.length, &value.as.number)) return refuse_mark(walk, at, NUMBER_MARK);
    char *end;
    errno = 0;
    int64_t whole = strtoll(text, &end, 10);
    if (!*end && !errno && whole) return sfsm_integer(whole);
    if (strcmp(end, ".0") == 0) value.tag = SFSM_TAG_FLOAT;
    return value;
}

/* How many bytes the pieces spell, or SIZE_MAX if they are not hexadecimal. */
static size_t count_bytes(const sfsm_record *pieces) {
    size_t count = 0;
    for (uint32_t i = 0; i < pieces->list.count && count <= SFSM_MAX_TEXT; i++) {
        sfsm_value piece = pieces->list.items[i];
        if (piece.type != SFSM_TEXT || piece.length % 2 || strspn(piece.as.text, "0123456789abcdef") != piece.length)
            return SIZE_MAX;
        count += piece.length / 2;
    }
    return count;
}

static NO_INLINE sfsm_value unpack_bytes(Walk *walk, const Place *at, const sfsm_record *pieces) {
    size_t count = count_bytes(pieces);
    if (count > SFSM_MAX_TEXT) return refuse_mark(walk, at, BYTES_MARK);
    char *text = sfi_text_new(walk->allocator, count), *end = text;
    if (!text) sfi_step(walk, SFSM_NO_MEMORY);
    for (uint32_t i = 0; text && i < pieces->list.count; i++)
        for (const char *digits = pieces->list.items[i].as.text; *digits; digits += 2)
            *end++ = (char)(sfi_digit_value(digits[0]) << 4 | sfi_digit_value(digits[1]));
    return text ? sfi_headed_text(text) : sfi_nil;
}

static NO_INLINE sfsm_value unpack_pairs(Unpacker *unpacker, const Place *at, const sfsm_record *pairs, int depth) {
    Walk *walk = unpacker->walk;
    if (pairs->list.count % 2) return refuse_mark(walk, at, PAIRS_MARK);
    sfsm_record *to = sfi_new_record(walk);
    for (uint32_t i = 0; i < pairs->list.count && sfi_walking(walk); i += 2) {
        walk->size--; /* keys do not count */
        Place item = {at->up, at->key, pairs->list.items[i]};
        sfsm_value key = unpack(unpacker, &item, depth + 1);
        if (key.type == SFSM_NIL || sfi_is_table(key) || !sfi_equal(key, key)) refuse_mark(walk, at, PAIRS_MARK);
        item = (Place){at, key, pairs->list.items[i + 1]};
        sfi_give(walk, to, key, unpack(unpacker, &item, depth + 1));
        sfsm_release(key);
    }
    return sfsm_record_value(to);
}

static sfsm_value unpack_table(Unpacker *unpacker, Place *at, int depth, bool referred_to);

/* Puts the mark's content in the place or, for a reference, the table that it stands for. */
static NO_INLINE void follow_mark(const Unpacker *unpacker, Place *at, const Pair *mark) {
    at->value = sfi_follow(mark->value);
    if (strcmp(mark->key.as.text, TABLE_MARK) == 0)
        at->value = sfi_follow(sfsm_index(sfsm_record_value(unpacker->tables), at->value));
}

static NO_INLINE sfsm_value unpack_object(Unpacker *unpacker, Place *at, int depth) {
    return sfi_call_decode(unpacker->walk, at, unpack(unpacker, at, depth + 1));
}

static NO_INLINE sfsm_value unpack_list(Unpacker *unpacker, const Place *at, const char *name, int depth) {
    Walk *walk = unpacker->walk;
    bool bytes = strcmp(name, BYTES_MARK) == 0, known = bytes || strcmp(name, PAIRS_MARK) == 0;
    sfsm_record *list = known && sfi_is_table(at->value) ? sfi_open_table(walk, at->value) : NULL;
    sfsm_value value = !list || list->pairs.count ? refuse_mark(walk, at, name)
                       : bytes                    ? unpack_bytes(walk, at, list)
                                                  : unpack_pairs(unpacker, at, list, depth);
    sfi_drop(list);
    return value;
}

static sfsm_value unpack_marked(Unpacker *unpacker, Place *at, const Pair *mark, int depth, bool referred_to) {
    const char *name = mark->key.as.text;
    follow_mark(unpacker, at, mark);
    if (strcmp(name, NUMBER_MARK) == 0) return unpack_number(unpacker->walk, at);
    if (strcmp(name, OBJECT_MARK) == 0) return unpack_object(unpacker, at, depth);
    if (strcmp(name, TABLE_MARK) != 0) return unpack_list(unpacker, at, name, depth);
    if (referred_to || !sfi_is_table(at->value)) return refuse_mark(unpacker->walk, at, name);
    return unpack_table(unpacker, at, depth, true);
}

static NO_INLINE bool is_key(const Place *at, const char *name) { return sfi_equal(at->key, sfsm_text(name)); }

static NO_INLINE sfsm_value unpack_items(Unpacker *unpacker, const Place *at, const sfsm_record *items, int depth) {
    Walk *walk = unpacker->walk;
    sfsm_record *to = sfi_new_record(walk);
    Place item = {.up = at};
    for (size_t cursor = 0; sfi_walking(walk) && sfsm_record_next(items, &cursor, &item.key, &item.value);) {
        if (is_key(&item, FILLER_KEY) || (!depth && is_key(&item, "tables"))) continue;
        if (item.key.type == SFSM_TEXT && *item.key.as.text == '$') refuse_mark(walk, at, item.key.as.text);
        sfi_give(walk, to, item.key, unpack(unpacker, &item, depth + 1));
    }
    return sfsm_record_value(to);
}

static const Pair *mark_of(const sfsm_record *items) {
    const Pair *only = !items->list.count && items->pairs.count == 1 ? items->pairs.items : NULL;
    return only && only->key.type == SFSM_TEXT && only->key.as.text[0] == '$' && only->key.length > 1 ? only : NULL;
}

/* `seen` cannot hold a nil, which `decode` may give, so a placeholder stands for that. */
static NO_INLINE void remember(Walk *walk, const void *identity, const sfsm_value *table) {
    if (sfi_pin(walk, *table))
        sfi_leave_table(walk, identity, table->type == SFSM_NIL ? sfi_placeholder(0) : LAST(walk->pinned));
}

static sfsm_value unpack_table(Unpacker *unpacker, Place *at, int depth, bool referred_to) {
    Walk *walk = unpacker->walk;
    const void *identity;
    /* With a second holder, a table that is referred to is remembered, however few its own holders are. */
    if (referred_to && at->value.type == SFSM_RECORD && !sfi_may_recur(at->value)) sfi_pin(walk, at->value);
    const sfsm_value *earlier = sfi_enter_table(walk, at, depth, SFSM_MAX_NESTING + SAVE_LEVELS, &identity);
    sfsm_value value = earlier && !sfi_is_placeholder(*earlier) ? *earlier : sfi_nil;
    if (earlier || !sfi_walking(walk)) return sfi_step(walk, sfi_keep(walk->allocator, &value)), value;
    sfsm_record *items = sfi_open_table(walk, at->value);
    if (!items) return sfi_stop(walk, SFSM_INVALID, at, "is not plain data"), sfi_nil;
    const Pair *mark = mark_of(items);
    value = mark ? unpack_marked(unpacker, at, mark, depth, referred_to) : unpack_items(unpacker, at, items, depth);
    sfi_drop(items);
    if (identity) remember(walk, identity, &value);
    return value;
}

static bool is_null(sfsm_value value) {
    return value.type == SFSM_HOST && value.as.host->is_null && value.as.host->is_null(value);
}

/* Follows the place's value and, unless that is a table, makes it the result. */
static NO_INLINE bool unpack_scalar(Walk *walk, Place *at) {
    sfsm_value *value = &at->value;
    *value = sfi_follow(*value);
    if (!sfi_count_value(walk) || is_null(*value)) *value = sfi_nil;
    if (sfi_is_table(*value)) return false;
    /* Some JSON libraries make every number a float. */
    if (value->type == SFSM_NUMBER && value->tag != SFSM_TAG_WIDE) *value = sfsm_number(value->as.number);
    sfi_step(walk, sfi_keep(walk->allocator, value));
    return true;
}

static sfsm_value unpack(Unpacker *unpacker, Place *at, int depth) {
    return unpack_scalar(unpacker->walk, at) ? at->value : unpack_table(unpacker, at, depth, false);
}

sfsm_value sfi_unpack(Walk *walk, sfsm_value save) {
    save = sfi_follow(save);
    sfsm_record *items = sfi_is_table(save) ? sfi_open_table(walk, save) : NULL;
    if (!items) sfi_stop(walk, SFSM_INVALID, NULL, "a save must be a plain table");
    const Place root = {.value = sfsm_record_value(items)};
    sfsm_value tables = sfi_follow(sfi_field(&root, "tables").value), copy = sfi_nil;
    Unpacker unpacker = {walk, sfi_walking(walk) && sfi_is_table(tables) ? sfi_open_table(walk, tables) : NULL};
    if (items && sfi_count_value(walk)) copy = unpack_items(&unpacker, &root, items, 0);
    sfi_drop(unpacker.tables);
    sfi_drop(items);
    sfi_end_walk(walk);
    if (!sfi_walking(walk)) sfi_clear(&copy);
    return copy;
}

sfsm_status sfi_unpack_tree(const sfsm_allocator *allocator, sfsm_value packed, sfsm_value *tree, sfsm_error *error) {
    Walk walk = {.allocator = allocator};
    *tree = sfi_unpack(&walk, packed);
    return sfi_error(error, walk.error.status, "%s", walk.error.message);
}

/* Packs values. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "../base/number_text.h"
#include "../base/utf8.h"
#include "packing.h"

/* The functions here return kept values, which may be anything once the walk has stopped. A packed table's `tag` is how
 * many levels it has, and in `seen` its `length` is its number among the packer's tables, once it has one. */

static sfsm_value next_key(const sfsm_record *list) { return sfsm_number((double)sfsm_record_length(list) + 1); }

static sfsm_value marked(Walk *walk, sfsm_value mark, sfsm_value content) {
    sfsm_record *record = sfi_new_record(walk);
    sfi_give(walk, record, mark, content);
    return sfsm_record_value(record);
}

static bool survives_json(double number) {
    if (number == floor(number)) return fabs(number) < 1e14 && (number != 0 || !signbit(number));
    char text[NUMBER_TEXT_SIZE];
    double read;
    return sfi_parse_number(text, sfi_format_number(number, LUA_DIGITS, text), &read) && read == number;
}

static sfsm_value pack_number(Packer *packer, sfsm_value value) {
    double number = value.as.number;
    bool is_float = value.tag == SFSM_TAG_FLOAT || (value.tag != SFSM_TAG_WIDE && fabs(number) > 0x1p53);
    bool whole_float = is_float && number == floor(number) && fabs(number) < 0x1p63;
    if (!whole_float && survives_json(number)) return sfsm_number(number);
    char text[NUMBER_TEXT_SIZE];
    if (value.tag == SFSM_TAG_WIDE)
        snprintf(text, sizeof text, "%" PRId64, sfsm_to_integer(value));
    else if (whole_float || number == 0)
        snprintf(text, sizeof text, "%.0f%s", number, whole_float ? ".0" : "");
    else
        sfi_format_number(number, EXACT_DIGITS, text);
    if (packer->number_mark.type == SFSM_NIL) {
        packer->number_mark = sfsm_text(NUMBER_MARK);
        sfi_step(packer->walk, sfi_keep(packer->walk->allocator, &packer->number_mark));
    }
    return marked(packer->walk, packer->number_mark, sfsm_text(text));
}

static bool is_json_text(sfsm_value text) { return sfi_utf8_is_text(text.as.text, text.length); }

/* In pieces, since the digits of a long text would be past the limit on text. */
static sfsm_value pack_bytes(Walk *walk, sfsm_value text) {
    enum { PIECE = 512 };
    sfsm_record *pieces = sfi_new_record(walk);
    for (size_t at = 0; at < text.length && sfi_walking(walk);) {
        char digits[2 * PIECE + 1], *end = digits;
        for (size_t count = 0; count < PIECE && at < text.length; count++, at++) {
            *end++ = "0123456789abcdef"[(unsigned char)text.as.text[at] >> 4];
            *end++ = "0123456789abcdef"[text.as.text[at] & 15];
        }
        *end = '\0';
        sfi_give(walk, pieces, next_key(pieces), sfsm_text(digits));
    }
    return marked(walk, sfsm_text(BYTES_MARK), sfsm_record_value(pieces));
}

/* Out of line, so that its buffers are not part of each level of the recursion. */
static NO_INLINE sfsm_value pack_scalar(Packer *packer, sfsm_value value) {
    Walk *walk = packer->walk;
    if (value.type == SFSM_NUMBER) return pack_number(packer, value);
    if (value.type == SFSM_TEXT && !is_json_text(value)) return pack_bytes(walk, value);
    sfi_step(walk, sfi_keep(walk->allocator, &value));
    value.tag = 0;
    return value;
}

/* JSON has lists, and maps from text. */
static bool fits_json(const sfsm_record *items) {
    sfsm_value key, value;
    for (size_t cursor = items->list.count; sfsm_record_next(items, &cursor, &key, &value);)
        if (items->list.count || key.type != SFSM_TEXT || *key.as.text == '$' || !is_json_text(key)) return false;
    return true;
}

static uint16_t levels_above(uint16_t levels, sfsm_value item) {
    return item.type == SFSM_RECORD && item.tag >= levels ? (uint16_t)(item.tag + 1) : levels;
}

static sfsm_value pack_items(Packer *packer, const Place *at, const sfsm_record *items, int depth) {
    Walk *walk = packer->walk;
    sfsm_record *to = sfi_new_record(walk);
    bool in_pairs = !fits_json(items);
    uint16_t levels = 1;
    Place item = {.up = at};
    for (size_t cursor = 0; sfi_walking(walk) && sfsm_record_next(items, &cursor, &item.key, &item.value);) {
        /* An `encode` may change the table meanwhile. */
        sfsm_value key = item.key;
        if (!sfi_step(walk, sfi_keep(walk->allocator, &key))) break;
        if (in_pairs) sfi_give(walk, to, next_key(to), pack_scalar(packer, key));
        sfsm_value value = sfi_pack(packer, &item, depth + 1);
        levels = levels_above(levels, value);
        sfi_give(walk, to, in_pairs ? next_key(to) : key, value);
        sfsm_release(key);
    }
    sfsm_value packed = sfsm_record_value(to);
    /* dkjson takes a table whose only key is "n" for a list of that length. */
    if (to && to->pairs.count == 1 && sfsm_get(packed, "n").type == SFSM_NUMBER)
        sfi_give(walk, to, sfsm_text(FILLER_KEY), sfsm_boolean(true));
    if (in_pairs) packed = marked(walk, sfsm_text(PAIRS_MARK), packed);
    packed.tag = levels;
    return packed;
}

static sfsm_value pack_object(Packer *packer, const Place *at, int depth) {
    Walk *walk = packer->walk;
    const Place encoded = {at->up, at->key, sfi_call_encode(walk, at)};
    sfsm_value content = sfi_pack(packer, &encoded, depth + 1);
    sfsm_release(encoded.value);
    sfsm_value packed = marked(walk, sfsm_text(OBJECT_MARK), content);
    packed.tag = levels_above(1, content);
    return packed;
}

/* A table turns out to be held twice. Its items move to the packer's tables, and its first place refers to them. */
static void move_to_tables(Packer *packer, sfsm_value *first) {
    Walk *walk = packer->walk;
    if (!packer->tables) packer->tables = sfi_new_record(walk);
    sfsm_value number = next_key(packer->tables), moved = marked(walk, sfsm_text(TABLE_MARK), number);
    if (moved.as.record && sfi_walking(walk)) {
        sfi_record_swap(first->as.record, moved.as.record);
        first->length = (uint32_t)number.as.number;
    }
    sfi_give(walk, packer->tables, number, moved);
}

static sfsm_value refer_to(Packer *packer, const Place *at, sfsm_value *first, int depth) {
    Walk *walk = packer->walk;
    /* A restore may come to the table by this way first. */
    if (!sfi_walking(walk) || !sfi_check_depth(walk, at, depth + first->tag, SFSM_MAX_NESTING)) return sfi_nil;
    if (!first->length) move_to_tables(packer, first);
    sfsm_value reference = marked(walk, sfsm_text(TABLE_MARK), sfsm_number(first->length));
    reference.tag = first->tag;
    return reference;
}

sfsm_value sfi_pack(Packer *packer, const Place *at, int depth) {
    Walk *walk = packer->walk;
    sfsm_value value = sfi_follow(at->value);
    if (packer->fields && sfi_is_placeholder(value)) {
        value = packer->fields[value.length];
        return sfi_step(walk, sfi_keep(walk->allocator, &value)), value;
    }
    if (!sfi_count_value(walk)) return sfi_nil;
    if (!sfi_is_table(value)) return pack_scalar(packer, value);
    const void *identity;
    sfsm_value *first = sfi_enter_table(walk, at, depth + 1, SFSM_MAX_NESTING, &identity);
    if (first) return refer_to(packer, at, first, depth);
    sfsm_record *items = sfi_open_table(walk, value);
    if (!sfi_walking(walk)) return sfi_nil;
    sfsm_value packed = items ? pack_items(packer, at, items, depth) : pack_object(packer, at, depth);
    sfi_drop(items);
    sfi_leave_table(walk, identity, packed);
    return packed;
}

void sfi_end_packing(Packer *packer, sfsm_record *root) {
    sfi_give(packer->walk, root, sfsm_text("tables"), sfsm_record_value(packer->tables));
    sfsm_release(packer->number_mark);
}

sfsm_status sfi_pack_tree(const sfsm_allocator *allocator, sfsm_value tree, sfsm_value *packed, sfsm_error *error) {
    Walk walk = {.allocator = allocator};
    Packer packer = {.walk = &walk};
    *packed = sfi_pack(&packer, &(Place){.value = tree}, 0);
    sfi_expect_type(&walk, &(Place){.value = *packed}, SFSM_RECORD);
    sfi_end_packing(&packer, packed->as.record);
    sfi_end_walk(&walk);
    if (!sfi_walking(&walk)) sfi_clear(packed);
    return sfi_error(error, walk.error.status, "%s", walk.error.message);
}

/* Writes values as bytes. */
#include <math.h>

#include "encoding.h"

/* By an eighth, not by doubling: a save must not need twice its size. */
bool sfi_grow_encoder(Encoder *encoder, size_t more) {
    size_t capacity = encoder->size + encoder->size / 8 + 256;
    if (!sfi_walking(encoder->walk)) return false;
    unsigned char *bytes =
        capacity > encoder->size && more <= SIZE_MAX - capacity
            ? sfi_resize(encoder->walk->allocator, encoder->bytes, encoder->capacity, capacity + more)
            : NULL;
    if (!bytes) return sfi_step(encoder->walk, SFSM_NO_MEMORY);
    encoder->bytes = bytes;
    encoder->capacity = capacity + more;
    return true;
}

static void encode_tagged(Encoder *encoder, ValueTag tag, uint64_t count) {
    sfi_encode_count(encoder, tag);
    sfi_encode_count(encoder, count);
}

static void encode_number(Encoder *encoder, sfsm_value value) {
    double number = value.as.number;
    bool is_wide = value.tag == SFSM_TAG_WIDE, is_whole = number == floor(number);
    bool is_float = value.tag == SFSM_TAG_FLOAT && is_whole;
    if (!is_wide && !is_float && is_whole && !signbit(number) && number < 0x1p53) {
        encode_tagged(encoder, VALUE_COUNT, (uint64_t)number);
        return;
    }
    sfi_encode_count(encoder, is_wide ? VALUE_WIDE : is_float ? VALUE_FLOAT : VALUE_NUMBER);
    sfi_encode_word(encoder, is_wide ? (uint64_t)sfsm_to_integer(value) : sfi_portable_bits(number));
}

/* The number that a value is remembered by. */
static sfsm_value remember(Encoder *encoder) {
    sfi_encode_count(encoder, VALUE_REMEMBERED);
    return sfsm_number(encoder->remembered++);
}

static void encode_text(Encoder *encoder, sfsm_value text) {
    if (!encoder->texts && (encoder->texts = sfi_new_record(encoder->walk)) == NULL) return;
    sfsm_value earlier = sfi_record_get(encoder->texts, text);
    if (earlier.type != SFSM_NIL) {
        encode_tagged(encoder, VALUE_AGAIN, (uint64_t)earlier.as.number);
        return;
    }
    if (encoder->texts->pairs.count < encoder->most_texts)
        sfi_step(encoder->walk, sfsm_record_set(encoder->texts, text, remember(encoder)));
    encode_tagged(encoder, VALUE_TEXT, text.length);
    if (!text.length || !sfi_reserve_bytes(encoder, text.length)) return;
    memcpy(encoder->bytes + encoder->size, text.as.text, text.length);
    encoder->size += text.length;
}

static void encode_scalar(Encoder *encoder, sfsm_value value) {
    if (value.type == SFSM_NUMBER)
        encode_number(encoder, value);
    else if (value.type == SFSM_TEXT)
        encode_text(encoder, value);
    else
        sfi_encode_count(encoder, value.type == SFSM_NIL ? VALUE_NIL : value.as.boolean ? VALUE_TRUE : VALUE_FALSE);
}

/* An `encode` may change the table meanwhile, so it is ended by a nil key, and has no count. */
static void encode_items(Encoder *encoder, const Place *at, const sfsm_record *items, int depth) {
    sfi_encode_count(encoder, VALUE_TABLE);
    Place item = {.up = at};
    for (size_t cursor = 0; sfi_walking(encoder->walk) && sfsm_record_next(items, &cursor, &item.key, &item.value);) {
        if (!sfi_step(encoder->walk, sfi_keep(encoder->walk->allocator, &item.key))) break;
        encode_scalar(encoder, item.key);
        sfi_encode_value(encoder, &item, depth + 1);
        sfsm_release(item.key);
    }
    sfi_encode_count(encoder, VALUE_NIL);
}

static void encode_object(Encoder *encoder, const Place *at, int depth) {
    const Place encoded = {at->up, at->key, sfi_call_encode(encoder->walk, at)};
    sfi_encode_count(encoder, VALUE_OBJECT);
    if (sfi_walking(encoder->walk)) sfi_encode_value(encoder, &encoded, depth + 1);
    sfsm_release(encoded.value);
}

void sfi_encode_value(Encoder *encoder, const Place *at, int depth) {
    Walk *walk = encoder->walk;
    sfsm_value value = sfi_follow(at->value);
    if (!sfi_is_table(value)) {
        encode_scalar(encoder, value);
        return;
    }
    if (sfi_is_placeholder(value)) {
        encode_tagged(encoder, VALUE_PLACEHOLDER, value.length);
        return;
    }
    const void *identity;
    const sfsm_value *earlier = sfi_enter_table(walk, at, depth + 1, SFSM_MAX_NESTING, &identity);
    if (earlier) encode_tagged(encoder, VALUE_AGAIN, (uint64_t)earlier->as.number);
    if (earlier || !sfi_walking(walk)) return;
    sfsm_value number = identity ? remember(encoder) : sfi_nil;
    sfsm_record *items = sfi_open_table(walk, value);
    if (items)
        encode_items(encoder, at, items, depth);
    else if (sfi_walking(walk))
        encode_object(encoder, at, depth);
    sfi_drop(items);
    sfi_leave_table(walk, identity, number);
}

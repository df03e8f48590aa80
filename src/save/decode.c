/* Undoes encode.c, for bytes that may be anything. */
#include "encoding.h"

bool sfi_refuse_bytes(Walk *walk) { return sfi_stop(walk, SFSM_INVALID, NULL, "the save is damaged"); }

static sfsm_value refuse(const Decoder *decoder) {
    sfi_refuse_bytes(decoder->cursor.walk);
    return sfi_nil;
}

static sfsm_value decode_text(Decoder *decoder) {
    uint64_t length = sfi_decode_count(&decoder->cursor);
    const unsigned char *bytes = sfi_take_bytes(&decoder->cursor, length, 1);
    if (!bytes || length > SFSM_MAX_TEXT) return refuse(decoder);
    char *text = sfi_text_new(decoder->cursor.walk->allocator, (size_t)length);
    if (!text) return sfi_step(decoder->cursor.walk, SFSM_NO_MEMORY), sfi_nil;
    return sfi_headed_text(memcpy(text, bytes, (size_t)length));
}

static sfsm_value decode_table(Decoder *decoder, int depth) {
    Walk *walk = decoder->cursor.walk;
    sfsm_record *table = sfi_new_record(walk);
    while (sfi_walking(walk)) {
        sfsm_value key = sfi_decode_value(decoder, depth + 1);
        if (key.type == SFSM_NIL) break;
        if (sfi_is_table(key) || !sfi_equal(key, key)) refuse(decoder);
        sfi_give(walk, table, key, sfi_decode_value(decoder, depth + 1));
        sfsm_release(key);
    }
    return sfsm_record_value(table);
}

/* While it is being read it is a placeholder in the list, so that nothing inside it can refer to it. */
static sfsm_value decode_remembered(Decoder *decoder, int depth) {
    Walk *walk = decoder->cursor.walk;
    uint32_t number = decoder->remembered.count;
    /* In an outline only texts are remembered, or a placeholder could find its way into a machine's data. */
    const unsigned tag = decoder->cursor.at == decoder->cursor.end ? VALUE_NIL : *decoder->cursor.at;
    if (tag > (decoder->placeholders ? VALUE_TEXT : VALUE_OBJECT)) return refuse(decoder);
    if (!APPEND(walk->allocator, decoder->remembered, sfi_placeholder(0)))
        return sfi_step(walk, SFSM_NO_MEMORY), sfi_nil;
    sfsm_value value = sfi_decode_value(decoder, depth);
    decoder->remembered.items[number] = value;
    sfi_step(walk, sfi_keep(walk->allocator, &value));
    return value;
}

static sfsm_value decode_again(Decoder *decoder) {
    uint64_t number = sfi_decode_count(&decoder->cursor);
    if (number >= decoder->remembered.count) return refuse(decoder);
    sfsm_value value = decoder->remembered.items[number];
    if (sfi_is_placeholder(value)) return refuse(decoder);
    sfi_step(decoder->cursor.walk, sfi_keep(decoder->cursor.walk->allocator, &value));
    return value;
}

static sfsm_value decode_number(Decoder *decoder, ValueTag tag) {
    if (tag == VALUE_COUNT) return sfsm_number((double)sfi_decode_count(&decoder->cursor));
    uint64_t word = sfi_decode_word(&decoder->cursor);
    if (tag == VALUE_WIDE) return sfsm_integer((int64_t)word);
    sfsm_value value = sfsm_number(sfi_number_of(word));
    if (tag == VALUE_FLOAT) value.tag = SFSM_TAG_FLOAT;
    return value;
}

sfsm_value sfi_decode_value(Decoder *decoder, int depth) {
    Walk *walk = decoder->cursor.walk;
    uint64_t tag = sfi_decode_count(&decoder->cursor), field;
    if (!sfi_walking(walk) || depth > SFSM_MAX_NESTING) return refuse(decoder);
    switch (tag) {
    case VALUE_NIL: return sfi_nil;
    case VALUE_FALSE:
    case VALUE_TRUE: return sfsm_boolean(tag == VALUE_TRUE);
    case VALUE_COUNT:
    case VALUE_NUMBER:
    case VALUE_FLOAT:
    case VALUE_WIDE: return decode_number(decoder, (ValueTag)tag);
    case VALUE_TEXT: return decode_text(decoder);
    case VALUE_TABLE: return decode_table(decoder, depth);
    case VALUE_OBJECT: return sfi_call_decode(walk, NULL, sfi_decode_value(decoder, depth + 1));
    case VALUE_PLACEHOLDER:
        field = sfi_decode_count(&decoder->cursor);
        return field < decoder->placeholders ? sfi_placeholder((uint32_t)field) : refuse(decoder);
    case VALUE_REMEMBERED: return decode_remembered(decoder, depth);
    case VALUE_AGAIN: return decode_again(decoder);
    default: return refuse(decoder);
    }
}

void sfi_free_decoder(Decoder *decoder) {
    for (uint32_t i = 0; i < decoder->remembered.count; i++) sfsm_release(decoder->remembered.items[i]);
    FREE_ARRAY(decoder->cursor.walk->allocator, decoder->remembered);
}

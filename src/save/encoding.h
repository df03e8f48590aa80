/* Numbers, texts and values as bytes. docs/saves.md gives the format. */
#ifndef SFSM_SAVE_ENCODING_H
#define SFSM_SAVE_ENCODING_H

#include "hash.h"

/* The byte that a value starts with. Saves hold these, so new ones go last. */
typedef enum ValueTag {
    VALUE_NIL,
    VALUE_FALSE,
    VALUE_TRUE,
    VALUE_COUNT,       /* a whole number that is not negative */
    VALUE_NUMBER,      /* any other, as a word */
    VALUE_FLOAT,       /* likewise, with SFSM_TAG_FLOAT */
    VALUE_WIDE,        /* an integer beyond 2^53 */
    VALUE_TEXT,        /* its length, then its bytes */
    VALUE_TABLE,       /* keys and values in turn, ended by nil */
    VALUE_OBJECT,      /* what `encode` gave */
    VALUE_PLACEHOLDER, /* the index of a field */
    VALUE_REMEMBERED,  /* a value that is given the next number, so that it need not be written again */
    VALUE_AGAIN        /* such a number */
} ValueTag;

enum { WORD_SIZE = 8, LONGEST_COUNT = 10 };

/* ---- encode.c ---- */

typedef struct Encoder {
    Walk *walk;
    unsigned char *bytes;
    size_t size, capacity;
    uint32_t remembered; /* values so far */
    sfsm_record *texts;  /* the number of each remembered text; may be NULL */
    uint32_t most_texts; /* later ones are written out each time */
} Encoder;

/* Makes room for `more` bytes beyond the size. */
bool sfi_grow_encoder(Encoder *encoder, size_t more);

static inline bool sfi_reserve_bytes(Encoder *encoder, size_t more) {
    return more <= encoder->capacity - encoder->size || sfi_grow_encoder(encoder, more);
}

/* Seven bits to a byte, lowest first, with the top bit set in all but the last. */
static inline void sfi_encode_count(Encoder *encoder, uint64_t count) {
    if (!sfi_reserve_bytes(encoder, LONGEST_COUNT)) return;
    unsigned char *at = encoder->bytes + encoder->size;
    for (; count >= 0x80; count >>= 7) *at++ = (unsigned char)(count | 0x80);
    *at++ = (unsigned char)count;
    encoder->size = (size_t)(at - encoder->bytes);
}

static inline void sfi_encode_word(Encoder *encoder, uint64_t word) {
    if (!sfi_reserve_bytes(encoder, WORD_SIZE)) return;
    sfi_store_word(encoder->bytes + encoder->size, word);
    encoder->size += WORD_SIZE;
}

void sfi_encode_value(Encoder *encoder, const Place *at, int depth);

/* ---- decode.c ---- */

/* Reading past the end stops the walk, and gives zeros. */
typedef struct ByteCursor {
    const unsigned char *at, *end;
    Walk *walk;
} ByteCursor;

/* Returns false. */
bool sfi_refuse_bytes(Walk *walk);

/* Passes over `count` things of `size` bytes, and returns where they start; NULL if they are not all there. */
static inline const unsigned char *sfi_take_bytes(ByteCursor *cursor, uint64_t count, size_t size) {
    const unsigned char *start = cursor->at;
    if (count > (size_t)(cursor->end - start) / size) return sfi_refuse_bytes(cursor->walk), NULL;
    cursor->at += (size_t)count * size;
    return start;
}

static inline uint64_t sfi_decode_count(ByteCursor *cursor) {
    uint64_t count = 0;
    for (unsigned shift = 0; shift < 64 && cursor->at < cursor->end; shift += 7) {
        count |= (uint64_t)(*cursor->at & 0x7F) << shift;
        if (*cursor->at++ < 0x80) return count;
    }
    return sfi_refuse_bytes(cursor->walk);
}

static inline uint64_t sfi_decode_word(ByteCursor *cursor) {
    const unsigned char *word = sfi_take_bytes(cursor, 1, WORD_SIZE);
    return word ? sfi_load_word(word) : 0;
}

static inline double sfi_number_of(uint64_t bits) {
    double number;
    memcpy(&number, &bits, sizeof number);
    return number;
}

typedef struct Decoder {
    ByteCursor cursor;
    uint32_t placeholders; /* how many fields the next value may refer to */
    ARRAY(sfsm_value) remembered;
} Decoder;

/* A kept value, which may be anything once the walk has stopped. */
sfsm_value sfi_decode_value(Decoder *decoder, int depth);
void sfi_free_decoder(Decoder *decoder);

#endif

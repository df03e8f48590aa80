/* Values: who owns them, how they compare, and the text that they share. */
#ifndef SFSM_BASE_VALUE_H
#define SFSM_BASE_VALUE_H

#include "memory.h"

/* A text's `storage`, which says who owns its bytes: the caller, all who count a reference to it, or a chart. The bytes
 * of the last two kinds directly follow a TextHeader. */
enum { TEXT_BORROWED, TEXT_COUNTED, TEXT_CONSTANT };

typedef struct TextHeader {
    sfsm_allocator allocator;
    uint32_t references; /* 0 in a chart's constant, which threads share and nobody writes */
    uint32_t length;
} TextHeader;

extern const sfsm_value sfi_nil;

static inline TextHeader *sfi_text_header(const char *text) { return (TextHeader *)(void *)(uintptr_t)text - 1; }

/* The value of a text that has a header. */
static inline sfsm_value sfi_headed_text(const char *text) {
    const TextHeader *header = sfi_text_header(text);
    sfsm_value value = sfsm_bytes(text, header->length);
    value.storage = header->references ? TEXT_COUNTED : TEXT_CONSTANT;
    return value;
}

/* A counted text of this length for the caller to fill, or NULL. */
char *sfi_text_new(const sfsm_allocator *allocator, size_t length);
/* A copy that lasts as long as the arena, or NULL. */
const char *sfi_text_constant(Arena *arena, const char *text, size_t length);

/* A box lets a text's cell hold any other value, for variables that have no fixed type. It is a header with this
 * length, followed by the value, so whatever counts references to texts counts boxes too. A record in a box is never
 * changed. */
#define BOX_LENGTH UINT32_MAX

/* What a text's cell holds, borrowed. */
static inline sfsm_value sfi_unbox(const char *text) {
    sfsm_value value = sfi_headed_text(text);
    if (value.length == BOX_LENGTH) memcpy(&value, text, sizeof value);
    return value;
}

/* Keeps any value as a text's cell would hold it, and releases what the cell held. On failure nothing changes. */
sfsm_status sfi_set_text_or_box(const sfsm_allocator *allocator, const char **cell, sfsm_value value);
/* The same for a chart's constant, which must not be a table. NULL if memory ran out. */
const char *sfi_constant_text_or_box(Arena *arena, sfsm_value value);

/* Nil, booleans and numbers own nothing, so hot paths skip the call. */
static inline sfsm_status sfi_keep(const sfsm_allocator *allocator, sfsm_value *value) {
    return value->type < SFSM_TEXT ? SFSM_OK : sfsm_keep(allocator, value);
}

/* Releases a kept value, and leaves nil in its place. */
static inline void sfi_clear(sfsm_value *value) {
    if (value->type >= SFSM_TEXT) sfsm_release(*value);
    *value = sfsm_nil();
}

static inline bool sfi_truthy(sfsm_value value) {
    return value.type != SFSM_NIL && (value.type != SFSM_BOOLEAN || value.as.boolean);
}

static inline bool sfi_is_table(sfsm_value value) { return value.type >= SFSM_RECORD; }

/* The host's table that a record stands for since sfsm_record_adopt; for anything else, the value itself. */
sfsm_value sfi_follow(sfsm_value value);
/* Equal for two values that are one table. */
const void *sfi_identity(sfsm_value table);
bool sfi_equal(sfsm_value a, sfsm_value b);
/* As in "a number", for messages. */
const char *sfi_type_name(int type);
/* Why sfsm_keep or a copy failed. */
const char *sfi_keep_failure(sfsm_status status);
/* As sfsm_index. If reading a host value fails, that fails the running callback of `asker`, which may be NULL. */
sfsm_value sfi_index(sfsm_value from, sfsm_value key, sfsm_machine *asker);

#endif

/* Writes lines of JSON into a buffer, which waits to be sent. */
#ifndef SFSM_DEBUG_OUTPUT_H
#define SFSM_DEBUG_OUTPUT_H

#include "../base/memory.h"

typedef struct Output {
    ARRAY(char) bytes;
    bool has_failed; /* memory ran out, so a line may be broken */
} Output;

static inline void sfi_json_bytes(Output *out, const char *bytes, size_t size) {
    if (!RESERVE(NULL, out->bytes, size)) out->has_failed = true;
    if (out->has_failed || !size) return;
    memcpy(out->bytes.items + out->bytes.count, bytes, size);
    out->bytes.count += (uint32_t)size;
}

static inline void sfi_json(Output *out, const char *json) { sfi_json_bytes(out, json, strlen(json)); }

/* These three put a comma first where one is due. */
void sfi_json_key(Output *out, const char *key);
void sfi_json_open(Output *out, const char *bracket);
/* The whole of a value that the library made, such as a description. */
void sfi_json_value(Output *out, sfsm_value value);
/* A few levels and items of a value of the game's, which may reach the whole world. */
void sfi_json_sample(Output *out, sfsm_value value);

/* Leaves out nil. */
static inline void sfi_json_field(Output *out, const char *key, sfsm_value value) {
    if (value.type == SFSM_NIL) return;
    sfi_json_key(out, key);
    sfi_json_value(out, value);
}

#endif

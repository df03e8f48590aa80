/* Checks text for UTF-8. */
#include "utf8.h"

#include "../include/stackfsm.h"

size_t sfsm_utf8_span(const char *text, size_t length) {
    uint32_t code;
    size_t at = 0;
    for (size_t size = 1; at < length && size; at += size) size = sfi_utf8_read(text + at, length - at, &code);
    return at;
}

bool sfi_utf8_is_text(const char *text, size_t size) {
    return sfsm_utf8_span(text, size) == size && !(size && memchr(text, 0, size));
}

/* Reading and writing UTF-8. */
#ifndef SFSM_BASE_UTF8_H
#define SFSM_BASE_UTF8_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The one place that decides what is UTF-8. It gives the length of the character at `text`, or 0 if it is malformed.
 * `size` is at least 1. */
static inline size_t sfi_utf8_read(const char *text, size_t size, uint32_t *code) {
    static const uint32_t lowest[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)text;
    *code = *bytes;
    if (*bytes < 0x80) return 1;
    size_t length = *bytes >= 0xF0 ? 4 : *bytes >= 0xE0 ? 3 : 2;
    if (*bytes < 0xC0 || *bytes > 0xF4 || length > size) return 0;
    *code &= 0x7FU >> length;
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xC0) != 0x80) return 0;
        *code = *code << 6 | (bytes[i] & 0x3FU);
    }
    return *code < lowest[length] || *code > 0x10FFFF || (*code >= 0xD800 && *code <= 0xDFFF) ? 0 : length;
}

/* Well formed, and without NUL. */
bool sfi_utf8_is_text(const char *text, size_t size);

enum { UTF8_SIZE = 6 }; /* as in Lua, whose escapes go up to 2^31 - 1 */

/* Returns the length. */
static inline size_t sfi_utf8_write(uint32_t code, char text[UTF8_SIZE]) {
    size_t more = 0;
    for (uint32_t limit = 0x80; more < 5 && code >= limit; limit = 0x800U << 5 * more++) continue;
    text[0] = (char)(more ? (0xFF80U >> more | code >> 6 * more) & 0xFF : code);
    for (size_t i = 1; i <= more; i++) text[i] = (char)(0x80 | (code >> 6 * (more - i) & 0x3F));
    return more + 1;
}

#endif

/* Opens files by UTF-8 names on every system. The Lua binding includes this too, so it is all in the header. */
#ifndef SFSM_BASE_FILE_H
#define SFSM_BASE_FILE_H

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "utf8.h"

/* For reading, as bytes. On failure NULL, with `errno` set. */
static inline FILE *sfi_open_file(const char *path) {
#ifdef _WIN32
    /* There fopen reads a name in the system's code page, which is right only for one that is not UTF-8. */
    enum { MOST_UNITS = 2048 };
    wchar_t wide[MOST_UNITS + 2];
    size_t size = strlen(path), units = 0;
    for (size_t at = 0, length; at < size; at += length) {
        uint32_t code;
        if ((length = sfi_utf8_read(path + at, size - at, &code)) == 0) return fopen(path, "rb");
        if (units >= MOST_UNITS) {
            errno = ENAMETOOLONG;
            return NULL;
        }
        if (code > 0xFFFF) wide[units++] = (wchar_t)(0xD7C0 + (code >> 10));
        wide[units++] = (wchar_t)(code > 0xFFFF ? 0xDC00 + (code & 0x3FF) : code);
    }
    wide[units] = 0;
    return _wfopen(wide, L"rb");
#else
    return fopen(path, "rb");
#endif
}

#endif

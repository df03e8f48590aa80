#include "mistake.h"

static bool is_line_end(char c) { return c == '\n' || c == '\r'; }
static bool is_continuation(char c) { return ((unsigned char)c & 0xC0) == 0x80; }

void sfi_point_at(sfsm_error *error, const char *source, size_t at) {
    enum { SHOWN = 60 };
    size_t start = 0, line = 1, column = 1;
    for (size_t i = 0; i < at; i++) {
        if (is_line_end(source[i])) {
            line += !(source[i] == '\r' && source[i + 1] == '\n');
            start = i + 1;
            column = 1;
        } else {
            column += !is_continuation(source[i]);
        }
    }
    if (strpbrk(source, "\r\n"))
        sfi_error_append(error, " at line %lu,", (unsigned long)line);
    else
        sfi_error_append(error, " at");
    sfi_error_append(error, " column %lu\n    ", (unsigned long)column);

    if (at - start > SHOWN) start = at - SHOWN;
    while (start < at && is_continuation(source[start])) start++;
    int indent = 0;
    for (size_t i = start; source[i] && !is_line_end(source[i]) && (i < at + SHOWN || is_continuation(source[i]));
         i++) {
        unsigned char c = (unsigned char)source[i];
        sfi_error_append(error, "%c", c < ' ' || c == 0x7F ? ' ' : c);
        /* Characters from U+3000 on are mostly two cells wide. */
        if (i < at && !is_continuation(source[i])) indent += c >= 0xE3 ? 2 : 1;
    }
    sfi_error_append(error, "\n    %*s^", indent, "");
}

void sfi_mistake_at(sfsm_error *error, sfsm_status status, const char *source, size_t at, const char *format,
                    va_list arguments) {
    if (!error) return;
    sfi_verror(error, status, format, arguments);
    sfi_point_at(error, source, at);
}

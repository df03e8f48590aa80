/* Looks for other encodings, and for a word processor's punctuation in code. */
#include "script_text.h"

#include <stackfsm.h>
#include <string.h>

#include "lexer.h"

static bool starts_with(const char *text, const char *end, const char *prefix) {
    return (size_t)(end - text) >= strlen(prefix) && memcmp(text, prefix, strlen(prefix)) == 0;
}

static const char *encoding_problem(Lexer lexer, int *line) {
    const char *wrong = lexer.at + sfsm_utf8_span(lexer.at, (size_t)(lexer.end - lexer.at));
    if (wrong == lexer.end) return NULL;
    while (lexer.at < wrong) sfl_advance(&lexer);
    *line = lexer.line;
    return "this is not UTF-8 text (Latin-1 or Shift JIS, perhaps); save the file as UTF-8";
}

/* LuaJIT would take these for parts of a name, so that to = “idle” silently meant nil. */
static const char *punctuation_problem(Lexer lexer, int *line) {
    static const char curly[] = "curly quotes are not quotes to Lua; use straight ones, \" or '";
    static const struct {
        const char *bytes, *problem;
    } marks[] = {{"\xE2\x80\x98", curly},
                 {"\xE2\x80\x99", curly},
                 {"\xE2\x80\x9C", curly},
                 {"\xE2\x80\x9D", curly},
                 {"\xE2\x80\x9E", curly},
                 {"\xC2\xA0", "a no-break space is not a space to Lua; use an ordinary one"},
                 {"\xE3\x80\x80", "a full-width space is not a space to Lua; use an ordinary one"}};
    for (Token token; (token = sfl_lex(&lexer)).kind != TOKEN_END;) {
        *line = token.line;
        for (size_t i = 0; token.kind >= 0x80 && token.kind < TOKEN_END && i < sizeof marks / sizeof *marks; i++)
            if (starts_with(token.text, lexer.end, marks[i].bytes)) return marks[i].problem;
    }
    return NULL;
}

const char *sfl_text_problem(const char *text, size_t length, int *line) {
    const char *end = text + length;
    Lexer lexer = {text + sfl_preamble_length(text, length), end, 1};
    *line = 0;
    if (starts_with(lexer.at, end, "\x1B")) return "this is a binary chunk, and only text is loaded";
    if (starts_with(text, end, "\xFF\xFE") || starts_with(text, end, "\xFE\xFF") ||
        memchr(text, 0, length < 4 ? length : 4))
        return "this is UTF-16 or UTF-32 text; save the file as UTF-8";
    const char *problem = encoding_problem(lexer, line);
    return problem ? problem : punctuation_problem(lexer, line);
}

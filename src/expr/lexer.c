#include "lexer.h"

#include "../base/number_text.h"
#include "../base/utf8.h"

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

static void give_up(Lexer *lexer) {
    lexer->failed = true;
    lexer->token.kind = TOKEN_END_OF_TEXT;
    lexer->error = NULL;
}

void sfi_lexer_stop(Lexer *lexer, size_t at) {
    if (!lexer->failed) sfi_point_at(lexer->error, lexer->source, at);
    give_up(lexer);
}

void sfi_lexer_no_memory(Lexer *lexer) {
    sfi_no_memory(lexer->error);
    give_up(lexer);
}

void sfi_syntax_error(Lexer *lexer, size_t at, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    sfi_verror(lexer->error, SFSM_INVALID, format, arguments);
    va_end(arguments);
    sfi_lexer_stop(lexer, at);
}

typedef struct Spelling {
    const char *text;
    int kind;
} Spelling;

int sfi_word_kind(const char *word, size_t length) {
    static const Spelling keywords[] = {{"and", TOKEN_AND},         {"or", TOKEN_OR},
                                        {"not", TOKEN_NOT},         {"if", TOKEN_IF},
                                        {"then", TOKEN_THEN},       {"elseif", TOKEN_ELSEIF},
                                        {"else", TOKEN_ELSE},       {"end", TOKEN_END},
                                        {"local", TOKEN_LOCAL},     {"true", TOKEN_TRUE},
                                        {"false", TOKEN_FALSE},     {"nil", TOKEN_NIL},
                                        {"for", TOKEN_LEFT_OUT},    {"while", TOKEN_LEFT_OUT},
                                        {"repeat", TOKEN_LEFT_OUT}, {"until", TOKEN_LEFT_OUT},
                                        {"do", TOKEN_LEFT_OUT},     {"in", TOKEN_LEFT_OUT},
                                        {"break", TOKEN_LEFT_OUT},  {"goto", TOKEN_LEFT_OUT},
                                        {"return", TOKEN_LEFT_OUT}, {"function", TOKEN_LEFT_OUT}};
    for (size_t i = 0; i < COUNT_OF(keywords); i++)
        if (keywords[i].text[0] == word[0] && strlen(keywords[i].text) == length &&
            memcmp(keywords[i].text, word, length) == 0)
            return keywords[i].kind;
    return TOKEN_NAME;
}

/* What a word processor or an input method puts in place of a plain character. */
static const char *lookalike(const char *c) {
    if (strncmp(c, "\xE2\x80", 2) == 0 && (unsigned char)c[2] >= 0x98 && (unsigned char)c[2] <= 0x9F)
        return "a curly quote; use ' or \"";
    if (strncmp(c, "\xC2\xA0", 2) == 0 || strncmp(c, "\xE3\x80\x80", 3) == 0) return "a special space; use a plain one";
    return NULL;
}

static bool is_word_part(const char *c) {
    return sfi_digit_value(*c) < 36 || *c == '_' || ((unsigned char)*c >= 0x80 && !lookalike(c));
}

static void add_char(Lexer *lexer, unsigned long c) {
    if (!APPEND(lexer->allocator, lexer->text, (char)c)) sfi_lexer_no_memory(lexer);
}

static const char *skip_line_end(const char *c) { return is_line_end(c[1]) && c[1] != c[0] ? c + 2 : c + 1; }

/* The length of a long bracket such as [==[, or 0. */
static size_t long_bracket(const char *c, char bracket) {
    if (*c != bracket) return 0;
    size_t length = 1 + strspn(c + 1, "=");
    return c[length] == bracket ? length + 1 : 0;
}

static const char *read_long_text(Lexer *lexer, const char *start) {
    size_t length = long_bracket(start, '[');
    const char *c = start + length;
    if (is_line_end(*c)) c = skip_line_end(c);
    while (*c && long_bracket(c, ']') != length) {
        add_char(lexer, is_line_end(*c) ? '\n' : (unsigned char)*c);
        c = is_line_end(*c) ? skip_line_end(c) : c + 1;
    }
    if (*c) return c + length;
    sfi_syntax_error(lexer, (size_t)(start - lexer->source), "this long bracket is not closed");
    return c;
}

static void add_utf8(Lexer *lexer, unsigned long code) {
    char bytes[UTF8_SIZE];
    for (size_t i = 0, size = sfi_utf8_write((uint32_t)code, bytes); i < size; i++)
        add_char(lexer, (unsigned char)bytes[i]);
}

static unsigned long read_digits(const char **c, int base, int most) {
    unsigned long value = 0;
    for (; most-- && sfi_digit_value(**c) < base; ++*c) value = value * (unsigned)base + (unsigned)sfi_digit_value(**c);
    return value;
}

/* `c` follows the backslash. NULL if the escape is wrong. */
static const char *read_escape(Lexer *lexer, const char *c) {
    static const char letters[] = "abfnrtv\\\"'", meanings[] = "\a\b\f\n\r\t\v\\\"'";
    const char *letter = *c ? strchr(letters, *c) : NULL, *start = c;
    unsigned long code;
    if (letter) {
        code = (unsigned char)meanings[letter - letters];
        c++;
    } else if (is_line_end(*c)) {
        code = '\n';
        c = skip_line_end(c);
    } else if (*c == 'z') {
        for (c++; sfi_is_space(*c);) c++;
        return c;
    } else if (*c == 'x') {
        c++;
        code = read_digits(&c, 16, 2);
        if (c != start + 3) return NULL;
    } else if (*c == 'u' && c[1] == '{') {
        c += 2;
        code = read_digits(&c, 16, 8);
        if (c == start + 2 || *c != '}' || code > 0x7FFFFFFF) return NULL;
        add_utf8(lexer, code);
        return c + 1;
    } else {
        code = read_digits(&c, 10, 3);
        if (c == start || code > 0xFF) return NULL;
    }
    add_char(lexer, code);
    return c;
}

static const char *read_quoted(Lexer *lexer, const char *start) {
    const char *c = start + 1;
    while (*c != *start) {
        if (!*c || is_line_end(*c)) {
            sfi_syntax_error(lexer, (size_t)(start - lexer->source), "this quote is not closed");
            return c;
        }
        const char *next = *c == '\\' ? read_escape(lexer, c + 1) : c + 1;
        if (!next) {
            sfi_syntax_error(lexer, (size_t)(c - lexer->source), "unknown escape");
            return c;
        }
        if (*c != '\\') add_char(lexer, (unsigned char)*c);
        c = next;
    }
    return c + 1;
}

static const char *read_number(Lexer *lexer, const char *start) {
    char exponent = start[0] == '0' && (start[1] | 32) == 'x' ? 'p' : 'e';
    const char *c = start + 1;
    while (is_word_part(c) || *c == '.' || ((*c == '+' || *c == '-') && (c[-1] | 32) == exponent)) c++;
    if (!sfi_parse_number(start, (size_t)(c - start), &lexer->token.number))
        sfi_syntax_error(lexer, lexer->token.at, "malformed number");
    return c;
}

static const char *read_symbol(Lexer *lexer, const char *c) {
    static const Spelling symbols[] = {{"//", TOKEN_FLOOR_DIV}, {"..", TOKEN_JOIN},    {"==", TOKEN_EQUAL},
                                       {"~=", TOKEN_DIFFERS},   {"!=", TOKEN_DIFFERS}, {"<=", TOKEN_AT_MOST},
                                       {">=", TOKEN_AT_LEAST},  {"&&", TOKEN_AND},     {"||", TOKEN_OR},
                                       {"+=", TOKEN_UPDATE},    {"-=", TOKEN_UPDATE},  {"*=", TOKEN_UPDATE},
                                       {"/=", TOKEN_UPDATE}};
    for (size_t i = 0; i < COUNT_OF(symbols); i++) {
        if (c[0] != symbols[i].text[0] || c[1] != symbols[i].text[1]) continue;
        lexer->token.kind = symbols[i].kind;
        return c + 2;
    }
    lexer->token.kind = *c == '!' ? TOKEN_NOT : (unsigned char)*c;
    if (lookalike(c)) sfi_syntax_error(lexer, lexer->token.at, "found %s", lookalike(c));
    return c + 1;
}

static const char *skip_blanks(Lexer *lexer, const char *c) {
    for (;;) {
        while (sfi_is_space(*c)) c++;
        if (c[0] != '-' || c[1] != '-') return c;
        c = long_bracket(c + 2, '[') ? read_long_text(lexer, c + 2) : c + strcspn(c, "\r\n");
    }
}

void sfi_lex(Lexer *lexer) {
    if (lexer->failed) return;
    Token *token = &lexer->token;
    const char *start = skip_blanks(lexer, lexer->source + token->at + token->length), *end = start;
    *token = (Token){TOKEN_END_OF_TEXT, (uint32_t)(start - lexer->source), 0, 0};
    lexer->text.count = 0;
    if (sfi_is_digit(*start) || (*start == '.' && sfi_is_digit(start[1]))) {
        token->kind = TOKEN_NUMBER;
        end = read_number(lexer, start);
    } else if (is_word_part(start)) {
        while (is_word_part(end)) end++;
        token->kind = sfi_word_kind(start, (size_t)(end - start));
    } else if (*start == '"' || *start == '\'' || long_bracket(start, '[')) {
        token->kind = TOKEN_TEXT;
        end = *start == '[' ? read_long_text(lexer, start) : read_quoted(lexer, start);
    } else if (*start) {
        end = read_symbol(lexer, start);
    }
    token->length = (uint32_t)(end - start);
    if (lexer->failed) token->kind = TOKEN_END_OF_TEXT;
}

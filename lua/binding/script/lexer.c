/* Splits Lua source into tokens. It accepts any text, since Lua itself reports what is wrong. */
#include "lexer.h"

#include <string.h>

static int peek(const Lexer *lexer, size_t ahead) {
    return ahead < (size_t)(lexer->end - lexer->at) ? (unsigned char)lexer->at[ahead] : TOKEN_END;
}

static bool is_break(int c) { return c == '\n' || c == '\r'; }
static bool is_space(int c) { return c == ' ' || (c >= '\t' && c <= '\r'); }
static bool is_letter(int c) { return c == '_' || (c >= '0' && c <= '9') || ((c | 32) >= 'a' && (c | 32) <= 'z'); }

void sfl_advance(Lexer *lexer) {
    int c = peek(lexer, 0);
    if (c == TOKEN_END) return;
    lexer->at++;
    if (!is_break(c)) return;
    lexer->line++;
    if (is_break(peek(lexer, 0)) && peek(lexer, 0) != c) lexer->at++;
}

/* The length of a bracket such as [==[ or ]==] that starts here, or 0. */
static size_t long_bracket(const Lexer *lexer, int bracket) {
    size_t length = 1;
    if (peek(lexer, 0) != bracket) return 0;
    while (peek(lexer, length) == '=') length++;
    return peek(lexer, length) == bracket ? length + 1 : 0;
}

static bool skip_long_text(Lexer *lexer) {
    size_t length = long_bracket(lexer, '[');
    if (!length) return false;
    lexer->at += length;
    while (lexer->at < lexer->end && long_bracket(lexer, ']') != length) sfl_advance(lexer);
    if (lexer->at < lexer->end) lexer->at += length;
    return true;
}

static void skip_blanks(Lexer *lexer) {
    for (;;) {
        while (is_space(peek(lexer, 0))) sfl_advance(lexer);
        if (peek(lexer, 0) != '-' || peek(lexer, 1) != '-') return;
        lexer->at += 2;
        if (skip_long_text(lexer)) continue;
        while (lexer->at < lexer->end && !is_break(peek(lexer, 0))) lexer->at++;
    }
}

static void skip_quoted(Lexer *lexer, int quote) {
    lexer->at++;
    while (lexer->at < lexer->end && peek(lexer, 0) != quote) {
        if (peek(lexer, 0) == '\\') lexer->at++;
        sfl_advance(lexer);
    }
    sfl_advance(lexer);
}

Token sfl_lex(Lexer *lexer) {
    skip_blanks(lexer);
    int c = peek(lexer, 0);
    Token token = {c, lexer->line, lexer->at, 0};
    if (is_letter(c)) {
        token.kind = TOKEN_WORD;
        while (is_letter(peek(lexer, 0))) lexer->at++;
    } else if (c == '"' || c == '\'') {
        token.kind = TOKEN_STRING;
        skip_quoted(lexer, c);
    } else if (skip_long_text(lexer)) {
        token.kind = TOKEN_STRING;
    } else if ((c == '=' || c == '~' || c == '<' || c == '>') && peek(lexer, 1) == '=') {
        token.kind = TOKEN_COMPARISON;
        lexer->at += 2;
    } else {
        sfl_advance(lexer);
    }
    token.length = (size_t)(lexer->at - token.text);
    return token;
}

bool sfl_is_word(Token token, const char *word) {
    return token.kind == TOKEN_WORD && token.length == strlen(word) && memcmp(token.text, word, token.length) == 0;
}

size_t sfl_preamble_length(const char *text, size_t length) {
    size_t skipped = length >= 3 && memcmp(text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
    if (skipped == length || text[skipped] != '#') return skipped;
    while (skipped < length && !is_break(text[skipped])) skipped++;
    return skipped;
}

/* Splits a string into tokens. After an error it gives only the end, so that the parser unwinds by itself. */
#ifndef SFSM_EXPR_LEXER_H
#define SFSM_EXPR_LEXER_H

#include "tree.h"

/* Any other token is one character, and has that for its kind. */
enum {
    TOKEN_END_OF_TEXT = 256,
    TOKEN_NUMBER,
    TOKEN_TEXT,
    TOKEN_OPERATOR,
    TOKEN_UPDATE, /* such as += */
    TOKEN_STEP,   /* ++ or -- */
    TOKEN_NOT,

    /* The rest are words. */
    TOKEN_NAME,
    TOKEN_IF,
    TOKEN_THEN,
    TOKEN_ELSEIF,
    TOKEN_ELSE,
    TOKEN_END,
    TOKEN_WHILE,
    TOKEN_DO,
    TOKEN_BREAK,
    TOKEN_LOCAL,
    TOKEN_TRUE,
    TOKEN_FALSE,
    TOKEN_NIL,
    TOKEN_LEFT_OUT /* a keyword of Lua that strings lack */
};

typedef struct Token {
    int kind;
    uint32_t at, length;
    uint8_t which; /* for an operator, update or step: its place in sfi_operators */
    bool starts_line;
    double number;
} Token;

typedef struct Lexer {
    const char *source;
    Dialect dialect;
    const sfsm_allocator *allocator;
    Token token;
    ARRAY(char) text;      /* of the current TOKEN_TEXT, with escapes undone */
    uint32_t previous_end; /* of the token before this one */
    bool keeps_hash;
    uint64_t hash; /* of all tokens before this one */
    sfsm_error *error;
    bool failed;
} Lexer;

/* Reads the token that follows `lexer->token`. */
void sfi_lex(Lexer *lexer);

static inline bool sfi_is_spelled(const char *spelling, const char *word, size_t length) {
    return spelling[0] == word[0] && strncmp(spelling, word, length) == 0 && !spelling[length];
}

static inline bool sfi_token_is(const Lexer *lexer, Token token, const char *word) {
    return sfi_is_spelled(word, lexer->source + token.at, token.length);
}

/* TOKEN_NAME, unless it is a keyword. */
int sfi_word_kind(const char *word, size_t length);
/* The length of a name together with those that dots join to it, as in `left.ammo`. */
size_t sfi_dotted_length(const char *name);

/* Only the first error is kept. */
void sfi_syntax_error(Lexer *lexer, size_t at, const char *format, ...) PRINTF_LIKE(3);
/* For an error that has just been written to `lexer->error`. */
void sfi_lexer_stop(Lexer *lexer, size_t at);
void sfi_lexer_no_memory(Lexer *lexer);

#endif

/* Splits a string into Lua's tokens. After an error it gives only the end, so that the parser unwinds by itself. */
#ifndef SFSM_EXPR_LEXER_H
#define SFSM_EXPR_LEXER_H

#include "program.h"

/* A token of one character is that character. */
enum {
    TOKEN_END_OF_TEXT = 256,
    TOKEN_NAME,
    TOKEN_NUMBER,
    TOKEN_TEXT,
    TOKEN_AND,
    TOKEN_OR,
    TOKEN_NOT,
    TOKEN_IF,
    TOKEN_THEN,
    TOKEN_ELSEIF,
    TOKEN_ELSE,
    TOKEN_END,
    TOKEN_LOCAL,
    TOKEN_TRUE,
    TOKEN_FALSE,
    TOKEN_NIL,
    TOKEN_LEFT_OUT, /* a keyword of Lua that strings lack */
    TOKEN_FLOOR_DIV,
    TOKEN_JOIN,
    TOKEN_EQUAL,
    TOKEN_DIFFERS,
    TOKEN_AT_MOST,
    TOKEN_AT_LEAST,
    TOKEN_UPDATE /* +=, -=, *= or /= */
};

typedef struct Token {
    int kind;
    uint32_t at, length;
    double number;
} Token;

typedef struct Lexer {
    const char *source;
    const sfsm_allocator *allocator;
    Token token;
    ARRAY(char) text; /* of the current TOKEN_TEXT, with escapes undone */
    sfsm_error *error;
    bool failed;
} Lexer;

void sfi_lex(Lexer *lexer);
/* Only the first error is kept. */
void sfi_syntax_error(Lexer *lexer, size_t at, const char *format, ...) PRINTF_LIKE(3);
/* For an error that has just been written to `lexer->error`. */
void sfi_lexer_stop(Lexer *lexer, size_t at);
void sfi_lexer_no_memory(Lexer *lexer);
/* TOKEN_NAME, unless it is a keyword. */
int sfi_word_kind(const char *word, size_t length);

#endif

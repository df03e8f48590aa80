/* Just enough of Lua's grammar to find things in a script's text. */
#ifndef SFL_LEXER_H
#define SFL_LEXER_H

#include <stdbool.h>
#include <stddef.h>

/* Any other token is one byte, which is its kind. Numbers count as words. */
enum { TOKEN_END = 256, TOKEN_WORD, TOKEN_STRING, TOKEN_COMPARISON };

typedef struct Token {
    int kind;
    int line;
    const char *text;
    size_t length;
} Token;

typedef struct Lexer {
    const char *at, *end;
    int line;
} Lexer;

/* Skips spaces and comments. */
Token sfl_lex(Lexer *lexer);
bool sfl_is_word(Token token, const char *word);
/* Passes one byte, or one line break of any convention. */
void sfl_advance(Lexer *lexer);
/* The length of what Lua's own loader leaves out: a byte-order mark, and a first line that starts with '#'. */
size_t sfl_preamble_length(const char *text, size_t length);

#endif

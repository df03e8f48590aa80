#include "lexer.h"

#include "../base/number_text.h"
#include "../base/utf8.h"
#include "mistake.h"

static bool is_line_end(char c) { return c == '\n' || c == '\r'; }

/* The lexer takes the first that fits, so a longer spelling comes before one that it starts with. */
const Operator sfi_operators[] = {{"or", "or", 1, 1, OP_OR, 0},
                                  {"||", "or", 1, 1, OP_OR, AS_IN_JAVASCRIPT},
                                  {"and", "and", 2, 2, OP_AND, 0},
                                  {"&&", "and", 2, 2, OP_AND, AS_IN_JAVASCRIPT},
                                  {"|", "|", 3, 3, OP_JAVASCRIPT, ONLY_IN_SCENARIOS | UPDATES},
                                  {"&", "&", 4, 4, OP_JAVASCRIPT, ONLY_IN_SCENARIOS | UPDATES},
                                  {"===", "==", 5, 5, OP_EQUAL, ONLY_IN_SCENARIOS},
                                  {"!==", "~=", 5, 5, OP_DIFFERS, ONLY_IN_SCENARIOS},
                                  {"==", "==", 5, 5, OP_EQUAL, AS_IN_JAVASCRIPT},
                                  {"~=", "~=", 5, 5, OP_DIFFERS, AS_IN_JAVASCRIPT},
                                  {"!=", "~=", 5, 5, OP_DIFFERS, AS_IN_JAVASCRIPT},
                                  {"<=", "<=", 5, 5, OP_AT_MOST, AS_IN_JAVASCRIPT},
                                  {">=", ">=", 5, 5, OP_AT_MOST, AS_IN_JAVASCRIPT | SWAPS_OPERANDS},
                                  {"<", "<", 5, 5, OP_LESS, AS_IN_JAVASCRIPT},
                                  {">", ">", 5, 5, OP_LESS, AS_IN_JAVASCRIPT | SWAPS_OPERANDS},
                                  {"..", "..", 9, 8, OP_JOIN, 0},
                                  {"+", "+", 10, 10, OP_ADD, AS_IN_JAVASCRIPT | UPDATES},
                                  {"-", "-", 10, 10, OP_SUB, UPDATES},
                                  {"**", "^", 14, 13, OP_POWER, ONLY_IN_SCENARIOS | UPDATES},
                                  {"*", "*", 11, 11, OP_MUL, UPDATES},
                                  {"//", "//", 11, 11, OP_FLOOR_DIV, 0},
                                  {"/", "/", 11, 11, OP_DIV, UPDATES},
                                  {"%", "%", 11, 11, OP_MODULO, UPDATES},
                                  {"^", "^", 14, 13, OP_POWER, 0}};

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
    sfi_mistake_at(lexer->error, SFSM_INVALID, lexer->source, at, format, arguments);
    va_end(arguments);
    give_up(lexer);
}

int sfi_word_kind(const char *word, size_t length) {
    static const struct {
        char text[12];
        int kind;
    } keywords[] = {{"and", TOKEN_OPERATOR},    {"or", TOKEN_OPERATOR},
                    {"not", TOKEN_NOT},         {"if", TOKEN_IF},
                    {"then", TOKEN_THEN},       {"elseif", TOKEN_ELSEIF},
                    {"else", TOKEN_ELSE},       {"end", TOKEN_END},
                    {"local", TOKEN_LOCAL},     {"true", TOKEN_TRUE},
                    {"false", TOKEN_FALSE},     {"nil", TOKEN_NIL},
                    {"while", TOKEN_WHILE},     {"do", TOKEN_DO},
                    {"break", TOKEN_BREAK},     {"for", TOKEN_LEFT_OUT},
                    {"repeat", TOKEN_LEFT_OUT}, {"until", TOKEN_LEFT_OUT},
                    {"in", TOKEN_LEFT_OUT},     {"goto", TOKEN_LEFT_OUT},
                    {"return", TOKEN_LEFT_OUT}, {"function", TOKEN_LEFT_OUT}};
    if (length < 2 || word[1] < 'a') return TOKEN_NAME;
    for (size_t i = 0; i < COUNT_OF(keywords); i++)
        if (sfi_is_spelled(keywords[i].text, word, length)) return keywords[i].kind;
    return TOKEN_NAME;
}

/* What a word processor or an input method puts in place of a plain character. */
static NO_INLINE const char *lookalike(const char *c) {
    if (strncmp(c, "\xE2\x80", 2) == 0 && (unsigned char)c[2] >= 0x98 && (unsigned char)c[2] <= 0x9F)
        return "a curly quote; use ' or \"";
    if (strncmp(c, "\xC2\xA0", 2) == 0 || strncmp(c, "\xE3\x80\x80", 3) == 0) return "a special space; use a plain one";
    return NULL;
}

static ALWAYS_INLINE bool is_word_part(const char *c) {
    return sfi_digit_value(*c) < 36 || *c == '_' || ((unsigned char)*c >= 0x80 && !lookalike(c));
}

static const char *skip_word(const char *c) {
    while (is_word_part(c)) c++;
    return c;
}

size_t sfi_dotted_length(const char *name) {
    const char *c = skip_word(name);
    for (int parts = 1; parts < SFSM_MAX_NESTING && *c == '.' && is_word_part(c + 1) && !sfi_is_digit(c[1]); parts++)
        c = skip_word(c + 1);
    return (size_t)(c - name);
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

/* JavaScript's \uXXXX, with `c` at the `u`. It takes two of them to write a character above U+FFFF. */
static const char *read_utf16(Lexer *lexer, const char *c) {
    const char *end = c + 1;
    unsigned long code = read_digits(&end, 16, 4);
    if (end != c + 5) return NULL;
    if (code >> 10 == 0xD800 >> 10 && strncmp(end, "\\u", 2) == 0) {
        end += 2;
        code = 0x10000 + ((code & 0x3FF) << 10) + (read_digits(&end, 16, 4) & 0x3FF);
    }
    add_utf8(lexer, code);
    return end;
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
    } else if (*c == 'u' && lexer->dialect != DIALECT_CHART) {
        return read_utf16(lexer, c);
    } else if (*c && !sfi_is_digit(*c) && lexer->dialect != DIALECT_CHART) {
        code = (unsigned char)*c++;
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

/* Whether the `--` at `c` takes 1 from a variable, or else starts one of Lua's comments. `lexer->token` is still the
 * token before it. */
static bool is_decrement(const Lexer *lexer, const char *c) {
    if (lexer->dialect != DIALECT_SCENARIO) return lexer->dialect == DIALECT_SCRIPT;
    const char *after = c + 2;
    if (skip_word(after) < after + sfi_dotted_length(after)) return true;
    if (lexer->token.kind != TOKEN_NAME && lexer->token.kind != ']') return false;
    after += strspn(after, " \t");
    return !*after || strchr(";,)}<>=!?:&|+*/%\r\n", *after);
}

static const char *skip_blanks(Lexer *lexer, const char *c) {
    for (;;) {
        while (sfi_is_space(*c)) c++;
        if (c[0] == '-' && c[1] == '-' && !is_decrement(lexer, c)) {
            c = long_bracket(c + 2, '[') ? read_long_text(lexer, c + 2) : c + strcspn(c, "\r\n");
        } else if (c[0] == '/' && c[1] == '/' && lexer->dialect == DIALECT_SCRIPT) {
            c += strcspn(c, "\r\n");
        } else if (c[0] == '/' && c[1] == '*' && lexer->dialect != DIALECT_CHART) {
            const char *end = strstr(c + 2, "*/");
            if (!end) sfi_syntax_error(lexer, (size_t)(c - lexer->source), "this comment is not closed");
            c = end ? end + 2 : c + strlen(c);
        } else if (strncmp(c, "\xE3\x80\x80", 3) == 0 && lexer->dialect != DIALECT_CHART) {
            c += 3; /* JavaScript takes the space of Japanese text for a space */
        } else {
            return c;
        }
    }
}

/* Makes the token the operator that is spelled at `c`, if there is one, and gives its end. */
static const char *read_operator(Lexer *lexer, const char *c) {
    for (const Operator *candidate = sfi_operators; candidate < sfi_operators + COUNT_OF(sfi_operators); candidate++) {
        if (LIKELY(candidate->spelling[0] != *c)) continue;
        size_t length = 1;
        while (candidate->spelling[length] && candidate->spelling[length] == c[length]) length++;
        if (candidate->spelling[length]) continue;
        if ((candidate->traits & ONLY_IN_SCENARIOS) && lexer->dialect == DIALECT_CHART) continue;
        bool updates = c[length] == '=' && (candidate->traits & UPDATES);
        lexer->token.kind = updates ? TOKEN_UPDATE : TOKEN_OPERATOR;
        lexer->token.which = (uint8_t)(candidate - sfi_operators);
        return c + length + updates;
    }
    return NULL;
}

static const char *read_symbol(Lexer *lexer, const char *c) {
    const char *end = *c == '(' || *c == ')' || *c == ',' ? NULL : read_operator(lexer, c);
    if (lexer->dialect != DIALECT_CHART && (*c == '+' || *c == '-') && c[1] == *c) {
        lexer->token.kind = TOKEN_STEP;
        return c + 2;
    }
    if (end) return end;
    lexer->token.kind = *c == '!' ? TOKEN_NOT : (unsigned char)*c;
    if ((unsigned char)*c >= 0x80 && lookalike(c)) sfi_syntax_error(lexer, lexer->token.at, "found %s", lookalike(c));
    return c + 1;
}

static void hash_token(Lexer *lexer) {
    for (uint32_t i = lexer->token.at; i < lexer->previous_end; i++)
        lexer->hash = sfi_mix_hash(lexer->hash, (unsigned char)lexer->source[i]);
    lexer->hash = sfi_mix_hash(lexer->hash, 0);
}

void sfi_lex(Lexer *lexer) {
    if (lexer->failed) return;
    Token *token = &lexer->token;
    lexer->previous_end = token->at + token->length;
    if (lexer->keeps_hash) hash_token(lexer);

    const char *start = skip_blanks(lexer, lexer->source + lexer->previous_end), *end = start;
    *token = (Token){.kind = TOKEN_END_OF_TEXT, .at = (uint32_t)(start - lexer->source)};
    for (uint32_t i = lexer->previous_end; i < token->at; i++) token->starts_line |= is_line_end(lexer->source[i]);
    lexer->text.count = 0;
    bool long_text = lexer->dialect != DIALECT_SCRIPT && long_bracket(start, '[');
    if (sfi_is_digit(*start) || (*start == '.' && sfi_is_digit(start[1]))) {
        token->kind = TOKEN_NUMBER;
        end = read_number(lexer, start);
    } else if (is_word_part(start)) {
        end = skip_word(start);
        token->kind = sfi_word_kind(start, (size_t)(end - start));
        if (token->kind == TOKEN_OPERATOR) read_operator(lexer, start);
    } else if (*start == '"' || *start == '\'' || long_text) {
        token->kind = TOKEN_TEXT;
        end = long_text ? read_long_text(lexer, start) : read_quoted(lexer, start);
    } else if (*start) {
        end = read_symbol(lexer, start);
    }
    token->length = (uint32_t)(end - start);
    if (lexer->failed) token->kind = TOKEN_END_OF_TEXT;
}

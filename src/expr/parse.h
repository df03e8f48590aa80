/* What the three parts of the parser share: expression.c, calls.c and compile.c, which has the statements. */
#ifndef SFSM_EXPR_PARSE_H
#define SFSM_EXPR_PARSE_H

#include "emit.h"

Operand sfi_parse_expression(Compiler *c);
/* A name with its fields, or a call. */
Operand sfi_parse_after_name(Compiler *c, Token name);
/* The arguments of a call to `name`, which is built in if `in_math`. */
Operand sfi_parse_call(Compiler *c, Token name, bool in_math);

/* Reads a name. A variable's may have a dot in it. */
Token sfi_parse_name(Compiler *c);
/* The local or variable to assign to; or nil, after an error. */
Operand sfi_assignable(Compiler *c, Token name);
/* Like `a .. b` or `a + b`, for the token of any operator but `and` and `or`. */
Operand sfi_emit_binary(Compiler *c, Mark mark, int token, Operand a, Operand b);

bool sfi_accept(Compiler *c, int kind);
void sfi_expect(Compiler *c, int kind, const char *spelling);
void sfi_unexpected(Compiler *c, const char *wanted);
bool sfi_token_is(const Compiler *c, Token token, const char *word);

#endif

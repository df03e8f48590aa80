/* The compiler's state, and the emitting of typed instructions. There is no syntax tree: code is made while parsing. */
#ifndef SFSM_EXPR_EMIT_H
#define SFSM_EXPR_EMIT_H

#include "compile.h"
#include "lexer.h"

/* Static types are SFSM_NIL to SFSM_TEXT, and these. */
enum {
    TYPE_ANY = SFSM_RECORD,
    TYPE_NOTHING,     /* the result of a function that has none */
    TYPE_MAYBE_NUMBER /* `test and number`, held apart so that a following `or` needs no register */
};

typedef enum Where { IN_CONSTANT, IN_CELL, IN_TEMPORARY, IN_REGISTER } Where;

typedef struct Place {
    Where where;
    bool uniform;
    uint32_t index;
    Cell constant;
} Place;

typedef struct Operand {
    int type;
    Place place;
    Place test; /* of a TYPE_MAYBE_NUMBER */
    uint32_t at;
} Operand;

/* Temporaries and registers are each taken like a stack. */
typedef struct Mark {
    uint32_t temporaries, registers;
} Mark;

typedef struct Local {
    Token name;
    Operand value;
} Local;

typedef struct Compiler {
    Lexer lexer;
    const Scope *scope;
    SourceKind kind;
    Program program;
    ARRAY(Instruction) code;
    ARRAY(Use) uses;
    ARRAY(Local) locals;
    Mark top;
    uint32_t nesting, branches;
    bool calls_host;     /* so a variable may change in the middle of an expression */
    Instruction scratch; /* written in place of the code once memory has run out */
} Compiler;

Instruction *sfi_emit(Compiler *c, Op op, uint32_t at);
void sfi_note_use(Compiler *c, UseKind kind, sfsm_id id);
void sfi_leave_columns(Compiler *c, const char *reason);
void sfi_past_limit(Compiler *c, uint32_t at, const char *what, int limit);

Operand sfi_constant(int type, double number, uint32_t at);
Operand sfi_text_operand(Compiler *c, const char *text, size_t length, uint32_t at);
/* A new temporary or register, whichever suits the type. */
Operand sfi_fresh(Compiler *c, int type, uint32_t at);
const char *sfi_operand_type_name(const Operand *operand);

/* Conversions, checked now where the type is known and otherwise when they run. */
Operand sfi_plain(Compiler *c, Operand operand); /* resolves TYPE_MAYBE_NUMBER and refuses TYPE_NOTHING */
Operand sfi_as_number(Compiler *c, Operand operand);
Operand sfi_as_test(Compiler *c, Operand operand);
Operand sfi_as_type(Compiler *c, Operand operand, int type);
Operand sfi_in_register(Compiler *c, Operand operand);
Operand sfi_in_cell(Compiler *c, Operand operand);

/* An operator of ops.h. Everything taken since `mark` is given back first. `b` may be NULL. */
Operand sfi_emit_operator(Compiler *c, Mark mark, Op op, int type, Operand a, const Operand *b);
/* Emits `op` with `a` as its first operand. */
Instruction *sfi_emit_from(Compiler *c, Op op, Operand a);
/* `from` has the type of `to`, unless that is TYPE_ANY. */
void sfi_emit_move(Compiler *c, Operand to, Operand from);

/* An `if` or return on a test. Each of the first two returns its position, for the next to complete. */
uint32_t sfi_emit_if(Compiler *c, Operand test, bool when_false);
uint32_t sfi_emit_else(Compiler *c, uint32_t opened);
void sfi_emit_end_if(Compiler *c, uint32_t opened);
void sfi_emit_return(Compiler *c, Operand test);

#endif

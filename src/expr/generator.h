/* What the parts of the code generator share. It walks the tree once, checking types and emitting instructions.
 *
 * Numbers and booleans are worked on in cells, so that a crowd can run them by column. The cells that hold locals and
 * intermediate results are *temporaries*. Text, and values whose type is not known yet, are in *registers*. */
#ifndef SFSM_EXPR_GENERATOR_H
#define SFSM_EXPR_GENERATOR_H

#include "compile.h"
#include "tree.h"

#define TOO_MANY_TEMPORARIES "past the limit of %d locals and intermediate results"

/* The most arguments of a function that takes as many as it is given. */
enum { ANY_NUMBER = UINT8_MAX };

/* A temporary is read only once, so the instruction that makes it may be merged with the one that reads it. */
typedef enum Where { IN_CONSTANT, IN_CELL, IN_TEMPORARY, IN_REGISTER } Where;

/* A value that code has been emitted for: its type, and where it will be. */
typedef struct Operand {
    Cell constant;
    uint32_t index; /* of its cell or register */
    uint32_t test;  /* for a TYPE_NUMBER_OR_FALSE, the cell that tells which */
    uint32_t at;    /* in the source, for messages */
    uint8_t type, where;
    bool uniform, test_is_uniform; /* the same for every member of a crowd */
} Operand;

/* Temporaries and registers are each taken like a stack. A mark is how many are taken; going back to it frees the rest.
 */
typedef struct Mark {
    uint32_t temporaries, registers;
} Mark;

/* The jumps that wait to be told where a loop ends, or where its turn does. Each holds in `c` the one before it, as an
 * instruction's position plus 1; these are the last. */
typedef struct Jumps {
    uint32_t breaks, continues;
} Jumps;

typedef struct Generator {
    const Scope *scope;
    Program *program;
    const sfsm_allocator *allocator;
    InstructionList code;
    ARRAY(RoutinePlace) places;
    ARRAY(Operand) arguments; /* of the calls to built-ins that are open */
    Operand *locals;          /* by id */
    Mark top;
    uint32_t branches; /* how many are open */
    Jumps jumps;
    const void *visitor; /* for sfi_explain: each part's value is shown to this */
    sfsm_error *error;
    bool failed;         /* only the first mistake is reported, and the code is then thrown away */
    Instruction scratch; /* written in place of the code once memory has run out */
} Generator;

static inline bool sfi_is_scenario(const Generator *g) { return g->program->dialect != DIALECT_CHART; }

/* emit.c: instructions, and the operands between them */

void sfi_mistake(Generator *g, sfsm_status status, uint32_t at, const char *format, ...) PRINTF_LIKE(4);
void sfi_generator_no_memory(Generator *g);
void sfi_leave_columns(Generator *g, const char *reason);

static inline Operand sfi_constant(int type, double number, uint32_t at) {
    return (Operand){.constant.number = number,
                     .type = (uint8_t)type,
                     .where = IN_CONSTANT,
                     .index = CONSTANT_CELL,
                     .uniform = true,
                     .at = at};
}

static inline Operand sfi_cell_operand(int type, uint32_t cell, bool uniform, uint32_t at) {
    return (Operand){.type = (uint8_t)type, .where = IN_CELL, .index = cell, .uniform = uniform, .at = at};
}

/* A new temporary or register, whichever suits the type. */
Operand sfi_fresh(Generator *g, int type, uint32_t at);
const char *sfi_static_type_name(int type);

/* Conversions, checked now where the type is known and otherwise when they run. */
Operand sfi_as_value(Generator *g, Operand operand); /* resolves TYPE_NUMBER_OR_FALSE and refuses TYPE_NOTHING */
Operand sfi_as_number(Generator *g, Operand operand);
/* With `javascript`, 0 and empty text are false in a scenario. */
Operand sfi_as_test(Generator *g, Operand operand, bool javascript);
Operand sfi_as_type(Generator *g, Operand operand, int type);
Operand sfi_in_register(Generator *g, Operand operand);
Operand sfi_in_cell(Generator *g, Operand operand);
/* Frees what was taken since `mark`, and puts the operand in the next register, as a call's arguments must be. */
Operand sfi_in_next_register(Generator *g, Mark mark, Operand operand);

Instruction *sfi_emit(Generator *g, Op op, uint32_t at);
/* With `a` as its first operand. */
Instruction *sfi_emit_from(Generator *g, Op op, Operand a);
/* Frees what was taken since `mark`, and gives the last instruction a fresh result. */
Operand sfi_emit_result(Generator *g, Mark mark, int type, uint32_t at);
/* An operator of ops.h, whose result takes the place of what was taken since `mark`. One with a single operand is
 * given it twice. */
Operand sfi_emit_operator(Generator *g, Mark mark, Op op, Operand a, Operand b);
/* Likewise for sfi_javascript[which], whose arguments are the registers from `first` up. */
Operand sfi_emit_javascript(Generator *g, Mark mark, int which, Operand first);
/* Whether the state is active. */
Operand sfi_emit_active(Generator *g, sfsm_id state, uint32_t at);
/* `from` has the type of `to`, unless that is TYPE_ANY. */
void sfi_emit_move(Generator *g, Operand to, Operand from);

/* Each of the first two returns its position, for the next to complete. */
uint32_t sfi_emit_if(Generator *g, Operand test, bool when_false);
uint32_t sfi_emit_else(Generator *g, uint32_t opened);
void sfi_emit_end_if(Generator *g, uint32_t opened);
void sfi_emit_return(Generator *g, Operand test, bool is_condition);

/* generate_operator.c */

/* An operator other than `and` and `or`. `left` and `right` are the nodes that `a` and `b` came from. */
Operand sfi_emit_binary(Generator *g, Mark mark, const Operator *binary, Node *left, Operand a, Node *right, Operand b);
/* `a and right`, or `a or right`. */
Operand sfi_generate_logic(Generator *g, Mark mark, const Operator *logic, Operand a, Node *right);
Operand sfi_emit_not(Generator *g, Mark mark, Operand operand, bool javascript);

/* generate_value.c */

Operand sfi_generate_value(Generator *g, Node *node);
/* An assignment whose value nothing reads. */
void sfi_generate_assignment(Generator *g, Node *node);
Operand sfi_read_variable(Generator *g, sfsm_id id, uint32_t at);

/* generate.c */

/* sfi_generate, with code that shows the value of each part to `visitor` unless that is NULL. */
bool sfi_generate_for(const Scope *scope, Program *program, const void *visitor, sfsm_error *error);

/* ---- guard.c ---- */

/* Once all the code is there. */
bool sfi_has_guard(const Generator *g);

#endif

/* A compiled string, and what it needs to run. */
#ifndef SFSM_EXPR_PROGRAM_H
#define SFSM_EXPR_PROGRAM_H

#include "../base/message.h"
#include "../base/random.h"
#include "../base/value.h"
#include "ops.h"

/* One variable, time or temporary. A text has a header, and the cell owns a reference unless it is a constant. */
typedef union Cell {
    double number;
    const char *text;
} Cell;

/* A machine's cells are these two, then shared variables, times, variables and temporaries. Each instruction's constant
 * is put in the first before it runs, so that every operand is a cell. */
enum { CONSTANT_CELL, DT_CELL, FIRST_SHARED_CELL };

/* Text and values of unknown type are in registers of their own, which start with these two. */
enum { EVENT_REGISTER, DATA_REGISTER, FIRST_FREE_REGISTER };

/* Two times that are this close count as equal, which absorbs the rounding in a sum of frames. */
#define TIME_TOLERANCE 1e-6

#define OP_NAME(name, formula) OP_##name,
typedef enum Op {
    ARITHMETIC_OPS(OP_NAME) TEST_OPS(OP_NAME) ONE_LANE_OPS(OP_NAME)

        OP_PUT, /* a move that, in columns, only the rows inside the current branch make */
    OP_IF,      /* unless `a` is true (or, with WHEN_FALSE, false), skip `c` instructions */
    OP_ELSE,    /* skip `c` instructions */
    OP_END_IF,
    OP_RETURN,
    OP_RANDOM,
    OP_RANDOM_BETWEEN,
    OP_RANDOM_UP_TO, /* a whole number from 0 to the constant, plus `a`; it cannot fail */
    OP_ACTIVE,       /* whether the state `c` is */

    /* The rest use registers, and never run in columns. */
    OP_BOX,   /* register = cell `a`, of type `c` */
    OP_UNBOX, /* cell = register `a`, which must be of type `c` */
    OP_CHECK_TEXT,
    OP_TO_NUMBER, /* cell = register `a` as arithmetic sees it */
    OP_TRUTH,
    OP_COPY,
    OP_LOAD_TEXT,  /* register = cell `a` */
    OP_STORE_TEXT, /* cell = register `a`, which must be text unless `c` says that the variable takes anything */
    OP_FIELD,      /* register = register `a` at the constant text */
    OP_INDEX,      /* register = register `a` at register `b` */
    OP_JOIN,       /* register = registers `a` .. `b` */
    OP_COMPARE,    /* cell = registers `a` and `b` under the test `c` */
    OP_PARSE,      /* tonumber of register `a`; with `c`, in the base in cell `b` */
    OP_JAVASCRIPT, /* register = sfi_javascript[c] of `b` registers from `a` */
    OP_CALL,       /* register = function `c` of `b` registers from `a` */
    OP_GIVE,       /* the environment's result = register `a` */
    OP_REQUEST,    /* the verb `b` (SFSM_STAY: halt) with the id `c` and register `a` */
    OP_JUMP,       /* skip `c` instructions, to leave a loop or one turn of it */
    OP_REPEAT,     /* spend from the budget, and go back `c` instructions */
    OP_WAIT,       /* end the stretch at the place `b`, to wait for the seconds in cell `a` */
    OP_CALL_STATE, /* likewise, to push the state `c` with register `a`; register = the result, in the next stretch */
    OP_SHOW        /* tell sfi_explain's visitor that the node `c` has the value in register `a` */
} Op;
#undef OP_NAME

enum {
    /* The operand is the same for a whole crowd, so columns read it from the cells. */
    UNIFORM_A = 1,
    UNIFORM_B = 2,
    UNIFORM_C = 4,
    UNIFORM_RESULT = 8,
    FEEDS_TEST = 16, /* only the next instruction, an `if` or return, reads the result */
    WHEN_FALSE = 32,
    ENDS = 64 /* an operator after which the program returns */
};

typedef struct Instruction {
    uint8_t op, flags;
    uint32_t to, a, b, c;
    uint32_t at; /* the place in the source, for messages */
    Cell constant;
} Instruction;

enum { TRUTH_REGISTERS = 8 };

/* Whether it only puts a boolean in one of the first few registers, copies one of those, or tests one. That is how
 * `dist < 9 and sees()` gives false when the function's result has no type, and columns can do it too. */
static inline bool sfi_hands_on_truth(const Instruction *in) {
    bool reads_one = in->a >= FIRST_FREE_REGISTER && in->a < TRUTH_REGISTERS;
    if (in->op == OP_TRUTH) return reads_one;
    return in->to < TRUTH_REGISTERS && (in->op == OP_COPY ? reads_one : in->op == OP_BOX && in->c == SFSM_BOOLEAN);
}

typedef enum UseKind {
    USE_READ,
    USE_WRITE,
    USE_CALL,
    USE_ACTIVE,
    USE_GO,
    USE_PUSH,
    USE_POP,
    USE_SEND,
    USE_HALT,
    USE_SINCE,
    USE_VISITS /* only given to a Scope's `resolve`; it is listed as a read */
} UseKind;

/* Something of the chart's that a string names. */
typedef struct Use {
    UseKind kind;
    sfsm_id id; /* a variable, function, state or event */
} Use;

typedef enum SourceKind {
    SOURCE_STATEMENTS,
    SOURCE_CONDITION,
    SOURCE_VALUE,  /* the program stores a kept value in the environment's `result` */
    SOURCE_NUMBER, /* the program stores a number in the scope's `result_cell` */
    SOURCE_ROUTINE /* statements that may wait, call and loop; see routine.h */
} SourceKind;

typedef enum Dialect {
    DIALECT_CHART,    /* a small part of Lua */
    DIALECT_SCENARIO, /* that, and everyday JavaScript */
    DIALECT_SCRIPT    /* an [iscript]: the same, but with JavaScript's comments in place of Lua's and of `//` */
} Dialect;

/* A `wait` or `call`, where a routine can stand between stretches. */
typedef struct RoutinePlace {
    uint32_t instruction;
    uint32_t at;                        /* in the source */
    uint16_t number_count, value_count; /* how many of the routine's numbers and values are in use there */
    bool calls;
} RoutinePlace;

typedef struct RoutineLayout {
    /* Equal for two routines of which one can go on from the other's state: it covers the tokens, and the types of what
     * they name. It is below 2^53, so a double holds it. */
    uint64_t fingerprint;
    const RoutinePlace *places;
    uint32_t place_count, number_count, value_count;
    uint32_t first_temporary;
} RoutineLayout;

/* A call of a host's function, with its arguments ready. */
typedef struct ConstantCall {
    sfsm_id function;
    uint32_t count;
    sfsm_value arguments[];
} ConstantCall;

typedef struct Program {
    /* What sfi_generate makes. */
    const Instruction *code;
    uint32_t length;
    uint16_t registers, temporaries; /* how many it needs */
    uint16_t depth;                  /* of its deepest branch */
    bool borrows;                    /* its registers own nothing: see borrowing.c */
    bool is_one_call;                /* it borrows, and is one statement that calls with constants or variables */
    bool has_guard;                  /* it is off the columns only past a test of numbers: see guard.c */
    const struct ConstantCall *constant_call; /* if it is one call, and has only constants; else NULL */
    uint64_t variable_bits;                   /* the bit id % 64 for each variable that it reads or writes */
    const char *off_column;                   /* why it cannot run in columns, or NULL */
    const RoutineLayout *routine;             /* for a SOURCE_ROUTINE */

    /* What sfi_parse finds. */
    const char *source;
    const char *file, *field; /* with `line`, where it was written; each may be missing */
    int line;
    struct Node *nodes; /* see tree.h */
    const Use *uses;
    uint32_t node_count, use_count, local_count;
    uint64_t token_hash; /* of a routine */
    uint32_t caret_at;
    uint8_t kind, dialect;
    bool reads_time;
    bool random;         /* it draws from the generator */
    bool uses_caret;     /* it has a `^`, the first of them at `caret_at`, which means something else in JavaScript */
    bool changes_midway; /* a variable may change between being read and being used, as in `hp + heal()` */
} Program;

/* One of the host's functions, with its signature taken apart. */
typedef struct Function {
    sfsm_function host;
    const char *takes; /* a letter for each argument; NULL for any */
    uint32_t count;
    char gives; /* a letter, or NUL for nothing */
} Function;

typedef struct Env Env;

/* The machine, as far as strings know it. */
typedef struct EnvHooks {
    bool (*is_active)(Env *env, sfsm_id state);
    void (*request)(Env *env, const sfsm_request_desc *request); /* SFSM_STAY halts */
    void (*fail)(Env *env, const sfsm_error *error);
} EnvHooks;

/* For explore, which tries each number that a draw can give. */
typedef struct DrawObserver {
    /* Told just before a string draws a whole number from 0 to `span`, or a fraction. */
    void (*note)(struct DrawObserver *observer, double span);
} DrawObserver;

#define DRAWS_FRACTION (-1.0)

struct Env {
    sfsm_call call;
    Cell *cells;
    uint64_t *generator;
    uint32_t failures; /* goes up whenever a callback fails */
    const Function *functions;
    const sfsm_allocator *allocator;
    const EnvHooks *hooks;
    /* As a program's `variable_bits`, for the variables that live in the host's arrays. The function copies those that
     * a program uses into their cells, or stores those that it writes. */
    uint64_t bound_bits;
    void (*copy_bound)(Env *env, const Program *program, bool stores);
    sfsm_value *result; /* for a SOURCE_VALUE */
    /* Asked at each turn of a loop. If the budget has run out, it reports that itself. Without it no loop runs. */
    bool (*spend)(Env *env);
    DrawObserver *draw_observer; /* may be NULL */
};

/* A condition's result, which is false if it failed. */
bool sfi_run(const Program *program, Env *env);
/* The same as callbacks: `call` is that of an Env, and its `user` the Program. */
void sfi_run_action(const sfsm_call *call);
bool sfi_run_condition(const sfsm_call *call);
/* One of the three lists of operators. */
double sfi_operate(Op op, double a, double b, double c);

static inline void sfi_announce_draw(const Env *env, double span) {
    if (UNLIKELY(env->draw_observer)) env->draw_observer->note(env->draw_observer, span);
}

/* OP_RANDOM or OP_RANDOM_UP_TO. */
static inline double sfi_draw(const Instruction *in, double a, uint64_t *generator) {
    if (in->op == OP_RANDOM) return sfi_random_unit(generator);
    return a + (double)sfi_random_between(generator, 0, (int64_t)in->constant.number);
}

/* Instruction sets differ in which NaN they give, so only one is ever shown. */
static inline double sfi_canonical(double number) { return number == number ? number : NAN; }

static inline sfsm_value sfi_cell_value(Cell cell, int type) {
    if (type == SFSM_NUMBER) return sfsm_number(sfi_canonical(cell.number));
    return type == SFSM_BOOLEAN ? sfsm_boolean(cell.number != 0) : sfi_unbox(cell.text);
}

/* Stores text in a cell, in place of what it held. Any other value is put in a box, for a variable that is `any`. */
static inline sfsm_status sfi_set_text_cell(const sfsm_allocator *allocator, Cell *cell, sfsm_value value) {
    return sfi_set_text_or_box(allocator, &cell->text, value);
}

#endif

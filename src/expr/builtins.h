/* The functions that every string has. */
#ifndef SFSM_EXPR_BUILTINS_H
#define SFSM_EXPR_BUILTINS_H

#include "generator.h"

/* A built-in's traits. */
enum {
    IN_MATH = 1,       /* it may be written after `math.` too */
    TAKES_NAME = 2,    /* its first argument is a name in quotes, of the kind that `detail` says */
    IS_REQUEST = 4,    /* only statements may call it */
    ENDS_STRETCH = 8,  /* only a routine may */
    IN_SCENARIOS = 16, /* only a scenario has it */
    DRAWS = 32         /* it uses the generator */
};

/* A call whose arguments have been generated, and are as many as the built-in takes. */
typedef struct BuiltinCall {
    Generator *g;
    const Node *node;
    Mark mark; /* from before the arguments */
    const Operand *arguments;
    uint32_t count;
} BuiltinCall;

typedef struct Builtin {
    const char *name;
    uint8_t least, most; /* arguments */
    uint8_t traits;
    uint8_t detail; /* for `emit`: an Op or a UseKind */
    Operand (*emit)(const BuiltinCall *call);
} Builtin;

/* Ended by one with no name. */
extern const Builtin sfi_builtins[];

#endif

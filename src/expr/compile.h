/* The compiler's interface: a string and the names around it in, a Program out. */
#ifndef SFSM_EXPR_COMPILE_H
#define SFSM_EXPR_COMPILE_H

#include "../base/names.h"
#include "program.h"

typedef struct Variable {
    Cell initial;
    uint32_t cell;
    sfsm_id state; /* whose own variable it is; SFSM_NONE for the chart's and for shared ones */
    uint8_t type;
    bool shared;
} Variable;

typedef struct Scope {
    Arena *arena; /* keeps the program */
    const Names *variable_names, *function_names;
    const Variable *variables; /* by id - 1, like the functions */
    const Function *functions;
    uint32_t time_cell; /* 0 where there is no time, as in a step */
    uint32_t first_temporary;
    /* Finds the state or event that `active` or a request names. An event that only "*" takes has no id. */
    sfsm_status (*resolve)(const struct Scope *scope, UseKind use, const char *name, sfsm_id *id, sfsm_error *error);
    /* May be NULL. Told of each assignment: the variable's name, where the value's source starts, and its type. */
    void (*note_assignment)(const struct Scope *scope, const char *name, size_t length, const char *value, int type);
    const void *user;
    bool has_mp; /* in a scenario, `mp` is the event's register */
} Scope;

typedef enum SourceKind {
    SOURCE_STATEMENTS,
    SOURCE_CONDITION,
    SOURCE_VALUE, /* the program stores a kept value in the environment's `result` */
    SOURCE_DELAY  /* seconds; the program tests whether the state has been active that long */
} SourceKind;

/* NULL on failure. */
const Program *sfi_compile(const Scope *scope, SourceKind kind, const char *source, sfsm_error *error);

/* What SOURCE_DELAY gives for a plain number. NULL if memory ran out. */
Program *sfi_delay(Arena *arena, double seconds, uint32_t time_cell, uint32_t temporary);

/* The least time for which that holds. */
static inline double sfi_delay_threshold(const Program *delay) { return delay->code->constant.number; }

bool sfi_is_reserved_variable(const char *name);
bool sfi_is_reserved_function(const char *name);
/* Fills in the types from the signature. */
bool sfi_read_signature(Function *function);

#endif

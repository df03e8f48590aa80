/* The compiler's interface. A string is parsed once, to a tree; code is generated from that, and tools read it too. */
#ifndef SFSM_EXPR_COMPILE_H
#define SFSM_EXPR_COMPILE_H

#include "../base/names.h"
#include "program.h"

typedef enum Lifetime {
    LIFETIME_SAVED,
    LIFETIME_TRANSIENT, /* left out of saves */
    LIFETIME_LASTING    /* that, and it outlives restores and rewinds */
} Lifetime;

typedef struct Variable {
    Cell initial;
    uint32_t cell;
    sfsm_id state;         /* whose own variable it is; SFSM_NONE for the chart's and for shared ones */
    uint32_t written_cell; /* for a shared one, a shared cell that is 1 once the host has assigned it; else 0 */
    uint8_t type, lifetime;
    bool shared;
    bool any; /* a story's, which holds any value: its type is SFSM_TEXT, and what is not text is in a box */
} Variable;

typedef ARRAY(struct Node) NodeList;
typedef ARRAY(Use) UseList;
typedef ARRAY(Instruction) InstructionList;

/* Empty lists that keep their memory from one string to the next, which would otherwise allocate each anew. */
typedef struct SpareLists {
    NodeList nodes;
    UseList uses;
    InstructionList code;
} SpareLists;

void sfi_free_spare_lists(SpareLists *lists, const sfsm_allocator *allocator);

/* All that a string can name, and where its cells are. */
typedef struct Scope {
    Arena *arena;      /* keeps the program */
    SpareLists *spare; /* may be NULL; its memory is from the arena's allocator */
    const void *user;

    /* For parsing. */
    Dialect dialect;
    bool has_mp;              /* in a scenario, `mp` is the event's register */
    const char *file, *field; /* with `line`, for run-time errors; the texts must last as long as the program */
    int line;
    const Names *variable_names, *function_names;
    /* May be NULL, and then those two tables are searched. Finds a variable (USE_READ) or a function (USE_CALL). Of a
     * name with dots the whole is tried first, and then less and less. */
    sfsm_id (*find)(const struct Scope *scope, UseKind use, const char *name, size_t length);
    /* Goes with `find`: offers the names that it would find, for a suggestion. */
    void (*offer_names)(const struct Scope *scope, UseKind use, Nearest *nearest);
    /* Finds the state or event that is named in quotes. An event that only "*" takes has no id. For USE_VISITS it finds
     * the variable that counts the label's visits. */
    sfsm_status (*resolve)(const struct Scope *scope, UseKind use, const char *name, sfsm_id *id, sfsm_error *error);

    /* For generating. */
    const Variable *variables; /* by id - 1, like the functions */
    const Function *functions;
    uint32_t time_cell; /* 0 where there is no time, as in a step */
    uint32_t first_temporary;
    uint32_t result_cell; /* for a SOURCE_NUMBER */
    /* Whether the string is this state's or a descendant's, and so can reach its variables' cells. NULL is never. */
    bool (*is_within)(const struct Scope *scope, sfsm_id state);
    /* May be NULL. The cell that has the seconds since a state was last active. */
    uint32_t (*since_cell)(const struct Scope *scope, sfsm_id state);
    /* May be NULL. Told of each assignment: the variable's name, where the value's source starts, and its type. */
    void (*note_assignment)(const struct Scope *scope, const char *name, size_t length, const char *value, int type);
} Scope;

/* Makes the tree and resolves its names, which needs no cells. NULL on failure. */
Program *sfi_parse(const Scope *scope, SourceKind kind, const char *source, sfsm_error *error);
/* Gives the tree its types, and makes the code. It may be called again if cells have moved or types have changed. */
bool sfi_generate(const Scope *scope, Program *program, sfsm_error *error);

static inline const Program *sfi_compile(const Scope *scope, SourceKind kind, const char *source, sfsm_error *error) {
    Program *program = sfi_parse(scope, kind, source, error);
    return program && sfi_generate(scope, program, error) ? program : NULL;
}

bool sfi_is_reserved_variable(const char *name);
bool sfi_is_reserved_function(const char *name);
/* Fills in the types from the signature. */
bool sfi_read_signature(Function *function);

#endif

/* A parsed string: the tree that code is generated from, and that tools read.
 *
 * The nodes are one array in which each comes after its children, so the root is last. `a + b * c` is a, b, c, *, +. */
#ifndef SFSM_EXPR_TREE_H
#define SFSM_EXPR_TREE_H

#include "program.h"

/* Static types are SFSM_NIL to SFSM_TEXT, and these. */
enum {
    TYPE_ANY = SFSM_RECORD, /* known only when the string runs */
    TYPE_NOTHING,           /* of a statement, or a call that has no result */
    TYPE_NUMBER_OR_FALSE    /* of `test and number`, held apart so that a following `or` can stay a plain number */
};

/* Each is followed by its children, and by what `id` or `which` means for it. */
typedef enum NodeKind {
    NODE_CONSTANT,
    NODE_VARIABLE, /* id */
    NODE_LOCAL,    /* id: each declaration has its own, from 0; which: 1 if this use declares one of JavaScript's */
    NODE_DT,
    NODE_TIME,
    NODE_EVENT,
    NODE_DATA,
    NODE_FIELD,      /* table, key */
    NODE_NEGATE,     /* operand */
    NODE_NOT,        /* operand; which: 1 if it is spelled `!` */
    NODE_BINARY,     /* left, right; which: in sfi_operators */
    NODE_CHOICE,     /* test, value, other value */
    NODE_BUILTIN,    /* arguments; which: in sfi_builtins; id: what its first argument names */
    NODE_CALL,       /* arguments; id: the host's function */
    NODE_JAVASCRIPT, /* arguments, of which a method's first is its object; which: in sfi_javascript */
    NODE_TABLE,      /* a key and a value for each item of `[...]` or `{...}` */
    NODE_ASSIGN,     /* target, value. A target is a variable or local or, in a scenario, a field of one */
    NODE_UPDATE,     /* likewise, for `+=` or `++x`; which: in sfi_operators */
    NODE_POSTFIX,    /* likewise, for `x++`, whose value is the old one */
    NODE_DECLARE,    /* value, if any; id: the local; which: 1 for JavaScript's, which last until the string ends */
    NODE_BLOCK,      /* statements */
    NODE_IF,         /* test, block, more such pairs, and perhaps a last block */
    NODE_LOOP,       /* test, a block to run after each turn, the body */
    NODE_SWITCH,     /* value, then a value and a block for each case, and perhaps a last block */
    NODE_BREAK,
    NODE_CONTINUE
} NodeKind;

typedef struct Node {
    uint8_t kind, which;
    uint8_t type;     /* set by sfi_generate, unless it is a constant */
    uint32_t at, end; /* its bytes in the source */
    uint32_t size;    /* how many nodes it is made of, counting itself */
    /* How far back its first child is, and how far on its next sibling; 0 if there is none. */
    uint32_t to_first, to_next;
    union {
        Cell constant;
        sfsm_id id;
    };
} Node;

static inline Node *sfi_first_child(Node *node) { return node->to_first ? node - node->to_first : NULL; }
static inline Node *sfi_next_sibling(Node *node) { return node->to_next ? node + node->to_next : NULL; }
static inline Node *sfi_root_of(const Program *program) { return &program->nodes[program->node_count - 1]; }

static inline uint32_t sfi_child_count(Node *node) {
    uint32_t count = 0;
    for (Node *child = sfi_first_child(node); child; child = sfi_next_sibling(child)) count++;
    return count;
}

/* An operator's traits. */
enum {
    SWAPS_OPERANDS = 1,    /* `a > b` is `b < a` */
    UPDATES = 2,           /* it has a form like `+=` */
    ONLY_IN_SCENARIOS = 4, /* it is JavaScript's alone */
    AS_IN_JAVASCRIPT = 8   /* in a scenario it converts its operands as JavaScript does */
};

/* One spelling of an operator between two values. */
typedef struct Operator {
    char spelling[4];
    const char *name;    /* for tools: the same for all spellings */
    uint8_t left, right; /* how tightly it binds on each side */
    uint8_t op, traits;
} Operator;

extern const Operator sfi_operators[];

/* One step of FNV-1a. Saves hold such hashes, so it cannot change. */
static inline uint64_t sfi_mix_hash(uint64_t hash, uint64_t item) { return (hash ^ item) * 0x100000001B3U; }

#endif

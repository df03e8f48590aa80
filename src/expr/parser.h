/* What the parts of the parser share. Each parsing function leaves one subtree at the end of `nodes`. */
#ifndef SFSM_EXPR_PARSER_H
#define SFSM_EXPR_PARSER_H

#include "compile.h"
#include "lexer.h"

/* A local that is in sight. */
typedef struct LocalName {
    uint32_t at, length, id;
    bool outlives_block; /* as JavaScript's `var` does */
} LocalName;

typedef struct Parser {
    Lexer lexer;
    const Scope *scope;
    Program program;
    NodeList nodes;
    UseList uses;
    ARRAY(LocalName) locals;
    uint32_t expressions, blocks, loops, switches; /* how many of each are open */
    Node scratch;                                  /* written in place of the tree after a failure */
} Parser;

/* Where a node starts: in the source, and among the nodes. */
typedef struct Start {
    uint32_t at, node;
} Start;

static inline Start sfi_start_here(const Parser *p) { return (Start){p->lexer.token.at, p->nodes.count}; }
static inline Node *sfi_last_node(Parser *p) { return p->lexer.failed ? &p->scratch : &LAST(p->nodes); }
static inline bool sfi_takes_javascript(const Parser *p) { return p->lexer.dialect != DIALECT_CHART; }

/* parser.c */

/* Its children are the subtrees that have been added since `start`. */
Node *sfi_add_node(Parser *p, NodeKind kind, Start start);
void sfi_add_constant(Parser *p, Start start, int type, double number);
void sfi_add_text(Parser *p, Start start, const char *text, size_t length);
void sfi_note_use(Parser *p, UseKind kind, sfsm_id id);
/* Counts one more level in `*open`, which the caller uncounts. */
void sfi_descend(Parser *p, uint32_t *open);
bool sfi_accept(Parser *p, int kind);

/* Accepts a word that is a keyword only in JavaScript, if this is a scenario. */
static inline bool sfi_accept_javascript(Parser *p, const char *word) {
    return sfi_takes_javascript(p) && p->lexer.token.kind >= TOKEN_NAME &&
           sfi_token_is(&p->lexer, p->lexer.token, word) && sfi_accept(p, p->lexer.token.kind);
}

void sfi_expect(Parser *p, int kind, const char *spelling);
void sfi_unexpected(Parser *p, const char *wanted);

/* parse_name.c */

/* A variable, local or call. */
void sfi_parse_name(Parser *p);
/* The arguments of the method `name`, whose object has been added since `start`. */
void sfi_parse_method(Parser *p, Start start, Token name);
/* Checks that this can be assigned to, and notes that it is. */
void sfi_note_target(Parser *p, Node *target, bool also_read);
/* Brings a local into sight, and gives its id. */
uint32_t sfi_declare_local(Parser *p, Token name, bool outlives_block);

/* parse_expression.c */

void sfi_parse_expression(Parser *p);
/* For the inside of something that only JavaScript has. It counts as two levels of nesting, since it takes twice as
 * much of the C stack to generate. */
void sfi_parse_costly_expression(Parser *p);
/* A name or bracket with its fields, or a constant. */
void sfi_parse_operand(Parser *p);
/* If `=` or the like comes next, makes an assignment to what has been added since `start`. */
bool sfi_parse_assignment(Parser *p, Start start);

/* parse_statement.c */

void sfi_parse_block(Parser *p);

#endif

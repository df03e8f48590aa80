#include "describe.h"

#include "builtins.h"
#include "javascript.h"

typedef struct Describer {
    const Program *program;
    Writer *writer;
    UseNamer name_of;
    void *user;
} Describer;

static const char *kind_of(const Node *node) {
    static const char *const kinds[] = {"constant", "variable", "local",  "dt",     "time",    "event",   "data",
                                        "field",    "negate",   "not",    NULL,     "choice",  "builtin", "call",
                                        "builtin",  "table",    "assign", "assign", "assign",  "declare", "block",
                                        "if",       "while",    "switch", "break",  "continue"};
    _Static_assert(COUNT_OF(kinds) == NODE_CONTINUE + 1, "one for each NodeKind");
    return node->kind == NODE_BINARY ? sfi_operators[node->which].name : kinds[node->kind];
}

static const char *name_in(const Describer *d, const Node *node) {
    switch (node->kind) {
    case NODE_VARIABLE: return d->name_of(d->user, (Use){USE_READ, node->id});
    case NODE_CALL: return d->name_of(d->user, (Use){USE_CALL, node->id});
    case NODE_BUILTIN: return sfi_builtins[node->which].name;
    case NODE_JAVASCRIPT: return sfi_javascript[node->which].name;
    case NODE_UPDATE:
    case NODE_POSTFIX: return sfi_operators[node->which].name;
    default: return NULL;
    }
}

static void write_node(const Describer *d, sfsm_record *to, Node *node) {
    static const char *const types[] = {"nil", "boolean", "number", "text", "any", NULL, "any"};
    Writer *writer = d->writer;
    for (Node *child = sfi_first_child(node); child; child = sfi_next_sibling(child))
        sfi_write(writer, to, NULL, sfsm_number((double)(child - d->program->nodes + 1)));
    sfi_write_literal(writer, to, "kind", kind_of(node));
    sfi_write_literal(writer, to, "type", types[node->type]);
    sfi_write(writer, to, "name", sfsm_text(name_in(d, node)));
    if (node->kind == NODE_CONSTANT && node->type != SFSM_NIL)
        sfi_write(writer, to, "value", sfi_cell_value(node->constant, node->type));
    if (node->kind == NODE_LOCAL || node->kind == NODE_DECLARE) sfi_write(writer, to, "id", sfsm_number(node->id + 1));
    if (node->kind == NODE_BUILTIN && (sfi_builtins[node->which].traits & TAKES_NAME)) {
        Use use = {(UseKind)sfi_builtins[node->which].detail, node->id};
        if (use.kind == USE_VISITS) use.kind = USE_READ;
        sfi_write(writer, to, "target", sfsm_text(d->name_of(d->user, use)));
    }
}

void sfi_describe_program(const Program *program, Writer *writer, sfsm_record *to, UseNamer name_of, void *user) {
    static const char *const uses[] = {"read", "write", "call", "active", "go", "push", "pop", "send", "halt", "since"};
    sfi_write(writer, to, "code", sfsm_text(program->source));
    sfsm_record *list = sfi_write_record(writer, to, "uses");
    for (uint32_t i = 0; i < program->use_count; i++) {
        sfsm_record *record = sfi_write_record(writer, list, NULL);
        sfi_write_literal(writer, record, "kind", uses[program->uses[i].kind]);
        sfi_write(writer, record, "name", sfsm_text(name_of(user, program->uses[i])));
    }
    const Describer d = {program, writer, name_of, user};
    list = sfi_write_record(writer, to, "tree");
    for (uint32_t i = 0; i < program->node_count; i++)
        write_node(&d, sfi_write_record(writer, list, NULL), &program->nodes[i]);
}

bool sfi_explain(const Scope *scope, const Program *program, Env *env, const PartVisitor *visitor) {
    Arena arena = {.allocator = scope->arena->allocator};
    Scope scratch = *scope;
    Program showing = *program;
    scratch.arena = &arena;
    uint64_t generator = *env->generator;
    /* Showing takes only registers, so in the same scope the machine has enough temporaries for this code too. */
    bool result = sfi_generate_for(&scratch, &showing, visitor, NULL) && showing.temporaries <= program->temporaries &&
                  sfi_run(&showing, env);
    *env->generator = generator;
    sfi_arena_free(&arena);
    return result;
}

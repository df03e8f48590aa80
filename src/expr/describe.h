/* Shows a string to the tools: its tree as records, and the values that its parts have. */
#ifndef SFSM_EXPR_DESCRIBE_H
#define SFSM_EXPR_DESCRIBE_H

#include "../base/record.h"
#include "compile.h"

/* Gives the full name of what a use is of, or NULL. */
typedef const char *(*UseNamer)(void *user, Use use);

/* Writes `code`, `uses` and `tree` into the record. docs/strings.md has their form. */
void sfi_describe_program(const Program *program, Writer *writer, sfsm_record *to, UseNamer name_of, void *user);

typedef struct PartVisitor {
    /* Told of each part but constants, inner ones first, with its source text. The value is borrowed. */
    void (*visit)(void *user, const char *text, size_t length, sfsm_value value);
    void *user;
} PartVisitor;

/* Runs an expression once, as sfi_run would, but leaves the generator as it was. `scope` is the one that it was
 * compiled in. Gives what sfi_run gives, or false if memory ran out. */
bool sfi_explain(const Scope *scope, const Program *program, Env *env, const PartVisitor *visitor);

#endif

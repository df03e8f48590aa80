/* Finds a condition's *guard*: a first part that only computes, and that the whole is false without. In
 * `dist < 9 and sees()` it is `dist < 9`. A crowd tests that by column, and runs the whole only where it holds. */
#include "generator.h"

static bool reads_register(const Instruction *in) { return in->op == OP_COPY || in->op == OP_TRUTH; }
static bool writes_register(const Instruction *in) { return in->op == OP_COPY || in->op == OP_BOX; }

/* Follows the false operand of an `if` as it is handed on, and returns whether that is all that happens. */
static bool ends_false(const Instruction *in) {
    uint32_t false_cell = in->a, false_register = UINT32_MAX;
    for (;; in++) {
        if (in->op == OP_END_IF) continue;
        if (in->a != (reads_register(in) ? false_register : false_cell)) return false;
        if (in->op == OP_RETURN) return true;
        if (in->op == OP_IF && !(in->flags & WHEN_FALSE)) {
            in += in->c;
        } else if (in->op == OP_PUT || reads_register(in) || (in->op == OP_BOX && in->c == SFSM_BOOLEAN)) {
            *(writes_register(in) ? &false_register : &false_cell) = in->to;
        } else {
            return false;
        }
    }
}

/* The outermost `if` that is open at the first instruction that does more than compute, or NULL. */
static Instruction *branch_around_the_rest(Instruction *in) {
    Instruction *outermost = NULL;
    uint32_t depth = 0;
    for (; in->op <= OP_END_IF || in->op == OP_ACTIVE; in++) {
        if (in->op == OP_IF && depth++ == 0) outermost = in;
        depth -= in->op == OP_END_IF;
    }
    return depth ? outermost : NULL;
}

void sfi_find_guard(Generator *g) {
    Program *program = g->program;
    program->has_guard = false;
    if (program->kind != SOURCE_CONDITION || !program->off_column || sfi_is_scenario(g)) return;
    Instruction *in = branch_around_the_rest(g->code.items);
    program->has_guard = in && in->a != CONSTANT_CELL && ends_false(in);
    if (program->has_guard) in->flags |= ENDS_GUARD;
}

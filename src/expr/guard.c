/* Finds the strings that have a *guard*: a test of numbers, short of which they only compute. It is `dist < 9` in both
 * `dist < 9 and sees()` and `x += dt; if dist < 9 then bite() end`. A crowd runs such a string by column, and then runs
 * it afresh for the members that got past the guard. */
#include "generator.h"

/* Whether some way from here to the end of this arm of a branch, or of the program, only computes. A draw does more,
 * since it could not be taken back. */
static bool can_only_compute(const Instruction *in) {
    for (; in->op != OP_RETURN && in->op != OP_ELSE && in->op != OP_END_IF; in++) {
        if (in->op != OP_IF) {
            if (in->op > OP_PUT && in->op != OP_ACTIVE && !sfi_hands_on_truth(in)) return false;
            continue;
        }
        const Instruction *first_arm = in + 1;
        in += in->c;
        if (in->op != OP_ELSE) continue;
        if (!can_only_compute(first_arm) && !can_only_compute(in + 1)) return false;
        in += in->c;
    }
    return true;
}

bool sfi_has_guard(const Generator *g) {
    const Program *program = g->program;
    return program->off_column && !sfi_is_scenario(g) &&
           (program->kind == SOURCE_CONDITION || program->kind == SOURCE_STATEMENTS) && can_only_compute(g->code.items);
}

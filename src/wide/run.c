/* Runs a Program over a block: each instruction is one of a kernel's loops, and branches become masks. */
#include "wide.h"

static double operand_at(const Columns *columns, const Instruction *in, uint32_t cell, int uniform, size_t row) {
    return in->flags & uniform ? sfi_uniform(columns, in, cell) : sfi_column(columns, cell)[row];
}

static NO_INLINE void run_by_row(const Instruction *in, const Columns *columns, const Mask *mask) {
    double *to = sfi_column(columns, in->to);
    FOR_EACH_ROW(row, *mask) {
        double a = operand_at(columns, in, in->a, UNIFORM_A, row), b = operand_at(columns, in, in->b, UNIFORM_B, row);
        to[row] = in->op < OP_PUT ? sfi_operate((Op)in->op, a, b, 0)
                                  : sfi_draw(in, a, columns->generator(columns, (uint32_t)row));
    }
}

static NO_INLINE void run_once(const Instruction *in, const Columns *columns) {
    Env *env = columns->env;
    env->cells[in->to].number = in->op == OP_ACTIVE
                                    ? env->hooks->is_active(env, in->c)
                                    : sfi_operate((Op)in->op, sfi_uniform(columns, in, in->a),
                                                  sfi_uniform(columns, in, in->b), sfi_uniform(columns, in, in->c));
}

static ALWAYS_INLINE Loop loop_for(const Instruction *in, const Loop *by_mix) {
    Loop special = by_mix[in->flags & UNIFORM_OPERANDS];
    return special ? special : by_mix[ANY_MIX];
}

static ALWAYS_INLINE void narrow(const Instruction *test, Columns *columns, Mask *mask) {
    loop_for(test, columns->loops->narrow[test->op - OP_LESS])(test, columns, mask);
}

/* Leaves the rows for which the operand of an `if` or return is true. */
static void keep_true(const Program *program, const Instruction *in, Columns *columns, Mask *mask) {
    if (in->flags & UNIFORM_A) {
        if (sfi_uniform(columns, in, in->a) == 0) *mask = (Mask){{0}};
    } else if (in > program->code && (in[-1].flags & FEEDS_TEST)) {
        narrow(in - 1, columns, mask);
    } else {
        narrow(&(Instruction){.op = OP_DIFFERS, .flags = UNIFORM_B | UNIFORM_C, .a = in->a, .b = CONSTANT_CELL},
               columns, mask);
    }
}

/* `branch` gets the rows that there were, and those that the `else` will have. */
static NO_INLINE void open_branch(const Program *program, const Instruction *in, Columns *columns, Mask *mask,
                                  Mask *branch) {
    branch[0] = sfi_read_mask(mask);
    keep_true(program, in, columns, mask);
    Mask truths = sfi_read_mask(mask), others = sfi_mask_without(branch[0], truths);
    branch[1] = in->flags & WHEN_FALSE ? truths : others;
    if (in->flags & WHEN_FALSE) *mask = others;
}

/* For a program with a guard. The rows that are short of that can have nothing but booleans in their registers. */
typedef struct Guarding {
    Mask past;
    Mask truths[TRUTH_REGISTERS];
} Guarding;

static NO_INLINE void run_at_guard(const Program *program, const Instruction *in, Columns *columns, Mask rows,
                                   Guarding *guarding) {
    if (!sfi_hands_on_truth(in)) {
        guarding->past = sfi_mask_or(guarding->past, rows);
    } else if (in->op == OP_TRUTH) {
        double *to = sfi_column(columns, in->to);
        memset(to, 0, columns->rows * sizeof *to);
        FOR_EACH_ROW(row, guarding->truths[in->a]) to[row] = 1;
    } else {
        Mask truths = in->op == OP_COPY ? sfi_mask_and(rows, guarding->truths[in->a]) : rows;
        if (in->op == OP_BOX) keep_true(program, in, columns, &truths);
        guarding->truths[in->to] = sfi_mask_or(sfi_mask_without(guarding->truths[in->to], rows), truths);
    }
}

static ALWAYS_INLINE void run(const Program *program, Columns *columns, Mask *mask, Guarding *guarding) {
    Mask *branch = columns->branches;
    for (const Instruction *in = program->code;; in++) {
        Loop loop = in->op <= OP_PUT ? loop_for(in, columns->loops->store[in->op]) : NULL;
        if (UNLIKELY(in->flags & UNIFORM_RESULT)) {
            run_once(in, columns);
        } else if (in->flags & FEEDS_TEST) {
            if (!(in->flags & ENDS)) continue;
            narrow(in, columns, mask);
            return;
        } else if (LIKELY(loop)) {
            loop(in, columns, mask);
            if (in->flags & ENDS) return;
        } else if (in->op == OP_RETURN) {
            keep_true(program, in, columns, mask);
            return;
        } else if (in->op == OP_END_IF) {
            branch -= 2;
            *mask = *branch;
        } else if (in->op == OP_IF || in->op == OP_ELSE) {
            if (in->op == OP_IF)
                open_branch(program, in, columns, mask, (branch += 2) - 2);
            else
                *mask = branch[-1];
            if (!sfi_mask_any(sfi_read_mask(mask))) in += in->c - 1;
        } else if (guarding && in->op > OP_PUT) {
            run_at_guard(program, in, columns, sfi_read_mask(mask), guarding);
        } else {
            run_by_row(in, columns, mask);
        }
    }
}

void sfi_run_wide(const Program *program, Columns *columns, Mask *mask) { run(program, columns, mask, NULL); }

Mask sfi_run_guarded(const Program *program, Columns *columns, Mask *mask) {
    Guarding guarding = {0};
    run(program, columns, mask, program->has_guard ? &guarding : NULL);
    return guarding.past;
}

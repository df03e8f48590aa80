/* The part of the scalar evaluator that handles text, fields and calls. */
#ifndef SFSM_EXPR_REGISTERS_H
#define SFSM_EXPR_REGISTERS_H

#include "program.h"

enum { MAX_REGISTERS = FIRST_FREE_REGISTER + SFSM_MAX_TEMPORARIES, SHORT_TEXT = 48 };

/* A register owns its value. Short text is copied beside it, so that reading a field allocates nothing. */
typedef struct Registers {
    const Program *program;
    Env *env;
    sfsm_value *values;
    char (*short_texts)[SHORT_TEXT];
    const Instruction *paused_at; /* the `wait` or `call` that has ended a routine's stretch */
} Registers;

enum { BORROWING_REGISTERS = 8 };
/* Sets a program's `borrows`, `is_one_call` and `constant_call`. False if memory ran out. */
bool sfi_find_borrowing(Program *program, Arena *arena);

/* The value of an OP_BOX whose operand is in `cell`, or of an OP_LOAD_TEXT of a constant. */
static ALWAYS_INLINE sfsm_value sfi_borrow(const Instruction *in, const Cell *cell) {
    if (in->op == OP_LOAD_TEXT) return sfi_unbox(in->constant.text);
    return in->c == SFSM_NIL ? sfsm_nil() : sfi_cell_value(*cell, (int)in->c);
}

/* Stores the bound variables that the program writes, or copies in those that it uses. */
static inline void sfi_copy_bound(const Program *program, Env *env, bool stores) {
    if (UNLIKELY(program->variable_bits & env->bound_bits)) env->copy_bound(env, program, stores);
}

/* The result is borrowed, and means nothing if a callback failed meanwhile. */
static ALWAYS_INLINE sfsm_value sfi_call_host(Env *env, sfsm_id id, const sfsm_value *arguments, uint32_t count) {
    const sfsm_function *function = &env->functions[id - 1].host;
    env->call.user = function->user;
    return function->fn(&env->call, arguments, (int)count);
}

/* Likewise, for a program that may use bound variables. */
static ALWAYS_INLINE sfsm_value sfi_call_function(const Program *program, Env *env, const Instruction *in,
                                                  const sfsm_value *values) {
    sfi_copy_bound(program, env, true);
    sfsm_value result = sfi_call_host(env, in->c, &values[in->a], in->b);
    sfi_copy_bound(program, env, false);
    return result;
}

/* False if the string goes no further: it has failed, or paused. */
bool sfi_run_on_registers(Registers *registers, const Instruction *instruction);
bool sfi_fail_at(const Program *program, Env *env, const Instruction *instruction, sfsm_status status,
                 const char *format, ...) PRINTF_LIKE(5);

/* Keeps a borrowed value in the instruction's register `to`. False on failure. */
bool sfi_store_result(Registers *registers, const Instruction *instruction, sfsm_value value);
/* Negative, 0 or positive, by bytes. */
double sfi_text_order(sfsm_value a, sfsm_value b);

#endif

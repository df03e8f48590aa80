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
} Registers;

/* False once the string has failed. */
bool sfi_run_on_registers(Registers *registers, const Instruction *instruction);
bool sfi_fail_at(const Program *program, Env *env, const Instruction *instruction, sfsm_status status,
                 const char *format, ...) PRINTF_LIKE(5);

#endif

/* The scalar evaluator: the list of operators at one lane. */
#include "../base/random.h"
#include "one_lane.h"
#include "registers.h"

double sfi_operate(Op op, double a, double b, double c) {
#define OPERATE(name, formula)                                                                                         \
    case OP_##name: return formula;
    switch (op) {
        ARITHMETIC_OPS(OPERATE)
        TEST_OPS(OPERATE)
        ONE_LANE_OPS(OPERATE)
    default: return 0;
    }
}

static NO_INLINE bool random_between(const Program *program, Env *env, const Instruction *in) {
    double low = env->cells[in->a].number, high = env->cells[in->b].number;
    if (low != floor(low) || high != floor(high) || fabs(low) > 0x1p53 || fabs(high) > 0x1p53)
        return sfi_fail_at(program, env, in, SFSM_FAILED, "the bounds of 'random' must be whole numbers");
    if (low > high) return sfi_fail_at(program, env, in, SFSM_FAILED, "the interval of 'random' is empty");
    env->cells[in->to].number = (double)sfi_random_between(env->generator, (int64_t)low, (int64_t)high);
    return true;
}

#define RUN_AND_END(name, formula, ending)                                                                             \
    case OP_##name: {                                                                                                  \
        double a = cells[in->a].number, b = cells[in->b].number, c = cells[in->c].number;                              \
        (void)b, (void)c;                                                                                              \
        double result = cells[in->to].number = formula;                                                                \
        if (in->flags & ENDS) return ending;                                                                           \
        (void)result;                                                                                                  \
        break;                                                                                                         \
    }
#define RUN(name, formula) RUN_AND_END(name, formula, true)
#define RUN_TEST(name, formula) RUN_AND_END(name, formula, (result != 0) | !(in->flags & FEEDS_TEST))

/* The cases that call nothing. */
#define RUN_BASICS                                                                                                     \
    BASIC_OPS(RUN)                                                                                                     \
    TEST_OPS(RUN_TEST)                                                                                                 \
    case OP_PUT: cells[in->to] = cells[in->a]; break;                                                                  \
    case OP_IF: in += (cells[in->a].number != 0) == ((in->flags & WHEN_FALSE) != 0) ? in->c : 0; break;                \
    case OP_ELSE: in += in->c; break;                                                                                  \
    case OP_END_IF: break;                                                                                             \
    case OP_RETURN: return cells[in->a].number != 0;

static ALWAYS_INLINE bool run(const Program *program, Env *env, const Instruction *in, Registers *registers) {
    Cell *cells = env->cells;
    for (;; in++) {
        cells[CONSTANT_CELL] = in->constant;
        switch (in->op) {
            RUN_BASICS
            LIBM_OPS(RUN)
            ONE_LANE_OPS(RUN)
        case OP_RANDOM:
        case OP_RANDOM_UP_TO: cells[in->to].number = sfi_draw(in, cells[in->a].number, env->generator); break;
        case OP_RANDOM_BETWEEN:
            if (!random_between(program, env, in)) return false;
            break;
        case OP_ACTIVE: cells[in->to].number = env->hooks->is_active(env, in->c); break;
        default:
            if (!registers || !sfi_run_on_registers(registers, in)) return false;
        }
    }
}

static ALWAYS_INLINE bool run_with(const Program *program, Env *env, sfsm_value *values, char (*texts)[SHORT_TEXT]) {
    Registers registers = {program, env, values, texts};
    values[EVENT_REGISTER] = *env->call.event;
    values[DATA_REGISTER] = *env->call.data;
    for (uint32_t i = FIRST_FREE_REGISTER; i < program->registers; i++) values[i] = sfsm_nil();
    bool result = run(program, env, program->code, &registers);
    for (uint32_t i = FIRST_FREE_REGISTER; i < program->registers; i++) sfi_clear(&values[i]);
    return result;
}

/* Machines may call each other through strings many levels deep, so usual strings take little of the C stack. */
enum { FEW_REGISTERS = 12 };

static NO_INLINE bool run_with_few(const Program *program, Env *env) {
    sfsm_value values[FEW_REGISTERS];
    char texts[FEW_REGISTERS][SHORT_TEXT];
    return run_with(program, env, values, texts);
}

static NO_INLINE bool run_with_many(const Program *program, Env *env) {
    sfsm_value values[MAX_REGISTERS];
    char texts[MAX_REGISTERS][SHORT_TEXT];
    return run_with(program, env, values, texts);
}

static NO_INLINE bool run_rest(const Program *program, Env *env, const Instruction *in) {
    return run(program, env, in, NULL);
}

/* Most strings never leave this loop, which has no registers of the processor to save. */
static ALWAYS_INLINE bool run_any(const Program *program, Env *env) {
    if (UNLIKELY(program->registers))
        return program->registers <= FEW_REGISTERS ? run_with_few(program, env) : run_with_many(program, env);
    Cell *cells = env->cells;
    for (const Instruction *in = program->code;; in++) {
        cells[CONSTANT_CELL] = in->constant;
        switch (in->op) {
            RUN_BASICS
        default: return run_rest(program, env, in);
        }
    }
}

NO_INLINE bool sfi_run(const Program *program, Env *env) { return run_any(program, env); }
void sfi_run_action(const sfsm_call *call) { run_any(call->user, (Env *)call); }
bool sfi_run_condition(const sfsm_call *call) { return sfi_run(call->user, (Env *)call); }

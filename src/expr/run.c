/* The scalar evaluator: the list of operators at one lane. */
#include "../base/random.h"
#include "one_lane.h"
#include "registers.h"
#include "routine.h"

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
    sfi_announce_draw(env, high - low);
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

/* For conversions that are rare, and for reporting what cannot be done. Neither makes a register own anything. */
static NO_INLINE bool convert_slowly(const Program *program, Env *env, const Instruction *in, sfsm_value *values) {
    values[EVENT_REGISTER] = *env->call.event;
    values[DATA_REGISTER] = *env->call.data;
    return sfi_run_on_registers(&(Registers){program, env, values, NULL, NULL}, in);
}

/* Runs an instruction that moves a register's number or truth to a cell, and returns whether it was such. */
static ALWAYS_INLINE bool convert_quickly(Cell *cells, const Instruction *in, const sfsm_value *values) {
    if (in->op != OP_UNBOX && in->op != OP_TO_NUMBER && in->op != OP_TRUTH) return false;
    const sfsm_value *value = &values[in->a];
    if (in->op == OP_TRUTH || (in->op == OP_UNBOX && in->c == SFSM_BOOLEAN && value->type == SFSM_BOOLEAN))
        cells[in->to].number = sfi_truthy(*value);
    else if (value->type == SFSM_NUMBER && (in->op == OP_TO_NUMBER || in->c == SFSM_NUMBER))
        cells[in->to].number = value->as.number;
    else
        return false;
    return true;
}

/* The instructions that a program which borrows may have. */
static ALWAYS_INLINE bool run_on_borrowed(const Program *program, Env *env, const Instruction *in, sfsm_value *values) {
    const uint32_t failures = env->failures;
    if (in->op == OP_CALL) {
        values[in->to] = sfi_call_function(program, env, in, values);
    } else if (in->op == OP_BOX || in->op == OP_LOAD_TEXT) {
        values[in->to] = sfi_borrow(in, &env->cells[in->a]);
    } else if (in->op == OP_FIELD) {
        const sfsm_value *from = in->a == EVENT_REGISTER ? env->call.event : env->call.data;
        if (UNLIKELY(!sfi_is_table(*from))) return convert_slowly(program, env, in, values);
        values[in->to] = sfi_index(*from, sfi_headed_text(in->constant.text), env->call.machine);
    } else {
        return convert_slowly(program, env, in, values);
    }
    return env->failures == failures;
}

/* A program with registers is given either `registers` or, if it borrows, just their values. */
static ALWAYS_INLINE bool run(const Program *program, Env *env, const Instruction *in, Registers *registers,
                              sfsm_value *borrowed) {
    Cell *cells = env->cells;
    for (;; in++) {
        cells[CONSTANT_CELL] = in->constant;
        switch (in->op) {
            RUN_BASICS
            LIBM_OPS(RUN)
            ONE_LANE_OPS(RUN)
        case OP_RANDOM:
        case OP_RANDOM_UP_TO:
            sfi_announce_draw(env, in->op == OP_RANDOM ? DRAWS_FRACTION : in->constant.number);
            cells[in->to].number = sfi_draw(in, cells[in->a].number, env->generator);
            break;
        case OP_RANDOM_BETWEEN:
            if (!random_between(program, env, in)) return false;
            break;
        case OP_ACTIVE: cells[in->to].number = env->hooks->is_active(env, in->c); break;
        case OP_JUMP: in += in->c; break;
        case OP_REPEAT:
            if (!env->spend) return sfi_fail_at(program, env, in, SFSM_FAILED, "a loop cannot run here");
            if (!env->spend(env)) return false;
            in -= in->c + 1;
            break;
        default:
            if (borrowed ? !run_on_borrowed(program, env, in, borrowed)
                         : !registers || !sfi_run_on_registers(registers, in))
                return false;
            if (!borrowed) break;
            /* A conversion follows most calls and fields, and often then the end. Seeing to those now saves jumps that
             * are hard to predict. */
            in += convert_quickly(cells, in + 1, borrowed);
            if (in[1].op == OP_RETURN) return (in[1].a == CONSTANT_CELL ? in[1].constant : cells[in[1].a]).number != 0;
        }
    }
}

/* One run of a routine's program. */
typedef struct StretchRun {
    RoutineState *state;
    sfsm_value result; /* of the `call` that it stands at */
    Stretch stretch;
} StretchRun;

/* Moves what the routine has kept into the temporaries and registers. Gives where to go on from, or NULL on failure. */
static const Instruction *resume(Registers *r, StretchRun *routine) {
    const Program *program = r->program;
    const RoutineLayout *layout = program->routine;
    RoutineState *state = routine->state;
    const RoutinePlace *place = sfi_routine_place(program, state->place);
    Cell *temporaries = r->env->cells + layout->first_temporary;
    /* All are set, so that nothing of another string's can end up in a save. */
    for (uint32_t i = 0; i < program->temporaries; i++)
        temporaries[i].number = i < layout->number_count ? state->numbers[i].number : 0;
    for (uint32_t i = 0; i < layout->number_count; i++) state->numbers[i].number = 0;
    for (uint32_t i = 0; i < layout->value_count; i++) {
        r->values[FIRST_FREE_REGISTER + i] = state->values[i];
        state->values[i] = sfsm_nil();
    }
    state->place = 0;
    if (!place) return program->code;
    const Instruction *in = &program->code[place->instruction];
    return !place->calls || sfi_store_result(r, in, routine->result) ? in + 1 : NULL;
}

/* Keeps what is in use at the place that the routine has come to. */
static void suspend(Registers *r, StretchRun *routine) {
    const Instruction *in = r->paused_at;
    const RoutinePlace *place = sfi_routine_place(r->program, in->b);
    RoutineState *state = routine->state;
    const Cell *cells = r->env->cells;
    sfsm_value data = place->calls ? r->values[in->a] : sfsm_nil();
    sfsm_status status = sfi_keep(r->env->allocator, &data);
    for (uint32_t i = 0; i < place->value_count && status == SFSM_OK; i++) {
        state->values[i] = r->values[FIRST_FREE_REGISTER + i];
        status = sfi_keep(r->env->allocator, &state->values[i]);
    }
    if (status != SFSM_OK) {
        sfsm_release(data);
        for (uint32_t i = 0; i < place->value_count; i++) sfi_clear(&state->values[i]);
        sfi_fail_at(r->program, r->env, in, status, "%s", sfi_keep_failure(status));
        return;
    }
    for (uint32_t i = 0; i < place->number_count; i++)
        state->numbers[i].number = sfi_canonical(cells[r->program->routine->first_temporary + i].number);
    state->place = in->b;
    routine->stretch = place->calls ? (Stretch){STRETCH_CALLS, 0, in->c, data}
                                    : (Stretch){STRETCH_WAITS, cells[in->a].number, SFSM_NONE, data};
}

/* `routine` is NULL for any other string. */
static NO_INLINE bool run_with(Registers *r, StretchRun *routine) {
    const Program *program = r->program;
    sfsm_value *values = r->values;
    values[EVENT_REGISTER] = *r->env->call.event;
    values[DATA_REGISTER] = *r->env->call.data;
    for (uint32_t i = FIRST_FREE_REGISTER; i < program->registers; i++) values[i] = sfsm_nil();
    sfi_copy_bound(program, r->env, false);
    const Instruction *start = routine ? resume(r, routine) : program->code;
    bool result = start && run(program, r->env, start, r, NULL);
    sfi_copy_bound(program, r->env, true);
    if (routine && r->paused_at) suspend(r, routine);
    for (uint32_t i = FIRST_FREE_REGISTER; i < program->registers; i++) sfi_clear(&values[i]);
    return result;
}

/* Machines may call each other through strings many levels deep, so usual strings take little of the C stack. */
enum { FEW_REGISTERS = 12 };

static NO_INLINE bool run_with_few(const Program *program, Env *env, StretchRun *routine) {
    sfsm_value values[FEW_REGISTERS];
    char texts[FEW_REGISTERS][SHORT_TEXT];
    return run_with(&(Registers){program, env, values, texts, NULL}, routine);
}

/* These would take 16 kB, so they are on the heap. */
static NO_INLINE bool run_with_many(const Program *program, Env *env, StretchRun *routine) {
    size_t size = program->registers * (sizeof(sfsm_value) + SHORT_TEXT);
    sfsm_value *values = sfi_alloc(env->allocator, size);
    if (!values) return sfi_fail_at(program, env, program->code, SFSM_NO_MEMORY, OUT_OF_MEMORY);
    bool result = run_with(&(Registers){program, env, values, (void *)(values + program->registers), NULL}, routine);
    sfi_free(env->allocator, values, size);
    return result;
}

static bool run_with_registers(const Program *program, Env *env, StretchRun *routine) {
    return (program->registers <= FEW_REGISTERS ? run_with_few : run_with_many)(program, env, routine);
}

Stretch sfi_run_stretch(const Program *program, Env *env, RoutineState *state, sfsm_value result) {
    StretchRun routine = {state, result, {.end = STRETCH_FAILED}};
    if (run_with_registers(program, env, &routine)) routine.stretch.end = STRETCH_ENDED;
    if (routine.stretch.end != STRETCH_FAILED) return routine.stretch;
    /* It may have failed before it took its state. */
    for (uint32_t i = 0; i < program->routine->value_count; i++) sfi_clear(&state->values[i]);
    for (uint32_t i = 0; i < program->routine->number_count; i++) state->numbers[i].number = 0;
    state->place = 0;
    return routine.stretch;
}

static NO_INLINE bool run_borrowing(const Program *program, Env *env) {
    sfsm_value values[BORROWING_REGISTERS];
    sfi_copy_bound(program, env, false);
    bool result = run(program, env, program->code, NULL, values);
    sfi_copy_bound(program, env, true);
    return result;
}

static NO_INLINE void run_one_call(const Program *program, Env *env) {
    sfsm_value values[BORROWING_REGISTERS];
    const Instruction *in = program->code;
    for (; in->op != OP_CALL; in++) {
        env->cells[CONSTANT_CELL] = in->constant;
        values[in->to] = sfi_borrow(in, &env->cells[in->a]);
    }
    sfi_call_host(env, in->c, &values[in->a], in->b);
}

static NO_INLINE bool run_rest(const Program *program, Env *env, const Instruction *in) {
    return run(program, env, in, NULL, NULL);
}

static NO_INLINE bool run_bound(const Program *program, Env *env) {
    env->copy_bound(env, program, false);
    bool result = run_rest(program, env, program->code);
    env->copy_bound(env, program, true);
    return result;
}

/* Most strings never leave this loop, which has no registers of the processor to save. */
static ALWAYS_INLINE bool run_any(const Program *program, Env *env) {
    if (UNLIKELY(program->registers))
        return program->borrows ? run_borrowing(program, env) : run_with_registers(program, env, NULL);
    if (UNLIKELY(program->variable_bits & env->bound_bits)) return run_bound(program, env);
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

void sfi_run_action(const sfsm_call *call) {
    const Program *program = call->user;
    Env *env = (Env *)call;
    const ConstantCall *constant = program->constant_call;
    if (constant)
        sfi_call_host(env, constant->function, constant->arguments, constant->count);
    else if (program->is_one_call && !(program->variable_bits & env->bound_bits))
        run_one_call(program, env);
    else
        run_any(program, env);
}

bool sfi_run_condition(const sfsm_call *call) { return sfi_run(call->user, (Env *)call); }

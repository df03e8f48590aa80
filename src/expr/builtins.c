/* Emits the calls to built-in functions. */
#include "builtins.h"

static const Builtin *builtin_of(const BuiltinCall *call) { return &sfi_builtins[call->node->which]; }

/* The argument as a number, or `missing` if there is none. */
static Operand number_or(const BuiltinCall *call, uint32_t i, double missing) {
    if (i >= call->count) return sfi_constant(SFSM_NUMBER, missing, call->node->at);
    return sfi_as_number(call->g, call->arguments[i]);
}

static Operand number_at(const BuiltinCall *call, uint32_t i) { return number_or(call, i, 0); }

/* The last instruction's result, in place of the arguments. */
static Operand result_of(const BuiltinCall *call, int type) {
    return sfi_emit_result(call->g, call->mark, type, call->node->at);
}

/* ---- Maths ---- */

static Operand emit_unary(const BuiltinCall *call) {
    Operand value = number_at(call, 0);
    return sfi_emit_operator(call->g, call->mark, (Op)builtin_of(call)->detail, value, value);
}

/* Applies the operator from left to right. */
static Operand emit_fold(const BuiltinCall *call) {
    Mark after_arguments = call->g->top;
    Operand result = number_at(call, 0);
    for (uint32_t i = 1; i < call->count; i++)
        result = sfi_emit_operator(call->g, i + 1 < call->count ? after_arguments : call->mark,
                                   (Op)builtin_of(call)->detail, result, number_at(call, i));
    return result;
}

static Operand emit_clamp(const BuiltinCall *call) {
    Mark after_arguments = call->g->top;
    Operand value = number_at(call, 0);
    value = sfi_emit_operator(call->g, after_arguments, OP_MAX, value, number_at(call, 1));
    return sfi_emit_operator(call->g, call->mark, OP_MIN, value, number_at(call, 2));
}

static Operand emit_atan(const BuiltinCall *call) {
    Operand y = number_at(call, 0);
    return sfi_emit_operator(call->g, call->mark, OP_ATAN, y, number_or(call, 1, 1));
}

/* An instruction has room for one constant, so the first two arguments go in cells. */
static Operand emit_lerp(const BuiltinCall *call) {
    Operand from = sfi_in_cell(call->g, number_at(call, 0));
    Operand to = sfi_in_cell(call->g, number_at(call, 1));
    Operand share = number_at(call, 2);
    Instruction *in = sfi_emit_from(call->g, OP_LERP, from);
    in->b = to.index;
    in->c = share.index;
    in->constant = share.constant;
    in->flags &= (uint8_t) ~((to.uniform ? 0 : UNIFORM_B) | (share.uniform ? 0 : UNIFORM_C));
    return result_of(call, SFSM_NUMBER);
}

/* ---- Random numbers, and reading numbers from text ---- */

static bool is_whole_constant(Operand operand) {
    double number = operand.constant.number;
    return operand.where == IN_CONSTANT && number == floor(number) && fabs(number) <= 0x1p52;
}

static Operand emit_random(const BuiltinCall *call) {
    Generator *g = call->g;
    if (!call->count) {
        sfi_emit(g, OP_RANDOM, call->node->at);
        return result_of(call, SFSM_NUMBER);
    }
    Operand low = call->count == 2 ? number_at(call, 0) : sfi_constant(SFSM_NUMBER, 1, call->node->at);
    Operand high = number_at(call, call->count - 1);
    bool known = is_whole_constant(low) && is_whole_constant(high);
    double span = high.constant.number - low.constant.number;
    if (known && span < 0) sfi_mistake(g, SFSM_INVALID, high.at, "the interval of 'random' is empty");
    if (!known) sfi_leave_columns(g, "calls 'random' with bounds that are not constant, which can fail");
    Instruction *in = sfi_emit_from(g, known ? OP_RANDOM_UP_TO : OP_RANDOM_BETWEEN, sfi_in_cell(g, low));
    in->b = high.index;
    in->constant.number = known ? span : high.constant.number;
    in->at = call->node->at;
    return result_of(call, SFSM_NUMBER);
}

static Operand emit_tonumber(const BuiltinCall *call) {
    if (call->count == 1 && call->arguments->type == SFSM_NUMBER) return *call->arguments;
    Operand value = sfi_in_register(call->g, *call->arguments), base = number_or(call, 1, 10);
    Instruction *in = sfi_emit_from(call->g, OP_PARSE, value);
    in->b = base.index;
    in->c = call->count == 2;
    in->constant = base.constant;
    in->at = call->node->at;
    return result_of(call, TYPE_ANY);
}

/* ---- Questions about the machine ---- */

static Operand emit_active(const BuiltinCall *call) { return sfi_emit_active(call->g, call->node->id, call->node->at); }
static Operand emit_visits(const BuiltinCall *call) {
    return sfi_read_variable(call->g, call->node->id, call->node->at);
}

static Operand emit_since(const BuiltinCall *call) {
    const Scope *scope = call->g->scope;
    if (scope->since_cell)
        return sfi_cell_operand(SFSM_NUMBER, scope->since_cell(scope, call->node->id), false, call->node->at);
    sfi_mistake(call->g, SFSM_INVALID, call->node->at, "'since' cannot be used here");
    return sfi_constant(SFSM_NUMBER, 0, call->node->at);
}

/* ---- Requests, and the ends of a routine's stretches ---- */

/* The value that goes with a request, in a register. */
static Operand payload_of(const BuiltinCall *call) {
    uint32_t i = builtin_of(call)->traits & TAKES_NAME ? 1 : 0;
    return sfi_in_register(call->g, i < call->count ? call->arguments[i] : sfi_constant(SFSM_NIL, 0, call->node->at));
}

static Operand emit_request(const BuiltinCall *call) {
    static const sfsm_verb verbs[] = {[USE_GO] = SFSM_GO,
                                      [USE_PUSH] = SFSM_PUSH,
                                      [USE_POP] = SFSM_POP,
                                      [USE_SEND] = SFSM_SEND,
                                      [USE_HALT] = SFSM_STAY};
    Instruction *in = sfi_emit_from(call->g, OP_REQUEST, payload_of(call));
    in->b = verbs[builtin_of(call)->detail];
    in->c = call->node->id;
    in->constant.text = builtin_of(call)->traits & TAKES_NAME ? call->arguments->constant.text : NULL;
    return sfi_constant(TYPE_NOTHING, 0, call->node->at);
}

/* What was taken before the arguments is still needed afterwards, so the routine keeps it while it stands here. */
static void emit_place(const BuiltinCall *call, Op op, Operand operand) {
    Generator *g = call->g;
    Instruction *in = sfi_emit_from(g, op, operand);
    in->b = g->places.count + 1;
    in->c = call->node->id;
    RoutinePlace place = {g->code.count - 1, call->node->at, (uint16_t)call->mark.temporaries,
                          (uint16_t)call->mark.registers, op == OP_CALL_STATE};
    if (!APPEND(g->allocator, g->places, place)) sfi_generator_no_memory(g);
}

static Operand emit_wait(const BuiltinCall *call) {
    emit_place(call, OP_WAIT, number_at(call, 0));
    return sfi_constant(TYPE_NOTHING, 0, call->node->at);
}

static Operand emit_call_state(const BuiltinCall *call) {
    emit_place(call, OP_CALL_STATE, payload_of(call));
    return result_of(call, TYPE_ANY);
}

const Builtin sfi_builtins[] = {{"min", 1, ANY_NUMBER, IN_MATH, OP_MIN, emit_fold},
                                {"max", 1, ANY_NUMBER, IN_MATH, OP_MAX, emit_fold},
                                {"abs", 1, 1, IN_MATH, OP_ABS, emit_unary},
                                {"floor", 1, 1, IN_MATH, OP_FLOOR, emit_unary},
                                {"ceil", 1, 1, IN_MATH, OP_CEIL, emit_unary},
                                {"sqrt", 1, 1, IN_MATH, OP_SQRT, emit_unary},
                                {"sin", 1, 1, IN_MATH, OP_SIN, emit_unary},
                                {"cos", 1, 1, IN_MATH, OP_COS, emit_unary},
                                {"tan", 1, 1, IN_MATH, OP_TAN, emit_unary},
                                {"exp", 1, 1, IN_MATH, OP_EXP, emit_unary},
                                {"log", 1, 1, IN_MATH, OP_LOG, emit_unary},
                                {"sign", 1, 1, IN_MATH, OP_SIGN, emit_unary},
                                {"round", 1, 1, IN_MATH, OP_ROUND, emit_unary},
                                {"atan", 1, 2, IN_MATH, 0, emit_atan},
                                {"clamp", 3, 3, 0, 0, emit_clamp},
                                {"lerp", 3, 3, IN_MATH, 0, emit_lerp},
                                {"random", 0, 2, IN_MATH | DRAWS, 0, emit_random},
                                {"tonumber", 1, 2, 0, 0, emit_tonumber},
                                {"active", 1, 1, TAKES_NAME, USE_ACTIVE, emit_active},
                                {"since", 1, 1, TAKES_NAME, USE_SINCE, emit_since},
                                {"send", 1, 2, IS_REQUEST | TAKES_NAME, USE_SEND, emit_request},
                                {"go", 1, 2, IS_REQUEST | TAKES_NAME, USE_GO, emit_request},
                                {"push", 1, 2, IS_REQUEST | TAKES_NAME, USE_PUSH, emit_request},
                                {"pop", 0, 1, IS_REQUEST, USE_POP, emit_request},
                                {"halt", 0, 0, IS_REQUEST, USE_HALT, emit_request},
                                {"wait", 0, 1, ENDS_STRETCH, 0, emit_wait},
                                {"call", 1, 2, ENDS_STRETCH | TAKES_NAME, USE_PUSH, emit_call_state},
                                {"visits", 1, 1, IN_SCENARIOS | TAKES_NAME, USE_VISITS, emit_visits},
                                {"intrandom", 2, 2, IN_SCENARIOS | DRAWS, 0, emit_random}, /* KAG's */
                                {"Math.pow", 2, 2, IN_SCENARIOS, OP_POWER, emit_fold},
                                {"Math.atan2", 2, 2, IN_SCENARIOS, OP_ATAN, emit_fold},
                                {NULL, 0, 0, 0, 0, NULL}};

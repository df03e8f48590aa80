/* Generates calls to the built-in functions. Each has been given a number of arguments that it takes. */
#include "builtins.h"

static Op op_of(const Node *call) { return (Op)sfi_builtins[call->which].detail; }

/* Generates `*argument` as a number, and moves on to the next. */
static Operand next_number(Generator *g, Node **argument) {
    Node *node = *argument;
    *argument = sfi_next_sibling(node);
    return sfi_as_number(g, sfi_generate_value(g, node));
}

/* ---- Maths ---- */

static Operand generate_unary(Generator *g, Node *call) {
    Mark mark = g->top;
    Node *argument = sfi_first_child(call);
    Operand value = next_number(g, &argument);
    return sfi_emit_operator(g, mark, op_of(call), value, value);
}

/* Applies the operator from left to right. */
static Operand generate_fold(Generator *g, Node *call) {
    Mark mark = g->top;
    Node *argument = sfi_first_child(call);
    Operand result = next_number(g, &argument);
    while (argument) result = sfi_emit_operator(g, mark, op_of(call), result, next_number(g, &argument));
    return result;
}

static Operand generate_clamp(Generator *g, Node *call) {
    Mark mark = g->top;
    Node *argument = sfi_first_child(call);
    Operand result = next_number(g, &argument);
    while (argument) {
        Op op = argument->to_next ? OP_MAX : OP_MIN;
        result = sfi_emit_operator(g, mark, op, result, next_number(g, &argument));
    }
    return result;
}

static Operand generate_atan(Generator *g, Node *call) {
    Mark mark = g->top;
    Node *argument = sfi_first_child(call);
    Operand y = next_number(g, &argument);
    return sfi_emit_operator(g, mark, OP_ATAN, y,
                             argument ? next_number(g, &argument) : sfi_constant(SFSM_NUMBER, 1, 0));
}

/* An instruction has room for one constant, so the first two arguments go in cells. */
static Operand generate_lerp(Generator *g, Node *call) {
    Mark mark = g->top;
    Node *argument = sfi_first_child(call);
    Operand from = sfi_in_cell(g, next_number(g, &argument));
    Operand to = sfi_in_cell(g, next_number(g, &argument));
    Operand share = next_number(g, &argument);
    Instruction *in = sfi_emit_from(g, OP_LERP, from);
    in->b = to.index;
    in->c = share.index;
    in->constant = share.constant;
    in->flags &= (uint8_t) ~((to.uniform ? 0 : UNIFORM_B) | (share.uniform ? 0 : UNIFORM_C));
    return sfi_emit_result(g, mark, SFSM_NUMBER, call->at);
}

/* ---- Random numbers, and reading numbers from text ---- */

static bool is_whole_constant(Operand operand) {
    double number = operand.constant.number;
    return operand.where == IN_CONSTANT && number == floor(number) && fabs(number) <= 0x1p52;
}

static NO_INLINE void emit_random_between(Generator *g, Operand low, Operand high, uint32_t at) {
    bool known = is_whole_constant(low) && is_whole_constant(high);
    double span = high.constant.number - low.constant.number;
    if (known && span < 0) sfi_mistake(g, SFSM_INVALID, high.at, "the interval of 'random' is empty");
    if (!known) sfi_leave_columns(g, "calls 'random' with bounds that are not constant, which can fail");
    Instruction *in = sfi_emit_from(g, known ? OP_RANDOM_UP_TO : OP_RANDOM_BETWEEN, sfi_in_cell(g, low));
    in->b = high.index;
    in->constant.number = known ? span : high.constant.number;
    in->at = at;
}

static Operand generate_random(Generator *g, Node *call) {
    Mark mark = g->top;
    Node *argument = sfi_first_child(call);
    if (argument) {
        Operand low = argument->to_next ? next_number(g, &argument) : sfi_constant(SFSM_NUMBER, 1, call->at);
        emit_random_between(g, low, next_number(g, &argument), call->at);
    } else {
        sfi_emit(g, OP_RANDOM, call->at);
    }
    return sfi_emit_result(g, mark, SFSM_NUMBER, call->at);
}

static Operand generate_tonumber(Generator *g, Node *call) {
    Mark mark = g->top;
    Node *first = sfi_first_child(call), *base_node = sfi_next_sibling(first);
    Operand value = sfi_generate_value(g, first);
    if (!base_node && value.type == SFSM_NUMBER) return value;
    value = sfi_in_register(g, value);
    Operand base = base_node ? next_number(g, &base_node) : sfi_constant(SFSM_NUMBER, 10, 0);
    Instruction *in = sfi_emit_from(g, OP_PARSE, value);
    in->b = base.index;
    in->c = first->to_next != 0;
    in->constant = base.constant;
    in->at = call->at;
    return sfi_emit_result(g, mark, TYPE_ANY, call->at);
}

/* ---- Questions about the machine ---- */

static Operand generate_active(Generator *g, Node *call) {
    Instruction *in = sfi_emit(g, OP_ACTIVE, call->at);
    in->c = call->id;
    in->flags |= UNIFORM_RESULT;
    Operand result = sfi_emit_result(g, g->top, SFSM_BOOLEAN, call->at);
    result.uniform = true;
    return result;
}

static Operand generate_since(Generator *g, Node *call) {
    if (g->scope->since_cell)
        return sfi_cell_operand(SFSM_NUMBER, g->scope->since_cell(g->scope, call->id), false, call->at);
    sfi_mistake(g, SFSM_INVALID, call->at, "'since' cannot be used here");
    return sfi_constant(SFSM_NUMBER, 0, call->at);
}

static Operand generate_visits(Generator *g, Node *call) { return sfi_read_variable(g, call->id, call->at); }

/* ---- Requests, and the ends of a routine's stretches ---- */

/* The value that goes with a request, in a register. */
static Operand generate_payload(Generator *g, Node *call) {
    Node *node = sfi_first_child(call);
    if (sfi_builtins[call->which].traits & TAKES_NAME) node = sfi_next_sibling(node);
    return sfi_in_register(g, node ? sfi_generate_value(g, node) : sfi_constant(SFSM_NIL, 0, call->at));
}

static Operand generate_request(Generator *g, Node *call) {
    static const sfsm_verb verbs[] = {[USE_GO] = SFSM_GO,
                                      [USE_PUSH] = SFSM_PUSH,
                                      [USE_POP] = SFSM_POP,
                                      [USE_SEND] = SFSM_SEND,
                                      [USE_HALT] = SFSM_STAY};
    const Builtin *builtin = &sfi_builtins[call->which];
    sfi_leave_columns(g, "makes a request");
    Instruction *in = sfi_emit_from(g, OP_REQUEST, generate_payload(g, call));
    in->b = verbs[builtin->detail];
    in->c = call->id;
    in->constant.text = builtin->traits & TAKES_NAME ? sfi_first_child(call)->constant.text : NULL;
    return sfi_constant(TYPE_NOTHING, 0, call->at);
}

/* What was taken before `mark` is still needed afterwards, so the routine keeps it while it stands here. */
static void emit_place(Generator *g, Mark mark, Op op, Node *call, Operand operand) {
    Instruction *in = sfi_emit_from(g, op, operand);
    in->b = g->places.count + 1;
    in->c = call->id;
    RoutinePlace place = {g->code.count - 1, call->at, (uint16_t)mark.temporaries, (uint16_t)mark.registers,
                          op == OP_CALL_STATE};
    if (!APPEND(g->allocator, g->places, place)) sfi_generator_no_memory(g);
}

static Operand generate_wait(Generator *g, Node *call) {
    Mark mark = g->top;
    Node *seconds = sfi_first_child(call);
    emit_place(g, mark, OP_WAIT, call, seconds ? next_number(g, &seconds) : sfi_constant(SFSM_NUMBER, 0, call->at));
    return sfi_constant(TYPE_NOTHING, 0, call->at);
}

static Operand generate_call_state(Generator *g, Node *call) {
    Mark mark = g->top;
    emit_place(g, mark, OP_CALL_STATE, call, generate_payload(g, call));
    return sfi_emit_result(g, mark, TYPE_ANY, call->at);
}

const Builtin sfi_builtins[] = {{"min", 1, ANY_NUMBER, IN_MATH, OP_MIN, generate_fold},
                                {"max", 1, ANY_NUMBER, IN_MATH, OP_MAX, generate_fold},
                                {"abs", 1, 1, IN_MATH, OP_ABS, generate_unary},
                                {"floor", 1, 1, IN_MATH, OP_FLOOR, generate_unary},
                                {"ceil", 1, 1, IN_MATH, OP_CEIL, generate_unary},
                                {"sqrt", 1, 1, IN_MATH, OP_SQRT, generate_unary},
                                {"sin", 1, 1, IN_MATH, OP_SIN, generate_unary},
                                {"cos", 1, 1, IN_MATH, OP_COS, generate_unary},
                                {"tan", 1, 1, IN_MATH, OP_TAN, generate_unary},
                                {"exp", 1, 1, IN_MATH, OP_EXP, generate_unary},
                                {"log", 1, 1, IN_MATH, OP_LOG, generate_unary},
                                {"sign", 1, 1, IN_MATH, OP_SIGN, generate_unary},
                                {"round", 1, 1, IN_MATH, OP_ROUND, generate_unary},
                                {"atan", 1, 2, IN_MATH, 0, generate_atan},
                                {"clamp", 3, 3, 0, 0, generate_clamp},
                                {"lerp", 3, 3, IN_MATH, 0, generate_lerp},
                                {"random", 0, 2, IN_MATH | DRAWS, 0, generate_random},
                                {"tonumber", 1, 2, 0, 0, generate_tonumber},
                                {"active", 1, 1, TAKES_NAME, USE_ACTIVE, generate_active},
                                {"since", 1, 1, TAKES_NAME, USE_SINCE, generate_since},
                                {"send", 1, 2, IS_REQUEST | TAKES_NAME, USE_SEND, generate_request},
                                {"go", 1, 2, IS_REQUEST | TAKES_NAME, USE_GO, generate_request},
                                {"push", 1, 2, IS_REQUEST | TAKES_NAME, USE_PUSH, generate_request},
                                {"pop", 0, 1, IS_REQUEST, USE_POP, generate_request},
                                {"halt", 0, 0, IS_REQUEST, USE_HALT, generate_request},
                                {"wait", 0, 1, ENDS_STRETCH, 0, generate_wait},
                                {"call", 1, 2, ENDS_STRETCH | TAKES_NAME, USE_PUSH, generate_call_state},
                                {"visits", 1, 1, IN_SCENARIOS | TAKES_NAME, USE_VISITS, generate_visits},
                                {"intrandom", 2, 2, IN_SCENARIOS | DRAWS, 0, generate_random}, /* KAG's */
                                {"Math.pow", 2, 2, IN_SCENARIOS, OP_POWER, generate_fold},
                                {"Math.atan2", 2, 2, IN_SCENARIOS, OP_ATAN, generate_fold},
                                {NULL, 0, 0, 0, 0, NULL}};

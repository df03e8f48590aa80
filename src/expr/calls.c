/* Parses calls: the built-in functions, the requests, and the host's functions. */
#include "parse.h"

typedef struct Builtin Builtin;

/* A call whose arguments are being read. */
typedef struct Call {
    Compiler *c;
    const Builtin *builtin;
    Token name;
    Mark mark;
    bool bare; /* as in send "hit" */
    uint32_t count;
} Call;

struct Builtin {
    const char *name;
    Operand (*parse)(Call *call);
    int detail; /* an operator or a UseKind */
    bool in_math;
};

static bool has_argument(const Call *call) {
    int next = call->c->lexer.token.kind;
    if (call->bare) return call->count == 0;
    return call->count ? next == ',' : next != ')' && next != TOKEN_END_OF_TEXT;
}

static void wrong_count(Call *call, const char *how) {
    Lexer *lexer = &call->c->lexer;
    sfi_syntax_error(lexer, lexer->token.at, "too %s arguments for '%.*s'", how, (int)call->name.length,
                     lexer->source + call->name.at);
}

static Operand argument(Call *call) {
    Compiler *c = call->c;
    if (!has_argument(call)) wrong_count(call, "few");
    if (call->count++) sfi_lex(&c->lexer);
    if (!call->bare) return sfi_parse_expression(c);
    Operand text = sfi_text_operand(c, c->lexer.text.items, c->lexer.text.count, c->lexer.token.at);
    sfi_lex(&c->lexer);
    return text;
}

static Operand number_argument(Call *call) { return sfi_as_number(call->c, argument(call)); }

static Operand operate(Call *call, int op, Operand a, const Operand *b) {
    return sfi_emit_operator(call->c, call->mark, (Op)op, SFSM_NUMBER, a, b);
}

static Operand parse_unary(Call *call) { return operate(call, call->builtin->detail, number_argument(call), NULL); }

static Operand parse_extreme(Call *call) {
    Operand result = number_argument(call);
    while (has_argument(call)) {
        Operand next = number_argument(call);
        result = operate(call, call->builtin->detail, result, &next);
    }
    return result;
}

static Operand parse_clamp(Call *call) {
    Operand value = number_argument(call), low = number_argument(call);
    value = operate(call, OP_MAX, value, &low);
    Operand high = number_argument(call);
    return operate(call, OP_MIN, value, &high);
}

static Operand parse_atan(Call *call) {
    Operand y = number_argument(call);
    Operand x = has_argument(call) ? number_argument(call) : sfi_constant(SFSM_NUMBER, 1, y.at);
    return operate(call, OP_ATAN, y, &x);
}

static Operand finish(Call *call, Instruction *in, int type) {
    call->c->top = call->mark;
    Operand result = sfi_fresh(call->c, type, call->name.at);
    in->to = result.place.index;
    in->at = call->name.at;
    return result;
}

/* An instruction has room for one constant, so the first two arguments go in cells. */
static Operand parse_lerp(Call *call) {
    Operand from = sfi_in_cell(call->c, number_argument(call)), to = sfi_in_cell(call->c, number_argument(call));
    Operand share = number_argument(call);
    Instruction *in = sfi_emit_from(call->c, OP_LERP, from);
    in->b = to.place.index;
    in->c = share.place.index;
    in->constant = share.place.constant;
    in->flags &= (uint8_t) ~((to.place.uniform ? 0 : UNIFORM_B) | (share.place.uniform ? 0 : UNIFORM_C));
    return finish(call, in, SFSM_NUMBER);
}

static bool is_whole(Operand constant) {
    double number = constant.place.constant.number;
    return number == floor(number) && fabs(number) <= 0x1p52;
}

static Operand parse_random(Call *call) {
    Compiler *c = call->c;
    c->program.random = true;
    if (c->kind == SOURCE_DELAY)
        sfi_syntax_error(&c->lexer, call->name.at,
                         "'after' is tested every frame, so it cannot use 'random'; pick the time in 'enter'");
    if (!has_argument(call)) return finish(call, sfi_emit(c, OP_RANDOM, 0), SFSM_NUMBER);
    Operand low = sfi_constant(SFSM_NUMBER, 1, call->name.at), high = number_argument(call);
    if (has_argument(call)) {
        low = high;
        high = number_argument(call);
    }
    bool known = low.place.where == IN_CONSTANT && high.place.where == IN_CONSTANT && is_whole(low) && is_whole(high);
    double span = high.place.constant.number - low.place.constant.number;
    if (known && span < 0) sfi_syntax_error(&c->lexer, high.at, "the interval of 'random' is empty");
    if (!known) sfi_leave_columns(c, "calls 'random' with bounds that are not constant, which can fail");
    Instruction *in = sfi_emit_from(c, known ? OP_RANDOM_UP_TO : OP_RANDOM_BETWEEN, sfi_in_cell(c, low));
    in->b = high.place.index;
    in->constant.number = known ? span : high.place.constant.number;
    return finish(call, in, SFSM_NUMBER);
}

static Operand parse_tonumber(Call *call) {
    Compiler *c = call->c;
    Operand value = argument(call);
    bool based = has_argument(call);
    if (!based && value.type == SFSM_NUMBER) return value;
    value = sfi_in_register(c, value);
    Operand base = based ? number_argument(call) : sfi_constant(SFSM_NUMBER, 10, 0);
    Instruction *in = sfi_emit_from(c, OP_PARSE, value);
    in->b = base.place.index;
    in->c = based;
    in->constant = base.place.constant;
    return finish(call, in, TYPE_ANY);
}

static sfsm_id named_argument(Call *call, const char **name) {
    Compiler *c = call->c;
    UseKind use = (UseKind)call->builtin->detail;
    Operand text = argument(call);
    sfsm_id id = SFSM_NONE;
    *name = text.place.constant.text;
    if (text.type != SFSM_TEXT || text.place.where != IN_CONSTANT)
        sfi_syntax_error(&c->lexer, text.at, "'%s' takes a name in quotes, so that it can be checked",
                         call->builtin->name);
    else if (!c->lexer.failed && c->scope->resolve(c->scope, use, *name, &id, c->lexer.error) != SFSM_OK)
        sfi_lexer_stop(&c->lexer, text.at);
    return id;
}

static Operand parse_active(Call *call) {
    const char *name;
    sfsm_id state = named_argument(call, &name);
    sfi_note_use(call->c, USE_ACTIVE, state);
    Instruction *in = sfi_emit(call->c, OP_ACTIVE, 0);
    in->c = state;
    in->flags |= UNIFORM_RESULT;
    Operand result = finish(call, in, SFSM_BOOLEAN);
    result.place.uniform = true;
    return result;
}

static Operand parse_request(Call *call) {
    static const sfsm_verb verbs[] = {[USE_GO] = SFSM_GO,
                                      [USE_PUSH] = SFSM_PUSH,
                                      [USE_POP] = SFSM_POP,
                                      [USE_SEND] = SFSM_SEND,
                                      [USE_HALT] = SFSM_STAY};
    Compiler *c = call->c;
    UseKind use = (UseKind)call->builtin->detail;
    if (c->kind != SOURCE_STATEMENTS)
        sfi_syntax_error(&c->lexer, call->name.at, "a condition cannot make the request '%s'", call->builtin->name);
    sfi_leave_columns(c, "makes a request");
    const char *name = NULL;
    sfsm_id id = use == USE_POP || use == USE_HALT ? SFSM_NONE : named_argument(call, &name);
    sfi_note_use(c, use, id);
    Operand value = use != USE_HALT && has_argument(call) ? argument(call) : sfi_constant(SFSM_NIL, 0, 0);
    Instruction *in = sfi_emit_from(c, OP_REQUEST, sfi_in_register(c, value));
    in->b = verbs[use];
    in->c = id;
    in->constant.text = name;
    return sfi_constant(TYPE_NOTHING, 0, call->name.at);
}

static const Builtin builtins[] = {{"min", parse_extreme, OP_MIN, true},
                                   {"max", parse_extreme, OP_MAX, true},
                                   {"abs", parse_unary, OP_ABS, true},
                                   {"floor", parse_unary, OP_FLOOR, true},
                                   {"ceil", parse_unary, OP_CEIL, true},
                                   {"sqrt", parse_unary, OP_SQRT, true},
                                   {"sin", parse_unary, OP_SIN, true},
                                   {"cos", parse_unary, OP_COS, true},
                                   {"tan", parse_unary, OP_TAN, true},
                                   {"exp", parse_unary, OP_EXP, true},
                                   {"log", parse_unary, OP_LOG, true},
                                   {"sign", parse_unary, OP_SIGN, true},
                                   {"round", parse_unary, OP_ROUND, true},
                                   {"lerp", parse_lerp, 0, true},
                                   {"atan", parse_atan, 0, true},
                                   {"random", parse_random, 0, true},
                                   {"clamp", parse_clamp, 0, false},
                                   {"tonumber", parse_tonumber, 0, false},
                                   {"active", parse_active, USE_ACTIVE, false},
                                   {"send", parse_request, USE_SEND, false},
                                   {"go", parse_request, USE_GO, false},
                                   {"push", parse_request, USE_PUSH, false},
                                   {"pop", parse_request, USE_POP, false},
                                   {"halt", parse_request, USE_HALT, false}};

bool sfi_is_reserved_function(const char *name) {
    for (size_t i = 0; i < COUNT_OF(builtins); i++)
        if (!builtins[i].in_math && strcmp(name, builtins[i].name) == 0) return true;
    return sfi_word_kind(name, strlen(name)) != TOKEN_NAME;
}

bool sfi_read_signature(Function *function) {
    const char *signature = function->host.signature;
    function->gives = 'v';
    if (!signature) return true;
    function->takes = signature;
    function->count = (uint32_t)strspn(signature, "nbsv");
    const char *rest = signature + function->count;
    if (strncmp(rest, "->", 2) != 0) return false;
    function->gives = rest[2];
    return !rest[2] || (strchr("nbsv", rest[2]) && !rest[3]);
}

static int type_of_letter(char letter) {
    return letter == 'n' ? SFSM_NUMBER : letter == 'b' ? SFSM_BOOLEAN : letter == 's' ? SFSM_TEXT : TYPE_ANY;
}

/* The arguments go in consecutive registers, where the function reads them. */
static Operand parse_host_call(Call *call, sfsm_id id) {
    Compiler *c = call->c;
    const Function *function = &c->scope->functions[id - 1];
    sfi_note_use(c, USE_CALL, id);
    sfi_leave_columns(c, "calls a function");
    while (function->takes ? call->count < function->count && !c->lexer.failed : has_argument(call)) {
        int type = function->takes ? type_of_letter(function->takes[call->count]) : TYPE_ANY;
        Mark mark = c->top;
        Operand value = sfi_as_type(c, argument(call), type);
        c->top = mark;
        Operand slot = sfi_fresh(c, TYPE_ANY, value.at);
        if (value.place.where != IN_REGISTER || value.place.index != slot.place.index) sfi_emit_move(c, slot, value);
    }
    Instruction *in = sfi_emit(c, OP_CALL, 0);
    in->a = FIRST_FREE_REGISTER + call->mark.registers;
    in->b = call->count;
    in->c = id;
    Operand result = finish(call, in, TYPE_ANY);
    if (!function->gives) return sfi_constant(TYPE_NOTHING, 0, result.at);
    return sfi_as_type(c, result, type_of_letter(function->gives));
}

static void no_such_function(Compiler *c, Token name, bool in_math) {
    if (c->lexer.failed) return;
    Nearest nearest = {.name = c->lexer.source + name.at, .length = name.length};
    if (!in_math) sfi_nearest_offer_all(&nearest, c->scope->function_names);
    for (size_t i = 0; i < COUNT_OF(builtins); i++)
        if (builtins[i].in_math || !in_math) sfi_nearest_offer(&nearest, builtins[i].name);
    sfi_unknown_name(c->lexer.error, "function", &nearest);
    sfi_lexer_stop(&c->lexer, name.at);
}

Operand sfi_parse_call(Compiler *c, Token name, bool in_math) {
    Call call = {c, NULL, name, c->top, c->lexer.token.kind == TOKEN_TEXT, 0};
    for (size_t i = 0; i < COUNT_OF(builtins); i++)
        if (sfi_token_is(c, name, builtins[i].name) && (builtins[i].in_math || !in_math)) call.builtin = &builtins[i];
    sfsm_id id = in_math ? SFSM_NONE : sfi_names_find(c->scope->function_names, c->lexer.source + name.at, name.length);
    if (id) call.builtin = NULL;
    if (!call.builtin && !id) {
        no_such_function(c, name, in_math);
        return sfi_constant(SFSM_NIL, 0, name.at);
    }
    if (!call.bare) sfi_expect(c, '(', "'('");
    Operand result = call.builtin ? call.builtin->parse(&call) : parse_host_call(&call, id);
    if (has_argument(&call)) wrong_count(&call, "many");
    if (!call.bare) sfi_expect(c, ')', "')'");
    result.at = name.at;
    return result;
}

/* Parses expressions, with Lua's precedence. */
#include "parse.h"

bool sfi_accept(Compiler *c, int kind) {
    if (c->lexer.token.kind != kind) return false;
    sfi_lex(&c->lexer);
    return true;
}

void sfi_unexpected(Compiler *c, const char *wanted) {
    Token token = c->lexer.token;
    const char *text = c->lexer.source + token.at;
    int length = token.length < 40 ? (int)token.length : 40;
    if (token.kind == TOKEN_END_OF_TEXT)
        sfi_syntax_error(&c->lexer, token.at, "expected %s, got the end", wanted);
    else if (token.kind == TOKEN_LEFT_OUT)
        sfi_syntax_error(&c->lexer, token.at, "strings have no '%.*s'; use a function", length, text);
    else if (token.kind < ' ' || token.kind == 0x7F)
        sfi_syntax_error(&c->lexer, token.at, "expected %s, got a control character", wanted);
    else
        sfi_syntax_error(&c->lexer, token.at, "expected %s, got '%.*s'", wanted, length, text);
}

void sfi_expect(Compiler *c, int kind, const char *spelling) {
    if (!sfi_accept(c, kind)) sfi_unexpected(c, spelling);
}

bool sfi_token_is(const Compiler *c, Token token, const char *word) {
    return strlen(word) == token.length && memcmp(c->lexer.source + token.at, word, token.length) == 0;
}

/* Counts one level of nesting, which the caller uncounts. */
static void descend(Compiler *c) {
    if (++c->nesting > SFSM_MAX_NESTING) sfi_past_limit(c, c->lexer.token.at, "levels of nesting", SFSM_MAX_NESTING);
}

static const char *const special_names[] = {"dt", "time", "event", "data"};

bool sfi_is_reserved_variable(const char *name) {
    for (size_t i = 0; i < COUNT_OF(special_names); i++)
        if (strcmp(name, special_names[i]) == 0) return true;
    return strcmp(name, "math") == 0 || sfi_word_kind(name, strlen(name)) != TOKEN_NAME;
}

static sfsm_id find_variable(const Compiler *c, Token name) {
    return sfi_names_find(c->scope->variable_names, c->lexer.source + name.at, name.length);
}

static const Local *find_local(const Compiler *c, Token name) {
    for (uint32_t i = c->locals.count; i--;) {
        const Local *local = &c->locals.items[i];
        if (local->name.length == name.length &&
            memcmp(c->lexer.source + local->name.at, c->lexer.source + name.at, name.length) == 0)
            return local;
    }
    return NULL;
}

static bool is_special(const Compiler *c, Token name) {
    for (size_t i = 0; i < COUNT_OF(special_names); i++)
        if (sfi_token_is(c, name, special_names[i])) return true;
    return c->scope->has_mp && sfi_token_is(c, name, "mp");
}

Token sfi_parse_name(Compiler *c) {
    Token name = c->lexer.token;
    sfi_expect(c, TOKEN_NAME, "a name");
    if (c->lexer.token.kind != '.' || find_local(c, name) || find_variable(c, name) || is_special(c, name) ||
        sfi_token_is(c, name, "math"))
        return name;
    sfi_lex(&c->lexer);
    if (c->lexer.token.kind == TOKEN_NAME) name.length = c->lexer.token.at + c->lexer.token.length - name.at;
    sfi_expect(c, TOKEN_NAME, "a name");
    return name;
}

static Operand no_such_variable(Compiler *c, Token name) {
    if (c->lexer.failed) return sfi_constant(SFSM_NIL, 0, name.at);
    Nearest nearest = {.name = c->lexer.source + name.at, .length = name.length};
    sfi_nearest_offer_all(&nearest, c->scope->variable_names);
    for (size_t i = 0; i < COUNT_OF(special_names); i++) sfi_nearest_offer(&nearest, special_names[i]);
    sfi_unknown_name(c->lexer.error, "variable", &nearest);
    sfi_lexer_stop(&c->lexer, name.at);
    return sfi_constant(SFSM_NIL, 0, name.at);
}

static Operand cell_operand(int type, uint32_t cell, bool uniform, uint32_t at) {
    return (Operand){.type = type, .place = {IN_CELL, uniform, cell, {0}}, .at = at};
}

static Operand local_or_variable(Compiler *c, Token name, UseKind use) {
    const Local *local = find_local(c, name);
    if (local) return (Operand){.type = local->value.type, .place = local->value.place, .at = name.at};
    sfsm_id id = find_variable(c, name);
    if (!id) return no_such_variable(c, name);
    const Variable *variable = &c->scope->variables[id - 1];
    sfi_note_use(c, use, id);
    Operand cell = cell_operand(variable->type, variable->cell, variable->shared, name.at);
    if (use != USE_READ || !c->calls_host) return cell;
    Operand copy = sfi_fresh(c, cell.type, name.at);
    sfi_emit_move(c, copy, cell);
    return copy;
}

Operand sfi_assignable(Compiler *c, Token name) {
    bool special = !find_local(c, name) && is_special(c, name);
    Operand target = special ? sfi_constant(SFSM_NIL, 0, name.at) : local_or_variable(c, name, USE_WRITE);
    if (!target.place.uniform) return target;
    sfi_syntax_error(&c->lexer, name.at,
                     special ? "strings only read '%.*s'" : "'%.*s' is shared, so strings only read it",
                     (int)name.length, c->lexer.source + name.at);
    return sfi_constant(SFSM_NIL, 0, name.at);
}

static Operand read_name(Compiler *c, Token name) {
    if (find_local(c, name) || !is_special(c, name)) return local_or_variable(c, name, USE_READ);
    if (sfi_token_is(c, name, "dt")) return cell_operand(SFSM_NUMBER, DT_CELL, true, name.at);
    if (sfi_token_is(c, name, "time")) {
        c->program.reads_time = true;
        if (!c->scope->time_cell) return sfi_constant(SFSM_NUMBER, 0, name.at);
        return cell_operand(SFSM_NUMBER, c->scope->time_cell, false, name.at);
    }
    bool event = !sfi_token_is(c, name, "data");
    sfi_leave_columns(c, event ? "reads 'event'" : "reads 'data'");
    return (Operand){
        .type = TYPE_ANY, .place = {IN_REGISTER, false, event ? EVENT_REGISTER : DATA_REGISTER, {0}}, .at = name.at};
}

static Operand parse_math(Compiler *c, uint32_t at) {
    sfi_expect(c, '.', "'.'");
    Token name = c->lexer.token;
    sfi_expect(c, TOKEN_NAME, "a name");
    if (sfi_token_is(c, name, "pi")) return sfi_constant(SFSM_NUMBER, 3.141592653589793, at);
    if (sfi_token_is(c, name, "huge")) return sfi_constant(SFSM_NUMBER, HUGE_VAL, at);
    return sfi_parse_call(c, name, true);
}

static Operand parse_fields(Compiler *c, Mark mark, Operand from) {
    while (c->lexer.token.kind == '.' || c->lexer.token.kind == '[') {
        if (from.type != TYPE_ANY)
            sfi_syntax_error(&c->lexer, c->lexer.token.at, "%s has no fields", sfi_operand_type_name(&from));
        Operand key;
        if (sfi_accept(c, '.')) {
            Token name = c->lexer.token;
            sfi_expect(c, TOKEN_NAME, "a field's name");
            key = sfi_text_operand(c, c->lexer.source + name.at, name.length, name.at);
        } else {
            sfi_lex(&c->lexer);
            key = sfi_in_register(c, sfi_parse_expression(c));
            sfi_expect(c, ']', "']'");
        }
        c->top = mark;
        Operand field = sfi_fresh(c, TYPE_ANY, from.at);
        Instruction *in = sfi_emit_from(c, key.place.where == IN_CONSTANT ? OP_FIELD : OP_INDEX, from);
        in->to = field.place.index;
        in->b = key.place.index;
        in->constant = key.place.constant;
        from = field;
    }
    return from;
}

Operand sfi_parse_after_name(Compiler *c, Token name) {
    Mark mark = c->top;
    if (sfi_token_is(c, name, "math") && !find_local(c, name)) return parse_math(c, name.at);
    int next = c->lexer.token.kind;
    return parse_fields(c, mark,
                        next == '(' || next == TOKEN_TEXT ? sfi_parse_call(c, name, false) : read_name(c, name));
}

static Operand parse_simple(Compiler *c) {
    Token token = c->lexer.token;
    Mark mark = c->top;
    Operand result = sfi_constant(SFSM_NIL, 0, token.at);
    switch (token.kind) {
    case TOKEN_NAME: return sfi_parse_after_name(c, sfi_parse_name(c));
    case '(':
        sfi_lex(&c->lexer);
        result = sfi_parse_expression(c);
        sfi_expect(c, ')', "')'");
        return parse_fields(c, mark, result);
    case TOKEN_NUMBER: result = sfi_constant(SFSM_NUMBER, token.number, token.at); break;
    case TOKEN_TEXT: result = sfi_text_operand(c, c->lexer.text.items, c->lexer.text.count, token.at); break;
    case TOKEN_TRUE:
    case TOKEN_FALSE: result = sfi_constant(SFSM_BOOLEAN, token.kind == TOKEN_TRUE, token.at); break;
    case TOKEN_NIL: break;
    default: sfi_unexpected(c, "a value");
    }
    sfi_lex(&c->lexer);
    return result;
}

typedef struct Operator {
    int token, left, right; /* how tightly it binds on each side */
    Op op;
} Operator;

enum { UNARY_PRIORITY = 12 };

static const Operator *operator_of(int token) {
    static const Operator operators[] = {{TOKEN_OR, 1, 1, OP_OR},
                                         {TOKEN_AND, 2, 2, OP_AND},
                                         {'<', 3, 3, OP_LESS},
                                         {'>', 3, 3, OP_LESS},
                                         {TOKEN_AT_MOST, 3, 3, OP_AT_MOST},
                                         {TOKEN_AT_LEAST, 3, 3, OP_AT_MOST},
                                         {TOKEN_EQUAL, 3, 3, OP_EQUAL},
                                         {TOKEN_DIFFERS, 3, 3, OP_DIFFERS},
                                         {TOKEN_JOIN, 9, 8, OP_JOIN},
                                         {'+', 10, 10, OP_ADD},
                                         {'-', 10, 10, OP_SUB},
                                         {'*', 11, 11, OP_MUL},
                                         {'/', 11, 11, OP_DIV},
                                         {TOKEN_FLOOR_DIV, 11, 11, OP_FLOOR_DIV},
                                         {'%', 11, 11, OP_MODULO},
                                         {'^', 14, 13, OP_POWER}};
    for (size_t i = 0; i < COUNT_OF(operators); i++)
        if (operators[i].token == token) return &operators[i];
    return NULL;
}

static Operand emit_on_registers(Compiler *c, Mark mark, Op op, int type, Operand a, Operand b) {
    a = sfi_in_register(c, a);
    b = sfi_in_register(c, b);
    c->top = mark;
    Operand result = sfi_fresh(c, type, a.at);
    Instruction *in = sfi_emit_from(c, op == OP_JOIN ? op : OP_COMPARE, a);
    in->to = result.place.index;
    in->b = b.place.index;
    in->c = op;
    return result;
}

static bool is_orderable(int type) { return type == SFSM_NUMBER || type == SFSM_TEXT || type == TYPE_ANY; }

static Operand emit_comparison(Compiler *c, Mark mark, Op op, Operand a, Operand b, bool swapped) {
    bool ordering = op == OP_LESS || op == OP_AT_MOST;
    bool mismatched = a.type != b.type && a.type != TYPE_ANY && b.type != TYPE_ANY;
    if (mismatched && !ordering && a.place.where == IN_CONSTANT && b.place.where == IN_CONSTANT)
        return sfi_constant(SFSM_BOOLEAN, op == OP_DIFFERS, a.at);
    if (mismatched || (ordering && !(is_orderable(a.type) && is_orderable(b.type))))
        sfi_syntax_error(&c->lexer, b.at, "cannot compare %s with %s",
                         a.type == TYPE_ANY ? "a value" : sfi_type_name(a.type),
                         b.type == TYPE_ANY ? "a value" : sfi_type_name(b.type));
    Operand first = swapped ? b : a, second = swapped ? a : b;
    first.at = a.at;
    if (a.type == b.type && (a.type == SFSM_NUMBER || a.type == SFSM_BOOLEAN))
        return sfi_emit_operator(c, mark, op, SFSM_BOOLEAN, first, &second);
    return emit_on_registers(c, mark, op, SFSM_BOOLEAN, first, second);
}

Operand sfi_emit_binary(Compiler *c, Mark mark, int token, Operand a, Operand b) {
    Op op = operator_of(token)->op;
    if (op != OP_JOIN && (op < OP_LESS || op > OP_DIFFERS)) {
        a = sfi_as_number(c, a);
        b = sfi_as_number(c, b);
        return sfi_emit_operator(c, mark, op, SFSM_NUMBER, a, &b);
    }
    a = sfi_plain(c, a);
    b = sfi_plain(c, b);
    if (op != OP_JOIN) return emit_comparison(c, mark, op, a, b, token == '>' || token == TOKEN_AT_LEAST);
    const Operand *wrong = !is_orderable(a.type) ? &a : !is_orderable(b.type) ? &b : NULL;
    if (wrong) sfi_syntax_error(&c->lexer, wrong->at, "cannot join %s with '..'", sfi_type_name(wrong->type));
    return emit_on_registers(c, mark, op, SFSM_TEXT, a, b);
}

static Operand parse_above(Compiler *c, int priority);

static bool is_true_constant(Operand constant) {
    return constant.type != SFSM_NIL && (constant.type != SFSM_BOOLEAN || constant.place.constant.number != 0);
}

/* Takes back the `if` at `branch`, when what follows it has no effect and may as well always run. */
static bool drop_branch(Compiler *c, uint32_t branch) {
    if (c->lexer.failed) return false;
    for (uint32_t i = branch + 1; i < c->code.count; i++)
        if (c->code.items[i].op > OP_OR && c->code.items[i].op != OP_ACTIVE) return false;
    Instruction *at = &c->code.items[branch];
    memmove(at, at + 1, (--c->code.count - branch) * sizeof *at);
    c->branches--;
    return true;
}

static Operand with_place(int type, Place place, uint32_t at) {
    return (Operand){.type = type, .place = place, .at = at};
}

/* Ends `(test and number) or (test and number)`, so that chains of choices stay numbers. */
static Operand join_maybes(Compiler *c, uint32_t branch, Operand a, Operand b) {
    Operand result = sfi_fresh(c, SFSM_NUMBER, a.at), test = sfi_fresh(c, SFSM_BOOLEAN, a.at);
    sfi_emit_move(c, result, with_place(SFSM_NUMBER, b.place, b.at));
    sfi_emit_move(c, test, with_place(SFSM_BOOLEAN, b.test, b.at));
    branch = sfi_emit_else(c, branch);
    sfi_emit_move(c, result, with_place(SFSM_NUMBER, a.place, a.at));
    sfi_emit_move(c, test, sfi_constant(SFSM_BOOLEAN, 1, a.at));
    sfi_emit_end_if(c, branch);
    result.type = TYPE_MAYBE_NUMBER;
    result.test = test.place;
    return result;
}

static Operand parse_logic(Compiler *c, Mark mark, const Operator *logic, Operand a) {
    bool is_or = logic->op == OP_OR;
    if (a.type == TYPE_MAYBE_NUMBER && !is_or) a = sfi_plain(c, a);
    /* Not folded, so that `true and 1 or 2` has the types of any other choice. */
    if (a.type == SFSM_BOOLEAN) a = sfi_in_cell(c, a);
    bool constant = a.type != TYPE_MAYBE_NUMBER && a.place.where == IN_CONSTANT;
    Operand test = constant                      ? sfi_constant(SFSM_BOOLEAN, is_true_constant(a), a.at)
                   : a.type == TYPE_MAYBE_NUMBER ? with_place(SFSM_BOOLEAN, a.test, a.at)
                                                 : sfi_as_test(c, a);
    uint32_t branch = sfi_emit_if(c, test, is_or);
    Operand b = parse_above(c, logic->right);

    if (constant) {
        if (!drop_branch(c, branch)) sfi_emit_end_if(c, branch);
        return is_true_constant(a) == is_or ? a : b;
    }
    if (a.type == SFSM_BOOLEAN && b.type == SFSM_BOOLEAN && drop_branch(c, branch))
        return sfi_emit_operator(c, mark, logic->op, SFSM_BOOLEAN, a, &b);
    if (a.type == SFSM_BOOLEAN && b.type == SFSM_NUMBER && !is_or) {
        if (!drop_branch(c, branch)) sfi_emit_end_if(c, branch);
        return (Operand){TYPE_MAYBE_NUMBER, b.place, a.place, a.at};
    }
    if (a.type == TYPE_MAYBE_NUMBER && b.type == TYPE_MAYBE_NUMBER) return join_maybes(c, branch, a, b);

    if (a.type == TYPE_MAYBE_NUMBER) a.type = SFSM_NUMBER;
    b = sfi_plain(c, b);
    c->top = mark;
    Operand result = sfi_fresh(c, a.type == b.type ? a.type : TYPE_ANY, a.at);
    sfi_emit_move(c, result, b);
    branch = sfi_emit_else(c, branch);
    sfi_emit_move(c, result, a);
    sfi_emit_end_if(c, branch);
    return result;
}

static Operand parse_unary(Compiler *c) {
    Token token = c->lexer.token;
    Mark mark = c->top;
    if (!sfi_accept(c, '-') && !sfi_accept(c, TOKEN_NOT)) return parse_simple(c);
    Operand operand = parse_above(c, UNARY_PRIORITY), result;
    if (token.kind == '-')
        result = sfi_emit_operator(c, mark, OP_NEGATE, SFSM_NUMBER, sfi_as_number(c, operand), NULL);
    else if (operand.type <= SFSM_TEXT && operand.place.where == IN_CONSTANT)
        result = sfi_constant(SFSM_BOOLEAN, !is_true_constant(operand), 0);
    else
        result = sfi_emit_operator(c, mark, OP_NOT, SFSM_BOOLEAN, sfi_as_test(c, operand), NULL);
    result.at = token.at;
    return result;
}

static Operand parse_above(Compiler *c, int priority) {
    descend(c);
    Mark mark = c->top;
    Operand left = parse_unary(c);
    for (const Operator *next; (next = operator_of(c->lexer.token.kind)) != NULL && next->left > priority;) {
        sfi_lex(&c->lexer);
        if (next->op == OP_AND || next->op == OP_OR)
            left = parse_logic(c, mark, next, left);
        else
            left = sfi_emit_binary(c, mark, next->token, left, parse_above(c, next->right));
    }
    c->nesting--;
    return left;
}

Operand sfi_parse_expression(Compiler *c) { return parse_above(c, 0); }

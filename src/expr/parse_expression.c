/* Parses expressions, with Lua's precedence. */
#include "javascript.h"
#include "parser.h"

/* The `priority` of an operand is how tightly the operator before it binds: only tighter ones are taken into it. */
enum { UNARY_PRIORITY = 12 };

static void parse_above(Parser *p, int priority);

static void parse_fields(Parser *p, Start start) {
    for (;;) {
        if (sfi_accept(p, '.')) {
            Start key = sfi_start_here(p);
            Token name = p->lexer.token;
            if (name.kind < TOKEN_NAME) sfi_unexpected(p, "a field's name");
            sfi_lex(&p->lexer);
            if (p->lexer.token.kind == '(' && sfi_takes_javascript(p)) {
                sfi_parse_method(p, start, name);
                continue;
            }
            sfi_add_text(p, key, p->lexer.source + name.at, name.length);
        } else if (sfi_accept(p, '[')) {
            (sfi_takes_javascript(p) ? sfi_parse_costly_expression : sfi_parse_expression)(p);
            sfi_expect(p, ']', "']'");
        } else {
            return;
        }
        sfi_add_node(p, NODE_FIELD, start);
    }
}

static void parse_constant(Parser *p) {
    Start start = sfi_start_here(p);
    int kind = p->lexer.token.kind;
    if (kind == TOKEN_TEXT)
        sfi_add_text(p, start, p->lexer.text.items, p->lexer.text.count);
    else if (kind == TOKEN_NUMBER)
        sfi_add_constant(p, start, SFSM_NUMBER, p->lexer.token.number);
    else if (kind == TOKEN_TRUE || kind == TOKEN_FALSE || kind == TOKEN_NIL)
        sfi_add_constant(p, start, kind == TOKEN_NIL ? SFSM_NIL : SFSM_BOOLEAN, kind == TOKEN_TRUE);
    else
        sfi_unexpected(p, "a value");
    sfi_lex(&p->lexer);
    sfi_last_node(p)->end = p->lexer.previous_end;
}

static NO_INLINE void parse_key(Parser *p) {
    Token name = p->lexer.token;
    Start start = sfi_start_here(p);
    if (name.kind >= TOKEN_NAME) {
        sfi_lex(&p->lexer);
        sfi_add_text(p, start, p->lexer.source + name.at, name.length);
    } else {
        parse_constant(p);
    }
    sfi_expect(p, ':', "':'");
}

/* JavaScript's list or object, after its opening bracket. */
static void parse_table(Parser *p, Start start, bool is_list) {
    int closing = is_list ? ']' : '}';
    for (uint32_t index = 0; p->lexer.token.kind != closing; index++) {
        if (is_list)
            sfi_add_constant(p, sfi_start_here(p), SFSM_NUMBER, index);
        else
            parse_key(p);
        sfi_parse_costly_expression(p);
        if (!sfi_accept(p, ',')) break;
    }
    sfi_expect(p, closing, is_list ? "']'" : "'}'");
    sfi_add_node(p, NODE_TABLE, start);
}

void sfi_parse_operand(Parser *p) {
    Start start = sfi_start_here(p);
    if (p->lexer.token.kind == TOKEN_NAME) {
        sfi_parse_name(p);
    } else if (sfi_takes_javascript(p) && (sfi_accept(p, '[') || sfi_accept(p, '{'))) {
        parse_table(p, start, p->lexer.source[start.at] == '[');
    } else if (sfi_accept(p, '(')) {
        sfi_parse_expression(p);
        sfi_expect(p, ')', "')'");
    } else {
        parse_constant(p);
    }
    parse_fields(p, start);
}

bool sfi_parse_assignment(Parser *p, Start start) {
    int sign = p->lexer.token.kind;
    uint8_t which = p->lexer.token.which;
    if (sign != '=' && sign != TOKEN_UPDATE) return false;
    sfi_note_target(p, sfi_last_node(p), sign != '=');
    sfi_lex(&p->lexer);
    (p->expressions > 1 ? sfi_parse_costly_expression : sfi_parse_expression)(p);
    sfi_add_node(p, sign == '=' ? NODE_ASSIGN : NODE_UPDATE, start)->which = which;
    return true;
}

/* `++` or `--`, on the variable that has just been added. */
static void add_step(Parser *p, NodeKind kind, Start start, uint8_t which) {
    sfi_note_target(p, sfi_last_node(p), true);
    sfi_add_constant(p, (Start){start.at, p->nodes.count}, SFSM_NUMBER, 1);
    sfi_add_node(p, kind, start)->which = which;
    p->program.changes_midway = true;
}

static void parse_unary(Parser *p) {
    Start start = sfi_start_here(p);
    int kind = p->lexer.token.kind;
    uint8_t which = p->lexer.token.which;
    char sign = p->lexer.source[start.at];
    if (kind == TOKEN_NOT || (kind == TOKEN_OPERATOR && sign == '-')) {
        sfi_lex(&p->lexer);
        parse_above(p, UNARY_PRIORITY);
        sfi_add_node(p, sign == '-' ? NODE_NEGATE : NODE_NOT, start)->which = sign == '!';
    } else if ((sfi_takes_javascript(p) && sign == '+' && sfi_accept(p, TOKEN_OPERATOR)) ||
               sfi_accept_javascript(p, "typeof")) {
        parse_above(p, UNARY_PRIORITY);
        sfi_add_node(p, NODE_JAVASCRIPT, start)->which = sign == '+' ? JS_NUMBER : JS_TYPEOF;
    } else if (sfi_accept(p, TOKEN_STEP)) {
        sfi_parse_operand(p);
        add_step(p, NODE_UPDATE, start, which);
    } else {
        sfi_parse_operand(p);
        which = p->lexer.token.which;
        if (!p->lexer.token.starts_line && sfi_accept(p, TOKEN_STEP)) add_step(p, NODE_POSTFIX, start, which);
    }
}

/* What binds less tightly than any of Lua's operators: `?:`, and an assignment inside an expression. */
static void parse_javascript_tail(Parser *p, Start start) {
    if (sfi_accept(p, '?')) {
        sfi_parse_costly_expression(p);
        sfi_expect(p, ':', "':'");
        sfi_parse_costly_expression(p);
        sfi_add_node(p, NODE_CHOICE, start);
    } else if (p->program.kind != SOURCE_CONDITION && sfi_parse_assignment(p, start)) {
        p->program.changes_midway |= p->expressions > 1;
    }
}

static void parse_above(Parser *p, int priority) {
    sfi_descend(p, &p->expressions);
    Start start = sfi_start_here(p);
    parse_unary(p);
    while (p->lexer.token.kind == TOKEN_OPERATOR && sfi_operators[p->lexer.token.which].left > priority) {
        uint8_t which = p->lexer.token.which;
        if (sfi_operators[which].spelling[0] == '^' && !p->program.uses_caret) {
            p->program.uses_caret = true;
            p->program.caret_at = p->lexer.token.at;
        }
        sfi_lex(&p->lexer);
        parse_above(p, sfi_operators[which].right);
        sfi_add_node(p, NODE_BINARY, start)->which = which;
    }
    if (priority == 0 && sfi_takes_javascript(p)) parse_javascript_tail(p, start);
    p->expressions--;
}

void sfi_parse_expression(Parser *p) { parse_above(p, 0); }

void sfi_parse_costly_expression(Parser *p) {
    sfi_descend(p, &p->expressions);
    parse_above(p, 0);
    p->expressions--;
}

/* Parses statements: Lua's, and in a scenario JavaScript's too. */
#include "parser.h"

static bool parse_statement(Parser *p);

/* Takes the locals that were declared since there were `count` out of sight. */
static void close_block(Parser *p, Start start, uint32_t count) {
    for (uint32_t i = count; i < p->locals.count; i++)
        if (p->locals.items[i].outlives_block) p->locals.items[count++] = p->locals.items[i];
    p->locals.count = count;
    sfi_add_node(p, NODE_BLOCK, start);
}

void sfi_parse_block(Parser *p) {
    Start start = sfi_start_here(p);
    uint32_t locals = p->locals.count;
    while (parse_statement(p)) continue;
    close_block(p, start, locals);
}

/* What JavaScript has after `if (test)`: statements in braces, or a single one. */
static void parse_javascript_body(Parser *p) {
    Start start = sfi_start_here(p);
    uint32_t locals = p->locals.count;
    if (sfi_accept(p, '{')) {
        while (parse_statement(p)) continue;
        sfi_expect(p, '}', "'}'");
    } else if (!sfi_accept(p, ';')) {
        if (!parse_statement(p)) sfi_unexpected(p, "a statement");
        sfi_accept(p, ';');
    }
    close_block(p, start, locals);
}

/* Parses the test of an `if` or `while`, and Lua's word after it. False if JavaScript's body follows instead. */
static bool parse_test(Parser *p, int word, const char *spelling) {
    bool bracketed = p->lexer.token.kind == '(';
    sfi_parse_expression(p);
    if (bracketed && sfi_takes_javascript(p) && p->lexer.token.kind != word) return false;
    sfi_expect(p, word, spelling);
    return true;
}

static void parse_if(Parser *p) {
    if (parse_test(p, TOKEN_THEN, "'then'")) {
        sfi_parse_block(p);
        while (sfi_accept(p, TOKEN_ELSEIF)) {
            sfi_parse_expression(p);
            sfi_expect(p, TOKEN_THEN, "'then'");
            sfi_parse_block(p);
        }
        if (sfi_accept(p, TOKEN_ELSE)) sfi_parse_block(p);
        sfi_expect(p, TOKEN_END, "'end'");
    } else {
        parse_javascript_body(p);
        for (bool more = true; more && sfi_accept(p, TOKEN_ELSE); parse_javascript_body(p))
            if ((more = sfi_accept(p, TOKEN_IF))) sfi_parse_expression(p);
    }
}

static void parse_while(Parser *p, Start start) {
    if (p->program.kind != SOURCE_ROUTINE && !sfi_takes_javascript(p))
        sfi_syntax_error(&p->lexer, start.at,
                         "only a 'routine' may use 'while', since other strings must finish at once");
    bool is_lua = parse_test(p, TOKEN_DO, "'do'");
    sfi_add_node(p, NODE_BLOCK, sfi_start_here(p));
    p->loops++;
    if (is_lua) {
        sfi_parse_block(p);
        sfi_expect(p, TOKEN_END, "'end'");
    } else {
        parse_javascript_body(p);
    }
    p->loops--;
}

static NO_INLINE void parse_local(Parser *p, Start start) {
    Token name = p->lexer.token;
    sfi_expect(p, TOKEN_NAME, "a name");
    if (p->lexer.token.kind == ',') sfi_syntax_error(&p->lexer, p->lexer.token.at, "declare one local at a time");
    if (sfi_accept(p, '=')) sfi_parse_expression(p);
    uint32_t id = sfi_declare_local(p, name, false);
    sfi_add_node(p, NODE_DECLARE, start)->id = id;
}

static NO_INLINE bool parse_javascript_locals(Parser *p) {
    bool is_var = sfi_accept_javascript(p, "var");
    if (!is_var && !sfi_accept_javascript(p, "let") && !sfi_accept_javascript(p, "const")) return false;
    do {
        Start start = sfi_start_here(p);
        Token name = p->lexer.token;
        sfi_expect(p, TOKEN_NAME, "a name");
        uint32_t id = sfi_declare_local(p, name, is_var);
        if (sfi_accept(p, '='))
            sfi_parse_expression(p);
        else if (!is_var) /* `var x` leaves x as it is */
            sfi_add_constant(p, start, SFSM_NIL, 0);
        Node *declaration = sfi_add_node(p, NODE_DECLARE, start);
        declaration->id = id;
        declaration->which = 1;
    } while (sfi_accept(p, ','));
    return true;
}

/* In JavaScript any expression is a statement, and commas may join several. */
static void parse_expressions(Parser *p) {
    do sfi_parse_expression(p);
    while (sfi_accept(p, ','));
}

/* Gives a block of what comes first and then the loop. */
static void parse_for(Parser *p, Start start) {
    uint32_t locals = p->locals.count;
    sfi_expect(p, '(', "'('");
    if (p->lexer.token.kind != ';' && !parse_javascript_locals(p)) parse_expressions(p);
    sfi_expect(p, ';', "';'");
    Start loop = {start.at, p->nodes.count};
    if (p->lexer.token.kind == ';')
        sfi_add_constant(p, sfi_start_here(p), SFSM_BOOLEAN, 1);
    else
        sfi_parse_expression(p);
    sfi_expect(p, ';', "';'");
    Start step = sfi_start_here(p);
    if (p->lexer.token.kind != ')') parse_expressions(p);
    sfi_add_node(p, NODE_BLOCK, step);
    sfi_expect(p, ')', "')'");
    p->loops++;
    parse_javascript_body(p);
    p->loops--;
    sfi_add_node(p, NODE_LOOP, loop);
    close_block(p, start, locals);
}

static void parse_switch(Parser *p) {
    sfi_parse_expression(p);
    sfi_expect(p, '{', "'{'");
    p->switches++;
    sfi_descend(p, &p->blocks); /* a second level, for the stack that it takes */
    while (sfi_accept_javascript(p, "case")) {
        sfi_parse_expression(p);
        sfi_expect(p, ':', "':'");
        sfi_parse_block(p);
    }
    if (sfi_accept_javascript(p, "default")) {
        sfi_expect(p, ':', "':'");
        sfi_parse_block(p);
    }
    p->switches--;
    p->blocks--;
    sfi_expect(p, '}', "'}'");
}

static NO_INLINE void parse_assignment_or_call(Parser *p, Start start) {
    sfi_parse_operand(p);
    int kind = sfi_last_node(p)->kind;
    if (kind == NODE_CALL || kind == NODE_BUILTIN || sfi_parse_assignment(p, start)) return;
    if (p->lexer.token.kind == ',') sfi_syntax_error(&p->lexer, p->lexer.token.at, "assign one variable at a time");
    sfi_unexpected(p, "'=' or a call");
}

static bool is_word(const Parser *p, const char *word) { return sfi_token_is(&p->lexer, p->lexer.token, word); }

static NO_INLINE bool parse_simple_statement(Parser *p, Start start) {
    int first = p->lexer.token.kind;
    if (sfi_accept(p, TOKEN_LOCAL)) {
        parse_local(p, start);
    } else if (sfi_accept(p, TOKEN_BREAK) || sfi_accept_javascript(p, "continue")) {
        if (!p->loops && !(p->switches && first == TOKEN_BREAK))
            sfi_syntax_error(&p->lexer, start.at, "'%s' is only for the inside of a loop",
                             first == TOKEN_BREAK ? "break" : "continue");
        sfi_add_node(p, first == TOKEN_BREAK ? NODE_BREAK : NODE_CONTINUE, start);
    } else if (!sfi_takes_javascript(p)) {
        if (first != TOKEN_NAME) return false;
        parse_assignment_or_call(p, start);
    } else if (!parse_javascript_locals(p)) {
        if ((first != TOKEN_NAME && first != TOKEN_STEP && first != '(' && first != TOKEN_NOT && first != TOKEN_TEXT) ||
            is_word(p, "case") || is_word(p, "default"))
            return false;
        parse_expressions(p);
    }
    return true;
}

/* False if no statement starts here. */
static bool parse_statement(Parser *p) {
    if (sfi_accept(p, ';')) return true;
    Start start = sfi_start_here(p);
    int first = p->lexer.token.kind;
    bool is_for = sfi_accept_javascript(p, "for"), is_switch = !is_for && sfi_accept_javascript(p, "switch");
    bool is_braces = first == '{' && sfi_takes_javascript(p);
    if (!is_for && !is_switch && !is_braces && !sfi_accept(p, TOKEN_IF) && !sfi_accept(p, TOKEN_WHILE))
        return parse_simple_statement(p, start);
    sfi_descend(p, &p->blocks);
    if (is_for) {
        parse_for(p, start);
    } else if (is_braces) {
        parse_javascript_body(p);
    } else if (is_switch) {
        parse_switch(p);
        sfi_add_node(p, NODE_SWITCH, start);
    } else if (first == TOKEN_IF) {
        parse_if(p);
        sfi_add_node(p, NODE_IF, start);
    } else {
        parse_while(p, start);
        sfi_add_node(p, NODE_LOOP, start);
    }
    p->blocks--;
    return true;
}

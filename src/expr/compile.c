/* Parses statements, and turns a whole string into a Program. */
#include "parse.h"

static void parse_block(Compiler *c);

static void parse_if(Compiler *c) {
    uint32_t elses[SFSM_MAX_NESTING + 1], count = 0;
    for (;;) {
        Mark mark = c->top;
        Operand test = sfi_as_test(c, sfi_parse_expression(c));
        c->top = mark;
        sfi_expect(c, TOKEN_THEN, "'then'");
        uint32_t branch = sfi_emit_if(c, test, false);
        parse_block(c);
        bool more = c->lexer.token.kind == TOKEN_ELSEIF || c->lexer.token.kind == TOKEN_ELSE;
        elses[count++] = more ? sfi_emit_else(c, branch) : branch;
        if (!sfi_accept(c, TOKEN_ELSEIF)) break;
    }
    if (sfi_accept(c, TOKEN_ELSE)) parse_block(c);
    sfi_expect(c, TOKEN_END, "'end'");
    while (count--) sfi_emit_end_if(c, elses[count]);
}

static void parse_local(Compiler *c) {
    Mark mark = c->top;
    Local local = {.name = c->lexer.token};
    sfi_expect(c, TOKEN_NAME, "a name");
    if (c->lexer.token.kind == ',') sfi_syntax_error(&c->lexer, c->lexer.token.at, "declare one local at a time");
    Operand value = sfi_accept(c, '=') ? sfi_plain(c, sfi_parse_expression(c)) : sfi_constant(SFSM_NIL, 0, 0);
    c->top = mark;
    local.value = sfi_fresh(c, value.type == SFSM_NIL ? TYPE_ANY : value.type, local.name.at);
    sfi_emit_move(c, local.value, value);
    /* Unlike a temporary, it is read more than once, so no instruction may be merged away over it. */
    if (local.value.place.where == IN_TEMPORARY) local.value.place.where = IN_CELL;
    if (!APPEND(c->lexer.allocator, c->locals, local)) sfi_lexer_no_memory(&c->lexer);
}

static void parse_assignment_or_call(Compiler *c) {
    Mark mark = c->top;
    Token name = sfi_parse_name(c), sign = c->lexer.token;
    if (sign.kind == '(' || sign.kind == TOKEN_TEXT || sfi_token_is(c, name, "math")) {
        sfi_parse_after_name(c, name);
    } else if (sign.kind == '=' || sign.kind == TOKEN_UPDATE) {
        Operand target = sfi_assignable(c, name);
        Operand old = sign.kind == '=' ? target : sfi_parse_after_name(c, name);
        sfi_lex(&c->lexer);
        const char *source = c->lexer.source, *value_source = source + c->lexer.token.at;
        Operand value = sfi_parse_expression(c);
        if (sign.kind != '=') value = sfi_emit_binary(c, mark, source[sign.at], old, value);
        if (c->scope->note_assignment && !c->lexer.failed)
            c->scope->note_assignment(c->scope, source + name.at, name.length, value_source, value.type);
        if (!c->lexer.failed) sfi_emit_move(c, target, sfi_as_type(c, value, target.type));
    } else if (sign.kind == '.' || sign.kind == '[') {
        sfi_syntax_error(&c->lexer, name.at, "strings assign only to variables; use a function to write a field");
    } else if (sign.kind == ',') {
        sfi_syntax_error(&c->lexer, sign.at, "assign one variable at a time");
    } else {
        sfi_unexpected(c, "'=' or a call");
    }
    c->top = mark;
}

static void parse_block(Compiler *c) {
    Mark mark = c->top;
    uint32_t locals = c->locals.count;
    for (;;) {
        if (sfi_accept(c, TOKEN_IF))
            parse_if(c);
        else if (sfi_accept(c, TOKEN_LOCAL))
            parse_local(c);
        else if (c->lexer.token.kind == TOKEN_NAME)
            parse_assignment_or_call(c);
        else if (!sfi_accept(c, ';'))
            break;
    }
    c->locals.count = locals;
    c->top = mark;
}

static Operand parse_delay(Compiler *c) {
    Mark mark = c->top;
    Operand seconds = sfi_as_type(c, sfi_parse_expression(c), SFSM_NUMBER);
    Operand tolerance = sfi_constant(SFSM_NUMBER, TIME_TOLERANCE, 0);
    Operand time = {.type = SFSM_NUMBER, .place = {IN_CELL, false, c->scope->time_cell, {0}}};
    c->program.reads_time = true;
    return sfi_emit_operator(c, mark, OP_AT_MOST, SFSM_BOOLEAN,
                             sfi_emit_operator(c, mark, OP_SUB, SFSM_NUMBER, seconds, &tolerance), &time);
}

static void parse_source(Compiler *c) {
    Operand result = sfi_constant(SFSM_BOOLEAN, 1, 0);
    sfi_lex(&c->lexer);
    if (c->kind == SOURCE_STATEMENTS)
        parse_block(c);
    else if (c->kind == SOURCE_VALUE)
        sfi_emit_from(c, OP_GIVE, sfi_in_register(c, sfi_parse_expression(c)));
    else
        result = c->kind == SOURCE_DELAY ? parse_delay(c) : sfi_parse_expression(c);
    if (c->kind == SOURCE_CONDITION && c->lexer.token.kind == '=')
        sfi_syntax_error(&c->lexer, c->lexer.token.at, "a condition compares with '==', not '='");
    sfi_expect(c, TOKEN_END_OF_TEXT, c->kind == SOURCE_STATEMENTS ? "a statement" : "an operator");
    sfi_emit_return(c, sfi_as_test(c, result));
}

static bool names_a_function(const Scope *scope, const char *source) {
    if (!scope->function_names->list.count) return false;
    Lexer lexer = {.source = source, .allocator = &scope->arena->allocator};
    bool found = false;
    for (sfi_lex(&lexer); lexer.token.kind != TOKEN_END_OF_TEXT && !found; sfi_lex(&lexer))
        found = lexer.token.kind == TOKEN_NAME &&
                sfi_names_find(scope->function_names, source + lexer.token.at, lexer.token.length);
    FREE_ARRAY(lexer.allocator, lexer.text);
    return found || lexer.failed;
}

static const Program *keep_program(Compiler *c) {
    Arena *arena = c->scope->arena;
    Program *program = sfi_arena_alloc(arena, sizeof *program);
    if (program) {
        *program = c->program;
        program->length = c->code.count;
        program->use_count = c->uses.count;
        program->code = (void *)sfi_arena_copy(arena, c->code.items, c->code.count * sizeof *c->code.items);
        program->uses = (void *)sfi_arena_copy(arena, c->uses.items, c->uses.count * sizeof *c->uses.items);
        program->source = sfi_arena_copy(arena, c->lexer.source, strlen(c->lexer.source));
        if (program->code && program->uses && program->source) return program;
    }
    sfi_lexer_no_memory(&c->lexer);
    return NULL;
}

const Program *sfi_compile(const Scope *scope, SourceKind kind, const char *source, sfsm_error *error) {
    if (strlen(source) > SFSM_MAX_TEXT) {
        sfi_error(error, SFSM_LIMIT, "the string is past the limit of %d bytes", SFSM_MAX_TEXT);
        return NULL;
    }
    const sfsm_allocator *allocator = &scope->arena->allocator;
    Compiler c = {.lexer = {.source = source, .allocator = allocator, .error = error},
                  .scope = scope,
                  .kind = kind,
                  .calls_host = names_a_function(scope, source)};
    parse_source(&c);
    const Program *program = c.lexer.failed ? NULL : keep_program(&c);
    FREE_ARRAY(allocator, c.lexer.text);
    FREE_ARRAY(allocator, c.code);
    FREE_ARRAY(allocator, c.uses);
    FREE_ARRAY(allocator, c.locals);
    return program;
}

Program *sfi_delay(Arena *arena, double seconds, uint32_t time_cell, uint32_t temporary) {
    const Instruction code[] = {{.op = OP_AT_MOST,
                                 .flags = UNIFORM_A | UNIFORM_C | FEEDS_TEST | ENDS,
                                 .to = temporary,
                                 .b = time_cell,
                                 .constant.number = seconds - TIME_TOLERANCE},
                                {.op = OP_RETURN, .flags = UNIFORM_B | UNIFORM_C, .a = temporary}};
    Program *program = sfi_arena_alloc(arena, sizeof *program);
    if (!program) return NULL;
    *program = (Program){.source = "", .length = COUNT_OF(code), .temporaries = 1, .reads_time = true};
    program->code = (void *)sfi_arena_copy(arena, code, sizeof code);
    return program->code ? program : NULL;
}

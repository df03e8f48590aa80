/* Builds the tree, and turns a whole string into a Program that has no code yet. */
#include "parser.h"

Node *sfi_add_node(Parser *p, NodeKind kind, Start start) {
    if (!p->lexer.failed && !RESERVE(p->lexer.allocator, p->nodes, 1)) sfi_lexer_no_memory(&p->lexer);
    if (p->lexer.failed) return &p->scratch;
    uint32_t index = p->nodes.count++;
    Node *nodes = p->nodes.items, *node = &nodes[index];
    *node = (Node){.kind = (uint8_t)kind,
                   .type = TYPE_NOTHING,
                   .at = start.at,
                   .end = p->lexer.previous_end,
                   .size = index - start.node + 1};
    /* The last child is just before this node, and each other is just before all the nodes of the next. */
    for (uint32_t end = index; end > start.node; end -= nodes[end - 1].size) {
        if (node->to_first) nodes[end - 1].to_next = index - node->to_first - (end - 1);
        node->to_first = index - (end - 1);
    }
    return node;
}

void sfi_add_constant(Parser *p, Start start, int type, double number) {
    Node *node = sfi_add_node(p, NODE_CONSTANT, start);
    node->type = (uint8_t)type;
    node->constant.number = number;
}

void sfi_add_text(Parser *p, Start start, const char *text, size_t length) {
    text = sfi_text_constant(p->scope->arena, text, length);
    if (!text) sfi_lexer_no_memory(&p->lexer);
    sfi_add_constant(p, start, SFSM_TEXT, 0);
    sfi_last_node(p)->constant.text = text;
}

void sfi_note_use(Parser *p, UseKind kind, sfsm_id id) {
    if (!APPEND(p->lexer.allocator, p->uses, ((Use){kind, id}))) sfi_lexer_no_memory(&p->lexer);
}

void sfi_descend(Parser *p, uint32_t *open) {
    if (++*open <= SFSM_MAX_NESTING) return;
    sfi_error(p->lexer.error, SFSM_LIMIT, "past the limit of %d levels of nesting", SFSM_MAX_NESTING);
    sfi_lexer_stop(&p->lexer, p->lexer.token.at);
}

bool sfi_accept(Parser *p, int kind) {
    if (p->lexer.token.kind != kind) return false;
    sfi_lex(&p->lexer);
    return true;
}

void sfi_unexpected(Parser *p, const char *wanted) {
    Token token = p->lexer.token;
    const char *text = p->lexer.source + token.at;
    int length = token.length < 40 ? (int)token.length : 40;
    if (token.kind == TOKEN_END_OF_TEXT)
        sfi_syntax_error(&p->lexer, token.at, "expected %s, got the end", wanted);
    else if (token.kind == TOKEN_LEFT_OUT)
        sfi_syntax_error(&p->lexer, token.at, "strings have no '%.*s'; use a function", length, text);
    else if (token.kind < ' ' || token.kind == 0x7F)
        sfi_syntax_error(&p->lexer, token.at, "expected %s, got a control character", wanted);
    else
        sfi_syntax_error(&p->lexer, token.at, "expected %s, got '%.*s'", wanted, length, text);
}

void sfi_expect(Parser *p, int kind, const char *spelling) {
    if (!sfi_accept(p, kind)) sfi_unexpected(p, spelling);
}

static void parse_source(Parser *p, SourceKind kind) {
    bool statements = kind == SOURCE_STATEMENTS || kind == SOURCE_ROUTINE;
    sfi_lex(&p->lexer);
    if (statements)
        sfi_parse_block(p);
    else
        sfi_parse_expression(p);
    if (sfi_takes_javascript(p)) sfi_accept(p, ';');
    if (kind == SOURCE_CONDITION && p->lexer.token.kind == '=')
        sfi_syntax_error(&p->lexer, p->lexer.token.at, "a condition compares with '==', not '='");
    sfi_expect(p, TOKEN_END_OF_TEXT, statements ? "a statement" : "an operator");
}

static Program *keep_program(Parser *p) {
    Arena *arena = p->scope->arena;
    Program *kept = &p->program;
    kept->token_hash = p->lexer.hash;
    kept->node_count = p->nodes.count;
    kept->use_count = p->uses.count;
    kept->nodes = (void *)sfi_arena_copy(arena, p->nodes.items, p->nodes.count * sizeof *p->nodes.items);
    kept->uses = (void *)sfi_arena_copy(arena, p->uses.items, p->uses.count * sizeof *p->uses.items);
    kept->source = sfi_arena_copy(arena, p->lexer.source, strlen(p->lexer.source));
    /* Last, so that the code, which comes next, is near it. */
    kept = kept->nodes && kept->uses && kept->source ? (void *)sfi_arena_copy(arena, kept, sizeof *kept) : NULL;
    if (!kept) sfi_lexer_no_memory(&p->lexer);
    return kept;
}

void sfi_free_spare_lists(SpareLists *lists, const sfsm_allocator *allocator) {
    FREE_ARRAY(allocator, lists->nodes);
    FREE_ARRAY(allocator, lists->uses);
    FREE_ARRAY(allocator, lists->code);
}

Program *sfi_parse(const Scope *scope, SourceKind kind, const char *source, sfsm_error *error) {
    if (strlen(source) > SFSM_MAX_TEXT) {
        sfi_error(error, SFSM_LIMIT, "the string is past the limit of %d bytes", SFSM_MAX_TEXT);
        return NULL;
    }
    const sfsm_allocator *allocator = &scope->arena->allocator;
    SpareLists own = {0}, *spare = scope->spare ? scope->spare : &own;
    Parser p = {.lexer = {.source = source,
                          .dialect = scope->dialect,
                          .keeps_hash = kind == SOURCE_ROUTINE,
                          .allocator = allocator,
                          .error = error},
                .scope = scope,
                .nodes = {spare->nodes.items, 0, spare->nodes.capacity},
                .uses = {spare->uses.items, 0, spare->uses.capacity},
                .program = {.kind = (uint8_t)kind,
                            .dialect = (uint8_t)scope->dialect,
                            .file = scope->file,
                            .line = scope->line,
                            .field = scope->field}};
    parse_source(&p, kind);
    Program *program = p.lexer.failed ? NULL : keep_program(&p);
    FREE_ARRAY(allocator, p.lexer.text);
    FREE_ARRAY(allocator, p.locals);
    spare->nodes = p.nodes;
    spare->uses = p.uses;
    if (spare == &own) sfi_free_spare_lists(&own, allocator);
    return program;
}

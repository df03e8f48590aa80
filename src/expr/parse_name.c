/* Parses names and calls, and finds what they mean: a local first, then the chart's own, and only then a built-in. */
#include "builtins.h"
#include "javascript.h"
#include "parser.h"

/* In the order of their NodeKinds, from NODE_DT. */
static const char *const special_names[] = {"dt", "time", "event", "data"};

bool sfi_is_reserved_function(const char *name) { return sfi_word_kind(name, strlen(name)) != TOKEN_NAME; }

bool sfi_is_reserved_variable(const char *name) {
    for (size_t i = 0; i < COUNT_OF(special_names); i++)
        if (strcmp(name, special_names[i]) == 0) return true;
    return strcmp(name, "math") == 0 || sfi_is_reserved_function(name);
}

static const char *text_of(const Parser *p, Token name) { return p->lexer.source + name.at; }

static sfsm_id find_in_scope(const Parser *p, UseKind use, const char *name, size_t length) {
    const Scope *scope = p->scope;
    if (scope->find) return scope->find(scope, use, name, length);
    return sfi_names_find(use == USE_CALL ? scope->function_names : scope->variable_names, name, length);
}

static const LocalName *find_local(const Parser *p, Token name) {
    for (uint32_t i = p->locals.count; i--;) {
        const LocalName *local = &p->locals.items[i];
        if (local->length == name.length && memcmp(p->lexer.source + local->at, text_of(p, name), name.length) == 0)
            return local;
    }
    return NULL;
}

uint32_t sfi_declare_local(Parser *p, Token name, bool outlives_block) {
    const LocalName *same = outlives_block ? find_local(p, name) : NULL;
    if (same && same->outlives_block) return same->id;
    LocalName local = {name.at, name.length, p->program.local_count++, outlives_block};
    if (p->locals.count == SFSM_MAX_TEMPORARIES) {
        sfi_error(p->lexer.error, SFSM_LIMIT, TOO_MANY_TEMPORARIES, SFSM_MAX_TEMPORARIES);
        sfi_lexer_stop(&p->lexer, name.at);
    } else if (!APPEND(p->lexer.allocator, p->locals, local)) {
        sfi_lexer_no_memory(&p->lexer);
    }
    return local.id;
}

static bool is_available(const Parser *p, const Builtin *builtin) {
    return !(builtin->traits & IN_SCENARIOS) || sfi_takes_javascript(p);
}

static NO_INLINE void report_unknown(Parser *p, UseKind use, Token name) {
    if (p->lexer.failed) return;
    Nearest nearest = {.name = text_of(p, name), .length = name.length};
    if (p->scope->find && p->scope->offer_names)
        p->scope->offer_names(p->scope, use, &nearest);
    else
        sfi_nearest_offer_all(&nearest, use == USE_CALL ? p->scope->function_names : p->scope->variable_names);
    for (size_t i = 0; use != USE_CALL && i < COUNT_OF(special_names); i++)
        sfi_nearest_offer(&nearest, special_names[i]);
    for (const Builtin *builtin = sfi_builtins; use == USE_CALL && builtin->name; builtin++)
        if (is_available(p, builtin)) sfi_nearest_offer(&nearest, builtin->name);
    sfi_unknown_name(p->lexer.error, use == USE_CALL ? "function" : "variable", &nearest);
    sfi_lexer_stop(&p->lexer, name.at);
}

/* People who come from a class for each state write `self.hp`. */
static void refuse_owner(Parser *p, Token name) {
    static const char *const owners[] = {"self.", "this.", "vars.", "ctx.", "m.vars."};
    for (size_t i = 0; i < COUNT_OF(owners) && !sfi_takes_javascript(p); i++) {
        int length = (int)strlen(owners[i]);
        if ((int)name.length > length && strncmp(text_of(p, name), owners[i], (size_t)length) == 0)
            sfi_syntax_error(&p->lexer, name.at, "no variable '%.*s': a string names variables directly, as in '%.*s'",
                             length - 1, owners[i], (int)name.length - length, text_of(p, name) + length);
    }
}

/* Takes `math.` off the front of a name, if it is there. */
static bool strip_math(const Parser *p, Token *name) {
    const char *text = text_of(p, *name);
    if (name->length <= 5 ||
        (strncmp(text, "math.", 5) != 0 && !(sfi_takes_javascript(p) && !strncmp(text, "Math.", 5))))
        return false;
    name->at += 5;
    name->length -= 5;
    return true;
}

static const Builtin *find_builtin(const Parser *p, Token name, int needed_traits) {
    for (const Builtin *builtin = sfi_builtins; builtin->name; builtin++)
        if (sfi_token_is(&p->lexer, name, builtin->name) && is_available(p, builtin) &&
            (builtin->traits & needed_traits) == needed_traits)
            return builtin;
    return NULL;
}

/* Its place in sfi_javascript, or 0, which is that of one that has no name. */
static uint8_t find_javascript(const Parser *p, Token name, bool is_method) {
    for (uint8_t i = 0; sfi_takes_javascript(p) && sfi_javascript[i].run; i++)
        if (sfi_javascript[i].name && (sfi_javascript[i].form != JS_FUNCTION) == is_method &&
            sfi_token_is(&p->lexer, name, sfi_javascript[i].name))
            return i;
    return 0;
}

/* What a call is to: the fields that its node will have. */
typedef struct Callee {
    uint8_t kind, which; /* NODE_CONSTANT if there is no such function */
    sfsm_id id;
} Callee;

static NO_INLINE Callee find_function(Parser *p, Token name) {
    sfsm_id id = find_in_scope(p, USE_CALL, text_of(p, name), name.length);
    if (id) {
        sfi_note_use(p, USE_CALL, id);
        p->program.changes_midway = true;
        return (Callee){NODE_CALL, 0, id};
    }
    uint8_t which = find_javascript(p, name, false);
    if (which) return (Callee){NODE_JAVASCRIPT, which, SFSM_NONE};
    const Builtin *builtin = find_builtin(p, name, 0);
    if (!builtin && strip_math(p, &name)) builtin = find_builtin(p, name, IN_MATH);
    if (!builtin) return (Callee){NODE_CONSTANT, 0, SFSM_NONE};

    SourceKind kind = (SourceKind)p->program.kind;
    if ((builtin->traits & IS_REQUEST) && kind != SOURCE_STATEMENTS && kind != SOURCE_ROUTINE)
        sfi_syntax_error(&p->lexer, name.at, "a condition cannot make the request '%s'", builtin->name);
    if ((builtin->traits & ENDS_STRETCH) && kind != SOURCE_ROUTINE)
        sfi_syntax_error(&p->lexer, name.at, "only a 'routine' may use '%s', since other strings must finish at once",
                         builtin->name);
    p->program.random |= (builtin->traits & DRAWS) != 0;
    p->program.changes_midway |= (builtin->traits & ENDS_STRETCH) != 0;
    return (Callee){NODE_BUILTIN, (uint8_t)(builtin - sfi_builtins), SFSM_NONE};
}

/* Finds what the built-in call that has just been added names. */
static NO_INLINE void resolve_builtin(Parser *p) {
    Node *call = sfi_last_node(p), *first = sfi_first_child(call);
    const Builtin *builtin = &sfi_builtins[call->which];
    if ((builtin->traits & TAKES_NAME) && first) {
        UseKind use = (UseKind)builtin->detail;
        if (first->kind != NODE_CONSTANT || first->type != SFSM_TEXT)
            sfi_syntax_error(&p->lexer, first->at, "'%s' takes a name in quotes, so that it can be checked",
                             builtin->name);
        else if (p->scope->resolve(p->scope, use, first->constant.text, &call->id, p->lexer.error) != SFSM_OK)
            sfi_lexer_stop(&p->lexer, first->at);
        sfi_note_use(p, use == USE_VISITS ? USE_READ : use, call->id);
    } else if (builtin->traits & IS_REQUEST) {
        sfi_note_use(p, (UseKind)builtin->detail, SFSM_NONE);
    }
}

static void parse_call(Parser *p, Start start, Callee function) {
    if (p->lexer.token.kind == TOKEN_TEXT) { /* as in send "hit" */
        sfi_add_text(p, sfi_start_here(p), p->lexer.text.items, p->lexer.text.count);
        sfi_lex(&p->lexer);
        sfi_last_node(p)->end = p->lexer.previous_end;
    } else if (sfi_accept(p, '(') && !sfi_accept(p, ')')) {
        do (function.kind == NODE_JAVASCRIPT ? sfi_parse_costly_expression : sfi_parse_expression)(p);
        while (sfi_accept(p, ','));
        sfi_expect(p, ')', "')'");
    }
    Node *call = sfi_add_node(p, (NodeKind)function.kind, start);
    call->which = function.which;
    call->id = function.id;
    if (function.kind == NODE_BUILTIN && !p->lexer.failed) resolve_builtin(p);
}

void sfi_parse_method(Parser *p, Start start, Token name) {
    uint8_t which = find_javascript(p, name, true);
    if (!which) sfi_syntax_error(&p->lexer, name.at, "no method '%.*s'", (int)name.length, text_of(p, name));
    if (sfi_javascript[which].form == JS_CHANGING_METHOD) {
        sfi_note_target(p, sfi_last_node(p), true);
        p->program.changes_midway = true;
    }
    parse_call(p, start, (Callee){NODE_JAVASCRIPT, which, SFSM_NONE});
}

void sfi_note_target(Parser *p, Node *target, bool also_read) {
    Node *root = target;
    while (root->kind == NODE_FIELD && sfi_takes_javascript(p)) root = sfi_first_child(root);
    if (p->lexer.failed || root->kind == NODE_LOCAL || (root->kind == NODE_EVENT && root != target)) return;
    if (root->kind == NODE_VARIABLE) {
        if (root == target) p->uses.count--; /* it was taken for a read */
        sfi_note_use(p, USE_WRITE, root->id);
        if (root == target && also_read) sfi_note_use(p, USE_READ, root->id);
    } else if (root->kind >= NODE_DT && root->kind <= NODE_DATA) {
        sfi_syntax_error(&p->lexer, root->at, "strings only read '%.*s'", (int)(root->end - root->at),
                         p->lexer.source + root->at);
    } else {
        sfi_syntax_error(&p->lexer, root->at, "strings assign only to variables; use a function to write a field");
    }
}

static bool add_named_constant(Parser *p, Start start, Token name) {
    static const struct {
        const char *name;
        Dialect dialect;
        int type;
        double number;
    } constants[] = {{"math.pi", DIALECT_CHART, SFSM_NUMBER, 3.141592653589793},
                     {"math.huge", DIALECT_CHART, SFSM_NUMBER, HUGE_VAL},
                     {"Math.PI", DIALECT_SCENARIO, SFSM_NUMBER, 3.141592653589793},
                     {"Math.E", DIALECT_SCENARIO, SFSM_NUMBER, 2.718281828459045},
                     {"Infinity", DIALECT_SCENARIO, SFSM_NUMBER, HUGE_VAL},
                     {"NaN", DIALECT_SCENARIO, SFSM_NUMBER, NAN},
                     {"null", DIALECT_SCENARIO, SFSM_NIL, 0},
                     {"undefined", DIALECT_SCENARIO, SFSM_NIL, 0},
                     {"void", DIALECT_SCENARIO, SFSM_NIL, 0}}; /* KAG's word for it */
    for (size_t i = 0; i < COUNT_OF(constants); i++) {
        if (p->lexer.dialect < constants[i].dialect || !sfi_token_is(&p->lexer, name, constants[i].name)) continue;
        sfi_add_constant(p, start, constants[i].type, constants[i].number);
        return true;
    }
    return false;
}

static bool add_variable(Parser *p, Start start, const char *name, size_t length) {
    sfsm_id id = find_in_scope(p, USE_READ, name, length);
    if (!id) return false;
    sfi_note_use(p, USE_READ, id);
    sfi_add_node(p, NODE_VARIABLE, start)->id = id;
    return true;
}

/* Reads on from the end of `name`, which may be longer or shorter than the token that it was made from. */
static void go_on_after(Parser *p, Token name) {
    if (!p->lexer.failed) p->lexer.token = name;
    sfi_lex(&p->lexer);
}

/* In `f.name.length` the variable is `f.name`, and the rest is a field. */
static bool add_variable_before_fields(Parser *p, Start start, Token name) {
    while (--name.length) {
        if (text_of(p, name)[name.length] != '.' || !add_variable(p, start, text_of(p, name), name.length)) continue;
        sfi_last_node(p)->end = name.at + name.length;
        go_on_after(p, name);
        return true;
    }
    return false;
}

/* JavaScript's `f['gold']`, which is `f.gold`. */
static bool add_variable_in_brackets(Parser *p, Start start, Token name) {
    char joined[256];
    if (!sfi_accept(p, '[') || p->lexer.token.kind != TOKEN_TEXT) return false;
    size_t length = name.length + 1 + (size_t)p->lexer.text.count;
    if (length > sizeof joined || !p->lexer.text.count) return false;
    memcpy(joined, text_of(p, name), name.length);
    joined[name.length] = '.';
    memcpy(joined + name.length + 1, p->lexer.text.items, p->lexer.text.count);
    sfi_lex(&p->lexer);
    return sfi_accept(p, ']') && add_variable(p, start, joined, length);
}

static NO_INLINE void add_chart_name(Parser *p, Start start, Token name) {
    if (add_variable(p, start, text_of(p, name), name.length) || add_named_constant(p, start, name) ||
        add_variable_before_fields(p, start, name))
        return;
    if (p->lexer.dialect == DIALECT_SCRIPT && p->lexer.token.kind == '=' &&
        !memchr(text_of(p, name), '.', name.length)) {
        /* JavaScript needs no `var`, as in `for (i = 0; ...)`. */
        uint32_t id = sfi_declare_local(p, name, true);
        Node *local = sfi_add_node(p, NODE_LOCAL, start);
        local->id = id;
        local->which = 1;
    } else if (!sfi_takes_javascript(p) || !add_variable_in_brackets(p, start, name)) {
        refuse_owner(p, name);
        report_unknown(p, USE_READ, name);
    }
}

/* NODE_VARIABLE unless the name is a local's or a special one. */
static NodeKind kind_of_name(const Parser *p, Token name) {
    if (find_local(p, name)) return NODE_LOCAL;
    for (size_t i = 0; i < COUNT_OF(special_names); i++)
        if (sfi_token_is(&p->lexer, name, special_names[i])) return (NodeKind)(NODE_DT + i);
    if (sfi_takes_javascript(p) && sfi_token_is(&p->lexer, name, "preexp")) return NODE_DATA;
    return p->scope->has_mp && sfi_token_is(&p->lexer, name, "mp") ? NODE_EVENT : NODE_VARIABLE;
}

/* In `f.bag.push(1)` the name ends before the method. Goes back to there, if this is such a call. */
static NO_INLINE bool leave_method(Parser *p, Token *name) {
    Token object = *name;
    while (object.length && text_of(p, object)[object.length] != '.') object.length--;
    Token method = {.at = object.at + object.length + 1, .length = name->length - object.length - 1};
    if (!object.length || !find_javascript(p, method, true)) return false;
    go_on_after(p, *name = object);
    return true;
}

void sfi_parse_name(Parser *p) {
    Start start = sfi_start_here(p);
    Token name = p->lexer.token;
    NodeKind kind = kind_of_name(p, name);
    if (kind == NODE_VARIABLE) name.length = (uint32_t)sfi_dotted_length(text_of(p, name));
    go_on_after(p, name);
    if (p->lexer.token.kind == '(' || p->lexer.token.kind == TOKEN_TEXT) {
        Callee function = find_function(p, name);
        if (function.kind != NODE_CONSTANT) {
            parse_call(p, start, function);
            return;
        }
        if (!leave_method(p, &name)) {
            strip_math(p, &name);
            report_unknown(p, USE_CALL, name);
        }
    }
    if (kind == NODE_VARIABLE) {
        add_chart_name(p, start, name);
    } else {
        sfi_add_node(p, kind, start)->id = kind == NODE_LOCAL ? find_local(p, name)->id : 0;
        p->program.reads_time |= kind == NODE_TIME;
    }
}

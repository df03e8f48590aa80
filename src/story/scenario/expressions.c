/* Declares the variables that a scenario's writers assign, and compiles its expressions. */
#include "../../expr/lexer.h"
#include "compiler.h"

/* A variable's type may come from another's, so it takes a round for each link of such a chain. */
enum { MOST_ROUNDS = 32, TYPE_UNKNOWN = SFSM_RECORD };

/* An [eval] that assigns a variable whose type is not known yet. */
typedef struct Pending {
    Scenario *scenario;
    const char *source;
    uint32_t line;
} Pending;

typedef struct Inference {
    Arena arena;
    Names names;
    ARRAY(Variable) variables; /* the chart's, then the writers' */
    ARRAY(Pending) pending;
    ARRAY(char) name;
    sfsm_id unknown; /* a variable that the source left without a type */
    bool guessing, progress;
} Inference;

static bool is_writers(const char *name) {
    return strncmp(name, "f.", 2) == 0 || strncmp(name, "sf.", 3) == 0 || strncmp(name, "tf.", 3) == 0;
}

static bool add_variable(Inference *inference, const char *name, Variable variable) {
    sfsm_id id = sfi_names_add(&inference->names, &inference->arena, name);
    return id &&
           (id <= inference->variables.count || APPEND(&inference->arena.allocator, inference->variables, variable));
}

/* Adds each writers' variable that stands before an assignment's sign. False if memory ran out. */
static bool find_assigned(Inference *inference, const char *source) {
    const sfsm_allocator *allocator = &inference->arena.allocator;
    sfsm_error error = {SFSM_OK, ""};
    Lexer lexer = {.source = source, .allocator = allocator, .error = &error};
    Token last[3] = {{0}};
    bool ok = true;
    for (sfi_lex(&lexer); ok && lexer.token.kind != TOKEN_END_OF_TEXT; sfi_lex(&lexer)) {
        if ((lexer.token.kind == '=' || lexer.token.kind == TOKEN_UPDATE) && last[0].kind == TOKEN_NAME &&
            last[1].kind == '.' && last[2].kind == TOKEN_NAME && is_writers(source + last[0].at)) {
            uint32_t length = last[2].at + last[2].length - last[0].at;
            ok = RESERVE(allocator, inference->name, length + 1);
            if (!ok) break;
            memcpy(inference->name.items, source + last[0].at, length);
            inference->name.items[length] = '\0';
            ok = add_variable(inference, inference->name.items, (Variable){.type = TYPE_UNKNOWN});
        }
        memmove(last, last + 1, 2 * sizeof *last);
        last[2] = lexer.token;
    }
    FREE_ARRAY(allocator, lexer.text);
    return ok && error.status != SFSM_NO_MEMORY;
}

/* Once nothing else is known: a macro's attributes are text, and `tonumber` gives a number. */
static int guess_type(const char *value) {
    value += strspn(value, " \t(");
    return strncmp(value, "mp.", 3) == 0 ? SFSM_TEXT : strncmp(value, "tonumber", 8) == 0 ? SFSM_NUMBER : TYPE_UNKNOWN;
}

static void note_assignment(const Scope *scope, const char *name, size_t length, const char *value, int type) {
    Inference *inference = (Inference *)(uintptr_t)scope->user;
    sfsm_id id = sfi_names_find(&inference->names, name, length);
    Variable *variable = id ? &inference->variables.items[id - 1] : NULL;
    if (!variable || variable->type != TYPE_UNKNOWN) return;
    if (type == SFSM_NIL || type > SFSM_TEXT) type = inference->guessing ? guess_type(value) : TYPE_UNKNOWN;
    variable->type = (uint8_t)type;
    if (type == TYPE_UNKNOWN)
        inference->unknown = id;
    else
        inference->progress = true;
}

static sfsm_status accept_any_name(const Scope *scope, UseKind use, const char *name, sfsm_id *id, sfsm_error *error) {
    (void)scope, (void)use, (void)name, (void)error;
    *id = SFSM_NONE;
    return SFSM_OK;
}

/* Compiles each pending source only to learn the types that it assigns. Mistakes are reported by the real compiling. */
static sfsm_status infer_round(Inference *inference, const ScenarioHost *host, bool last) {
    Arena scratch = {.allocator = inference->arena.allocator};
    Scope scope = host->scope;
    scope.arena = &scratch;
    scope.variable_names = &inference->names;
    scope.variables = inference->variables.items;
    scope.resolve = accept_any_name;
    scope.note_assignment = note_assignment;
    scope.user = inference;
    scope.has_mp = true;
    uint32_t kept = 0, failures = 0;
    inference->progress = false;
    for (uint32_t i = 0; i < inference->pending.count && failures < MOST_ERRORS; i++) {
        Pending pending = inference->pending.items[i];
        sfsm_error error;
        inference->unknown = SFSM_NONE;
        bool compiled = sfi_compile(&scope, SOURCE_STATEMENTS, pending.source, &error) != NULL;
        sfi_arena_free(&scratch);
        if (!compiled && error.status == SFSM_NO_MEMORY) return SFSM_NO_MEMORY;
        failures += !compiled;
        if (!compiled || !inference->unknown) continue;
        inference->pending.items[kept++] = pending;
        const char *name = sfi_names_at(&inference->names, inference->unknown);
        if (last)
            sfi_report_at(pending.scenario, pending.line,
                          "the type of '%.200s' is not known; assign it a number, text or boolean somewhere", name);
    }
    inference->pending.count = kept;
    return SFSM_OK;
}

static sfsm_status infer(Inference *inference, Scenario *const *scenarios, uint32_t count, const ScenarioHost *host) {
    const Names *declared = host->scope.variable_names;
    for (uint32_t i = 0; i < declared->list.count; i++)
        if (!add_variable(inference, declared->list.items[i], host->scope.variables[i])) return SFSM_NO_MEMORY;
    for (Scenario *const *s = scenarios; s < scenarios + count; s++) {
        for (const Command *c = (*s)->commands.items; c < (*s)->commands.items + (*s)->commands.count; c++) {
            const Attribute *code = c->kind == COMMAND_EVAL ? sfi_attribute(c, "exp") : NULL;
            if (!code || code->kind != ATTRIBUTE_STATEMENTS) continue;
            if (!find_assigned(inference, code->text) ||
                !APPEND(&inference->arena.allocator, inference->pending, ((Pending){*s, code->text, c->line})))
                return SFSM_NO_MEMORY;
        }
    }
    if (inference->variables.count > SFSM_MAX_VARS) return SFSM_OK; /* declaring them will be refused */
    for (int round = 0; round < MOST_ROUNDS && inference->pending.count; round++) {
        if (infer_round(inference, host, false) != SFSM_OK) return SFSM_NO_MEMORY;
        if (!inference->progress && inference->guessing) break;
        inference->guessing = !inference->progress;
    }
    return infer_round(inference, host, true);
}

sfsm_status sfi_scenario_declare(Scenario *const *scenarios, uint32_t count, const ScenarioHost *host) {
    const sfsm_allocator *allocator = &host->scope.arena->allocator;
    Inference inference = {.arena = {.allocator = *allocator}};
    uint32_t first = host->scope.variable_names->list.count;
    sfsm_status status = infer(&inference, scenarios, count, host);
    for (uint32_t i = first; status == SFSM_OK && i < inference.variables.count; i++) {
        int type = inference.variables.items[i].type;
        sfsm_value initial = type == SFSM_TEXT      ? sfsm_text("")
                             : type == SFSM_BOOLEAN ? sfsm_boolean(false)
                                                    : sfsm_number(0);
        status = host->declare(host->user, inference.names.list.items[i], initial);
    }
    FREE_ARRAY(allocator, inference.variables);
    FREE_ARRAY(allocator, inference.pending);
    FREE_ARRAY(allocator, inference.name);
    sfi_names_free(&inference.names, allocator);
    sfi_arena_free(&inference.arena);
    return status;
}

static void report_expression(Scenario *s, const Command *command, const Attribute *code, sfsm_error *error) {
    static const char unknown[] = "no variable '";
    if (error->status == SFSM_NO_MEMORY) {
        sfi_no_memory(&s->fatal);
        return;
    }
    /* The lines that follow point at the column, and a finding has only one. */
    error->message[strcspn(error->message, "\n")] = '\0';
    bool unassigned =
        strncmp(error->message, unknown, strlen(unknown)) == 0 && is_writers(error->message + strlen(unknown));
    size_t shown = strlen(code->text);
    if (shown > 120)
        for (shown = 120; ((unsigned char)code->text[shown] & 0xC0) == 0x80;) shown--;
    sfi_report_at(s, command->line, "%s of \"%.*s%s\"; %s", error->message, (int)shown, code->text,
                  code->text[shown] ? "..." : "",
                  unassigned ? "a variable is declared by an [eval] that assigns it"
                             : "expressions are a subset of Lua, and JavaScript is not run");
}

void sfi_compile_expressions(Scenario *s, const ScenarioHost *host) {
    Scope scope = host->scope;
    scope.has_mp = true;
    for (const Command *command = s->commands.items; command < s->commands.items + s->commands.count; command++) {
        for (uint32_t i = 0; i < command->attribute_count && !sfi_gave_up(s); i++) {
            Attribute *code = &command->attributes[i];
            if (code->kind < ATTRIBUTE_VALUE) continue;
            SourceKind kind = code->kind == ATTRIBUTE_VALUE       ? SOURCE_VALUE
                              : code->kind == ATTRIBUTE_CONDITION ? SOURCE_CONDITION
                                                                  : SOURCE_STATEMENTS;
            sfsm_error error;
            code->with.program = sfi_compile(&scope, kind, code->text, &error);
            if (code->with.program)
                host->make_room(host->user, code->with.program);
            else
                report_expression(s, command, code, &error);
        }
    }
}

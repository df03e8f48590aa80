/* Gathers a scenario's expressions and scripts, and compiles them. What cannot be compiled is passed over if that
 * cannot change the story, and is otherwise refused. */
#include "compiler.h"

/* ---- Gathering ---- */

/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): it has just been given room. */
static uint32_t add_code(Scenario *s, Code code) { return ADD(s, s->codes, code) ? s->codes.count - 1 : 0; }

static CodeKind kind_of_exp(CommandKind command) {
    return command == COMMAND_EMBED                             ? CODE_VALUE
           : command == COMMAND_IF || command == COMMAND_IGNORE ? CODE_CONDITION
                                                                : CODE_STATEMENTS;
}

/* TyranoScript takes out the lines that start with ';' before it runs a script. */
static const char *without_comments(Scenario *s, const char *body) {
    char *copy = sfi_arena_copy(&s->arena, body, strlen(body));
    if (!sfi_allocated(s, copy != NULL) || !copy) return "";
    for (char *line = copy; *line; line += *line == '\n') {
        size_t length = strcspn(line, "\n");
        if (line[strspn(line, " \t")] == ';') memset(line, ' ', length);
        line += length;
    }
    return copy;
}

static void gather_attribute(Scenario *s, const Command *command, Attribute *attribute) {
    Code code = {attribute->text, .line = command->line, .kind = CODE_VALUE};
    bool is_exp = sfi_runs_exp(command->kind) && strcmp(attribute->name, "exp") == 0;
    if (attribute->kind == ATTRIBUTE_PARAMETER) return;
    if (is_exp || sfi_is_same_name(attribute->name, "cond")) {
        code.kind = (uint8_t)(is_exp ? kind_of_exp(command->kind) : CODE_CONDITION);
        code.is_computed = attribute->kind == ATTRIBUTE_VALUE;
        code.sets_defaults = code.kind == CODE_STATEMENTS;
        attribute->kind = ATTRIBUTE_CODE;
    } else if (command->kind == COMMAND_SCRIPT && strcmp(attribute->name, "body") == 0) {
        code = (Code){without_comments(s, attribute->text), .line = command->line, .kind = CODE_SCRIPT};
    } else if (command->kind == COMMAND_CHOICE && strcmp(attribute->name, "preexp") == 0 && command->for_novel) {
        attribute->kind = ATTRIBUTE_VALUE;
    } else if (attribute->kind == ATTRIBUTE_VALUE) {
        code.is_presentation = command->kind == COMMAND_TAG && !command->for_novel;
    } else {
        return;
    }
    attribute->with.code = add_code(s, code);
}

const Code *sfi_find_passed_code(const Scenario *s, PassedKind kind, const char *text) {
    uint32_t code = sfi_directory_find(&s->passed_codes[kind], text);
    return code == NOWHERE ? NULL : &s->codes.items[code];
}

static void add_passed_code(Scenario *s, PassedKind kind, const char *text, uint32_t line) {
    if (!*text || sfi_find_passed_code(s, kind, text)) return;
    Code code = {text, .line = line, .kind = (uint8_t)(kind < PASSED_STATEMENTS ? kind : PASSED_STATEMENTS)};
    if (kind > PASSED_STATEMENTS) {
        sfsm_error assignment;
        sfi_error(&assignment, SFSM_OK, "%.900s = %s", text, kind == PASSED_NAME_TO_SET ? "preexp" : "null");
        code.source = sfi_scenario_text(s, assignment.message, strlen(assignment.message));
    }
    sfi_directory_set(s, &s->passed_codes[kind], text, add_code(s, code));
}

static void gather_passed(Scenario *s, const Visit *visit, const char *name, PassedKind kind) {
    bool computed = false;
    const char *text = sfi_known_text(visit, name, &computed);
    uint32_t line = sfi_outermost(visit)->line;
    if (computed && kind >= PASSED_STATEMENTS)
        sfi_warn_at(s, "unsupported", line, "code that is put together as the story runs, like this '%s', is not run",
                    name);
    if (text) add_passed_code(s, kind, text, line);
}

static bool is_passed(const Command *command, const char *name) {
    const Attribute *attribute = sfi_attribute(command, name);
    return attribute ? attribute->kind == ATTRIBUTE_PARAMETER : command->passes_all && strcmp(name, "exp") == 0;
}

static bool has_passed_code(const Command *command) {
    return command->kind == COMMAND_CHOICE || command->kind == COMMAND_CLEAR_VARIABLES ||
           sfi_role(command) == ROLE_FIELD || sfi_role(command) == ROLE_DIALOG || is_passed(command, "cond") ||
           (sfi_runs_exp(command->kind) && is_passed(command, "exp"));
}

static void gather_choice(Scenario *s, const Visit *visit) {
    const Command *command = &visit->command;
    bool computed = false;
    const char *exp = sfi_known_text(visit, "exp", &computed), *once = sfi_known_text(visit, "once", &computed);
    if (!command->for_novel) {
        if ((exp && *exp) || (once && strcmp(once, "false") != 0))
            sfi_report_at(s, sfi_outermost(visit)->line, "a choice's '%s' needs the novel's own state for [%.200s]",
                          exp && *exp ? "exp" : "once", command->text);
        return;
    }
    s->uses_once |= once || computed;
    const char *role = sfi_known_text(visit, "role", &computed), *fix = sfi_known_text(visit, "fix", &computed);
    if (sfi_role(command) != ROLE_BUTTON || !sfi_is_system_button(role, fix, "?", NULL))
        gather_passed(s, visit, "exp", PASSED_STATEMENTS);
}

static void visit_passed_code(Visitor *visitor, const Visit *visit) {
    Scenario *s = visitor->scenario;
    const Command *command = &visit->command;
    if (is_passed(command, "cond")) gather_passed(s, visit, "cond", PASSED_CONDITION);
    if (sfi_runs_exp(command->kind) && is_passed(command, "exp"))
        gather_passed(s, visit, "exp", (PassedKind)kind_of_exp(command->kind));
    if (command->kind == COMMAND_CHOICE) gather_choice(s, visit);
    if (command->kind == COMMAND_CLEAR_VARIABLES) gather_passed(s, visit, "exp", PASSED_NAME_TO_UNSET);
    if (sfi_role(command) == ROLE_FIELD || sfi_role(command) == ROLE_DIALOG)
        gather_passed(s, visit, "name", PASSED_NAME_TO_SET);
    bool computed = false;
    const char *type = sfi_role(command) == ROLE_DIALOG ? sfi_known_text(visit, "type", &computed) : NULL;
    if (type && strcmp(type, "input") == 0 && !sfi_known_text(visit, "name", &computed))
        add_passed_code(s, PASSED_NAME_TO_SET, DIALOG_VARIABLE, sfi_outermost(visit)->line);
}

/* A story repeats much of its code, and each piece needs to be searched and compiled only once. What visits() names
 * depends on the file, so only a file's own codes are shared. */
static void find_originals(Scenario *s) {
    Arena scratch = {.allocator = s->arena.allocator};
    Names sources = {0};
    ARRAY(uint32_t) latest = {0}; /* the last original with each source, by id - 1 */
    for (uint32_t i = 0; i < s->codes.count; i++) {
        Code *code = &s->codes.items[i];
        code->original = i;
        sfsm_id id = sfi_names_add(&sources, &scratch, code->source);
        if (!sfi_allocated(s, id != SFSM_NONE) || (id > latest.count && !ADD(s, latest, i))) break;
        /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): each source has its index. */
        uint32_t *last = &latest.items[id - 1];
        const Code *same = &s->codes.items[*last];
        if (same->kind != code->kind || sfi_section_at(s, same->line)->file != sfi_section_at(s, code->line)->file)
            *last = i;
        code->original = *last;
    }
    FREE_ARRAY(&scratch.allocator, latest);
    sfi_names_free(&sources, &scratch.allocator);
    sfi_arena_free(&scratch);
}

void sfi_gather_code(Scenario *s) {
    Visitor visitor = {s, has_passed_code, .visit = visit_passed_code};
    sfi_visit_commands(&visitor);
    FREE_ARRAY(sfi_scenario_allocator(s), visitor.macros);
    for (const Command *c = s->commands.items; c < s->commands.items + s->commands.count && !s->fatal.status; c++)
        for (uint32_t i = 0; i < c->attribute_count; i++) gather_attribute(s, c, &c->attributes[i]);
    find_originals(s);
}

/* ---- Compiling ---- */

/* The chart's scope, which also finds the labels of visits(). */
typedef struct StoryScope {
    Scope scope;
    const Scope *chart;
    const Scenario *scenario;
    const Code *code;
} StoryScope;

static sfsm_status resolve(const Scope *scope, UseKind use, const char *name, sfsm_id *id, sfsm_error *error) {
    const StoryScope *story = (const StoryScope *)scope;
    if (use != USE_VISITS) return story->chart->resolve(story->chart, use, name, id, error);
    uint32_t label = sfi_visited_label(story->scenario, story->code, name, error);
    if (label == NOWHERE) return SFSM_INVALID;
    *id = story->scenario->sections.items[label].visits;
    return *id ? SFSM_OK : sfi_error(error, SFSM_INVALID, "visits() needs a label in plain quotes");
}

/* What would be missed if the code were not run. */
typedef struct SideEffects {
    char variable[MENTION_SIZE]; /* the first of the story's that it may set */
    char engine[MENTION_SIZE];   /* the first of the engine's objects that it uses */
    bool sets_variable;
} SideEffects;

static SideEffects side_effects_of(const Scenario *s, const Code *code) {
    SideEffects effects = {"", "", false};
    for (Mentions m = {.code = code}; sfi_next_mention(&m);) {
        if (m.kind == MENTION_ENGINE && !*effects.engine) memcpy(effects.engine, m.name, sizeof m.name);
        if ((m.kind != MENTION_VARIABLE && m.kind != MENTION_GLOBAL) || !m.writes || effects.sets_variable) continue;
        /* A plugin's own variables, which the story never names, are no part of the story. */
        if (*m.name && (sfi_is_engines_variable(m.name) || !sfi_names_id(&s->story_variables, m.name))) continue;
        effects.sets_variable = true;
        memcpy(effects.variable, m.name, sizeof m.name);
    }
    return effects;
}

/* Says why it was not compiled, on one line. */
static void explain(const Code *code, const SideEffects *effects, sfsm_error *error) {
    if (*effects->engine)
        sfi_error(error, SFSM_INVALID, "it uses '%s', which needs the browser or the engine", effects->engine);
    /* The lines that follow point at the column. */
    error->message[strcspn(error->message, "\n")] = '\0';
    if (code->kind == CODE_SCRIPT) return;
    size_t shown = strlen(code->source);
    if (shown > 120)
        for (shown = 120; ((unsigned char)code->source[shown] & 0xC0) == 0x80;) shown--;
    sfi_error_append(error, "%s \"%.*s%s\"", *effects->engine ? ", in" : " of", (int)shown, code->source,
                     code->source[shown] ? "..." : "");
}

/* A mistake is an error. Code that is fine in its own engine is a warning, since the story may never come to it. */
static void refuse_or_pass_over(Scenario *s, Code *code, sfsm_error *error) {
    SideEffects effects = side_effects_of(s, code);
    const char *what = code->kind == CODE_SCRIPT ? "[iscript]" : "expression";
    bool is_foreign =
        code->kind == CODE_SCRIPT || *effects.engine || (code->is_computed && code->kind == CODE_STATEMENTS);
    bool is_needed =
        code->kind >= CODE_STATEMENTS ? effects.sets_variable || code->is_computed : !code->is_presentation;
    /* A lenient scenario goes on past code that is malformed, as TyranoScript does. An unknown name is another matter,
     * since a script may have defined it. */
    if (!is_foreign && strncmp(error->message, "expected ", strlen("expected ")) == 0) is_needed = false;
    explain(code, &effects, error);
    if (!is_foreign) {
        sfi_report_at(s, code->line, "%s", error->message);
    } else if (!is_needed) {
        sfi_warn_at(s, "passed-over", code->line, "this %s is passed over: %s", what, error->message);
    } else {
        if (*effects.variable)
            sfi_error_prepend(error, "this %s sets %s, and cannot be run: ", what, effects.variable);
        else
            sfi_error_prepend(error, "this %s cannot be run: ", what);
        sfi_warn_at(s, "unsupported", code->line, "%s; playing stops here", error->message);
    }
    if (is_needed) code->refusal = sfi_scenario_text(s, error->message, strlen(error->message));
}

static bool has_effect(const Program *program) {
    for (uint32_t i = 0; i < program->use_count; i++)
        if (program->uses[i].kind != USE_READ) return true;
    return false;
}

void sfi_compile_code(Scenario *s, const ScenarioHost *host) {
    static const SourceKind kinds[] = {SOURCE_VALUE, SOURCE_CONDITION, SOURCE_STATEMENTS, SOURCE_STATEMENTS};
    StoryScope story = {host->scope, &host->scope, s, NULL};
    story.scope.has_mp = true;
    story.scope.resolve = resolve;
    for (uint32_t i = 0; i < s->codes.count && !sfi_gave_up(s); i++) {
        Code *code = &s->codes.items[i];
        sfsm_error error;
        story.code = code;
        story.scope.dialect = code->kind == CODE_SCRIPT ? DIALECT_SCRIPT : DIALECT_SCENARIO;
        /* Code with a mistake is compiled again, so that each of its lines is told of it. */
        const Program *program = s->codes.items[code->original].program;
        if (!program) program = sfi_compile(&story.scope, kinds[code->kind], code->source, &error);
        if (!program && !sfi_allocated(s, error.status != SFSM_NO_MEMORY)) return;
        if (program && code->is_computed && code->kind == CODE_STATEMENTS && !has_effect(program)) {
            sfi_error(&error, SFSM_INVALID, "code is put together by the '&'");
            program = NULL;
        }
        code->program = program;
        if (!program) {
            refuse_or_pass_over(s, code, &error);
            continue;
        }
        host->make_room(host->user, program);
        if (program->uses_caret)
            sfi_warn_at(s, "caret", code->line,
                        "'^' raises to a power here, and is not JavaScript's exclusive or; for a power, '**' is the "
                        "same in both");
    }
}

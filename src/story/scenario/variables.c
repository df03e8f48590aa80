/* Declares the variables that scenarios name, and those in which they keep their own notes. */
#include "../variables.h"
#include "compiler.h"

/* A variable's first value may follow from another's, so it takes a round for each link of such a chain. */
enum { MOST_ROUNDS = 32 };

/* What the scenarios do with a variable. */
typedef struct Usage {
    Scenario *scenario; /* with `line`, where it is first named */
    uint32_t line;
    bool read, written;
    bool tested_for_unset;
} Usage;

/* Every variable of the chart and its scenarios, by id - 1. */
typedef struct Census {
    Arena arena;
    Names names;
    uint32_t first; /* how many are the chart's own */
    ARRAY(Variable)
    variables; /* the chart's, then the writers'; one of those is `any` until it is seen to be assigned */
    ARRAY(Usage) usages;
    Names assigned;         /* the names with no prefix that some code assigns */
    bool has_computed_name; /* such as f[name], so that nothing can be said of who reads or sets what */
    bool guessing, progress;
} Census;

static const char *without_prefix(const char *name) {
    const char *dot = strchr(name, '.');
    return dot ? dot + 1 : name;
}

bool sfi_is_engines_variable(const char *name) {
    name = without_prefix(name);
    return strcmp(name, "system") == 0 || strncmp(name, "_system", strlen("_system")) == 0;
}

/* ---- Finding them ---- */

/* NULL if memory ran out. */
static Usage *add_variable(Census *census, const char *name, Variable variable, Usage usage) {
    const sfsm_allocator *allocator = &census->arena.allocator;
    sfsm_id id = sfi_names_add(&census->names, &census->arena, name);
    if (id > census->usages.count &&
        !(APPEND(allocator, census->variables, variable) && APPEND(allocator, census->usages, usage)))
        return NULL;
    return id ? &census->usages.items[id - 1] : NULL;
}

static bool note_assigned_globals(Census *census, const Code *code) {
    for (Mentions m = {.code = code}; sfi_next_mention(&m);)
        if (m.kind == MENTION_GLOBAL && m.writes && !sfi_is_reserved_variable(m.name) &&
            !sfi_names_add(&census->assigned, &census->arena, m.name))
            return false;
    return true;
}

/* In the engines, assigning to any name makes a variable. Here some tag must read it too, so that a slip stays an
 * error. */
static bool is_variable(const Census *census, const Mentions *m) {
    if (m->kind != MENTION_GLOBAL) return m->kind == MENTION_VARIABLE && *m->name;
    return m->reads && m->code->kind != CODE_SCRIPT && sfi_names_id(&census->assigned, m->name);
}

static bool count_mentions(Census *census, Scenario *s, const Code *code) {
    bool tests_for_unset = false;
    for (Mentions m = {.code = code}; !tests_for_unset && sfi_next_mention(&m);)
        tests_for_unset = m.kind == MENTION_UNSET;
    for (Mentions m = {.code = code}; sfi_next_mention(&m);) {
        census->has_computed_name |= m.kind == MENTION_VARIABLE && !*m.name;
        if (!is_variable(census, &m)) continue;
        Usage *usage = add_variable(census, m.name, (Variable){.type = SFSM_TEXT, .any = true},
                                    (Usage){.scenario = s, .line = code->line});
        if (!usage) return false;
        usage->read |= m.reads;
        usage->written |= m.writes || m.kind == MENTION_GLOBAL;
        usage->tested_for_unset |= tests_for_unset && m.reads;
        if (!sfi_is_plugins(&s->files.items[sfi_section_at(s, code->line)->file]) &&
            !sfi_names_add(&s->story_variables, &s->arena, m.name))
            return false;
    }
    return true;
}

/* A tag of the host's that is given a variable's name, or code, may read it or set it. */
static void count_attributes(Census *census, const Scenario *s) {
    for (const Command *c = s->commands.items; c < s->commands.items + s->commands.count; c++) {
        for (uint32_t i = 0; i < c->attribute_count && !c->for_novel && c->kind != COMMAND_SCRIPT; i++) {
            if (c->attributes[i].kind != ATTRIBUTE_TEXT || c->kind == COMMAND_MACRO ||
                !strstr(c->attributes[i].text, "f."))
                continue;
            for (Mentions m = {.code = &(Code){.source = c->attributes[i].text}}; sfi_next_mention(&m);) {
                sfsm_id id = m.kind == MENTION_VARIABLE ? sfi_names_id(&census->names, m.name) : SFSM_NONE;
                /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): each name has its usage. */
                if (id) census->usages.items[id - 1].read = census->usages.items[id - 1].written = true;
            }
        }
    }
}

static void warn_of_variable(const Census *census, uint32_t index) {
    const Usage *usage = &census->usages.items[index];
    const char *name = census->names.list.items[index];
    Scenario *s = usage->scenario;
    if (usage->read == usage->written || sfi_is_engines_variable(name) || !sfi_names_id(&s->story_variables, name))
        return;
    /* Seeking a near name for each of many variables would be slow. */
    sfsm_error hint = {SFSM_OK, ""};
    for (uint32_t i = 0; s->findings.count < MOST_ERRORS && !*hint.message && i < census->usages.count; i++) {
        const char *other = census->names.list.items[i], *ours = without_prefix(name), *theirs = without_prefix(other);
        bool would_do =
            i < census->first || (usage->read ? census->usages.items[i].written : census->usages.items[i].read);
        if (would_do && (strcmp(ours, theirs) == 0 || sfi_is_slip_for(ours, theirs)))
            sfi_error(&hint, SFSM_OK, " (did you mean '%.200s'?)", other);
    }
    uint32_t count = s->findings.count;
    if (usage->read)
        sfi_warn_at(s, "unset-variable", usage->line, "nothing in the story sets '%s'%s", name, hint.message);
    else
        sfi_warn_at(s, "unread-variable", usage->line, "nothing in the story reads '%s'%s", name, hint.message);
    if (s->findings.count > count) LAST(s->findings).variable = sfi_scenario_text(s, name, strlen(name));
}

/* ---- Their first values: 0, false or empty text for one that an [eval] assigns such a value; else none ---- */

/* Once nothing else is known: a macro's attributes are text, and `tonumber` gives a number. */
static int guess_type(const char *value) {
    value += strspn(value, " \t(");
    return strncmp(value, "mp.", 3) == 0 ? SFSM_TEXT : strncmp(value, "tonumber", 8) == 0 ? SFSM_NUMBER : SFSM_NIL;
}

static void note_assignment(const Scope *scope, const char *name, size_t length, const char *value, int type) {
    Census *census = (Census *)(uintptr_t)scope->user;
    sfsm_id id = sfi_names_find(&census->names, name, length);
    if (type == SFSM_NIL || type > SFSM_TEXT) type = census->guessing ? guess_type(value) : SFSM_NIL;
    if (id <= census->first || !census->variables.items[id - 1].any || type == SFSM_NIL) return;
    census->variables.items[id - 1] = (Variable){.type = (uint8_t)type};
    census->progress = true;
}

static sfsm_status accept_any_name(const Scope *scope, UseKind use, const char *name, sfsm_id *id, sfsm_error *error) {
    (void)scope, (void)name;
    *id = SFSM_NONE;
    return use == USE_VISITS ? sfi_error(error, SFSM_INVALID, "not yet") : SFSM_OK;
}

static bool assigns_untyped(const Census *census, const Code *code) {
    for (Mentions m = {.code = code}; sfi_next_mention(&m);) {
        sfsm_id id = m.kind == MENTION_VARIABLE && m.writes ? sfi_names_id(&census->names, m.name) : SFSM_NONE;
        /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): each name has its variable. */
        if (id && census->variables.items[id - 1].any) return true;
    }
    return false;
}

/* Compiles [eval]s as a chart's strings, whose types are strict, only to learn what they assign. Mistakes are reported
 * by the real compiling. False if memory ran out. */
static bool infer_types(Census *census, Scenario *s, const ScenarioHost *host) {
    Arena scratch = {.allocator = census->arena.allocator};
    Scope scope = host->scope;
    scope.arena = &scratch;
    scope.variable_names = &census->names;
    scope.variables = census->variables.items;
    scope.find = NULL;
    scope.offer_names = NULL;
    scope.resolve = accept_any_name;
    scope.note_assignment = note_assignment;
    scope.user = census;
    scope.has_mp = true;
    uint32_t failures = 0;
    for (uint32_t i = 0; i < s->codes.count && failures < 10 * MOST_ERRORS; i++) {
        const Code *code = &s->codes.items[i];
        Code *original = &s->codes.items[code->original];
        if (!code->sets_defaults || original->assigns_only_typed) continue;
        original->assigns_only_typed = !assigns_untyped(census, code);
        if (original->assigns_only_typed) continue;
        sfsm_error error;
        bool compiled = sfi_compile(&scope, SOURCE_STATEMENTS, code->source, &error) != NULL;
        sfi_arena_free(&scratch);
        if (!compiled && error.status == SFSM_NO_MEMORY) return false;
        failures += !compiled;
    }
    return true;
}

static sfsm_value first_value(const Census *census, uint32_t index) {
    Variable variable = census->variables.items[index];
    if (variable.any || census->usages.items[index].tested_for_unset) return sfsm_nil();
    return variable.type == SFSM_TEXT      ? sfsm_text("")
           : variable.type == SFSM_BOOLEAN ? sfsm_boolean(false)
                                           : sfsm_number(0);
}

static bool take_census(Census *census, Scenario *const *scenarios, uint32_t count, const ScenarioHost *host) {
    bool ok = true;
    for (uint32_t i = 0; ok && i < census->first; i++)
        ok = add_variable(census, host->scope.variable_names->list.items[i], host->scope.variables[i], (Usage){0});
    for (Scenario *const *s = scenarios; s < scenarios + count; s++)
        for (uint32_t i = 0; ok && i < (*s)->codes.count; i++)
            if ((*s)->codes.items[i].original == i) ok = note_assigned_globals(census, &(*s)->codes.items[i]);
    for (Scenario *const *s = scenarios; s < scenarios + count; s++)
        for (uint32_t i = 0; ok && i < (*s)->codes.count; i++)
            if ((*s)->codes.items[i].original == i) ok = count_mentions(census, *s, &(*s)->codes.items[i]);
    if (!ok || census->variables.count > SFSM_MAX_VARS) return ok; /* declaring so many will be refused */
    for (uint32_t i = 0; i < count; i++) count_attributes(census, scenarios[i]);
    for (uint32_t i = census->first; i < census->usages.count && !census->has_computed_name; i++)
        warn_of_variable(census, i);
    for (int round = 0; ok && round < MOST_ROUNDS; round++) {
        census->progress = false;
        for (uint32_t i = 0; ok && i < count; i++) ok = infer_types(census, scenarios[i], host);
        if (!census->progress && census->guessing) break;
        census->guessing = !census->progress;
    }
    return ok;
}

/* ---- The scenario's own ---- */

/* Scenarios of one chart share it. Leaves a failure in `*status`. */
static sfsm_id need_variable(const ScenarioHost *host, const char *name, sfsm_value initial, sfsm_status *status) {
    if (*status == SFSM_OK && !sfi_names_id(host->scope.variable_names, name))
        *status = host->declare(host->user, name, initial, initial.type == SFSM_NIL);
    return sfi_names_id(host->scope.variable_names, name);
}

uint32_t sfi_visited_label(const Scenario *s, const Code *code, const char *name, sfsm_error *error) {
    uint32_t file = sfi_section_at(s, code->line)->file;
    const char *star = strchr(name, '*');
    if (star && star > name && star - name < FILE_NAME_SIZE) {
        char storage[FILE_NAME_SIZE] = "";
        memcpy(storage, name, (size_t)(star - name));
        return sfi_find_destination(s, file, file, storage, star, error);
    }
    uint32_t label = sfi_find_destination(s, file, file, NULL, name, error);
    if (label != NOWHERE) return label;
    for (uint32_t other = 0; other < s->files.count; other++) {
        uint32_t found = sfi_directory_find(&s->files.items[other].labels, name + (star == name));
        if (found == NOWHERE || !*name) continue;
        if (label != NOWHERE) {
            sfi_error(error, SFSM_INVALID, "several files have the label '%.200s'; write it as FILE*LABEL", name);
            return NOWHERE;
        }
        label = found;
    }
    return label;
}

static sfsm_status declare_visits(Scenario *s, const Code *code, const ScenarioHost *host) {
    sfsm_status status = SFSM_OK;
    for (Mentions m = {.code = code}; sfi_next_mention(&m);) {
        uint32_t label = m.kind == MENTION_VISITS ? sfi_visited_label(s, code, m.name, NULL) : NOWHERE;
        if (label == NOWHERE) continue;
        Section *section = &s->sections.items[label];
        sfsm_error name;
        sfi_error(&name, SFSM_OK, STORY_VISITS "%s*%s", s->files.items[section->file].name, section->name);
        section->visits = need_variable(host, name.message, sfsm_number(0), &status);
    }
    return status;
}

static sfsm_status declare_notes(Scenario *s, const ScenarioHost *host) {
    sfsm_status status = SFSM_OK;
    for (uint32_t i = 0; status == SFSM_OK && i < s->codes.count; i++)
        if (strstr(s->codes.items[i].source, "visits")) status = declare_visits(s, &s->codes.items[i], host);
    if (s->uses_once) need_variable(host, STORY_CHOSEN, sfsm_nil(), &status);
    for (const Command *c = s->commands.items; c < s->commands.items + s->commands.count; c++) {
        if (c->kind == COMMAND_NEW_CHARACTER) need_variable(host, STORY_CAST, sfsm_nil(), &status);
        if (c->kind == COMMAND_MACRO && s->sections.items[c->target].varies)
            need_variable(host, STORY_MACROS, sfsm_nil(), &status);
    }
    return status;
}

sfsm_status sfi_declare_story_variables(Scenario *const *scenarios, uint32_t count, const ScenarioHost *host) {
    const sfsm_allocator *allocator = &host->scope.arena->allocator;
    Census census = {.arena = {.allocator = *allocator}, .first = host->scope.variable_names->list.count};
    sfsm_status status = !count || take_census(&census, scenarios, count, host) ? SFSM_OK : SFSM_NO_MEMORY;
    for (uint32_t i = census.first; status == SFSM_OK && i < census.variables.count; i++)
        status = host->declare(host->user, census.names.list.items[i], first_value(&census, i), true);
    for (uint32_t i = 0; status == SFSM_OK && i < count; i++) status = declare_notes(scenarios[i], host);
    if (host->has_novel) need_variable(host, PAGE_PARTS, sfsm_nil(), &status);
    if (host->has_novel) need_variable(host, PAGE_FIELDS, sfsm_nil(), &status);
    FREE_ARRAY(allocator, census.variables);
    FREE_ARRAY(allocator, census.usages);
    sfi_names_free(&census.names, allocator);
    sfi_names_free(&census.assigned, allocator);
    sfi_arena_free(&census.arena);
    return status;
}

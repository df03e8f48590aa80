/* A scenario's life: read, linked to its chart's states, and freed. */
#include "compiler.h"

Scenario *sfi_scenario_read(const sfsm_allocator *allocator, const sfsm_scenario_desc *desc, sfsm_error *error) {
    const char *name = desc->file + strlen(desc->file);
    while (name > desc->file && name[-1] != '/' && name[-1] != '\\') name--;
    Scenario *s = sfi_alloc_zeroed(allocator, sizeof *s);
    if (!s) {
        sfi_no_memory(error);
        return NULL;
    }
    s->arena.allocator = *allocator;
    s->lenient = desc->lenient;
    s->folder = sfi_scenario_text(s, desc->file, (size_t)(name - desc->file));
    sfi_load_file(s, desc, name);
    if (!s->fatal.status && s->files.items[0].failure)
        sfi_error(&s->fatal, SFSM_INVALID, "%s", s->files.items[0].failure);
    sfi_follow_links(s, desc);
    sfi_take_fingerprints(s);
    if (!s->fatal.status) return s;
    if (error) *error = s->fatal;
    sfi_scenario_free(s);
    return NULL;
}

static void free_directory(Directory *directory, const sfsm_allocator *allocator) {
    sfi_names_free(&directory->names, allocator);
    FREE_ARRAY(allocator, directory->sections);
}

void sfi_scenario_free(Scenario *s) {
    if (!s) return;
    const sfsm_allocator *allocator = sfi_scenario_allocator(s);
    for (uint32_t i = 0; i < s->files.count; i++) free_directory(&s->files.items[i].labels, allocator);
    free_directory(&s->macros, allocator);
    sfi_names_free(&s->file_names, allocator);
    sfi_names_free(&s->words, allocator);
    sfi_names_free(&s->pushes, allocator);
    FREE_ARRAY(allocator, s->files);
    FREE_ARRAY(allocator, s->sections);
    FREE_ARRAY(allocator, s->lines);
    FREE_ARRAY(allocator, s->commands);
    FREE_ARRAY(allocator, s->links);
    FREE_ARRAY(allocator, s->findings);
    sfi_arena_free(&s->arena);
    sfi_free(allocator, s, sizeof *s);
}

static sfsm_id find_state(Scenario *s, const ScenarioHost *host, const char *tag) {
    sfsm_error name;
    sfi_error(&name, SFSM_OK, "@%s", tag);
    sfsm_id state;
    if (host->scope.resolve(&host->scope, USE_PUSH, name.message, &state, NULL) != SFSM_OK) return SFSM_NONE;
    sfi_allocated(s, sfi_names_add(&s->pushes, &s->arena, name.message) != SFSM_NONE);
    return state;
}

static void report_unknown_tag(Scenario *s, const Command *command) {
    static const char *const common[] = {"jump", "call", "return", "eval", "emb", "if", "elsif", "else", "endif"};
    Nearest nearest = {.name = command->text, .length = strlen(command->text)};
    for (size_t i = 0; i < COUNT_OF(common); i++) sfi_nearest_offer(&nearest, common[i]);
    for (uint32_t i = 0; i < s->pushes.list.count; i++) sfi_nearest_offer(&nearest, s->pushes.list.items[i] + 1);
    sfi_nearest_offer_all(&nearest, &s->macros.names);
    sfi_report_at(s, command->line, "[%.200s] is no macro, and there is no top-level state '@%.200s' or '@*'%s%.200s%s",
                  command->text, command->text, nearest.best ? " (did you mean [" : "",
                  nearest.best ? nearest.best : "", nearest.best ? "]?)" : "");
}

static void find_states(Scenario *s, const ScenarioHost *host) {
    const Command *unsaid = NULL;
    sfsm_id text = SFSM_NONE;
    for (Command *c = s->commands.items; c < s->commands.items + s->commands.count && !sfi_gave_up(s); c++) {
        if (c->kind == COMMAND_LABEL) {
            c->target = find_state(s, host, "label");
        } else if (c->kind == COMMAND_TEXT || c->kind == COMMAND_EMBED) {
            c->target = text = text ? text : find_state(s, host, "text");
            if (!text && !unsaid) unsaid = c;
        } else if (c->kind == COMMAND_TAG || c->kind == COMMAND_CHOICE) {
            c->target = find_state(s, host, c->text);
            c->catch_all = !c->target;
            if (c->catch_all) c->target = find_state(s, host, "*");
        }
    }
    if (unsaid) sfi_report_at(s, unsaid->line, "text needs a top-level state '@text', such as stackfsm.novel supplies");
    /* Only now are all the tags known that a wrong one may be a slip for. */
    for (const Command *c = s->commands.items; c < s->commands.items + s->commands.count && !sfi_gave_up(s); c++)
        if (c->catch_all && !c->target) report_unknown_tag(s, c);
}

sfsm_status sfi_scenario_link(Scenario *s, const ScenarioHost *host, sfsm_error *error) {
    find_states(s, host);
    sfi_compile_expressions(s, host);
    sfi_sort_findings(s);
    if (s->fatal.status) return sfi_error(error, s->fatal.status, "%s", s->fatal.message);
    return s->error_count && !s->lenient ? sfi_list_errors(s, error) : SFSM_OK;
}

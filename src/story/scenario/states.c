/* Finds the state that each tag pushes, and leaves to the chart the tags that it has states of its own for. */
#include "compiler.h"

static sfsm_id state_named(const ScenarioHost *host, const char *tag, sfsm_error *name) {
    sfsm_id state;
    sfi_error(name, SFSM_OK, "@%s", tag);
    return host->scope.resolve(&host->scope, USE_PUSH, name->message, &state, NULL) == SFSM_OK ? state : SFSM_NONE;
}

/* Also notes that the scenario pushes it. As in KAG, [BG] is [bg], unless the chart tells them apart. */
static sfsm_id find_state(Scenario *s, const ScenarioHost *host, const char *tag) {
    uint32_t known = sfi_directory_find(&s->tag_states, tag);
    if (known != NOWHERE) return known;
    sfsm_error name;
    char folded[FOLDED_NAME_SIZE];
    sfsm_id state = state_named(host, tag, &name);
    if (!state && strcmp(sfi_fold_case(tag, folded), tag) != 0) state = state_named(host, folded, &name);
    if (state) sfi_allocated(s, sfi_names_add(&s->pushes, &s->arena, name.message) != SFSM_NONE);
    sfi_directory_set(s, &s->tag_states, tag, state);
    return state;
}

static bool needs_state(const Command *command) {
    return command->kind == COMMAND_TAG || command->kind == COMMAND_CHOICE;
}

/* These pass themselves on to "@*", always or when there turns out to be nothing for the library to do. */
static bool may_push(const Scenario *s, const Command *command) {
    return needs_state(command) || command->kind == COMMAND_NAME_SPEAKER || command->kind == COMMAND_NEW_CHARACTER ||
           command->kind == COMMAND_SCRIPT || command->kind == COMMAND_PLUGIN ||
           (command->kind == COMMAND_MACRO && s->sections.items[command->target].varies);
}

static void refuse(Scenario *s, Command *command) {
    sfsm_error words;
    sfi_error(&words, SFSM_OK,
              "[%s] affects the story in a way that is not supported, unless the chart has a state '@%s'",
              sfi_tag_of(command)->name, sfi_tag_of(command)->name);
    sfi_warn_at(s, "unsupported", command->line, "%s; playing stops here", words.message);
    command->kind = COMMAND_MISTAKE;
    command->text = sfi_scenario_text(s, words.message, strlen(words.message));
}

static void find_tag_state(Scenario *s, const ScenarioHost *host, Command *command) {
    bool is_reserved = command->tag && sfi_tag_of(command)->reserved;
    if (is_reserved ? command->kind != COMMAND_CHOICE : !command->tag && !may_push(s, command)) return;
    command->state = find_state(s, host, command->text);
    command->for_novel = command->state && host->is_novels(host->user, command->state);
    bool is_hosts = command->state && !command->for_novel;
    if (!command->state && may_push(s, command)) {
        command->state = find_state(s, host, "*");
        command->catch_all = true;
    }
    if (!command->tag || is_reserved) return;
    TagRole role = sfi_role(command);
    bool asks_reader = role == ROLE_BUTTON || role == ROLE_DIALOG || role == ROLE_FIELD;
    if (role == ROLE_REFUSED && !is_hosts && s->has_novel) {
        refuse(s, command);
    } else if (asks_reader && !command->for_novel) {
        command->kind = COMMAND_TAG;
        command->tag = 0;
    } else if (is_hosts && command->kind != COMMAND_NAME_SPEAKER && command->kind != COMMAND_NEW_CHARACTER) {
        command->kind = COMMAND_TAG;
    }
}

static void report_unknown_tag(Scenario *s, const Command *command) {
    Nearest nearest = {.name = command->text, .length = strlen(command->text)};
    for (const KnownTag *tag = sfi_known_tags; tag->name; tag++)
        if (tag->kind != COMMAND_TAG) sfi_nearest_offer(&nearest, tag->name);
    for (uint32_t i = 0; i < s->pushes.list.count; i++) sfi_nearest_offer(&nearest, s->pushes.list.items[i] + 1);
    sfi_nearest_offer_all(&nearest, &s->macros.names);
    sfi_report_at(s, command->line, "[%.200s] is no macro, and there is no top-level state '@%.200s' or '@*'%s%.200s%s",
                  command->text, command->text, nearest.best ? " (did you mean [" : "",
                  nearest.best ? nearest.best : "", nearest.best ? "]?)" : "");
}

void sfi_find_states(Scenario *s, const ScenarioHost *host) {
    sfsm_error name;
    const Command *unsaid = NULL;
    s->has_novel = host->has_novel;
    s->any_tag_state = state_named(host, "*", &name);
    for (size_t i = 0; i < MOST_STYLES; i++) s->styles[i] = state_named(host, sfi_known_tags[i].name, &name);
    for (Command *c = s->commands.items; c < s->commands.items + s->commands.count && !sfi_gave_up(s); c++) {
        if (c->kind == COMMAND_LABEL) c->state = find_state(s, host, "label");
        find_tag_state(s, host, c);
        if (c->kind != COMMAND_TEXT && c->kind != COMMAND_EMBED && c->kind != COMMAND_CHARACTERS) continue;
        if (!s->text_state && !unsaid) s->text_state = find_state(s, host, "text");
        if (!s->text_state && !unsaid) unsaid = c;
    }
    s->novel_shows_text = s->text_state && host->is_novels(host->user, s->text_state);
    if (unsaid) sfi_report_at(s, unsaid->line, "text needs a top-level state '@text', such as stackfsm.novel supplies");
    /* Only now are all the tags known that a wrong one may be a slip for. */
    for (const Command *c = s->commands.items; c < s->commands.items + s->commands.count && !sfi_gave_up(s); c++)
        if (needs_state(c) && !c->state) report_unknown_tag(s, c);
}

/* Follows jumps, calls and choices, also through macros: to load the files that they reach, and to check them. */
#include "compiler.h"

typedef struct Linker {
    Visitor visitor;
    const sfsm_scenario_desc *desc; /* while files are being loaded; NULL once they are being checked */
    bool computed_label;            /* some destination is known only when it is reached */
    bool computed_file;
} Linker;

/* Where a command leads, as far as that is known before it runs. */
typedef struct Destination {
    const char *storage, *target;
    bool computed_storage, computed_target;
} Destination;

static bool is_given(const char *text) { return text && *text; }

bool sfi_is_system_button(const char *role, const char *fix, const char *storage, const char *target) {
    return is_given(role) || (fix && strcmp(fix, "true") == 0) || (!is_given(storage) && !is_given(target));
}

/* Whether the library itself goes there. Any other tag may name a label too, for the host to jump to. */
static bool is_transfer(const Command *command) {
    return command->kind == COMMAND_JUMP || command->kind == COMMAND_CALL || command->kind == COMMAND_CHOICE ||
           command->kind == COMMAND_RETURN || command->kind == COMMAND_SLEEP || command->kind == COMMAND_PLUGIN ||
           sfi_role(command) == ROLE_DIALOG;
}

static bool may_lead(const Command *command) {
    return is_transfer(command) || (command->kind == COMMAND_TAG && sfi_attribute(command, "target"));
}

static const char *caption(const Scenario *s, const Visit *visit) {
    bool computed = false;
    if (sfi_role(&visit->command) != ROLE_LINK) return sfi_known_text(visit, "text", &computed);
    const Command *next = &s->commands.items[visit->index + 1];
    while (next->kind == COMMAND_TAG && sfi_role(next) != ROLE_END_LINK) next++;
    return next->kind == COMMAND_TEXT ? next->text : NULL;
}

static const char *link_kind(const Command *command) {
    if (command->kind == COMMAND_CALL || command->kind == COMMAND_PLUGIN || command->kind == COMMAND_SLEEP)
        return "call";
    return command->kind == COMMAND_JUMP || command->kind == COMMAND_RETURN ? "jump" : "choice";
}

static void check_inner_link(Scenario *s, const Visit *visit, uint32_t label) {
    const Section *macro = sfi_section_at(s, s->sections.items[label].first);
    const Visit *at = visit->command.kind == COMMAND_CALL ? NULL : visit;
    while (at && sfi_section_at(s, at->command.line) != macro) at = at->outer;
    if (!at)
        sfi_report_at(s, sfi_outermost(visit)->line, INNER_LABEL_MISTAKE, s->sections.items[label].name, macro->name);
}

/* With `required`, a place that is not there is an error. */
static void add_link(Linker *l, const Visit *visit, Destination to, bool required) {
    Scenario *s = l->visitor.scenario;
    const Command *command = &visit->command, *use = sfi_outermost(visit);
    Link link = {link_kind(command), caption(s, visit), .to = NOWHERE, .line = use->line};
    for (const Visit *at = visit; at && !link.guard; at = at->outer) link.guard = at->command.guard;
    link.from = s->lines.items[link.line].section;
    if (to.computed_storage || to.computed_target) {
        l->computed_label = true;
    } else {
        sfsm_error error;
        link.to = sfi_find_destination(s, s->sections.items[link.from].file, sfi_section_at(s, command->line)->file,
                                       to.storage, to.target, required ? &error : NULL);
        if (link.to == NOWHERE) {
            if (required && command->kind == COMMAND_PLUGIN)
                sfi_warn_at(s, "passed-over", link.line, "this [plugin] is passed over: %s", error.message);
            else if (required)
                sfi_report_at(s, link.line, "[%.200s]: %s", use->text, error.message);
            return;
        }
        if (sfi_is_inner_label(s, link.to)) {
            if (required) check_inner_link(s, visit, link.to);
            return;
        }
        s->sections.items[link.to].used = true;
    }
    ADD(s, s->links, link);
}

static void load(Linker *l, const char *storage) {
    char name[FILE_NAME_SIZE];
    if (sfi_plain_file_name(storage, name, NULL) == SFSM_OK) sfi_load_file(l->visitor.scenario, l->desc, name);
}

static bool is_system_button(const Visit *visit, Destination to) {
    bool computed = false;
    return sfi_role(&visit->command) == ROLE_BUTTON &&
           sfi_is_system_button(sfi_known_text(visit, "role", &computed), sfi_known_text(visit, "fix", &computed),
                                to.computed_storage || to.computed_target ? "?" : to.storage, to.target);
}

static void warn_of_computed_file(Scenario *s, uint32_t index) {
    Command *command = &s->commands.items[index];
    if (command->was_warned_of) return;
    command->was_warned_of = true;
    sfi_warn_at(s, "computed-file", command->line,
                "a computed 'storage' finds only the files that the story names in full somewhere; name each other one "
                "with [call storage=NAME cond=false]");
}

static void follow(Linker *l, const Visit *visit, Destination to) {
    const Command *command = &visit->command;
    bool required = is_transfer(command) && !is_system_button(visit, to), computed = false;
    if (l->desc) {
        l->computed_file |= required && to.computed_storage;
        if (required && is_given(to.storage)) load(l, to.storage);
        return;
    }
    if (required && to.computed_storage) warn_of_computed_file(l->visitor.scenario, visit->index);
    /* With a computed target, the file can still be checked. */
    if (to.computed_target && is_given(to.storage)) add_link(l, visit, (Destination){.storage = to.storage}, required);
    /* Under a condition, a macro may pass over a jump that it was given no target for. */
    bool optional = !required || command->kind == COMMAND_RETURN || sfi_role(command) == ROLE_DIALOG ||
                    (visit->outer && command->guard) ||
                    (command->kind == COMMAND_CHOICE && sfi_known_text(visit, "exp", &computed));
    if (!optional || is_given(to.storage) || is_given(to.target) || to.computed_storage || to.computed_target)
        add_link(l, visit, to, required);
}

static Destination destination_of(const Visit *visit, const char *storage, const char *target) {
    Destination to = {0};
    to.storage = sfi_known_text(visit, storage, &to.computed_storage);
    to.target = sfi_known_text(visit, target, &to.computed_target);
    return to;
}

static void visit_destinations(Visitor *visitor, const Visit *visit) {
    Linker *l = (Linker *)visitor;
    if (visit->command.kind == COMMAND_PLUGIN) {
        char name[FILE_NAME_SIZE];
        Destination plugin = destination_of(visit, "storage", "name");
        sfi_plugin_file_name(plugin.target ? plugin.target : "", plugin.storage, name);
        follow(l, visit, (Destination){.storage = name});
        return;
    }
    follow(l, visit, destination_of(visit, "storage", "target"));
    if (sfi_role(&visit->command) == ROLE_DIALOG)
        follow(l, visit, destination_of(visit, "storage_cancel", "target_cancel"));
}

/* ---- Loading ---- */

static void load_if_scenario(Linker *l, const char *text) {
    size_t length = strlen(text);
    if (length > 3 && strcmp(text + length - 3, ".ks") == 0) load(l, text);
}

/* A computed `storage` mostly gives a name that an expression has in quotes, or that a macro was given. */
static void load_mentioned_files(Linker *l, uint32_t first) {
    Scenario *s = l->visitor.scenario;
    for (uint32_t i = first, end = s->commands.count; !sfi_gave_up(s) && i < end; i++) {
        const Command command = s->commands.items[i];
        for (const Attribute *at = command.attributes; at && at < command.attributes + command.attribute_count; at++) {
            if (at->kind == ATTRIBUTE_TEXT && sfi_macro_of(s, &command) != NOWHERE) load_if_scenario(l, at->text);
            if (!strstr(at->text, ".ks")) continue;
            for (Mentions mentions = {.code = &(Code){.source = at->text}}; sfi_next_mention(&mentions);)
                if (mentions.kind == MENTION_TEXT) load_if_scenario(l, mentions.name);
        }
    }
}

void sfi_load_reached_files(Scenario *s, const sfsm_scenario_desc *desc) {
    Linker l = {{s, may_lead, .visit = visit_destinations}, .desc = desc};
    /* A macro may be defined in a file that is loaded after its use was passed. */
    uint32_t known, searched = 0;
    do {
        known = s->macro_definitions;
        sfi_visit_commands(&l.visitor);
        uint32_t first = searched;
        searched = s->commands.count;
        if (l.computed_file)
            load_mentioned_files(&l, first);
        else
            searched = first;
    } while (!sfi_gave_up(s) && (known != s->macro_definitions || (l.computed_file && searched != s->commands.count)));
    FREE_ARRAY(sfi_scenario_allocator(s), l.visitor.macros);
}

/* ---- Checking ---- */

static void check_labels(Linker *l) {
    Scenario *s = l->visitor.scenario;
    uint32_t previous = NOWHERE;
    for (uint32_t i = 0; !sfi_gave_up(s) && i < s->sections.count; i++) {
        const Section *section = &s->sections.items[i];
        if (!section->label) continue;
        bool is_run_into = previous != NOWHERE && !s->sections.items[previous].stops;
        if (is_run_into) ADD(s, s->links, ((Link){"next", .from = previous, .to = i, .line = section->first}));
        /* By custom a file opens with *start, or with a label that gives it a title, though nothing names that. */
        bool opens_file = is_run_into && !*s->sections.items[previous].name &&
                          (section->title || strcmp(section->name, "start") == 0);
        if (*section->name && !section->used && !opens_file && !l->computed_label)
            sfi_warn_at(s, "unused-label", section->first, "no jump, call or choice names the label '*%.200s'",
                        section->name);
        previous = i;
    }
}

void sfi_check_links(Scenario *s) {
    Linker l = {{s, may_lead, .visit = visit_destinations, .reports = true}, .desc = NULL};
    sfi_visit_commands(&l.visitor);
    check_labels(&l);
    if (!sfi_gave_up(s)) sfi_mark_menus(s, l.visitor.macros.items);
    FREE_ARRAY(sfi_scenario_allocator(s), l.visitor.macros);
}

/* Follows jumps, calls and choices, also through macros: to load the files that they reach, and to check them. */
#include "compiler.h"

/* Following every use of every macro must end soon, even in a file made to be slow. */
enum { MOST_WORK = 50000000 };

typedef struct MacroFacts {
    uint32_t size;   /* commands run, with the macros that it uses */
    uint32_t height; /* 0 until it is measured */
    bool measuring, broken;
    bool leads; /* has a destination */
} MacroFacts;

typedef struct Linker {
    Scenario *scenario;
    const sfsm_scenario_desc *desc;
    ARRAY(MacroFacts) macros; /* by section */
    uint32_t work;
    bool checking; /* all files are loaded */
    bool computed; /* some destination is known only when it is reached */
} Linker;

/* A command, and the chain of macro uses through which it is reached. Loading moves commands, so it is a copy. */
typedef struct Visit {
    Command command;
    uint32_t index;
    const struct Visit *outer;
} Visit;

static uint32_t macro_of(const Scenario *s, const Command *command) {
    return command->kind == COMMAND_TAG || command->kind == COMMAND_MACRO
               ? sfi_directory_find(&s->macros, command->text)
               : NOWHERE;
}

/* Whether the library itself goes there. Any other tag may name a label too, such as a host's button. */
static bool is_transfer(const Command *command) {
    return command->kind == COMMAND_JUMP || command->kind == COMMAND_CALL || command->kind == COMMAND_CHOICE ||
           (command->kind == COMMAND_RETURN && (sfi_attribute(command, "target") || sfi_attribute(command, "storage")));
}

static bool may_lead(const Command *command) {
    return is_transfer(command) || (command->kind == COMMAND_TAG && sfi_attribute(command, "target"));
}

static uint32_t first_command(const Scenario *s, uint32_t section) {
    return s->lines.items[s->sections.items[section].first].first;
}

static void report_macro_limit(Linker *l, uint32_t line, int limit, const char *what) {
    const Scenario *s = l->scenario;
    if (l->checking)
        sfi_report_limit(l->scenario, sfi_section_at(s, line)->file, s->lines.items[line].number, limit, what);
}

static MacroFacts measure(Linker *l, uint32_t macro, uint32_t depth) {
    Scenario *s = l->scenario;
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a macro is a section, and each has its facts. */
    if (l->macros.items[macro].height) return l->macros.items[macro];
    MacroFacts facts = {.height = 1};
    l->macros.items[macro].measuring = true;
    for (const Command *c = &s->commands.items[first_command(s, macro) + 1]; c->kind != COMMAND_END_MACRO; c++) {
        uint32_t inner = macro_of(s, c);
        MacroFacts part = {.leads = may_lead(c)};
        if (inner != NOWHERE && l->macros.items[inner].measuring) {
            if (l->checking) sfi_report_at(s, c->line, "the macro [%.200s] calls itself", c->text);
            part.broken = true;
        } else if (inner != NOWHERE) {
            part = depth < SFSM_MAX_NESTING ? measure(l, inner, depth + 1) : (MacroFacts){.height = SFSM_MAX_NESTING};
        }
        facts.size += part.size + 1;
        facts.leads |= part.leads;
        facts.broken |= part.broken;
        if (facts.height <= part.height) facts.height = part.height + 1;
        if (facts.height > SFSM_MAX_NESTING)
            report_macro_limit(l, c->line, SFSM_MAX_NESTING, "nested macros");
        else if (facts.size > SFSM_MAX_EXPANSION)
            report_macro_limit(l, c->line, SFSM_MAX_EXPANSION, "commands in one macro, with those that it uses");
        else
            continue;
        facts = (MacroFacts){.height = 1, .broken = true};
        break;
    }
    return l->macros.items[macro] = facts;
}

static bool reserve_facts(Linker *l) {
    while (l->macros.count < l->scenario->sections.count)
        if (!ADD(l->scenario, l->macros, (MacroFacts){0})) return false;
    return true;
}

/* An attribute's text, or NULL if it is absent or, setting `*computed`, not known yet. */
static const char *known_text(const Visit *visit, const char *name, bool *computed) {
    if (!visit) return NULL;
    const Attribute *attribute = sfi_attribute(&visit->command, name);
    if (attribute && attribute->kind == ATTRIBUTE_TEXT) return attribute->text;
    if (attribute && attribute->kind != ATTRIBUTE_PARAMETER) {
        *computed = true;
        return NULL;
    }
    if (!attribute) return visit->command.passes_all ? known_text(visit->outer, name, computed) : NULL;
    const char *passed = known_text(visit->outer, attribute->text, computed);
    return passed || *computed ? passed : attribute->with.fallback;
}

static const char *caption(const Scenario *s, const Visit *visit) {
    bool computed = false;
    if (strcmp(visit->command.text, "link") != 0) return known_text(visit, "text", &computed);
    const Command *next = &s->commands.items[visit->index + 1];
    while (next->kind == COMMAND_TAG && strcmp(next->text, "endlink") != 0) next++;
    return next->kind == COMMAND_TEXT ? next->text : NULL;
}

static void add_link(Linker *l, const Visit *visit, const char *storage, const char *target, bool computed) {
    Scenario *s = l->scenario;
    const Command *command = &visit->command;
    const char *kind = command->kind == COMMAND_CALL                                      ? "call"
                       : command->kind == COMMAND_JUMP || command->kind == COMMAND_RETURN ? "jump"
                                                                                          : "choice";
    Link link = {kind, caption(s, visit), command->guard, .to = NOWHERE};
    const Visit *use = visit;
    while (use->outer) {
        use = use->outer;
        if (!link.condition) link.condition = use->command.guard;
    }
    link.line = use->command.line;
    link.from = s->lines.items[link.line].section;
    if (computed) {
        l->computed = true;
    } else {
        sfsm_error error;
        link.to = sfi_find_destination(s, s->sections.items[link.from].file, sfi_section_at(s, command->line)->file,
                                       storage, target, is_transfer(command) ? &error : NULL);
        if (link.to == NOWHERE) {
            if (is_transfer(command)) sfi_report_at(s, link.line, "[%.200s]: %s", use->command.text, error.message);
            return;
        }
        s->sections.items[link.to].used = true;
    }
    ADD(s, s->links, link);
}

static void follow_destination(Linker *l, const Visit *visit) {
    bool computed_storage = false, computed_target = false;
    const char *storage = known_text(visit, "storage", &computed_storage);
    const char *target = known_text(visit, "target", &computed_target);
    bool names_file = storage && *storage;
    char name[FILE_NAME_SIZE];
    if (!l->checking) {
        if (names_file && is_transfer(&visit->command) && sfi_plain_file_name(storage, name, NULL) == SFSM_OK)
            sfi_load_file(l->scenario, l->desc, name);
        return;
    }
    /* With a computed target, the file can still be checked. */
    if (computed_target && names_file) add_link(l, visit, storage, NULL, false);
    /* Under a condition, a macro may pass over a jump that it was given no target for. */
    bool optional = visit->command.kind == COMMAND_RETURN || (visit->outer && visit->command.guard);
    if (optional && !names_file && !(target && *target) && !computed_storage && !computed_target) return;
    add_link(l, visit, storage, target, computed_storage || computed_target);
}

static void visit_command(Linker *l, uint32_t index, const Visit *outer) {
    Scenario *s = l->scenario;
    Visit visit = {s->commands.items[index], index, outer};
    uint32_t macro = macro_of(s, &visit.command);
    if (macro == NOWHERE) {
        if (may_lead(&visit.command)) follow_destination(l, &visit);
        return;
    }
    if (!reserve_facts(l)) return;
    MacroFacts facts = measure(l, macro, 1);
    if (!facts.leads || facts.broken) return;
    /* A file loaded since the macro was measured may have made it call itself. */
    uint32_t depth = 0;
    for (const Visit *use = outer; use; use = use->outer) depth++;
    if (depth >= SFSM_MAX_NESTING) return;
    for (uint32_t i = first_command(s, macro); !sfi_gave_up(s) && s->commands.items[i].kind != COMMAND_END_MACRO; i++) {
        l->work += depth + 1;
        if (l->work > MOST_WORK || s->links.count > SFSM_MAX_TRIGGERS)
            sfi_report_limit(s, 0, 1, MOST_WORK, "steps in following macros to their jumps and choices");
        visit_command(l, i, &visit);
    }
}

static void visit_all(Linker *l) {
    Scenario *s = l->scenario;
    l->macros.count = 0;
    for (uint32_t i = 0; !sfi_gave_up(s) && i < s->commands.count; i++)
        if (sfi_section_at(s, s->commands.items[i].line)->label) visit_command(l, i, NULL);
}

static void check_sections(Linker *l) {
    Scenario *s = l->scenario;
    uint32_t previous = NOWHERE;
    for (uint32_t i = 0; !sfi_gave_up(s) && reserve_facts(l) && i < s->sections.count; i++) {
        const Section *section = &s->sections.items[i];
        if (!section->label) {
            measure(l, i, 1);
            continue;
        }
        if (previous != NOWHERE && !s->sections.items[previous].stops)
            ADD(s, s->links, ((Link){"next", .from = previous, .to = i, .line = section->first}));
        previous = i;
        if (*section->name && !section->used && !l->computed)
            sfi_report(s, "unused-label", section->file, s->lines.items[section->first].number,
                       "no jump, call or choice names the label '*%.200s'", section->name);
    }
}

void sfi_follow_links(Scenario *s, const sfsm_scenario_desc *desc) {
    Linker l = {.scenario = s, .desc = desc};
    /* A macro may be defined in a file that is loaded after its use was passed. */
    uint32_t known;
    do {
        known = s->macro_definitions;
        visit_all(&l);
    } while (known != s->macro_definitions);
    l.checking = true;
    visit_all(&l);
    check_sections(&l);
    FREE_ARRAY(sfi_scenario_allocator(s), l.macros);

    for (uint32_t i = 0; !s->fatal.status && i < s->commands.count; i++) {
        Command *command = &s->commands.items[i];
        uint32_t macro = macro_of(s, command);
        if (macro == NOWHERE) continue;
        command->kind = COMMAND_MACRO;
        command->target = macro;
    }
}

/* Finds which tags use macros, and follows each use into the macro's body with the attributes that it was given. */
#include "compiler.h"

/* Following every use of every macro must end soon, even in a file made to be slow. */
enum { MOST_WORK = 50000000 };

static uint32_t find_macro(const Scenario *s, const Command *command) {
    const KnownTag *tag = command->tag ? sfi_tag_of(command) : NULL;
    /* A macro may be named [Jump], but [If] has already been given its meaning by the file's structure. */
    bool is_structure = command->target != NOWHERE || command->kind == COMMAND_NOTHING;
    if (tag ? tag->reserved && (is_structure || strcmp(tag->name, command->text) == 0) : command->kind != COMMAND_TAG)
        return NOWHERE;
    uint32_t macro = sfi_directory_find(&s->macros, command->text);
    if (macro != NOWHERE || tag) return macro;
    /* KAG ignores case. TyranoScript does not, so there a macro [Bg] may well use the tag [bg]. */
    char folded[FOLDED_NAME_SIZE];
    macro = sfi_directory_find(&s->folded_macros, sfi_fold_case(command->text, folded));
    if (macro == NOWHERE || macro == s->lines.items[command->line].section) return NOWHERE;
    return sfi_is_engine_tag(command->text) ? NOWHERE : macro;
}

uint32_t sfi_macro_of(const Scenario *s, const Command *command) {
    if (command->kind == COMMAND_MACRO) return command->target;
    return s->has_resolved_macros ? NOWHERE : find_macro(s, command);
}

const char *sfi_known_text(const Visit *visit, const char *name, bool *computed) {
    const char *fallback = NULL;
    for (; visit; visit = visit->outer) {
        const Attribute *attribute = sfi_attribute(&visit->command, name);
        if (!attribute && !visit->command.passes_all) break;
        if (!attribute) continue;
        if (attribute->kind == ATTRIBUTE_TEXT) return attribute->text;
        if (attribute->kind != ATTRIBUTE_PARAMETER) {
            *computed = true;
            return NULL;
        }
        name = attribute->text;
        if (sfi_fallback(attribute)) fallback = sfi_fallback(attribute);
    }
    return fallback;
}

const Command *sfi_outermost(const Visit *visit) {
    while (visit->outer) visit = visit->outer;
    return &visit->command;
}

/* ---- Measuring ---- */

static void report_limit(Visitor *v, uint32_t line, int limit, const char *what) {
    const Scenario *s = v->scenario;
    if (v->reports)
        sfi_report_limit(v->scenario, sfi_section_at(s, line)->file, s->lines.items[line].number, limit, what);
}

static void add_flags(MacroFacts *facts, MacroFacts part) {
    facts->broken |= part.broken;
    facts->matters |= part.matters;
    facts->offers |= part.offers;
    facts->stops |= part.stops;
}

static MacroFacts measure(Visitor *v, uint32_t macro, uint32_t depth);

/* Adds one definition's body to the facts. */
static void measure_body(Visitor *v, uint32_t definition, uint32_t depth, MacroFacts *facts) {
    Scenario *s = v->scenario;
    for (const Command *c = &s->commands.items[sfi_first_command(s, definition) + 1]; c->kind != COMMAND_END_MACRO;
         c++) {
        uint32_t inner = sfi_macro_of(s, c);
        MacroFacts part = {.offers = sfi_may_offer(c), .stops = sfi_role(c) == ROLE_STOP};
        if (inner != NOWHERE && v->macros.items[inner].measuring) {
            if (v->reports) sfi_report_at(s, c->line, "the macro [%.200s] calls itself", c->text);
            part.broken = true;
        } else if (inner != NOWHERE) {
            part = depth < SFSM_MAX_NESTING ? measure(v, inner, depth + 1) : (MacroFacts){.height = SFSM_MAX_NESTING};
        }
        part.matters |= v->wants(c);
        add_flags(facts, part);
        facts->size += part.size + 1;
        if (facts->height <= part.height) facts->height = part.height + 1;
        if (facts->height > SFSM_MAX_NESTING)
            report_limit(v, c->line, SFSM_MAX_NESTING, "nested macros");
        else if (facts->size > SFSM_MAX_EXPANSION)
            report_limit(v, c->line, SFSM_MAX_EXPANSION, "commands in one macro, with those that it uses");
        else
            continue;
        *facts = (MacroFacts){.height = 1, .broken = true};
        return;
    }
}

/* The facts of a macro's last definition stand for all of them. */
static MacroFacts measure(Visitor *v, uint32_t macro, uint32_t depth) {
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a macro is a section, and each has its facts. */
    if (v->macros.items[macro].height) return v->macros.items[macro];
    MacroFacts facts = {.height = 1};
    v->macros.items[macro].measuring = true;
    for (uint32_t at = macro; at != NOWHERE; at = v->scenario->sections.items[at].namesake)
        measure_body(v, at, depth, &facts);
    return v->macros.items[macro] = facts;
}

static bool reserve_facts(Visitor *v) {
    while (v->macros.count < v->scenario->sections.count)
        if (!ADD(v->scenario, v->macros, (MacroFacts){0})) return false;
    return true;
}

/* ---- Visiting ---- */

static void visit_command(Visitor *v, uint32_t index, const Visit *outer, uint32_t depth) {
    Scenario *s = v->scenario;
    uint32_t macro = sfi_macro_of(s, &s->commands.items[index]);
    if (macro == NOWHERE && !v->wants(&s->commands.items[index])) return;
    Visit visit = {s->commands.items[index], index, outer};
    if (macro != NOWHERE) {
        visit.command.kind = COMMAND_MACRO;
        visit.command.tag = 0;
    }
    if (macro == NOWHERE || v->wants(&visit.command)) v->visit(v, &visit);
    if (macro == NOWHERE || !reserve_facts(v)) return;
    MacroFacts facts = measure(v, macro, 1);
    /* A file loaded since the macro was measured may have made it call itself. */
    if (!facts.matters || facts.broken || depth >= SFSM_MAX_NESTING) return;
    for (; macro != NOWHERE; macro = s->sections.items[macro].namesake) {
        for (uint32_t i = sfi_first_command(s, macro);
             !sfi_gave_up(s) && s->commands.items[i].kind != COMMAND_END_MACRO; i++) {
            v->work += depth + 1;
            if (v->work > MOST_WORK || s->links.count > SFSM_MAX_TRIGGERS)
                sfi_report_limit(s, 0, 1, MOST_WORK, "steps in following macros to their jumps and choices");
            visit_command(v, i, &visit, depth + 1);
        }
    }
}

void sfi_visit_commands(Visitor *v) {
    Scenario *s = v->scenario;
    v->macros.count = 0;
    for (uint32_t i = 0; !sfi_gave_up(s) && i < s->commands.count; i++)
        if (sfi_section_at(s, s->commands.items[i].line)->label) visit_command(v, i, NULL, 0);
    for (uint32_t i = 0; v->reports && !sfi_gave_up(s) && reserve_facts(v) && i < s->macros.sections.count; i++)
        measure(v, s->macros.sections.items[i], 1);
}

/* ---- Resolving ---- */

typedef ARRAY(uint32_t) Sections;

static void mark_used(Scenario *s, const Command *command, Sections *pending) {
    for (uint32_t at = command->kind == COMMAND_MACRO ? command->target : NOWHERE;
         at != NOWHERE && !s->sections.items[at].used && ADD(s, *pending, at); at = s->sections.items[at].namesake)
        s->sections.items[at].used = true;
}

/* With a name that is not known yet, any macro may be the one. */
static void mark_erased(Scenario *s, const Command *command) {
    const Attribute *name = sfi_attribute(command, "name");
    if (name && name->kind == ATTRIBUTE_TEXT) {
        uint32_t macro = sfi_directory_find(&s->macros, name->text);
        if (macro != NOWHERE) s->sections.items[macro].varies = true;
    } else {
        for (uint32_t i = 0; i < s->macros.sections.count; i++)
            s->sections.items[s->macros.sections.items[i]].varies = true;
    }
}

void sfi_resolve_macros(Scenario *s) {
    Sections pending = {0};
    for (uint32_t i = 0; !s->fatal.status && i < s->commands.count; i++) {
        Command *command = &s->commands.items[i];
        uint32_t macro = sfi_macro_of(s, command);
        if (macro != NOWHERE) {
            command->kind = COMMAND_MACRO;
            command->tag = 0;
            command->target = macro;
        }
        if (command->kind == COMMAND_ERASE_MACRO) mark_erased(s, command);
        if (sfi_section_at(s, command->line)->label) mark_used(s, command, &pending);
    }
    s->has_resolved_macros = true;
    while (!s->fatal.status && pending.count) {
        const Command *command = &s->commands.items[sfi_first_command(s, pending.items[--pending.count])];
        for (; command->kind != COMMAND_END_MACRO; command++) mark_used(s, command, &pending);
    }
    FREE_ARRAY(sfi_scenario_allocator(s), pending);
}

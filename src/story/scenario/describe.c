/* A scenario's part of a chart's description: see docs/scenarios.md. */
#include "script.h"

static sfsm_record *add_item(const Scenario *s, Writer *writer, sfsm_record *list, uint32_t file, uint32_t number) {
    sfsm_record *item = sfi_write_record(writer, list, NULL);
    sfi_write(writer, item, "file", sfsm_text(s->files.items[file].path));
    sfi_write(writer, item, "line", sfsm_number(number ? number : 1));
    return item;
}

static void describe_labels(const Scenario *s, Writer *writer, sfsm_record *list) {
    for (const Section *section = s->sections.items; section < s->sections.items + s->sections.count; section++) {
        if (!section->label) continue;
        sfsm_record *item = add_item(s, writer, list, section->file, s->lines.items[section->first].number);
        sfi_write(writer, item, "name", sfsm_text(section->name));
        sfi_write(writer, item, "title", sfsm_text(section->title));
    }
}

static void describe_links(const Scenario *s, Writer *writer, sfsm_record *list) {
    for (uint32_t i = 0; i < s->links.count; i++) {
        const Link *link = &s->links.items[i];
        sfsm_record *item =
            add_item(s, writer, list, sfi_section_at(s, link->line)->file, s->lines.items[link->line].number);
        sfi_write(writer, item, "kind", sfsm_text(link->kind));
        sfi_write(writer, item, "from", sfsm_number(s->sections.items[link->from].label));
        if (link->to != NOWHERE) sfi_write(writer, item, "to", sfsm_number(s->sections.items[link->to].label));
        sfi_write(writer, item, "text", sfsm_text(link->text));
        sfi_write(writer, item, "condition", sfsm_text(sfi_guard_text(s, link->guard)));
    }
}

/* Those under labels that have words to read, or that end the story. */
static void describe_lines(const Scenario *s, Writer *writer, sfsm_record *list) {
    for (const ScriptLine *line = s->lines.items; line < s->lines.items + s->lines.count; line++) {
        const Section *section = &s->sections.items[line->section];
        bool has_words = false, is_ending = false;
        for (const Command *c = &s->commands.items[line->first]; c < &s->commands.items[line->first + line->count];
             c++) {
            has_words |= c->kind == COMMAND_TEXT && c->text[strspn(c->text, " \t")];
            is_ending |= sfi_role(c) == ROLE_STOP && !c->ends_menu;
        }
        if (!section->label || !(has_words || is_ending)) continue;
        sfsm_record *item = add_item(s, writer, list, section->file, line->number);
        if (is_ending) sfi_write(writer, item, "ending", sfsm_boolean(true));
    }
}

static void describe_findings(const Scenario *s, Writer *writer, sfsm_record *list) {
    for (uint32_t i = 0; i < s->findings.count; i++) {
        const Finding *finding = &s->findings.items[i];
        sfsm_record *item = add_item(s, writer, list, finding->file, finding->line);
        sfi_write(writer, item, "level", sfsm_text(finding->code ? "warning" : "error"));
        sfi_write(writer, item, "code", sfsm_text(finding->code ? finding->code : "scenario"));
        sfi_write(writer, item, "message", sfsm_text(finding->message));
        sfi_write(writer, item, "variable", sfsm_text(finding->variable));
    }
}

void sfi_scenario_describe(const Scenario *s, Writer *writer, sfsm_record *to, ProgramDescriber describe, void *user) {
    sfi_write(writer, to, "file", sfsm_text(s->files.items[0].path));
    describe_labels(s, writer, sfi_write_record(writer, to, "labels"));
    describe_links(s, writer, sfi_write_record(writer, to, "links"));
    describe_lines(s, writer, sfi_write_record(writer, to, "lines"));
    describe_findings(s, writer, sfi_write_record(writer, to, "findings"));
    sfsm_record *pushes = sfi_write_record(writer, to, "pushes");
    for (uint32_t i = 0; i < s->pushes.list.count; i++)
        sfi_write(writer, pushes, NULL, sfsm_text(s->pushes.list.items[i]));
    sfsm_record *code = sfi_write_record(writer, to, "code");
    for (uint32_t i = 0; i < s->codes.count; i++)
        if (s->codes.items[i].program) describe(user, code, s->codes.items[i].program);
}

/* Collects a scenario's errors and warnings. */
#include <stdlib.h>

#include "compiler.h"

const char *sfi_scenario_text(Scenario *s, const char *text, size_t length) {
    const char *copy = sfi_arena_copy(&s->arena, text, length);
    return sfi_allocated(s, copy != NULL) ? copy : "";
}

static void add_finding(Scenario *s, Finding finding, const char *format, va_list arguments) {
    if (sfi_gave_up(s)) return;
    sfsm_error words;
    sfi_verror(&words, SFSM_INVALID, format, arguments);
    if (!finding.code && ++s->error_count > MOST_ERRORS) return;
    if (!finding.code && s->error_count == MOST_ERRORS)
        sfi_error_append(&words, " (too many errors: no more are listed)");
    /* A finding is one line, whatever it quotes. */
    for (char *c = words.message; *c; c++)
        if ((unsigned char)*c < ' ' || *c == 0x7F) *c = ' ';
    finding.message = sfi_scenario_text(s, words.message, strlen(words.message));
    finding.order = s->findings.count;
    ADD(s, s->findings, finding);
}

#define ADD_FINDING(s, finding, format)                                                                                \
    va_list arguments;                                                                                                 \
    va_start(arguments, format);                                                                                       \
    add_finding(s, finding, format, arguments);                                                                        \
    va_end(arguments)

static Finding finding_at(const Scenario *s, const char *code, uint32_t line) {
    const ScriptLine *at = &s->lines.items[line];
    return (Finding){code, .file = sfi_section_at(s, line)->file, .line = at->number, .section = at->section};
}

void sfi_report(Scenario *s, const char *code, uint32_t file, uint32_t number, const char *format, ...) {
    Finding finding = {code, .file = file, .line = number, .section = NOWHERE};
    ADD_FINDING(s, finding, format);
}

void sfi_report_here(FileCompiler *c, const char *format, ...) {
    Finding finding = {.file = c->file, .line = c->number, .section = c->macro};
    ADD_FINDING(c->scenario, finding, format);
}

void sfi_report_at(Scenario *s, uint32_t line, const char *format, ...) {
    ADD_FINDING(s, finding_at(s, NULL, line), format);
}

void sfi_warn_at(Scenario *s, const char *code, uint32_t line, const char *format, ...) {
    ADD_FINDING(s, finding_at(s, code, line), format);
}

void sfi_report_limit(Scenario *s, uint32_t file, uint32_t number, int limit, const char *what) {
    if (s->fatal.status) return;
    sfi_error(&s->fatal, SFSM_LIMIT, "%s:%lu: past the limit of %d %s", s->files.items[file].path,
              (unsigned long)number, limit, what);
}

static int compare_findings(const void *first, const void *second) {
    const Finding *a = first, *b = second;
    if (a->file != b->file) return a->file < b->file ? -1 : 1;
    if (a->line != b->line) return a->line < b->line ? -1 : 1;
    return (a->order > b->order) - (a->order < b->order);
}

void sfi_finish_findings(Scenario *s) {
    s->unplayable = sfi_gave_up(s);
    for (uint32_t i = 0; i < s->findings.count && !s->unplayable; i++) {
        Finding *finding = &s->findings.items[i];
        const Section *macro = finding->section == NOWHERE ? NULL : &s->sections.items[finding->section];
        if (finding->code || !macro || macro->label || macro->used) continue;
        sfsm_error words;
        sfi_error(&words, SFSM_OK, "%.800s (in the macro [%.100s], which nothing uses)", finding->message, macro->name);
        finding->message = sfi_scenario_text(s, words.message, strlen(words.message));
        finding->code = "unused-macro";
        s->error_count--;
    }
    if (s->findings.count) qsort(s->findings.items, s->findings.count, sizeof *s->findings.items, compare_findings);
}

sfsm_status sfi_list_errors(const Scenario *s, sfsm_error *error) {
    enum { ROOM = sizeof error->message - 300 }; /* leaves space for the count, and for the chart's own prefix */
    sfsm_error list = {SFSM_INVALID, ""};
    uint32_t shown = 0;
    for (uint32_t i = 0; i < s->findings.count; i++) {
        const Finding *finding = &s->findings.items[i];
        const char *path = s->files.items[finding->file].path;
        if (finding->code) continue;
        if (shown && strlen(list.message) + strlen(path) + strlen(finding->message) > ROOM) break;
        sfi_error_append(&list, "%s%s:%lu: %s", shown++ ? "\n" : "", path, (unsigned long)finding->line,
                         finding->message);
    }
    if (shown < s->error_count) sfi_error_append(&list, "\n(and %lu more)", (unsigned long)(s->error_count - shown));
    if (error) *error = list;
    return SFSM_INVALID;
}

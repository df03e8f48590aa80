/* Collects a scenario's errors and warnings. */
#include <stdlib.h>

#include "compiler.h"

bool sfi_allocated(Scenario *s, bool ok) {
    if (!ok) sfi_no_memory(&s->fatal);
    return ok;
}

const char *sfi_scenario_text(Scenario *s, const char *text, size_t length) {
    const char *copy = sfi_arena_copy(&s->arena, text, length);
    return sfi_allocated(s, copy != NULL) ? copy : "";
}

static void add_finding(Scenario *s, const char *code, uint32_t file, uint32_t number, sfsm_error *words) {
    if (sfi_gave_up(s)) return;
    if (!code && ++s->error_count == MOST_ERRORS) sfi_error_append(words, " (too many errors: the rest is unchecked)");
    /* A finding is one line, whatever it quotes. */
    for (char *c = words->message; *c; c++)
        if ((unsigned char)*c < ' ' || *c == 0x7F) *c = ' ';
    const char *message = sfi_scenario_text(s, words->message, strlen(words->message));
    Finding finding = {code, message, file, number, s->findings.count};
    ADD(s, s->findings, finding);
}

void sfi_report(Scenario *s, const char *code, uint32_t file, uint32_t number, const char *format, ...) {
    sfsm_error words;
    va_list arguments;
    va_start(arguments, format);
    sfi_verror(&words, SFSM_INVALID, format, arguments);
    va_end(arguments);
    add_finding(s, code, file, number, &words);
}

void sfi_report_at(Scenario *s, uint32_t line, const char *format, ...) {
    sfsm_error words;
    va_list arguments;
    va_start(arguments, format);
    sfi_verror(&words, SFSM_INVALID, format, arguments);
    va_end(arguments);
    add_finding(s, NULL, sfi_section_at(s, line)->file, s->lines.items[line].number, &words);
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

void sfi_sort_findings(Scenario *s) {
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

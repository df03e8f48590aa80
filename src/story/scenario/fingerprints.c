/* Gives each line and command the marks by which saves and read marks know it. Saves hold these hashes, so the way that
 * they are made cannot change. */
#include "compiler.h"

/* Counts how often each hash occurs in one section. */
typedef struct Count {
    uint32_t hash, seen;
} Count;

typedef ARRAY(Count) Tally;

static bool reset_tally(Scenario *s, Tally *tally, uint32_t items) {
    uint32_t size = 4;
    while (size < items + items / 2 + 1) size *= 2;
    tally->count = 0;
    if (!sfi_allocated(s, RESERVE(sfi_scenario_allocator(s), *tally, size))) return false;
    tally->count = size;
    memset(tally->items, 0, size * sizeof *tally->items);
    return true;
}

static uint32_t *times_seen(Tally *tally, uint32_t hash) {
    for (uint32_t at = hash ^ hash >> 16;; at++) {
        Count *count = &tally->items[at & (tally->count - 1)];
        if (count->seen && count->hash != hash) continue;
        count->hash = hash;
        return &count->seen;
    }
}

#define EACH_LINE(line, s, section)                                                                                    \
    for (ScriptLine *line = &(s)->lines.items[(section)->first]; line < &(s)->lines.items[(section)->end]; line++)     \
        if (&(s)->sections.items[line->section] == (section))

static void mark_commands(Scenario *s, const Section *section, Tally *tally) {
    const ScriptLine *last = &s->lines.items[section->end - 1];
    if (!reset_tally(s, tally, last->first + last->count - s->lines.items[section->first].first)) return;
    bool has_text = false;
    EACH_LINE(line, s, section) {
        for (Command *c = &s->commands.items[line->first]; c < &s->commands.items[line->first + line->count]; c++) {
            c->occurrence = ++*times_seen(tally, c->hash);
            line->print.own = sfi_mix_hashes(line->print.own, c->hash);
            line->landmark |= c->kind == COMMAND_TEXT;
        }
        has_text |= line->landmark;
    }
    if (has_text) return;
    EACH_LINE(line, s, section) line->landmark = s->commands.items[line->first].attribute_count > 0;
}

static void mark_lines(Scenario *s, const Section *section, Tally *tally) {
    if (!reset_tally(s, tally, section->end - section->first)) return;
    uint32_t before = 0, after = 0, earlier = 0, later = 0;
    ScriptLine *previous = NULL;
    EACH_LINE(line, s, section) {
        line->print.twin = ++*times_seen(tally, line->print.own);
        line->print.before = before;
        line->print.earlier = earlier;
        line->print.adjacent = previous ? previous->print.own << 16 : 0;
        if (previous) previous->print.adjacent |= line->print.own & 0xFFFF;
        previous = line;
        if (!line->landmark) continue;
        before = line->print.own;
        earlier = sfi_pass_landmark(earlier, before);
    }
    for (uint32_t i = section->end; i-- > section->first;) {
        ScriptLine *line = &s->lines.items[i];
        if (sfi_section_at(s, i) != section) continue;
        if (*times_seen(tally, line->print.own) == 1) line->print.twin = 0;
        line->print.after = after;
        line->print.later = later;
        if (!line->landmark) continue;
        after = line->print.own;
        later = sfi_pass_landmark(later, after);
    }
}

/* A line's id comes from its own words, so that other edits leave it alone. Only when a file says the same thing again
 * does the label count too. The lines from `first` to `end` are one file's. */
static void give_ids(Scenario *s, uint32_t first, uint32_t end, Tally *tally) {
    if (!reset_tally(s, tally, 2 * (end - first))) return;
    for (ScriptLine *line = &s->lines.items[first]; line < &s->lines.items[end]; line++) {
        if (!line->source) continue;
        line->id = line->print.own;
        if (++*times_seen(tally, line->id) == 1) continue;
        uint32_t under_label = sfi_mix_text(line->id, s->sections.items[line->section].name);
        line->id = sfi_mix_hashes(under_label, ++*times_seen(tally, under_label));
    }
}

void sfi_take_fingerprints(Scenario *s) {
    Tally tally = {0};
    for (uint32_t i = 0; !s->fatal.status && i < s->sections.count; i++) {
        mark_commands(s, &s->sections.items[i], &tally);
        mark_lines(s, &s->sections.items[i], &tally);
    }
    for (uint32_t first = 0, end = 0; !s->fatal.status && first < s->lines.count; first = end) {
        while (end < s->lines.count && sfi_section_at(s, end)->file == sfi_section_at(s, first)->file) end++;
        give_ids(s, first, end, &tally);
    }
    FREE_ARRAY(sfi_scenario_allocator(s), tally);
}

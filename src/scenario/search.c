/* Finds a saved line again in a scenario that has been edited. */
#include "position.h"

enum {
    SKETCHED_BYTES = 400, /* every step sketches its line, so a long one must not cost more */
    ALIKE_PERCENT = 35    /* unrelated lines share about a tenth of their samples */
};

typedef struct Sketcher {
    uint32_t lowest[sizeof(Sketch)];
    uint32_t window, bytes;
} Sketcher;

/* A MinHash of the runs of three bytes: two lines agree on a sample about as often as they share a run. */
static void sketch_text(Sketcher *sketcher, const char *text) {
    for (; sketcher->bytes < SKETCHED_BYTES; text++) {
        sketcher->bytes++;
        sketcher->window = (sketcher->window << 8 | (unsigned char)*text) & 0xFFFFFF;
        uint32_t hash = sfi_mix(1, sketcher->window) * 0x9E3779B1U;
        uint32_t *lowest = &sketcher->lowest[hash >> 28];
        if (!*lowest || hash < *lowest) *lowest = hash;
        if (!*text) return;
    }
}

Sketch sfi_sketch(const Scenario *s, uint32_t at) {
    const Line *line = &s->lines.items[at];
    Sketcher sketcher = {{0}, 0, 0};
    for (uint32_t i = 0; i < line->count && sketcher.bytes < SKETCHED_BYTES; i++) {
        const Command *command = &s->commands.items[line->first + i];
        /* Most lines of text end with the same wait, which says nothing about which line it is. */
        if (line->landmark && command->kind != COMMAND_TEXT && !command->attribute_count) continue;
        sketch_text(&sketcher, command->text);
        for (uint32_t j = 0; j < command->attribute_count; j++) sketch_text(&sketcher, command->attributes[j].text);
    }
    Sketch sketch;
    for (size_t i = 0; i < sizeof sketch; i++)
        sketch.samples[i] = (uint8_t)(sketcher.lowest[i] ? sketcher.lowest[i] % 255 + 1 : 0);
    return sketch;
}

static uint32_t percent_alike(const Sketch *a, Sketch b) {
    uint32_t used = 0, shared = 0;
    for (size_t i = 0; i < sizeof b; i++) {
        used += a->samples[i] || b.samples[i];
        shared += a->samples[i] && a->samples[i] == b.samples[i];
    }
    return used ? 100 * shared / used : 0;
}

/* How good the case is that this is the saved line; 0 if it is not. `between` its old neighbours counts for a little,
 * and being next to them for more. */
static uint64_t evidence(const Scenario *s, uint32_t at, const Fingerprint *saved, const Sketch *sketch, bool between) {
    const Fingerprint *print = &s->lines.items[at].print;
    uint32_t neighbours = (uint32_t)(print->before == saved->before) + (print->after == saved->after), alike = 100;
    bool same = print->own == saved->own;
    if (same) {
        if (saved->twin && !neighbours && !between) return 0;
    } else {
        if ((!neighbours && !between) || print->own == saved->before || print->own == saved->after) return 0;
        alike = percent_alike(sketch, sfi_sketch(s, at));
        if (alike < (neighbours == 2 ? ALIKE_PERCENT / 2 : ALIKE_PERCENT)) return 0;
    }
    uint32_t twins_apart = print->twin > saved->twin ? print->twin - saved->twin : saved->twin - print->twin;
    return (uint64_t)(4U * same + 3 * neighbours + between) << 40 | (uint64_t)alike << 32 | (UINT32_MAX - twins_apart);
}

Spot sfi_search_line(const Scenario *s, uint32_t section, const Fingerprint *saved, const Sketch *sketch) {
    const Section *range = &s->sections.items[section];
    uint32_t best = NOWHERE, before = NOWHERE, after = NOWHERE;
    uint64_t best_evidence = 0;
    bool between = !saved->before, closed_up = false;
    for (uint32_t at = range->first; at < range->end; at++) {
        const Line *line = &s->lines.items[at];
        if (line->section != section) continue;
        bool is_after = line->landmark && line->print.own == saved->after;
        uint64_t found = evidence(s, at, saved, sketch, between && !is_after);
        if (found > best_evidence) {
            best = at;
            best_evidence = found;
        }
        if (is_after) between = false;
        if (is_after && after == NOWHERE) after = at;
        if (!line->landmark || line->print.own != saved->before) continue;
        between = true;
        if (closed_up) continue;
        before = at;
        closed_up = line->print.after == saved->after;
    }
    if (best != NOWHERE) return sfi_spot_before(s, s->lines.items[best].first);

    Spot spot = sfi_section_start(s, section);
    if (before != NOWHERE)
        spot = (Spot){before, s->lines.items[before].first + s->lines.items[before].count, true};
    else if (after != NOWHERE && saved->before)
        spot = sfi_spot_before(s, s->lines.items[after].first);
    spot.moved = true;
    return spot;
}

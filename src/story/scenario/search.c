/* Finds a saved line again in a scenario that has been edited. */
#include "position.h"

enum {
    SKETCHED_BYTES = 400, /* every step sketches its line, so a long one must not cost more */
    LINES_TO_TEXT = 8,
    ALIKE_PERCENT = 35 /* unrelated lines share about a tenth of their samples */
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
        uint32_t hash = sfi_mix_hashes(1, sketcher->window) * 0x9E3779B1U;
        uint32_t *lowest = &sketcher->lowest[hash >> 28];
        if (!*lowest || hash < *lowest) *lowest = hash;
        if (!*text) return;
    }
}

/* Whether it has no words of its own, like a [p] on a line by itself. */
static bool is_wordless(const Scenario *s, const ScriptLine *line) {
    return !line->landmark && !s->commands.items[line->first].attribute_count;
}

/* A wordless line is known by the text just before it. */
static const ScriptLine *sketched_line(const Scenario *s, const ScriptLine *line) {
    const ScriptLine *first = &s->lines.items[s->sections.items[line->section].first];
    if (!is_wordless(s, line)) return line;
    for (const ScriptLine *text = line; text > first && line - text < LINES_TO_TEXT;)
        if ((--text)->landmark) return text;
    return line;
}

Sketch sfi_sketch(const Scenario *s, uint32_t at) {
    const ScriptLine *line = sketched_line(s, &s->lines.items[at]);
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

static bool has_landmark(uint32_t landmarks, uint8_t landmark) {
    for (; landmarks; landmarks >>= 8)
        if ((uint8_t)landmarks == landmark) return true;
    return false;
}

/* How many of the saved landmarks on one side are still near, and more for each that is in its old place. */
static uint32_t still_near(uint32_t saved, uint32_t now) {
    uint32_t score = 0;
    for (int i = 0; i < 32; i += 8)
        score += 2U * has_landmark(now, (uint8_t)(saved >> i)) + ((uint8_t)(saved >> i) == (uint8_t)(now >> i));
    return score;
}

/* Tells apart lines whose nearest neighbours are the same, as among many of "..." and [p]. */
static uint32_t surroundings(const Fingerprint *saved, const Fingerprint *print) {
    return still_near(saved->earlier, print->earlier) + still_near(saved->later, print->later);
}

/* How good the case is that this is the saved line; 0 if it is not. `between` its old neighbours counts for a little,
 * and being next to them for more. */
static uint64_t evidence(const Scenario *s, uint32_t at, const Fingerprint *print, const Fingerprint *saved,
                         const Sketch *sketch, bool between) {
    uint32_t neighbours = (uint32_t)(print->before == saved->before) + (print->after == saved->after);
    bool same = print->own == saved->own;
    if (!neighbours && !between && (!same || saved->twin)) return 0;
    if (!same && (print->own == saved->before || print->own == saved->after || is_wordless(s, &s->lines.items[at])))
        return 0;
    uint32_t alike = percent_alike(sketch, sfi_sketch(s, at));
    if (!same && alike < (neighbours == 2 ? ALIKE_PERCENT / 2 : ALIKE_PERCENT)) return 0;
    uint32_t twins_apart = print->twin > saved->twin ? print->twin - saved->twin : saved->twin - print->twin;
    return (uint64_t)(4U * same + 3 * neighbours + between) << 48 | (uint64_t)alike << 40 |
           (uint64_t)surroundings(saved, print) << 32 | (UINT32_MAX - twins_apart);
}

/* The likeliest line so far. */
typedef struct Match {
    uint32_t line;
    uint64_t evidence;
} Match;

static Match find_line(const Scenario *s, uint32_t section, const Fingerprint *saved, const Sketch *sketch) {
    const Section *range = &s->sections.items[section];
    Match best = {NOWHERE, 0};
    bool between = !saved->before;
    for (uint32_t at = range->first; at < range->end; at++) {
        const ScriptLine *line = &s->lines.items[at];
        if (line->section != section) continue;
        bool is_after = line->landmark && line->print.own == saved->after;
        uint64_t found = evidence(s, at, &line->print, saved, sketch, between && !is_after);
        if (found > best.evidence) best = (Match){at, found};
        if (line->landmark && line->print.own == saved->before)
            between = true;
        else if (is_after)
            between = false;
    }
    return best;
}

/* Whether the landmark just before the saved line, or just after, is still under its label. The one beyond it tells it
 * from a twin. */
static bool neighbour_stayed(const Scenario *s, uint32_t section, const Fingerprint *saved, bool after) {
    const Section *range = &s->sections.items[section];
    uint8_t beyond = (uint8_t)((after ? saved->later : saved->earlier) >> 8);
    for (const ScriptLine *line = &s->lines.items[range->first]; line < &s->lines.items[range->end]; line++)
        if (line->section == section && line->landmark && line->print.own == (after ? saved->after : saved->before) &&
            (uint8_t)(after ? line->print.later : line->print.earlier) == beyond)
            return true;
    return false;
}

/* Seeks the line under the file's other labels, since a new label may have been put above it. Branches often repeat one
 * another, so a line counts only with a neighbour, and only if that neighbour has left the old label too. */
static Match find_under_other_label(const Scenario *s, uint32_t section, const Fingerprint *saved,
                                    const Sketch *sketch) {
    const Section *old = &s->sections.items[section];
    Match best = {NOWHERE, 0};
    if (!old->label || neighbour_stayed(s, section, saved, true)) return best;
    bool before_stayed = neighbour_stayed(s, section, saved, false);
    uint32_t before = 0, earlier = 0; /* as in a fingerprint, but running on past labels */
    for (uint32_t at = 0; at < s->lines.count; at++) {
        const ScriptLine *line = &s->lines.items[at];
        if (sfi_section_at(s, at)->file != old->file || !sfi_section_at(s, at)->label) continue;
        if (at == old->first) before = earlier = 0;
        Fingerprint print = line->print;
        bool is_copy = before_stayed && print.before == saved->before;
        print.before = before;
        print.earlier = earlier;
        bool follows = before == saved->before && at > old->first, leads = saved->after && print.after == saved->after;
        if (line->section != section && !is_copy && (follows || leads)) {
            uint64_t found = evidence(s, at, &print, saved, sketch, follows);
            bool is_sure = print.own == saved->own || (follows && leads);
            if (is_sure && found > best.evidence) best = (Match){at, found};
        }
        if (!line->landmark) continue;
        before = print.own;
        earlier = sfi_pass_landmark(earlier, before);
    }
    return best;
}

/* The fingerprint that a line would have if it were put in after this one, as far as its landmarks go. */
static Fingerprint print_after(const ScriptLine *line) {
    Fingerprint print = line->print;
    if (!line->landmark) return print;
    print.before = print.own;
    print.earlier = sfi_pass_landmark(print.earlier, print.own);
    return print;
}

/* The line that the saved one used to follow, among those that still have one of its neighbours. The lines next to it
 * then tell which commands had run, so that none runs twice. Failing all that, the section's first. */
static uint32_t find_gap(const Scenario *s, uint32_t section, const Fingerprint *saved) {
    const Section *range = &s->sections.items[section];
    uint32_t best = range->first, best_fit = 0;
    for (uint32_t at = range->first; at < range->end; at++) {
        Fingerprint gap = print_after(&s->lines.items[at]);
        /* Every section ends somewhere, so that alone is no neighbour. */
        bool is_before_next =
            gap.after == saved->after && (saved->after || has_landmark(saved->earlier, (uint8_t)gap.earlier));
        if (s->lines.items[at].section != section || (gap.before != saved->before && !is_before_next)) continue;
        uint32_t fit = 4 * (1 + surroundings(saved, &gap)) +
                       2U * ((uint16_t)gap.adjacent == (uint16_t)saved->adjacent) +
                       ((uint16_t)gap.own == saved->adjacent >> 16);
        if (fit <= best_fit) continue;
        best = at;
        best_fit = fit;
    }
    return best;
}

/* Whether the saved line's neighbours have closed up, so that the line that was found merely resembles it. A wordless
 * line goes with its text, so its neighbour is the text before that. */
static bool is_lookalike(const Scenario *s, const Fingerprint *saved, const ScriptLine *found, Fingerprint gap) {
    if ((found->print.own == saved->own && !saved->twin) || gap.after != saved->after) return false;
    if (gap.before == saved->before) return surroundings(saved, &gap) > surroundings(saved, &found->print);
    Fingerprint saved_text = *saved, found_text = found->print;
    saved_text.earlier >>= 8;
    found_text.earlier >>= 8;
    gap.earlier &= 0xFFFFFF;
    return is_wordless(s, found) && found->print.before != saved->before &&
           (uint8_t)gap.earlier == (uint8_t)saved_text.earlier &&
           surroundings(&saved_text, &gap) > surroundings(&saved_text, &found_text);
}

ScriptSpot sfi_search_line(const Scenario *s, uint32_t section, const Fingerprint *saved, const Sketch *sketch) {
    const ScriptLine *lines = s->lines.items;
    Match here = find_line(s, section, saved, sketch), elsewhere = find_under_other_label(s, section, saved, sketch);
    if (elsewhere.evidence > here.evidence) return sfi_spot_before(s, lines[elsewhere.line].first);
    uint32_t found = here.line, gap = find_gap(s, section, saved);
    if (found != NOWHERE && !is_lookalike(s, saved, &lines[found], print_after(&lines[gap])))
        return sfi_spot_before(s, lines[found].first);
    return (ScriptSpot){gap, lines[gap].first + lines[gap].count, true};
}

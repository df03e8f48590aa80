/* Finds dead ends and traps in what has been searched, and writes the report. */
#include "../save/hash.h"
#include "search.h"

/* Of each kind. One mistake tends to show in many ways. */
enum { MOST_FINDINGS = 20 };

static void write_step(Search *s, sfsm_record *to, const Step *step) {
    Writer *writer = &s->writer;
    sfsm_record *record = sfi_write_record(writer, to, NULL);
    sfi_write(writer, record, "move", sfsm_number(step->move == START_MOVE ? 0 : step->move + 1));
    sfi_write(writer, record, "frames", sfsm_number(step->frames));
    if (step->seed) sfi_write(writer, record, "seed", sfsm_number(step->seed));
    sfsm_record *answers = sfi_write_record(writer, record, "answers");
    for (uint32_t i = 0; i < step->answer_count; i++) {
        const StubAnswer *answer = &s->answers.items[step->first_answer + i];
        sfsm_record *item = sfi_write_record(writer, answers, NULL);
        sfi_write(writer, item, "question", sfsm_number(answer->question));
        sfi_write(writer, item, "choice", sfsm_number(answer->choice));
    }
}

static void write_way(Search *s, sfsm_record *to, uint32_t situation, const Step *last) {
    for (s->way.count = 0; situation && SEARCH_ADD(s, s->way, situation);)
        situation = s->situations.items[situation].parent;
    while (s->way.count) write_step(s, to, &s->situations.items[s->way.items[--s->way.count]].step);
    if (last) write_step(s, to, last);
}

static void write_situation(Search *s, sfsm_record *to) {
    Writer *writer = &s->writer;
    sfsm_id states[16];
    size_t count = sfsm_states(s->machine, states, COUNT_OF(states));
    sfsm_record *list = sfi_write_record(writer, to, "states"), *vars = sfi_write_record(writer, to, "vars");
    for (size_t i = 0; i < count && i < COUNT_OF(states); i++)
        sfi_write(writer, list, NULL, sfsm_text(s->chart->states[states[i]].name));
    for (sfsm_id id = 1; id <= s->chart->variables.count; id++)
        if (s->limits[id] > -HUGE_VAL)
            sfi_write_named(writer, vars, sfi_names_at(&s->chart->variable_names, id), sfsm_var(s->machine, id));
}

static bool is_wanted(const Search *s, FindingKind kind, uint64_t key) {
    for (uint32_t i = 0; i < s->finding_keys.count; i++)
        if (s->finding_keys.items[i] == sfi_mix(key, kind)) return false;
    return s->finding_counts[kind] < MOST_FINDINGS;
}

void sfi_add_finding(Search *s, FindingKind kind, uint64_t key, uint32_t from, const Step *last, const char *message) {
    static const char *const kinds[] = {"failure", "runaway", "never", "dead-end", "trap"};
    if (!is_wanted(s, kind, key) || !SEARCH_ADD(s, s->finding_keys, sfi_mix(key, kind))) return;
    s->finding_counts[kind]++;
    sfsm_record *finding = sfi_write_record(&s->writer, s->findings, NULL);
    sfi_write(&s->writer, finding, "kind", sfsm_text(kinds[kind]));
    sfi_write(&s->writer, finding, "message", sfsm_text(message));
    write_situation(s, finding);
    write_way(s, sfi_write_record(&s->writer, finding, "way"), from, last);
}

/* ---- What cannot be reached from where ---- */

/* The links, backwards: those into the situation `i` are `from[first[i]]` up to `from[first[i + 1]]`. */
typedef struct Backlinks {
    uint32_t *first, *from, *pending;
    bool *marked;
} Backlinks;

static uint32_t end_of_links(const Search *s, uint32_t situation) {
    const Situation *next = &s->situations.items[situation + 1];
    return situation + 1 < s->situations.count && (next->flags & IS_EXPANDED) ? next->first_link : s->links.count;
}

static bool make_backlinks(Search *s, Backlinks *back) {
    size_t count = s->situations.count;
    back->first = sfi_arena_alloc(&s->arena, (count + 2) * sizeof *back->first);
    back->from = sfi_arena_alloc(&s->arena, (s->links.count + 1) * sizeof *back->from);
    back->pending = sfi_arena_alloc(&s->arena, count * sizeof *back->pending);
    back->marked = sfi_arena_alloc(&s->arena, count);
    if (!back->first || !back->from || !back->pending || !back->marked) return sfi_search_ran_out(s);
    for (uint32_t i = 0; i < s->links.count; i++) back->first[s->links.items[i] + 2]++;
    for (size_t i = 2; i < count + 2; i++) back->first[i] += back->first[i - 1];
    for (uint32_t i = 0; i < count && (s->situations.items[i].flags & IS_EXPANDED); i++)
        for (uint32_t link = s->situations.items[i].first_link; link < end_of_links(s, i); link++)
            back->from[back->first[s->links.items[link] + 1]++] = i;
    return true;
}

/* Marks the situations from which one with any of these flags, or one that was not expanded, can be reached. */
static void mark_leading_to(const Search *s, const Backlinks *back, int flags) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < s->situations.count; i++) {
        int has = s->situations.items[i].flags;
        if ((back->marked[i] = (has & flags) || !(has & IS_EXPANDED))) back->pending[count++] = i;
    }
    while (count) {
        uint32_t to = back->pending[--count];
        for (const uint32_t *from = back->from + back->first[to]; from < back->from + back->first[to + 1]; from++) {
            if (!back->marked[*from]) back->pending[count++] = *from;
            back->marked[*from] = true;
        }
    }
}

/* Reports the unmarked situations that the first step outside the marked ones leads to. */
static void report_unmarked(Search *s, const Backlinks *back, FindingKind kind) {
    for (uint32_t i = 0; i < s->situations.count && s->finding_counts[kind] < MOST_FINDINGS; i++) {
        const Situation *situation = &s->situations.items[i];
        if (back->marked[i] || (i && !back->marked[situation->parent])) continue;
        uint64_t key = kind == FOUND_TRAP ? sfi_mix(situation->place, situation->step.move) : situation->place;
        if (is_wanted(s, kind, key) && sfi_return_to(s, i)) sfi_add_finding(s, kind, key, i, NULL, NULL);
    }
}

void sfi_find_dead_ends(Search *s) {
    Backlinks back;
    if (!make_backlinks(s, &back)) return;
    /* A sample may have missed the outcome that leads on. */
    if (s->misses_outcomes) return;
    mark_leading_to(s, &back, LEAVES | FAILS | IS_ENDING | AFTER_GOAL);
    report_unmarked(s, &back, FOUND_DEAD_END);
    if (s->cut_short || !s->goals_reached) return;
    mark_leading_to(s, &back, FAILS | AFTER_GOAL);
    report_unmarked(s, &back, FOUND_TRAP);
}

/* ---- The report ---- */

sfsm_value sfi_search_report(Search *s) {
    Writer *writer = &s->writer;
    sfsm_record *report = sfi_write_record(writer, NULL, NULL);
    sfi_write(writer, report, "findings", sfsm_record_value(s->findings));
    sfi_write(writer, report, "cut_short", sfsm_text(s->cut_short));
    sfi_write(writer, report, "situations", sfsm_number((double)s->distinct));
    sfi_write(writer, report, "sampled_steps", sfsm_number((double)s->sampled_steps));
    sfi_write(writer, report, "seconds", sfsm_number((double)(clock() - s->started) / CLOCKS_PER_SEC));
    sfsm_record *list = sfi_write_record(writer, report, "goals");
    for (size_t i = 0; i < s->desc->goal_count; i++)
        sfi_write(writer, list, NULL, sfsm_boolean(s->goals_reached >> i & 1));
    list = sfi_write_record(writer, report, "unentered");
    for (sfsm_id id = 1; id < s->chart->state_count; id++)
        if (!s->entered[id] && !sfi_is_history(&s->chart->states[id]))
            sfi_write(writer, list, NULL, sfsm_text(s->chart->states[id].name));
    list = sfi_write_record(writer, report, "unfired");
    for (uint32_t number = 1; number <= s->chart->trigger_count; number++)
        if (!s->fired[number]) sfi_write(writer, list, NULL, sfsm_number(number));
    return sfsm_record_value(report);
}

/* The search: breadth first while time and memory last, and then at random from where that has led to something new. */
#include "search.h"

#include "../save/hash.h"

/* The breadth-first search has this share of the time, and leaves the rest for a sample. */
#define WHOLE_SHARE 0.7
enum { WALK_STEPS = 1000, STEPS_BETWEEN_LOOKS = 64 };

/* ---- Limits ---- */

/* Whether this share of the time is used up. Reading the clock is slow, so it is only read now and then. */
static bool is_time_up(Search *s, double share) {
    if (s->steps_to_look) {
        s->steps_to_look--;
    } else {
        double spent = (double)(clock() - s->started) / CLOCKS_PER_SEC;
        s->steps_to_look = spent - s->spent < 0.01 ? STEPS_BETWEEN_LOOKS : 0;
        s->spent = spent;
        if (s->desc->progress && spent >= s->next_progress) {
            s->next_progress = spent + 0.1;
            s->is_over |= !s->desc->progress(s->desc->user, s->distinct);
        }
    }
    return s->is_over || !sfi_search_is_well(s) || s->spent >= share * (s->desc->seconds > 0 ? s->desc->seconds : 10);
}

/* Arrays take up to twice their size while they grow, and the links are later listed backwards too. */
static bool is_memory_full(const Search *s, double share) {
    size_t bytes = s->copied_bytes + s->seen_capacity * sizeof *s->seen * 3 / 2 +
                   2 * (s->situations.count * sizeof(Situation) + s->answers.count * sizeof(StubAnswer)) +
                   3 * (size_t)s->links.count * sizeof *s->links.items;
    return (double)bytes > share * (double)(s->desc->memory ? s->desc->memory : (size_t)256 << 20) ||
           s->links.count > INT32_MAX;
}

/* ---- Situations ---- */

static struct Seen *place_in(struct Seen *table, size_t capacity, uint64_t checksum) {
    size_t i = (size_t)checksum & (capacity - 1);
    while (table[i].situation && table[i].checksum != checksum) i = (i + 1) & (capacity - 1);
    return &table[i];
}

/* Where the situation is in the table, or would be. NULL if memory ran out. */
static struct Seen *look_up(Search *s, uint64_t checksum) {
    if (2 * (size_t)s->situations.count >= s->seen_capacity) {
        size_t capacity = s->seen_capacity ? 2 * s->seen_capacity : 256;
        struct Seen *table = sfi_alloc_zeroed(s->allocator, capacity * sizeof *table);
        if (!table) return sfi_search_ran_out(s), NULL;
        for (size_t i = 0; i < s->seen_capacity; i++)
            if (s->seen[i].situation) *place_in(table, capacity, s->seen[i].checksum) = s->seen[i];
        sfi_free(s->allocator, s->seen, s->seen_capacity * sizeof *table);
        s->seen = table;
        s->seen_capacity = capacity;
    }
    struct Seen *seen = place_in(s->seen, s->seen_capacity, checksum);
    seen->checksum = checksum;
    return seen;
}

/* The flags that the machine's situation has, if the last step came from one with these. */
static uint8_t flags_after(const Search *s, int before) {
    bool is_ending = s->result.is_ending || sfsm_done(s->machine);
    return (uint8_t)((s->result.goals ? AFTER_GOAL : before & AFTER_GOAL) | (is_ending ? IS_ENDING : 0));
}

static bool add_situation(Search *s, uint32_t parent, Step step, const Checksum *checksum, int flags) {
    Situation situation = {parent, step, (uint32_t)checksum->place, 0, (uint8_t)flags, NULL};
    return SEARCH_ADD(s, s->situations, situation);
}

/* Reports what the last step has shown. False if the way cannot go on from it. */
static bool judge_step(Search *s, uint32_t from, const Step *step) {
    const char *failure = s->result.failure;
    if (!failure) s->goals_reached |= s->result.goals;
    for (uint32_t i = 0; i < s->never_count; i++)
        if (s->came_true >> i & 1) sfi_add_finding(s, FOUND_NEVER, i, from, step, s->desc->never[i]);
    if (failure)
        sfi_add_finding(s, s->status == SFSM_RUNAWAY ? FOUND_RUNAWAY : FOUND_FAILURE,
                        sfi_hash_bytes(failure, strcspn(failure, "\n")), from, step, failure);
    if (sfsm_closed(s->machine)) {
        sfi_cut_short(s, "closed");
        s->is_over = true;
    }
    return !failure && !s->is_over;
}

/* ---- Breadth first ---- */

static bool is_event(const Search *s, uint32_t move) { return move != START_MOVE && s->desc->moves[move].event; }

/* Without a limit on events in one frame, `hp` could fall for ever before `hp <= 0` was polled. */
static bool has_change_due(const Search *s) {
    sfsm_verb verb = SFSM_STAY;
    sfsm_id target;
    return s->has_polled_conditions && sfsm_peek(s->machine, &verb, &target) >= SFSM_OK && verb != SFSM_STAY;
}

/* Links `from` to the machine's situation, which is added if it is new. */
static void arrive(Search *s, uint32_t from, const Checksum *before, Step step, const Checksum *after,
                   bool is_change_due) {
    int old_flags = s->situations.items[from].flags, flags = flags_after(s, old_flags);
    if (!step.frames && (is_event(s, step.move) ? is_change_due : old_flags & NEEDS_FRAME)) flags |= NEEDS_FRAME;
    if (before->place != after->place || before->variables != after->variables)
        s->situations.items[from].flags |= LEAVES;
    uint64_t whole = sfi_mix(sfi_mix(sfi_mix(after->place, after->variables), after->inputs), after->times);
    if (after->has_own_routine) { /* where it stands is hidden, so this may not be what it seems */
        sfi_cut_short(s, "routine");
        whole = sfi_mix(whole, s->situations.count);
    }
    struct Seen *seen = look_up(s, sfi_mix(whole, flags & (AFTER_GOAL | NEEDS_FRAME)));
    if (!seen) return;
    if (seen->situation) {
        s->answers.count = step.first_answer;
    } else if (add_situation(s, from, step, after, flags)) {
        LAST(s->situations).copy = sfi_copy_situation(s, after);
        seen->situation = s->situations.count;
        s->distinct++;
    }
    if (seen->situation && seen->situation - 1 != from) SEARCH_ADD(s, s->links, seen->situation - 1);
}

/* Tries each outcome of each move. False if it was stopped before the last. */
static bool expand(Search *s, uint32_t from) {
    if (!sfi_return_to(s, from)) return false;
    const Checksum before = sfi_situation_checksum(s);
    bool starts = sfi_is_unstarted(s), has_moved = false, is_change_due = !starts && has_change_due(s);
    for (uint32_t move = 0; move < (starts ? 1 : s->desc->move_count); move++) {
        if ((s->situations.items[from].flags & NEEDS_FRAME) && is_event(s, move)) continue;
        uint32_t seed = 1, tries = 0;
        do {
            if (is_time_up(s, WHOLE_SHARE) || (has_moved && !sfi_return_to(s, from))) return false;
            Step step = {.move = starts ? START_MOVE : move, .seed = seed};
            Checksum after = before;
            has_moved = sfi_take_step(s, &step, &after);
            if (!has_moved)
                s->answers.count = step.first_answer;
            else if (judge_step(s, from, &step))
                arrive(s, from, &before, step, &after, is_change_due);
            else
                s->situations.items[from].flags |= FAILS;
        } while (sfi_plan_other_outcome(s, &seed, ++tries));
    }
    return !s->is_over;
}

/* Gives the first situation that has not been expanded. */
static uint32_t search_breadth_first(Search *s) {
    uint32_t next = 0;
    for (; next < s->situations.count; next++) {
        uint32_t first_link = s->links.count;
        bool is_full = is_memory_full(s, 0.9);
        if (is_full || !expand(s, next)) {
            s->links.count = first_link;
            sfi_cut_short(s, is_full ? "memory" : "time");
            break;
        }
        s->situations.items[next].first_link = first_link;
        s->situations.items[next].flags |= IS_EXPANDED;
        if (next) sfi_drop_copy(s, &s->situations.items[next]);
    }
    return next;
}

/* ---- At random ---- */

static uint32_t roll(Search *s, size_t count) { return (uint32_t)sfi_random_between(&s->dice, 0, (int64_t)count - 1); }

/* Walks on from a situation, and keeps the way as far as the last step that did something new. That situation is given
 * a copy. With nothing new, the last is kept in that way if `keeps_end`, so that later walks get further. */
static void walk(Search *s, uint32_t at, bool keeps_end) {
    uint32_t kept = s->situations.count, kept_answers = s->answers.count, move = 0;
    if (!sfi_return_to(s, at)) return;
    Checksum checksum = sfi_situation_checksum(s);
    /* A walk that repeats its moves gets to the far end of a count, and one that does not tries more orders. */
    uint32_t stubbornness = 1U << roll(s, 11);
    for (uint32_t i = 0; i < WALK_STEPS && !is_time_up(s, 1); i++) {
        if (!i || !roll(s, stubbornness)) move = roll(s, s->desc->move_count);
        Step step = {.move = sfi_is_unstarted(s) ? START_MOVE : move, .seed = 1 + roll(s, INT32_MAX)};
        s->answers_at_random = true;
        bool has_moved = sfi_take_step(s, &step, &checksum);
        s->answers_at_random = false;
        s->sampled_steps++;
        if (!has_moved) continue;
        uint8_t flags = flags_after(s, s->situations.items[at].flags);
        if (!judge_step(s, at, &step) || !add_situation(s, at, step, &checksum, flags) || (flags & IS_ENDING)) break;
        at = s->situations.count - 1;
        if ((!s->result.is_new && !(keeps_end && i == WALK_STEPS - 1)) || is_memory_full(s, 1)) continue;
        LAST(s->situations).copy = sfi_copy_situation(s, &checksum);
        SEARCH_ADD(s, s->leads, at);
        kept = s->situations.count;
        kept_answers = s->answers.count;
    }
    s->situations.count = kept;
    s->answers.count = kept_answers;
}

/* Half the walks start where something new was last done, and the others at the edge of the breadth-first search. */
static void sample(Search *s, uint32_t first_unexpanded) {
    uint32_t edge = s->situations.count - first_unexpanded;
    s->planned.count = 0;
    while (s->desc->move_count && !is_time_up(s, 1)) {
        bool follows_lead = s->leads.count && roll(s, 2);
        uint32_t lead = follows_lead ? s->leads.count - 1 - roll(s, 1 + roll(s, s->leads.count)) : 0;
        walk(s, follows_lead ? s->leads.items[lead] : first_unexpanded + roll(s, edge), !roll(s, 64));
    }
}

void sfi_run_search(Search *s) {
    Checksum checksum = sfi_situation_checksum(s);
    for (uint32_t slot = TOP_SLOT; slot < s->chart->slot_count; slot++) {
        s->entered[sfi_state_in(s->runner, slot)] = true;
        s->goals_reached |= s->result.goals |= s->goal_bits[sfi_state_in(s->runner, slot)];
    }
    if (!add_situation(s, 0, (Step){0}, &checksum, sfi_is_unstarted(s) ? 0 : flags_after(s, 0))) return;
    if (!(s->situations.items->copy = sfi_copy_situation(s, &checksum))) {
        if (sfi_search_is_well(s)) s->writer.status = SFSM_INVALID;
        return;
    }
    uint32_t first_unexpanded = search_breadth_first(s);
    if (sfi_search_is_well(s) && !sfsm_closed(s->machine)) sfi_find_dead_ends(s);
    if (first_unexpanded < s->situations.count) sample(s, first_unexpanded);
}

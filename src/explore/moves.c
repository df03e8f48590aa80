/* Takes one step, and works through the outcomes that a move can have.
 *
 * Draws are never forced. To get an outcome, a seed is found that gives it, so a replay needs only that seed. */
#include "../base/copy.h"
#include "search.h"

/* A draw from more numbers than the first is tried in that many ranges. A move is tried at most MOST_TRIES times. */
enum { MOST_NUMBERS = 256, RANGES = 8, MOST_TRIES = 4096, MOST_SEEDS = 1 << 18, UNSEEN_TRIES = 64 };
/* A function's draws are not announced, so a move that has any is tried with UNSEEN_TRIES seeds. */
/* A wait stops after this many frames, and the next goes on. */
enum { MOST_FRAMES = 1 << 24, MOST_SINGLE_FRAMES = 1 << 12 };
enum { FINISHED = INT32_MAX };

/* ---- What is seen of a step ---- */

void sfi_watch_search(const sfsm_call *call, const sfsm_notice *notice) {
    Search *s = call->user;
    if (notice->type == SFSM_NOTICE_COMMAND) { /* a story passes many lines in one move */
        sfi_test_nevers(s, true);
        return;
    }
    bool *seen =
        notice->type == SFSM_NOTICE_TRIGGER ? &s->fired[(size_t)notice->value.as.number] : &s->entered[notice->state];
    s->result.is_new |= !*seen;
    *seen = s->was_active = true;
    if (notice->type != SFSM_NOTICE_TRIGGER) s->result.goals |= s->goal_bits[notice->state];
}

/* Makes the draw with `generator`, and gives the branch that it takes. */
static uint32_t branch_of_draw(const Search *s, double span, uint64_t *generator) {
    if (span == DRAWS_FRACTION) {
        double fraction = sfi_random_unit(generator);
        uint32_t below = 0;
        while (below < s->desc->chance_count && s->desc->chances[below] <= fraction) below++;
        return below;
    }
    double drawn = (double)sfi_random_between(generator, 0, (int64_t)span);
    return (uint32_t)(span < MOST_NUMBERS ? drawn : fmin(drawn / span * RANGES, RANGES - 1));
}

void sfi_note_draw(DrawObserver *observer, double span) {
    Search *s = (Search *)observer;
    s->drew_unseen |= s->expected != *s->runner->env.generator;
    s->expected = *s->runner->env.generator;
    if (span >= MOST_NUMBERS) sfi_miss_outcomes(s, "draws");
    size_t count = span == DRAWS_FRACTION ? s->desc->chance_count + 1 : span < MOST_NUMBERS ? (size_t)span + 1 : RANGES;
    Fork fork = {span, 0, (uint32_t)count, branch_of_draw(s, span, &s->expected), true};
    SEARCH_ADD(s, s->forks, fork);
}

uint32_t sfsm_explore_choose(sfsm_machine *machine, uint32_t question, uint32_t count) {
    const Runner *runner = machine && sfi_is_lone(machine) ? sfi_runner_of(machine) : NULL;
    Search *s = runner ? (Search *)runner->env.draw_observer : NULL;
    if (!s || count <= 1) return 0;
    for (uint32_t i = 0; i < s->forks.count; i++)
        if (!s->forks.items[i].is_draw && s->forks.items[i].question == question)
            return s->forks.items[i].taken % count;
    Fork fork = {0, question, count, 0, false};
    if (s->answers_at_random) fork.taken = (uint32_t)sfi_random_between(&s->dice, 0, count - 1);
    for (uint32_t i = 0; i < s->planned.count; i++)
        if (s->planned.items[i].question == question) fork.taken = s->planned.items[i].choice % count;
    SEARCH_ADD(s, s->forks, fork);
    return fork.taken;
}

/* ---- Moves ---- */

static bool has_drawn(const Search *s, uint64_t seeded) { return *s->runner->env.generator != seeded; }

/* Runs one frame, or several as one. False if that changed more than the times. */
static bool is_idle(Search *s, Step *step, double frames, Checksum *checksum, uint64_t seeded) {
    Checksum before = *checksum;
    s->status = sfsm_update(s->machine, frames * s->dt);
    step->frames += (uint32_t)frames;
    if (s->status < SFSM_OK || sfsm_closed(s->machine)) return false;
    *checksum = sfi_situation_checksum(s);
    return !s->was_active && !has_drawn(s, seeded) && before.place == checksum->place &&
           before.variables == checksum->variables && before.inputs == checksum->inputs;
}

static bool is_due_next_frame(const Search *s, const Checksum *checksum) {
    return checksum->next_due - TIME_TOLERANCE <= s->dt;
}

/* Time passes until something changes, or up to the next deadline. It stops a frame short of that too, so that input at
 * the last moment is tried. */
static void let_time_pass(Search *s, Step *step, Checksum *checksum, uint64_t seeded) {
    bool is_due = is_due_next_frame(s, checksum);
    if (!is_idle(s, step, 1, checksum, seeded) || is_due) return;
    /* A deadline that comes no nearer is on a time that stands still, as in a final state. */
    for (double left = HUGE_VAL; checksum->next_due < left && !is_due_next_frame(s, checksum) &&
                                 step->frames < (s->desc->every_frame ? MOST_SINGLE_FRAMES : MOST_FRAMES);) {
        left = checksum->next_due;
        /* The first frame did nothing, so neither will the others before the deadline's. */
        double idle = fmin(ceil((checksum->next_due - TIME_TOLERANCE) / s->dt) - 1, MOST_FRAMES);
        if (!is_idle(s, step, s->desc->every_frame ? 1 : fmax(idle, 1), checksum, seeded)) return;
    }
}

/* The value is copied, since a callback may write in it. */
static sfsm_status send_event(Search *s, uint32_t move) {
    sfsm_request_desc request = {.verb = SFSM_SEND, .name = s->desc->moves[move].event};
    if (sfi_copy(s->allocator, s->values[move], &request.value) != SFSM_OK) return SFSM_NO_MEMORY;
    sfsm_status status = sfsm_request(s->machine, &request);
    sfsm_release(request.value);
    return status;
}

static void keep_answers(Search *s, Step *step) {
    step->first_answer = s->answers.count;
    for (const Fork *fork = s->forks.items; fork < END_OF(s->forks); fork++)
        if (!fork->is_draw) SEARCH_ADD(s, s->answers, ((StubAnswer){fork->question, fork->taken}));
    step->answer_count = s->answers.count - step->first_answer;
}

bool sfi_take_step(Search *s, Step *step, Checksum *checksum) {
    const sfsm_move *move = step->move == START_MOVE ? NULL : &s->desc->moves[step->move];
    sfsm_seed(s->machine, step->seed);
    uint64_t seeded = s->expected = *s->runner->env.generator;
    s->forks.count = s->came_true = step->frames = 0;
    s->drew_unseen = s->was_active = false;
    s->result = (sfsm_move_result){0};
    s->status = SFSM_OK;

    bool waits = move && !move->event && !move->var && !move->perform;
    if (!move)
        s->status = sfsm_start(s->machine);
    else if (waits)
        let_time_pass(s, step, checksum, seeded);
    else if (move->event)
        s->status = send_event(s, step->move);
    else if (move->var)
        s->status = sfsm_set_var(s->machine, move->var, s->values[step->move]);
    else
        move->perform(s->machine, s->desc->user, &s->result);

    keep_answers(s, step);
    if (s->status == SFSM_NO_MEMORY) sfi_search_ran_out(s);
    if (s->status < SFSM_OK) s->result.failure = sfsm_message(s->machine);
    if (sfsm_closed(s->machine)) return true;
    s->drew_unseen |= s->expected != *s->runner->env.generator;
    if (!has_drawn(s, seeded)) step->seed = 0;
    /* A condition that is a function may have written to a variable. */
    bool is_ignored = s->status == SFSM_UNHANDLED || s->status == SFSM_UNKNOWN;
    if (is_ignored && !s->was_active && !s->chart->keeps_events && !s->desc->every_frame) return false;
    if (!waits) *checksum = sfi_situation_checksum(s);
    if (!s->result.failure) sfi_test_nevers(s, !move && s->chart->scenarios.count);
    return true;
}

/* ---- The tree of a move's outcomes ---- */

static bool add_branching(Search *s, Fork fork) {
    Branching branching = {fork, s->branches.count, fork.count};
    if (!RESERVE(s->allocator, s->branches, fork.count)) return sfi_search_ran_out(s);
    memset(s->branches.items + s->branches.count, 0, fork.count * sizeof *s->branches.items);
    s->branches.count += fork.count;
    return SEARCH_ADD(s, s->branchings, branching);
}

/* Adds the last step's forks. The first of `branches` leads to the root. False if they do not fit the tree, as when a
 * callback goes by something outside the machine. */
static bool add_outcome(Search *s) {
    uint32_t branch = 0;
    s->way.count = 0;
    for (const Fork *fork = s->forks.items; fork < END_OF(s->forks); fork++) {
        if (s->branches.items[branch] == FINISHED) return false;
        if (!s->branches.items[branch]) {
            if (!add_branching(s, *fork)) return false;
            s->branches.items[branch] = s->branchings.count;
        }
        const Branching *at = &s->branchings.items[s->branches.items[branch] - 1];
        if (at->fork.is_draw != fork->is_draw || at->fork.count != fork->count || !SEARCH_ADD(s, s->way, branch))
            return false;
        branch = at->first_branch + fork->taken;
    }
    if (s->branches.items[branch]) return false;
    s->branches.items[branch] = FINISHED;
    while (s->way.count) {
        uint32_t *above = &s->branches.items[s->way.items[--s->way.count]];
        if (--s->branchings.items[*above - 1].open) break;
        *above = FINISHED;
    }
    return true;
}

/* Whether this generator can lead from the branch to an outcome that has not been tried. If so, plans the answers. */
static bool leads_to_untried(Search *s, uint32_t branch, uint64_t generator) {
    for (;;) {
        if (!branch || branch == FINISHED) return !branch;
        const Branching *at = &s->branchings.items[branch - 1];
        if (!at->fork.is_draw) break;
        branch = s->branches.items[at->first_branch + branch_of_draw(s, at->fork.span, &generator)];
    }
    const Branching *at = &s->branchings.items[branch - 1];
    for (uint32_t choice = 0; choice < at->fork.count; choice++)
        if (leads_to_untried(s, s->branches.items[at->first_branch + choice], generator))
            return SEARCH_ADD(s, s->planned, ((StubAnswer){at->fork.question, choice}));
    return false;
}

bool sfi_plan_other_outcome(Search *s, uint32_t *seed, uint32_t tries) {
    s->planned.count = 0;
    if (tries == 1 && !s->forks.count && !s->drew_unseen) return false;
    if (tries == 1) {
        s->branchings.count = s->branches.count = 0;
        if (!SEARCH_ADD(s, s->branches, 0)) return false;
    }
    /* Each question takes a level of the C stack. */
    if (s->drew_unseen || s->forks.count > SFSM_MAX_NESTING || !add_outcome(s)) {
        sfi_miss_outcomes(s, "draws");
        ++*seed;
        return tries < UNSEEN_TRIES;
    }
    if (s->branches.items[0] == FINISHED) return false;
    for (; tries < MOST_TRIES && *seed < MOST_SEEDS; ++*seed)
        if (leads_to_untried(s, s->branches.items[0], sfi_random_seeded(*seed))) return true;
    sfi_miss_outcomes(s, "draws");
    return false;
}

/* The order of a change: conflicts are settled, and then come the exits, the actions and the entries. */
#include "change_plan.h"

void sfi_planner_free(Planner *planner) {
    FREE_ARRAY(planner->allocator, planner->firings);
    FREE_ARRAY(planner->allocator, planner->items);
    FREE_ARRAY(planner->allocator, planner->words);
}

bool sfi_begin_plan(Planner *planner, const uint32_t *words) {
    const sfsm_chart *chart = planner->chart;
    size_t count = (size_t)chart->config_words + chart->slot_count;
    if (!planner->words.count) {
        planner->failed |= !RESERVE(planner->allocator, planner->words, count);
        if (planner->failed) return false;
        memset(planner->words.items, 0, count * sizeof(uint32_t));
        planner->words.count = (uint32_t)count;
    }
    memcpy(planner->words.items, words, chart->config_words * sizeof *words);
    return !planner->failed;
}

static const sfsm_id *slots_of(const Planner *planner) { return sfi_slots(planner->words.items); }

/* By slot: what a move is about to enter. Otherwise all are SFSM_NONE. */
static sfsm_id *arrivals_of(const Planner *planner) { return planner->words.items + planner->chart->config_words; }

static void add(Planner *planner, Item item) {
    planner->failed |= !APPEND(planner->allocator, planner->items, item);
    sfi_apply_item(planner->chart, planner->words.items, &item);
}

static void add_for_state(Planner *planner, ItemKind kind, sfsm_id state) { add(planner, (Item){kind, state, {0}}); }

static void add_for_trigger(Planner *planner, ItemKind kind, const Trigger *trigger) {
    add(planner, (Item){kind, trigger->source, {trigger}});
}

/* ---- Exits and entries ---- */

uint32_t sfi_list_exit(const sfsm_chart *chart, sfsm_id state, Item items[MOST_EXIT_ITEMS]) {
    const CallList *calls = &chart->states[state].calls[EXIT];
    uint32_t count = 0;
    items[count++] = (Item){ITEM_EXIT, state, {0}};
    for (uint32_t i = 0; i < calls->count; i++) items[count++] = (Item){ITEM_CALL, state, {.call = &calls->items[i]}};
    items[count++] = (Item){ITEM_LEAVE, state, {0}};
    return count;
}

static void add_exits(Planner *planner, Move move) {
    const sfsm_id *slots = slots_of(planner);
    for (uint32_t slot = move.low; planner->chart->history_size && slot < move.high; slot++)
        if (planner->chart->states[slots[slot]].memory_size) add_for_state(planner, ITEM_REMEMBER, slots[slot]);
    for (uint32_t slot = move.high; slot-- > move.low;) {
        Item items[MOST_EXIT_ITEMS];
        uint32_t count = slots[slot] ? sfi_list_exit(planner->chart, slots[slot], items) : 0;
        for (uint32_t i = 0; i < count; i++) add(planner, items[i]);
    }
}

static bool has_finished(const sfsm_chart *chart, const uint32_t *words, sfsm_id id) {
    const State *state = &chart->states[id];
    if (!sfi_has_state(chart, words, id)) return sfi_is_history(state);
    if (state->kind == COMPOUND) return chart->states[sfi_slots(words)[state->slot + 1]].kind == FINAL;
    if (state->kind != PARALLEL) return false;
    FOR_EACH_CHILD(region, chart, id)
    if (!has_finished(chart, words, region)) return false;
    return true;
}

/* While regions are still being entered the last is not active, which spares a walk over all the others. */
static bool is_still_entering(const Planner *planner, uint32_t slot, const State *parallel) {
    while (++slot < parallel->slot + parallel->width)
        if (arrivals_of(planner)[slot]) return true;
    return false;
}

static void add_done_events(Planner *planner, const State *final) {
    const State *states = planner->chart->states;
    for (sfsm_id id = final->parent; id;) {
        if (states[id].done_event) add_for_state(planner, ITEM_DONE, id);
        id = states[id].parent;
        if (states[id].kind != PARALLEL || is_still_entering(planner, final->slot, &states[id]) ||
            !has_finished(planner->chart, planner->words.items, id))
            return;
    }
}

void sfi_plan_done_events(Planner *planner, const uint32_t *words, sfsm_id final) {
    if (sfi_begin_plan(planner, words)) add_done_events(planner, &planner->chart->states[final]);
}

/* Returns false, and adds nothing, if they depend on a history and none is given. */
static bool add_entries(Planner *planner, Move move, const sfsm_id *history) {
    const sfsm_chart *chart = planner->chart;
    sfsm_id *arrivals = arrivals_of(planner);
    if (!move.target) return true;
    if (chart->states[move.target].kind == STEP) {
        add_for_state(planner, ITEM_PUT_STEP, move.target);
        return true;
    }
    bool is_known = sfi_aim_at(chart, arrivals, move.target, move.low, history);
    if (is_known) sfi_add_missing_regions(chart, arrivals, move);
    is_known = is_known && sfi_add_defaults(chart, arrivals, move.low, move.high, history);
    for (uint32_t slot = move.low; slot < move.high; slot++) {
        sfsm_id id = arrivals[slot];
        arrivals[slot] = SFSM_NONE;
        if (!id || !is_known) continue;
        const State *state = &chart->states[id];
        add_for_state(planner, ITEM_ARRIVE, id);
        for (uint32_t i = 0; i < state->calls[ENTER].count; i++)
            add(planner, (Item){ITEM_CALL, id, {.call = &state->calls[ENTER].items[i]}});
        if (state->kind == FINAL) add_done_events(planner, state);
    }
    return is_known;
}

/* Once one move's entries are unknown, so is whether a later one finishes a parallel state. */
static void add_entries_or_put_off(Planner *planner, Move move, bool *is_put_off) {
    *is_put_off = *is_put_off || !add_entries(planner, move, NULL);
    if (*is_put_off) add(planner, (Item){ITEM_ENTER_BY_MOVE, SFSM_NONE, {.move = move}});
}

void sfi_plan_entries(Planner *planner, const uint32_t *words, Move move, const sfsm_id *history) {
    if (sfi_begin_plan(planner, words)) add_entries(planner, move, history);
}

static void add_previous(Planner *planner, Move move) {
    sfsm_id left = sfi_first_innermost(planner->chart, planner->words.items, move.low);
    if (left) add_for_state(planner, ITEM_NOTE_PREVIOUS, left);
}

/* ---- Moves ---- */

static Move move_below(const sfsm_chart *chart, sfsm_id state, sfsm_id target) {
    const State *above = &chart->states[state];
    return (Move){above->slot + 1, above->slot + above->width, target};
}

/* What a `go`, or a `to` aimed inside its own state, must leave. */
static Move least_move(const sfsm_chart *chart, const uint32_t *words, sfsm_id target) {
    const State *state = &chart->states[target];
    if (sfi_has_state(chart, words, target)) return (Move){state->slot, state->slot + state->width, target};
    sfsm_id above = state->parent;
    while (!sfi_has_state(chart, words, above)) above = chart->states[above].parent;
    return move_below(chart, above, target);
}

void sfi_plan_go(Planner *planner, const uint32_t *words, sfsm_id target) {
    if (!sfi_begin_plan(planner, words)) return;
    Move move = least_move(planner->chart, words, target);
    add_previous(planner, move);
    add_exits(planner, move);
    add(planner, (Item){ITEM_RELEASE, SFSM_NONE, {.move = move}});
    add_entries_or_put_off(planner, move, &(bool){false});
}

void sfi_plan_leaving(Planner *planner, const uint32_t *words) {
    if (sfi_begin_plan(planner, words)) add_exits(planner, (Move){TOP_SLOT, planner->chart->slot_count, SFSM_NONE});
}

/* ---- Firings ---- */

void sfi_add_firing(Planner *planner, const Trigger *trigger) {
    planner->failed |= !APPEND(planner->allocator, planner->firings, ((Firing){.trigger = trigger}));
}

static void aim_firing(const sfsm_chart *chart, const uint32_t *words, Firing *firing) {
    const Trigger *trigger = firing->trigger;
    sfsm_id top = sfi_slots(words)[TOP_SLOT];
    firing->verb = (sfsm_verb)trigger->verb;
    if (firing->verb == SFSM_STAY) return;
    /* The chart's `to` clears the stack, unless its target is nested inside the top entry. */
    if (firing->verb == SFSM_GO && !trigger->source && !(top && sfi_is_inside(chart, trigger->target, top)))
        firing->verb = SFSM_RESET;
    bool is_inward = firing->verb == SFSM_GO && trigger->inward;
    firing->move =
        is_inward ? least_move(chart, words, trigger->target) : move_below(chart, trigger->domain, trigger->target);
    /* An event that makes the chart push what is on top already starts that again. */
    if (firing->verb == SFSM_PUSH && !trigger->source && trigger->event_count && trigger->item_count == 1 &&
        trigger->target == top)
        firing->verb = SFSM_GO;
}

static bool conflict(const Firing *a, const Firing *b) {
    return a->move.low < b->move.high && b->move.low < a->move.high;
}

/* As in SCXML: of two that conflict the earlier stays, unless the later belongs to a state inside its own. */
static uint32_t drop_losers(const sfsm_chart *chart, Firing *firings, uint32_t count) {
    uint32_t kept = 0, reach = 0;
    for (uint32_t i = 0; i < count; i++) {
        Firing later = firings[i];
        if (later.verb != SFSM_STAY && later.move.low < reach) {
            bool wins = true;
            for (uint32_t k = 0; k < kept && wins; k++)
                wins = !conflict(&firings[k], &later) ||
                       sfi_is_inside(chart, later.trigger->source, firings[k].trigger->source);
            if (!wins) continue;
            uint32_t left = 0;
            for (uint32_t k = 0; k < kept; k++)
                if (!conflict(&firings[k], &later)) firings[left++] = firings[k];
            kept = left;
        }
        firings[kept++] = later;
        if (reach < later.move.high) reach = later.move.high;
    }
    return kept;
}

uint32_t sfi_settle_conflicts(Planner *planner, const uint32_t *words) {
    for (uint32_t i = 0; i < planner->firings.count; i++) aim_firing(planner->chart, words, &planner->firings.items[i]);
    return planner->firings.count = drop_losers(planner->chart, planner->firings.items, planner->firings.count);
}

/* Copies those that make a change to `changes`, in the order of their slots, and returns how many there are. */
static uint32_t list_changes(const Firing *firings, uint32_t count, Firing *changes) {
    uint32_t listed = 0;
    for (const Firing *firing = firings; firing < firings + count; firing++) {
        if (firing->verb == SFSM_STAY) continue;
        uint32_t at = listed++;
        for (; at && changes[at - 1].move.low > firing->move.low; at--) changes[at] = changes[at - 1];
        changes[at] = *firing;
    }
    return listed;
}

static bool has_data(const Trigger *trigger) {
    return trigger->data.type != SFSM_NIL || (trigger->item_count && trigger->items->data.type != SFSM_NIL);
}

static void add_before_actions(Planner *planner, const Firing *change) {
    if (change->verb == SFSM_PUSH) {
        add_for_trigger(planner, ITEM_COVER, change->trigger);
    } else if (change->verb == SFSM_POP) {
        if (has_data(change->trigger)) add_for_trigger(planner, ITEM_CHOOSE_VALUE, change->trigger);
        add_for_trigger(planner, ITEM_REMOVE_TOP, change->trigger);
    } else {
        add_exits(planner, change->move);
        if (change->verb == SFSM_RESET) add_for_trigger(planner, ITEM_CLEAR_STACK, change->trigger);
    }
}

void sfi_plan_firings(Planner *planner, const uint32_t *words) {
    uint32_t count = sfi_settle_conflicts(planner, words);
    planner->failed |= !RESERVE(planner->allocator, planner->firings, count);
    if (!count || !sfi_begin_plan(planner, words)) return;
    const Firing *firings = planner->firings.items;
    Firing *changes = planner->firings.items + count;
    uint32_t change_count = list_changes(firings, count, changes);

    for (uint32_t i = 0; i < count; i++) add_for_trigger(planner, ITEM_FIRE, firings[i].trigger);
    if (change_count) add_previous(planner, changes->move);
    for (uint32_t i = change_count; i--;) add_before_actions(planner, &changes[i]);
    for (uint32_t i = 0; i < count; i++)
        if (firings[i].trigger->action.fn) add_for_trigger(planner, ITEM_ACT, firings[i].trigger);
    bool has_chosen = false, is_put_off = false;
    for (const Firing *change = changes; change < changes + change_count; change++) {
        if (change->verb != SFSM_PUSH) add(planner, (Item){ITEM_RELEASE, SFSM_NONE, {.move = change->move}});
        has_chosen |= has_data(change->trigger) && change->verb != SFSM_POP && change->verb != SFSM_PUSH;
        if (has_chosen) add_for_trigger(planner, ITEM_CHOOSE_VALUE, change->trigger);
        if (change->verb == SFSM_PUSH || change->verb == SFSM_POP)
            add_for_trigger(planner, change->verb == SFSM_PUSH ? ITEM_PUSH : ITEM_END_POP, change->trigger);
        else
            add_entries_or_put_off(planner, change->move, &is_put_off);
    }
}

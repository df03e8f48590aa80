/* Carries out chosen triggers: settles their conflicts, then runs the exits, the actions and the entries. */
#include "engine.h"

/* A push that re-enters the top entry. It conflicts as a push does. */
enum { VERB_RESTART = VERB_JOB + 1 };

static bool restarts_top(const Runner *r, const Trigger *trigger) {
    return !trigger->source && trigger->event_count && trigger->item_count == 1 && trigger->target == r->active[1];
}

static void plan(const Runner *r, Firing *firing) {
    const Trigger *trigger = firing->trigger;
    uint8_t verb = trigger->verb;
    if (verb == SFSM_GO && !trigger->source &&
        !(sfi_is_awake(r) && sfi_is_inside(r->chart, trigger->target, r->active[1])))
        verb = SFSM_RESET;
    if (verb == SFSM_PUSH && restarts_top(r, trigger)) verb = VERB_RESTART;
    firing->verb = verb;
    if (verb == SFSM_GO && trigger->inward)
        firing->move = sfi_least_move(r, trigger->target);
    else if (verb != SFSM_STAY)
        firing->move = sfi_move_below(r, trigger->domain, trigger->target);
    else
        firing->move = (Move){0};
}

static bool conflict(const Firing *a, const Firing *b) {
    return a->move.low < b->move.high && b->move.low < a->move.high;
}

/* As in SCXML: of two that conflict the earlier stays, unless the later belongs to a state inside its own. */
static NO_INLINE uint32_t drop_losers(Runner *r, uint32_t count) {
    Firing *firings = r->firings;
    uint32_t kept = 0, reach = 0;
    for (uint32_t i = 0; i < count; i++) {
        Firing later = firings[i];
        if (later.verb != SFSM_STAY && later.move.low < reach) {
            bool wins = true;
            for (uint32_t k = 0; k < kept && wins; k++)
                wins = !conflict(&firings[k], &later) ||
                       sfi_is_inside(r->chart, later.trigger->source, firings[k].trigger->source);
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

static void prepare(Runner *r, Firing *firing) {
    const Trigger *trigger = firing->trigger;
    uint32_t slot = trigger->slot;
    if (UNLIKELY(r->side->watcher)) {
        sfsm_value number = sfsm_number((double)(trigger - r->chart->triggers + 1));
        sfi_notice(r, "trigger", trigger->source, &number);
    }
    if (trigger->spent_latch) sfi_set_latch(r, trigger->spent_latch);
    firing->value = trigger->data.type == SFSM_NIL ? sfi_nil : sfi_fresh_copy(r, trigger->data);
    firing->data =
        r->held[slot].data.type == SFSM_NIL || !trigger->action.fn ? sfi_nil : sfi_hold(r, r->held[slot].data);
    firing->time = r->times[slot].number;
}

void sfi_run_actions(Runner *r) {
    for (const Firing *firing = r->firings; firing < r->firings + r->firing_count; firing++) {
        const Trigger *trigger = firing->trigger;
        if (!trigger->action.fn) continue;
        r->times[trigger->slot].number = firing->time;
        r->env.call.event = r->event;
        sfi_invoke(r, trigger->action, trigger->source, &firing->data);
        r->env.call.event = &sfi_nil;
    }
}

static const sfsm_value *value_of(const Runner *r, const Firing *firing) {
    return firing->trigger->data.type == SFSM_NIL ? r->event : &firing->value;
}

static void push_items(Runner *r, const Firing *firing) {
    const Trigger *trigger = firing->trigger;
    Entry *entry = sfi_stage_push(r, trigger->item_count);
    if (!entry) {
        sfi_run_actions(r);
        return;
    }
    for (uint32_t i = 0; i < trigger->item_count; i++) {
        const sfsm_item *item = &trigger->items[i];
        sfsm_value value =
            item->data.type == SFSM_NIL ? sfi_hold(r, *value_of(r, firing)) : sfi_fresh_copy(r, item->data);
        *(entry - i) = (Entry){item->state, false, value};
    }
    sfi_push_staged(r, trigger->item_count, 0);
}

static NO_INLINE void change_stack(Runner *r, const Firing *firing) {
    const Trigger *trigger = firing->trigger;
    if (firing->verb == SFSM_PUSH) {
        push_items(r, firing);
    } else if (firing->verb == SFSM_POP) {
        sfi_pop(r, value_of(r, firing));
    } else if (firing->verb == SFSM_RESET) {
        sfi_reset(r, trigger->target, value_of(r, firing));
    } else {
        sfsm_value own = sfi_fresh_copy(r, trigger->items->data);
        sfi_go(r, trigger->target, own.type == SFSM_NIL ? value_of(r, firing) : &own);
        sfi_clear(&own);
    }
}

/* Lists the firings that make a change, in the order of their slots, and returns how many there are. */
static uint32_t list_moves(Runner *r) {
    uint32_t count = 0;
    for (const Firing *firing = r->firings; firing < r->firings + r->firing_count; firing++) {
        if (firing->verb == SFSM_STAY) continue;
        uint32_t at = count++;
        for (; at && r->moves[at - 1]->move.low > firing->move.low; at--) r->moves[at] = r->moves[at - 1];
        r->moves[at] = firing;
    }
    return count;
}

void sfi_fire(Runner *r, uint32_t count, const sfsm_value *event) {
    sfi_stir(r);
    for (uint32_t i = 0; i < count; i++) plan(r, &r->firings[i]);
    r->firing_count = count = count > 1 ? drop_losers(r, count) : count;
    for (uint32_t i = 0; i < count; i++) prepare(r, &r->firings[i]);
    uint32_t moves = list_moves(r);
    /* Fields become one record here, so that all who receive them share it. */
    sfsm_value record = moves && event->type == SFSM_FIELDS ? sfi_hold(r, *event) : sfi_nil;
    r->event = moves && event->type == SFSM_FIELDS && record.type != SFSM_NIL ? &record : event;
    if (moves && r->moves[0]->verb != SFSM_GO) {
        change_stack(r, r->moves[0]);
    } else {
        for (uint32_t i = moves; i--;) sfi_exit_states(r, r->moves[i]->move);
        sfi_run_actions(r);
        for (uint32_t i = 0; i < moves; i++) sfi_enter_states(r, r->moves[i]->move, value_of(r, r->moves[i]), false);
    }
    for (uint32_t i = 0; i < count; i++) {
        sfi_clear(&r->firings[i].value);
        sfi_clear(&r->firings[i].data);
    }
    sfi_clear(&record);
    r->firing_count = 0;
    r->event = NULL;
}

/* Chooses the triggers for an event, or the `always` triggers: innermost first, and one for each region. */
#include "engine.h"

static const Listener *first_listener(const State *state, sfsm_id event) {
    const Listener *first = state->listeners;
    for (uint32_t count = state->listener_count; count;) {
        uint32_t half = count / 2;
        bool later = first[half].event < event;
        first += later ? half + 1 : 0;
        count = later ? count - half - 1 : half;
    }
    return first;
}

static bool takes_wildcard(const sfsm_chart *chart, const Request *event) {
    if (!chart->has_wildcard) return false;
    return event->id ? !chart->is_popped_event[event->id] : !event->name || !sfi_is_popped_name(event->name);
}

sfsm_status sfi_untaken(const sfsm_chart *chart, const Request *event) {
    return event->id || takes_wildcard(chart, event) ? SFSM_UNHANDLED : SFSM_UNKNOWN;
}

/* Merges those that name the event with those that take any, into written order. */
static const Trigger *pick_listener(Runner *r, const State *state, const Request *event) {
    if (!state->listener_count) return NULL;
    const Listener *end = state->listeners + state->listener_count;
    const Listener *named = event->id ? first_listener(state, event->id) : end;
    const Listener *any = takes_wildcard(r->chart, event) ? state->listeners : end;
    for (;;) {
        const Trigger *by_name = named < end && named->event == event->id ? named->trigger : NULL;
        const Trigger *by_any = any < end && any->event == SFSM_NONE ? any->trigger : NULL;
        const Trigger *trigger = !by_any || (by_name && by_name < by_any) ? by_name : by_any;
        if (!trigger || (trigger != event->refused && sfi_holds(r, trigger))) return trigger;
        named += trigger == by_name;
        any += trigger == by_any;
    }
}

static const Trigger *pick(Runner *r, sfsm_id state, const Request *event) {
    return event ? pick_listener(r, &r->states[state], event) : sfi_pick_always(r, state);
}

/* `tried` has the last state tried at each depth. From one of those, the search has gone up already. */
static const Trigger *pick_upwards(Runner *r, sfsm_id id, const Request *event, sfsm_id *tried) {
    for (;; id = r->states[id].parent) {
        if (tried && tried[r->states[id].depth] == id) return NULL;
        if (tried) tried[r->states[id].depth] = id;
        const Trigger *trigger = pick(r, id, event);
        if (trigger || !id) return trigger;
    }
}

static NO_INLINE uint32_t select_in_regions(Runner *r, const Request *event) {
    sfsm_id tried[SFSM_MAX_NESTING + 1];
    memset(tried, 0xFF, (r->chart->depth + 1) * sizeof *tried);
    uint32_t count = 0;
    for (uint32_t slot = 1; slot < r->chart->slot_count; slot++) {
        sfsm_id id = r->active[slot];
        const Trigger *trigger = id && r->states[id].width == 1 ? pick_upwards(r, id, event, tried) : NULL;
        if (trigger && r->probes) return 1;
        if (trigger) r->firings[count++].trigger = trigger;
    }
    return count;
}

/* Puts the triggers in the runner's firings, unless it is probing: a probe may come in the middle of firing. */
static uint32_t select_triggers(Runner *r, const Request *event) {
    if (sfi_is_finished(r)) return 0;
    if (r->chart->has_regions && sfi_is_awake(r)) return select_in_regions(r, event);
    uint32_t slot = r->chart->slot_count - 1;
    while (slot && !r->active[slot]) slot--;
    const Trigger *trigger = pick_upwards(r, r->active[slot], event, NULL);
    if (!r->probes) r->firings[0].trigger = trigger;
    return trigger != NULL;
}

static void notice_event(Runner *r, const char *kind, const Request *event) {
    if (LIKELY(!r->side->watcher) || r->probes) return;
    const char *name = event->id ? sfi_names_at(&r->chart->event_names, event->id) : event->name;
    sfi_tell_watcher(r, kind, SFSM_NONE, name ? name : "", &event->value);
}

sfsm_status sfi_deliver(Runner *r, const Request *event) {
    notice_event(r, "event", event);
    r->env.call.event = &event->value;
    uint32_t count = select_triggers(r, event);
    r->env.call.event = &sfi_nil;
    if (count && !r->probes) sfi_fire(r, count, &event->value);
    if (count) return SFSM_OK;
    notice_event(r, "unhandled", event);
    return sfi_untaken(r->chart, event);
}

bool sfi_fire_always(Runner *r) {
    uint32_t count = select_triggers(r, NULL);
    if (!count) return false;
    const Trigger *first = r->firings[0].trigger;
    if (sfi_is_dormant(r) && first->verb == SFSM_GO && sfi_is_inside(r->chart, first->target, sfi_top(r)))
        sfi_wake(r);
    else if (sfi_spend(r, first->source || !first->target ? first->source : first->target))
        sfi_fire(r, count, &sfi_nil);
    return true;
}

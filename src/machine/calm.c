/* Finds out whether a machine is calm, and sends events to one by the answers that its chart has cached. */
#include "states.h"

static bool has_spent_after(const Runner *r, const State *state) {
    for (uint32_t i = 0; state->latch_count && i < state->polled.count; i++)
        if (sfi_latch(r, state->polled.items[i]->spent_latch)) return true;
    return false;
}

bool sfi_calm_down(sfsm_machine *machine) {
    if (!machine || !sfi_is_lone(machine)) return false;
    Runner *r = sfi_lone_runner(machine);
    const Side *side = r->side;
    if (r->flags || r->config[0] || !sfi_is_awake(r) || sfi_is_finished(r)) return false;
    if (side->queue.requests.count || side->watcher || side->half_done || r->routines_due) return false;
    const State *innermost = r->states;
    bool has_regions = false;
    r->latched = false;
    r->running_end = r->running;
    for (uint32_t slot = 0; slot < r->chart->slot_count; slot++) {
        if (slot && !r->active[slot]) continue;
        innermost = &r->states[r->active[slot]];
        if (innermost->always.count || r->held[slot].task.stage) return false;
        has_regions |= innermost->kind == PARALLEL;
        r->latched |= has_spent_after(r, innermost);
        if (slot || r->chart->keeps_time || innermost->on[UPDATE].fn || innermost->polled.count)
            *r->running_end++ = innermost;
    }
    r->bare = !r->latched && r->held[innermost->slot].data.type == SFSM_NIL;
    r->heard = innermost->heard;
    r->heard_count = r->heard && !has_regions ? r->chart->event_names.list.count : 0;
    sfi_refuel(r);
    r->calm = CALM;
    return true;
}

static ALWAYS_INLINE void act(Runner *r, const Trigger *trigger, const sfsm_value *event) {
    r->env.call.event = event;
    sfi_invoke(r, trigger->action, trigger->source, &r->held[trigger->slot].data);
    r->env.call.event = &sfi_nil;
}

static NO_INLINE sfsm_status settle_and_end(Runner *r, sfsm_status answer) {
    sfi_settle(r);
    return sfi_end_call(r, answer);
}

/* An action sees its state's data after the exit, and fields must become a record, so those are left to sfi_fire. */
static ALWAYS_INLINE void fire(Runner *r, const Trigger *trigger, const sfsm_value *event) {
    if (r->calm && trigger->effect >= EFFECT_HOP && event->type != SFSM_FIELDS && (r->bare || !trigger->action.fn)) {
        r->heard = trigger->then_heard;
        r->running_end[-1] = trigger->enters;
        r->bare = !r->latched && event->type == SFSM_NIL;
        sfi_exit_state(r, trigger->slot, trigger->source, KNOWN_PLAIN);
        act(r, trigger, event);
        sfi_enter_state(r, trigger->slot, trigger->target, event, false, KNOWN_PLAIN);
    } else if (r->calm && trigger->effect == EFFECT_ACTION) {
        act(r, trigger, event);
    } else {
        r->firings[0].trigger = trigger;
        sfi_fire(r, 1, event);
    }
}

static NO_INLINE sfsm_status try_first(Runner *r, const Trigger *trigger, sfsm_id event, const sfsm_value *value) {
    r->flags = RUNNER_BUSY;
    if (trigger->conditional) {
        r->env.call.event = value;
        bool holds = sfi_holds(r, trigger);
        r->env.call.event = &sfi_nil;
        if (!holds)
            return settle_and_end(
                r, sfi_deliver(r, &(Request){.verb = SFSM_SEND, .id = event, .value = *value, .refused = trigger}));
    }
    fire(r, trigger, value);
    return LIKELY(r->calm) ? sfi_end_call(r, SFSM_OK) : settle_and_end(r, SFSM_OK);
}

static NO_INLINE sfsm_status finish_stirred_hop(Runner *r, const Trigger *trigger) {
    sfi_enter_state(r, trigger->slot, trigger->target, &sfi_nil, false, KNOWN_PLAIN);
    return settle_and_end(r, SFSM_OK);
}

static ALWAYS_INLINE sfsm_status hop_barely(Runner *r, Heard heard) {
    const Trigger *trigger = heard.trigger;
    r->heard = trigger->then_heard;
    r->running_end[-1] = trigger->enters;
    if (heard.action) {
        r->flags = RUNNER_BUSY;
        sfi_exit_state(r, trigger->slot, trigger->source, KNOWN_BARE);
        heard.action(sfi_uncounted_call_for(r, trigger->source, trigger->action.user, &sfi_nil));
        if (UNLIKELY(!r->calm)) return finish_stirred_hop(r, trigger);
        r->flags = 0;
    }
    sfi_enter_state(r, trigger->slot, trigger->target, &sfi_nil, false, KNOWN_BARE);
    return SFSM_OK;
}

static ALWAYS_INLINE bool hears(const sfsm_machine *machine, sfsm_id event) {
    return sfi_is_calm(machine) && LIKELY(event - 1 < sfi_lone_runner(machine)->heard_count);
}

static ALWAYS_INLINE sfsm_status send(Runner *r, sfsm_id event, const sfsm_value *value, bool is_nil) {
    const Trigger *trigger = r->heard[event].trigger;
    if (!trigger) return SFSM_UNHANDLED;
    if (LIKELY(trigger->effect == EFFECT_BARE_HOP && r->bare && is_nil)) return hop_barely(r, r->heard[event]);
    return try_first(r, trigger, event, value);
}

sfsm_status sfsm_request(sfsm_machine *machine, const sfsm_request_desc *desc) {
    if (desc && desc->verb == SFSM_SEND && !desc->sequence && !sfi_needs_keeping(&desc->value, SFSM_SEND) &&
        (sfi_is_calm(machine) || sfi_calm_down(machine)) && hears(machine, desc->id))
        return send(sfi_lone_runner(machine), desc->id, &desc->value, desc->value.type == SFSM_NIL);
    return sfi_request(machine, desc);
}

static NO_INLINE sfsm_status send_anyhow(sfsm_machine *machine, sfsm_id event, const sfsm_field *fields) {
    return sfsm_request(machine, &(sfsm_request_desc){.verb = SFSM_SEND, .id = event, .value = sfsm_fields(fields)});
}

sfsm_status sfsm_send(sfsm_machine *machine, sfsm_id event, const sfsm_field *fields) {
    if (LIKELY(!fields && hears(machine, event))) return send(sfi_lone_runner(machine), event, &sfi_nil, true);
    return send_anyhow(machine, event, fields);
}

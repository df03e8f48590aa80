/* Failures, refusals and the budget; and telling the watcher. */
#include <stdio.h>

#include "engine.h"

bool sfi_fail(Runner *r, sfsm_status status, const char *message) {
    r->env.failures++;
    sfi_stir(r);
    sfi_spoil_recording(r);
    if (r->status != SFSM_OK) return false;
    r->status = status;
    r->flags |= RUNNER_FAILED;
    sfsm_error place;
    sfsm_id state = r->env.call.state;
    if (state)
        sfi_error(&place, status, "chart '%.200s', state '%.200s': ", r->states->name, r->states[state].name);
    else
        sfi_error(&place, status, "chart '%.200s': ", r->states->name);
    /* The text may be an earlier message of ours, so it cannot be written over in place. */
    Runner *home = r->home;
    Message *to = r->probes ? &home->refusal : &home->failure, old = *to;
    *to = (Message){0};
    sfi_message_set(&home->allocator, to, place.message, message);
    FREE_ARRAY(&home->allocator, old.text);
    home->last_message = to;
    return true;
}

bool sfsm_fail(sfsm_machine *machine, const char *message) {
    Runner *r = machine ? sfi_runner_of(machine) : NULL;
    return r && (r->flags & RUNNER_BUSY) && sfi_fail(r, SFSM_FAILED, message ? message : "a callback failed");
}

sfsm_status sfi_refuse_call(Runner *r, sfsm_status status, const char *format, ...) {
    sfsm_error place, reason;
    va_list arguments;
    va_start(arguments, format);
    sfi_verror(&reason, status, format, arguments);
    va_end(arguments);
    sfi_error(&place, status, "chart '%.200s': ", r->states->name);
    sfi_message_set(&r->home->allocator, &r->home->refusal, place.message, reason.message);
    r->home->last_message = &r->home->refusal;
    return status;
}

sfsm_status sfi_take_status(Runner *r) {
    sfsm_status status = r->status;
    if (status != SFSM_OK) r->last_message = &r->failure;
    r->status = SFSM_OK;
    r->flags &= (uint8_t) ~(RUNNER_BUSY | RUNNER_FAILED);
    return status;
}

const char *sfsm_message(const sfsm_machine *machine) {
    if (!machine) return "there is no machine";
    const Message *message = sfi_home_of(machine)->last_message;
    return message ? sfi_message_text(message) : "";
}

static void report_runaway(Runner *r) {
    uint32_t budget = r->chart->budget, count = budget < RECENT_STATES ? budget : RECENT_STATES;
    sfsm_error error;
    sfi_error(&error, SFSM_RUNAWAY, "past the budget of %lu steps, events and changes in one call; it was repeating",
              (unsigned long)budget);
    const char *separator = " ";
    for (uint32_t i = count; i--;) {
        uint32_t earlier = count - 1;
        while (r->recent[earlier] != r->recent[i]) earlier--;
        if (earlier != i) continue;
        sfi_error_append(&error, "%s'%.50s'", separator, r->states[r->recent[i]].name);
        separator = ", ";
    }
    r->env.call.state = SFSM_NONE;
    sfi_fail(r, SFSM_RUNAWAY, error.message);
}

bool sfi_spend_last(Runner *r, sfsm_id state) {
    if (r->fuel) {
        r->recent[--r->fuel] = state;
        return true;
    }
    report_runaway(r);
    r->stop |= STOP_CALL;
    return false;
}

void sfi_tell_watcher(Runner *r, const char *kind, sfsm_id state, const char *name, const sfsm_value *value) {
    const sfsm_call outer = r->env.call;
    Holding *routine = r->routine;
    r->routine = NULL;
    r->side->watcher(sfi_call_for(r, state, r->side->watcher_user, &sfi_nil), &(sfsm_notice){kind, name, *value});
    r->routine = routine;
    sfi_call_for(r, outer.state, outer.user, outer.data);
}

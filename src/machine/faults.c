/* Failures, refusals and the budget. */
#include "../base/copy.h"
#include "engine.h"

static NO_INLINE void store_failure(Runner *r, const char *message) {
    const State *states = r->chart->states;
    sfsm_error place;
    sfsm_id state = r->env.call.state;
    sfi_error(&place, r->status, "chart '%.200s'", states->name);
    if (state) {
        sfi_error_append(&place, ", state '%.200s'", states[state].name);
        sfi_append_uses(&place, r->chart, r->env.call.part, ", ");
    }
    sfi_error_append(&place, ": ");
    /* A failure that has come up through many machines stops gaining places, or an sfsm_error would lose its cause. */
    if (strncmp(message, "chart '", 7) == 0 && strcspn(message, "\n") > sizeof place.message / 2) *place.message = '\0';
    /* The text may be an earlier message of ours, so it cannot be written over in place. */
    Owner *owner = r->owner;
    Message *to = r->probes ? &owner->refusal : &owner->failure, old = *to;
    *to = (Message){0};
    sfi_message_set(&owner->allocator, to, place.message, message);
    FREE_ARRAY(&owner->allocator, old.text);
    owner->last_message = to;
}

bool sfi_fail(Runner *r, sfsm_status status, const char *message) {
    bool is_first = r->status == SFSM_OK;
    r->env.failures++;
    if (is_first) {
        r->status = status;
        r->flags |= RUNNER_FAILED;
        store_failure(r, message);
        message = sfi_message_text(r->owner->last_message);
    }
    sfsm_id state = r->env.call.state;
    if (!r->probes)
        sfi_tell(r, (sfsm_notice){NULL, r->chart->states[state].name, sfsm_text(message), SFSM_NOTICE_FAILED, state});
    return is_first;
}

bool sfsm_fail(sfsm_machine *machine, const char *message) {
    Runner *r = machine ? sfi_runner_of(machine) : NULL;
    return r && (r->flags & RUNNER_BUSY) && sfi_fail(r, SFSM_FAILED, message ? message : "a callback failed");
}

sfsm_status sfi_refuse_call(Owner *owner, sfsm_status status, const char *format, ...) {
    sfsm_error place, reason;
    va_list arguments;
    va_start(arguments, format);
    sfi_verror(&reason, status, format, arguments);
    va_end(arguments);
    sfi_error(&place, status, "chart '%.200s': ", owner->chart->states->name);
    sfi_message_set(&owner->allocator, &owner->refusal, place.message, reason.message);
    owner->last_message = &owner->refusal;
    return status;
}

sfsm_status sfi_refuse_closed(Owner *owner) { return sfi_refuse_call(owner, SFSM_CLOSED, "the machine is closed"); }

sfsm_status sfi_refuse_unstarted(Owner *owner) {
    return sfi_refuse_call(owner, SFSM_INVALID, "the machine has not been started");
}

sfsm_status sfi_refuse_busy(Owner *owner, const char *what) {
    return sfi_refuse_call(owner, SFSM_BUSY, "'%s' cannot be called from a callback of the same %s", what,
                           owner->crowd ? "crowd" : "machine");
}

sfsm_status sfi_take_status(Runner *r) {
    sfsm_status status = r->status;
    if (status != SFSM_OK) r->owner->last_message = &r->owner->failure;
    r->status = SFSM_OK;
    r->flags &= (uint16_t) ~(RUNNER_BUSY | RUNNER_FAILED);
    return status;
}

const char *sfsm_message(const sfsm_machine *machine) {
    if (!machine) return "there is no machine";
    const Message *message = sfi_owner_of(machine)->last_message;
    return message ? sfi_message_text(message) : "";
}

static NO_INLINE void report_runaway(Runner *r) {
    uint32_t budget = r->chart->budget, count = budget < RECENT_STATES ? budget : RECENT_STATES;
    sfsm_error error;
    sfi_error(&error, SFSM_RUNAWAY, "past the budget of %lu steps, events and changes in one call",
              (unsigned long)budget);
    const char *separator = "; it was repeating ";
    for (uint32_t i = r->workspace ? count : 0; i--;) {
        const sfsm_id *recent = r->workspace->recent;
        uint32_t earlier = count - 1;
        while (recent[earlier] != recent[i]) earlier--;
        if (earlier != i) continue;
        sfi_error_append(&error, "%s'%.50s'", separator, r->chart->states[recent[i]].name);
        separator = ", ";
    }
    r->env.call.state = SFSM_NONE;
    sfi_fail(r, SFSM_RUNAWAY, error.message);
}

bool sfi_spend_last(Runner *r, sfsm_id state) {
    if (r->fuel) {
        r->fuel--;
        if (sfi_workspace(r)) r->workspace->recent[r->fuel] = state;
        return true;
    }
    report_runaway(r);
    sfi_stop_running(r, STOP_CALL);
    return false;
}

sfsm_value sfi_hold(Runner *r, sfsm_value value) {
    sfsm_status status = sfi_keep(&r->owner->allocator, &value);
    if (status != SFSM_OK) sfi_fail(r, status, sfi_keep_failure(status));
    return value;
}

sfsm_value sfi_fresh_copy(Runner *r, sfsm_value constant) {
    sfsm_status status = constant.type < SFSM_TEXT ? SFSM_OK : sfi_copy(&r->owner->allocator, constant, &constant);
    if (status != SFSM_OK) sfi_fail(r, status, sfi_keep_failure(status));
    return constant;
}

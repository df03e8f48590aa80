/* Adding observers, and telling them. */
#include "engine.h"

bool sfi_set_observer(Observers *observers, const sfsm_allocator *allocator, Observer observer) {
    Observer *place = NULL;
    for (uint32_t i = 0; i < observers->list.count && !place; i++) {
        Observer *other = &observers->list.items[i];
        bool is_same = other->is_watcher || (other->fn == observer.fn && other->user == observer.user);
        if (other->fn && other->is_watcher == observer.is_watcher && is_same) place = other;
    }
    if (!observer.fn || !observer.types) observer = (Observer){0};
    if (place) *place = observer;
    if (!place && observer.fn && !APPEND(allocator, observers->list, observer)) return false;
    while (observers->list.count && !LAST(observers->list).fn) observers->list.count--;
    observers->types = 0;
    for (uint32_t i = 0; i < observers->list.count; i++) observers->types |= observers->list.items[i].types;
    return true;
}

static sfsm_status set_observer(Runner *r, void *observer) {
    if (!((Observer *)observer)->types && r->state.extras == &sfi_no_extras) return SFSM_OK;
    Extras *extras = sfi_try_extras(r);
    if (extras && sfi_set_observer(&extras->lasting.observers, &r->owner->allocator, *(Observer *)observer))
        return SFSM_OK;
    return sfi_refuse_call(r->owner, SFSM_NO_MEMORY, OUT_OF_MEMORY);
}

sfsm_status sfsm_watch(sfsm_machine *machine, sfsm_watcher watcher, void *user) {
    uint32_t types = watcher ? (1U << SFSM_NOTICE_REFUSED) - 1 : 0;
    return sfi_with_machine(machine, set_observer, &(Observer){watcher, user, types, true});
}

sfsm_status sfsm_observe(sfsm_machine *machine, sfsm_watcher observer, void *user, uint32_t types) {
    return sfi_with_machine(machine, set_observer, &(Observer){observer, user, types, false});
}

/* An observer may add and remove observers, so the list is read afresh for each. */
static void tell_each(const Observers *observers, sfsm_call *call, sfsm_notice notice) {
    static const char *const kinds[] = {"enter",     "exit",    "pause",   "resume", "run",     "event",
                                        "unhandled", "kept",    "trigger", "go",     "push",    "pop",
                                        "reset",     "drop",    "jump",    "halt",   "refused", "queued",
                                        "expired",   "command", "restore", "reload", "failed",  "freed"};
    notice.kind = kinds[notice.type];
    if (!notice.name) notice.name = "";
    for (uint32_t i = 0; i < observers->list.count; i++) {
        const Observer observer = observers->list.items[i];
        if (!(observer.types >> notice.type & 1)) continue;
        call->state = notice.state;
        call->user = observer.user;
        observer.fn(call, &notice);
    }
}

void sfi_tell_observers(const Observers *observers, sfsm_machine *machine, sfsm_notice notice) {
    sfsm_call call = {.machine = machine, .context = sfsm_context(machine), .event = &sfi_nil, .data = &sfi_nil};
    tell_each(observers, &call, notice);
}

void sfi_tell(Runner *r, sfsm_notice notice) {
    /* An observer is told of what it does itself only in due course, or it could be told for ever. */
    if (r->telling && (notice.type == SFSM_NOTICE_FAILED || notice.type == SFSM_NOTICE_QUEUED)) return;
    const sfsm_call outer = r->env.call;
    const uint32_t routine = r->routine;
    const bool telling = r->telling;
    r->routine = 0;
    r->telling = true;
    r->env.call.part = 0;
    r->env.call.data = &sfi_nil;
    if (r->env.call.machine) tell_each(&r->state.extras->lasting.observers, &r->env.call, notice);
    if (notice.type == SFSM_NOTICE_FAILED) tell_each(&r->owner->observers, &r->env.call, notice);
    r->routine = routine;
    r->telling = telling;
    r->env.call.data = outer.data;
    sfi_call_for(r, outer.state, outer.part, outer.user);
}

/* `peek` and `can`, which try conditions and then put back whatever that disturbed; and setting the watcher. */
#include "engine.h"

/* A condition may probe, and one that probes itself would never end. */
enum { MAX_PROBES = 16 };

typedef struct Probe {
    const sfsm_request_desc *event; /* NULL for a peek */
    sfsm_verb verb;
    sfsm_id target;
} Probe;

static sfsm_status ask(Runner *r, Probe *probe) {
    if (probe->event) {
        sfsm_request_desc desc = {SFSM_SEND, probe->event->id, probe->event->name, probe->event->value, NULL, 0};
        Request request;
        sfsm_status status = sfi_resolve(r, &desc, &request);
        return status == SFSM_OK ? sfi_deliver(r, &request) : status;
    }
    if (!r->in_frame && r->side->half_done) {
        r->in_frame = true;
        r->stop = r->side->half_stop;
        sfi_set_dt(r, r->side->half_dt);
    }
    r->env.call.event = &sfi_nil;
    const Trigger *change = sfi_first_change(r);
    if (change) *probe = (Probe){NULL, (sfsm_verb)change->verb, change->target};
    return SFSM_OK;
}

static sfsm_status run_probe(Runner *r, void *user) {
    if (r->config[0] & CONFIG_UNSTARTED) return sfi_refuse_unstarted(r);
    if (r->probes == MAX_PROBES)
        return sfi_refuse_call(r, SFSM_LIMIT, "'peek' and 'can' are nested %d deep", MAX_PROBES);
    /* The caller may be a function in the middle of a string. */
    Cell temporaries[SFSM_MAX_TEMPORARIES], *in_use = r->env.cells + r->chart->first_temporary;
    size_t size = (r->chart->cell_count - r->chart->first_temporary) * sizeof(Cell);
    memcpy(temporaries, in_use, size);
    const Env env = r->env;
    const uint64_t generator = *env.generator;
    const sfsm_status status = r->status;
    const uint8_t failed = r->flags & RUNNER_FAILED, stop = r->stop;
    const bool in_frame = r->in_frame, in_condition = r->in_condition;

    r->status = SFSM_OK;
    r->probes++;
    sfsm_status answer = ask(r, user);
    r->probes--;
    if (r->status != SFSM_OK) answer = r->status;

    memcpy(in_use, temporaries, size);
    r->env = env;
    sfi_use_machine(r, env.call.machine);
    sfi_set_dt(r, env.call.dt);
    *env.generator = generator;
    r->status = status;
    r->flags = (uint8_t)((r->flags & ~RUNNER_FAILED) | failed);
    r->stop = stop;
    r->in_frame = in_frame;
    r->in_condition = in_condition;
    return answer;
}

sfsm_status sfsm_peek(sfsm_machine *machine, sfsm_verb *verb, sfsm_id *target) {
    Probe probe = {0};
    sfsm_status status = sfi_with_machine(machine, run_probe, &probe);
    if (verb) *verb = probe.verb;
    if (target) *target = probe.target;
    return status;
}

sfsm_status sfsm_can(sfsm_machine *machine, const sfsm_request_desc *event) {
    if (machine && !event) return sfi_refuse_call(sfi_home_of(machine), SFSM_INVALID, "'can' needs an event");
    return sfi_with_machine(machine, run_probe, &(Probe){.event = event});
}

typedef struct Watch {
    sfsm_watcher watcher;
    void *user;
} Watch;

static sfsm_status set_watcher(Runner *r, void *user) {
    const Watch *watch = user;
    r->side->watcher = watch->watcher;
    r->side->watcher_user = watch->user;
    return SFSM_OK;
}

sfsm_status sfsm_watch(sfsm_machine *machine, sfsm_watcher watcher, void *user) {
    return sfi_with_machine(machine, set_watcher, &(Watch){watcher, user});
}

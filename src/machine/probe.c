/* `peek` and `can`, which try conditions and then put back whatever that disturbed. */
#include "engine.h"

/* A condition may probe, and one that probes itself would never end. */
enum { MAX_PROBES = 16 };

typedef struct Probe {
    sfsm_status (*ask)(Runner *r, void *user);
    void *user;
} Probe;

static sfsm_status run_probe(Runner *r, void *user) {
    const Probe *probe = user;
    if (*sfi_words(r) & CONFIG_UNSTARTED) return sfi_refuse_unstarted(r->owner);
    if (r->probes == MAX_PROBES)
        return sfi_refuse_call(r->owner, SFSM_LIMIT, "'peek' and 'can' are nested %d deep", MAX_PROBES);
    /* The caller may be a function in the middle of a string. */
    Cell temporaries[SFSM_MAX_TEMPORARIES + 1], *in_use = r->env.cells + r->chart->first_temporary;
    size_t size = (r->chart->cell_count - r->chart->first_temporary) * sizeof(Cell);
    memcpy(temporaries, in_use, size);
    const Runner outer = *r;

    r->status = SFSM_OK;
    r->probes++;
    r->flags |= RUNNER_CHANGED | RUNNER_DETAILED;
    r->env.call.event = &sfi_nil;
    if (!r->in_frame && r->state.extras->half.is_open) sfi_reopen_half_frame(r);
    sfsm_status answer = probe->ask(r, probe->user);
    if (r->status != SFSM_OK) answer = r->status;

    memcpy(in_use, temporaries, size);
    /* A condition may have added an observer or freed the machine, and that stands. */
    r->flags = (uint16_t)((r->flags & ~RUNNER_FAILED) | (outer.flags & RUNNER_FAILED) | RUNNER_UNSETTLED);
    r->env = outer.env;
    r->env.call.context = r->env.call.machine->context;
    sfi_set_dt(r, outer.env.call.dt);
    r->state.generator = outer.state.generator;
    r->probes = outer.probes;
    r->status = outer.status;
    r->stop = outer.stop;
    r->in_frame = outer.in_frame;
    r->in_condition = outer.in_condition;
    r->event = outer.event;
    r->event_name = outer.event_name;
    return answer;
}

sfsm_status sfi_probe(sfsm_machine *machine, sfsm_status (*ask)(Runner *r, void *user), void *user) {
    return sfi_with_machine(machine, run_probe, &(Probe){ask, user});
}

typedef struct Peek {
    sfsm_verb verb;
    sfsm_id target;
} Peek;

/* The runner's own memory for a plan may be in use by the frame in which this is asked. */
static sfsm_status find_first_change(Runner *r, void *peek) {
    const FramePlan *plan = sfi_configuration(r)->number ? sfi_cached_frame(r->chart, r->state.configuration) : NULL;
    size_t size = plan ? 0 : sfi_frame_plan_size(r->chart, sfi_words(r));
    void *memory = plan ? NULL : sfi_alloc(&r->owner->allocator, size);
    if (memory) plan = sfi_make_frame_plan(r->chart, sfi_words(r), memory);
    if (!plan) return sfi_refuse_call(r->owner, SFSM_NO_MEMORY, OUT_OF_MEMORY);
    const Trigger *change = sfi_poll_from(r, plan, (FramePosition){0, BEFORE_CHECK, false});
    if (change) *(Peek *)peek = (Peek){(sfsm_verb)change->verb, change->target};
    sfi_free(&r->owner->allocator, memory, size);
    return SFSM_OK;
}

sfsm_status sfsm_peek(sfsm_machine *machine, sfsm_verb *verb, sfsm_id *target) {
    Peek peek = {SFSM_STAY, SFSM_NONE};
    sfsm_status status = sfi_probe(machine, find_first_change, &peek);
    if (verb) *verb = peek.verb;
    if (target) *target = peek.target;
    return status;
}

typedef struct Asking {
    Judge judge;
    Runner *r;
} Asking;

static bool judge_holds(Judge *judge, const Trigger *trigger) { return sfi_holds(((Asking *)judge)->r, trigger); }

static void judge_choose(Judge *judge, const Trigger *trigger) {
    (void)trigger;
    judge->done = true;
}

static sfsm_status find_answer(Runner *r, void *user) {
    const sfsm_request_desc *asked = *(const sfsm_request_desc **)user;
    Request event;
    sfsm_status status =
        sfi_resolve(r->owner, r->env.call.machine,
                    &(sfsm_request_desc){SFSM_SEND, asked->id, asked->name, asked->value, NULL, 0}, &event);
    if (status != SFSM_OK) return status;
    const EventKey key = sfi_key_of(r->chart, &event);
    Asking asking = {{judge_holds, NULL, judge_choose, false}, r};
    r->env.call.event = &event.value;
    r->event = event.id;
    r->event_name = event.name;
    sfi_choose(r->chart, sfi_words(r), sfi_runner_top(r), &key, &asking.judge);
    if (asking.judge.done) return SFSM_OK;
    return sfi_find_keeping(r->chart, sfi_words(r), &key, &(sfsm_id){0}) ? SFSM_KEPT : sfi_untaken(r->chart, &event);
}

sfsm_status sfsm_can(sfsm_machine *machine, const sfsm_request_desc *event) {
    if (machine && !event) return sfi_refuse_call(sfi_owner_of(machine), SFSM_INVALID, "'can' needs an event");
    return sfi_probe(machine, find_answer, (void *)&event);
}

/* The lifetime of owners and runners, and what strings may ask of a machine. */
#include "engine.h"

void sfi_owner_init(Owner *owner, sfsm_chart *chart, const sfsm_allocator *allocator, Runner *runner) {
    owner->chart = sfsm_chart_keep(chart);
    owner->allocator = *allocator;
    owner->runner = runner;
}

void sfi_owner_release(Owner *owner) {
    sfi_free_spare_extras(owner, owner->chart);
    sfsm_release(owner->moves);
    FREE_ARRAY(&owner->allocator, owner->observers.list);
    FREE_ARRAY(&owner->allocator, owner->failure.text);
    FREE_ARRAY(&owner->allocator, owner->refusal.text);
}

Extras *sfi_take_extras(Owner *owner) {
    Extras *extras = owner->spare_extras;
    if (!extras) return sfi_extras_new(owner->chart, &owner->allocator);
    owner->spare_extras = extras->next_spare;
    return extras;
}

void sfi_spare_extras(Owner *owner, Extras *extras) {
    extras->next_spare = owner->spare_extras;
    owner->spare_extras = extras;
}

void sfi_free_spare_extras(Owner *owner, const sfsm_chart *chart) {
    while (owner->spare_extras) sfi_extras_free(sfi_take_extras(owner), chart, &owner->allocator);
}

Extras *sfi_give_extras(Runner *r) {
    Extras *extras = sfi_take_extras(r->owner);
    if (extras)
        r->state.extras = extras;
    else
        sfi_fail(r, SFSM_NO_MEMORY, OUT_OF_MEMORY);
    return extras;
}

static bool hook_is_active(Env *env, sfsm_id state) {
    const Runner *r = (Runner *)env;
    return sfi_top_has(r->chart, sfi_runner_top(r), state);
}

static void hook_request(Env *env, const sfsm_request_desc *request) {
    sfsm_machine *machine = env->call.machine;
    sfsm_status status = request->verb == SFSM_STAY ? sfsm_halt(machine) : sfsm_request(machine, request);
    if (status < 0) sfi_fail((Runner *)env, status, sfsm_message(machine));
}

static void hook_fail(Env *env, const sfsm_error *error) { sfi_fail((Runner *)env, error->status, error->message); }

static bool hook_spend(Env *env) { return sfi_spend((Runner *)env, env->call.state); }

/* Points the runner at its state's block and its owner's chart. */
static void attach_state(Runner *r) {
    r->chart = r->owner->chart;
    r->env.cells = r->state.cells;
    r->env.functions = r->chart->functions.items;
    r->fresh = (uint32_t *)r->state.uncached->words + r->chart->config_words;
    r->fuel = r->chart->budget;
    r->flags |= RUNNER_DETAILED; /* as for any machine that has not started */
}

bool sfi_runner_init(Runner *r, Owner *owner, void *block) {
    static const EnvHooks hooks = {hook_is_active, hook_request, hook_fail};
    r->owner = owner;
    r->chart = owner->chart;
    r->owns_block = !block;
    if (!block) block = sfi_alloc(&owner->allocator, sfi_state_size(owner->chart));
    if (!block) return false;
    sfi_state_init(&r->state, owner->chart, block);
    r->env.call.event = r->env.call.data = &sfi_nil;
    r->env.generator = &r->state.generator;
    r->env.allocator = &owner->allocator;
    r->env.hooks = &hooks;
    r->env.spend = hook_spend;
    attach_state(r);
    return true;
}

static void release_memory(Runner *r, const sfsm_chart *chart) {
    const sfsm_allocator *allocator = &r->owner->allocator;
    sfi_state_release(&r->state, chart, allocator);
    if (r->owns_block) sfi_free(allocator, r->state.cells, sfi_state_size(chart));
    if (!r->workspace) return;
    for (size_t i = 0; i < COUNT_OF(r->workspace->planners); i++) sfi_planner_free(&r->workspace->planners[i]);
    FREE_ARRAY(allocator, r->workspace->frame_plan);
    sfi_free(allocator, r->workspace, sizeof *r->workspace);
    r->workspace = NULL;
}

void sfi_runner_release(Runner *r) {
    if (r->owner) release_memory(r, r->chart);
}

Workspace *sfi_workspace(Runner *r) {
    if (!r->workspace) r->workspace = sfi_alloc_zeroed(&r->owner->allocator, sizeof *r->workspace);
    return r->workspace;
}

/* `to` has extras of its own if `from` has anything lasting. */
static void pass_on_lasting(const MachineState *to, const MachineState *from) {
    if (to->extras == &sfi_no_extras || from->extras == &sfi_no_extras) return;
    const Lasting lasting = to->extras->lasting;
    ((Extras *)to->extras)->lasting = from->extras->lasting;
    ((Extras *)from->extras)->lasting = lasting;
}

const Extras *sfi_replace_state(Runner *r, const Configuration *configuration, const Extras *extras,
                                uint64_t generator) {
    MachineState *state = &r->state;
    const MachineState old = *state;
    if (configuration->number)
        state->configuration = configuration;
    else
        memcpy(sfi_edit_words(state, r->chart), configuration->words, r->chart->config_words * sizeof(uint32_t));
    state->extras = extras;
    state->generator = generator;
    pass_on_lasting(state, &old);
    sfi_resume_turn(r);
    return old.extras;
}

void sfi_change_chart(Runner *r, const sfsm_chart *old_chart, MachineState *to) {
    pass_on_lasting(to, &r->state);
    release_memory(r, old_chart);
    r->state = *to;
    r->owns_block = true;
    attach_state(r);
    sfi_resume_turn(r);
}

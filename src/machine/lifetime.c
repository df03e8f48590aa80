/* Making, starting, closing and freeing machines. */
#include "../base/random.h"
#include "engine.h"

void sfi_start(Runner *r) {
    uint32_t failures = r->env.failures;
    if (!(r->config[0] & CONFIG_UNSTARTED)) return;
    r->config[0] &= ~(uint32_t)CONFIG_UNSTARTED;
    sfi_invoke(r, r->states->on[ENTER], SFSM_NONE, &sfi_nil);
    sfi_reset(r, r->states->initial, &sfi_nil);
    sfi_settle(r);
    if (r->env.failures != failures) sfi_close(r);
}

void sfi_close(Runner *r) {
    if (r->config[0] & CONFIG_CLOSED) return;
    sfi_unwind(r);
    if (!(r->config[0] & CONFIG_UNSTARTED)) sfi_invoke(r, r->states->on[EXIT], SFSM_NONE, &sfi_nil);
    r->config[0] = CONFIG_CLOSED;
    r->env.call.machine->position = NO_POSITION;
    r->stop |= STOP_CALL;
    r->routines_due = false;
    sfi_side_close(r->side, r->chart);
}

static sfsm_status set_up(sfsm_machine *machine, const sfsm_machine_desc *desc, uint32_t number, sfsm_error *error) {
    Runner *home = sfi_home_of(machine);
    machine->number = number;
    sfsm_set_context(machine, desc->context);
    sfsm_seed(machine, desc->seed ? desc->seed : number);
    for (const sfsm_field *field = desc->vars; field && field->name; field++) {
        sfsm_error unknown;
        sfsm_id var = sfsm_var_id(home->chart, field->name);
        sfsm_status status;
        if (!var && !sfsm_find(home->chart, SFSM_VAR, field->name, &unknown))
            status = sfi_refuse_call(home, SFSM_INVALID, "%s", unknown.message);
        else if (home->crowd && sfsm_is_shared(home->chart, var))
            status = sfi_refuse_call(home, SFSM_INVALID, "'%.200s' is shared, so set it on the crowd", field->name);
        else
            status = sfsm_set_var(machine, var, field->value);
        if (status != SFSM_OK) return sfi_error(error, status, "%s", sfsm_message(machine));
    }
    return SFSM_OK;
}

sfsm_machine *sfi_launch(sfsm_machine *machine, const sfsm_machine_desc *desc, uint32_t number, sfsm_error *error) {
    Runner *home = sfi_home_of(machine);
    sfsm_status status = set_up(machine, desc, number, error);
    if (status == SFSM_OK && !desc->unstarted) {
        if (!(home->flags & RUNNER_BUSY)) home->newborn = machine;
        status = sfsm_start(machine);
        if (home->newborn == machine) home->newborn = NULL;
        if (status < 0) sfi_error(error, status, "%s", sfsm_message(machine));
    }
    if (status < 0) {
        sfsm_free(machine);
        return NULL;
    }
    sfi_no_error(error);
    return machine;
}

sfsm_machine *sfsm_new(sfsm_chart *chart, const sfsm_machine_desc *desc, sfsm_error *error) {
    static const sfsm_machine_desc defaults = {0};
    if (!desc) desc = &defaults;
    if (sfi_check_runnable(chart, error) != SFSM_OK) return NULL;
    sfsm_allocator allocator = sfi_allocator_or(&desc->allocator, &chart->arena.allocator);
    Lone *lone = sfi_alloc_zeroed(&allocator, sizeof *lone);
    if (!lone || !sfi_runner_init(&lone->runner, chart, &allocator)) {
        if (lone) sfi_free_lone(&lone->runner);
        sfi_no_memory(error);
        return NULL;
    }
    lone->header.home = &lone->runner;
    lone->machine.position = LONE_POSITION;
    lone->runner.config[0] = CONFIG_UNSTARTED;
    sfi_use_machine(&lone->runner, &lone->machine);
    return sfi_launch(&lone->machine, desc, (uint32_t)atomic_count_add(&chart->lone_machines, 1), error);
}

void sfi_free_lone(Runner *r) {
    Lone *lone = (Lone *)(void *)((char *)r - offsetof(Lone, runner));
    if (r->attachment.freed) r->attachment.freed(r->attachment.user, &lone->machine);
    /* The chart goes last, since its end may take the allocator with it. */
    sfsm_chart *chart = sfsm_chart_keep(r->chart);
    sfi_runner_free(r);
    sfi_free(&r->allocator, lone, sizeof *lone);
    sfsm_chart_free(chart);
}

sfsm_status sfsm_start(sfsm_machine *machine) {
    return machine ? sfi_submit(machine, &(Request){.verb = VERB_START}, NULL) : SFSM_INVALID;
}

sfsm_status sfsm_close(sfsm_machine *machine) {
    if (!machine) return SFSM_INVALID;
    return sfsm_closed(machine) ? SFSM_OK : sfi_submit(machine, &(Request){.verb = VERB_CLOSE}, NULL);
}

sfsm_status sfsm_free(sfsm_machine *machine) {
    if (!machine) return SFSM_OK;
    Runner *home = sfi_home_of(machine);
    if (machine == home->newborn)
        return sfi_refuse_call(home, SFSM_BUSY, "a machine cannot be freed while it is being made");
    if (home->crowd) return home->crowd->free_member(home, machine);
    sfi_stir(home);
    home->flags |= RUNNER_DOOMED;
    if (home->flags & RUNNER_BUSY) return SFSM_QUEUED;
    sfi_free_lone(home);
    return SFSM_OK;
}

bool sfsm_closed(const sfsm_machine *machine) { return !machine || machine->position == NO_POSITION; }
sfsm_chart *sfsm_chart_of(const sfsm_machine *machine) { return machine ? sfi_home_of(machine)->chart : NULL; }
sfsm_crowd *sfsm_crowd_of(const sfsm_machine *machine) { return machine ? sfi_home_of(machine)->owner : NULL; }
sfsm_attachment *sfsm_attachment_of(sfsm_machine *machine) { return &sfi_home_of(machine)->attachment; }

void *sfsm_context(const sfsm_machine *machine) {
    if (!machine) return NULL;
    return machine->has_side ? ((const Side *)machine->context)->context : machine->context;
}

void sfsm_set_context(sfsm_machine *machine, void *context) {
    Runner *r = sfi_runner_of(machine);
    *(machine->has_side ? &((Side *)machine->context)->context : &machine->context) = context;
    if (r) r->env.call.context = context;
}

double sfsm_random(sfsm_machine *machine) { return sfi_random_unit(&machine->generator); }
void sfsm_seed(sfsm_machine *machine, uint64_t seed) { machine->generator = sfi_random_seeded(seed); }

int64_t sfsm_random_between(sfsm_machine *machine, int64_t low, int64_t high) {
    return sfi_random_between(&machine->generator, low, high);
}

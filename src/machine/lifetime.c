/* Making, starting, closing and freeing machines. */
#include "../base/random.h"
#include "engine.h"

void sfi_start(Runner *r, sfsm_id initial) {
    uint32_t failures = r->env.failures;
    if (!(*sfi_words(r) & CONFIG_UNSTARTED)) return;
    const Configuration *empty = sfi_cached_empty(r->chart);
    if (LIKELY(empty))
        r->state.configuration = empty;
    else
        *sfi_edit_configuration(r) = 0;
    r->flags |= RUNNER_CHANGED;
    sfi_review_flags(r);
    if (r->chart->states->calls[ENTER].count) sfi_tell_state(r, 0, ENTER);
    if (!initial) initial = r->chart->states->initial;
    if (initial) sfi_move_to(r, initial, &sfi_nil);
    sfi_settle(r);
    if (r->env.failures != failures) sfi_close(r);
}

static void notice_end(Runner *r) { sfi_notice(r, SFSM_NOTICE_FREED, SFSM_NONE, &sfi_nil); }

void sfi_close(Runner *r) {
    if (*sfi_words(r) & CONFIG_CLOSED) return;
    sfi_unwind_to(r, 0);
    if (r->chart->states->calls[EXIT].count && !(*sfi_words(r) & CONFIG_UNSTARTED)) sfi_tell_state(r, 0, EXIT);
    notice_end(r);
    *sfi_edit_configuration(r) = CONFIG_CLOSED;
    r->env.call.machine->position = NO_POSITION;
    sfi_stop_running(r, STOP_CALL);
    if (r->state.extras != &sfi_no_extras) sfi_extras_close(sfi_edit_extras(r), r->chart);
}

static NO_INLINE sfsm_status refuse_name(Owner *owner, const Names *names, const char *what, const char *name) {
    sfsm_error unknown;
    sfi_names_require(names, what, name, &unknown);
    return sfi_refuse_call(owner, SFSM_INVALID, "%s", unknown.message);
}

static sfsm_status set_variables(sfsm_machine *machine, const sfsm_field *fields) {
    Owner *owner = sfi_owner_of(machine);
    sfsm_status status = SFSM_OK;
    for (const sfsm_field *field = fields; field && field->name && status == SFSM_OK; field++) {
        sfsm_id var = sfi_names_id(&owner->chart->variable_names, field->name);
        if (!var)
            status = refuse_name(owner, &owner->chart->variable_names, "variable", field->name);
        else if (owner->crowd && sfsm_is_shared(owner->chart, var))
            status = sfi_refuse_call(owner, SFSM_INVALID, "'%.200s' is shared, so set it on the crowd", field->name);
        else
            status = sfsm_set_var(machine, var, field->value);
    }
    return status;
}

static sfsm_status start_new(sfsm_machine *machine, const sfsm_machine_desc *desc) {
    Owner *owner = sfi_owner_of(machine);
    sfsm_id initial = desc->initial ? sfi_names_id(&owner->chart->state_names, desc->initial) : SFSM_NONE;
    if (desc->initial && !initial) return refuse_name(owner, &owner->chart->state_names, "state", desc->initial);
    if (desc->unstarted)
        return initial ? sfi_refuse_call(owner, SFSM_INVALID, "an 'unstarted' machine takes no 'initial'") : SFSM_OK;
    if (!sfi_is_busy(owner)) owner->newborn = machine;
    return sfi_submit(machine, &(Request){.verb = VERB_START, .id = initial}, NULL);
}

sfsm_machine *sfi_launch(sfsm_machine *machine, const sfsm_machine_desc *desc, sfsm_error *error) {
    machine->context = desc->context;
    sfsm_status status = set_variables(machine, desc->vars);
    if (status == SFSM_OK) status = start_new(machine, desc);
    Owner *owner = sfi_owner_of(machine);
    sfi_no_error(error);
    if (status < 0) sfi_error(error, status, "%s", sfsm_message(machine));
    /* What failed may have been another member, and this one's states are still owed their exits. */
    if (status < 0 && owner->newborn == machine) sfsm_close(machine);
    if (owner->newborn == machine) owner->newborn = NULL;
    if (status >= 0) return machine;
    sfsm_free(machine);
    return NULL;
}

sfsm_machine *sfsm_new(sfsm_chart *chart, const sfsm_machine_desc *desc, sfsm_error *error) {
    static const sfsm_machine_desc defaults = {0};
    if (!desc) desc = &defaults;
    if (sfi_check_runnable(chart, error) != SFSM_OK) return NULL;
    sfsm_allocator allocator = sfi_allocator_or(&desc->allocator, &chart->arena.allocator);
    size_t size = sizeof(Lone) + sfi_state_size(chart);
    Lone *lone = sfi_alloc(&allocator, size);
    if (!lone) {
        sfi_no_memory(error);
        return NULL;
    }
    *lone = (Lone){.size = size, .header.owner = &lone->owner, .machine.position = LONE_POSITION};
    sfi_owner_init(&lone->owner, chart, &allocator, &lone->runner);
    sfi_runner_init(&lone->runner, &lone->owner, lone + 1);
    lone->runner.env.call.machine = &lone->machine;
    lone->runner.env.call.context = desc->context;
    const uint32_t number = (uint32_t)atomic_count_add(&chart->lone_machines, 1);
    lone->runner.state.generator = sfi_random_seeded(desc->seed ? desc->seed : number);
    return sfi_launch(&lone->machine, desc, error);
}

void sfi_free_lone(Runner *r) {
    Lone *lone = (Lone *)(void *)((char *)r - offsetof(Lone, runner));
    Owner *owner = &lone->owner;
    sfsm_chart *chart = owner->chart;
    r->flags |= RUNNER_BUSY | RUNNER_DOOMED;
    notice_end(r);
    if (owner->attachment.freed) owner->attachment.freed(owner->attachment.user, &lone->machine);
    sfi_runner_release(r);
    sfi_owner_release(owner);
    sfi_free(&owner->allocator, lone, lone->size);
    sfsm_chart_free(chart);
}

sfsm_status sfsm_start(sfsm_machine *machine) {
    return machine ? sfi_submit(machine, &(Request){.verb = VERB_START}, NULL) : SFSM_INVALID;
}

sfsm_status sfsm_start_in(sfsm_machine *machine, sfsm_id state) {
    Request request;
    if (!machine) return SFSM_INVALID;
    sfsm_status status =
        sfi_resolve(sfi_owner_of(machine), NULL, &(sfsm_request_desc){.verb = SFSM_GO, .id = state}, &request);
    request.verb = VERB_START;
    return status == SFSM_OK ? sfi_submit(machine, &request, NULL) : status;
}

sfsm_status sfsm_close(sfsm_machine *machine) {
    if (!machine) return SFSM_INVALID;
    return sfi_is_closed(machine) ? SFSM_OK : sfi_submit(machine, &(Request){.verb = VERB_CLOSE}, NULL);
}

sfsm_status sfsm_free(sfsm_machine *machine) {
    if (!machine) return SFSM_OK;
    Owner *owner = sfi_owner_of(machine);
    if (machine == owner->newborn)
        return sfi_refuse_call(owner, SFSM_BUSY, "a machine cannot be freed while it is being made");
    if (owner->crowd) return owner->hooks->free_member(owner, machine);
    owner->runner->flags |= RUNNER_DOOMED;
    if (sfi_is_busy(owner)) return SFSM_QUEUED;
    sfi_free_lone(owner->runner);
    return SFSM_OK;
}

bool sfsm_closed(const sfsm_machine *machine) { return sfi_is_closed(machine); }

sfsm_chart *sfsm_chart_of(const sfsm_machine *machine) { return machine ? sfi_owner_of(machine)->chart : NULL; }

sfsm_crowd *sfsm_crowd_of(const sfsm_machine *machine) { return machine ? sfi_owner_of(machine)->crowd : NULL; }

sfsm_attachment *sfsm_attachment_of(sfsm_machine *machine) { return &sfi_owner_of(machine)->attachment; }

void *sfsm_context(const sfsm_machine *machine) { return machine ? machine->context : NULL; }

void sfsm_set_context(sfsm_machine *machine, void *context) {
    if (!machine) return;
    Runner *r = sfi_runner_of(machine);
    machine->context = context;
    if (r) r->env.call.context = context;
    Owner *owner = sfi_owner_of(machine);
    if (owner->hooks && machine->position != NO_POSITION) owner->hooks->note_edit(owner, machine);
}

/* A closed member has no generator left. */
static uint64_t *generator_of(sfsm_machine *machine, uint64_t *stand_in) {
    return machine && (!sfi_is_closed(machine) || sfi_runner_of(machine)) ? sfi_view(machine).generator : stand_in;
}

double sfsm_random(sfsm_machine *machine) { return sfi_random_unit(generator_of(machine, &(uint64_t){0})); }

void sfsm_seed(sfsm_machine *machine, uint64_t seed) {
    *generator_of(machine, &(uint64_t){0}) = sfi_random_seeded(seed);
}

int64_t sfsm_random_between(sfsm_machine *machine, int64_t low, int64_t high) {
    return sfi_random_between(generator_of(machine, &(uint64_t){0}), low, high);
}

/* Scenarios on the stack: telling where the nearest is, and making it jump. */
#include "../../machine/engine.h"
#include "../scenario/scenario.h"

typedef struct Jump {
    Job job;
    sfsm_allocator allocator;
    sfsm_value label, file;
} Jump;

/* The index of the topmost scenario's entry, plus 1; 0 if there is none. */
static uint32_t nearest_scenario(const Extras *extras, const sfsm_chart *chart) {
    uint32_t count = chart->scenarios.count ? extras->stack.count : 0;
    while (count && !sfi_scenario_of(&chart->states[extras->stack.items[count - 1].state])) count--;
    return count;
}

static sfsm_value position_in(const Entry *entry, const State *state) {
    return entry->value.type == SFSM_NIL ? state->data : entry->value;
}

const Scenario *sfi_nearest_scenario(const sfsm_machine *machine, sfsm_value *position) {
    if (sfsm_closed(machine)) return NULL;
    const sfsm_chart *chart = sfi_owner_of(machine)->chart;
    const Extras *extras = sfi_view(machine).extras;
    uint32_t count = nearest_scenario(extras, chart);
    if (!count) return NULL;
    const Entry *entry = &extras->stack.items[count - 1];
    *position = position_in(entry, &chart->states[entry->state]);
    return sfi_scenario_of(&chart->states[entry->state]);
}

/* Stores the kept position that the jump leads to. */
static sfsm_status aim(const Jump *jump, const Extras *extras, const sfsm_chart *chart, sfsm_value *moved,
                       sfsm_error *error) {
    uint32_t count = nearest_scenario(extras, chart);
    if (!count) return sfi_error(error, SFSM_INVALID, "cannot jump, since no scenario is on the stack");
    const Entry *entry = &extras->stack.items[count - 1];
    const State *state = &chart->states[entry->state];
    return sfi_scenario_jump(sfi_scenario_of(state), &jump->allocator, position_in(entry, state), jump->label.as.text,
                             jump->file.as.text, moved, error);
}

static void run_jump(Job *job, Runner *r) {
    const Jump *jump = (Jump *)job;
    sfsm_error error;
    sfsm_value moved;
    if (aim(jump, r->state.extras, r->chart, &moved, &error) != SFSM_OK) {
        sfi_fail(r, error.status == SFSM_INVALID ? SFSM_FAILED : error.status, error.message);
        return;
    }
    uint32_t count = nearest_scenario(r->state.extras, r->chart);
    sfi_notice(r, SFSM_NOTICE_JUMP, r->state.extras->stack.items[count - 1].state, &moved);
    sfi_unwind_to(r, count);
    Extras *extras = sfi_edit_extras(r);
    sfi_clear(&LAST(extras->stack).value);
    LAST(extras->stack).value = moved;
}

static void free_jump(Job *job) {
    Jump *jump = (Jump *)job;
    sfsm_release(jump->label);
    sfsm_release(jump->file);
    sfi_free(&jump->allocator, jump, sizeof *jump);
}

/* In a callback the scenario may be about to come onto the stack, or may be the step that is running. */
static sfsm_status check_jump(const Jump *jump, const sfsm_machine *machine, sfsm_error *error) {
    const Owner *owner = sfi_owner_of(machine);
    const Extras *extras = sfi_view(machine).extras;
    if (jump->label.type == SFSM_NIL && jump->file.type == SFSM_NIL)
        return sfi_error(error, SFSM_INVALID, "a jump needs a label or a file");
    if (sfi_is_busy(owner) && owner->chart->scenarios.count && !nearest_scenario(extras, owner->chart)) return SFSM_OK;
    sfsm_value moved = sfsm_nil();
    sfsm_status status = aim(jump, extras, owner->chart, &moved, error);
    if (status == SFSM_OK) sfsm_release(moved);
    return status;
}

sfsm_status sfsm_jump(sfsm_machine *machine, const char *label, const char *file) {
    if (!machine) return SFSM_INVALID;
    Owner *owner = sfi_owner_of(machine);
    if (sfsm_closed(machine)) return sfi_refuse_closed(owner);
    Jump *jump = sfi_alloc(&owner->allocator, sizeof *jump);
    if (!jump) return sfi_refuse_call(owner, SFSM_NO_MEMORY, OUT_OF_MEMORY);
    *jump = (Jump){{.run = run_jump, .free = free_jump}, owner->allocator, sfsm_text(label), sfsm_text(file)};
    sfsm_error error;
    sfsm_status status = sfi_keep(&owner->allocator, &jump->label);
    if (status == SFSM_OK) status = sfi_keep(&owner->allocator, &jump->file);
    if (status == SFSM_OK)
        status = check_jump(jump, machine, &error);
    else
        sfi_error(&error, status, "%s", sfi_keep_failure(status));
    if (status == SFSM_OK) return sfi_submit(machine, &(Request){.verb = VERB_JOB, .job = &jump->job}, NULL);
    free_jump(&jump->job);
    return sfi_refuse_call(owner, status, "%s", error.message);
}

bool sfsm_where(const sfsm_machine *machine, sfsm_location *location) {
    sfsm_value position;
    const Scenario *scenario = sfi_nearest_scenario(machine, &position);
    return scenario && sfi_scenario_locate(scenario, position, location, NULL) == SFSM_OK;
}

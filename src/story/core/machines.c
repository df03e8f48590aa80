/* The little that stories need of a machine's insides. */
#include "../../machine/engine.h"
#include "../../save/packing.h"
#include "../../save/snapshot.h"
#include "../novel/novel.h"

const sfsm_allocator *sfi_allocator_of(const sfsm_machine *machine) { return &sfi_owner_of(machine)->allocator; }

sfsm_id sfi_story_variable(const sfsm_machine *machine, const char *name, size_t length) {
    sfsm_id id = sfi_names_find(&sfi_owner_of(machine)->chart->variable_names, name, length);
    return id ? id : SFSM_NOT_FOUND;
}

bool sfi_observes_commands(const sfsm_call *call) {
    return sfi_is_observed(sfi_runner_of(call->machine), SFSM_NOTICE_COMMAND);
}

void sfi_notice_command(const sfsm_call *call, const char *tag, sfsm_value fields) {
    sfi_tell(sfi_runner_of(call->machine),
             (sfsm_notice){.type = SFSM_NOTICE_COMMAND, .state = call->state, .name = tag, .value = fields});
}

sfsm_value sfi_first_value_of(const sfsm_machine *machine, sfsm_id variable) {
    const Variable *declared = &sfsm_chart_of(machine)->variables.items[variable - 1];
    return sfi_cell_value(declared->initial, declared->type);
}

const Scenario *sfi_scenario_at(const sfsm_machine *machine, uint32_t index) {
    const sfsm_chart *chart = sfsm_chart_of(machine);
    return index < chart->scenarios.count ? chart->scenarios.items[index] : NULL;
}

bool sfi_has_novel(const sfsm_machine *machine) { return sfsm_chart_of(machine)->has_novel; }

sfsm_status sfi_return_to_page(sfsm_machine *machine, const sfsm_snapshot *page) {
    return sfi_rewind_across(machine, page);
}

sfsm_status sfi_pack_memory(const sfsm_machine *machine, bool packs, sfsm_value from, sfsm_value *to,
                            sfsm_error *error) {
    return (packs ? sfi_pack_tree : sfi_unpack_tree)(sfi_allocator_of(machine), from, to, error);
}

sfsm_status sfi_novel_refuse(sfsm_machine *machine, sfsm_status status, const char *message) {
    return machine ? sfi_refuse_call(sfi_owner_of(machine), status, "%s", message) : SFSM_INVALID;
}

void sfi_novel_fail(const sfsm_call *call, sfsm_status status, const char *message) {
    sfsm_error error;
    sfsm_location at;
    sfi_error(&error, status, "%s", message);
    if (status != SFSM_NO_MEMORY && sfsm_where(call->machine, &at))
        sfi_error_prepend(&error, "%.300s:%d: ", at.file, at.line);
    sfi_fail(sfi_runner_of(call->machine), status, error.message);
}

sfsm_value sfi_reading_of(const sfsm_machine *machine) { return sfi_view(machine).extras->lasting.reading; }

static sfsm_status store_reading(Runner *r, void *reading) {
    Extras *extras = sfi_try_extras(r);
    if (extras) extras->lasting.reading = *(sfsm_value *)reading;
    return SFSM_OK;
}

bool sfi_set_reading(sfsm_machine *machine, sfsm_value reading) {
    sfi_with_machine(machine, store_reading, &reading);
    return sfi_reading_of(machine).type != SFSM_NIL;
}

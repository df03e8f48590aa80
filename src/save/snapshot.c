/* A snapshot's lifetime, and taking one. */
#include "snapshot.h"

void sfsm_snapshot_free(sfsm_snapshot *snapshot) {
    if (!snapshot || --snapshot->references) return;
    const sfsm_allocator allocator = snapshot->allocator;
    sfsm_chart *chart = snapshot->chart;
    sfi_free_table_copies(&snapshot->tables, &allocator);
    sfi_free_image(&snapshot->image);
    sfi_state_release(&snapshot->state, chart, &allocator);
    if (snapshot->state.cells) sfi_free(&allocator, snapshot->state.cells, sfi_state_size(chart));
    sfi_drop(snapshot->moves);
    sfi_free(&allocator, snapshot, sizeof *snapshot);
    /* The chart goes last, since its end may take the allocator with it. */
    sfsm_chart_free(chart);
}

static bool can_be_used_again(const sfsm_snapshot *snapshot, const sfsm_chart *chart, const sfsm_allocator *allocator,
                              bool for_crowd) {
    return snapshot && snapshot->references == 1 && snapshot->chart == chart && for_crowd == !snapshot->state.cells &&
           snapshot->allocator.resize == allocator->resize && snapshot->allocator.user == allocator->user;
}

bool sfi_renew_snapshot(sfsm_snapshot **snapshot, sfsm_chart *chart, const sfsm_allocator *allocator, bool for_crowd) {
    if (can_be_used_again(*snapshot, chart, allocator, for_crowd)) {
        sfi_clear_table_copies(&(*snapshot)->tables, allocator);
        (*snapshot)->sort = EMPTY_SNAPSHOT;
        return true;
    }
    sfsm_snapshot_free(*snapshot);
    if ((*snapshot = sfi_alloc_zeroed(allocator, sizeof **snapshot)) == NULL) return false;
    (*snapshot)->chart = sfsm_chart_keep(chart);
    (*snapshot)->allocator = *allocator;
    (*snapshot)->references = 1;
    void *block = for_crowd ? NULL : sfi_alloc(allocator, sfi_state_size(chart));
    if (block) sfi_state_init(&(*snapshot)->state, chart, block);
    return for_crowd || block;
}

/* A lone machine is given its id when it first needs one. */
SnapshotSource sfi_machine_source(const sfsm_machine *machine) {
    static AtomicCount lone_machines;
    Owner *owner = sfi_owner_of(machine);
    if (owner->crowd)
        return (SnapshotSource){owner->crowd->id, sfi_identity_at(&owner->crowd->roster, machine->position).serial};
    if (!owner->snapshot_id) owner->snapshot_id = (uint32_t)atomic_count_add(&lone_machines, 1);
    return (SnapshotSource){owner->snapshot_id, UINT64_MAX};
}

typedef struct Taking {
    Walk *walk;
    sfsm_snapshot *snapshot;
} Taking;

static void copy_tables(void *user, sfsm_value *value) {
    const Taking *taking = user;
    if (sfi_is_table(*value) && sfi_walking(taking->walk))
        sfi_step(taking->walk, sfi_copy_tables(&taking->snapshot->tables, taking->walk->allocator, *value));
}

static void copy_machine(Taking *taking, const Runner *r) {
    MachineState *state = &taking->snapshot->state;
    if (sfi_check_copyable(r->chart, sfi_state_view(&r->state, r->chart), &taking->walk->error) != SFSM_OK) return;
    if (!sfi_need(taking->walk, sfi_copy_state(state, &r->state, r->chart, taking->walk->allocator))) return;
    /* The cell of a bound variable means nothing, and another machine may be given it. */
    for (sfsm_id id = 1; r->owner->has_bound_variables && id <= r->chart->variables.count; id++) {
        const Variable *variable = &r->chart->variables.items[id - 1];
        if (sfi_is_bound(&r->owner->crowd->layout, id)) state->cells[variable->cell] = variable->initial;
    }
    if (state->extras != &sfi_no_extras) sfi_visit_values((Extras *)state->extras, copy_tables, taking);
}

static void take(Walk *walk, const Subject *subject, void *out) {
    sfsm_snapshot **snapshot = (sfsm_snapshot **)out;
    if (!sfi_need(walk, sfi_renew_snapshot(snapshot, subject->owner->chart, walk->allocator, subject->crowd != NULL)))
        return;
    Taking taking = {walk, *snapshot};
    if (!subject->crowd)
        copy_machine(&taking, subject->runner);
    else if (sfi_take_image(&(*snapshot)->image, subject->crowd, &walk->error) == SFSM_OK)
        sfi_visit_image(&(*snapshot)->image, copy_tables, &taking);
    (*snapshot)->source =
        subject->crowd ? sfi_crowd_source(subject->crowd) : sfi_machine_source(subject->runner->env.call.machine);
    if (sfi_walking(walk)) (*snapshot)->sort = subject->crowd ? CROWD_SNAPSHOT : MACHINE_SNAPSHOT;
}

/* A snapshot that was new is freed if that fails. */
static sfsm_status take_snapshot(sfsm_machine *machine, sfsm_crowd *crowd, sfsm_snapshot **snapshot) {
    if (!snapshot) return SFSM_INVALID;
    bool is_new = !*snapshot;
    sfsm_status status =
        sfi_call_on(machine, crowd, &(CallOnSaves){"snapshot", "take a snapshot", NULL, take, (void *)snapshot, true});
    if (status == SFSM_OK || !is_new) return status;
    sfsm_snapshot_free(*snapshot);
    *snapshot = NULL;
    return status;
}

sfsm_status sfsm_take_snapshot(sfsm_machine *machine, sfsm_snapshot **snapshot) {
    return take_snapshot(machine, NULL, snapshot);
}
sfsm_status sfsm_crowd_take_snapshot(sfsm_crowd *crowd, sfsm_snapshot **snapshot) {
    return take_snapshot(NULL, crowd, snapshot);
}

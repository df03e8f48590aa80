/* The calls that restore a save or rewind to a snapshot. Each comes down to a rewind, now or when its turn comes. */
#include "loader.h"

typedef struct Restore {
    Source source; /* NULL for a snapshot that needs no reading */
    void *user;
    bool must_wait;
    const sfsm_snapshot *snapshot;
    sfsm_snapshot *built;
} Restore;

static void check_snapshot(Walk *walk, const Subject *subject, const sfsm_snapshot *snapshot) {
    const SnapshotSort sort = subject->crowd ? CROWD_SNAPSHOT : MACHINE_SNAPSHOT;
    const char *fault = !snapshot || !snapshot->sort               ? "is empty"
                        : snapshot->chart != subject->owner->chart ? "is of another chart, or from before a reload"
                        : snapshot->sort == sort                   ? NULL
                        : subject->crowd                           ? "is of a machine, not a crowd"
                                                                   : "is of a crowd, not a machine";
    if (fault) sfi_stop(walk, SFSM_INVALID, NULL, "the snapshot %s", fault);
}

/* Out of line, so that a rewind does not pay for the loader's room. Returns the save's id. */
static NO_INLINE uint64_t build_snapshot(Walk *walk, const Subject *subject, Restore *restore) {
    Loader loader;
    sfi_loader_init(&loader, walk, subject, subject->owner->chart, NULL);
    restore->source(&loader, restore->user);
    sfi_end_loading(&loader);
    restore->snapshot = restore->built = loader.snapshot;
    return loader.save_id;
}

static void put_back(Walk *walk, const Subject *subject, void *user) {
    Restore *restore = user;
    uint64_t save_id = restore->source ? build_snapshot(walk, subject, restore) : 0;
    check_snapshot(walk, subject, restore->snapshot);
    if (!sfi_walking(walk) || restore->must_wait) return;
    if (subject->crowd)
        sfi_rewind_whole_crowd(walk, subject->crowd, restore->snapshot);
    else
        sfi_rewind_machine(walk, subject->runner, restore->snapshot);
    if (subject->crowd && save_id && sfi_walking(walk)) sfi_know_save(subject->crowd, save_id);
    sfsm_snapshot_free(restore->built);
    restore->built = NULL;
}

/* In a callback a save is read at once, so that one which does not fit is refused to its caller. */
static sfsm_status run_restore(sfsm_machine *machine, sfsm_crowd *crowd, const sfsm_codec *codec, Restore *restore) {
    restore->must_wait = machine && !sfsm_closed(machine) && sfi_is_busy(sfi_owner_of(machine));
    const CallOnSaves call = {"restore", "restore", codec, put_back, restore, !restore->source};
    sfsm_status status = restore->must_wait ? sfi_call_beside(machine, &call) : sfi_call_on_any(machine, crowd, &call);
    if (status == SFSM_OK && restore->must_wait) status = sfi_queue_rewind(machine, restore->snapshot);
    sfsm_snapshot_free(restore->built);
    return status;
}

sfsm_status sfi_restore(sfsm_machine *machine, sfsm_crowd *crowd, const sfsm_codec *codec, Source source, void *user) {
    return run_restore(machine, crowd, codec, &(Restore){.source = source, .user = user});
}

sfsm_status sfsm_rewind(sfsm_machine *machine, const sfsm_snapshot *snapshot) {
    return run_restore(machine, NULL, NULL, &(Restore){.snapshot = snapshot});
}
sfsm_status sfsm_crowd_rewind(sfsm_crowd *crowd, const sfsm_snapshot *snapshot) {
    return run_restore(NULL, crowd, NULL, &(Restore){.snapshot = snapshot});
}

/* The snapshot may be used again, so what is read has tables of its own. */
static void load_snapshot(Loader *loader, void *user) {
    const sfsm_snapshot *snapshot = user;
    Walk *walk = loader->reader.walk;
    RowMaker maker = {walk, snapshot->chart, NULL, FOR_SAVE, .by_signature = NULL};
    loader->header.value = sfsm_record_value(sfi_make_header(&maker, snapshot->state.cells, NULL));
    sfi_begin_loading(loader, 1);
    loader->migrates = false;
    const View view = sfi_state_view(&snapshot->state, snapshot->chart);
    StateRow row = {.shape = sfi_shape_of(&maker, &view), .generator = snapshot->state.generator};
    TableRewind tables = {&snapshot->tables, walk->allocator, false, NULL};
    if (sfi_step(walk, sfi_prepare_tables(&tables)) && row.shape) {
        sfi_gather_row(&maker, &view, &row);
        for (uint32_t i = 0; i < row.shape->fields.count; i++)
            maker.list.values.items[i] = sfi_own_table(&tables, row.values[i]);
        sfi_load_row(loader, &row);
    }
    sfi_end_table_rewind(&tables);
    sfi_free_row_maker(&maker);
}

sfsm_status sfi_rewind_across(sfsm_machine *machine, const sfsm_snapshot *snapshot) {
    if (!snapshot || snapshot->sort != MACHINE_SNAPSHOT || snapshot->chart == sfsm_chart_of(machine))
        return sfsm_rewind(machine, snapshot);
    return sfi_restore(machine, NULL, NULL, load_snapshot, (void *)(uintptr_t)snapshot);
}

sfsm_value sfsm_moves(const sfsm_machine *machine) { return machine ? sfi_owner_of(machine)->moves : sfi_nil; }
sfsm_value sfsm_crowd_moves(const sfsm_crowd *crowd) { return crowd ? crowd->owner.moves : sfi_nil; }

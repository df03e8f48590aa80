/* Puts a machine or a crowd back as a snapshot has it. All that could fail is done first. */
#include "snapshot.h"

/* A snapshot that a restore built has no copies of tables: its own are nobody else's, and are simply handed over. */
static bool prepare_tables(Walk *walk, TableRewind *tables, const sfsm_snapshot *snapshot, SnapshotSource receiver) {
    *tables =
        (TableRewind){&snapshot->tables, walk->allocator,
                      snapshot->source.owner == receiver.owner && snapshot->source.member == receiver.member, NULL};
    return sfi_walking(walk) && (!snapshot->tables.list.count || sfi_step(walk, sfi_prepare_tables(tables)));
}

static void use_own_table(void *tables, sfsm_value *value) {
    const sfsm_value own = sfi_own_table(tables, *value);
    if (own.type != SFSM_RECORD) return;
    own.as.record->references++;
    sfsm_release(*value);
    *value = own;
}

static sfsm_notice note_restore(Owner *owner, const sfsm_snapshot *snapshot) {
    sfsm_release(owner->moves);
    owner->moves = sfsm_record_value(snapshot->moves);
    if (snapshot->moves) snapshot->moves->references++;
    return (sfsm_notice){.type = SFSM_NOTICE_RESTORE, .name = owner->chart->states->name, .value = owner->moves};
}

/* ---- A machine ---- */

/* What callbacks asked for after the restore is still to be done, but the old states' own events are not. */
static bool is_later(const Request *request) { return request->receiver != NULL; }

static uint32_t count_later_requests(const Queue *queue) {
    uint32_t count = 0;
    for (uint32_t i = queue->head; i < queue->requests.count; i++) count += is_later(&queue->requests.items[i]);
    return count;
}

static void move_later_requests(Queue *to, const Queue *from) {
    for (uint32_t i = from->head; i < from->requests.count; i++) {
        Request *request = &from->requests.items[i];
        if (!is_later(request)) continue;
        request->caller = 0;
        to->requests.items[to->requests.count++] = *request;
        *request = (Request){0};
    }
}

static void copy_all_but_lasting(const Runner *r, const Cell *from) {
    const sfsm_chart *chart = r->chart;
    uint32_t first = r->owner->crowd ? chart->first_own_cell : FIRST_SHARED_CELL;
    for (uint32_t i = 0; i < chart->lasting_cells.count; i++) {
        uint32_t cell = chart->lasting_cells.items[i];
        if (cell < first) continue;
        sfi_copy_cells(chart, r->state.cells, from, first, cell);
        first = cell + 1;
    }
    sfi_copy_cells(chart, r->state.cells, from, first, chart->first_temporary);
}

static void give_back(Owner *owner, const Extras *extras) {
    if (extras == &sfi_no_extras) return;
    sfi_extras_close((Extras *)extras, owner->chart);
    sfi_spare_extras(owner, (Extras *)extras);
}

/* The owner's spare extras take turns with the machine's, so that rewinding in every frame allocates nothing. */
static void rewind_machine(Walk *walk, Runner *r, const sfsm_snapshot *snapshot, uint32_t later_requests) {
    const MachineState *from = &snapshot->state;
    bool needs_extras = from->extras != &sfi_no_extras || r->state.extras != &sfi_no_extras;
    Extras *extras = needs_extras ? sfi_take_extras(r->owner) : NULL;
    const Extras *ending = extras ? extras : &sfi_no_extras;
    if (needs_extras)
        sfi_need(walk, extras && sfi_copy_extras(extras, from->extras, r->chart, walk->allocator) &&
                           RESERVE(walk->allocator, extras->queue.requests, later_requests));
    TableRewind tables;
    if (prepare_tables(walk, &tables, snapshot, sfi_machine_source(r->env.call.machine))) {
        if (tables.in_place) sfi_put_tables_back(&tables);
        if (extras && !tables.in_place) sfi_visit_values(extras, use_own_table, &tables);
        if (extras && later_requests) move_later_requests(&extras->queue, &r->state.extras->queue);
        copy_all_but_lasting(r, from->cells);
        ending = sfi_replace_state(r, from->configuration, ending, from->generator);
    }
    give_back(r->owner, ending);
    sfi_end_table_rewind(&tables);
    if (!sfi_walking(walk)) return;
    const sfsm_notice notice = note_restore(r->owner, snapshot);
    if (sfi_is_observed(r, SFSM_NOTICE_RESTORE)) sfi_tell(r, notice);
}

void sfi_rewind_machine(Walk *walk, Runner *r, const sfsm_snapshot *snapshot) { rewind_machine(walk, r, snapshot, 0); }

typedef struct RewindJob {
    Job job;
    sfsm_snapshot *snapshot;
} RewindJob;

static void run_rewind(Job *job, Runner *r) {
    Walk walk;
    sfi_begin_walk(&walk, &r->owner->allocator, NULL);
    uint32_t later_requests = count_later_requests(&r->state.extras->queue);
    rewind_machine(&walk, r, ((RewindJob *)job)->snapshot, later_requests);
    /* Settling could run callbacks, so it waits for the next call unless something else was asked for. */
    if (sfi_walking(&walk))
        sfi_stop_running(r, later_requests ? STOP_FRAME : STOP_FRAME | STOP_CALL);
    else
        sfi_fail(r, walk.error.status, walk.error.message);
}

static void free_rewind(Job *job) {
    sfsm_snapshot *snapshot = ((RewindJob *)job)->snapshot;
    sfi_free(&snapshot->allocator, job, sizeof(RewindJob));
    sfsm_snapshot_free(snapshot);
}

/* The host may free the snapshot, or take another into it, before the request's turn comes. The reference allows both.
 */
sfsm_status sfi_queue_rewind(sfsm_machine *machine, const sfsm_snapshot *snapshot) {
    RewindJob *job = sfi_alloc(&snapshot->allocator, sizeof *job);
    if (!job) return sfi_refuse_call(sfi_owner_of(machine), SFSM_NO_MEMORY, "cannot restore: " OUT_OF_MEMORY);
    *job = (RewindJob){{.run = run_rewind, .free = free_rewind, .urgent = true}, (sfsm_snapshot *)(uintptr_t)snapshot};
    job->snapshot->references++;
    return sfi_submit(machine, &(Request){.verb = VERB_JOB, .job = &job->job}, NULL);
}

/* ---- A crowd ---- */

static void tell_members(sfsm_crowd *crowd, const uint32_t *positions, uint32_t count, void *notice) {
    FOR_EACH_TURN(i, position, crowd, positions, count) {
        if (!sfi_begin_member(crowd, position)) continue;
        sfi_tell(&crowd->runner, *(const sfsm_notice *)notice);
        sfi_end_member(crowd);
    }
}

void sfi_tell_crowd(sfsm_crowd *crowd, sfsm_notice notice) {
    Roster *roster = &crowd->roster;
    bool any = false;
    for (uint32_t i = 0; crowd->has_had_observers && i < roster->extras.capacity; i++) {
        const TableItem item = roster->extras.items[i];
        if (!item.value || !(((const Extras *)item.value)->lasting.observers.types >> notice.type & 1)) continue;
        sfi_mark(roster, sfi_handle_at(roster, (uint32_t)item.key)->position);
        any = true;
    }
    if (any) sfi_take_turns(crowd, tell_members, &notice);
    sfi_tell_observers(&crowd->owner.observers, NULL, notice);
}

void sfi_rewind_whole_crowd(Walk *walk, sfsm_crowd *crowd, const sfsm_snapshot *snapshot) {
    const CrowdImage *image = &snapshot->image;
    const uint64_t last_serial = crowd->roster.last_serial;
    TableRewind tables;
    if (prepare_tables(walk, &tables, snapshot, sfi_crowd_source(crowd)) &&
        sfi_rewind_crowd(crowd, image, false, &walk->error) == SFSM_OK) {
        crowd->newcomers_after = last_serial;
        crowd->newcomers_until = crowd->roster.last_serial;
        if (tables.in_place) sfi_put_tables_back(&tables);
        for (uint32_t i = 0; !tables.in_place && tables.fresh && i < image->extras.count; i++) {
            const Line *line = &crowd->roster.lines[image->extras.items[i].position];
            sfi_visit_values((Extras *)sfi_extras_of(&crowd->roster, line), use_own_table, &tables);
        }
    }
    sfi_end_table_rewind(&tables);
    if (sfi_walking(walk)) sfi_tell_crowd(crowd, note_restore(&crowd->owner, snapshot));
}

/* A snapshot's lifetime, and those of single machines. */
#include "snapshot.h"

void sfsm_snapshot_free(sfsm_snapshot *snapshot) {
    if (!snapshot) return;
    Runner *r = &snapshot->image.runner;
    const sfsm_allocator allocator = r->allocator;
    /* The chart goes last, since its end may take the allocator with it. */
    sfsm_chart *chart = sfsm_chart_keep(r->chart);
    sfi_empty_crowd_snapshot(snapshot);
    for (uint32_t i = 0; i < snapshot->sides.count; i++)
        sfi_side_free(snapshot->sides.items[i].side, chart, &allocator);
    FREE_ARRAY(&allocator, snapshot->groups);
    FREE_ARRAY(&allocator, snapshot->cells);
    FREE_ARRAY(&allocator, snapshot->positions);
    FREE_ARRAY(&allocator, snapshot->numbers);
    FREE_ARRAY(&allocator, snapshot->generators);
    FREE_ARRAY(&allocator, snapshot->sides);
    sfi_runner_free(r);
    sfi_free(&allocator, snapshot, sizeof *snapshot);
    sfsm_chart_free(chart);
}

bool sfi_reuse_snapshot(sfsm_snapshot **snapshot, const Runner *home) {
    const Runner *old = *snapshot ? &(*snapshot)->image.runner : NULL;
    if (old && old->chart == home->chart && old->allocator.resize == home->allocator.resize &&
        old->allocator.user == home->allocator.user) {
        sfi_empty_crowd_snapshot(*snapshot);
        sfi_side_clear(old->side, old->chart);
        (*snapshot)->contents = HOLDS_NOTHING;
        return true;
    }
    sfsm_snapshot_free(*snapshot);
    *snapshot = sfi_alloc_zeroed(&home->allocator, sizeof **snapshot);
    if (*snapshot && sfi_image_init(&(*snapshot)->image, home->chart, &home->allocator)) return true;
    sfsm_snapshot_free(*snapshot);
    *snapshot = NULL;
    return false;
}

/* The answer to taking a snapshot. One that was new is freed if that failed. */
static sfsm_status end_snapshot(Runner *home, sfsm_status status, sfsm_snapshot **snapshot, bool is_new) {
    if (status == SFSM_OK) return status;
    if (is_new) {
        sfsm_snapshot_free(*snapshot);
        *snapshot = NULL;
    }
    return sfi_refuse_call(home, status, "cannot take a snapshot: %s", sfi_keep_failure(status));
}

/* Refuses a snapshot that does not hold this, or is of another chart. */
static sfsm_status check_snapshot(Runner *home, const sfsm_snapshot *snapshot, Contents contents) {
    const char *fault = !snapshot || !snapshot->contents              ? "is empty"
                        : snapshot->image.runner.chart != home->chart ? "is of another chart, or from before a reload"
                        : snapshot->contents == contents              ? NULL
                        : contents == HOLDS_CROWD                     ? "is of a machine, not a crowd"
                                                                      : "is of a crowd, not a machine";
    return fault ? sfi_refuse_call(home, SFSM_INVALID, "cannot restore: the snapshot %s", fault) : SFSM_OK;
}

static sfsm_status refuse_uncopyable(Runner *r, View view) {
    sfsm_error error;
    if (sfi_check_copyable(r->chart, view, &error) == SFSM_OK) return SFSM_OK;
    return sfi_refuse_call(r, error.status, "cannot take a snapshot: %s", error.message);
}

static sfsm_status take_snapshot(Runner *r, void *user) {
    sfsm_snapshot **snapshot = (sfsm_snapshot **)user;
    sfsm_status status = refuse_uncopyable(r, sfi_runner_view(r));
    if (status != SFSM_OK) return status;
    bool is_new = !*snapshot;
    status = sfi_reuse_snapshot(snapshot, r) ? sfi_capture(&(*snapshot)->image, r, true) : SFSM_NO_MEMORY;
    if (status == SFSM_OK) (*snapshot)->contents = HOLDS_MACHINE;
    return end_snapshot(r, status, snapshot, is_new);
}

sfsm_status sfsm_take_snapshot(sfsm_machine *machine, sfsm_snapshot **snapshot) {
    sfsm_status status = machine && snapshot ? sfi_check_moment(machine, "snapshot") : SFSM_INVALID;
    return status == SFSM_OK ? sfi_with_machine(machine, take_snapshot, (void *)snapshot) : status;
}

static sfsm_status refuse_rewind(Runner *r, sfsm_status status) {
    return sfi_refuse_call(r, status, "cannot restore: %s", sfi_keep_failure(status));
}

/* The runner's spare side record takes turns with its own, so that rewinding in every frame allocates nothing. */
static sfsm_status rewind_now(Runner *r, void *user) {
    const Image *image = *(const Image **)user;
    if (!r->spare_side) r->spare_side = sfi_side_new(r->chart, &r->allocator);
    Copier copier = {.allocator = &r->allocator};
    sfsm_status status =
        r->spare_side ? sfi_copy_side(r->spare_side, image->runner.side, r->chart, &copier) : SFSM_NO_MEMORY;
    sfi_copier_free(&copier);
    if (status != SFSM_OK) return refuse_rewind(r, status);
    sfi_become(r, image, &r->spare_side);
    return SFSM_OK;
}

sfsm_status sfsm_rewind(sfsm_machine *machine, const sfsm_snapshot *snapshot) {
    if (!machine) return SFSM_INVALID;
    Runner *home = sfi_home_of(machine);
    sfsm_status status = check_snapshot(home, snapshot, HOLDS_MACHINE);
    if (status != SFSM_OK) return status;
    const Image *image = &snapshot->image;
    if (!(home->flags & RUNNER_BUSY)) return sfi_with_machine(machine, rewind_now, (void *)&image);
    /* The snapshot may be freed or used again before the request's turn comes. */
    Restore *restore = sfi_new_restore(home);
    status = restore ? sfi_capture(&restore->image, &image->runner, false) : SFSM_NO_MEMORY;
    if (status == SFSM_OK) return sfi_submit(machine, &(Request){.verb = VERB_JOB, .job = &restore->job}, NULL);
    if (restore) restore->job.free(&restore->job);
    return refuse_rewind(home, status);
}

sfsm_status sfsm_crowd_take_snapshot(sfsm_crowd *crowd, sfsm_snapshot **snapshot) {
    sfsm_status status = snapshot ? sfi_begin_crowd_call(crowd, "snapshot") : SFSM_INVALID;
    if (status != SFSM_OK) return status;
    Runner *r = &crowd->runner;
    /* Only a routine or a queue stands in the way, and a member with a queue runs by row. */
    bool needs_checking = false, is_new = !*snapshot;
    for (uint32_t i = 0; i < crowd->groups.count; i++) {
        const Group *group = crowd->groups.items[i];
        needs_checking |= group->members && (r->chart->has_routines || (group->config[0] & CONFIG_BY_ROW));
    }
    for (uint32_t position = 0; needs_checking && position < crowd->members && status == SFSM_OK; position++)
        status = refuse_uncopyable(r, sfi_view(sfi_member_at(crowd, position)));
    if (status == SFSM_OK) status = end_snapshot(r, sfi_capture_crowd(crowd, snapshot, true), snapshot, is_new);
    return sfi_end_crowd_call(crowd, status);
}

sfsm_status sfsm_crowd_rewind(sfsm_crowd *crowd, const sfsm_snapshot *snapshot) {
    sfsm_status status = crowd ? check_snapshot(&crowd->runner, snapshot, HOLDS_CROWD) : SFSM_INVALID;
    if (status == SFSM_OK) status = sfi_begin_crowd_call(crowd, "restore");
    if (status != SFSM_OK) return status;
    status = sfi_rewind_crowd(crowd, snapshot);
    return sfi_end_crowd_call(crowd, status == SFSM_OK ? status : refuse_rewind(&crowd->runner, status));
}

/* Making and freeing a crowd, and spawning. */
#include "crowd.h"

/* The crowd must be zeroed; if this fails, it must still be torn down. */
static bool crowd_init(sfsm_crowd *crowd, sfsm_chart *chart, const sfsm_allocator *allocator) {
    Runner *r = &crowd->runner;
    if (!sfi_runner_init(r, chart, allocator)) return false;
    r->flags = RUNNER_IN_CROWD;
    r->crowd = &sfi_crowd_hooks;
    r->owner = crowd;
    crowd->width = chart->first_temporary - chart->first_own_cell;
    crowd->scratch = sfi_alloc_zeroed(allocator, sfi_scratch_size(chart));
    if (!crowd->scratch || !sfi_reserve_group(crowd)) return false;
    r->config[0] = CONFIG_UNSTARTED;
    sfi_group_for(crowd, r->config);
    return true;
}

static const Kernel *kernel_named(const char *name, sfsm_error *error) {
    const Kernel *kernel;
    for (size_t i = 0; (kernel = sfi_kernel(i)) != NULL; i++)
        if (!name || strcmp(name, kernel->name) == 0) return kernel;
    sfi_error(error, SFSM_INVALID, "no kernel '%.40s' here; the choice is", name);
    for (size_t i = 0; (kernel = sfi_kernel(i)) != NULL; i++)
        sfi_error_append(error, "%s '%s'", i ? "," : "", kernel->name);
    return NULL;
}

sfsm_crowd *sfsm_crowd_new(sfsm_chart *chart, const sfsm_crowd_desc *desc, sfsm_error *error) {
    if (sfi_check_runnable(chart, error) != SFSM_OK) return NULL;
    const Kernel *kernel = kernel_named(desc ? desc->kernel : NULL, error);
    if (!kernel) return NULL;
    sfsm_allocator allocator = sfi_allocator_or(desc ? &desc->allocator : NULL, &chart->arena.allocator);
    sfsm_crowd *crowd = sfi_alloc_zeroed(&allocator, sizeof *crowd);
    if (!crowd || !crowd_init(crowd, chart, &allocator)) {
        if (crowd) sfi_crowd_destroy(crowd);
        sfi_no_memory(error);
        return NULL;
    }
    crowd->kernel = kernel;
    crowd->last_frame.kernel = kernel->name;
    sfi_no_error(error);
    return crowd;
}

/* From `first` on, its cells are left over from a member, and own no text. */
static void free_runner(Runner *r, uint32_t first) {
    if (r->env.cells) memset(r->env.cells + first, 0, (r->chart->cell_count - first) * sizeof(Cell));
    sfi_runner_free(r);
}

void sfi_crowd_destroy(sfsm_crowd *crowd) {
    Runner *r = &crowd->runner;
    const sfsm_allocator allocator = r->allocator;
    if (r->attachment.freed) r->attachment.freed(r->attachment.user, NULL);
    /* The chart goes last, since its end may take the allocator with it. */
    sfsm_chart *chart = sfsm_chart_keep(r->chart);
    sfi_free_members(crowd);
    sfi_free_groups(crowd);
    for (Side *side = crowd->spare_sides, *next; side; side = next) {
        next = side->next_spare;
        sfi_side_free(side, chart, &allocator);
    }
    FREE_ARRAY(&allocator, crowd->deferred.requests);
    FREE_ARRAY(&allocator, crowd->doomed);
    sfi_map_free(&crowd->fuel_left, &allocator);
    sfi_free(&allocator, crowd->scratch, sfi_scratch_size(chart));
    if (crowd->second.chart) free_runner(&crowd->second, FIRST_SHARED_CELL);
    free_runner(r, chart->first_time);
    sfi_free(&allocator, crowd, sizeof *crowd);
    sfsm_chart_free(chart);
}

void sfsm_crowd_free(sfsm_crowd *crowd) {
    if (!crowd) return;
    crowd->runner.flags |= RUNNER_DOOMED;
    if (!(crowd->runner.flags & RUNNER_BUSY)) sfi_crowd_destroy(crowd);
}

sfsm_machine *sfsm_spawn(sfsm_crowd *crowd, const sfsm_machine_desc *desc, sfsm_error *error) {
    static const sfsm_machine_desc defaults = {0};
    if (!crowd) {
        sfi_error(error, SFSM_INVALID, "there is no crowd");
        return NULL;
    }
    Runner *r = &crowd->runner;
    if (crowd->serving_deferred && !crowd->spawns_left) {
        sfi_error(error, SFSM_RUNAWAY, "chart '%.200s': past the budget for one call; members keep spawning members",
                  r->states->name);
        return NULL;
    }
    crowd->spawns_left -= crowd->serving_deferred;
    sfsm_machine *member = sfi_add_member(crowd, error);
    if (member) member = sfi_launch(member, desc ? desc : &defaults, member->number, error);
    if ((r->flags & (RUNNER_DOOMED | RUNNER_BUSY)) != RUNNER_DOOMED) return member;
    sfi_crowd_destroy(crowd);
    sfi_error(error, SFSM_CLOSED, "the crowd was freed while its new member started");
    return NULL;
}

const char *sfsm_crowd_message(const sfsm_crowd *crowd) {
    if (!crowd) return "there is no crowd";
    return crowd->runner.last_message ? sfi_message_text(crowd->runner.last_message) : "";
}

sfsm_chart *sfsm_crowd_chart(const sfsm_crowd *crowd) { return crowd ? crowd->runner.chart : NULL; }
sfsm_attachment *sfsm_crowd_attachment(sfsm_crowd *crowd) { return &crowd->runner.attachment; }
sfsm_crowd_stats sfsm_crowd_last_frame(const sfsm_crowd *crowd) { return crowd->last_frame; }

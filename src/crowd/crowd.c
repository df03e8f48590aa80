/* Making and freeing a crowd. */
#include "columns.h"

/* ---- Layout ---- */

static bool is_host_action(Action action) { return action.fn && !sfi_action_program(action); }

static bool calls_host(const sfsm_chart *chart) {
    bool calls = chart->functions.count != 0;
    for (const State *state = chart->states; state < chart->states + chart->state_count; state++) {
        calls |= state->routine.fn != NULL;
        for (int callback = 0; callback < DRAW; callback++)
            calls |=
                is_host_action(state->on[callback]) || (callback <= UPDATE && is_host_action(state->inner[callback]));
    }
    for (const Trigger *trigger = chart->triggers; trigger < chart->triggers + chart->trigger_count; trigger++)
        calls |= is_host_action(trigger->action) || trigger->timer.fn ||
                 (trigger->when.fn && !sfi_condition_program(trigger->when));
    return calls;
}

static bool is_numeric(Action action) {
    const Program *program = sfi_action_program(action);
    return !action.fn || (program && !program->off_column);
}

static bool state_only_computes(const State *state) {
    bool computes = !state->off_column && !state->always.count && !sfi_has_routine(state) && !state->done_event;
    for (int callback = ENTER; callback <= UPDATE; callback++)
        for (const Call *call = state->calls[callback].items; call < END_OF(state->calls[callback]); call++)
            computes &= is_numeric((Action){call->fn, call->user});
    for (uint32_t i = 0; i < state->polled.count; i++) {
        const Trigger *trigger = state->polled.items[i];
        const Program *when = sfi_condition_program(trigger->when);
        computes &= !(when && when->has_guard) && trigger->verb <= SFSM_GO && trigger->timer.kind != TIMER_EVERY &&
                    is_numeric(trigger->action);
    }
    return computes;
}

static bool only_computes(const sfsm_chart *chart) {
    for (const State *state = chart->states; state < chart->states + chart->state_count; state++)
        if (!state_only_computes(state)) return false;
    return true;
}

static size_t temporaries_size(const sfsm_chart *chart) {
    return (size_t)(chart->cell_count - chart->first_temporary) * BLOCK_ROWS * sizeof(Cell);
}

/* One allocation has the temporaries, the branches, `apart`, and the unstarted configuration with its words. */
static size_t memory_size(const sfsm_chart *chart) {
    return COLUMN_ALIGNMENT + temporaries_size(chart) + 2 * sizeof(Mask) * chart->branch_depth +
           chart->cell_count * sizeof(Cell *) + sizeof(Configuration) + chart->config_words * sizeof(uint32_t);
}

bool sfi_layout_init(Layout *layout, sfsm_chart *chart, const sfsm_allocator *allocator, bool keyed) {
    *layout = (Layout){.first_own_cell = chart->first_own_cell,
                       .key_limit = UINT64_MAX,
                       .calls_host = calls_host(chart),
                       .only_computes = only_computes(chart)};
    if (!sfi_storage_init(&layout->storage, chart, allocator, keyed)) return false;
    layout->memory = sfi_alloc_zeroed(allocator, memory_size(chart));
    if (!layout->memory) return false;
    Cell *temporaries = sfi_align_column(layout->memory);
    layout->branches = (Mask *)(void *)((char *)temporaries + temporaries_size(chart));
    layout->apart = (Cell **)(void *)(layout->branches + (size_t)2 * chart->branch_depth);
    for (uint32_t cell = chart->first_temporary; cell < chart->cell_count; cell++)
        layout->apart[cell] = temporaries + (size_t)(cell - chart->first_temporary) * BLOCK_ROWS;

    Configuration *unstarted = (Configuration *)(void *)(layout->apart + chart->cell_count);
    uint32_t *words = (uint32_t *)(void *)((char *)unstarted + sizeof *unstarted);
    words[0] = CONFIG_UNSTARTED;
    unstarted->words = words;
    layout->unstarted = sfi_cached_configuration(chart, words);
    if (!layout->unstarted) layout->unstarted = unstarted;
    return true;
}

void sfi_layout_free(Layout *layout) {
    Storage *storage = &layout->storage;
    if (!storage->chart) return;
    sfi_drop_column_plans(storage);
    sfi_free_bindings(layout);
    sfi_free(storage->allocator, layout->memory, memory_size(storage->chart));
    sfi_free(storage->allocator, layout->set_aside, (size_t)storage->width * BLOCK_ROWS * sizeof(Cell));
    sfi_storage_free(storage);
}

/* ---- The crowd ---- */

static const Kernel *kernel_named(const char *name, sfsm_error *error) {
    const Kernel *kernel;
    for (size_t i = 0; (kernel = sfi_kernel(i)) != NULL; i++)
        if (!name || strcmp(name, kernel->name) == 0) return kernel;
    sfi_error(error, SFSM_INVALID, "no kernel '%.40s' here; the choice is", name);
    for (size_t i = 0; (kernel = sfi_kernel(i)) != NULL; i++)
        sfi_error_append(error, "%s '%s'", i ? "," : "", kernel->name);
    return NULL;
}

/* The crowd must be zeroed. If this fails, it must still be destroyed. */
static bool crowd_init(sfsm_crowd *crowd, sfsm_chart *chart, const sfsm_allocator *allocator, bool keyed) {
    static AtomicCount crowds_made;
    Owner *owner = &crowd->owner;
    sfi_owner_init(owner, chart, allocator, &crowd->runner);
    owner->hooks = &sfi_crowd_hooks;
    owner->crowd = crowd;
    crowd->id = (uint64_t)atomic_count_add(&crowds_made, 1);
    crowd->budget = chart->budget;
    crowd->roster = (Roster){.owner = owner, .keyed = keyed, .first_hole = UINT32_MAX};
    if (!sfi_runner_init(&crowd->runner, owner, NULL)) return false;
    crowd->runner.flags |= RUNNER_IN_CROWD;
    return sfi_layout_init(&crowd->layout, chart, &owner->allocator, keyed);
}

sfsm_crowd *sfsm_crowd_new(sfsm_chart *chart, const sfsm_crowd_desc *desc, sfsm_error *error) {
    static const sfsm_crowd_desc defaults = {0};
    if (!desc) desc = &defaults;
    if (sfi_check_runnable(chart, error) != SFSM_OK) return NULL;
    const Kernel *kernel = kernel_named(desc->kernel, error);
    if (!kernel) return NULL;
    sfsm_allocator allocator = sfi_allocator_or(&desc->allocator, &chart->arena.allocator);
    sfsm_crowd *crowd = sfi_alloc_zeroed(&allocator, sizeof *crowd);
    if (!crowd || !crowd_init(crowd, chart, &allocator, desc->keyed)) {
        if (crowd) sfi_destroy_crowd(crowd);
        sfi_no_memory(error);
        return NULL;
    }
    crowd->seed = desc->seed;
    crowd->kernel = kernel;
    crowd->last_frame.kernel = kernel->name;
    sfi_no_error(error);
    return crowd;
}

void sfi_forget_cells(Runner *r, uint32_t first) {
    if (r->state.cells)
        memcpy(r->state.cells + first, r->chart->initial_cells + first,
               (r->chart->first_temporary - first) * sizeof(Cell));
}

void sfi_drop_second_runner(sfsm_crowd *crowd) {
    if (!crowd->second.chart) return;
    sfi_forget_cells(&crowd->second, FIRST_SHARED_CELL);
    sfi_runner_release(&crowd->second);
    crowd->second = (Runner){0};
}

void sfi_tell_freed(sfsm_crowd *crowd, uint32_t position) {
    const Line *line = &crowd->roster.lines[position];
    if (line->has_extras)
        sfi_tell_observers(&sfi_extras_of(&crowd->roster, line)->lasting.observers,
                           sfi_member_at(&crowd->roster, position), (sfsm_notice){.type = SFSM_NOTICE_FREED});
}

void sfi_destroy_crowd(sfsm_crowd *crowd) {
    Owner *owner = &crowd->owner;
    const sfsm_allocator allocator = owner->allocator;
    sfsm_chart *chart = owner->chart;
    crowd->runner.flags |= RUNNER_BUSY;
    for (uint32_t position = 0; position < crowd->roster.count; position++) sfi_tell_freed(crowd, position);
    sfi_tell_observers(&owner->observers, NULL, (sfsm_notice){.type = SFSM_NOTICE_FREED});
    if (owner->attachment.freed) owner->attachment.freed(owner->attachment.user, NULL);
    for (uint32_t position = 0; position < crowd->roster.count; position++)
        sfi_drop_extras(crowd, &crowd->roster.lines[position]);
    sfi_layout_free(&crowd->layout);
    sfi_free_roster(&crowd->roster);
    FREE_ARRAY(&crowd->owner.allocator, crowd->differences);
    sfi_queue_clear(&crowd->deferred.queue);
    FREE_ARRAY(&allocator, crowd->deferred.queue.requests);
    FREE_ARRAY(&allocator, crowd->deferred.frees);
    sfi_map_free(&crowd->deferred.fuel_left, &allocator);
    FREE_ARRAY(&allocator, crowd->changes.kept);
    FREE_ARRAY(&allocator, crowd->changes.shown);
    FREE_ARRAY(&allocator, crowd->changes.retired);
    sfi_drop_second_runner(crowd);
    sfi_forget_cells(&crowd->runner, chart->first_own_cell);
    sfi_runner_release(&crowd->runner);
    sfi_owner_release(owner);
    sfi_free(&allocator, crowd, sizeof *crowd);
    sfsm_chart_free(chart); /* last, since its end may take the allocator with it */
}

void sfsm_crowd_free(sfsm_crowd *crowd) {
    if (!crowd) return;
    crowd->runner.flags |= RUNNER_DOOMED;
    if (!sfi_is_busy(&crowd->owner)) sfi_destroy_crowd(crowd);
}

sfsm_status sfsm_crowd_observe(sfsm_crowd *crowd, sfsm_watcher observer, void *user, uint32_t types) {
    if (!crowd) return SFSM_INVALID;
    Owner *owner = &crowd->owner;
    if (!observer) return sfi_refuse_call(owner, SFSM_INVALID, "an observer needs a function");
    if (sfi_set_observer(&owner->observers, &owner->allocator, (Observer){observer, user, types & RARE_NOTICES, false}))
        return SFSM_OK;
    return sfi_refuse_call(owner, SFSM_NO_MEMORY, OUT_OF_MEMORY);
}

const char *sfsm_crowd_message(const sfsm_crowd *crowd) {
    if (!crowd) return "there is no crowd";
    return crowd->owner.last_message ? sfi_message_text(crowd->owner.last_message) : "";
}

sfsm_chart *sfsm_crowd_chart(const sfsm_crowd *crowd) { return crowd ? crowd->owner.chart : NULL; }

sfsm_machine *sfsm_crowd_running(const sfsm_crowd *crowd) {
    if (!crowd) return NULL;
    sfsm_machine *member = (crowd->owner.borrowed ? crowd->owner.borrowed : &crowd->runner)->env.call.machine;
    return sfi_is_busy(&crowd->owner) && sfsm_running(member) ? member : NULL;
}

sfsm_attachment *sfsm_crowd_attachment(sfsm_crowd *crowd) { return &crowd->owner.attachment; }
sfsm_crowd_stats sfsm_crowd_last_frame(const sfsm_crowd *crowd) {
    return crowd ? crowd->last_frame : (sfsm_crowd_stats){0};
}

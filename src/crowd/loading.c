/* Moves a member between its row and a runner. */
#include "crowd.h"

void sfi_spare_side(sfsm_crowd *crowd, Side *side) {
    if (crowd->spare_side_count > crowd->members + 2) {
        sfi_side_free(side, crowd->runner.chart, &crowd->runner.allocator);
        return;
    }
    side->next_spare = crowd->spare_sides;
    crowd->spare_sides = side;
    crowd->spare_side_count++;
}

static bool reserve_sides(sfsm_crowd *crowd, uint32_t count) {
    while (crowd->spare_side_count < count) {
        Side *side = sfi_side_new(crowd->runner.chart, &crowd->runner.allocator);
        if (!side) return false;
        sfi_spare_side(crowd, side);
    }
    return true;
}

static Side *pop_side(sfsm_crowd *crowd) {
    Side *side = crowd->spare_sides;
    crowd->spare_sides = side->next_spare;
    crowd->spare_side_count--;
    return side;
}

Side *sfi_take_side(sfsm_crowd *crowd) { return reserve_sides(crowd, 1) ? pop_side(crowd) : NULL; }

static Cell *own_cells(const Runner *r) { return r->env.cells + r->chart->first_own_cell; }

static void load(sfsm_crowd *crowd, Runner *r, sfsm_machine *member) {
    const Block *block = sfi_block_of(crowd, member->position);
    sfi_copy_row(own_cells(r), 1, block->cells + sfi_row_of(crowd, member->position), BLOCK_ROWS, crowd->width);
    for (uint32_t i = 1; i < r->chart->config_words; i++) r->config[i] = block->group->config[i];
    r->config[0] = block->group->config[0] & CONFIG_UNSTARTED;
    if (member->has_side) {
        sfi_spare_side(crowd, r->side);
        sfi_use_side(r, sfi_detach_side(member));
    }
    sfi_use_machine(r, member);
    sfi_refuel(r);
}

/* Leaves the runner with an empty side record, and returns the flags that the member's own calls for. */
static uint32_t unload(sfsm_crowd *crowd, Runner *r) {
    sfsm_machine *member = r->env.call.machine;
    Side *side = r->side;
    r->env.call.machine = NULL;
    if (!sfi_side_is_used(side, r->chart)) return 0;
    bool by_row =
        side->queue.requests.count || side->watcher || side->half_done || (side->stack.count && !sfi_is_awake(r));
    sfi_attach_side(member, side);
    sfi_use_side(r, pop_side(crowd));
    return CONFIG_HAS_SIDE | (by_row ? CONFIG_BY_ROW : 0);
}

bool sfi_load_member(sfsm_crowd *crowd, sfsm_machine *member) {
    if (UNLIKELY(!crowd->spare_blocks || !crowd->spare_sides || !crowd->spare_group) &&
        !(sfi_reserve_blocks(crowd, 1) && reserve_sides(crowd, 1) && sfi_reserve_group(crowd)))
        return false;
    crowd->loaded_position = member->position;
    load(crowd, &crowd->runner, member);
    return true;
}

Group *sfi_store_member(sfsm_crowd *crowd) {
    Runner *r = &crowd->runner;
    sfsm_machine *member = r->env.call.machine;
    uint32_t position = crowd->loaded_position, row = sfi_row_of(crowd, position);
    Block *block = sfi_block_of(crowd, position);
    bool closed = r->config[0] & CONFIG_CLOSED;
    r->config[0] |= unload(crowd, r);
    Group *group =
        closed || sfi_has_config(crowd, block->group, r->config) ? block->group : sfi_group_for(crowd, r->config);
    Cell *cells = block->cells + row;
    if (group != block->group) {
        cells = sfi_add_row(crowd, group, position);
        sfi_remove_row(crowd, block, row, NULL);
    }
    sfi_copy_row(cells, BLOCK_ROWS, own_cells(r), 1, crowd->width);
    if (closed) sfi_remove_member(crowd, member, position);
    return closed ? NULL : group;
}

static bool hook_load(Runner *home, sfsm_machine *member) { return sfi_load_member(home->owner, member); }

static sfsm_status hook_finish(Runner *home) {
    sfi_store_member(home->owner);
    return sfi_end_crowd_call(home->owner, SFSM_OK);
}

static View hook_view(const Runner *home, const sfsm_machine *member) {
    const Block *block = sfi_block_of(home->owner, member->position);
    return (View){block->group->config, member->has_side ? member->context : NULL,
                  block->cells + sfi_row_of(home->owner, member->position), BLOCK_ROWS};
}

static bool reserve_second(sfsm_crowd *crowd) {
    Runner *home = &crowd->runner, *second = &crowd->second;
    if (second->chart) return true;
    if (!sfi_runner_init(second, home->chart, &home->allocator)) {
        sfi_runner_free(second);
        *second = (Runner){0};
        return false;
    }
    second->home = home;
    second->flags = RUNNER_BUSY | RUNNER_IN_CROWD;
    return true;
}

static sfsm_status hook_borrow(Runner *home, sfsm_machine *member) {
    sfsm_crowd *crowd = home->owner;
    if (home->borrowed)
        return sfi_refuse_call(home, SFSM_BUSY,
                               "a member that is being looked into by another cannot look into a third");
    if (!reserve_second(crowd) || !reserve_sides(crowd, 2) || !RESERVE(&home->allocator, crowd->deferred.requests, 1))
        return sfi_refuse_call(home, SFSM_NO_MEMORY, OUT_OF_MEMORY);
    home->borrowed = &crowd->second;
    for (uint32_t cell = FIRST_SHARED_CELL; cell < home->chart->first_time; cell++)
        crowd->second.env.cells[cell] = home->env.cells[cell];
    load(crowd, &crowd->second, member);
    return SFSM_OK;
}

/* Rows cannot move now, so a member that needs another group asks to be stored again later. */
static void hook_give_back(Runner *home) {
    sfsm_crowd *crowd = home->owner;
    sfsm_machine *member = crowd->second.env.call.machine;
    uint32_t flags = unload(crowd, &crowd->second) | crowd->second.config[0];
    home->borrowed = NULL;
    sfi_copy_row(sfi_cells_of(crowd, member->position), BLOCK_ROWS, own_cells(&crowd->second), 1, crowd->width);
    if (flags == sfi_block_of(crowd, member->position)->group->config[0]) return;
    crowd->misfiled = true;
    sfi_enqueue(&crowd->deferred, &home->allocator, home->chart, &(Request){.verb = SFSM_STAY, .receiver = member},
                NULL);
}

static sfsm_status hook_free_member(Runner *home, sfsm_machine *member) {
    if (!(home->flags & RUNNER_BUSY)) {
        sfi_free_member(home->owner, member);
        return SFSM_OK;
    }
    if (APPEND(&home->allocator, home->owner->doomed, member)) return SFSM_QUEUED;
    return sfi_refuse_call(home, SFSM_NO_MEMORY, OUT_OF_MEMORY);
}

static Queue *hook_deferred(Runner *home) { return &home->owner->deferred; }

const CrowdHooks sfi_crowd_hooks = {hook_load,      hook_finish,      hook_view,    hook_borrow,
                                    hook_give_back, hook_free_member, hook_deferred};

/* Loads members for their turns, and files them afterwards. These are the hooks that the machine's code calls. */
#include "loading.h"

#include "columns.h"

static ALWAYS_INLINE void load(sfsm_crowd *crowd, Runner *r, uint32_t position) {
    const Line *line = &crowd->roster.lines[position];
    sfi_row_to_runner(crowd, r, line, sfi_row_at(&crowd->layout.storage, line->place));
    r->state.extras = sfi_extras_of(&crowd->roster, line);
}

/* So that the spares grow by a share at a time, as arrays do, and not whenever more members than ever before are
 * covered at once. It does no harm if this fails. */
static void add_spare_extras(sfsm_crowd *crowd) {
    Owner *owner = &crowd->owner;
    for (uint32_t more = crowd->roster.extras.count / 2;
         more > 0 && more + crowd->roster.extras.count < crowd->roster.members; more--) {
        Extras *extras = sfi_extras_new(owner->chart, &owner->allocator);
        if (!extras) return;
        sfi_spare_extras(owner, extras);
        if (!sfi_reserve_entries(extras, owner->chart, &owner->allocator, true, 1)) return;
    }
}

/* Returns whether they need the whole of each frame. */
static NO_INLINE bool store_extras(sfsm_crowd *crowd, Runner *r, Line *line, bool is_closed) {
    const Extras *extras = r->state.extras;
    r->state.extras = &sfi_no_extras;
    if (extras != &sfi_no_extras && (is_closed || !sfi_extras_are_used(extras, r->chart))) {
        sfi_extras_close((Extras *)extras, r->chart);
        sfi_spare_extras(&crowd->owner, (Extras *)extras);
        extras = &sfi_no_extras;
    }
    sfi_note_edit(&crowd->roster, (uint32_t)(line - crowd->roster.lines));
    crowd->has_had_observers |= extras->lasting.observers.types != 0;
    bool needs_whole_frame = sfi_needs_whole_frame(extras, sfi_words(r));
    if (extras->covered.count && !crowd->owner.spare_extras) add_spare_extras(crowd);
    if (extras != sfi_extras_of(&crowd->roster, line)) sfi_set_extras(&crowd->roster, line, extras);
    line->is_detailed =
        line->has_extras && ((r->flags & (RUNNER_UNSETTLED | RUNNER_DETAILED)) || extras->lasting.observers.types);
    return needs_whole_frame;
}

static ALWAYS_INLINE void store(sfsm_crowd *crowd, Runner *r, uint32_t position, bool is_closed) {
    Storage *storage = &crowd->layout.storage;
    Line *line = &crowd->roster.lines[position];
    BlockRow row = sfi_row_at(storage, line->place);
    Group *group = row.block->group;
    const Configuration *configuration = is_closed ? group->kind.configuration : sfi_configuration(r);
    bool needs_whole_frame =
        UNLIKELY(line->has_extras || r->state.extras != &sfi_no_extras) && store_extras(crowd, r, line, is_closed);
    if (configuration != group->kind.configuration || needs_whole_frame != group->kind.needs_whole_frame)
        group = sfi_next_group(storage, group, configuration, needs_whole_frame);
    sfi_runner_to_row(crowd, r, position, row, group);
}

/* ---- The crowd's own runner ---- */

static ALWAYS_INLINE bool load_member(sfsm_crowd *crowd, const sfsm_machine *member) {
    if (UNLIKELY(!sfi_reserve_stores(crowd, 1))) return false;
    sfi_note_loaded(crowd, member->position, member->number);
    load(crowd, &crowd->runner, member->position);
    return true;
}

/* Once runaways have wasted much of a call, each halves the budget of the members after it. So a cycle that all are in
 * costs two budgets and a little for each, and a member that is only busy is hardly ever touched. */
static NO_INLINE void note_runaway(sfsm_crowd *crowd) {
    enum { TOLERATED_WASTE = 50000, LEAST_BUDGET = 32 };
    crowd->wasted += crowd->budget;
    if (crowd->wasted >= TOLERATED_WASTE && crowd->budget / 2 >= LEAST_BUDGET) crowd->budget /= 2;
}

static ALWAYS_INLINE void store_member(sfsm_crowd *crowd) {
    Runner *r = &crowd->runner;
    const uint32_t position = crowd->roster.loaded;
    const bool is_closed = sfi_words(r)[0] & CONFIG_CLOSED;
    store(crowd, r, position, is_closed);
    r->env.call.machine = NULL;
    if (UNLIKELY(crowd->changes.are_kept))
        sfi_note_change(crowd, position, crowd->loaded_innermost,
                        is_closed ? SFSM_NONE : sfi_stored_innermost(crowd, position));
    if (UNLIKELY(is_closed)) sfi_remove_member(crowd, position);
}

bool sfi_begin_member(sfsm_crowd *crowd, uint32_t position) {
    Runner *r = &crowd->runner;
    sfsm_machine *member = sfi_known_member(&crowd->roster, position);
    if (!load_member(crowd, member)) return sfi_fail(r, SFSM_NO_MEMORY, OUT_OF_MEMORY), false;
    sfi_begin_turn(r, member);
    r->fuel = crowd->budget;
    return true;
}

void sfi_end_member(sfsm_crowd *crowd) {
    if (UNLIKELY(!crowd->runner.fuel)) note_runaway(crowd);
    sfi_end_turn(&crowd->runner);
    store_member(crowd);
}

static bool hook_load(Owner *owner, sfsm_machine *member) { return load_member(owner->crowd, member); }

static sfsm_status hook_finish(Owner *owner) {
    store_member(owner->crowd);
    return sfi_end_crowd_call(owner->crowd, SFSM_OK);
}

static View hook_view(const Owner *owner, const sfsm_machine *member) {
    return sfi_stored_view(owner->crowd, member->position);
}

/* ---- The second runner ---- */

static bool reserve_second(sfsm_crowd *crowd) {
    if (crowd->second.chart) return true;
    if (!sfi_runner_init(&crowd->second, &crowd->owner, NULL)) {
        sfi_drop_second_runner(crowd);
        return false;
    }
    sfi_review_bindings(crowd);
    return true;
}

static sfsm_status hook_borrow(Owner *owner, sfsm_machine *member) {
    sfsm_crowd *crowd = owner->crowd;
    Runner *second = &crowd->second;
    if (owner->borrowed)
        return sfi_refuse_call(owner, SFSM_BUSY,
                               "a member that is being looked into by another cannot look into a third");
    if (!reserve_second(crowd) || !sfi_prepare_to_move_rows(crowd))
        return sfi_refuse_call(owner, SFSM_NO_MEMORY, OUT_OF_MEMORY);
    for (uint32_t cell = FIRST_SHARED_CELL; cell < owner->chart->first_own_cell; cell++)
        second->env.cells[cell] = crowd->runner.env.cells[cell];
    crowd->second_key = member->number;
    load(crowd, second, member->position);
    second->flags = RUNNER_BUSY | RUNNER_IN_CROWD;
    owner->borrowed = second;
    return SFSM_OK;
}

static void hook_give_back(Owner *owner) {
    Runner *second = owner->borrowed;
    store(owner->crowd, second, second->env.call.machine->position, false);
    second->env.call.machine = NULL;
    owner->borrowed = NULL;
}

static Queue *hook_deferred(Owner *owner) { return &owner->crowd->deferred.queue; }

static void hook_note_edit(Owner *owner, const sfsm_machine *member) {
    sfsm_crowd *crowd = owner->crowd;
    sfi_note_edit(&crowd->roster, member->position);
    /* Its turn may be yet to come, and what the columns foresaw no longer holds. */
    crowd->roster.outcomes[member->position] &= (uint16_t)~OUTCOME_FORESEEN;
    crowd->batch.is_stale = true;
}

const CrowdHooks sfi_crowd_hooks = {hook_load,     sfi_load_late,  hook_finish,     sfi_send_to_member,
                                    hook_view,     hook_borrow,    hook_give_back,  sfi_ask_to_free,
                                    hook_deferred, sfi_read_bound, sfi_write_bound, hook_note_edit};

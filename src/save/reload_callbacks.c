/* The callbacks that a reload runs: of states that leave or arrive, and of routines that cannot go on. */
#include "reload.h"

/* Lets a covered entry's states and cells stand where the awake one's do; and, done again, puts them back. */
static void trade_places(Runner *r, uint32_t entry, uint32_t awake) {
    if (entry == awake) return;
    const sfsm_chart *chart = r->chart;
    Extras *extras = sfi_edit_extras(r);
    sfsm_id *slots = sfi_writable_slots(sfi_edit_configuration(r)),
            *covered_slots = sfi_writable_slots(sfi_covered_words(extras, chart, entry));
    Cell *cells = r->state.cells + chart->first_own_cell, *covered_cells = sfi_covered_cells(extras, chart, entry);
    for (uint32_t slot = TOP_SLOT; slot < chart->slot_count; slot++) {
        const sfsm_id state = slots[slot];
        slots[slot] = covered_slots[slot];
        covered_slots[slot] = state;
    }
    for (uint32_t i = 0; i < sfi_entry_cell_count(chart); i++) {
        const Cell cell = cells[i];
        cells[i] = covered_cells[i];
        covered_cells[i] = cell;
    }
    extras->covered.count = extras->covered.count == awake ? entry : awake;
}

/* It is left as one that is about to start again, and that the next reading takes for one that has to. */
static void stop_routine(Runner *r, uint32_t slot) {
    const State *state = &r->chart->states[sfi_state_in(r, slot)];
    Task *task = sfi_task_at(r->state.extras, sfi_awake_index(r, slot));
    if (!task || task->stage == TASK_NEW) return;
    sfi_cancel_routine(r, slot);
    task->stage = TASK_WAITING;
    r->state.cells[state->wait_cell] = r->state.cells[state->time_cell];
}

/* CALLBACK_COUNT stops its routine. */
static void tell(Runner *r, ActiveState state, Callback callback) {
    const uint32_t awake = r->state.extras->covered.count;
    trade_places(r, state.entry, awake);
    if (callback == CALLBACK_COUNT)
        stop_routine(r, state.slot);
    else
        sfi_tell_state(r, state.slot, callback);
    trade_places(r, state.entry, awake);
}

static void leave_states(Runner *r, const ReloadCall *calls, uint32_t count) {
    for (uint32_t i = count; i--;) tell(r, calls[i].state, CALLBACK_COUNT);
    for (uint32_t i = count; i--;)
        if (calls[i].kind == RELOAD_LEAVE) tell(r, calls[i].state, EXIT);
}

static void note_arrival(Runner *r, uint32_t slot) {
    sfsm_id id = sfi_state_in(r, slot);
    sfi_note_put(r, &r->chart->states[id], r->state.extras->stack.count);
    Planner *planner = r->chart->states[id].kind == FINAL ? sfi_take_planner(r) : NULL;
    if (!planner) return;
    sfi_plan_done_events(planner, sfi_words(r), id);
    sfi_run_planner(r, planner, &sfi_nil);
}

/* States that arrive in a covered entry are paused too, since they will be resumed. The last call is to settle. */
static void enter_states(Runner *r, const ReloadCall *calls, uint32_t count) {
    const uint32_t arrivals = count - 1, awake = r->state.extras->covered.count;
    if (*sfi_words(r) & CONFIG_UNSTARTED) return;
    for (uint32_t i = 0; i < arrivals; i++) tell(r, calls[i].state, ENTER);
    for (uint32_t i = arrivals; i--;)
        if (calls[i].state.entry < awake) tell(r, calls[i].state, PAUSE);
    for (uint32_t i = 0; i < arrivals; i++)
        if (calls[i].state.entry == awake) note_arrival(r, calls[i].state.slot);
    r->routines_due = r->chart->has_routines;
    r->flags |= RUNNER_UNSETTLED;
    sfi_settle(r);
}

/* Callbacks may change members' positions, so the list holds handles. No member is freed before the reload ends. */
static void make_calls(const Subject *subject, const ReloadCallList *list,
                       void (*make)(Runner *r, const ReloadCall *calls, uint32_t count)) {
    for (uint32_t first = 0, end; first < list->count; first = end) {
        const sfsm_machine *machine = list->items[first].machine;
        for (end = first; end < list->count && list->items[end].machine == machine;) end++;
        if (subject->crowd && !sfi_begin_member(subject->crowd, machine->position)) continue;
        make(subject->runner, list->items + first, end - first);
        if (subject->crowd) sfi_end_member(subject->crowd);
    }
}

void sfi_make_leaving_calls(const Reload *reload) {
    make_calls(&reload->subject, &reload->leaving_calls, leave_states);
}
void sfi_make_arriving_calls(const Reload *reload) {
    make_calls(&reload->subject, &reload->arriving_calls, enter_states);
}

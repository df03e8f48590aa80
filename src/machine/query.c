/* Reading a machine's states, stack, times and data. */
#include "engine.h"

bool sfi_view_is(View view, const sfsm_chart *chart, sfsm_id id) {
    return sfi_top_has(chart, sfi_top_entry(chart, view.words, view.extras), id);
}

size_t sfi_view_states(View view, const sfsm_chart *chart, sfsm_id *out, size_t capacity) {
    TopEntry top = sfi_top_entry(chart, view.words, view.extras);
    if (top.waiting && capacity) *out = top.waiting;
    return top.waiting ? 1 : sfi_innermost_states(chart, top.words, out, capacity);
}

static TopEntry top_of(const sfsm_machine *machine) {
    View view = sfi_view(machine);
    return sfi_top_entry(sfi_chart_of(machine), view.words, view.extras);
}

size_t sfsm_states(const sfsm_machine *machine, sfsm_id *out, size_t capacity) {
    return sfi_is_closed(machine) ? 0 : sfi_view_states(sfi_view(machine), sfi_chart_of(machine), out, capacity);
}

sfsm_id sfsm_state(const sfsm_machine *machine) {
    if (sfi_is_closed(machine)) return SFSM_NONE;
    TopEntry top = top_of(machine);
    return top.waiting ? top.waiting : sfi_first_innermost(sfi_chart_of(machine), top.words, TOP_SLOT);
}

size_t sfsm_stack(const sfsm_machine *machine, sfsm_id *out, size_t capacity) {
    if (sfi_is_closed(machine)) return 0;
    View view = sfi_view(machine);
    size_t count = view.extras->stack.count;
    for (size_t i = 0; i < count && i < capacity; i++) out[i] = view.extras->stack.items[i].state;
    if (!sfi_has_entry(view.words)) return count;
    if (count < capacity) out[count] = sfi_slots(view.words)[TOP_SLOT];
    return count + 1;
}

bool sfsm_is(const sfsm_machine *machine, sfsm_id state) {
    if (sfi_is_closed(machine)) return false;
    const sfsm_chart *chart = sfi_chart_of(machine);
    return state && state < chart->state_count + chart->tag_names.list.count &&
           sfi_top_has(chart, top_of(machine), state);
}

bool sfsm_done(const sfsm_machine *machine) {
    if (!machine || machine->position == NO_POSITION) return true;
    sfsm_id top = LIKELY(sfi_is_lone(machine)) ? sfi_top(sfi_lone_runner(machine)) : sfi_top_state(top_of(machine));
    return !top || sfi_chart_of(machine)->states[top].kind == FINAL;
}

sfsm_id sfsm_previous(const sfsm_machine *machine) {
    if (sfi_is_closed(machine)) return SFSM_NONE;
    return (sfsm_id)sfi_view_cell(sfi_view(machine), sfi_chart_of(machine), sfi_chart_of(machine)->previous_cell)
        ->number;
}

/* The machine's runner, while one of its callbacks is running. */
static const Runner *running(const sfsm_machine *machine) {
    const Runner *r = sfi_is_closed(machine) ? NULL : sfi_runner_of(machine);
    return r && (r->flags & RUNNER_BUSY) ? r : NULL;
}

const sfsm_call *sfsm_running(const sfsm_machine *machine) {
    const Runner *r = running(machine);
    return r ? &r->env.call : NULL;
}

const char *sfsm_event(const sfsm_machine *machine) {
    const Runner *r = running(machine);
    return !r ? NULL : r->event ? sfi_names_at(&r->chart->event_names, r->event) : r->event_name;
}

/* The number of the topmost entered entry that has the state, plus 1; or 0. */
static uint32_t find_entry(View view, const sfsm_chart *chart, sfsm_id state) {
    uint32_t count = view.extras->covered.count;
    if (sfi_has_state(chart, view.words, state)) return count + 1;
    while (count && !sfi_has_state(chart, sfi_covered_words(view.extras, chart, count - 1), state)) count--;
    return count;
}

static Cell *entry_cell(const sfsm_machine *machine, sfsm_id state, uint32_t cell) {
    const sfsm_chart *chart = sfi_chart_of(machine);
    const Runner *r = running(machine);
    View view = sfi_view(machine);
    uint32_t entry = find_entry(view, chart, state), awake = view.extras->covered.count + 1;
    if (!entry) return NULL;
    if (r && r->drawn_entry && (entry == awake || entry == r->drawn_entry)) entry = awake + r->drawn_entry - entry;
    if (entry == awake) return sfi_view_cell(view, chart, cell);
    return sfi_covered_cells(view.extras, chart, entry - 1) + (cell - chart->first_own_cell);
}

Cell *sfi_cell_of_state(const sfsm_machine *machine, sfsm_id state, uint32_t cell) {
    /* An action still has its state's cells after that has exited, as a string does. */
    const Runner *r = running(machine);
    if (r && !r->telling && (r->env.call.state == state || sfi_is_inside(r->chart, r->env.call.state, state)))
        return &r->state.cells[cell];
    return entry_cell(machine, state, cell);
}

double sfsm_time(const sfsm_machine *machine, sfsm_id state) {
    if (sfi_is_closed(machine)) return -1;
    const sfsm_chart *chart = sfi_chart_of(machine);
    const Runner *r = state ? NULL : running(machine);
    if (r) {
        uint32_t cell = chart->states[r->env.call.state].time_cell;
        return cell ? r->state.cells[cell].number : 0;
    }
    if (!state) state = sfsm_state(machine);
    const Cell *time =
        state && state < chart->state_count ? entry_cell(machine, state, chart->states[state].time_cell) : NULL;
    return time ? time->number : -1;
}

sfsm_value sfsm_data(const sfsm_machine *machine, sfsm_id state) {
    if (sfi_is_closed(machine)) return sfsm_nil();
    const sfsm_chart *chart = sfi_chart_of(machine);
    const Runner *r = state ? NULL : running(machine);
    if (r) return *r->env.call.data;
    if (!state) state = sfsm_state(machine);
    View view = sfi_view(machine);
    uint32_t entry = state && state < chart->state_count ? find_entry(view, chart, state) : 0;
    return entry ? *sfi_data_at(view.extras, sfi_slot_index(chart, entry - 1, chart->states[state].slot)) : sfsm_nil();
}

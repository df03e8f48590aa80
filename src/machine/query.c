/* Reading a machine's states, stack and times. */
#include "engine.h"

static const sfsm_id *active_in(View view) { return view.config + 1; }

/* The top entry, unless that is awake or there is none. */
static const Entry *sleeping_top(View view) {
    return !active_in(view)[1] && view.side && view.side->stack.count ? &LAST(view.side->stack) : NULL;
}

/* What the top entry has in the slot. One that waits has its top-level state alone. */
static sfsm_id top_state_in(View view, const sfsm_chart *chart, uint32_t slot) {
    const Entry *top = sleeping_top(view);
    if (!top) return active_in(view)[slot];
    if (top->entered) return sfi_holdings(view.side, chart, view.side->covered_count - 1)[slot].state;
    return slot == 1 ? top->state : SFSM_NONE;
}

bool sfi_view_is(View view, const sfsm_chart *chart, sfsm_id state) {
    return top_state_in(view, chart, chart->states[state].slot) == state;
}

size_t sfi_view_states(View view, const sfsm_chart *chart, sfsm_id *out, size_t capacity) {
    size_t count = 0;
    for (uint32_t slot = 1; slot < chart->slot_count; slot++) {
        sfsm_id id = top_state_in(view, chart, slot);
        /* In the middle of a change, a state that has children may have none active. */
        if (!id || (chart->states[id].width > 1 && top_state_in(view, chart, slot + 1))) continue;
        if (count < capacity) out[count] = id;
        count++;
    }
    return count;
}

size_t sfsm_states(const sfsm_machine *machine, sfsm_id *out, size_t capacity) {
    return sfsm_closed(machine) ? 0 : sfi_view_states(sfi_view(machine), sfi_home_of(machine)->chart, out, capacity);
}

sfsm_id sfsm_state(const sfsm_machine *machine) {
    sfsm_id state = SFSM_NONE;
    sfsm_states(machine, &state, 1);
    return state;
}

size_t sfsm_stack(const sfsm_machine *machine, sfsm_id *out, size_t capacity) {
    if (sfsm_closed(machine)) return 0;
    View view = sfi_view(machine);
    size_t count = view.side ? view.side->stack.count : 0;
    for (size_t i = 0; i < count && i < capacity; i++) out[i] = view.side->stack.items[i].state;
    if (!active_in(view)[1]) return count;
    if (count < capacity) out[count] = active_in(view)[1];
    return count + 1;
}

bool sfsm_is(const sfsm_machine *machine, sfsm_id state) {
    if (sfsm_closed(machine)) return false;
    const sfsm_chart *chart = sfi_home_of(machine)->chart;
    return state && state < chart->state_count && sfi_view_is(sfi_view(machine), chart, state);
}

bool sfsm_done(const sfsm_machine *machine) {
    if (sfi_is_calm(machine)) return false;
    if (!machine || machine->position == NO_POSITION) return true;
    const Runner *r = sfi_runner_of(machine);
    const sfsm_chart *chart = sfi_home_of(machine)->chart;
    sfsm_id top = r ? sfi_top(r) : top_state_in(sfi_view(machine), chart, 1);
    return !top || chart->states[top].kind == FINAL;
}

double sfsm_time(const sfsm_machine *machine, sfsm_id state) {
    if (sfsm_closed(machine)) return -1;
    const Runner *r = sfi_runner_of(machine);
    if (!state && r && (r->flags & RUNNER_BUSY)) {
        const State *running = &r->states[r->env.call.state];
        return running->kind == STEP ? 0 : r->times[running->slot].number;
    }
    const sfsm_chart *chart = sfi_home_of(machine)->chart;
    if (!state) state = sfsm_state(machine);
    if (!state || state >= chart->state_count) return -1;
    View view = sfi_view(machine);
    uint32_t slot = chart->states[state].slot;
    if (active_in(view)[slot] == state) return sfi_view_cell(view, chart, chart->first_time + slot)->number;
    for (uint32_t covered = view.side ? view.side->covered_count : 0; covered--;) {
        const Holding *held = &sfi_holdings(view.side, chart, covered)[slot];
        if (held->state == state) return held->time;
    }
    return -1;
}

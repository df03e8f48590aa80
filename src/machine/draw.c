/* Draws the entries that show, bottom first. */
#include "engine.h"

static void draw_entry(Runner *r, const uint32_t *words, uint32_t number) {
    const sfsm_chart *chart = r->chart;
    for (uint32_t slot = TOP_SLOT; slot < chart->slot_count; slot++)
        if (sfi_slots(words)[slot])
            sfi_invoke(r, sfi_call_of(chart, sfi_slots(words)[slot], DRAW),
                       sfi_data_at(r->state.extras, sfi_slot_index(chart, number, slot)));
}

/* Strings find a state's time and variables in the awake entry's cells, so a covered entry's stand there for a while.
 */
static void trade_cells(Runner *r, uint32_t number) {
    Cell *awake = r->state.cells + r->chart->first_own_cell,
         *covered = sfi_covered_cells(r->state.extras, r->chart, number);
    for (uint32_t i = 0; i < sfi_entry_cell_count(r->chart); i++) {
        Cell cell = awake[i];
        awake[i] = covered[i];
        covered[i] = cell;
    }
    r->drawn_entry = r->drawn_entry ? 0 : number + 1;
}

sfsm_status sfsm_draw(sfsm_machine *machine) {
    sfsm_status status = machine ? sfi_begin_call(machine, "draw") : SFSM_INVALID;
    if (status != SFSM_OK) return status;
    Runner *r = sfi_owner_of(machine)->runner;
    const Extras *extras = r->state.extras;
    uint32_t covered = extras->covered.count, first = covered, waiting = extras->queue.requests.count;
    for (sfsm_id above = sfi_state_in(r, TOP_SLOT); first && !r->chart->states[above].opaque;)
        above = sfi_slots(sfi_covered_words(extras, r->chart, --first))[TOP_SLOT];
    for (; first < covered; first++) {
        trade_cells(r, first);
        draw_entry(r, sfi_covered_words(extras, r->chart, first), first);
        trade_cells(r, first);
    }
    draw_entry(r, sfi_words(r), covered);
    /* How often a game draws must not change what happens in it. */
    if (r->state.extras->queue.requests.count != waiting) sfi_settle(r);
    return sfi_end_call(r, SFSM_OK);
}

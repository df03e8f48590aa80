/* Draws the entries that show, bottom first. */
#include "engine.h"

static void draw_covered(Runner *r, const Holding *held) {
    for (uint32_t slot = 1; slot < r->chart->slot_count; slot++) {
        if (!held[slot].state) continue;
        Cell time = r->times[slot];
        r->times[slot].number = held[slot].time;
        sfi_invoke(r, r->states[held[slot].state].on[DRAW], held[slot].state, &held[slot].data);
        r->times[slot] = time;
    }
}

sfsm_status sfsm_draw(sfsm_machine *machine) {
    if (!machine) return SFSM_INVALID;
    Runner *r = sfi_home_of(machine);
    sfsm_status status = sfi_begin_call(r, machine, "draw");
    if (status != SFSM_OK) return status;
    uint32_t covered = r->side->covered_count, first = covered, waiting = r->side->queue.requests.count;
    for (sfsm_id above = r->active[1]; first && !r->states[above].opaque;)
        above = sfi_holdings(r->side, r->chart, --first)[1].state;
    for (; first < covered; first++) draw_covered(r, sfi_holdings(r->side, r->chart, first));
    for (uint32_t slot = 1; slot < r->chart->slot_count; slot++)
        if (r->active[slot]) sfi_invoke(r, r->states[r->active[slot]].on[DRAW], r->active[slot], &r->held[slot].data);
    /* How often a game draws must not change what happens in it. */
    if (r->side->queue.requests.count != waiting) sfi_settle(r);
    return sfi_end_call(r, SFSM_OK);
}

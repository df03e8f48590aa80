/* Gives the members that the columns have marked the rest of their frame, a batch at a time. */
#include "unloaded_turns.h"

static NO_INLINE void take_full_turn(sfsm_crowd *crowd, uint32_t position, double dt) {
    const uint32_t outcome = crowd->roster.outcomes[position];
    /* A callback may have moved it to another tier, whose plan has the same stops but may not be made yet. */
    const ColumnPlan *plan =
        outcome == WHOLE_FRAME ? NULL : sfi_column_plan(crowd, sfi_row_of(crowd, position).block->group);
    if (!plan && outcome != WHOLE_FRAME) {
        sfi_fail(&crowd->runner, SFSM_NO_MEMORY, OUT_OF_MEMORY);
        return;
    }
    if (!sfi_begin_member(crowd, position)) return;
    if (plan) {
        FramePosition from = plan->stops[outcome % MOST_STOPS].position;
        from.blocked = outcome & OUTCOME_BLOCKED;
        sfi_finish_frame(&crowd->runner, dt, plan->frame, from);
    } else {
        sfi_run_frame(&crowd->runner, dt);
    }
    sfi_end_member(crowd);
}

static NO_INLINE bool take_loaded_turn(sfsm_crowd *crowd, uint32_t position, const Turn *turn, StopKind kind,
                                       double dt) {
    const QuickMember member = {position, sfi_row_of(crowd, position), turn->member, false};
    return kind >= STOP_QUICK ? sfi_take_quick_change(crowd, member, turn->stop, dt)
                              : sfi_take_quick_turn(crowd, member, turn->stop, kind, dt);
}

static ALWAYS_INLINE bool needs_no_row(const Turn *turn) {
    return turn->is_foreseen && turn->stop->calls && turn->stop->stays_in_row;
}

/* Returns whether the stores for another turn are still reserved, as this one's must be. */
static ALWAYS_INLINE bool take_turn(sfsm_crowd *crowd, uint32_t position, const Turn *turn, double dt) {
    Stop *stop = turn->stop;
    if (UNLIKELY(!stop)) return take_full_turn(crowd, position, dt), false;
    const Line *line = &crowd->roster.lines[position];
    if (needs_no_row(turn) && !line->is_detailed) return sfi_make_unloaded_calls(crowd, position, turn, dt);
    const BlockRow row = sfi_row_of(crowd, position);
    StopKind kind = sfi_kind_for_row(crowd, stop, row);
    if (sfi_are_extras_in_the_way(line, stop)) kind = STOP_GENERAL;
    if (stop->stays_in_row && kind >= STOP_QUICK) return sfi_change_unloaded(crowd, position, row, turn, dt);
    return take_loaded_turn(crowd, position, turn, kind, dt);
}

/* ---- Looking ahead ---- */

/* This takes a chain of pointers, so it is done for a whole batch at once, and the waits overlap. */
static ALWAYS_INLINE Turn find_turn(const sfsm_crowd *crowd, uint32_t position) {
    const Line *line = &crowd->roster.lines[position];
    const uint32_t outcome = crowd->roster.outcomes[position];
    if (UNLIKELY(outcome & OUTCOME_BLOCKED)) return (Turn){0};
    const BlockRow row = sfi_row_at(&crowd->layout.storage, line->place);
    const Group *group = row.block->group;
    return (Turn){group->stops ? &group->stops[outcome % MOST_STOPS] : NULL,
                  sfi_handle_at(&crowd->roster, line->handle), sfi_row_cells(row), outcome & OUTCOME_FORESEEN};
}

/* One link of the chain to a member's routine or covered entry at a time, for the whole batch. */
static NO_INLINE void fetch_extras(const Roster *roster, const uint32_t *positions, const Turn *turns, uint32_t count) {
    const Extras *extras[MOST_LISTED], **end = extras;
    for (uint32_t i = 0; i < count; i++) {
        const Turn *turn = &turns[i];
        const Line *line = &roster->lines[positions[i]];
        if (!line->has_extras || (turn->stop && turn->stop->stays_in_row && !line->is_detailed)) continue;
        *end = sfi_extras_of(roster, line);
        for (size_t at = 0; at < sizeof(Extras); at += COLUMN_ALIGNMENT) PREFETCH((const char *)*end + at);
        end++;
    }
    for (const Extras **each = extras; each < end; each++) {
        const Extras *own = *each;
        if (own->covered.count) {
            PREFETCH(&LAST(own->stack));
            PREFETCH(&LAST(own->covered));
            PREFETCH(&LAST(own->covered_words));
            PREFETCH(own->covered_cells.items);
        }
        if (!own->tasks.count) continue;
        PREFETCH(&LAST(own->tasks));
        PREFETCH(&LAST(own->tasks).shown.result);
    }
}

static ALWAYS_INLINE void fetch_turns(const sfsm_crowd *crowd, const Turn *turns, uint32_t count) {
    const Storage *storage = &crowd->layout.storage;
    for (const Turn *turn = turns; turn < turns + count; turn++) {
        if (!turn->stop) continue;
        PREFETCH(turn->member);
        if (needs_no_row(turn)) continue;
        sfi_fetch_cells(storage, turn->cells);
        PREFETCH(turn->stop);
    }
}

/* What a quick change will need. All of that for a whole batch would not fit in the processor's first cache. */
static ALWAYS_INLINE void fetch_change(const Storage *storage, const Stop *stop) {
    if (!stop || !stop->to) return;
    PREFETCH(stop->items);
    PREFETCH(&stop->items->is_last);
    if (stop->to->top) sfi_fetch_row(storage, stop->to->top, stop->to->members % BLOCK_ROWS);
}

void sfi_finish_members(sfsm_crowd *crowd, const uint32_t *positions, uint32_t count, void *dt_at) {
    const double dt = *(const double *)dt_at;
    Turn *turns = crowd->batch.turns;
    crowd->batch.is_stale = false;
    for (uint32_t i = 0; i < count; i++) turns[i] = find_turn(crowd, positions[i]);
    if (sfi_are_far_apart(crowd, positions, count)) {
        fetch_turns(crowd, turns, count);
        if (crowd->roster.extras.count) fetch_extras(&crowd->roster, positions, turns, count);
    }
    /* With more groups than this, their plans outgrow the cache. */
    enum { MANY_GROUPS = 200, TURNS_AHEAD = 2 };
    const uint32_t fetched_end = crowd->layout.storage.groups.count > MANY_GROUPS ? count : 0;
    bool is_reserved = false;
    FOR_EACH_TURN(i, position, crowd, positions, count) {
        if (i + TURNS_AHEAD < fetched_end) fetch_change(&crowd->layout.storage, turns[i + TURNS_AHEAD].stop);
        if (UNLIKELY(crowd->batch.is_stale)) turns[i] = find_turn(crowd, position);
        if (LIKELY(is_reserved) || sfi_reserve_stores(crowd, STORES_FOR_A_TURN))
            is_reserved = take_turn(crowd, position, &turns[i], dt);
        else
            take_full_turn(crowd, position, dt);
    }
}

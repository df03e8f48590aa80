/* Moves a member between its row and a runner. It is inline because a turn may take little more than this. */
#ifndef SFSM_CROWD_LOADING_H
#define SFSM_CROWD_LOADING_H

#include "../machine/quick.h"
#include "crowd.h"

/* All but its extras. The runner's cells are the member's own until it is stored, and its row means nothing. */
static ALWAYS_INLINE void sfi_row_to_runner(const sfsm_crowd *crowd, Runner *r, const Line *line, BlockRow row) {
    sfi_copy_columns(&crowd->layout.storage, row.block->group->used_count, r->env.cells + crowd->layout.first_own_cell,
                     1, sfi_row_cells(row), BLOCK_ROWS);
    r->state.configuration = row.block->group->kind.configuration;
    r->state.generator = line->generator;
}

static ALWAYS_INLINE void sfi_runner_to_row(sfsm_crowd *crowd, const Runner *r, uint32_t position, BlockRow row,
                                            Group *group) {
    Storage *storage = &crowd->layout.storage;
    const Cell *cells = r->env.cells + crowd->layout.first_own_cell;
    crowd->roster.lines[position].generator = r->state.generator;
    if (group == row.block->group)
        sfi_copy_columns(storage, group->used_count, sfi_row_cells(row), BLOCK_ROWS, cells, 1);
    else
        sfi_move_row_with(storage, crowd->roster.lines, row, group, cells, 1);
}

/* Makes it the crowd's loaded member, whose row is then loaded. */
static ALWAYS_INLINE void sfi_note_loaded(sfsm_crowd *crowd, uint32_t position, uint32_t key) {
    crowd->roster.loaded = position;
    crowd->loaded_key = key;
    if (UNLIKELY(crowd->changes.are_kept)) crowd->loaded_innermost = sfi_stored_innermost(crowd, position);
}

/* Unless they are detailed, this does not wait for their memory. */
static ALWAYS_INLINE void sfi_give_own_extras(sfsm_crowd *crowd, const Line *line) {
    Runner *r = &crowd->runner;
    if (LIKELY(!line->has_extras)) return;
    r->state.extras = sfi_extras_of(&crowd->roster, line);
    r->flags |= RUNNER_STACKED;
    if (line->is_detailed) sfi_review_flags(r);
}

/* A member whose group is at rest, and whose store has been reserved. */
typedef struct QuickMember {
    uint32_t position;
    BlockRow row;
    sfsm_machine *handle;
    bool only_computes; /* in this turn, which then need not wait for the handle's memory */
} QuickMember;

/* In place of sfi_begin_member. */
static ALWAYS_INLINE void sfi_begin_quick_member(sfsm_crowd *crowd, QuickMember member) {
    Runner *r = &crowd->runner;
    const uint32_t *row_key = crowd->roster.keyed ? &member.row.block->keys[member.row.index] : &member.position;
    sfi_note_loaded(crowd, member.position, member.only_computes ? *row_key : member.handle->number);
    sfi_row_to_runner(crowd, r, &crowd->roster.lines[member.position], member.row);
    sfi_begin_quick_turn(r, member.handle, member.only_computes ? NULL : member.handle->context);
    sfi_give_own_extras(crowd, &crowd->roster.lines[member.position]);
    r->fuel = crowd->budget;
    crowd->rows_moved = false;
}

/* Calls sfi_end_member if a callback has asked for more than the quick way can do, and returns whether it had. */
static ALWAYS_INLINE bool sfi_end_if_touched(sfsm_crowd *crowd) {
    if (LIKELY(sfi_is_untouched(&crowd->runner) && !crowd->rows_moved)) return false;
    sfi_end_member(crowd);
    return true;
}

/* Otherwise this ends the turn. The member is now in the group `to`, or with NULL has stayed in its own. */
static ALWAYS_INLINE void sfi_store_quick_member(sfsm_crowd *crowd, QuickMember member, Group *to) {
    Runner *r = &crowd->runner;
    r->env.call.machine = NULL;
    if (UNLIKELY(r->state.extras != &sfi_no_extras)) {
        r->state.extras = &sfi_no_extras;
        sfi_note_edit(&crowd->roster, member.position); /* a frame's number, or a routine's wait */
    }
    sfi_runner_to_row(crowd, r, member.position, member.row, to ? to : member.row.block->group);
    if (to && UNLIKELY(crowd->changes.are_kept))
        sfi_note_change(crowd, member.position, crowd->loaded_innermost, to->innermost);
}

#endif

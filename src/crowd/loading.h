/* Moves a member between its row and a runner. It is inline because a turn may take little more than this. */
#ifndef SFSM_CROWD_LOADING_H
#define SFSM_CROWD_LOADING_H

#include "crowd.h"

/* All but its extras. The runner's cells are the member's own until it is stored, and its row means nothing. */
static ALWAYS_INLINE void sfi_row_to_runner(const sfsm_crowd *crowd, Runner *r, const Line *line, BlockRow row) {
    sfi_copy_columns(&crowd->layout.storage, row.block->group->state_columns,
                     r->env.cells + crowd->layout.first_own_cell, 1, sfi_row_cells(row), BLOCK_ROWS);
    r->state.configuration = row.block->group->kind.configuration;
    r->state.generator = line->generator;
}

static ALWAYS_INLINE void sfi_runner_to_row(sfsm_crowd *crowd, const Runner *r, uint32_t position, BlockRow row,
                                            Group *group, uint32_t key) {
    Storage *storage = &crowd->layout.storage;
    crowd->roster.lines[position].generator = r->state.generator;
    Cell *cells = sfi_move_row(storage, crowd->roster.lines, row, group, position, key, false);
    sfi_copy_columns(storage, group->state_columns, cells, BLOCK_ROWS, r->env.cells + crowd->layout.first_own_cell, 1);
}

/* Makes it the crowd's loaded member, whose row is then loaded. */
static ALWAYS_INLINE void sfi_note_loaded(sfsm_crowd *crowd, uint32_t position, const sfsm_machine *member) {
    crowd->roster.loaded = position;
    crowd->loaded_key = member->number;
    if (UNLIKELY(crowd->changes.are_kept)) crowd->loaded_innermost = sfi_stored_innermost(crowd, position);
}

#endif

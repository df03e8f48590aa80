/* Adds rows to groups, removes them, and moves them. It is inline because a change may take little more than this. */
#ifndef SFSM_CROWD_MOVES_H
#define SFSM_CROWD_MOVES_H

#include "rows.h"

static ALWAYS_INLINE BlockRow sfi_append_row(Storage *storage, Group *group) {
    if (UNLIKELY(group->members++ % BLOCK_ROWS == 0)) sfi_stack_block(storage, group);
    return (BlockRow){group->top, group->top->rows++};
}

static ALWAYS_INLINE BlockRow sfi_take_last_row(Group *group) {
    group->members--;
    return (BlockRow){group->top, --group->top->rows};
}

/* Once that row's cells have been copied. */
static ALWAYS_INLINE void sfi_drop_empty_block(Storage *storage, Group *group) {
    if (UNLIKELY(group->members % BLOCK_ROWS == 0)) sfi_unstack_block(storage, group);
}

/* Tells the row and the member of each other. */
static ALWAYS_INLINE void sfi_seat_member(Line *lines, BlockRow row, uint32_t position) {
    row.block->positions[row.index] = position;
    lines[position].place = row.block->first_place + row.index;
}

/* Gives `to` the member that `from` has. */
static ALWAYS_INLINE void sfi_hand_over_row(const Storage *storage, Line *lines, BlockRow to, BlockRow from) {
    if (storage->keyed) to.block->keys[to.index] = from.block->keys[from.index];
    sfi_seat_member(lines, to, from.block->positions[from.index]);
}

/* Gives the member a row at the end of the group, whose cells the caller fills. */
static inline BlockRow sfi_add_row(Storage *storage, Line *lines, Group *group, uint32_t position, uint32_t key) {
    const BlockRow row = sfi_append_row(storage, group);
    if (storage->keyed) row.block->keys[row.index] = key;
    sfi_seat_member(lines, row, position);
    return row;
}

/* The group's last row takes its place. */
static inline void sfi_remove_row(Storage *storage, Line *lines, BlockRow row) {
    Group *group = row.block->group;
    const BlockRow last = sfi_take_last_row(group);
    sfi_copy_columns(storage, group->used_count, sfi_row_cells(row), BLOCK_ROWS, sfi_row_cells(last), BLOCK_ROWS);
    sfi_hand_over_row(storage, lines, row, last);
    sfi_drop_empty_block(storage, group);
}

/* Moves a row to another group, for which a block must be reserved, and returns its new cells. Those get `values`: the
 * row's own, or a runner's with a stride of 1. */
static ALWAYS_INLINE Cell *sfi_move_row_with(Storage *storage, Line *lines, BlockRow row, Group *to, const Cell *values,
                                             size_t stride) {
    Group *from = row.block->group;
    const BlockRow added = sfi_append_row(storage, to), last = sfi_take_last_row(from);
    const uint32_t position = row.block->positions[row.index];
    if (storage->keyed) added.block->keys[added.index] = row.block->keys[row.index];
    /* In this order, it does no harm if the row is the last itself. */
    sfi_hand_over_row(storage, lines, row, last);
    sfi_seat_member(lines, added, position);

    const size_t *next = storage->used_offsets;
    const size_t *end = next + (from->used_count > to->used_count ? from->used_count : to->used_count);
    Cell *heir = sfi_row_cells(added), *gap = sfi_row_cells(row), *filler = sfi_row_cells(last);
    HIDE_VALUE(heir);
    HIDE_VALUE(gap);
    HIDE_VALUE(filler);
    do {
        const size_t offset = *next;
        *sfi_cell_at(heir, BLOCK_ROWS, offset) = *sfi_cell_at(stride == 1 ? values : gap, stride, offset);
        *sfi_cell_at(gap, BLOCK_ROWS, offset) = *sfi_cell_at(filler, BLOCK_ROWS, offset);
    } while (++next < end);
    sfi_drop_empty_block(storage, from);
    return heir;
}

/* Likewise with its own values, to a group that may be its own. */
static ALWAYS_INLINE Cell *sfi_move_row(Storage *storage, Line *lines, BlockRow row, Group *to) {
    Cell *cells = sfi_row_cells(row);
    return to == row.block->group ? cells : sfi_move_row_with(storage, lines, row, to, cells, BLOCK_ROWS);
}

#endif

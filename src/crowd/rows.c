#include "rows.h"

static ALWAYS_INLINE BlockRow add_row(Storage *storage, Group *group) {
    if (UNLIKELY(group->members++ % BLOCK_ROWS == 0)) sfi_stack_block(storage, group);
    return (BlockRow){group->top, group->top->rows++};
}

static ALWAYS_INLINE BlockRow take_last_row(Group *group) {
    group->members--;
    return (BlockRow){group->top, --group->top->rows};
}

/* Gives `to` the member that `from` has. */
static ALWAYS_INLINE void move_member(const Storage *storage, Line *lines, BlockRow to, BlockRow from) {
    const uint32_t position = from.block->positions[from.index];
    if (storage->keyed) to.block->keys[to.index] = from.block->keys[from.index];
    to.block->positions[to.index] = position;
    lines[position].place = to.block->first_place + to.index;
}

/* Once the last row's cells have filled the gap. */
static ALWAYS_INLINE void close_gap(Storage *storage, Line *lines, BlockRow gap, BlockRow last) {
    if (sfi_row_cells(gap) != sfi_row_cells(last)) move_member(storage, lines, gap, last);
    if (UNLIKELY(!last.index)) sfi_unstack_block(storage, last.block->group);
}

BlockRow sfi_add_row(Storage *storage, Line *lines, Group *group, uint32_t position, uint32_t key) {
    const BlockRow row = add_row(storage, group);
    row.block->positions[row.index] = position;
    if (storage->keyed) row.block->keys[row.index] = key;
    lines[position].place = row.block->first_place + row.index;
    return row;
}

void sfi_remove_row(Storage *storage, Line *lines, BlockRow row) {
    const BlockRow last = take_last_row(row.block->group);
    sfi_copy_columns(storage, row.block->group->used_count, sfi_row_cells(row), BLOCK_ROWS, sfi_row_cells(last),
                     BLOCK_ROWS);
    close_gap(storage, lines, row, last);
}

static ALWAYS_INLINE Cell *move_row(Storage *storage, Line *lines, BlockRow row, Group *to, const Cell *values,
                                    size_t stride) {
    Group *from = row.block->group;
    const BlockRow added = add_row(storage, to);
    move_member(storage, lines, added, row);
    const BlockRow last = take_last_row(from);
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
    close_gap(storage, lines, row, last);
    return heir;
}

Cell *sfi_move_row(Storage *storage, Line *lines, BlockRow row, Group *to) {
    return to == row.block->group ? sfi_row_cells(row) : move_row(storage, lines, row, to, NULL, BLOCK_ROWS);
}

void sfi_move_row_with(Storage *storage, Line *lines, BlockRow row, Group *to, const Cell *cells) {
    move_row(storage, lines, row, to, cells, 1);
}

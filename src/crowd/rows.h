/* Finding, copying and fetching the rows of a storage. It is inline, since a turn may take little more. */
#ifndef SFSM_CROWD_ROWS_H
#define SFSM_CROWD_ROWS_H

#include "storage.h"

typedef struct BlockRow {
    Block *block;
    uint32_t index;
} BlockRow;

static inline BlockRow sfi_row_at(const Storage *storage, uint32_t place) {
    return (BlockRow){storage->blocks.items[place / BLOCK_ROWS].block, place % BLOCK_ROWS};
}

static inline Cell *sfi_row_cells(BlockRow row) { return row.block->cells + row.index; }

/* The cell for one of the used columns. A stride is BLOCK_ROWS for a row, and 1 for a runner's cells. */
static ALWAYS_INLINE Cell *sfi_cell_at(const Cell *cells, size_t stride, size_t offset) {
    return (Cell *)(void *)((char *)cells + offset / (BLOCK_ROWS / stride));
}

/* Copies the first `count` of the used columns. */
static ALWAYS_INLINE void sfi_copy_columns(const Storage *storage, size_t count, Cell *to, size_t to_stride,
                                           const Cell *from, size_t from_stride) {
    const size_t *offset = storage->used_offsets, *end = offset + count;
    HIDE_VALUE(to);
    HIDE_VALUE(from);
    do *sfi_cell_at(to, to_stride, *offset) = *sfi_cell_at(from, from_stride, *offset);
    while (++offset < end);
}

static ALWAYS_INLINE void sfi_copy_row(const Storage *storage, Cell *to, size_t to_stride, const Cell *from,
                                       size_t from_stride) {
    sfi_copy_columns(storage, storage->used_count, to, to_stride, from, from_stride);
}

static ALWAYS_INLINE void sfi_fetch_cells(const Storage *storage, const Cell *cells) {
    size_t count = storage->most_used_count;
    HIDE_VALUE(cells);
    do PREFETCH(sfi_cell_at(cells, BLOCK_ROWS, storage->used_offsets[count - 1]));
    while (--count);
}

/* With the head of its block, for which it does not wait. */
static ALWAYS_INLINE void sfi_fetch_row(const Storage *storage, Block *block, uint32_t index) {
    PREFETCH(block);
    sfi_fetch_cells(storage, sfi_cells_of_block(storage, block) + index);
}

#endif

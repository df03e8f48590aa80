/* A snapshot: a machine or a crowd as it is in memory, with its own copies of the plain data that it holds. */
#ifndef SFSM_SAVE_SNAPSHOT_H
#define SFSM_SAVE_SNAPSHOT_H

#include "../crowd/crowd.h"
#include "save.h"

typedef enum Contents { HOLDS_NOTHING, HOLDS_MACHINE, HOLDS_CROWD } Contents;

typedef struct MemberSide {
    uint32_t position;
    Side *side;
} MemberSide;

struct sfsm_snapshot {
    Image image; /* a machine, or just a crowd's shared variables */
    Contents contents;

    /* For each group, even an empty one: how many members it has, then its configuration. */
    ARRAY(uint32_t) groups;
    /* By group, and then by block from the bottom. A block's columns are as long as it has rows. */
    ARRAY(Cell) cells;
    ARRAY(uint32_t) positions;
    /* By position. */
    ARRAY(uint32_t) numbers;
    ARRAY(uint64_t) generators;
    /* Those from `side_count` on are empty, and wait to be used again. */
    ARRAY(MemberSide) sides;
    uint32_t side_count, last_number;
};

/* ---- snapshot.c ---- */

/* Makes `*snapshot` an empty one that suits the runner. False if memory ran out. */
bool sfi_reuse_snapshot(sfsm_snapshot **snapshot, const Runner *home);

/* ---- crowd_snapshot.c and crowd_rewind.c ---- */

/* Both take a crowd whose positions have no holes, inside a call. A rewind that fails changes nothing. */
sfsm_status sfi_capture_crowd(sfsm_crowd *crowd, sfsm_snapshot **snapshot, bool opens_hosts);
sfsm_status sfi_rewind_crowd(sfsm_crowd *crowd, const sfsm_snapshot *snapshot);
/* Releases the texts and the held values, and keeps the memory. */
void sfi_empty_crowd_snapshot(sfsm_snapshot *snapshot);
/* Takes, or releases, a reference to each text in a block's columns, which are `stride` apart. */
void sfi_count_texts(const sfsm_chart *chart, const Cell *cells, uint32_t rows, uint32_t stride, bool takes);

static inline uint32_t sfi_rows_from(uint32_t first, uint32_t members) {
    return members - first < BLOCK_ROWS ? members - first : BLOCK_ROWS;
}

static inline void sfi_copy_columns(Cell *to, size_t to_stride, const Cell *from, size_t from_stride, uint32_t rows,
                                    uint32_t width) {
    if (rows == BLOCK_ROWS)
        memcpy(to, from, sizeof(Cell) * BLOCK_ROWS * width);
    else
        for (uint32_t i = 0; i < width; i++) memcpy(to + i * to_stride, from + i * from_stride, sizeof(Cell) * rows);
}

#endif

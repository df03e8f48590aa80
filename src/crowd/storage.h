/* Where members' cells are kept.
 *
 * A *group* has the members whose frames are alike. Its *blocks* hold a row for each of them, stored as a column for
 * each cell. Rows are in no order. A row's *place* is its block's id * BLOCK_ROWS plus its index there. */
#ifndef SFSM_CROWD_STORAGE_H
#define SFSM_CROWD_STORAGE_H

#include "../wide/wide.h"
#include "roster.h"

typedef struct Group Group;

typedef struct Block {
    Cell *cells;         /* a column for each of a machine's own cells */
    struct Block *below; /* in its group, or among the spares */
    Group *group;
    uint32_t first_place, rows;
    uint32_t *keys; /* in a keyed crowd: each row's index in bound arrays */
    uint32_t positions[BLOCK_ROWS];
} Block;

/* What the members of a group have in common. */
typedef struct GroupKind {
    const Configuration *configuration;
    uint8_t tier;
    bool needs_whole_frame; /* for their extras' sake */
} GroupKind;

/* The whole of a frame that only waits for one fixed timer, as those of an animation do. */
typedef struct Wait {
    double limit;    /* the time at which a row stops */
    uint32_t offset; /* of the times among a block's cells */
    bool is_all;     /* false for any other frame, and until there is a plan */
} Wait;

struct Group {
    GroupKind kind;
    Block *top; /* the only one of its blocks that may not be full */
    uint32_t members;
    uint32_t used_count; /* how many of the storage's used columns its rows need */
    /* Copies from its plan. A chart of many states has more plans than the processor's cache holds. */
    Wait wait;
    struct Stop *stops;
    bool is_started;
    bool is_at_rest;         /* its members need no settling before an event or a frame */
    bool runs_by_column;     /* its frames begin there, and not in its members' turns */
    sfsm_id innermost;       /* the first in its configuration */
    struct ColumnPlan *plan; /* made on first need: see columns.h */
    Group *last_left_for;    /* by one of its members; the next is likely to go the same way. It may be NULL */
    uint64_t hash;
    Group *same_hash;
};

typedef union BlockId {
    Block *block;
    uint32_t next_free; /* an id plus 1 */
} BlockId;

typedef struct Storage {
    sfsm_chart *chart;
    const sfsm_allocator *allocator;
    bool keyed;
    uint32_t width;         /* columns in a block */
    uint32_t state_columns; /* the first of those, which states share for their times, timers and numeric variables */
    /* The columns that rows use, which are all but those of bound variables. The states' are listed last, and a group
     * leaves out those that it does not need, so that a state's variables take no time while it is not active.
     * Every machine has a cell for `previous`, so no row is without a column. */
    size_t *used_offsets; /* of each from the first, in bytes */
    uint32_t used_count;
    uint32_t most_used_count; /* of any group */

    ARRAY(Group *) groups;
    ARRAY(Group *) due; /* working memory for a frame, with room for all of them */
    Table groups_by_hash;
    ARRAY(BlockId) blocks;
    uint32_t free_block_id; /* plus 1 */

    /* Set aside before a member runs, so that storing it cannot fail. */
    Block *spare_blocks;
    Group *spare_groups; /* linked by `same_hash` */
    uint32_t spare_block_count, spare_group_count;
} Storage;

/* False if memory ran out; it must be freed even so. */
bool sfi_storage_init(Storage *storage, sfsm_chart *chart, const sfsm_allocator *allocator, bool keyed);
/* Lists the used columns again. `apart` has an item for each column, which is not NULL for one that is left out. With
 * no `apart`, none is. */
void sfi_use_columns(Storage *storage, Cell *const *apart);
/* Releases the texts in its rows too. Its groups' plans must be gone. */
void sfi_storage_free(Storage *storage);
/* Removes every row, and keeps the memory. */
void sfi_storage_clear(Storage *storage);
/* Makes the groups and the blocks that a copy of `from` needs, counting the blocks that clearing will give back. */
bool sfi_reserve_copy(Storage *to, const Storage *from);
/* Fills a storage that is clear. Each row has the same place in both. */
void sfi_copy_storage(Storage *to, const Storage *from);

bool sfi_reserve_blocks(Storage *storage, uint32_t count);
bool sfi_reserve_groups(Storage *storage, uint32_t count);

/* Makes sure that so many rows can be added, to any groups, even new ones. */
static inline bool sfi_reserve_rows(Storage *storage, uint32_t count) {
    return LIKELY(storage->spare_block_count >= count && storage->spare_group_count >= count) ||
           (sfi_reserve_blocks(storage, count) && sfi_reserve_groups(storage, count));
}

/* A new group must have been reserved. A configuration that is not in the chart's cache is copied. */
Group *sfi_group_for(Storage *storage, GroupKind kind);
/* The same, for a member that leaves `from` and stays in its tier. */
static ALWAYS_INLINE Group *sfi_next_group(Storage *storage, Group *from, const Configuration *configuration,
                                           bool needs_whole_frame) {
    const Group *last = from->last_left_for;
    if (!last || last->kind.configuration != configuration || last->kind.needs_whole_frame != needs_whole_frame)
        from->last_left_for = sfi_group_for(storage, (GroupKind){configuration, from->kind.tier, needs_whole_frame});
    return from->last_left_for;
}

/* Frees the groups that have no members. No group may have a plan, since plans lead to other groups. */
void sfi_free_empty_groups(Storage *storage);
/* Takes a reserved block for a group whose own are full, and gives back one that is empty. */
void sfi_stack_block(Storage *storage, Group *group);
void sfi_unstack_block(Storage *storage, Group *group);
/* Takes, or gives up, a reference to each text in some rows. */
void sfi_count_texts(const sfsm_chart *chart, const Cell *first_row, uint32_t rows, bool takes);

#define FOR_EACH_BLOCK(block, storage)                                                                                 \
    for (uint32_t group_ = 0; group_ < (storage)->groups.count; group_++)                                              \
        for (Block *block = (storage)->groups.items[group_]->top; block; (block) = (block)->below)

static inline Cell *sfi_align_column(void *memory) {
    return (Cell *)((char *)memory + (0 - (uintptr_t)memory) % COLUMN_ALIGNMENT);
}

static inline size_t sfi_keys_size(const Storage *storage) {
    return storage->keyed ? BLOCK_ROWS * sizeof(uint32_t) : 0;
}

/* The same as its `cells`, with no wait for the block's head. */
static inline Cell *sfi_cells_of_block(const Storage *storage, Block *block) {
    return sfi_align_column((char *)(block + 1) + sfi_keys_size(storage));
}

#endif

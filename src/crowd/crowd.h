/* How a crowd stores its members. It knows no rule: it asks the engine, and may remember the answer.
 *
 * A member has a handle, which never moves; a position, which gives the spawn order; and a row of cells in a block of
 * the group that shares its configuration. Closing a member leaves a hole among the positions until they are packed. */
#ifndef SFSM_CROWD_CROWD_H
#define SFSM_CROWD_CROWD_H

#include "../base/copy.h"
#include "../machine/engine.h"
#include "../wide/wide.h"

/* Flags of a configuration, by which members are grouped too. */
enum {
    CONFIG_HAS_SIDE = 4,
    CONFIG_BY_ROW = 8 /* what is in the side record needs the ordinary frame */
};

typedef struct Group Group;

enum { OUTCOME_BITS = 14, MAX_CHECKS = 1 << (OUTCOME_BITS - 1) };

typedef struct Block {
    Cell *cells;         /* a column for each of a machine's own cells */
    struct Block *below; /* in its group, or among the spares */
    Group *group;
    uint32_t id, rows;
    Mask marked; /* the rows that the call under way has yet to hand to the engine */
    /* Of marked rows, in a frame: whether an earlier trigger blocks theirs, and each bit of their outcome's number. */
    Mask blocked, outcomes[OUTCOME_BITS];
    uint32_t positions[BLOCK_ROWS];
} Block;

/* What the engine did with one member, when that depended on nothing but its group. */
typedef struct Shortcut {
    enum { SHORTCUT_UNTRIED, SHORTCUT_KNOWN, SHORTCUT_NONE } state;
    Group *to;
    Recording recording;
} Shortcut;

/* A place where the columns leave off, and the engine goes on. */
typedef struct Outcome {
    Handover handover;
    Shortcut shortcut;
} Outcome;

/* A polled trigger, with the engine's verdicts on it for one configuration. Pairs are for false and for true. */
typedef struct Check {
    const Program *after, *when;
    uint32_t slot;
    bool blockable; /* it is passed over once an earlier one of its state is already there */
    Verdict verdicts[2];
    uint32_t outcomes[2];
} Check;

/* A group's frame, as far as columns can run it. */
typedef struct Plan {
    bool ready, by_row;
    bool blocks;           /* some check can be already there */
    bool needs_handles;    /* some outcome has taken more than moving a row */
    uint32_t outcome_bits; /* enough to number the outcomes */
    ARRAY(uint32_t) times; /* cells */
    ARRAY(const Program *) updates;
    ARRAY(Check) checks;
    ARRAY(Outcome) outcomes;
    ARRAY(uint32_t) columns; /* those that a frame uses, in order of first use */
} Plan;

struct Group {
    Block *top; /* the only one of its blocks that may not be full */
    uint32_t members, hash;
    bool ran_by_column; /* in the last frame */
    Plan plan;
    uint32_t config[];
};

enum { PAGE_HANDLES = 256, HOLE_RANGE = 1024 };
#define HOLE UINT32_MAX

typedef struct Page {
    uint64_t number;
    HandleHeader header;
    sfsm_machine handles[PAGE_HANDLES];
} Page;

typedef union BlockSlot {
    Block *block;
    uint32_t next_free; /* an id plus 1 */
} BlockSlot;

struct sfsm_crowd {
    Runner runner, second;
    uint32_t loaded_position, borrowed_position;
    uint32_t width; /* cells in a row */

    ARRAY(Page *) pages;
    sfsm_machine *free_handles; /* linked by their contexts */
    /* By position: page * PAGE_HANDLES + index, or HOLE; and block id * BLOCK_ROWS + row, or a hole's old number. */
    ARRAY(uint32_t) handles, places;
    ARRAY(uint32_t) holes_in_range;
    uint32_t members, first_hole, last_number;
    uint32_t turnover; /* of the last restore */
    size_t searched;   /* among holes, since the positions were packed */

    ARRAY(Group *) groups; /* the first is for members that have not started */
    Group **group_table;
    uint32_t group_table_size;
    ARRAY(BlockSlot) blocks;
    uint32_t free_block_id; /* plus 1 */

    /* Set aside before a member runs, so that storing it cannot fail. */
    Block *spare_blocks;
    Side *spare_sides;
    Group *spare_group;
    uint32_t spare_block_count, spare_side_count;

    Queue deferred;
    ARRAY(sfsm_machine *) doomed;
    AddressMap fuel_left; /* by receiver, while deferred requests are served */
    uint32_t spawns_left; /* likewise */
    bool serving_deferred;
    bool misfiled; /* a member's side record changed while it could not be moved */

    const Kernel *kernel;
    void *scratch; /* the kernel's temporaries and masks */
    sfsm_crowd_stats last_frame;
};

static inline sfsm_machine *sfi_member_at(const sfsm_crowd *crowd, uint32_t position) {
    uint32_t handle = crowd->handles.items[position];
    return handle == HOLE ? NULL : &crowd->pages.items[handle / PAGE_HANDLES]->handles[handle % PAGE_HANDLES];
}

static inline Block *sfi_block_of(const sfsm_crowd *crowd, uint32_t position) {
    return crowd->blocks.items[crowd->places.items[position] / BLOCK_ROWS].block;
}

static inline uint32_t sfi_row_of(const sfsm_crowd *crowd, uint32_t position) {
    return crowd->places.items[position] % BLOCK_ROWS;
}

static inline Cell *sfi_cells_of(const sfsm_crowd *crowd, uint32_t position) {
    return sfi_block_of(crowd, position)->cells + sfi_row_of(crowd, position);
}

/* Fetching ahead only costs time while the cells fit in a processor's second cache. */
static inline bool sfi_outgrows_cache(const sfsm_crowd *crowd) {
    enum { CACHED_BYTES = 1 << 19 };
    return (size_t)crowd->members * crowd->width * sizeof(Cell) > CACHED_BYTES;
}

static inline Cell *sfi_align_column(void *memory) {
    return (Cell *)((char *)memory + (COLUMN_ALIGNMENT - (uintptr_t)memory % COLUMN_ALIGNMENT) % COLUMN_ALIGNMENT);
}

static inline void sfi_copy_row(Cell *to, size_t to_stride, const Cell *from, size_t from_stride, uint32_t width) {
    for (size_t i = 0; i < width; i++) to[i * to_stride] = from[i * from_stride];
}

/* Word by word, since the engine has just written them so, and a wider read would wait for that. */
static inline bool sfi_has_config(const sfsm_crowd *crowd, const Group *group, const uint32_t *config) {
    for (uint32_t i = 0; i < crowd->runner.chart->config_words; i++)
        if (group->config[i] != config[i]) return false;
    return true;
}

/* ---- groups.c ---- */

bool sfi_reserve_blocks(sfsm_crowd *crowd, uint32_t count);
bool sfi_reserve_group(sfsm_crowd *crowd);
/* The group with this configuration. A new one must have been reserved. */
Group *sfi_group_for(sfsm_crowd *crowd, const uint32_t *config);
/* Takes a reserved block for a group whose own are full, and gives back one that is empty. */
void sfi_stack_block(sfsm_crowd *crowd, Group *group);
void sfi_unstack_block(sfsm_crowd *crowd, Group *group);
/* Gives back all the group's blocks, whose texts must have been released. */
void sfi_empty_group(sfsm_crowd *crowd, Group *group);
/* Frees those from the index `first` on that are empty. No pass may be under way. */
void sfi_free_empty_groups(sfsm_crowd *crowd, uint32_t first);
/* Between calls: frees the empty groups, if there are very many. */
void sfi_sweep_groups(sfsm_crowd *crowd);
void sfi_free_groups(sfsm_crowd *crowd);

/* Gives the member a row at the end of the group, and returns its cells for the caller to fill. */
static ALWAYS_INLINE Cell *sfi_add_row(sfsm_crowd *crowd, Group *group, uint32_t position) {
    if (UNLIKELY(group->members++ % BLOCK_ROWS == 0)) sfi_stack_block(crowd, group);
    Block *block = group->top;
    uint32_t row = block->rows++;
    block->positions[row] = position;
    crowd->places.items[position] = block->id * BLOCK_ROWS + row;
    return block->cells + row;
}

/* The group's last row takes its place. Its cells are first copied to `heir`, unless that is NULL. */
static ALWAYS_INLINE void sfi_remove_row(sfsm_crowd *crowd, Block *block, uint32_t row, Cell *heir) {
    Group *group = block->group;
    Block *top = group->top;
    uint32_t last = --top->rows;
    Cell *gap = block->cells + row, *filler = top->cells + last;
    group->members--;
    for (size_t at = 0, end = (size_t)crowd->width * BLOCK_ROWS; at < end; at += BLOCK_ROWS) {
        if (heir) heir[at] = gap[at];
        gap[at] = filler[at];
    }
    if (gap != filler) {
        block->positions[row] = top->positions[last];
        crowd->places.items[block->positions[row]] = block->id * BLOCK_ROWS + row;
    }
    if (UNLIKELY(!last)) sfi_unstack_block(crowd, group);
}

/* ---- members.c ---- */

/* An unstarted member with its variables at their defaults, at the end of the spawn order. Its number is `last_number`.
 */
sfsm_machine *sfi_add_member(sfsm_crowd *crowd, sfsm_error *error);
/* Releases the member's row and text, and leaves a hole. Its side record must be gone. */
void sfi_remove_member(sfsm_crowd *crowd, sfsm_machine *member, uint32_t position);
void sfi_free_member(sfsm_crowd *crowd, sfsm_machine *member);
/* Takes out the holes. Positions must stay as they are during a call. */
void sfi_pack_positions(sfsm_crowd *crowd);
void sfi_free_members(sfsm_crowd *crowd);

/* ---- loading.c ---- */

extern const CrowdHooks sfi_crowd_hooks;
/* Puts a member in the crowd's runner, with a full budget. False if memory ran out. */
bool sfi_load_member(sfsm_crowd *crowd, sfsm_machine *member);
/* Files the loaded member in the group that it now belongs to, and returns that; NULL if it closed. */
Group *sfi_store_member(sfsm_crowd *crowd);
/* An empty side record that is no longer the crowd's, or NULL. */
Side *sfi_take_side(sfsm_crowd *crowd);
/* Takes a side record that holds nothing. */
void sfi_spare_side(sfsm_crowd *crowd, Side *side);

/* ---- deferred.c ---- */

/* Ends a call on the crowd or a member: serves what waited, and gives `answer` unless a callback failed. The crowd
 * may be gone then. */
sfsm_status sfi_end_crowd_call(sfsm_crowd *crowd, sfsm_status answer);

/* ---- columns.c ---- */

size_t sfi_scratch_size(const sfsm_chart *chart);
/* Runs the times, updates and conditions of a group, and marks the rows that the engine must take further. False if
 * the group cannot run by column. */
bool sfi_run_columns(sfsm_crowd *crowd, Group *group, double dt);
void sfi_drop_plan(sfsm_crowd *crowd, Plan *plan);

/* ---- crowd.c ---- */

void sfi_crowd_destroy(sfsm_crowd *crowd);

#endif

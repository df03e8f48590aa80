/* Groups, found by configuration, and the pool of blocks that hold their rows. */
#include "crowd.h"

static size_t config_size(const sfsm_crowd *crowd) { return crowd->runner.chart->config_words * sizeof(uint32_t); }

static size_t block_size(const sfsm_crowd *crowd) {
    return sizeof(Block) + COLUMN_ALIGNMENT + (size_t)crowd->width * BLOCK_ROWS * sizeof(Cell);
}

static void spare_block(sfsm_crowd *crowd, Block *block) {
    block->below = crowd->spare_blocks;
    crowd->spare_blocks = block;
    crowd->spare_block_count++;
}

bool sfi_reserve_blocks(sfsm_crowd *crowd, uint32_t count) {
    const sfsm_allocator *allocator = &crowd->runner.allocator;
    while (crowd->spare_block_count < count) {
        Block *block = RESERVE(allocator, crowd->blocks, 1) ? sfi_alloc_zeroed(allocator, block_size(crowd)) : NULL;
        if (!block) return false;
        block->cells = sfi_align_column(block + 1);
        block->id = crowd->free_block_id ? crowd->free_block_id - 1 : crowd->blocks.count++;
        if (crowd->free_block_id) crowd->free_block_id = crowd->blocks.items[block->id].next_free;
        crowd->blocks.items[block->id].block = block;
        spare_block(crowd, block);
    }
    return true;
}

void sfi_stack_block(sfsm_crowd *crowd, Group *group) {
    Block *block = crowd->spare_blocks;
    crowd->spare_blocks = block->below;
    crowd->spare_block_count--;
    block->below = group->top;
    block->group = group;
    group->top = block;
}

void sfi_unstack_block(sfsm_crowd *crowd, Group *group) {
    Block *block = group->top;
    group->top = block->below;
    /* Each group may need one more as members move about, and a steady frame must not allocate. */
    if (crowd->spare_block_count < crowd->groups.count + 2) {
        spare_block(crowd, block);
        return;
    }
    crowd->blocks.items[block->id].next_free = crowd->free_block_id;
    crowd->free_block_id = block->id + 1;
    sfi_free(&crowd->runner.allocator, block, block_size(crowd));
}

void sfi_empty_group(sfsm_crowd *crowd, Group *group) {
    for (Block *block = group->top, *below; block; block = below) {
        below = block->below;
        block->rows = 0;
        spare_block(crowd, block);
    }
    group->top = NULL;
    group->members = 0;
}

static uint32_t hash_of(const sfsm_crowd *crowd, const uint32_t *config) {
    uint64_t hash = 0;
    for (uint32_t i = 0; i < crowd->runner.chart->config_words; i++)
        hash = (hash + config[i]) * 0x9E3779B97F4A7C15U + (hash >> 29);
    return (uint32_t)(hash >> 32);
}

static Group **table_slot(const sfsm_crowd *crowd, const uint32_t *config, uint32_t hash) {
    for (uint32_t at = hash;; at++) {
        Group **slot = &crowd->group_table[at & (crowd->group_table_size - 1)];
        if (!*slot || ((*slot)->hash == hash && sfi_has_config(crowd, *slot, config))) return slot;
    }
}

static void fill_table(sfsm_crowd *crowd) {
    memset((void *)crowd->group_table, 0, crowd->group_table_size * sizeof(Group *));
    for (uint32_t i = 0; i < crowd->groups.count; i++) {
        Group *group = crowd->groups.items[i];
        *table_slot(crowd, group->config, group->hash) = group;
    }
}

bool sfi_reserve_group(sfsm_crowd *crowd) {
    const sfsm_allocator *allocator = &crowd->runner.allocator;
    if (crowd->spare_group) return true;
    if (crowd->groups.count * 2 >= crowd->group_table_size) {
        uint32_t size = crowd->group_table_size ? crowd->group_table_size * 2 : 16;
        void *table = sfi_resize(allocator, (void *)crowd->group_table, crowd->group_table_size * sizeof(Group *),
                                 size * sizeof(Group *));
        if (!table) return false;
        crowd->group_table = (Group **)table;
        crowd->group_table_size = size;
        fill_table(crowd);
    }
    if (RESERVE(allocator, crowd->groups, 1))
        crowd->spare_group = sfi_alloc_zeroed(allocator, sizeof(Group) + config_size(crowd));
    return crowd->spare_group != NULL;
}

Group *sfi_group_for(sfsm_crowd *crowd, const uint32_t *config) {
    uint32_t hash = hash_of(crowd, config);
    Group **slot = table_slot(crowd, config, hash);
    if (*slot) return *slot;
    Group *group = *slot = crowd->groups.items[crowd->groups.count++] = crowd->spare_group;
    crowd->spare_group = NULL;
    group->hash = hash;
    memcpy(group->config, config, config_size(crowd));
    return group;
}

static void free_blocks(sfsm_crowd *crowd, Block *block) {
    while (block) {
        Block *below = block->below;
        sfi_free(&crowd->runner.allocator, block, block_size(crowd));
        block = below;
    }
}

static void free_group(sfsm_crowd *crowd, Group *group) {
    if (!group) return;
    sfi_drop_plan(crowd, &group->plan);
    free_blocks(crowd, group->top);
    sfi_free(&crowd->runner.allocator, group, sizeof *group + config_size(crowd));
}

void sfi_free_empty_groups(sfsm_crowd *crowd, uint32_t first) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < crowd->groups.count; i++) {
        Group *group = crowd->groups.items[i];
        /* Its shortcuts may lead to a group that is going. */
        sfi_drop_plan(crowd, &group->plan);
        if (group->members || i < first)
            crowd->groups.items[kept++] = group;
        else
            free_group(crowd, group);
    }
    crowd->groups.count = kept;
    fill_table(crowd);
}

/* Parallel regions can reach more configurations than any memory holds. */
enum { TOLERATED_GROUPS = 1024 };

void sfi_sweep_groups(sfsm_crowd *crowd) {
    if (crowd->groups.count < TOLERATED_GROUPS) return;
    uint32_t peopled = 0;
    for (uint32_t i = 0; i < crowd->groups.count; i++) peopled += crowd->groups.items[i]->members != 0;
    if (crowd->groups.count >= TOLERATED_GROUPS + 4 * peopled) sfi_free_empty_groups(crowd, 1);
}

void sfi_free_groups(sfsm_crowd *crowd) {
    const sfsm_allocator *allocator = &crowd->runner.allocator;
    for (uint32_t i = 0; i < crowd->groups.count; i++) free_group(crowd, crowd->groups.items[i]);
    free_group(crowd, crowd->spare_group);
    free_blocks(crowd, crowd->spare_blocks);
    sfi_free(allocator, (void *)crowd->group_table, crowd->group_table_size * sizeof(Group *));
    FREE_ARRAY(allocator, crowd->groups);
    FREE_ARRAY(allocator, crowd->blocks);
}

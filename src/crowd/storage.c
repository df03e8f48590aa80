/* Finds groups, and keeps the pool of blocks that hold their rows. */
#include "storage.h"

#define COLUMN_BYTES (BLOCK_ROWS * sizeof(Cell))

/* ---- Blocks ---- */

static size_t block_size(const Storage *storage) {
    return sizeof(Block) + sfi_keys_size(storage) + COLUMN_ALIGNMENT + storage->width * COLUMN_BYTES;
}

static void spare_block(Storage *storage, Block *block) {
    block->rows = 0;
    block->below = storage->spare_blocks;
    storage->spare_blocks = block;
    storage->spare_block_count++;
}

static void give_id(Storage *storage, Block *block, uint32_t id) {
    block->first_place = id * BLOCK_ROWS;
    storage->blocks.items[id].block = block;
}

static void free_id(Storage *storage, uint32_t id) {
    storage->blocks.items[id].next_free = storage->free_block_id;
    storage->free_block_id = id + 1;
}

bool sfi_reserve_blocks(Storage *storage, uint32_t count) {
    while (storage->spare_block_count < count) {
        if (!RESERVE(storage->allocator, storage->blocks, 1)) return false;
        Block *block = sfi_alloc_zeroed(storage->allocator, block_size(storage));
        if (!block) return false;
        block->keys = (uint32_t *)(void *)(block + 1);
        block->cells = sfi_cells_of_block(storage, block);
        uint32_t id = storage->free_block_id ? storage->free_block_id - 1 : storage->blocks.count++;
        if (storage->free_block_id) storage->free_block_id = storage->blocks.items[id].next_free;
        give_id(storage, block, id);
        spare_block(storage, block);
    }
    return true;
}

void sfi_stack_block(Storage *storage, Group *group) {
    Block *block = storage->spare_blocks;
    storage->spare_blocks = block->below;
    storage->spare_block_count--;
    block->below = group->top;
    block->group = group;
    group->top = block;
}

void sfi_unstack_block(Storage *storage, Group *group) {
    Block *block = group->top;
    group->top = block->below;
    /* Each group may need one more as members move about, and a steady frame must not allocate. */
    if (storage->spare_block_count < storage->groups.count + 4) {
        spare_block(storage, block);
        return;
    }
    free_id(storage, block->first_place / BLOCK_ROWS);
    sfi_free(storage->allocator, block, block_size(storage));
}

void sfi_count_texts(const sfsm_chart *chart, const Cell *first_row, uint32_t rows, bool takes) {
    for (uint32_t i = 0; i < chart->text_cells.count; i++) {
        if (chart->text_cells.items[i] < chart->first_own_cell) continue;
        const Cell *column = first_row + (size_t)(chart->text_cells.items[i] - chart->first_own_cell) * BLOCK_ROWS;
        for (uint32_t row = 0; row < rows; row++) (takes ? sfi_keep_cell : sfi_release_cell)(column[row]);
    }
}

/* ---- Groups ---- */

static size_t words_size(const Storage *storage) { return storage->chart->config_words * sizeof(uint32_t); }

/* A group is followed by room for a configuration of its own, and its words. */
static size_t group_size(const Storage *storage) { return sizeof(Group) + sizeof(Configuration) + words_size(storage); }

bool sfi_reserve_groups(Storage *storage, uint32_t count) {
    while (storage->spare_group_count < count) {
        if (!RESERVE(storage->allocator, storage->groups, count) ||
            !RESERVE(storage->allocator, storage->due, storage->groups.count + count) ||
            !sfi_table_reserve(&storage->groups_by_hash, storage->allocator, count))
            return false;
        Group *group = sfi_alloc_zeroed(storage->allocator, group_size(storage));
        if (!group) return false;
        group->same_hash = storage->spare_groups;
        storage->spare_groups = group;
        storage->spare_group_count++;
    }
    return true;
}

/* Only configurations that are not in the cache can share a hash, and only those have the highest bit in it. */
static uint64_t hash_of(const Storage *storage, GroupKind kind) {
    uint64_t hash = kind.configuration->number;
    for (uint32_t i = 0; !kind.configuration->number && i < storage->chart->config_words; i++)
        hash = ((hash + kind.configuration->words[i]) * 0x9E3779B97F4A7C15U + (hash >> 29)) | (uint64_t)1 << 55;
    return hash << 8 | (uint64_t)kind.tier << 1 | kind.needs_whole_frame;
}

static void list_group(Storage *storage, Group *group) {
    Group *first = sfi_table_find(&storage->groups_by_hash, group->hash);
    group->same_hash = first ? first->same_hash : NULL;
    if (first)
        first->same_hash = group;
    else
        sfi_table_add(&storage->groups_by_hash, group->hash, group);
    storage->groups.items[storage->groups.count++] = group;
}

static uint32_t count_state_columns(const sfsm_chart *chart, const uint32_t *words) {
    uint32_t end = chart->first_own_cell;
    for (uint32_t slot = TOP_SLOT; slot < chart->slot_count; slot++) {
        const OwnCellList *own = &chart->states[sfi_slots(words)[slot]].cells;
        for (uint32_t i = 0; i < own->count; i++)
            if (own->items[i].cell < chart->first_entry_text && own->items[i].cell >= end) end = own->items[i].cell + 1;
    }
    return end - chart->first_own_cell;
}

static void count_used_columns(Storage *storage, Group *group) {
    group->used_count = storage->used_count - storage->state_columns +
                        count_state_columns(storage->chart, group->kind.configuration->words);
    if (storage->most_used_count < group->used_count) storage->most_used_count = group->used_count;
}

static NO_INLINE Group *add_group(Storage *storage, GroupKind kind, uint64_t hash) {
    Group *group = storage->spare_groups;
    storage->spare_groups = group->same_hash;
    storage->spare_group_count--;
    if (!kind.configuration->number) {
        Configuration *copy = (Configuration *)(void *)(group + 1);
        copy->words = memcpy((char *)copy + sizeof *copy, kind.configuration->words, words_size(storage));
        for (uint32_t slot = 0; slot < storage->chart->slot_count; slot++)
            copy->has_always |= storage->chart->states[sfi_slots(copy->words)[slot]].always.count != 0;
        kind.configuration = copy;
    }
    bool is_started = !(kind.configuration->words[0] & CONFIG_UNSTARTED);
    bool is_usual = is_started && !kind.needs_whole_frame;
    *group = (Group){.kind = kind,
                     .is_started = is_started,
                     .is_at_rest = is_usual && !kind.configuration->has_always,
                     .runs_by_column = is_usual && sfi_list_always_conditions(storage->chart, kind.configuration->words,
                                                                              NULL) != NOT_ONLY_CONDITIONS,
                     .innermost = sfi_first_innermost(storage->chart, kind.configuration->words, TOP_SLOT),
                     .hash = hash};
    count_used_columns(storage, group);
    list_group(storage, group);
    return group;
}

Group *sfi_group_for(Storage *storage, GroupKind kind) {
    uint64_t hash = hash_of(storage, kind);
    for (Group *group = sfi_table_find(&storage->groups_by_hash, hash); group; group = group->same_hash)
        if (LIKELY(kind.configuration->number) ||
            memcmp(group->kind.configuration->words, kind.configuration->words, words_size(storage)) == 0)
            return group;
    return add_group(storage, kind, hash);
}

void sfi_free_empty_groups(Storage *storage) {
    uint32_t count = storage->groups.count;
    storage->groups.count = 0;
    sfi_table_clear(&storage->groups_by_hash);
    for (uint32_t i = 0; i < count; i++) {
        Group *group = storage->groups.items[i];
        group->last_left_for = NULL;
        if (group->members)
            list_group(storage, group);
        else
            sfi_free(storage->allocator, group, group_size(storage));
    }
}

/* ---- All of it ---- */

bool sfi_storage_init(Storage *storage, sfsm_chart *chart, const sfsm_allocator *allocator, bool keyed) {
    uint32_t width = chart->first_temporary - chart->first_own_cell;
    *storage = (Storage){.chart = chart, .allocator = allocator, .keyed = keyed, .width = width};
    storage->state_columns = chart->first_entry_text - chart->first_own_cell;
    storage->used_offsets = sfi_alloc(allocator, width * sizeof(size_t));
    if (!storage->used_offsets) return false;
    sfi_use_columns(storage, NULL);
    return true;
}

void sfi_use_columns(Storage *storage, Cell *const *apart) {
    uint32_t count = 0;
    for (uint32_t column = storage->state_columns; column < storage->width; column++)
        if (!apart || !apart[column]) storage->used_offsets[count++] = column * COLUMN_BYTES;
    storage->most_used_count = count;
    for (uint32_t column = 0; column < storage->state_columns; column++)
        storage->used_offsets[count++] = column * COLUMN_BYTES;
    storage->used_count = count;
    for (uint32_t i = 0; i < storage->groups.count; i++) count_used_columns(storage, storage->groups.items[i]);
}

void sfi_storage_clear(Storage *storage) {
    for (uint32_t i = 0; i < storage->groups.count; i++) {
        Group *group = storage->groups.items[i];
        for (Block *block; (block = group->top) != NULL;) {
            group->top = block->below;
            sfi_count_texts(storage->chart, block->cells, block->rows, false);
            spare_block(storage, block);
        }
        group->members = 0;
    }
}

void sfi_storage_free(Storage *storage) {
    if (!storage->chart) return;
    sfi_storage_clear(storage);
    sfi_free_empty_groups(storage);
    for (Block *block; (block = storage->spare_blocks) != NULL;) {
        storage->spare_blocks = block->below;
        sfi_free(storage->allocator, block, block_size(storage));
    }
    for (Group *group; (group = storage->spare_groups) != NULL;) {
        storage->spare_groups = group->same_hash;
        sfi_free(storage->allocator, group, group_size(storage));
    }
    sfi_free(storage->allocator, storage->used_offsets, storage->width * sizeof(size_t));
    sfi_table_free(&storage->groups_by_hash, storage->allocator);
    FREE_ARRAY(storage->allocator, storage->groups);
    FREE_ARRAY(storage->allocator, storage->due);
    FREE_ARRAY(storage->allocator, storage->blocks);
    storage->chart = NULL;
}

static uint32_t blocks_in_use(const Storage *storage) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < storage->groups.count; i++)
        count += (storage->groups.items[i]->members + BLOCK_ROWS - 1) / BLOCK_ROWS;
    return count;
}

bool sfi_reserve_copy(Storage *to, const Storage *from) {
    for (uint32_t i = 0; i < from->groups.count; i++) {
        if (!from->groups.items[i]->members) continue;
        if (!sfi_reserve_groups(to, 1)) return false;
        sfi_group_for(to, from->groups.items[i]->kind);
    }
    uint32_t needed = blocks_in_use(from), given_back = blocks_in_use(to);
    return (needed <= given_back || sfi_reserve_blocks(to, needed - given_back)) &&
           (from->blocks.count <= to->blocks.count ||
            RESERVE(to->allocator, to->blocks, from->blocks.count - to->blocks.count));
}

/* A column that the source does not use, since its variable was bound, gets that variable's default. */
static void copy_block(const Storage *storage, Block *to, const Storage *source, const Block *from) {
    const size_t *theirs = source->used_offsets, *end = theirs + source->used_count - source->state_columns;
    to->rows = from->rows;
    to->first_place = from->first_place;
    for (uint32_t i = 0; i < to->group->used_count; i++) {
        const size_t offset = storage->used_offsets[i], column = offset / COLUMN_BYTES;
        Cell *cells = to->cells + column * BLOCK_ROWS;
        while (theirs < end && *theirs < offset) theirs++;
        if (column < storage->state_columns || (theirs < end && *theirs == offset))
            memcpy(cells, from->cells + column * BLOCK_ROWS, to->rows * sizeof(Cell));
        else
            for (uint32_t row = 0; row < to->rows; row++)
                cells[row] = storage->chart->initial_cells[storage->chart->first_own_cell + column];
    }
    sfi_count_texts(storage->chart, to->cells, to->rows, true);
    if (storage->keyed) memcpy(to->keys, from->keys, from->rows * sizeof *to->keys);
    memcpy(to->positions, from->positions, from->rows * sizeof *to->positions);
}

/* Once the blocks in use have been given other ids, the spares take those that are left. */
static void list_block_ids(Storage *storage, uint32_t least_count) {
    Block *spare = storage->spare_blocks;
    if (storage->blocks.count < least_count) storage->blocks.count = least_count;
    for (uint32_t id = 0; id < storage->blocks.count; id++) storage->blocks.items[id].block = NULL;
    FOR_EACH_BLOCK(block, storage) give_id(storage, block, block->first_place / BLOCK_ROWS);
    storage->free_block_id = 0;
    for (uint32_t id = 0; id < storage->blocks.count; id++) {
        if (storage->blocks.items[id].block) continue;
        if (spare) {
            give_id(storage, spare, id);
            spare = spare->below;
        } else {
            free_id(storage, id);
        }
    }
}

void sfi_copy_storage(Storage *to, const Storage *from) {
    for (uint32_t i = 0; i < from->groups.count; i++) {
        const Group *source = from->groups.items[i];
        if (!source->members) continue;
        Group *group = sfi_group_for(to, source->kind);
        group->members = source->members;
        for (const Block *block = source->top; block; block = block->below) sfi_stack_block(to, group);
        Block *copy = group->top;
        for (const Block *block = source->top; block; block = block->below, copy = copy->below)
            copy_block(to, copy, from, block);
    }
    list_block_ids(to, from->blocks.count);
}

/* Puts a crowd back as a snapshot has it. All that could fail is done first, and changes nothing. */
#include "snapshot.h"

/* What outlives the rewind, of a member that does. */
typedef struct Lasting {
    sfsm_machine *member;
    uint32_t variable;
    Cell value;
} Lasting;

typedef struct Rewind {
    sfsm_crowd *crowd;
    const sfsm_snapshot *snapshot;
    const sfsm_chart *chart;
    const sfsm_allocator *allocator;
    Side *sides;        /* copies of the snapshot's, in its order */
    uint32_t old_count; /* of members; those at later positions were added for this */
    bool same_members;
    bool has_sides, has_attended; /* among the old members */
    ARRAY(Lasting) lasting;
} Rewind;

static bool is_attended(const Side *side) { return side->watcher || side->reading.type != SFSM_NIL; }

/* ---- Preparing ---- */

static sfsm_status copy_sides(Rewind *rewind) {
    Copier copier = {.allocator = rewind->allocator};
    sfsm_status status = SFSM_OK;
    Side **end = &rewind->sides;
    for (uint32_t i = 0; i < rewind->snapshot->side_count && status == SFSM_OK; i++) {
        Side *side = *end = sfi_take_side(rewind->crowd);
        status =
            side ? sfi_copy_side(side, rewind->snapshot->sides.items[i].side, rewind->chart, &copier) : SFSM_NO_MEMORY;
        if (side) *(end = &side->next_spare) = NULL;
    }
    sfi_copier_free(&copier);
    return status;
}

static void survey_members(Rewind *rewind) {
    const sfsm_crowd *crowd = rewind->crowd;
    const uint32_t *numbers = rewind->snapshot->numbers.items;
    uint32_t differences = crowd->members ^ rewind->snapshot->numbers.count;
    rewind->old_count = crowd->members;
    for (uint32_t position = 0; position < rewind->old_count; position++) {
        const sfsm_machine *member = sfi_member_at(crowd, position);
        if (!differences) differences = member->number ^ numbers[position];
        if (LIKELY(!member->has_side)) continue;
        rewind->has_sides = true;
        rewind->has_attended |= is_attended(member->context);
    }
    rewind->same_members = !differences;
}

static bool keep_lasting(Rewind *rewind) {
    const sfsm_chart *chart = rewind->chart;
    for (uint32_t i = 0; chart->scenarios.count && i < chart->variables.count; i++) {
        const Variable *variable = &chart->variables.items[i];
        if (variable->shared || !sfi_is_of_family(chart, i, "sf.")) continue;
        if (!RESERVE(rewind->allocator, rewind->lasting, rewind->old_count)) return false;
        for (uint32_t position = 0; position < rewind->old_count; position++) {
            sfsm_machine *member = sfi_member_at(rewind->crowd, position);
            Cell value = *sfi_view_cell(sfi_view(member), chart, variable->cell);
            if (variable->type == SFSM_TEXT) sfi_share_text(value);
            rewind->lasting.items[rewind->lasting.count++] = (Lasting){member, i, value};
        }
    }
    return true;
}

/* A member that is watched now, or has a reading, may not have been then. This is a group that would suit it. */
static const uint32_t *attended_config(const Rewind *rewind, const uint32_t *config) {
    uint32_t *scratch = rewind->crowd->runner.config;
    memcpy(scratch, config, rewind->chart->config_words * sizeof *config);
    *scratch |= CONFIG_HAS_SIDE | CONFIG_BY_ROW;
    return scratch;
}

static bool reserve_rows(const Rewind *rewind) {
    sfsm_crowd *crowd = rewind->crowd;
    const sfsm_snapshot *snapshot = rewind->snapshot;
    uint32_t needed = 0, in_use = 0;
    for (uint32_t at = 0; at < snapshot->groups.count; at += 1 + rewind->chart->config_words) {
        const uint32_t *header = snapshot->groups.items + at;
        if (!sfi_reserve_group(crowd)) return false;
        sfi_group_for(crowd, header + 1);
        needed += (*header + BLOCK_ROWS - 1) / BLOCK_ROWS;
        if (!rewind->has_attended || !*header) continue;
        if (!sfi_reserve_group(crowd)) return false;
        sfi_group_for(crowd, attended_config(rewind, header + 1));
        needed += 2;
    }
    for (uint32_t i = 0; i < crowd->groups.count; i++)
        in_use += (crowd->groups.items[i]->members + BLOCK_ROWS - 1) / BLOCK_ROWS;
    return needed <= in_use || sfi_reserve_blocks(crowd, needed - in_use);
}

/* Numbers rise with positions, both in the crowd and in the snapshot. */
static sfsm_status add_newcomers(const Rewind *rewind) {
    sfsm_crowd *crowd = rewind->crowd;
    const sfsm_snapshot *snapshot = rewind->snapshot;
    sfsm_error error;
    for (uint32_t i = 0, old = 0; !rewind->same_members && i < snapshot->numbers.count; i++) {
        uint32_t number = snapshot->numbers.items[i];
        while (old < rewind->old_count && sfi_member_at(crowd, old)->number < number) old++;
        if (old < rewind->old_count && sfi_member_at(crowd, old)->number == number) continue;
        crowd->last_number = number - 1;
        if (!sfi_add_member(crowd, &error)) return error.status;
    }
    return SFSM_OK;
}

static sfsm_status prepare(Rewind *rewind) {
    sfsm_crowd *crowd = rewind->crowd;
    sfsm_status status = copy_sides(rewind);
    if (status != SFSM_OK) return status;
    survey_members(rewind);
    uint32_t last_number = crowd->last_number;
    status = keep_lasting(rewind) ? add_newcomers(rewind) : SFSM_NO_MEMORY;
    if (status == SFSM_OK && !reserve_rows(rewind)) status = SFSM_NO_MEMORY;
    if (status == SFSM_OK) return status;
    for (uint32_t position = crowd->members; position-- > rewind->old_count;)
        sfi_free_member(crowd, sfi_member_at(crowd, position));
    sfi_pack_positions(crowd);
    crowd->last_number = last_number;
    return status;
}

/* ---- Applying ---- */

static void empty_groups(sfsm_crowd *crowd) {
    for (uint32_t i = 0; i < crowd->groups.count; i++) {
        Group *group = crowd->groups.items[i];
        for (const Block *block = group->top; block; block = block->below)
            sfi_count_texts(crowd->runner.chart, block->cells, block->rows, BLOCK_ROWS, false);
        sfi_empty_group(crowd, group);
    }
}

static void close_leaver(sfsm_crowd *crowd, sfsm_machine *member) {
    Side *side = sfi_detach_side(member);
    if (side) {
        sfi_side_close(side, crowd->runner.chart);
        sfi_spare_side(crowd, side);
    }
    member->position = NO_POSITION;
    crowd->turnover++;
}

/* Merges the newcomers in among those that stay. No member has a row just now, so `places` is free to work in. */
static void order_members(const Rewind *rewind) {
    sfsm_crowd *crowd = rewind->crowd;
    uint32_t count = rewind->snapshot->numbers.count, old = 0, newcomer = rewind->old_count;
    crowd->turnover = crowd->members - rewind->old_count;
    for (uint32_t position = 0; position < count; position++) {
        uint32_t number = rewind->snapshot->numbers.items[position];
        while (old < rewind->old_count && sfi_member_at(crowd, old)->number < number)
            close_leaver(crowd, sfi_member_at(crowd, old++));
        uint32_t from = old < rewind->old_count && sfi_member_at(crowd, old)->number == number ? old++ : newcomer++;
        sfi_member_at(crowd, from)->position = position & NO_POSITION;
        crowd->places.items[position] = crowd->handles.items[from];
    }
    while (old < rewind->old_count) close_leaver(crowd, sfi_member_at(crowd, old++));
    for (uint32_t position = 0; position < count; position++)
        crowd->handles.items[position] = crowd->places.items[position];
    crowd->members = crowd->handles.count = crowd->places.count = count;
}

static void fill_group(const Rewind *rewind, Group *group, uint32_t members, uint32_t start) {
    sfsm_crowd *crowd = rewind->crowd;
    uint32_t *places = crowd->places.items;
    group->members = members;
    for (uint32_t first = 0; first < members; first += BLOCK_ROWS) {
        const uint32_t rows = sfi_rows_from(first, members);
        const uint32_t *positions = rewind->snapshot->positions.items + start + first;
        const Cell *cells = rewind->snapshot->cells.items + (size_t)(start + first) * crowd->width;
        sfi_stack_block(crowd, group);
        Block *block = group->top;
        block->rows = rows;
        sfi_copy_columns(block->cells, BLOCK_ROWS, cells, rows, rows, crowd->width);
        sfi_count_texts(rewind->chart, cells, rows, rows, true);
        memcpy(block->positions, positions, rows * sizeof *positions);
        for (uint32_t row = 0, place = block->id * BLOCK_ROWS; row < rows; row++) places[positions[row]] = place + row;
    }
}

/* Members take their turns by group and row, so the groups go back to their old order too. Returns their count. */
static uint32_t fill_groups(const Rewind *rewind) {
    sfsm_crowd *crowd = rewind->crowd;
    Group **groups = crowd->groups.items;
    uint32_t count = 0, start = 0;
    for (uint32_t at = 0; at < rewind->snapshot->groups.count; at += 1 + rewind->chart->config_words, count++) {
        const uint32_t *header = rewind->snapshot->groups.items + at;
        Group *group = sfi_group_for(crowd, header + 1);
        uint32_t index = count;
        while (groups[index] != group) index++;
        groups[index] = groups[count];
        groups[count] = group;
        fill_group(rewind, group, *header, start);
        start += *header;
    }
    return count;
}

static void move_to_attended_group(const Rewind *rewind, uint32_t position) {
    sfsm_crowd *crowd = rewind->crowd;
    Block *block = sfi_block_of(crowd, position);
    uint32_t row = sfi_row_of(crowd, position);
    if (block->group->config[0] & CONFIG_BY_ROW) return;
    Cell *cells = sfi_add_row(crowd, sfi_group_for(crowd, attended_config(rewind, block->group->config)), position);
    sfi_copy_row(cells, BLOCK_ROWS, block->cells + row, BLOCK_ROWS, crowd->width);
    sfi_remove_row(crowd, block, row, NULL);
}

/* `side` is the copy that is for this member, or NULL. */
static void replace_side(const Rewind *rewind, sfsm_machine *member, Side *side) {
    Side *old = sfi_detach_side(member);
    if (old) sfi_side_clear(old, rewind->chart);
    if (old && !side && is_attended(old)) {
        side = old;
    } else if (old) {
        if (side) sfi_pass_on_side(side, old);
        sfi_spare_side(rewind->crowd, old);
    }
    if (!side) return;
    sfi_attach_side(member, side);
    if (is_attended(side)) move_to_attended_group(rewind, member->position);
}

static void replace_sides(Rewind *rewind) {
    const MemberSide *next = rewind->snapshot->sides.items;
    for (uint32_t position = 0; position < rewind->crowd->members; position++) {
        Side *side = rewind->sides && next->position == position ? rewind->sides : NULL;
        if (side) {
            rewind->sides = side->next_spare;
            next++;
        }
        replace_side(rewind, sfi_member_at(rewind->crowd, position), side);
    }
}

/* Each takes the place of what the snapshot had, which is then released with the rest. */
static void put_back_lasting(const Rewind *rewind) {
    for (uint32_t i = 0; i < rewind->lasting.count; i++) {
        Lasting *lasting = &rewind->lasting.items[i];
        if (sfsm_closed(lasting->member)) continue;
        uint32_t number = rewind->chart->variables.items[lasting->variable].cell;
        Cell *cell = sfi_view_cell(sfi_view(lasting->member), rewind->chart, number), replaced = *cell;
        *cell = lasting->value;
        lasting->value = replaced;
    }
}

static void apply(Rewind *rewind) {
    sfsm_crowd *crowd = rewind->crowd;
    const sfsm_snapshot *snapshot = rewind->snapshot;
    empty_groups(crowd);
    crowd->turnover = 0;
    if (!rewind->same_members) order_members(rewind);
    uint32_t groups = fill_groups(rewind);
    const uint64_t *generators = snapshot->generators.items;
    for (uint32_t position = 0, count = crowd->members; position < count; position++)
        sfi_member_at(crowd, position)->generator = generators[position];
    if (rewind->has_sides || rewind->sides) replace_sides(rewind);
    put_back_lasting(rewind);
    if (crowd->groups.count > groups) sfi_free_empty_groups(crowd, groups);
    sfi_copy_variables(&crowd->runner, &snapshot->image.runner, true, true);
    crowd->last_number = snapshot->last_number;
}

sfsm_status sfi_rewind_crowd(sfsm_crowd *crowd, const sfsm_snapshot *snapshot) {
    Rewind rewind = {
        .crowd = crowd, .snapshot = snapshot, .chart = crowd->runner.chart, .allocator = &crowd->runner.allocator};
    sfsm_status status = prepare(&rewind);
    if (status == SFSM_OK) apply(&rewind);
    for (Side *side = rewind.sides, *next; side; side = next) {
        next = side->next_spare;
        sfi_side_free(side, rewind.chart, rewind.allocator);
    }
    for (uint32_t i = 0; i < rewind.lasting.count; i++) {
        const Lasting *lasting = &rewind.lasting.items[i];
        sfsm_release(sfi_cell_value(lasting->value, rewind.chart->variables.items[lasting->variable].type));
    }
    FREE_ARRAY(rewind.allocator, rewind.lasting);
    return status;
}

size_t sfsm_crowd_turnover(const sfsm_crowd *crowd) { return crowd ? crowd->turnover : 0; }

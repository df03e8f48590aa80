/* Members' handles and their order: adding, removing, and finding one by its place. */
#include "crowd.h"

static uint32_t handle_number(const sfsm_machine *member) {
    const char *first = (const char *)(member - member->index);
    return (uint32_t)((const Page *)(const void *)(first - offsetof(Page, handles)))->number * PAGE_HANDLES +
           member->index;
}

static void recycle(sfsm_crowd *crowd, sfsm_machine *handle) {
    handle->position = NO_POSITION;
    handle->context = crowd->free_handles;
    crowd->free_handles = handle;
}

static bool reserve_handle(sfsm_crowd *crowd) {
    if (crowd->free_handles) return true;
    const sfsm_allocator *allocator = &crowd->runner.allocator;
    Page *page = RESERVE(allocator, crowd->pages, 1) ? sfi_alloc_zeroed(allocator, sizeof *page) : NULL;
    if (!page) return false;
    page->number = crowd->pages.count;
    page->header.home = &crowd->runner;
    crowd->pages.items[crowd->pages.count++] = page;
    for (unsigned i = PAGE_HANDLES; i--;) {
        page->handles[i].index = i & 0xFF;
        recycle(crowd, &page->handles[i]);
    }
    return true;
}

void sfi_pack_positions(sfsm_crowd *crowd) {
    if (crowd->members == crowd->handles.count) return;
    uint32_t kept = crowd->first_hole;
    for (uint32_t position = kept; position < crowd->handles.count; position++) {
        sfsm_machine *member = sfi_member_at(crowd, position);
        if (!member) continue;
        crowd->handles.items[kept] = crowd->handles.items[position];
        crowd->places.items[kept] = crowd->places.items[position];
        sfi_block_of(crowd, kept)->positions[sfi_row_of(crowd, kept)] = kept;
        member->position = kept++ & NO_POSITION;
    }
    crowd->handles.count = crowd->places.count = kept;
    memset(crowd->holes_in_range.items, 0, crowd->holes_in_range.count * sizeof(uint32_t));
    crowd->searched = 0;
}

/* Numbers rise with the spawn order, so they start again from the bottom before they would wrap. */
static void renumber(sfsm_crowd *crowd) {
    for (uint32_t position = 0; position < crowd->handles.count; position++) {
        sfsm_machine *member = sfi_member_at(crowd, position);
        *(member ? &member->number : &crowd->places.items[position]) = position + 1;
    }
    crowd->last_number = crowd->handles.count;
}

static bool reserve_member(sfsm_crowd *crowd) {
    const sfsm_allocator *allocator = &crowd->runner.allocator;
    /* The second block is for a member that is running just now. */
    return reserve_handle(crowd) && RESERVE(allocator, crowd->handles, 1) && RESERVE(allocator, crowd->places, 1) &&
           sfi_reserve_blocks(crowd, 2) &&
           (crowd->handles.count / HOLE_RANGE < crowd->holes_in_range.count ||
            APPEND(allocator, crowd->holes_in_range, 0));
}

sfsm_machine *sfi_add_member(sfsm_crowd *crowd, sfsm_error *error) {
    const sfsm_chart *chart = crowd->runner.chart;
    bool untidy = crowd->handles.count / 2 > crowd->members || crowd->handles.count >= NO_POSITION - HOLE_RANGE;
    if (untidy && !(crowd->runner.flags & RUNNER_BUSY)) sfi_pack_positions(crowd);
    if (crowd->members == SFSM_MAX_MEMBERS || crowd->handles.count == LONE_POSITION) {
        sfi_error(error, SFSM_LIMIT, "chart '%.200s': past the limit of %d members in a crowd", chart->states->name,
                  SFSM_MAX_MEMBERS);
        return NULL;
    }
    if (!reserve_member(crowd)) {
        sfi_no_memory(error);
        return NULL;
    }
    if (crowd->last_number == UINT32_MAX) renumber(crowd);
    sfsm_machine *member = crowd->free_handles;
    uint32_t position = crowd->places.count++;
    crowd->free_handles = member->context;
    *member =
        (sfsm_machine){.number = ++crowd->last_number, .position = position & NO_POSITION, .index = member->index};
    crowd->handles.items[crowd->handles.count++] = handle_number(member);
    crowd->members++;
    View view = {.own_cells = sfi_add_row(crowd, crowd->groups.items[0], position), .stride = BLOCK_ROWS};
    for (uint32_t cell = chart->first_own_cell; cell < chart->first_variable; cell++)
        sfi_view_cell(view, chart, cell)->number = 0;
    for (uint32_t i = 0; i < chart->variables.count; i++) {
        const Variable *variable = &chart->variables.items[i];
        if (!variable->shared) *sfi_view_cell(view, chart, variable->cell) = variable->initial;
    }
    return member;
}

static void release_texts(const sfsm_crowd *crowd, uint32_t position) {
    const sfsm_chart *chart = crowd->runner.chart;
    View view = {.own_cells = sfi_cells_of(crowd, position), .stride = BLOCK_ROWS};
    for (uint32_t i = 0; chart->has_text && i < chart->variables.count; i++) {
        const Variable *variable = &chart->variables.items[i];
        if (variable->type == SFSM_TEXT && !variable->shared)
            sfsm_release(sfi_headed_text(sfi_view_cell(view, chart, variable->cell)->text));
    }
}

void sfi_remove_member(sfsm_crowd *crowd, sfsm_machine *member, uint32_t position) {
    release_texts(crowd, position);
    sfi_remove_row(crowd, sfi_block_of(crowd, position), sfi_row_of(crowd, position), NULL);
    if (crowd->members-- == crowd->handles.count || position < crowd->first_hole) crowd->first_hole = position;
    crowd->handles.items[position] = HOLE;
    crowd->places.items[position] = member->number;
    crowd->holes_in_range.items[position / HOLE_RANGE]++;
    member->position = NO_POSITION;
}

/* Closes it with no callback. */
static void discard_member(sfsm_crowd *crowd, sfsm_machine *member) {
    if (sfsm_closed(member)) return;
    Side *side = sfi_detach_side(member);
    if (side) {
        sfi_side_close(side, crowd->runner.chart);
        sfi_spare_side(crowd, side);
    }
    sfi_remove_member(crowd, member, member->position);
}

void sfi_free_member(sfsm_crowd *crowd, sfsm_machine *member) {
    discard_member(crowd, member);
    const sfsm_attachment *attachment = &crowd->runner.attachment;
    if (attachment->freed) attachment->freed(attachment->user, member);
    recycle(crowd, member);
}

void sfi_free_members(sfsm_crowd *crowd) {
    const sfsm_allocator *allocator = &crowd->runner.allocator;
    for (uint32_t position = 0; position < crowd->handles.count; position++) {
        sfsm_machine *member = sfi_member_at(crowd, position);
        if (!member) continue;
        release_texts(crowd, position);
        sfi_side_free(sfi_detach_side(member), crowd->runner.chart, allocator);
    }
    for (uint32_t i = 0; i < crowd->pages.count; i++) sfi_free(allocator, crowd->pages.items[i], sizeof(Page));
    FREE_ARRAY(allocator, crowd->pages);
    FREE_ARRAY(allocator, crowd->handles);
    FREE_ARRAY(allocator, crowd->places);
    FREE_ARRAY(allocator, crowd->holes_in_range);
}

sfsm_machine *sfsm_crowd_at(sfsm_crowd *crowd, size_t index) {
    if (!crowd || index >= crowd->members) return NULL;
    /* Packing is put off until searching has cost as much, so that closing and asking in turn stays cheap. */
    if (crowd->searched > 8 * (size_t)crowd->members && !(crowd->runner.flags & RUNNER_BUSY)) sfi_pack_positions(crowd);
    if (crowd->members == crowd->handles.count || index < crowd->first_hole)
        return sfi_member_at(crowd, (uint32_t)index);
    uint32_t range = 0;
    while (index >= HOLE_RANGE - crowd->holes_in_range.items[range])
        index -= HOLE_RANGE - crowd->holes_in_range.items[range++];
    uint32_t position = range * HOLE_RANGE;
    while (crowd->handles.items[position] == HOLE || index--) position++;
    crowd->searched += range + position % HOLE_RANGE;
    return sfi_member_at(crowd, position);
}

static uint32_t number_at(const sfsm_crowd *crowd, uint32_t position) {
    const sfsm_machine *member = sfi_member_at(crowd, position);
    return member ? member->number : crowd->places.items[position];
}

static uint32_t position_after(const sfsm_crowd *crowd, const sfsm_cursor *cursor) {
    uint32_t low = 0, high = crowd->handles.count;
    if (cursor->hint < high && number_at(crowd, cursor->hint) == cursor->passed) return cursor->hint + 1;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (number_at(crowd, middle) <= cursor->passed)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

sfsm_machine *sfsm_crowd_next(sfsm_crowd *crowd, sfsm_id state, sfsm_cursor *cursor) {
    if (!crowd) return NULL;
    if (!cursor->passed) cursor->last = crowd->last_number;
    for (uint32_t position = position_after(crowd, cursor); position < crowd->handles.count; position++) {
        sfsm_machine *member = sfi_member_at(crowd, position);
        if (member && member->number > cursor->last) break;
        if (!member || (state && !sfsm_is(member, state))) continue;
        cursor->passed = member->number;
        cursor->hint = position;
        return member;
    }
    cursor->passed = UINT32_MAX;
    return NULL;
}

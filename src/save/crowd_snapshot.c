/* Copies a crowd into a snapshot, block by block. */
#include "snapshot.h"

void sfi_count_texts(const sfsm_chart *chart, const Cell *cells, uint32_t rows, uint32_t stride, bool takes) {
    for (uint32_t i = 0; chart->has_text && i < chart->variables.count; i++) {
        const Variable *variable = &chart->variables.items[i];
        if (variable->type != SFSM_TEXT || variable->shared) continue;
        const Cell *column = cells + (size_t)(variable->cell - chart->first_own_cell) * stride;
        for (uint32_t row = 0; row < rows; row++) {
            if (takes)
                sfi_share_text(column[row]);
            else
                sfsm_release(sfi_headed_text(column[row].text));
        }
    }
}

void sfi_empty_crowd_snapshot(sfsm_snapshot *snapshot) {
    const sfsm_chart *chart = snapshot->image.runner.chart;
    const Cell *cells = snapshot->cells.items;
    for (uint32_t at = 0; chart->has_text && at < snapshot->groups.count; at += 1 + chart->config_words) {
        for (uint32_t first = 0, members = snapshot->groups.items[at]; first < members; first += BLOCK_ROWS) {
            uint32_t rows = sfi_rows_from(first, members);
            sfi_count_texts(chart, cells, rows, rows, false);
            cells += (size_t)rows * (chart->first_temporary - chart->first_own_cell);
        }
    }
    while (snapshot->side_count) sfi_side_clear(snapshot->sides.items[--snapshot->side_count].side, chart);
    snapshot->groups.count = snapshot->cells.count = snapshot->positions.count = snapshot->numbers.count = 0;
}

static NO_INLINE sfsm_status copy_side(sfsm_snapshot *snapshot, const sfsm_machine *member, Copier *copier) {
    const sfsm_chart *chart = snapshot->image.runner.chart;
    if (snapshot->side_count == snapshot->sides.count) {
        Side *side = RESERVE(copier->allocator, snapshot->sides, 1) ? sfi_side_new(chart, copier->allocator) : NULL;
        if (!side) return SFSM_NO_MEMORY;
        snapshot->sides.items[snapshot->sides.count++].side = side;
    }
    MemberSide *to = &snapshot->sides.items[snapshot->side_count++];
    to->position = member->position;
    return sfi_copy_side(to->side, member->context, chart, copier);
}

static sfsm_status copy_members(sfsm_snapshot *snapshot, const sfsm_crowd *crowd, bool opens_hosts) {
    const sfsm_allocator *allocator = &snapshot->image.runner.allocator;
    uint32_t count = crowd->members;
    if (!RESERVE(allocator, snapshot->numbers, count) || !RESERVE(allocator, snapshot->generators, count))
        return SFSM_NO_MEMORY;
    Copier copier = {.allocator = allocator, .opens_hosts = opens_hosts};
    sfsm_status status = SFSM_OK;
    uint32_t *numbers = snapshot->numbers.items;
    uint64_t *generators = snapshot->generators.items;
    for (uint32_t position = 0; position < count; position++) {
        const sfsm_machine *member = sfi_member_at(crowd, position);
        numbers[position] = member->number;
        generators[position] = member->generator;
        if (UNLIKELY(member->has_side) && (status = copy_side(snapshot, member, &copier)) != SFSM_OK) break;
    }
    sfi_copier_free(&copier);
    snapshot->numbers.count = count;
    snapshot->last_number = crowd->last_number;
    /* Reading a host's value may run its finalisers, and one of those may have spawned. */
    return status == SFSM_OK && crowd->members != count ? SFSM_BUSY : status;
}

static void copy_group(sfsm_snapshot *snapshot, const sfsm_crowd *crowd, const Group *group) {
    const sfsm_chart *chart = crowd->runner.chart;
    uint32_t *header = snapshot->groups.items + snapshot->groups.count;
    *header = group->members;
    memcpy(header + 1, group->config, chart->config_words * sizeof *header);
    snapshot->groups.count += 1 + chart->config_words;
    uint32_t end = snapshot->positions.count += group->members;
    for (const Block *block = group->top; block; block = block->below) {
        end -= block->rows;
        Cell *cells = snapshot->cells.items + (size_t)end * crowd->width;
        sfi_copy_columns(cells, block->rows, block->cells, BLOCK_ROWS, block->rows, crowd->width);
        sfi_count_texts(chart, cells, block->rows, block->rows, true);
        memcpy(snapshot->positions.items + end, block->positions, block->rows * sizeof *block->positions);
    }
}

sfsm_status sfi_capture_crowd(sfsm_crowd *crowd, sfsm_snapshot **snapshot, bool opens_hosts) {
    const Runner *r = &crowd->runner;
    if (!sfi_reuse_snapshot(snapshot, r)) return SFSM_NO_MEMORY;
    sfsm_snapshot *to = *snapshot;
    sfsm_status status = copy_members(to, crowd, opens_hosts);
    if (status != SFSM_OK) return status;
    if (!RESERVE(&r->allocator, to->groups, (size_t)crowd->groups.count * (1 + r->chart->config_words)) ||
        !RESERVE(&r->allocator, to->cells, (size_t)crowd->members * crowd->width) ||
        !RESERVE(&r->allocator, to->positions, crowd->members))
        return SFSM_NO_MEMORY;
    for (uint32_t i = 0; i < crowd->groups.count; i++) copy_group(to, crowd, crowd->groups.items[i]);
    sfi_copy_variables(&to->image.runner, r, true, false);
    to->contents = HOLDS_CROWD;
    return SFSM_OK;
}

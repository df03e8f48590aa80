#include "side.h"

static uint32_t held_count(const sfsm_chart *chart) { return chart->states->first_latch + chart->states->latch_count; }

static size_t side_size(const sfsm_chart *chart) {
    return sizeof(Side) + ((size_t)chart->history_size + held_count(chart)) * sizeof(uint32_t);
}

static bool reserve_holdings(Side *side, const sfsm_chart *chart, const sfsm_allocator *allocator, size_t entries) {
    if (side->holdings.count >= entries * chart->slot_count) return true;
    if (!RESERVE(allocator, side->holdings, chart->slot_count)) return false;
    memset(side->holdings.items + side->holdings.count, 0, chart->slot_count * sizeof(Holding));
    side->holdings.count += chart->slot_count;
    return true;
}

Side *sfi_side_new(const sfsm_chart *chart, const sfsm_allocator *allocator) {
    Side *side = sfi_alloc_zeroed(allocator, side_size(chart));
    if (!side) return NULL;
    side->history = (uint32_t *)(side + 1);
    side->held_at = side->history + chart->history_size;
    if (RESERVE(allocator, side->stack, 1) && reserve_holdings(side, chart, allocator, 1)) return side;
    sfi_side_free(side, chart, allocator);
    return NULL;
}

bool sfi_side_reserve_cover(Side *side, const sfsm_chart *chart, const sfsm_allocator *allocator) {
    return reserve_holdings(side, chart, allocator, (size_t)side->covered_count + 2) &&
           RESERVE(allocator, side->covered_latches, chart->entry_latch_words);
}

void sfi_task_clear(Task *task) {
    sfsm_release(task->shown.handle);
    sfsm_release(task->shown.result);
    *task = (Task){0};
}

void sfi_side_clear(Side *side, const sfsm_chart *chart) {
    for (uint32_t i = 0; i < side->stack.count; i++) sfsm_release(side->stack.items[i].value);
    for (uint32_t i = 0; i < side->holdings.count; i++) {
        sfi_clear(&side->holdings.items[i].data);
        sfi_task_clear(&side->holdings.items[i].task);
    }
    sfi_queue_clear(&side->queue);
    side->stack.count = side->errands.count = side->covered_latches.count = side->covered_count = 0;
    side->half_done = side->remembers = false;
    memset(side + 1, 0, side_size(chart) - sizeof *side);
}

void sfi_side_close(Side *side, const sfsm_chart *chart) {
    side->watcher = NULL;
    sfi_clear(&side->reading);
    sfi_side_clear(side, chart);
}

void sfi_side_free(Side *side, const sfsm_chart *chart, const sfsm_allocator *allocator) {
    if (!side) return;
    sfi_side_close(side, chart);
    FREE_ARRAY(allocator, side->stack);
    FREE_ARRAY(allocator, side->queue.requests);
    FREE_ARRAY(allocator, side->errands);
    FREE_ARRAY(allocator, side->holdings);
    FREE_ARRAY(allocator, side->covered_latches);
    sfi_free(allocator, side, side_size(chart));
}

void sfi_side_copy_memory(Side *to, const Side *from, const sfsm_chart *chart) {
    to->remembers = from->remembers;
    memcpy(to + 1, from + 1, side_size(chart) - sizeof *to);
}

bool sfi_side_is_used(const Side *side, const sfsm_chart *chart) {
    if (side->stack.count || side->queue.requests.count || side->watcher || side->reading.type || side->half_done ||
        side->remembers)
        return true;
    for (uint32_t slot = 1; slot < chart->slot_count; slot++)
        if (side->holdings.items[slot].data.type != SFSM_NIL || side->holdings.items[slot].task.stage) return true;
    return false;
}

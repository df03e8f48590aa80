/* The memory of a state's extras, and moving an entry between them and the awake place. */
#include "state.h"

const Extras sfi_no_extras;

static uint32_t chart_latch_count(const sfsm_chart *chart) {
    return chart->states->first_latch + chart->states->latch_count;
}

uint32_t sfi_extras_word_count(const sfsm_chart *chart) {
    return chart->history_size + chart_latch_count(chart) + sfi_fresh_word_count(chart);
}

static size_t extras_size(const sfsm_chart *chart) {
    return sizeof(Extras) + sfi_extras_word_count(chart) * sizeof(uint32_t);
}

Extras *sfi_extras_new(const sfsm_chart *chart, const sfsm_allocator *allocator) {
    Extras *extras = sfi_alloc_zeroed(allocator, extras_size(chart));
    if (!extras) return NULL;
    extras->history = (uint32_t *)(extras + 1);
    extras->reached_at = extras->history + chart->history_size;
    extras->half_fresh = extras->reached_at + chart_latch_count(chart);
    return extras;
}

void sfi_task_clear(Task *task) {
    sfsm_release(task->shown.handle);
    sfsm_release(task->shown.result);
    *task = (Task){0};
}

void sfi_drop_kept_events(Extras *extras) {
    while (extras->kept.count) sfi_request_release(&extras->kept.items[--extras->kept.count].event);
}

static void count_entry_texts(const sfsm_chart *chart, const Cell *cells, bool keeps) {
    for (uint32_t i = chart->first_entry_text - chart->first_own_cell; i < sfi_entry_cell_count(chart); i++)
        (keeps ? sfi_keep_cell : sfi_release_cell)(cells[i]);
}

void sfi_extras_clear(Extras *extras, const sfsm_chart *chart) {
    for (uint32_t i = 0; i < extras->stack.count; i++) sfi_clear(&extras->stack.items[i].value);
    for (uint32_t i = 0; i < extras->data.count; i++) sfi_clear(&extras->data.items[i]);
    for (uint32_t i = 0; i < extras->tasks.count; i++) sfi_task_clear(&extras->tasks.items[i]);
    for (uint32_t i = 0; i < extras->covered.count; i++)
        count_entry_texts(chart, sfi_covered_cells(extras, chart, i), false);
    sfi_queue_clear(&extras->queue);
    sfi_drop_kept_events(extras);
    extras->stack.count = extras->covered.count = extras->covered_words.count = extras->covered_cells.count = 0;
    extras->data.count = extras->tasks.count = extras->calls.count = 0;
    extras->pushed_as = SFSM_NONE;
    extras->half.is_open = extras->has_undrawn_timers = extras->remembers = false;
    memset(extras->history, 0, sfi_extras_word_count(chart) * sizeof(uint32_t));
}

void sfi_extras_close(Extras *extras, const sfsm_chart *chart) {
    extras->lasting.observers.list.count = extras->lasting.observers.types = 0;
    sfi_clear(&extras->lasting.reading);
    sfi_extras_clear(extras, chart);
}

void sfi_extras_free(const Extras *ending, const sfsm_chart *chart, const sfsm_allocator *allocator) {
    if (!ending || ending == &sfi_no_extras) return;
    Extras *extras = (Extras *)ending;
    sfi_extras_close(extras, chart);
    FREE_ARRAY(allocator, extras->stack);
    FREE_ARRAY(allocator, extras->covered);
    FREE_ARRAY(allocator, extras->covered_words);
    FREE_ARRAY(allocator, extras->covered_cells);
    FREE_ARRAY(allocator, extras->data);
    FREE_ARRAY(allocator, extras->tasks);
    FREE_ARRAY(allocator, extras->calls);
    FREE_ARRAY(allocator, extras->queue.requests);
    FREE_ARRAY(allocator, extras->kept);
    FREE_ARRAY(allocator, extras->lasting.observers.list);
    sfi_free(allocator, extras, extras_size(chart));
}

bool sfi_has_awake_data(const Extras *extras, const sfsm_chart *chart) {
    size_t first = sfi_slot_index(chart, extras->covered.count, 0), end = first + chart->slot_count;
    for (size_t i = first; i < end && i < extras->data.count; i++)
        if (extras->data.items[i].type != SFSM_NIL) return true;
    return false;
}

bool sfi_has_awake_task(const Extras *extras, const sfsm_chart *chart) {
    size_t first = sfi_slot_index(chart, extras->covered.count, 0), end = first + chart->slot_count;
    for (size_t i = first + TOP_SLOT; i < end && i < extras->tasks.count; i++)
        if (extras->tasks.items[i].stage) return true;
    return false;
}

bool sfi_extras_are_used(const Extras *extras, const sfsm_chart *chart) {
    return extras->stack.count || extras->queue.requests.count || extras->kept.count || extras->pushed_as ||
           extras->half.is_open || extras->has_undrawn_timers || extras->remembers || extras->lasting.observers.types ||
           extras->lasting.reading.type || sfi_has_awake_data(extras, chart) || sfi_has_awake_task(extras, chart);
}

bool sfi_needs_whole_frame(const Extras *extras, const uint32_t *words) {
    for (uint32_t i = 0; i < extras->kept.count; i++)
        if (!extras->kept.items[i].deferred) return true;
    return extras->queue.requests.count || extras->half.is_open || extras->has_undrawn_timers ||
           (extras->stack.count && !sfi_has_entry(words));
}

/* Zeroes are nil, and NO_TASK. */
#define LENGTHEN_TO(allocator, array, index)                                                                           \
    if ((index) >= (array).count) {                                                                                    \
        size_t more = (index) + 1 - (array).count;                                                                     \
        if (!RESERVE(allocator, array, more)) return NULL;                                                             \
        memset((array).items + (array).count, 0, more * sizeof *(array).items);                                        \
        (array).count += (uint32_t)more;                                                                               \
    }

sfsm_value *sfi_reserve_data(Extras *extras, const sfsm_allocator *allocator, size_t index) {
    LENGTHEN_TO(allocator, extras->data, index)
    return &extras->data.items[index];
}

Task *sfi_reserve_task(Extras *extras, const sfsm_allocator *allocator, size_t index) {
    LENGTHEN_TO(allocator, extras->tasks, index)
    return &extras->tasks.items[index];
}

bool sfi_reserve_entries(Extras *extras, const sfsm_chart *chart, const sfsm_allocator *allocator, bool covers,
                         size_t waiting) {
    if (!RESERVE(allocator, extras->stack, waiting + covers)) return false;
    return !covers || (RESERVE(allocator, extras->covered, 1) &&
                       RESERVE(allocator, extras->covered_words, sfi_covered_word_count(chart)) &&
                       RESERVE(allocator, extras->covered_cells, sfi_entry_cell_count(chart)));
}

void sfi_clone_entry_cells(const sfsm_chart *chart, Cell *to, const Cell *from) {
    count_entry_texts(chart, from, true);
    COPY_FEW(to, from, sfi_entry_cell_count(chart));
}

void sfi_move_entry_cells(const sfsm_chart *chart, Cell *to, const Cell *from) {
    count_entry_texts(chart, to, false);
    COPY_FEW(to, from, sfi_entry_cell_count(chart));
}

void sfi_copy_entry_cells(const sfsm_chart *chart, Cell *to, const Cell *from) {
    count_entry_texts(chart, from, true);
    sfi_move_entry_cells(chart, to, from);
}

void sfi_cover_entry(MachineState *state, sfsm_chart *chart, const uint32_t *fresh) {
    Extras *extras = (Extras *)state->extras;
    const uint32_t config_words = chart->config_words, cell_count = sfi_entry_cell_count(chart);
    const Configuration *whole = state->configuration;
    const Configuration *entryless = whole->number ? sfi_cached_entryless(chart, whole) : NULL;
    const uint32_t *words = whole->words;
    uint32_t *covered = extras->covered_words.items + extras->covered_words.count;
    Cell *cells = extras->covered_cells.items + extras->covered_cells.count;
    extras->covered.items[extras->covered.count++] =
        (CoveredEntry){extras->stack.count, extras->pushed_as, extras->frame, entryless ? whole : NULL};
    extras->stack.items[extras->stack.count++] = (Entry){.state = sfi_slots(words)[TOP_SLOT], .entered = true};
    extras->pushed_as = SFSM_NONE;
    extras->covered_words.count += sfi_covered_word_count(chart);
    extras->covered_cells.count += cell_count;
    COPY_FEW(covered + config_words, fresh, sfi_fresh_word_count(chart));
    sfi_clone_entry_cells(chart, cells, state->cells + chart->first_own_cell);
    if (LIKELY(entryless)) {
        /* The two differ in just the entry's words, which the second has as zeroes. */
        FOR_FEW(i, config_words) covered[i] = words[i] ^ entryless->words[i];
        state->configuration = entryless;
        return;
    }
    uint32_t *left = sfi_edit_words(state, chart);
    for (uint32_t i = 0; i < config_words; i++) {
        covered[i] = sfi_is_entry_word(chart, i) ? left[i] : 0;
        left[i] ^= covered[i];
    }
}

void sfi_uncover_entry(MachineState *state, const sfsm_chart *chart, uint32_t *fresh) {
    Extras *extras = (Extras *)state->extras;
    const CoveredEntry *entry = &extras->covered.items[--extras->covered.count];
    extras->stack.count--;
    extras->pushed_as = entry->pushed_as;
    extras->covered_words.count -= sfi_covered_word_count(chart);
    extras->covered_cells.count -= sfi_entry_cell_count(chart);
    const uint32_t *covered = extras->covered_words.items + extras->covered_words.count;
    if (LIKELY(entry->configuration && sfi_load_pointer(&entry->configuration->entryless) == state->configuration)) {
        state->configuration = entry->configuration;
    } else {
        uint32_t *words = sfi_edit_words(state, chart);
        FOR_FEW(i, chart->config_words) words[i] |= covered[i];
    }
    const bool is_same_frame = entry->covered_in == extras->frame;
    FOR_FEW(i, sfi_fresh_word_count(chart)) fresh[i] = is_same_frame ? covered[chart->config_words + i] : 0;
    sfi_move_entry_cells(chart, state->cells + chart->first_own_cell,
                         extras->covered_cells.items + extras->covered_cells.count);
}

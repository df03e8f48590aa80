/* Sums up the machine's situation, and finds when its next deadline is. Times that are past everything they are
 * compared with count as one, or no search would end. */
#include "../plan/timers.h"
#include "../save/hash.h"
#include "search.h"

/* More than this many values in one state's data, as a table that holds itself has, are not told apart. */
enum { MOST_VALUES = 100000 };

typedef struct ChecksumDraft {
    Search *search;
    Checksum sum;
    uint32_t values_left;
} ChecksumDraft;

/* ---- Values ---- */

static uint64_t hash_value(ChecksumDraft *m, sfsm_value value, int depth);

/* A sum, so that the order of the keys does not matter. */
static uint64_t hash_record(ChecksumDraft *m, const sfsm_record *record, int depth) {
    uint64_t sum = 0;
    sfsm_value key, value;
    for (size_t cursor = 0; sfsm_record_next(record, &cursor, &key, &value);) {
        sum += sfi_mix(sfi_mix(1, hash_value(m, key, depth)), hash_value(m, value, depth));
        m->sum.bytes += 2 * sizeof value;
    }
    return sum;
}

static uint64_t hash_host_value(ChecksumDraft *m, sfsm_value value, int depth) {
    sfsm_record *record = sfsm_record_new(m->search->allocator);
    if (!record) return sfi_search_ran_out(m->search);
    bool is_plain = value.as.host->to_record && value.as.host->to_record(value, record) == SFSM_OK;
    uint64_t hash = is_plain ? hash_record(m, record, depth) : (uintptr_t)sfi_identity(value);
    sfi_record_release(record);
    return hash;
}

static uint64_t hash_value(ChecksumDraft *m, sfsm_value value, int depth) {
    value = sfi_follow(value);
    if (value.type == SFSM_NUMBER) return sfi_mix_number(SFSM_NUMBER, value.as.number);
    if (value.type == SFSM_TEXT) {
        m->sum.bytes += value.length;
        return sfi_hash_bytes(value.as.text, value.length);
    }
    if (!sfi_is_table(value)) return value.type + (uint64_t)sfi_truthy(value);
    if (depth == SFSM_MAX_NESTING || !m->values_left) {
        sfi_miss_outcomes(m->search, "data");
        return 0;
    }
    m->values_left--;
    return sfi_mix(SFSM_RECORD, value.type == SFSM_RECORD ? hash_record(m, value.as.record, depth + 1)
                                                          : hash_host_value(m, value, depth + 1));
}

static void add(uint64_t *part, uint64_t word) { *part = sfi_mix(*part, word); }
static void add_value(ChecksumDraft *m, uint64_t *part, sfsm_value value) { add(part, hash_value(m, value, 0)); }

static void add_words(uint64_t *part, const uint32_t *words, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) add(part, words[i]);
}

static void add_variable(ChecksumDraft *m, sfsm_id id, Cell cell) {
    const Search *s = m->search;
    if (s->limits[id] == -HUGE_VAL) return;
    sfsm_value value = sfi_cell_value(cell, s->chart->variables.items[id - 1].type);
    if (value.type == SFSM_NUMBER && value.as.number > s->limits[id]) value.as.number = s->limits[id];
    add_value(m, s->is_input[id] ? &m->sum.inputs : &m->sum.variables, value);
}

static void add_chart_variable(ChecksumDraft *m, sfsm_id id) {
    const Variable *variable = &m->search->chart->variables.items[id - 1];
    if (!variable->state) add_variable(m, id, m->search->runner->state.cells[variable->cell]);
}

/* ---- Times ---- */

/* A time, with what is known of the deadlines that are measured on it. */
typedef struct RisingTime {
    double time;
    bool runs;       /* it does not while its state is covered */
    bool has_future; /* a deadline is still to come */
} RisingTime;

static void add_seconds(ChecksumDraft *m, double seconds) {
    m->sum.times = sfi_mix_number(m->sum.times, floor(seconds / TIME_TOLERANCE + 0.5));
}

/* An infinite deadline stands for one in every frame. */
static void note_deadline(ChecksumDraft *m, RisingTime *clock, double due) {
    if (sfi_has_reached(clock->time, due)) return;
    clock->has_future = true;
    double left = due == HUGE_VAL ? 0 : due - clock->time;
    if (clock->runs && left < m->sum.next_due) m->sum.next_due = left;
}

/* What matters of a timer or a wait is how long it has to go. */
static void add_countdown(ChecksumDraft *m, RisingTime clock, double due) {
    clock.has_future = false;
    if (due < HUGE_VAL) note_deadline(m, &clock, due);
    add_seconds(m, clock.has_future ? due - clock.time : due < HUGE_VAL ? 0 : -1);
}

static void add_marked_time(ChecksumDraft *m, RisingTime clock, sfsm_id id, bool since) {
    const Search *s = m->search;
    const uint32_t *first = &s->first_mark[2 * id + since];
    for (uint32_t i = first[0]; i < first[1]; i++) note_deadline(m, &clock, s->marks[i]);
    add_seconds(m, clock.has_future ? clock.time : -1);
}

/* It stays at 0 while its state is active. */
static void add_since(ChecksumDraft *m, sfsm_id id, double seconds) {
    bool runs = !sfi_has_match(m->search->chart, sfi_words(m->search->runner), id);
    add_marked_time(m, (RisingTime){seconds, runs, false}, id, true);
}

/* An entry of the stack, awake or covered. Its `cells` start with the one whose number is `first_cell`. */
typedef struct EntryView {
    const uint32_t *words;
    const Cell *cells;
    uint32_t first_cell;
    bool is_awake;
} EntryView;

static Cell cell_in(EntryView entry, uint32_t cell) { return entry.cells[cell - entry.first_cell]; }

static void add_timer(ChecksumDraft *m, EntryView entry, RisingTime clock, const Trigger *trigger) {
    const sfsm_chart *chart = m->search->chart;
    const Timer *timer = &trigger->timer;
    if (timer->kind == TIMER_HELD && !sfi_latch(chart, entry.words, trigger->holding_latch)) return;
    double start = timer->start_cell ? cell_in(entry, timer->start_cell).number : 0;
    if (timer->seconds >= 0 || timer->drawn) {
        add_countdown(m, clock, start + (timer->drawn ? cell_in(entry, timer->seconds_cell).number : timer->seconds));
        return;
    }
    /* Its seconds may change, so it is the time since its start that matters. */
    note_deadline(m, &clock, start + (entry.is_awake ? sfi_polled_seconds(m->search, trigger) : HUGE_VAL));
    add_seconds(m, clock.has_future ? clock.time - start : -1);
}

static void add_state(ChecksumDraft *m, EntryView entry, sfsm_id id) {
    const Search *s = m->search;
    const State *state = &s->chart->states[id];
    RisingTime clock = {state->time_cell ? cell_in(entry, state->time_cell).number : 0, entry.is_awake, false};
    for (size_t i = 0; s->is_reader[id] && i < s->desc->var_limit_count; i++)
        if (s->desc->var_limits[i].state == id) add_chart_variable(m, s->desc->var_limits[i].var);
    if (state->time_cell) add_marked_time(m, clock, id, false);
    for (uint32_t i = state->first_trigger; i < state->first_trigger + state->trigger_count; i++)
        if (s->chart->triggers[i].timer.kind != NO_TIMER) add_timer(m, entry, clock, &s->chart->triggers[i]);
    for (const OwnCell *own = state->cells.items; own < END_OF(state->cells); own++) {
        Cell cell = cell_in(entry, own->cell);
        if (own->use == CELL_VARIABLE) add_variable(m, own->of, cell);
        if (own->use == CELL_WAIT_END) add_countdown(m, clock, cell.number);
        if (own->use == CELL_SINCE) add_since(m, own->of, cell.number);
        if (own->use == CELL_ROUTINE_NUMBER || (own->use == CELL_PREVIOUS && s->desc->reads_previous))
            m->sum.variables = sfi_mix_number(m->sum.variables, cell.number);
    }
}

/* ---- The whole machine ---- */

static void add_entry(ChecksumDraft *m, EntryView entry, uint32_t number) {
    const sfsm_chart *chart = m->search->chart;
    const Extras *extras = m->search->runner->state.extras;
    add_words(&m->sum.place, entry.words, chart->config_words);
    for (uint32_t slot = TOP_SLOT; slot < chart->slot_count; slot++) {
        sfsm_id id = sfi_slots(entry.words)[slot];
        if (!id) continue;
        add_state(m, entry, id);
        add_value(m, &m->sum.place, *sfi_data_at(extras, sfi_slot_index(chart, number, slot)));
        const Task *task = sfi_task_at(extras, sfi_slot_index(chart, number, slot));
        if (!task) continue;
        m->sum.has_own_routine |= !chart->states[id].routine_program;
        add(&m->sum.place, (uint64_t)task->stage << 32 | (uint32_t)task->shown.stage);
        if (chart->states[id].routine_program) add_value(m, &m->sum.variables, task->shown.handle);
    }
}

static void add_request(ChecksumDraft *m, uint64_t *part, const Request *request) {
    add_words(part, (uint32_t[]){request->verb, request->id, request->entry}, 3);
    add_value(m, part, sfsm_text(request->name));
    add_value(m, part, request->value);
}

static void add_extras(ChecksumDraft *m, const Extras *extras) {
    const sfsm_chart *chart = m->search->chart;
    uint64_t *place = &m->sum.place;
    if (extras->pushed_as) add(place, extras->pushed_as);
    for (uint32_t i = 0; i < extras->stack.count; i++) {
        add(place, extras->stack.items[i].state);
        add_value(m, place, extras->stack.items[i].value);
    }
    for (uint32_t i = 0; i < extras->covered.count; i++) {
        add(place, extras->covered.items[i].pushed_as);
        EntryView entry = {sfi_covered_words(extras, chart, i), sfi_covered_cells(extras, chart, i),
                           chart->first_own_cell, false};
        add_entry(m, entry, i);
    }
    for (uint32_t i = extras->queue.head; i < extras->queue.requests.count; i++)
        add_request(m, place, &extras->queue.requests.items[i]);
    for (uint32_t i = 0; extras->remembers && i < chart->history_size; i++)
        if (extras->history[i]) add(place, (uint64_t)i << 32 | extras->history[i]);
    for (uint32_t i = 0; i < extras->kept.count; i++) {
        add_request(m, &m->sum.times, &extras->kept.items[i].event);
        add_countdown(m, (RisingTime){0, true, false}, extras->kept.items[i].seconds_left);
    }
}

Checksum sfi_situation_checksum(Search *s) {
    const MachineState *state = &s->runner->state;
    ChecksumDraft m = {s, {.next_due = HUGE_VAL}, MOST_VALUES};
    EntryView awake = {state->configuration->words, state->cells, 0, true};
    add_state(&m, awake, SFSM_NONE);
    add_entry(&m, awake, state->extras->covered.count);
    add_extras(&m, state->extras);
    for (sfsm_id id = 1; id <= s->chart->variables.count; id++)
        if (!s->has_readers[id]) add_chart_variable(&m, id);
    return m.sum;
}

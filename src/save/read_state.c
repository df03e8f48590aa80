/* Reads one active state: its time, data, variables and routine. */
#include <math.h>

#include "../expr/routine.h"
#include "reader.h"

static void add_cell_fill(Reader *reader, const Place *at, FillKind kind, EnteredEntry entry, uint32_t cell) {
    sfi_add_fill(reader, at, (Fill){kind, .spot = sfi_cell_spot(reader->chart, entry, cell)});
}

/* Whether the state's routine can go on from where the saved one stood. One that is a function can only in a reload. */
static bool is_same_routine(const Reader *reader, const Place *routine, const State *state) {
    const sfsm_value code = sfi_field(routine, "code").value;
    char digits[HEX_DIGITS + 1];
    if (state->routine_program)
        return sfi_equal(code, sfi_spell_word(state->routine_program->routine->fingerprint, digits));
    const Mending *mending = reader->mending;
    if (!mending || mending->copier || !state->routine.fn) return false;
    const sfsm_routine *old =
        &mending->old_chart->states[sfi_names_id(&mending->old_chart->state_names, state->name)].routine;
    return old->fn == state->routine.fn &&
           (old->user == state->routine.user ||
            (state->routine.same && state->routine.same(old->user, state->routine.user)));
}

static void read_string_routine(Reader *reader, const Place *routine, const State *state, EnteredEntry entry) {
    const RoutineLayout *layout = state->routine_program->routine;
    const Place place = sfi_field(routine, "place"), numbers = sfi_field(routine, "numbers");
    sfi_expect_whole(reader->walk, &place, 1, layout->place_count);
    for (uint32_t i = sfi_expect_list(reader->walk, &numbers, layout->number_count); i--;) {
        const Place number = sfi_item(&numbers, i);
        add_cell_fill(reader, &number, FILL_NUMBER, entry, state->wait_cell + 1 + i);
    }
}

/* One that calls is taken to have made its push. The queue, which is read later, may say otherwise. */
static void resume_routine(Reader *reader, const Place *routine, sfsm_id id, EnteredEntry entry, Task *task) {
    const State *state = &reader->chart->states[id];
    const Place values = sfi_field(routine, "values"), result = sfi_field(routine, "result");
    uint32_t index = (uint32_t)(task - reader->extras->tasks.items);
    if (state->routine_program) read_string_routine(reader, routine, state, entry);
    if (!sfi_walking(reader->walk)) return;
    task->stage = sfi_expect_flag(reader->walk, routine, "calls") ? TASK_CALLED : TASK_WAITING;
    task->ran_in = sfi_expect_flag(reader->walk, routine, "fresh") ? reader->extras->frame : 0;
    task->shown.stage = (int)sfi_field(routine, "place").value.as.number;
    sfi_add_fill(reader, &values,
                 (Fill){state->routine_program ? FILL_LOCALS : FILL_VALUE, id, .spot = {AREA_TASK_HANDLE, index}});
    sfi_add_fill(reader, &result, (Fill){FILL_VALUE, .spot = {AREA_TASK_RESULT, index}});
}

/* Returns whether a routine that was part of the way through has to stop. */
static bool read_routine(Reader *reader, const Place *saved, sfsm_id id, EnteredEntry entry) {
    const sfsm_chart *chart = reader->chart;
    const State *state = &chart->states[id];
    const Place routine = sfi_field(saved, "routine"), until = sfi_field(&routine, "until"),
                time = sfi_field(saved, "time");
    bool was_under_way = sfi_field(&routine, "place").value.type != SFSM_NIL;
    if (!sfi_has_routine(state)) return was_under_way;
    bool finished = sfi_expect_flag(reader->walk, saved, "finished");
    reader->out->state.cells[state->wait_cell].number = finished ? HUGE_VAL : 0;
    if (finished) return false;
    Task *task =
        sfi_reserve_task(reader->extras, reader->walk->allocator, sfi_slot_index(chart, entry.number, state->slot));
    if (!sfi_need(reader->walk, task != NULL)) return false;
    task->stage = TASK_NEW;
    bool stops = was_under_way && !is_same_routine(reader, &routine, state);
    /* A routine that starts now counts its first wait from now. */
    const Place *wait_end = stops || routine.value.type == SFSM_NIL ? &time : &until;
    if (saved->value.type != SFSM_NIL) add_cell_fill(reader, wait_end, FILL_SECONDS, entry, state->wait_cell);
    if (stops)
        sfi_list_move(reader->walk, &reader->out->moves, "routine", state->name, state->name);
    else if (was_under_way)
        resume_routine(reader, &routine, id, entry, task);
    return stops;
}

static void start_cells(Reader *reader, const State *state) {
    Cell *cells = reader->out->state.cells;
    for (uint32_t i = 0; i < state->cells.count; i++) cells[state->cells.items[i].cell] = state->cells.items[i].initial;
}

bool sfi_read_active_state(Reader *reader, const Place *saved, sfsm_id id, EnteredEntry entry) {
    const sfsm_chart *chart = reader->chart;
    const State *state = &chart->states[id];
    const Place time = sfi_field(saved, "time"), data = sfi_field(saved, "data");
    bool is_new = saved->value.type == SFSM_NIL;
    sfi_writable_slots(sfi_edit_words(&reader->out->state, chart))[state->slot] = id;
    start_cells(reader, state);
    if (!is_new) add_cell_fill(reader, &time, FILL_SECONDS, entry, state->time_cell);
    if (reader->extras->half.is_open && (is_new || sfi_expect_flag(reader->walk, saved, "fresh")))
        reader->extras->half_fresh[state->slot / 32] |= 1U << state->slot % 32;
    size_t index = sfi_slot_index(chart, entry.number, state->slot);
    if ((data.value.type != SFSM_NIL || state->data.type != SFSM_NIL) &&
        sfi_need(reader->walk, sfi_reserve_data(reader->extras, reader->walk->allocator, index) != NULL))
        sfi_add_fill(reader, &data, (Fill){FILL_STATE_DATA, id, .spot = {AREA_DATA, (uint32_t)index}});
    sfi_read_state_variables(reader, saved, state, entry);
    sfi_read_triggers(reader, saved, state, entry);
    return read_routine(reader, saved, id, entry);
}

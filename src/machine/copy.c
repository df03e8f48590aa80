#include "copy.h"

static void visit_one(sfsm_value *value, ValueVisitor visit, void *user) {
    if (value->type >= SFSM_TEXT) visit(user, value);
}

void sfi_visit_values(Extras *extras, ValueVisitor visit, void *user) {
    Queue *queue = &extras->queue;
    for (uint32_t i = 0; i < extras->stack.count; i++) visit_one(&extras->stack.items[i].value, visit, user);
    for (uint32_t i = 0; i < extras->data.count; i++) visit_one(&extras->data.items[i], visit, user);
    for (uint32_t i = queue->head; i < queue->requests.count; i++)
        visit_one(&queue->requests.items[i].value, visit, user);
    for (uint32_t i = 0; i < extras->kept.count; i++) visit_one(&extras->kept.items[i].event.value, visit, user);
    for (uint32_t i = 0; i < extras->tasks.count; i++) {
        visit_one(&extras->tasks.items[i].shown.handle, visit, user);
        visit_one(&extras->tasks.items[i].shown.result, visit, user);
    }
}

sfsm_status sfi_check_copyable(const sfsm_chart *chart, View view, sfsm_error *error) {
    const Extras *extras = view.extras;
    for (uint32_t i = 0; i < extras->tasks.count; i++) {
        if (extras->tasks.items[i].stage <= TASK_NEW) continue;
        const State *state =
            &chart->states[sfi_slots(sfi_entry_words(view, chart, i / chart->slot_count))[i % chart->slot_count]];
        if (!state->routine_program)
            return sfi_error(
                error, SFSM_INVALID,
                "the routine of the state '%.200s' is running, and is a function; one that is written as a "
                "string can be saved at any moment",
                state->name);
    }
    for (uint32_t i = extras->queue.head; i < extras->queue.requests.count; i++)
        if (extras->queue.requests.items[i].verb > SFSM_SEND)
            return sfi_error(error, SFSM_INVALID, "a 'jump', 'restore' or 'close' is waiting; ask for that afterwards");
    return SFSM_OK;
}

/* Once memory has run out, the rest become nil, so that all can be released alike. */
typedef struct Keeper {
    const sfsm_allocator *allocator;
    bool failed;
} Keeper;

static void keep_value(void *user, sfsm_value *value) {
    Keeper *keeper = user;
    if (keeper->failed)
        *value = sfi_nil;
    else
        keeper->failed = sfsm_keep(keeper->allocator, value) != SFSM_OK;
}

/* A request that has a receiver counts as made after the restore that is being applied. */
static void adopt_request(Request *request) {
    if (request->name) sfi_keep_cell((Cell){.text = request->name});
    request->receiver = NULL;
}

#define FOR_EACH_ARRAY(DO)                                                                                             \
    DO(stack) DO(covered) DO(covered_words) DO(covered_cells) DO(data) DO(tasks) DO(calls) DO(queue.requests) DO(kept)

bool sfi_copy_extras(Extras *to, const Extras *from, const sfsm_chart *chart, const sfsm_allocator *allocator) {
#define MAKE_ROOM(array)                                                                                               \
    if (!RESERVE(allocator, to->array, from->array.count)) return false;
#define COPY(array)                                                                                                    \
    if ((to->array.count = from->array.count) != 0)                                                                    \
        memcpy(to->array.items, from->array.items, from->array.count * sizeof *from->array.items);
    FOR_EACH_ARRAY(MAKE_ROOM)
    FOR_EACH_ARRAY(COPY)
#undef MAKE_ROOM
#undef COPY
    to->pushed_as = from->pushed_as;
    to->queue.head = from->queue.head;
    to->queue.bound = from->queue.bound;
    to->frame = from->frame;
    to->half = from->half;
    to->has_undrawn_timers = from->has_undrawn_timers;
    to->remembers = from->remembers;
    if (from->history) memcpy(to->history, from->history, sfi_extras_word_count(chart) * sizeof *to->history);
    for (uint32_t i = to->queue.head; i < to->queue.requests.count; i++) adopt_request(&to->queue.requests.items[i]);
    for (uint32_t i = 0; i < to->kept.count; i++) adopt_request(&to->kept.items[i].event);
    for (uint32_t number = 0; number < to->covered.count; number++)
        for (uint32_t cell = chart->first_entry_text; cell < chart->entry_cell_end; cell++)
            sfi_keep_cell(sfi_covered_cells(to, chart, number)[cell - chart->first_own_cell]);
    Keeper keeper = {allocator, false};
    sfi_visit_values(to, keep_value, &keeper);
    if (keeper.failed) sfi_extras_clear(to, chart);
    return !keeper.failed;
}

void sfi_copy_cells(const sfsm_chart *chart, Cell *to, const Cell *from, uint32_t first, uint32_t end) {
    for (uint32_t i = 0; i < chart->text_cells.count; i++) {
        uint32_t cell = chart->text_cells.items[i];
        if (cell < first || cell >= end) continue;
        sfi_keep_cell(from[cell]);
        sfi_release_cell(to[cell]);
    }
    memcpy(to + first, from + first, (end - first) * sizeof *to);
}

bool sfi_copy_state(MachineState *to, const MachineState *from, const sfsm_chart *chart,
                    const sfsm_allocator *allocator) {
    if (to->extras != &sfi_no_extras) {
        sfi_extras_clear((Extras *)to->extras, chart);
    } else if (from->extras != &sfi_no_extras) {
        const Extras *extras = sfi_extras_new(chart, allocator);
        if (!extras) return false;
        to->extras = extras;
    }
    if (from->configuration->number)
        to->configuration = from->configuration;
    else
        memcpy(sfi_edit_words(to, chart), from->configuration->words, chart->config_words * sizeof(uint32_t));
    sfi_copy_cells(chart, to->cells, from->cells, FIRST_SHARED_CELL, chart->first_temporary);
    to->generator = from->generator;
    return from->extras == &sfi_no_extras || sfi_copy_extras((Extras *)to->extras, from->extras, chart, allocator);
}

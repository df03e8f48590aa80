/* Writes a machine as a tree. */
#include <inttypes.h>
#include <stdio.h>

#include "save.h"

const char *const sfi_request_kinds[] = {"", "go", "push", "pop", "reset", "send", "", "close"};
const char *const sfi_stop_names[] = {"halt", "restore", "budget"};

/* An `encode` may add to the machine's queue, so nothing here keeps a pointer into that. */
typedef struct Source {
    Packer *packer;
    const sfsm_chart *chart;
    View view;
} Source;

sfsm_status sfi_check_copyable(const sfsm_chart *chart, View view, sfsm_error *error) {
    const Side *side = view.side;
    if (!side) return SFSM_OK;
    for (uint32_t entry = 0; chart->has_routines && entry <= side->covered_count; entry++) {
        const Holding *held = sfi_holdings(side, chart, entry);
        for (uint32_t slot = 1; slot < chart->slot_count; slot++)
            if (sfi_is_under_way(&held[slot].task))
                return sfi_error(
                    error, SFSM_INVALID, "the routine of the state '%.200s' is running",
                    chart->states[entry < side->covered_count ? held[slot].state : view.config[1 + slot]].name);
    }
    for (uint32_t i = side->queue.head; i < side->queue.requests.count; i++)
        if (side->queue.requests.items[i].verb > SFSM_SEND)
            return sfi_error(error, SFSM_INVALID, "a 'jump', 'restore' or 'close' is waiting; ask for that afterwards");
    return SFSM_OK;
}

static void write_variables(const Source *source, sfsm_record *to, const Cell *shared) {
    const sfsm_chart *chart = source->chart;
    Walk *walk = &source->packer->walk;
    sfsm_record *values = sfi_new_record(walk);
    for (uint32_t i = 0; i < chart->variables.count && sfi_walking(walk); i++) {
        const Variable *variable = &chart->variables.items[i];
        if (variable->shared != (shared != NULL) || !(source->packer->as_they_are || sfi_is_saved(chart, i))) continue;
        Cell cell = shared ? shared[variable->cell] : *sfi_view_cell(source->view, chart, variable->cell);
        sfi_step(walk,
                 sfsm_record_set(values, sfsm_text(sfi_variable_name(chart, i)), sfi_cell_value(cell, variable->type)));
    }
    sfi_put(source->packer, to, shared ? "shared" : "vars", sfsm_record_value(values));
    sfi_drop(values);
}

void sfi_write_shared(Packer *packer, sfsm_record *to, const Runner *home) {
    write_variables(&(Source){.packer = packer, .chart = home->chart}, to, home->env.cells);
}

static void write_held(Packer *packer, sfsm_record *to, const char *key, sfsm_value value, const char *holder,
                       const char *name) {
    if (!sfi_walking(&packer->walk)) return;
    sfi_put(packer, to, key, value);
    if (!sfi_walking(&packer->walk)) sfi_error_prepend(&packer->walk.error, "%s '%.200s': ", holder, name);
}

/* A waiting entry, or a request's target. */
static void write_target(const Source *source, sfsm_record *to, sfsm_id state, sfsm_value data) {
    const char *name = source->chart->states[state].name;
    if (state) sfi_put(source->packer, to, "name", sfsm_text(name));
    write_held(source->packer, to, "data", data, "state", name);
}

static void write_entered(const Source *source, sfsm_record *entry, uint32_t number) {
    const sfsm_chart *chart = source->chart;
    Packer *packer = source->packer;
    const Side *side = source->view.side;
    const uint32_t *active = source->view.config + 1, *latches = active + chart->slot_count + chart->chart_latch_words;
    bool covered = side && number < side->covered_count;
    if (covered && chart->entry_latch_words)
        latches = side->covered_latches.items + (size_t)number * chart->entry_latch_words;
    sfsm_record *inside = NULL;
    for (uint32_t slot = 1; slot < chart->slot_count; slot++) {
        const Holding held = side ? sfi_holdings(side, chart, number)[slot] : (Holding){0};
        sfsm_id id = covered ? held.state : active[slot];
        if (!id) continue;
        const State *state = &chart->states[id];
        if (state->parent && !inside) inside = sfi_put_record(packer, entry, "inside");
        sfsm_record *to = state->parent ? sfi_put_record(packer, inside, NULL) : entry;
        write_target(source, to, id, held.data);
        if (state->parent) sfi_put(packer, to, "parent", sfsm_text(chart->states[state->parent].name));
        double time = covered ? held.time : sfi_view_cell(source->view, chart, chart->first_time + slot)->number;
        sfi_put(packer, to, "time", sfsm_number(time));
        sfi_put_flag(packer, to, "finished", state->routine.fn && !held.task.stage);
        sfi_put_flag(packer, to, "fresh", side && side->half_done && !covered && held.entered_in == side->frame);
        sfi_write_latches(packer, to, chart, id, latches, chart->chart_latch_words * 32, side);
    }
}

static void write_stack(const Source *source, sfsm_record *to) {
    Packer *packer = source->packer;
    const Side *side = source->view.side;
    sfsm_record *stack = sfi_put_record(packer, to, "stack");
    bool awake = source->view.config[2] != SFSM_NONE;
    uint32_t entered = 0;
    for (uint32_t i = 0; side && i < side->stack.count && sfi_walking(&packer->walk); i++) {
        const Entry *entry = &side->stack.items[i];
        sfsm_record *item = sfi_put_record(packer, stack, NULL);
        if (entry->entered)
            write_entered(source, item, entered++);
        else
            write_target(source, item, entry->state, entry->value);
        sfi_put_flag(packer, item, entry->entered ? "paused" : "waiting", true);
    }
    if (awake) write_entered(source, sfi_put_record(packer, stack, NULL), entered);
}

static void write_history(const Source *source, sfsm_record *to) {
    const sfsm_chart *chart = source->chart;
    Packer *packer = source->packer;
    const Side *side = source->view.side;
    sfsm_record *history = sfi_put_record(packer, to, "history");
    for (sfsm_id id = 1; side && side->remembers && id < chart->state_count; id++) {
        const State *state = &chart->states[id];
        const sfsm_id *memory = side->history + state->memory;
        if (!state->memory_size || !*memory) continue;
        sfsm_record *item = sfi_put_record(packer, history, NULL);
        sfi_put(packer, item, "name", sfsm_text(state->name));
        sfsm_record *states = sfi_put_record(packer, item, "states");
        for (uint32_t i = 0; i < state->memory_size; i++)
            if (memory[i]) sfi_put(packer, states, NULL, sfsm_text(chart->states[memory[i]].name));
    }
}

static void write_event(const Source *source, sfsm_record *to, const Request *event) {
    const char *name = event->id ? sfi_names_at(&source->chart->event_names, event->id) : event->name;
    sfi_put(source->packer, to, "name", sfsm_text(name));
    write_held(source->packer, to, "data", event->value, "event", name ? name : "");
    if (event->entry) sfi_put(source->packer, to, "entry", sfsm_number(event->entry));
}

static void write_queue(const Source *source, sfsm_record *to) {
    Packer *packer = source->packer;
    const Queue *queue = source->view.side ? &source->view.side->queue : &(Queue){0};
    sfsm_record *list = sfi_put_record(packer, to, "queue"), *sequence = NULL;
    for (uint32_t i = 0, count = queue->requests.count - queue->head; i < count; i++) {
        const Request request = queue->requests.items[queue->head + i];
        /* An `encode` may have asked for a close, which only a reload keeps. */
        int last = packer->as_they_are ? VERB_CLOSE : SFSM_SEND;
        if (request.verb > last || !*sfi_request_kinds[request.verb]) continue;
        sfsm_record *item = sequence ? NULL : sfi_put_record(packer, list, NULL);
        if (item) sfi_put(packer, item, "kind", sfsm_text(sfi_request_kinds[request.verb]));
        if (item && request.verb == SFSM_PUSH) sequence = sfi_put_record(packer, item, "sequence");
        if (request.verb == SFSM_SEND)
            write_event(source, item, &request);
        else
            write_target(source, sequence ? sfi_put_record(packer, sequence, NULL) : item, request.id, request.value);
        if (!request.more) sequence = NULL;
    }
}

static void write_half_frame(Packer *packer, sfsm_record *to, const Side *side) {
    sfsm_record *frame = sfi_put_record(packer, to, "frame");
    sfi_put(packer, frame, "dt", sfsm_number(side->half_dt));
    if (side->half_stop) sfi_put(packer, frame, "stopped", sfsm_text(sfi_stop_names[highest_bit(side->half_stop)]));
    sfi_put_flag(packer, frame, "resumed", side->resumed_in == side->frame);
}

void sfi_write_machine(Packer *packer, sfsm_record *to, const sfsm_machine *machine) {
    const sfsm_chart *chart = sfi_home_of(machine)->chart;
    const Source source = {packer, chart, sfi_view(machine)};
    const Side *side = source.view.side;
    if (!packer->as_they_are && sfi_walking(&packer->walk)) sfi_check_copyable(chart, source.view, &packer->walk.error);
    char generator[17];
    snprintf(generator, sizeof generator, "%016" PRIx64, machine->generator);
    write_variables(&source, to, NULL);
    sfi_put(packer, to, "random", sfsm_text(generator));
    double time = chart->keeps_time ? sfi_view_cell(source.view, chart, chart->first_time)->number : 0;
    sfi_put(packer, to, "time", sfsm_number(time));
    write_stack(&source, to);
    sfi_write_latches(packer, to, chart, SFSM_NONE, source.view.config + 1 + chart->slot_count, 0, side);
    write_history(&source, to);
    write_queue(&source, to);
    if (side && side->half_done) write_half_frame(packer, to, side);
    sfi_put_flag(packer, to, "unstarted", source.view.config[0] & CONFIG_UNSTARTED);
}

/* Lists each state's triggers by the occasion on which they are tried, and finds the events that states send. */
#include <stdlib.h>

#include "builder.h"

/* The first pass counts, and the second fills. */
static void list_in(TriggerList *list, const Trigger *trigger) {
    if (list->items) list->items[list->count] = trigger;
    list->count++;
}

static void list_triggers(sfsm_chart *chart) {
    for (const Trigger *trigger = chart->triggers; trigger < chart->triggers + chart->trigger_count; trigger++) {
        State *state = &chart->states[trigger->source];
        if (!trigger->event_count) list_in(trigger->always ? &state->always : &state->polled, trigger);
        for (uint32_t i = 0; trigger->reached_latch && i < trigger->item_count; i++)
            list_in(&chart->states[sfi_goal_of(chart, trigger->items[i].state)].aimed_by, trigger);
    }
}

static bool make_room(sfsm_builder *builder, TriggerList *list) {
    if (list->count) list->items = (const Trigger **)sfi_chart_alloc(builder, list->count, sizeof(const Trigger *));
    list->count = 0;
    return sfi_building(builder);
}

static int compare_listeners(const void *first, const void *second) {
    const Listener *a = first, *b = second;
    if (a->event != b->event) return a->event < b->event ? -1 : 1;
    return (a->trigger > b->trigger) - (a->trigger < b->trigger);
}

/* The triggers from `first` to `end` are all of one state. */
static bool list_listeners(sfsm_builder *builder, const Trigger *first, const Trigger *end) {
    State *state = &builder->chart->states[first->source];
    size_t count = 0;
    for (const Trigger *trigger = first; trigger < end; trigger++) count += trigger->event_count;
    Listener *listeners = sfi_chart_alloc(builder, count, sizeof *listeners), *next = listeners;
    if (!listeners) return false;
    for (const Trigger *trigger = first; trigger < end; trigger++)
        for (uint32_t i = 0; i < trigger->event_count; i++) *next++ = (Listener){trigger->events[i], trigger};
    qsort(listeners, count, sizeof *listeners, compare_listeners);
    for (size_t i = 0; i < count; i++)
        if (!i || compare_listeners(&listeners[i], &listeners[state->listener_count - 1]))
            listeners[state->listener_count++] = listeners[i];
    state->listeners = listeners;
    return true;
}

static sfsm_id state_after(const sfsm_chart *chart, const char *event, const char *prefix) {
    size_t length = strlen(prefix);
    return strncmp(event, prefix, length) == 0 ? sfi_names_id(&chart->state_names, event + length) : SFSM_NONE;
}

/* "*" takes `done` events too, so they need ids although no trigger names them. */
static bool name_done_event(sfsm_builder *builder, const State *state) {
    size_t length = strlen(state->name), prefix = sizeof DONE_PREFIX - 1;
    char *name = sfi_arena_alloc(&builder->arena, prefix + length + 1);
    if (!name) return sfi_builder_no_memory(builder);
    memcpy(name, DONE_PREFIX, prefix);
    memcpy(name + prefix, state->name, length + 1);
    return sfi_names_add(&builder->chart->event_names, &builder->chart->arena, name) || sfi_builder_no_memory(builder);
}

static bool find_own_events(sfsm_builder *builder) {
    sfsm_chart *chart = builder->chart;
    for (sfsm_id id = 1; chart->has_wildcard && id < chart->state_count; id++) {
        const State *state = &chart->states[id];
        if ((state->routine.fn || state->routine.code || state->kind == PARALLEL) && !name_done_event(builder, state))
            return false;
        if (state->kind == FINAL && state->parent && !name_done_event(builder, &chart->states[state->parent]))
            return false;
    }
    bool *is_popped = sfi_chart_alloc(builder, (size_t)chart->event_names.list.count + 1, sizeof *is_popped);
    if (!is_popped) return false;
    chart->is_popped_event = is_popped;
    for (sfsm_id event = 1; event <= chart->event_names.list.count; event++) {
        const char *name = sfi_names_at(&chart->event_names, event);
        sfsm_id done = state_after(chart, name, DONE_PREFIX), popped = state_after(chart, name, POPPED_PREFIX);
        if (done) chart->states[done].done_event = event;
        if (popped) chart->states[popped].popped_event = event;
        is_popped[event] = sfi_is_popped_name(name);
    }
    return true;
}

bool sfi_index_triggers(sfsm_builder *builder) {
    sfsm_chart *chart = builder->chart;
    list_triggers(chart);
    for (State *state = chart->states; state < chart->states + chart->state_count; state++) {
        if (!make_room(builder, &state->polled) || !make_room(builder, &state->always) ||
            !make_room(builder, &state->aimed_by))
            return false;
    }
    list_triggers(chart);
    const Trigger *last = chart->triggers + chart->trigger_count;
    for (const Trigger *first = chart->triggers, *end = first; first < last; first = end) {
        while (end < last && end->source == first->source) end++;
        if (!list_listeners(builder, first, end)) return false;
    }
    return find_own_events(builder);
}

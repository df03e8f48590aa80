/* Carries out change plans, one item at a time. */
#include "quick.h"

/* What a plan's items hand on to each other. */
typedef struct Change {
    const sfsm_value *event; /* the event's value, or the request's */
    const sfsm_value *value; /* for the states that are entered: that, or `chosen` */
    sfsm_value chosen;       /* a copy of a trigger's data */
    Pop pop;
    bool is_staged, has_covered;
} Change;

void sfi_send_own_event(Runner *r, Request event) {
    Extras *extras = event.id ? sfi_edit_extras(r) : NULL;
    if (!extras) return;
    event.verb = SFSM_SEND;
    sfsm_status status = sfi_enqueue(&extras->queue, &r->owner->allocator, r->chart, &event, NULL);
    if (status != SFSM_OK) sfi_fail(r, status, sfi_enqueue_failure(status));
}

/* ---- Leaving ---- */

static void remember(Runner *r, const State *state) {
    Extras *extras = sfi_edit_extras(r);
    if (!extras) return;
    memcpy(extras->history + state->memory, sfi_slots(sfi_words(r)) + state->slot + 1,
           state->memory_size * sizeof(sfsm_id));
    extras->remembers = true;
}

static void run_exit_item(Runner *r, const Item *item) {
    const State *state = &r->chart->states[item->state];
    if (item->kind == ITEM_EXIT) {
        if (sfi_has_routine(state)) sfi_cancel_routine(r, state->slot);
        sfi_notice(r, SFSM_NOTICE_EXIT, item->state, sfi_awake_data(r, state->slot));
    } else if (item->kind == ITEM_CALL) {
        sfi_invoke(r, *item->with.call, sfi_awake_data(r, state->slot));
    } else {
        sfi_apply_item(r->chart, sfi_edit_configuration(r), item);
        if (state->aimed_by.count) sfi_note_left(r, state, r->state.extras->stack.count);
        if (state->keep_count) sfi_release_deferred(r, item->state);
    }
}

static void release_data(Runner *r, uint32_t number, Move move) {
    const Extras *extras = r->state.extras;
    size_t first = sfi_slot_index(r->chart, number, 0);
    for (size_t i = first + move.low; i < first + move.high && i < extras->data.count; i++)
        sfi_clear(&extras->data.items[i]);
}

/* What sfi_plan_leaving plans, with no memory. */
static NO_INLINE void exit_each_state(Runner *r) {
    const sfsm_chart *chart = r->chart;
    for (uint32_t slot = TOP_SLOT; chart->history_size && slot < chart->slot_count; slot++)
        if (chart->states[sfi_state_in(r, slot)].memory_size) remember(r, &chart->states[sfi_state_in(r, slot)]);
    for (uint32_t slot = chart->slot_count; --slot;) {
        Item items[MOST_EXIT_ITEMS];
        uint32_t count = sfi_state_in(r, slot) ? sfi_list_exit(chart, sfi_state_in(r, slot), items) : 0;
        for (uint32_t i = 0; i < count; i++) run_exit_item(r, &items[i]);
    }
}

void sfi_exit_entry(Runner *r) {
    const ChangePlan *plan = sfi_configuration(r)->number ? sfi_cached_leaving(r->chart, r->state.configuration) : NULL;
    if (plan)
        sfi_run_plan(r, plan, &sfi_nil);
    else
        exit_each_state(r);
    r->flags |= RUNNER_UNSETTLED | RUNNER_CHANGED;
    uint32_t number = r->state.extras->covered.count;
    if (r->state.extras->data.count && number + 1 != r->firing_entry)
        release_data(r, number, (Move){TOP_SLOT, r->chart->slot_count, SFSM_NONE});
}

/* The actions are still to see their own states' cells, which the lower entries overwrite as they exit. */
static void clear_stack(Runner *r) {
    const sfsm_chart *chart = r->chart;
    if (r->state.extras == &sfi_no_extras) return;
    Extras *extras = sfi_edit_extras(r);
    uint32_t spare = extras->covered.count;
    bool keeps = spare && RESERVE(&r->owner->allocator, extras->covered_cells, sfi_entry_cell_count(chart));
    if (spare && !keeps) sfi_fail(r, SFSM_NO_MEMORY, OUT_OF_MEMORY);
    Cell *cells = r->state.cells + chart->first_own_cell;
    if (keeps) sfi_clone_entry_cells(chart, sfi_covered_cells(extras, chart, spare), cells);
    sfi_forget_entry(r);
    sfi_unwind_to(r, 0);
    if (keeps) sfi_move_entry_cells(chart, cells, sfi_covered_cells(extras, chart, spare));
}

/* ---- Entering ---- */

static void give_data(Runner *r, const State *state, const sfsm_value *value) {
    Extras *extras = sfi_edit_extras(r);
    sfsm_value *data = extras ? sfi_reserve_data(extras, &r->owner->allocator, sfi_awake_index(r, state->slot)) : NULL;
    if (!data) {
        sfi_fail(r, SFSM_NO_MEMORY, OUT_OF_MEMORY);
        return;
    }
    *data = sfi_hold(r, *value);
    if (data->type == SFSM_NIL) *data = sfi_fresh_copy(r, state->data);
}

static void arrive(Runner *r, const Item *item, const sfsm_value *value) {
    const State *state = &r->chart->states[item->state];
    Cell *cells = r->state.cells;
    sfi_apply_item(r->chart, sfi_edit_configuration(r), item);
    r->fresh[state->slot / 32] |= 1U << state->slot % 32;
    for (const OwnCell *own = state->cells.items; own < END_OF(state->cells); own++) {
        if (own->cell >= r->chart->first_entry_text) sfi_release_cell(cells[own->cell]);
        cells[own->cell] = own->use == CELL_TIME ? (Cell){.number = r->lateness} : own->initial;
    }
    sfi_restart_since(r, state);
    if (value->type != SFSM_NIL || state->data.type != SFSM_NIL) give_data(r, state, value);
    if (state->aimed_by.count && (!r->waking || state->parent)) sfi_note_put(r, state, r->state.extras->stack.count);
    if (sfi_has_routine(state)) sfi_begin_routine(r, state);
    sfi_begin_offers(r);
    sfi_notice(r, SFSM_NOTICE_ENTER, item->state, sfi_awake_data(r, state->slot));
}

static void put_step(Runner *r, sfsm_id step, const sfsm_value *value) {
    Entry *entry = sfi_stage_push(r, 1);
    if (!entry) return;
    *entry = (Entry){step, false, sfi_hold(r, *value)};
    sfi_push_staged(r, 1, 0);
}

static void enter_by_history(Runner *r, Move move, const sfsm_value *value) {
    Planner *planner = sfi_take_planner(r);
    if (!planner) return;
    const Extras *extras = r->state.extras;
    sfi_plan_entries(planner, sfi_words(r), move, extras->remembers ? extras->history : sfi_no_history);
    sfi_run_planner(r, planner, value);
}

/* ---- A trigger's push and data ---- */

static void choose_value(Runner *r, Change *change, const Trigger *trigger) {
    sfsm_value own = trigger->item_count == 1 ? trigger->items->data : sfi_nil;
    sfi_clear(&change->chosen);
    change->chosen = sfi_fresh_copy(r, own.type == SFSM_NIL ? trigger->data : own);
    change->value = own.type == SFSM_NIL && trigger->data.type == SFSM_NIL ? change->event : &change->chosen;
}

static void begin_push(Runner *r, Change *change, const Trigger *trigger) {
    Entry *first = sfi_stage_push(r, trigger->item_count);
    if (!first) return;
    change->chosen = sfi_fresh_copy(r, trigger->data);
    const sfsm_value *usual = trigger->data.type == SFSM_NIL ? change->event : &change->chosen;
    for (uint32_t i = 0; i < trigger->item_count; i++) {
        const sfsm_item *item = &trigger->items[i];
        *(first - i) = (Entry){item->state, false,
                               item->data.type == SFSM_NIL ? sfi_hold(r, *usual) : sfi_fresh_copy(r, item->data)};
    }
    change->is_staged = true;
    change->has_covered = sfi_is_awake(r);
    sfi_cover(r);
}

static void end_push(Runner *r, const Change *change, const Trigger *trigger) {
    const sfsm_chart *chart = r->chart;
    const Extras *extras = r->state.extras;
    /* The actions may have written the covered states' variables. */
    if (change->has_covered)
        sfi_copy_entry_cells(chart, sfi_covered_cells(extras, chart, extras->covered.count - 1),
                             r->state.cells + chart->first_own_cell);
    r->firing_entry = 0;
    if (change->is_staged) sfi_push_staged(r, trigger->item_count, 0);
}

/* ---- Plans ---- */

static void act(Runner *r, const Change *change, const Trigger *trigger) {
    r->env.call.event = change->event;
    sfi_invoke(r, sfi_action_of(trigger),
               sfi_data_at(r->state.extras, sfi_slot_index(r->chart, r->firing_entry - 1, trigger->slot)));
    r->env.call.event = &sfi_nil;
}

static ALWAYS_INLINE void run_item(Runner *r, Change *change, const Item *item) {
    const Trigger *trigger = item->with.trigger;
    const State *state = &r->chart->states[item->state];
    switch (item->kind) {
    case ITEM_FIRE:
        sfi_notice_trigger(r, SFSM_NOTICE_TRIGGER, trigger);
        if (trigger->spent_latch) sfi_apply_item(r->chart, sfi_edit_configuration(r), item);
        break;
    case ITEM_NOTE_PREVIOUS: r->state.cells[r->chart->previous_cell].number = item->state; break;
    case ITEM_REMEMBER: remember(r, state); break;
    case ITEM_EXIT:
    case ITEM_CALL:
    case ITEM_LEAVE: run_exit_item(r, item); break;
    case ITEM_CLEAR_STACK: clear_stack(r); break;
    case ITEM_COVER: begin_push(r, change, trigger); break;
    case ITEM_REMOVE_TOP: change->pop = sfi_begin_pop(r, change->value); break;
    case ITEM_ACT: act(r, change, trigger); break;
    case ITEM_RELEASE: release_data(r, r->firing_entry - 1, item->with.move); break;
    case ITEM_CHOOSE_VALUE: choose_value(r, change, trigger); break;
    case ITEM_PUSH: end_push(r, change, trigger); break;
    case ITEM_END_POP: sfi_end_pop(r, change->pop, change->value); break;
    case ITEM_PUT_STEP: put_step(r, item->state, change->value); break;
    case ITEM_ENTER_BY_MOVE: enter_by_history(r, item->with.move, change->value); break;
    case ITEM_ARRIVE: arrive(r, item, change->value); break;
    case ITEM_DONE:
        sfi_send_own_event(r, (Request){.id = state->done_event, .entry = r->state.extras->stack.count + 1});
        break;
    }
}

void sfi_run_items(Runner *r, const Item *items, uint32_t count, const sfsm_value *value) {
    if (!count) return;
    /* Fields become one record for a change, so that all who receive them share it. */
    bool makes_change = items[count - 1].kind != ITEM_FIRE && items[count - 1].kind != ITEM_ACT;
    sfsm_value record = makes_change && value->type == SFSM_FIELDS ? sfi_hold(r, *value) : sfi_nil;
    if (record.type != SFSM_NIL) value = &record;
    Change change = {.event = value, .value = value};
    uint32_t outer_entry = r->firing_entry;
    r->firing_entry = r->state.extras->covered.count + 1;
    for (const Item *item = items; item < items + count; item++) run_item(r, &change, item);
    r->firing_entry = outer_entry;
    sfi_clear(&change.chosen);
    sfi_clear(&record);
}

void sfi_run_plan(Runner *r, const ChangePlan *plan, const sfsm_value *value) {
    if (!sfi_has_no_obstacles(r->flags, plan, value)) {
        sfi_run_items(r, plan->items, plan->item_count, value);
        if (plan->end) r->state.configuration = plan->end; /* which saves looking it up */
        return;
    }
    if (r->in_frame) r->flags |= RUNNER_CHANGED;
    sfi_run_quick_plan(r, plan, value, r->in_frame ? &r->lateness : NULL);
}

Planner *sfi_take_planner(Runner *r) {
    Workspace *workspace = sfi_workspace(r);
    if (!workspace) {
        sfi_fail(r, SFSM_NO_MEMORY, OUT_OF_MEMORY);
        return NULL;
    }
    Planner *planner = &workspace->planners[workspace->depth++];
    planner->chart = r->chart;
    planner->allocator = &r->owner->allocator;
    planner->failed = false;
    planner->firings.count = planner->items.count = 0;
    return planner;
}

bool sfi_run_planner(Runner *r, Planner *planner, const sfsm_value *value) {
    if (planner->failed)
        sfi_fail(r, SFSM_NO_MEMORY, OUT_OF_MEMORY);
    else
        sfi_run_items(r, planner->items.items, planner->items.count, value);
    r->workspace->depth--;
    return !planner->failed;
}

void sfi_fire(Runner *r, const Trigger *trigger, const ChangePlan *plan) {
    if (!plan && sfi_configuration(r)->number) plan = sfi_cached_firing(r->chart, r->state.configuration, trigger);
    Planner *planner = plan ? NULL : sfi_take_planner(r);
    if (plan) sfi_run_plan(r, plan, &sfi_nil);
    if (!planner) return;
    sfi_add_firing(planner, trigger);
    sfi_plan_firings(planner, sfi_words(r));
    sfi_run_planner(r, planner, &sfi_nil);
}

bool sfi_move_to(Runner *r, sfsm_id target, const sfsm_value *value) {
    const ChangePlan *plan =
        sfi_configuration(r)->number ? sfi_cached_go(r->chart, r->state.configuration, target) : NULL;
    Planner *planner = plan ? NULL : sfi_take_planner(r);
    if (plan) sfi_run_plan(r, plan, value);
    if (!planner) return plan != NULL;
    sfi_plan_go(planner, sfi_words(r), target);
    return sfi_run_planner(r, planner, value);
}

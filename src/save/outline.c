/* The one walk over a machine's state. docs/saves.md lists what it writes, and read.c reads that.
 *
 * Games add fields of their own to a save, so those at the top have names that they would not choose. */
#include "hash.h"
#include "shape.h"

typedef struct Outliner {
    RowMaker *maker;
    const sfsm_chart *chart;
    View view;
    const Extras *extras;
    uint64_t signature;
} Outliner;

/* ---- Output. Each of these adds to the signature, and writes only if there is a record to write to ---- */

/* Keys and names are literals or the chart's, so their addresses will do for the signature. */
static void sign(Outliner *o, const char *key, uint64_t word) {
    o->signature = sfi_mix(sfi_mix(o->signature, (uintptr_t)key), word);
}

static sfsm_record *put_record(Outliner *o, sfsm_record *to, const char *key) {
    sign(o, key, 0);
    return to ? sfi_put_record(o->maker->walk, to, key) : NULL;
}

static void put_name(Outliner *o, sfsm_record *to, const char *key, const char *name) {
    sign(o, key, (uintptr_t)name);
    if (to) sfi_put(o->maker->walk, to, key, sfsm_text(name));
}

static void put_state(Outliner *o, sfsm_record *to, const char *key, sfsm_id id) {
    if (id) put_name(o, to, key, o->chart->states[id].name);
}

static void put_number(Outliner *o, sfsm_record *to, const char *key, double number) {
    sign(o, key, sfi_bits_of(number));
    if (to) sfi_put(o->maker->walk, to, key, sfsm_number(number));
}

static void put_flag(Outliner *o, sfsm_record *to, const char *key, bool set) {
    if (set) sign(o, key, 1);
    if (set && to) sfi_put(o->maker->walk, to, key, sfsm_boolean(true));
}

/* Which cells there are follows from the states, so they add nothing to the signature. */
static void put_field(Outliner *o, sfsm_record *to, const char *key, Field field) {
    if (to) sfi_put(o->maker->walk, to, key, sfi_add_field(o->maker->walk, &o->maker->list, field));
}

static void put_cell(Outliner *o, sfsm_record *to, const char *key, EnteredEntry entry, uint32_t cell) {
    put_field(o, to, key, (Field){.type = SFSM_NUMBER, .spot = sfi_cell_spot(o->chart, entry, cell)});
}

static void put_held(Outliner *o, sfsm_record *to, const char *key, Spot spot, const char *kind, const char *name) {
    if (((const sfsm_value *)sfi_find_spot(&o->view, o->chart, spot))->type == SFSM_NIL) return;
    sign(o, key, spot.index);
    put_field(o, to, key, (Field){ANY_TYPE, spot, NULL, key, kind, name ? name : ""});
}

/* ---- Variables and triggers, of a state or of the chart ---- */

static void outline_variable(Outliner *o, sfsm_record *to, EnteredEntry entry, sfsm_id id) {
    const Variable *variable = &o->chart->variables.items[id - 1];
    if (!sfi_is_carried(o->chart, o->maker->crowd, id, o->maker->purpose == FOR_RELOAD)) return;
    put_field(o, to, sfi_short_name(o->chart, id),
              (Field){variable->any ? ANY_TYPE : variable->type, sfi_cell_spot(o->chart, entry, variable->cell),
                      variable, NULL, "variable", sfi_names_at(&o->chart->variable_names, id)});
}

/* If it has anything to say of one, it lists them all, so that none is taken for an edit of another. */
static void outline_triggers(Outliner *o, sfsm_record *to, const State *state, EnteredEntry entry) {
    const sfsm_chart *chart = o->chart;
    const uint32_t *words = sfi_entry_words(o->view, chart, entry.number);
    const Trigger *first = chart->triggers + state->first_trigger, *end = first + state->trigger_count;
    bool any = false;
    for (uint32_t i = 0; i < state->latch_count; i++) any |= sfi_latch(chart, words, state->first_latch + i);
    for (uint32_t i = 0; i < state->cells.count; i++)
        any |= state->cells.items[i].use == CELL_TIMER_START || state->cells.items[i].use == CELL_DRAWN_SECONDS;
    sfsm_record *list = any ? put_record(o, to, "triggers") : NULL;
    for (const Trigger *trigger = first; any && trigger < end; trigger++) {
        if (!sfi_is_remembered(trigger)) continue;
        sfsm_record *item = put_record(o, list, NULL);
        if (item) sfi_describe_trigger(o->maker->walk, item, chart, trigger, o->maker->purpose == FOR_CHECKSUM);
        put_flag(o, item, "spent", sfi_latch(chart, words, trigger->spent_latch));
        bool is_holding = sfi_latch(chart, words, trigger->holding_latch);
        put_flag(o, item, "holding", is_holding);
        if (trigger->timer.kind == TIMER_EVERY || is_holding)
            put_cell(o, item, "start", entry, trigger->timer.start_cell);
        if (trigger->timer.drawn) put_cell(o, item, "seconds", entry, trigger->timer.seconds_cell);
        if (sfi_latch(chart, words, trigger->reached_latch))
            put_number(o, item, "held",
                       o->extras->reached_at ? o->extras->reached_at[trigger->reached_latch] + 1.0 : 1);
    }
}

/* ---- The stack ---- */

static void outline_routine(Outliner *o, sfsm_record *to, const State *state, EnteredEntry entry) {
    uint32_t index = (uint32_t)sfi_slot_index(o->chart, entry.number, state->slot);
    const Task *task = sfi_task_at(o->extras, index);
    put_flag(o, to, "finished", !task);
    if (!task) return;
    to = put_record(o, to, "routine");
    put_cell(o, to, "until", entry, state->wait_cell);
    if (task->stage == TASK_NEW) return;
    put_number(o, to, "place", task->shown.stage);
    put_flag(o, to, "calls", task->stage != TASK_WAITING);
    put_flag(o, to, "fresh", o->extras->half.is_open && task->ran_in == o->extras->frame);
    put_held(o, to, "values", (Spot){AREA_TASK_HANDLE, index}, "the routine of the state", state->name);
    put_held(o, to, "result", (Spot){AREA_TASK_RESULT, index}, "the routine of the state", state->name);
    if (!to || !state->routine_program) return;
    char digits[HEX_DIGITS + 1];
    sfi_put(o->maker->walk, to, "code", sfi_spell_word(state->routine_program->routine->fingerprint, digits));
    sfsm_record *numbers = sfi_put_record(o->maker->walk, to, "numbers");
    for (uint32_t i = 0; i < state->routine_program->routine->number_count; i++)
        put_cell(o, numbers, NULL, entry, state->wait_cell + 1 + i);
}

/* Whether the state was entered in a frame that is half done. */
static bool is_fresh(const Outliner *o, EnteredEntry entry, uint32_t slot) {
    const Extras *extras = o->extras;
    if (!extras->half.is_open || (entry.is_covered && extras->covered.items[entry.number].covered_in != extras->frame))
        return false;
    const uint32_t *fresh = entry.is_covered
                                ? sfi_covered_words(extras, o->chart, entry.number) + o->chart->config_words
                                : extras->half_fresh;
    return fresh[slot / 32] >> slot % 32 & 1;
}

static void outline_state(Outliner *o, sfsm_record *to, sfsm_id id, EnteredEntry entry) {
    const State *state = &o->chart->states[id];
    uint32_t index = (uint32_t)sfi_slot_index(o->chart, entry.number, state->slot);
    put_state(o, to, "name", id);
    put_state(o, to, "parent", state->parent);
    put_cell(o, to, "time", entry, state->time_cell);
    if (index < o->extras->data.count) put_held(o, to, "data", (Spot){AREA_DATA, index}, "state", state->name);
    sfsm_record *vars = state->variables.count ? put_record(o, to, "vars") : NULL;
    for (uint32_t i = 0; vars && i < state->variables.count; i++)
        outline_variable(o, vars, entry, state->variables.items[i]);
    put_flag(o, to, "fresh", is_fresh(o, entry, state->slot));
    if (sfi_has_routine(state)) outline_routine(o, to, state, entry);
    outline_triggers(o, to, state, entry);
}

static void outline_entered(Outliner *o, sfsm_record *to, uint32_t number) {
    const EnteredEntry entry = {number, number < o->extras->covered.count};
    const sfsm_id *slots = sfi_slots(sfi_entry_words(o->view, o->chart, number));
    outline_state(o, to, slots[TOP_SLOT], entry);
    sfsm_record *inside = NULL;
    for (uint32_t slot = TOP_SLOT + 1; slot < o->chart->slot_count; slot++) {
        if (!slots[slot]) continue;
        if (!inside) inside = put_record(o, to, "inside");
        outline_state(o, put_record(o, inside, NULL), slots[slot], entry);
    }
    put_state(o, to, "pushed_as", entry.is_covered ? o->extras->covered.items[number].pushed_as : o->extras->pushed_as);
    put_flag(o, to, "paused", entry.is_covered);
}

/* A waiting entry, or a request's target. */
static void outline_target(Outliner *o, sfsm_record *to, sfsm_id state, Spot data) {
    put_state(o, to, "name", state);
    put_held(o, to, "data", data, "state", o->chart->states[state].name);
}

static void outline_stack(Outliner *o, sfsm_record *to) {
    sfsm_record *stack = put_record(o, to, "stack");
    uint32_t entered = 0;
    for (uint32_t i = 0; i < o->extras->stack.count; i++) {
        const Entry *entry = &o->extras->stack.items[i];
        sfsm_record *item = put_record(o, stack, NULL);
        if (entry->entered)
            outline_entered(o, item, entered++);
        else
            outline_target(o, item, entry->state, (Spot){AREA_WAITING_DATA, i});
        put_flag(o, item, "waiting", !entry->entered);
    }
    if (sfi_has_entry(o->view.words)) outline_entered(o, put_record(o, stack, NULL), entered);
}

static void outline_history(Outliner *o, sfsm_record *to) {
    sfsm_record *history = put_record(o, to, "history");
    for (sfsm_id id = 1; o->extras->remembers && id < o->chart->state_count; id++) {
        const State *state = &o->chart->states[id];
        const sfsm_id *memory = o->extras->history + state->memory;
        if (!state->memory_size || !*memory) continue;
        sfsm_record *item = put_record(o, history, NULL), *states = put_record(o, item, "states");
        put_state(o, item, "name", id);
        for (uint32_t i = 0; i < state->memory_size; i++) put_state(o, states, NULL, memory[i]);
    }
}

/* ---- What waits ---- */

/* A routine is known by its state, and by the place of that state's entry. */
static void outline_caller(Outliner *o, sfsm_record *to, uint32_t task) {
    uint32_t number = task / o->chart->slot_count;
    bool is_covered = number < o->extras->covered.count;
    to = put_record(o, to, "caller");
    put_state(o, to, "name", sfi_slots(sfi_entry_words(o->view, o->chart, number))[task % o->chart->slot_count]);
    put_number(o, to, "entry", (is_covered ? o->extras->covered.items[number].index : o->extras->stack.count) + 1.0);
}

static void outline_calls(Outliner *o, sfsm_record *to) {
    sfsm_record *calls = o->extras->calls.count ? put_record(o, to, "routine_calls") : NULL;
    for (uint32_t i = 0; i < o->extras->calls.count; i++) {
        const PendingCall *call = &o->extras->calls.items[i];
        sfsm_record *item = put_record(o, calls, NULL);
        outline_caller(o, item, call->task);
        put_number(o, item, "first", call->first + 1.0);
        put_number(o, item, "last", call->end);
    }
}

static void outline_event(Outliner *o, sfsm_record *to, const Request *event, Spot value) {
    const char *name = event->id ? sfi_names_at(&o->chart->event_names, event->id) : event->name;
    /* A name with no id is the request's own copy. */
    sign(o, "name", event->name ? sfi_hash_bytes(name, strlen(name)) : event->id);
    if (to) sfi_put(o->maker->walk, to, "name", sfsm_text(name));
    if (event->alias) put_name(o, to, "alias", sfi_names_at(&o->chart->event_names, event->alias));
    put_held(o, to, "data", value, "event", name);
    if (event->entry) put_number(o, to, "entry", event->entry);
}

static void outline_queue(Outliner *o, sfsm_record *to) {
    const Queue *queue = &o->extras->queue;
    sfsm_record *list = put_record(o, to, "queue"), *sequence = NULL;
    for (uint32_t i = 0, more = 0; i < queue->requests.count - queue->head; i++) {
        const Request *request = &queue->requests.items[queue->head + i];
        const Spot value = {AREA_REQUEST_VALUE, i};
        sign(o, NULL, request->verb);
        /* Only a reload comes to a job, which is of the old chart, or to a close, which it keeps. */
        if (request->verb > VERB_CLOSE || !*sfi_request_kinds[request->verb]) continue;
        sfsm_record *item = more ? NULL : put_record(o, list, NULL);
        if (!more) put_name(o, item, "kind", sfi_request_kinds[request->verb]);
        if (!more && request->caller) outline_caller(o, item, request->caller);
        if (!more && request->verb == SFSM_PUSH) sequence = put_record(o, item, "sequence");
        if (request->verb == SFSM_SEND)
            outline_event(o, item, request, value);
        else
            outline_target(o, request->verb == SFSM_PUSH ? put_record(o, sequence, NULL) : item, request->id, value);
        more = request->more;
    }
}

static void outline_kept_events(Outliner *o, sfsm_record *to) {
    sfsm_record *list = o->extras->kept.count ? put_record(o, to, "kept_events") : NULL;
    for (uint32_t i = 0; i < o->extras->kept.count; i++) {
        const KeptEvent *kept = &o->extras->kept.items[i];
        sfsm_record *item = put_record(o, list, NULL);
        outline_event(o, item, &kept->event, (Spot){AREA_KEPT_VALUE, i});
        put_flag(o, item, "deferred", kept->deferred);
        if (!kept->deferred) put_field(o, item, "left", (Field){.type = SFSM_NUMBER, .spot = {AREA_KEPT_SECONDS, i}});
        if (!kept->deferred || !kept->entry) continue;
        sfsm_record *keeper = put_record(o, item, "keeper");
        put_state(o, keeper, "name", kept->keeper);
        put_number(o, keeper, "entry", kept->entry);
    }
}

/* ---- The whole ---- */

static void outline_half_frame(Outliner *o, sfsm_record *to, const HalfFrame *half) {
    sfsm_record *frame = put_record(o, to, "frame");
    put_number(o, frame, "dt", half->dt);
    if (half->stop) put_name(o, frame, "stopped", sfi_stop_names[highest_bit(half->stop)]);
    put_flag(o, frame, "resumed", half->resumed);
}

/* These are the same for every state of a chart, so a signature can do without them. */
static void outline_chart_cells(Outliner *o, sfsm_record *to, EnteredEntry entry) {
    const sfsm_chart *chart = o->chart;
    sfsm_record *vars = sfi_put_record(o->maker->walk, to, "vars"), *since = NULL;
    for (sfsm_id id = 1; id <= chart->variables.count; id++)
        if (!chart->variables.items[id - 1].shared && !chart->variables.items[id - 1].state)
            outline_variable(o, vars, entry, id);
    if (chart->states->time_cell)
        put_cell(o, to, "time", entry, chart->states->time_cell);
    else
        sfi_put(o->maker->walk, to, "time", sfsm_number(0));
    for (uint32_t i = 0; i < chart->states->cells.count; i++) {
        const OwnCell *cell = &chart->states->cells.items[i];
        if (cell->use != CELL_SINCE) continue;
        if (!since) since = sfi_put_record(o->maker->walk, to, "seconds_since");
        put_cell(o, since,
                 cell->of < chart->state_count ? chart->states[cell->of].name
                                               : chart->tag_names.list.items[cell->of - chart->state_count],
                 entry, cell->cell);
    }
}

uint64_t sfi_outline_state(RowMaker *maker, View view, sfsm_record *outline) {
    Outliner outliner = {maker, maker->chart, view, view.extras, 0}, *o = &outliner;
    const EnteredEntry awake = {o->extras->covered.count, false};
    if (outline) outline_chart_cells(o, outline, awake);
    outline_stack(o, outline);
    put_state(o, outline, "previous_state", (sfsm_id)sfi_view_cell(view, o->chart, o->chart->previous_cell)->number);
    outline_triggers(o, outline, o->chart->states, awake);
    outline_history(o, outline);
    outline_queue(o, outline);
    outline_calls(o, outline);
    outline_kept_events(o, outline);
    if (o->extras->half.is_open) outline_half_frame(o, outline, &o->extras->half);
    put_flag(o, outline, "undrawn_timers", o->extras->has_undrawn_timers);
    put_flag(o, outline, "unstarted", *view.words & CONFIG_UNSTARTED);
    return o->signature;
}

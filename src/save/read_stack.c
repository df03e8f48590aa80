/* Finds saved states in a chart that may have been edited: the stack, and what the histories remember.
 *
 * An entry's innermost states decide. Their present ancestors are active, and below them the chart's own defaults. */
#include "save.h"

static bool can_be_active(const State *state) { return state->kind != STEP && !sfi_is_history(state); }

static void clear_aim(Runner *r) { memset(r->next, 0, r->chart->slot_count * sizeof *r->next); }

/* A state that is aimed at already and cannot be active with this one, or SFSM_NONE. */
static sfsm_id rival_of(const Runner *r, sfsm_id id, sfsm_id within) {
    sfsm_id rival = SFSM_NONE;
    for (; id != within; id = r->states[id].parent) {
        sfsm_id there = r->next[r->states[id].slot];
        if (there && there != id) rival = there;
    }
    return rival;
}

/* Aims at the state and at its ancestors below `within`, if that can be. */
static bool aim(Runner *r, sfsm_id id, sfsm_id within) {
    if (!sfi_is_inside(r->chart, id, within) || !can_be_active(&r->states[id]) || rival_of(r, id, within)) return false;
    for (; id != within; id = r->states[id].parent) r->next[r->states[id].slot] = id;
    return true;
}

/* A state that is gone is forgotten, since the history still has its default. */
static void read_memory(Reader *reader, const Place *at) {
    Runner *r = reader->runner;
    Place name = sfi_field(at, "name"), states = sfi_field(at, "states");
    sfsm_id id = sfi_read_state(reader, &name);
    const State *state = &r->states[id];
    bool found = false;
    for (uint32_t i = sfi_expect_list(reader->walk, &states, SFSM_MAX_STATES); i--;) {
        Place remembered = sfi_item(&states, i);
        found |= aim(r, sfi_read_state(reader, &remembered), id);
    }
    if (found && state->memory_size) {
        /* The first slot tells whether there is a memory at all. */
        if (state->kind == PARALLEL) FOR_EACH_CHILD(region, r->chart, id) aim(r, region, id);
        memcpy(r->side->history + state->memory, r->next + state->slot + 1, state->memory_size * sizeof *r->next);
        r->side->remembers = true;
    }
    if (found) memset(r->next + state->slot, 0, state->width * sizeof *r->next);
}

void sfi_read_history(Reader *reader, const Place *history) {
    for (uint32_t i = 0, count = sfi_expect_list(reader->walk, history, SFSM_MAX_STATES); i < count; i++) {
        Place memory = sfi_item(history, i);
        if (sfi_expect_type(reader->walk, &memory, SFSM_RECORD)) read_memory(reader, &memory);
    }
}

/* An entered entry: its top-level state, then those inside it, outermost first. */
typedef struct SavedEntry {
    const Place *top;
    Place inside;
    uint32_t count;
    uint32_t number; /* among the entered entries */
} SavedEntry;

static Place saved_state(const SavedEntry *entry, uint32_t index) {
    return index ? sfi_item(&entry->inside, index - 1) : *entry->top;
}

static sfsm_value saved_field(const SavedEntry *entry, uint32_t index, const char *name) {
    Place state = saved_state(entry, index);
    return sfi_field(&state, name).value;
}

static bool is_innermost(const SavedEntry *entry, uint32_t index) {
    return index + 1 == entry->count ||
           !sfi_equal(saved_field(entry, index, "name"), saved_field(entry, index + 1, "parent"));
}

static void refuse_impossible(Reader *reader, const Place *name, sfsm_id id) {
    const Runner *r = reader->runner;
    const State *state = &r->states[id];
    if (!can_be_active(state))
        sfi_stop(reader->walk, SFSM_INVALID, name, ": '%.200s' is a %s, which cannot be active", state->name,
                 state->kind == STEP ? "step" : "history");
    else
        sfi_stop(reader->walk, SFSM_INVALID, name, ": '%.200s' cannot be active together with '%.200s'", state->name,
                 r->states[rival_of(r, id, SFSM_NONE)].name);
}

static void aim_at_innermost(Reader *reader, const SavedEntry *entry) {
    for (uint32_t i = 0; i < entry->count && sfi_walking(reader->walk); i++) {
        Place state = saved_state(entry, i), name = sfi_field(&state, "name");
        sfi_expect_type(reader->walk, &state, SFSM_RECORD);
        sfsm_id id = sfi_read_state(reader, &name);
        bool fits = id && (!is_innermost(entry, i) || aim(reader->runner, id, SFSM_NONE));
        if (fits || reader->changes) continue;
        if (id)
            refuse_impossible(reader, &name, id);
        else
            sfi_refuse_state(reader, &name);
    }
}

/* ---- What a reload mends ---- */

static const State *old_state(const Reader *reader, sfsm_value name) {
    const sfsm_chart *old = reader->changes->old_chart;
    return &old->states[sfi_names_find(&old->state_names, name.as.text, name.length)];
}

/* Aims at the state of this name or, failing that, at its nearest old ancestor that can be active. */
static sfsm_id aim_at_survivor(Reader *reader, sfsm_value name) {
    const State *old = reader->changes->old_chart->states;
    for (const State *state = old_state(reader, name); state != old; state = &old[state->parent]) {
        sfsm_id id = sfi_names_id(&reader->runner->chart->state_names, state->name);
        if (aim(reader->runner, id, SFSM_NONE)) return id;
    }
    return SFSM_NONE;
}

static void note_seat(Reader *reader, bool leaving, uint32_t entry, uint32_t slot) {
    Changes *changes = reader->changes;
    const Seat seat = {changes->position, entry, slot};
    if (!(leaving ? APPEND(reader->walk->allocator, changes->leaving, seat)
                  : APPEND(reader->walk->allocator, changes->arriving, seat)))
        sfi_step(reader->walk, SFSM_NO_MEMORY);
}

/* Once the aim is complete: an innermost state that is not in it gave way to one that is. */
static void note_leaving(Reader *reader, const SavedEntry *entry, uint32_t index) {
    const Runner *r = reader->runner;
    sfsm_value name = saved_field(entry, index, "name");
    note_seat(reader, true, entry->number, old_state(reader, name)->slot);
    if (!is_innermost(entry, index)) return;
    sfsm_id to = aim_at_survivor(reader, name);
    while (r->states[to].width > 1 && r->next[r->states[to].slot + 1]) to = r->next[r->states[to].slot + 1];
    if (!to && !reader->entries.count) to = r->states->initial;
    sfi_list_move(reader, "state", name.as.text, to ? r->states[to].name : NULL);
}

/* ---- Building the stack ---- */

/* Covers the awake entry, and makes room for one more. */
static bool make_way(Reader *reader, bool for_another) {
    Runner *r = reader->runner;
    if (!sfi_walking(reader->walk)) return false;
    if (!sfi_stage_push(r, for_another)) return sfi_step(reader->walk, SFSM_NO_MEMORY);
    if (sfi_is_awake(r)) sfi_shelve(r);
    return true;
}

static void put_waiting(Reader *reader, sfsm_id state, sfsm_value data) {
    Side *side = reader->runner->side;
    if (make_way(reader, true) && sfi_step(reader->walk, sfi_keep(reader->walk->allocator, &data)))
        side->stack.items[side->stack.count++] = (Entry){state, false, data};
}

static void fill_state(Reader *reader, const Place *saved, sfsm_id id) {
    Runner *r = reader->runner;
    const State *state = &r->states[id];
    Holding *held = &r->held[state->slot];
    r->active[state->slot] = id;
    r->times[state->slot].number = sfi_read_seconds(reader, saved, "time");
    sfi_clear(&held->data);
    held->data = sfi_field(saved, "data").value;
    sfi_step(reader->walk, sfi_keep(reader->walk->allocator, &held->data));
    if (sfi_read_flag(reader, saved, "fresh")) held->entered_in = r->side->frame;
    held->task.stage = !sfi_read_flag(reader, saved, "finished") && state->routine.fn ? TASK_NEW : NO_TASK;
    sfi_read_latches(reader, saved, id);
    if (reader->changes && held->task.stage &&
        old_state(reader, sfsm_bytes(state->name, strlen(state->name)))->routine.fn)
        sfi_list_move(reader, "routine", state->name, state->name);
}

/* States that the save does not have start as if they had just been entered. */
static void fill_the_rest(Reader *reader) {
    Runner *r = reader->runner;
    for (uint32_t slot = 1; slot < r->chart->slot_count; slot++) {
        if (!r->next[slot]) continue;
        const State *state = &r->states[r->next[slot]];
        Holding *held = &r->held[slot];
        if (held->data.type == SFSM_NIL) sfi_step(reader->walk, sfi_copy(&r->allocator, state->data, &held->data));
        if (r->active[slot]) continue;
        r->active[slot] = r->next[slot];
        r->times[slot].number = 0;
        held->entered_in = r->side->frame;
        if (state->routine.fn) held->task.stage = TASK_NEW;
        if (reader->changes) note_seat(reader, false, r->side->covered_count, slot);
    }
}

/* Of the entries that a reload finds wholly gone, only the bottom one gives way to the chart's initial state: higher
 * up, that would be a second copy of a scene. */
static void aim_at_survivors(Reader *reader, const SavedEntry *entry) {
    Runner *r = reader->runner;
    for (uint32_t i = 0; i < entry->count; i++)
        if (is_innermost(entry, i)) aim_at_survivor(reader, saved_field(entry, i, "name"));
    sfsm_id initial = r->states->initial;
    if (r->next[1] || reader->entries.count || !initial) return;
    if (r->states[initial].kind == STEP)
        put_waiting(reader, initial, sfi_nil);
    else
        sfi_aim_at(r, initial);
}

/* Returns whether any of its states is still there. */
static bool read_entered(Reader *reader, const Place *top, uint32_t number) {
    Runner *r = reader->runner;
    SavedEntry entry = {top, sfi_field(top, "inside"), 1, number};
    if (entry.inside.value.type != SFSM_NIL)
        entry.count += sfi_expect_list(reader->walk, &entry.inside, SFSM_MAX_STATES);
    aim_at_innermost(reader, &entry);
    if (reader->changes) aim_at_survivors(reader, &entry);
    sfi_complete_aim(r);
    bool stays = r->next[1] && make_way(reader, true);
    for (uint32_t i = 0; i < entry.count && sfi_walking(reader->walk); i++) {
        Place state = saved_state(&entry, i), name = sfi_field(&state, "name");
        sfsm_id id = sfi_read_state(reader, &name);
        if (id && r->next[r->states[id].slot] == id)
            fill_state(reader, &state, id);
        else if (reader->changes)
            note_leaving(reader, &entry, i);
    }
    if (stays) fill_the_rest(reader);
    clear_aim(r);
    if (stays && sfi_read_flag(reader, top, "paused")) make_way(reader, false);
    return stays;
}

void sfi_read_stack(Reader *reader, const Place *stack) {
    const Runner *r = reader->runner;
    uint32_t count = sfi_expect_list(reader->walk, stack, SFSM_MAX_STACK), entered = 0;
    if (!RESERVE(reader->walk->allocator, reader->entries, count)) sfi_step(reader->walk, SFSM_NO_MEMORY);
    for (uint32_t i = 0; i < count && sfi_walking(reader->walk); i++) {
        Place entry = sfi_item(stack, i);
        bool stays;
        if (sfi_read_flag(reader, &entry, "waiting")) {
            sfsm_id state = sfi_read_target(reader, &entry, true);
            stays = state != SFSM_NONE;
            if (stays) put_waiting(reader, state, sfi_field(&entry, "data").value);
        } else {
            stays = read_entered(reader, &entry, entered++);
        }
        reader->entries.items[reader->entries.count++] = stays ? r->side->stack.count + sfi_is_awake(r) : 0;
    }
}

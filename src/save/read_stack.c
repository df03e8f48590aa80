/* Finds saved states in a chart that may have been edited: the stack, and what the histories remember.
 *
 * An entry's innermost states decide. Their present ancestors are active, and below them the chart's own defaults. */
#include "reader.h"

/* ---- Aiming: choosing a state for each slot ---- */

static bool can_be_active(const State *state) { return state->kind != STEP && !sfi_is_history(state); }

/* A state that is aimed at already and cannot be active with this one, or SFSM_NONE. */
static sfsm_id rival_of(const Reader *reader, sfsm_id id, sfsm_id within) {
    const State *states = reader->chart->states;
    sfsm_id rival = SFSM_NONE;
    for (; id != within; id = states[id].parent) {
        sfsm_id there = reader->aim.items[states[id].slot];
        if (there && there != id) rival = there;
    }
    return rival;
}

/* Aims at the state and at its ancestors below `within`, if that can be. */
static bool aim(Reader *reader, sfsm_id id, sfsm_id within) {
    const State *states = reader->chart->states;
    if (!sfi_is_inside(reader->chart, id, within) || !can_be_active(&states[id]) || rival_of(reader, id, within))
        return false;
    for (; id != within; id = states[id].parent) reader->aim.items[states[id].slot] = id;
    return true;
}

/* A state that is gone is forgotten, since the history still has its default. */
static void read_memory(Reader *reader, const Place *at) {
    const Place name = sfi_field(at, "name"), states = sfi_field(at, "states");
    sfsm_id id = sfi_read_name(reader, &name), *slots = reader->aim.items;
    const State *state = &reader->chart->states[id];
    bool found = false;
    for (uint32_t i = sfi_expect_list(reader->walk, &states, SFSM_MAX_STATES); i--;) {
        const Place remembered = sfi_item(&states, i);
        found |= aim(reader, sfi_read_name(reader, &remembered), id);
    }
    if (found && state->memory_size) {
        /* The first slot tells whether there is a memory at all. */
        if (state->kind == PARALLEL) FOR_EACH_CHILD(region, reader->chart, id) aim(reader, region, id);
        memcpy(reader->extras->history + state->memory, slots + state->slot + 1, state->memory_size * sizeof *slots);
        reader->extras->remembers = true;
    }
    if (found) memset(slots + state->slot, 0, state->width * sizeof *slots);
}

void sfi_read_history(Reader *reader, const Place *history) {
    for (uint32_t i = 0, count = sfi_expect_list(reader->walk, history, SFSM_MAX_STATES); i < count; i++) {
        const Place memory = sfi_item(history, i);
        if (sfi_expect_type(reader->walk, &memory, SFSM_RECORD)) read_memory(reader, &memory);
    }
}

/* An entered entry: its top-level state, then those inside it, outermost first. */
typedef struct SavedEntry {
    const Place *top;
    Place inside;
    uint32_t count;
    uint32_t number; /* among the saved entries that are entered */
} SavedEntry;

static Place saved_state(const SavedEntry *entry, uint32_t index) {
    return index ? sfi_item(&entry->inside, index - 1) : *entry->top;
}

static sfsm_value saved_field(const SavedEntry *entry, uint32_t index, const char *name) {
    const Place state = saved_state(entry, index);
    return sfi_field(&state, name).value;
}

static bool is_innermost(const SavedEntry *entry, uint32_t index) {
    return index + 1 == entry->count ||
           !sfi_equal(saved_field(entry, index, "name"), saved_field(entry, index + 1, "parent"));
}

static void refuse_impossible(Reader *reader, const Place *name, sfsm_id id) {
    const State *state = &reader->chart->states[id];
    if (!can_be_active(state))
        sfi_stop(reader->walk, SFSM_INVALID, name, ": '%.200s' is a %s, which cannot be active", state->name,
                 state->kind == STEP ? "step" : "history");
    else
        sfi_stop(reader->walk, SFSM_INVALID, name, ": '%.200s' cannot be active together with '%.200s'", state->name,
                 reader->chart->states[rival_of(reader, id, SFSM_NONE)].name);
}

static void aim_at_innermost(Reader *reader, const SavedEntry *entry) {
    for (uint32_t i = 0; i < entry->count && sfi_walking(reader->walk); i++) {
        const Place state = saved_state(entry, i), name = sfi_field(&state, "name");
        sfi_expect_type(reader->walk, &state, SFSM_RECORD);
        sfsm_id id = sfi_read_name(reader, &name);
        bool fits = id && (!is_innermost(entry, i) || aim(reader, id, SFSM_NONE));
        if (fits || reader->mending) continue;
        if (id)
            refuse_impossible(reader, &name, id);
        else
            sfi_refuse_name(reader, &name);
    }
}

/* ---- Building the stack ---- */

static bool is_awake(const Reader *reader) { return sfi_has_entry(reader->out->state.configuration->words); }

static void put_waiting(Reader *reader, sfsm_id state, const Place *data) {
    Extras *extras = reader->extras;
    if (!sfi_need(reader->walk, sfi_reserve_entries(extras, reader->chart, reader->walk->allocator, false, 1))) return;
    sfi_add_fill(reader, data, (Fill){FILL_TARGET_DATA, state, .spot = {AREA_WAITING_DATA, extras->stack.count}});
    extras->stack.items[extras->stack.count++] = (Entry){.state = state};
}

static void cover(Reader *reader) {
    Extras *extras = reader->extras;
    if (!sfi_need(reader->walk, sfi_reserve_entries(extras, reader->chart, reader->walk->allocator, true, 0))) return;
    sfi_cover_entry(&reader->out->state, reader->chart, extras->half_fresh);
    memset(extras->half_fresh, 0, sfi_fresh_word_count(reader->chart) * sizeof *extras->half_fresh);
}

/* ---- What a reload mends ---- */

static const State *old_state(const Reader *reader, sfsm_value name) {
    const sfsm_chart *old = reader->mending->old_chart;
    return &old->states[sfi_names_find(&old->state_names, name.as.text, name.length)];
}

/* Aims at the state of this name or, failing that, at its nearest old ancestor that can be active. */
static sfsm_id aim_at_survivor(Reader *reader, sfsm_value name) {
    const State *old = reader->mending->old_chart->states;
    for (const State *state = old_state(reader, name); state != old; state = &old[state->parent]) {
        sfsm_id id = sfi_names_id(&reader->chart->state_names, state->name);
        if (aim(reader, id, SFSM_NONE)) return id;
    }
    return SFSM_NONE;
}

/* Of the entries that are wholly gone, only the bottom one gives way to the chart's initial state: higher up, that
 * would be a second copy of a scene. */
static void aim_at_survivors(Reader *reader, const SavedEntry *entry) {
    const sfsm_chart *chart = reader->chart;
    for (uint32_t i = 0; i < entry->count; i++)
        if (is_innermost(entry, i)) aim_at_survivor(reader, saved_field(entry, i, "name"));
    sfsm_id initial = chart->states->initial;
    if (reader->aim.items[TOP_SLOT] || reader->heights.count || !initial) return;
    if (chart->states[initial].kind == STEP)
        put_waiting(reader, initial, &(Place){0});
    else
        sfi_aim_at(chart, reader->aim.items, initial, TOP_SLOT, reader->extras->history);
}

static void note(Reader *reader, ActiveStates *list, uint32_t entry, uint32_t slot) {
    sfi_need(reader->walk, APPEND(reader->walk->allocator, *list, ((ActiveState){entry, slot})));
}

/* Once the aim is complete: an innermost state that is not in it gave way to one that is. */
static void note_leaving(Reader *reader, const SavedEntry *entry, uint32_t index) {
    const State *states = reader->chart->states;
    const sfsm_id *slots = reader->aim.items;
    sfsm_value name = saved_field(entry, index, "name");
    note(reader, &reader->out->leaving, entry->number, old_state(reader, name)->slot);
    if (!is_innermost(entry, index)) return;
    sfsm_id to = aim_at_survivor(reader, name);
    while (states[to].width > 1 && slots[states[to].slot + 1]) to = slots[states[to].slot + 1];
    if (!to && !reader->heights.count) to = states->initial;
    sfi_list_move(reader->walk, &reader->out->moves, "state", name.as.text, to ? states[to].name : NULL);
}

/* ---- Entries ---- */

static void read_states(Reader *reader, const SavedEntry *saved, EnteredEntry entry) {
    const sfsm_chart *chart = reader->chart;
    const sfsm_id *slots = reader->aim.items;
    for (uint32_t i = 0; i < saved->count && sfi_walking(reader->walk); i++) {
        const Place state = saved_state(saved, i), name = sfi_field(&state, "name");
        sfsm_id id = sfi_read_name(reader, &name);
        if (!id || slots[chart->states[id].slot] != id) {
            if (reader->mending) note_leaving(reader, saved, i);
        } else if (sfi_has_state(chart, reader->out->state.configuration->words, id)) {
            sfi_stop(reader->walk, SFSM_INVALID, &name, ": '%.200s' is listed twice", chart->states[id].name);
        } else if (sfi_read_active_state(reader, &state, id, entry) && reader->mending) {
            note(reader, &reader->out->stopping, saved->number, old_state(reader, name.value)->slot);
        }
    }
    /* States that the save does not have start as if they had just been entered. */
    for (uint32_t slot = TOP_SLOT; slot < chart->slot_count && sfi_walking(reader->walk); slot++) {
        if (!slots[slot] || sfi_has_state(chart, reader->out->state.configuration->words, slots[slot])) continue;
        sfi_read_active_state(reader, &(Place){0}, slots[slot], entry);
        if (reader->mending) note(reader, &reader->out->arriving, entry.number, slot);
    }
}

static void read_entered(Reader *reader, const Place *top, uint32_t number, bool is_last) {
    const sfsm_chart *chart = reader->chart;
    SavedEntry saved = {top, sfi_field(top, "inside"), 1, number};
    const Place pushed_as = sfi_field(top, "pushed_as");
    const EnteredEntry entry = {reader->extras->covered.count,
                                sfi_expect_flag(reader->walk, top, "paused") || !is_last};
    saved.count += sfi_read_list(reader, &saved.inside, SFSM_MAX_STATES);
    aim_at_innermost(reader, &saved);
    if (reader->mending) aim_at_survivors(reader, &saved);
    sfi_add_defaults(chart, reader->aim.items, TOP_SLOT, chart->slot_count, reader->extras->history);
    read_states(reader, &saved, entry);
    memset(reader->aim.items, 0, chart->slot_count * sizeof *reader->aim.items);
    if (!is_awake(reader)) return;
    reader->extras->pushed_as = pushed_as.value.type == SFSM_NIL ? SFSM_NONE : sfi_read_name(reader, &pushed_as);
    if (entry.is_covered) cover(reader);
}

void sfi_read_stack(Reader *reader, const Place *stack) {
    uint32_t count = sfi_expect_list(reader->walk, stack, SFSM_MAX_STACK), entered = 0;
    sfi_need(reader->walk, RESERVE(reader->walk->allocator, reader->heights, count));
    for (uint32_t i = 0; i < count && sfi_walking(reader->walk); i++) {
        const Place entry = sfi_item(stack, i), data = sfi_field(&entry, "data");
        sfsm_id state;
        if (!sfi_expect_flag(reader->walk, &entry, "waiting"))
            read_entered(reader, &entry, entered++, i + 1 == count);
        else if ((state = sfi_read_target(reader, &entry, true)) != SFSM_NONE)
            put_waiting(reader, state, &data);
        reader->heights.items[reader->heights.count++] = reader->extras->stack.count + is_awake(reader);
    }
}

uint32_t sfi_read_entry_place(Reader *reader, const Place *at) {
    const uint32_t *heights = reader->heights.items;
    uint64_t place = sfi_expect_whole(reader->walk, at, 1, reader->heights.count);
    return place && heights[place - 1] > (place > 1 ? heights[place - 2] : 0) ? heights[place - 1] : 0;
}

uint32_t sfi_find_active(const Reader *reader, uint32_t index, sfsm_id state) {
    const Extras *extras = reader->extras;
    if (index < extras->stack.count && !extras->stack.items[index].entered) return 0;
    uint32_t number = 0;
    for (uint32_t end = extras->covered.count; number < end;) {
        uint32_t middle = number + (end - number) / 2;
        if (extras->covered.items[middle].index < index)
            number = middle + 1;
        else
            end = middle;
    }
    const View view = sfi_state_view(&reader->out->state, reader->chart);
    return sfi_has_state(reader->chart, sfi_entry_words(view, reader->chart, number), state) ? number + 1 : 0;
}

/* Reading a machine: the whole, and what all its parts need. */
#include <math.h>

#include "reader.h"

/* ---- Names ---- */

enum { LONGEST_RENAMED = 512 };

/* To rename a part is to rename all that is named PART.NAME, at any depth. */
sfsm_id sfi_find_renamed(const Reader *reader, const Names *names, sfsm_value name) {
    sfsm_value renamed = sfsm_index(reader->renamed, name);
    if (renamed.type == SFSM_TEXT) return sfi_names_find(names, renamed.as.text, renamed.length);
    char text[LONGEST_RENAMED];
    for (size_t dot = reader->renamed.type && name.length < sizeof text ? name.length : 0; dot--;) {
        if (name.as.text[dot] != '.') continue;
        memcpy(text, name.as.text, dot);
        text[dot] = '\0';
        renamed = sfsm_index(reader->renamed, sfsm_bytes(text, dot));
        size_t rest = name.length - dot;
        if (renamed.type != SFSM_TEXT || renamed.length + rest > sizeof text) continue;
        memcpy(text, renamed.as.text, renamed.length);
        memcpy(text + renamed.length, name.as.text + dot, rest);
        sfsm_id id = sfi_names_find(names, text, renamed.length + rest);
        if (id) return id;
    }
    return sfi_names_find(names, name.as.text, name.length);
}

sfsm_id sfi_read_name(Reader *reader, const Place *at) {
    if (!sfi_expect_type(reader->walk, at, SFSM_TEXT)) return SFSM_NONE;
    return sfi_find_renamed(reader, &reader->chart->state_names, at->value);
}

void sfi_refuse_name(Reader *reader, const Place *at) {
    if (!sfi_walking(reader->walk)) return;
    sfsm_value name = sfsm_index(reader->renamed, at->value);
    if (name.type != SFSM_TEXT) name = at->value;
    Nearest nearest = {.name = name.as.text, .length = name.length};
    sfsm_error error;
    sfi_nearest_offer_all(&nearest, &reader->chart->state_names);
    sfi_unknown_name(&error, "state", &nearest);
    sfi_stop(reader->walk, SFSM_INVALID, at, ": %s", error.message);
}

static void read_renamed(Reader *reader, const Place *at) {
    reader->renamed = sfi_nil;
    if (at->value.type == SFSM_NIL || !sfi_expect_type(reader->walk, at, SFSM_RECORD)) return;
    Place name = {.up = at};
    for (size_t cursor = 0; sfsm_record_next(at->value.as.record, &cursor, &name.key, &name.value);)
        sfi_expect_type(reader->walk, &name, SFSM_TEXT);
    reader->renamed = at->value;
}

uint32_t sfi_read_list(Reader *reader, const Place *at, uint32_t limit) {
    return at->value.type == SFSM_NIL ? 0 : sfi_expect_list(reader->walk, at, limit);
}

void sfi_list_move(Walk *walk, sfsm_record **moves, const char *kind, const char *from, const char *to) {
    if (!*moves) *moves = sfi_new_record(walk);
    sfsm_record *move = sfi_put_record(walk, *moves, NULL);
    sfi_put(walk, move, "kind", sfsm_text(kind));
    sfi_put(walk, move, "from", sfsm_text(from));
    sfi_put(walk, move, "to", sfsm_text(to));
}

/* ---- The machine's own fields ---- */

static void read_half_frame(Reader *reader, const Place *frame) {
    Walk *walk = reader->walk;
    if (frame->value.type == SFSM_NIL || !sfi_expect_type(walk, frame, SFSM_RECORD)) return;
    const Place dt = sfi_field(frame, "dt"), stopped = sfi_field(frame, "stopped");
    HalfFrame *half = &reader->extras->half;
    *half = (HalfFrame){.is_open = true, .resumed = sfi_expect_flag(walk, frame, "resumed")};
    if (sfi_expect_type(walk, &dt, SFSM_NUMBER)) half->dt = dt.value.as.number;
    if (!(half->dt >= 0) || isinf(half->dt)) sfi_stop(walk, SFSM_INVALID, &dt, "must be 0 or more seconds, and finite");
    if (stopped.value.type != SFSM_NIL)
        half->stop = (uint8_t)(1U << sfi_expect_choice(walk, &stopped, sfi_stop_names, COUNT_OF(sfi_stop_names)));
}

static void read_since(Reader *reader, const Place *since) {
    const sfsm_chart *chart = reader->chart;
    if (since->value.type == SFSM_NIL || !sfi_expect_type(reader->walk, since, SFSM_RECORD)) return;
    Place saved = {.up = since};
    for (size_t cursor = 0; sfsm_record_next(since->value.as.record, &cursor, &saved.key, &saved.value);) {
        if (saved.key.type != SFSM_TEXT) continue;
        sfsm_id id = sfi_find_renamed(reader, &chart->state_names, saved.key);
        sfsm_id tag = id ? SFSM_NONE : sfi_find_renamed(reader, &chart->tag_names, saved.key);
        if (tag) id = chart->state_count + tag - 1;
        uint32_t cell = id && chart->since_cells ? chart->since_cells[id] : 0;
        if (cell) sfi_add_fill(reader, &saved, (Fill){FILL_SECONDS, .spot = {AREA_CELLS, cell}});
    }
}

static void read_own_parts(Reader *reader, bool may_be_unstarted) {
    const sfsm_chart *chart = reader->chart;
    MachineState *state = &reader->out->state;
    const Place *machine = &reader->machine, time = sfi_field(machine, "time"),
                since = sfi_field(machine, "seconds_since"), previous = sfi_field(machine, "previous_state"),
                frame = sfi_field(machine, "frame"), history = sfi_field(machine, "history"),
                stack = sfi_field(machine, "stack");
    /* A chart that does not keep its time has it checked all the same, and put in CONSTANT_CELL. */
    sfi_add_fill(reader, &time, (Fill){FILL_SECONDS, .spot = {AREA_CELLS, chart->states->time_cell}});
    if (sfi_expect_flag(reader->walk, machine, "unstarted") && may_be_unstarted) return;
    *sfi_edit_words(state, chart) = 0;
    read_since(reader, &since);
    if (previous.value.type != SFSM_NIL) state->cells[chart->previous_cell].number = sfi_read_name(reader, &previous);
    reader->extras->has_undrawn_timers = sfi_expect_flag(reader->walk, machine, "undrawn_timers");
    read_half_frame(reader, &frame);
    sfi_read_history(reader, &history);
    sfi_read_stack(reader, &stack);
    sfi_read_triggers(reader, machine, chart->states, (EnteredEntry){0});
    sfi_read_requests(reader);
}

/* ---- The whole ---- */

static void empty_read_state(ReadState *read, const sfsm_chart *chart, const sfsm_allocator *allocator) {
    if (read->state.cells) sfi_state_release(&read->state, chart, allocator);
    sfi_drop(read->moves);
    read->moves = NULL;
    read->suits_one_row = false;
    read->fills.count = read->leaving.count = read->stopping.count = read->arriving.count = 0;
}

static bool begin_reading(Reader *reader) {
    const sfsm_allocator *allocator = reader->walk->allocator;
    MachineState *state = &reader->out->state;
    void *block = state->cells ? state->cells : sfi_alloc(allocator, sfi_state_size(reader->chart));
    empty_read_state(reader->out, reader->chart, allocator);
    if (block) sfi_state_init(state, reader->chart, block);
    reader->extras = block ? sfi_extras_new(reader->chart, allocator) : NULL;
    if (reader->extras) state->extras = reader->extras;
    if (!sfi_need(reader->walk, reader->extras && RESERVE(allocator, reader->aim, reader->chart->slot_count)))
        return false;
    memset(reader->aim.items, 0, reader->chart->slot_count * sizeof *reader->aim.items);
    /* So that a 0 is an earlier frame. */
    reader->extras->frame = 1;
    reader->heights.count = 0;
    return true;
}

/* Most members of a crowd go without extras, and all share their configurations. */
static void end_reading(Reader *reader) {
    MachineState *state = &reader->out->state;
    sfi_locate_fills(reader);
    const Configuration *cached = sfi_cached_configuration(reader->chart, state->configuration->words);
    if (cached) state->configuration = cached;
    bool is_filled = false;
    for (uint32_t i = 0; i < reader->out->fills.count; i++)
        is_filled |= reader->out->fills.items[i].spot.area != AREA_CELLS;
    if (is_filled || sfi_extras_are_used(reader->extras, reader->chart)) return;
    sfi_extras_free(reader->extras, reader->chart, reader->walk->allocator);
    state->extras = &sfi_no_extras;
}

void sfi_read_state(Reader *reader, ReadState *out, const Place *header, const Place *machine, const StateRow *row,
                    Parts parts) {
    reader->out = out;
    reader->header = *header;
    reader->machine = *machine;
    reader->row = row;
    if (!sfi_walking(reader->walk) || !begin_reading(reader)) return;
    const Place renamed = sfi_field(machine, "renamed");
    read_renamed(reader, &renamed);
    sfi_read_chart_variables(reader, parts);
    if (parts & OWN_PARTS) read_own_parts(reader, parts == OWN_PARTS || reader->mending);
    if (sfi_walking(reader->walk)) end_reading(reader);
    sfi_drop(reader->orphans);
    reader->orphans = NULL;
}

void sfi_free_read_state(ReadState *read, const sfsm_chart *chart, const sfsm_allocator *allocator) {
    void *block = read->state.cells;
    empty_read_state(read, chart, allocator);
    if (block) sfi_free(allocator, block, sfi_state_size(chart));
    FREE_ARRAY(allocator, read->fills);
    FREE_ARRAY(allocator, read->leaving);
    FREE_ARRAY(allocator, read->stopping);
    FREE_ARRAY(allocator, read->arriving);
    *read = (ReadState){0};
}

void sfi_free_reader(Reader *reader) {
    FREE_ARRAY(reader->walk->allocator, reader->heights);
    FREE_ARRAY(reader->walk->allocator, reader->aim);
}

/* Noting where a save's fields go, and putting them there. */
#include "reader.h"

static const Field *field_at(const Reader *reader, const Place *at) {
    const StateRow *row = reader->row;
    bool is_field = row && sfi_is_placeholder(at->value) && at->value.length < row->shape->fields.count;
    return is_field ? &row->shape->fields.items[at->value.length] : NULL;
}

/* A field that may hold anything is judged by the row that is being read. */
int sfi_saved_type(Reader *reader, const Place *at) {
    const Field *field = field_at(reader, at);
    if (!field) return at->value.type;
    reader->out->suits_one_row |= field->type == ANY_TYPE;
    return reader->row->values[at->value.length].type;
}

double sfi_peek_number(Reader *reader, const Place *at) {
    if (sfi_saved_type(reader, at) != SFSM_NUMBER) return 0;
    if (!field_at(reader, at)) return at->value.as.number;
    reader->out->suits_one_row = true;
    return reader->row->values[at->value.length].as.number;
}

static bool check_seconds(Walk *walk, const Place *at, double seconds) {
    return seconds >= 0 || sfi_stop(walk, SFSM_INVALID, at, "%smust be 0 or more seconds", at ? "" : "a time ");
}

void sfi_add_fill(Reader *reader, const Place *at, Fill fill) {
    Walk *walk = reader->walk;
    const Field *field = field_at(reader, at);
    /* All that an outline holds is in its fields. */
    if (!field &&
        (sfi_is_placeholder(at->value) || (reader->row && fill.kind >= FILL_VALUE && sfi_is_table(at->value))))
        sfi_expect_type(walk, at, SFSM_NUMBER);
    int type = fill.kind <= FILL_SECONDS              ? SFSM_NUMBER
               : fill.variable && !fill.variable->any ? fill.variable->type
                                                      : ANY_TYPE;
    if (type != ANY_TYPE && sfi_saved_type(reader, at) != type)
        sfi_expect_type(walk, &(Place){at->up, at->key, field ? reader->row->values[at->value.length] : at->value},
                        type);
    else if (fill.kind == FILL_SECONDS && !field)
        check_seconds(walk, at, at->value.as.number);
    if (field && reader->mending && fill.variable && field->variable &&
        !sfi_is_default_of(fill.variable, sfi_default_of(field->variable)))
        fill.old = field->variable;
    if (type == SFSM_NUMBER && fill.kind == FILL_VARIABLE && !fill.old) fill.kind = FILL_NUMBER;
    fill.source = at->value;
    if (sfi_walking(walk)) sfi_need(walk, APPEND(walk->allocator, reader->out->fills, fill));
}

void sfi_locate_fills(Reader *reader) {
    MachineState *state = &reader->out->state;
    const View view = sfi_state_view(state, reader->chart);
    for (uint32_t i = 0; i < reader->out->fills.count; i++) {
        Fill *fill = &reader->out->fills.items[i];
        /* A view has no shared cells. */
        fill->address = fill->spot.area == AREA_CELLS ? &state->cells[fill->spot.index]
                                                      : sfi_find_spot(&view, reader->chart, fill->spot);
    }
}

/* Gives a kept value. */
static sfsm_value take_value(Reader *reader, sfsm_value value) {
    Copier *copier = reader->mending ? reader->mending->copier : NULL;
    sfi_step(reader->walk,
             copier ? sfi_copy_with(copier, value, &value, 0) : sfi_keep(reader->walk->allocator, &value));
    return value;
}

static void fill_variable(Reader *reader, const Fill *fill, sfsm_value value) {
    const Variable *variable = fill->variable;
    Cell *cell = fill->address;
    if (fill->old && sfi_is_default_of(fill->old, value)) value = sfi_default_of(variable);
    if (variable->type != SFSM_TEXT) {
        cell->number = variable->type == SFSM_NUMBER ? value.as.number : value.as.boolean;
        return;
    }
    /* A constant may be the old chart's, and so not last as long as the cell. */
    if (value.type == SFSM_TEXT && value.storage == TEXT_CONSTANT) value.storage = TEXT_BORROWED;
    sfi_step(reader->walk, sfi_set_text_cell(reader->walk->allocator, cell, value));
}

/* The data of a step that plays a story is a position, which an edit may have moved or removed. */
static NO_INLINE void check_position(Walk *walk, const State *state, sfsm_value data, sfsm_record **moves) {
    sfsm_location location;
    sfsm_error error;
    if (sfi_scenario_locate(sfi_scenario_of(state), data, &location, &error) != SFSM_OK) {
        sfi_stop(walk, SFSM_INVALID, NULL, "the scenario '%.200s' cannot go on: %s", state->name, error.message);
    } else if (location.moved) {
        sfi_error(&error, SFSM_OK, "%s:%d", location.file, location.line);
        sfi_list_move(walk, moves, "line", state->name, error.message);
    }
}

/* A copy of a default is always a record, so a table that the game gave is never taken for one. */
static void follow_default(Reader *reader, const State *state, sfsm_value *data) {
    Mending *mending = reader->mending;
    sfsm_id old_id = sfi_names_id(&mending->old_chart->state_names, state->name);
    const sfsm_value old = mending->old_chart->states[old_id].data;
    if (data->type == SFSM_RECORD && old.type == SFSM_RECORD && state->data.type == SFSM_RECORD) {
        if (!sfi_need(reader->walk,
                      APPEND(reader->walk->allocator, mending->edited_data, ((EditedData){*data, old, state->data}))))
            return;
        data->as.record->references++;
    } else if (!sfi_is_table(old) && sfi_equal(*data, old)) {
        sfi_clear(data);
    }
}

static void fill_value(Reader *reader, const Fill *fill, sfsm_value value, sfsm_record **moves) {
    Walk *walk = reader->walk;
    const State *state = &reader->chart->states[fill->state];
    sfsm_value *held = fill->address;
    sfi_clear(held);
    *held = take_value(reader, value);
    if (fill->kind == FILL_LOCALS && held->type != SFSM_NIL && held->type != SFSM_RECORD)
        sfi_stop(walk, SFSM_INVALID, NULL, "the 'values' of the routine of '%.200s' must be a table", state->name);
    if (fill->kind == FILL_TARGET_DATA && held->type != SFSM_NIL && sfi_scenario_of(state))
        check_position(walk, state, *held, moves);
    if (fill->kind != FILL_STATE_DATA || state->data.type == SFSM_NIL) return;
    if (reader->mending && held->type != SFSM_NIL) follow_default(reader, state, held);
    if (held->type == SFSM_NIL) sfi_step(walk, sfi_copy(walk->allocator, state->data, held));
}

void sfi_apply_fills(Reader *reader, ReadState *read, const StateRow *row, sfsm_record **moves) {
    if (!sfi_walking(reader->walk)) return;
    for (const Fill *fill = read->fills.items, *end = END_OF(read->fills); fill < end; fill++) {
        const sfsm_value *value =
            row && sfi_is_placeholder(fill->source) ? &row->values[fill->source.length] : &fill->source;
        if (LIKELY(fill->kind <= FILL_SECONDS)) {
            *(double *)fill->address = value->as.number;
            if (fill->kind == FILL_SECONDS) check_seconds(reader->walk, NULL, value->as.number);
        } else if (fill->kind == FILL_VARIABLE) {
            fill_variable(reader, fill, *value);
        } else {
            fill_value(reader, fill, *value, moves);
        }
    }
}

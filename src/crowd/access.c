/* Reading and writing a whole crowd: shared variables, counts and columns. */
#include "crowd.h"

sfsm_value sfsm_crowd_shared(const sfsm_crowd *crowd, sfsm_id var) {
    if (!crowd || !sfsm_is_shared(crowd->owner.chart, var)) return sfsm_nil();
    const Variable *variable = &crowd->owner.chart->variables.items[var - 1];
    return sfi_cell_value(crowd->runner.env.cells[variable->cell], variable->type);
}

static const char *name_of(const sfsm_crowd *crowd, sfsm_id var) {
    return sfi_names_at(&crowd->owner.chart->variable_names, var);
}

sfsm_status sfsm_crowd_set_shared(sfsm_crowd *crowd, sfsm_id var, sfsm_value value) {
    const Variable *variable = crowd ? sfi_variable(&crowd->owner, var) : NULL;
    if (!variable) return SFSM_INVALID;
    if (!variable->shared)
        return sfi_refuse_call(&crowd->owner, SFSM_INVALID, "the variable '%.200s' is not shared", name_of(crowd, var));
    return sfi_write_variable(&crowd->owner, var, &crowd->runner.env.cells[variable->cell], value);
}

/* Whether the group's configuration is all there is to say of its members' states. It is not if they have no entry
 * awake, or if one of them is having its turn. */
static bool speaks_for_members(const sfsm_crowd *crowd, const Group *group) {
    return group->innermost &&
           !(crowd->runner.env.call.machine && sfi_row_of(crowd, crowd->roster.loaded).block->group == group);
}

size_t sfsm_crowd_count(const sfsm_crowd *crowd, sfsm_id state) {
    if (!crowd || state >= crowd->owner.chart->state_count + crowd->owner.chart->tag_names.list.count) return 0;
    if (!state) return crowd->roster.members;
    size_t count = 0;
    for (uint32_t i = 0; i < crowd->layout.storage.groups.count; i++) {
        const Group *group = crowd->layout.storage.groups.items[i];
        if (speaks_for_members(crowd, group)) {
            count += sfi_has_match(crowd->owner.chart, group->kind.configuration->words, state) ? group->members : 0;
            continue;
        }
        for (const Block *block = group->top; block; block = block->below)
            for (uint32_t row = 0; row < block->rows; row++)
                count += sfsm_is(sfi_member_at(&crowd->roster, block->positions[row]), state);
    }
    return count;
}

/* ---- Columns. Each of these tidies the crowd first, so that a position is an index in the host's list ---- */

static bool open_list(sfsm_crowd *crowd, const void *list, size_t count) {
    if (count != crowd->roster.members || (!list && count)) {
        sfi_refuse_call(&crowd->owner, SFSM_INVALID, "the list has %lu values, but the crowd has %lu members",
                        list ? (unsigned long)count : 0, (unsigned long)crowd->roster.members);
        return false;
    }
    sfi_tidy_crowd(crowd);
    return true;
}

static const Variable *open_column(sfsm_crowd *crowd, sfsm_id var, const void *list, size_t count) {
    const Variable *variable = crowd ? sfi_variable(&crowd->owner, var) : NULL;
    if (!variable || !open_list(crowd, list, count)) return NULL;
    if (!variable->shared && variable->type != SFSM_TEXT) return variable;
    sfi_refuse_call(&crowd->owner, SFSM_INVALID, "the variable '%.200s' is %s, so it has no column of numbers",
                    name_of(crowd, var), variable->shared ? "shared" : "text");
    return NULL;
}

/* Otherwise it is read and written member by member: a state's own variable has a cell only while that is active. */
static bool is_in_columns(const sfsm_crowd *crowd, sfsm_id var, const Variable *variable) {
    return !sfi_is_busy(&crowd->owner) && !variable->state && !sfi_is_bound(&crowd->layout, var);
}

/* Runs the statement for each `row` of a block, and fetches that column of the next block meanwhile. */
#define FOR_ROWS_FETCHING(statement)                                                                                   \
    do {                                                                                                               \
        const Block *next = block->below ? block->below : block;                                                       \
        const Cell *next_column = next->cells + offset;                                                                \
        size_t first = 0;                                                                                              \
        for (; first + LINE_CELLS <= block->rows; first += LINE_CELLS) {                                               \
            PREFETCH(next_column + first);                                                                             \
            PREFETCH(next->positions + first);                                                                         \
            for (size_t row = first; row < first + LINE_CELLS; row++) (statement);                                     \
        }                                                                                                              \
        for (size_t row = first; row < block->rows; row++) (statement);                                                \
    } while (0)

sfsm_status sfsm_crowd_get(sfsm_crowd *crowd, sfsm_id var, double *out, size_t count) {
    const Variable *variable = open_column(crowd, var, out, count);
    if (!variable) return SFSM_INVALID;
    if (!is_in_columns(crowd, var, variable)) {
        for (uint32_t position = 0; position < count; position++) {
            sfsm_value value = sfsm_var(sfi_member_at(&crowd->roster, position), var);
            out[position] =
                value.type == SFSM_NUMBER ? value.as.number : value.type == SFSM_BOOLEAN && value.as.boolean;
        }
        return SFSM_OK;
    }
    const size_t offset = sfi_column_offset(&crowd->layout, var);
    FOR_EACH_BLOCK(block, &crowd->layout.storage) {
        const Cell *column = block->cells + offset;
        FOR_ROWS_FETCHING(out[block->positions[row]] = sfi_canonical(column[row].number));
    }
    return SFSM_OK;
}

sfsm_status sfsm_crowd_set(sfsm_crowd *crowd, sfsm_id var, const double *values, size_t count) {
    const Variable *variable = open_column(crowd, var, values, count);
    if (!variable) return SFSM_INVALID;
    bool is_boolean = variable->type == SFSM_BOOLEAN;
    if (!is_in_columns(crowd, var, variable)) {
        for (uint32_t position = 0; position < count; position++) {
            sfsm_machine *member = sfi_member_at(&crowd->roster, position);
            if (!sfi_is_closed(member) && (!variable->state || sfsm_time(member, variable->state) >= 0))
                sfsm_set_var(member, var,
                             is_boolean ? sfsm_boolean(values[position] != 0) : sfsm_number(values[position]));
        }
        return SFSM_OK;
    }
    const size_t offset = sfi_column_offset(&crowd->layout, var);
    FOR_EACH_BLOCK(block, &crowd->layout.storage) {
        Cell *column = block->cells + offset;
        FOR_ROWS_FETCHING(column[row].number = values[block->positions[row]]);
        for (size_t row = 0; is_boolean && row < block->rows; row++) column[row].number = column[row].number != 0;
    }
    return SFSM_OK;
}

sfsm_status sfsm_crowd_states(sfsm_crowd *crowd, sfsm_id *out, size_t count) {
    if (!crowd || !open_list(crowd, out, count)) return SFSM_INVALID;
    FOR_EACH_BLOCK(block, &crowd->layout.storage) {
        bool alike = speaks_for_members(crowd, block->group);
        for (uint32_t row = 0; row < block->rows; row++)
            out[block->positions[row]] =
                alike ? block->group->innermost : sfsm_state(sfi_member_at(&crowd->roster, block->positions[row]));
    }
    return SFSM_OK;
}

/* Reading and writing a whole crowd: shared variables, counts and columns. */
#include "crowd.h"

sfsm_value sfsm_crowd_shared(const sfsm_crowd *crowd, sfsm_id var) {
    if (!crowd || !sfsm_is_shared(crowd->runner.chart, var)) return sfsm_nil();
    const Variable *variable = &crowd->runner.chart->variables.items[var - 1];
    return sfi_cell_value(crowd->runner.env.cells[variable->cell], variable->type);
}

static const char *name_of(const Runner *r, sfsm_id var) { return sfi_names_at(&r->chart->variable_names, var); }

sfsm_status sfsm_crowd_set_shared(sfsm_crowd *crowd, sfsm_id var, sfsm_value value) {
    const Variable *variable = crowd ? sfi_variable(&crowd->runner, var) : NULL;
    if (!variable) return SFSM_INVALID;
    Runner *r = &crowd->runner;
    if (!variable->shared)
        return sfi_refuse_call(r, SFSM_INVALID, "the variable '%.200s' is not shared", name_of(r, var));
    return sfi_write_variable(r, var, &r->env.cells[variable->cell], value);
}

/* Whether what the group's configuration has active is all there is to say of its members' states. */
static bool speaks_for_members(const sfsm_crowd *crowd, const Group *group) {
    const Runner *r = &crowd->runner;
    return !(group->config[0] & CONFIG_BY_ROW) &&
           !(r->env.call.machine && sfi_block_of(crowd, crowd->loaded_position)->group == group);
}

size_t sfsm_crowd_count(const sfsm_crowd *crowd, sfsm_id state) {
    if (!crowd || state >= crowd->runner.chart->state_count) return 0;
    if (!state) return crowd->members;
    size_t count = 0;
    for (uint32_t i = 0; i < crowd->groups.count; i++) {
        const Group *group = crowd->groups.items[i];
        if (speaks_for_members(crowd, group)) {
            count += sfi_view_is((View){.config = group->config}, crowd->runner.chart, state) ? group->members : 0;
            continue;
        }
        for (const Block *block = group->top; block; block = block->below)
            for (uint32_t row = 0; row < block->rows; row++)
                count += sfsm_is(sfi_member_at(crowd, block->positions[row]), state);
    }
    return count;
}

static sfsm_status check_count(sfsm_crowd *crowd, const void *list, size_t count) {
    if (count == crowd->members && (list || !count)) return SFSM_OK;
    return sfi_refuse_call(&crowd->runner, SFSM_INVALID, "the list has %lu values, but the crowd has %lu members",
                           list ? (unsigned long)count : 0, (unsigned long)crowd->members);
}

static const Variable *column_variable(sfsm_crowd *crowd, sfsm_id var, const void *list, size_t count) {
    const Variable *variable = crowd ? sfi_variable(&crowd->runner, var) : NULL;
    if (!variable || check_count(crowd, list, count) != SFSM_OK) return NULL;
    if (!variable->shared && variable->type != SFSM_TEXT) return variable;
    sfi_refuse_call(&crowd->runner, SFSM_INVALID, "the variable '%.200s' is %s, so it has no column of numbers",
                    name_of(&crowd->runner, var), variable->shared ? "shared" : "text");
    return NULL;
}

/* Between calls, positions can be packed into places in a list, and every member is in its row. */
static bool can_go_by_block(sfsm_crowd *crowd) {
    if (crowd->runner.flags & RUNNER_BUSY) return false;
    sfi_pack_positions(crowd);
    return true;
}

/* For use in a callback. NULL for a hole. */
static Cell *cell_at(sfsm_crowd *crowd, uint32_t position, const Variable *variable) {
    const sfsm_machine *member = sfi_member_at(crowd, position);
    return member ? sfi_view_cell(sfi_view(member), crowd->runner.chart, variable->cell) : NULL;
}

#define FOR_EACH_BLOCK(block, crowd)                                                                                   \
    for (uint32_t group_ = 0; group_ < (crowd)->groups.count; group_++)                                                \
        for (const Block *block = (crowd)->groups.items[group_]->top; block; (block) = (block)->below)

static Cell *column_in(const sfsm_crowd *crowd, const Block *block, const Variable *variable) {
    return block->cells + (size_t)(variable->cell - crowd->runner.chart->first_own_cell) * BLOCK_ROWS;
}

static const Block *next_of(const Block *block) { return block->below ? block->below : block; }

static ALWAYS_INLINE void fetch_line(const Block *block, const Cell *column, size_t row) {
    PREFETCH(column + row);
    PREFETCH(block->positions + row);
}

sfsm_status sfsm_crowd_get(sfsm_crowd *crowd, sfsm_id var, double *out, size_t count) {
    const Variable *variable = column_variable(crowd, var, out, count);
    if (!variable) return SFSM_INVALID;
    if (!can_go_by_block(crowd)) {
        for (uint32_t position = 0; position < crowd->handles.count; position++) {
            const Cell *cell = cell_at(crowd, position, variable);
            if (cell) *out++ = sfi_canonical(cell->number);
        }
        return SFSM_OK;
    }
    FOR_EACH_BLOCK(block, crowd) {
        const Cell *column = column_in(crowd, block, variable), *next = column_in(crowd, next_of(block), variable);
        size_t row = 0, rows = block->rows;
        for (; row + LINE_CELLS <= rows; row += LINE_CELLS) {
            fetch_line(next_of(block), next, row);
            for (size_t i = row; i < row + LINE_CELLS; i++) out[block->positions[i]] = sfi_canonical(column[i].number);
        }
        for (; row < rows; row++) out[block->positions[row]] = sfi_canonical(column[row].number);
    }
    return SFSM_OK;
}

sfsm_status sfsm_crowd_set(sfsm_crowd *crowd, sfsm_id var, const double *values, size_t count) {
    const Variable *variable = column_variable(crowd, var, values, count);
    if (!variable) return SFSM_INVALID;
    bool boolean = variable->type == SFSM_BOOLEAN;
    if (!can_go_by_block(crowd)) {
        for (uint32_t position = 0; position < crowd->handles.count; position++) {
            Cell *cell = cell_at(crowd, position, variable);
            if (!cell) continue;
            cell->number = boolean ? *values != 0 : *values;
            values++;
        }
        return SFSM_OK;
    }
    FOR_EACH_BLOCK(block, crowd) {
        Cell *column = column_in(crowd, block, variable), *next = column_in(crowd, next_of(block), variable);
        size_t row = 0, rows = block->rows;
        for (; row + LINE_CELLS <= rows; row += LINE_CELLS) {
            fetch_line(next_of(block), next, row);
            for (size_t i = row; i < row + LINE_CELLS; i++) column[i].number = values[block->positions[i]];
        }
        for (; row < rows; row++) column[row].number = values[block->positions[row]];
        for (row = 0; boolean && row < rows; row++) column[row].number = column[row].number != 0;
    }
    return SFSM_OK;
}

sfsm_status sfsm_crowd_states(sfsm_crowd *crowd, sfsm_id *out, size_t count) {
    if (!crowd || check_count(crowd, out, count) != SFSM_OK) return SFSM_INVALID;
    if (!can_go_by_block(crowd)) {
        for (uint32_t position = 0; position < crowd->handles.count; position++)
            if (sfi_member_at(crowd, position)) *out++ = sfsm_state(sfi_member_at(crowd, position));
        return SFSM_OK;
    }
    FOR_EACH_BLOCK(block, crowd) {
        bool alike = speaks_for_members(crowd, block->group);
        sfsm_id state = sfsm_state(sfi_member_at(crowd, block->positions[0]));
        for (uint32_t row = 0; row < block->rows; row++)
            out[block->positions[row]] = alike ? state : sfsm_state(sfi_member_at(crowd, block->positions[row]));
    }
    return SFSM_OK;
}

/* Reading and writing a machine's variables. */
#include "engine.h"

const Variable *sfi_variable(Owner *owner, sfsm_id var) {
    if (LIKELY(var - 1 < owner->chart->variables.count)) return &owner->chart->variables.items[var - 1];
    if (var == SFSM_NOT_FOUND)
        sfi_refuse_call(owner, SFSM_INVALID, "no variable has this id: its name was not found in the chart");
    else
        sfi_refuse_call(owner, SFSM_INVALID, "no variable has the id %lu", (unsigned long)var);
    return NULL;
}

/* The usual case, which needs nothing of the owner: a lone machine's number that is the chart's own. Otherwise NULL. */
static ALWAYS_INLINE Cell *plain_number(const sfsm_machine *machine, sfsm_id var) {
    if (!machine || !sfi_is_lone(machine)) return NULL;
    const Runner *r = sfi_lone_runner(machine);
    if (var - 1 >= r->chart->variables.count) return NULL;
    const Variable *variable = &r->chart->variables.items[var - 1];
    return variable->type == SFSM_NUMBER && !variable->state && !variable->shared ? &r->state.cells[variable->cell]
                                                                                  : NULL;
}

/* NULL for a variable of a state that is not active. */
static inline Cell *cell_of(const sfsm_machine *machine, const Owner *owner, const Variable *variable) {
    if (UNLIKELY(variable->state)) return sfi_cell_of_state(machine, variable->state, variable->cell);
    const Runner *r = owner->runner;
    if (LIKELY(r->env.call.machine == machine && !r->is_unloaded) || variable->shared)
        return &r->state.cells[variable->cell];
    return sfi_view_cell(sfi_view(machine), owner->chart, variable->cell);
}

static NO_INLINE sfsm_value read_any(const sfsm_machine *machine, sfsm_id var) {
    if (!machine || machine->position == NO_POSITION) return sfsm_nil();
    const Owner *owner = sfi_owner_of(machine);
    if (var - 1 >= owner->chart->variables.count) return sfsm_nil();
    const Variable *variable = &owner->chart->variables.items[var - 1];
    Cell bound;
    if (UNLIKELY(owner->has_bound_variables) && owner->hooks->read_bound(machine, var, &bound))
        return sfi_cell_value(bound, variable->type);
    const Cell *cell = cell_of(machine, owner, variable);
    return sfi_cell_value(cell ? *cell : variable->initial, variable->type);
}

sfsm_value sfsm_var(const sfsm_machine *machine, sfsm_id var) {
    const Cell *cell = plain_number(machine, var);
    return LIKELY(cell) ? sfi_cell_value(*cell, SFSM_NUMBER) : read_any(machine, var);
}

/* A member that is being looked into has its own copy of the shared cells. */
static void note_shared_write(Owner *owner, const Variable *variable) {
    Cell *cells = owner->runner->state.cells;
    cells[variable->written_cell].number = 1;
    if (owner->borrowed) owner->borrowed->state.cells[variable->cell] = cells[variable->cell];
}

sfsm_status sfi_write_variable(Owner *owner, sfsm_id var, Cell *cell, sfsm_value value) {
    const Variable *variable = &owner->chart->variables.items[var - 1];
    if (UNLIKELY(value.type != variable->type) && !variable->any)
        return sfi_refuse_call(owner, SFSM_INVALID, "the variable '%.200s' holds %s, not %s",
                               sfi_names_at(&owner->chart->variable_names, var), sfi_type_name(variable->type),
                               sfi_type_name(value.type));
    if (variable->type == SFSM_TEXT) {
        /* A constant may be another chart's, and so not last as long as the cell. */
        if (value.type == SFSM_TEXT && value.storage == TEXT_CONSTANT) value.storage = TEXT_BORROWED;
        sfsm_status status = sfi_set_text_cell(&owner->allocator, cell, value);
        if (status != SFSM_OK) return sfi_refuse_call(owner, status, "%s", sfi_keep_failure(status));
    } else {
        cell->number = value.type == SFSM_NUMBER ? value.as.number : value.as.boolean;
    }
    if (variable->shared) note_shared_write(owner, variable);
    return SFSM_OK;
}

static NO_INLINE sfsm_status write_any(sfsm_machine *machine, sfsm_id var, sfsm_value value) {
    if (!machine) return SFSM_INVALID;
    Owner *owner = sfi_owner_of(machine);
    if (machine->position == NO_POSITION) return sfi_refuse_closed(owner);
    const Variable *variable = sfi_variable(owner, var);
    if (!variable) return SFSM_INVALID;
    if (UNLIKELY(owner->has_bound_variables) && value.type == variable->type && value.type != SFSM_TEXT &&
        owner->hooks->write_bound(machine, var,
                                  (Cell){.number = value.type == SFSM_NUMBER ? value.as.number : value.as.boolean}))
        return SFSM_OK;
    Cell *cell = cell_of(machine, owner, variable);
    /* A state's variable may be a covered entry's, and so in the extras. */
    if (owner->hooks && (variable->state || (sfi_is_busy(owner) && owner->runner->env.call.machine != machine)))
        owner->hooks->note_edit(owner, machine);
    if (LIKELY(cell)) return sfi_write_variable(owner, var, cell, value);
    return sfi_refuse_call(owner, SFSM_INVALID, "the variable '%.200s' cannot be set, since its state is not active",
                           sfi_names_at(&owner->chart->variable_names, var));
}

sfsm_status sfsm_set_var(sfsm_machine *machine, sfsm_id var, sfsm_value value) {
    Cell *cell = value.type == SFSM_NUMBER ? plain_number(machine, var) : NULL;
    if (UNLIKELY(!cell)) return write_any(machine, var, value);
    cell->number = value.as.number;
    return SFSM_OK;
}

/* Reading and writing a machine's variables. */
#include "engine.h"

const Variable *sfi_variable(Runner *home, sfsm_id var) {
    if (LIKELY(var - 1 < home->chart->variables.count)) return &home->chart->variables.items[var - 1];
    sfi_refuse_call(home, SFSM_INVALID, "no variable has the id %lu", (unsigned long)var);
    return NULL;
}

static inline Cell *cell_of(const sfsm_machine *machine, const Runner *home, const Variable *variable) {
    if (LIKELY(home->env.call.machine == machine) || variable->shared) return &home->env.cells[variable->cell];
    return sfi_view_cell(sfi_view(machine), home->chart, variable->cell);
}

sfsm_value sfsm_var(const sfsm_machine *machine, sfsm_id var) {
    if (!machine || machine->position == NO_POSITION) return sfsm_nil();
    const Runner *home = sfi_home_of(machine);
    if (var - 1 >= home->chart->variables.count) return sfsm_nil();
    const Variable *variable = &home->chart->variables.items[var - 1];
    return sfi_cell_value(*cell_of(machine, home, variable), variable->type);
}

sfsm_status sfi_write_variable(Runner *home, sfsm_id var, Cell *cell, sfsm_value value) {
    const Variable *variable = &home->chart->variables.items[var - 1];
    if (UNLIKELY(value.type != variable->type))
        return sfi_refuse_call(home, SFSM_INVALID, "the variable '%.200s' holds %s, not %s",
                               sfi_names_at(&home->chart->variable_names, var), sfi_type_name(variable->type),
                               sfi_type_name(value.type));
    if (value.type == SFSM_TEXT) {
        /* A constant may be another chart's, and so not last as long as the cell. */
        if (value.storage == TEXT_CONSTANT) value.storage = TEXT_BORROWED;
        sfsm_status status = sfi_set_text_cell(&home->allocator, cell, value);
        if (status != SFSM_OK) return sfi_refuse_call(home, status, "%s", sfi_keep_failure(status));
    } else {
        cell->number = value.type == SFSM_NUMBER ? value.as.number : value.as.boolean;
    }
    if (variable->shared && home->borrowed) home->borrowed->env.cells[variable->cell] = *cell;
    return SFSM_OK;
}

sfsm_status sfsm_set_var(sfsm_machine *machine, sfsm_id var, sfsm_value value) {
    if (!machine) return SFSM_INVALID;
    Runner *home = sfi_home_of(machine);
    if (machine->position == NO_POSITION) return sfi_refuse_closed(home);
    const Variable *variable = sfi_variable(home, var);
    return variable ? sfi_write_variable(home, var, cell_of(machine, home, variable), value) : SFSM_INVALID;
}

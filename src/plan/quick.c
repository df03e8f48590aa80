/* Boils a change's items down to the cells that they set and the calls that they make, where that is all they do. */
#include "change_plan.h"

typedef struct Boiler {
    const sfsm_chart *chart;
    uint32_t *words; /* as the items so far leave them */
    ChangePlan *plan;
    Arena *arena; /* NULL while the quick items are only being counted */
    uint32_t count;
    QuickItem open; /* the next, which may yet be given a cell and a call */
} Boiler;

static void close_item(Boiler *boiler) {
    if (boiler->arena) boiler->plan->quick[boiler->count] = boiler->open;
    boiler->count++;
    boiler->open = (QuickItem){.cell = CONSTANT_CELL};
}

static void set_cell(Boiler *boiler, uint32_t cell, double number, bool is_time) {
    if (boiler->open.cell != CONSTANT_CELL) close_item(boiler);
    boiler->open.cell = cell;
    boiler->open.number = number;
    boiler->open.is_time = is_time;
}

/* Queries in a callback see the configuration half changed. No plan starts from there, so it is not looked up. */
static const Configuration *copy_configuration(Boiler *boiler) {
    size_t size = boiler->chart->config_words * sizeof(uint32_t);
    Configuration *copy = sfi_arena_alloc(boiler->arena, sizeof *copy + size);
    if (copy) copy->words = memcpy(copy->events, boiler->words, size);
    if (!copy) boiler->plan->obstacles |= QUICK_NEVER;
    return copy;
}

static bool needs_only_cells(const Program *program) {
    if (!program || program->off_column) return false;
    for (uint32_t i = 0; i < program->use_count; i++)
        if (program->uses[i].kind == USE_ACTIVE) return false;
    return true;
}

static void make_call(Boiler *boiler, Call call, uint32_t next_item) {
    boiler->plan->is_numeric &= needs_only_cells(sfi_action_program((Action){call.fn, call.user}));
    boiler->open.call = call;
    boiler->open.rest = boiler->arena ? boiler->plan->items + next_item : NULL;
    boiler->open.rest_count = (uint16_t)(boiler->plan->item_count - next_item);
    if (boiler->arena) boiler->open.configuration = copy_configuration(boiler);
    close_item(boiler);
}

/* These two return their obstacles. */

static int boil_arrival(Boiler *boiler, const State *state) {
    if (state->slot >= 32 || sfi_has_routine(state) || state->data.type != SFSM_NIL) return QUICK_NEVER;
    for (const OwnCell *own = state->cells.items; own < END_OF(state->cells); own++) {
        if (own->cell >= boiler->chart->first_entry_text) return QUICK_NEVER;
        set_cell(boiler, own->cell, own->initial.number, own->use == CELL_TIME);
        if (own->use == CELL_TIME) boiler->open.entered = 1U << state->slot;
    }
    for (uint32_t i = 0; i < state->since_cells.count; i++) set_cell(boiler, state->since_cells.items[i], 0, false);
    sfi_note_reached(boiler->chart, boiler->words, state, true, NULL, 0);
    return QUICK_NOT_CARRYING | (state->aimed_by.count ? QUICK_NOT_STACKED : 0);
}

static int boil_item(Boiler *boiler, const Item *item, uint32_t next_item) {
    const State *state = &boiler->chart->states[item->state];
    sfi_apply_item(boiler->chart, boiler->words, item);
    switch (item->kind) {
    case ITEM_FIRE:
    case ITEM_RELEASE: return 0;
    case ITEM_NOTE_PREVIOUS: boiler->open.previous = item->state; return 0;
    case ITEM_EXIT: return sfi_has_routine(state) ? QUICK_NOT_STACKED : 0;
    case ITEM_CALL: make_call(boiler, *item->with.call, next_item); return QUICK_NOT_CARRYING;
    case ITEM_LEAVE:
        sfi_note_reached(boiler->chart, boiler->words, state, false, NULL, 0);
        return state->aimed_by.count ? QUICK_NOT_STACKED : 0;
    case ITEM_CLEAR_STACK: return QUICK_NOT_STACKED;
    case ITEM_ACT: make_call(boiler, sfi_action_of(item->with.trigger), next_item); return 0;
    case ITEM_ARRIVE: return boil_arrival(boiler, state);
    default: return QUICK_NEVER;
    }
}

uint32_t sfi_boil_down(Planner *planner, const uint32_t *words, ChangePlan *plan, Arena *arena) {
    plan->obstacles = QUICK_NEVER;
    if (planner->items.count > UINT16_MAX || !sfi_begin_plan(planner, words)) return 0;
    Boiler boiler = {planner->chart, planner->words.items, plan, arena, 0, {.cell = CONSTANT_CELL}};
    plan->obstacles = QUICK_NOT_DETAILED;
    plan->is_numeric = true;
    for (uint32_t i = 0; i < planner->items.count; i++)
        plan->obstacles |= (uint8_t)boil_item(&boiler, &planner->items.items[i], i + 1);
    /* A call that ends the change can be its last item too. */
    ItemKind last = planner->items.count ? LAST(planner->items).kind : ITEM_FIRE;
    if (last != ITEM_CALL && last != ITEM_ACT) close_item(&boiler);
    return plan->obstacles & QUICK_NEVER ? 0 : boiler.count;
}

/* Reduces a change's items to the cells that they set and the calls that they make, where that is all they do. */
#include "change_plan.h"

typedef struct QuickDraft {
    const sfsm_chart *chart;
    uint32_t *words; /* as the items so far leave them */
    ChangePlan *plan;
    Arena *arena; /* NULL while the quick items are only being counted */
    uint32_t count;
    QuickItem open; /* the next, which may yet be given a cell and a call */
} QuickDraft;

static void close_item(QuickDraft *draft) {
    if (draft->arena) draft->plan->quick[draft->count] = draft->open;
    draft->count++;
    draft->open = (QuickItem){.cell = CONSTANT_CELL};
}

static void set_cell(QuickDraft *draft, uint32_t cell, double number, bool is_time) {
    if (draft->open.cell != CONSTANT_CELL) close_item(draft);
    draft->open.cell = cell;
    draft->open.number = number;
    draft->open.is_time = is_time;
}

/* Queries in a callback see the configuration half changed. No plan starts from there, so it is not looked up. */
static const Configuration *copy_configuration(QuickDraft *draft) {
    size_t size = draft->chart->config_words * sizeof(uint32_t);
    Configuration *copy = sfi_arena_alloc(draft->arena, sizeof *copy + size);
    if (copy) copy->words = memcpy(copy->events, draft->words, size);
    if (!copy) draft->plan->obstacles |= QUICK_NEVER;
    return copy;
}

static bool needs_only_cells(const Program *program) {
    if (!program || program->off_column) return false;
    for (uint32_t i = 0; i < program->use_count; i++)
        if (program->uses[i].kind == USE_ACTIVE) return false;
    return true;
}

static void make_call(QuickDraft *draft, Call call, uint32_t next_item) {
    draft->plan->is_numeric &= needs_only_cells(sfi_action_program((Action){call.fn, call.user}));
    draft->open.call = call;
    draft->open.rest = draft->arena ? draft->plan->items + next_item : NULL;
    draft->open.rest_count = (uint16_t)(draft->plan->item_count - next_item);
    if (draft->arena) draft->open.configuration = copy_configuration(draft);
    close_item(draft);
}

/* These two return their obstacles. */

static int draft_arrival(QuickDraft *draft, const State *state) {
    if (state->slot >= 32 || sfi_has_routine(state) || state->data.type != SFSM_NIL) return QUICK_NEVER;
    for (const OwnCell *own = state->cells.items; own < END_OF(state->cells); own++) {
        if (own->cell >= draft->chart->first_entry_text) return QUICK_NEVER;
        set_cell(draft, own->cell, own->initial.number, own->use == CELL_TIME);
        if (own->use == CELL_TIME) draft->open.entered = 1U << state->slot;
    }
    for (uint32_t i = 0; i < state->since_cells.count; i++) set_cell(draft, state->since_cells.items[i], 0, false);
    sfi_note_reached(draft->chart, draft->words, state, true, NULL, 0);
    return QUICK_NOT_CARRYING | (state->aimed_by.count ? QUICK_NOT_STACKED : 0);
}

static int draft_item(QuickDraft *draft, const Item *item, uint32_t next_item) {
    const State *state = &draft->chart->states[item->state];
    sfi_apply_item(draft->chart, draft->words, item);
    switch (item->kind) {
    case ITEM_FIRE:
    case ITEM_RELEASE: return 0;
    case ITEM_NOTE_PREVIOUS: draft->open.previous = item->state; return 0;
    case ITEM_EXIT: return sfi_has_routine(state) ? QUICK_NOT_STACKED : 0;
    case ITEM_CALL: make_call(draft, *item->with.call, next_item); return QUICK_NOT_CARRYING;
    case ITEM_LEAVE:
        sfi_note_reached(draft->chart, draft->words, state, false, NULL, 0);
        return state->aimed_by.count ? QUICK_NOT_STACKED : 0;
    case ITEM_CLEAR_STACK: return QUICK_NOT_STACKED;
    case ITEM_ACT: make_call(draft, sfi_action_of(item->with.trigger), next_item); return 0;
    case ITEM_ARRIVE: return draft_arrival(draft, state);
    default: return QUICK_NEVER;
    }
}

uint32_t sfi_make_quick_items(Planner *planner, const uint32_t *words, ChangePlan *plan, Arena *arena) {
    plan->obstacles = QUICK_NEVER;
    if (planner->items.count > UINT16_MAX || !sfi_begin_plan(planner, words)) return 0;
    QuickDraft draft = {planner->chart, planner->words.items, plan, arena, 0, {.cell = CONSTANT_CELL}};
    plan->obstacles = QUICK_NOT_DETAILED;
    plan->is_numeric = true;
    for (uint32_t i = 0; i < planner->items.count; i++)
        plan->obstacles |= (uint8_t)draft_item(&draft, &planner->items.items[i], i + 1);
    /* A call that ends the change can be its last item too. */
    ItemKind last = planner->items.count ? LAST(planner->items).kind : ITEM_FIRE;
    if (last != ITEM_CALL && last != ITEM_ACT) close_item(&draft);
    return plan->obstacles & QUICK_NEVER ? 0 : draft.count;
}

#include "engine.h"

/* The configuration and `next`, rounded up to whole cells. They follow the cells, which a frame reads with them. */
static size_t words_size(const sfsm_chart *chart) {
    return ((size_t)chart->config_words + chart->slot_count + 1) / 2 * sizeof(Cell);
}

static size_t workspace_size(const sfsm_chart *chart) {
    return chart->cell_count * sizeof(Cell) + words_size(chart) +
           chart->slot_count * (sizeof(const State *) + sizeof(Firing) + sizeof(const Firing *));
}

/* Releases the text of the variables, shared or not, and gives them their defaults. */
static void reset_variables(const sfsm_chart *chart, Cell *cells, bool shared) {
    for (uint32_t i = 0; i < chart->variables.count; i++) {
        const Variable *variable = &chart->variables.items[i];
        Cell *cell = &cells[variable->cell];
        if (variable->shared != shared) continue;
        if (variable->type == SFSM_TEXT && cell->text) sfsm_release(sfi_headed_text(cell->text));
        *cell = variable->initial;
    }
}

static bool hook_is_active(Env *env, sfsm_id state) {
    return sfi_view_is(sfi_runner_view((Runner *)env), ((Runner *)env)->chart, state);
}

static void hook_request(Env *env, const sfsm_request_desc *request) {
    sfsm_machine *machine = env->call.machine;
    sfsm_status status = request->verb == SFSM_STAY ? sfsm_halt(machine) : sfsm_request(machine, request);
    if (status < 0) sfi_fail((Runner *)env, status, sfsm_message(machine));
}

static void hook_fail(Env *env, const sfsm_error *error) { sfi_fail((Runner *)env, error->status, error->message); }

bool sfi_runner_init(Runner *r, sfsm_chart *chart, const sfsm_allocator *allocator) {
    static const EnvHooks hooks = {hook_is_active, hook_request, hook_fail};
    r->home = r;
    r->allocator = *allocator;
    r->chart = sfsm_chart_keep(chart);
    r->states = chart->states;
    Cell *cells = sfi_alloc_zeroed(allocator, workspace_size(chart));
    if (!cells) return false;
    r->env = (Env){.call = {.event = &sfi_nil, .data = &sfi_nil},
                   .cells = cells,
                   .functions = chart->functions.items,
                   .allocator = &r->allocator,
                   .hooks = &hooks};
    r->times = cells + chart->first_time;
    r->running = (const State **)(cells + chart->cell_count + words_size(chart) / sizeof(Cell));
    r->moves = (const Firing **)(r->running + chart->slot_count);
    r->firings = (Firing *)(r->moves + chart->slot_count);
    r->config = (uint32_t *)(cells + chart->cell_count);
    r->active = r->config + 1;
    r->latches = r->active + chart->slot_count;
    r->next = r->config + chart->config_words;
    reset_variables(chart, cells, true);
    reset_variables(chart, cells, false);
    Side *side = sfi_side_new(chart, allocator);
    if (side) sfi_use_side(r, side);
    return side != NULL;
}

void sfi_runner_free(Runner *r) {
    const sfsm_chart *chart = r->chart;
    if (r->env.cells && chart->has_text) {
        reset_variables(chart, r->env.cells, true);
        reset_variables(chart, r->env.cells, false);
    }
    sfi_side_free(r->side, chart, &r->allocator);
    sfi_side_free(r->spare_side, chart, &r->allocator);
    sfi_free(&r->allocator, r->env.cells, workspace_size(chart));
    FREE_ARRAY(&r->allocator, r->failure.text);
    FREE_ARRAY(&r->allocator, r->refusal.text);
    sfsm_chart_free(r->chart);
}

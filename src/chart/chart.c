/* A frozen chart's lifetime, and looking things up in it. */
#include "chart.h"

sfsm_chart *sfsm_chart_keep(sfsm_chart *chart) {
    if (chart) atomic_count_add(&chart->references, 1);
    return chart;
}

void sfsm_chart_free(sfsm_chart *chart) {
    if (!chart || atomic_count_add(&chart->references, -1) > 0) return;
    sfsm_allocator allocator = chart->arena.allocator;
    void (*release)(void *user) = chart->release;
    void *user = chart->user;
    for (uint32_t i = 0; i < chart->values.count; i++) sfsm_release(chart->values.items[i]);
    for (uint32_t i = 0; i < chart->scenarios.count; i++) sfi_scenario_free(chart->scenarios.items[i]);
    FREE_ARRAY(&allocator, chart->scenarios);
    FREE_ARRAY(&allocator, chart->values);
    FREE_ARRAY(&allocator, chart->variables);
    FREE_ARRAY(&allocator, chart->functions);
    sfi_names_free(&chart->state_names, &allocator);
    sfi_names_free(&chart->event_names, &allocator);
    sfi_names_free(&chart->variable_names, &allocator);
    sfi_names_free(&chart->function_names, &allocator);
    sfi_names_free(&chart->tag_names, &allocator);
    sfi_arena_free(&chart->arena);
    sfi_free(&allocator, chart, sizeof *chart);
    /* Last, since it may take away what the allocator and the host's values live in. */
    if (release) release(user);
}

static const Names *names_of(const sfsm_chart *chart, sfsm_kind kind) {
    return kind == SFSM_STATE ? &chart->state_names : kind == SFSM_EVENT ? &chart->event_names : &chart->variable_names;
}

sfsm_id sfsm_find(const sfsm_chart *chart, sfsm_kind kind, const char *name, sfsm_error *error) {
    const char *what = kind == SFSM_STATE ? "state" : kind == SFSM_EVENT ? "event" : "variable";
    if (!name) name = "";
    return error ? sfi_names_require(names_of(chart, kind), what, name, error)
                 : sfi_names_id(names_of(chart, kind), name);
}

sfsm_id sfi_find_local(const sfsm_chart *chart, uint32_t part, sfsm_id state, sfsm_kind kind, const char *name) {
    (void)part, (void)state;
    return sfsm_find(chart, kind, name, NULL);
}

const char *sfsm_name(const sfsm_chart *chart, sfsm_kind kind, sfsm_id id) {
    return kind == SFSM_STATE && !id ? chart->states->name : sfi_names_at(names_of(chart, kind), id);
}

sfsm_id sfsm_count(const sfsm_chart *chart, sfsm_kind kind) { return names_of(chart, kind)->list.count; }

bool sfsm_is_shared(const sfsm_chart *chart, sfsm_id var) {
    return var - 1 < chart->variables.count && chart->variables.items[var - 1].shared;
}

sfsm_value sfsm_meta(const sfsm_chart *chart, sfsm_id state) {
    return state < chart->state_count ? chart->states[state].meta : sfsm_nil();
}

void *sfsm_chart_user(const sfsm_chart *chart) { return chart->user; }

sfsm_status sfi_check_runnable(const sfsm_chart *chart, sfsm_error *error) {
    if (!chart) return sfi_error(error, SFSM_INVALID, "there is no chart");
    if (!chart->missing_import) return SFSM_OK;
    return sfi_error(error, SFSM_INVALID, "chart '%.200s' imports the function '%.200s', which was not supplied",
                     chart->states->name, chart->missing_import);
}

sfsm_status sfi_check_pushable(const sfsm_chart *chart, sfsm_id state, sfsm_error *error) {
    if (!chart->states[state].parent) return SFSM_OK;
    return sfi_error(error, SFSM_INVALID, "'push' takes only top-level states, and '%.200s' is nested inside '%.200s'",
                     chart->states[state].name, chart->states[chart->states[state].parent].name);
}

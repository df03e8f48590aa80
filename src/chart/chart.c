/* A frozen chart's lifetime, and looking things up in it. */
#include "declaration.h"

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
    sfi_free_declaration(chart->declaration, &allocator);
    sfi_arena_free(&chart->plans.arena);
    sfi_arena_free(&chart->arena);
    sfi_free(&allocator, chart, sizeof *chart);
    /* Last, since it may take away what the allocator and the host's values live in. */
    if (release) release(user);
}

sfsm_id sfsm_find(const sfsm_chart *chart, sfsm_kind kind, const char *name, sfsm_error *error) {
    sfsm_id id = sfi_require_at(chart->declaration->site, (NameKind)kind, name ? name : "", error);
    return id ? id : SFSM_NOT_FOUND;
}

const char *sfsm_name(const sfsm_chart *chart, sfsm_kind kind, sfsm_id id) {
    if (kind == SFSM_TAG && id >= chart->state_count)
        return sfi_names_at(&chart->tag_names, id - chart->state_count + 1);
    if (kind == SFSM_STATE && !id) return chart->states->name;
    return sfi_names_at(sfi_names_of(chart, kind == SFSM_TAG ? STATE_NAME : (NameKind)kind), id);
}

sfsm_id sfsm_count(const sfsm_chart *chart, sfsm_kind kind) {
    return sfi_names_of(chart, (NameKind)kind)->list.count + (kind == SFSM_TAG ? chart->state_count - 1 : 0);
}

size_t sfsm_chart_size(const sfsm_chart *chart) { return chart->declaration->bytes; }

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

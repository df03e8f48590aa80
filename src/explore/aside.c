/* Runs strings beside the machine, so that it cannot tell: the conditions that must never hold, and timers' seconds. */
#include "../chart/builder.h"
#include "search.h"

static bool is_active(Env *env, sfsm_id state) { return sfsm_is(env->call.machine, state); }

static void ignore_failure(Env *env, const sfsm_error *error) {
    (void)error;
    env->failures++;
}

/* False if it fails. Neither kind of string can make a request, or call a function. */
static bool run_aside(const Search *s, const Program *program, Cell *cells, const sfsm_value *data) {
    static const EnvHooks hooks = {.is_active = is_active, .fail = ignore_failure};
    Env env = {.call = {.machine = s->machine, .event = &sfi_nil, .data = data},
               .cells = cells,
               .allocator = s->allocator,
               .hooks = &hooks};
    return sfi_run(program, &env);
}

static bool has_use(const Program *program, UseKind kind) {
    for (uint32_t i = 0; i < program->use_count; i++)
        if (program->uses[i].kind == kind) return true;
    return false;
}

double sfi_polled_seconds(const Search *s, const Trigger *trigger) {
    const Timer *timer = &trigger->timer;
    Cell *cells = s->runner->state.cells;
    const sfsm_value *data = sfi_data_at(s->runner->state.extras, sfi_awake_index(s->runner, trigger->slot));
    bool is_known = !timer->program->reads_time && !has_use(timer->program, USE_CALL) &&
                    !has_use(timer->program, USE_SINCE) && run_aside(s, timer->program, cells, data);
    return is_known ? cells[timer->seconds_cell].number : HUGE_VAL;
}

static const Program *compile_never(Search *s, const char *source, sfsm_error *error) {
    const Site site = {s->chart, 0, SFSM_NONE};
    Scope scope = sfi_scope_at(&site);
    scope.arena = &s->arena;
    scope.dialect = s->chart->scenarios.count ? DIALECT_SCENARIO : DIALECT_CHART;
    Program *program = sfi_parse(&scope, SOURCE_CONDITION, source, error);
    if (!program) return NULL;
    if (program->random || program->reads_time || has_use(program, USE_CALL) || has_use(program, USE_SINCE)) {
        sfi_error(error, SFSM_INVALID, "it can ask only about variables and active states");
        return NULL;
    }
    return sfi_generate(&scope, program, error) ? program : NULL;
}

sfsm_status sfi_compile_nevers(Search *s, sfsm_error *error) {
    const char *const *sources = s->desc->never;
    while (sources && sources[s->never_count]) s->never_count++;
    if (!sources || !s->never_count) return SFSM_OK;
    if (s->never_count > MOST_NEVERS)
        return sfi_error(error, SFSM_LIMIT, "there can be at most 32 conditions in 'never'");
    s->nevers = (const Program **)sfi_arena_alloc(&s->arena, s->never_count * sizeof *s->nevers);
    s->never_cells = sfi_arena_alloc(&s->arena, (s->chart->first_temporary + SFSM_MAX_TEMPORARIES) * sizeof(Cell));
    if (!s->nevers || !s->never_cells) return sfi_no_memory(error);
    for (uint32_t i = 0; i < s->never_count; i++) {
        sfsm_error mistake;
        const Program *program = s->nevers[i] = compile_never(s, sources[i], &mistake);
        if (!program) return sfi_error(error, mistake.status, "in 'never': %s", mistake.message);
        for (uint32_t use = 0; use < program->use_count; use++)
            if (program->uses[use].kind == USE_READ) {
                s->limits[program->uses[use].id] = HUGE_VAL;
                s->has_readers[program->uses[use].id] = false;
            }
    }
    return SFSM_OK;
}

void sfi_test_nevers(Search *s, bool is_midway) {
    if (!s->never_count) return;
    memcpy(s->never_cells, s->runner->state.cells, s->chart->first_temporary * sizeof(Cell));
    for (uint32_t i = 0; i < s->never_count; i++) {
        uint32_t bit = 1U << i;
        if (!run_aside(s, s->nevers[i], s->never_cells, &sfi_nil))
            s->been_false |= bit;
        else if (!is_midway || (s->been_false & bit))
            s->came_true |= bit;
    }
}

/* Joins a chart and the scenarios that its states play. */
#include "builder.h"

bool sfi_read_scenario(sfsm_builder *builder, sfsm_state_desc *desc) {
    sfsm_chart *chart = builder->chart;
    if (!RESERVE(&chart->arena.allocator, chart->scenarios, 1)) return sfi_builder_no_memory(builder);
    Scenario *scenario = sfi_scenario_read(&chart->arena.allocator, &desc->scenario, &builder->error);
    if (!scenario) return false;
    chart->scenarios.items[chart->scenarios.count++] = scenario;
    desc->run = (sfsm_action){.fn = sfi_play_scenario, .user = scenario};
    return true;
}

static sfsm_status declare(void *builder, const char *name, sfsm_value initial) {
    sfi_freeze_variable(builder, &(sfsm_field){name, initial}, false);
    return ((sfsm_builder *)builder)->error.status;
}

static void make_room(void *builder, const Program *program) {
    sfi_make_room_for(((sfsm_builder *)builder)->chart, program);
}

static ScenarioHost host_of(sfsm_builder *builder) {
    return (ScenarioHost){sfi_scope_of(builder->chart), declare, make_room, builder};
}

bool sfi_declare_scenario_variables(sfsm_builder *builder) {
    const sfsm_chart *chart = builder->chart;
    ScenarioHost host = host_of(builder);
    if (!chart->scenarios.count ||
        sfi_scenario_declare(chart->scenarios.items, chart->scenarios.count, &host) == SFSM_OK)
        return true;
    sfi_builder_no_memory(builder);
    return sfi_blame(builder, chart->states->origin.file, chart->states->origin.line, NULL);
}

/* A scenario's mistakes name their own files and lines, so no state is blamed. */
bool sfi_link_scenarios(sfsm_builder *builder) {
    ScenarioHost host = host_of(builder);
    for (uint32_t i = 0; i < builder->chart->scenarios.count; i++)
        if (sfi_scenario_link(builder->chart->scenarios.items[i], &host, &builder->error) != SFSM_OK) return false;
    return true;
}

/* Joins a chart and the scenarios that its states play. */
#include "../../chart/builder.h"
#include "../scenario/scenario.h"
#include "../variables.h"

bool sfi_read_scenario(sfsm_builder *builder, sfsm_state_desc *desc) {
    sfsm_chart *chart = builder->chart;
    if (!RESERVE(&chart->arena.allocator, chart->scenarios, 1)) return sfi_builder_no_memory(builder);
    Scenario *scenario = sfi_scenario_read(&chart->arena.allocator, &desc->scenario, &builder->error);
    if (!scenario) return false;
    chart->scenarios.items[chart->scenarios.count++] = scenario;
    desc->run = (sfsm_action){.fn = sfi_play_scenario, .user = scenario};
    return true;
}

static sfsm_status declare(void *user, const char *name, sfsm_value initial, bool any) {
    sfsm_builder *builder = user;
    if (sfi_freeze_variable(builder, &(sfsm_field){name, any ? sfsm_text("") : initial}, false) && any) {
        Variable *variable = &LAST(builder->chart->variables);
        const char *cell = sfi_constant_text_or_box(&builder->chart->arena, initial);
        variable->any = true;
        if (cell) variable->initial.text = cell;
        if (!cell) sfi_builder_no_memory(builder);
    }
    return builder->error.status;
}

static bool is_novels(void *builder, sfsm_id state) {
    const char *file = ((sfsm_builder *)builder)->chart->states[state].origin.file;
    return file && strcmp(file, NOVEL_FILE) == 0;
}

static void make_room(void *builder, const Program *program) {
    sfi_make_room_for(((sfsm_builder *)builder)->chart, program);
}

static ScenarioHost host_of(sfsm_builder *builder) {
    return (ScenarioHost){sfi_scope_of(builder->chart), declare, is_novels, make_room, builder,
                          builder->chart->has_novel};
}

bool sfi_declare_scenario_variables(sfsm_builder *builder) {
    const sfsm_chart *chart = builder->chart;
    ScenarioHost host = host_of(builder);
    if (sfi_scenario_declare(chart->scenarios.items, chart->scenarios.count, &host) == SFSM_OK) {
        for (uint32_t i = 0; chart->scenarios.count && i < chart->variables.count; i++)
            chart->variables.items[i].lifetime = (uint8_t)sfi_lifetime_of(chart->variable_names.list.items[i]);
        return true;
    }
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

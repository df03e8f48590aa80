/* A builder's lifetime, the order of its passes, and how it tells of mistakes. */
#include "builder.h"

bool sfi_refuse(sfsm_builder *builder, const char *format, ...) {
    if (!sfi_building(builder)) return false;
    va_list arguments;
    va_start(arguments, format);
    sfi_verror(&builder->error, SFSM_INVALID, format, arguments);
    va_end(arguments);
    return false;
}

bool sfi_builder_no_memory(sfsm_builder *builder) {
    if (sfi_building(builder)) sfi_no_memory(&builder->error);
    return false;
}

bool sfi_refuse_limit(sfsm_builder *builder, const char *what, int limit) {
    if (sfi_building(builder)) sfi_error(&builder->error, SFSM_LIMIT, "past the limit of %d %s", limit, what);
    return false;
}

bool sfi_blame(sfsm_builder *builder, const char *file, int line, const char *state) {
    sfsm_error *error = &builder->error;
    if (error->status == SFSM_NO_MEMORY) return false;
    if (state)
        sfi_error_prepend(error, "state '%.200s': ", state);
    else
        sfi_error_prepend(error, "chart '%.200s': ", builder->declaration->desc.name);
    if (file && line > 0)
        sfi_error_prepend(error, "%.300s:%d: ", file, line);
    else if (file)
        sfi_error_prepend(error, "%.300s: ", file);
    return false;
}

bool sfi_go_on(sfsm_builder *builder) {
    const sfsm_chart_desc *desc = &builder->declaration->desc;
    if (!desc->report || builder->error.status != SFSM_INVALID) return false;
    /* Each mistake may search all the names for the nearest, so their number has a limit. */
    if (builder->mistakes > SFSM_MAX_MISTAKES) return false;
    bool is_last = builder->mistakes++ == SFSM_MAX_MISTAKES;
    if (is_last)
        sfi_error_append(&builder->error, "; this is past the limit of %d mistakes, so no more are sought",
                         SFSM_MAX_MISTAKES);
    desc->report(desc->user, builder->error.message);
    if (is_last) return false;
    if (builder->reported.status == SFSM_OK) builder->reported = builder->error;
    builder->error = (sfsm_error){0};
    return true;
}

void sfi_append_origin(sfsm_error *error, Origin origin) {
    if (origin.file) sfi_error_append(error, " at %.300s", origin.file);
    if (origin.file && origin.line > 0) sfi_error_append(error, ":%d", origin.line);
}

void sfi_append_uses(sfsm_error *error, const sfsm_chart *chart, uint32_t part, const char *separator) {
    const Declaration *declaration = chart->declaration;
    for (; part; part = declaration->parts.items[part].outer) {
        const Part *used = &declaration->parts.items[part];
        sfi_error_append(error, "%sin the chart '%.200s', which the state '%.200s' uses", separator,
                         used->chart->states->name, declaration->drafts.states.items[used->state].name);
        sfi_append_origin(error, used->origin);
    }
}

bool sfi_report_mistake(sfsm_builder *builder, Written written, sfsm_id state) {
    const Declaration *declaration = builder->declaration;
    const StateDraft *states = declaration->drafts.states.items;
    sfsm_error *error = &builder->error;
    if (error->status == SFSM_NO_MEMORY) return false;
    sfi_blame(builder, written.origin.file, written.origin.line, state ? states[state].name : NULL);
    sfi_append_uses(error, builder->chart, written.part, "\n  ");
    bool inherited = !written.declared;
    for (uint32_t part = written.part; part; part = declaration->parts.items[part].outer)
        inherited = !states[declaration->parts.items[part].state].declared;
    if (inherited && declaration->desc.extends) {
        sfi_error_append(error, "\n  in the chart '%.200s', which '%.200s' extends",
                         declaration->desc.extends->states->name, declaration->desc.name);
        sfi_append_origin(error, (Origin){declaration->desc.file, declaration->desc.line});
    }
    return sfi_go_on(builder);
}

void *sfi_chart_alloc(sfsm_builder *builder, size_t count, size_t size) {
    void *block = count <= SIZE_MAX / 2 / size ? sfi_arena_alloc(&builder->chart->arena, count * size) : NULL;
    if (!block) sfi_builder_no_memory(builder);
    return block;
}

sfsm_builder *sfsm_begin(const sfsm_chart_desc *desc) {
    static const sfsm_chart_desc defaults = {0};
    if (!desc) desc = &defaults;
    sfsm_builder *builder = sfi_alloc_zeroed(&desc->allocator, sizeof *builder);
    Declaration *declaration = builder ? sfi_alloc_zeroed(&desc->allocator, sizeof *declaration) : NULL;
    sfsm_chart *chart = declaration ? sfi_alloc_zeroed(&desc->allocator, sizeof *chart) : NULL;
    if (!chart) {
        sfi_free(&desc->allocator, declaration, sizeof *declaration);
        sfi_free(&desc->allocator, builder, sizeof *builder);
        if (desc->release) desc->release(desc->user);
        return NULL;
    }
    builder->chart = sfsm_chart_keep(chart);
    builder->declaration = chart->declaration = declaration;
    builder->arena.allocator = chart->arena.allocator = desc->allocator;
    chart->user = desc->user;
    chart->release = desc->release;
    declaration->desc = *desc;
    declaration->site.chart = chart;
    if (!desc->name) declaration->desc.name = "chart";
    const char *name = declaration->desc.name;
    sfi_declare_chart(builder);
    if (sfi_building(builder)) return builder;
    declaration->desc.name = name; /* the copy may be what failed */
    sfi_blame(builder, desc->file, desc->line, NULL);
    return builder;
}

void sfsm_abandon(sfsm_builder *builder) {
    if (!builder) return;
    sfsm_allocator allocator = builder->arena.allocator;
    sfsm_chart *chart = builder->chart;
    sfi_free_drafts(&builder->drafts, &allocator);
    sfi_names_free(&builder->state_names, &allocator);
    sfi_names_free(&builder->variable_names, &allocator);
    sfi_names_free(&builder->function_names, &allocator);
    sfi_arena_free(&builder->arena);
    sfi_free(&allocator, builder, sizeof *builder);
    sfsm_chart_free(chart);
}

static bool (*const passes[])(sfsm_builder *builder) = {sfi_order_drafts,
                                                        sfi_freeze_states,
                                                        sfi_freeze_names,
                                                        sfi_check_connections,
                                                        sfi_freeze_triggers,
                                                        sfi_freeze_events,
                                                        sfi_declare_scenario_variables,
                                                        sfi_lay_out,
                                                        sfi_index_triggers,
                                                        sfi_link_patterns,
                                                        sfi_compile_strings,
                                                        sfi_list_calls,
                                                        sfi_link_scenarios,
                                                        sfi_find_hidden_names};

sfsm_chart *sfsm_build(sfsm_builder *builder, sfsm_error *error) {
    if (!builder) {
        sfi_no_memory(error);
        return NULL;
    }
    bool built = sfi_building(builder);
    for (size_t i = 0; built && i < COUNT_OF(passes); i++) built = passes[i](builder);
    if (!built) sfi_go_on(builder);
    const sfsm_error *first = builder->reported.status != SFSM_OK ? &builder->reported : &builder->error;
    sfsm_chart *chart = first->status == SFSM_OK ? sfsm_chart_keep(builder->chart) : NULL;
    if (error) *error = *first;
    sfsm_abandon(builder);
    return chart;
}

/* Gives ids to a chart's events, and works out which of them each state keeps for later. */
#include "builder.h"

sfsm_id sfi_add_event(sfsm_builder *builder, Site site, const char *name) {
    sfsm_chart *chart = builder->chart;
    if (strcmp(name, "*") == 0) {
        chart->has_wildcard = true;
        return SFSM_NONE;
    }
    JoinedName room;
    name = sfi_event_at(site, name, &room);
    if (!name || (sfi_is_pattern(name) && strlen(name) > MAX_JOINED_NAME))
        return sfi_refuse_limit(builder, "bytes in a pattern, or in the name of a part's event", MAX_JOINED_NAME);
    sfsm_id id = sfi_names_add(&chart->event_names, &chart->arena, name);
    return id ? id : sfi_builder_no_memory(builder);
}

/* ---- `buffer` and `defer` ---- */

/* What one state keeps, while that is worked out. The first word on an event stands, so later ones are passed over. */
typedef struct Keeps {
    sfsm_builder *builder;
    ARRAY(Keeping) list;
    ARRAY(sfsm_id) settled_for; /* by event: one more than the last state that had a word on it */
} Keeps;

/* With no seconds, the event is not kept. */
static bool settle_keeping(Keeps *keeps, Site site, const char *name, double seconds, bool deferred) {
    sfsm_builder *builder = keeps->builder;
    if (strcmp(name, "*") == 0)
        return sfi_refuse(builder, "'%s' takes names and patterns, not \"*\"", deferred ? "defer" : "buffer");
    sfsm_id event = sfi_add_event(builder, site, name);
    while (event && keeps->settled_for.count <= event && ADD_TO(builder, keeps->settled_for, SFSM_NONE)) continue;
    if (!sfi_building(builder) || keeps->settled_for.count <= event) return false;
    if (keeps->settled_for.items[event] == site.state + 1) return true;
    keeps->settled_for.items[event] = site.state + 1;
    return seconds == 0 || ADD_TO(builder, keeps->list, ((Keeping){event, seconds, deferred}));
}

static bool settle_buffers(Keeps *keeps, Site site, const Layer *layer) {
    for (; layer; site.part += layer->under_part, layer = layer->under) {
        for (const sfsm_field *field = layer->given.buffer; field && field->name; field++) {
            double seconds = field->value.type == SFSM_NUMBER ? field->value.as.number : 0;
            if (!settle_keeping(keeps, site, field->name, seconds, false)) return false;
        }
        if (sfi_is_listed(layer->given.without, "buffer")) break;
    }
    return true;
}

/* `defer` wins over `buffer`, since it keeps more, and the state's own keys win over its part's. */
static bool freeze_keeps(Keeps *keeps, const StateDraft *draft, sfsm_id id) {
    sfsm_builder *builder = keeps->builder;
    sfsm_chart *chart = builder->chart;
    const StateDraft *inner = sfi_inner_draft(builder->declaration, draft);
    keeps->list.count = 0;
    for (const char *const *name = draft->layer->merged->defer; name && *name; name++)
        if (!settle_keeping(keeps, (Site){chart, sfi_key_written(draft, DEFER_KEY).part, id}, *name, INFINITY, true))
            return false;
    if (!settle_buffers(keeps, (Site){chart, draft->part, id}, draft->layer) ||
        (inner && !settle_buffers(keeps, (Site){chart, draft->uses, id}, inner->layer)))
        return false;
    if (!keeps->list.count) return true;
    Keeping *kept = sfi_chart_alloc(builder, keeps->list.count, sizeof *kept);
    if (!kept) return false;
    chart->states[id].keeps = memcpy(kept, keeps->list.items, keeps->list.count * sizeof *kept);
    chart->states[id].keep_count = keeps->list.count;
    return true;
}

static bool freeze_all_keeps(sfsm_builder *builder) {
    Keeps keeps = {.builder = builder};
    bool goes_on = true;
    for (sfsm_id id = 0; goes_on && id < builder->chart->state_count; id++) {
        const StateDraft *draft = &builder->declaration->drafts.states.items[id];
        goes_on =
            freeze_keeps(&keeps, draft, id) || sfi_report_mistake(builder, sfi_key_written(draft, BUFFER_KEY), id);
    }
    FREE_ARRAY(&builder->arena.allocator, keeps.list);
    FREE_ARRAY(&builder->arena.allocator, keeps.settled_for);
    return goes_on;
}

/* ---- Events that no trigger has to name ---- */

/* The `sends` of a chart, and of those that it extends. */
static void add_sent_events(sfsm_builder *builder, const sfsm_chart_desc *desc, Site site) {
    for (;; desc = &desc->extends->declaration->desc) {
        for (const char *const *name = desc->sends; name && *name; name++) sfi_add_event(builder, site, *name);
        if (!desc->extends || sfi_is_listed(desc->without, "sends")) return;
    }
}

/* A machine sends "done.STATE" and "popped.STATE" only if they have ids, so those that a pattern takes need one. */
static void add_if_a_pattern_takes(sfsm_builder *builder, const char *word, const char *state) {
    JoinedName room;
    const char *name = sfi_join_names(&room, word, state, strlen(state));
    if (name && sfi_longest_pattern(builder->chart, name, strlen(name)))
        sfi_add_event(builder, builder->declaration->site, name);
}

static void add_events_of_states(sfsm_builder *builder) {
    const sfsm_chart *chart = builder->chart;
    for (const State *state = chart->states + 1; state < chart->states + chart->state_count; state++) {
        if (state->routine.fn || state->routine.code || state->kind == PARALLEL)
            add_if_a_pattern_takes(builder, "done", state->name);
        if (state->kind == FINAL && state->parent)
            add_if_a_pattern_takes(builder, "done", chart->states[state->parent].name);
        if (!state->parent) add_if_a_pattern_takes(builder, "popped", state->name);
    }
}

bool sfi_freeze_events(sfsm_builder *builder) {
    const Declaration *declaration = builder->declaration;
    if (!freeze_all_keeps(builder)) return false;
    add_sent_events(builder, &declaration->desc, declaration->site);
    for (uint32_t i = 1; i < declaration->parts.count; i++) {
        const Part *part = &declaration->parts.items[i];
        if (part->state)
            add_sent_events(builder, &part->chart->declaration->desc, (Site){builder->chart, i, part->state});
    }
    if (sfi_has_patterns(builder->chart)) add_events_of_states(builder);
    return sfi_building(builder) || sfi_blame(builder, declaration->desc.file, declaration->desc.line, NULL);
}

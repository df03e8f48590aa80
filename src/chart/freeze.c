/* Puts states and triggers in written order, and resolves the names that they give. */
#include "builder.h"

static StateKind kind_of(const StateDraft *draft) {
    const sfsm_state_desc *desc = &draft->desc;
    if (desc->history) return desc->history == SFSM_DEEP ? DEEP_HISTORY : SHALLOW_HISTORY;
    if (desc->run.fn || desc->run.code) return STEP;
    if (desc->final) return FINAL;
    return !draft->first_child ? LEAF : desc->parallel ? PARALLEL : COMPOUND;
}

static bool number_states(sfsm_builder *builder, StateDraft *draft) {
    sfsm_chart *chart = builder->chart;
    const sfsm_state_desc *desc = &draft->desc;
    sfsm_id id = draft->id = chart->state_count++, parent = builder->states.items[draft->parent].id;
    if (id && !sfi_names_add(&chart->state_names, &chart->arena, desc->name)) return sfi_builder_no_memory(builder);
    chart->states[id] = (State){.kind = (uint8_t)kind_of(draft),
                                .depth = (uint8_t)draft->depth,
                                .opaque = desc->opaque,
                                .parent = parent,
                                .top = parent ? chart->states[parent].top : id,
                                .routine = desc->routine,
                                .data = desc->data,
                                .meta = desc->meta,
                                .name = id ? sfi_names_at(&chart->state_names, id) : desc->name,
                                .origin = {desc->file, desc->line}};
    chart->has_routines |= desc->routine.fn != NULL;
    if (chart->depth < draft->depth) chart->depth = draft->depth;
    for (uint32_t child = draft->first_child; child; child = builder->states.items[child].next_sibling)
        if (!number_states(builder, &builder->states.items[child])) return false;
    chart->states[id].end = chart->state_count;
    return true;
}

static sfsm_id require_state(sfsm_builder *builder, const char *name) {
    return sfi_names_require(&builder->chart->state_names, "state", name, &builder->error);
}

static sfsm_id first_child(const sfsm_chart *chart, sfsm_id id) {
    FOR_EACH_CHILD(child, chart, id)
    if (!sfi_is_history(&chart->states[child])) return child;
    return SFSM_NONE;
}

static bool is_history_of(const sfsm_chart *chart, sfsm_id id, sfsm_id parent) {
    return sfi_is_history(&chart->states[id]) && chart->states[id].parent == parent;
}

/* Parents come before their children, so a history can take its parent's initial state as its default. */
static bool resolve_initial(sfsm_builder *builder, const StateDraft *draft) {
    sfsm_chart *chart = builder->chart;
    State *state = &chart->states[draft->id];
    bool history = sfi_is_history(state);
    sfsm_id within = history ? state->parent : draft->id, usual = chart->states[within].initial;
    sfsm_id first = first_child(chart, within);
    if (draft->first_child && !first) return sfi_refuse(builder, "it has a history, but no other child to remember");
    if (!draft->desc.initial) {
        if (draft->id || !builder->starts_empty)
            state->initial = history && !is_history_of(chart, usual, within) ? usual : first;
        return true;
    }
    state->initial = require_state(builder, draft->desc.initial);
    if (!state->initial) return false;
    if (!sfi_is_inside(chart, state->initial, within))
        return sfi_refuse(builder, "'initial' must name a state inside '%.200s', and '%.200s' is not",
                          chart->states[within].name, draft->desc.initial);
    return !history || !is_history_of(chart, state->initial, within) ||
           sfi_refuse(builder, "a history's default cannot be a history of the same state");
}

bool sfi_freeze_states(sfsm_builder *builder) {
    builder->chart->states = sfi_chart_alloc(builder, builder->states.count, sizeof(State));
    if (!builder->chart->states || !number_states(builder, builder->states.items)) return false;
    for (uint32_t i = 0; i < builder->states.count; i++) {
        const StateDraft *draft = &builder->states.items[i];
        if (resolve_initial(builder, draft)) continue;
        sfi_blame(builder, draft->desc.file, draft->desc.line, i ? draft->desc.name : NULL);
        if (!sfi_go_on(builder)) return false;
    }
    return true;
}

static bool resolve_events(sfsm_builder *builder, const TriggerDraft *draft, Trigger *trigger) {
    sfsm_chart *chart = builder->chart;
    sfsm_id *events = sfi_chart_alloc(builder, draft->event_count, sizeof *events);
    if (!events) return false;
    trigger->events = events;
    trigger->event_count = draft->event_count;
    for (uint32_t i = 0; i < draft->event_count; i++) {
        const char *name = draft->desc.on_any[i];
        if (strcmp(name, "*") == 0)
            chart->has_wildcard = true;
        else if ((events[i] = sfi_names_add(&chart->event_names, &chart->arena, name)) == SFSM_NONE)
            return sfi_builder_no_memory(builder);
    }
    return true;
}

static bool resolve_targets(sfsm_builder *builder, const TriggerDraft *draft, Trigger *trigger) {
    const sfsm_chart *chart = builder->chart;
    const char *name = draft->desc.to ? draft->desc.to : draft->desc.reset;
    if (!name && !draft->item_count) return true;
    sfsm_item *items = sfi_chart_alloc(builder, name ? 1 : draft->item_count, sizeof *items);
    if (!items) return false;
    for (uint32_t i = 0; i < draft->item_count; i++) {
        items[i].data = draft->desc.sequence[i].data;
        items[i].state = require_state(builder, draft->desc.sequence[i].name);
        if (!items[i].state || sfi_check_pushable(chart, items[i].state, &builder->error) != SFSM_OK) return false;
    }
    if (name) items->state = draft->desc.reset && !*name ? chart->states->initial : require_state(builder, name);
    trigger->items = items;
    trigger->target = items->state;
    trigger->item_count = name ? trigger->target != SFSM_NONE : draft->item_count;
    return sfi_building(builder);
}

/* SCXML's least common compound ancestor. */
static sfsm_id domain_of(const sfsm_chart *chart, sfsm_id source, sfsm_id target) {
    sfsm_id domain = chart->states[source].parent;
    while (domain && (chart->states[domain].kind == PARALLEL || !sfi_is_inside(chart, target, domain)))
        domain = chart->states[domain].parent;
    return domain;
}

static bool freeze_trigger(sfsm_builder *builder, const TriggerDraft *draft, Trigger *trigger) {
    sfsm_chart *chart = builder->chart;
    const sfsm_trigger_desc *desc = &draft->desc;
    sfsm_id source = builder->states.items[draft->state].id;
    *trigger = (Trigger){.verb = desc->to            ? SFSM_GO
                                 : draft->item_count ? SFSM_PUSH
                                 : desc->pop         ? SFSM_POP
                                 : desc->reset       ? SFSM_RESET
                                                     : SFSM_STAY,
                         .always = desc->always,
                         .reenter = desc->reenter,
                         .source = source,
                         .data = desc->data,
                         .seconds = !desc->after_code && (desc->timed || desc->after > 0) ? desc->after : -1,
                         .sequence = draft->sequence,
                         .fingerprint = desc->fingerprint,
                         .origin = {desc->file, desc->line}};
    if (!resolve_events(builder, draft, trigger) || !resolve_targets(builder, draft, trigger)) return false;
    bool inside = sfi_is_inside(chart, trigger->target, source);
    if (desc->reenter && !source) return sfi_refuse(builder, "the chart itself cannot be re-entered; use 'reset'");
    if (desc->reenter && !inside && trigger->target != source)
        return sfi_refuse(builder, "'reenter' needs a 'to' inside this state, and '%.200s' is not", desc->to);
    trigger->inward = source ? inside && !desc->reenter : trigger->verb != SFSM_STAY;
    if (desc->to && !trigger->inward) trigger->domain = domain_of(chart, source, trigger->target);
    chart->has_always |= desc->always;
    return true;
}

bool sfi_freeze_triggers(sfsm_builder *builder) {
    sfsm_chart *chart = builder->chart;
    chart->trigger_count = builder->triggers.count;
    chart->triggers = sfi_chart_alloc(builder, chart->trigger_count, sizeof(Trigger));
    uint32_t *next = sfi_arena_alloc(&builder->arena, (chart->state_count + 1) * sizeof *next);
    if (!chart->triggers || !next) return sfi_builder_no_memory(builder);
    for (uint32_t i = 0; i < chart->state_count; i++)
        next[builder->states.items[i].id + 1] = builder->states.items[i].trigger_count;
    for (uint32_t id = 0; id < chart->state_count; id++) next[id + 1] += next[id];
    for (uint32_t i = 0; i < chart->trigger_count; i++) {
        TriggerDraft *draft = &builder->triggers.items[i];
        const StateDraft *state = &builder->states.items[draft->state];
        draft->frozen = &chart->triggers[next[state->id]++];
        if (freeze_trigger(builder, draft, draft->frozen)) continue;
        sfi_blame(builder, draft->desc.file, draft->desc.line, state->id ? state->desc.name : NULL);
        if (!sfi_go_on(builder)) return false;
    }
    return true;
}

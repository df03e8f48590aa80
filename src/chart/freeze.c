/* Makes a frozen state or trigger of each draft, and resolves the names of states that they give. */
#include "builder.h"

static StateKind kind_of(const StateDraft *draft) {
    const sfsm_state_desc *desc = draft->layer->merged;
    if (desc->history) return desc->history == SFSM_DEEP ? DEEP_HISTORY : SHALLOW_HISTORY;
    if (sfi_has_key(desc, RUN) || desc->scenario.file) return STEP;
    if (desc->final) return FINAL;
    return !draft->children.first ? LEAF : desc->parallel ? PARALLEL : COMPOUND;
}

static bool freeze_state(sfsm_builder *builder, const StateDraft *draft) {
    sfsm_chart *chart = builder->chart;
    const sfsm_state_desc *desc = draft->layer->merged;
    const StateDraft *inner = sfi_inner_draft(builder->declaration, draft);
    const State *parent = &chart->states[draft->parent];
    sfsm_id id = chart->state_count++;
    if (id && !sfi_names_add(&chart->state_names, &chart->arena, draft->name)) return sfi_builder_no_memory(builder);
    State *state = &chart->states[id];
    *state = (State){.kind = (uint8_t)kind_of(draft),
                     .depth = (uint8_t)(id ? parent->depth + 1 : 0),
                     .opaque = desc->opaque,
                     .parent = draft->parent,
                     .end = id + 1,
                     .top = draft->parent ? parent->top : id,
                     .routine = desc->routine,
                     .routine_part = sfi_key_written(draft, ROUTINE_KEY).part,
                     .inner_part = draft->uses,
                     .data = desc->data,
                     .meta = inner && desc->meta.type == SFSM_NIL ? inner->layer->merged->meta : desc->meta,
                     .name = draft->name,
                     .origin = {desc->file, desc->line}};
    for (int i = 0; i < CALLBACK_COUNT; i++) state->on_parts[i] = sfi_key_written(draft, i).part;
    chart->has_routines |= sfi_has_key(desc, ROUTINE_KEY);
    if (chart->depth < state->depth) chart->depth = state->depth;
    return true;
}

static sfsm_id first_child(const sfsm_chart *chart, sfsm_id id) {
    FOR_EACH_CHILD(child, chart, id)
    if (!sfi_is_history(&chart->states[child])) return child;
    return SFSM_NONE;
}

static bool is_history_of(const sfsm_chart *chart, sfsm_id id, sfsm_id parent) {
    return sfi_is_history(&chart->states[id]) && chart->states[id].parent == parent;
}

/* The state's `initial`, or else that of the chart that it uses, or else SFSM_NONE. Beside `use`, it may be written by
 * the part's own name for it. */
static sfsm_id find_initial(sfsm_builder *builder, const StateDraft *draft, sfsm_id id) {
    const sfsm_chart *chart = builder->chart;
    const char *name = draft->layer->merged->initial;
    if (draft->uses && chart->states[id].kind != PARALLEL) {
        const sfsm_chart *part = builder->declaration->parts.items[draft->uses].chart;
        const char *inner = name ? name : sfi_names_at(&part->state_names, part->states->initial);
        sfsm_id found =
            inner ? sfi_find_at((Site){chart, draft->uses, id}, STATE_NAME, inner, strlen(inner)) : SFSM_NONE;
        if (found && sfi_is_inside(chart, found, id)) return found;
    }
    Site site = {chart, sfi_key_written(draft, INITIAL_KEY).part, id};
    return name && (id || !builder->declaration->starts_empty) ? sfi_require_at(site, STATE_NAME, name, &builder->error)
                                                               : SFSM_NONE;
}

/* Parents come before their children, so a history can take its parent's initial state as its default. */
static bool resolve_initial(sfsm_builder *builder, const StateDraft *draft, sfsm_id id) {
    sfsm_chart *chart = builder->chart;
    State *state = &chart->states[id];
    bool history = sfi_is_history(state);
    sfsm_id within = history ? state->parent : id, usual = chart->states[within].initial;
    sfsm_id first = first_child(chart, within);
    if (draft->children.first && !first) return sfi_refuse(builder, "it has a history, but no other child to remember");
    state->initial = find_initial(builder, draft, id);
    if (!state->initial) {
        if (id || !builder->declaration->starts_empty)
            state->initial = history && !is_history_of(chart, usual, within) ? usual : first;
        return sfi_building(builder);
    }
    if (!sfi_is_inside(chart, state->initial, within))
        return sfi_refuse(builder, "'initial' must name a state inside '%.200s', and '%.200s' is not",
                          chart->states[within].name, chart->states[state->initial].name);
    return !history || !is_history_of(chart, state->initial, within) ||
           sfi_refuse(builder, "a history's default cannot be a history of the same state");
}

bool sfi_freeze_states(sfsm_builder *builder) {
    sfsm_chart *chart = builder->chart;
    const StateDraft *drafts = builder->declaration->drafts.states.items;
    uint32_t count = builder->declaration->drafts.states.count;
    chart->states = sfi_chart_alloc(builder, count, sizeof(State));
    for (sfsm_id id = 0; id < count; id++)
        if (!chart->states || !freeze_state(builder, &drafts[id])) return false;
    for (sfsm_id id = count - 1; id; id--) {
        State *parent = &chart->states[chart->states[id].parent];
        if (parent->end < chart->states[id].end) parent->end = chart->states[id].end;
    }
    for (sfsm_id id = 0; id < count; id++)
        if (!resolve_initial(builder, &drafts[id], id) &&
            !sfi_report_mistake(builder, sfi_key_written(&drafts[id], INITIAL_KEY), id))
            return false;
    return true;
}

static bool resolve_events(sfsm_builder *builder, const sfsm_trigger_desc *desc, Site site, Trigger *trigger) {
    const char *const one[] = {desc->on, NULL};
    const char *const *names = desc->on_any ? desc->on_any : one;
    uint32_t count = 0;
    while (names[count]) count++;
    sfsm_id *events = sfi_chart_alloc(builder, count, sizeof *events);
    for (uint32_t i = 0; events && i < count; i++) events[i] = sfi_add_event(builder, site, names[i]);
    if (!sfi_building(builder)) return false;
    trigger->events = events;
    trigger->event_count = count;
    return true;
}

sfsm_id sfi_require_pushable(Site site, const char *name, sfsm_error *error) {
    sfsm_id id = sfi_require_at(site, STATE_NAME, name, error);
    if (!id || sfi_check_pushable(site.chart, id, error) == SFSM_OK) return id;
    if (site.part) sfi_error_append(error, "; a part can push only a state that 'connect' joins to a top-level one");
    return SFSM_NONE;
}

static bool resolve_targets(sfsm_builder *builder, const sfsm_trigger_desc *desc, Site site, Trigger *trigger) {
    const sfsm_item one[] = {{.name = desc->to ? desc->to : desc->reset ? desc->reset : desc->push}, {0}};
    const sfsm_item *given = desc->sequence ? desc->sequence : one;
    uint32_t count = 0;
    while (given[count].name) count++;
    if (desc->reset && site.part)
        return sfi_refuse(builder, "a part cannot 'reset', which would empty the whole stack");
    sfsm_item *items = count ? sfi_chart_alloc(builder, count, sizeof *items) : NULL;
    for (uint32_t i = 0; i < count && sfi_building(builder); i++) {
        items[i].data = given[i].data;
        items[i].state = trigger->verb == SFSM_PUSH ? sfi_require_pushable(site, given[i].name, &builder->error)
                         : desc->reset && !*desc->reset
                             ? site.chart->states->initial
                             : sfi_require_at(site, STATE_NAME, given[i].name, &builder->error);
    }
    if (!items || !sfi_building(builder)) return sfi_building(builder);
    trigger->items = items;
    trigger->target = items->state;
    trigger->item_count = trigger->target ? count : 0;
    return true;
}

/* SCXML's least common compound ancestor. */
static sfsm_id domain_of(const sfsm_chart *chart, sfsm_id source, sfsm_id target) {
    sfsm_id domain = chart->states[source].parent;
    while (domain && (chart->states[domain].kind == PARALLEL || !sfi_is_inside(chart, target, domain)))
        domain = chart->states[domain].parent;
    return domain;
}

sfsm_duration sfi_timer_of(const sfsm_trigger_desc *desc, TimerKind *kind) {
    const sfsm_duration after = sfi_after_of(desc);
    *kind = sfi_is_given(&desc->held)    ? TIMER_HELD
            : sfi_is_given(&desc->every) ? TIMER_EVERY
            : sfi_is_given(&after)       ? TIMER_AFTER
                                         : NO_TIMER;
    return *kind == TIMER_HELD ? desc->held : *kind == TIMER_EVERY ? desc->every : after;
}

static Timer freeze_timer(const sfsm_trigger_desc *desc) {
    Timer timer = {0};
    sfsm_duration duration = sfi_timer_of(desc, &timer.kind);
    timer.seconds = timer.kind == NO_TIMER || duration.code || duration.fn ? -1 : duration.seconds;
    timer.fn = duration.fn;
    timer.user = duration.user;
    return timer;
}

static bool freeze_trigger(sfsm_builder *builder, const TriggerDraft *draft, Trigger *trigger) {
    sfsm_chart *chart = builder->chart;
    const sfsm_trigger_desc *desc = draft->desc;
    sfsm_id source = draft->state;
    Site site = {chart, draft->part, source};
    *trigger = (Trigger){.verb = desc->to                       ? SFSM_GO
                                 : desc->push || desc->sequence ? SFSM_PUSH
                                 : desc->pop                    ? SFSM_POP
                                 : desc->reset                  ? SFSM_RESET
                                                                : SFSM_STAY,
                         .always = desc->always,
                         .reenter = desc->reenter,
                         .source = source,
                         .part = draft->part,
                         .data = desc->data,
                         .timer = freeze_timer(desc),
                         .sequence = desc->sequence != NULL,
                         .fingerprint = desc->fingerprint,
                         .origin = {desc->file, desc->line}};
    if (!resolve_events(builder, desc, site, trigger) || !resolve_targets(builder, desc, site, trigger)) return false;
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
    chart->trigger_count = builder->declaration->drafts.triggers.count;
    chart->triggers = sfi_chart_alloc(builder, chart->trigger_count, sizeof(Trigger));
    for (uint32_t i = 0; chart->triggers && i < chart->trigger_count; i++) {
        const TriggerDraft *draft = &builder->declaration->drafts.triggers.items[i];
        if (!freeze_trigger(builder, draft, &chart->triggers[i]) &&
            !sfi_report_mistake(builder, sfi_trigger_written(draft), draft->state))
            return false;
    }
    return chart->triggers != NULL;
}

/* Edits the drafts of a chart under construction: the tree of states, their triggers, and the tables of names.
 *
 * Nothing is ever erased. What is replaced is unlinked, and sfi_order_drafts later collects what can still be reached.
 */
#include "builder.h"

uint32_t sfi_draft_named(sfsm_builder *builder, const char *name) {
    uint32_t index = sfi_names_id(&builder->state_names, name);
    if (index) return index;
    if (builder->drafts.states.count > SFSM_MAX_STATES) return sfi_refuse_limit(builder, "states", SFSM_MAX_STATES);
    if (RESERVE(&builder->arena.allocator, builder->drafts.states, 1))
        index = sfi_names_add(&builder->state_names, &builder->chart->arena, name);
    if (!index) return sfi_builder_no_memory(builder);
    builder->drafts.states.items[builder->drafts.states.count++] =
        (StateDraft){.name = sfi_names_at(&builder->state_names, index), .detached = true};
    return index;
}

bool sfi_is_in_tree(const sfsm_builder *builder, uint32_t state) {
    while (state && !sfi_draft(builder, state)->detached) state = sfi_draft(builder, state)->parent;
    return !state;
}

void sfi_detach(sfsm_builder *builder, uint32_t state) {
    StateDraft *draft = sfi_draft(builder, state);
    if (draft->detached) return;
    Chain *siblings = &sfi_draft(builder, draft->parent)->children;
    uint32_t previous = draft->previous_sibling, next = draft->next_sibling;
    *(previous ? &sfi_draft(builder, previous)->next_sibling : &siblings->first) = next;
    *(next ? &sfi_draft(builder, next)->previous_sibling : &siblings->last) = previous;
    draft->detached = true;
}

void sfi_attach(sfsm_builder *builder, uint32_t state, uint32_t parent) {
    sfi_detach(builder, state);
    StateDraft *draft = sfi_draft(builder, state);
    Chain *siblings = &sfi_draft(builder, parent)->children;
    draft->parent = parent;
    draft->previous_sibling = siblings->last;
    draft->next_sibling = 0;
    draft->detached = false;
    *(siblings->last ? &sfi_draft(builder, siblings->last)->next_sibling : &siblings->first) = state;
    siblings->last = state;
}

static void link_trigger(sfsm_builder *builder, Chain *chain, uint32_t index) {
    TriggerDraft *triggers = builder->drafts.triggers.items;
    triggers[index].next = 0;
    *(chain->last ? &triggers[chain->last].next : &chain->first) = index;
    chain->last = index;
}

bool sfi_append_trigger(sfsm_builder *builder, TriggerDraft draft) {
    if (builder->drafts.triggers.count > SFSM_MAX_TRIGGERS)
        return sfi_refuse_limit(builder, "triggers", SFSM_MAX_TRIGGERS);
    if (!ADD_TO(builder, builder->drafts.triggers, draft)) return false;
    StateDraft *state = sfi_draft(builder, draft.state);
    link_trigger(builder, draft.declared ? &state->own_triggers : &state->copied_triggers,
                 builder->drafts.triggers.count - 1);
    return true;
}

void sfi_drop_part(sfsm_builder *builder, uint32_t state) {
    StateDraft *draft = sfi_draft(builder, state);
    uint32_t part = draft->uses, first = draft->copied_triggers.first;
    if (!part) return;
    draft->uses = 0;
    draft->epoch++;
    for (uint32_t child = draft->children.first; child; child = sfi_draft(builder, child)->next_sibling)
        if (sfi_draft(builder, child)->first_part == part) sfi_detach(builder, child);
    draft->copied_triggers = (Chain){0};
    for (uint32_t index = first, next; index; index = next) {
        next = builder->drafts.triggers.items[index].next;
        if (builder->drafts.triggers.items[index].part != part) link_trigger(builder, &draft->copied_triggers, index);
    }
}

void sfi_empty_state(sfsm_builder *builder, uint32_t state) {
    StateDraft *draft = sfi_draft(builder, state);
    while (draft->children.first) sfi_detach(builder, draft->children.first);
    draft->copied_triggers = (Chain){0};
    draft->uses = 0;
    draft->epoch++;
}

VariableDraft *sfi_variable_draft(const sfsm_builder *builder, const char *name) {
    sfsm_id id = sfi_names_id(&builder->variable_names, name);
    VariableDraft *draft = id ? &builder->drafts.variables.items[id - 1] : NULL;
    bool remains = draft && !draft->connected && draft->epoch == sfi_draft(builder, draft->state)->epoch &&
                   sfi_is_in_tree(builder, draft->state);
    return remains ? draft : NULL;
}

FunctionDraft *sfi_function_draft(const sfsm_builder *builder, const char *name) {
    sfsm_id id = sfi_names_id(&builder->function_names, name);
    FunctionDraft *draft = id ? &builder->drafts.functions.items[id - 1] : NULL;
    if (!draft || draft->connected) return NULL;
    uint32_t state = builder->declaration->parts.items[draft->part].state;
    return sfi_draft(builder, state)->uses == draft->part && sfi_is_in_tree(builder, state) ? draft : NULL;
}

bool sfi_add_variable_draft(sfsm_builder *builder, VariableDraft draft) {
    Drafts *drafts = &builder->drafts;
    if (sfi_variable_draft(builder, draft.name))
        return sfi_refuse(builder, "the variable '%.200s' is declared twice", draft.name);
    if (drafts->variables.count == SFSM_MAX_VARS) return sfi_refuse_limit(builder, "variables", SFSM_MAX_VARS);
    sfsm_id id = RESERVE(&builder->arena.allocator, drafts->variables, 1)
                     ? sfi_names_add(&builder->variable_names, &builder->chart->arena, draft.name)
                     : SFSM_NONE;
    if (!id) return sfi_builder_no_memory(builder);
    draft.name = sfi_names_at(&builder->variable_names, id);
    draft.epoch = sfi_draft(builder, draft.state)->epoch;
    drafts->variables.items[id - 1] = draft;
    drafts->variables.count = builder->variable_names.list.count;
    return true;
}

bool sfi_add_function_draft(sfsm_builder *builder, FunctionDraft draft) {
    Drafts *drafts = &builder->drafts;
    if (sfi_function_draft(builder, draft.host.name))
        return sfi_refuse(builder, "the function '%.200s' is declared twice", draft.host.name);
    sfsm_id id = RESERVE(&builder->arena.allocator, drafts->functions, 1)
                     ? sfi_names_add(&builder->function_names, &builder->chart->arena, draft.host.name)
                     : SFSM_NONE;
    if (!id) return sfi_builder_no_memory(builder);
    draft.host.name = sfi_names_at(&builder->function_names, id);
    drafts->functions.items[id - 1] = draft;
    drafts->functions.count = builder->function_names.list.count;
    return true;
}

const char *sfi_name_within(sfsm_builder *builder, uint32_t state, const char *name, JoinedName *room) {
    if (state) name = sfi_join_names(room, sfi_draft(builder, state)->name, name, strlen(name));
    if (!name) sfi_refuse_limit(builder, "bytes in a name of the form STATE.NAME", MAX_JOINED_NAME);
    return name;
}

void sfi_free_drafts(Drafts *drafts, const sfsm_allocator *allocator) {
    FREE_ARRAY(allocator, drafts->states);
    FREE_ARRAY(allocator, drafts->triggers);
    FREE_ARRAY(allocator, drafts->variables);
    FREE_ARRAY(allocator, drafts->functions);
    FREE_ARRAY(allocator, drafts->connections);
    sfi_names_free(&drafts->connection_keys, allocator);
}

void sfi_free_declaration(Declaration *declaration, const sfsm_allocator *allocator) {
    for (uint32_t i = 0; i < declaration->sources.count; i++) sfsm_chart_free(declaration->sources.items[i]);
    sfi_free_drafts(&declaration->drafts, allocator);
    FREE_ARRAY(allocator, declaration->given_states);
    FREE_ARRAY(allocator, declaration->given_triggers);
    FREE_ARRAY(allocator, declaration->parts);
    FREE_ARRAY(allocator, declaration->sources);
    sfi_free(allocator, declaration, sizeof *declaration);
}

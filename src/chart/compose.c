/* Copies the drafts of another chart into this one: a base's as they are, and a part's into the state that uses it. */
#include "builder.h"

typedef struct Copy {
    sfsm_builder *builder;
    const Declaration *from;
    uint32_t into;     /* the state that stands for the other chart itself: 0 for a base */
    uint32_t part;     /* likewise the part. The other chart's own parts are numbered on from it */
    uint32_t *indexes; /* of the copy of each state, by its id there */
} Copy;

static bool copy_state(Copy *copy, sfsm_id id) {
    sfsm_builder *builder = copy->builder;
    const StateDraft *from = &copy->from->drafts.states.items[id];
    JoinedName room;
    const char *name = sfi_name_within(builder, copy->into, from->name, &room);
    uint32_t index = name ? sfi_draft_named(builder, name) : 0;
    if (!index) return false;
    StateDraft *draft = sfi_draft(builder, index);
    if (draft->declared || sfi_is_in_tree(builder, index))
        return sfi_refuse(builder, "its part has a state '%.200s', and the name '%.200s' is taken", from->name, name);
    sfi_empty_state(builder, index);
    sfi_attach(builder, index, copy->indexes[from->parent]);
    draft->layer = from->layer;
    draft->part = copy->part + from->part;
    draft->first_part = copy->part + from->first_part;
    draft->uses = from->uses ? copy->part + from->uses : 0;
    if (draft->uses) builder->declaration->parts.items[draft->uses].state = index;
    copy->indexes[id] = index;
    return true;
}

/* They come before the states, which refer to them, and so are told of their own states afterwards. */
static bool copy_parts(const Copy *copy) {
    for (uint32_t i = 1; i < copy->from->parts.count; i++) {
        Part part = copy->from->parts.items[i];
        part.state = 0;
        part.outer += copy->part;
        if (!ADD_TO(copy->builder, copy->builder->declaration->parts, part)) return false;
    }
    return true;
}

static bool copy_connections(const Copy *copy) {
    for (uint32_t i = 0; i < copy->from->drafts.connections.count; i++) {
        Connection connection = copy->from->drafts.connections.items[i];
        connection.part += copy->part;
        connection.outer_part += copy->part;
        if (!sfi_add_connection(copy->builder, connection)) return false;
    }
    return true;
}

static bool copy_triggers(const Copy *copy) {
    for (uint32_t i = 0; i < copy->from->drafts.triggers.count; i++) {
        const TriggerDraft *from = &copy->from->drafts.triggers.items[i];
        TriggerDraft draft = {.desc = from->desc, .state = copy->indexes[from->state], .part = copy->part + from->part};
        if (!sfi_append_trigger(copy->builder, draft)) return false;
    }
    return true;
}

/* Whether a chart removes this key of its base. */
static bool is_removed(const Copy *copy, const char *key) {
    return !copy->into && sfi_is_listed(copy->builder->declaration->desc.without, key);
}

static bool copy_variables(const Copy *copy) {
    for (uint32_t i = 0; i < copy->from->drafts.variables.count; i++) {
        VariableDraft draft = copy->from->drafts.variables.items[i];
        JoinedName room;
        if (!draft.state && is_removed(copy, draft.shared ? "shared" : "vars")) continue;
        draft.name = sfi_name_within(copy->builder, copy->into, draft.name, &room);
        draft.state = copy->indexes[draft.state];
        draft.declared = false;
        if (!draft.name || !sfi_add_variable_draft(copy->builder, draft)) return false;
    }
    return true;
}

static bool copy_function(const Copy *copy, FunctionDraft draft) {
    sfsm_builder *builder = copy->builder;
    /* A part's import is whatever this chart has of that name. sfi_order_drafts imports it if there is nothing. */
    if (copy->into && !draft.part && draft.source != OWN_FUNCTION)
        return sfi_add_connection(builder, (Connection){.kind = FUNCTION_NAME,
                                                        .name = draft.host.name,
                                                        .outer = draft.host.name,
                                                        .part = copy->part,
                                                        .origin = builder->declaration->parts.items[copy->part].origin,
                                                        .is_implied = true});
    if (draft.source == IMPORT_OF_A_PART) return true;
    if (!draft.part && is_removed(copy, draft.source == IMPORT ? "imports" : "functions")) return true;
    JoinedName room;
    draft.host.name = sfi_name_within(builder, copy->into, draft.host.name, &room);
    draft.part += copy->part;
    draft.declared = false;
    return draft.host.name && sfi_add_function_draft(builder, draft);
}

static bool copy_drafts(sfsm_builder *builder, sfsm_chart *chart, uint32_t into, uint32_t part) {
    Declaration *declaration = builder->declaration;
    Copy copy = {builder, chart->declaration, into, part, NULL};
    /* Freeing a chart frees those that it was made from, on the C stack. */
    if (copy.from->levels == SFSM_MAX_NESTING)
        return sfi_refuse_limit(builder, "charts that are made from one another", SFSM_MAX_NESTING);
    if (declaration->levels <= copy.from->levels) declaration->levels = copy.from->levels + 1;
    if (!ADD_TO(builder, declaration->sources, chart)) return false;
    sfsm_chart_keep(chart);
    copy.indexes = sfi_arena_alloc(&builder->arena, chart->state_count * sizeof *copy.indexes);
    if (!copy.indexes) return sfi_builder_no_memory(builder);
    copy.indexes[0] = into;
    if (!copy_parts(&copy)) return false;
    for (sfsm_id id = 1; id < chart->state_count; id++)
        if (!copy_state(&copy, id)) return false;
    if (!copy_connections(&copy) || !copy_triggers(&copy) || !copy_variables(&copy)) return false;
    for (uint32_t i = 0; i < copy.from->drafts.functions.count; i++)
        if (!copy_function(&copy, copy.from->drafts.functions.items[i])) return false;
    return true;
}

bool sfi_copy_base(sfsm_builder *builder) {
    sfsm_chart *base = builder->declaration->desc.extends;
    builder->chart->has_novel = base->has_novel;
    return copy_drafts(builder, base, 0, 0);
}

bool sfi_copy_part(sfsm_builder *builder, uint32_t state, const sfsm_state_desc *desc) {
    const Declaration *from = desc->use->declaration;
    size_t named = (size_t)from->drafts.states.count + from->drafts.variables.count + from->drafts.functions.count +
                   from->drafts.connections.count;
    uint64_t bytes = from->bytes + (uint64_t)named * strlen(desc->name);
    if (bytes > SFSM_MAX_PARTS - builder->part_bytes)
        return sfi_refuse_limit(builder, "MiB of parts in one chart", SFSM_MAX_PARTS >> 20);
    builder->part_bytes += (size_t)bytes;
    Part part = {.chart = desc->use, .state = state, .origin = {desc->file, desc->line}};
    if (!ADD_TO(builder, builder->declaration->parts, part)) return false;
    uint32_t number = sfi_draft(builder, state)->uses = builder->declaration->parts.count - 1;
    return copy_drafts(builder, desc->use, state, number);
}

static bool check_top_state(sfsm_builder *builder, const StateDraft *draft, const sfsm_chart *part) {
    const sfsm_state_desc *desc = draft->layer->merged;
    if (sfi_check_state(builder, desc, draft->parent)) return true;
    const char *name = draft->name + strlen(sfi_draft(builder, draft->parent)->name) + 1;
    sfsm_error head;
    sfi_error(&head, SFSM_INVALID, "it cannot use the chart '%.200s', whose state '%.200s'", part->states->name, name);
    sfi_append_origin(&head, (Origin){desc->file, desc->line});
    sfi_error_prepend(&builder->error, "%s would be nested: ", head.message);
    if (!desc->final) sfi_error_append(&builder->error, "; 'connect' can join it to a state of this chart");
    return false;
}

bool sfi_check_part(sfsm_builder *builder, uint32_t state) {
    const StateDraft *draft = sfi_draft(builder, state);
    const sfsm_chart *part = builder->declaration->parts.items[draft->uses].chart;
    if (part->declaration->starts_empty && part->state_count > 1)
        return sfi_refuse(builder, "it cannot use the chart '%.200s', which starts with an empty stack",
                          part->states->name);
    for (uint32_t child = draft->children.first; child; child = sfi_draft(builder, child)->next_sibling)
        if (sfi_draft(builder, child)->first_part == draft->uses &&
            !check_top_state(builder, sfi_draft(builder, child), part))
            return false;
    return true;
}

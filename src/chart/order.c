/* Collects the drafts that remain once everything is declared, in written order, into the chart's declaration. */
#include "builder.h"

/* Roughly the bytes of compiled code for each byte of a string. */
enum { BYTES_PER_CODE_BYTE = 8 };

static size_t length_of(const char *text) { return text ? strlen(text) : 0; }

static size_t names_bytes(const char *const *names) {
    size_t bytes = 0;
    for (; names && *names; names++) bytes += sizeof *names + strlen(*names);
    return bytes;
}

static size_t state_bytes(const StateDraft *draft) {
    const sfsm_state_desc *desc = draft->layer->merged;
    size_t code = length_of(desc->routine.code), buffer = 0;
    for (int i = 0; i < CALLBACK_COUNT; i++) code += length_of(sfi_callback_desc(desc, (Callback)i)->code);
    for (const Layer *layer = draft->layer; layer; layer = layer->under)
        for (const sfsm_field *field = layer->given.buffer; field && field->name; field++)
            buffer += sizeof *field + strlen(field->name);
    return sizeof(State) + sizeof *draft + strlen(draft->name) + BYTES_PER_CODE_BYTE * code + names_bytes(desc->tags) +
           names_bytes(desc->defer) + buffer;
}

static size_t trigger_bytes(const sfsm_trigger_desc *desc) {
    size_t code = length_of(desc->when.code) + length_of(desc->action.code) + length_of(desc->after_code) +
                  length_of(desc->every.code) + length_of(desc->held.code);
    size_t bytes = sizeof(Trigger) + BYTES_PER_CODE_BYTE * code + length_of(desc->on) + names_bytes(desc->on_any);
    for (const sfsm_item *item = desc->sequence; item && item->name; item++) bytes += sizeof *item;
    return bytes;
}

static bool take_triggers(sfsm_builder *builder, Chain chain, sfsm_id state) {
    Declaration *declaration = builder->declaration;
    for (uint32_t index = chain.first; index; index = builder->drafts.triggers.items[index].next) {
        TriggerDraft draft = builder->drafts.triggers.items[index];
        draft.state = state;
        declaration->bytes += trigger_bytes(draft.desc);
        if (!ADD_TO(builder, declaration->drafts.triggers, draft)) return false;
    }
    return true;
}

/* A state's own triggers come before those that it inherits, and a part's come last. */
static bool take_state(sfsm_builder *builder, StateDraft *draft, uint32_t depth) {
    Declaration *declaration = builder->declaration;
    const sfsm_state_desc *desc = draft->layer->merged;
    if (depth > SFSM_MAX_NESTING)
        sfi_refuse_limit(builder, "levels of nesting", SFSM_MAX_NESTING);
    else if (desc->scenario.file && !sfi_key_written(draft, SCENARIO_KEY).declared)
        sfi_read_scenario_of(builder, draft, false);
    if (!sfi_building(builder)) return sfi_blame(builder, desc->file, desc->line, draft->name);
    draft->id = declaration->drafts.states.count;
    StateDraft taken = *draft;
    taken.parent = sfi_draft(builder, draft->parent)->id;
    declaration->bytes += state_bytes(draft);
    if (draft->uses) declaration->bytes += state_bytes(sfi_inner_draft(declaration, draft));
    return ADD_TO(builder, declaration->drafts.states, taken) &&
           take_triggers(builder, draft->own_triggers, draft->id) &&
           take_triggers(builder, draft->copied_triggers, draft->id);
}

/* Walks the tree with parents first, and with no recursion, since moved states may have made it too deep. */
static bool take_states(sfsm_builder *builder) {
    StateDraft *root = sfi_draft(builder, 0), *draft = root;
    for (uint32_t depth = 0; take_state(builder, draft, depth);) {
        if (draft->children.first) {
            draft = sfi_draft(builder, draft->children.first);
            depth++;
            continue;
        }
        for (; draft != root && !draft->next_sibling; depth--) draft = sfi_draft(builder, draft->parent);
        if (draft == root) return true;
        draft = sfi_draft(builder, draft->next_sibling);
    }
    return false;
}

/* What the chart itself declared must not vanish because a state around it was replaced afterwards. */
static bool check_nothing_is_lost(sfsm_builder *builder) {
    for (uint32_t index = 1; index < builder->drafts.states.count; index++) {
        const StateDraft *draft = sfi_draft(builder, index), *outermost = draft;
        if (draft->id || !(draft->declared || draft->own_triggers.first)) continue;
        while (!outermost->detached) outermost = sfi_draft(builder, outermost->parent);
        sfi_refuse(builder,
                   "it would be lost, since it is inside '%.200s', whose children are replaced; declare it there",
                   sfi_draft(builder, outermost->parent)->name);
        sfi_blame(builder, draft->layer->given.file, draft->layer->given.line, draft->name);
        if (!sfi_go_on(builder)) return false;
    }
    return true;
}

static bool part_remains(const sfsm_builder *builder, uint32_t part) {
    const StateDraft *user = sfi_draft(builder, builder->declaration->parts.items[part].state);
    return user->id && user->uses == part;
}

/* An import of a part that the chart has no function for becomes an import of the chart's. */
static bool import_for_parts(sfsm_builder *builder) {
    for (uint32_t i = 0; i < builder->drafts.connections.count; i++) {
        const Connection *connection = &builder->drafts.connections.items[i];
        if (!connection->is_implied || connection->outer_part || !part_remains(builder, connection->part)) continue;
        const sfsm_chart *part = builder->declaration->parts.items[connection->part].chart;
        sfsm_function host = part->functions.items[sfi_names_id(&part->function_names, connection->name) - 1].host;
        FunctionDraft *present = sfi_function_draft(builder, host.name);
        if (present && !present->host.fn && host.fn) present->host = host;
        if (!present && !sfi_add_function_draft(builder, (FunctionDraft){.host = host, .source = IMPORT_OF_A_PART}))
            return false;
    }
    return true;
}

static bool take_names(sfsm_builder *builder) {
    Declaration *declaration = builder->declaration;
    for (uint32_t i = 0; i < builder->drafts.variables.count; i++) {
        VariableDraft draft = builder->drafts.variables.items[i];
        if (!sfi_variable_draft(builder, draft.name)) continue;
        draft.state = sfi_draft(builder, draft.state)->id;
        declaration->has_local_names |= draft.state != SFSM_NONE;
        declaration->bytes +=
            2 * sizeof draft + strlen(draft.name) + draft.initial.length * (draft.initial.type == SFSM_TEXT);
        if (!ADD_TO(builder, declaration->drafts.variables, draft)) return false;
    }
    for (uint32_t i = 0; i < builder->drafts.functions.count; i++) {
        FunctionDraft draft = builder->drafts.functions.items[i];
        if (!sfi_function_draft(builder, draft.host.name)) continue;
        declaration->bytes += 2 * sizeof draft + strlen(draft.host.name);
        if (!ADD_TO(builder, declaration->drafts.functions, draft)) return false;
    }
    return true;
}

/* Parts keep their numbers, which drafts have. One that is gone is left with no state. */
static bool take_parts(sfsm_builder *builder) {
    Declaration *declaration = builder->declaration;
    for (uint32_t i = 1; i < declaration->parts.count; i++) {
        Part *part = &declaration->parts.items[i];
        part->state = part_remains(builder, i) ? sfi_draft(builder, part->state)->id : SFSM_NONE;
        declaration->has_local_names |= part->state != SFSM_NONE;
        declaration->bytes += sizeof *part;
    }
    for (uint32_t i = 0; i < builder->drafts.connections.count; i++) {
        Connection connection = builder->drafts.connections.items[i];
        if (!declaration->parts.items[connection.part].state) continue;
        declaration->bytes += 2 * sizeof connection + strlen(connection.name);
        if (!sfi_file_connection(builder, &declaration->drafts, connection)) return false;
    }
    return true;
}

bool sfi_order_drafts(sfsm_builder *builder) {
    return take_states(builder) && check_nothing_is_lost(builder) && import_for_parts(builder) && take_names(builder) &&
           take_parts(builder);
}

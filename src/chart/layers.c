/* A state's keys by number, and which of its layers each one comes from. */
#include "builder.h"

const char *const sfi_callback_names[CALLBACK_COUNT] = {"enter", "exit", "update", "run", "pause", "resume", "draw"};

typedef struct KeyField {
    const char *name;
    size_t offset, size; /* in sfsm_state_desc */
} KeyField;

#define KEY(field)                                                                                                     \
    { #field, offsetof(sfsm_state_desc, field), sizeof((sfsm_state_desc){0}.field) }

/* By StateKey. NOLINTBEGIN(bugprone-sizeof-expression): some of the fields are pointers. */
static const KeyField key_fields[STATE_KEY_COUNT] = {
    KEY(enter),   KEY(exit),     KEY(update),  KEY(run),      KEY(pause),  KEY(resume), KEY(draw),
    KEY(routine), KEY(scenario), KEY(initial), KEY(parallel), KEY(final),  KEY(opaque), KEY(history),
    KEY(data),    KEY(meta),     KEY(tags),    KEY(defer),    KEY(buffer), KEY(vars),   KEY(use)};
/* NOLINTEND(bugprone-sizeof-expression) */

const char *sfi_key_name(int key) { return key_fields[key].name; }

static const void *field_of(const sfsm_state_desc *desc, int key) {
    return (const char *)desc + key_fields[key].offset;
}

const sfsm_action *sfi_callback_desc(const sfsm_state_desc *desc, Callback callback) {
    return field_of(desc, (int)callback);
}

bool sfi_has_key(const sfsm_state_desc *desc, int key) {
    static const sfsm_state_desc empty = {0};
    if (key < CALLBACK_COUNT) {
        const sfsm_action *action = field_of(desc, key);
        return action->fn || action->code;
    }
    if (key == ROUTINE_KEY) return desc->routine.fn || desc->routine.code;
    if (key == SCENARIO_KEY) return desc->scenario.file != NULL;
    if (key == DATA_KEY || key == META_KEY) return ((const sfsm_value *)field_of(desc, key))->type != SFSM_NIL;
    return memcmp(field_of(desc, key), field_of(&empty, key), key_fields[key].size) != 0;
}

bool sfi_is_listed(const char *const *names, const char *name) {
    for (; names && *names; names++)
        if (strcmp(*names, name) == 0) return true;
    return false;
}

bool sfi_merge_layer(sfsm_builder *builder, Layer *layer) {
    layer->merged = &layer->given;
    if (!layer->under) return true;
    sfsm_state_desc *merged = sfi_chart_alloc(builder, 1, sizeof *merged);
    if (!merged) return false;
    *merged = layer->given;
    for (int key = 0; key < STATE_KEY_COUNT; key++)
        if (!sfi_has_key(merged, key) && !sfi_is_listed(merged->without, key_fields[key].name))
            memcpy((char *)merged + key_fields[key].offset, field_of(layer->under->merged, key), key_fields[key].size);
    layer->merged = merged;
    return true;
}

Written sfi_key_written(const StateDraft *draft, int key) {
    const Layer *layer = draft->layer;
    uint32_t part = draft->part;
    while (layer->under && !sfi_has_key(&layer->given, key) && sfi_has_key(layer->merged, key)) {
        part += layer->under_part;
        layer = layer->under;
    }
    return (Written){{layer->given.file, layer->given.line}, part, draft->declared && layer == draft->layer};
}

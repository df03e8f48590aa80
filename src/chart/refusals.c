/* Refuses descriptions that contradict themselves or their parent. */
#include "builder.h"

/* The first of the keys that the state has, or NULL. The list ends with STATE_KEY_COUNT. */
static const char *first_key(const sfsm_state_desc *desc, const int *keys) {
    for (; *keys != STATE_KEY_COUNT; keys++)
        if (sfi_has_key(desc, *keys)) return sfi_key_name(*keys);
    return NULL;
}

#define FIRST_KEY(desc, ...) first_key(desc, (const int[]){__VA_ARGS__, STATE_KEY_COUNT})

/* The key that makes the state a step, or NULL. */
static const char *step_key(const sfsm_state_desc *desc) { return FIRST_KEY(desc, SCENARIO_KEY, RUN); }

/* The first key that only a state which stays active may have, unlike a step or a history. */
static const char *lasting_key(const sfsm_state_desc *desc) {
    return FIRST_KEY(desc, ENTER, EXIT, UPDATE, PAUSE, RESUME, DRAW, ROUTINE_KEY, PARALLEL_KEY, FINAL_KEY, OPAQUE_KEY,
                     VARS_KEY, USE_KEY, BUFFER_KEY, DEFER_KEY);
}

static bool check_names(sfsm_builder *builder, const char *key, const char *const *names) {
    return !sfi_is_listed(names, "") || sfi_refuse(builder, "in '%s', a name is empty", key);
}

static bool check_buffer(sfsm_builder *builder, const sfsm_field *buffer) {
    for (; buffer && buffer->name; buffer++) {
        sfsm_value value = buffer->value;
        bool removes = value.type == SFSM_BOOLEAN && !value.as.boolean;
        if (!*buffer->name) return sfi_refuse(builder, "in 'buffer', a name is empty");
        if (!removes && !(value.type == SFSM_NUMBER && value.as.number > 0))
            return sfi_refuse(builder, "in 'buffer', '%.200s' must be kept for more than 0 seconds", buffer->name);
    }
    return true;
}

static bool check_without(sfsm_builder *builder, const char *const *without, const char *const *keys, bool extends) {
    if (without && *without && !extends)
        return sfi_refuse(builder, "'%.200s' can be removed only where there is an 'extends'", *without);
    for (; without && *without; without++) {
        if (sfi_is_listed(keys, *without)) continue;
        Nearest nearest = {.name = *without, .length = strlen(*without)};
        for (const char *const *key = keys; *key; key++) sfi_nearest_offer(&nearest, *key);
        sfi_unknown_name(&builder->error, "removable key", &nearest);
        return false;
    }
    return true;
}

bool sfi_check_chart(sfsm_builder *builder, const sfsm_chart_desc *desc) {
    static const char *const removable[] = {"enter",   "exit",      "update",  "initial", "meta",
                                            "buffer",  "vars",      "shared",  "sends",   "budget",
                                            "version", "functions", "imports", "migrate", NULL};
    if (desc->starts_empty && desc->initial) return sfi_refuse(builder, "a chart that starts empty has no 'initial'");
    if (desc->version.type == SFSM_BOOLEAN || sfi_is_table(desc->version))
        return sfi_refuse(builder, "'version' must be a number or text, not %s", sfi_type_name(desc->version.type));
    return check_without(builder, desc->without, removable, desc->extends != NULL) &&
           check_buffer(builder, desc->buffer) && check_names(builder, "sends", desc->sends);
}

bool sfi_check_given_keys(sfsm_builder *builder, const sfsm_state_desc *desc) {
    const char *keys[STATE_KEY_COUNT + 1] = {0};
    for (int key = 0; desc->without && key < STATE_KEY_COUNT; key++) keys[key] = sfi_key_name(key);
    return check_without(builder, desc->without, keys, desc->extends) && check_buffer(builder, desc->buffer) &&
           check_names(builder, "defer", desc->defer) && check_names(builder, "tags", desc->tags);
}

static bool check_parent(sfsm_builder *builder, const sfsm_state_desc *desc, const StateDraft *parent) {
    const sfsm_state_desc *outer = parent->layer->merged;
    if (step_key(outer))
        return sfi_refuse(builder, "its parent '%.200s' is a step, which has no children", parent->name);
    if (outer->final)
        return sfi_refuse(builder, "its parent '%.200s' is final, and a final state has no children", parent->name);
    if (outer->history)
        return sfi_refuse(builder, "its parent '%.200s' is a history, which has no children", parent->name);
    if (outer->parallel && desc->final)
        return sfi_refuse(builder, "a region of a parallel state cannot be final; put a final state inside the region");
    if (step_key(desc))
        return sfi_refuse(builder, "'%s' makes a step, and only a top-level state can be one", step_key(desc));
    return !desc->opaque || sfi_refuse(builder, "only a top-level state can be 'opaque'");
}

static bool check_history(sfsm_builder *builder, const sfsm_state_desc *desc, uint32_t parent) {
    if (desc->history != SFSM_SHALLOW && desc->history != SFSM_DEEP)
        return sfi_refuse(builder, "'history' must be shallow or deep");
    if (!parent) return sfi_refuse(builder, "a history cannot be top-level: it stands for what its parent had active");
    const char *key = lasting_key(desc) ? lasting_key(desc) : FIRST_KEY(desc, DATA_KEY, TAGS_KEY);
    return !key || sfi_refuse(builder, "a history is never active, so it cannot have '%s'", key);
}

static bool check_step(sfsm_builder *builder, const sfsm_state_desc *desc) {
    const char *key = desc->scenario.file && sfi_has_key(desc, RUN) ? "run" : lasting_key(desc);
    if (!key) key = FIRST_KEY(desc, INITIAL_KEY);
    return !key || sfi_refuse(builder, "'%s' makes a step, which cannot have '%s'", step_key(desc), key);
}

bool sfi_check_state(sfsm_builder *builder, const sfsm_state_desc *desc, uint32_t parent) {
    if (parent && !check_parent(builder, desc, sfi_draft(builder, parent))) return false;
    if (desc->history && !check_history(builder, desc, parent)) return false;
    if (step_key(desc) && !check_step(builder, desc)) return false;
    if (desc->parallel && desc->initial)
        return sfi_refuse(builder, "a parallel state enters all its regions, so it cannot have 'initial'");
    if (desc->parallel && desc->final) return sfi_refuse(builder, "a final state cannot be parallel");
    if (desc->use && desc->final) return sfi_refuse(builder, "a final state has no children, so it cannot have 'use'");
    const char *key = desc->final && !parent ? FIRST_KEY(desc, ROUTINE_KEY, UPDATE, BUFFER_KEY, DEFER_KEY) : NULL;
    return !key || sfi_refuse(builder, "nothing runs in a top-level final state, so it cannot have '%s'", key);
}

bool sfi_check_takes_triggers(sfsm_builder *builder, const StateDraft *state) {
    const sfsm_state_desc *desc = state->layer->merged;
    if (step_key(desc)) return sfi_refuse(builder, "'%s' makes a step, which has no triggers", step_key(desc));
    if (desc->history) return sfi_refuse(builder, "a history is never active, so it has no triggers");
    return !desc->final || state->parent ||
           sfi_refuse(builder, "nothing runs in a top-level final state, so it cannot have triggers");
}

static bool check_duration(sfsm_builder *builder, const char *key, const sfsm_duration *duration) {
    if ((duration->code || duration->fn) && duration->seconds != 0)
        return sfi_refuse(builder, "'%s' is both a number and a %s", key, duration->code ? "string" : "function");
    return duration->seconds >= 0 || sfi_refuse(builder, "'%s' must be 0 or more seconds", key);
}

static bool check_timers(sfsm_builder *builder, const sfsm_trigger_desc *desc) {
    sfsm_duration after = sfi_after_of(desc);
    bool every = sfi_is_given(&desc->every), held = sfi_is_given(&desc->held);
    if (sfi_is_given(&after) + every + held > 1)
        return sfi_refuse(builder, "a trigger has at most one timer: 'after', 'every' or 'held'");
    if ((every || held) && (desc->on || desc->on_any || desc->always))
        return sfi_refuse(builder, "'%s' is tried once a frame, so it cannot go with '%s'", every ? "every" : "held",
                          desc->always ? "always" : "on");
    if (held && !desc->when.fn && !desc->when.code)
        return sfi_refuse(builder, "'held' needs a 'when', which is what must stay true");
    if (every && !desc->every.code && !desc->every.fn && !(desc->every.seconds > 0))
        return sfi_refuse(builder, "'every' must be more than 0 seconds; for each frame, use 'update'");
    return check_duration(builder, "after", &after) && check_duration(builder, "every", &desc->every) &&
           check_duration(builder, "held", &desc->held);
}

bool sfi_check_trigger(sfsm_builder *builder, const sfsm_trigger_desc *desc) {
    int changes = !!desc->to + !!desc->push + !!desc->sequence + desc->pop + !!desc->reset;
    if (changes > 1) return sfi_refuse(builder, "a trigger makes at most one change: 'to', 'push', 'pop' or 'reset'");
    if (!changes && desc->data.type != SFSM_NIL)
        return sfi_refuse(builder, "'data' goes to a change's target, and this trigger makes no change");
    if (desc->reenter && !desc->to) return sfi_refuse(builder, "'reenter' needs a 'to'");
    if (desc->always && (desc->on || desc->on_any))
        return sfi_refuse(builder, "a trigger cannot have both 'on' and 'always', which needs no event");
    if (desc->on && desc->on_any) return sfi_refuse(builder, "a trigger cannot have both 'on' and 'on_any'");
    if (desc->on_any && !*desc->on_any) return sfi_refuse(builder, "the list in 'on' is empty");
    if ((desc->on && !*desc->on) || sfi_is_listed(desc->on_any, ""))
        return sfi_refuse(builder, "an event needs a name");
    if (desc->sequence && !desc->sequence->name) return sfi_refuse(builder, "the sequence in 'push' is empty");
    return check_timers(builder, desc);
}

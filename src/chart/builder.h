/* A chart under construction. Descriptions become drafts (see declaration.h), and then passes freeze those. */
#ifndef SFSM_CHART_BUILDER_H
#define SFSM_CHART_BUILDER_H

#include "declaration.h"

struct sfsm_builder {
    sfsm_chart *chart;
    Declaration *declaration; /* the chart's */
    sfsm_error error;         /* the failure that stopped it */
    sfsm_error reported;      /* the first that it went on from */
    uint32_t mistakes;        /* that `report` has been told of */
    Arena arena;
    /* In the order of adding, with those that were replaced since. Item 0 of the triggers is not used. A name's number
     * in these tables is the index of its state, or one more than that of its variable or function. */
    Drafts drafts;
    Names state_names, variable_names, function_names;
    size_t part_bytes; /* what the parts so far count against SFSM_MAX_PARTS */
};

/* ---- Failing: builder.c ---- */

static inline bool sfi_building(const sfsm_builder *builder) { return builder->error.status == SFSM_OK; }

/* These record a failure unless there is one already, and return false. */
bool sfi_refuse(sfsm_builder *builder, const char *format, ...) PRINTF_LIKE(2);
bool sfi_refuse_limit(sfsm_builder *builder, const char *what, int limit);
bool sfi_builder_no_memory(sfsm_builder *builder);
/* Puts the place before the failure just recorded. With no `state` the chart is at fault. */
bool sfi_blame(sfsm_builder *builder, const char *file, int line, const char *state);
/* With a `report` function: tells it of the mistake just blamed, and returns true so that more can be found. */
bool sfi_go_on(sfsm_builder *builder);

/* Adds " at FILE:LINE", as far as those are known. */
void sfi_append_origin(sfsm_error *error, Origin origin);

/* Where a key or a trigger was written. */
typedef struct Written {
    Origin origin;
    uint32_t part;
    bool declared; /* by this chart, and not by a base or a part */
} Written;

/* For the passes. Blames the failure just recorded on what was written for the state, adds the lines that brought that
 * into this chart, and returns whether building goes on. */
bool sfi_report_mistake(sfsm_builder *builder, Written written, sfsm_id state);

/* Zeroed memory that the chart keeps; NULL with the failure recorded. */
void *sfi_chart_alloc(sfsm_builder *builder, size_t count, size_t size);

/* Appends to one of the builder's or the chart's arrays, or records the failure. */
#define ADD_TO(builder, array, item)                                                                                   \
    (APPEND(&(builder)->arena.allocator, array, item) || sfi_builder_no_memory(builder))

/* ---- Copying descriptions into the chart: copies.c. Each makes the description's pointers point at the copies ---- */

bool sfi_copy_chart_desc(sfsm_builder *builder, sfsm_chart_desc *desc);
bool sfi_copy_state_desc(sfsm_builder *builder, sfsm_state_desc *desc);
bool sfi_copy_trigger_desc(sfsm_builder *builder, sfsm_trigger_desc *desc, const char *usual_file);
/* Reads a scenario, and sets the draft's `play`. With `first`, the description's own `read` can still be called. */
bool sfi_read_scenario_of(sfsm_builder *builder, StateDraft *draft, bool first);

/* ---- A state's keys, through its layers: layers.c ---- */

/* The first are the values of Callback. */
typedef enum StateKey {
    ROUTINE_KEY = CALLBACK_COUNT,
    SCENARIO_KEY,
    INITIAL_KEY,
    PARALLEL_KEY,
    FINAL_KEY,
    OPAQUE_KEY,
    HISTORY_KEY,
    DATA_KEY,
    META_KEY,
    TAGS_KEY,
    DEFER_KEY,
    BUFFER_KEY,
    VARS_KEY,
    USE_KEY,
    STATE_KEY_COUNT
} StateKey;

const char *sfi_key_name(int key);
bool sfi_has_key(const sfsm_state_desc *desc, int key);
bool sfi_is_listed(const char *const *names, const char *name);
const sfsm_action *sfi_callback_desc(const sfsm_state_desc *desc, Callback callback);
/* Fills in the layer's `merged`. */
bool sfi_merge_layer(sfsm_builder *builder, Layer *layer);
/* Where the key that the state ends up with was written. */
Written sfi_key_written(const StateDraft *draft, int key);

/* ---- Descriptions that contradict themselves or their parent: refusals.c ---- */

bool sfi_check_chart(sfsm_builder *builder, const sfsm_chart_desc *desc);
bool sfi_check_state(sfsm_builder *builder, const sfsm_state_desc *desc, uint32_t parent);
bool sfi_check_given_keys(sfsm_builder *builder, const sfsm_state_desc *desc);
bool sfi_check_takes_triggers(sfsm_builder *builder, const StateDraft *state);
bool sfi_check_trigger(sfsm_builder *builder, const sfsm_trigger_desc *desc);

static inline bool sfi_is_given(const sfsm_duration *duration) {
    return duration->given || duration->seconds != 0 || duration->code || duration->fn;
}

static inline sfsm_duration sfi_after_of(const sfsm_trigger_desc *desc) {
    return (sfsm_duration){desc->after, desc->after_code, desc->after_fn, desc->after_user, desc->timed};
}

/* ---- The tree of drafts: drafts.c ---- */

static inline StateDraft *sfi_draft(const sfsm_builder *builder, uint32_t index) {
    return &builder->drafts.states.items[index];
}

/* The index of the draft that has this name, which is added, detached, if there is none. 0 on failure. */
uint32_t sfi_draft_named(sfsm_builder *builder, const char *name);
/* Whether it and its ancestors are all attached, so that it will be in the chart. */
bool sfi_is_in_tree(const sfsm_builder *builder, uint32_t state);
/* Makes it the parent's last child. */
void sfi_attach(sfsm_builder *builder, uint32_t state, uint32_t parent);
void sfi_detach(sfsm_builder *builder, uint32_t state);
/* Takes away the children, triggers, variables and part that it was copied with. */
void sfi_empty_state(sfsm_builder *builder, uint32_t state);
void sfi_drop_part(sfsm_builder *builder, uint32_t state);
bool sfi_append_trigger(sfsm_builder *builder, TriggerDraft draft);
/* These two give the draft of that name, or NULL if there is none or it has been dropped. */
VariableDraft *sfi_variable_draft(const sfsm_builder *builder, const char *name);
FunctionDraft *sfi_function_draft(const sfsm_builder *builder, const char *name);
/* These two add a draft whose name is free. */
bool sfi_add_variable_draft(sfsm_builder *builder, VariableDraft draft);
bool sfi_add_function_draft(sfsm_builder *builder, FunctionDraft draft);
/* The name that something of the state's has in the chart, in `room`; NULL with the failure recorded. */
const char *sfi_name_within(sfsm_builder *builder, uint32_t state, const char *name, JoinedName *room);

/* ---- Declaring: declare.c, compose.c and connect.c ---- */

void sfi_declare_chart(sfsm_builder *builder);
/* Adds a variable to the chart, with the default `field->value`. */
bool sfi_declare_variable(sfsm_builder *builder, const sfsm_field *field, bool shared);
/* Copies in the drafts of the chart that this one extends. */
bool sfi_copy_base(sfsm_builder *builder);
/* Copies in those of the chart that the state uses. */
bool sfi_copy_part(sfsm_builder *builder, uint32_t state, const sfsm_state_desc *desc);
/* Refuses a part, once it is connected, that cannot be inside the state. */
bool sfi_check_part(sfsm_builder *builder, uint32_t state);
/* These file a connection over any that its name had: in the builder, or in other drafts. */
bool sfi_add_connection(sfsm_builder *builder, Connection connection);
bool sfi_file_connection(sfsm_builder *builder, Drafts *drafts, Connection connection);
/* Applies the description's `connect` to the part that the state uses. */
bool sfi_connect(sfsm_builder *builder, uint32_t state, const sfsm_state_desc *desc);

/* ---- Freezing ---- */

/* Adds a variable to the frozen chart, once the drafts' are there. */
bool sfi_freeze_variable(sfsm_builder *builder, const sfsm_field *field, bool shared);
/* The id of an event as it is named at the site, new or old. SFSM_NONE for "*", and on failure. */
sfsm_id sfi_add_event(sfsm_builder *builder, Site site, const char *name);
/* Like sfi_require_at, for a state that is pushed. */
sfsm_id sfi_require_pushable(Site site, const char *name, sfsm_error *error);
/* The trigger's `after`, `every` or `held`, and which of them it is. */
sfsm_duration sfi_timer_of(const sfsm_trigger_desc *desc, TimerKind *kind);
bool sfi_is_pattern(const char *name);
bool sfi_has_patterns(const sfsm_chart *chart);
/* The longest of the chart's patterns that matches the first `length` bytes of the name, or SFSM_NONE. */
sfsm_id sfi_longest_pattern(const sfsm_chart *chart, const char *name, size_t length);
/* For a string that has no time, as in a step. */
Scope sfi_scope_of(sfsm_chart *chart);
/* For a string of a chart's own. The site must outlast the scope. */
Scope sfi_scope_at(const Site *site);
void sfi_make_room_for(sfsm_chart *chart, const Program *program);

static inline Written sfi_trigger_written(const TriggerDraft *draft) {
    return (Written){{draft->desc->file, draft->desc->line}, draft->part, draft->declared};
}

/* The draft of the chart that the state uses, or NULL. */
static inline const StateDraft *sfi_inner_draft(const Declaration *declaration, const StateDraft *draft) {
    return draft->uses ? declaration->parts.items[draft->uses].chart->declaration->drafts.states.items : NULL;
}

/* The passes, in order. The first puts the drafts that remain in the declaration, where the others read them. */
bool sfi_order_drafts(sfsm_builder *builder);
bool sfi_freeze_states(sfsm_builder *builder);
bool sfi_freeze_names(sfsm_builder *builder);
bool sfi_check_connections(sfsm_builder *builder);
bool sfi_freeze_triggers(sfsm_builder *builder);
bool sfi_freeze_events(sfsm_builder *builder);
bool sfi_lay_out(sfsm_builder *builder);
bool sfi_index_triggers(sfsm_builder *builder);
bool sfi_link_patterns(sfsm_builder *builder);
/* Not a pass of its own: it is done once the strings are parsed, and again when routines' locals are known. */
bool sfi_place_cells(sfsm_builder *builder);
bool sfi_compile_strings(sfsm_builder *builder);
bool sfi_list_calls(sfsm_builder *builder);
bool sfi_find_hidden_names(sfsm_builder *builder);

#endif

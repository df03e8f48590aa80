/* A chart under construction: the descriptions as they were given, and the passes that freeze them. */
#ifndef SFSM_CHART_BUILDER_H
#define SFSM_CHART_BUILDER_H

#include "chart.h"

/* The most bytes in a pattern, or in a name that is put together as STATE.NAME. */
enum { MAX_JOINED_NAME = 1000 };

/* Drafts are numbered in the order of adding, with the chart as 0. Their names and code are in the builder's arena. */
typedef struct StateDraft {
    sfsm_state_desc desc;
    uint32_t parent, first_child, last_child, next_sibling, depth, trigger_count;
    sfsm_id id;
} StateDraft;

typedef struct TriggerDraft {
    sfsm_trigger_desc desc; /* `on_any` holds every event, and `sequence` every state that a push names */
    uint32_t state, event_count, item_count;
    bool sequence;
    Trigger *frozen;
} TriggerDraft;

struct sfsm_builder {
    sfsm_chart *chart;
    sfsm_error error;    /* the failure that stopped it */
    sfsm_error reported; /* the first that it went on from */
    void (*report)(void *user, const char *message);
    uint32_t mistakes; /* that it has been told of */
    Arena arena;
    Names names;
    ARRAY(StateDraft) states;
    ARRAY(TriggerDraft) triggers;
    bool starts_empty;
};

static inline bool sfi_building(const sfsm_builder *builder) { return builder->error.status == SFSM_OK; }

/* These record a failure unless there is one already, and return false. */
bool sfi_refuse(sfsm_builder *builder, const char *format, ...) PRINTF_LIKE(2);
bool sfi_builder_no_memory(sfsm_builder *builder);
/* Puts the place before the failure just recorded. With no `state` the chart is at fault. */
bool sfi_blame(sfsm_builder *builder, const char *file, int line, const char *state);

/* With a `report` function: tells it of the mistake just blamed, and returns true so that more can be found. */
bool sfi_go_on(sfsm_builder *builder);

/* Zeroed memory that the chart keeps; NULL with the failure recorded. */
void *sfi_chart_alloc(sfsm_builder *builder, size_t count, size_t size);
/* Adds a variable whose default is `field->value`. */
bool sfi_declare_variable(sfsm_builder *builder, const sfsm_field *field, bool shared);
const sfsm_action *sfi_callback_desc(const sfsm_state_desc *desc, Callback callback);

/* Compiles the state's scenario, and makes playing it the state's `run`. */
bool sfi_read_scenario(sfsm_builder *builder, sfsm_state_desc *desc);
/* For a string that has no time, as in a step. */
Scope sfi_scope_of(sfsm_chart *chart);
void sfi_make_room_for(sfsm_chart *chart, const Program *program);

bool sfi_is_pattern(const char *name);

/* The passes, in order. */
bool sfi_freeze_states(sfsm_builder *builder);
bool sfi_freeze_triggers(sfsm_builder *builder);
bool sfi_declare_scenario_variables(sfsm_builder *builder);
bool sfi_lay_out(sfsm_builder *builder);
bool sfi_index_triggers(sfsm_builder *builder);
bool sfi_link_patterns(sfsm_builder *builder);
bool sfi_compile_strings(sfsm_builder *builder);
bool sfi_cache_answers(sfsm_builder *builder);
bool sfi_link_scenarios(sfsm_builder *builder);

#endif

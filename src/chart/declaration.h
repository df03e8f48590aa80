/* What a chart was made from. The builder fills it in, and the chart keeps it, so that other charts can be made of it.
 *
 * A *draft* is a state, trigger, variable or function whose names are still text. A chart that extends or uses another
 * copies that one's drafts, which share its descriptions, and then freezes them all as if they had been written out.
 *
 * A *part* is one use of a chart by a state. Parts are numbered from 1, and 0 is the chart itself. Every draft says
 * which part it was written in, since its names mean what they meant there: see local_names.c. */
#ifndef SFSM_CHART_DECLARATION_H
#define SFSM_CHART_DECLARATION_H

#include "chart.h"

/* One description of a state. A state that `extends` an inherited one is a layer on top of that one's. */
typedef struct Layer {
    sfsm_state_desc given;
    const sfsm_state_desc *merged; /* each key from the topmost layer that has it */
    const struct Layer *under;
    uint32_t under_part; /* add it to this layer's part for that of the one under it */
} Layer;

/* A list that is linked through the indexes of its items, in which 0 ends it. */
typedef struct Chain {
    uint32_t first, last;
} Chain;

/* The chart itself is draft 0. */
typedef struct StateDraft {
    const char *name;
    const Layer *layer;
    uint32_t parent;
    uint32_t part;       /* in which its top layer was written */
    uint32_t first_part; /* the part that brought it, whatever was laid over it since */
    uint32_t uses;       /* the part that it uses, or 0 */
    /* The rest matters only while the chart is being built. */
    Chain children, own_triggers, copied_triggers;
    uint32_t previous_sibling, next_sibling;
    uint32_t epoch;   /* goes up when its variables are dropped; those of an earlier epoch are gone */
    sfsm_id id;       /* in the frozen chart; SFSM_NONE if it is not there */
    bool detached;    /* it is in no state's `children`, since its parent was replaced or it is connected */
    bool declared;    /* by this chart, and not only copied from another */
    sfsm_action play; /* the `run` that plays its scenario */
} StateDraft;

typedef struct TriggerDraft {
    const sfsm_trigger_desc *desc;
    uint32_t state, part, next;
    bool declared;
} TriggerDraft;

typedef struct VariableDraft {
    const char *name;
    sfsm_value initial;
    uint32_t state, epoch; /* the state that has it, even if it is shared, and that state's epoch */
    Origin origin;         /* of the state or chart that first declared it */
    bool shared, declared, connected;
} VariableDraft;

typedef enum FunctionSource { OWN_FUNCTION, IMPORT, IMPORT_OF_A_PART } FunctionSource;

typedef struct FunctionDraft {
    sfsm_function host;
    uint32_t part;
    FunctionSource source;
    Origin origin;
    bool declared, connected;
} FunctionDraft;

typedef struct Part {
    const sfsm_chart *chart;
    uint32_t state; /* that uses it; 0 once that is gone, or uses another */
    uint32_t outer; /* the part in which that `use` was written */
    Origin origin;
} Part;

/* What a name can stand for. The first four are also values of sfsm_kind. */
typedef enum NameKind { STATE_NAME, EVENT_NAME, VARIABLE_NAME, TAG_NAME, FUNCTION_NAME } NameKind;
extern const char *const sfi_kind_names[FUNCTION_NAME + 1];

/* Says that `name` in `part` means what `outer` does in `outer_part`. */
typedef struct Connection {
    NameKind kind;
    const char *name, *outer;
    uint32_t part, outer_part;
    Origin origin;
    bool renames_family; /* the part listens to "NAME.*", so each "NAME.x" becomes "OUTER.x" too */
    bool is_implied;     /* an import that was not connected, and keeps its name */
} Connection;

typedef struct Drafts {
    ARRAY(StateDraft) states;
    ARRAY(TriggerDraft) triggers;
    ARRAY(VariableDraft) variables;
    ARRAY(FunctionDraft) functions;
    ARRAY(Connection) connections;
    Names connection_keys; /* numbered like the connections: see sfi_connection_key */
} Drafts;

/* Where something was written: in which part, and for which state. */
typedef struct Site {
    const sfsm_chart *chart;
    uint32_t part;
    sfsm_id state;
} Site;

typedef struct KeptFile {
    const char *path;
    sfsm_value text;
    const struct KeptFile *next;
} KeptFile;

/* The texts that a scenario's `read` gave. `desc` is the chart's own copy. */
const KeptFile *sfi_kept_files(const sfsm_scenario_desc *desc);

typedef struct GivenRange {
    uint32_t first, end;
} GivenRange;

typedef struct Declaration {
    /* Copies of the descriptions, as they were given. */
    sfsm_chart_desc desc;
    ARRAY(const sfsm_state_desc *) given_states;
    ARRAY(const sfsm_trigger_desc *) given_triggers;
    /* What sfsm_add_novel was given, and which of the above it added. */
    sfsm_novel_desc novel;
    GivenRange novel_states, novel_triggers;

    Drafts drafts; /* of the result, in the order of the frozen chart's arrays */
    ARRAY(Part) parts;
    ARRAY(sfsm_chart *) sources; /* the charts that it extends or uses, to each of which it holds a reference */
    uint32_t levels;             /* the longest chain of those */
    size_t bytes;                /* roughly what a copy of it takes */
    Site site;                   /* of the chart itself */
    bool starts_empty;
    bool has_local_names;               /* it has a part or a state with variables */
    bool *is_hidden[VARIABLE_NAME + 1]; /* then, by kind and id: see hidden_names.c */
} Declaration;

void sfi_free_drafts(Drafts *drafts, const sfsm_allocator *allocator);
void sfi_free_declaration(Declaration *declaration, const sfsm_allocator *allocator);

/* ---- Local names: local_names.c ---- */

/* The most bytes in a pattern or in a name that is put together as STATE.NAME. */
enum { MAX_JOINED_NAME = 1000 };

typedef struct JoinedName {
    char text[MAX_JOINED_NAME + 2]; /* with room for a NUL, and for the kind in a connection's key */
} JoinedName;

/* "STATE.NAME", or NULL if that is too long. */
const char *sfi_join_names(JoinedName *joined, const char *state, const char *name, size_t length);
/* What a connection is filed under, given the name of the state that uses the part. NULL if that is too long. */
const char *sfi_connection_key(JoinedName *key, NameKind kind, const char *state, const char *name, size_t length);
/* The id that a name, other than an event's, has at the site, or SFSM_NONE. A part sees only its own names and those
 * that it is connected to. */
sfsm_id sfi_find_at(Site site, NameKind kind, const char *name, size_t length);
/* The chart's name for an event at the site, which may be in `room`. NULL if that is too long. */
const char *sfi_event_at(Site site, const char *name, JoinedName *room);
/* Like sfi_find_at, but writes an error that offers the nearest of the names that the site knows. */
sfsm_id sfi_require_at(Site site, NameKind kind, const char *name, sfsm_error *error);
void sfi_offer_names_at(Site site, NameKind kind, Nearest *nearest);
const Names *sfi_names_of(const sfsm_chart *chart, NameKind kind);

#endif

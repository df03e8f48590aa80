/* stackfsm: stacked state machines for games. This header is the whole C interface; it needs only libc.
 *
 * A chart is an immutable definition, a machine is one running instance of it, and a crowd is many machines of one
 * chart that are updated together. A chart may be shared between threads. A machine, a crowd and the values that they
 * hold belong to one thread at a time.
 *
 * In every description struct zero means the default, and the library copies what it needs before it returns. */
#ifndef STACKFSM_H
#define STACKFSM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

#define SFSM_VERSION "0.1.0"

#ifndef SFSM_API
#if defined(_WIN32) && defined(SFSM_BUILD_SHARED)
#define SFSM_API __declspec(dllexport)
#elif defined(__GNUC__) && !defined(__clang__) && defined(__ELF__)
/* Saves a jump in each call to the shared library, which is a tenth of the cost of an event. */
#define SFSM_API __attribute__((visibility("default"), noplt))
#elif defined(__GNUC__) && !defined(_WIN32)
#define SFSM_API __attribute__((visibility("default")))
#else
#define SFSM_API
#endif
#endif

/* Past any of these limits a call is refused with SFSM_LIMIT. */
enum {
    SFSM_MAX_STATES = 1000000,
    SFSM_MAX_TRIGGERS = 4000000,
    SFSM_MAX_VARS = 60000,
    SFSM_MAX_NESTING = 200,     /* of states, of a string's expressions and blocks, and of data */
    SFSM_MAX_TEXT = 1 << 24,    /* bytes in one text or one string of code */
    SFSM_MAX_TEMPORARIES = 250, /* locals and intermediate results alive at once in a string */
    SFSM_MAX_MISTAKES = 100,    /* that a chart's `report` is told of */
    SFSM_MAX_STACK = 1000000,   /* entries */
    SFSM_MAX_QUEUE = 1000000,   /* waiting requests of one machine */
    SFSM_MAX_MEMBERS = 8000000,
    SFSM_MAX_SAVE = 10000000,     /* values in one save, tables among them */
    SFSM_MAX_SCENARIO = 64 << 20, /* bytes in all the files of one scenario */
    SFSM_MAX_SCENARIO_FILES = 10000,
    SFSM_MAX_ATTRIBUTES = 200,   /* of one tag */
    SFSM_MAX_EXPANSION = 100000, /* commands in a macro, counting those of the macros that it uses */
    SFSM_MAX_CALLS = 1000,       /* a scenario's calls and macros that have not returned */
    SFSM_MAX_PAGE = 1 << 15,     /* bytes of a novel's choices; and of its text, past which the page turns by itself */
    SFSM_MAX_CHOICES = 1000      /* on one page */
};

typedef struct sfsm_builder sfsm_builder;
typedef struct sfsm_chart sfsm_chart;
typedef struct sfsm_machine sfsm_machine;
typedef struct sfsm_crowd sfsm_crowd;

/* ---- Statuses and memory ---- */

/* Failures are negative, and come with a message. */
typedef enum sfsm_status {
    SFSM_OK = 0,
    SFSM_QUEUED = 1,     /* a callback is running, so the request waits its turn */
    SFSM_UNHANDLED = 2,  /* no trigger took the event */
    SFSM_UNKNOWN = 3,    /* no trigger of the chart could ever take the event */
    SFSM_INVALID = -1,   /* a wrong argument or declaration; nothing changed */
    SFSM_CLOSED = -2,    /* the machine is closed */
    SFSM_BUSY = -3,      /* not allowed while a callback is running */
    SFSM_FAILED = -4,    /* a callback failed; the call still finished its work */
    SFSM_RUNAWAY = -5,   /* the budget ran out; the next call goes on from there */
    SFSM_NO_MEMORY = -6, /* the allocator refused; the machine is whole, but a change may have been left out */
    SFSM_LIMIT = -7      /* one of the SFSM_MAX_ limits */
} sfsm_status;

/* Filled by calls that have no machine to hold a message. Every `sfsm_error *` may be NULL. */
typedef struct sfsm_error {
    sfsm_status status;
    char message[1024];
} sfsm_error;

/* `resize` has the contract of Lua's lua_Alloc: a new size of 0 frees, and NULL reports failure. With no `resize`,
 * libc's realloc and free are used. It must outlive everything that was made with it. */
typedef struct sfsm_allocator {
    void *(*resize)(void *user, void *block, size_t old_size, size_t new_size);
    void *user;
} sfsm_allocator;

/* ---- Values ----
 *
 * Values that you pass are borrowed for the call; the library keeps those that it holds or queues. Values that you are
 * given are borrowed too: they last until your callback returns, or until the next call that may change their holder.
 */

typedef enum sfsm_type {
    SFSM_NIL,
    SFSM_BOOLEAN,
    SFSM_NUMBER,
    SFSM_TEXT,
    SFSM_RECORD, /* a counted list and map */
    SFSM_FIELDS, /* a borrowed array of sfsm_field, which becomes a record when it is kept */
    SFSM_HOST    /* a handle to something of the host's, such as a Lua table */
} sfsm_type;

typedef struct sfsm_record sfsm_record;
typedef struct sfsm_field sfsm_field;
typedef struct sfsm_host sfsm_host;

typedef struct sfsm_value {
    uint8_t type;    /* an sfsm_type */
    uint8_t storage; /* the library's note on who owns a text; leave it 0 */
    uint16_t tag;    /* the host's own; it travels with the value */
    uint32_t length; /* a text's bytes, or a host value's handle */
    union {
        bool boolean;
        double number;
        const char *text; /* always followed by a NUL */
        sfsm_record *record;
        const sfsm_field *fields;
        sfsm_host *host;
    } as;
} sfsm_value;

/* Arrays of fields end with one whose name is NULL. */
struct sfsm_field {
    const char *name;
    sfsm_value value;
};

/* What the owner of host values supplies. Embed it in a struct of your own to reach your data from `self.as.host`. Any
 * function may be NULL: the value then has no fields, needs no counting, and cannot be saved. */
struct sfsm_host {
    /* Returns a borrowed value. To fail, call sfsm_fail on `asker`, unless that is NULL. */
    sfsm_value (*field)(sfsm_value self, sfsm_value key, sfsm_machine *asker);
    /* Takes a reference, and may change the handle while doing so. False means out of memory. */
    bool (*keep)(sfsm_value *self);
    void (*release)(sfsm_value self);
    /* Equal for two handles to one thing. The default compares the handles. */
    const void *(*identity)(sfsm_value self);
    /* Copies the value's own items into the empty record `out`, one level deep. SFSM_INVALID means that it is not plain
     * data. */
    sfsm_status (*to_record)(sfsm_value self, sfsm_record *out);
};

static inline sfsm_value sfsm_nil(void) {
    sfsm_value value;
    memset(&value, 0, sizeof value);
    return value;
}

static inline sfsm_value sfsm_boolean(bool boolean) {
    sfsm_value value = sfsm_nil();
    value.type = SFSM_BOOLEAN;
    value.as.boolean = boolean;
    return value;
}

static inline sfsm_value sfsm_number(double number) {
    sfsm_value value = sfsm_nil();
    value.type = SFSM_NUMBER;
    value.as.number = number;
    return value;
}

/* The two tags that saves keep, for languages that tell integers from floats: a whole number that is a float, and an
 * integer beyond 2^53, whose `length` is what the double leaves out. */
enum { SFSM_TAG_FLOAT = 0x4C46, SFSM_TAG_WIDE = 0x4C57 };

/* Gives back exactly what sfsm_integer was given. The number must be whole, and within 64 bits. */
static inline int64_t sfsm_to_integer(sfsm_value value) {
    uint64_t nearest =
        value.as.number >= 9223372036854775808.0 ? (uint64_t)1 << 63 : (uint64_t)(int64_t)value.as.number;
    return (int64_t)(nearest + (uint64_t)(int32_t)value.length);
}

static inline sfsm_value sfsm_integer(int64_t integer) {
    sfsm_value value = sfsm_number((double)integer);
    if (integer < (int64_t)1 << 53 && integer > -((int64_t)1 << 53)) return value;
    value.tag = SFSM_TAG_WIDE;
    value.length = (uint32_t)((uint64_t)integer - (uint64_t)sfsm_to_integer(value));
    return value;
}

/* `text[length]` must be a NUL; others may come before it. */
static inline sfsm_value sfsm_bytes(const char *text, size_t length) {
    sfsm_value value = sfsm_nil();
    value.type = SFSM_TEXT;
    value.length = length > UINT32_MAX ? UINT32_MAX : (uint32_t)length;
    value.as.text = text;
    return value;
}

static inline sfsm_value sfsm_text(const char *text) { return text ? sfsm_bytes(text, strlen(text)) : sfsm_nil(); }

static inline sfsm_value sfsm_fields(const sfsm_field *fields) {
    sfsm_value value = sfsm_nil();
    value.type = fields ? SFSM_FIELDS : SFSM_NIL;
    value.as.fields = fields;
    return value;
}

static inline sfsm_value sfsm_record_value(sfsm_record *record) {
    sfsm_value value = sfsm_nil();
    value.type = record ? SFSM_RECORD : SFSM_NIL;
    value.as.record = record;
    return value;
}

/* Turns a borrowed value into one that lasts until sfsm_release. On failure it becomes nil. `allocator` may be NULL. */
SFSM_API sfsm_status sfsm_keep(const sfsm_allocator *allocator, sfsm_value *value);
SFSM_API void sfsm_release(sfsm_value value);
/* The field of a record, an array of fields or a host value; nil if there is none. */
SFSM_API sfsm_value sfsm_get(sfsm_value from, const char *name);
/* Likewise for any key. The items of a list have the keys 1, 2 and so on. */
SFSM_API sfsm_value sfsm_index(sfsm_value from, sfsm_value key);

/* An empty record, or NULL. Release it with sfsm_release(sfsm_record_value(record)). It must never contain itself. */
SFSM_API sfsm_record *sfsm_record_new(const sfsm_allocator *allocator);
/* Keeps `value` under a text, number or boolean key. Nil removes the key. */
SFSM_API sfsm_status sfsm_record_set(sfsm_record *record, sfsm_value key, sfsm_value value);
/* Sets the key sfsm_record_length(record) + 1. */
SFSM_API sfsm_status sfsm_record_append(sfsm_record *record, sfsm_value value);
/* How many of the keys 1, 2 and so on are present. */
SFSM_API size_t sfsm_record_length(const sfsm_record *record);
/* Walks the keys 1, 2 and so on, then the others in the order of insertion. Start with `*cursor` at 0; false is the
 * end. */
SFSM_API bool sfsm_record_next(const sfsm_record *record, size_t *cursor, sfsm_value *key, sfsm_value *value);
/* For bindings. Empties the record and makes it stand for the host value `twin`, so that a state's data becomes the
 * host's own table once, and notes written there last. */
SFSM_API sfsm_status sfsm_record_adopt(sfsm_record *record, sfsm_value twin);
/* The adopted value, or nil. */
SFSM_API sfsm_value sfsm_record_twin(const sfsm_record *record);

/* ---- Callbacks ---- */

/* Ids count from 1 within a chart. Among states, SFSM_NONE also stands for the chart itself. */
typedef uint32_t sfsm_id;
enum { SFSM_NONE = 0 };

/* What a callback is told. A callback must return: never longjmp or throw through the library. */
typedef struct sfsm_call {
    sfsm_machine *machine;
    void *context;           /* the machine's */
    void *user;              /* the callback's */
    const sfsm_value *event; /* the event's value in a trigger's callbacks, else nil; never NULL */
    const sfsm_value *data;  /* the state's data, or nil; never NULL */
    double dt;               /* the frame's, else 0 */
    sfsm_id state;           /* whose callback this is */
} sfsm_call;

/* A callback is a function or a string of code, not both. */
typedef struct sfsm_action {
    void (*fn)(const sfsm_call *call);
    const char *code;
    void *user;
} sfsm_action;

typedef struct sfsm_condition {
    bool (*fn)(const sfsm_call *call);
    const char *code;
    void *user;
} sfsm_condition;

/* A function that strings call by name. The signature is a letter for each argument, "->", and at most one for the
 * result: n number, b boolean, s text, v any value. NULL takes and gives anything. Arguments arrive checked. The result
 * is borrowed, and is copied at once. Arrays of functions end with one whose name is NULL. */
typedef struct sfsm_function {
    const char *name;
    const char *signature;
    sfsm_value (*fn)(const sfsm_call *call, const sfsm_value *args, int count);
    void *user;
} sfsm_function;

/* One run of a state's routine. It starts zeroed. */
typedef struct sfsm_task {
    int stage;         /* yours: where to go on */
    sfsm_value handle; /* yours: a value that you have kept, which is released when the task ends */
    sfsm_value result; /* after sfsm_call_state, the pop's result */
    bool cancelled;    /* the state is about to exit: tidy up and return */
} sfsm_task;

/* `fn` runs one stretch of the routine. It is called again only if it called sfsm_wait or sfsm_call_state before it
 * returned: when that is over, or to be cancelled. */
typedef struct sfsm_routine {
    void (*fn)(const sfsm_call *call, sfsm_task *task);
    void *user;
} sfsm_routine;

/* Marks the running callback as failed: a condition counts as false, a step as halted, and the outermost call returns
 * SFSM_FAILED once it has finished. Returns whether this is that call's first failure, whose message is reported. */
SFSM_API bool sfsm_fail(sfsm_machine *machine, const char *message);

/* ---- Declaring a chart ---- */

typedef struct sfsm_chart_desc {
    const char *name;
    const sfsm_field *vars;   /* defaults, which fix the types: number, boolean or text */
    const sfsm_field *shared; /* likewise, with one value for a whole crowd */
    /* One with no `fn` is an import that nobody supplied: the chart can be described, but makes no machine. */
    const sfsm_function *functions;
    sfsm_action enter, update, exit;
    const char *initial; /* default: the first state */
    bool starts_empty;
    uint32_t budget;    /* steps, events and changes for one machine in one call; default 100,000 */
    sfsm_value version; /* a number or text, which saves carry */
    /* Given a copy of a save of another version, which it may edit. To refuse, fill `error` and return its status. To
     * put another tree in its place, release `*save` and store a kept one. */
    sfsm_status (*migrate)(void *user, sfsm_value *save, sfsm_error *error);
    sfsm_value meta;
    void *user;
    void (*release)(void *user); /* called once: when the chart is freed, or fails to build */
    /* For checkers. If given, it is told of each mistake, and building goes on past those that it can. */
    void (*report)(void *user, const char *message);
    sfsm_allocator allocator;
    const char *file; /* where it was declared, for messages */
    int line;
} sfsm_chart_desc;

typedef enum sfsm_history { SFSM_NO_HISTORY, SFSM_SHALLOW, SFSM_DEEP } sfsm_history;

/* A text file, with those that it reaches, for a step to play: see docs/scenarios.md. sfsm_add_state reads them. */
typedef struct sfsm_scenario_desc {
    const char *file;
    /* In place of the disk. Returns a file's text, which must last until the next call. Or returns nil, and may write
     * the whole message to `error`. */
    sfsm_value (*read)(void *user, const char *path, sfsm_error *error);
    void *user;
    bool lenient;       /* mistakes do not fail the chart: sfsm_describe lists them, and playing the scenario fails */
    const char *within; /* if given, a folder that no symbolic link may lead `file` out of */
} sfsm_scenario_desc;

typedef struct sfsm_state_desc {
    const char *name;
    const char *parent; /* added earlier; default: the chart */
    sfsm_action enter, update, exit, pause, resume, draw;
    sfsm_action run; /* makes it a step */
    sfsm_routine routine;
    sfsm_scenario_desc scenario; /* makes it a step that plays a file */
    const char *initial;
    bool parallel, final, opaque;
    sfsm_history history;
    sfsm_value data; /* copied afresh whenever the state is given none; host values in it are shared */
    sfsm_value meta;
    const char *file; /* default: the chart's */
    int line;
} sfsm_state_desc;

/* One state of a sequence. A declaration names it; a request gives its id or its name. */
typedef struct sfsm_item {
    const char *name;
    sfsm_value data; /* default: the trigger's or request's */
    sfsm_id state;
} sfsm_item;

typedef struct sfsm_trigger_desc {
    const char *state;         /* added earlier; default: the chart */
    const char *on;            /* an event's name, or "*" */
    const char *const *on_any; /* several names, ended by NULL */
    sfsm_condition when;
    bool timed;             /* needed only to tell an `after` of 0 from none */
    double after;           /* seconds */
    const char *after_code; /* or a string that gives them */
    bool always;
    sfsm_action action;
    const char *to, *push;
    const sfsm_item *sequence; /* to push in reading order; ended by an item with no name */
    bool pop;
    const char *reset; /* "" is the initial state */
    bool reenter;
    sfsm_value data;
    const char *file; /* default: its state's */
    int line;
} sfsm_trigger_desc;

/* Starts a chart. A builder remembers its first failure, even that of being NULL, so only sfsm_build needs checking. */
SFSM_API sfsm_builder *sfsm_begin(const sfsm_chart_desc *desc);
SFSM_API sfsm_status sfsm_add_state(sfsm_builder *builder, const sfsm_state_desc *desc);
SFSM_API sfsm_status sfsm_add_trigger(sfsm_builder *builder, const sfsm_trigger_desc *desc);
/* Checks and compiles the chart, and frees the builder either way. NULL on failure. */
SFSM_API sfsm_chart *sfsm_build(sfsm_builder *builder, sfsm_error *error);
/* Frees a builder that will not be built. */
SFSM_API void sfsm_abandon(sfsm_builder *builder);

/* Charts are counted, and each machine and crowd holds a reference, so you may free yours at any time. */
SFSM_API sfsm_chart *sfsm_chart_keep(sfsm_chart *chart);
SFSM_API void sfsm_chart_free(sfsm_chart *chart);

/* ---- Reading a chart ---- */

typedef enum sfsm_kind { SFSM_STATE, SFSM_EVENT, SFSM_VAR } sfsm_kind;

/* The id of a name. If there is none: SFSM_NONE, and an error that offers the nearest name. */
SFSM_API sfsm_id sfsm_find(const sfsm_chart *chart, sfsm_kind kind, const char *name, sfsm_error *error);
/* NULL if there is no such id. The state SFSM_NONE gives the chart's name. */
SFSM_API const char *sfsm_name(const sfsm_chart *chart, sfsm_kind kind, sfsm_id id);
/* The highest id. States are numbered in written order, parents first. */
SFSM_API sfsm_id sfsm_count(const sfsm_chart *chart, sfsm_kind kind);
SFSM_API bool sfsm_is_shared(const sfsm_chart *chart, sfsm_id var);
/* Borrowed from the chart; do not change it. */
SFSM_API sfsm_value sfsm_meta(const sfsm_chart *chart, sfsm_id state);
SFSM_API void *sfsm_chart_user(const sfsm_chart *chart);
/* The whole chart as a record, for tools: see docs/tools.md. Release it when done. Nil if memory ran out. */
SFSM_API sfsm_value sfsm_describe(const sfsm_chart *chart);
/* The candidate that `name` is most likely a slip for, or NULL if there are none. The list ends with NULL. */
SFSM_API const char *sfsm_nearest(const char *name, const char *const *candidates);

static inline sfsm_id sfsm_state_id(const sfsm_chart *chart, const char *name) {
    return sfsm_find(chart, SFSM_STATE, name, NULL);
}
static inline sfsm_id sfsm_event_id(const sfsm_chart *chart, const char *name) {
    return sfsm_find(chart, SFSM_EVENT, name, NULL);
}
static inline sfsm_id sfsm_var_id(const sfsm_chart *chart, const char *name) {
    return sfsm_find(chart, SFSM_VAR, name, NULL);
}

/* ---- Machines ---- */

typedef struct sfsm_machine_desc {
    void *context;
    const sfsm_field *vars;   /* in place of the defaults */
    uint64_t seed;            /* default: its number in its crowd, or among its chart's lone machines */
    bool unstarted;           /* run no callback until sfsm_start */
    sfsm_allocator allocator; /* default: the chart's. A member uses its crowd's */
} sfsm_machine_desc;

/* A started machine, or NULL. If a callback fails meanwhile, the machine is closed and freed. `desc` may be NULL. */
SFSM_API sfsm_machine *sfsm_new(sfsm_chart *chart, const sfsm_machine_desc *desc, sfsm_error *error);
/* Starts an `unstarted` machine. If that fails it is closed, and remains yours to free. */
SFSM_API sfsm_status sfsm_start(sfsm_machine *machine);
/* Exits every state, and takes a member out of its crowd. The pointer stays valid, and answers SFSM_CLOSED. */
SFSM_API sfsm_status sfsm_close(sfsm_machine *machine);
/* Frees the machine and runs no callback; close it first for those. In a callback it waits until the call is over. */
SFSM_API sfsm_status sfsm_free(sfsm_machine *machine);
/* Why the last failed call on this machine, or on its crowd, failed. It lasts until the next failure. */
SFSM_API const char *sfsm_message(const sfsm_machine *machine);

/* One frame. */
SFSM_API sfsm_status sfsm_update(sfsm_machine *machine, double dt);
/* The same frame in two halves: steps and updates, then triggers and steps. */
SFSM_API sfsm_status sfsm_act(sfsm_machine *machine, double dt);
SFSM_API sfsm_status sfsm_poll(sfsm_machine *machine);
SFSM_API sfsm_status sfsm_draw(sfsm_machine *machine);
/* In a callback during a frame: no more steps, and no state's update or poll, this frame. */
SFSM_API sfsm_status sfsm_halt(sfsm_machine *machine);

typedef enum sfsm_verb { SFSM_STAY, SFSM_GO, SFSM_PUSH, SFSM_POP, SFSM_RESET, SFSM_SEND } sfsm_verb;

typedef struct sfsm_request_desc {
    sfsm_verb verb;
    sfsm_id id;                /* the state or event. A reset with neither id nor name goes to the initial state */
    const char *name;          /* used if there is no id */
    sfsm_value value;          /* the data, the event's value or the pop's result */
    const sfsm_item *sequence; /* for a push, in place of one state: `count` of them in reading order */
    size_t count;
} sfsm_request_desc;

/* Asks for a change or sends an event. From a callback of the same machine or crowd it returns SFSM_QUEUED. */
SFSM_API sfsm_status sfsm_request(sfsm_machine *machine, const sfsm_request_desc *request);
/* The common requests. `fields` may be NULL, and are copied only if they are kept. */
SFSM_API sfsm_status sfsm_send(sfsm_machine *machine, sfsm_id event, const sfsm_field *fields);
SFSM_API sfsm_status sfsm_go(sfsm_machine *machine, sfsm_id state, const sfsm_field *fields);
SFSM_API sfsm_status sfsm_push(sfsm_machine *machine, sfsm_id state, const sfsm_field *fields);
SFSM_API sfsm_status sfsm_pop(sfsm_machine *machine, const sfsm_field *fields);
SFSM_API sfsm_status sfsm_reset(sfsm_machine *machine, sfsm_id state, const sfsm_field *fields);

/* The first change that a poll would make, or SFSM_STAY. It changes nothing, not even the generator. */
SFSM_API sfsm_status sfsm_peek(sfsm_machine *machine, sfsm_verb *verb, sfsm_id *target);
/* What sending `event` would answer: SFSM_OK, SFSM_UNHANDLED or SFSM_UNKNOWN. It changes nothing. */
SFSM_API sfsm_status sfsm_can(sfsm_machine *machine, const sfsm_request_desc *event);

/* In a routine: go on after this many seconds of its state's time. 0 is the next frame. */
SFSM_API sfsm_status sfsm_wait(sfsm_machine *machine, double seconds);
/* In a routine: make this push, and go on when the state resumes. */
SFSM_API sfsm_status sfsm_call_state(sfsm_machine *machine, const sfsm_request_desc *push);

/* The top entry's first innermost state, or SFSM_NONE. */
SFSM_API sfsm_id sfsm_state(const sfsm_machine *machine);
/* These two write up to `capacity` ids, and return how many there are: the top entry's innermost states, and the
 * stack's top-level states, bottom first. */
SFSM_API size_t sfsm_states(const sfsm_machine *machine, sfsm_id *out, size_t capacity);
SFSM_API size_t sfsm_stack(const sfsm_machine *machine, sfsm_id *out, size_t capacity);
/* Whether the state is active in the top entry. */
SFSM_API bool sfsm_is(const sfsm_machine *machine, sfsm_id state);
/* Seconds that the state's topmost copy has been active, or -1. SFSM_NONE means the running callback's state, else the
 * first innermost. */
SFSM_API double sfsm_time(const sfsm_machine *machine, sfsm_id state);
/* Whether the stack is empty, or its top a top-level final state. */
SFSM_API bool sfsm_done(const sfsm_machine *machine);
SFSM_API bool sfsm_closed(const sfsm_machine *machine);

/* Variables and shared variables alike. An unknown id or a closed machine reads as nil. */
SFSM_API sfsm_value sfsm_var(const sfsm_machine *machine, sfsm_id var);
SFSM_API sfsm_status sfsm_set_var(sfsm_machine *machine, sfsm_id var, sfsm_value value);
SFSM_API void *sfsm_context(const sfsm_machine *machine);
SFSM_API void sfsm_set_context(sfsm_machine *machine, void *context);
SFSM_API sfsm_chart *sfsm_chart_of(const sfsm_machine *machine);
/* NULL for a lone machine. */
SFSM_API sfsm_crowd *sfsm_crowd_of(const sfsm_machine *machine);

/* The machine's own generator: a number in [0, 1), or a whole one from `low` to `high`, which must be in order. */
SFSM_API double sfsm_random(sfsm_machine *machine);
SFSM_API int64_t sfsm_random_between(sfsm_machine *machine, int64_t low, int64_t high);
SFSM_API void sfsm_seed(sfsm_machine *machine, uint64_t seed);

/* Something that happened. `kind` is one of:
 *   "enter", "exit", "pause", "resume", "run"   of the state `name`, with its data
 *   "event", "unhandled"                        the event `name` arrives, or nothing took it, with its value
 *   "trigger"                                   one of the state or chart `name` fires; the value is its number in
 *                                               sfsm_describe's list of triggers
 *   "go", "push", "pop", "reset"                a request is applied, with its target (a pop: what it removes) and
 * value "drop"                                      the waiting entry `name` is removed without having been entered
 *   "jump"                                      the scenario `name` is redirected, with its new position
 *   "halt"                                      by a callback of the state or chart `name` */
typedef struct sfsm_notice {
    const char *kind;
    const char *name;
    sfsm_value value;
} sfsm_notice;

typedef void (*sfsm_watcher)(const sfsm_call *call, const sfsm_notice *notice);

/* Tells `watcher` of everything that happens, in order. NULL stops it. */
SFSM_API sfsm_status sfsm_watch(sfsm_machine *machine, sfsm_watcher watcher, void *user);

/* For bindings: one of these belongs to each lone machine, and one to each crowd with all its members. It starts
 * zeroed. `freed` is called just before a machine is freed, and with NULL just before a crowd is (its members get no
 * call of their own). It must not call into the library. */
typedef struct sfsm_attachment {
    void *user;
    void (*freed)(void *user, sfsm_machine *machine);
    /* May be NULL. Asked by a reload: whether the binding's values end with the present chart. If so the plain ones are
     * copied, and then `freed` is called and the attachment zeroed. */
    bool (*ends_with_chart)(void *user);
} sfsm_attachment;

SFSM_API sfsm_attachment *sfsm_attachment_of(sfsm_machine *machine);
SFSM_API sfsm_attachment *sfsm_crowd_attachment(sfsm_crowd *crowd);

/* ---- Crowds ---- */

typedef struct sfsm_crowd_desc {
    const char *kernel;       /* one that sfsm_kernel_name lists; default: the first */
    sfsm_allocator allocator; /* default: the chart's */
} sfsm_crowd_desc;

/* The instruction sets that this build and processor can use, fastest first, from 0; NULL past the last. */
SFSM_API const char *sfsm_kernel_name(size_t index);

SFSM_API sfsm_crowd *sfsm_crowd_new(sfsm_chart *chart, const sfsm_crowd_desc *desc, sfsm_error *error);
/* Frees the crowd and its members, and runs no callback. In a callback it waits until the call is over. */
SFSM_API void sfsm_crowd_free(sfsm_crowd *crowd);
SFSM_API const char *sfsm_crowd_message(const sfsm_crowd *crowd);
SFSM_API sfsm_chart *sfsm_crowd_chart(const sfsm_crowd *crowd);

/* A new member: a full machine, which sfsm_close removes and sfsm_free, or the crowd's end, frees. Spawned in a
 * callback of its crowd, it starts once that call's own work is done. */
SFSM_API sfsm_machine *sfsm_spawn(sfsm_crowd *crowd, const sfsm_machine_desc *desc, sfsm_error *error);
/* These finish every member before they report the first failure. */
SFSM_API sfsm_status sfsm_crowd_update(sfsm_crowd *crowd, double dt);
SFSM_API sfsm_status sfsm_crowd_request(sfsm_crowd *crowd, const sfsm_request_desc *request);
SFSM_API sfsm_status sfsm_crowd_send(sfsm_crowd *crowd, sfsm_id event, const sfsm_field *fields);

SFSM_API sfsm_value sfsm_crowd_shared(const sfsm_crowd *crowd, sfsm_id var);
SFSM_API sfsm_status sfsm_crowd_set_shared(sfsm_crowd *crowd, sfsm_id var, sfsm_value value);

/* How many members are in the state; with SFSM_NONE, how many there are. */
SFSM_API size_t sfsm_crowd_count(const sfsm_crowd *crowd, sfsm_id state);
/* The member at this place in spawn order, from 0, or NULL. */
SFSM_API sfsm_machine *sfsm_crowd_at(sfsm_crowd *crowd, size_t index);

/* Start it zeroed. */
typedef struct sfsm_cursor {
    uint32_t passed, last, hint;
} sfsm_cursor;

/* The next member in spawn order that is in the state (SFSM_NONE: any), or NULL. Members may be closed and freed along
 * the way; those spawned along the way are left out. */
SFSM_API sfsm_machine *sfsm_crowd_next(sfsm_crowd *crowd, sfsm_id state, sfsm_cursor *cursor);

/* Whole columns in spawn order. `count` must be the number of members. Booleans are 0 and 1; for text, use sfsm_var. */
SFSM_API sfsm_status sfsm_crowd_get(sfsm_crowd *crowd, sfsm_id var, double *out, size_t count);
SFSM_API sfsm_status sfsm_crowd_set(sfsm_crowd *crowd, sfsm_id var, const double *values, size_t count);
/* sfsm_state of each member. */
SFSM_API sfsm_status sfsm_crowd_states(sfsm_crowd *crowd, sfsm_id *out, size_t count);

/* How the last frame was run. */
typedef struct sfsm_crowd_stats {
    const char *kernel;
    size_t by_column; /* members whose updates and conditions ran on vector instructions */
    size_t by_row;    /* members that ran the whole frame one by one */
} sfsm_crowd_stats;

SFSM_API sfsm_crowd_stats sfsm_crowd_last_frame(const sfsm_crowd *crowd);

/* ---- Saves, snapshots and reloading ---- */

/* Turns held values that are not plain data (a game object that an event carried) into plain ones, and back. Each
 * function stores a kept value in `out`, or fills `error` and returns its status. */
typedef struct sfsm_codec {
    sfsm_status (*encode)(void *user, sfsm_value value, sfsm_value *out, sfsm_error *error);
    sfsm_status (*decode)(void *user, sfsm_value encoded, sfsm_value *out, sfsm_error *error);
    void *user;
} sfsm_codec;

/* Stores in `*save` a tree of records, which is yours to release: see docs/saves.md. It changes nothing, and works
 * between calls and inside a step. `codec` may be NULL. */
SFSM_API sfsm_status sfsm_save(sfsm_machine *machine, const sfsm_codec *codec, sfsm_value *save);
/* Rewinds the machine, and runs no callback. A save that does not fit is refused whole. The tree may be made of records
 * or of host values, and is not changed. To make a machine from a save, restore one that was made `unstarted`. */
SFSM_API sfsm_status sfsm_restore(sfsm_machine *machine, sfsm_value save, const sfsm_codec *codec);
/* Members that are in both the crowd and the save keep their pointers and contexts. Those that are only in the crowd
 * are closed with no callback, and those that are only in the save are made with no context. */
SFSM_API sfsm_status sfsm_crowd_save(sfsm_crowd *crowd, const sfsm_codec *codec, sfsm_value *save);
SFSM_API sfsm_status sfsm_crowd_restore(sfsm_crowd *crowd, sfsm_value save, const sfsm_codec *codec);
/* How many members the crowd's last restore or rewind closed or made. */
SFSM_API size_t sfsm_crowd_turnover(const sfsm_crowd *crowd);

/* A cheap copy in memory, for rollback. It fits only the chart that it was taken with. */
typedef struct sfsm_snapshot sfsm_snapshot;

/* `*snapshot` is NULL, or an earlier snapshot whose memory is used again. */
SFSM_API sfsm_status sfsm_take_snapshot(sfsm_machine *machine, sfsm_snapshot **snapshot);
SFSM_API sfsm_status sfsm_crowd_take_snapshot(sfsm_crowd *crowd, sfsm_snapshot **snapshot);
/* As sfsm_restore and sfsm_crowd_restore. A snapshot may be used any number of times. */
SFSM_API sfsm_status sfsm_rewind(sfsm_machine *machine, const sfsm_snapshot *snapshot);
SFSM_API sfsm_status sfsm_crowd_rewind(sfsm_crowd *crowd, const sfsm_snapshot *snapshot);
SFSM_API void sfsm_snapshot_free(sfsm_snapshot *snapshot);

/* Moves a lone machine, or a whole crowd, to an edited chart; ids of the old chart then mean nothing. `moves` may be
 * NULL, or receives a list for you to release, of records with the fields `kind` ("state" for one that is gone,
 * "routine" for one that started again, "variable" for one whose type changed, "line" for a scenario's that is gone),
 * `from`, `to` and, in a crowd, `member` (its place, from 1). It is nil after any failure. */
SFSM_API sfsm_status sfsm_reload(sfsm_machine *machine, sfsm_chart *chart, sfsm_value *moves);
SFSM_API sfsm_status sfsm_crowd_reload(sfsm_crowd *crowd, sfsm_chart *chart, sfsm_value *moves);

/* ---- Scenarios ---- */

/* Exits everything above the nearest scenario on the stack, and makes it go on at the label. With no `file` that is
 * sought in the scenario's present file; with no `label` the file plays from its start. In a callback it is queued. */
SFSM_API sfsm_status sfsm_jump(sfsm_machine *machine, const char *label, const char *file);

/* The texts last as long as the chart. */
typedef struct sfsm_location {
    const char *file;  /* within the first file's folder */
    const char *label; /* "" before the first */
    const char *title; /* the label's, or NULL */
    int line;
    bool moved; /* it was saved on a line that has since been taken out, and goes on from this one */
} sfsm_location;

/* Where the nearest scenario on the stack is. False if there is none. */
SFSM_API bool sfsm_where(const sfsm_machine *machine, sfsm_location *location);

/* ---- The novel: ready states that turn a scenario's text, waits and choices into a page to draw ---- */

typedef struct sfsm_novel_desc {
    double speed; /* characters a second, as the default of the variable `sf.text_speed`; default 40 */
    bool instant; /* no typewriter */
} sfsm_novel_desc;

/* Add it after your own states: of those named for a tag, it leaves out any that you have. `desc` may be NULL. */
SFSM_API sfsm_status sfsm_add_novel(sfsm_builder *builder, const sfsm_novel_desc *desc);

/* The texts last until the next call that may change the machine. */
typedef struct sfsm_page {
    double number;              /* goes up whenever the text is cleared */
    const char *speaker, *face; /* of the latest text, or NULL */
    const char *text;           /* in UTF-8, with '\n' for [r]. It includes what is still to be typed, for layout */
    size_t length, shown;       /* bytes: all of them, and those to draw */
    size_t choice_count;        /* 0 until [s] offers them */
    const char *waiting;        /* "text" (the typewriter), "line", "page", "time", "choice", "stop", or NULL */
    bool skipping, can_go_back;
} sfsm_page;

SFSM_API sfsm_status sfsm_novel_page(sfsm_machine *machine, sfsm_page *page);
/* The text of the choice with this number, from 1, or NULL. It is not followed by a NUL. */
SFSM_API const char *sfsm_novel_choice(const sfsm_machine *machine, size_t number, size_t *length);
/* For bindings: stores the page as a record for you to release, with the fields that Lua's novel.view has. */
SFSM_API sfsm_status sfsm_novel_view(sfsm_machine *machine, sfsm_value *view);
/* These send the events "click" and "choose", and answer as sfsm_send does. The story goes on at the next frame. */
SFSM_API sfsm_status sfsm_novel_click(sfsm_machine *machine);
SFSM_API sfsm_status sfsm_novel_choose(sfsm_machine *machine, size_t number);
/* Skipping ends each wait at its first poll. It stops by itself at text that has not been read, and at [s]. */
SFSM_API sfsm_status sfsm_novel_skip(sfsm_machine *machine, bool skipping);
/* Rewinds to the end of the page before; SFSM_UNHANDLED if there is none. */
SFSM_API sfsm_status sfsm_novel_back(sfsm_machine *machine);
/* Stores a list for you to release, oldest first, of records with `text`, and `speaker` or `choice` = true. */
SFSM_API sfsm_status sfsm_novel_backlog(sfsm_machine *machine, sfsm_value *backlog);
/* The `sf.` variables and the read marks, which no save holds. The first stores a record for you to release; the second
 * adds one to what the machine has. */
SFSM_API sfsm_status sfsm_novel_memory(sfsm_machine *machine, sfsm_value *memory);
SFSM_API sfsm_status sfsm_novel_remember(sfsm_machine *machine, sfsm_value memory);

#ifdef __cplusplus
}
#endif

#endif

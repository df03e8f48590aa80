/* What the binding keeps for one Lua state, and how calls cross between Lua and the core.
 *
 * A Lua error must never unwind through the core. So while the core runs, the binding uses only calls that cannot
 * raise, and does the rest as a *job*: a C function that runs under lua_pcall.
 *
 * The terms that the whole binding uses:
 *   owner      a lone machine or a crowd, which keeps alive the Lua values that the core holds for it
 *   box        the userdata that stands for an owner, a member, or an owner's shared variables
 *   anchor     a slot of the *anchor table*, where an owner keeps those values; it is the user value of its boxes
 *   core call  one call from Lua into the core, with the places of things on Lua's stack
 *   visit      one call from the core back into Lua
 *   lend       to give the core a handle to a Lua value for the length of a call; if the core keeps it, it is *held*
 *   pin        to keep an object alive from the registry, because C may be using it though Lua no longer does
 * A parameter or field whose name ends in `_at` is a place on Lua's stack. */
#ifndef SFL_RUNTIME_H
#define SFL_RUNTIME_H

#include "compat.h"
#include "stackfsm_lua.h"

typedef struct Runtime Runtime;
typedef struct CoreCall CoreCall;
typedef struct Owner Owner;
typedef struct Store Store;
typedef struct Chart Chart;

/* What the runtime keeps in the registry. */
typedef enum Ref {
    REF_OWN_BOX,   /* the box of `own` */
    REF_SERVICE,   /* the coroutine `service` */
    REF_JOB,       /* the C function that runs `job` */
    REF_TRACEBACK, /* the message handler of callbacks */
    REF_LOST,      /* stands in for the functions of a chart that a finaliser brought back too late */
    REF_CONTEXT,   /* the string "context" */
    REF_UNKNOWN,   /* "unknown" */
    REF_UNHANDLED, /* "unhandled" */
    REF_WEAK, /* by address: each chart's userdata, each store's table, and the box of each crowd, and of each machine
                 that C knows */
    REF_PINS, /* by address: those of them that C alone may be using */
    REF_TEMPORARIES, /* a ring of values that were lent to the core */
    REF_KEYS,        /* field names that strings have read */
    REF_SOURCES,     /* the text of each function that declared a state */
    REF_OPTIONS,     /* of the script that is loading, or false */
    REF_RESTRICTED,  /* the set of the restricted scripts' chunk names, or false */
    REF_ARRAY_SHAPE, /* measures an FFI array, once one was seen */
    REF_OWNERS,      /* by their numbers in the order of making, and weakly: the boxes of lone machines and crowds */
    REF_CALLBACKS,   /* on LuaJIT, weakly: the functions of charts by their Callbacks' numbers */
    REF_FFI_UPDATE,  /* and the Lua function that is `m:update` */
    REF_STAND_IN,    /* the userdata of `stand_in` */
    META_STATE,      /* the rest are metatables */
    META_CHART,
    META_MACHINE,
    META_LONE_BOX,
    META_MEMBER_BOX,
    META_SHARED,
    META_CROWD,
    META_SNAPSHOT,
    META_FOREIGN,
    REF_COUNT
} Ref;

/* Each of the binding's userdata starts with the address of one of these. */
typedef enum Tag {
    TAG_STATE,
    TAG_CHART,
    TAG_MACHINE,
    TAG_SHARED,
    TAG_CROWD,
    TAG_SNAPSHOT,
    TAG_FOREIGN,
    TAG_NOVEL,
    TAG_COUNT
} Tag;
extern const char sfl_tags[TAG_COUNT];

/* The userdata behind a machine, a crowd or a view of shared variables. Its user table is its owner's anchor table. */
typedef struct Box {
    const char *tag;
    sfsm_machine *machine; /* NULL in a crowd's box, and once the machine is freed */
    Owner *owner;
} Box;

/* The slots of an anchor table. It is made with room for them all, so that writing one does not allocate. */
enum {
    ANCHOR_BOX = 1, /* the owner's own */
    ANCHOR_CHART,
    ANCHOR_CODE,   /* the table of the chart's store */
    ANCHOR_NAMES,  /* the chart's user table */
    ANCHOR_HELD,   /* the table of the owner's store */
    ANCHOR_ERROR,  /* a callback's error that is not a string, until the call can raise it */
    ANCHOR_SOURCE, /* the box of another owner, whose snapshot this one restored */
    ANCHOR_SELF,   /* a lone machine's table, or a crowd's tables by their machines' addresses */
    LONE_ANCHOR_COUNT = ANCHOR_SELF,
    ANCHOR_BOXES,    /* likewise, the members' boxes */
    ANCHOR_SHARED,   /* the box that is `crowd.shared` */
    ANCHOR_BUFFER,   /* memory for copying a column, kept for the next time */
    ANCHOR_ITERATOR, /* a finished iterator of crowd:each, likewise */
    ANCHOR_CHANGES,  /* the queue of crowd:changes */
    ANCHOR_ARRAYS,   /* by name, the FFI arrays that variables are bound to */
    CROWD_ANCHOR_COUNT = ANCHOR_ARRAYS
};

/* Where Lua code is in a frame that it runs in stages. */
typedef enum Staging { NOT_STAGED, IN_CALLBACK, AWAITS_FINISH } Staging;

/* A lone machine or a crowd: what holds Lua values for the core. They hang from its anchor table and not from the
 * registry, so a cycle through them is collected. */
struct Owner {
    Box box;
    Runtime *runtime;
    const Chart *chart;
    const void *table; /* a lone machine's, which its anchor table keeps alive */
    bool ready;        /* alive, and `chart` is sure to be the current one */
    bool alive;        /* the core's machine or crowd exists */
    bool collected;    /* its finaliser has run, though another finaliser may have brought it back */
    bool exposed;      /* C has a pointer to it */
    bool borrowed;     /* C made it, and will free it */
    bool closed;       /* by crowd:close() */
    bool has_error;    /* ANCHOR_ERROR is what the running call must raise */
    bool late_spawns;  /* members were spawned in callbacks, and may fail to start */
    bool has_watcher;  /* these two count Lua functions, and mean nothing in a crowd */
    int observer_count;
    uint32_t frees; /* of members */
    uint32_t changes_asked;
    sfsm_crowd *crowd;
    Store *store;
    bool could_yield;    /* false once the last classic part of an `update` ran where no coroutine can yield */
    uint8_t staging;     /* a Staging */
    sfsm_frame staged[]; /* on LuaJIT, a lone machine has one: see running/ffi_calls.h */
};

/* Where a Lua value that the core has is: on a core call's stack, in REF_TEMPORARIES, or in a store. */
typedef enum HostKind { HOST_STACK, HOST_TEMPORARY, HOST_STORE } HostKind;

/* What the core sees as the owner of a Lua value. */
typedef struct Host {
    sfsm_host functions;
    Runtime *runtime;
    HostKind kind;
} Host;

/* One call from Lua into the core, or from C into Lua. */
struct CoreCall {
    Host lender; /* of the values on its stack; set when one is lent */
    lua_State *L;
    Runtime *runtime;
    Box *box;
    CoreCall *outer;   /* the runtime's `core_call` before this one was entered */
    const Store *code; /* the chart's functions, once `tools_at` is set */
    int box_at;
    int self_at;          /* the table of `box->machine`, or 0 */
    int tools_at;         /* what callbacks need, the table of `code` among it; 0 before the first */
    int members_at;       /* a crowd's tables by their machines, if it expects many callbacks; or 0 */
    uint32_t temporaries; /* the runtime's count as the core call was entered, to which leaving it goes back */
};

enum { TEMPORARY_COUNT = 256, KEY_COUNT = 64 };

struct Runtime {
    CoreCall *core_call;   /* NULL while Lua code runs */
    uint32_t temporaries;  /* how many values have been put in the ring */
    int depth;             /* of callbacks */
    uintptr_t stack_start; /* the place on the C stack of the outermost callback or job that is running */
    uint64_t owners_made, charts_made;
    uintptr_t observers_added;
    int uncounted_machines; /* lone ones, made and not closed since the collector was last told of any */
    int refs[REF_COUNT];
    bool closed;           /* lua_close has finalised the binding */
    bool has_objects_of_c; /* a chart or a value has come from C, whose functions may do anything */
    bool has_tried_ffi;
    size_t references; /* values that C holds may outlive the state */
    sfsm_allocator allocator;
    lua_State *service; /* for calls that come from C */
    Owner *own;         /* holds the values that no Lua object is answerable for */
    /* The innermost of each that is under way, or NULL. */
    struct Job *job;
    struct Loading *loading;
    struct Guard *guard;
    struct StandIn *stand_in; /* for the allocator of the state, while a guard is up */
    struct RunningRoutine *routine;
    /* Gives the table of a new lone machine, on top of the stack, its own copies of the most used methods. May be NULL.
     */
    void (*add_hot_methods)(lua_State *L, int box_at);
    Host temporary_host;
    /* The texts of the strings in REF_KEYS. */
    struct Key {
        const char *text;
        size_t length;
    } keys[KEY_COUNT];
};

/* The state's runtime. If it has none, this makes one, and calls `add_methods` to fill in the metatables. */
Runtime *sfl_make_runtime(lua_State *L, void (*add_methods)(lua_State *L, Runtime *runtime));
/* The runtime of a state that has opened the binding. Once the state is closing, the first raises and the second gives
 * NULL. */
Runtime *sfl_runtime(lua_State *L);
Runtime *sfl_find_runtime(lua_State *L);
Runtime *sfl_keep_runtime(Runtime *runtime);
void sfl_drop_runtime(Runtime *runtime);
void *sfl_resize(const sfsm_allocator *allocator, void *block, size_t old_size, size_t new_size);

static inline int sfl_push_ref(lua_State *L, const Runtime *runtime, Ref ref) {
    return lua_rawgeti(L, LUA_REGISTRYINDEX, runtime->refs[ref]);
}

/* Pops a value into a reference. Neither this nor the next can raise. */
static inline void sfl_set_ref(lua_State *L, const Runtime *runtime, Ref ref) {
    lua_rawseti(L, LUA_REGISTRYINDEX, runtime->refs[ref]);
}

/* Pushes what REF_WEAK or REF_PINS has for an address, and returns its type. */
int sfl_push_mapped(lua_State *L, const Runtime *runtime, Ref map, const void *address);
/* Pops a value into one of those maps. Only a new entry can raise. */
void sfl_set_mapped(lua_State *L, const Runtime *runtime, Ref map, const void *address);
void sfl_unmap(lua_State *L, const Runtime *runtime, Ref map, const void *address);

/* Machines that call each other use the C stack. Lua 5.4 only counts such calls, and LuaJIT does not even do that, so
 * the binding measures them. What is left of SFSM_LUA_STACK is for the innermost call's own work. */
enum { MAX_CALLBACK_DEPTH = 190, MAX_NESTED_STACK = SFSM_LUA_STACK / 16 * 7 };
#define TOO_DEEP "C stack overflow: machines call each other too deeply"

/* Whether one more callback or job may start. */
static SFL_INLINE bool sfl_can_nest(Runtime *runtime) {
    uintptr_t here = SFL_STACK_PLACE();
    if (SFL_LIKELY(!runtime->depth && !runtime->job)) {
        runtime->stack_start = here;
        return true;
    }
    uintptr_t used = here < runtime->stack_start ? runtime->stack_start - here : here - runtime->stack_start;
    return runtime->depth < MAX_CALLBACK_DEPTH && used < MAX_NESTED_STACK;
}

/* Tells the collector of memory that it cannot see. Finalisers may run. */
static inline void sfl_hasten_collector(lua_State *L, size_t bytes) {
    if (bytes >= 1024 && sfl_collector_runs(L)) sfl_step_collector(L, bytes);
}

/* `mode` is "k" or "v". */
void sfl_push_weak_table(lua_State *L, const char *mode);

/* Pushes a zeroed userdata with a tag and a metatable. */
void *sfl_new_object(lua_State *L, const Runtime *runtime, size_t size, Tag tag, Ref metatable);

/* NULL unless the value has this tag. luaL_testudata would cost as much as the rest of a call. */
static inline void *sfl_to_object(lua_State *L, int at, Tag tag) {
    const char **object = lua_touserdata(L, at);
    return object && lua_rawlen(L, at) >= sizeof *object && *object == &sfl_tags[tag] ? (void *)object : NULL;
}

/* Pushes a slot of the anchor table of the box at `box_at`. */
static inline void sfl_push_anchored(lua_State *L, int box_at, int slot) {
    sfl_push_user_table(L, box_at);
    lua_rawgeti(L, -1, slot);
    lua_replace(L, -2);
}

/* Pops a value into one. `box_at` counts from the bottom. */
void sfl_set_anchored(lua_State *L, int box_at, int slot);
/* Gives the owner on top of the stack its runtime and an anchor table. */
void sfl_init_owner(lua_State *L, Runtime *runtime, Owner *owner, int anchor_count);

static inline void sfl_init_core_call(CoreCall *core_call, lua_State *L, Box *box, int box_at, int self_at) {
    core_call->L = L;
    core_call->runtime = box->owner->runtime;
    core_call->box = box;
    core_call->box_at = box_at;
    core_call->self_at = self_at;
    core_call->tools_at = core_call->members_at = 0;
}

void sfl_clear_temporaries(CoreCall *core_call);

/* These two go around every call of the core that may run a callback or touch a Lua value. Nothing between them may
 * raise. */
static inline void sfl_enter(CoreCall *core_call) {
    core_call->outer = core_call->runtime->core_call;
    core_call->temporaries = core_call->runtime->temporaries;
    core_call->runtime->core_call = core_call;
}

static inline void sfl_leave(CoreCall *core_call) {
    core_call->runtime->core_call = core_call->outer;
    if (!SFL_LIKELY(core_call->runtime->temporaries == core_call->temporaries)) sfl_clear_temporaries(core_call);
}

/* Whether the core call's stack is the one that its thread now shows. */
static inline bool sfl_is_current(const CoreCall *core_call) {
    return lua_touserdata(core_call->L, core_call->box_at) == core_call->box;
}

/* A call from the core into Lua. It uses the running core call's stack or, if C called the core, a core call of its own
 * on the service thread. */
typedef struct Visit {
    CoreCall *core_call;
    int top;
    CoreCall own;
} Visit;

/* With an `owner`, the core call is one of that owner's. False if Lua cannot be reached. */
bool sfl_visit(Visit *visit, Runtime *runtime, Owner *owner);
/* Pops whatever the visit left. */
void sfl_end_visit(Visit *visit);

/* Runs `fn` as lua_pcall would a function. Its arguments start at 1. */
int sfl_try(lua_State *L, Runtime *runtime, int (*fn)(lua_State *L, void *data), void *data, int count, int results);
/* Likewise in a core call of the same box, which is at 1, before the arguments. */
int sfl_try_in(CoreCall *core_call, int (*fn)(CoreCall *core_call, void *data), void *data, int count, int results);

/* As luaL_error and lua_error, which compilers do not know never return. */
SFL_NORETURN void sfl_error(lua_State *L, const char *format, ...);
SFL_NORETURN void sfl_throw(lua_State *L);
/* If the error on top is a string, pushes it again with the traceback of `thread`. */
void sfl_add_traceback(lua_State *L, lua_State *thread, int level);
/* The text of the error on top. It allocates nothing. */
const char *sfl_error_text(lua_State *L);

#endif

/* A chart's userdata, which turns Lua strings into ids. */
#ifndef SFL_CHART_H
#define SFL_CHART_H

#include "runtime.h"

typedef struct Name {
    const void *address; /* of a Lua string that the chart anchors */
    sfsm_id ids[3];      /* by sfsm_kind */
    bool shared;
} Name;

/* What a name meant to a callback lately: see running/local_names.c. */
typedef struct LocalName {
    const char *address; /* of a Lua string that nothing keeps alive, so `text` must match too */
    sfsm_id id, state;
    uint32_t part;
    uint8_t kind;
    bool shared;
    char text[42];
} LocalName;

enum { LOCAL_NAME_COUNT = 128 };

/* Its user table lists the names of the states by id, and then the other names. */
struct Chart {
    const char *tag;
    sfsm_chart *chart; /* NULL once it is collected */
    Runtime *runtime;
    Store *code;            /* NULL if it holds no Lua values */
    bool counted;           /* false in a private state, which lasts only as long as the chart */
    uint32_t budget;        /* as Lua declared it, or 0 */
    LocalName *local_names; /* they follow `names`; NULL unless it has parts, or states with variables */
    uint64_t number;        /* unlike any other chart's in the runtime */
    size_t mask;
    Name names[];
};

/* In the user table: the table of the chart's store. */
enum { CHART_CODE = 0 };

/* That table has the store's values from 1 up, and these. Each is a table or nil. The first three cover the charts that
 * this one was made from too. */
enum {
    CODE_SOURCES = -1, /* the tables of those charts' stores, by the stores' addresses */
    CODE_METAS = -2,   /* each `meta` that is a table, by the address of the core's copy */
    CODE_FILES = -3,   /* by path, the source of each file that declared a state and that no load read: see lines.h */
    CODE_ORIGIN = -4   /* the path, options and texts of the load that gave it */
};

/* Copies every key and value of one table to another, with no metamethods. */
static inline void sfl_copy_pairs(lua_State *L, int from_at, int to_at) {
    for (lua_pushnil(L); lua_next(L, from_at); lua_rawset(L, to_at)) {
        lua_pushvalue(L, -2);
        lua_insert(L, -2);
    }
}

/* Never NULL: a string that is not one of the chart's has no ids. A long one may have none too, as has one that
 * means something else in some callback, and is then looked up by its text. */
static inline const Name *sfl_name_at(const Chart *chart, const void *address) {
    for (size_t at = (size_t)((uint64_t)(uintptr_t)address * 0x9E3779B97F4A7C15U >> 40);; at++) {
        const Name *name = &chart->names[at & chart->mask];
        if (SFL_LIKELY(name->address == address) || !name->address) return name;
    }
}

static inline sfsm_id sfl_cached_id(lua_State *L, const Chart *chart, sfsm_kind kind, int at) {
    return sfl_name_at(chart, sfl_string_address(L, at))->ids[kind == SFSM_TAG ? SFSM_STATE : kind];
}

/* The id of the name at `at`. If there is none, it raises with the nearest name. */
sfsm_id sfl_check_id(lua_State *L, const Chart *chart, sfsm_kind kind, int at);

/* Pops the table of the chart's store, and pushes a new userdata, which takes a reference of its own. */
Chart *sfl_new_chart(lua_State *L, Runtime *runtime, sfsm_chart *chart, Store *code);
/* Pushes the userdata of any chart. */
Chart *sfl_push_chart(lua_State *L, Runtime *runtime, sfsm_chart *chart);
/* Keeps the Lua values of the chart at `at` alive for as long as C has the chart. */
void sfl_pin_chart(lua_State *L, int at);
/* The live chart at `at`; else it raises. */
Chart *sfl_check_chart(lua_State *L, int at);
/* Pushes the table of the store of the chart at `at`. */
void sfl_push_code(lua_State *L, int at);
/* Starts a core call that belongs to no machine, by pushing the runtime's own box. */
void sfl_begin_own_call(lua_State *L, Runtime *runtime, CoreCall *core_call);

extern const luaL_Reg sfl_chart_metamethods[];

#endif

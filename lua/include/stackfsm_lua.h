/* stackfsm with Lua: loads charts from scripts, and passes charts, machines and crowds between C and Lua.
 *
 * A chart that is made only of strings and plain data needs no Lua once it is loaded. One that has Lua functions calls
 * into its lua_State, so it belongs to that state's thread, and its callbacks fail once that state is closed. */
#ifndef STACKFSM_LUA_H
#define STACKFSM_LUA_H

#include "stackfsm.h"

#ifdef __cplusplus
extern "C" {
#endif

struct lua_State;

/* ---- Loading a script ---- */

/* Past any of these limits a script is refused. The first three are for restricted scripts, while they load. */
enum {
    SFSM_LOAD_INSTRUCTIONS = 200000000, /* the default */
    SFSM_LOAD_MEMORY = 256 << 20,       /* bytes; the default */
    SFSM_LOAD_SECONDS = 20,
    SFSM_MAX_REQUIRES = 20,  /* restricted scripts in a chain, of which each requires the next */
    SFSM_MAX_FILE = 64 << 20 /* bytes */
};

/* The bytes of C stack that a call into the binding may take, whatever its callbacks ask of other machines. */
enum { SFSM_LUA_STACK = 256 << 10 };

typedef struct sfsm_load_desc {
    const sfsm_function *functions; /* for the chart's `imports` */
    /* Where the script runs. The default is a private state, which is closed as soon as the chart does not need it. */
    struct lua_State *lua;
    const char *name; /* for messages; default: the path */
    bool trusted;     /* the script sees the state's globals, and has no limits */
    uint64_t max_instructions;
    size_t max_memory;
    /* For games in archives: a file's text, which is copied at once, or nil if there is no such file. */
    sfsm_value (*read)(void *user, const char *path);
    void *user;
    sfsm_allocator allocator; /* of the chart, and of a private state */
    const char *chart;        /* which one, if the script returns a table of several */
} sfsm_load_desc;

/* The chart that the script returns, which is yours to free, or NULL. These never raise. `desc` may be NULL. */
SFSM_API sfsm_chart *sfsm_load(const char *path, const sfsm_load_desc *desc, sfsm_error *error);
SFSM_API sfsm_chart *sfsm_load_string(const char *text, size_t length, const sfsm_load_desc *desc, sfsm_error *error);

/* ---- Sharing a lua_State ----
 *
 * Like most of Lua's own functions, these raise a Lua error when memory runs out. */

#if defined(_WIN32)
#define STACKFSM_LUA_MODULE __declspec(dllexport)
#elif defined(__GNUC__)
#define STACKFSM_LUA_MODULE __attribute__((visibility("default")))
#else
#define STACKFSM_LUA_MODULE
#endif

/* These push the modules, as `require` does when it finds the shared library. */
STACKFSM_LUA_MODULE int luaopen_stackfsm(struct lua_State *L);
STACKFSM_LUA_MODULE int luaopen_stackfsm_novel(struct lua_State *L);
#undef STACKFSM_LUA_MODULE

/* Makes `require "stackfsm"` give the copy that is linked into the host. The charts, machines and crowds that Lua makes
 * from then on use `allocator`, which may be NULL. */
SFSM_API void sfsm_lua_open(struct lua_State *L, const sfsm_allocator *allocator);

/* The object at `index`, or NULL if it is something else or is closed. It is borrowed: it lasts while Lua refers to it,
 * and a member until it is closed. To hold a chart for longer, use sfsm_chart_keep. */
SFSM_API sfsm_chart *sfsm_lua_to_chart(struct lua_State *L, int index);
SFSM_API sfsm_machine *sfsm_lua_to_machine(struct lua_State *L, int index);
SFSM_API sfsm_crowd *sfsm_lua_to_crowd(struct lua_State *L, int index);

/* Pushes the object, the same Lua value each time. A machine or crowd that C made stays C's to free, and is closed to
 * Lua from then on. The binding uses its attachment, so it can be in only one lua_State. */
SFSM_API void sfsm_lua_push_chart(struct lua_State *L, sfsm_chart *chart);
SFSM_API void sfsm_lua_push_machine(struct lua_State *L, sfsm_machine *machine);
SFSM_API void sfsm_lua_push_crowd(struct lua_State *L, sfsm_crowd *crowd);

#ifdef __cplusplus
}
#endif

#endif

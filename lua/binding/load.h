/* Running a script for the chart that it returns. */
#ifndef SFL_LOAD_H
#define SFL_LOAD_H

#include "runtime.h"

/* The script that is loading, for the declarations in it. Its Lua options are in REF_OPTIONS. */
typedef struct Loading {
    sfsm_load_desc desc; /* `name` is set while the script runs */
    const char *path;    /* NULL if it was given as text */
    const char *text;
    size_t length;
    const char *chunk; /* Lua's name for it */
    bool past_limit;
} Loading;

/* Pops the Lua options (a table or nil), and pushes the chart, or else an error. It returns as lua_pcall does. */
int sfl_load_script(lua_State *L, Runtime *runtime, Loading *loading);

/* Pushes a Lua option of the script that is loading, or nil, and returns whether there is one. */
bool sfl_push_load_option(lua_State *L, const Runtime *runtime, const char *key);

/* These push a file's text; or else why not, and return false. The second uses the load's `read`, if it has one. */
bool sfl_push_disk_file(lua_State *L, Runtime *runtime, const char *path);
bool sfl_push_file(lua_State *L, Runtime *runtime, const char *path);
/* Likewise, popping a function that answers as love.filesystem.read does: text, or nil and perhaps a reason. */
bool sfl_push_from_function(lua_State *L, const char *path);

/* What a chart that is declared just now takes its memory from. */
static inline const sfsm_allocator *sfl_chart_allocator(const Runtime *runtime) {
    const Loading *loading = runtime->loading;
    return loading && loading->desc.allocator.resize ? &loading->desc.allocator : &runtime->allocator;
}

#endif

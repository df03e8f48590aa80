/* The script that is loading just now, and the options that it was loaded with. */
#ifndef SFL_CURRENT_H
#define SFL_CURRENT_H

#include "../runtime/runtime.h"

/* The script that is loading, for the declarations in it. Its Lua options are in REF_OPTIONS. */
typedef struct Loading {
    sfsm_load_desc desc; /* `name` is set while the script runs */
    const char *path;    /* NULL if it was given as text */
    const char *text;
    size_t length;
    const char *chunk; /* Lua's name for it */
    bool past_limit;
} Loading;

/* Pushes a Lua option of the script that is loading, or nil, and returns whether there is one. */
bool sfl_push_load_option(lua_State *L, const Runtime *runtime, const char *key);

/* What a chart that is declared just now takes its memory from. */
static inline const sfsm_allocator *sfl_chart_allocator(const Runtime *runtime) {
    const Loading *loading = runtime->loading;
    return loading && loading->desc.allocator.resize ? &loading->desc.allocator : &runtime->allocator;
}

#endif

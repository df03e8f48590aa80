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
    const char *chunk;                 /* Lua's name for it */
    const struct Loading *required_by; /* NULL in the script that the load was asked for */
    const void *required;              /* the table in which a restricted script's `require` keeps its results */
    bool gives_all_charts;             /* in a table, by name */
    bool past_limit;
} Loading;

static inline const Loading *sfl_first_script(const Loading *script) {
    while (script->required_by) script = script->required_by;
    return script;
}

/* What a load notes as it goes: the text of each file that it reads, by path, and a list of the required chunks. */
typedef enum Noted { NOTED_TEXTS = 1, NOTED_CHUNKS } Noted;

/* Makes those tables for the script that is loading. The second drops them, and cannot raise. */
void sfl_start_notes(lua_State *L, const Runtime *runtime);
void sfl_end_notes(lua_State *L, const Runtime *runtime);
void sfl_push_noted(lua_State *L, const Runtime *runtime, Noted which);
/* Does nothing if no script is loading. */
void sfl_note_file(lua_State *L, const Runtime *runtime, const char *path, int text_at);
void sfl_note_chunk(lua_State *L, const Runtime *runtime, int chunk_at);

/* Pushes a Lua option of the script that is loading, or nil, and returns whether there is one. */
bool sfl_push_load_option(lua_State *L, const Runtime *runtime, const char *key);

/* What a chart that is declared just now takes its memory from. */
static inline const sfsm_allocator *sfl_chart_allocator(const Runtime *runtime) {
    const Loading *loading = runtime->loading;
    return loading && loading->desc.allocator.resize ? &loading->desc.allocator : &runtime->allocator;
}

#endif

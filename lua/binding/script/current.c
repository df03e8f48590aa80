/* Reads the options of the script that is loading, and keeps its notes. */
#include "current.h"
#include "../runtime/arguments.h"

bool sfl_push_load_option(lua_State *L, const Runtime *runtime, const char *key) {
    sfl_push_ref(L, runtime, REF_OPTIONS);
    bool given = sfl_push_option(L, lua_gettop(L), key, LUA_TNONE);
    lua_replace(L, -2);
    return given;
}

/* A script shares the notes of the one that requires it. */
static const Loading *first_script(const Runtime *runtime) { return sfl_first_script(runtime->loading); }

void sfl_start_notes(lua_State *L, const Runtime *runtime) {
    lua_createtable(L, NOTED_CHUNKS, 0);
    for (int which = NOTED_TEXTS; which <= NOTED_CHUNKS; which++) {
        lua_newtable(L);
        lua_rawseti(L, -2, which);
    }
    sfl_set_mapped(L, runtime, REF_PINS, first_script(runtime));
}

void sfl_end_notes(lua_State *L, const Runtime *runtime) { sfl_unmap(L, runtime, REF_PINS, first_script(runtime)); }

void sfl_push_noted(lua_State *L, const Runtime *runtime, Noted which) {
    sfl_push_mapped(L, runtime, REF_PINS, first_script(runtime));
    lua_rawgeti(L, -1, which);
    lua_replace(L, -2);
}

void sfl_note_file(lua_State *L, const Runtime *runtime, const char *path, int text_at) {
    if (!runtime->loading) return;
    sfl_push_noted(L, runtime, NOTED_TEXTS);
    lua_pushvalue(L, text_at);
    lua_setfield(L, -2, path);
    lua_pop(L, 1);
}

void sfl_note_chunk(lua_State *L, const Runtime *runtime, int chunk_at) {
    sfl_push_noted(L, runtime, NOTED_CHUNKS);
    lua_pushvalue(L, chunk_at);
    lua_rawseti(L, -2, (int)lua_rawlen(L, -2) + 1);
    lua_pop(L, 1);
}

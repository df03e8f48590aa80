/* Checks a script's text, and compiles it. */
#include "chunk.h"

#include "lexer.h"
#include "restricted.h"
#include "script_text.h"

void sfl_refuse_script(lua_State *L, const Loading *loading, int line, const char *problem) {
    if (line)
        lua_pushfstring(L, "%s:%d: %s", loading->desc.name, line, problem);
    else
        lua_pushfstring(L, "%s: %s", loading->desc.name, problem);
    sfl_throw(L);
}

void sfl_push_chunk(lua_State *L, Runtime *runtime, Loading *loading) {
    loading->past_limit = loading->length > SFSM_MAX_FILE;
    if (loading->past_limit) sfl_refuse_script(L, loading, 0, "the script is past the limit of 64 MiB");
    int line;
    const char *problem = sfl_text_problem(loading->text, loading->length, &line);
    if (problem) sfl_refuse_script(L, loading, line, problem);
    loading->chunk = lua_pushfstring(L, "@%s", loading->desc.name);
    if (!loading->desc.trusted) sfl_restrict_chunk(L, runtime, loading->chunk);
    size_t skipped = sfl_preamble_length(loading->text, loading->length);
    if (luaL_loadbufferx(L, loading->text + skipped, loading->length - skipped, loading->chunk, "t") != LUA_OK)
        sfl_throw(L);
}

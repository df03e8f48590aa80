/* Limits a loading script with a count hook and an allocator. */
#include "guard.h"

/* One instruction can copy megabytes, so the clock is read often. */
enum { HOOK_INTERVAL = 100 };

static void *allocate(void *user, void *block, size_t old_size, size_t new_size) {
    Guard *guard = user;
    size_t had = block ? old_size : 0;
    if (new_size > had && (guard->bytes_left < 0 || new_size - had > (uint64_t)guard->bytes_left)) {
        if (!guard->excess) guard->excess = EXCESS_MEMORY;
        return NULL;
    }
    void *resized = guard->allocate(guard->allocator, block, old_size, new_size);
    if (resized || !new_size) guard->bytes_left += (int64_t)had - (int64_t)new_size;
    return resized;
}

/* Once it has fired it does so at every instruction, so that pcall cannot swallow it. */
static void count(lua_State *L, lua_Debug *where) {
    const Runtime *runtime = sfl_find_runtime(L);
    Guard *guard = runtime ? runtime->guard : NULL;
    if (!guard) {
        lua_sethook(L, NULL, 0, 0); /* a coroutine that was made during the load */
        return;
    }
    guard->instructions_left -= HOOK_INTERVAL;
    if (!guard->excess && guard->instructions_left < 0) guard->excess = EXCESS_INSTRUCTIONS;
    if (!guard->excess && difftime(time(NULL), guard->started) > SFSM_LOAD_SECONDS) guard->excess = EXCESS_TIME;
    if (!guard->excess) return;
    if (!guard->line && guard->excess != EXCESS_MEMORY && lua_getinfo(L, "l", where)) guard->line = where->currentline;
    lua_sethook(L, count, LUA_MASKCOUNT, 1);
    lua_pushliteral(L, "the script was stopped");
    lua_error(L);
}

static int64_t limit_or(uint64_t limit, int64_t usual) {
    return !limit ? usual : limit > INT64_MAX / 2 ? INT64_MAX / 2 : (int64_t)limit;
}

void sfl_start_guard(lua_State *L, Runtime *runtime, Guard *guard, const sfsm_load_desc *limits) {
    *guard = (Guard){.outer = runtime->guard,
                     .instructions_left = limit_or(limits->max_instructions, SFSM_LOAD_INSTRUCTIONS),
                     .bytes_left = limit_or(limits->max_memory, SFSM_LOAD_MEMORY),
                     .started = time(NULL),
                     .hook = lua_gethook(L),
                     .hook_mask = lua_gethookmask(L),
                     .hook_count = lua_gethookcount(L)};
    guard->allocate = lua_getallocf(L, &guard->allocator);
    lua_setallocf(L, allocate, guard);
    lua_sethook(L, count, LUA_MASKCOUNT, HOOK_INTERVAL);
    runtime->guard = guard;
}

void sfl_stop_guard(lua_State *L, Runtime *runtime, Guard *guard) {
    runtime->guard = guard->outer;
    lua_sethook(L, guard->hook, guard->hook_mask, guard->hook_count);
    lua_setallocf(L, guard->allocate, guard->allocator);
}

void sfl_push_excess(lua_State *L, const Guard *guard, const char *name) {
    static const char *const reasons[] = {
        [EXCESS_INSTRUCTIONS] = "it ran too long, past the limit on instructions (is there an endless loop?)",
        [EXCESS_TIME] = "it ran too long, past the limit on time (is there an endless loop?)",
        [EXCESS_MEMORY] = "it went past the limit on memory"};
    if (guard->line > 0)
        lua_pushfstring(L, "%s:%d: ", name, guard->line);
    else
        lua_pushfstring(L, "%s: ", name);
    lua_pushfstring(L, "the script was stopped while loading: %s", reasons[guard->excess]);
    lua_concat(L, 2);
}

void sfl_charge(lua_State *L, Runtime *runtime, size_t bytes) {
    Guard *guard = runtime->guard;
    if (!guard) return;
    guard->bytes_left -= (int64_t)bytes;
    if (guard->bytes_left >= 0) return;
    if (!guard->excess) guard->excess = EXCESS_MEMORY;
    sfl_error(L, "the script was stopped");
}

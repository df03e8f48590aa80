/* Limits a loading script with a count hook and an allocator. */
#include "guard.h"

#include <stdio.h>

#include "../runtime/chart.h"
#include "current.h"
#include "lines.h"

/* One instruction can copy megabytes, so the clock is read often. */
enum { HOOK_INTERVAL = 100 };

/* No hook runs while the core does. */
enum { USUAL_BUDGET = 100000 };

/* The allocator of the machines that a script makes while it loads. It lasts as long as any of their blocks. */
typedef struct Meter {
    Guard *guard; /* NULL once the load is over */
    sfsm_allocator inner;
    size_t references;
} Meter;

static bool affords(Guard *guard, size_t had, size_t wanted) {
    if (wanted <= had || (guard->bytes_left >= 0 && wanted - had <= (uint64_t)guard->bytes_left)) return true;
    if (!guard->excess) guard->excess = EXCESS_MEMORY;
    return false;
}

/* What stands in for Lua's allocator during a load. Lua 5.5 notes the allocator in each long string, and calls it to
 * free that string, so this must outlast them all. It is a userdata that is never collected, and a closing state frees
 * the newest objects first. */
typedef struct StandIn {
    lua_Alloc allocate;
    void *user;
    Guard *guard; /* the innermost load's, or NULL */
} StandIn;

static void *allocate(void *user, void *block, size_t old_size, size_t new_size) {
    const StandIn *stand_in = user;
    size_t had = block ? old_size : 0;
    Guard *innermost = stand_in->guard;
    for (Guard *guard = innermost; guard; guard = guard->outer)
        if (!affords(guard, had, new_size)) return NULL;
    void *resized = stand_in->allocate(stand_in->user, block, old_size, new_size);
    for (Guard *guard = innermost; guard && (resized || !new_size); guard = guard->outer)
        guard->bytes_left += (int64_t)had - (int64_t)new_size;
    return resized;
}

/* A host may change the allocator between loads. The new stand-in's table then keeps the old one. */
void sfl_prepare_guard(lua_State *L, Runtime *runtime) {
    StandIn wanted = {0};
    wanted.allocate = lua_getallocf(L, &wanted.user);
    const StandIn *last = runtime->stand_in;
    if (runtime->guard || (last && last->allocate == wanted.allocate && last->user == wanted.user)) return;
    StandIn *stand_in = sfl_new_userdata(L, sizeof *stand_in);
    *stand_in = wanted;
    lua_createtable(L, 1, 0);
    sfl_push_ref(L, runtime, REF_STAND_IN);
    lua_rawseti(L, -2, 1);
    sfl_set_user_table(L, -2);
    sfl_set_ref(L, runtime, REF_STAND_IN);
    runtime->stand_in = stand_in;
}

static void drop_meter(Meter *meter) {
    sfsm_allocator inner = meter->inner;
    if (--meter->references == 0) sfl_resize(&inner, meter, sizeof *meter, 0);
}

static void *allocate_metered(void *user, void *block, size_t old_size, size_t new_size) {
    Meter *meter = user;
    if (meter->guard && !affords(meter->guard, old_size, new_size)) return NULL;
    void *resized = sfl_resize(&meter->inner, block, old_size, new_size);
    if (meter->guard && (resized || !new_size)) meter->guard->bytes_left += (int64_t)old_size - (int64_t)new_size;
    if (resized && !block) meter->references++;
    if (block && !new_size) drop_meter(meter);
    return resized;
}

sfsm_allocator sfl_allocator_for(lua_State *L, const Chart *chart) {
    Guard *guard = chart->runtime->guard;
    if (!guard) return (sfsm_allocator){0};
    if (chart->budget > USUAL_BUDGET)
        sfl_error(L, "while a script loads, it cannot run a chart whose budget is past the limit of %d", USUAL_BUDGET);
    if (!guard->meter) {
        const sfsm_allocator *inner = sfl_chart_allocator(chart->runtime);
        guard->meter = sfl_resize(inner, NULL, 0, sizeof *guard->meter);
        if (!guard->meter) sfl_error(L, "out of memory");
        *guard->meter = (Meter){guard, *inner, 1};
    }
    return (sfsm_allocator){allocate_metered, guard->meter};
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
    if (!guard->line && guard->excess != EXCESS_MEMORY && lua_getinfo(L, "Sl", where)) {
        guard->line = where->currentline;
        snprintf(guard->file, sizeof guard->file, "%s", sfl_file_of(where));
    }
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
    if (!guard->outer) lua_setallocf(L, allocate, runtime->stand_in);
    runtime->stand_in->guard = guard;
    lua_sethook(L, count, LUA_MASKCOUNT, HOOK_INTERVAL);
    runtime->guard = guard;
}

void sfl_stop_guard(lua_State *L, Runtime *runtime, Guard *guard) {
    runtime->guard = guard->outer;
    if (guard->meter) {
        guard->meter->guard = NULL;
        drop_meter(guard->meter);
    }
    lua_sethook(L, guard->hook, guard->hook_mask, guard->hook_count);
    runtime->stand_in->guard = guard->outer;
    if (!guard->outer) lua_setallocf(L, runtime->stand_in->allocate, runtime->stand_in->user);
}

void sfl_push_excess(lua_State *L, const Guard *guard, const char *name) {
    static const char *const reasons[] = {
        [EXCESS_INSTRUCTIONS] = "it ran too long, past the limit on instructions (is there an endless loop?)",
        [EXCESS_TIME] = "it ran too long, past the limit on time (is there an endless loop?)",
        [EXCESS_MEMORY] = "it went past the limit on memory"};
    if (guard->line > 0)
        lua_pushfstring(L, "%s:%d: ", guard->file, guard->line);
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

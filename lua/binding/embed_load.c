/* sfsm_load and sfsm_load_string, in the host's Lua state or a private one. */
#include <stdio.h>

#include "loading/load.h"
#include "module.h"
#include "runtime/chart.h"
#include "runtime/store.h"

typedef struct HostLoad {
    Loading loading;
    bool is_private;
    sfsm_chart *chart;
    bool needs_state;
} HostLoad;

static void set_error(sfsm_error *error, sfsm_status status, const char *message) {
    if (!error) return;
    error->status = status;
    snprintf(error->message, sizeof error->message, "%s", message);
}

/* Keeps each block's size before it, in room that leaves it aligned. */
static void *allocate_with_size(const sfsm_allocator *allocator, void *block, size_t new_size) {
    enum { WORDS = 2, ROOM = WORDS * sizeof(size_t) };
    size_t *start = block ? (size_t *)block - WORDS : NULL;
    if (!block && !new_size) return NULL;
    start = sfl_resize(allocator, start, start ? *start : 0, new_size ? ROOM + new_size : 0);
    if (!start || !new_size) return NULL;
    *start = ROOM + new_size;
    return start + WORDS;
}

/* Lua passes a type in place of a new block's old size. */
static void *allocate(void *allocator, void *block, size_t old_size, size_t new_size) {
    if (!SFL_KNOWS_BLOCK_SIZES) return allocate_with_size(allocator, block, new_size);
    return block || new_size ? sfl_resize(allocator, block, block ? old_size : 0, new_size) : NULL;
}

/* A private state outlives the description, so its allocator's record is kept apart. */
static lua_State *open_private_state(const sfsm_allocator *allocator) {
    if (!allocator->resize) return luaL_newstate();
    sfsm_allocator *copy = sfl_resize(allocator, NULL, 0, sizeof *copy);
    if (copy) *copy = *allocator;
    lua_State *L = copy ? sfl_new_state(allocate, copy) : NULL;
    if (copy && !L) sfl_resize(allocator, copy, sizeof *copy, 0);
    return L;
}

static void close_private_state(lua_State *L) {
    void *user;
    bool has_copy = lua_getallocf(L, &user) == allocate;
    lua_close(L);
    if (!has_copy) return;
    sfsm_allocator allocator = *(sfsm_allocator *)user;
    sfl_resize(&allocator, user, sizeof allocator, 0);
}

/* The state now lasts as long as the chart's store does, so the chart's userdata, which stays for the use of callbacks,
 * gives up its reference. Machines that the script made and dropped hold references too, and must go first. */
static void hand_over_state(lua_State *L, Chart *chart) {
    lua_pushvalue(L, -1);
    sfl_set_mapped(L, chart->runtime, REF_PINS, chart->chart);
    lua_gc(L, LUA_GCCOLLECT, 0);
    chart->counted = false;
    chart->code->private_state = L;
    chart->code->close_state = close_private_state;
}

static int load_protected(lua_State *L) {
    HostLoad *load = lua_touserdata(L, 1);
    if (load->is_private) {
        luaL_openlibs(L);
        sfsm_lua_open(L, &load->loading.desc.allocator);
    }
    Runtime *runtime = sfl_open_runtime(L);
    lua_pushnil(L);
    if (sfl_load_script(L, runtime, &load->loading) != LUA_OK) sfl_throw(L);
    Chart *chart = sfl_check_chart(L, lua_gettop(L));
    sfl_pin_chart(L, lua_gettop(L));
    if (load->is_private && chart->code) hand_over_state(L, chart);
    load->needs_state = !chart->counted && load->is_private;
    load->chart = load->needs_state ? chart->chart : sfsm_chart_keep(chart->chart);
    return 0;
}

static sfsm_status status_of(const HostLoad *load, const char *message) {
    if (load->loading.past_limit || strstr(message, "past the limit")) return SFSM_LIMIT;
    return strstr(message, "not enough memory") || strstr(message, "out of memory") ? SFSM_NO_MEMORY : SFSM_INVALID;
}

static sfsm_chart *load_for_host(Loading loading, const sfsm_load_desc *desc, sfsm_error *error) {
    HostLoad load = {.loading = loading, .is_private = !desc || !desc->lua};
    if (desc) load.loading.desc = *desc;
    lua_State *L = load.is_private ? open_private_state(&load.loading.desc.allocator) : desc->lua;
    if (!L || !lua_checkstack(L, 3)) {
        set_error(error, SFSM_NO_MEMORY, "out of memory");
        return NULL;
    }
    if (sfl_protect(L, load_protected, &load) == LUA_OK) {
        set_error(error, SFSM_OK, "");
    } else {
        set_error(error, status_of(&load, sfl_error_text(L)), sfl_error_text(L));
        lua_pop(L, 1);
    }
    if (load.is_private && !load.needs_state) close_private_state(L);
    return load.chart;
}

sfsm_chart *sfsm_load(const char *path, const sfsm_load_desc *desc, sfsm_error *error) {
    if (path) return load_for_host((Loading){.path = path}, desc, error);
    set_error(error, SFSM_INVALID, "sfsm_load needs a path");
    return NULL;
}

sfsm_chart *sfsm_load_string(const char *text, size_t length, const sfsm_load_desc *desc, sfsm_error *error) {
    if (text) return load_for_host((Loading){.text = text, .length = length}, desc, error);
    set_error(error, SFSM_INVALID, "sfsm_load_string needs a text");
    return NULL;
}

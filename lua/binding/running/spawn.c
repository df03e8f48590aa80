/* chart:new, chart:crowd and crowd:spawn. Lua's objects are made first, so that the core's never lack an owner. */
#include "spawn.h"

#include "../runtime/arguments.h"
#include "../runtime/faults.h"
#include "../runtime/handles.h"
#include "../runtime/members.h"
#include "../script/guard.h"
#include "ffi_methods.h"
#include "methods.h"
#include "observers.h"
#include "vars.h"

/* What the options of `new` or `spawn` ask for. */
typedef struct MachineOptions {
    sfsm_machine_desc desc;
    bool seeded; /* to the core, a seed of 0 means the default */
    FirstObservers observers;
} MachineOptions;

/* Returns whether there is one. */
static bool read_seed(lua_State *L, int options_at, uint64_t *seed) {
    int64_t whole = 0;
    bool is_given = sfl_push_option(L, options_at, "seed", LUA_TNUMBER);
    if (is_given && !sfl_to_whole(L, -1, &whole)) sfl_error(L, "the option 'seed' must be a whole number");
    lua_pop(L, 1);
    *seed = (uint64_t)whole;
    return is_given;
}

/* Leaves the context on top. C functions that the chart calls get it too, if it is a userdata. */
static MachineOptions read_options(lua_State *L, int options_at) {
    MachineOptions wanted = {.desc = {.unstarted = true}};
    if (!lua_istable(L, options_at)) {
        lua_newtable(L);
        return wanted;
    }
    wanted.seeded = read_seed(L, options_at, &wanted.desc.seed);
    if (sfl_push_option(L, options_at, "vars", LUA_TTABLE)) {
        wanted.desc.vars = sfl_push_variables(L, lua_gettop(L));
        if (!wanted.desc.vars) sfl_error(L, "%s", lua_tostring(L, -1));
    }
    if (!sfl_push_option(L, options_at, "context", LUA_TNONE)) lua_newtable(L);
    wanted.desc.context = lua_touserdata(L, -1);
    return wanted;
}

/* About what the core allocates for an empty crowd. */
enum { CROWD_BYTES = 32768 };

static void finish_making(lua_State *L, Owner *owner, sfsm_machine *machine, const MachineOptions *wanted,
                          const sfsm_error *error) {
    if (!machine) sfl_error(L, "%s", error->message);
    if (wanted->seeded && !wanted->desc.seed) sfsm_seed(machine, 0);
    if (sfl_add_first_observers(owner, machine, wanted->observers)) return;
    sfsm_free(machine);
    sfl_error(L, "out of memory");
}

sfsm_machine *sfl_make_machine(lua_State *L, int options_at, CoreCall *core_call) {
    Runtime *runtime = sfl_check_chart(L, 1)->runtime;
    sfl_install_ffi_methods(L, runtime);
    sfl_count_new_machine(L, runtime);
    sfsm_allocator allocator = sfl_allocator_for(L, sfl_check_chart(L, 1));
    Owner *owner = sfl_new_owner(L, 1, TAG_MACHINE);
    int box_at = lua_gettop(L);
    MachineOptions wanted = read_options(L, options_at);
    wanted.desc.allocator = allocator;
    sfl_new_machine_table(L, box_at);
    wanted.observers = sfl_read_observers(L, options_at);
    sfl_init_core_call(core_call, L, &owner->box, box_at, lua_gettop(L));
    sfsm_error error;
    sfsm_machine *machine = sfsm_new(sfl_check_chart(L, 1)->chart, &wanted.desc, &error);
    finish_making(L, owner, machine, &wanted, &error);
    sfl_attach_machine(owner, machine);
    if (sfl_push_option(L, options_at, "shared", LUA_TTABLE)) sfl_set_all_shared(L, box_at, lua_gettop(L));
    lua_settop(L, core_call->self_at);
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    return machine;
}

/* A member's message is its crowd's, and a lone machine is freed when it is collected. */
int sfl_deliver_machine(CoreCall *core_call, sfsm_status status) {
    Owner *owner = core_call->box->owner;
    /* What failed may have been another member, and this one's states are still owed their exits. */
    if (status < SFSM_OK && owner->crowd && core_call->box->machine) sfsm_close(core_call->box->machine);
    if (status < SFSM_OK && owner->crowd && core_call->box->machine) sfsm_free(core_call->box->machine);
    if (status == SFSM_QUEUED) owner->late_spawns = owner->crowd != NULL;
    sfl_finish(core_call, status);
    lua_settop(core_call->L, core_call->self_at);
    return 1;
}

/* SFSM_NONE if the option is not given. */
static sfsm_id read_initial(lua_State *L, const Chart *chart) {
    sfsm_id initial =
        sfl_push_option(L, 2, "initial", LUA_TSTRING) ? sfl_check_id(L, chart, SFSM_STATE, lua_gettop(L)) : SFSM_NONE;
    lua_pop(L, 1);
    return initial;
}

static sfsm_status start(sfsm_machine *machine, sfsm_id initial) {
    return initial ? sfsm_start_in(machine, initial) : sfsm_start(machine);
}

static void read_key_and_tier(lua_State *L, const Owner *owner, sfsm_machine_desc *desc) {
    bool has_key = sfl_push_option(L, 2, "key", LUA_TNUMBER);
    if (has_key != sfsm_crowd_is_keyed(owner->crowd))
        sfl_error(L, has_key ? "only a crowd that was made with 'keyed' takes a key"
                             : "a member of a keyed crowd needs the option 'key'");
    if (has_key) desc->key = sfl_check_key(L, lua_gettop(L));
    if (sfl_push_option(L, 2, "tier", LUA_TNUMBER)) desc->tier = sfl_check_tier(L, lua_gettop(L));
    lua_pop(L, 2);
}

int sfl_chart_new(lua_State *L) {
    static const char *const options[] = {"context", "vars", "shared", "seed", "watch", "observe", "initial", NULL};
    CoreCall core_call;
    sfl_check_chart(L, 1);
    sfl_check_options(L, 2, options);
    sfsm_id initial = read_initial(L, sfl_check_chart(L, 1));
    sfsm_machine *machine = sfl_make_machine(L, 2, &core_call);
    sfl_enter(&core_call);
    return sfl_deliver_machine(&core_call, start(machine, initial));
}

int sfl_crowd_spawn(lua_State *L) {
    static const char *const options[] = {"context", "vars", "seed", "watch", "observe",
                                          "initial", "key",  "tier", NULL};
    CoreCall crowd, core_call;
    sfl_begin_crowd_call(L, &crowd, 2);
    sfl_check_options(L, 2, options);
    MachineOptions wanted = read_options(L, 2);
    Box *box = sfl_new_member(&crowd);
    wanted.observers = sfl_read_observers(L, 2);
    sfl_init_core_call(&core_call, L, box, lua_gettop(L) - 1, lua_gettop(L));
    luaL_checkstack(L, LUA_MINSTACK, NULL);
    if (!box->owner->alive) sfl_error(L, "the crowd is closed");
    read_key_and_tier(L, box->owner, &wanted.desc);
    sfsm_id initial = read_initial(L, box->owner->chart);
    sfsm_error error;
    sfsm_machine *machine = sfsm_spawn(box->owner->crowd, &wanted.desc, &error);
    finish_making(L, box->owner, machine, &wanted, &error);
    sfl_enter(&core_call);
    if (sfl_register_member(&core_call, machine)) return sfl_deliver_machine(&core_call, start(machine, initial));
    sfsm_free(machine);
    sfl_leave(&core_call);
    sfl_throw(L);
}

int sfl_chart_crowd(lua_State *L) {
    static const char *const options[] = {"shared", "kernel", "keyed", "seed", NULL};
    sfl_hasten_collector(L, CROWD_BYTES);
    sfl_install_ffi_methods(L, sfl_check_chart(L, 1)->runtime);
    sfl_check_options(L, 2, options);
    sfsm_crowd_desc desc = {.allocator = sfl_allocator_for(L, lua_touserdata(L, 1))};
    if (sfl_push_option(L, 2, "kernel", LUA_TSTRING)) desc.kernel = lua_tostring(L, -1);
    desc.keyed = sfl_push_option(L, 2, "keyed", LUA_TBOOLEAN) && lua_toboolean(L, -1);
    read_seed(L, 2, &desc.seed);
    Owner *owner = sfl_new_owner(L, 1, TAG_CROWD);
    int box_at = lua_gettop(L);
    sfsm_error error;
    sfsm_crowd *crowd = sfsm_crowd_new(sfl_check_chart(L, 1)->chart, &desc, &error);
    if (!crowd) sfl_error(L, "%s", error.message);
    sfl_attach_crowd(owner, crowd);
    if (sfl_push_option(L, 2, "shared", LUA_TTABLE)) sfl_set_all_shared(L, box_at, lua_gettop(L));
    lua_settop(L, box_at);
    return 1;
}

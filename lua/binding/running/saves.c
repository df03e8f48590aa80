/* Saves, snapshots and reloading, for machines and crowds alike. */
#include "saves.h"

#include <stdio.h>

#include "../runtime/arguments.h"
#include "../runtime/closed_members.h"
#include "../runtime/faults.h"
#include "../runtime/handles.h"
#include "../runtime/members.h"
#include "../runtime/values.h"
#include "../script/guard.h"
#include "methods.h"
#include "spawn.h"

/* Starts a core call for the machine or crowd at 1. */
typedef void (*Opener)(lua_State *L, CoreCall *core_call, int count);

static void open_machine(lua_State *L, CoreCall *core_call, int count) { sfl_begin_machine_call(L, core_call, count); }
static void open_crowd(lua_State *L, CoreCall *core_call, int count) { sfl_begin_crowd_call(L, core_call, count); }

static sfsm_status refuse(sfsm_error *error, sfsm_status status, const char *function, const char *reason) {
    if (!error) return status;
    error->status = status;
    snprintf(error->message, sizeof error->message, "'%s' failed: %s", function, reason);
    return status;
}

static int call_with_one(lua_State *L, void *unused) {
    (void)unused;
    lua_call(L, 1, 1);
    return 1;
}

/* Calls the function on top with a value, and keeps the result. If that is nil, `edits` keeps the argument instead. */
static sfsm_status transform(CoreCall *core_call, const char *name, bool edits, sfsm_value value, sfsm_value *out,
                             sfsm_error *error) {
    lua_State *L = core_call->L;
    if (!sfl_try_push(core_call, value, PUSH_COPY)) return refuse(error, SFSM_NO_MEMORY, name, sfl_error_text(L));
    lua_pushvalue(L, -2);
    lua_pushvalue(L, -2);
    int status = sfl_try(L, core_call->runtime, call_with_one, NULL, 2, 1);
    if (status != LUA_OK)
        return refuse(error, status == LUA_ERRMEM ? SFSM_NO_MEMORY : SFSM_INVALID, name, sfl_error_text(L));
    if (edits && lua_isnil(L, -1)) lua_pop(L, 1);
    if (edits && !lua_istable(L, -1)) return refuse(error, SFSM_INVALID, name, "it must return a table, or nothing");
    *out = sfl_lend(core_call, lua_gettop(L));
    sfsm_status kept = sfsm_keep(&core_call->runtime->allocator, out);
    return kept == SFSM_OK ? kept
                           : refuse(error, kept, name, kept == SFSM_LIMIT ? "a text is too long" : "out of memory");
}

sfsm_status sfl_migrate(void *user, sfsm_value *save, sfsm_error *error) {
    const Store *code = user;
    Visit visit;
    if (!sfl_visit(&visit, code->host.runtime, NULL))
        return refuse(error, SFSM_INVALID, "migrate", "the chart's Lua state cannot be reached");
    sfl_push_callback(visit.core_call, code->migrate);
    sfsm_value migrated;
    sfsm_status status = transform(visit.core_call, "migrate", true, *save, &migrated, error);
    if (status == SFSM_OK) {
        sfsm_release(*save);
        *save = migrated;
    }
    sfl_end_visit(&visit);
    return status;
}

typedef struct Codec {
    sfsm_codec functions;
    CoreCall *core_call;
    const char *name;
    int at;
} Codec;

static sfsm_status run_codec(void *user, sfsm_value value, sfsm_value *out, sfsm_error *error) {
    const Codec *codec = user;
    lua_State *L = codec->core_call->L;
    int top = lua_gettop(L);
    if (!lua_checkstack(L, LUA_MINSTACK)) return refuse(error, SFSM_NO_MEMORY, codec->name, "out of memory");
    lua_pushvalue(L, codec->at);
    sfsm_status status = transform(codec->core_call, codec->name, false, value, out, error);
    lua_settop(L, top);
    return status;
}

/* Saving only encodes and restoring only decodes, so one function serves as both. NULL if the option is absent. */
static const sfsm_codec *read_codec(CoreCall *core_call, int options_at, const char *name, Codec *codec) {
    if (!sfl_push_option(core_call->L, options_at, name, LUA_TFUNCTION)) return NULL;
    *codec = (Codec){{run_codec, run_codec, codec}, core_call, name, lua_gettop(core_call->L)};
    return &codec->functions;
}

/* One table of options may serve for both saving and restoring. */
static const char *const save_options[] = {"bytes", "encode", "decode", NULL};

static int push_bytes(lua_State *L, void *data) {
    const sfsm_buffer *buffer = data;
    lua_pushlstring(L, buffer->bytes, buffer->size);
    return 1;
}

static int save_bytes(CoreCall *core_call, const sfsm_codec *codec) {
    sfsm_machine *machine = core_call->box->machine;
    sfsm_buffer buffer;
    sfl_enter(core_call);
    sfsm_status status = machine ? sfsm_save_bytes(machine, codec, &buffer)
                                 : sfsm_crowd_save_bytes(core_call->box->owner->crowd, codec, &buffer);
    bool pushed = status != SFSM_OK || sfl_try(core_call->L, core_call->runtime, push_bytes, &buffer, 0, 1) == LUA_OK;
    sfsm_buffer_free(&buffer);
    int top = lua_gettop(core_call->L);
    sfl_finish(core_call, status);
    lua_settop(core_call->L, top);
    if (!pushed) sfl_throw(core_call->L);
    return 1;
}

static int save(lua_State *L, Opener open) {
    CoreCall core_call;
    Codec room;
    sfl_check_options(L, 2, save_options);
    open(L, &core_call, 2);
    const sfsm_codec *codec = read_codec(&core_call, 2, "encode", &room);
    if (sfl_push_option(L, 2, "bytes", LUA_TBOOLEAN) && lua_toboolean(L, -1)) return save_bytes(&core_call, codec);
    sfsm_machine *machine = core_call.box->machine;
    sfsm_value tree = sfsm_nil();
    sfl_enter(&core_call);
    sfl_finish(&core_call,
               machine ? sfsm_save(machine, codec, &tree) : sfsm_crowd_save(core_call.box->owner->crowd, codec, &tree));
    sfl_push_and_release_as(&core_call, tree, PUSH_UNSHARED);
    return 1;
}

static int checksum(lua_State *L, Opener open) {
    CoreCall core_call;
    open(L, &core_call, 1);
    sfsm_machine *machine = core_call.box->machine;
    uint64_t sum;
    sfl_enter(&core_call);
    sfl_finish(&core_call,
               machine ? sfsm_checksum(machine, &sum) : sfsm_crowd_checksum(core_call.box->owner->crowd, &sum));
    sfl_push_whole(L, (int64_t)sum);
    return 1;
}

/* The core may share the snapshot's values and not copy them, so their store must last as long as the receiver. */
static void hold_on_to_source(CoreCall *core_call) {
    lua_State *L = core_call->L;
    sfl_push_user_table(L, 2);
    lua_rawgeti(L, -1, ANCHOR_BOX);
    const Owner *source = lua_touserdata(L, -1);
    if (source != core_call->box->owner && source->store) sfl_set_anchored(L, core_call->box_at, ANCHOR_SOURCE);
}

/* Enters the core call, and restores the save or snapshot at 2. */
static sfsm_status restore_in(CoreCall *core_call, int options_at) {
    lua_State *L = core_call->L;
    Codec room;
    const sfsm_codec *codec = read_codec(core_call, options_at, "decode", &room);
    const Snapshot *snapshot = sfl_to_object(L, 2, TAG_SNAPSHOT);
    if (snapshot && !snapshot->snapshot) sfl_error(L, "the snapshot is empty");
    if (snapshot)
        hold_on_to_source(core_call);
    else if (!lua_istable(L, 2) && lua_type(L, 2) != LUA_TSTRING)
        sfl_wrong_type(L, 2, "a save", "a table, a string or a snapshot");
    sfsm_machine *machine = core_call->box->machine;
    sfsm_crowd *crowd = core_call->box->owner->crowd;
    sfl_enter(core_call);
    if (snapshot)
        return machine ? sfsm_rewind(machine, snapshot->snapshot) : sfsm_crowd_rewind(crowd, snapshot->snapshot);
    size_t size;
    const char *bytes = lua_tolstring(L, 2, &size);
    if (bytes)
        return machine ? sfsm_restore_bytes(machine, bytes, size, codec)
                       : sfsm_crowd_restore_bytes(crowd, bytes, size, codec);
    sfsm_value tree = sfl_lend(core_call, 2);
    return machine ? sfsm_restore(machine, tree, codec) : sfsm_crowd_restore(crowd, tree, codec);
}

static void follow_turnover(CoreCall *core_call) {
    const Owner *owner = core_call->box->owner;
    if (!owner->alive || owner->borrowed || !sfsm_crowd_turnover(owner->crowd)) return;
    sfl_free_closed_members(core_call);
    sfl_give_back_tables(core_call, 2);
}

/* Pushes what the restore could not keep, if there is anything, and returns how many values that is. */
static int push_moves(CoreCall *core_call) {
    const Owner *owner = core_call->box->owner;
    sfsm_value moves = !owner->alive             ? sfsm_nil()
                       : core_call->box->machine ? sfsm_moves(core_call->box->machine)
                                                 : sfsm_crowd_moves(owner->crowd);
    if (moves.type == SFSM_NIL || sfsm_keep(NULL, &moves) != SFSM_OK) return 0;
    sfl_push_and_release(core_call, moves);
    return 1;
}

static int crowd_newcomers(lua_State *L) {
    CoreCall core_call;
    sfl_begin_crowd_call(L, &core_call, 1);
    const Owner *owner = core_call.box->owner;
    sfsm_cursor cursor = {0};
    int count = 0;
    lua_newtable(L);
    for (sfsm_machine *member; owner->alive && (member = sfsm_crowd_next(owner->crowd, SFSM_NONE, &cursor));) {
        if (!sfsm_is_newcomer(member)) continue;
        sfl_push_member(&core_call, member);
        lua_rawseti(L, -2, ++count);
    }
    return 1;
}

/* In `m:restore(json.decode(text))`, dkjson adds the position at which the text ended. */
static void check_restore_options(lua_State *L, const char *const *options) {
    if (lua_type(L, 3) == LUA_TNUMBER) lua_settop(L, 2);
    sfl_check_options(L, 3, options);
}

static int restore(lua_State *L, Opener open) {
    CoreCall core_call;
    check_restore_options(L, save_options);
    open(L, &core_call, 3);
    sfsm_status status = restore_in(&core_call, 3);
    sfl_finish(&core_call, status);
    if (open == open_crowd) follow_turnover(&core_call);
    return status == SFSM_OK ? push_moves(&core_call) : 0;
}

int sfl_chart_restore(lua_State *L) {
    static const char *const options[] = {"context", "watch", "observe", "bytes", "encode", "decode", NULL};
    CoreCall core_call;
    sfl_check_chart(L, 1);
    check_restore_options(L, options);
    sfl_make_machine(L, 3, &core_call);
    sfl_deliver_machine(&core_call, restore_in(&core_call, 3));
    core_call.tools_at = 0;
    return 1 + push_moves(&core_call);
}

/* The collector cannot see a snapshot's size, so one taken in every frame would pile up. */
static void account_for_snapshot(const CoreCall *core_call) {
    const Owner *owner = core_call->box->owner;
    size_t machines = core_call->box->machine ? 1 : sfsm_crowd_count(owner->crowd, SFSM_NONE);
    const sfsm_chart *chart = owner->crowd ? sfsm_crowd_chart(owner->crowd) : sfsm_chart_of(core_call->box->machine);
    size_t bytes = machines * (sfsm_count(chart, SFSM_VAR) + 8) * sizeof(double);
    sfl_charge(core_call->L, core_call->runtime, bytes);
    sfl_hasten_collector(core_call->L, bytes);
}

static int take_snapshot(lua_State *L, Opener open) {
    CoreCall core_call;
    open(L, &core_call, 2);
    if (lua_isnil(L, 2)) {
        account_for_snapshot(&core_call);
        sfl_new_object(L, core_call.runtime, sizeof(Snapshot), TAG_SNAPSHOT, META_SNAPSHOT);
        lua_replace(L, 2);
        lua_settop(L, 2);
        open(L, &core_call, 2); /* finalisers may have run */
    }
    Snapshot *snapshot = sfl_to_object(L, 2, TAG_SNAPSHOT);
    if (!snapshot) sfl_wrong_type(L, 2, "the snapshot to use again", "a snapshot");
    if (open == open_crowd) {
        sfl_note_snapshot(&core_call, 2);
        lua_settop(L, 2);
        open(L, &core_call, 2); /* likewise */
    }
    if (snapshot->collected) sfl_error(L, "the snapshot has been collected");
    sfl_push_user_table(L, core_call.box_at);
    sfl_set_user_table(L, 2);
    sfsm_machine *machine = core_call.box->machine;
    sfl_enter(&core_call);
    sfl_finish(&core_call, machine ? sfsm_take_snapshot(machine, &snapshot->snapshot)
                                   : sfsm_crowd_take_snapshot(core_call.box->owner->crowd, &snapshot->snapshot));
    lua_settop(L, 2);
    return 1;
}

static int snapshot_gc(lua_State *L) {
    Snapshot *snapshot = sfl_to_object(L, 1, TAG_SNAPSHOT);
    if (!snapshot) return 0;
    snapshot->collected = true;
    sfsm_snapshot_free(snapshot->snapshot);
    snapshot->snapshot = NULL;
    return 0;
}

/* Callbacks of both charts run meanwhile, so the owner checks its chart at each call. The old chart stays on the stack.
 */
static int reload(lua_State *L, Opener open) {
    CoreCall core_call;
    open(L, &core_call, 2);
    sfsm_chart *chart = sfl_check_chart(L, 2)->chart;
    Owner *owner = core_call.box->owner;
    sfsm_machine *machine = core_call.box->machine;
    if (owner->exposed) sfl_pin_chart(L, 2);
    lua_pushvalue(L, 2);
    sfl_set_mapped(L, core_call.runtime, REF_WEAK, chart);
    sfl_push_anchored(L, core_call.box_at, ANCHOR_CHART);
    sfsm_value moves = sfsm_nil();
    bool was_ready = owner->ready;
    owner->ready = false;
    sfl_enter(&core_call);
    sfsm_status status = machine ? sfsm_reload(machine, chart, &moves) : sfsm_crowd_reload(owner->crowd, chart, &moves);
    if (status < SFSM_OK) sfsm_release(moves);
    sfl_leave(&core_call);
    if (owner->alive) sfl_check_owner(L, &owner->box, core_call.box_at);
    owner->ready = was_ready && owner->alive;
    if (status < SFSM_OK) sfl_raise(&core_call, status);
    sfl_push_and_release(&core_call, moves);
    return 1;
}

static int machine_save(lua_State *L) { return save(L, open_machine); }
static int machine_restore(lua_State *L) { return restore(L, open_machine); }
static int machine_snapshot(lua_State *L) { return take_snapshot(L, open_machine); }
static int machine_reload(lua_State *L) { return reload(L, open_machine); }
static int machine_checksum(lua_State *L) { return checksum(L, open_machine); }
static int crowd_checksum(lua_State *L) { return checksum(L, open_crowd); }
static int crowd_save(lua_State *L) { return save(L, open_crowd); }
static int crowd_restore(lua_State *L) { return restore(L, open_crowd); }
static int crowd_snapshot(lua_State *L) { return take_snapshot(L, open_crowd); }
static int crowd_reload(lua_State *L) { return reload(L, open_crowd); }

const luaL_Reg sfl_machine_saves[] = {{"save", machine_save},         {"restore", machine_restore},
                                      {"snapshot", machine_snapshot}, {"reload", machine_reload},
                                      {"checksum", machine_checksum}, {NULL, NULL}};
const luaL_Reg sfl_crowd_saves[] = {{"save", crowd_save},
                                    {"restore", crowd_restore},
                                    {"snapshot", crowd_snapshot},
                                    {"reload", crowd_reload},
                                    {"checksum", crowd_checksum},
                                    {"newcomers", crowd_newcomers},
                                    {NULL, NULL}};
const luaL_Reg sfl_snapshot_metamethods[] = {{"__gc", snapshot_gc}, {NULL, NULL}};

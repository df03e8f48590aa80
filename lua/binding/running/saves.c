/* Saves, snapshots and reloading, for machines and crowds alike. */
#include "saves.h"

#include <stdio.h>

#include "../runtime/arguments.h"
#include "../runtime/faults.h"
#include "../runtime/graves.h"
#include "../runtime/handles.h"
#include "../runtime/members.h"
#include "../runtime/values.h"
#include "../script/guard.h"
#include "methods.h"
#include "spawn.h"

/* Starts a frame for the machine or crowd at 1. */
typedef void (*Opener)(lua_State *L, Frame *frame, int count);

static void open_machine(lua_State *L, Frame *frame, int count) { sfl_machine_frame(L, frame, count); }
static void open_crowd(lua_State *L, Frame *frame, int count) { sfl_crowd_frame(L, frame, count); }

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
static sfsm_status transform(Frame *frame, const char *name, bool edits, sfsm_value value, sfsm_value *out,
                             sfsm_error *error) {
    lua_State *L = frame->L;
    if (!sfl_try_push(frame, value, PUSH_COPY)) return refuse(error, SFSM_NO_MEMORY, name, sfl_error_text(L));
    lua_pushvalue(L, -2);
    lua_pushvalue(L, -2);
    int status = sfl_try(L, frame->runtime, call_with_one, NULL, 2, 1);
    if (status != LUA_OK)
        return refuse(error, status == LUA_ERRMEM ? SFSM_NO_MEMORY : SFSM_INVALID, name, sfl_error_text(L));
    if (edits && lua_isnil(L, -1)) lua_pop(L, 1);
    if (edits && !lua_istable(L, -1)) return refuse(error, SFSM_INVALID, name, "it must return a table, or nothing");
    *out = sfl_lend(frame, lua_gettop(L));
    sfsm_status kept = sfsm_keep(&frame->runtime->allocator, out);
    return kept == SFSM_OK ? kept
                           : refuse(error, kept, name, kept == SFSM_LIMIT ? "a text is too long" : "out of memory");
}

sfsm_status sfl_migrate(void *user, sfsm_value *save, sfsm_error *error) {
    const Store *code = user;
    Visit visit;
    if (!sfl_visit(&visit, code->host.runtime, NULL))
        return refuse(error, SFSM_INVALID, "migrate", "the chart's Lua state cannot be reached");
    sfl_push_callback(visit.frame, code->migrate);
    sfsm_value migrated;
    sfsm_status status = transform(visit.frame, "migrate", true, *save, &migrated, error);
    if (status == SFSM_OK) {
        sfsm_release(*save);
        *save = migrated;
    }
    sfl_end_visit(&visit);
    return status;
}

typedef struct Codec {
    sfsm_codec functions;
    Frame *frame;
    const char *name;
    int at;
} Codec;

static sfsm_status run_codec(void *user, sfsm_value value, sfsm_value *out, sfsm_error *error) {
    const Codec *codec = user;
    lua_State *L = codec->frame->L;
    int top = lua_gettop(L);
    if (!lua_checkstack(L, LUA_MINSTACK)) return refuse(error, SFSM_NO_MEMORY, codec->name, "out of memory");
    lua_pushvalue(L, codec->at);
    sfsm_status status = transform(codec->frame, codec->name, false, value, out, error);
    lua_settop(L, top);
    return status;
}

/* Saving only encodes and restoring only decodes, so one function serves as both. NULL if the option is absent. */
static const sfsm_codec *read_codec(Frame *frame, int options_at, const char *name, Codec *codec) {
    if (!sfl_push_option(frame->L, options_at, name, LUA_TFUNCTION)) return NULL;
    *codec = (Codec){{run_codec, run_codec, codec}, frame, name, lua_gettop(frame->L)};
    return &codec->functions;
}

/* One table of options may serve for both saving and restoring. */
static const char *const save_options[] = {"bytes", "encode", "decode", NULL};

static int push_bytes(lua_State *L, void *data) {
    const sfsm_buffer *buffer = data;
    lua_pushlstring(L, buffer->bytes, buffer->size);
    return 1;
}

static int save_bytes(Frame *frame, const sfsm_codec *codec) {
    sfsm_machine *machine = frame->box->machine;
    sfsm_buffer buffer;
    sfl_enter(frame);
    sfsm_status status = machine ? sfsm_save_bytes(machine, codec, &buffer)
                                 : sfsm_crowd_save_bytes(frame->box->owner->crowd, codec, &buffer);
    bool pushed = status != SFSM_OK || sfl_try(frame->L, frame->runtime, push_bytes, &buffer, 0, 1) == LUA_OK;
    sfsm_buffer_free(&buffer);
    int top = lua_gettop(frame->L);
    sfl_finish(frame, status);
    lua_settop(frame->L, top);
    if (!pushed) sfl_throw(frame->L);
    return 1;
}

static int save(lua_State *L, Opener open) {
    Frame frame;
    Codec room;
    sfl_check_options(L, 2, save_options);
    open(L, &frame, 2);
    const sfsm_codec *codec = read_codec(&frame, 2, "encode", &room);
    if (sfl_push_option(L, 2, "bytes", LUA_TBOOLEAN) && lua_toboolean(L, -1)) return save_bytes(&frame, codec);
    sfsm_machine *machine = frame.box->machine;
    sfsm_value tree = sfsm_nil();
    sfl_enter(&frame);
    sfl_finish(&frame,
               machine ? sfsm_save(machine, codec, &tree) : sfsm_crowd_save(frame.box->owner->crowd, codec, &tree));
    sfl_push_and_release_as(&frame, tree, PUSH_UNSHARED);
    return 1;
}

static int checksum(lua_State *L, Opener open) {
    Frame frame;
    open(L, &frame, 1);
    sfsm_machine *machine = frame.box->machine;
    uint64_t sum;
    sfl_enter(&frame);
    sfl_finish(&frame, machine ? sfsm_checksum(machine, &sum) : sfsm_crowd_checksum(frame.box->owner->crowd, &sum));
    sfl_push_whole(L, (int64_t)sum);
    return 1;
}

/* The core may share the snapshot's values and not copy them, so their store must last as long as the receiver. */
static void hold_on_to_source(Frame *frame) {
    lua_State *L = frame->L;
    sfl_push_user_table(L, 2);
    lua_rawgeti(L, -1, HOME_BOX);
    const Owner *source = lua_touserdata(L, -1);
    if (source != frame->box->owner && source->store) sfl_set_home_slot(L, frame->box_at, HOME_SOURCE);
}

/* Enters the frame, and restores the save or snapshot at 2. */
static sfsm_status restore_in(Frame *frame, int options_at) {
    lua_State *L = frame->L;
    Codec room;
    const sfsm_codec *codec = read_codec(frame, options_at, "decode", &room);
    const Snapshot *snapshot = sfl_to_object(L, 2, TAG_SNAPSHOT);
    if (snapshot && !snapshot->snapshot) sfl_error(L, "the snapshot is empty");
    if (snapshot)
        hold_on_to_source(frame);
    else if (!lua_istable(L, 2) && lua_type(L, 2) != LUA_TSTRING)
        sfl_wrong_type(L, 2, "a save", "a table, a string or a snapshot");
    sfsm_machine *machine = frame->box->machine;
    sfsm_crowd *crowd = frame->box->owner->crowd;
    sfl_enter(frame);
    if (snapshot)
        return machine ? sfsm_rewind(machine, snapshot->snapshot) : sfsm_crowd_rewind(crowd, snapshot->snapshot);
    size_t size;
    const char *bytes = lua_tolstring(L, 2, &size);
    if (bytes)
        return machine ? sfsm_restore_bytes(machine, bytes, size, codec)
                       : sfsm_crowd_restore_bytes(crowd, bytes, size, codec);
    sfsm_value tree = sfl_lend(frame, 2);
    return machine ? sfsm_restore(machine, tree, codec) : sfsm_crowd_restore(crowd, tree, codec);
}

static void follow_turnover(Frame *frame) {
    const Owner *owner = frame->box->owner;
    if (!owner->alive || owner->borrowed || !sfsm_crowd_turnover(owner->crowd)) return;
    sfl_free_closed_members(frame);
    sfl_revive_members(frame, 2);
}

/* Pushes what the restore could not keep, if there is anything, and returns how many values that is. */
static int push_moves(Frame *frame) {
    const Owner *owner = frame->box->owner;
    sfsm_value moves = !owner->alive         ? sfsm_nil()
                       : frame->box->machine ? sfsm_moves(frame->box->machine)
                                             : sfsm_crowd_moves(owner->crowd);
    if (moves.type == SFSM_NIL || sfsm_keep(NULL, &moves) != SFSM_OK) return 0;
    sfl_push_and_release(frame, moves);
    return 1;
}

static int crowd_newcomers(lua_State *L) {
    Frame frame;
    sfl_crowd_frame(L, &frame, 1);
    const Owner *owner = frame.box->owner;
    sfsm_cursor cursor = {0};
    int count = 0;
    lua_newtable(L);
    for (sfsm_machine *member; owner->alive && (member = sfsm_crowd_next(owner->crowd, SFSM_NONE, &cursor));) {
        if (!sfsm_is_newcomer(member)) continue;
        sfl_push_member(&frame, member);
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
    Frame frame;
    check_restore_options(L, save_options);
    open(L, &frame, 3);
    sfsm_status status = restore_in(&frame, 3);
    sfl_finish(&frame, status);
    if (open == open_crowd) follow_turnover(&frame);
    return status == SFSM_OK ? push_moves(&frame) : 0;
}

int sfl_chart_restore(lua_State *L) {
    static const char *const options[] = {"context", "watch", "observe", "bytes", "encode", "decode", NULL};
    Frame frame;
    sfl_check_chart(L, 1);
    check_restore_options(L, options);
    sfl_make_machine(L, 3, &frame);
    sfl_deliver_machine(&frame, restore_in(&frame, 3));
    frame.tools_at = 0;
    return 1 + push_moves(&frame);
}

/* The collector cannot see a snapshot's size, so one taken in every frame would pile up. */
static void account_for_snapshot(const Frame *frame) {
    const Owner *owner = frame->box->owner;
    size_t machines = frame->box->machine ? 1 : sfsm_crowd_count(owner->crowd, SFSM_NONE);
    const sfsm_chart *chart = owner->crowd ? sfsm_crowd_chart(owner->crowd) : sfsm_chart_of(frame->box->machine);
    size_t bytes = machines * (sfsm_count(chart, SFSM_VAR) + 8) * sizeof(double);
    sfl_charge(frame->L, frame->runtime, bytes);
    sfl_hasten_collector(frame->L, bytes);
}

static int take_snapshot(lua_State *L, Opener open) {
    Frame frame;
    open(L, &frame, 2);
    if (lua_isnil(L, 2)) {
        account_for_snapshot(&frame);
        sfl_new_object(L, frame.runtime, sizeof(Snapshot), TAG_SNAPSHOT, META_SNAPSHOT);
        lua_replace(L, 2);
        lua_settop(L, 2);
        open(L, &frame, 2); /* finalisers may have run */
    }
    Snapshot *snapshot = sfl_to_object(L, 2, TAG_SNAPSHOT);
    if (!snapshot) sfl_wrong_type(L, 2, "the snapshot to use again", "a snapshot");
    if (open == open_crowd) {
        sfl_open_graveyard(&frame, 2);
        lua_settop(L, 2);
        open(L, &frame, 2); /* likewise */
    }
    if (snapshot->collected) sfl_error(L, "the snapshot has been collected");
    sfl_push_user_table(L, frame.box_at);
    sfl_set_user_table(L, 2);
    sfsm_machine *machine = frame.box->machine;
    sfl_enter(&frame);
    sfl_finish(&frame, machine ? sfsm_take_snapshot(machine, &snapshot->snapshot)
                               : sfsm_crowd_take_snapshot(frame.box->owner->crowd, &snapshot->snapshot));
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
    Frame frame;
    open(L, &frame, 2);
    sfsm_chart *chart = sfl_check_chart(L, 2)->chart;
    Owner *owner = frame.box->owner;
    sfsm_machine *machine = frame.box->machine;
    if (owner->exposed) sfl_pin_chart(L, 2);
    lua_pushvalue(L, 2);
    sfl_set_mapped(L, frame.runtime, REF_WEAK, chart);
    sfl_push_home_slot(L, frame.box_at, HOME_CHART);
    sfsm_value moves = sfsm_nil();
    bool was_ready = owner->ready;
    owner->ready = false;
    sfl_enter(&frame);
    sfsm_status status = machine ? sfsm_reload(machine, chart, &moves) : sfsm_crowd_reload(owner->crowd, chart, &moves);
    if (status < SFSM_OK) sfsm_release(moves);
    sfl_leave(&frame);
    if (owner->alive) sfl_check_owner(L, &owner->box, frame.box_at);
    owner->ready = was_ready && owner->alive;
    if (status < SFSM_OK) sfl_raise(&frame, status);
    sfl_push_and_release(&frame, moves);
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

/* Ties Lua objects to machines and crowds, whichever side made them, and unties them. */
#include "handles.h"

#include "arguments.h"
#include "members.h"
#include "store.h"

void sfl_not_a_machine(lua_State *L) { sfl_wrong_self(L, "machine", "m"); }

/* Pops a chart into the anchor table of the box at `box_at`. */
static void set_chart(lua_State *L, Owner *owner, int box_at) {
    if (owner->exposed) sfl_pin_chart(L, -1);
    owner->chart = lua_touserdata(L, -1);
    sfl_push_user_table(L, box_at);
    sfl_push_user_table(L, -2);
    lua_rawgeti(L, -1, CHART_CODE);
    lua_rawseti(L, -3, ANCHOR_CODE);
    lua_rawseti(L, -2, ANCHOR_NAMES);
    lua_insert(L, -2);
    lua_rawseti(L, -2, ANCHOR_CHART);
    lua_pop(L, 1);
}

static void check_alive(lua_State *L, const Box *box) {
    bool is_machine = box->tag == &sfl_tags[TAG_MACHINE];
    if (!box->owner || !box->owner->alive || (is_machine && !box->machine))
        sfl_error(L, "the %s is closed", box->tag == &sfl_tags[TAG_CROWD] ? "crowd" : "machine");
}

void sfl_check_owner(lua_State *L, Box *box, int box_at) {
    check_alive(L, box);
    Owner *owner = box->owner;
    sfsm_chart *chart = owner->crowd ? sfsm_crowd_chart(owner->crowd) : sfsm_chart_of(owner->box.machine);
    if (chart == owner->chart->chart) return;
    sfl_push_chart(L, owner->runtime, chart);
    set_chart(L, owner, box_at);
    check_alive(L, box); /* a finaliser may have run */
}

sfsm_machine *sfl_begin_machine_call(lua_State *L, CoreCall *core_call, int count) {
    if (lua_gettop(L) < count) lua_settop(L, count);
    sfsm_machine *machine = sfl_begin_request(L, core_call, count);
    if (sfsm_closed(machine)) sfl_error(L, "the machine is closed");
    return machine;
}

sfsm_crowd *sfl_begin_crowd_call(lua_State *L, CoreCall *core_call, int count) {
    Owner *owner = sfl_to_object(L, 1, TAG_CROWD);
    if (!owner) sfl_wrong_self(L, "crowd", "crowd");
    sfl_limit_arguments(L, count);
    if (!owner->ready) sfl_check_owner(L, &owner->box, 1);
    if (owner->closed) sfl_error(L, "the crowd is closed");
    sfl_init_core_call(core_call, L, &owner->box, 1, 0);
    return owner->crowd;
}

Box *sfl_to_machine_box(lua_State *L, int at) {
    if (!lua_istable(L, at)) return NULL;
    lua_rawgeti(L, at, MACHINE_BOX);
    Box *box = sfl_to_object(L, -1, TAG_MACHINE);
    lua_pop(L, 1);
    return box;
}

static void push_shared_view(lua_State *L, Owner *owner, int box_at) {
    Box *view = sfl_new_object(L, owner->runtime, sizeof *view, TAG_SHARED, META_SHARED);
    view->owner = owner;
    sfl_push_user_table(L, box_at);
    sfl_set_user_table(L, -2);
}

Owner *sfl_new_owner(lua_State *L, int chart_at, Tag tag) {
    const Chart *chart = lua_touserdata(L, chart_at);
    bool is_crowd = tag == TAG_CROWD;
    size_t size = sizeof(Owner) + (SFL_IS_LUAJIT && !is_crowd ? sizeof(sfsm_frame) : 0);
    Owner *owner = sfl_new_object(L, chart->runtime, size, tag, is_crowd ? META_CROWD : META_LONE_BOX);
    int box_at = lua_gettop(L);
    sfl_init_owner(L, chart->runtime, owner, is_crowd ? CROWD_ANCHOR_COUNT : LONE_ANCHOR_COUNT);
    lua_pushvalue(L, chart_at);
    set_chart(L, owner, box_at);
    sfl_push_ref(L, chart->runtime, REF_OWNERS);
    sfl_push_whole(L, (int64_t)++chart->runtime->owners_made);
    lua_pushvalue(L, box_at);
    lua_rawset(L, -3);
    lua_pop(L, 1);
    owner->could_yield = true;
    if (!is_crowd) return owner;
    lua_pushvalue(L, box_at);
    sfl_set_mapped(L, chart->runtime, REF_WEAK, owner);
    lua_newtable(L);
    sfl_set_anchored(L, box_at, ANCHOR_SELF);
    lua_newtable(L);
    sfl_set_anchored(L, box_at, ANCHOR_BOXES);
    push_shared_view(L, owner, box_at);
    sfl_set_anchored(L, box_at, ANCHOR_SHARED);
    return owner;
}

void sfl_new_machine_table(lua_State *L, int box_at) {
    const Box *box = lua_touserdata(L, box_at);
    Owner *owner = box->owner;
    bool lone = box == &owner->box;
    bool has_hot_methods = lone && owner->runtime->add_hot_methods;
    lua_createtable(L, 1, has_hot_methods ? 5 : 4);
    if (has_hot_methods) owner->runtime->add_hot_methods(L, box_at); /* first, so that they win any collision */
    lua_insert(L, -2);
    lua_setfield(L, -2, "context");
    lua_pushvalue(L, box_at);
    lua_rawseti(L, -2, MACHINE_BOX);
    lua_pushvalue(L, box_at);
    lua_setfield(L, -2, "vars");
    if (lone)
        push_shared_view(L, owner, box_at);
    else
        sfl_push_anchored(L, box_at, ANCHOR_SHARED);
    lua_setfield(L, -2, "shared");
    sfl_push_ref(L, owner->runtime, META_MACHINE);
    lua_setmetatable(L, -2);
    if (!lone) return;
    lua_pushvalue(L, -1);
    sfl_set_anchored(L, box_at, ANCHOR_SELF);
}

static void detach(Owner *owner) {
    owner->alive = owner->ready = false;
    owner->box.machine = NULL;
    owner->crowd = NULL;
}

/* The core is about to free the owner itself, or one member of its crowd. */
static void freed(void *user, sfsm_machine *machine) {
    Owner *owner = user;
    if (machine && owner->crowd) {
        sfl_forget_member(owner, machine);
        return;
    }
    detach(owner);
    Visit visit;
    if (!owner->borrowed || !sfl_visit(&visit, owner->runtime, NULL)) return;
    sfl_unmap(visit.core_call->L, owner->runtime, REF_PINS, owner);
    sfl_end_visit(&visit);
}

/* A private Lua state is closed with the chart that it was made for. */
static bool ends_with_chart(void *user) {
    const Owner *owner = user;
    return owner->borrowed && owner->chart->code && owner->chart->code->private_state;
}

static void attach(Owner *owner, sfsm_attachment *attachment) {
    *attachment = (sfsm_attachment){owner, freed, ends_with_chart};
    owner->alive = true;
    owner->ready = !owner->exposed;
}

void sfl_attach_machine(Owner *owner, sfsm_machine *machine) {
    owner->box.machine = machine;
    attach(owner, sfsm_attachment_of(machine));
}

void sfl_attach_crowd(Owner *owner, sfsm_crowd *crowd) {
    owner->crowd = crowd;
    attach(owner, sfsm_crowd_attachment(crowd));
}

/* C may reload it at any time, so from now on each call checks its chart. */
void sfl_expose(lua_State *L, int box_at) {
    Owner *owner = ((Box *)lua_touserdata(L, box_at))->owner;
    if (owner->exposed) return;
    sfl_push_anchored(L, box_at, ANCHOR_CHART);
    sfl_pin_chart(L, -1);
    lua_pop(L, 1);
    sfl_push_anchored(L, box_at, ANCHOR_BOX);
    sfl_set_mapped(L, owner->runtime, REF_WEAK, owner);
    owner->exposed = true;
    owner->ready = false;
}

static Owner *attached_owner(const Runtime *runtime, const sfsm_attachment *attachment) {
    Owner *owner = attachment->freed == freed ? attachment->user : NULL;
    return owner && (!runtime || owner->runtime == runtime) ? owner : NULL;
}

Owner *sfl_owner_of(const Runtime *runtime, sfsm_machine *machine) {
    return attached_owner(runtime, sfsm_attachment_of(machine));
}

/* Pushes the box that is attached; if there is none, pushes nothing. */
static Owner *push_attached(lua_State *L, Runtime *runtime, const sfsm_attachment *attachment) {
    if (!attachment->user && !attachment->freed) return NULL;
    Owner *owner = attached_owner(runtime, attachment);
    if (!owner) sfl_error(L, "the machine or crowd is already attached to another Lua state or binding");
    if (sfl_push_mapped(L, runtime, REF_WEAK, owner) == LUA_TNIL)
        sfl_error(L, "the machine or crowd did not come from sfsm_lua_to_machine or sfsm_lua_to_crowd");
    return owner;
}

/* Pushes a new box for a machine or crowd that C made, and will free. */
static Owner *push_borrower(lua_State *L, Runtime *runtime, sfsm_chart *chart, Tag tag) {
    sfl_push_chart(L, runtime, chart);
    Owner *owner = sfl_new_owner(L, lua_gettop(L), tag);
    lua_replace(L, -2);
    owner->borrowed = true;
    sfl_expose(L, lua_gettop(L));
    return owner;
}

static void pin_owner(lua_State *L, Owner *owner) {
    lua_pushvalue(L, -1);
    sfl_set_mapped(L, owner->runtime, REF_PINS, owner);
}

void sfl_push_c_context(lua_State *L, const sfsm_machine *machine) {
    if (sfsm_context(machine))
        lua_pushlightuserdata(L, sfsm_context(machine));
    else
        lua_newtable(L);
}

static Owner *push_lone_owner(lua_State *L, Runtime *runtime, sfsm_machine *machine) {
    Owner *owner = push_attached(L, runtime, sfsm_attachment_of(machine));
    if (owner) return owner;
    owner = push_borrower(L, runtime, sfsm_chart_of(machine), TAG_MACHINE);
    sfl_push_c_context(L, machine);
    sfl_new_machine_table(L, lua_gettop(L) - 1);
    lua_pop(L, 1);
    pin_owner(L, owner);
    sfl_attach_machine(owner, machine);
    return owner;
}

Owner *sfl_push_crowd_owner(lua_State *L, Runtime *runtime, sfsm_crowd *crowd) {
    Owner *owner = push_attached(L, runtime, sfsm_crowd_attachment(crowd));
    if (owner) return owner;
    owner = push_borrower(L, runtime, sfsm_crowd_chart(crowd), TAG_CROWD);
    pin_owner(L, owner);
    sfl_attach_crowd(owner, crowd);
    return owner;
}

Owner *sfl_push_owner(lua_State *L, Runtime *runtime, sfsm_machine *machine) {
    sfsm_crowd *crowd = sfsm_crowd_of(machine);
    return crowd ? sfl_push_crowd_owner(L, runtime, crowd) : push_lone_owner(L, runtime, machine);
}

/* About what the core allocates for a lone machine; and how much of that is worth a step of the collector. */
enum { MACHINE_BYTES = 2048, BYTES_PER_STEP = 16384 };

/* Lua counts garbage with a finaliser as alive for one more cycle, so without this each cycle would be longer than the
 * last. */
void sfl_count_new_machine(lua_State *L, Runtime *runtime) {
    if (++runtime->uncounted_machines < BYTES_PER_STEP / MACHINE_BYTES) return;
    runtime->uncounted_machines = 0;
    sfl_hasten_collector(L, BYTES_PER_STEP);
}

/* The box will outlast a cycle for its finaliser's sake, so it lets go of the machine's table and context now. */
void sfl_free_closed_machine(CoreCall *core_call) {
    sfsm_free(core_call->box->machine);
    if (core_call->box->machine) return;
    if (core_call->runtime->uncounted_machines) core_call->runtime->uncounted_machines--;
    lua_pushboolean(core_call->L, false);
    sfl_set_anchored(core_call->L, core_call->box_at, ANCHOR_SELF);
}

/* An object that another finaliser revived may be in the middle of a call. The core then waits with the freeing, and
 * that call keeps the box. One of C's is collected alive only when the state closes. */
int sfl_owner_gc(lua_State *L) {
    Owner *owner = sfl_to_object(L, 1, TAG_MACHINE);
    if (!owner) owner = sfl_to_object(L, 1, TAG_CROWD);
    if (!owner || owner->box.owner != owner || owner->collected) return 0;
    owner->collected = true;
    sfl_abandon_store(owner);
    if (owner->borrowed) {
        if (owner->crowd) *sfsm_crowd_attachment(owner->crowd) = (sfsm_attachment){0};
        if (owner->box.machine) *sfsm_attachment_of(owner->box.machine) = (sfsm_attachment){0};
        detach(owner);
    } else if (owner->crowd) {
        sfsm_crowd_free(owner->crowd);
    } else if (owner->box.machine) {
        sfsm_free(owner->box.machine);
    }
    sfl_drop_runtime(owner->runtime);
    return 0;
}

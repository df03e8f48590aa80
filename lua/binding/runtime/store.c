/* Handles to Lua values: lending, holding, releasing and finding them. */
#include "store.h"

#include "tables.h"

static const Host *host_of(sfsm_value value) { return (const Host *)value.as.host; }

static sfsm_value handle(Host *host, uint32_t number) {
    sfsm_value value = sfsm_nil();
    value.type = SFSM_HOST;
    value.length = number;
    value.as.host = &host->functions;
    return value;
}

Store *sfl_new_store(const sfsm_allocator *allocator) {
    Store *store = sfl_resize(allocator, NULL, 0, sizeof *store);
    if (store) *store = (Store){.allocator = *allocator, .references = 1};
    return store;
}

void sfl_drop_store(Store *store) {
    if (--store->references) return;
    Runtime *runtime = store->host.runtime;
    Visit visit;
    if (store->private_state) {
        store->close_state(store->private_state);
    } else if (store->pinned && sfl_visit(&visit, runtime, NULL)) {
        sfl_unmap(visit.core_call->L, runtime, REF_PINS, store);
        sfl_end_visit(&visit);
    }
    sfsm_allocator allocator = store->allocator;
    for (Callback *callback = store->callbacks, *next; callback; callback = next) {
        next = callback->next;
        sfl_resize(&allocator, callback, sizeof *callback, 0);
    }
    sfl_resize(&allocator, store, sizeof *store, 0);
    if (runtime) sfl_drop_runtime(runtime);
}

void sfl_abandon_store(Owner *owner) {
    if (!owner->store) return;
    owner->store->abandoned = true;
    sfl_drop_store(owner->store);
    owner->store = NULL;
}

/* Ties a store to its table, which is at `table_at`. */
static void bind_store(lua_State *L, Runtime *runtime, Store *store, int table_at) {
    lua_pushvalue(L, table_at);
    sfl_set_mapped(L, runtime, REF_WEAK, store);
    sfl_init_host(&store->host, sfl_keep_runtime(runtime), HOST_STORE);
}

sfsm_value sfl_add_constant(lua_State *L, Runtime *runtime, Store *store, int table_at) {
    if (!store->host.runtime) bind_store(L, runtime, store, table_at);
    lua_rawseti(L, table_at, store->size + 1);
    return handle(&store->host, (uint32_t)++store->size);
}

/* Pushes two values, of which the second is a store's table or nil, and returns whether it is there. Taking the first
 * away would cost as much as finding the table, and most callers cut the stack back anyway. */
static inline bool find_table(CoreCall *core_call, const Store *store) {
    lua_State *L = core_call->L;
    if (store != core_call->box->owner->store) {
        sfl_push_ref(L, core_call->runtime, REF_WEAK);
        return lua_rawgetp(L, -1, store) != LUA_TNIL;
    }
    sfl_push_user_table(L, core_call->box_at);
    lua_rawgeti(L, -1, ANCHOR_HELD);
    return true;
}

/* Pushes a slot of a store's table, or nil, and returns whether the table is there. */
static bool push_slot(CoreCall *core_call, const Store *store, lua_Integer slot) {
    bool is_there = find_table(core_call, store);
    if (is_there) lua_rawgeti(core_call->L, -1, slot);
    lua_copy(core_call->L, -1, -2 - is_there);
    lua_pop(core_call->L, 1 + is_there);
    return is_there;
}

void sfl_push_callback(CoreCall *core_call, const Callback *callback) {
    if (push_slot(core_call, callback->store, callback->slot)) return;
    sfl_push_ref(core_call->L, core_call->runtime, REF_LOST);
    lua_replace(core_call->L, -2);
}

sfsm_value sfl_lend_handle(CoreCall *core_call, int at, uint32_t item) {
    sfl_init_host(&core_call->lender, core_call->runtime, HOST_STACK);
    sfsm_value value = handle(&core_call->lender, item ? item : (uint32_t)at);
    value.tag = item ? (uint16_t)at : 0;
    return value;
}

sfsm_value sfl_lend_temporary(CoreCall *core_call) {
    Runtime *runtime = core_call->runtime;
    sfl_push_ref(core_call->L, runtime, REF_TEMPORARIES);
    lua_insert(core_call->L, -2);
    lua_rawseti(core_call->L, -2, (int)(++runtime->temporaries % TEMPORARY_COUNT) + 1);
    lua_pop(core_call->L, 1);
    return handle(&runtime->temporary_host, runtime->temporaries);
}

static void push_lent(lua_State *L, sfsm_value value) {
    const CoreCall *lender = (const CoreCall *)value.as.host;
    if (!sfl_is_current(lender)) {
        lua_pushnil(L);
        return;
    }
    if (!value.tag) {
        lua_pushvalue(lender->L, (int)value.length);
    } else if (lua_rawgeti(lender->L, value.tag, value.length) == LUA_TTABLE) {
        lua_rawgeti(lender->L, -1, 2);
        lua_replace(lender->L, -2);
    }
    if (lender->L != L) lua_xmove(lender->L, L, 1);
}

void sfl_push_handle(CoreCall *core_call, sfsm_value value) {
    lua_State *L = core_call->L;
    const Host *host = host_of(value);
    if (host->kind == HOST_STACK) {
        push_lent(L, value);
    } else if (host->kind == HOST_STORE) {
        push_slot(core_call, (const Store *)host, value.length);
    } else if (core_call->runtime->temporaries - value.length < TEMPORARY_COUNT) {
        sfl_push_ref(L, core_call->runtime, REF_TEMPORARIES);
        lua_rawgeti(L, -1, value.length % TEMPORARY_COUNT + 1);
        lua_replace(L, -2);
    } else {
        lua_pushnil(L);
    }
}

/* Gives the store of the box at 1 some vacant slots. */
static int grow_store(lua_State *L, void *data) {
    Owner *owner = data;
    sfl_push_anchored(L, 1, ANCHOR_HELD);
    if (!lua_istable(L, 2)) {
        lua_createtable(L, 4, 0);
        lua_copy(L, -1, 2);
        sfl_set_anchored(L, 1, ANCHOR_HELD);
    }
    if (!owner->store) owner->store = sfl_new_store(&owner->runtime->allocator);
    Store *store = owner->store;
    if (!store) sfl_error(L, "out of memory");
    if (!store->host.runtime) bind_store(L, owner->runtime, store, 2);
    for (int more = store->size / 2 + 4; more > 0; more--) {
        lua_pushinteger(L, store->vacant);
        lua_rawseti(L, 2, store->size + 1);
        store->vacant = ++store->size;
    }
    return 0;
}

/* As sfl_hold, for the value on top, which is at `top`; but it leaves that and more on the stack. What a machine of C's
 * holds may be passed on to others, so it must not go when that machine does. */
static inline const char *hold(CoreCall *core_call, int top, sfsm_value *out) {
    const char *problem = "out of memory";
    lua_State *L = core_call->L;
    Owner *owner = core_call->box->owner;
    if (owner->borrowed || owner->collected) owner = core_call->runtime->own;
    if (!owner->store || !owner->store->vacant) {
        if (owner == core_call->runtime->own)
            sfl_push_ref(L, core_call->runtime, REF_OWN_BOX);
        else
            sfl_push_anchored(L, core_call->box_at, ANCHOR_BOX);
        /* Lua's own limit on nesting may be what refuses, and it has no status of its own. */
        int status = sfl_try(L, core_call->runtime, grow_store, owner, 1, 0);
        if (status != LUA_OK && strstr(sfl_error_text(L), "stack overflow")) problem = TOO_DEEP;
    }
    Store *store = owner->store;
    bool held = store && store->vacant && find_table(core_call, store);
    if (held) {
        *out = handle(&store->host, (uint32_t)store->vacant);
        lua_rawgeti(L, -1, out->length);
        store->vacant = (int)lua_tointeger(L, -1);
        store->references++;
        lua_pushvalue(L, top);
        lua_rawseti(L, -3, (int)out->length);
    }
    return held ? NULL : problem;
}

const char *sfl_hold(CoreCall *core_call, sfsm_value *out) {
    int top = lua_gettop(core_call->L);
    const char *problem = hold(core_call, top, out);
    lua_settop(core_call->L, top - 1);
    return problem;
}

/* A value moves to the store of whoever is calling, so that it lives as long as they do: even a chart's constant, since
 * a reload lets go of the chart. */
static bool keep(sfsm_value *self) {
    Runtime *runtime = host_of(*self)->runtime;
    Store *from = host_of(*self)->kind == HOST_STORE ? (Store *)self->as.host : NULL;
    if (from && (runtime->closed || (from->constant && !runtime->core_call))) {
        from->references++;
        return true;
    }
    Visit visit;
    if (!sfl_visit(&visit, runtime, NULL)) return false;
    sfl_push_handle(visit.core_call, *self);
    bool lost = lua_isnil(visit.core_call->L, -1);
    if (lost) *self = sfsm_nil();
    bool kept = lost || !hold(visit.core_call, lua_gettop(visit.core_call->L), self);
    sfl_end_visit(&visit);
    return kept;
}

static void release(sfsm_value self) {
    if (host_of(self)->kind != HOST_STORE) return;
    Store *store = (Store *)self.as.host;
    Visit visit;
    if (!store->constant && !store->abandoned && sfl_visit(&visit, store->host.runtime, NULL)) {
        if (find_table(visit.core_call, store)) {
            lua_pushinteger(visit.core_call->L, store->vacant);
            lua_rawseti(visit.core_call->L, -2, (int)self.length);
            store->vacant = (int)self.length;
        }
        sfl_end_visit(&visit);
    }
    sfl_drop_store(store);
}

static const void *identity(sfsm_value self) {
    Visit visit;
    if (!sfl_visit(&visit, host_of(self)->runtime, NULL)) return NULL;
    sfl_push_handle(visit.core_call, self);
    const void *address = lua_topointer(visit.core_call->L, -1);
    sfl_end_visit(&visit);
    return address;
}

void sfl_init_host(Host *host, Runtime *runtime, HostKind kind) {
    *host =
        (Host){{sfl_read_field, keep, release, identity, sfl_to_record, sfl_from_record, sfl_is_null}, runtime, kind};
}

bool sfl_is_ours(const Runtime *runtime, sfsm_value value) {
    return value.as.host->keep == keep && host_of(value)->runtime == runtime;
}

/* Lua values as the core's host values: lent for one call, or held in a store. */
#ifndef SFL_STORE_H
#define SFL_STORE_H

#include "runtime.h"

/* A Lua function of a chart. Its address is the `user` of the core's callbacks. */
typedef struct Callback {
    Store *store;
    int slot;
    struct Callback *next;
    uint64_t fingerprint; /* see fingerprint.h; 0 unless it was asked for */
    int number;           /* its place in REF_CALLBACKS, or 0 */
} Callback;

/* The C side of a table of held values, whose slots are their handles. It is counted, since a handle may outlive the
 * table; the value then reads as nil. A chart's store holds its functions and constants, and never changes. */
struct Store {
    Host host; /* a chart's has no runtime until it holds something */
    sfsm_allocator allocator;
    size_t references;
    int size;
    int vacant; /* the first free slot, which holds the number of the next, or 0 */
    bool constant;
    bool abandoned;           /* its owner is gone */
    bool pinned;              /* in REF_PINS */
    lua_State *private_state; /* to close when the store is freed */
    void (*close_state)(lua_State *L);
    Callback *callbacks;
    const Callback *migrate;
    struct Build *build; /* while its chart is being built */
};

void sfl_init_host(Host *host, Runtime *runtime, HostKind kind);

/* NULL if memory ran out. */
Store *sfl_new_store(const sfsm_allocator *allocator);
void sfl_drop_store(Store *store);
void sfl_abandon_store(Owner *owner);
/* Pushes the function; if its chart has been collected, one that says so. */
void sfl_push_callback(CoreCall *core_call, const Callback *callback);
/* Pops a value into a chart's store, whose table is at `table_at`, and returns it borrowed. It may raise. */
sfsm_value sfl_add_constant(lua_State *L, Runtime *runtime, Store *store, int table_at);

/* None of the following can raise. */

/* The value at `at`, which counts from the bottom; or, with an `item`, the value `stack[at][item][2]`. */
sfsm_value sfl_lend_handle(CoreCall *core_call, int at, uint32_t item);
/* Pops a value, and lends it until the core call is left or TEMPORARY_COUNT more have been lent. */
sfsm_value sfl_lend_temporary(CoreCall *core_call);
/* Pops a value and keeps it. Returns NULL, or why it could not. */
const char *sfl_hold(CoreCall *core_call, sfsm_value *out);
/* Whether a host value is one of this runtime's. */
bool sfl_is_ours(const Runtime *runtime, sfsm_value value);
/* Pushes one that is. */
void sfl_push_handle(CoreCall *core_call, sfsm_value value);

#endif

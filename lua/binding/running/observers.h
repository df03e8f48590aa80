/* A machine's watcher and observers. Their functions are in its table, and the core has a number for each. */
#ifndef SFL_OBSERVERS_H
#define SFL_OBSERVERS_H

#include "../runtime/runtime.h"

int sfl_machine_watch(lua_State *L);
int sfl_machine_observe(lua_State *L);

/* What the options `watch` and `observe` ask for. */
typedef struct FirstObservers {
    bool has_watcher, has_observer;
} FirstObservers;

/* Puts those options in the table of a new machine, which is on top. */
FirstObservers sfl_read_observers(lua_State *L, int options_at);
/* Gives them to the core, before the machine has started. False if memory ran out. */
bool sfl_add_first_observers(Owner *owner, sfsm_machine *machine, FirstObservers first);

#endif

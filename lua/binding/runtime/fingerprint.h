/* Tells whether a function of an edited script is the one that it was, wherever it has been moved to. */
#ifndef SFL_FINGERPRINT_H
#define SFL_FINGERPRINT_H

#include "store.h"

/* Works it out the first time, and may raise. `code_at` is the table of the callback's store. 0 for no callback. */
uint64_t sfl_fingerprint(lua_State *L, int code_at, Callback *callback);
/* The `same` of an sfsm_routine whose `user` is a Callback with a fingerprint. */
bool sfl_is_same_routine(void *old_user, void *user);

#endif

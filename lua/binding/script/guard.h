/* Stops a script that takes too long, or too much memory, to load. */
#ifndef SFL_GUARD_H
#define SFL_GUARD_H

#include <time.h>

#include "../runtime/runtime.h"

typedef enum Excess { EXCESS_NONE, EXCESS_INSTRUCTIONS, EXCESS_TIME, EXCESS_MEMORY } Excess;

typedef struct Guard {
    struct Guard *outer;
    int64_t instructions_left, bytes_left;
    time_t started;
    Excess excess;
    int line;       /* where the script was stopped, or 0 */
    char file[512]; /* of that line, which may be in a script that it required */
    lua_Hook hook;
    int hook_mask, hook_count;
    struct Meter *meter; /* or NULL */
} Guard;

/* Allocates what the next two need, and may raise. */
void sfl_prepare_guard(lua_State *L, Runtime *runtime);
/* Neither can raise, and nothing between them may. */
void sfl_start_guard(lua_State *L, Runtime *runtime, Guard *guard, const sfsm_load_desc *limits);
void sfl_stop_guard(lua_State *L, Runtime *runtime, Guard *guard);
/* Pushes why the script was stopped. */
void sfl_push_excess(lua_State *L, const Guard *guard, const char *name);

/* For a new machine or crowd of the chart. While a script loads under limits, it is one that counts against them; and
 * a chart whose single calls could outlast them raises an error. */
sfsm_allocator sfl_allocator_for(lua_State *L, const Chart *chart);

/* Counts a chart's memory, which Lua's allocator does not see, against the script that is loading. */
void sfl_charge(lua_State *L, Runtime *runtime, size_t bytes);

#endif

/* Reads the arguments of send, go, push, pop and reset, for machines and crowds alike. */
#ifndef SFL_REQUESTS_H
#define SFL_REQUESTS_H

#include "../runtime/arguments.h"
#include "../runtime/chart.h"
#include "../runtime/values.h"

enum { SHORT_SEQUENCE = 32 };

typedef struct Request {
    sfsm_request_desc desc;
    sfsm_item items[SHORT_SEQUENCE];
} Request;

/* The arguments are at 2 to `top`, which the request borrows. */
void sfl_read_request(CoreCall *core_call, sfsm_verb verb, int top, Request *request);

/* Likewise for an event. Its name need not be one of the chart's. */
static SFL_INLINE void sfl_read_event(CoreCall *core_call, int top, sfsm_request_desc *desc) {
    *desc = (sfsm_request_desc){.verb = SFSM_SEND};
    desc->id = sfl_cached_id(core_call->L, core_call->box->owner->chart, SFSM_EVENT, 2);
    if (!SFL_LIKELY(desc->id)) desc->name = sfl_check_name(core_call->L, top >= 2 ? 2 : top + 2, "an event's name");
    if (top >= 3) desc->value = sfl_lend(core_call, 3);
}

/* Pushes what `send` returns for a status that is no failure, and returns how many values that is. */
static SFL_INLINE int sfl_push_answer(const CoreCall *core_call, sfsm_status status) {
    lua_State *L = core_call->L;
    if (status == SFSM_QUEUED) return 0;
    lua_pushboolean(L, status == SFSM_OK);
    if (status == SFSM_OK) return 1;
    if (status == SFSM_KEPT)
        lua_pushliteral(L, "kept");
    else
        sfl_push_ref(L, core_call->runtime, status == SFSM_UNKNOWN ? REF_UNKNOWN : REF_UNHANDLED);
    return 2;
}

#endif

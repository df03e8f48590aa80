/* Names as a machine's running callback knows them: a part's states and events, and a state's own variables. */
#ifndef SFL_LOCAL_NAMES_H
#define SFL_LOCAL_NAMES_H

#include "../runtime/chart.h"

/* The callback that is running for the box's machine, or for any member if it is a view of a crowd's shared variables.
 * NULL if there is none, or if the chart has no local names. */
static inline const sfsm_call *sfl_local_call(const Box *box) {
    const Owner *owner = box->owner;
    if (!owner->chart->local_names) return NULL;
    if (box->machine) return sfsm_running(box->machine);
    return sfsm_running(owner->crowd ? sfsm_crowd_running(owner->crowd) : owner->box.machine);
}

static inline LocalName *sfl_place_of_local_name(const Chart *chart, const sfsm_call *call, const char *name) {
    return &chart->local_names[(((uint64_t)(uintptr_t)name + call->state) * 0x9E3779B97F4A7C15U >> 40) %
                               LOCAL_NAME_COUNT];
}

/* What the text of a Lua string meant to such a callback lately, or NULL. It needs no Lua. */
static inline const LocalName *sfl_recall_local_name(const Chart *chart, const sfsm_call *call, sfsm_kind kind,
                                                     const char *name) {
    const LocalName *known = sfl_place_of_local_name(chart, call, name);
    if (known->address != name || known->state != call->state || known->part != call->part || known->kind != kind)
        return NULL;
    /* Names are short, and a call of strcmp would cost more than the rest. */
    for (size_t i = 0; known->text[i] == name[i]; i++)
        if (!name[i]) return known;
    return NULL;
}

/* As sfl_check_id: for such a callback, and for the one of the box if it has any. */
sfsm_id sfl_id_for_call(lua_State *L, const Chart *chart, const sfsm_call *call, sfsm_kind kind, int at);
sfsm_id sfl_check_local_id(lua_State *L, const Box *box, sfsm_kind kind, int at);

#endif

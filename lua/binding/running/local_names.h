/* Names as a machine's running callback knows them: a part's states and events, and a state's own variables. */
#ifndef SFL_LOCAL_NAMES_H
#define SFL_LOCAL_NAMES_H

#include "../runtime/chart.h"

/* The callback that is running for the box's machine, or for any member if it is a view of a crowd's shared variables.
 * NULL if there is none, or if the chart has no local names. */
const sfsm_call *sfl_local_call(const Box *box);
/* As sfl_check_id: for such a callback, and for the one of the box if it has any. */
sfsm_id sfl_id_for_call(lua_State *L, const Chart *chart, const sfsm_call *call, sfsm_kind kind, int at);
sfsm_id sfl_check_local_id(lua_State *L, const Box *box, sfsm_kind kind, int at);

#endif

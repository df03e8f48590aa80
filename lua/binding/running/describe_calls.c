/* chart:describe_calls(), which `stackfsm compile` reads. */
#include "../runtime/arguments.h"
#include "../runtime/chart.h"
#include "../runtime/values.h"
#include "methods.h"

int sfl_chart_describe_calls(lua_State *L) {
    const Chart *chart = sfl_check_chart(L, 1);
    CoreCall core_call;
    sfl_begin_own_call(L, chart->runtime, &core_call);
    sfsm_value description = sfsm_describe_calls(chart->chart);
    if (description.type == SFSM_NIL) sfl_error(L, "out of memory");
    sfl_push_and_release(&core_call, description);
    return 1;
}

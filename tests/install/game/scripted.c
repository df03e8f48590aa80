/* A game that loads its chart from a script, in the C that is also C++. */
#include <stackfsm_lua.h>
#include <stdio.h>

int main(void) {
    sfsm_error error;
    sfsm_chart *chart = sfsm_load("guard.lua", NULL, &error);
    if (!chart) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    sfsm_machine *machine = sfsm_new(chart, NULL, NULL);
    sfsm_update(machine, 6);
    puts(sfsm_name(chart, SFSM_STATE, sfsm_state(machine)));
    sfsm_free(machine);
    sfsm_chart_free(chart);
    return 0;
}

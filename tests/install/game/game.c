/* A game that uses the core alone, in the C that is also C++. */
#include <stackfsm.h>
#include <stdio.h>

int main(void) {
    static sfsm_chart_desc door;
    static sfsm_state_desc state;
    static sfsm_trigger_desc trigger;
    door.name = "door";
    sfsm_builder *builder = sfsm_begin(&door);
    state.name = trigger.state = "shut";
    sfsm_add_state(builder, &state);
    state.name = trigger.to = "open";
    sfsm_add_state(builder, &state);
    trigger.when.code = "sin(time) > 0.5";
    sfsm_add_trigger(builder, &trigger);

    sfsm_chart *chart = sfsm_build(builder, NULL);
    sfsm_machine *machine = sfsm_new(chart, NULL, NULL);
    sfsm_update(machine, 1);
    puts(sfsm_name(chart, SFSM_STATE, sfsm_state(machine)));
    sfsm_free(machine);
    sfsm_chart_free(chart);
    return 0;
}

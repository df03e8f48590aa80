/* A chart declared from C++11. */
#include <cstdio>
#include <stackfsm.h>

int main() {
    const sfsm_field vars[] = {{"creaks", sfsm_number(0)}, {}};
    sfsm_chart_desc door{};
    door.name = "door";
    door.vars = vars;
    sfsm_builder *builder = sfsm_begin(&door);

    sfsm_state_desc shut{};
    shut.name = "shut";
    shut.exit.code = "creaks += 1";
    sfsm_add_state(builder, &shut);

    sfsm_state_desc open{};
    open.name = "open";
    open.enter.fn = [](const sfsm_call *) noexcept { std::puts("open"); };
    sfsm_add_state(builder, &open);

    sfsm_trigger_desc pull{};
    pull.state = "shut";
    pull.on = "pull";
    pull.to = "open";
    sfsm_add_trigger(builder, &pull);

    sfsm_chart *chart = sfsm_build(builder, nullptr);
    sfsm_machine *machine = sfsm_new(chart, nullptr, nullptr);
    sfsm_send(machine, sfsm_event_id(chart, "pull"), nullptr);
    sfsm_free(machine);
    sfsm_chart_free(chart);
}

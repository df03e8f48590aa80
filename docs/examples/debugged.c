/* A C host with the debugger in it: three turrets and a crowd of a thousand. Run `stackfsm debug` beside it.
 * It runs until its standard input ends. */
#define _POSIX_C_SOURCE 200809L

#include <poll.h>
#include <stackfsm_debug.h>
#include <stdio.h>

enum { TURRETS = 3, MEMBERS = 1000, FRAME_MILLISECONDS = 16 };

static sfsm_chart *turret_chart(sfsm_error *error) {
    const sfsm_field vars[] = {{"heat", sfsm_number(0)}, {0}};
    sfsm_builder *builder = sfsm_begin(&(sfsm_chart_desc){.name = "turret", .vars = vars});
    sfsm_add_state(builder, &(sfsm_state_desc){.name = "idle"});
    sfsm_add_state(builder, &(sfsm_state_desc){.name = "firing", .update.code = "heat += dt * (1 + random())"});
    sfsm_add_state(builder, &(sfsm_state_desc){.name = "cooling", .exit.code = "heat = 0"});
    sfsm_add_trigger(builder, &(sfsm_trigger_desc){.state = "idle", .on = "alarm", .to = "firing"});
    sfsm_add_trigger(builder, &(sfsm_trigger_desc){.state = "firing", .when.code = "heat > 1000", .to = "cooling"});
    sfsm_add_trigger(builder, &(sfsm_trigger_desc){.state = "cooling", .after = 2, .to = "idle"});
    return sfsm_build(builder, error);
}

/* Stands for a real game's wait for its next frame. */
static bool wait_for_frame(void) {
    return poll(&(struct pollfd){.fd = 0, .events = POLLIN}, 1, FRAME_MILLISECONDS) <= 0 || getchar() != EOF;
}

int main(void) {
    sfsm_error error;
    sfsm_chart *chart = turret_chart(&error);
    sfsm_crowd *crowd = chart ? sfsm_crowd_new(chart, NULL, &error) : NULL;
    if (!crowd) return puts(error.message), 1;
    for (int i = 0; i < MEMBERS; i++) sfsm_spawn(crowd, NULL, NULL);

    sfsm_debugger *debugger = sfsm_debugger_start("turrets");
    sfsm_machine *turrets[TURRETS];
    for (int i = 0; i < TURRETS; i++) {
        turrets[i] = sfsm_new(chart, NULL, NULL);
        sfsm_debugger_add(debugger, turrets[i], NULL);
    }
    sfsm_debugger_add_crowd(debugger, crowd, "wall");

    const double dt = FRAME_MILLISECONDS / 1000.0;
    while (wait_for_frame()) {
        if (!sfsm_debugger_update(debugger, dt)) continue;
        for (int i = 0; i < TURRETS; i++) sfsm_update(turrets[i], dt);
        sfsm_crowd_update(crowd, dt);
    }

    sfsm_debugger_free(debugger);
    for (int i = 0; i < TURRETS; i++) sfsm_free(turrets[i]);
    sfsm_crowd_free(crowd);
    sfsm_chart_free(chart);
    return 0;
}

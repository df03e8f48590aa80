/* A game that runs a script's chart: host docs/examples/sentry.lua. Edit the script and run it again; nothing needs to
 * be built. */
#include <stdio.h>

#include "stackfsm_lua.h"

typedef struct World {
    double player_x;
} World;

typedef struct Sentry {
    const char *name;
    double x;
} Sentry;

static sfsm_value distance(const sfsm_call *call, const sfsm_value *args, int count) {
    (void)args, (void)count;
    const World *world = call->user;
    const Sentry *sentry = call->context;
    return sfsm_number(world->player_x - sentry->x);
}

static sfsm_value play(const sfsm_call *call, const sfsm_value *args, int count) {
    (void)count;
    const Sentry *sentry = call->context;
    printf("%s plays %s at volume %g\n", sentry->name, args[0].as.text, args[1].as.number);
    return sfsm_nil();
}

static void check(const sfsm_machine *m, sfsm_status status) {
    if (status < SFSM_OK) fprintf(stderr, "%s\n", sfsm_message(m));
}

int main(int argc, char **argv) {
    World world = {.player_x = 40};
    Sentry sentry = {.name = "Bram"};
    const sfsm_function api[] = {{"distance", "->n", distance, &world}, {"play", "sn->", play, NULL}, {0}};

    sfsm_error error;
    sfsm_chart *chart = sfsm_load(argc > 1 ? argv[1] : "sentry.lua", &(sfsm_load_desc){.functions = api}, &error);
    sfsm_machine *m = chart ? sfsm_new(chart, &(sfsm_machine_desc){.context = &sentry}, &error) : NULL;
    if (!m) {
        fprintf(stderr, "%s\n", error.message);
        sfsm_chart_free(chart);
        return 1;
    }

    sfsm_id hit = sfsm_event_id(chart, "hit");
    for (int frame = 1; frame <= 8 && !sfsm_done(m); frame++) {
        world.player_x -= 5;
        if (frame >= 6) check(m, sfsm_send(m, hit, (sfsm_field[]){{"damage", sfsm_number(60)}, {0}}));
        check(m, sfsm_update(m, 0.5));
        printf("frame %d: %s\n", frame, sfsm_name(chart, SFSM_STATE, sfsm_state(m)));
    }

    check(m, sfsm_close(m));
    sfsm_free(m);
    sfsm_chart_free(chart);
    return 0;
}

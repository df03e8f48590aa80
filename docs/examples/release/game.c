/* A game that reloads its script in development, and has it compiled in for release. Each line of input is a frame, and
 * the line "reload" stands for a key that reloads. */
#include <stdio.h>

#ifdef DEVELOPMENT
#include "stackfsm_lua.h"
#define SENTRY_LIVE_CHART sfsm_chart_of(m)
#endif
#include "sentry.h"

static double player_x = 40;

static sfsm_value distance(const sfsm_call *call, const sfsm_value *args, int count) {
    (void)call, (void)args, (void)count;
    return sfsm_number(player_x);
}

static sfsm_value play(const sfsm_call *call, const sfsm_value *args, int count) {
    (void)call, (void)count;
    printf("playing %s\n", args[0].as.text);
    return sfsm_nil();
}

static const sfsm_function imports[] = {{"distance", "->n", distance, NULL}, {"play", "sn->", play, NULL}, {0}};

static sfsm_chart *make_chart(void) {
    sfsm_error error;
#ifdef DEVELOPMENT
    sfsm_chart *made = sfsm_load("../sentry.lua", &(sfsm_load_desc){.functions = imports}, &error);
#else
    sfsm_chart *made = sentry_chart(imports, &error);
#endif
    if (!made) puts(error.message);
    return made;
}

/* After a mistake in the script, the game goes on with the chart that it has. */
static void reload(sfsm_machine *m) {
    sfsm_chart *edited = make_chart();
    if (edited && sfsm_reload(m, edited, NULL) < SFSM_OK) puts(sfsm_message(m));
    sfsm_chart_free(edited);
}

int main(void) {
    sfsm_chart *chart = make_chart();
    sfsm_machine *m = chart ? sfsm_new(chart, NULL, NULL) : NULL;
    sfsm_chart_free(chart);
    if (!m) return 1;
    for (char line[80]; fgets(line, sizeof line, stdin); fflush(stdout)) {
        if (strcmp(line, "reload\n") == 0) reload(m);
        player_x -= 5;
        sfsm_update(m, 0.5);
        printf("%s, hp %g\n", sfsm_is(m, SENTRY_STATE_WATCH) ? "calm" : "alert", sfsm_var(m, SENTRY_VAR_HP).as.number);
    }
    sfsm_free(m);
    return 0;
}

/* What it costs a C host of a thousand machines to have one of them watched, over a real socket. This program stands in
 * for the command, between the timed stretches. */
#define _DEFAULT_SOURCE

#include <arpa/inet.h>
#include <stackfsm_debug.h>
#include <sys/socket.h>
#include <unistd.h>

#include "timing.h"

enum { MACHINES = 1000, FRAMES = 300 }; /* the command asks so many for their list every five seconds */

#define HALF_KEY "00000000000000000000000000000000"
#define HALF_KEY_IN_HEX "3030303030303030303030303030303030303030303030303030303030303030"

static sfsm_chart *guard_chart(void) {
    const sfsm_field vars[] = {{"dist", sfsm_number(40)}, {"hp", sfsm_number(100)}, {0}};
    sfsm_builder *builder = sfsm_begin(&(sfsm_chart_desc){.name = "guard", .vars = vars});
    sfsm_add_state(builder, &(sfsm_state_desc){.name = "patrol", .update.code = "dist -= 4 * dt * random()"});
    sfsm_add_state(builder, &(sfsm_state_desc){.name = "flee", .update.code = "dist += 9 * dt; hp += dt"});
    sfsm_add_trigger(builder, &(sfsm_trigger_desc){.on = "hit", .action.code = "hp -= 1"});
    sfsm_add_trigger(builder, &(sfsm_trigger_desc){.state = "patrol", .when.code = "dist < 30", .to = "flee"});
    sfsm_add_trigger(builder, &(sfsm_trigger_desc){.state = "flee", .after = 1, .to = "patrol"});
    return built(builder);
}

static sfsm_machine *machines[MACHINES];
static sfsm_debugger *debugger; /* NULL for the baseline */

/* Both sides must run the same loop, since a copy at another address can differ by more than the debugger costs. */
static __attribute__((noinline)) void play(void) {
    for (int frame = 0; frame < FRAMES; frame++)
        if (sfsm_debugger_update(debugger, 1.0 / 60))
            for (int i = 0; i < MACHINES; i++) sfsm_update(machines[i], 1.0 / 60);
}

static int listen_for_games(char *path) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    int listener = socket(AF_INET, SOCK_STREAM, 0), file = mkstemp(path);
    require(bind(listener, (struct sockaddr *)&address, sizeof address) == 0 && listen(listener, 1) == 0, "no socket");
    getsockname(listener, (struct sockaddr *)&address, &(socklen_t){sizeof address});
    dprintf(file, "stackfsm %d " HALF_KEY HALF_KEY "\n", ntohs(address.sin_port));
    close(file);
    setenv("STACKFSM_DEBUG", path, 1);
    return listener;
}

int main(int argc, char **argv) {
    static const char work[] = "A frame of 1,000 machines in C, with one watched in the debugger";
    static char reports[1 << 20];
    if (!is_wanted(work, argc, argv)) return 0;
    char path[] = "/tmp/stackfsm-bench-XXXXXX";
    int listener = listen_for_games(path);
    sfsm_chart *chart = guard_chart();
    for (int i = 0; i < MACHINES; i++) machines[i] = sfsm_new(chart, NULL, NULL);

    /* Until the guards are out of step, the processor predicts their branches and frames differ in cost. */
    for (int i = 0; i < 100; i++) play();
    double alone = 0, watched = 0;
    for (int round = 0; round < 10; round++) {
        for (int i = 0; i < 10; i++) KEEP_BEST(alone, FRAMES, play());
        debugger = sfsm_debugger_start(NULL);
        for (int i = 0; i < MACHINES; i++) sfsm_debugger_add(debugger, machines[i], NULL);
        play();
        int command = accept(listener, NULL, NULL);
        dprintf(command, "welcome '" HALF_KEY_IN_HEX "\nwatch #1 #1\n");
        for (int i = 0; i < 10; i++) {
            dprintf(command, "list\n");
            KEEP_BEST(watched, FRAMES, play());
            require(recv(command, reports, sizeof reports, 0) > FRAMES * 20, "too little was reported");
        }
        sfsm_debugger_free(debugger);
        debugger = NULL;
        close(command);
    }
    remove(path);
    report(work, "no debugger", alone, watched);
    return 0;
}

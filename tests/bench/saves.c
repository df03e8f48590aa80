/* Saving, restoring and reloading a crowd of creeps, against its own frames. Times are for one member. */
#include <stackfsm_lua.h>

#include "timing.h"

enum { MEMBERS = 100000, WARM_UP = 300, ROUNDS = 5, FRAMES = 150 };

static sfsm_chart *load_creeps(void) {
    sfsm_error error;
    sfsm_chart *chart = sfsm_load(SCRIPTS_FOLDER "/creeps.lua", NULL, &error);
    require(chart != NULL, error.message);
    return chart;
}

static void run(sfsm_crowd *crowd, int frames) {
    while (frames--) require(sfsm_crowd_update(crowd, 1 / 60.0) == SFSM_OK, "update");
}

static uint64_t checksum(sfsm_crowd *crowd) {
    uint64_t sum;
    require(sfsm_crowd_checksum(crowd, &sum) == SFSM_OK, "checksum");
    return sum;
}

static void save_and_restore(sfsm_crowd *from, sfsm_crowd *to) {
    sfsm_buffer save;
    require(sfsm_crowd_save_bytes(from, NULL, &save) == SFSM_OK, "save");
    require(sfsm_crowd_restore_bytes(to, save.bytes, save.size, NULL) == SFSM_OK, "restore");
    sfsm_buffer_free(&save);
}

int main(int argc, char **argv) {
    static const char *const works[] = {"Save as bytes and restore, 100,000 creeps", "The same into a new crowd",
                                        "Hot reload of 100,000 creeps", "Checksum of 100,000 creeps"};
    if (!is_wanted(works[0], argc, argv) && !is_wanted(works[2], argc, argv) && !is_wanted(works[3], argc, argv))
        return 0;
    sfsm_chart *charts[] = {load_creeps(), load_creeps()};
    sfsm_crowd *crowd = sfsm_crowd_new(charts[0], NULL, NULL);
    for (int i = 0; i < MEMBERS; i++) require(sfsm_spawn(crowd, NULL, NULL) != NULL, "spawn");
    run(crowd, WARM_UP);
    double frame = 0, restoring = 0, loading = 0, reloading = 0, summing = 0;
    /* A restore and a reload leave rows in the members' order, so frames come before each, to stir them again. */
    for (int round = 0; round < ROUNDS; round++) {
        KEEP_BEST(frame, MEMBERS * FRAMES, run(crowd, FRAMES));
        uint64_t before;
        KEEP_BEST(summing, MEMBERS, before = checksum(crowd));
        sfsm_crowd *fresh = sfsm_crowd_new(charts[0], NULL, NULL);
        KEEP_BEST(loading, MEMBERS, save_and_restore(crowd, fresh));
        require(checksum(fresh) == before, "the crowd came back different");
        sfsm_crowd_free(fresh);
        KEEP_BEST(restoring, MEMBERS, save_and_restore(crowd, crowd));
        run(crowd, FRAMES);
        KEEP_BEST(reloading, MEMBERS,
                  require(sfsm_crowd_reload(crowd, charts[(round + 1) % 2], NULL) == SFSM_OK, "reload"));
    }
    report(works[0], "300 of its own frames", 300 * frame, restoring);
    report(works[1], "300 of its own frames", 300 * frame, loading);
    report(works[2], "150 of its own frames", 150 * frame, reloading);
    report(works[3], "ten of its own frames", 10 * frame, summing);
    sfsm_crowd_free(crowd);
    sfsm_chart_free(charts[0]);
    sfsm_chart_free(charts[1]);
    return 0;
}

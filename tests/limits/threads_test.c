/* Crowds and machines of one chart run on separate threads, with the same results as on one. checks/threads.sh runs
 * this under a race detector. */
#include <pthread.h>

#include "random_chart.h"
#include "support.h"

enum { THREADS = 4, MEMBERS = 20, FRAMES = 30 };

typedef struct Job {
    sfsm_chart *chart;
    uint64_t digest;
} Job;

static void digest(Job *job, sfsm_machine *m) {
    sfsm_value word = var_named(m, "word");
    job->digest = job->digest * 31 + sfsm_state(m) + word.length + (uint64_t)sfsm_random_between(m, 0, 1000);
}

static void *work(void *argument) {
    Job *job = argument;
    sfsm_crowd *crowd = sfsm_crowd_new(job->chart, NULL, NULL);
    sfsm_machine *alone = sfsm_new(job->chart, &(sfsm_machine_desc){.seed = 1}, NULL);
    sfsm_free(sfsm_new(job->chart, NULL, NULL));
    sfsm_release(sfsm_describe(job->chart));
    for (int i = 0; i < MEMBERS; i++) sfsm_spawn(crowd, NULL, NULL);
    for (sfsm_id frame = 0; frame < FRAMES; frame++) {
        sfsm_crowd_update(crowd, 0.1);
        sfsm_crowd_send(crowd, 1 + frame % 3, NULL);
        if (alone) sfsm_update(alone, 0.1);
    }
    for (size_t i = 0; i < sfsm_crowd_count(crowd, SFSM_NONE); i++) digest(job, sfsm_crowd_at(crowd, i));
    if (alone) digest(job, alone);
    sfsm_free(alone);
    sfsm_crowd_free(crowd);
    sfsm_chart_free(job->chart);
    return NULL;
}

TEST(threads_share_a_chart) {
    for (uint64_t seed = 1; seed <= 60; seed++) {
        sfsm_chart *chart =
            random_chart(&(test_dice){.seed = seed << 32}, &(random_chart_desc){.columns = seed % 2}, NULL);
        Job reference = {sfsm_chart_keep(chart), 0}, jobs[THREADS];
        pthread_t threads[THREADS];
        work(&reference);
        for (int i = 0; i < THREADS; i++) {
            jobs[i] = (Job){sfsm_chart_keep(chart), 0};
            assert_int_equal(pthread_create(&threads[i], NULL, work, &jobs[i]), 0);
        }
        /* Whichever thread ends last frees the chart. */
        sfsm_chart_free(chart);
        for (int i = 0; i < THREADS; i++) {
            assert_int_equal(pthread_join(threads[i], NULL), 0);
            assert_int_equal(jobs[i].digest, reference.digest);
        }
    }
}

RUN_TESTS(cmocka_unit_test(threads_share_a_chart))

/* What the C benchmarks share: a clock, a generator, and the line that table.lua reads. */
#ifndef BENCH_TIMING_H
#define BENCH_TIMING_H

#include <stackfsm.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static inline double now_ns(void) {
    struct timespec time;
    timespec_get(&time, TIME_UTC);
    return (double)(time.tv_sec % 100000) * 1e9 + (double)time.tv_nsec;
}

/* Runs the statement, and lowers `best` to its time for each unit of work. */
#define KEEP_BEST(best, units, ...)                                                                                    \
    do {                                                                                                               \
        double start_ = now_ns();                                                                                      \
        __VA_ARGS__;                                                                                                   \
        double each_ = (now_ns() - start_) / (double)(units);                                                          \
        if ((best) == 0 || each_ < (best)) (best) = each_;                                                             \
    } while (0)

/* For baselines: the time at which a state starts when a timer that was due at `due` enters it. */
static inline double lateness(double time, double due, double dt) {
    return time - due > 1e-6 && time - dt < due - 1e-6 ? time - due : 0;
}

static inline uint32_t draw_below(uint64_t *state, uint32_t count) {
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(*state >> 33) % count;
}

static inline void require(bool ok, const char *what) {
    if (ok) return;
    fprintf(stderr, "benchmark failed: %s\n", what);
    exit(1);
}

static inline void *zeroed(size_t count, size_t size) {
    void *block = calloc(count, size);
    require(block != NULL, "out of memory");
    return block;
}

static inline sfsm_chart *built(sfsm_builder *builder) {
    sfsm_error error;
    sfsm_chart *chart = sfsm_build(builder, &error);
    require(chart != NULL, error.message);
    return chart;
}

static inline void report(const char *work, const char *baseline, double baseline_ns, double our_ns) {
    printf("%s\t%s\t%.3f\t%.3f\n", work, baseline, baseline_ns, our_ns);
    fflush(stdout);
}

/* With an argument, a benchmark runs only the rows whose work contains it. */
static inline bool is_wanted(const char *work, int argc, char **argv) { return argc < 2 || strstr(work, argv[1]); }

#endif

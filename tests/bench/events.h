/* The event benchmark's machine: eight states, each with a transition and an action for each of eight events. */
#ifndef BENCH_EVENTS_H
#define BENCH_EVENTS_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { EVENTS = 400000 };

#define EACH_OF_EIGHT(X) X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7)
#define NEXT_STATE(state, event) (((state)*3 + (event)*5 + 1) % 8)
#define ACTION(state, event) (((state) + (event)*3) % 8)

static inline void mix(uint64_t *sum, unsigned action) { *sum = *sum * 3 + action; }

/* Sends EVENTS events to one lasting machine, and returns its state. */
int send_with_boost(const uint8_t *events, uint64_t *sum);

#ifdef __cplusplus
}
#endif

#endif

/* One set of generated rules, as a chart and as hand-written C. */
#ifndef BENCH_SHAPE_H
#define BENCH_SHAPE_H

#include <stackfsm.h>

enum { SHAPE_VARS = 5 };

/* The members that are in one state, by column. */
typedef struct ByState {
    double *a, *b, *c, *d, *e, *time, *inner_time;
    uint32_t *member;
    uint8_t *leaving;
    size_t count, polled;
} ByState;

typedef struct Shape {
    void (*declare)(sfsm_builder *builder);
    const sfsm_id *leaves; /* the chart's id for each of the switch's cases */
    size_t leaf_count, member_size;
    /* Members start with their variables, as doubles. */
    void (*update)(void *members, size_t count, double dt);
    void (*update_with_host)(void *members, size_t count, double dt, const double *e, double *c, double *d);
    int *(*state)(void *members, size_t index);
    void (*update_grouped)(ByState *groups, double dt);
    /* The same with a call of the host in each `enter`. */
    void (*declare_calling)(sfsm_builder *builder, void (*enter)(const sfsm_call *call));
    void (*update_calling)(void *members, size_t count, double dt, uint64_t *calls);
} Shape;

/* That call. Its result depends on the order of the calls. */
static __attribute__((noinline, unused)) void note_entry(uint64_t *calls, sfsm_id state) {
    *calls = *calls * 31 + state;
}

extern const Shape shape_flat, shape_nested;

#endif

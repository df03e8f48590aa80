/* The parts of the hand-written baselines that do not depend on the generated rules. */
#include "shape.h"
#include "timing.h"

#define SWITCH_FUNCTIONS(name)                                                                                         \
    static void update_##name(void *members, size_t count, double dt) {                                                \
        for (size_t i = 0; i < count; i++) step_##name((name *)members + i, dt, NULL);                                 \
    }                                                                                                                  \
    static void calling_##name(void *members, size_t count, double dt, uint64_t *calls) {                              \
        for (size_t i = 0; i < count; i++) step_##name((name *)members + i, dt, calls);                                \
    }                                                                                                                  \
    static void declare_##name(sfsm_builder *builder) { declare_calling_##name(builder, NULL); }                       \
    static void host_##name(void *members, size_t count, double dt, const double *e, double *c, double *d) {           \
        for (size_t i = 0; i < count; i++) {                                                                           \
            ((name *)members)[i].e = e[i];                                                                             \
            step_##name((name *)members + i, dt, NULL);                                                                \
            c[i] = ((name *)members)[i].c;                                                                             \
            d[i] = ((name *)members)[i].d;                                                                             \
        }                                                                                                              \
    }                                                                                                                  \
    static int *state_##name(void *members, size_t index) { return &((name *)members)[index].state; }

#define SHAPE(name)                                                                                                    \
    const Shape shape_##name = {declare_##name, leaves_##name,  sizeof leaves_##name / sizeof(sfsm_id),                \
                                sizeof(name),   update_##name,  host_##name,                                           \
                                state_##name,   grouped_##name, declare_calling_##name,                                \
                                calling_##name};

#define OPEN_GROUP(leaf)                                                                                               \
    {                                                                                                                  \
        ByState *g = &groups[leaf];                                                                                    \
        double *a = g->a, *b = g->b, *c = g->c, *d = g->d, *e = g->e, *time = g->time, *inner_time = g->inner_time;    \
        uint8_t *leaving = g->leaving;                                                                                 \
        size_t count = g->polled = g->count;                                                                           \
        (void)a, (void)b, (void)c, (void)d, (void)inner_time;                                                          \
        _Pragma("GCC ivdep") for (size_t i = 0; i < count; i++)
#define CLOSE_GROUP }

/* Downwards, so that the member which fills a gap has had its turn. */
static inline bool next_leaver(ByState *g) {
    size_t i = g->polled;
    for (uint64_t eight; i >= 8; i -= 8) {
        memcpy(&eight, g->leaving + i - 8, 8);
        if (!eight) continue;
        g->polled = i - 1 - (size_t)__builtin_clzll(eight) / 8;
        return true;
    }
    while (i && !g->leaving[i - 1]) i--;
    g->polled = i - 1;
    return i > 0;
}

#define OPEN_LEAVERS(leaf)                                                                                             \
    for (ByState *g = &groups[leaf]; next_leaver(g);)                                                                  \
        for (size_t i = g->polled, once = 1; once; once = 0)

static inline void regroup(ByState *from, size_t i, ByState *to, bool nested) {
    size_t last = --from->count, at = to->count++;
#define MOVE(column) (to->column[at] = from->column[i], from->column[i] = from->column[last])
    MOVE(a), MOVE(b), MOVE(c), MOVE(d), MOVE(e), MOVE(time), MOVE(member);
    if (nested) MOVE(inner_time);
}

/* Crowds against the same rules written by hand. Times are for one member in one frame. */
#include "shape.h"
#include "timing.h"

typedef struct Row {
    const char *work;
    const Shape *shape;
    size_t members;
    double change; /* the share of members that change state in a frame */
    enum { PLAIN, WITH_COLUMNS, WITH_CALLS, GROUPED } kind;
    const char *kernel;
} Row;

enum { SAMPLE = 500, WARM_UP = 1500, ROUNDS = 15 };
static const char *const names[SHAPE_VARS] = {"a", "b", "c", "d", "e"};

static double *vars_of(const Shape *shape, void *members, size_t index) {
    return (double *)(void *)((char *)members + index * shape->member_size);
}

static void *make_members(const Shape *shape, size_t count) {
    void *members = zeroed(count, shape->member_size);
    uint64_t seed = 1;
    for (size_t i = 0; i < count; i++) {
        double *vars = vars_of(shape, members, i);
        for (int v = 0; v < SHAPE_VARS; v++)
            vars[v] = draw_below(&seed, 100000) / 1e5 + (v == SHAPE_VARS - 1 ? 0.5 : -0.5);
        *shape->state(members, i) = (int)draw_below(&seed, (uint32_t)shape->leaf_count);
    }
    return members;
}

/* Runs the first few members on, and gives the share of them that change state in a frame. */
static double change_rate(const Shape *shape, void *members, size_t count, double dt) {
    enum { FRAMES = 1000 };
    int before[SAMPLE], changes = 0;
    if (count > SAMPLE) count = SAMPLE;
    for (int frame = 0; frame < FRAMES; frame++) {
        for (size_t i = 0; i < count; i++) before[i] = *shape->state(members, i);
        shape->update(members, count, dt);
        for (size_t i = 0; i < count; i++) changes += before[i] != *shape->state(members, i);
    }
    return changes / ((double)count * FRAMES);
}

static double dt_for(const Row *row) {
    double dt = row->change;
    for (int i = 0; i < 5; i++) {
        void *members = make_members(row->shape, SAMPLE);
        for (int frame = 0; frame < WARM_UP; frame++) row->shape->update(members, SAMPLE, dt);
        dt *= row->change / change_rate(row->shape, members, SAMPLE, dt);
        free(members);
    }
    return dt;
}

static uint64_t their_calls, our_calls;
static void enter(const sfsm_call *call) { note_entry(&our_calls, call->state); }

static sfsm_crowd *make_crowd(const Row *row, void *members) {
    sfsm_field vars[SHAPE_VARS + 1] = {{0}};
    for (int v = 0; v < SHAPE_VARS; v++) vars[v] = (sfsm_field){names[v], sfsm_number(0)};
    sfsm_builder *builder = sfsm_begin(&(sfsm_chart_desc){.vars = vars});
    row->shape->declare_calling(builder, row->kind == WITH_CALLS ? enter : NULL);
    sfsm_chart *chart = built(builder);
    sfsm_crowd *crowd = sfsm_crowd_new(chart, &(sfsm_crowd_desc){.kernel = row->kernel}, NULL);
    sfsm_chart_free(chart);
    for (size_t i = 0; i < row->members; i++) {
        for (int v = 0; v < SHAPE_VARS; v++) vars[v].value = sfsm_number(vars_of(row->shape, members, i)[v]);
        sfsm_machine *member = sfsm_spawn(crowd, &(sfsm_machine_desc){.vars = vars}, NULL);
        require(sfsm_go(member, row->shape->leaves[*row->shape->state(members, i)], NULL) == SFSM_OK, "spawning");
    }
    their_calls = our_calls = 0;
    return crowd;
}

static ByState *make_groups(const Row *row, void *members) {
    ByState *groups = zeroed(row->shape->leaf_count, sizeof *groups);
    size_t room = row->members + 72; /* so that columns do not start at the same place in a page */
    for (ByState *g = groups; g < groups + row->shape->leaf_count; g++) {
        double *at = zeroed(7 * room, sizeof *at);
        *g = (ByState){at,
                       at + room,
                       at + 2 * room,
                       at + 3 * room,
                       at + 4 * room,
                       at + 5 * room,
                       at + 6 * room,
                       zeroed(room, sizeof(uint32_t)),
                       zeroed(room, 1),
                       0,
                       0};
    }
    for (size_t i = 0; i < row->members; i++) {
        ByState *g = &groups[*row->shape->state(members, i)];
        for (size_t v = 0; v < SHAPE_VARS; v++) g->a[v * room + g->count] = vars_of(row->shape, members, i)[v];
        g->member[g->count++] = (uint32_t)i;
    }
    return groups;
}

static void check_equal(const Row *row, sfsm_crowd *crowd, void *members) {
    for (size_t i = 0; i < row->members; i++) {
        const sfsm_machine *member = sfsm_crowd_at(crowd, i);
        require(sfsm_state(member) == row->shape->leaves[*row->shape->state(members, i)], "states differ");
        for (sfsm_id v = 0; v < SHAPE_VARS; v++)
            require(sfsm_var(member, v + 1).as.number == vars_of(row->shape, members, i)[v], "variables differ");
    }
}

static void check_and_free_groups(const Row *row, sfsm_crowd *crowd, ByState *groups) {
    for (size_t leaf = 0; leaf < row->shape->leaf_count; leaf++) {
        ByState *g = &groups[leaf];
        require(sfsm_crowd_count(crowd, row->shape->leaves[leaf]) == g->count, "groups differ");
        for (size_t i = 0; i < g->count; i++)
            require(sfsm_var(sfsm_crowd_at(crowd, g->member[i]), 3).as.number == g->c[i], "grouped variables differ");
        free(g->a), free(g->member), free(g->leaving);
    }
    free(groups);
}

typedef struct Sides {
    const Row *row;
    double dt;
    void *members;
    ByState *groups;
    sfsm_crowd *crowd;
    double *in, *their_out, *our_out;
} Sides;

static void run_baseline(const Sides *s, size_t frames) {
    size_t count = s->row->members;
    while (frames--) {
        if (s->groups)
            s->row->shape->update_grouped(s->groups, s->dt);
        else if (s->row->kind == WITH_COLUMNS)
            s->row->shape->update_with_host(s->members, count, s->dt, s->in, s->their_out, s->their_out + count);
        else if (s->row->kind == WITH_CALLS)
            s->row->shape->update_calling(s->members, count, s->dt, &their_calls);
        else
            s->row->shape->update(s->members, count, s->dt);
    }
}

static void run_ours(const Sides *s, size_t frames) {
    size_t count = s->row->members;
    while (frames--) {
        if (s->row->kind == WITH_COLUMNS) sfsm_crowd_set(s->crowd, 5, s->in, count);
        sfsm_crowd_update(s->crowd, s->dt);
        if (s->row->kind != WITH_COLUMNS) continue;
        sfsm_crowd_get(s->crowd, 3, s->our_out, count);
        sfsm_crowd_get(s->crowd, 4, s->our_out + count, count);
    }
}

static void run_row(const Row *row) {
    size_t count = row->members, frames = count < 100000 ? 2000000 / count : 10000000 / count;
    Sides s = {row,  dt_for(row), make_members(row->shape, count), NULL, NULL, zeroed(5 * count, sizeof(double)),
               NULL, NULL};
    s.crowd = make_crowd(row, s.members);
    s.groups = row->kind == GROUPED ? make_groups(row, s.members) : NULL;
    s.their_out = s.in + count;
    s.our_out = s.in + 3 * count;
    for (size_t i = 0; i < count; i++) s.in[i] = vars_of(row->shape, s.members, i)[SHAPE_VARS - 1];
    size_t warm_up = count > 100000 ? WARM_UP / 5 : WARM_UP;
    run_baseline(&s, warm_up);
    run_ours(&s, warm_up);
    double theirs = 0, ours = 0;
    for (int round = 0; round < ROUNDS; round++) {
        KEEP_BEST(theirs, frames * count, run_baseline(&s, frames));
        KEEP_BEST(ours, frames * count, run_ours(&s, frames));
    }
    if (s.groups)
        check_and_free_groups(row, s.crowd, s.groups);
    else
        check_equal(row, s.crowd, s.members);
    require(memcmp(s.their_out, s.our_out, 2 * count * sizeof(double)) == 0, "columns differ");
    require(their_calls == our_calls, "the calls differ");
    if (!s.groups) {
        double share = change_rate(row->shape, s.members, count, s.dt) / row->change;
        require(share > 0.8 && share < 1.25, "members changed state more or less often than the row says");
    }
    report(row->work, row->kind == GROUPED ? "C, grouped by state" : "C switch", theirs, ours);
    sfsm_crowd_free(s.crowd);
    free(s.members);
    free(s.in);
}

/* Rollback networking copies a crowd in every frame, and may put it back as often. */
static void run_rollback(const Row *row) {
    Sides s = {.row = row, .dt = dt_for(row), .members = make_members(row->shape, row->members)};
    s.crowd = make_crowd(row, s.members);
    run_baseline(&s, WARM_UP);
    run_ours(&s, WARM_UP);
    sfsm_snapshot *snapshot = NULL;
    const size_t size = row->members * row->shape->member_size;
    void *copy = zeroed(size, 1);
    double theirs = 0, ours = 0;
    for (int round = 0; round < 20 * ROUNDS; round++) {
        double copying = 0, copying_back = 0, taking = 0, rewinding = 0;
        KEEP_BEST(copying, row->members, memcpy(copy, s.members, size));
        run_baseline(&s, 10);
        KEEP_BEST(copying_back, row->members, memcpy(s.members, copy, size));
        KEEP_BEST(taking, row->members, require(sfsm_crowd_take_snapshot(s.crowd, &snapshot) == SFSM_OK, "snapshot"));
        run_ours(&s, 10);
        KEEP_BEST(rewinding, row->members, require(sfsm_crowd_rewind(s.crowd, snapshot) == SFSM_OK, "rewind"));
        if (theirs == 0 || copying + copying_back < theirs) theirs = copying + copying_back;
        if (ours == 0 || taking + rewinding < ours) ours = taking + rewinding;
    }
    check_equal(row, s.crowd, s.members);
    report(row->work, "memcpy of the switch's members", theirs, ours);
    free(copy);
    sfsm_snapshot_free(snapshot);
    sfsm_crowd_free(s.crowd);
    free(s.members);
}

int main(int argc, char **argv) {
    static const Row rows[] = {
        {"Crowd of 10,000, 8 states, 1% change", &shape_flat, 10000, 0.01, PLAIN, NULL},
        {"Crowd of 100,000, 8 states, 1% change", &shape_flat, 100000, 0.01, PLAIN, NULL},
        {"Crowd of 1,000,000, 8 states, 1% change", &shape_flat, 1000000, 0.01, PLAIN, NULL},
        {"Crowd of 10,000, 40 nested states, 1% change", &shape_nested, 10000, 0.01, PLAIN, NULL},
        {"Crowd of 100,000, 40 nested states, 1% change", &shape_nested, 100000, 0.01, PLAIN, NULL},
        {"Crowd of 10,000, 5% change", &shape_flat, 10000, 0.05, PLAIN, NULL},
        {"Crowd of 100,000, 5% change", &shape_flat, 100000, 0.05, PLAIN, NULL},
        {"Crowd of 10,000, one column set and two read", &shape_flat, 10000, 0.01, WITH_COLUMNS, NULL},
        {"Crowd of 100,000, one column set and two read", &shape_flat, 100000, 0.01, WITH_COLUMNS, NULL},
        {"Crowd of 10,000, 1% change, a host's call in each `enter`", &shape_flat, 10000, 0.01, WITH_CALLS, NULL},
        {"Crowd of 100", &shape_flat, 100, 0.01, PLAIN, NULL},
        {"Crowd of 10,000, against the limit", &shape_flat, 10000, 0.01, GROUPED, NULL},
        {"Crowd of 100,000, against the limit", &shape_flat, 100000, 0.01, GROUPED, NULL}};
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++)
        if (is_wanted(rows[i].work, argc, argv)) run_row(&rows[i]);
    static const Row rollbacks[] = {
        {"Snapshot and rewind of a crowd of 10,000, 8 states", &shape_flat, 10000, 0.01, PLAIN, NULL},
        {"Snapshot and rewind of a crowd of 10,000, 40 nested states", &shape_nested, 10000, 0.01, PLAIN, NULL}};
    for (size_t i = 0; i < sizeof rollbacks / sizeof *rollbacks; i++)
        if (is_wanted(rollbacks[i].work, argc, argv)) run_rollback(&rollbacks[i]);
    for (size_t i = 1; sfsm_kernel_name(i); i++) {
        char work[80];
        snprintf(work, sizeof work, "Crowd of 100,000 on the %s kernel", sfsm_kernel_name(i));
        if (is_wanted(work, argc, argv)) run_row(&(Row){work, &shape_flat, 100000, 0.01, PLAIN, sfsm_kernel_name(i)});
    }
    return 0;
}

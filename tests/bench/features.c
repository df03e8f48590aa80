/* Each feature from C, at a usual size and at ten times that. The usual size is the baseline, so a ratio near 1 means
 * that the cost grows as the work does. */
#include "timing.h"

enum { ROUNDS = 7, NAME_SIZE = 24, WIDE_VARS = 16 };
static const double frame = 1.0 / 60;

typedef struct Fixture {
    size_t size;
    uint64_t seed;
    sfsm_chart *chart;
    sfsm_crowd *crowd;
    sfsm_machine **machines;
    double *list;
} Fixture;

typedef struct Feature {
    const char *name;
    size_t size;
    sfsm_chart *(*declare)(void);
    enum { NOBODY, LONE, CROWD, STACKED_CROWD } population;
    void (*work)(Fixture *f); /* `size` units of it */
} Feature;

static const char *numbered(char *name, const char *stem, size_t number) {
    snprintf(name, NAME_SIZE, "%s%zu", stem, number);
    return name;
}

static sfsm_builder *begin_with(size_t var_count, const sfsm_function *functions) {
    char names[WIDE_VARS][NAME_SIZE];
    sfsm_field vars[WIDE_VARS + 1] = {{0}};
    for (size_t i = 0; i < var_count; i++) vars[i] = (sfsm_field){numbered(names[i], "v", i), sfsm_number(0)};
    return sfsm_begin(&(sfsm_chart_desc){.vars = vars, .functions = functions});
}

/* States that follow each other on a timer and on the event "next". They start after `first` others. */
static void add_ring(sfsm_builder *builder, const char *parent, size_t first, size_t count, const char *update) {
    for (size_t i = 0; i < count; i++) {
        char name[NAME_SIZE], next[NAME_SIZE];
        numbered(name, "s", first + i);
        numbered(next, "s", first + (i + 1) % count);
        sfsm_add_state(builder,
                       &(sfsm_state_desc){
                           .name = name, .parent = parent, .enter.code = "v1 = 1 + random()", .update.code = update});
        sfsm_add_trigger(builder, &(sfsm_trigger_desc){.state = name, .after_code = "v1", .to = next});
        sfsm_add_trigger(builder, &(sfsm_trigger_desc){.state = name, .on = "next", .to = next});
    }
}

static sfsm_chart *ring_of(size_t states, size_t vars, const char *update) {
    sfsm_builder *builder = begin_with(vars, NULL);
    sfsm_add_trigger(builder, &(sfsm_trigger_desc){.on = "hit", .action.code = "v2 -= event.damage"});
    add_ring(builder, NULL, 0, states, update);
    return built(builder);
}

static sfsm_chart *ring(void) { return ring_of(8, 5, "v0 += dt"); }
static sfsm_chart *wide_ring(void) {
    return ring_of(8, WIDE_VARS, "v0 += v3 * dt; v4 += v5 * dt; v6 = v7 - v8; v9 = v10 * v11; v12 = v13 + v14 * v15");
}
static sfsm_chart *branching_ring(void) {
    return ring_of(8, 5, "if v0 > 1 and v1 < 1.5 then v0 = 0 else v0 += dt / sqrt(v1) end");
}

static sfsm_chart *regions(void) {
    sfsm_builder *builder = begin_with(5, NULL);
    sfsm_add_state(builder, &(sfsm_state_desc){.name = "all", .parallel = true});
    for (size_t i = 0; i < 3; i++) {
        char region[NAME_SIZE];
        sfsm_add_state(builder, &(sfsm_state_desc){.name = numbered(region, "region", i), .parent = "all"});
        add_ring(builder, region, 3 * i, 3, "v0 += dt");
    }
    return built(builder);
}

/* The ring, with a trigger of the chart's own. */
static sfsm_chart *ring_with(const sfsm_trigger_desc *trigger) {
    sfsm_builder *builder = begin_with(5, NULL);
    sfsm_add_trigger(builder, trigger);
    add_ring(builder, NULL, 0, 8, "v0 += dt");
    return built(builder);
}

static sfsm_chart *with_every(void) {
    return ring_with(&(sfsm_trigger_desc){.every.seconds = 1, .action.code = "v2 += 1"});
}
static sfsm_chart *with_held(void) {
    return ring_with(&(sfsm_trigger_desc){.when.code = "v1 > 1.5", .held.seconds = 1, .action.code = "v2 += 1"});
}
static sfsm_chart *with_since(void) {
    return ring_with(&(sfsm_trigger_desc){.when.code = "since('s0') < 0", .action.code = "v2 += 1"});
}

static sfsm_chart *with_always(void) {
    return ring_with(&(sfsm_trigger_desc){.always = true, .when.code = "v2 < 0", .action.code = "v2 = 0"});
}

static sfsm_value say_no(const sfsm_call *call, const sfsm_value *args, int count) {
    (void)call, (void)args, (void)count;
    return sfsm_boolean(false);
}

/* The first half holds for about one member in a hundred. */
static sfsm_chart *with_guarded_call(void) {
    sfsm_builder *builder = begin_with(5, (sfsm_function[]){{"sees", "->b", say_no, NULL}, {0}});
    sfsm_add_trigger(builder, &(sfsm_trigger_desc){.when.code = "v1 > 1.99 and sees()", .action.code = "v2 += 1"});
    add_ring(builder, NULL, 0, 8, "v0 += dt");
    return built(builder);
}

/* Each state takes the event only after a while, and until then it is kept. */
static sfsm_chart *buffering(void) {
    sfsm_builder *builder = sfsm_begin(&(sfsm_chart_desc){.buffer = (sfsm_field[]){{"next", sfsm_number(0.1)}, {0}}});
    sfsm_add_state(builder, &(sfsm_state_desc){.name = "a"});
    sfsm_add_trigger(builder, &(sfsm_trigger_desc){.state = "a", .on = "next", .after = 0.05, .to = "a"});
    return built(builder);
}

static void do_nothing(const sfsm_call *call) { (void)call; }
static void wait_again(const sfsm_call *call, sfsm_task *task) {
    if (!task->cancelled) sfsm_wait(call->machine, 0);
}

static sfsm_chart *one_state(const sfsm_state_desc *state) {
    sfsm_builder *builder = sfsm_begin(NULL);
    sfsm_add_state(builder, state);
    return built(builder);
}

static sfsm_chart *routine(void) { return one_state(&(sfsm_state_desc){.name = "a", .routine.fn = wait_again}); }
static sfsm_chart *string_routine(void) {
    return one_state(&(sfsm_state_desc){.name = "a", .routine.code = "while true do wait(1 + random()) end"});
}
static sfsm_chart *function(void) { return one_state(&(sfsm_state_desc){.name = "a", .update.fn = do_nothing}); }

static void declare(Fixture *f) { sfsm_chart_free(ring_of(f->size, 5, "v0 += dt")); }

static void replace_lone(Fixture *f) {
    for (size_t i = 0; i < f->size; i++) {
        sfsm_close(f->machines[i]);
        sfsm_free(f->machines[i]);
        f->machines[i] = sfsm_new(f->chart, NULL, NULL);
    }
}

static void replace_members(Fixture *f) {
    for (size_t i = 0; i < f->size; i++) {
        sfsm_machine **member = &f->machines[draw_below(&f->seed, (uint32_t)f->size)];
        sfsm_close(*member);
        sfsm_free(*member);
        *member = sfsm_spawn(f->crowd, NULL, NULL);
    }
}

static void update_lone(Fixture *f) {
    for (size_t i = 0; i < f->size; i++) require(sfsm_update(f->machines[i], frame) == SFSM_OK, "update");
}

static void update_crowd(Fixture *f) { require(sfsm_crowd_update(f->crowd, frame) == SFSM_OK, "update"); }

static void send_each(Fixture *f) {
    sfsm_id next = sfsm_event_id(f->chart, "next");
    for (size_t i = 0; i < f->size; i++) require(sfsm_send(f->machines[i], next, NULL) == SFSM_OK, "send");
}

static void press_and_update(Fixture *f) {
    sfsm_id next = sfsm_event_id(f->chart, "next");
    for (size_t i = 0; i < f->size; i++) require(sfsm_send(f->machines[i], next, NULL) >= SFSM_OK, "send");
    update_lone(f);
}

static void send_change(Fixture *f) {
    require(sfsm_crowd_send(f->crowd, sfsm_event_id(f->chart, "next"), NULL) == SFSM_OK, "send");
}

static void send_value(Fixture *f) {
    const sfsm_field fields[] = {{"damage", sfsm_number(1)}, {0}};
    require(sfsm_crowd_send(f->crowd, sfsm_event_id(f->chart, "hit"), fields) == SFSM_OK, "send");
}

static void walk(Fixture *f) {
    size_t count = 0;
    for (sfsm_cursor cursor = {0}; sfsm_crowd_next(f->crowd, 1, &cursor);) count++;
    require(count == sfsm_crowd_count(f->crowd, 1), "each");
}

static void get_and_set(Fixture *f) {
    require(sfsm_crowd_get(f->crowd, 1, f->list, f->size) == SFSM_OK &&
                sfsm_crowd_set(f->crowd, 3, f->list, f->size) == SFSM_OK,
            "columns");
}

static void push_and_pop(Fixture *f) {
    for (size_t i = 0; i < f->size; i++) require(sfsm_push(*f->machines, 2, NULL) == SFSM_OK, "push");
    for (size_t i = 0; i < f->size; i++) require(sfsm_pop(*f->machines, NULL) == SFSM_OK, "pop");
}

static double time_at(const Feature *feature, size_t size, size_t repeats) {
    Fixture f = {size,
                 1,
                 feature->declare(),
                 NULL,
                 (sfsm_machine **)zeroed(size, sizeof(sfsm_machine *)),
                 zeroed(size, sizeof(double))};
    if (feature->population >= CROWD) f.crowd = sfsm_crowd_new(f.chart, NULL, NULL);
    for (size_t i = 0; feature->population && i < size; i++)
        f.machines[i] = f.crowd ? sfsm_spawn(f.crowd, NULL, NULL) : sfsm_new(f.chart, NULL, NULL);
    for (size_t i = 0; feature->population == STACKED_CROWD && i < size; i++) sfsm_push(f.machines[i], 1, NULL);
    for (int i = 0; f.crowd && i < 20; i++) sfsm_crowd_update(f.crowd, 0.4); /* spreads the members over the states */
    double best = 0;
    for (int round = 0; round < ROUNDS; round++)
        KEEP_BEST(best, size * repeats, for (size_t i = 0; i < repeats; i++) feature->work(&f));
    for (size_t i = 0; !f.crowd && i < size; i++) sfsm_free(f.machines[i]);
    sfsm_crowd_free(f.crowd);
    sfsm_chart_free(f.chart);
    free((void *)f.machines);
    free(f.list);
    return best;
}

int main(int argc, char **argv) {
    static const Feature features[] = {
        {"declare, a state", 200, ring, NOBODY, declare},
        {"close, free and new", 1000, ring, LONE, replace_lone},
        {"close, free and spawn at random", 1000, ring, CROWD, replace_members},
        {"push and pop, by depth", 1000, ring, LONE, push_and_pop},
        {"a lone machine's frame, three regions", 100, regions, LONE, update_lone},
        {"a lone machine's frame, a routine", 100, routine, LONE, update_lone},
        {"a lone machine's frame, a string routine", 100, string_routine, LONE, update_lone},
        {"a lone machine's frame, `every`", 100, with_every, LONE, update_lone},
        {"a lone machine's frame, `held`", 100, with_held, LONE, update_lone},
        {"a buffered press and a lone machine's frame", 100, buffering, LONE, press_and_update},
        {"an event to a lone machine, three regions", 100, regions, LONE, send_each},
        {"an event to one member", 1000, ring, CROWD, send_each},
        {"an event to one member with a covered entry", 1000, ring, STACKED_CROWD, send_each},
        {"a member's frame, branches and `enter`", 10000, branching_ring, CROWD, update_crowd},
        {"a member's frame, three regions", 10000, regions, CROWD, update_crowd},
        {"a member's frame, 16 variables", 10000, wide_ring, CROWD, update_crowd},
        {"a member's frame, a C function", 10000, function, CROWD, update_crowd},
        {"a member's frame, a routine", 1000, routine, CROWD, update_crowd},
        {"a member's frame, a string routine", 10000, string_routine, CROWD, update_crowd},
        {"a member's frame, one timer", 10000, ring, CROWD, update_crowd},
        {"a member's frame, one timer and a covered entry", 10000, ring, STACKED_CROWD, update_crowd},
        {"a member's frame, `every`", 10000, with_every, CROWD, update_crowd},
        {"a member's frame, `held`", 10000, with_held, CROWD, update_crowd},
        {"a member's frame, `since`", 10000, with_since, CROWD, update_crowd},
        {"a member's frame, `always`", 10000, with_always, CROWD, update_crowd},
        {"a member's frame, a call behind a test", 10000, with_guarded_call, CROWD, update_crowd},
        {"an event that moves every member", 10000, ring, CROWD, send_change},
        {"an event with a value to every member", 10000, ring, CROWD, send_value},
        {"a walk over one state, a member", 10000, ring, CROWD, walk},
        {"get and set, a member", 10000, ring, CROWD, get_and_set},
    };
    for (const Feature *feature = features; feature < features + sizeof features / sizeof *features; feature++) {
        char work[120], baseline[40];
        snprintf(work, sizeof work, "From C: %s, at %zu", feature->name, 10 * feature->size);
        snprintf(baseline, sizeof baseline, "the same at %zu", feature->size);
        if (is_wanted(work, argc, argv))
            report(work, baseline, time_at(feature, feature->size, 50), time_at(feature, 10 * feature->size, 5));
    }
    return 0;
}

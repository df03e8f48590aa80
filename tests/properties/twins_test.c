/* A watched machine takes the general path. An unwatched twin, alone or in a crowd, takes every shortcut that there is;
 * another finds no room in its chart's cache of plans. Neither their callbacks nor their callers may see a difference.
 */
#include <math.h>

#include "random_chart.h"
#include "support.h"

enum { CALLS = 150, MAX_IDS = 64, MAX_SIGHTS = 1 << 17 };

typedef enum Way { WATCHED, ALONE, STAGED, MEMBER, UNCACHED, UNCACHED_MEMBER, WAYS } Way;
static const char *const way_names[] = {"watched",     "alone",    "in stages",
                                        "as a member", "uncached", "as an uncached member"};

typedef struct Sight {
    const char *what;
    double value;
} Sight;

/* A machine's context. The watched twin writes what it sees, and the others compare. */
typedef struct Twin {
    Way way;
    uint64_t seed;
    test_dice dice;
    sfsm_machine *machine;
    const sfsm_call *last_call;  /* a lone machine gives the same one to all its callbacks */
    sfsm_chart *const *editions; /* two builds of one chart */
    sfsm_value save;
    sfsm_snapshot *snapshot;
    Sight *sights;
    size_t seen;
    int call, meddling_left;
    uint32_t shyness; /* callbacks meddle once in so many times */
} Twin;

static void see(Twin *twin, const char *what, double value) {
    assert_true(twin->seen < MAX_SIGHTS);
    Sight *sight = &twin->sights[twin->seen++];
    if (twin->way == WATCHED) *sight = (Sight){what, value};
    if (sight->what == what && (sight->value == value || (isnan(sight->value) && isnan(value)))) return;
    fail_msg("seed %d, call %d, %s: saw %s %g in place of %s %g", (int)twin->seed, twin->call, way_names[twin->way],
             what, value, sight->what, sight->value);
}

static void see_value(Twin *twin, const char *what, sfsm_value value) {
    if (value.type > SFSM_TEXT) value = sfsm_get(value, "amount");
    see(twin, what,
        value.type == SFSM_NUMBER    ? value.as.number
        : value.type == SFSM_BOOLEAN ? -1000.0 - value.as.boolean
                                     : -2000.0 - value.length - value.type);
}

static void see_machine(Twin *twin) {
    sfsm_machine *m = twin->machine;
    sfsm_id ids[MAX_IDS];
    size_t count = sfsm_states(m, ids, MAX_IDS);
    for (size_t i = 0; i < count; i++) see(twin, "the innermost state", ids[i]);
    see(twin, "the depth", (double)sfsm_stack(m, NULL, 0));
    see(twin, "done", sfsm_done(m));
    see(twin, "the time", sfsm_time(m, SFSM_NONE));
    sfsm_id state = 1 + roll(&twin->dice, sfsm_count(sfsm_chart_of(m), SFSM_STATE));
    see(twin, "is", sfsm_is(m, state));
    see(twin, "a state's time", sfsm_time(m, state));
    for (sfsm_id var = 1; var <= sfsm_count(sfsm_chart_of(m), SFSM_VAR); var++)
        see_value(twin, "a variable", sfsm_var(m, var));
}

static void ignore(const sfsm_call *call, const sfsm_notice *notice) { (void)call, (void)notice; }

static const sfsm_field *some_fields(Twin *twin) {
    static const sfsm_field fields[] = {{"amount", {.type = SFSM_NUMBER, .as.number = 3}}, {0}};
    return twin->seed % 3 == 0 && one_in(&twin->dice, 3) ? fields : NULL;
}

static sfsm_status send_somehow(Twin *twin) {
    sfsm_id event = 1 + roll(&twin->dice, sfsm_count(sfsm_chart_of(twin->machine), SFSM_EVENT));
    if (!one_in(&twin->dice, 4)) return sfsm_send(twin->machine, event, some_fields(twin));
    sfsm_value values[] = {sfsm_nil(), sfsm_nil(), sfsm_number(2), sfsm_text("text")};
    return sfsm_request(twin->machine, &(sfsm_request_desc){SFSM_SEND, event, .value = PICK(&twin->dice, values)});
}

static sfsm_status probe(Twin *twin) {
    sfsm_verb verb = SFSM_STAY;
    sfsm_id target = SFSM_NONE;
    see(twin, "peek", sfsm_peek(twin->machine, &verb, &target));
    see(twin, "peek's change", 100.0 * verb + target);
    return sfsm_can(twin->machine, &(sfsm_request_desc){.verb = SFSM_SEND, .name = "e1"});
}

static sfsm_status save_or_go_back(Twin *twin) {
    uint32_t choice = roll(&twin->dice, 4);
    if (choice == 0) return sfsm_take_snapshot(twin->machine, &twin->snapshot);
    if (choice == 1) return sfsm_rewind(twin->machine, twin->snapshot);
    if (choice == 2) return sfsm_restore(twin->machine, twin->save, NULL);
    sfsm_release(twin->save);
    twin->save = sfsm_nil();
    return sfsm_save(twin->machine, NULL, &twin->save);
}

static sfsm_status reload(Twin *twin) {
    sfsm_chart *other = twin->editions[sfsm_chart_of(twin->machine) == twin->editions[0]];
    if (sfsm_crowd_of(twin->machine)) return sfsm_crowd_reload(sfsm_crowd_of(twin->machine), other, NULL);
    return sfsm_reload(twin->machine, other, NULL);
}

/* What may be done from outside and from a callback alike. */
static sfsm_status ask_something(Twin *twin) {
    static const char *const numbers[] = {"x", "y", "z", "fuel"};
    sfsm_machine *m = twin->machine;
    test_dice *dice = &twin->dice;
    sfsm_id state = 1 + roll(dice, sfsm_count(sfsm_chart_of(m), SFSM_STATE));
    sfsm_id var = sfsm_var_id(sfsm_chart_of(m), PICK(dice, numbers));
    switch (roll(dice, 16)) {
    case 0: return sfsm_go(m, state, some_fields(twin));
    case 1: return sfsm_push(m, state, some_fields(twin));
    case 2: return sfsm_stack(m, NULL, 0) > 1 ? sfsm_pop(m, some_fields(twin)) : SFSM_OK;
    case 3: return one_in(dice, 3) ? sfsm_reset(m, SFSM_NONE, NULL) : sfsm_halt(m);
    case 4: return probe(twin);
    case 5: return sfsm_watch(m, one_in(dice, 6) || twin->way == WATCHED ? ignore : NULL, NULL);
    case 6:
    case 7:
    case 8: return sfsm_set_var(m, var, sfsm_number(roll(dice, 5)));
    case 9: return save_or_go_back(twin);
    default: return send_somehow(twin);
    }
}

static void see_call(const sfsm_call *call, const char *what) {
    Twin *twin = call->context;
    assert_ptr_equal(call->machine, twin->machine);
    twin->last_call = call;
    see(twin, what, call->state);
    see(twin, "dt", call->dt);
    see_value(twin, "the event", *call->event);
    see_value(twin, "the data", *call->data);
    see_machine(twin);
    if (!twin->meddling_left || !one_in(&twin->dice, twin->shyness)) return;
    twin->meddling_left--;
    if (one_in(&twin->dice, 10))
        see(twin, "the first failure", sfsm_fail(call->machine, "on purpose"));
    else
        see(twin, "a callback's request", ask_something(twin));
}

static void on_action(const sfsm_call *call) { see_call(call, "a callback of"); }

static bool on_condition(const sfsm_call *call) {
    see_call(call, "a condition of");
    return sfsm_random(call->machine) < 0.3;
}

/* A member stays in its row for as long as its callbacks ask nothing of it. */
static void see_call_seldom(const sfsm_call *call, const char *what) {
    Twin *twin = call->context;
    see(twin, what, call->state + call->dt);
    if (one_in(&twin->dice, 16)) see_call(call, what);
}

static void on_aloof_action(const sfsm_call *call) { see_call_seldom(call, "an aloof callback of"); }

static bool on_aloof_condition(const sfsm_call *call) {
    see_call_seldom(call, "an aloof condition of");
    return one_in(&((Twin *)call->context)->dice, 6);
}

static void routine(const sfsm_call *call, sfsm_task *task) {
    see_call(call, "a routine of");
    if (!task->cancelled && task->stage++ < 2) sfsm_wait(call->machine, 0.25);
}

static sfsm_status update_in_stages(Twin *twin, double dt) {
    sfsm_frame frame = {.update = on_action, .condition = on_condition};
    sfsm_stage stage = sfsm_frame_begin(twin->machine, &frame, dt);
    if (stage == SFSM_STAGE_DECLINED) return sfsm_update(twin->machine, dt);
    while (twin->last_call && (stage == SFSM_STAGE_UPDATE || stage == SFSM_STAGE_CONDITION)) {
        if (stage == SFSM_STAGE_UPDATE) on_action(twin->last_call);
        stage =
            sfsm_frame_continue(twin->machine, &frame, stage == SFSM_STAGE_CONDITION && on_condition(twin->last_call));
    }
    return stage == SFSM_STAGE_OVER ? SFSM_OK : sfsm_frame_finish(twin->machine, &frame);
}

static sfsm_status call_from_outside(Twin *twin) {
    sfsm_machine *m = twin->machine;
    double dt = 0.0625 * roll(&twin->dice, 5);
    uint32_t choice = roll(&twin->dice, 32);
    if (choice == 0) return sfsm_act(m, dt);
    if (choice == 1) return sfsm_poll(m);
    if (choice == 2) return sfsm_draw(m);
    if (choice == 3 && one_in(&twin->dice, 4)) return reload(twin);
    if (choice < 16) return ask_something(twin);
    if (twin->way == STAGED) return update_in_stages(twin, dt);
    return sfsm_crowd_of(m) && choice < 28 ? sfsm_crowd_update(sfsm_crowd_of(m), dt) : sfsm_update(m, dt);
}

static size_t live(sfsm_chart *const editions[2], uint64_t seed, Way way, Sight *sights) {
    sfsm_chart *chart = editions[0];
    Twin twin = {way, seed, {.seed = seed << 40}, .editions = editions, .sights = sights, .shyness = seed % 4 ? 40 : 4};
    test_heap heap = {0};
    sfsm_machine_desc desc = {.context = &twin, .seed = seed, .unstarted = true, .allocator = heap_allocator(&heap)};
    bool is_member = way == MEMBER || way == UNCACHED_MEMBER;
    sfsm_crowd *crowd = is_member ? sfsm_crowd_new(chart, &(sfsm_crowd_desc){.allocator = desc.allocator}, NULL) : NULL;
    twin.machine = crowd ? sfsm_spawn(crowd, &desc, NULL) : sfsm_new(chart, &desc, NULL);
    if (way == WATCHED) assert_ok(sfsm_watch(twin.machine, ignore, NULL));
    see(&twin, "the start", sfsm_start(twin.machine));
    for (; twin.call < CALLS && !sfsm_closed(twin.machine) && twin.seen < MAX_SIGHTS / 2; twin.call++) {
        twin.meddling_left = 4;
        see(&twin, "the status", call_from_outside(&twin));
        see_machine(&twin);
    }
    if (!sfsm_closed(twin.machine)) see(&twin, "the generator", sfsm_random(twin.machine));
    see(&twin, "the close", sfsm_close(twin.machine));
    sfsm_free(twin.machine);
    sfsm_crowd_free(crowd);
    sfsm_release(twin.save);
    sfsm_snapshot_free(twin.snapshot);
    assert_int_equal(heap.blocks, 0);
    return twin.seen;
}

static void build_editions(sfsm_chart *editions[2], uint64_t seed, random_chart_desc desc, test_heap *heap) {
    desc.allocator = heap_allocator(heap);
    for (int i = 0; i < 2; i++) {
        sfsm_error error;
        editions[i] = random_chart(&(test_dice){.seed = seed << 32}, &desc, &error);
        if (!editions[i]) fail_msg("%s", error.message);
    }
}

static void compare_twins(const random_chart_desc *desc) {
    static Sight sights[MAX_SIGHTS];
    uint64_t cases = cases_to_try(800), cramped_cases = 0;
    for (uint64_t seed = 1; seed <= cases; seed++) {
        test_heap roomy = {0}, cramped = {0};
        sfsm_chart *cached[2], *uncached[2];
        build_editions(cached, seed, *desc, &roomy);
        build_editions(uncached, seed, *desc, &cramped);
        cramped.fail_from = cramped.allocations + 1 + seed % 3;
        size_t seen = live(cached, seed, WATCHED, sights);
        for (Way way = ALONE; way < WAYS; way++)
            assert_int_equal(live(way < UNCACHED ? cached : uncached, seed, way, sights), seen);
        for (int i = 0; i < 2; i++) {
            sfsm_chart_free(cached[i]);
            sfsm_chart_free(uncached[i]);
        }
        cramped_cases += cramped.refusals != 0;
    }
    assert_true(cramped_cases > cases / 2);
}

TEST(charts_of_strings) { compare_twins(&(random_chart_desc){0}); }
TEST(charts_that_run_in_columns) { compare_twins(&(random_chart_desc){.columns = true}); }
TEST(charts_of_functions) { compare_twins(&(random_chart_desc){.action = on_action, .condition = on_condition}); }

TEST(charts_with_routines) {
    compare_twins(&(random_chart_desc){.action = on_action, .condition = on_condition, .routine = routine});
}

TEST(charts_of_functions_that_seldom_use_their_machine) {
    compare_twins(&(random_chart_desc){.columns = true, .action = on_aloof_action, .condition = on_aloof_condition});
}

RUN_TESTS(cmocka_unit_test(charts_of_strings), cmocka_unit_test(charts_that_run_in_columns),
          cmocka_unit_test(charts_of_functions), cmocka_unit_test(charts_with_routines),
          cmocka_unit_test(charts_of_functions_that_seldom_use_their_machine))

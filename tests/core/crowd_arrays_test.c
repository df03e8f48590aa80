/* Variables that are bound to the host's arrays. */
#include <math.h>

#include "random_chart.h"
#include "support.h"

enum { CAPACITY = 700 };

typedef struct Unit {
    uint8_t is_angry;
    float speed;
    int32_t steps;
} Unit;

static double xs[CAPACITY];
static Unit units[CAPACITY];

static sfsm_value teleport(const sfsm_call *call, const sfsm_value *args, int count) {
    (void)args, (void)count;
    double *x = &xs[sfsm_key(call->machine)];
    *x = *x * 100;
    return sfsm_nil();
}

static sfsm_chart *make_chart(void) {
    sfsm_builder *b = sfsm_begin(&(sfsm_chart_desc){
        .vars = FIELDS({"x", sfsm_number(7)}, {"speed", sfsm_number(0)}, {"steps", sfsm_number(0)},
                       {"angry", sfsm_boolean(false)}, {"name", sfsm_text("")}, {"seen", sfsm_number(0)}),
        .shared = FIELDS({"goal", sfsm_number(0)}),
        .functions = (sfsm_function[]){{"teleport", "->", teleport, NULL}, {0}}});
    STATE(b, .name = "walk", .update.code = "x += speed * dt; steps += 1.5");
    STATE(b, .name = "rage", .enter.code = "speed = 0.1; seen = x");
    TRIGGER(b, .state = "walk", .when.code = "angry", .to = "rage");
    TRIGGER(b, .on = "warp", .action.code = "x += 1; teleport(); x += 1");
    return must_build(b);
}

static sfsm_status bind(sfsm_crowd *crowd, const char *name, const sfsm_array *array) {
    return sfsm_crowd_bind(crowd, sfsm_var_id(sfsm_crowd_chart(crowd), name), array);
}

static sfsm_crowd *make_crowd(void) {
    sfsm_chart *chart = make_chart();
    sfsm_crowd *crowd = sfsm_crowd_new(chart, &(sfsm_crowd_desc){.keyed = true}, NULL);
    sfsm_chart_free(chart);
    memset(xs, 0, sizeof xs);
    memset(units, 0, sizeof units);
    assert_ok(bind(crowd, "x", &(sfsm_array){.items = xs, .count = CAPACITY}));
    assert_ok(bind(crowd, "speed", &(sfsm_array){&units->speed, CAPACITY, sizeof(Unit), SFSM_FLOAT}));
    assert_ok(bind(crowd, "steps", &(sfsm_array){&units->steps, CAPACITY, sizeof(Unit), SFSM_INT32}));
    assert_ok(bind(crowd, "angry", &(sfsm_array){&units->is_angry, CAPACITY, sizeof(Unit), SFSM_BYTE}));
    return crowd;
}

static sfsm_machine *spawn(sfsm_crowd *crowd, uint64_t key) {
    return sfsm_spawn(crowd, &(sfsm_machine_desc){.key = key}, NULL);
}

TEST(a_frame_reads_and_writes_the_arrays_at_each_key) {
    sfsm_crowd *crowd = make_crowd();
    for (int key = 0; key < CAPACITY; key++) units[key].speed = (float)key;
    for (uint64_t key = CAPACITY - 1; key < CAPACITY; key -= 2) spawn(crowd, key);
    units[3].is_angry = 200;
    for (int frame = 0; frame < 2; frame++) assert_ok(sfsm_crowd_update(crowd, 0.5));
    assert_int_equal(sfsm_crowd_last_frame(crowd).by_column, CAPACITY / 2);
    for (int key = 4; key < CAPACITY; key++) assert_true(xs[key] == key % 2 * key && units[key].steps == key % 2 * 2);
    sfsm_machine *angry = sfsm_crowd_find(crowd, 3);
    assert_state(angry, "rage");
    assert_true(xs[3] == 1.5 && units[3].speed == (float)0.1 && units[3].is_angry == 200);
    assert_number(var_named(angry, "seen"), 1.5);
    assert_true(var_named(angry, "angry").as.boolean);
    sfsm_crowd_free(crowd);
}

TEST(every_way_to_a_variable_leads_to_the_array) {
    sfsm_crowd *crowd = make_crowd();
    xs[1] = 5;
    sfsm_machine *kept = spawn(crowd, 1);
    sfsm_spawn(crowd, &(sfsm_machine_desc){.key = 2, .vars = FIELDS({"x", sfsm_number(3)})}, NULL);
    assert_true(xs[1] == 5 && xs[2] == 3);
    assert_ok(send_named(kept, "warp"));
    assert_true(xs[1] == 601);
    sfsm_id x = sfsm_var_id(sfsm_crowd_chart(crowd), "x"), steps = sfsm_var_id(sfsm_crowd_chart(crowd), "steps");
    double column[2];
    assert_ok(sfsm_crowd_get(crowd, x, column, 2));
    assert_true(column[0] == 601 && column[1] == 3);
    assert_ok(sfsm_crowd_set(crowd, x, (double[]){8, 9}, 2));
    assert_true(xs[1] == 8 && xs[2] == 9);

    const double given[] = {-2.9, 1e300, -INFINITY, NAN}, stored[] = {-2, INT32_MAX, INT32_MIN, 0};
    for (size_t i = 0; i < COUNT_OF(given); i++) {
        assert_ok(sfsm_set_var(kept, steps, sfsm_number(given[i])));
        assert_true(units[1].steps == stored[i]);
        assert_number(sfsm_var(kept, steps), stored[i]);
    }
    sfsm_crowd_free(crowd);
}

TEST(binding_again_follows_an_array_and_null_takes_the_values_back) {
    static double moved[4] = {0, 0, 0, 30};
    sfsm_crowd *crowd = make_crowd();
    sfsm_machine *member = spawn(crowd, 3);
    units[3].speed = 1;
    assert_ok(sfsm_crowd_update(crowd, 1));
    sfsm_snapshot *snapshot = NULL;
    assert_ok(sfsm_crowd_take_snapshot(crowd, &snapshot));
    assert_ok(bind(crowd, "x", &(sfsm_array){.items = moved, .count = 4}));
    assert_ok(sfsm_crowd_update(crowd, 1));
    assert_ok(sfsm_crowd_rewind(crowd, snapshot));
    assert_true(xs[3] == 1 && moved[3] == 31);

    sfsm_chart *edited = make_chart();
    assert_ok(sfsm_crowd_reload(crowd, edited, NULL));
    sfsm_chart_free(edited);
    assert_ok(sfsm_crowd_update(crowd, 1));
    assert_ok(bind(crowd, "x", NULL));
    assert_ok(sfsm_crowd_update(crowd, 1));
    assert_true(moved[3] == 32);
    assert_number(var_named(member, "x"), 33);
    sfsm_snapshot_free(snapshot);
    sfsm_crowd_free(crowd);
}

static void expect_refusal(sfsm_crowd *crowd, const char *name, sfsm_array array, const char *fragment) {
    assert_int_equal(bind(crowd, name, &array), SFSM_INVALID);
    assert_contains(sfsm_crowd_message(crowd), fragment);
}

TEST(what_cannot_be_bound_is_refused_and_changes_nothing) {
    sfsm_crowd *crowd = make_crowd(), *plain = sfsm_crowd_new(sfsm_crowd_chart(crowd), NULL, NULL);
    const sfsm_array array = {.items = xs, .count = CAPACITY};
    sfsm_error error;
    sfsm_machine *last = spawn(crowd, CAPACITY - 1);
    spawn(crowd, 0);
    assert_null(sfsm_spawn(crowd, &(sfsm_machine_desc){.key = CAPACITY}, &error));
    assert_contains(error.message, "the key 700 is past the end");
    expect_refusal(crowd, "name", array, "is text");
    expect_refusal(crowd, "goal", array, "is shared");
    expect_refusal(crowd, "nothing", array, "no variable");
    expect_refusal(plain, "x", array, "keyed");
    expect_refusal(crowd, "x", (sfsm_array){.items = units, .count = CAPACITY - 1}, "the key 699 is past the end");
    expect_refusal(crowd, "x", (sfsm_array){.count = CAPACITY}, "no items");
    expect_refusal(crowd, "x", (sfsm_array){.items = units, .count = CAPACITY, .stride = 4}, "stride");
    expect_refusal(crowd, "x", (sfsm_array){.items = units, .count = CAPACITY, .type = (sfsm_array_type)4}, "type");
    xs[CAPACITY - 1] = 12;
    assert_number(var_named(last, "x"), 12);

    sfsm_snapshot *snapshot = NULL;
    assert_ok(sfsm_crowd_take_snapshot(crowd, &snapshot));
    sfsm_free(last);
    assert_ok(bind(crowd, "x", &(sfsm_array){.items = xs, .count = 1}));
    assert_int_equal(sfsm_crowd_rewind(crowd, snapshot), SFSM_INVALID);
    assert_contains(sfsm_crowd_message(crowd), "past the end");
    assert_int_equal(sfsm_crowd_count(crowd, SFSM_NONE), 1);
    sfsm_snapshot_free(snapshot);
    sfsm_crowd_free(plain);
    sfsm_crowd_free(crowd);
}

TEST(random_charts_do_the_same_with_their_variables_bound) {
    enum { MEMBERS = 20, BOUND = 3 };
    static const char *const names[BOUND] = {"x", "y", "z"};
    for (uint64_t seed = 1; seed <= cases_to_try(300); seed++) {
        test_dice dice = {.seed = seed << 32};
        sfsm_chart *chart = random_chart(&dice, &(random_chart_desc){.columns = seed % 2}, NULL);
        sfsm_crowd *bound = sfsm_crowd_new(chart, &(sfsm_crowd_desc){.keyed = true}, NULL),
                   *own = sfsm_crowd_new(chart, &(sfsm_crowd_desc){.keyed = true}, NULL);
        double arrays[BOUND][MEMBERS];
        for (int v = 0; v < BOUND; v++)
            assert_ok(bind(bound, names[v], &(sfsm_array){.items = arrays[v], .count = MEMBERS}));
        for (uint64_t key = 0; key < MEMBERS; key++) {
            const sfsm_machine_desc desc = {
                .key = key,
                .vars = FIELDS({"x", sfsm_number(key * 0.2)}, {"y", sfsm_number(1)}, {"z", sfsm_number(key % 3)})};
            assert_int_equal(sfsm_spawn(bound, &desc, NULL) != NULL, sfsm_spawn(own, &desc, NULL) != NULL);
        }
        for (int frame = 0; frame < 20; frame++) {
            sfsm_id event = 1 + roll(&dice, sfsm_count(chart, SFSM_EVENT));
            assert_int_equal(sfsm_crowd_update(bound, 0.1), sfsm_crowd_update(own, 0.1));
            if (frame % 4 == 0)
                assert_int_equal(sfsm_crowd_send(bound, event, NULL), sfsm_crowd_send(own, event, NULL));
        }
        sfsm_cursor cursor = {0};
        for (const sfsm_machine *member; (member = sfsm_crowd_next(own, SFSM_NONE, &cursor)) != NULL;) {
            assert_int_equal(sfsm_state(member), sfsm_state(sfsm_crowd_find(bound, sfsm_key(member))));
            for (int v = 0; v < BOUND; v++) {
                double expected = var_named(member, names[v]).as.number, got = arrays[v][sfsm_key(member)];
                if (expected != got && !(isnan(expected) && isnan(got))) fail_msg("seed %d: %s", (int)seed, names[v]);
            }
        }
        sfsm_crowd_free(bound);
        sfsm_crowd_free(own);
        sfsm_chart_free(chart);
    }
}

/* Two timers that came due in one frame are read again in the member's turn, to put them in order. */
TEST(timers_take_their_seconds_from_the_arrays) {
    double firsts[] = {0.25, 0.75, 9}, seconds[] = {0.5, 0.5, 9};
    sfsm_builder *b =
        sfsm_begin(&(sfsm_chart_desc){.vars = FIELDS({"first", sfsm_number(0)}, {"second", sfsm_number(0)})});
    STATE(b, .name = "wait");
    STATE(b, .name = "one");
    STATE(b, .name = "two");
    TRIGGER(b, .state = "wait", .after_code = "first", .to = "one");
    TRIGGER(b, .state = "wait", .after_code = "second", .to = "two");
    sfsm_chart *chart = must_build(b);
    sfsm_crowd *crowd = sfsm_crowd_new(chart, &(sfsm_crowd_desc){.keyed = true}, NULL);
    assert_ok(bind(crowd, "first", &(sfsm_array){.items = firsts, .count = 3}));
    assert_ok(bind(crowd, "second", &(sfsm_array){.items = seconds, .count = 3}));
    sfsm_machine *members[] = {spawn(crowd, 0), spawn(crowd, 1), spawn(crowd, 2)};
    assert_ok(sfsm_crowd_update(crowd, 1));
    assert_true(sfsm_is(members[0], sfsm_state_id(chart, "one")) && sfsm_time(members[0], SFSM_NONE) == 0.75);
    assert_true(sfsm_is(members[1], sfsm_state_id(chart, "two")) && sfsm_time(members[1], SFSM_NONE) == 0.5);
    assert_true(sfsm_is(members[2], sfsm_state_id(chart, "wait")));
    sfsm_crowd_free(crowd);
    sfsm_chart_free(chart);
}

RUN_TESTS(cmocka_unit_test(a_frame_reads_and_writes_the_arrays_at_each_key),
          cmocka_unit_test(every_way_to_a_variable_leads_to_the_array),
          cmocka_unit_test(binding_again_follows_an_array_and_null_takes_the_values_back),
          cmocka_unit_test(what_cannot_be_bound_is_refused_and_changes_nothing),
          cmocka_unit_test(timers_take_their_seconds_from_the_arrays),
          cmocka_unit_test(random_charts_do_the_same_with_their_variables_bound))

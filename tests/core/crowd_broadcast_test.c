/* An event for all members that only computes moves whole blocks from group to group. */
#include "support.h"

enum { STATES = 4, MOST_MEMBERS = 4 * 600 };

static const char *const names[STATES] = {"a", "b", "c", "d"};

/* "next" goes round the ring, and "home" brings every group together. */
static sfsm_chart *make_chart(void) {
    sfsm_builder *b = sfsm_begin(
        &(sfsm_chart_desc){.vars = FIELDS({"x", sfsm_number(0)}, {"roll", sfsm_number(0)}, {"stay", sfsm_number(0)})});
    TRIGGER(b, .on = "home", .to = "a");
    TRIGGER(b, .on = "double", .action.code = "if x > 100 then x *= 2 end");
    for (int i = 0; i < STATES; i++) {
        STATE(b, .name = names[i], .enter.code = "x += 1; roll = random()", .exit.code = "stay = time");
        TRIGGER(b, .state = names[i], .on = "next", .to = names[(i + 1) % STATES]);
    }
    return must_build(b);
}

static void count_notice(const sfsm_call *call, const sfsm_notice *notice) {
    (void)notice;
    ++*(int *)call->user;
}

static void compare(sfsm_crowd *crowd, sfsm_machine *const *alone, size_t count) {
    for (size_t key = 0; key < count; key++) {
        const sfsm_machine *member = sfsm_crowd_find(crowd, key);
        assert_int_equal(sfsm_state(member), sfsm_state(alone[key]));
        assert_int_equal(sfsm_previous(member), sfsm_previous(alone[key]));
        assert_true(sfsm_time(member, SFSM_NONE) == sfsm_time(alone[key], SFSM_NONE));
        for (sfsm_id var = 1; var <= sfsm_count(sfsm_chart_of(member), SFSM_VAR); var++)
            assert_true(sfsm_var(member, var).as.number == sfsm_var(alone[key], var).as.number);
    }
}

/* With `is_watched`, the first member has an observer, which must be told all that a lone machine's is. */
static void follow_lone_machines(const size_t sizes[STATES], bool is_bound, bool is_watched) {
    static sfsm_machine *alone[MOST_MEMBERS];
    static double xs[MOST_MEMBERS];
    static const char *const events[] = {"next", "double", "next", "home", "next", "double", "home"};
    sfsm_chart *chart = make_chart();
    sfsm_crowd *crowd = sfsm_crowd_new(chart, &(sfsm_crowd_desc){.keyed = true}, NULL);
    if (is_bound)
        assert_ok(sfsm_crowd_bind(crowd, sfsm_var_id(chart, "x"), &(sfsm_array){.items = xs, .count = MOST_MEMBERS}));
    size_t count = 0;
    for (int i = 0; i < STATES; i++)
        for (size_t end = count + sizes[i]; count < end; count++) {
            sfsm_machine_desc desc = {
                .initial = names[i], .vars = FIELDS({"x", sfsm_number((double)count)}), .seed = count + 1};
            alone[count] = sfsm_new(chart, &desc, NULL);
            desc.key = count;
            assert_non_null(sfsm_spawn(crowd, &desc, NULL));
        }
    int notices[2] = {0};
    for (int i = 0; is_watched && i < 2; i++)
        assert_ok(sfsm_watch(i ? alone[0] : sfsm_crowd_find(crowd, 0), count_notice, &notices[i]));
    for (size_t i = 0; i < COUNT_OF(events); i++) {
        const sfsm_id event = sfsm_event_id(chart, events[i]);
        assert_ok(sfsm_crowd_update(crowd, 0.25));
        assert_ok(sfsm_crowd_send(crowd, event, NULL));
        for (size_t key = 0; key < count; key++) {
            assert_ok(sfsm_update(alone[key], 0.25));
            assert_ok(sfsm_send(alone[key], event, NULL));
        }
        compare(crowd, alone, count);
    }
    assert_int_equal(sfsm_crowd_count(crowd, sfsm_state_id(chart, "a")), count);
    assert_int_equal(notices[0], notices[1]);
    assert_int_equal(notices[0] > 0, is_watched);
    while (count) sfsm_free(alone[--count]);
    sfsm_crowd_free(crowd);
    sfsm_chart_free(chart);
}

/* A block has 256 rows. These make blocks that are full, that fill each other exactly, and that overflow. */
static const size_t sizes[][STATES] = {{1, 0, 0, 0}, {256, 256, 512, 0}, {128, 128, 255, 1}, {600, 200, 257, 100}};

TEST(each_member_has_the_event_once) {
    for (size_t i = 0; i < COUNT_OF(sizes); i++) follow_lone_machines(sizes[i], false, false);
}

TEST(its_strings_read_and_write_bound_arrays) {
    for (size_t i = 0; i < COUNT_OF(sizes); i++) follow_lone_machines(sizes[i], true, false);
}

TEST(a_watched_member_still_has_its_turn) {
    for (size_t i = 0; i < COUNT_OF(sizes); i++) follow_lone_machines(sizes[i], false, true);
}

RUN_TESTS(cmocka_unit_test(each_member_has_the_event_once), cmocka_unit_test(its_strings_read_and_write_bound_arrays),
          cmocka_unit_test(a_watched_member_still_has_its_turn))

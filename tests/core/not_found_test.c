/* A failed lookup means nothing else to any call: not everyone, the initial state, the chart or the running state. */
#include "support.h"

static sfsm_chart *unit_chart(void) {
    sfsm_builder *b = sfsm_begin(&(sfsm_chart_desc){.name = "unit",
                                                    .vars = FIELDS({"hp", sfsm_number(5)}),
                                                    .shared = FIELDS({"wind", sfsm_number(1)}),
                                                    .meta = sfsm_number(7)});
    STATE(b, .name = "idle");
    STATE(b, .name = "busy", .data = sfsm_number(3));
    TRIGGER(b, .on = "work", .to = "busy");
    return must_build(b);
}

TEST(every_lookup_fails_with_an_id_that_the_chart_lacks) {
    sfsm_chart *chart = unit_chart();
    for (int kind = SFSM_STATE; kind <= SFSM_TAG; kind++) {
        sfsm_error error;
        assert_int_equal(sfsm_find(chart, (sfsm_kind)kind, "dead", &error), SFSM_NOT_FOUND);
        assert_contains(error.message, "'dead'");
        assert_int_equal(sfsm_find(chart, (sfsm_kind)kind, NULL, NULL), SFSM_NOT_FOUND);
        assert_null(sfsm_name(chart, (sfsm_kind)kind, SFSM_NOT_FOUND));
    }
    assert_int_equal(sfsm_meta(chart, SFSM_NOT_FOUND).type, SFSM_NIL);
    assert_false(sfsm_is_shared(chart, SFSM_NOT_FOUND));
    sfsm_chart_free(chart);
}

static void expect_no_effect(sfsm_machine *m) {
    const sfsm_chart *chart = sfsm_chart_of(m);
    sfsm_id dead = sfsm_state_id(chart, "dead"), die = sfsm_event_id(chart, "die"), mana = sfsm_var_id(chart, "mana");
    assert_ok(send_named(m, "work"));
    assert_int_equal(sfsm_go(m, dead, NULL), SFSM_INVALID);
    assert_contains(sfsm_message(m), "not found");
    assert_int_equal(sfsm_push(m, dead, NULL), SFSM_INVALID);
    assert_int_equal(sfsm_reset(m, dead, NULL), SFSM_INVALID);
    const sfsm_item items[] = {{.name = "idle"}, {.state = dead}};
    assert_int_equal(sfsm_request(m, &(sfsm_request_desc){.verb = SFSM_PUSH, .sequence = items, .count = 2}),
                     SFSM_INVALID);
    assert_int_equal(sfsm_send(m, die, NULL), SFSM_UNKNOWN);
    assert_int_equal(sfsm_can(m, &(sfsm_request_desc){.verb = SFSM_SEND, .id = die}), SFSM_UNKNOWN);
    assert_int_equal(sfsm_set_var(m, mana, sfsm_number(1)), SFSM_INVALID);
    assert_int_equal(sfsm_var(m, mana).type, SFSM_NIL);
    assert_int_equal(sfsm_data(m, dead).type, SFSM_NIL);
    assert_false(sfsm_is(m, dead));
    assert_true(sfsm_time(m, dead) == -1);
    assert_state(m, "busy");
    assert_int_equal(sfsm_stack(m, NULL, 0), 1);
}

TEST(a_machine_refuses_it_or_answers_no) {
    sfsm_chart *chart = unit_chart();
    sfsm_machine *m = sfsm_new(chart, &(sfsm_machine_desc){.unstarted = true}, NULL);
    assert_int_equal(sfsm_start_in(m, sfsm_state_id(chart, "dead")), SFSM_INVALID);
    assert_ok(sfsm_start(m));
    expect_no_effect(m);
    sfsm_free(m);
    sfsm_chart_free(chart);
}

TEST(a_crowd_refuses_it_or_answers_nobody) {
    sfsm_chart *chart = unit_chart();
    sfsm_crowd *crowd = sfsm_crowd_new(chart, NULL, NULL);
    sfsm_machine *m = sfsm_spawn(crowd, NULL, NULL);
    sfsm_id dead = sfsm_state_id(chart, "dead"), mana = sfsm_var_id(chart, "mana");
    double column[1] = {0};
    expect_no_effect(m);
    assert_int_equal(sfsm_crowd_count(crowd, dead), 0);
    assert_null(sfsm_crowd_next(crowd, dead, &(sfsm_cursor){0}));
    assert_int_equal(sfsm_crowd_request(crowd, &(sfsm_request_desc){.verb = SFSM_RESET, .id = dead}), SFSM_INVALID);
    assert_int_equal(sfsm_crowd_send(crowd, sfsm_event_id(chart, "die"), NULL), SFSM_UNKNOWN);
    assert_int_equal(sfsm_crowd_get(crowd, mana, column, 1), SFSM_INVALID);
    assert_int_equal(sfsm_crowd_set(crowd, mana, column, 1), SFSM_INVALID);
    assert_int_equal(sfsm_crowd_bind(crowd, mana, &(sfsm_array){.items = column, .count = 1}), SFSM_INVALID);
    assert_int_equal(sfsm_crowd_set_shared(crowd, mana, sfsm_number(1)), SFSM_INVALID);
    assert_int_equal(sfsm_crowd_shared(crowd, mana).type, SFSM_NIL);
    assert_state(m, "busy");
    sfsm_crowd_free(crowd);
    sfsm_chart_free(chart);
}

TEST(a_wildcard_takes_an_event_that_the_chart_does_not_name) {
    sfsm_builder *b = sfsm_begin(&(sfsm_chart_desc){.name = "title"});
    STATE(b, .name = "waiting");
    STATE(b, .name = "menu");
    TRIGGER(b, .state = "waiting", .on = "*", .to = "menu");
    sfsm_machine *m = must_start(b);
    assert_ok(sfsm_send(m, sfsm_event_id(sfsm_chart_of(m), "any key"), NULL));
    assert_state(m, "menu");
    sfsm_free(m);
}

TEST(a_member_that_is_not_found_is_refused_too) {
    sfsm_chart *chart = unit_chart();
    sfsm_crowd *crowd = sfsm_crowd_new(chart, &(sfsm_crowd_desc){.keyed = true}, NULL);
    sfsm_machine *nobody = sfsm_crowd_find(crowd, 3);
    assert_null(nobody);
    assert_true(sfsm_send(nobody, 1, NULL) < 0 && sfsm_go(nobody, 1, NULL) < 0 && sfsm_update(nobody, 1) < 0);
    assert_true(sfsm_set_var(nobody, 1, sfsm_number(1)) < 0 && sfsm_set_tier(nobody, 1) < 0 && sfsm_close(nobody) < 0);
    assert_true(sfsm_closed(nobody) && !sfsm_is(nobody, 1) && !sfsm_state(nobody) && !sfsm_context(nobody));
    assert_true(!sfsm_chart_of(nobody) && !sfsm_crowd_of(nobody) && sfsm_time(nobody, 1) == -1);
    assert_int_equal(sfsm_var(nobody, 1).type, SFSM_NIL);
    sfsm_crowd_free(crowd);
    sfsm_chart_free(chart);
}

RUN_TESTS(cmocka_unit_test(every_lookup_fails_with_an_id_that_the_chart_lacks),
          cmocka_unit_test(a_machine_refuses_it_or_answers_no), cmocka_unit_test(a_crowd_refuses_it_or_answers_nobody),
          cmocka_unit_test(a_wildcard_takes_an_event_that_the_chart_does_not_name),
          cmocka_unit_test(a_member_that_is_not_found_is_refused_too))

/* Any number of observers, each told of the types that it asks for. */
#include "support.h"

#define ONLY(type) (1U << SFSM_NOTICE_##type)

static sfsm_machine *new_door(void) {
    sfsm_builder *b = sfsm_begin(NULL);
    STATE(b, .name = "shut");
    STATE(b, .name = "open");
    TRIGGER(b, .state = "shut", .on = "push", .to = "open");
    TRIGGER(b, .state = "shut", .on = "kick", .when.code = "false", .to = "open");
    TRIGGER(b, .state = "open", .on = "push", .to = "shut");
    return must_start(b);
}

static void tell(const sfsm_call *call, const sfsm_notice *notice) {
    trace_add("%s %s", (const char *)call->user, notice->kind);
}

static void tell_once(const sfsm_call *call, const sfsm_notice *notice) {
    tell(call, notice);
    assert_ok(sfsm_observe(call->machine, tell_once, call->user, 0));
}

static char first[] = "first", second[] = "second";

TEST(observers_are_told_in_order_of_what_they_ask_for) {
    sfsm_machine *door = new_door();
    assert_ok(sfsm_observe(door, tell, first, ONLY(ENTER) | ONLY(REFUSED)));
    assert_ok(sfsm_observe(door, tell, second, ONLY(EXIT) | ONLY(ENTER) | ONLY(FREED)));
    assert_int_equal(send_named(door, "kick"), SFSM_UNHANDLED);
    assert_ok(send_named(door, "push"));
    expect_trace("first refused, second exit, first enter, second enter");
    assert_ok(sfsm_observe(door, tell, first, ONLY(EXIT)));
    assert_ok(send_named(door, "push"));
    expect_trace("first exit, second exit, second enter");
    sfsm_free(door);
    expect_trace("second freed");
}

TEST(an_observer_that_removes_itself_leaves_the_next_its_turn) {
    sfsm_machine *door = new_door();
    assert_ok(sfsm_observe(door, tell_once, first, ONLY(EXIT) | ONLY(ENTER)));
    assert_ok(sfsm_observe(door, tell, second, ONLY(EXIT) | ONLY(ENTER)));
    assert_ok(send_named(door, "push"));
    expect_trace("first exit, second exit, second enter");
    sfsm_free(door);
}

TEST(a_watcher_comes_and_goes_without_touching_observers) {
    sfsm_machine *door = new_door();
    assert_ok(sfsm_observe(door, tell, first, ONLY(ENTER) | ONLY(RESTORE)));
    assert_ok(sfsm_watch(door, tell, second));
    assert_ok(sfsm_watch(door, NULL, NULL));
    sfsm_value save;
    assert_ok(sfsm_save(door, NULL, &save));
    assert_ok(sfsm_restore(door, save, NULL));
    assert_ok(send_named(door, "push"));
    expect_trace("first restore, first enter");
    sfsm_release(save);
    sfsm_free(door);
}

TEST(a_machine_starts_in_the_state_that_it_is_given) {
    sfsm_machine *door = new_door();
    sfsm_machine *ajar = sfsm_new(sfsm_chart_of(door), &(sfsm_machine_desc){.unstarted = true}, NULL);
    assert_ok(sfsm_observe(ajar, tell, first, ONLY(EXIT) | ONLY(ENTER)));
    assert_ok(sfsm_start_in(ajar, state_id(door, "open")));
    assert_state(ajar, "open");
    expect_trace("first enter");
    sfsm_free(ajar);
    sfsm_free(door);
}

RUN_TESTS(cmocka_unit_test(observers_are_told_in_order_of_what_they_ask_for),
          cmocka_unit_test(an_observer_that_removes_itself_leaves_the_next_its_turn),
          cmocka_unit_test(a_watcher_comes_and_goes_without_touching_observers),
          cmocka_unit_test(a_machine_starts_in_the_state_that_it_is_given))

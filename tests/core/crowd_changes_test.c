/* A crowd's list of changes. */
#include "random_chart.h"
#include "support.h"

static sfsm_crowd *make_crowd(void) {
    sfsm_builder *b = sfsm_begin(&(sfsm_chart_desc){.vars = FIELDS({"patience", sfsm_number(1)})});
    STATE(b, .name = "idle");
    STATE(b, .name = "busy");
    STATE(b, .name = "dig", .parent = "busy");
    TRIGGER(b, .state = "idle", .when.code = "time >= patience", .to = "busy");
    TRIGGER(b, .state = "idle", .on = "again", .to = "idle");
    TRIGGER(b, .state = "busy", .on = "again", .to = "idle");
    sfsm_chart *chart = must_build(b);
    sfsm_crowd *crowd = sfsm_crowd_new(chart, &(sfsm_crowd_desc){.keyed = true}, NULL);
    sfsm_chart_free(chart);
    return crowd;
}

static sfsm_machine *spawn(sfsm_crowd *crowd, uint64_t key, double patience) {
    return sfsm_spawn(crowd, &(sfsm_machine_desc){.key = key, .vars = FIELDS({"patience", sfsm_number(patience)})},
                      NULL);
}

static const char *name_or_dash(const sfsm_crowd *crowd, sfsm_id state) {
    return state ? sfsm_name(sfsm_crowd_chart(crowd), SFSM_STATE, state) : "-";
}

static void trace_changes(sfsm_crowd *crowd) {
    size_t count;
    const sfsm_change *changes = sfsm_crowd_changes(crowd, &count);
    assert_non_null(changes);
    for (const sfsm_change *change = changes; change < changes + count; change++)
        trace_add("%d %s %s", (int)change->key, name_or_dash(crowd, change->from), name_or_dash(crowd, change->to));
}

TEST(changes_spawns_and_closes_are_listed_in_order_once_asked_for) {
    sfsm_crowd *crowd = make_crowd();
    spawn(crowd, 8, 1);
    trace_changes(crowd);
    expect_trace("");
    sfsm_machine *slow = spawn(crowd, 5, 9), *quick = spawn(crowd, 2, 1);
    assert_ok(sfsm_crowd_update(crowd, 1));
    assert_ok(send_named(slow, "again"));
    assert_ok(send_named(quick, "again"));
    assert_ok(sfsm_close(slow));
    trace_changes(crowd);
    expect_trace("5 - idle, 2 - idle, 2 idle dig, 8 idle dig, 2 dig idle, 5 idle -");
    assert_ok(sfsm_free(slow));
    trace_changes(crowd);
    expect_trace("");
    sfsm_crowd_free(crowd);
}

TEST(a_freed_member_in_the_list_is_closed_and_keeps_its_context) {
    static char sprite;
    sfsm_crowd *crowd = make_crowd();
    size_t count;
    sfsm_machine *member = spawn(crowd, 1, 1);
    sfsm_set_context(member, &sprite);
    trace_changes(crowd);
    sfsm_free(member);
    const sfsm_change *changes = sfsm_crowd_changes(crowd, &count);
    for (uint64_t key = 0; key < 600; key++) assert_ptr_not_equal(spawn(crowd, key, 1), member);
    assert_true(count == 1 && changes->machine == member && sfsm_closed(member) && sfsm_context(member) == &sprite);
    sfsm_crowd_changes(crowd, &count);
    assert_ptr_equal(spawn(crowd, 600, 1), member);
    sfsm_crowd_free(crowd);
}

TEST(a_rewind_lists_what_it_changed) {
    sfsm_crowd *crowd = make_crowd();
    for (uint64_t key = 1; key <= 3; key++) spawn(crowd, key, (double)key);
    sfsm_snapshot *snapshot = NULL;
    assert_ok(sfsm_crowd_take_snapshot(crowd, &snapshot));
    assert_ok(sfsm_crowd_update(crowd, 1));
    sfsm_free(sfsm_crowd_find(crowd, 2));
    spawn(crowd, 4, 1);
    trace_changes(crowd);
    assert_ok(sfsm_crowd_rewind(crowd, snapshot));
    trace_changes(crowd);
    expect_trace("1 dig idle, 2 - idle, 4 idle -");
    sfsm_snapshot_free(snapshot);
    sfsm_crowd_free(crowd);
}

TEST(past_the_limit_the_loss_is_reported_and_the_list_starts_again) {
    sfsm_crowd *crowd = make_crowd();
    sfsm_machine *member = spawn(crowd, 0, 0);
    size_t count;
    for (size_t extra = 0; extra < 2; extra++) {
        sfsm_crowd_changes(crowd, &count);
        for (size_t i = 0; i < SFSM_SPARE_CHANGES + SFSM_CHANGES_PER_MEMBER + extra; i++)
            assert_ok(sfsm_go(member, i % 2 ? 1 : 2, NULL));
        assert_int_equal(sfsm_crowd_changes(crowd, &count) == NULL, extra);
        assert_int_equal(count, extra ? 0 : SFSM_SPARE_CHANGES + SFSM_CHANGES_PER_MEMBER);
    }
    assert_contains(sfsm_crowd_message(crowd), "changes were lost");
    assert_ok(send_named(member, "again"));
    trace_changes(crowd);
    expect_trace("0 dig idle");
    sfsm_crowd_free(crowd);
}

TEST(a_host_that_follows_the_list_knows_every_members_state) {
    enum { KEYS = 30 };
    for (uint64_t seed = 1; seed <= cases_to_try(200); seed++) {
        test_dice dice = {.seed = seed << 32};
        sfsm_chart *chart = random_chart(&dice, &(random_chart_desc){.columns = seed % 2}, NULL);
        sfsm_crowd *crowd = sfsm_crowd_new(chart, &(sfsm_crowd_desc){.keyed = true}, NULL);
        sfsm_snapshot *snapshot = NULL;
        sfsm_id known[KEYS] = {0};
        for (int step = 0; step < 80; step++) {
            size_t count;
            const sfsm_change *changes = sfsm_crowd_changes(crowd, &count);
            for (const sfsm_change *change = changes; change < changes + count; change++) {
                assert_true(change->from == known[change->key] && change->from != change->to);
                known[change->key] = change->to;
            }
            for (uint64_t key = 0; key < KEYS; key++)
                assert_int_equal(known[key], sfsm_state(sfsm_crowd_find(crowd, key)));
            switch (roll(&dice, 10)) {
            case 0: sfsm_free(sfsm_crowd_find(crowd, roll(&dice, KEYS))); break;
            case 1: sfsm_crowd_send(crowd, 1 + roll(&dice, sfsm_count(chart, SFSM_EVENT)), NULL); break;
            case 2:
                (void)(snapshot && one_in(&dice, 2) ? sfsm_crowd_rewind(crowd, snapshot)
                                                    : sfsm_crowd_take_snapshot(crowd, &snapshot));
                break;
            case 3:
            case 4:
            case 5: sfsm_spawn(crowd, &(sfsm_machine_desc){.key = roll(&dice, KEYS)}, NULL); break;
            default: sfsm_crowd_update(crowd, 0.2);
            }
        }
        sfsm_snapshot_free(snapshot);
        sfsm_crowd_free(crowd);
        sfsm_chart_free(chart);
    }
}

RUN_TESTS(cmocka_unit_test(changes_spawns_and_closes_are_listed_in_order_once_asked_for),
          cmocka_unit_test(a_freed_member_in_the_list_is_closed_and_keeps_its_context),
          cmocka_unit_test(a_rewind_lists_what_it_changed),
          cmocka_unit_test(past_the_limit_the_loss_is_reported_and_the_list_starts_again),
          cmocka_unit_test(a_host_that_follows_the_list_knows_every_members_state))

/* Crowds' saves from C: their size in memory, bound variables, and contexts. */
#include "support.h"

static sfsm_chart *make_creeps(void) {
    sfsm_builder *b = sfsm_begin(&(sfsm_chart_desc){
        .vars = FIELDS({"x", sfsm_number(0)}, {"hp", sfsm_number(10)}, {"name", sfsm_text("creep")})});
    STATE(b, .name = "walk", .update.code = "x += random()");
    TRIGGER(b, .state = "walk", .when.code = "x > 0.99", .action.code = "name = 'creep ' .. x", .push = "rest");
    STATE(b, .name = "rest");
    return must_build(b);
}

static uint64_t checksum(sfsm_crowd *crowd) {
    uint64_t sum;
    assert_ok(sfsm_crowd_checksum(crowd, &sum));
    return sum;
}

static void copy_as_bytes(sfsm_crowd *to, sfsm_crowd *from) {
    sfsm_buffer save;
    assert_ok(sfsm_crowd_save_bytes(from, NULL, &save));
    assert_ok(sfsm_crowd_restore_bytes(to, save.bytes, save.size, NULL));
    sfsm_buffer_free(&save);
}

TEST(a_million_are_saved_in_less_than_twice_the_size_of_their_save) {
    test_heap heap = {0};
    sfsm_chart *chart = make_creeps();
    sfsm_crowd *crowd = sfsm_crowd_new(chart, &(sfsm_crowd_desc){.allocator = heap_allocator(&heap)}, NULL);
    for (int i = 0; i < 1000000; i++) assert_non_null(sfsm_spawn(crowd, NULL, NULL));
    assert_ok(sfsm_crowd_update(crowd, 1));
    size_t before = heap.peak_bytes = heap.bytes;
    sfsm_buffer save;
    assert_ok(sfsm_crowd_save_bytes(crowd, NULL, &save));
    assert_in_range(heap.peak_bytes - before, save.size, save.size + save.size / 4);

    sfsm_crowd *copy = sfsm_crowd_new(chart, NULL, NULL);
    assert_ok(sfsm_crowd_restore_bytes(copy, save.bytes, save.size, NULL));
    assert_int_equal(sfsm_crowd_count(copy, SFSM_NONE), 1000000);
    assert_true(checksum(copy) == checksum(crowd));
    sfsm_buffer_free(&save);
    sfsm_crowd_free(copy);
    sfsm_crowd_free(crowd);
    sfsm_chart_free(chart);
    assert_int_equal(heap.blocks, 0);
}

TEST(bound_variables_are_the_hosts_to_save) {
    sfsm_chart *chart = make_creeps(), *edited = make_creeps();
    const sfsm_id hp = sfsm_var_id(chart, "hp");
    const sfsm_crowd_desc keyed = {.keyed = true};
    sfsm_crowd *bound = sfsm_crowd_new(chart, &keyed, NULL), *unbound = sfsm_crowd_new(chart, &keyed, NULL);
    float health[4] = {0, 0, 0, 5};
    assert_ok(sfsm_crowd_bind(bound, hp, &(sfsm_array){.items = health, .count = 4, .type = SFSM_FLOAT}));
    sfsm_machine *member = sfsm_spawn(bound, &(sfsm_machine_desc){.key = 3}, NULL);
    copy_as_bytes(unbound, bound);
    assert_true(sfsm_var(sfsm_crowd_find(unbound, 3), hp).as.number == 10);

    sfsm_snapshot *snapshot = NULL;
    sfsm_machine *lone = sfsm_new(chart, NULL, NULL);
    assert_ok(sfsm_take_snapshot(member, &snapshot));
    assert_ok(sfsm_rewind(lone, snapshot));
    assert_true(sfsm_var(lone, hp).as.number == 10);
    sfsm_snapshot_free(snapshot);
    sfsm_free(lone);

    uint64_t sum = checksum(bound);
    health[3] = 7;
    copy_as_bytes(bound, unbound);
    assert_ok(sfsm_crowd_reload(bound, edited, NULL));
    assert_true(sfsm_var(member, hp).as.number == 7 && checksum(bound) == sum);

    sfsm_buffer save;
    assert_non_null(sfsm_spawn(unbound, &(sfsm_machine_desc){.key = 4}, NULL));
    assert_ok(sfsm_crowd_save_bytes(unbound, NULL, &save));
    assert_int_equal(sfsm_crowd_restore_bytes(bound, save.bytes, save.size, NULL), SFSM_INVALID);
    assert_contains(sfsm_crowd_message(bound), "the key 4 is past the end of a bound array");
    assert_true(checksum(bound) == sum);
    sfsm_buffer_free(&save);
    sfsm_crowd_free(bound);
    sfsm_crowd_free(unbound);
    sfsm_chart_free(chart);
    sfsm_chart_free(edited);
}

TEST(a_rewind_gives_contexts_back_and_a_restore_never_guesses) {
    static char knight[] = "knight", rat[] = "rat";
    sfsm_chart *chart = make_creeps();
    sfsm_crowd *crowd = sfsm_crowd_new(chart, NULL, NULL);
    sfsm_snapshot *early = NULL, *late = NULL;
    sfsm_value save;
    assert_ok(sfsm_crowd_take_snapshot(crowd, &early));
    sfsm_machine *member = sfsm_spawn(crowd, &(sfsm_machine_desc){.context = knight}, NULL);
    const uint64_t serial = sfsm_serial(member);
    assert_ok(sfsm_crowd_take_snapshot(crowd, &late) | sfsm_crowd_save(crowd, NULL, &save));
    assert_ok(sfsm_crowd_rewind(crowd, early));
    size_t cursor = 0;
    assert_ptr_equal(sfsm_crowd_next_closed(crowd, &cursor), member);
    assert_null(sfsm_crowd_next_closed(crowd, &cursor));
    sfsm_free(member);

    member = sfsm_spawn(crowd, &(sfsm_machine_desc){.context = rat}, NULL);
    assert_true(sfsm_snapshot_holds(late, 1, serial) && !sfsm_snapshot_holds(late, 1, sfsm_serial(member)));
    assert_ok(sfsm_crowd_restore(crowd, save, NULL));
    member = sfsm_crowd_at(crowd, 0);
    assert_true(!sfsm_context(member) && sfsm_is_newcomer(member) && sfsm_crowd_turnover(crowd) == 2);

    assert_ok(sfsm_crowd_rewind(crowd, late));
    member = sfsm_crowd_at(crowd, 0);
    assert_true(sfsm_context(member) == knight && sfsm_serial(member) == serial && !sfsm_is_newcomer(member));
    sfsm_release(save);
    sfsm_snapshot_free(early);
    sfsm_snapshot_free(late);
    sfsm_crowd_free(crowd);
    sfsm_chart_free(chart);
}

TEST(a_rewind_rolls_a_record_back_in_place) {
    sfsm_chart *chart = make_creeps();
    sfsm_machine *m = sfsm_new(chart, NULL, NULL);
    sfsm_value player = sfsm_fields(FIELDS({"hp", sfsm_number(100)}));
    sfsm_snapshot *snapshot = NULL;
    assert_ok(sfsm_keep(NULL, &player));
    assert_ok(sfsm_request(m, &(sfsm_request_desc){.verb = SFSM_GO, .name = "rest", .value = player}));
    assert_ok(sfsm_take_snapshot(m, &snapshot));
    assert_ok(sfsm_record_set(player.as.record, sfsm_text("hp"), sfsm_number(1)));
    assert_ok(sfsm_rewind(m, snapshot));
    assert_true(sfsm_get(player, "hp").as.number == 100 && sfsm_data(m, SFSM_NONE).as.record == player.as.record);
    sfsm_release(player);
    sfsm_snapshot_free(snapshot);
    sfsm_free(m);
    sfsm_chart_free(chart);
}

static void count_notice(const sfsm_call *call, const sfsm_notice *notice) {
    ((int *)call->user)[notice->type == SFSM_NOTICE_RELOAD]++;
}

TEST(observers_are_told_of_each_restore_and_reload) {
    const uint32_t types = 1U << SFSM_NOTICE_RESTORE | 1U << SFSM_NOTICE_RELOAD;
    int of_crowd[2] = {0}, of_member[2] = {0}, of_lone[2] = {0};
    sfsm_chart *chart = make_creeps();
    sfsm_crowd *crowd = sfsm_crowd_new(chart, NULL, NULL);
    sfsm_machine *lone = sfsm_new(chart, NULL, NULL);
    sfsm_snapshot *snapshot = NULL;
    assert_ok(sfsm_observe(sfsm_spawn(crowd, NULL, NULL), count_notice, of_member, types));
    assert_ok(sfsm_crowd_observe(crowd, count_notice, of_crowd, types) |
              sfsm_observe(lone, count_notice, of_lone, types));
    for (int round = 0; round < 2; round++) {
        copy_as_bytes(crowd, crowd);
        assert_ok(sfsm_take_snapshot(lone, &snapshot));
        assert_ok(sfsm_rewind(lone, snapshot));
        if (!round) assert_ok(sfsm_crowd_reload(crowd, chart, NULL) | sfsm_reload(lone, chart, NULL));
    }
    const int expected[] = {2, 1};
    assert_memory_equal(of_crowd, expected, sizeof expected);
    assert_memory_equal(of_member, expected, sizeof expected);
    assert_memory_equal(of_lone, expected, sizeof expected);
    sfsm_snapshot_free(snapshot);
    sfsm_free(lone);
    sfsm_crowd_free(crowd);
    sfsm_chart_free(chart);
}

RUN_TESTS(cmocka_unit_test(observers_are_told_of_each_restore_and_reload),
          cmocka_unit_test(a_million_are_saved_in_less_than_twice_the_size_of_their_save),
          cmocka_unit_test(bound_variables_are_the_hosts_to_save),
          cmocka_unit_test(a_rewind_gives_contexts_back_and_a_restore_never_guesses),
          cmocka_unit_test(a_rewind_rolls_a_record_back_in_place))

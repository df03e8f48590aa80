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

enum { KEYS = 300, SLOTS = 4 };

/* What a host can see of the member with a key. It is all zero if there is none. */
typedef struct Seen {
    uint64_t serial;
    void *context;
    double x;
    sfsm_id state;
} Seen;

/* By key, since asking in order would tidy the roster. */
static Seen see(sfsm_crowd *crowd, uint64_t key) {
    sfsm_machine *member = sfsm_crowd_find(crowd, key);
    if (!member) return (Seen){0};
    assert_int_equal(sfsm_key(member), key);
    return (Seen){sfsm_serial(member), sfsm_context(member),
                  sfsm_var(member, sfsm_var_id(sfsm_crowd_chart(crowd), "x")).as.number, sfsm_state(member)};
}

static uint32_t roll(uint64_t *dice, uint32_t sides) {
    *dice = *dice * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(*dice >> 33) % sides;
}

static void assert_in_order(sfsm_crowd *crowd) {
    size_t index = 0;
    for (uint64_t key = 0; key < KEYS; key++)
        if (sfsm_crowd_find(crowd, key)) assert_ptr_equal(sfsm_crowd_at(crowd, index++), sfsm_crowd_find(crowd, key));
    assert_int_equal(sfsm_crowd_count(crowd, SFSM_NONE), index);
}

static void assert_changes_in_order(sfsm_crowd *crowd) {
    size_t count;
    const sfsm_change *changes = sfsm_crowd_changes(crowd, &count);
    for (size_t i = 0; i < count; i++) {
        assert_true(!i || changes[i - 1].key <= changes[i].key);
        if (!changes[i].to) continue;
        assert_ptr_equal(changes[i].machine, sfsm_crowd_find(crowd, changes[i].key));
        assert_int_equal(changes[i].to, sfsm_state(changes[i].machine));
    }
}

/* A member that stays keeps its present context, and one that is brought back has the snapshot's. */
static void check_rewind(sfsm_crowd *crowd, const sfsm_snapshot *snapshot, const Seen *then, bool lists_changes) {
    Seen before[KEYS];
    size_t count;
    for (uint64_t key = 0; key < KEYS; key++) before[key] = see(crowd, key);
    if (lists_changes) assert_non_null(sfsm_crowd_changes(crowd, &count));
    assert_ok(sfsm_crowd_rewind(crowd, snapshot));
    if (lists_changes) assert_changes_in_order(crowd);
    for (uint64_t key = 0; key < KEYS; key++) {
        const Seen now = see(crowd, key);
        const bool stays = before[key].serial == then[key].serial;
        assert_true(now.serial == then[key].serial && now.x == then[key].x && now.state == then[key].state);
        assert_ptr_equal(now.context, stays ? before[key].context : then[key].context);
        assert_int_equal(sfsm_snapshot_holds(snapshot, key, now.serial), now.serial != 0);
        assert_int_equal(sfsm_snapshot_holds(snapshot, key, before[key].serial), stays && now.serial);
    }
}

static void churn_and_rewind(sfsm_chart *chart, uint64_t dice, bool keyed, bool lists_changes) {
    static Seen seen[SLOTS][KEYS];
    static char contexts[256];
    sfsm_snapshot *snapshots[SLOTS] = {0};
    sfsm_crowd *crowd = sfsm_crowd_new(chart, &(sfsm_crowd_desc){.keyed = keyed}, NULL);
    for (int step = 0, spawns = 0; step < 1500; step++) {
        const uint32_t action = roll(&dice, 100), key = roll(&dice, KEYS), slot = roll(&dice, SLOTS);
        sfsm_machine *member = sfsm_crowd_find(crowd, key);
        void *context = &contexts[roll(&dice, sizeof contexts)];
        if (action < 45 || step < 150) {
            if (keyed ? !member : ++spawns < KEYS)
                assert_non_null(
                    sfsm_spawn(crowd, &(sfsm_machine_desc){.key = keyed ? key : 0, .context = context}, NULL));
        } else if (action < 70) {
            sfsm_free(member);
        } else if (action < 85) {
            sfsm_set_context(member, context);
        } else if (action < 88) {
            assert_ok(sfsm_crowd_update(crowd, 1));
        } else if (action < 89) {
            assert_in_order(crowd);
        } else if (action < 95 || !snapshots[slot]) {
            assert_ok(sfsm_crowd_take_snapshot(crowd, &snapshots[slot]));
            for (uint64_t i = 0; i < KEYS; i++) seen[slot][i] = see(crowd, i);
        } else {
            check_rewind(crowd, snapshots[slot], seen[slot], lists_changes);
        }
    }
    assert_in_order(crowd);
    for (int slot = 0; slot < SLOTS; slot++) sfsm_snapshot_free(snapshots[slot]);
    sfsm_crowd_free(crowd);
}

TEST(snapshots_that_are_used_again_rewind_any_mix_of_spawns_and_frees) {
    sfsm_chart *chart = make_creeps();
    for (uint64_t seed = 0; seed < 40; seed++) churn_and_rewind(chart, seed, seed & 1, seed & 2);
    sfsm_chart_free(chart);
}

static void ignore_notice(const sfsm_call *call, const sfsm_notice *notice) { (void)call, (void)notice; }

/* Most members are covered for a long time, and their extras are then passed over. */
static void cover_and_rewind(sfsm_chart *chart, uint64_t dice) {
    sfsm_snapshot *snapshots[SLOTS] = {0};
    uint64_t sums[SLOTS] = {0};
    sfsm_crowd *crowd = sfsm_crowd_new(chart, &(sfsm_crowd_desc){.keyed = true}, NULL);
    for (int step = 0; step < 2000; step++) {
        const uint32_t action = roll(&dice, 100), key = roll(&dice, KEYS), slot = roll(&dice, SLOTS);
        sfsm_machine *member = sfsm_crowd_find(crowd, key);
        if (!member) {
            assert_non_null(sfsm_spawn(crowd, &(sfsm_machine_desc){.key = key}, NULL));
        } else if (action < 25) {
            assert_ok(sfsm_push(member, sfsm_state_id(chart, "stunned"),
                                action & 1 ? FIELDS({"by", sfsm_number(step)}) : NULL));
        } else if (action < 40) {
            if (sfsm_stack(member, NULL, 0) > 1) assert_ok(sfsm_pop(member, NULL));
        } else if (action < 55) {
            assert_ok(sfsm_set_var(member, sfsm_var_id(chart, "walk.steps"), sfsm_number(step)));
        } else if (action < 60) {
            assert_true(sfsm_send(member, sfsm_event_id(chart, "order"), NULL) >= SFSM_OK);
        } else if (action < 63) {
            assert_ok(sfsm_observe(member, ignore_notice, NULL, key & 1 ? 0 : UINT32_MAX));
        } else if (action < 68) {
            sfsm_free(member);
        } else if (action < 72) {
            assert_ok(sfsm_crowd_update(crowd, 1));
        } else if (action < 88 || !snapshots[slot]) {
            assert_ok(sfsm_crowd_take_snapshot(crowd, &snapshots[slot]));
            sums[slot] = checksum(crowd);
        } else {
            assert_ok(sfsm_crowd_rewind(crowd, snapshots[slot]));
            assert_int_equal(checksum(crowd), sums[slot]);
        }
    }
    for (int slot = 0; slot < SLOTS; slot++) sfsm_snapshot_free(snapshots[slot]);
    sfsm_crowd_free(crowd);
}

TEST(snapshots_that_are_used_again_rewind_covered_entries_and_kept_events) {
    sfsm_builder *b = sfsm_begin(NULL);
    STATE(b, .name = "walk", .vars = FIELDS({"steps", sfsm_number(0)}), .update.code = "steps += random()");
    TRIGGER(b, .state = "walk", .on = "order", .action.code = "steps = 0");
    STATE(b, .name = "stunned", .defer = (const char *[]){"order", NULL});
    TRIGGER(b, .state = "stunned", .after = 8, .pop = true);
    sfsm_chart *chart = must_build(b);
    for (uint64_t seed = 0; seed < 12; seed++) cover_and_rewind(chart, seed);
    sfsm_chart_free(chart);
}

RUN_TESTS(cmocka_unit_test(snapshots_that_are_used_again_rewind_covered_entries_and_kept_events),
          cmocka_unit_test(snapshots_that_are_used_again_rewind_any_mix_of_spawns_and_frees),
          cmocka_unit_test(observers_are_told_of_each_restore_and_reload),
          cmocka_unit_test(a_million_are_saved_in_less_than_twice_the_size_of_their_save),
          cmocka_unit_test(bound_variables_are_the_hosts_to_save),
          cmocka_unit_test(a_rewind_gives_contexts_back_and_a_restore_never_guesses),
          cmocka_unit_test(a_rewind_rolls_a_record_back_in_place))

/* Keys, tiers and seeds, and the order of a crowd's members. */
#include "random_chart.h"
#include "support.h"

enum { MOST = 4096 };

static uint64_t called[MOST];
static size_t call_count;
static void (*also)(const sfsm_call *call);

static void note_call(const sfsm_call *call) {
    if (call_count < MOST) called[call_count++] = sfsm_key(call->machine);
    if (also) also(call);
}

/* Members are spread over two states, and each calls the host as it changes, which is in every frame. */
static sfsm_crowd *make_crowd(sfsm_crowd_desc desc) {
    sfsm_builder *b = sfsm_begin(&(sfsm_chart_desc){.vars = FIELDS({"x", sfsm_number(0)}, {"roll", sfsm_number(0)}),
                                                    .enter.code = "roll = random()"});
    STATE(b, .name = "tick", .update.code = "x += dt", .exit.fn = note_call);
    STATE(b, .name = "tock", .update.code = "x += dt", .exit.fn = note_call);
    TRIGGER(b, .state = "tick", .when.code = "x > 0", .to = "tock");
    TRIGGER(b, .state = "tock", .when.code = "x > 0", .to = "tick");
    TRIGGER(b, .on = "ping", .action.fn = note_call);
    sfsm_chart *chart = must_build(b);
    sfsm_crowd *crowd = sfsm_crowd_new(chart, &desc, NULL);
    sfsm_chart_free(chart);
    call_count = 0;
    also = NULL;
    return crowd;
}

static sfsm_machine *spawn(sfsm_crowd *crowd, uint64_t key, unsigned tier) {
    sfsm_error error;
    sfsm_machine *member =
        sfsm_spawn(crowd, &(sfsm_machine_desc){.key = key, .tier = tier, .initial = key % 3 ? "tick" : "tock"}, &error);
    if (!member) fail_msg("%s", error.message);
    return member;
}

static void expect_refusal(sfsm_crowd *crowd, sfsm_machine_desc desc, const char *fragment) {
    sfsm_error error;
    size_t count = sfsm_crowd_count(crowd, SFSM_NONE);
    assert_null(sfsm_spawn(crowd, &desc, &error));
    assert_contains(error.message, fragment);
    assert_int_equal(sfsm_crowd_count(crowd, SFSM_NONE), count);
}

TEST(members_are_found_by_key_and_a_wrong_key_is_refused) {
    sfsm_crowd *crowd = make_crowd((sfsm_crowd_desc){.keyed = true}), *plain = make_crowd((sfsm_crowd_desc){0});
    sfsm_machine *last = spawn(crowd, SFSM_MAX_KEY, 0), *first = spawn(crowd, 0, 0);
    assert_ptr_equal(sfsm_crowd_find(crowd, 0), first);
    assert_ptr_equal(sfsm_crowd_find(crowd, SFSM_MAX_KEY), last);
    assert_null(sfsm_crowd_find(crowd, 1));
    assert_int_equal(sfsm_key(last), SFSM_MAX_KEY);
    assert_state(first, "tock");
    expect_refusal(crowd, (sfsm_machine_desc){.key = 0}, "already has the key 0");
    expect_refusal(crowd, (sfsm_machine_desc){.key = SFSM_MAX_KEY + 1}, "limit");
    expect_refusal(crowd, (sfsm_machine_desc){.key = 5, .tier = SFSM_TIERS}, "no tier 64");
    expect_refusal(crowd, (sfsm_machine_desc){.key = 5, .initial = "tuck"}, "tuck");
    expect_refusal(plain, (sfsm_machine_desc){.key = 5}, "keyed");
    assert_ok(sfsm_close(first));
    assert_null(sfsm_crowd_find(crowd, 0));
    assert_int_equal(sfsm_key(first), SFSM_NO_KEY);
    assert_ptr_not_equal(spawn(crowd, 0, 0), first);

    sfsm_free(spawn(plain, 0, 0));
    assert_ptr_equal(sfsm_crowd_find(plain, 2), NULL);
    sfsm_machine *second = spawn(plain, 0, 0);
    assert_ptr_equal(sfsm_crowd_find(plain, 2), second);
    assert_null(sfsm_crowd_find(plain, 1));
    sfsm_crowd_free(crowd);
    sfsm_crowd_free(plain);
}

TEST(memory_follows_the_members_and_not_the_keys) {
    test_heap dense = {0}, sparse = {0};
    sfsm_crowd *crowds[] = {make_crowd((sfsm_crowd_desc){.keyed = true, .allocator = heap_allocator(&dense)}),
                            make_crowd((sfsm_crowd_desc){.keyed = true, .allocator = heap_allocator(&sparse)})};
    for (uint64_t i = 0; i < 3000; i++) spawn(crowds[0], i, 0), spawn(crowds[1], i * 1000000000003U, 0);
    assert_true(sparse.bytes <= dense.bytes + dense.bytes / 2);
    for (int i = 0; i < 2; i++) sfsm_crowd_free(crowds[i]);
}

static void look_at_the_crowd(const sfsm_call *call) {
    sfsm_crowd *crowd = sfsm_crowd_of(call->machine);
    if (call_count % 97 == 0) assert_non_null(sfsm_crowd_at(crowd, sfsm_crowd_count(crowd, SFSM_NONE) - 1));
}

/* A callback that asks for a member by index makes the crowd tidy itself in the middle of a frame. */
TEST(callbacks_and_lists_are_in_order_of_key_through_any_churn) {
    enum { KEYS = 1500 };
    static bool is_alive[KEYS];
    static uint64_t expected[KEYS];
    sfsm_crowd *crowd = make_crowd((sfsm_crowd_desc){.keyed = true});
    test_dice dice = {.seed = 5};
    for (int round = 0; round < 120; round++) {
        for (uint32_t changes = roll(&dice, round % 10 ? 30 : 900); changes--;) {
            uint32_t key = roll(&dice, KEYS);
            if (is_alive[key])
                sfsm_free(sfsm_crowd_find(crowd, key));
            else
                spawn(crowd, key, roll(&dice, 3));
            is_alive[key] = !is_alive[key];
        }
        size_t count = 0;
        for (uint64_t key = 0; key < KEYS; key++)
            if (is_alive[key]) expected[count++] = key;
        also = round % 4 == 3 ? look_at_the_crowd : NULL;
        call_count = 0;
        assert_ok(round % 3 ? sfsm_crowd_update(crowd, 1) : sfsm_crowd_send(crowd, 1, NULL));
        assert_int_equal(call_count, count);
        assert_memory_equal(called, expected, count * sizeof *called);
        if (round % 7) continue;
        sfsm_cursor cursor = {0};
        for (size_t i = 0; i < count; i++)
            assert_int_equal(sfsm_key(round % 2 ? sfsm_crowd_next(crowd, SFSM_NONE, &cursor) : sfsm_crowd_at(crowd, i)),
                             expected[i]);
    }
    sfsm_crowd_free(crowd);
}

TEST(a_walk_leaves_out_members_that_are_spawned_along_the_way) {
    sfsm_crowd *crowd = make_crowd((sfsm_crowd_desc){.keyed = true});
    for (uint64_t key = 0; key < 400; key += 2) spawn(crowd, 398 - key, 0);
    uint64_t expected = 0;
    sfsm_cursor cursor = {0};
    for (sfsm_machine *member; (member = sfsm_crowd_next(crowd, SFSM_NONE, &cursor)) != NULL; expected += 2) {
        assert_int_equal(sfsm_key(member), expected);
        sfsm_free(member);
        spawn(crowd, expected + 1, 0);
        spawn(crowd, expected + 1000, 0);
    }
    assert_int_equal(expected, 400);
    sfsm_crowd_free(crowd);
}

static void demote_everyone(const sfsm_call *call) {
    for (uint64_t key = 0; key < 3; key++)
        assert_ok(sfsm_set_tier(sfsm_crowd_find(sfsm_crowd_of(call->machine), key), 9));
}

TEST(a_tier_runs_by_itself) {
    sfsm_crowd *crowd = make_crowd((sfsm_crowd_desc){.keyed = true});
    sfsm_machine *near = spawn(crowd, 0, 0), *far = spawn(crowd, 1, 63), *other = spawn(crowd, 2, 63);
    assert_ok(sfsm_crowd_update_tier(crowd, 63, 4));
    assert_ok(sfsm_crowd_update_tier(crowd, 7, 100));
    assert_ok(sfsm_set_tier(other, 0));
    assert_ok(sfsm_crowd_update_tier(crowd, 0, 1));
    assert_ok(sfsm_crowd_update(crowd, 0.5));
    assert_number(var_named(near, "x"), 1.5);
    assert_number(var_named(far, "x"), 4.5);
    assert_number(var_named(other, "x"), 5.5);
    assert_int_equal(sfsm_tier(far), 63);
    assert_int_equal(sfsm_crowd_update_tier(crowd, SFSM_TIERS, 1), SFSM_INVALID);
    assert_int_equal(sfsm_set_tier(far, SFSM_TIERS), SFSM_INVALID);

    /* Members whose frame has begun finish it, wherever a callback puts them. */
    also = demote_everyone;
    call_count = 0;
    assert_ok(sfsm_crowd_update_tier(crowd, 0, 1));
    assert_int_equal(call_count, 2);
    assert_int_equal(sfsm_tier(near) + sfsm_tier(far) + sfsm_tier(other), 27);
    assert_number(var_named(other, "x"), 6.5);

    sfsm_machine *alone = sfsm_new(sfsm_crowd_chart(crowd), &(sfsm_machine_desc){.initial = "tock"}, NULL);
    assert_state(alone, "tock");
    assert_int_equal(sfsm_set_tier(alone, 1), SFSM_INVALID);
    assert_int_equal(sfsm_key(alone), SFSM_NO_KEY);
    sfsm_free(alone);
    sfsm_crowd_free(crowd);
}

static double roll_of(uint64_t seed, uint64_t key, int spawned_before) {
    sfsm_crowd *crowd = make_crowd((sfsm_crowd_desc){.keyed = true, .seed = seed});
    while (spawned_before--) spawn(crowd, 100 + (uint64_t)spawned_before, 0);
    double rolled = var_named(spawn(crowd, key, 0), "roll").as.number;
    sfsm_crowd_free(crowd);
    return rolled;
}

TEST(a_members_dice_depend_on_its_key_and_its_crowds_seed) {
    assert_true(roll_of(7, 3, 0) == roll_of(7, 3, 5));
    assert_true(roll_of(0, 0, 0) != roll_of(0, 1, 0));
    assert_true(roll_of(7, 3, 0) != roll_of(8, 3, 0) && roll_of(7, 3, 0) != roll_of(8, 2, 0));
}

TEST(a_rewind_brings_back_keys_tiers_and_contexts) {
    static char knight, rat;
    sfsm_crowd *crowd = make_crowd((sfsm_crowd_desc){.keyed = true});
    sfsm_machine *stays = spawn(crowd, 9, 2);
    sfsm_set_context(spawn(crowd, 4, 5), &knight);
    sfsm_snapshot *snapshot = NULL;
    assert_ok(sfsm_crowd_take_snapshot(crowd, &snapshot));
    sfsm_free(sfsm_crowd_find(crowd, 4));
    sfsm_machine *usurper = spawn(crowd, 4, 0), *extra = spawn(crowd, 1, 0);
    sfsm_set_context(usurper, &rat);
    assert_ok(sfsm_set_tier(stays, 0));
    assert_ok(sfsm_crowd_rewind(crowd, snapshot));
    assert_int_equal(sfsm_crowd_turnover(crowd), 3);
    assert_true(sfsm_closed(usurper) && sfsm_closed(extra));
    assert_ptr_equal(sfsm_crowd_at(crowd, 1), stays);
    assert_ptr_equal(sfsm_context(sfsm_crowd_find(crowd, 4)), &knight);
    assert_int_equal(sfsm_tier(stays) * 10 + sfsm_tier(sfsm_crowd_find(crowd, 4)), 25);
    sfsm_snapshot_free(snapshot);
    sfsm_crowd_free(crowd);
}

RUN_TESTS(cmocka_unit_test(members_are_found_by_key_and_a_wrong_key_is_refused),
          cmocka_unit_test(memory_follows_the_members_and_not_the_keys),
          cmocka_unit_test(callbacks_and_lists_are_in_order_of_key_through_any_churn),
          cmocka_unit_test(a_walk_leaves_out_members_that_are_spawned_along_the_way),
          cmocka_unit_test(a_tier_runs_by_itself),
          cmocka_unit_test(a_members_dice_depend_on_its_key_and_its_crowds_seed),
          cmocka_unit_test(a_rewind_brings_back_keys_tiers_and_contexts))

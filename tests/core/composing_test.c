/* Charts made of charts, from C: parts, bases, and the short names of their callbacks. */
#include "support.h"

#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})
#define CONNECT(...) ((const sfsm_connection[]){__VA_ARGS__, {0}})

static void shoot(const sfsm_call *call) {
    sfsm_id ammo = sfsm_find_local(call, SFSM_VAR, "ammo", NULL);
    sfsm_set_var(call->machine, ammo, sfsm_number(sfsm_var(call->machine, ammo).as.number - 1));
    sfsm_request(call->machine, &(sfsm_request_desc){.verb = SFSM_GO, .name = "cooling"});
    sfsm_error error;
    sfsm_find_local(call, SFSM_STATE, "coolign", &error);
    assert_contains(error.message, "(did you mean 'cooling'?)");
}

static sfsm_value play(const sfsm_call *call, const sfsm_value *args, int count) {
    (void)args, (void)count;
    trace_add("play in %s", sfsm_name(sfsm_chart_of(call->machine), SFSM_STATE, call->state));
    return sfsm_nil();
}

static double cooling_time(const sfsm_call *call) {
    return sfsm_var(call->machine, sfsm_find_local(call, SFSM_VAR, "reload", NULL)).as.number;
}

static void note_release(void *name) { trace_add("release %s", (const char *)name); }

/* These give NULL if memory runs out, and each takes over the caller's reference to the chart that it is given. */

static sfsm_chart *new_gun(sfsm_allocator allocator) {
    sfsm_builder *b = sfsm_begin(&(sfsm_chart_desc){
        .name = "gun",
        .vars = FIELDS({"ammo", sfsm_number(6)}, {"reload", sfsm_number(1)}, {"sound", sfsm_text("bang")}),
        .functions = (const sfsm_function[]){{.name = "play", .signature = "s->"}, {0}},
        .buffer = FIELDS({"fire", sfsm_number(0.1)}),
        .sends = NAMES("empty"),
        .user = "gun",
        .release = note_release,
        .allocator = allocator});
    STATE(b, .name = "ready", .tags = NAMES("armed"));
    STATE(b, .name = "cooling", .enter.code = "play(sound)", .defer = NAMES("hit.*"));
    TRIGGER(b, .state = "ready", .on = "fire", .action.fn = shoot);
    TRIGGER(b, .state = "cooling", .after_fn = cooling_time, .to = "ready");
    return sfsm_build(b, NULL);
}

static sfsm_builder *begin_mech(sfsm_chart *gun, const char *signature, sfsm_allocator allocator) {
    sfsm_builder *b =
        sfsm_begin(&(sfsm_chart_desc){.name = "mech",
                                      .vars = FIELDS({"shells", sfsm_number(20)}),
                                      .functions = (const sfsm_function[]){{"play", signature, play, NULL}, {0}},
                                      .exit = NOTE("mech exits"),
                                      .user = "mech",
                                      .release = note_release,
                                      .allocator = allocator});
    STATE(b, .name = "arms", .parallel = true);
    STATE(b, .name = "left", .parent = "arms", .use = gun, .connect = CONNECT({"fire", "fire left"}));
    STATE(b, .name = "right", .parent = "arms", .use = gun, .connect = CONNECT({"ammo", "shells"}));
    sfsm_chart_free(gun);
    return b;
}

static sfsm_chart *new_boss(sfsm_allocator allocator) {
    sfsm_chart *gun = new_gun(allocator);
    sfsm_chart *mech = gun ? sfsm_build(begin_mech(gun, NULL, allocator), NULL) : NULL;
    if (!mech) return NULL;
    sfsm_builder *b = sfsm_begin(
        &(sfsm_chart_desc){.name = "boss", .extends = mech, .without = NAMES("exit"), .allocator = allocator});
    STATE(b, .name = "right", .extends = true, .vars = FIELDS({"reload", sfsm_number(2)}));
    STATE(b, .name = "wrecked");
    TRIGGER(b, .state = "arms", .on = "blast", .to = "wrecked");
    sfsm_chart_free(mech);
    return sfsm_build(b, NULL);
}

TEST(a_chart_extends_one_that_uses_another_and_holds_both) {
    sfsm_chart *boss = new_boss((sfsm_allocator){0});
    sfsm_machine *m = sfsm_new(boss, NULL, NULL);
    sfsm_id armed = sfsm_find(boss, SFSM_TAG, "armed", NULL);
    assert_int_equal(armed, sfsm_count(boss, SFSM_TAG));
    assert_string_equal(sfsm_name(boss, SFSM_TAG, armed), "armed");
    assert_true(sfsm_is(m, armed));
    assert_ok(send_named(m, "fire left"));
    assert_ok(send_named(m, "fire"));
    expect_trace("play in left.cooling, play in right.cooling");
    assert_number(var_named(m, "left.ammo"), 5);
    assert_number(var_named(m, "shells"), 19);
    assert_false(sfsm_is(m, armed));
    assert_ok(sfsm_update(m, 1));
    assert_true(sfsm_is(m, state_id(m, "left.ready")) && sfsm_is(m, state_id(m, "right.cooling")));
    assert_ok(send_named(m, "blast"));
    assert_state(m, "wrecked");
    sfsm_close(m);
    sfsm_free(m);
    expect_trace("");
    sfsm_chart_free(boss);
    expect_trace("release gun, release mech");
}

TEST(a_function_of_another_signature_is_refused) {
    sfsm_error error;
    assert_null(sfsm_build(begin_mech(new_gun((sfsm_allocator){0}), "n->", (sfsm_allocator){0}), &error));
    assert_contains(error.message, "the part's 'play' has the signature \"s->\", but 'play' has \"n->\"");
}

TEST(only_an_inherited_key_can_be_removed) {
    sfsm_error error;
    assert_null(sfsm_build(sfsm_begin(&(sfsm_chart_desc){.without = NAMES("enter")}), &error));
    assert_contains(error.message, "'enter' can be removed only where there is an 'extends'");
    sfsm_chart *gun = new_gun((sfsm_allocator){0});
    sfsm_builder *b = sfsm_begin(&(sfsm_chart_desc){.extends = gun});
    STATE(b, .name = "ready", .extends = true, .without = NAMES("entre"));
    assert_null(sfsm_build(b, &error));
    assert_contains(error.message, "no removable key 'entre' (did you mean 'enter'?)");
    sfsm_chart_free(gun);
}

TEST(composing_and_describing_leak_nothing_when_memory_runs_out) {
    FOR_EACH_FAILURE(heap) {
        sfsm_chart *boss = new_boss(heap_allocator(&heap));
        sfsm_value description = boss ? sfsm_describe(boss) : sfsm_nil();
        assert_int_equal(description.type == SFSM_NIL, heap.refusals != 0);
        sfsm_release(description);
        sfsm_chart_free(boss);
        assert_int_equal(heap.blocks, 0);
        trace_clear();
    }
}

/* The bytes for each member of a crowd that stays in "idle", beside states that have 10 variables each. */
static size_t member_bytes(int other_states) {
    enum { MEMBERS = 20000, VARIABLES = 10 };
    static const char *const names[VARIABLES] = {"a", "b", "c", "d", "e", "f", "g", "h", "i", "j"};
    sfsm_field vars[VARIABLES + 1] = {{0}};
    for (int i = 0; i < VARIABLES; i++) vars[i] = (sfsm_field){names[i], sfsm_number(i)};
    sfsm_builder *b = sfsm_begin(NULL);
    STATE(b, .name = "idle");
    for (int i = 0; i < other_states; i++) STATE(b, .name = names[i], .vars = vars);
    sfsm_chart *chart = must_build(b);
    test_heap heap = {0};
    sfsm_crowd *crowd = sfsm_crowd_new(chart, &(sfsm_crowd_desc){.allocator = heap_allocator(&heap)}, NULL);
    for (int i = 0; i < MEMBERS; i++) sfsm_spawn(crowd, NULL, NULL);
    assert_ok(sfsm_crowd_update(crowd, 1));
    size_t bytes = heap.bytes / MEMBERS;
    sfsm_crowd_free(crowd);
    sfsm_chart_free(chart);
    return bytes;
}

TEST(states_that_are_never_active_together_share_the_room_for_their_variables) {
    assert_in_range(member_bytes(10), 1, member_bytes(1) + 1);
}

RUN_TESTS(cmocka_unit_test(a_chart_extends_one_that_uses_another_and_holds_both),
          cmocka_unit_test(a_function_of_another_signature_is_refused),
          cmocka_unit_test(only_an_inherited_key_can_be_removed),
          cmocka_unit_test(composing_and_describing_leak_nothing_when_memory_runs_out),
          cmocka_unit_test(states_that_are_never_active_together_share_the_room_for_their_variables))

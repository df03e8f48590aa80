/* Saving, restoring, snapshots and reloading, with each allocation refused in turn: they are done whole or not at all,
 * and leak nothing. And a steady rollback allocates nothing. */
#include "support.h"
#include "trees.h"

static void wait_a_second(const sfsm_call *call, sfsm_task *task) {
    if (!task->cancelled && !task->stage++) sfsm_wait(call->machine, 1);
}

static void ignore(const sfsm_call *call, const sfsm_notice *notice) { (void)call, (void)notice; }

static sfsm_status migrate(void *user, sfsm_value *save, sfsm_error *error) {
    (void)user, (void)error;
    return sfsm_record_set(save->as.record, sfsm_text("renamed"), sfsm_fields(FIELDS({"ride", sfsm_text("drive")})));
}

static sfsm_chart *make_chart(int version) {
    static char routine_users[3];
    sfsm_builder *b = sfsm_begin(&(sfsm_chart_desc){.version = sfsm_number(version),
                                                    .migrate = migrate,
                                                    .vars = FIELDS({"n", sfsm_number(0)}, {"name", sfsm_text("")}),
                                                    .shared = FIELDS({"sky", sfsm_text("clear")})});
    TRIGGER(b, .when.code = "n > 0", .push = "menu");
    STATE(b, .name = "play", .update.code = "n += dt / 3 name = 'n' .. n");
    TRIGGER(b, .state = "play", .timed = true);
    TRIGGER(b, .state = "play", .on = "popped.menu");
    STATE(b, .name = "walk", .parent = "play", .data = sfsm_fields(FIELDS({"pace", sfsm_number(2)})));
    STATE(b, .name = version == 1 ? "ride" : "drive", .parent = "play");
    STATE(b, .name = "last", .parent = "play", .history = SFSM_DEEP);
    STATE(b, .name = "menu", .vars = FIELDS({"title", sfsm_text("Menu")}),
          .defer = (const char *const[]){"later", NULL});
    TRIGGER(b, .state = "menu", .every.code = "1 + random()", .action.code = "title = title .. '!'");
    STATE(b, .name = "talk", .routine.code = "local word = name .. '?' wait(1) name = word .. call('menu')");
    TRIGGER(b, .state = "talk", .on = "later");
    STATE(b, .name = "step", .run.code = "");
    /* With another `user` in each chart, a reload takes it for another routine. */
    STATE(b, .name = "scene", .routine = {.fn = wait_a_second, .user = &routine_users[version]});
    return must_build(b);
}

static sfsm_host objects;

static sfsm_status encode(void *user, sfsm_value object, sfsm_value *out, sfsm_error *error) {
    (void)user, (void)error;
    *out = sfsm_number(object.length);
    return SFSM_OK;
}

static sfsm_status decode(void *user, sfsm_value encoded, sfsm_value *out, sfsm_error *error) {
    (void)user, (void)error;
    *out = (sfsm_value){.type = SFSM_HOST, .length = (uint32_t)encoded.as.number, .as.host = &objects};
    return SFSM_OK;
}

static const sfsm_codec codec = {encode, decode, NULL};

/* Puts something in every part of a save. */
static void fill(sfsm_machine *m) {
    const sfsm_value object = {.type = SFSM_HOST, .length = 7, .as.host = &objects};
    const sfsm_field *data = FIELDS({"$odd", sfsm_text("\xFF")}, {"enemy", object});
    assert_ok(sfsm_go(m, state_id(m, "talk"), NULL) | sfsm_update(m, 1));
    assert_int_equal(sfsm_send(m, sfsm_event_id(sfsm_chart_of(m), "later"), data), SFSM_KEPT);
    assert_ok(sfsm_push(m, state_id(m, "play"), NULL));
    assert_ok(sfsm_go(m, state_id(m, "menu"), NULL));
    assert_ok(sfsm_go(m, state_id(m, "ride"), data));
    assert_ok(sfsm_update(m, 1));
    const sfsm_item sequence[] = {{.name = "menu"}, {.name = "step"}};
    assert_ok(sfsm_request(m, &(sfsm_request_desc){SFSM_PUSH, .value = sfsm_fields(data), sequence, 2}));
    assert_ok(sfsm_pop(m, data));
}

/* A machine or a crowd. */
typedef struct Subject {
    sfsm_machine *machine;
    sfsm_crowd *crowd;
    sfsm_chart *edited;
    sfsm_value earlier;
    sfsm_buffer bytes; /* the same save */
    sfsm_snapshot *snapshot;
} Subject;

static sfsm_status save(const Subject *s, sfsm_value *out) {
    return s->crowd ? sfsm_crowd_save(s->crowd, &codec, out) : sfsm_save(s->machine, &codec, out);
}

static sfsm_status try_save(Subject *s) {
    sfsm_value saved;
    sfsm_status status = save(s, &saved);
    assert_int_equal(saved.type, status == SFSM_OK ? SFSM_RECORD : SFSM_NIL);
    sfsm_release(saved);
    return status;
}

static sfsm_status restore(Subject *s) {
    return s->crowd ? sfsm_crowd_restore(s->crowd, s->earlier, &codec) : sfsm_restore(s->machine, s->earlier, &codec);
}

static sfsm_status save_bytes(const Subject *s, sfsm_buffer *out) {
    return s->crowd ? sfsm_crowd_save_bytes(s->crowd, &codec, out) : sfsm_save_bytes(s->machine, &codec, out);
}

static sfsm_status try_save_bytes(Subject *s) {
    sfsm_buffer saved;
    sfsm_status status = save_bytes(s, &saved);
    assert_int_equal(saved.size != 0, status == SFSM_OK);
    sfsm_buffer_free(&saved);
    return status;
}

static sfsm_status restore_bytes(Subject *s) {
    return s->crowd ? sfsm_crowd_restore_bytes(s->crowd, s->bytes.bytes, s->bytes.size, &codec)
                    : sfsm_restore_bytes(s->machine, s->bytes.bytes, s->bytes.size, &codec);
}

static sfsm_status take_checksum(Subject *s) {
    uint64_t sum;
    return s->crowd ? sfsm_crowd_checksum(s->crowd, &sum) : sfsm_checksum(s->machine, &sum);
}

static sfsm_status take_snapshot(Subject *s) {
    return s->crowd ? sfsm_crowd_take_snapshot(s->crowd, &s->snapshot) : sfsm_take_snapshot(s->machine, &s->snapshot);
}

static sfsm_status take_new_snapshot(Subject *s) {
    sfsm_snapshot_free(s->snapshot);
    s->snapshot = NULL;
    sfsm_status status = take_snapshot(s);
    assert_int_equal(s->snapshot != NULL, status == SFSM_OK);
    return status;
}

static sfsm_status rewind_subject(Subject *s) {
    return s->crowd ? sfsm_crowd_rewind(s->crowd, s->snapshot) : sfsm_rewind(s->machine, s->snapshot);
}

static sfsm_status reload(Subject *s) {
    sfsm_value moves;
    sfsm_status status =
        s->crowd ? sfsm_crowd_reload(s->crowd, s->edited, &moves) : sfsm_reload(s->machine, s->edited, &moves);
    assert_int_equal(moves.type, status == SFSM_OK ? SFSM_RECORD : SFSM_NIL);
    sfsm_release(moves);
    return status;
}

/* It has a save and a snapshot, and has changed since. */
static Subject make_subject(test_heap *heap, bool in_crowd, bool migrates) {
    sfsm_chart *chart = make_chart(1);
    Subject s = {.edited = make_chart(2)};
    const sfsm_allocator allocator = heap_allocator(heap);
    if (in_crowd) s.crowd = sfsm_crowd_new(chart, &(sfsm_crowd_desc){.allocator = allocator}, NULL);
    for (int i = 0; i < (in_crowd ? 3 : 1); i++) {
        s.machine = in_crowd ? sfsm_spawn(s.crowd, NULL, NULL)
                             : sfsm_new(chart, &(sfsm_machine_desc){.allocator = allocator}, NULL);
        if (i != 1) fill(s.machine);
    }
    sfsm_chart_free(chart);
    assert_ok(save(&s, &s.earlier) | save_bytes(&s, &s.bytes));
    assert_ok(take_snapshot(&s));
    if (in_crowd) {
        sfsm_free(sfsm_crowd_at(s.crowd, 0));
        assert_ok(sfsm_watch(sfsm_crowd_at(s.crowd, 0), ignore, NULL));
        fill(sfsm_spawn(s.crowd, NULL, NULL));
    }
    assert_ok(sfsm_update(s.machine, 1));
    if (migrates) assert_ok(reload(&s));
    return s;
}

static void free_subject(Subject *s, const test_heap *heap) {
    if (!s->crowd) sfsm_free(s->machine);
    sfsm_crowd_free(s->crowd);
    sfsm_chart_free(s->edited);
    sfsm_release(s->earlier);
    sfsm_buffer_free(&s->bytes);
    sfsm_snapshot_free(s->snapshot);
    assert_int_equal(heap->blocks, 0);
}

static void sweep(sfsm_status (*operation)(Subject *s), bool migrates) {
    for (int in_crowd = 0; in_crowd < 2; in_crowd++) {
        test_heap roomy = {0};
        Subject done = make_subject(&roomy, in_crowd, migrates);
        sfsm_value before, after, found;
        assert_ok(save(&done, &before));
        assert_ok(operation(&done));
        assert_ok(save(&done, &after));
        for (size_t spared = 0, refusals = 1; refusals; spared++) {
            test_heap heap = {0};
            Subject s = make_subject(&heap, in_crowd, migrates);
            heap.fail_from = heap.allocations + spared + 1;
            sfsm_status status = operation(&s);
            refusals = heap.refusals;
            heap.fail_from = 0;
            assert_true(spared || refusals);
            assert_true(status == SFSM_OK || (status == SFSM_NO_MEMORY && refusals));
            assert_ok(save(&s, &found));
            /* A reload may run out once the new chart is in place, while it tells the states that arrive. */
            bool reloaded = operation == reload && sfsm_chart_of(s.machine) == s.edited;
            if (status == SFSM_OK || !reloaded) assert_true(same_tree(found, status == SFSM_OK ? after : before));
            assert_ok(in_crowd ? sfsm_crowd_update(s.crowd, 1) : sfsm_update(s.machine, 1));
            sfsm_release(found);
            free_subject(&s, &heap);
        }
        sfsm_release(before);
        sfsm_release(after);
        free_subject(&done, &roomy);
    }
}

TEST(saving) { sweep(try_save, false); }
TEST(restoring) { sweep(restore, false); }
TEST(restoring_through_migrate) { sweep(restore, true); }
TEST(saving_as_bytes) { sweep(try_save_bytes, false); }
TEST(restoring_bytes) { sweep(restore_bytes, false); }
TEST(restoring_bytes_through_migrate) { sweep(restore_bytes, true); }
TEST(taking_a_checksum) { sweep(take_checksum, false); }
TEST(taking_a_new_snapshot) { sweep(take_new_snapshot, false); }
TEST(using_a_snapshot_again) { sweep(take_snapshot, false); }
TEST(rewinding) { sweep(rewind_subject, false); }
TEST(reloading) { sweep(reload, false); }

static Subject *asking;
static sfsm_status answers[2];

static void ask_for_both(const sfsm_call *call, const sfsm_notice *notice) {
    if (strcmp(notice->kind, "unhandled") != 0 || strcmp(notice->name, "ask") != 0) return;
    answers[0] = sfsm_restore(call->machine, asking->earlier, &codec);
    answers[1] = sfsm_rewind(call->machine, asking->snapshot);
}

TEST(restoring_and_rewinding_in_a_callback) {
    for (size_t spared = 0, refusals = 1; refusals; spared++) {
        test_heap heap = {0};
        Subject s = make_subject(&heap, false, false);
        sfsm_value before, found;
        asking = &s;
        assert_ok(sfsm_watch(s.machine, ask_for_both, NULL));
        assert_ok(save(&s, &before));
        heap.fail_from = heap.allocations + spared + 1;
        sfsm_status status = sfsm_request(s.machine, &(sfsm_request_desc){.verb = SFSM_SEND, .name = "ask"});
        refusals = heap.refusals;
        heap.fail_from = 0;
        assert_ok(save(&s, &found));
        assert_true(refusals || (answers[0] == SFSM_QUEUED && answers[1] == SFSM_QUEUED));
        /* If memory runs out when a queued restore's turn comes, the outer call says so. */
        bool was_queued = answers[0] == SFSM_QUEUED || answers[1] == SFSM_QUEUED;
        assert_true(same_tree(found, was_queued ? s.earlier : before) ||
                    (status == SFSM_NO_MEMORY && same_tree(found, before)));
        sfsm_release(before);
        sfsm_release(found);
        free_subject(&s, &heap);
    }
}

TEST(a_routine_that_a_failed_reload_cancelled_starts_again) {
    for (size_t spared = 0, refusals = 1; refusals; spared++) {
        test_heap heap = {0};
        Subject s = make_subject(&heap, false, false);
        assert_ok(sfsm_push(s.machine, state_id(s.machine, "scene"), NULL));
        heap.fail_from = heap.allocations + spared + 1;
        reload(&s);
        refusals = heap.refusals;
        heap.fail_from = 0;
        assert_ok(sfsm_update(s.machine, 0));
        assert_int_equal(try_save(&s), SFSM_INVALID);
        assert_contains(sfsm_message(s.machine), "the routine of the state 'scene' is running");
        free_subject(&s, &heap);
    }
}

TEST(a_steady_rollback_allocates_nothing) {
    sfsm_builder *b = sfsm_begin(&(sfsm_chart_desc){.vars = FIELDS({"x", sfsm_number(0)})});
    STATE(b, .name = "walk", .update.code = "x += random()");
    TRIGGER(b, .state = "walk", .when.code = "x > 2", .action.code = "x = 0", .push = "rest");
    STATE(b, .name = "rest");
    TRIGGER(b, .state = "rest", .after = 2, .pop = true);
    sfsm_chart *chart = must_build(b);
    test_heap heap = {0};
    Subject lone = {.machine = sfsm_new(chart, &(sfsm_machine_desc){.allocator = heap_allocator(&heap)}, NULL)};
    Subject many = {.crowd = sfsm_crowd_new(chart, &(sfsm_crowd_desc){.allocator = heap_allocator(&heap)}, NULL),
                    .edited = chart};
    for (int i = 0; i < 20; i++) sfsm_spawn(many.crowd, NULL, NULL);
    size_t warm = 0;
    for (int frame = 0; frame < 3000; frame++) {
        if (frame == 2900) warm = heap.allocations;
        assert_ok(take_snapshot(&lone) | take_snapshot(&many));
        assert_ok(sfsm_update(lone.machine, 1) | sfsm_crowd_update(many.crowd, 1));
        assert_ok(rewind_subject(&lone) | rewind_subject(&many));
        assert_ok(sfsm_update(lone.machine, 1) | sfsm_crowd_update(many.crowd, 1));
    }
    assert_int_equal(heap.allocations, warm);
    sfsm_free(lone.machine);
    sfsm_snapshot_free(lone.snapshot);
    free_subject(&many, &heap);
}

RUN_TESTS(cmocka_unit_test(saving), cmocka_unit_test(restoring), cmocka_unit_test(restoring_through_migrate),
          cmocka_unit_test(saving_as_bytes), cmocka_unit_test(restoring_bytes),
          cmocka_unit_test(restoring_bytes_through_migrate), cmocka_unit_test(taking_a_checksum),
          cmocka_unit_test(taking_a_new_snapshot), cmocka_unit_test(using_a_snapshot_again),
          cmocka_unit_test(rewinding), cmocka_unit_test(reloading),
          cmocka_unit_test(restoring_and_rewinding_in_a_callback),
          cmocka_unit_test(a_routine_that_a_failed_reload_cancelled_starts_again),
          cmocka_unit_test(a_steady_rollback_allocates_nothing))

/* sfsm_why, and the debugger with a link that the test plays the other end of. */
#include <math.h>
#include <stdio.h>

#include "support.h"

#define HALF_KEY "00000000000000000000000000000000"
#define WELCOME "welcome '3030303030303030303030303030303030303030303030303030303030303030\n"

static struct {
    char reports[1 << 16];
    const char *orders;
    bool is_lost;
    int disconnections;
} command;

static bool link_connect(void *user, char key[SFSM_DEBUG_KEY]) {
    (void)user;
    memset(key, '0', SFSM_DEBUG_KEY);
    return !command.is_lost;
}

static long link_send(void *user, const char *bytes, size_t size) {
    (void)user;
    strncat(command.reports, bytes, size);
    return command.is_lost ? -1 : (long)size;
}

static long link_receive(void *user, char *bytes, size_t capacity) {
    (void)user;
    size_t length = strlen(command.orders);
    assert_true(length <= capacity);
    memcpy(bytes, command.orders, length);
    command.orders = "";
    return command.is_lost ? -1 : (long)length;
}

static void link_disconnect(void *user) {
    (void)user;
    command.disconnections++;
}

/* Gives the orders, and leaves only that frame's reports. Returns whether the game is to run. */
static bool order(sfsm_debugger *debugger, const char *orders) {
    command.orders = orders;
    command.reports[0] = '\0';
    return sfsm_debugger_update(debugger, 1);
}

static sfsm_debugger *connected(void) {
    memset(&command, 0, sizeof command);
    const sfsm_debug_link link = {
        .connect = link_connect, .send = link_send, .receive = link_receive, .disconnect = link_disconnect};
    sfsm_debugger *debugger = sfsm_debugger_new(NULL, &link);
    order(debugger, WELCOME);
    assert_string_equal(command.reports, "{\"hello\":\"" HALF_KEY "\",\"name\":\"game\"}\n");
    return debugger;
}

static sfsm_builder *door(sfsm_allocator allocator) {
    sfsm_builder *builder = sfsm_begin(&(sfsm_chart_desc){.name = "door",
                                                          .vars = FIELDS({"keys", sfsm_number(0)}),
                                                          .shared = FIELDS({"wind", sfsm_number(0)}),
                                                          .allocator = allocator});
    STATE(builder, .name = "shut");
    STATE(builder, .name = "open");
    TRIGGER(builder, .state = "shut", .on = "pull", .when.code = "keys > 0", .to = "open", .file = "a/door.c",
            .line = 7);
    TRIGGER(builder, .state = "shut", .after = 2, .to = "open");
    return builder;
}

TEST(why_gives_text_and_a_list) {
    sfsm_machine *m = must_start(door((sfsm_allocator){0}));
    sfsm_value why;
    assert_ok(sfsm_why(m, &(sfsm_request_desc){.name = "pull"}, &why));
    assert_string_equal(sfsm_get(why, "text").as.text, "No trigger would take 'pull'.\n"
                                                       "  door.c:7: 'shut' on pull when keys > 0, to open\n"
                                                       "    false: keys is 0");
    sfsm_release(why);
    assert_ok(sfsm_update(m, 0.5));
    assert_ok(sfsm_why(m, NULL, &why));
    assert_number(sfsm_get(sfsm_index(sfsm_get(why, "triggers"), sfsm_number(1)), "left"), 1.5);
    sfsm_release(why);
    assert_int_equal(sfsm_why(m, NULL, NULL), SFSM_INVALID);
    assert_int_equal(sfsm_why(m, &(sfsm_request_desc){.id = 99}, &why), SFSM_INVALID);
    assert_ok(sfsm_close(m));
    assert_int_equal(sfsm_why(m, NULL, &why), SFSM_CLOSED);
    assert_int_equal(why.type, SFSM_NIL);
    assert_int_equal(sfsm_covered(m, 0, NULL, 0) + sfsm_kept(m, NULL, 0), 0);
    sfsm_free(m);
}

TEST(why_loses_nothing_when_memory_runs_out) {
    test_heap heap = {0};
    sfsm_machine *m = must_start(door(heap_allocator(&heap)));
    sfsm_status status = SFSM_NO_MEMORY;
    size_t allowed = 0;
    for (; status == SFSM_NO_MEMORY; allowed++) {
        sfsm_value why;
        heap.fail_from = heap.allocations + allowed + 1;
        status = sfsm_why(m, &(sfsm_request_desc){.name = "pull"}, &why);
        if (status == SFSM_OK) assert_contains(sfsm_get(why, "text").as.text, "false: keys is 0");
        sfsm_release(why);
    }
    assert_ok(status);
    assert_true(allowed > 5);
    sfsm_free(m);
    assert_int_equal(heap.bytes, 0);
}

TEST(subjects_leave_the_list_when_they_are_freed_in_any_order) {
    sfsm_debugger *debugger = connected();
    sfsm_chart *chart = must_build(door((sfsm_allocator){0}));
    sfsm_machine *first = sfsm_new(chart, NULL, NULL), *second = sfsm_new(chart, NULL, NULL);
    sfsm_crowd *crowd = sfsm_crowd_new(chart, NULL, NULL);
    sfsm_machine *member = sfsm_spawn(crowd, NULL, NULL);
    assert_int_equal(sfsm_debugger_add(debugger, first, NULL), 1);
    assert_int_equal(sfsm_debugger_add(debugger, second, NULL), 2);
    assert_int_equal(sfsm_debugger_add_crowd(debugger, crowd, "all"), 3);
    assert_int_equal(sfsm_debugger_add(debugger, member, "one"), 4);
    assert_int_equal(sfsm_debugger_add(debugger, second, "back"), 2);
    order(debugger, "watch #1 #1\n");
    sfsm_free(first);
    order(debugger, "list\n");
    assert_contains(command.reports, "{\"list\":[{\"id\":2,\"name\":\"back\",\"state\":\"shut\"},"
                                     "{\"id\":3,\"name\":\"all\",\"members\":1},"
                                     "{\"id\":4,\"name\":\"one\",\"state\":\"shut\"}],\"total\":3}\n{\"gone\":true}\n");
    order(debugger, "watch #2 #3 #1\n");
    sfsm_crowd_free(crowd);
    order(debugger, "list\nsend '61\n");
    assert_contains(command.reports, "\"total\":1}\n{\"problem\":\"that one is gone\"}\n{\"gone\":true}\n");
    order(debugger, "watch #3 #2\n");
    sfsm_debugger_free(debugger);
    assert_int_equal(send_named(second, "pull"), SFSM_UNHANDLED);
    sfsm_free(second);
    sfsm_chart_free(chart);
}

TEST(values_are_reported_as_json) {
    sfsm_debugger *debugger = connected();
    sfsm_machine *m = must_start(door((sfsm_allocator){0}));
    sfsm_debugger_add(debugger, m, NULL);
    order(debugger, "watch #1 #1\n");
    static sfsm_host no_fields;
    sfsm_value thing = {.type = SFSM_HOST, .as.host = &no_fields};
    const sfsm_field fields[] = {{"a", sfsm_number(-0.25)},
                                 {"b", sfsm_number(1234568.25)},
                                 {"c", sfsm_number(-HUGE_VAL)},
                                 {"d", sfsm_number(NAN)},
                                 {"e", sfsm_number(100)},
                                 {"f", sfsm_text("\"\n")},
                                 {"g", thing},
                                 {"h", sfsm_nil()},
                                 {0}};
    sfsm_debugger_note(debugger, m, "sound", "bang", sfsm_fields(fields));
    order(debugger, "send '61 { #1 true true false }\nsend '61 { nil #x }\n");
    assert_contains(command.reports, "{\"kind\":\"sound\",\"name\":\"bang\",\"value\":{\"a\":-0.25,\"b\":1234568.25,"
                                     "\"c\":-1e999,\"d\":\"nan\",\"e\":100,\"f\":\"\\u0022\\u000a\","
                                     "\"g\":\"<object>\",\"h\":null}}\n");
    assert_contains(command.reports, "\"value\":{\"1\":true,\"true\":false}");
    assert_contains(command.reports, "{\"problem\":\"the game cannot take that value\"}");
    sfsm_free(m);
    sfsm_debugger_free(debugger);
}

TEST(a_crowd_has_its_shared_variables_written) {
    sfsm_debugger *debugger = connected();
    sfsm_chart *chart = must_build(door((sfsm_allocator){0}));
    sfsm_crowd *crowd = sfsm_crowd_new(chart, NULL, NULL);
    sfsm_debugger_add_crowd(debugger, crowd, NULL);
    order(debugger, "watch #1 #1\nset '77696e64 #3\n");
    assert_number(sfsm_crowd_shared(crowd, sfsm_var_id(chart, "wind")), 3);
    assert_contains(command.reports, "\"vars\":{\"wind\":3},\"members\":0");
    sfsm_debugger_free(debugger);
    sfsm_crowd_free(crowd);
    sfsm_chart_free(chart);
}

TEST(a_paused_game_goes_on_when_the_connection_is_lost) {
    sfsm_debugger *debugger = connected();
    assert_false(order(debugger, "pause\n"));
    command.is_lost = true;
    assert_true(order(debugger, ""));
    assert_true(order(debugger, ""));
    sfsm_debugger_free(debugger);
    assert_int_equal(command.disconnections, 1);
}

TEST(no_debugger_is_one_that_does_nothing) {
    assert_null(sfsm_debugger_new("game", &(sfsm_debug_link){0}));
    assert_true(sfsm_debugger_update(NULL, 1));
    assert_int_equal(sfsm_debugger_add(NULL, NULL, NULL) + sfsm_debugger_add_crowd(NULL, NULL, NULL), 0);
    sfsm_debugger_note(NULL, NULL, "kind", NULL, sfsm_nil());
    sfsm_debugger_free(NULL);
}

RUN_TESTS(cmocka_unit_test(why_gives_text_and_a_list), cmocka_unit_test(why_loses_nothing_when_memory_runs_out),
          cmocka_unit_test(subjects_leave_the_list_when_they_are_freed_in_any_order),
          cmocka_unit_test(values_are_reported_as_json), cmocka_unit_test(a_crowd_has_its_shared_variables_written),
          cmocka_unit_test(a_paused_game_goes_on_when_the_connection_is_lost),
          cmocka_unit_test(no_debugger_is_one_that_does_nothing))

/* Players' saves of format 2, which every later version must open on every processor. Never edit or remake the files in
 * format2/. The expected values, checksums among them, are the original runs'. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "support.h"

static sfsm_chart *make_hero(void) {
    sfsm_builder *b = sfsm_begin(&(sfsm_chart_desc){
        .name = "hero",
        .version = sfsm_number(3),
        .vars = FIELDS({"x", sfsm_number(0)}, {"armed", sfsm_boolean(false)}, {"log", sfsm_text("")}),
        .shared = FIELDS({"wind", sfsm_number(1)}, {"sky", sfsm_text("clear")}),
        .buffer = FIELDS({"jump", sfsm_number(2)})});
    TRIGGER(b, .when.code = "x < 0", .push = "menu");
    STATE(b, .name = "play", .update.code = "x += wind * dt / 3");
    TRIGGER(b, .state = "play", .every.code = "1 + random()", .action.code = "log = log .. 'e'");
    TRIGGER(b, .state = "play", .timed = true, .action.code = "armed = true");
    TRIGGER(b, .state = "play", .on = "popped.menu", .action.code = "log = log .. 'p'");
    TRIGGER(b, .state = "play", .on = "later", .when.code = "active('walk')", .action.code = "log = log .. event.word");
    STATE(b, .name = "walk", .parent = "play", .vars = FIELDS({"gait", sfsm_text("slow")}));
    TRIGGER(b, .state = "walk", .on = "jump", .when.code = "since('talk') < 9", .action.code = "log = log .. gait");
    TRIGGER(b, .state = "walk", .when.code = "armed", .held.seconds = 2, .action.code = "log = log .. 'h'");
    STATE(b, .name = "talk", .parent = "play", .defer = (const char *const[]){"later", NULL},
          .routine.code =
              "local n = 7 local word = 'said ' wait(0.5) word = word .. call('menu') log = log .. word .. n");
    TRIGGER(b, .state = "talk", .on = "done.talk", .to = "walk");
    STATE(b, .name = "last", .parent = "play", .history = SFSM_DEEP);
    STATE(b, .name = "menu");
    STATE(b, .name = "step", .run.code = "log = log .. data");
    return must_build(b);
}

static sfsm_host objects;

static sfsm_status decode(void *user, sfsm_value encoded, sfsm_value *out, sfsm_error *error) {
    (void)user, (void)error;
    *out = (sfsm_value){.type = SFSM_HOST, .length = (uint32_t)encoded.as.number, .as.host = &objects};
    return SFSM_OK;
}

/* Restores the machine, or else the crowd. */
static void open_fixture(const char *name, sfsm_machine *m, sfsm_crowd *crowd) {
    static unsigned char bytes[4096];
    char path[1024];
    (void)snprintf(path, sizeof path, "%s/tests/saves/format2/%s.save", getenv("SOURCE_ROOT"), name);
    FILE *file = fopen(path, "rb");
    assert_non_null(file);
    size_t size = fread(bytes, 1, sizeof bytes, file);
    (void)fclose(file);
    const sfsm_codec codec = {.decode = decode};
    assert_ok(m ? sfsm_restore_bytes(m, bytes, size, &codec) : sfsm_crowd_restore_bytes(crowd, bytes, size, &codec));
}

static void answer_and_play_on(sfsm_machine *m) {
    assert_ok(sfsm_request(m, &(sfsm_request_desc){.verb = SFSM_POP, .value = sfsm_text("yes")}));
    for (int frame = 0; frame < 12; frame++) assert_ok(sfsm_update(m, 0.25));
}

TEST(a_machine_in_the_middle_of_a_routine_and_of_a_frame) {
    sfsm_chart *chart = make_hero();
    sfsm_machine *m = sfsm_new(chart, &(sfsm_machine_desc){.unstarted = true}, NULL);
    uint64_t checksum;
    open_fixture("machine", m, NULL);
    assert_ok(sfsm_checksum(m, &checksum));
    assert_true(checksum == 5782832414100028U);

    const sfsm_value data = sfsm_data(m, state_id(m, "talk")), bag = sfsm_get(data, "bag");
    assert_number(sfsm_index(bag, sfsm_number(1)), 1 / 3.0);
    assert_ptr_equal(sfsm_get(data, "again").as.record, bag.as.record);
    assert_true(sfsm_to_integer(sfsm_get(data, "wide")) == INT64_MIN + 1 && isnan(sfsm_get(data, "nan").as.number));
    assert_true(sfsm_get(data, "float").tag == SFSM_TAG_FLOAT && sfsm_get(data, "enemy").length == 300);
    assert_memory_equal(sfsm_get(data, "raw").as.text, "\0\xFF", 2);
    assert_string_equal(var_named(m, "sky").as.text, "storm");

    assert_ok(sfsm_poll(m));
    answer_and_play_on(m);
    assert_string_equal(var_named(m, "log").as.text, "esaid yes7pslowLeh");
    sfsm_free(m);
    sfsm_chart_free(chart);
}

TEST(a_crowd_and_its_next_spawn) {
    sfsm_chart *chart = make_hero();
    sfsm_crowd *crowd = sfsm_crowd_new(chart, NULL, NULL);
    uint64_t checksum;
    open_fixture("crowd", NULL, crowd);
    assert_ok(sfsm_crowd_checksum(crowd, &checksum));
    assert_true(checksum == 4472968898338175U);
    assert_true(sfsm_crowd_count(crowd, SFSM_NONE) == 5 && !sfsm_crowd_find(crowd, 2));
    assert_true(sfsm_key(sfsm_spawn(crowd, NULL, NULL)) == 7);
    for (int frame = 0; frame < 8; frame++) assert_ok(sfsm_crowd_update(crowd, 0.25));
    assert_string_equal(var_named(sfsm_crowd_find(crowd, 4), "log").as.text, "ps1s2ehe");
    sfsm_crowd_free(crowd);
    sfsm_chart_free(chart);
}

TEST(a_keyed_crowd_with_tiers_and_a_seed) {
    sfsm_chart *chart = make_hero();
    sfsm_crowd *crowd = sfsm_crowd_new(chart, &(sfsm_crowd_desc){.keyed = true}, NULL);
    uint64_t checksum;
    open_fixture("keyed", NULL, crowd);
    assert_ok(sfsm_crowd_checksum(crowd, &checksum));
    assert_true(checksum == 4122520771407671U);
    assert_true(sfsm_tier(sfsm_crowd_find(crowd, 0)) == 0 && sfsm_tier(sfsm_crowd_find(crowd, SFSM_MAX_KEY)) == 63);
    assert_true(sfsm_random_between(sfsm_spawn(crowd, &(sfsm_machine_desc){.key = 5}, NULL), 0, 999999) == 780543);
    sfsm_crowd_free(crowd);
    sfsm_chart_free(chart);
}

RUN_TESTS(cmocka_unit_test(a_machine_in_the_middle_of_a_routine_and_of_a_frame),
          cmocka_unit_test(a_crowd_and_its_next_spawn), cmocka_unit_test(a_keyed_crowd_with_tiers_and_a_seed))

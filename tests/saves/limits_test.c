/* The limits on a save, at and one past: whatever is saved can be restored. */
#include <stdlib.h>

#include "support.h"

static sfsm_machine *holding(sfsm_value data) {
    sfsm_builder *b = sfsm_begin(&(sfsm_chart_desc){.starts_empty = true});
    STATE(b, .name = "a");
    sfsm_machine *m = must_start(b);
    assert_ok(sfsm_request(m, &(sfsm_request_desc){.verb = SFSM_PUSH, .name = "a", .value = data}));
    return m;
}

static size_t count_values(sfsm_value tree) {
    size_t count = 1;
    sfsm_value key, value;
    for (size_t cursor = 0; tree.type == SFSM_RECORD && sfsm_record_next(tree.as.record, &cursor, &key, &value);)
        count += count_values(value);
    return count;
}

static sfsm_value top_data(sfsm_value save) {
    return sfsm_get(sfsm_index(sfsm_get(save, "stack"), sfsm_number(1)), "data");
}

TEST(values_in_a_save) {
    sfsm_record *list = sfsm_record_new(NULL);
    sfsm_machine *m = holding(sfsm_record_value(list));
    sfsm_value save, refused;
    assert_ok(sfsm_save(m, NULL, &save));
    for (size_t count = count_values(save); count < SFSM_MAX_SAVE; count++)
        sfsm_record_append(list, sfsm_boolean(true));
    sfsm_release(save);
    assert_ok(sfsm_save(m, NULL, &save));
    assert_int_equal(count_values(save), SFSM_MAX_SAVE);

    assert_ok(sfsm_record_append(list, sfsm_boolean(true)));
    sfsm_release(sfsm_record_value(list));
    assert_int_equal(sfsm_save(m, NULL, &refused), SFSM_LIMIT);
    assert_contains(sfsm_message(m), "past the limit of 10000000 values in a save");

    assert_ok(sfsm_restore(m, save, NULL));
    assert_ok(sfsm_record_append(top_data(save).as.record, sfsm_boolean(true)));
    assert_int_equal(sfsm_restore(m, save, NULL), SFSM_LIMIT);
    assert_contains(sfsm_message(m), "past the limit of 10000000 values in a save");
    sfsm_release(save);
    sfsm_free(m);
}

TEST(the_longest_text_of_raw_bytes) {
    char *bytes = calloc(SFSM_MAX_TEXT + 1, 1);
    assert_non_null(bytes);
    sfsm_machine *m = holding(sfsm_bytes(bytes, SFSM_MAX_TEXT));
    free(bytes);
    sfsm_value save;
    assert_ok(sfsm_save(m, NULL, &save));
    assert_ok(sfsm_restore(m, save, NULL));
    assert_ok(sfsm_record_append(sfsm_get(top_data(save), "$bytes").as.record, sfsm_text("00")));
    assert_int_equal(sfsm_restore(m, save, NULL), SFSM_INVALID);
    sfsm_release(save);
    sfsm_free(m);
}

TEST(the_tallest_stack) {
    sfsm_machine *m = holding(sfsm_nil());
    for (int i = 1; i < SFSM_MAX_STACK; i++) sfsm_push(m, 1, NULL);
    sfsm_value save;
    assert_ok(sfsm_save(m, NULL, &save));
    assert_ok(sfsm_reset(m, 1, NULL));
    assert_ok(sfsm_restore(m, save, NULL));
    assert_int_equal(sfsm_stack(m, NULL, 0), SFSM_MAX_STACK);
    sfsm_release(save);
    sfsm_free(m);
}

RUN_TESTS(cmocka_unit_test(values_in_a_save), cmocka_unit_test(the_longest_text_of_raw_bytes),
          cmocka_unit_test(the_tallest_stack))

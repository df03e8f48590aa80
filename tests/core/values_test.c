/* Values, records and the host's own values. */
#include <math.h>
#include <stdio.h>

#include "random_chart.h"
#include "support.h"

TEST(keeping_copies_what_is_borrowed) {
    test_heap heap = {0};
    sfsm_allocator allocator = heap_allocator(&heap);
    char text[] = "a\0b";
    sfsm_value kept = sfsm_fields(FIELDS({"inner", sfsm_fields(FIELDS({"text", sfsm_bytes(text, 3)}))}));
    assert_ok(sfsm_keep(&allocator, &kept));
    text[2] = 'c';
    assert_int_equal(kept.type, SFSM_RECORD);
    sfsm_value found = sfsm_get(sfsm_get(kept, "inner"), "text");
    assert_int_equal(found.length, 3);
    assert_memory_equal(found.as.text, "a\0b", 4);
    assert_ok(sfsm_keep(&allocator, &found));
    sfsm_release(kept);
    assert_memory_equal(found.as.text, "a\0b", 4);
    sfsm_release(found);
    assert_int_equal(heap.blocks, 0);
}

TEST(what_is_missing_reads_as_nil) {
    assert_int_equal(sfsm_get(sfsm_fields(FIELDS({"a", sfsm_number(1)})), "b").type, SFSM_NIL);
    assert_int_equal(sfsm_index(sfsm_fields(FIELDS({"a", sfsm_number(1)})), sfsm_number(1)).type, SFSM_NIL);
    assert_int_equal(sfsm_get(sfsm_number(1), "a").type, SFSM_NIL);
    assert_int_equal(sfsm_get(sfsm_nil(), "a").type, SFSM_NIL);
}

static void trace_keys(const sfsm_record *record) {
    sfsm_value key, value;
    for (size_t cursor = 0; sfsm_record_next(record, &cursor, &key, &value);) {
        if (key.type == SFSM_TEXT)
            trace_add("%s", key.as.text);
        else if (key.type == SFSM_NUMBER)
            trace_add("%g", key.as.number);
        else
            trace_add(key.as.boolean ? "true" : "false");
    }
}

TEST(a_record_walks_its_list_and_then_its_other_keys) {
    sfsm_record *record = sfsm_record_new(NULL);
    const sfsm_value keys[] = {sfsm_text("z"), sfsm_number(2), sfsm_boolean(false), sfsm_number(1.5), sfsm_text("a")};
    for (size_t i = 0; i < COUNT_OF(keys); i++) assert_ok(sfsm_record_set(record, keys[i], sfsm_number((double)i)));
    assert_int_equal(sfsm_record_length(record), 0);
    assert_ok(sfsm_record_append(record, sfsm_text("first")));
    assert_int_equal(sfsm_record_length(record), 2);
    assert_ok(sfsm_record_set(record, keys[0], sfsm_text("replaced")));
    trace_keys(record);
    expect_trace("1, 2, z, false, 1.5, a");
    assert_ok(sfsm_record_set(record, sfsm_number(1), sfsm_nil()));
    assert_ok(sfsm_record_set(record, keys[2], sfsm_nil()));
    assert_int_equal(sfsm_record_length(record), 0);
    assert_number(sfsm_index(sfsm_record_value(record), sfsm_number(2)), 1);
    assert_int_equal(sfsm_index(sfsm_record_value(record), keys[2]).type, SFSM_NIL);
    sfsm_release(sfsm_record_value(record));
}

TEST(a_record_refuses_keys_that_it_could_not_find_again) {
    sfsm_record *record = sfsm_record_new(NULL);
    assert_int_equal(sfsm_record_set(record, sfsm_nil(), sfsm_number(1)), SFSM_INVALID);
    assert_int_equal(sfsm_record_set(record, sfsm_number(NAN), sfsm_number(1)), SFSM_INVALID);
    assert_int_equal(sfsm_record_set(record, sfsm_record_value(record), sfsm_number(1)), SFSM_INVALID);
    assert_ok(sfsm_record_set(record, sfsm_number(-0.0), sfsm_number(1)));
    assert_number(sfsm_index(sfsm_record_value(record), sfsm_number(0)), 1);
    sfsm_release(sfsm_record_value(record));
}

TEST(a_record_agrees_with_a_plain_array_under_random_writes) {
    enum { KEYS = 60 };
    test_heap heap = {0};
    sfsm_allocator allocator = heap_allocator(&heap);
    sfsm_record *record = sfsm_record_new(&allocator);
    test_dice dice = {.seed = 1};
    uint32_t model[2 * KEYS] = {0};
    for (int i = 0; i < 20000; i++) {
        char name[16];
        uint32_t slot = roll(&dice, 2 * KEYS), present = 0, length = 0;
        (void)snprintf(name, sizeof name, "key %u", (unsigned)slot);
        sfsm_value key = slot < KEYS ? sfsm_number(slot + 1) : sfsm_text(name), value;
        assert_true(sfsm_index(sfsm_record_value(record), key).as.number == model[slot]);
        model[slot] = roll(&dice, i / 2000 % 2 ? 2 : 30);
        assert_ok(sfsm_record_set(record, key, model[slot] ? sfsm_number(model[slot]) : sfsm_nil()));
        while (length < KEYS && model[length]) length++;
        assert_int_equal(sfsm_record_length(record), length);
        for (size_t k = 0; k < COUNT_OF(model); k++) present += model[k] != 0;
        for (size_t cursor = 0; sfsm_record_next(record, &cursor, &key, &value);) present--;
        assert_int_equal(present, 0);
    }
    assert_in_range(heap.peak_bytes, 1, 50000);
    sfsm_release(sfsm_record_value(record));
    assert_int_equal(heap.blocks, 0);
}

TEST(a_record_whose_keys_come_and_go_stays_small) {
    test_heap heap = {.cap_bytes = 4000};
    sfsm_allocator allocator = heap_allocator(&heap);
    sfsm_record *record = sfsm_record_new(&allocator);
    for (int key = 2; key < 10000; key++) {
        assert_ok(sfsm_record_set(record, sfsm_number(key), sfsm_number(1)));
        assert_ok(sfsm_record_set(record, sfsm_number(key), sfsm_nil()));
    }
    sfsm_release(sfsm_record_value(record));
}

/* A host's table, whose every field is its handle times ten. */
typedef struct Table {
    sfsm_host host;
    int references;
    bool out_of_memory;
} Table;

static sfsm_value table_field(sfsm_value self, sfsm_value key, sfsm_machine *asker) {
    if (asker && strcmp(key.as.text, "broken") == 0) sfsm_fail(asker, "no such field");
    return sfsm_number(self.length * 10);
}

static bool table_keep(sfsm_value *self) {
    Table *table = (Table *)self->as.host;
    table->references += !table->out_of_memory;
    return !table->out_of_memory;
}

static void table_release(sfsm_value self) { ((Table *)self.as.host)->references--; }

static sfsm_value table_value(Table *table, uint32_t handle) {
    table->host = (sfsm_host){.field = table_field, .keep = table_keep, .release = table_release};
    return (sfsm_value){.type = SFSM_HOST, .length = handle, .as.host = &table->host};
}

static sfsm_machine *new_holder(void) {
    sfsm_builder *b = sfsm_begin(&(sfsm_chart_desc){.name = "holder", .vars = FIELDS({"n", sfsm_number(0)})});
    STATE(b, .name = "a");
    STATE(b, .name = "b", .update.code = "n = data.amount");
    TRIGGER(b, .on = "read", .action.code = "n = event.amount");
    TRIGGER(b, .on = "break", .action.code = "n = event.broken");
    TRIGGER(b, .on = "hold", .to = "b");
    TRIGGER(b, .state = "b", .on = "same", .when.code = "event == data");
    return must_start(b);
}

static sfsm_status send_value(sfsm_machine *m, const char *event, sfsm_value value) {
    return sfsm_request(m, &(sfsm_request_desc){.verb = SFSM_SEND, .name = event, .value = value});
}

TEST(a_host_value_is_read_in_place_and_counted_while_it_is_held) {
    Table table = {0};
    sfsm_machine *m = new_holder();
    assert_ok(send_value(m, "read", table_value(&table, 1)));
    assert_number(var_named(m, "n"), 10);
    assert_int_equal(table.references, 0);
    assert_ok(send_value(m, "hold", table_value(&table, 2)));
    assert_ok(sfsm_update(m, 0));
    assert_number(var_named(m, "n"), 20);
    assert_true(table.references > 0);
    assert_ok(send_value(m, "same", table_value(&table, 2)));
    assert_int_equal(send_value(m, "same", table_value(&table, 3)), SFSM_UNHANDLED);
    sfsm_free(m);
    assert_int_equal(table.references, 0);
}

TEST(a_host_value_may_fail_to_be_read_or_kept) {
    Table table = {.out_of_memory = true};
    sfsm_machine *m = new_holder();
    assert_int_equal(send_value(m, "break", table_value(&table, 1)), SFSM_FAILED);
    assert_contains(sfsm_message(m), "no such field");
    assert_number(var_named(m, "n"), 0);
    assert_int_equal(send_value(m, "hold", table_value(&table, 1)), SFSM_NO_MEMORY);
    sfsm_free(m);
    assert_int_equal(table.references, 0);
}

TEST(a_record_can_stand_for_a_host_value) {
    Table table = {0};
    sfsm_value record = sfsm_fields(FIELDS({"amount", sfsm_text("old")}));
    assert_ok(sfsm_keep(NULL, &record));
    assert_int_equal(sfsm_record_twin(record.as.record).type, SFSM_NIL);
    assert_ok(sfsm_record_adopt(record.as.record, table_value(&table, 4)));
    assert_int_equal(sfsm_record_twin(record.as.record).length, 4);
    assert_number(sfsm_get(record, "amount"), 40);
    sfsm_release(record);
    assert_int_equal(table.references, 0);
}

RUN_TESTS(cmocka_unit_test(keeping_copies_what_is_borrowed), cmocka_unit_test(what_is_missing_reads_as_nil),
          cmocka_unit_test(a_record_walks_its_list_and_then_its_other_keys),
          cmocka_unit_test(a_record_refuses_keys_that_it_could_not_find_again),
          cmocka_unit_test(a_record_agrees_with_a_plain_array_under_random_writes),
          cmocka_unit_test(a_record_whose_keys_come_and_go_stays_small),
          cmocka_unit_test(a_host_value_is_read_in_place_and_counted_while_it_is_held),
          cmocka_unit_test(a_host_value_may_fail_to_be_read_or_kept),
          cmocka_unit_test(a_record_can_stand_for_a_host_value))

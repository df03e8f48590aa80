/* Fuzzes restoring: the bytes choose a chart, a run of it, and the damage done to its save, as a table or as
 * bytes. What is refused must change
 * nothing, and what is taken must give machines that can be saved exactly, and run. */
#include <math.h>
#include <stdlib.h>

#include "../../src/save/hash.h"
#include "heap.h"
#include "random_chart.h"
#include "trees.h"

static const char *const words[] = {"format",
                                    "version",
                                    "vars",
                                    "shared",
                                    "random",
                                    "time",
                                    "stack",
                                    "inside",
                                    "name",
                                    "parent",
                                    "data",
                                    "waiting",
                                    "paused",
                                    "fresh",
                                    "history",
                                    "states",
                                    "queue",
                                    "kind",
                                    "entry",
                                    "sequence",
                                    "triggers",
                                    "spent",
                                    "held",
                                    "after",
                                    "change",
                                    "target",
                                    "frame",
                                    "dt",
                                    "stopped",
                                    "resumed",
                                    "members",
                                    "number",
                                    "spawned",
                                    "tables",
                                    "renamed",
                                    "$",
                                    "$number",
                                    "$bytes",
                                    "$pairs",
                                    "$table",
                                    "$object",
                                    "go",
                                    "push",
                                    "pop",
                                    "reset",
                                    "send",
                                    "close",
                                    "unstarted",
                                    "halt",
                                    "budget",
                                    "e1",
                                    "x",
                                    "word",
                                    "nan",
                                    "-inf",
                                    "1.0",
                                    "00ff",
                                    "finished",
                                    "n",
                                    "routine",
                                    "place",
                                    "until",
                                    "numbers",
                                    "values",
                                    "calls",
                                    "routine_calls",
                                    "caller",
                                    "first",
                                    "last",
                                    "kept_events",
                                    "keeper",
                                    "left",
                                    "deferred",
                                    "seconds_since",
                                    "previous_state",
                                    "pushed_as",
                                    "alias",
                                    "start",
                                    "seconds",
                                    "holding",
                                    "unwritten_shared",
                                    "key",
                                    "update_tier",
                                    "undrawn_timers",
                                    ""};

static void check(bool holds) {
    if (!holds) abort();
}

typedef struct Vandal {
    test_dice *dice;
    const sfsm_chart *chart;
    sfsm_value save;
} Vandal;

static sfsm_id any_state(test_dice *dice, const sfsm_chart *chart) {
    return 1 + roll(dice, sfsm_count(chart, SFSM_STATE));
}

/* Some item of the record, or nil. */
static sfsm_value any_item(test_dice *dice, const sfsm_record *record, sfsm_value *key) {
    sfsm_value item = sfsm_nil();
    size_t count = 0, cursor = 0;
    while (sfsm_record_next(record, &cursor, key, &item)) count++;
    cursor = 0;
    for (size_t left = count ? 1 + roll(dice, (uint32_t)count) : 0; left--;)
        sfsm_record_next(record, &cursor, key, &item);
    return count ? item : sfsm_nil();
}

static sfsm_record *any_record(const Vandal *vandal) {
    sfsm_value at = vandal->save, key;
    for (uint32_t tries = roll(vandal->dice, 24); tries--;) {
        sfsm_value item = any_item(vandal->dice, at.as.record, &key);
        if (item.type == SFSM_RECORD) at = item;
    }
    return at.as.record;
}

/* Copying, to a few levels, keeps a part of the save from being put inside itself. */
static sfsm_value copy_of(const sfsm_record *record, int levels) {
    sfsm_record *copy = sfsm_record_new(NULL);
    sfsm_value key, item;
    for (size_t cursor = 0; levels && sfsm_record_next(record, &cursor, &key, &item);) {
        bool nested = item.type == SFSM_RECORD;
        if (nested) item = copy_of(item.as.record, levels - 1);
        sfsm_record_set(copy, key, item);
        if (nested) sfsm_release(item);
    }
    return sfsm_record_value(copy);
}

/* A record is the caller's to release. */
static sfsm_value any_value(const Vandal *vandal) {
    static const double numbers[] = {0, 1, 2, 3, 4, -1, 0.5, 4294967295.0, 1e300, HUGE_VAL, NAN};
    test_dice *dice = vandal->dice;
    switch (roll(dice, 7)) {
    case 0: return sfsm_nil();
    case 1: return sfsm_boolean(one_in(dice, 2));
    case 2: return sfsm_number(PICK(dice, numbers));
    case 3: return sfsm_text(PICK(dice, words));
    case 4: return sfsm_text(sfsm_name(vandal->chart, SFSM_STATE, any_state(dice, vandal->chart)));
    default: return copy_of(any_record(vandal), (int)roll(dice, 5));
    }
}

static void damage(const Vandal *vandal) {
    sfsm_value value = any_value(vandal), key;
    sfsm_record *record = any_record(vandal);
    if (any_item(vandal->dice, record, &key).type == SFSM_NIL || one_in(vandal->dice, 2))
        key = sfsm_record_length(record) ? sfsm_number((double)sfsm_record_length(record) + 1)
                                         : sfsm_text(PICK(vandal->dice, words));
    sfsm_record_set(record, key, value);
    sfsm_release(value);
}

static void run(test_dice *dice, sfsm_machine *m) {
    for (uint32_t calls = roll(dice, 12); m && calls--;) {
        const sfsm_chart *chart = sfsm_chart_of(m);
        const sfsm_field data[] = {{"n", sfsm_number(1 / 3.0)}, {0}};
        const sfsm_item two[] = {{.state = any_state(dice, chart)}, {.state = 1}};
        switch (roll(dice, 8)) {
        case 0: sfsm_go(m, two->state, data); break;
        case 1: sfsm_request(m, &(sfsm_request_desc){.verb = SFSM_PUSH, .sequence = two, .count = 2}); break;
        case 2: sfsm_pop(m, data); break;
        case 3: sfsm_send(m, sfsm_event_id(chart, one_in(dice, 2) ? "e1" : "e2"), data); break;
        case 4: sfsm_act(m, 0.25); break;
        case 5: sfsm_poll(m); break;
        default: sfsm_update(m, 0.25);
        }
    }
}

/* One of the two is NULL. */
typedef struct Subject {
    sfsm_machine *machine;
    sfsm_crowd *crowd;
} Subject;

static void run_subject(test_dice *dice, Subject s) {
    run(dice, s.machine);
    for (size_t i = 0; s.crowd && i < sfsm_crowd_count(s.crowd, SFSM_NONE); i++) run(dice, sfsm_crowd_at(s.crowd, i));
    if (s.crowd) sfsm_crowd_update(s.crowd, 0.25);
}

static Subject make_subject(test_dice *dice, sfsm_chart *chart, bool in_crowd) {
    Subject s = {in_crowd ? NULL : sfsm_new(chart, NULL, NULL), in_crowd ? sfsm_crowd_new(chart, NULL, NULL) : NULL};
    for (uint32_t count = in_crowd ? roll(dice, 4) : 0; count--;) sfsm_spawn(s.crowd, NULL, NULL);
    run_subject(dice, s);
    return s;
}

static sfsm_value save_of(Subject s) {
    sfsm_value save;
    check((s.crowd ? sfsm_crowd_save(s.crowd, NULL, &save) : sfsm_save(s.machine, NULL, &save)) == SFSM_OK);
    return save;
}

static sfsm_status restore(Subject s, sfsm_value save) {
    return s.crowd ? sfsm_crowd_restore(s.crowd, save, NULL) : sfsm_restore(s.machine, save, NULL);
}

static void expect_save(Subject s, sfsm_value expected) {
    sfsm_value found = save_of(s);
    check(same_tree(found, expected));
    sfsm_release(found);
}

static sfsm_status restore_damaged_table(test_dice *dice, Subject from, Subject to, const sfsm_chart *chart) {
    const Vandal vandal = {dice, chart, save_of(from)};
    for (uint32_t count = roll(dice, 5); count--;) damage(&vandal);
    sfsm_status status = restore(to, vandal.save);
    sfsm_release(vandal.save);
    return status;
}

/* The checksum is made to match, or nothing behind it would be tried. */
static sfsm_status restore_damaged_bytes(test_dice *dice, Subject from, Subject to) {
    sfsm_buffer save;
    check((from.crowd ? sfsm_crowd_save_bytes(from.crowd, NULL, &save) : sfsm_save_bytes(from.machine, NULL, &save)) ==
          SFSM_OK);
    unsigned char *bytes = save.bytes;
    const size_t size = save.size - sizeof(uint64_t);
    for (uint32_t count = roll(dice, 4); count--;) {
        size_t at = (roll(dice, 256) * 256 + roll(dice, 256)) % size;
        if (one_in(dice, 8))
            memmove(bytes + at, bytes + at + 1, size - at - 1);
        else
            bytes[at] = (unsigned char)(one_in(dice, 2) ? bytes[at] + roll(dice, 3) - 1
                                                        : roll(dice, one_in(dice, 2) ? 14 : 256));
    }
    sfi_store_word(bytes + size, sfi_hash_bytes(bytes, size));
    sfsm_status status = to.crowd ? sfsm_crowd_restore_bytes(to.crowd, bytes, save.size, NULL)
                                  : sfsm_restore_bytes(to.machine, bytes, save.size, NULL);
    sfsm_buffer_free(&save);
    return status;
}

static void try_damaged(test_dice *dice, Subject from, Subject to, const sfsm_chart *chart) {
    sfsm_value kept = save_of(to);
    if ((one_in(dice, 2) ? restore_damaged_bytes(dice, from, to) : restore_damaged_table(dice, from, to, chart)) ==
        SFSM_OK) {
        sfsm_release(kept);
        kept = save_of(to);
        check(restore(to, kept) == SFSM_OK);
    }
    expect_save(to, kept);
    sfsm_release(kept);
    run_subject(dice, to);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    /* A chart takes thousands of choices, so most come from a seed, and the bytes are left for the rest. */
    test_dice dice = {.seed = size, .bytes = bytes, .left = size}, chart_dice = {0};
    chart_dice.seed = roll(&dice, 256) * 256 + roll(&dice, 256);
    test_heap heap = {0};
    const random_chart_desc desc = {.allocator = heap_allocator(&heap)};
    sfsm_chart *chart = random_chart(&chart_dice, &desc, NULL);
    sfsm_chart *edited = one_in(&dice, 4) ? random_chart(&chart_dice, &desc, NULL) : sfsm_chart_keep(chart);
    bool in_crowd = one_in(&dice, 3);
    const Subject subjects[] = {make_subject(&dice, chart, in_crowd), make_subject(&dice, edited, in_crowd)};
    for (int round = 0; round < 4 && (in_crowd || (subjects[0].machine && subjects[1].machine)); round++)
        try_damaged(&dice, subjects[round % 2], subjects[1], edited);
    for (int i = 0; i < 2; i++) {
        sfsm_free(subjects[i].machine);
        sfsm_crowd_free(subjects[i].crowd);
    }
    sfsm_chart_free(chart);
    sfsm_chart_free(edited);
    check(!heap.blocks);
    return 0;
}

/* The core holds every limit on a thread with 128 KiB of stack, and ordinary use in half of that. Each job runs on a
 * much larger stack that was filled with a pattern, so that a failure says how much it took. */
#define _POSIX_C_SOURCE 200809L /* NOLINT: POSIX reserves the name for this use */
#include <pthread.h>

#include "sizes.h"

enum { KIB = 1024, ROOM = 4 * MEGABYTE, PAINT = 0xA5, DEEPEST = SFSM_MAX_NESTING };

/* A job cannot use cmocka, which would jump to another thread. */
static sfsm_error failure;

static bool succeeded(sfsm_status status, const char *message) {
    if (status < SFSM_OK && !failure.status) {
        failure.status = status;
        (void)snprintf(failure.message, sizeof failure.message, "%s", message);
    }
    return status >= SFSM_OK;
}

static void *run_job(void *job) {
    (*(void (**)(void))job)();
    return NULL;
}

static void expect_within(size_t kib, const char *name, void (*job)(void)) {
#if defined(__SANITIZE_ADDRESS__) || !defined(__OPTIMIZE__) || defined(_WIN32)
    /* The promise is for optimised builds. Windows lets no one supply a thread's stack. */
    (void)kib, (void)name, (void)job, (void)run_job;
#else
    unsigned char *stack = aligned_alloc((size_t)64 * KIB, ROOM);
    assert_non_null(stack);
    memset(stack, PAINT, ROOM);
    pthread_attr_t attributes;
    pthread_t thread;
    failure.status = SFSM_OK;
    assert_int_equal(pthread_attr_init(&attributes) || pthread_attr_setstack(&attributes, stack, ROOM) ||
                         pthread_create(&thread, &attributes, run_job, (void *)&job) || pthread_join(thread, NULL),
                     0);
    pthread_attr_destroy(&attributes);
    size_t untouched = 0;
    while (stack[untouched] == PAINT) untouched++;
    free(stack);
    size_t used = (ROOM - untouched) / KIB + 1;
    print_message("# %s: %zu KiB\n", name, used);
    if (failure.status) fail_msg("%s: %s", name, failure.message);
#if defined(__i386__) || defined(__s390x__)
    kib *= 2; /* one passes every value on the stack, and the other takes 160 bytes for each call */
#endif
    if (used > kib) fail_msg("%s took %zu KiB of stack, and may take %zu", name, used, kib);
#endif
}

static sfsm_chart *built(sfsm_builder *builder) {
    static sfsm_error error;
    sfsm_chart *chart = sfsm_build(builder, &error);
    succeeded(error.status, error.message);
    return chart;
}

static void exercise_machine(sfsm_chart *chart) {
    static sfsm_error error;
    sfsm_machine *m = sfsm_new(chart, NULL, &error);
    if (!succeeded(m ? SFSM_OK : error.status, error.message)) return;
    sfsm_value save = sfsm_nil();
    sfsm_snapshot *snapshot = NULL;
    sfsm_buffer bytes = {0};
    uint64_t checksum;
#define TRY(call) succeeded(call, sfsm_message(m))
    (void)(TRY(sfsm_update(m, 1)) && TRY(send_named(m, "go")) && TRY(sfsm_update(m, 1)) &&
           TRY(sfsm_save(m, NULL, &save)) && TRY(sfsm_restore(m, save, NULL)) &&
           TRY(sfsm_take_snapshot(m, &snapshot)) && TRY(sfsm_rewind(m, snapshot)) &&
           TRY(sfsm_save_bytes(m, NULL, &bytes)) && TRY(sfsm_restore_bytes(m, bytes.bytes, bytes.size, NULL)) &&
           TRY(sfsm_checksum(m, &checksum)) && TRY(sfsm_reload(m, chart, NULL)) && TRY(sfsm_close(m)));
#undef TRY
    sfsm_release(save);
    sfsm_snapshot_free(snapshot);
    sfsm_buffer_free(&bytes);
    sfsm_free(m);
}

static void exercise_crowd(sfsm_chart *chart) {
    sfsm_crowd *crowd = sfsm_crowd_new(chart, NULL, NULL);
    sfsm_value save = sfsm_nil();
    sfsm_snapshot *snapshot = NULL;
    sfsm_buffer bytes = {0};
    uint64_t checksum;
    for (int i = 0; i < 40; i++) succeeded(sfsm_spawn(crowd, NULL, NULL) ? SFSM_OK : SFSM_FAILED, "no member");
#define TRY(call) succeeded(call, sfsm_crowd_message(crowd))
    (void)(TRY(sfsm_crowd_update(crowd, 1)) &&
           TRY(sfsm_crowd_request(crowd, &(sfsm_request_desc){.verb = SFSM_SEND, .name = "go"})) &&
           TRY(sfsm_crowd_update(crowd, 1)) && TRY(sfsm_crowd_save(crowd, NULL, &save)) &&
           TRY(sfsm_crowd_restore(crowd, save, NULL)) && TRY(sfsm_crowd_take_snapshot(crowd, &snapshot)) &&
           TRY(sfsm_crowd_rewind(crowd, snapshot)) && TRY(sfsm_crowd_save_bytes(crowd, NULL, &bytes)) &&
           TRY(sfsm_crowd_restore_bytes(crowd, bytes.bytes, bytes.size, NULL)) &&
           TRY(sfsm_crowd_checksum(crowd, &checksum)) && TRY(sfsm_crowd_reload(crowd, chart, NULL)));
#undef TRY
    sfsm_release(save);
    sfsm_snapshot_free(snapshot);
    sfsm_buffer_free(&bytes);
    sfsm_crowd_free(crowd);
}

/* Does all that can be done with a chart, and frees it. */
static void exercise(sfsm_chart *chart) {
    if (!chart) return;
    sfsm_release(sfsm_describe(chart));
    sfsm_release(sfsm_describe_calls(chart));
    exercise_machine(chart);
    exercise_crowd(chart);
    sfsm_chart_free(chart);
}

static sfsm_builder *begin(sfsm_chart *base) {
    return sfsm_begin(&(sfsm_chart_desc){
        .name = "deep", .extends = base, .vars = FIELDS({"n", sfsm_number(1)}, {"word", sfsm_text("")})});
}

/* ---- Strings, data and states, nested `depth` deep all at once ---- */

static size_t depth;

static const struct {
    const char *head, *open, *middle, *close;
    size_t levels; /* that one `open` counts for */
} shapes[] = {
    {"n = ", "(", "1", ")", 1},
    {"n = ", "- ", "n", "", 1},
    {"n = ", "abs(", "n", ")", 1},
    {"n = ", "1 ^ ", "n", "", 1},
    {"n = ", "(n * 0 + ", "n", ")", 3},
    {"word = ", "'' .. ", "n", "", 1},
    {"n = ", "data and (", "1", ") or 1", 3},
    {"", "if n > 0 then ", "n = 1", " end", 1},
    {"if n < 0 then n = 1", " elseif n < 0 then n = 1", " end", "", 1},
    {"", "if n < 0 then n = 1 else ", "n = 1", " end", 1},
};

/* A save writes a table in another way if it has a key that JSON lacks, or if it is held twice. */
static sfsm_value nested_data(size_t way) {
    static sfsm_value levels[DEEPEST];
    sfsm_value inner = sfsm_number(1);
    for (size_t i = 0; i < depth; i++) {
        levels[i] = inner;
        sfsm_record *outer = sfsm_record_new(NULL);
        sfsm_record_set(outer, way & 1 ? sfsm_boolean(true) : sfsm_text("x"), inner);
        for (size_t k = 0; way & 2 && i == depth - 1 && k < depth; k++)
            sfsm_record_set(outer, sfsm_text(NAME("z", k)), levels[k]);
        sfsm_release(inner);
        inner = sfsm_record_value(outer);
    }
    return inner;
}

static void nest_everything(void) {
    for (size_t shape = 0; shape < COUNT_OF(shapes); shape++) {
        char *code = repeated(shapes[shape].head, shapes[shape].open, shapes[shape].middle, shapes[shape].close,
                              (depth - 2) / shapes[shape].levels);
        sfsm_value data = nested_data(shape);
        sfsm_builder *b = begin(NULL);
        for (size_t i = 1; i <= depth; i++)
            STATE(b, .name = NAME("s", i), .parent = i > 1 ? NAME("s", i - 1) : NULL,
                  .parallel = shape % 2 && i % 2 && i < depth, .enter.code = i == depth ? code : NULL,
                  .update.code = i == depth ? code : NULL, .exit.code = i == depth ? code : NULL,
                  .data = i == depth ? data : sfsm_nil());
        STATE(b, .name = "history", .parent = shape % 2 ? "s2" : "s1", .history = SFSM_DEEP);
        char *loops = repeated("", "while n > 0 do ", "wait(5)", " end", depth - 1);
        STATE(b, .name = "away", .routine.code = loops);
        free(loops);
        sfsm_release(data);
        TRIGGER(b, .state = "s1", .on = "go", .to = "away");
        TRIGGER(b, .state = "away", .after = 1, .to = "history");
        free(code);
        exercise(built(b));
    }
}

TEST(the_deepest_states_strings_and_data) {
    depth = DEEPEST;
    expect_within(128, "nesting", nest_everything);
}

static void refuse_deeper_strings(void) {
    static sfsm_error error;
    for (size_t shape = 0; shape < COUNT_OF(shapes); shape++) {
        char *code = repeated(shapes[shape].head, shapes[shape].open, shapes[shape].middle, shapes[shape].close, 5000);
        sfsm_builder *b = begin(NULL);
        STATE(b, .name = "a", .update.code = code);
        free(code);
        sfsm_chart_free(sfsm_build(b, &error));
        if (error.status != SFSM_LIMIT) succeeded(SFSM_FAILED, shapes[shape].open);
    }
}

/* These look flat, but their trees lean one way. */
static void run_long_strings(void) {
    static const char *const chains[][3] = {
        {"n = 1", " + 0 * n", ""}, {"if n > 0", " and n > 0", " then n = 1 end"}, {"", "n = 1 ", ""}};
    for (size_t i = 0; i < COUNT_OF(chains); i++) {
        char *code = repeated(chains[i][0], chains[i][1], chains[i][2], "", 3000);
        sfsm_builder *b = begin(NULL);
        STATE(b, .name = "a", .update.code = code);
        free(code);
        exercise(built(b));
    }
}

TEST(strings_that_are_too_deep_or_very_long) {
    expect_within(128, "refusing", refuse_deeper_strings);
    expect_within(128, "long strings", run_long_strings);
}

/* ---- Charts made of charts ---- */

static void extend_again_and_again(void) {
    sfsm_chart *base = NULL;
    for (size_t i = 0; i < DEEPEST && (base || !i); i++) {
        sfsm_builder *b = begin(base);
        STATE(b, .name = "a", .extends = i > 0, .update.code = "n += 1");
        sfsm_chart_free(base);
        base = built(b);
    }
    exercise(base);
}

static void use_again_and_again(void) {
    sfsm_chart *part = NULL;
    for (size_t i = 0; i < DEEPEST && (part || !i); i++) {
        sfsm_builder *b = sfsm_begin(&(sfsm_chart_desc){.name = "part"});
        STATE(b, .name = "a", .use = part, .enter.code = "");
        sfsm_chart_free(part);
        part = built(b);
    }
    exercise(part);
}

TEST(the_longest_chains_of_charts) {
    expect_within(128, "extending", extend_again_and_again);
    expect_within(128, "parts", use_again_and_again);
}

/* ---- Scenarios ---- */

static char story[64 * KIB];

/* The story is its first file. Each of the others, whose name is its number, jumps to the next. */
static sfsm_value read_story(void *user, const char *path, sfsm_error *error) {
    static char text[64];
    (void)user, (void)error;
    long number = strtol(path, NULL, 10);
    (void)snprintf(text, sizeof text, (size_t)number < 10 * depth ? "[jump storage=%ld.ks]" : "%ld[p]", number + 1);
    return sfsm_text(number ? text : story);
}

static void play_story(void) {
    if (getenv("WITHOUT_STORY")) return;
    size_t length = (size_t)snprintf(story, sizeof story, "[macro name=m0]x[p][endmacro]\n");
#define ADD(...) (length += (size_t)snprintf(story + length, sizeof story - length, __VA_ARGS__))
    for (size_t i = 1; i < depth - 1; i++) ADD("[macro name=m%zu][m%zu][endmacro]\n", i, i - 1);
    for (size_t i = 0; i < depth; i++) ADD("[if exp=\"n > 0\"]");
    char *expression = repeated("f.a = ", "(", "1", ")", depth / 2 - 2);
    ADD("[eval exp=\"%s\"][m%zu]", expression, depth - 2);
    free(expression);
    for (size_t i = 0; i < depth; i++) ADD("[endif]");
    ADD("[jump storage=1.ks]");
#undef ADD
    sfsm_builder *b = begin(NULL);
    STATE(b, .name = "story", .scenario = {.file = "0.ks", .read = read_story});
    sfsm_add_novel(b, &(sfsm_novel_desc){.instant = true});
    exercise(built(b));
}

TEST(the_deepest_scenario) {
    depth = DEEPEST;
    expect_within(128, "a scenario", play_story);
}

/* ---- Crowds whose callbacks update other crowds ---- */

static void update_next(const sfsm_call *call) {
    if (call->context) succeeded(sfsm_crowd_update(call->context, 1), "a crowd failed");
}

static void update_chain(void) {
    sfsm_builder *b = begin(NULL);
    STATE(b, .name = "a", .update.fn = update_next);
    sfsm_chart *chart = built(b);
    static sfsm_crowd *crowds[DEEPEST];
    for (size_t i = 0; i < depth; i++) {
        crowds[i] = sfsm_crowd_new(chart, NULL, NULL);
        sfsm_spawn(crowds[i], &(sfsm_machine_desc){.context = i ? crowds[i - 1] : NULL}, NULL);
    }
    succeeded(sfsm_crowd_update(crowds[depth - 1], 1), "a crowd failed");
    for (size_t i = 0; i < depth; i++) sfsm_crowd_free(crowds[i]);
    sfsm_chart_free(chart);
}

TEST(crowds_that_update_each_other) {
#ifdef __x86_64__
    depth = 200;
#else
    depth = 120;
#endif
    expect_within(128, NAME("crowds, ", depth), update_chain);
}

/* It must leave a game most of Emscripten's 64 KiB. */
TEST(ordinary_use) {
    depth = 20;
    expect_within(40, "nesting 20 deep", nest_everything);
    expect_within(40, "a scenario 20 deep", play_story);
    expect_within(40, "20 crowds", update_chain);
}

RUN_TESTS(cmocka_unit_test(the_deepest_states_strings_and_data),
          cmocka_unit_test(strings_that_are_too_deep_or_very_long), cmocka_unit_test(the_longest_chains_of_charts),
          cmocka_unit_test(the_deepest_scenario), cmocka_unit_test(crowds_that_update_each_other),
          cmocka_unit_test(ordinary_use))

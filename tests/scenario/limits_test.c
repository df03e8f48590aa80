/* Scenarios from C: their limits, the growth of their cost, and failing allocations. */
#include <stdio.h>
#include <stdlib.h>

#include "support.h"

typedef struct Text {
    char *bytes;
    size_t length, capacity;
} Text;

/* Adds `format` for each number from 0 up to `count`; it may use that number, and then the next. */
static void repeat(Text *text, const char *format, int count) {
    for (int i = 0; i < count; i++) {
        if (text->capacity - text->length < 1000)
            text->bytes = realloc(text->bytes, text->capacity = 2 * text->capacity + 1000);
        assert_non_null(text->bytes);
        text->length += (size_t)snprintf(text->bytes + text->length, 1000, format, i, i + 1);
    }
}

static sfsm_value read_main(void *text, const char *path, sfsm_error *error) {
    (void)error;
    return strcmp(path, "main.ks") == 0 ? sfsm_bytes(((Text *)text)->bytes, ((Text *)text)->length) : sfsm_text("");
}

static void note_text(const sfsm_call *call) { trace_add("%s", sfsm_get(*call->data, "text").as.text); }

static sfsm_chart *build(Text *text, test_heap *heap, sfsm_error *error) {
    sfsm_builder *b = sfsm_begin(&(sfsm_chart_desc){.allocator = heap_allocator(heap)});
    STATE(b, .name = "story", .scenario = {.file = "main.ks", .read = read_main, .user = text});
    STATE(b, .name = "@text", .run.fn = note_text);
    STATE(b, .name = "@hold");
    STATE(b, .name = "@*", .run.code = "");
    return sfsm_build(b, error);
}

/* Frees the text, and returns the most memory that was in use. With no `refusal` it must compile. */
static size_t compile(Text *text, const char *refusal) {
    test_heap heap = {.cap_bytes = (size_t)1 << 30};
    sfsm_error error;
    sfsm_chart *chart = build(text, &heap, &error);
    if (refusal)
        assert_contains(error.message, refusal);
    else
        assert_string_equal(error.message, "");
    assert_int_equal(error.status, refusal ? SFSM_LIMIT : SFSM_OK);
    sfsm_chart_free(chart);
    assert_int_equal(heap.blocks, 0);
    free(text->bytes);
    return heap.peak_bytes;
}

static void at_and_past(void (*write)(Text *text, int size), int limit, const char *refusal) {
    for (int past = 0; past < 2; past++) {
        Text text = {0};
        write(&text, limit + past);
        compile(&text, past ? refusal : NULL);
    }
}

static void write_bytes(Text *text, int size) {
    text->length = (size_t)size;
    text->bytes = calloc(text->length + 1, 1);
    assert_non_null(text->bytes);
    memset(text->bytes, ';', text->length);
}

static void write_text(Text *text, int size) {
    write_bytes(text, size);
    text->bytes[0] = 'a';
}

static void write_files(Text *text, int count) { repeat(text, "[call storage=%d.ks]\n", count - 1); }

static void write_attributes(Text *text, int count) {
    repeat(text, "@tag", 1);
    repeat(text, " a%d=1", count);
}

static void write_nested_macros(Text *text, int depth) { repeat(text, "[macro name=m%d][m%d][endmacro]\n", depth); }

static void write_long_macro(Text *text, int size) {
    repeat(text, "[macro name=m]", 1);
    repeat(text, "[tag]", size);
    repeat(text, "[endmacro][m]", 1);
}

TEST(each_limit_holds_at_and_refuses_past) {
    at_and_past(write_bytes, SFSM_MAX_SCENARIO, "bytes in one scenario");
    at_and_past(write_text, SFSM_MAX_TEXT, "bytes in one text");
    at_and_past(write_files, SFSM_MAX_SCENARIO_FILES, "files in one scenario");
    at_and_past(write_attributes, SFSM_MAX_ATTRIBUTES, "attributes in one tag");
    at_and_past(write_nested_macros, SFSM_MAX_NESTING, "nested macros");
    at_and_past(write_long_macro, SFSM_MAX_EXPANSION, "commands in one macro");
}

TEST(macros_that_multiply_are_refused) {
    Text doubling = {0}, deep = {0}, often = {0};
    for (int i = 0; i < 60; i++) {
        char line[100];
        snprintf(line, sizeof line, "[macro name=m%d][m%d][m%d][endmacro]\n", i, i + 1, i + 1);
        repeat(&doubling, line, 1);
    }
    repeat(&doubling, "[macro name=m60][jump target=a][endmacro]\n*a\n[m0]", 1);
    compile(&doubling, "commands in one macro");
    write_nested_macros(&deep, 100000);
    compile(&deep, "nested macros");
    repeat(&often, "[macro name=m][jump target=a]", 1);
    repeat(&often, "[tag]", 50000);
    repeat(&often, "[endmacro]\n*a\n", 1);
    repeat(&often, "[m]", 50000);
    compile(&often, "following macros");
}

TEST(memory_is_linear_in_size) {
    static const char *const shapes[] = {"*l%d\n#A\nSome words.[l][bg time=5][jump target=l%d cond=false]\n",
                                         "Same.[p]\n", "[if exp=true]",
                                         "[macro name=m%d]x[endmacro][eval exp='f.a += %d']"};
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        size_t peaks[2];
        for (int large = 0; large < 2; large++) {
            Text text = {0};
            int count = large ? 40000 : 4000;
            repeat(&text, shapes[i], count);
            repeat(&text, "[endif]", strstr(shapes[i], "[if") ? count : 0);
            repeat(&text, large ? "\n*l40000" : "\n*l4000", 1);
            peaks[large] = compile(&text, NULL);
        }
        assert_in_range(peaks[1], 5 * peaks[0], 14 * peaks[0]);
    }
}

static const char story[] = "[macro name=say]\n#%who|Io\n[emb exp=mp.what][tag *][endmacro]\n"
                            "[eval exp=\"f.s = 'x' .. 1\"][say what=&f.s][call storage=other.ks][hold]no\n"
                            "*end|The end\n[if exp='f.s == \"x1\"']yes[else]no[endif][link target=end][clearstack]";

TEST(a_host_plays_jumps_and_asks_where) {
    test_heap heap = {0};
    sfsm_chart *chart = build(&(Text){(char *)story, sizeof story - 1, 0}, &heap, NULL);
    sfsm_machine *m = sfsm_new(chart, NULL, NULL);
    sfsm_location at;
    assert_ok(sfsm_update(m, 0));
    assert_int_equal(sfsm_jump(m, "ned", NULL), SFSM_INVALID);
    assert_contains(sfsm_message(m), "did you mean '*end'");
    assert_int_equal(sfsm_jump(m, NULL, NULL), SFSM_INVALID);
    assert_ok(sfsm_jump(m, "end", "main.ks"));
    assert_true(sfsm_where(m, &at));
    assert_string_equal(at.title, "The end");
    assert_int_equal(at.line, 5);
    assert_ok(sfsm_update(m, 0));
    expect_trace("x1, yes");
    assert_false(sfsm_where(m, &at));
    sfsm_free(m);
    sfsm_chart_free(chart);
    assert_int_equal(heap.blocks, 0);
}

TEST(every_allocation_may_fail) {
    FOR_EACH_FAILURE(heap) {
        sfsm_error error;
        sfsm_chart *chart = build(&(Text){(char *)story, sizeof story - 1, 0}, &heap, &error);
        sfsm_machine *m = chart ? sfsm_new(chart, NULL, &error) : NULL;
        sfsm_status status = m ? sfsm_update(m, 0) : error.status;
        if (status == SFSM_OK) status = sfsm_jump(m, "end", NULL);
        if (status == SFSM_OK) status = sfsm_update(m, 0);
        assert_int_equal(status, heap.refusals ? SFSM_NO_MEMORY : SFSM_OK);
        if (chart) sfsm_release(sfsm_describe(chart));
        heap.fail_from = 0;
        char said[256];
        trace_take(said, sizeof said);
        /* The story is not lost: it has come to its end, or can still be sent there. */
        if (m && status != SFSM_OK && !strstr(said, "yes")) {
            assert_ok(sfsm_jump(m, "end", "main.ks"));
            assert_ok(sfsm_update(m, 0));
            assert_true(sfsm_done(m));
        }
        sfsm_free(m);
        sfsm_chart_free(chart);
        assert_int_equal(heap.blocks, 0);
    }
}

static const char novel_story[] = "[macro name=say]\n#%who\n[emb exp=mp.what][r][endmacro][eval exp='sf.n += 1']\n"
                                  "[say who=Io what=Hello][l]there[p][wait time=10]Well?\n"
                                  "[link target=a]A&amp;[endlink][glink text=B target=a][s]\n*a\nThe end[p][s]";

static sfsm_status fetch_all(sfsm_machine *m) {
    sfsm_status (*const getters[])(sfsm_machine *, sfsm_value *) = {sfsm_novel_view, sfsm_novel_backlog,
                                                                    sfsm_novel_memory};
    sfsm_status status = SFSM_OK;
    for (size_t i = 0; i < COUNT_OF(getters) && status == SFSM_OK; i++) {
        sfsm_value value = sfsm_nil();
        status = getters[i](m, &value);
        if (status == SFSM_OK && getters[i] == sfsm_novel_memory) status = sfsm_novel_remember(m, value);
        sfsm_release(value);
    }
    return status;
}

/* Reads to the last [s], with one step back on the way, and stops at the first failure. */
static sfsm_status read_novel(sfsm_machine *m, bool steps_back) {
    sfsm_status status = SFSM_OK;
    for (int frame = 0; frame < 100; frame++) {
        sfsm_page page;
        if (status >= SFSM_OK) status = sfsm_update(m, 1);
        if (status >= SFSM_OK) status = fetch_all(m);
        if (status < SFSM_OK) return status;
        assert_ok(sfsm_novel_page(m, &page));
        if (page.waiting && strcmp(page.waiting, "stop") == 0) return SFSM_OK;
        if (page.choice_count && steps_back) {
            steps_back = false;
            status = sfsm_novel_back(m);
        } else {
            status = page.initial        ? sfsm_novel_answer(m, "Io")
                     : page.choice_count ? sfsm_novel_choose(m, 1)
                                         : sfsm_novel_click(m);
        }
    }
    return SFSM_RUNAWAY;
}

static sfsm_chart *build_novel(const char *source, test_heap *heap, sfsm_error *error) {
    Text text = {(char *)source, strlen(source), 0};
    sfsm_builder *b = sfsm_begin(&(sfsm_chart_desc){.allocator = heap_allocator(heap)});
    STATE(b, .name = "story", .scenario = {.file = "main.ks", .read = read_main, .user = &text});
    sfsm_add_novel(b, NULL);
    return sfsm_build(b, error);
}

TEST(every_allocation_of_the_novel_may_fail) {
    FOR_EACH_FAILURE(heap) {
        sfsm_error error;
        sfsm_chart *chart = build_novel(novel_story, &heap, &error);
        sfsm_machine *m = chart ? sfsm_new(chart, NULL, &error) : NULL;
        sfsm_status status = m ? read_novel(m, true) : error.status;
        assert_int_equal(status, heap.refusals ? SFSM_NO_MEMORY : SFSM_OK);
        heap.fail_from = 0;
        if (m && status != SFSM_OK) {
            assert_ok(sfsm_jump(m, "a", NULL));
            assert_ok(read_novel(m, false));
        }
        sfsm_free(m);
        sfsm_chart_free(chart);
        assert_int_equal(heap.blocks, 0);
    }
}

static const char rich_story[] =
    "[macro name=m]old[endmacro][macro name=m][eval exp=%exp]Hi [emb exp=f.n][endmacro][chara_new name=a jname=Ann]\n"
    "*top|Top\n#a\n[m exp='f.n = visits(\"top\")'][iscript]f.bag = [1][endscript][edit name=f.who][commit]\n"
    "Take [link target=b once exp='f.bag.push(preexp)' preexp=f.n]this[endlink].[button hint=Go target=b]\n[s]\n"
    "*b\n[dialog text=Bye][sleepgame target=c][clearvar][s]\n*c\n[awakegame]";

/* Gives each line its own words back, with a break before them. */
static sfsm_status translate(sfsm_machine *m) {
    sfsm_value lines, line;
    sfsm_status status = sfsm_novel_lines(m, &lines);
    if (status != SFSM_OK) return status;
    for (int i = 1; status == SFSM_OK && (line = sfsm_index(lines, sfsm_number(i))).type != SFSM_NIL; i++) {
        char text[300];
        snprintf(text, sizeof text, "[r]%s", sfsm_get(line, "source").as.text);
        status = sfsm_record_set(line.as.record, sfsm_text("text"), sfsm_text(text));
    }
    if (status == SFSM_OK) status = sfsm_novel_language(m, sfsm_fields((sfsm_field[]){{"lines", lines}, {0}}));
    sfsm_release(lines);
    return status;
}

/* Reads to the menu, and there changes the language and moves to an edited story. */
static sfsm_status read_rich_story(sfsm_machine *m, sfsm_chart *edited) {
    sfsm_page page = {0};
    sfsm_status status = SFSM_OK;
    for (int frame = 0; status >= SFSM_OK && !page.choice_count && frame < 100; frame++) {
        status = page.initial ? sfsm_novel_answer(m, "Io") : sfsm_update(m, 1);
        if (status >= SFSM_OK) status = sfsm_novel_page(m, &page);
    }
    if (status == SFSM_OK) status = translate(m);
    if (status == SFSM_OK) status = sfsm_reload(m, edited, NULL);
    return status == SFSM_OK ? read_novel(m, true) : status;
}

TEST(every_allocation_of_tags_and_translations_may_fail) {
    char edited_story[sizeof rich_story + 20];
    snprintf(edited_story, sizeof edited_story, "; edited\n%s", rich_story);
    test_heap other = {0};
    sfsm_chart *edited = build_novel(edited_story, &other, NULL);
    FOR_EACH_FAILURE(heap) {
        sfsm_error error;
        sfsm_chart *chart = build_novel(rich_story, &heap, &error);
        sfsm_machine *m = chart ? sfsm_new(chart, NULL, &error) : NULL;
        sfsm_status status = m ? read_rich_story(m, edited) : error.status;
        assert_int_equal(status, heap.refusals ? SFSM_NO_MEMORY : SFSM_OK);
        sfsm_free(m);
        sfsm_chart_free(chart);
        assert_int_equal(heap.blocks, 0);
    }
    sfsm_chart_free(edited);
}

TEST(typing_and_waiting_allocate_nothing) {
    test_heap heap = {0};
    sfsm_chart *chart = build_novel("Forty characters take a second to appear.[p]", &heap, NULL);
    sfsm_machine *m = sfsm_new(chart, NULL, NULL);
    sfsm_page page;
    for (int phase = 0; phase < 2; phase++) {
        assert_ok(sfsm_update(m, phase * 10));
        size_t before = heap.allocations;
        for (int frame = 0; frame < 50; frame++) {
            assert_ok(sfsm_update(m, 0.01));
            assert_ok(sfsm_novel_page(m, &page));
        }
        assert_int_equal(heap.allocations, before);
        assert_int_equal(page.shown, phase ? page.length : 20);
    }
    sfsm_free(m);
    sfsm_chart_free(chart);
}

RUN_TESTS(cmocka_unit_test(every_allocation_of_tags_and_translations_may_fail),
          cmocka_unit_test(every_allocation_of_the_novel_may_fail),
          cmocka_unit_test(typing_and_waiting_allocate_nothing), cmocka_unit_test(each_limit_holds_at_and_refuses_past),
          cmocka_unit_test(macros_that_multiply_are_refused), cmocka_unit_test(memory_is_linear_in_size),
          cmocka_unit_test(a_host_plays_jumps_and_asks_where), cmocka_unit_test(every_allocation_may_fail))

/* Saves and reloads where C meets Lua: JSON in both directions, and scripts in private Lua states. */
#include <lauxlib.h>
#include <lualib.h>
#include <stdlib.h>

#include "stackfsm_json.h"
#include "stackfsm_lua.h"
#include "support.h"

#define SCRIPT(body) "local fsm = require 'stackfsm' local state = fsm.state return fsm.chart 'c' {" body "}"

static const char guard[] = SCRIPT("vars = { n = 0 }, state 'a' { update = 'n += data and data.gain * random() or 0',"
                                   "{ after = 1, to = 'b' } }, state 'b' {}");

static sfsm_chart *load(const char *script, lua_State *L) {
    sfsm_error error;
    sfsm_chart *chart = sfsm_load_string(script, strlen(script), &(sfsm_load_desc){.lua = L}, &error);
    if (!chart) fail_msg("%s", error.message);
    return chart;
}

static sfsm_status restore_text(sfsm_machine *m, const char *text, sfsm_error *error) {
    sfsm_value save = sfsm_from_json(text, strlen(text), NULL, error);
    sfsm_status status = save.type == SFSM_NIL ? error->status : sfsm_restore(m, save, NULL);
    sfsm_release(save);
    return status;
}

static char *save_text(sfsm_machine *m) {
    sfsm_value save;
    assert_ok(sfsm_save(m, NULL, &save));
    char *text = sfsm_to_json(save, NULL);
    assert_non_null(text);
    sfsm_release(save);
    return text;
}

TEST(a_save_goes_from_c_to_lua_and_back) {
    static const char *const libraries[] = {"dkjson", "cjson"};
    lua_State *L = luaL_newstate();
    luaL_openlibs(L);
    sfsm_lua_open(L, NULL);
    sfsm_chart *chart = load(guard, L);
    for (size_t i = 0; i < COUNT_OF(libraries); i++) {
        sfsm_machine *m = sfsm_new(chart, NULL, NULL), *back = sfsm_new(chart, NULL, NULL);
        assert_ok(sfsm_go(m, 1,
                          FIELDS({"gain", sfsm_number(1 / 3.0)}, {"raw", sfsm_bytes("\0\xFF", 2)},
                                 {"id", sfsm_integer(INT64_MAX - 1)}, {"word", sfsm_text("é \"/")})));
        assert_ok(sfsm_update(m, 1 / 3.0));
        char *text = save_text(m);
        assert_ok(luaL_loadstring(L, "local chart, library, text = ... local json = require(library)\n"
                                     "local m = chart:restore(json.decode(text))\n"
                                     "m:update(1 / 3) return json.encode(m:save())"));
        sfsm_lua_push_chart(L, chart);
        lua_pushstring(L, libraries[i]);
        lua_pushstring(L, text);
        free(text);
        if (lua_pcall(L, 3, 1, 0)) fail_msg("%s", lua_tostring(L, -1));
        sfsm_error error;
        assert_ok(restore_text(back, lua_tostring(L, -1), &error));
        assert_ok(sfsm_update(m, 1 / 3.0));
        text = save_text(back);
        assert_contains(text, "\"raw\":{\"$bytes\":[\"00ff\"]}");
        assert_contains(text, "\"word\":\"é \\\"/\"");
        if (LUA_VERSION_NUM >= 503) assert_contains(text, "\"9223372036854775806\"");
        free(text);
        assert_ok(sfsm_update(m, 1 / 3.0) | sfsm_update(back, 1 / 3.0));
        assert_state(back, "b");
        assert_true(sfsm_var(m, 1).as.number > 0);
        assert_number(sfsm_var(back, 1), sfsm_var(m, 1).as.number);
        sfsm_free(m);
        sfsm_free(back);
    }
    sfsm_chart_free(chart);
    lua_close(L);
}

TEST(text_that_is_not_a_save_is_refused_and_an_editors_marks_are_not) {
    sfsm_chart *chart = load(guard, NULL);
    sfsm_machine *m = sfsm_new(chart, NULL, NULL);
    sfsm_error error;
    char *text = save_text(m), edited[4096];
    snprintf(edited, sizeof edited, "\xEF\xBB\xBF\r\n%s\r\n", text);
    assert_ok(restore_text(m, edited, &error));
    for (size_t length = strlen(text); length--;) {
        text[length] = '\0';
        assert_int_equal(restore_text(m, text, &error), SFSM_INVALID);
        assert_contains(error.message, "the save is not JSON: line 1");
    }
    memset(edited, '[', sizeof edited - 1);
    assert_int_equal(restore_text(m, edited, &error), SFSM_INVALID);
    assert_int_equal(restore_text(m, "{\"format\":1,\"format\":1}", &error), SFSM_INVALID);
    assert_contains(error.message, "duplicate");
    assert_int_equal(restore_text(m, "{\"format\":null}", &error), SFSM_INVALID);
    assert_contains(sfsm_message(m), "'format' is missing");
    assert_int_equal(sfsm_from_json("", SFSM_MAX_JSON + (size_t)1, NULL, &error).type, SFSM_NIL);
    assert_int_equal(error.status, SFSM_LIMIT);
    assert_null(sfsm_to_json(sfsm_number(1), &error));
    assert_contains(error.message, "not a save");
    free(text);
    sfsm_free(m);
    sfsm_chart_free(chart);
}

TEST(reading_json_leaks_nothing_when_memory_runs_out) {
    static const char text[] = "{\"a\":[1,\"two\",{\"b\":true}],\"c\":{}}";
    FOR_EACH_FAILURE(heap) {
        const sfsm_allocator allocator = heap_allocator(&heap);
        sfsm_error error;
        sfsm_value tree = sfsm_from_json(text, strlen(text), &allocator, &error);
        assert_int_equal(error.status, heap.refusals ? SFSM_NO_MEMORY : SFSM_OK);
        assert_int_equal(tree.type, heap.refusals ? SFSM_NIL : SFSM_RECORD);
        sfsm_release(tree);
        assert_int_equal(heap.blocks, 0);
    }
}

#define COUNTER(step)                                                                                                  \
    SCRIPT("vars = { n = 0 }, state 'a' { data = { notes = { 0 } }, update = function(_, m, _, data)"                  \
           " data.notes[1] = data.notes[1] + " step " m.vars.n = data.notes[1] end }")

TEST(a_reload_carries_plain_data_from_one_private_state_to_the_next) {
    static const char *const scripts[] = {
        COUNTER("1"), COUNTER("10"), COUNTER("100"),
        SCRIPT("vars = { n = 0 }, state 'a' { update = 'n = data.notes[1] + 1000' }")};
    static const double totals[] = {1, 11, 111, 1111};
    sfsm_chart *chart = load(scripts[0], NULL);
    sfsm_machine *m = sfsm_new(chart, NULL, NULL);
    sfsm_crowd *crowd = sfsm_crowd_new(chart, NULL, NULL);
    sfsm_machine *member = sfsm_spawn(crowd, NULL, NULL);
    for (size_t i = 0; i < COUNT_OF(scripts); i++) {
        sfsm_chart *edited = i ? load(scripts[i], NULL) : sfsm_chart_keep(chart);
        sfsm_chart_free(chart);
        chart = edited;
        assert_ok(sfsm_reload(m, chart, NULL));
        assert_ok(sfsm_update(m, 0));
        assert_ok(sfsm_crowd_reload(crowd, chart, NULL));
        assert_ok(sfsm_crowd_update(crowd, 0));
        assert_number(sfsm_var(m, 1), totals[i]);
        assert_number(sfsm_var(member, 1), totals[i]);
    }
    sfsm_free(m);
    sfsm_crowd_free(crowd);
    sfsm_chart_free(chart);
}

TEST(a_script_in_a_private_state_migrates_a_save_from_c) {
    sfsm_chart *old = load(guard, NULL);
    sfsm_chart *edited = load(SCRIPT("version = 2, vars = { n = 0 }, state 'z' {},"
                                     "migrate = function(save) save.vars.n, save.renamed = 5, { a = 'z' } end"),
                              NULL);
    sfsm_machine *m = sfsm_new(old, NULL, NULL),
                 *copy = sfsm_new(edited, &(sfsm_machine_desc){.unstarted = true}, NULL);
    char *text = save_text(m);
    sfsm_error error;
    assert_ok(restore_text(copy, text, &error));
    assert_ok(sfsm_update(copy, 0));
    assert_state(copy, "z");
    assert_number(sfsm_var(copy, 1), 5);
    free(text);
    sfsm_free(m);
    sfsm_free(copy);
    sfsm_chart_free(old);
    sfsm_chart_free(edited);
}

RUN_TESTS(cmocka_unit_test(a_save_goes_from_c_to_lua_and_back),
          cmocka_unit_test(text_that_is_not_a_save_is_refused_and_an_editors_marks_are_not),
          cmocka_unit_test(reading_json_leaks_nothing_when_memory_runs_out),
          cmocka_unit_test(a_reload_carries_plain_data_from_one_private_state_to_the_next),
          cmocka_unit_test(a_script_in_a_private_state_migrates_a_save_from_c))

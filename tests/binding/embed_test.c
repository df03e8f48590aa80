/* stackfsm_lua.h: scripts loaded from C, and objects that pass between C and Lua. */
#include <lauxlib.h>
#include <lualib.h>

#include "stackfsm_lua.h"
#include "support.h"

#define CHART(body) "local fsm = require 'stackfsm' local state = fsm.state\nreturn fsm.chart 'c' {" body "}"

static sfsm_chart *must_load(const char *text, const sfsm_load_desc *desc) {
    sfsm_error error;
    sfsm_chart *chart = sfsm_load_string(text, strlen(text), desc, &error);
    if (!chart) fail_msg("%s", error.message);
    return chart;
}

static lua_State *open_lua(test_heap *heap) {
    lua_State *L = luaL_newstate();
    sfsm_allocator allocator = heap_allocator(heap);
    luaL_openlibs(L);
    sfsm_lua_open(L, &allocator);
    return L;
}

static void run(lua_State *L, const char *text) {
    if (luaL_dostring(L, text)) fail_msg("%s", lua_tostring(L, -1));
}

static void collect(lua_State *L) { run(L, "for _ = 1, 4 do collectgarbage() end"); }

static sfsm_value note(const sfsm_call *call, const sfsm_value *args, int count) {
    (void)count;
    trace_add("%s %s", (const char *)call->context, args[0].as.text);
    return sfsm_nil();
}

static const sfsm_function api[] = {{"note", "s->", note, NULL}, {0}};

TEST(a_chart_of_strings_runs_on_after_its_state_is_closed) {
    test_heap heap = {0};
    lua_State *L = open_lua(&heap);
    sfsm_chart *chart = must_load(CHART("imports = {'note'}, state 'a' { meta = { colour = 'red' },"
                                        "data = { say = { 'hi' } }, enter = 'note(data.say[1])' }"),
                                  &(sfsm_load_desc){.lua = L, .functions = api});
    assert_int_equal(lua_gettop(L), 0);
    lua_close(L);
    sfsm_free(sfsm_new(chart, &(sfsm_machine_desc){.context = "Bram"}, NULL));
    expect_trace("Bram hi");
    assert_string_equal(sfsm_get(sfsm_meta(chart, 1), "colour").as.text, "red");
    sfsm_chart_free(chart);
    assert_int_equal(heap.blocks, 0);
}

TEST(a_private_state_lasts_just_as_long_as_it_is_needed) {
    test_heap heap = {0};
    sfsm_load_desc desc = {.allocator = heap_allocator(&heap)};
    sfsm_chart *chart = must_load(CHART("state 'a' {}"), &desc);
    size_t without_lua = heap.blocks;
    assert_in_range(without_lua, 1, 50);
    sfsm_chart_free(chart);

    chart = must_load(CHART("vars = { n = 0 }, state 'a' { data = { by = 2 }, update = function(c, m, dt, data)\n"
                            "kept = m:chart() m.vars.n = m.vars.n + data.by data.by = 10 end }"),
                      &desc);
    assert_true(heap.blocks > 100 + without_lua);
    sfsm_machine *m = sfsm_new(chart, NULL, NULL);
    sfsm_crowd *crowd = sfsm_crowd_new(chart, NULL, NULL);
    sfsm_machine *member = sfsm_spawn(crowd, NULL, NULL);
    sfsm_chart_free(chart);
    for (int i = 0; i < 2; i++) {
        assert_ok(sfsm_update(m, 0));
        assert_ok(sfsm_crowd_update(crowd, 0));
    }
    assert_number(var_named(m, "n"), 12);
    assert_number(var_named(member, "n"), 12);
    sfsm_free(member);
    sfsm_crowd_free(crowd);
    sfsm_free(m);
    assert_int_equal(heap.blocks, 0);
}

TEST(a_wrong_script_is_refused_with_its_line) {
    sfsm_error error;
    const char *text = CHART("imports = {'note'}, state 'a' {\n{ action = 'note(3)' } }");
    assert_null(sfsm_load_string(text, strlen(text), &(sfsm_load_desc){.functions = api, .name = "g.lua"}, &error));
    assert_int_equal(error.status, SFSM_INVALID);
    assert_contains(error.message, "g.lua:3: state 'a'");
    text = "while true do end";
    assert_null(sfsm_load_string(text, strlen(text), &(sfsm_load_desc){.max_instructions = 1000}, &error));
    assert_int_equal(error.status, SFSM_LIMIT);
    text = "os.time()";
    assert_null(sfsm_load_string(text, strlen(text), NULL, &error));
    assert_contains(error.message, "'os'");
    assert_null(sfsm_load("no/such.lua", NULL, &error));
    assert_contains(error.message, "cannot read no/such.lua");
}

static sfsm_value read_archive(void *text, const char *path) {
    return strcmp(path, "packed.lua") == 0 ? sfsm_text(text) : sfsm_nil();
}

TEST(a_trusted_script_comes_from_an_archive) {
    sfsm_load_desc desc = {.read = read_archive, .user = "os.time() " CHART("state 'a' {}"), .trusted = true};
    sfsm_chart *chart = sfsm_load("packed.lua", &desc, NULL);
    assert_non_null(chart);
    sfsm_chart_free(chart);
    assert_null(sfsm_load("other.lua", &desc, NULL));
}

TEST(lua_callbacks_fail_once_their_state_is_closed) {
    test_heap heap = {0};
    lua_State *L = open_lua(&heap);
    sfsm_chart *chart =
        must_load(CHART("state 'a' { enter = function(_, m) m:watch(function() end) m:go('b', {}) end },"
                        "state 'b' { update = function() error('boom') end, { on = 'e', to = 'a' } }"),
                  &(sfsm_load_desc){.lua = L});
    collect(L);
    sfsm_machine *m = sfsm_new(chart, NULL, NULL);
    assert_int_equal(sfsm_update(m, 0), SFSM_FAILED);
    assert_contains(sfsm_message(m), "boom\nstack traceback:");
    lua_close(L);
    assert_int_equal(sfsm_update(m, 0), SFSM_FAILED);
    assert_contains(sfsm_message(m), "Lua state is closed");
    assert_int_equal(send_named(m, "e"), SFSM_FAILED);
    sfsm_free(m);
    sfsm_chart_free(chart);
    assert_int_equal(heap.blocks, 0);
}

static void note_damage(const sfsm_call *call) {
    trace_add("damage %g", sfsm_get(sfsm_get(*call->event, "blow"), "damage").as.number);
}

TEST(lua_drives_a_machine_of_cs_until_c_frees_it) {
    test_heap heap = {0};
    lua_State *L = open_lua(&heap);
    sfsm_builder *builder = sfsm_begin(&(sfsm_chart_desc){.vars = FIELDS({"hp", sfsm_number(3)})});
    STATE(builder, .name = "a");
    TRIGGER(builder, .on = "hit", .action = {.fn = note_damage});
    sfsm_machine *m = must_start(builder);
    sfsm_lua_push_machine(L, m);
    sfsm_lua_push_machine(L, m);
    assert_true(lua_rawequal(L, 1, 2));
    assert_ptr_equal(sfsm_lua_to_machine(L, -1), m);
    assert_null(sfsm_lua_to_crowd(L, -1));
    lua_setglobal(L, "m");
    run(L, "m:send('hit', { blow = { damage = 7 } }) m.vars.hp = 5 other = m:chart():new()");
    expect_trace("damage 7");
    assert_number(var_named(m, "hp"), 5);
    sfsm_free(m);
    run(L, "assert(select(2, pcall(m.state, m)):find('closed')) assert(other.vars.hp == 3)");
    lua_close(L);
    assert_int_equal(heap.blocks, 0);
}

TEST(c_drives_and_reloads_a_machine_of_luas) {
    test_heap heap = {0};
    lua_State *L = open_lua(&heap);
    run(L, "local fsm = require 'stackfsm'\n"
           "function make(vars) return fsm.chart 'c' { vars = vars,\n"
           "  fsm.state 'a' { { on = 'hit', action = function(c, m, e) c.sum = m.vars.hp + e.damage end } } } end\n"
           "m = make { hp = 2 }:new { vars = { hp = 1 } } return m, make { armour = 50, hp = 0 }");
    sfsm_machine *m = sfsm_lua_to_machine(L, 1);
    sfsm_chart *edited = sfsm_chart_keep(sfsm_lua_to_chart(L, 2));
    lua_settop(L, 0);
    collect(L);
    assert_ok(sfsm_reload(m, edited, NULL));
    assert_ok(sfsm_send(m, sfsm_event_id(edited, "hit"), FIELDS({"damage", sfsm_number(30)})));
    sfsm_chart_free(edited);
    run(L, "assert(m.context.sum == 31 and m.vars.armour == 50) m = nil");
    collect(L);
    assert_int_equal(heap.blocks, 0);
    lua_close(L);
}

TEST(a_crowd_is_shared_both_ways) {
    test_heap heap = {0};
    lua_State *L = open_lua(&heap);
    sfsm_chart *chart = must_load(CHART("vars = { x = 1 }, state 'a' {}"), &(sfsm_load_desc){.lua = L});
    sfsm_crowd *crowd = sfsm_crowd_new(chart, NULL, NULL);
    sfsm_machine *first = sfsm_spawn(crowd, NULL, NULL);
    sfsm_lua_push_crowd(L, crowd);
    assert_ptr_equal(sfsm_lua_to_crowd(L, -1), crowd);
    lua_setglobal(L, "crowd");
    run(L, "first = crowd:at(1) second = crowd:spawn { vars = { x = 2 } }");
    sfsm_free(first);
    run(L, "assert(not pcall(first.state, first) and crowd:at(1) == second)");
    assert_number(var_named(sfsm_crowd_at(crowd, 0), "x"), 2);
    sfsm_crowd_free(crowd);
    run(L, "assert(not pcall(second.state, second) and not pcall(crowd.update, crowd))");
    sfsm_chart_free(chart);
    lua_close(L);
    assert_int_equal(heap.blocks, 0);
}

static sfsm_value entity_field(sfsm_value self, sfsm_value key, sfsm_machine *asker) {
    (void)asker;
    return key.type == SFSM_TEXT && strcmp(key.as.text, "id") == 0 ? sfsm_number(self.length) : sfsm_nil();
}

TEST(lua_reads_a_host_value_of_cs_and_leaves_its_records_whole) {
    static sfsm_host entities = {.field = entity_field};
    sfsm_chart *chart = must_load(CHART("vars = { id = 0 }, { on = 'see', action = function(_, m, event)\n"
                                        "m.vars.id = event.who.id end }, state 'a' {}"),
                                  NULL);
    sfsm_machine *m = sfsm_new(chart, NULL, NULL);
    sfsm_record *event = sfsm_record_new(NULL);
    sfsm_record_set(event, sfsm_text("who"), (sfsm_value){.type = SFSM_HOST, .length = 42, .as.host = &entities});
    assert_ok(
        sfsm_request(m, &(sfsm_request_desc){.verb = SFSM_SEND, .name = "see", .value = sfsm_record_value(event)}));
    assert_number(var_named(m, "id"), 42);
    assert_int_equal(sfsm_record_twin(event).type, SFSM_NIL);
    sfsm_release(sfsm_record_value(event));
    sfsm_free(m);
    sfsm_chart_free(chart);
}

#define ROSTER(callback)                                                                                               \
    "local fsm = require 'stackfsm' local state = fsm.state\n"                                                         \
    "local gun = fsm.chart 'gun' { vars = { ammo = 6 }, state 'a' { update = " callback " } }\n"                       \
    "return { gun, fsm.chart 'mech' { state 'arm' { use = gun } } }"

TEST(a_private_state_lasts_if_only_a_part_of_the_chosen_chart_needs_it) {
    const char *const texts[] = {ROSTER("'ammo -= 1'"), ROSTER("function(_, m) m.vars.ammo = m.vars.ammo - 1 end")};
    size_t blocks[COUNT_OF(texts)];
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        test_heap heap = {0};
        sfsm_chart *chart = must_load(texts[i], &(sfsm_load_desc){.chart = "mech", .allocator = heap_allocator(&heap)});
        blocks[i] = heap.blocks;
        sfsm_machine *m = sfsm_new(chart, NULL, NULL);
        sfsm_chart_free(chart);
        assert_ok(sfsm_update(m, 0));
        assert_number(var_named(m, "arm.ammo"), 5);
        sfsm_free(m);
        assert_int_equal(heap.blocks, 0);
    }
    assert_true(blocks[1] > blocks[0] + 100);
    sfsm_error error;
    assert_null(sfsm_load_string(texts[0], strlen(texts[0]), NULL, &error));
    assert_contains(error.message, "name one: 'gun', 'mech'");
}

RUN_TESTS(cmocka_unit_test(a_private_state_lasts_if_only_a_part_of_the_chosen_chart_needs_it),
          cmocka_unit_test(a_chart_of_strings_runs_on_after_its_state_is_closed),
          cmocka_unit_test(a_private_state_lasts_just_as_long_as_it_is_needed),
          cmocka_unit_test(a_wrong_script_is_refused_with_its_line),
          cmocka_unit_test(a_trusted_script_comes_from_an_archive),
          cmocka_unit_test(lua_callbacks_fail_once_their_state_is_closed),
          cmocka_unit_test(lua_drives_a_machine_of_cs_until_c_frees_it),
          cmocka_unit_test(c_drives_and_reloads_a_machine_of_luas), cmocka_unit_test(a_crowd_is_shared_both_ways),
          cmocka_unit_test(lua_reads_a_host_value_of_cs_and_leaves_its_records_whole))

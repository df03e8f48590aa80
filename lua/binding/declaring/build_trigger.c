/* Reads a trigger's keys. */
#include "../running/callbacks.h"
#include "../runtime/arguments.h"
#include "../runtime/fingerprint.h"
#include "build.h"
#include "constants.h"

const char *const sfl_trigger_keys[] = {"on",  "when",  "after", "always",  "action", "to",   "push",
                                        "pop", "reset", "data",  "reenter", "every",  "held", NULL};

static int type_of(const Reader *trigger, const char *key) {
    int type = sfl_push_raw(trigger->build->L, trigger->at, key);
    lua_pop(trigger->build->L, 1);
    return type;
}

static sfsm_duration read_duration(const Reader *trigger, const char *key) {
    lua_State *L = trigger->build->L;
    int type = sfl_push_raw(L, trigger->at, key);
    sfsm_duration duration = {0};
    if (type == LUA_TNUMBER)
        duration = (sfsm_duration){.seconds = lua_tonumber(L, -1), .given = true};
    else if (type == LUA_TSTRING)
        duration.code = sfl_read_name(trigger, key);
    else if (type == LUA_TFUNCTION)
        duration = (sfsm_duration){.fn = sfl_call_seconds, .user = sfl_read_function(trigger, key)};
    else if (type != LUA_TNIL)
        sfl_complain_of_type(trigger, key, "a number, or a string or a function that gives one");
    lua_pop(L, 1);
    return duration;
}

static void read_timers(const Reader *trigger, sfsm_trigger_desc *desc) {
    sfsm_duration after = read_duration(trigger, "after");
    desc->timed = after.given;
    desc->after = after.seconds;
    desc->after_code = after.code;
    desc->after_fn = after.fn;
    desc->after_user = after.user;
    desc->every = read_duration(trigger, "every");
    desc->held = read_duration(trigger, "held");
}

static const sfsm_item *read_sequence(const Reader *trigger) {
    lua_State *L = trigger->build->L;
    size_t length = sfl_read_list(trigger, "push"), count = 0;
    int list_at = lua_gettop(L);
    sfsm_item *items = sfl_new_userdata(L, (length + 1) * sizeof *items);
    for (size_t i = 1; i <= length; i++) {
        const char *name;
        const char *problem = sfl_item_problem(L, list_at, i, &name);
        if (problem) {
            sfl_complain(trigger, trigger->line, "in 'push', %s", problem);
            lua_pop(L, 1);
        } else {
            items[count++] = (sfsm_item){.name = name, .data = sfl_take_data(trigger, "push")};
        }
    }
    items[count] = (sfsm_item){0};
    trigger->build->bytes += count * sizeof *items;
    return items;
}

static void read_change(const Reader *trigger, sfsm_trigger_desc *desc) {
    desc->to = sfl_read_name(trigger, "to");
    if (type_of(trigger, "push") == LUA_TTABLE)
        desc->sequence = read_sequence(trigger);
    else
        desc->push = sfl_read_name(trigger, "push");
    desc->pop = sfl_read_flag(trigger, "pop");
    if (type_of(trigger, "reset") == LUA_TBOOLEAN)
        desc->reset = sfl_read_flag(trigger, "reset") ? "" : NULL;
    else
        desc->reset = sfl_read_name(trigger, "reset");
    desc->reenter = sfl_read_flag(trigger, "reenter");
    desc->data = sfl_read_data(trigger);
}

/* Combined without carries, so that each half keeps its meaning. */
static uint64_t fingerprint_of(const Build *build, const sfsm_trigger_desc *desc) {
    return sfl_fingerprint(build->L, BUILD_CODE, desc->when.user) ^
           (sfl_fingerprint(build->L, BUILD_CODE, desc->action.user) << 1 & ~((uint64_t)1 << 32));
}

void sfl_add_trigger(const Reader *trigger, const char *state) {
    Build *build = trigger->build;
    ListShape shape = sfl_measure_list(build->L, trigger->at);
    if (shape.length || shape.others) {
        sfl_complain(trigger, trigger->line,
                     "a trigger has only named keys, such as 'on' and 'to'; is there a pair of braces too many?");
        return;
    }
    sfl_check_keys(trigger, sfl_trigger_keys);
    sfsm_trigger_desc desc = {.state = state, .file = trigger->file, .line = trigger->line};
    if (type_of(trigger, "on") == LUA_TTABLE)
        desc.on_any = sfl_read_names(trigger, "on");
    else
        desc.on = sfl_read_name(trigger, "on");
    sfsm_action when = sfl_read_action(trigger, "when", NULL);
    desc.when = (sfsm_condition){when.user ? sfl_call_condition : NULL, when.code, when.user};
    read_timers(trigger, &desc);
    desc.always = sfl_read_flag(trigger, "always");
    desc.action = sfl_read_action(trigger, "action", sfl_call_action);
    if (!desc.on && !desc.on_any) desc.fingerprint = fingerprint_of(build, &desc);
    read_change(trigger, &desc);
    build->bytes += sizeof desc;
    build->stopped = sfsm_add_trigger(build->builder, &desc) != SFSM_OK;
}

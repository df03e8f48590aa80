/* Runs one step of a scenario, and gives its command what it needs: attributes, expressions and failures. */
#include "step.h"

#include "../../base/number_text.h"
#include "../variables.h"
#include "playing.h"

static void fail_with_place(Env *env, const sfsm_error *error) {
    const Step *step = (const Step *)env->hooks;
    const Scenario *s = step->scenario;
    sfsm_error placed = *error;
    uint32_t line = step->command->line;
    sfi_error_prepend(&placed, "%s:%lu: ", s->files.items[sfi_section_at(s, line)->file].path,
                      (unsigned long)s->lines.items[line].number);
    step->machine_hooks->fail(env, &placed);
}

bool sfi_step_fail(Step *step, const char *format, ...) {
    /* What is missing for want of memory is no mistake of the story's. sfi_end_step tells of that. */
    if (step->writer.status != SFSM_OK) return false;
    sfsm_error error;
    va_list arguments;
    va_start(arguments, format);
    sfi_verror(&error, SFSM_FAILED, format, arguments);
    va_end(arguments);
    fail_with_place(step->env, &error);
    return false;
}

/* ---- What a step owns ---- */

sfsm_record *sfi_step_record(Step *step) {
    if (!step->owned) step->owned = sfi_write_record(&step->writer, NULL, NULL);
    return step->owned ? sfi_write_record(&step->writer, step->owned, NULL) : NULL;
}

sfsm_value sfi_step_text(Step *step, sfsm_value value, const char *name) {
    char digits[NUMBER_TEXT_SIZE];
    if (sfi_is_table(value)) sfi_step_fail(step, "'%s' is a table, where text is needed", name);
    if (value.type == SFSM_NIL || sfi_is_table(value)) return sfsm_nil();
    if (value.type == SFSM_NUMBER) value = sfsm_bytes(digits, sfi_format_number(value.as.number, LUA_DIGITS, digits));
    if (value.type == SFSM_BOOLEAN) value = sfsm_text(value.as.boolean ? "true" : "false");
    if (!step->owned) step->owned = sfi_write_record(&step->writer, NULL, NULL);
    sfi_write(&step->writer, step->owned, NULL, value);
    return step->writer.status == SFSM_OK ? LAST(step->owned->list) : sfsm_nil();
}

void sfi_step_push(Step *step, sfsm_id state, sfsm_record *data) {
    sfsm_item item = {.state = state, .data = sfsm_record_value(data)};
    if (state && !APPEND(step->writer.allocator, step->pushes, item)) step->writer.status = SFSM_NO_MEMORY;
}

/* ---- Expressions and attributes ---- */

bool sfi_step_run(Step *step, const Code *code, sfsm_value *result) {
    if (code->refusal) return sfi_step_fail(step, "%s", code->refusal);
    if (!code->program) return false;
    /* Outside a macro a script may still assign to `mp`, to no effect. */
    if (code->kind >= CODE_STATEMENTS && step->mp.type == SFSM_FIELDS && strstr(code->source, "mp"))
        step->mp = sfsm_record_value(sfi_step_record(step));
    Env *env = step->env;
    const sfsm_value *event = env->call.event;
    env->call.event = &step->mp;
    env->result = result;
    bool holds = sfi_run(code->program, env);
    env->call.event = event;
    return holds;
}

bool sfi_run_passed(Step *step, PassedKind kind, const char *text, sfsm_value *result) {
    const Code *code = sfi_find_passed_code(step->scenario, kind, text);
    if (code) return sfi_step_run(step, code, result);
    return sfi_step_fail(step, "\"%.200s\" is not run, since it is not written out in the story", text);
}

static sfsm_value parameter_value(const Step *step, const Attribute *attribute) {
    sfsm_value value = sfsm_get(step->mp, attribute->text);
    return value.type == SFSM_NIL ? sfsm_text(sfi_fallback(attribute)) : value;
}

bool sfi_run_attribute(Step *step, const char *name, CodeKind kind, bool absent, sfsm_value *result) {
    const Attribute *attribute = sfi_attribute(step->command, name);
    if (attribute && attribute->kind == ATTRIBUTE_CODE)
        return sfi_step_run(step, &step->scenario->codes.items[attribute->with.code], result);
    sfsm_value source = attribute                   ? parameter_value(step, attribute)
                        : step->command->passes_all ? sfsm_get(step->mp, name)
                                                    : sfsm_nil();
    if (source.type == SFSM_NIL || (source.type == SFSM_TEXT && !source.length)) return absent;
    if (source.type != SFSM_TEXT) {
        /* The macro was given a value, which needs no running. */
        if (result && step->writer.status == SFSM_OK) {
            *result = source;
            step->writer.status = sfi_keep(step->writer.allocator, result);
        }
        return source.type == SFSM_NUMBER ? source.as.number != 0 : sfi_truthy(source);
    }
    return sfi_run_passed(step, (PassedKind)kind, source.as.text, result);
}

bool sfi_evaluate_attributes(Step *step, const Command *command) {
    uint32_t failures = step->env->failures;
    step->values = sfi_step_record(step);
    if (command->passes_all) sfi_write_items(&step->writer, step->values, step->mp);
    for (uint32_t i = 0; i < command->attribute_count && step->env->failures == failures; i++) {
        const Attribute *attribute = &command->attributes[i];
        sfsm_value value = sfsm_nil();
        if (attribute->kind == ATTRIBUTE_CODE || sfi_is_same_name(attribute->name, "cond")) continue;
        if (attribute->kind == ATTRIBUTE_VALUE)
            sfi_step_run(step, &step->scenario->codes.items[attribute->with.code], &value);
        else
            value = attribute->kind == ATTRIBUTE_TEXT ? sfsm_text(attribute->text) : parameter_value(step, attribute);
        sfi_write_named(&step->writer, step->values, attribute->name, value);
        if (attribute->kind == ATTRIBUTE_VALUE) sfsm_release(value);
    }
    return step->env->failures == failures && step->writer.status == SFSM_OK;
}

/* ---- A step's life ---- */

static sfsm_value innermost_mp(const Position *position) {
    static const sfsm_field none[] = {{0}};
    for (uint32_t depth = position->depth; depth; depth--) {
        sfsm_value mp = sfsm_get(sfi_call_at(position, depth), "mp");
        if (sfi_is_table(mp)) return mp;
    }
    return sfsm_fields(none);
}

bool sfi_begin_step(Step *step, const sfsm_call *call, const Scenario *s, sfsm_value data) {
    Env *env = (Env *)(uintptr_t)call;
    *step =
        (Step){*env->hooks, env->hooks, s, env, sfi_language_of(call->machine), .writer = {env->allocator, SFSM_OK}};
    sfsm_error error;
    if (sfi_read_position(s, data, &step->position, &error) != SFSM_OK) {
        error.status = SFSM_FAILED;
        env->hooks->fail(env, &error);
        return false;
    }
    step->command = &s->commands.items[step->position.spot.next];
    step->mp = innermost_mp(&step->position);
    step->hooks.fail = fail_with_place;
    env->hooks = &step->hooks;
    return true;
}

bool sfi_take_command(Step *step) {
    step->position.spot = (ScriptSpot){step->command->line, step->position.spot.next + 1, false};
    step->position.said = false;
    if (!sfi_attribute(step->command, "cond")) return true;
    step->holds = sfsm_boolean(sfi_run_attribute(step, "cond", CODE_CONDITION, true, NULL));
    if (!step->holds.as.boolean) sfi_hide_choice(step);
    return step->holds.as.boolean;
}

void sfi_end_step(Step *step) {
    if (step->writer.status != SFSM_OK) {
        sfsm_error error;
        sfi_error(&error, step->writer.status, "%s", sfi_keep_failure(step->writer.status));
        fail_with_place(step->env, &error);
    }
    step->env->hooks = step->machine_hooks;
    sfsm_release(sfsm_record_value(step->owned));
    sfsm_release(sfsm_record_value(step->call));
    FREE_ARRAY(step->writer.allocator, step->pushes);
}

/* Without memory for the next position the old one goes back, so that the command is tried again. */
static bool push_next(Step *step) {
    Env *env = step->env;
    sfsm_record *next = sfi_write_position(step->scenario, &step->writer, &step->position, step->call);
    sfi_step_push(step, env->call.state, next);
    bool ok = step->writer.status == SFSM_OK;
    sfsm_item again = {.state = env->call.state, .data = *env->call.data};
    env->hooks->request(env, &(sfsm_request_desc){SFSM_PUSH, .sequence = ok ? step->pushes.items : &again,
                                                  .count = ok ? step->pushes.count : 1});
    sfsm_release(sfsm_record_value(next));
    return ok;
}

/* A tag that pushes a state is seen by that. The others would be missing from a trace. */
static void tell_observers(const Step *step, const sfsm_call *call) {
    const Scenario *s = step->scenario;
    const Command *command = step->command;
    bool is_structure = command->kind == COMMAND_NOTHING || command->kind == COMMAND_DEFINE;
    if (step->pushes.count || is_structure || (!command->tag && step->holds.type == SFSM_NIL)) return;
    const Attribute *code = sfi_attribute(command, "cond");
    if (!code) code = sfi_attribute(command, command->kind == COMMAND_SCRIPT ? "body" : "exp");
    const sfsm_field fields[] = {{"file", sfsm_text(s->files.items[sfi_section_at(s, command->line)->file].path)},
                                 {"line", sfsm_number(s->lines.items[command->line].number)},
                                 {"code", sfsm_text(code ? code->text : NULL)},
                                 {"holds", step->holds},
                                 {0}};
    sfi_notice_command(call, command->text, sfsm_fields(fields));
}

void sfi_play_scenario(const sfsm_call *call) {
    Step step;
    if (!sfi_begin_step(&step, call, call->user, *call->data)) return;
    uint32_t failures = step.env->failures;
    bool is_said = sfi_say_translation(&step), runs = !is_said && sfi_take_command(&step);
    if (runs) sfi_run_command(&step);
    if (!is_said && sfi_observes_commands(call)) tell_observers(&step, call);
    if (!step.ended && push_next(&step) && runs && step.env->failures == failures) sfi_finish_command(&step);
    sfi_end_step(&step);
}

void sfi_run_for_reader(const sfsm_call *call, const Scenario *s, sfsm_value position, const ReaderCode *run) {
    Step step;
    if (!sfi_begin_step(&step, call, s, position)) return;
    /* A failure names the line that the story waits on, and not the one after it. */
    step.command = &s->commands.items[s->lines.items[step.position.spot.line].first];
    if (sfi_is_table(run->mp)) {
        step.mp = sfsm_record_value(sfi_step_record(&step));
        sfi_write_items(&step.writer, step.mp.as.record, run->mp);
    }
    const sfsm_value *data = step.env->call.data;
    step.env->call.data = &run->preexp;
    sfi_run_passed(&step, run->kind, run->text, NULL);
    step.env->call.data = data;
    sfi_end_step(&step);
}

/* Runs one command of a scenario: pushes the next position and, above it, the command's state. */
#include "../../base/number_text.h"
#include "position.h"

typedef struct Step {
    EnvHooks hooks; /* the machine's, but failures get the file and line */
    const EnvHooks *machine_hooks;
    const Scenario *scenario;
    Env *env;
    const Command *command;
    Position position;   /* starts just after the command */
    sfsm_value mp;       /* the attributes of the innermost macro */
    Writer writer;       /* for all that follows, which the step owns */
    sfsm_record *values; /* the command's attributes */
    sfsm_record *call;   /* a place to return to */
    sfsm_record *data;   /* for the command's state */
    sfsm_record *calls;  /* in place of the position's */
    sfsm_value texts[2];
    bool ended;
} Step;

static void fail_with_place(Env *env, const sfsm_error *error) {
    const Step *step = (const Step *)env->hooks;
    const Scenario *s = step->scenario;
    sfsm_error placed = *error;
    uint32_t line = step->command->line;
    sfi_error_prepend(&placed, "%s:%lu: ", s->files.items[sfi_section_at(s, line)->file].path,
                      (unsigned long)s->lines.items[line].number);
    step->machine_hooks->fail(env, &placed);
}

static bool fail(Step *step, const char *format, ...) PRINTF_LIKE(2);
static bool fail(Step *step, const char *format, ...) {
    sfsm_error error;
    va_list arguments;
    va_start(arguments, format);
    sfi_verror(&error, SFSM_FAILED, format, arguments);
    va_end(arguments);
    fail_with_place(step->env, &error);
    return false;
}

/* ---- Expressions and attributes ---- */

static bool run(Step *step, const Attribute *code, sfsm_value *result) {
    Env *env = step->env;
    const sfsm_value *event = env->call.event;
    env->call.event = &step->mp;
    env->result = result;
    bool holds = sfi_run(code->with.program, env);
    env->call.event = event;
    return holds;
}

static sfsm_value innermost_mp(const Position *position) {
    static const sfsm_field none[] = {{0}};
    for (uint32_t depth = position->depth; depth; depth--) {
        sfsm_value mp = sfsm_get(sfi_call_at(position, depth), "mp");
        if (sfi_is_table(mp)) return mp;
    }
    return sfsm_fields(none);
}

static void pass_all(Step *step) {
    sfsm_value mp = sfi_follow(step->mp), key, value;
    if (step->writer.status != SFSM_OK) return;
    if (mp.type == SFSM_HOST && mp.as.host->to_record) step->writer.status = mp.as.host->to_record(mp, step->values);
    for (size_t cursor = 0; mp.type == SFSM_RECORD && sfsm_record_next(mp.as.record, &cursor, &key, &value);)
        if (key.type == SFSM_TEXT) sfi_write(&step->writer, step->values, key.as.text, value);
}

/* Fills `values`, in written order. False if that failed. */
static bool evaluate_attributes(Step *step) {
    const Command *command = step->command;
    uint32_t failures = step->env->failures;
    step->values = sfi_write_record(&step->writer, NULL, NULL);
    if (command->passes_all) pass_all(step);
    for (uint32_t i = 0; i < command->attribute_count && step->env->failures == failures; i++) {
        const Attribute *attribute = &command->attributes[i];
        sfsm_value value = sfsm_nil();
        switch (attribute->kind) {
        case ATTRIBUTE_TEXT: value = sfsm_text(attribute->text); break;
        case ATTRIBUTE_PARAMETER:
            value = sfsm_get(step->mp, attribute->text);
            if (value.type == SFSM_NIL) value = sfsm_text(attribute->with.fallback);
            break;
        case ATTRIBUTE_VALUE: run(step, attribute, &value); break;
        default: continue;
        }
        sfi_write(&step->writer, step->values, attribute->name, value);
        if (attribute->kind == ATTRIBUTE_VALUE) sfsm_release(value);
    }
    return step->env->failures == failures && step->writer.status == SFSM_OK;
}

/* Stores an attribute, as text, in one of the step's `texts`. Nil stays nil. */
static bool text_of(Step *step, const char *name, sfsm_value *text) {
    sfsm_value value = sfsm_get(sfsm_record_value(step->values), name);
    char digits[NUMBER_TEXT_SIZE];
    if (sfi_is_table(value)) return fail(step, "'%s' is a table, where text is needed", name);
    if (value.type == SFSM_NUMBER) value = sfsm_bytes(digits, sfi_format_number(value.as.number, LUA_DIGITS, digits));
    if (value.type == SFSM_BOOLEAN) value = sfsm_text(value.as.boolean ? "true" : "false");
    step->writer.status = sfi_keep(step->writer.allocator, &value);
    *text = value;
    return step->writer.status == SFSM_OK;
}

static sfsm_value unless_empty(sfsm_value text) { return text.length ? text : sfsm_nil(); }

static bool read_destination(Step *step) {
    return text_of(step, "storage", &step->texts[0]) && text_of(step, "target", &step->texts[1]);
}

static uint32_t find_destination(Step *step) {
    sfsm_error error;
    uint32_t section =
        sfi_destination_from(step->scenario, step->position, step->texts[0].as.text, step->texts[1].as.text, &error);
    if (section == NOWHERE) fail(step, "[%s]: %s", step->command->text, error.message);
    return section;
}

/* ---- Commands that push a state ---- */

/* Text in a macro is known by the command that used the macro, so that each use is marked as read by itself. */
static void write_id(Step *step) {
    const Scenario *s = step->scenario;
    Position outer = step->position;
    const Command *command = step->command;
    uint32_t hash = command->hash;
    while (!sfi_section_at(s, outer.spot.line)->label && sfi_return(s, &outer, NULL) == SFSM_OK && outer.spot.next) {
        hash = sfi_mix(hash, command->occurrence);
        command = &s->commands.items[outer.spot.next - 1];
        hash = sfi_mix(hash, command->hash);
    }
    const Section *section = sfi_section_at(s, outer.spot.line);
    sfsm_error id;
    sfi_error(&id, SFSM_OK, "%s*%.400s:%08lx-%lu", s->files.items[section->file].name, section->name,
              (unsigned long)hash, (unsigned long)command->occurrence);
    sfi_write(&step->writer, step->data, "id", sfsm_text(id.message));
}

static void say(Step *step, sfsm_value text) {
    if (!text.length) return;
    step->data = sfi_write_record(&step->writer, NULL, NULL);
    sfi_write(&step->writer, step->data, "text", text);
    sfi_write(&step->writer, step->data, "speaker", step->position.speaker);
    sfi_write(&step->writer, step->data, "face", step->position.face);
    write_id(step);
}

static void announce_label(Step *step) {
    if (step->command->target == SFSM_NONE) return;
    const Section *section = sfi_section_at(step->scenario, step->command->line);
    step->data = sfi_write_record(&step->writer, NULL, NULL);
    sfi_write(&step->writer, step->data, "name", sfsm_text(section->name));
    sfi_write(&step->writer, step->data, "title", sfsm_text(section->title));
    sfi_write(&step->writer, step->data, "file", sfsm_text(step->scenario->files.items[section->file].name));
}

static void push_tag(Step *step) {
    if (!step->command->catch_all) {
        step->data = step->values;
        step->values = NULL;
        return;
    }
    step->data = sfi_write_record(&step->writer, NULL, NULL);
    sfi_write(&step->writer, step->data, "name", sfsm_text(step->command->text));
    sfi_write(&step->writer, step->data, "attributes", sfsm_record_value(step->values));
}

/* The choice may be taken after the scenario has moved to another file, so `storage` always names its own. */
static void offer_choice(Step *step) {
    uint32_t section = read_destination(step) ? find_destination(step) : NOWHERE;
    if (section == NOWHERE) return;
    const Scenario *s = step->scenario;
    sfi_write(&step->writer, step->values, "storage", sfsm_text(s->files.items[s->sections.items[section].file].name));
    sfi_write(&step->writer, step->values, "target", unless_empty(step->texts[1]));
    push_tag(step);
}

/* ---- Commands that move the position ---- */

static bool moved_by(Step *step, sfsm_status (*move)(const Scenario *, Position *, sfsm_error *)) {
    sfsm_error error;
    if (move(step->scenario, &step->position, &error) == SFSM_OK) return true;
    step->ended = true;
    return fail(step, "%s", error.message);
}

static void jump(Step *step, uint32_t section) {
    if (section != NOWHERE && moved_by(step, sfi_leave_macros))
        step->position.spot = sfi_section_start(step->scenario, section);
}

static void call_section(Step *step, uint32_t section, sfsm_record *mp) {
    if (section == NOWHERE) return;
    if (step->position.depth == SFSM_MAX_CALLS) {
        sfsm_error error;
        sfi_error(&error, SFSM_LIMIT, "past the limit of %d calls that have not returned", SFSM_MAX_CALLS);
        fail_with_place(step->env, &error);
        return;
    }
    step->call = sfi_write_spot(step->scenario, &step->writer, step->position.spot);
    sfi_write(&step->writer, step->call, "mp", sfsm_record_value(mp));
    step->position.spot = sfi_section_start(step->scenario, section);
}

static void return_from_call(Step *step) {
    if (!read_destination(step)) return;
    bool elsewhere = step->texts[0].length || step->texts[1].length;
    uint32_t section = elsewhere ? find_destination(step) : NOWHERE;
    if (!moved_by(step, sfi_leave_macros)) return;
    if (!step->position.depth)
        fail(step, "this [return] has no [call]");
    else if (moved_by(step, sfi_return))
        jump(step, section);
}

/* The macros that the command stands in still have to end. */
static void forget_calls(Step *step) {
    Position outer = step->position, *position = &step->position;
    if (sfi_leave_macros(step->scenario, &outer, NULL) != SFSM_OK) return;
    step->calls = sfi_write_record(&step->writer, NULL, NULL);
    for (uint32_t i = outer.depth + 1; i <= position->depth; i++)
        sfi_write(&step->writer, step->calls, NULL, sfi_call_at(position, i));
    position->depth = position->stored_depth = position->depth - outer.depth;
    position->calls = position->depth ? sfsm_record_value(step->calls) : sfsm_nil();
}

static void run_command(Step *step) {
    const Command *command = step->command;
    Position *position = &step->position;
    if (command->kind != COMMAND_TEXT && !evaluate_attributes(step)) return;
    switch (command->kind) {
    case COMMAND_TEXT: say(step, sfsm_text(command->text)); break;
    case COMMAND_EMBED:
        if (text_of(step, "exp", &step->texts[0])) say(step, step->texts[0]);
        break;
    case COMMAND_SPEAKER:
        if (!text_of(step, "speaker", &step->texts[0]) || !text_of(step, "face", &step->texts[1])) break;
        position->speaker = unless_empty(step->texts[0]);
        position->face = unless_empty(step->texts[1]);
        break;
    case COMMAND_LABEL: announce_label(step); break;
    case COMMAND_TAG: push_tag(step); break;
    case COMMAND_CHOICE: offer_choice(step); break;
    case COMMAND_MACRO: call_section(step, command->target, step->values); break;
    case COMMAND_END_MACRO: moved_by(step, sfi_return); break;
    case COMMAND_JUMP:
        if (read_destination(step)) jump(step, find_destination(step));
        break;
    case COMMAND_CALL:
        if (read_destination(step)) call_section(step, find_destination(step), NULL);
        break;
    case COMMAND_RETURN: return_from_call(step); break;
    case COMMAND_CLEAR_STACK: forget_calls(step); break;
    case COMMAND_IF:
        if (!run(step, sfi_attribute(command, "exp"), NULL))
            position->spot = sfi_spot_before(step->scenario, command->target);
        break;
    case COMMAND_SKIP: position->spot = sfi_spot_before(step->scenario, command->target); break;
    case COMMAND_END_FILE:
        if (position->depth)
            moved_by(step, sfi_return);
        else
            step->ended = true;
        break;
    default: break;
    }
}

/* Without memory for the next position the old one goes back, so that the command is tried again. */
static bool push_next(Step *step) {
    Env *env = step->env;
    sfsm_record *next = sfi_write_position(step->scenario, &step->writer, &step->position, step->call);
    sfsm_status status = step->writer.status;
    sfsm_item items[] = {
        {.state = step->command->target, .data = sfsm_record_value(step->data)},
        {.state = env->call.state, .data = status == SFSM_OK ? sfsm_record_value(next) : *env->call.data}};
    size_t skipped = status != SFSM_OK || !step->data;
    env->hooks->request(env, &(sfsm_request_desc){SFSM_PUSH, .sequence = items + skipped, .count = 2 - skipped});
    sfsm_release(sfsm_record_value(next));
    if (status == SFSM_OK) return true;
    sfsm_error error;
    sfi_error(&error, status, "%s", sfi_keep_failure(status));
    fail_with_place(env, &error);
    return false;
}

void sfi_play_scenario(const sfsm_call *call) {
    const Scenario *s = call->user;
    Env *env = (Env *)(uintptr_t)call;
    Step step = {*env->hooks, env->hooks, s, env, .writer = {env->allocator, SFSM_OK}};
    sfsm_error error;
    if (sfi_read_position(s, *env->call.data, &step.position, &error) != SFSM_OK) {
        error.status = SFSM_FAILED;
        env->hooks->fail(env, &error);
        return;
    }
    step.command = &s->commands.items[step.position.spot.next];
    step.position.spot = (Spot){step.command->line, step.position.spot.next + 1, false};
    step.mp = innermost_mp(&step.position);
    step.hooks.fail = fail_with_place;
    env->hooks = &step.hooks;

    const Attribute *condition = sfi_attribute(step.command, "cond");
    bool runs = !condition || run(&step, condition, NULL);
    if (runs) run_command(&step);
    /* The statements come last, so that a state that they push lands above the scenario. */
    if (!step.ended && push_next(&step) && runs && step.command->kind == COMMAND_EVAL)
        run(&step, sfi_attribute(step.command, "exp"), NULL);

    env->hooks = step.machine_hooks;
    sfsm_value owned[] = {sfsm_record_value(step.values),
                          sfsm_record_value(step.call),
                          sfsm_record_value(step.data),
                          sfsm_record_value(step.calls),
                          step.texts[0],
                          step.texts[1]};
    for (size_t i = 0; i < COUNT_OF(owned); i++) sfsm_release(owned[i]);
}

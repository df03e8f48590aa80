/* What each command does: to the position, and then to the variables. */
#include "../variables.h"
#include "step.h"

static sfsm_value unless_empty(sfsm_value text) { return text.length ? text : sfsm_nil(); }

/* ---- Moving ---- */

uint32_t sfi_step_destination(Step *step, sfsm_value storage, sfsm_value target) {
    sfsm_error error;
    uint32_t section = sfi_destination_from(step->scenario, step->position, storage.as.text, target.as.text, &error);
    if (section == NOWHERE) sfi_step_fail(step, "[%s]: %s", step->command->text, error.message);
    return section;
}

static uint32_t find_destination(Step *step) {
    uint32_t failures = step->env->failures;
    sfsm_value storage = sfi_step_attribute(step, "storage"), target = sfi_step_attribute(step, "target");
    bool ok = step->env->failures == failures && step->writer.status == SFSM_OK;
    return ok ? sfi_step_destination(step, storage, target) : NOWHERE;
}

static bool moved_by(Step *step, sfsm_status (*move)(const Scenario *, Position *, sfsm_error *)) {
    sfsm_error error;
    if (move(step->scenario, &step->position, &error) == SFSM_OK) return true;
    step->ended = true;
    return sfi_step_fail(step, "%s", error.message);
}

static void jump(Step *step, uint32_t section) {
    sfsm_error error;
    if (section != NOWHERE && sfi_jump_to_section(step->scenario, &step->position, section, &error) != SFSM_OK)
        sfi_step_fail(step, "[%s]: %s", step->command->text, error.message);
}

/* The words before the [else] or [endif] that it lands on belong to a branch that was not taken. */
static void skip_branch(Step *step) {
    step->position.spot = sfi_spot_before(step->scenario, step->command->target);
    step->position.said = step->scenario->lines.items[step->position.spot.line].source != NULL;
}

static void call_section(Step *step, uint32_t section, sfsm_record *mp) {
    if (section == NOWHERE) return;
    if (sfi_is_inner_label(step->scenario, section)) {
        const Section *label = &step->scenario->sections.items[section];
        sfi_step_fail(step, INNER_LABEL_MISTAKE, label->name, sfi_section_at(step->scenario, label->first)->name);
        return;
    }
    if (step->position.depth == SFSM_MAX_CALLS) {
        sfsm_error error;
        sfi_error(&error, SFSM_LIMIT, "past the limit of %d calls that have not returned", SFSM_MAX_CALLS);
        step->hooks.fail(step->env, &error);
        return;
    }
    step->call = sfi_write_spot(step->scenario, &step->writer, step->position.spot);
    sfi_write(&step->writer, step->call, "mp", sfsm_record_value(mp));
    step->position.spot = sfi_section_start(step->scenario, section);
}

static void use_macro(Step *step) {
    const Scenario *s = step->scenario;
    const Section *last = &s->sections.items[step->command->target];
    sfsm_value number = sfsm_nil();
    if (last->varies) number = sfsm_get(sfi_story_get(step->env->call.machine, STORY_MACROS), last->name);
    if (number.type == SFSM_NUMBER && number.as.number == 0)
        sfi_push_tag(step, step->command);
    else
        call_section(step, sfi_macro_definition(s, step->command->target, number), step->values);
}

/* One that is not there has been warned of, and is a tag like any other. */
static void call_plugin(Step *step) {
    char storage[FILE_NAME_SIZE];
    sfsm_value name = sfi_step_attribute(step, "name");
    sfi_plugin_file_name(name.length ? name.as.text : "", sfi_step_attribute(step, "storage").as.text, storage);
    uint32_t section = sfi_find_destination(step->scenario, 0, 0, storage, NULL, NULL);
    if (section != NOWHERE)
        call_section(step, section, step->values);
    else if (step->command->state)
        sfi_push_tag(step, step->command);
}

static void return_from_call(Step *step) {
    bool elsewhere = sfi_step_attribute(step, "storage").length || sfi_step_attribute(step, "target").length;
    uint32_t section = elsewhere ? find_destination(step) : NOWHERE;
    if (!moved_by(step, sfi_leave_macros)) return;
    if (!step->position.depth)
        sfi_step_fail(step, "this [return] has no [call]");
    else if (moved_by(step, sfi_return))
        jump(step, section);
}

/* Of the engines' other stacks there are none here. The macros that the command stands in still have to end. */
static void forget_calls(Step *step) {
    sfsm_value stack = sfi_step_attribute(step, "stack");
    Position outer = step->position, *position = &step->position;
    if ((stack.length && strcmp(stack.as.text, "call") != 0) ||
        sfi_leave_macros(step->scenario, &outer, NULL) != SFSM_OK)
        return;
    sfsm_record *calls = sfi_step_record(step);
    for (uint32_t i = outer.depth + 1; i <= position->depth; i++)
        sfi_write(&step->writer, calls, NULL, sfi_call_at(position, i));
    position->depth = position->stored_depth = position->depth - outer.depth;
    position->calls = position->depth ? sfsm_record_value(calls) : sfsm_nil();
}

static void sleep_game(Step *step) {
    uint32_t section = find_destination(step);
    if (section == NOWHERE) return;
    step->position.sleep = sfsm_nil();
    sfsm_record *holder = sfi_step_record(step);
    sfsm_value place = sfsm_record_value(sfi_write_position(step->scenario, &step->writer, &step->position, NULL));
    sfi_write(&step->writer, holder, NULL, place);
    sfsm_release(place);
    if (step->writer.status != SFSM_OK) return;
    step->position.sleep = place;
    jump(step, section);
}

static void awake_game(Step *step) {
    sfsm_error error;
    Position asleep;
    if (step->position.sleep.type == SFSM_NIL) return;
    if (sfi_read_position(step->scenario, step->position.sleep, &asleep, &error) == SFSM_OK)
        step->position = asleep;
    else
        sfi_step_fail(step, "[%s]: %s", step->command->text, error.message);
}

/* ---- Pushing ---- */

static void announce_label(Step *step) {
    if (!step->command->state) return;
    const Section *section = sfi_section_at(step->scenario, step->command->line);
    sfsm_record *data = sfi_step_record(step);
    sfi_write(&step->writer, data, "name", sfsm_text(section->name));
    sfi_write(&step->writer, data, "title",
              sfi_translate_phrase(step->language, PHRASE_TITLE, sfsm_text(section->title)));
    sfi_write(&step->writer, data, "file", sfsm_text(step->scenario->files.items[section->file].name));
    sfi_step_push(step, step->command->state, data);
}

static void set_speaker(Step *step, const char *attribute) {
    step->position.speaker = unless_empty(sfi_step_attribute(step, attribute));
    step->position.face = unless_empty(sfi_step_attribute(step, "face"));
}

static const Code *script_of(const Step *step) {
    return &step->scenario->codes.items[sfi_attribute(step->command, "body")->with.code];
}

/* Those that need nothing of their attributes. False for any other. */
static bool run_plain_command(Step *step) {
    const Command *command = step->command;
    switch (command->kind) {
    case COMMAND_NOTHING:
    case COMMAND_EVAL: break;
    case COMMAND_MISTAKE: sfi_step_fail(step, "%s", command->text); break;
    case COMMAND_TEXT:
    case COMMAND_EMBED:
    case COMMAND_CHARACTERS: sfi_say(step); break;
    case COMMAND_LABEL: announce_label(step); break;
    case COMMAND_DEFINE: step->position.spot = sfi_spot_before(step->scenario, command->target); break;
    case COMMAND_END_MACRO: moved_by(step, sfi_return); break;
    case COMMAND_AWAKE: awake_game(step); break;
    case COMMAND_FORGET_SLEEP: step->position.sleep = sfsm_nil(); break;
    case COMMAND_SKIP: skip_branch(step); break;
    case COMMAND_IF:
    case COMMAND_IGNORE:
        step->holds = sfsm_boolean(sfi_run_attribute(step, "exp", CODE_CONDITION, false, NULL));
        if (step->holds.as.boolean == (command->kind == COMMAND_IGNORE)) skip_branch(step);
        break;
    case COMMAND_END_FILE:
        if (step->position.depth)
            moved_by(step, sfi_return);
        else
            step->ended = true;
        break;
    default: return false;
    }
    return true;
}

void sfi_run_command(Step *step) {
    const Command *command = step->command;
    if (run_plain_command(step) || !sfi_evaluate_attributes(step, command)) return;
    switch (command->kind) {
    case COMMAND_SPEAKER: set_speaker(step, "speaker"); break;
    case COMMAND_NAME_SPEAKER: set_speaker(step, "name"); /* fall through */
    case COMMAND_NEW_CHARACTER:
        if (command->state) sfi_push_tag(step, command);
        break;
    case COMMAND_SCRIPT:
        if (command->state && !script_of(step)->program && !script_of(step)->refusal) sfi_push_tag(step, command);
        break;
    case COMMAND_TAG: sfi_push_tag(step, command); break;
    case COMMAND_CHOICE: sfi_offer_choice(step); break;
    case COMMAND_MACRO: use_macro(step); break;
    case COMMAND_JUMP: jump(step, find_destination(step)); break;
    case COMMAND_CALL: call_section(step, find_destination(step), NULL); break;
    case COMMAND_PLUGIN: call_plugin(step); break;
    case COMMAND_RETURN: return_from_call(step); break;
    case COMMAND_SLEEP: sleep_game(step); break;
    case COMMAND_CLEAR_STACK: forget_calls(step); break;
    default: break;
    }
}

/* ---- Variables ---- */

static sfsm_status count_visit(sfsm_machine *machine, sfsm_id visits) {
    return visits ? sfsm_set_var(machine, visits, sfsm_number(sfsm_var(machine, visits).as.number + 1)) : SFSM_OK;
}

static sfsm_status define_macro(const Step *step) {
    const Section *macro = sfi_section_at(step->scenario, step->command[1].line);
    if (!macro->varies) return SFSM_OK;
    return sfi_story_note(step->env->call.machine, STORY_MACROS, macro->name, sfsm_number(macro->definition));
}

static sfsm_status note_by_name(Step *step, const char *variable, sfsm_value value) {
    sfsm_value name = sfi_step_attribute(step, "name");
    if (!name.length) return step->writer.status;
    return sfi_story_note(step->env->call.machine, variable, name.as.text, value);
}

static sfsm_status clear_variables(Step *step) {
    sfsm_value name = sfi_step_attribute(step, "exp");
    if (name.length) sfi_run_passed(step, PASSED_NAME_TO_UNSET, name.as.text, NULL);
    return name.length || step->writer.status != SFSM_OK ? SFSM_OK : sfi_story_clear(step->env->call.machine, false);
}

void sfi_finish_command(Step *step) {
    sfsm_machine *machine = step->env->call.machine;
    sfsm_status status = SFSM_OK;
    switch (step->command->kind) {
    case COMMAND_EVAL: sfi_run_attribute(step, "exp", CODE_STATEMENTS, false, NULL); break;
    case COMMAND_SCRIPT: sfi_step_run(step, script_of(step), NULL); break;
    case COMMAND_LABEL:
        status = count_visit(machine, sfi_section_at(step->scenario, step->command->line)->visits);
        break;
    case COMMAND_DEFINE: status = define_macro(step); break;
    case COMMAND_ERASE_MACRO: status = note_by_name(step, STORY_MACROS, sfsm_number(0)); break;
    case COMMAND_NEW_CHARACTER:
        status = note_by_name(step, STORY_CAST, unless_empty(sfi_step_attribute(step, "jname")));
        break;
    case COMMAND_CLEAR_VARIABLES: status = clear_variables(step); break;
    case COMMAND_CLEAR_LASTING: status = sfi_story_clear(machine, true); break;
    default: break;
    }
    if (status != SFSM_OK) step->writer.status = status;
}

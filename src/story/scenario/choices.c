/* Offers a scenario's choices, and goes through a menu again when the story has been edited. */
#include "../variables.h"
#include "playing.h"
#include "step.h"

void sfi_hide_choice(Step *step) {
    const Command *command = step->command;
    if (sfi_role(command) == ROLE_LINK && command->target != NOWHERE)
        step->position.spot =
            (ScriptSpot){step->scenario->commands.items[command->target - 1].line, command->target, false};
}

/* The line under a label through which the step was reached. */
static uint32_t outermost_line(const Step *step) {
    Position outer = step->position;
    sfi_leave_macros(step->scenario, &outer, NULL);
    return outer.spot.line;
}

static void name_section(const Scenario *s, uint32_t index, sfsm_error *name) {
    const Section *section = &s->sections.items[index];
    sfi_error_append(name, "%.200s*%.200s", s->files.items[section->file].name, section->name);
}

/* A button has only a picture, so it is called after that, or after where it leads. */
static sfsm_value caption_of(Step *step) {
    static const char *const names[] = {"text", "hint", "graphic", "target", "storage"};
    size_t count = sfi_role(step->command) == ROLE_BUTTON ? COUNT_OF(names) : 1;
    for (size_t i = 0; i < count; i++) {
        sfsm_value text = sfi_step_attribute(step, names[i]);
        if (!text.length) continue;
        if (i < 2) return text;
        const char *slash = strrchr(text.as.text, '/'), *start = slash ? slash + 1 : text.as.text;
        start += *start == '*';
        const char *dot = strrchr(start, '.');
        sfsm_error stem;
        sfi_error(&stem, SFSM_OK, "%.*s", (int)(dot && dot > start ? (size_t)(dot - start) : strlen(start)), start);
        return sfi_step_text(step, sfsm_text(stem.message), names[i]);
    }
    return sfsm_nil();
}

/* A `once` choice is known by the labels that it stands under and leads to, so that its words can be edited. Only if
 * another has the same two do its words count. */
static void name_once(Step *step, uint32_t from, uint32_t to, sfsm_value caption, sfsm_error *key) {
    const Scenario *s = step->scenario;
    uint32_t alike = 0;
    for (uint32_t i = 0; i < s->links.count; i++)
        alike += s->links.items[i].from == from && s->links.items[i].to == to &&
                 strcmp(s->links.items[i].kind, "choice") == 0;
    sfi_no_error(key);
    name_section(s, from, key);
    sfi_error_append(key, ">");
    if (to != NOWHERE) name_section(s, to, key);
    if (alike == 1) return;
    uint32_t hash = caption.length ? sfi_hash(caption.as.text, caption.length) : 0;
    uint32_t end = step->command->target == NOWHERE ? 0 : step->command->target;
    for (uint32_t i = step->position.spot.next; i < end; i++) hash = sfi_mix_hashes(hash, s->commands.items[i].hash);
    /* A link in a macro has the same words in every use, until they are filled in. */
    if (!caption.length) hash = sfi_mix_hashes(hash, s->lines.items[outermost_line(step)].print.own);
    sfi_error_append(key, ":%08lx", (unsigned long)hash);
}

/* What the novel needs to show the choice and to take it: see novel/parts.c. `to` may be NOWHERE. */
static void offer_to_novel(Step *step, uint32_t to) {
    const Scenario *s = step->scenario;
    Writer *writer = &step->writer;
    uint32_t from = s->lines.items[outermost_line(step)].section;
    sfsm_value caption = caption_of(step), once = sfi_step_attribute(step, "once"),
               exp = sfi_step_attribute(step, "exp");
    sfsm_record *part = sfi_step_record(step);
    sfsm_error name;
    if (once.length && strcmp(once.as.text, "false") != 0) {
        name_once(step, from, to, caption, &name);
        if (sfsm_get(sfi_story_get(step->env->call.machine, STORY_CHOSEN), name.message).type != SFSM_NIL) {
            sfi_hide_choice(step);
            return;
        }
        sfi_write(writer, part, "once", sfsm_text(name.message));
    }
    sfi_no_error(&name);
    name_section(s, from, &name);
    sfi_write(writer, part, "from", sfsm_text(name.message));
    sfi_write(writer, part, "tag", sfsm_text(sfi_tag_of(step->command)->name));
    sfi_write(writer, part, "text", caption);
    sfi_write(writer, part, "attributes", sfsm_record_value(step->values));
    if (step->command->in_sentence) sfi_write(writer, part, "in_sentence", sfsm_boolean(true));
    if (exp.length && strstr(exp.as.text, "mp") && step->mp.type != SFSM_FIELDS)
        sfi_write(writer, part, "mp", step->mp);
    sfi_step_push(step, step->command->state, part);
}

/* It goes to "@*", as a tag that only draws. */
static void pass_on_system_button(Step *step) {
    Command button = *step->command;
    button.catch_all = true;
    button.state = step->scenario->any_tag_state;
    if (button.state) sfi_push_tag(step, &button);
}

void sfi_offer_choice(Step *step) {
    const Scenario *s = step->scenario;
    const Command *command = step->command;
    sfsm_value storage = sfi_step_attribute(step, "storage"), target = sfi_step_attribute(step, "target");
    if (sfi_role(command) == ROLE_BUTTON &&
        sfi_is_system_button(sfi_step_attribute(step, "role").as.text, sfi_step_attribute(step, "fix").as.text,
                             storage.as.text, target.as.text)) {
        pass_on_system_button(step);
        return;
    }
    /* As in the engines, a reader meets a missing label only by choosing it. */
    uint32_t to = command->for_novel ? sfi_destination_from(s, step->position, storage.as.text, target.as.text, NULL)
                                     : sfi_step_destination(step, storage, target);
    if (to == NOWHERE && !command->for_novel) return;
    /* The choice may be taken after the scenario has moved to another file, so `storage` always names its own. */
    if (to != NOWHERE)
        sfi_write(&step->writer, step->values, "storage", sfsm_text(s->files.items[s->sections.items[to].file].name));
    if (command->for_novel) {
        offer_to_novel(step, to);
        return;
    }
    sfi_write(&step->writer, step->values, "target", target.length ? target : sfsm_nil());
    sfi_write(&step->writer, step->values, "text",
              sfi_translate_phrase(step->language, PHRASE_CHOICE, sfsm_get(sfsm_record_value(step->values), "text")));
    sfi_push_tag(step, command);
}

/* ---- Rehearsing ---- */

typedef struct Rehearsal {
    uint32_t goal; /* the first command of the line, under a label, that the story waits on */
    Writer writer;
    sfsm_record *pushes;
    bool has_choices;
    bool strays; /* there is a jump or a call among the choices, which may have brought others */
    bool arrived, gave_up;
} Rehearsal;

/* The label that the first choice stood under; failing that, the first that runs on into the goal's. */
static uint32_t find_start(const Scenario *s, uint32_t goal, const char *from) {
    uint32_t start = goal;
    for (uint32_t at = goal + 1; at-- && s->sections.items[at].file == s->sections.items[goal].file;) {
        if (!s->sections.items[at].label) continue;
        if (at != goal && s->sections.items[at].stops) break;
        sfsm_error name = {SFSM_OK, ""};
        name_section(s, at, &name);
        if (from && strcmp(from, name.message) == 0) return at;
        start = at;
    }
    /* If that label is elsewhere, the story came from there by a way that cannot be told. */
    const char *star = from ? strchr(from, '*') : NULL;
    for (uint32_t file = 0; star && file < s->files.count; file++)
        if (strncmp(s->files.items[file].name, from, (size_t)(star - from)) == 0 &&
            sfi_directory_find(&s->files.items[file].labels, star + 1) != NOWHERE)
            return NOWHERE;
    return start;
}

static void start_again(Rehearsal *r) {
    sfsm_release(sfsm_record_value(r->pushes));
    r->pushes = sfi_write_record(&r->writer, NULL, NULL);
    r->has_choices = r->strays = false;
}

static void rehearse_command(Rehearsal *r, Step *step) {
    const Scenario *s = step->scenario;
    const Command *command = step->command;
    uint32_t index = step->position.spot.next;
    bool is_outermost = sfi_section_at(s, command->line)->label,
         is_branch = command->kind == COMMAND_IF || command->kind == COMMAND_IGNORE || command->kind == COMMAND_SKIP;
    bool is_transfer =
        command->kind == COMMAND_JUMP || command->kind == COMMAND_CALL || command->kind == COMMAND_RETURN;
    bool is_wanted = command->kind == COMMAND_TEXT || sfi_is_value(command) || command->for_novel || is_branch ||
                     command->kind == COMMAND_MACRO || command->kind == COMMAND_END_MACRO ||
                     command->kind == COMMAND_DEFINE;
    r->strays |= is_transfer && r->has_choices;
    r->gave_up = command->kind == COMMAND_END_FILE;
    /* The story got to the goal, so the branch that holds it was taken, whatever its condition says now. */
    if (!is_wanted || (is_branch && is_outermost && index < r->goal && r->goal < command->target)) {
        step->position.spot = (ScriptSpot){command->line, index + 1, false};
        step->position.said = false;
    } else if (sfi_take_command(step)) {
        if (sfi_role(command) != ROLE_STOP)
            sfi_run_command(step);
        else if (s->lines.items[outermost_line(step)].first >= r->goal)
            r->arrived = true;
        else
            start_again(r);
        if (sfi_role(command) == ROLE_CLEAR_ALL) start_again(r);
        r->has_choices |= command->kind == COMMAND_CHOICE;
    }
}

sfsm_record *sfi_rehearse_menu(const sfsm_call *call, const Scenario *s, sfsm_value position, const char *from) {
    Position place;
    if (sfi_read_position(s, position, &place, NULL) != SFSM_OK || sfi_leave_macros(s, &place, NULL) != SFSM_OK)
        return NULL;
    uint32_t start = find_start(s, s->lines.items[place.spot.line].section, from);
    if (start == NOWHERE) return NULL;
    Rehearsal r = {s->lines.items[place.spot.line].first, .writer = {sfi_allocator_of(call->machine), SFSM_OK}};
    start_again(&r);
    place.spot = sfi_section_start(s, start);
    place.said = false;
    sfsm_record *next = sfi_write_position(s, &r.writer, &place, NULL);
    Step step;
    while (!r.arrived && !r.gave_up && r.writer.status == SFSM_OK &&
           sfi_begin_step(&step, call, s, sfsm_record_value(next))) {
        uint32_t failures = step.env->failures;
        if (!sfi_say_translation(&step)) rehearse_command(&r, &step);
        for (uint32_t i = 0; i < step.pushes.count; i++) {
            sfi_write(&r.writer, r.pushes, NULL,
                      sfsm_text(sfsm_name(sfsm_chart_of(call->machine), SFSM_STATE, step.pushes.items[i].state)));
            sfi_write(&r.writer, r.pushes, NULL, step.pushes.items[i].data);
        }
        sfsm_record *last = next;
        next = sfi_write_position(s, &r.writer, &step.position, step.call);
        r.gave_up |= step.writer.status != SFSM_OK || step.env->failures != failures;
        sfi_end_step(&step);
        sfsm_release(sfsm_record_value(last));
    }
    sfsm_release(sfsm_record_value(next));
    if (r.writer.status != SFSM_OK) sfi_novel_fail(call, r.writer.status, sfi_keep_failure(r.writer.status));
    if (r.arrived && !r.strays && r.writer.status == SFSM_OK) return r.pushes;
    sfsm_release(sfsm_record_value(r.pushes));
    return NULL;
}

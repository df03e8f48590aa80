/* Makes the data of the states that text and tags push, in the reader's language. */
#include "step.h"

/* The id by which text is marked as read. Text in a macro is known by the command that used the macro, so that each use
 * is marked by itself. */
static void write_read_id(Step *step, sfsm_record *data, const Command *command) {
    const Scenario *s = step->scenario;
    Position outer = step->position;
    uint32_t hash = command->hash;
    while (!sfi_section_at(s, outer.spot.line)->label && sfi_return(s, &outer, NULL) == SFSM_OK && outer.spot.next) {
        hash = sfi_mix_hashes(hash, command->occurrence);
        command = &s->commands.items[outer.spot.next - 1];
        hash = sfi_mix_hashes(hash, command->hash);
    }
    const Section *section = sfi_section_at(s, outer.spot.line);
    sfsm_error id;
    sfi_error(&id, SFSM_OK, "%s*%.400s:%08lx-%lu", s->files.items[section->file].name, section->name,
              (unsigned long)hash, (unsigned long)command->occurrence);
    sfi_write(&step->writer, data, "id", sfsm_text(id.message));
}

/* Where some words stand in their line, by which the novel finds them again in another language. */
typedef struct WordPlace {
    uint32_t line, segment;
    bool first;            /* of its segment */
    const Command *marked; /* whose read mark stands for it */
} WordPlace;

static void write_place(Step *step, sfsm_record *data, WordPlace place) {
    char id[ID_SIZE];
    if (!step->scenario->lines.items[place.line].source) return;
    sfi_line_id(step->scenario, place.line, id);
    sfi_write(&step->writer, data, "line", sfsm_text(id));
    if (!step->scenario->has_novel) return;
    sfi_write(&step->writer, data, "index", sfsm_number(place.line));
    if (place.segment) sfi_write(&step->writer, data, "segment", sfsm_number(place.segment));
    if (!place.first) sfi_write(&step->writer, data, "continues", sfsm_boolean(true));
    if (step->language.stamp) sfi_write(&step->writer, data, "language", sfsm_number(step->language.stamp));
}

static bool starts_segment(const Scenario *s, const ScriptLine *line, uint32_t command) {
    if (command == line->first) return true;
    const Command *before = &s->commands.items[command - 1];
    return sfi_is_fixed(before) || (before->is_implied && before->kind == COMMAND_NOTHING);
}

static WordPlace place_of(const Scenario *s, const Command *command) {
    const ScriptLine *line = &s->lines.items[command->line];
    uint32_t index = (uint32_t)(command - s->commands.items);
    if (!line->source) return (WordPlace){command->line, .marked = command};
    return (WordPlace){command->line, sfi_segment_at(s, line, index), starts_segment(s, line, index), command};
}

/* Leaves in `step->command` the command whose value it is. */
static sfsm_value value_of(Step *step, const Command *command) {
    step->command = command;
    if (command->kind == COMMAND_CHARACTERS)
        return sfi_evaluate_attributes(step, command) ? sfi_step_attribute(step, "text") : sfsm_nil();
    sfsm_value value = sfsm_nil();
    sfi_run_attribute(step, "exp", CODE_VALUE, false, &value);
    sfsm_value text = sfi_step_text(step, value, "exp");
    sfsm_release(value);
    return text;
}

static void say(Step *step, const Command *command, WordPlace place) {
    Writer *writer = &step->writer;
    sfsm_value text = sfi_is_value(command) ? value_of(step, command) : sfsm_text(command->text);
    if (!text.length) return;
    sfsm_value character = step->position.speaker, speaker = sfi_speaker_name(step->env->call.machine, character);
    sfsm_record *data = sfi_step_record(step);
    sfi_write(writer, data, "text",
              command->is_phrase ? sfi_translate_phrase(step->language, PHRASE_WORDS, text) : text);
    sfi_write(writer, data, "speaker", speaker);
    if (!sfi_equal(speaker, character)) sfi_write(writer, data, "character", character);
    sfi_write(writer, data, "face", step->position.face);
    write_read_id(step, data, place.marked);
    write_place(step, data, place);
    if (step->scenario->has_novel && command->is_phrase) sfi_write(writer, data, "phrase", text);
    if (step->scenario->has_novel && sfi_is_value(command))
        sfi_write(writer, data, "value", sfsm_number(command->hash));
    sfi_step_push(step, step->scenario->text_state, data);
}

void sfi_say(Step *step) {
    if (step->scenario->text_state)
        say(step, step->command, place_of(step->scenario, step->command));
    else
        sfi_step_fail(step, "text needs a top-level state '@text'");
}

static void push_values(Step *step, const Command *command) {
    sfsm_record *data = step->values;
    if (command->catch_all) {
        data = sfi_step_record(step);
        sfi_write(&step->writer, data, "name", sfsm_text(command->text));
        sfi_write(&step->writer, data, "attributes", sfsm_record_value(step->values));
    }
    sfi_step_push(step, command->state, data);
}

void sfi_push_tag(Step *step, const Command *command) {
    if (!command->state) sfi_step_fail(step, "[%.200s] is no macro, and the chart has no state for it", command->text);
    if (command->for_novel && sfi_role(command) == ROLE_BREAK)
        write_place(step, step->values, place_of(step->scenario, command));
    if (command->for_novel && sfi_role(command) == ROLE_STOP) {
        if (command->ends_menu) sfi_write(&step->writer, step->values, "menu", sfsm_boolean(true));
        sfi_write(&step->writer, step->values, "edition", sfsm_number(step->scenario->edition));
    }
    push_values(step, command);
}

/* ---- Translations ---- */

static void say_style(Step *step, const Word *word, WordPlace place) {
    const Scenario *s = step->scenario;
    Command command = *sfi_word_command(word);
    if (!word->original) {
        command.state = s->styles[command.tag - 1];
        command.catch_all = !command.state;
        if (command.catch_all) command.state = s->any_tag_state;
    }
    if (!sfi_evaluate_attributes(step, &command)) return;
    if (s->has_novel && sfi_role(&command) == ROLE_BREAK && !command.catch_all) write_place(step, step->values, place);
    push_values(step, &command);
}

/* Read marks are the original's, so that what was read in one language can be skipped in another. */
static const Command *marked_command(const Scenario *s, const ScriptLine *line, uint32_t start) {
    for (uint32_t i = start; i < line->first + line->count && !sfi_is_fixed(&s->commands.items[i]); i++)
        if (s->commands.items[i].kind == COMMAND_TEXT) return &s->commands.items[i];
    const Command *first = &s->commands.items[line->first];
    while (first->kind != COMMAND_TEXT) first++;
    return first;
}

static void say_segment(Step *step, const Wording *wording, WordPlace place) {
    for (uint32_t i = 0; i < wording->words.count; i++) {
        const Word *word = &wording->words.items[i];
        if (word->segment != place.segment) continue;
        const Command *command = sfi_word_command(word);
        uint32_t pushed = step->pushes.count;
        if (word->original) step->command = command;
        if (word->original && sfi_attribute(command, "cond") &&
            !sfi_run_attribute(step, "cond", CODE_CONDITION, true, NULL))
            continue;
        if (command->kind == COMMAND_TAG)
            say_style(step, word, place);
        else
            say(step, command, place);
        place.first &= step->pushes.count == pushed || sfi_role(command) == ROLE_STYLE;
    }
}

/* Another language may well have words beside a link or a macro where the original has none. */
static bool is_open_gap(const Scenario *s, const ScriptLine *line, uint32_t at) {
    const Command *before = at > line->first ? &s->commands.items[at - 1] : NULL;
    const Command *after = at < line->first + line->count ? &s->commands.items[at] : NULL;
    return (before && (before->kind == COMMAND_MACRO || sfi_role(before) == ROLE_END_LINK)) ||
           (after && (after->kind == COMMAND_MACRO || sfi_role(after) == ROLE_LINK));
}

/* Gives the novel an empty text, which keeps the segment's place on the page in case the language changes. */
static void mark_place(Step *step, WordPlace place) {
    sfsm_record *data = sfi_step_record(step);
    sfi_write(&step->writer, data, "text", sfsm_text(""));
    write_place(step, data, place);
    sfi_step_push(step, step->scenario->text_state, data);
}

/* False if there is nothing to say there, and nothing of the original's to pass over. */
static bool say_line_from(Step *step, uint32_t at) {
    const Scenario *s = step->scenario;
    const ScriptLine *line = &s->lines.items[at];
    Position *position = &step->position;
    uint32_t start = position->spot.next, end = start;
    if (!line->source || (position->said && position->spot.line == at) || !starts_segment(s, line, start)) return false;
    while (end < line->first + line->count && !sfi_is_fixed(&s->commands.items[end]) &&
           !s->commands.items[end].is_implied)
        end++;
    /* A macro's first line starts with a command that the compiler added. */
    if (end == line->first && s->commands.items[end].is_implied && s->commands.items[end].kind == COMMAND_NOTHING)
        return false;
    Wording wording = {.allocator = step->writer.allocator};
    if (step->language.texts && !sfi_word_line(s, at, step->language, &wording, NULL))
        step->writer.status = SFSM_NO_MEMORY;
    bool is_translated = wording.scratch != NULL;
    ScriptSpot spot = position->spot;
    WordPlace place = {at, sfi_segment_at(s, line, start), true, is_translated ? marked_command(s, line, start) : NULL};
    position->spot = (ScriptSpot){at, end, false};
    if (is_translated) say_segment(step, &wording, place);
    sfi_wording_free(&wording);
    if (s->novel_shows_text && !step->pushes.count && (end == start ? is_open_gap(s, line, start) : is_translated))
        mark_place(step, place);
    if (step->writer.status == SFSM_OK && !step->pushes.count && (!is_translated || end == start)) {
        position->spot = spot;
        step->command = &s->commands.items[start];
        return false;
    }
    position->said = true;
    return true;
}

bool sfi_say_translation(Step *step) {
    if (!step->language.texts && !step->scenario->novel_shows_text) return false;
    /* A translation may have words after the last tag of the line that has just ended. */
    ScriptSpot spot = step->position.spot;
    uint32_t line = step->command->line;
    return (spot.line != line && !spot.moved && say_line_from(step, spot.line)) || say_line_from(step, line);
}

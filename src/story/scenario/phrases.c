/* What there is to translate in a scenario, and the ids that a translation knows it by. */
#include "../../base/number_text.h"
#include "../variables.h"
#include "compiler.h"
#include "translation.h"

static const char *const kind_names[] = {"choice", "speaker", "title", "words"};

static void write_id(const char *stem, size_t length, uint32_t hash, char id[ID_SIZE]) {
    for (size_t i = 0; i < length; i++) *id++ = (char)(stem[i] == '/' || stem[i] == '.' ? '_' : stem[i]);
    *id++ = '-';
    for (int shift = 28; shift >= 0; shift -= 4) *id++ = "0123456789abcdef"[hash >> shift & 15];
    *id = '\0';
}

void sfi_line_id(const Scenario *s, uint32_t line, char id[ID_SIZE]) {
    const char *name = s->files.items[sfi_section_at(s, line)->file].name, *dot = strrchr(name, '.');
    size_t length = dot ? (size_t)(dot - name) : strlen(name);
    write_id(name, length < FILE_NAME_SIZE ? length : FILE_NAME_SIZE - 1, s->lines.items[line].id, id);
}

static bool has_id(const Scenario *s, uint32_t line, const char *id) {
    char own[ID_SIZE];
    if (!s->lines.items[line].source) return false;
    sfi_line_id(s, line, own);
    return strcmp(own, id) == 0;
}

uint32_t sfi_line_with_id(const Scenario *s, const char *id, uint32_t hint) {
    if (hint < s->lines.count && has_id(s, hint, id)) return hint;
    for (uint32_t line = 0; line < s->lines.count; line++)
        if (has_id(s, line, id)) return line;
    return NOWHERE;
}

static void phrase_id(PhraseKind kind, const char *text, char id[ID_SIZE]) {
    write_id(kind_names[kind], strlen(kind_names[kind]), sfi_mix_text(0, text), id);
}

sfsm_value sfi_translate_phrase(Language language, PhraseKind kind, sfsm_value phrase) {
    char id[ID_SIZE];
    if (!language.texts || phrase.type != SFSM_TEXT) return phrase;
    phrase_id(kind, phrase.as.text, id);
    sfsm_value translation = sfi_record_get(language.texts, sfsm_text(id));
    return translation.type == SFSM_TEXT ? translation : phrase;
}

sfsm_value sfi_speaker_name(const sfsm_machine *machine, sfsm_value speaker) {
    if (speaker.type != SFSM_TEXT) return speaker;
    sfsm_value name = sfsm_index(sfi_story_get(machine, STORY_CAST), speaker);
    return sfi_translate_phrase(sfi_language_of(machine), PHRASE_SPEAKER, name.type == SFSM_TEXT ? name : speaker);
}

/* ---- Gathering ---- */

typedef struct Gatherer {
    Visitor visitor;
    Arena scratch;
    Names ids; /* of the phrases so far */
} Gatherer;

static void add_phrase(Gatherer *g, PhraseKind kind, const char *text, uint32_t line) {
    Scenario *s = g->visitor.scenario;
    char id[ID_SIZE];
    if (!text || !text[strspn(text, " 0123456789.-")]) return;
    phrase_id(kind, text, id);
    sfsm_id number = sfi_names_add(&g->ids, &g->scratch, id);
    if (sfi_allocated(s, number != SFSM_NONE) && number > s->phrases.count)
        ADD(s, s->phrases, ((Phrase){text, line, kind}));
}

/* The name in an [emb exp=mp.NAME], or NULL. */
static const char *shown_parameter(const Command *command) {
    const Attribute *exp = command->kind == COMMAND_EMBED ? sfi_attribute(command, "exp") : NULL;
    if (!exp || strncmp(exp->text, "mp.", 3) != 0) return NULL;
    for (const char *c = exp->text + 3; *c; c++)
        if (sfi_digit_value(*c) >= 36 && *c != '_') return NULL;
    return exp->text + 3;
}

static bool has_phrase(const Command *command) {
    return command->kind == COMMAND_SPEAKER || command->kind == COMMAND_NAME_SPEAKER ||
           command->kind == COMMAND_LABEL || command->kind == COMMAND_NEW_CHARACTER ||
           command->kind == COMMAND_CHOICE || command->is_phrase || sfi_role(command) == ROLE_DIALOG ||
           sfi_role(command) == ROLE_FIELD;
}

static const char *gather_attribute(Gatherer *g, const Visit *visit, const char *name, PhraseKind kind) {
    bool computed = false;
    const char *text = sfi_known_text(visit, name, &computed);
    if (text) add_phrase(g, kind, text, sfi_outermost(visit)->line);
    return text;
}

static void gather_character(Gatherer *g, const Visit *visit) {
    Scenario *s = g->visitor.scenario;
    bool computed = false;
    const char *name = sfi_known_text(visit, "name", &computed),
               *shown = gather_attribute(g, visit, "jname", PHRASE_SPEAKER);
    if (name && shown && *shown && strcmp(name, shown) != 0)
        sfi_allocated(s, sfi_names_add(&s->characters, &s->arena, name) != SFSM_NONE);
}

static void visit_phrases(Visitor *visitor, const Visit *visit) {
    Gatherer *g = (Gatherer *)visitor;
    const Scenario *s = visitor->scenario;
    const Command *command = &visit->command;
    switch (command->kind) {
    case COMMAND_SPEAKER: gather_attribute(g, visit, "speaker", PHRASE_SPEAKER); break;
    case COMMAND_NAME_SPEAKER: gather_attribute(g, visit, "name", PHRASE_SPEAKER); break;
    case COMMAND_NEW_CHARACTER: gather_character(g, visit); break;
    case COMMAND_LABEL: add_phrase(g, PHRASE_TITLE, sfi_section_at(s, command->line)->title, command->line); break;
    case COMMAND_CHARACTERS: gather_attribute(g, visit, "text", PHRASE_WORDS); break;
    case COMMAND_EMBED:
        if (visit->outer) gather_attribute(g, visit->outer, shown_parameter(command), PHRASE_WORDS);
        break;
    case COMMAND_CHOICE:
        if (!gather_attribute(g, visit, "text", PHRASE_CHOICE)) gather_attribute(g, visit, "hint", PHRASE_CHOICE);
        break;
    default:
        gather_attribute(g, visit, sfi_role(command) == ROLE_DIALOG ? "text" : "prompt", PHRASE_WORDS);
        gather_attribute(g, visit, "label_ok", PHRASE_CHOICE);
        gather_attribute(g, visit, "label_cancel", PHRASE_CHOICE);
        break;
    }
}

void sfi_gather_phrases(Scenario *s) {
    for (Command *c = s->commands.items; c < s->commands.items + s->commands.count; c++) {
        c->is_phrase = c->kind == COMMAND_CHARACTERS || shown_parameter(c);
        if (c > s->commands.items && c[-1].line == c->line) c->segment = c[-1].segment + sfi_is_fixed(c - 1);
    }
    Gatherer g = {{s, has_phrase, .visit = visit_phrases}, .scratch.allocator = s->arena.allocator};
    sfi_visit_commands(&g.visitor);
    FREE_ARRAY(sfi_scenario_allocator(s), g.visitor.macros);
    sfi_names_free(&g.ids, sfi_scenario_allocator(s));
    sfi_arena_free(&g.scratch);
}

/* ---- Listing ---- */

static sfsm_record *list_item(const Scenario *s, Writer *writer, sfsm_record *list, uint32_t line, const char *id,
                              const char *kind, sfsm_value source) {
    sfsm_record *item = sfi_write_record(writer, list, NULL);
    sfi_write(writer, item, "id", sfsm_text(id));
    sfi_write(writer, item, "kind", sfsm_text(kind));
    sfi_write(writer, item, "source", source);
    sfi_write(writer, item, "file", sfsm_text(s->files.items[sfi_section_at(s, line)->file].name));
    sfi_write(writer, item, "path", sfsm_text(s->files.items[sfi_section_at(s, line)->file].path));
    sfi_write(writer, item, "line", sfsm_number(s->lines.items[line].number));
    return item;
}

/* The line as it was written, for the caller to release. */
static sfsm_value whole_source(const Scenario *s, Writer *writer, const ScriptLine *line) {
    const char *start = line->omits_text ? s->commands.items[line->first].text : "";
    size_t start_length = strlen(start), rest_length = strlen(line->source);
    char *text = sfi_text_new(writer->allocator, start_length + rest_length);
    if (!text) {
        writer->status = SFSM_NO_MEMORY;
        return sfsm_nil();
    }
    memcpy(text, start, start_length + 1);
    memcpy(text + start_length, line->source, rest_length + 1);
    return sfi_headed_text(text);
}

static void list_line(const Scenario *s, Language language, Writer *writer, sfsm_record *list, uint32_t line,
                      const char *speaker) {
    char id[ID_SIZE];
    sfsm_error problem;
    Wording wording = {.allocator = writer->allocator};
    sfi_line_id(s, line, id);
    sfsm_value source = whole_source(s, writer, &s->lines.items[line]);
    sfsm_record *item = list_item(s, writer, list, line, id, "line", source);
    sfsm_release(source);
    if (speaker && *speaker) sfi_write(writer, item, "speaker", sfsm_text(speaker));
    if (!sfi_word_line(s, line, language, &wording, &problem)) writer->status = SFSM_NO_MEMORY;
    sfi_wording_free(&wording);
    if (!*problem.message) return;
    sfi_write(writer, item, "problem", sfsm_text(problem.message));
    sfi_write(writer, item, "usable", sfsm_boolean(problem.status == SFSM_OK));
}

void sfi_list_lines(const Scenario *s, Language language, Writer *writer, sfsm_record *list) {
    const char *speaker = NULL;
    char id[ID_SIZE];
    /* Phrases were gathered in the order of their lines. */
    const Phrase *phrase = s->phrases.items, *end = phrase ? phrase + s->phrases.count : NULL;
    for (uint32_t line = 0; line < s->lines.count && writer->status == SFSM_OK; line++) {
        const Command *first = &s->commands.items[s->lines.items[line].first];
        const Section *section = sfi_section_at(s, line);
        if (first->kind == COMMAND_SPEAKER) speaker = first->attributes[0].text;
        if (first->kind == COMMAND_END_FILE) speaker = NULL;
        if (s->lines.items[line].source && (section->label || section->used))
            list_line(s, language, writer, list, line, speaker);
        for (; phrase != end && phrase->line == line; phrase++) {
            if (phrase->kind == PHRASE_SPEAKER && sfi_names_id(&s->characters, phrase->text)) continue;
            phrase_id(phrase->kind, phrase->text, id);
            list_item(s, writer, list, line, id, kind_names[phrase->kind], sfsm_text(phrase->text));
        }
    }
}

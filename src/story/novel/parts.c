/* Lays out the page's text and choices from its parts, which say where in the scenario each came from. So the same page
 * can be laid out again in another language, or with an edited menu. A part is one of:
 *
 *   text    { text =, line =, index =, segment =, continues =, language =, phrase =, value = }: see scenario/saying.c
 *   choice  { tag =, text =, attributes =, from =, once =, in_sentence =, mp =, resumes = }: see scenario/choices.c
 *   the end of a link's words  { tag = "endlink", in_sentence = } */
#include "../../base/number_text.h"
#include "../scenario/translation.h"
#include "novel.h"

/* A page of so many texts in a row becomes one, so that adding to it stays quick. */
enum { MOST_TEXT_PARTS = 128 };

static bool is_text_part(sfsm_value part) { return sfsm_get(part, "tag").type == SFSM_NIL; }

bool sfi_is_choice_part(sfsm_value part) { return !is_text_part(part) && !sfi_field_is(part, "tag", "endlink"); }

bool sfi_outlasts_text(sfsm_value part) { return sfi_is_choice_part(part) && !sfi_field_is(part, "tag", "link"); }

static uint32_t number_field(sfsm_value part, const char *name) {
    sfsm_value value = sfsm_get(part, name);
    return value.type == SFSM_NUMBER && value.as.number >= 0 && value.as.number <= UINT32_MAX
               ? (uint32_t)value.as.number
               : 0;
}

static uint32_t hash_page(const sfsm_machine *machine) {
    sfsm_value text = sfi_story_get(machine, PAGE_TEXT), choices = sfi_story_get(machine, PAGE_CHOICES);
    return sfi_mix_hashes(sfi_hash(text.as.text, text.length), sfi_hash(choices.as.text, choices.length));
}

/* A host may set the page's variables itself, and a save of version 0.1 has only those. */
static bool has_parts(const sfsm_machine *machine) {
    return sfi_story_get(machine, PAGE_LAID_OUT).as.number == hash_page(machine);
}

sfsm_value sfi_choice_part(const sfsm_machine *machine, size_t number) {
    sfsm_value parts = sfi_story_get(machine, PAGE_PARTS), part;
    for (size_t i = 1; number && (part = sfi_item_at(parts, i)).type != SFSM_NIL; i++)
        if (sfi_is_choice_part(part) && !--number) return has_parts(machine) ? part : sfsm_nil();
    return sfsm_nil();
}

/* ---- Making the list ---- */

static void write_choice_line(const sfsm_machine *machine, size_t number, size_t line, Writer *writer, sfsm_record *to,
                              const char *key) {
    size_t length = 0;
    const char *text = sfi_choice_line(machine, number, line, &length);
    sfi_write_bytes(writer, to, key, text, length);
}

static void make_parts_from_page(const sfsm_machine *machine, Writer *writer, sfsm_record *parts) {
    sfsm_value text = sfi_story_get(machine, PAGE_TEXT);
    if (text.length) sfi_write(writer, sfi_write_record(writer, parts, NULL), "text", text);
    for (size_t number = 1, count = sfi_choice_count(machine); number <= count && writer->status == SFSM_OK; number++) {
        sfsm_record *part = sfi_write_record(writer, parts, NULL),
                    *attributes = sfi_write_record(writer, part, "attributes");
        bool is_open = number == count && sfi_story_get(machine, PAGE_LINKING).as.boolean;
        sfi_write(writer, part, "tag", sfsm_text(is_open ? "link" : "glink"));
        write_choice_line(machine, number, CHOICE_TEXT, writer, part, "text");
        write_choice_line(machine, number, CHOICE_FILE, writer, attributes, "storage");
        write_choice_line(machine, number, CHOICE_LABEL, writer, attributes, "target");
    }
}

sfsm_record *sfi_copy_parts(sfsm_machine *machine, Writer *writer, bool (*keeps)(sfsm_value part)) {
    sfsm_value old = sfi_story_get(machine, PAGE_PARTS), part;
    sfsm_record *made = NULL, *parts = sfi_write_record(writer, NULL, NULL);
    bool is_long = sfi_item_at(old, MOST_TEXT_PARTS).type != SFSM_NIL && !sfi_story_get(machine, PAGE_CHOICES).length;
    if (is_long || !has_parts(machine)) {
        made = sfi_write_record(writer, NULL, NULL);
        make_parts_from_page(machine, writer, made);
        old = sfsm_record_value(made);
    }
    for (size_t i = 1; (part = sfi_item_at(old, i)).type != SFSM_NIL; i++)
        if (!keeps || keeps(part)) sfi_write(writer, parts, NULL, part);
    sfsm_release(sfsm_record_value(made));
    return parts;
}

/* The last part that is not text, if it is a link whose words have not ended; else nil. */
static sfsm_value open_link(const sfsm_record *parts) {
    for (uint32_t i = parts->list.count; i--;)
        if (!is_text_part(parts->list.items[i]))
            return sfi_field_is(parts->list.items[i], "tag", "link") ? parts->list.items[i] : sfsm_nil();
    return sfsm_nil();
}

/* The last part that is not an empty text, or nil. */
static sfsm_value last_shown(const sfsm_record *parts) {
    for (uint32_t i = parts->list.count; i--;)
        if (!is_text_part(parts->list.items[i]) || sfi_text_field(parts->list.items[i], "text").length)
            return parts->list.items[i];
    return sfsm_nil();
}

static void add_text_part(Writer *writer, sfsm_record *parts, sfsm_value data, sfsm_value text) {
    static const char *const fields[] = {"line", "index", "segment", "continues", "language", "phrase", "value"};
    char digits[NUMBER_TEXT_SIZE];
    if (text.type == SFSM_NUMBER) text = sfsm_bytes(digits, sfi_format_number(text.as.number, LUA_DIGITS, digits));
    sfsm_record *part = sfi_write_record(writer, parts, NULL);
    sfi_write(writer, part, "text", text);
    for (size_t i = 0; i < COUNT_OF(fields); i++) sfi_write(writer, part, fields[i], sfsm_get(data, fields[i]));
}

/* A host that pushes the state itself gives only the tag's attributes. */
static void add_choice_part(Writer *writer, sfsm_record *parts, const char *tag, sfsm_value data) {
    sfsm_value copy = sfsm_nil();
    if (writer->status == SFSM_OK) writer->status = sfi_open_copy(writer->allocator, data, &copy);
    if (sfsm_get(copy, "attributes").type != SFSM_NIL) {
        sfi_write(writer, parts, NULL, copy);
    } else {
        sfsm_record *part = sfi_write_record(writer, parts, NULL);
        sfi_write(writer, part, "tag", sfsm_text(tag));
        sfi_write(writer, part, "text", sfsm_get(copy, "text"));
        sfi_write(writer, part, "attributes", copy);
    }
    sfsm_release(copy);
}

void sfi_add_part(Writer *writer, sfsm_record *parts, const char *state, sfsm_value data) {
    if (writer->status != SFSM_OK) return;
    if (strcmp(state, "@text") == 0) {
        add_text_part(writer, parts, data, sfsm_get(data, "text"));
    } else if (strcmp(state, "@r") == 0) {
        /* Breaks between the choices of a list would only pile up under the text. */
        sfsm_value last = last_shown(parts);
        if (is_text_part(last) || sfi_truthy(sfsm_get(last, "in_sentence")))
            add_text_part(writer, parts, data, sfsm_text("\n"));
    } else if (strcmp(state, "@endlink") == 0) {
        sfsm_value link = open_link(parts);
        sfsm_record *part = link.type != SFSM_NIL ? sfi_write_record(writer, parts, NULL) : NULL;
        if (part) sfi_write(writer, part, "tag", sfsm_text("endlink"));
        if (part) sfi_write(writer, part, "in_sentence", sfsm_get(link, "in_sentence"));
    } else {
        add_choice_part(writer, parts, state + 1, data);
    }
}

/* ---- Laying out ---- */

typedef struct Layout {
    const sfsm_machine *machine;
    const sfsm_allocator *allocator;
    Language language;
    const sfsm_record *parts;
    Buffer text, choices;
    size_t choice_count;
    bool linking, in_sentence;
    bool ok;
} Layout;

static void put_text(Layout *l, sfsm_value text) {
    if (text.type != SFSM_TEXT) return;
    if (l->linking) l->ok &= sfi_add_decoded(l->allocator, &l->choices, text);
    if (!l->linking || l->in_sentence) l->ok &= sfi_buffer_add(l->allocator, &l->text, text.as.text, text.length);
}

static sfsm_value words_of(const Layout *l, sfsm_value part) {
    sfsm_value phrase = sfsm_get(part, "phrase");
    return phrase.type == SFSM_TEXT ? sfi_translate_phrase(l->language, PHRASE_WORDS, phrase) : sfsm_get(part, "text");
}

static void put_choice(Layout *l, sfsm_value part) {
    l->linking = sfi_field_is(part, "tag", "link");
    l->in_sentence = sfi_truthy(sfsm_get(part, "in_sentence"));
    if (!sfi_is_choice_part(part)) return;
    sfsm_value attributes = sfsm_get(part, "attributes");
    const char *lines[] = {[CHOICE_FILE] = sfi_text_field(attributes, "storage").as.text,
                           [CHOICE_LABEL] = sfi_text_field(attributes, "target").as.text,
                           [CHOICE_TEXT] = ""};
    for (size_t i = 0; i < CHOICE_LINES; i++)
        l->ok = l->ok && sfi_buffer_add(l->allocator, &l->choices, "\n", 1) &&
                sfi_buffer_add(l->allocator, &l->choices, lines[i], strcspn(lines[i], "\n"));
    l->ok &= sfi_add_decoded(l->allocator, &l->choices,
                             sfi_translate_phrase(l->language, PHRASE_CHOICE, sfi_text_field(part, "text")));
    l->choice_count++;
}

/* The part before `end` that has what this [emb] showed, or nil if the story has not come to it yet. */
static sfsm_value find_value(const Layout *l, uint32_t end, sfsm_value line, uint32_t hash) {
    while (end--) {
        sfsm_value part = l->parts->list.items[end];
        if (number_field(part, "value") == hash && sfi_equal(sfsm_get(part, "line"), line)) return part;
    }
    return sfsm_nil();
}

/* Puts the segment that the parts from `first` to `end` came from. False if its line is no longer in the story. */
static bool put_segment(Layout *l, uint32_t first, uint32_t end) {
    sfsm_value part = l->parts->list.items[first], id = sfi_text_field(part, "line");
    const Scenario *s = NULL;
    uint32_t line = NOWHERE;
    for (uint32_t i = 0; line == NOWHERE && (s = sfi_scenario_at(l->machine, i)) != NULL; i++)
        line = sfi_line_with_id(s, id.as.text, number_field(part, "index"));
    if (line == NOWHERE) return false;
    Wording wording = {.allocator = l->allocator};
    l->ok &= sfi_word_line(s, line, l->language, &wording, NULL);
    for (uint32_t i = 0; i < wording.words.count; i++) {
        const Word *word = &wording.words.items[i];
        const Command *command = sfi_word_command(word);
        if (word->segment != number_field(part, "segment")) continue;
        if (command->kind == COMMAND_TEXT) put_text(l, sfsm_text(command->text));
        if (sfi_role(command) == ROLE_BREAK && !sfi_attribute(command, "cond")) put_text(l, sfsm_text("\n"));
        if (sfi_is_value(command)) put_text(l, words_of(l, find_value(l, end, id, command->hash)));
    }
    sfi_wording_free(&wording);
    return true;
}

/* Puts the texts that came from one segment of a line, and returns the index after them. */
static uint32_t put_texts(Layout *l, uint32_t first) {
    const sfsm_value *parts = l->parts->list.items;
    sfsm_value line = sfsm_get(parts[first], "line");
    bool is_current = number_field(parts[first], "language") == l->language.stamp;
    uint32_t end = first + 1;
    for (; end < l->parts->list.count && sfi_truthy(sfsm_get(parts[end], "continues")) &&
           sfi_equal(sfsm_get(parts[end], "line"), line) &&
           number_field(parts[end], "segment") == number_field(parts[first], "segment");
         end++)
        is_current &= number_field(parts[end], "language") == l->language.stamp;
    if (is_current || line.type != SFSM_TEXT || !put_segment(l, first, end))
        for (uint32_t i = first; i < end; i++) put_text(l, words_of(l, parts[i]));
    return end;
}

static sfsm_status store_layout(sfsm_machine *machine, const Layout *l, sfsm_record *parts) {
    const sfsm_field fields[] = {{PAGE_TEXT, sfsm_bytes(l->text.count ? l->text.items : "", l->text.count)},
                                 {PAGE_CHOICES, sfsm_bytes(l->choices.count ? l->choices.items : "", l->choices.count)},
                                 {PAGE_PARTS, parts->list.count ? sfsm_record_value(parts) : sfsm_nil()},
                                 {PAGE_LINKING, sfsm_boolean(l->linking)},
                                 {PAGE_LANGUAGE, sfsm_number(l->language.stamp)}};
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        sfsm_status status = sfi_story_set(machine, fields[i].name, fields[i].value);
        if (status != SFSM_OK) return status;
    }
    return sfi_story_set(machine, PAGE_LAID_OUT, sfsm_number(hash_page(machine)));
}

sfsm_status sfi_lay_out_page(sfsm_machine *machine, const Writer *writer, sfsm_record *parts, sfsm_error *error) {
    Layout l = {machine, writer->allocator, sfi_language_of(machine), parts, .ok = writer->status == SFSM_OK};
    for (uint32_t i = 0; l.ok && i < parts->list.count;) {
        if (is_text_part(parts->list.items[i]))
            i = put_texts(&l, i);
        else
            put_choice(&l, parts->list.items[i++]);
    }
    sfsm_status status;
    if (!l.ok)
        status = writer->status != SFSM_OK ? writer->status : SFSM_NO_MEMORY;
    else if (l.choices.count > SFSM_MAX_PAGE)
        status = sfi_error(error, SFSM_LIMIT, "past the limit of %d bytes of choices on one page", SFSM_MAX_PAGE);
    else if (l.choice_count > SFSM_MAX_CHOICES)
        status = sfi_error(error, SFSM_LIMIT, "past the limit of %d choices on one page", SFSM_MAX_CHOICES);
    else
        status = store_layout(machine, &l, parts);
    FREE_ARRAY(l.allocator, l.text);
    FREE_ARRAY(l.allocator, l.choices);
    sfsm_release(sfsm_record_value(parts));
    return status;
}

sfsm_status sfi_follow_language(sfsm_machine *machine) {
    if (sfi_story_get(machine, PAGE_LANGUAGE).as.number == sfi_language_of(machine).stamp) return SFSM_OK;
    double length = sfi_story_get(machine, PAGE_TEXT).length, shown = sfi_story_get(machine, PAGE_SHOWN).as.number;
    Writer writer = {sfi_allocator_of(machine), SFSM_OK};
    sfsm_record *parts = sfi_copy_parts(machine, &writer, NULL);
    sfsm_status status = sfi_lay_out_page(machine, &writer, parts, NULL);
    if (status != SFSM_OK) return status;
    /* The typewriter keeps its share of the page. */
    sfsm_value text = sfi_story_get(machine, PAGE_TEXT), character = sfi_story_get(machine, PAGE_CHARACTER);
    size_t end = shown < length ? 0 : text.length;
    while ((double)end * length < shown * text.length && end < text.length)
        end = sfi_character_end(text.as.text, text.length, end);
    sfi_story_set(machine, PAGE_SHOWN, sfsm_number((double)end));
    return character.length ? sfi_story_set(machine, PAGE_SPEAKER, sfi_speaker_name(machine, character)) : SFSM_OK;
}

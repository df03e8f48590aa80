/* Reads and writes the data that stands for a place in a scenario. */
#include "position.h"

/* ---- A fingerprint as text: seven words and the sketch, in hexadecimal ---- */

enum { WORD_DIGITS = 8, WORDS = 7, FINGERPRINT_DIGITS = WORDS * WORD_DIGITS + 2 * sizeof(Sketch) };

static char *write_hex(char *text, uint32_t value, int digits) {
    while (digits--) *text++ = "0123456789abcdef"[value >> 4 * digits & 15];
    return text;
}

/* The text has been checked to hold only digits and small letters. */
static uint32_t read_hex(const char **text, int digits) {
    uint32_t value = 0;
    for (int i = 0; i < digits; i++) {
        uint32_t c = (unsigned char)(*text)[i];
        value = value << 4 | (c <= '9' ? c - '0' : c - 'a' + 10);
    }
    *text += digits;
    return value;
}

static void write_fingerprint(const Scenario *s, uint32_t line, char text[FINGERPRINT_DIGITS + 1]) {
    const Fingerprint *print = &s->lines.items[line].print;
    uint32_t words[WORDS] = {print->own,     print->before, print->after,   print->twin,
                             print->earlier, print->later,  print->adjacent};
    Sketch sketch = sfi_sketch(s, line);
    for (size_t i = 0; i < WORDS; i++) text = write_hex(text, words[i], WORD_DIGITS);
    for (size_t i = 0; i < sizeof sketch; i++) text = write_hex(text, sketch.samples[i], 2);
    *text = '\0';
}

static bool read_fingerprint(sfsm_value value, Fingerprint *print) {
    if (value.type != SFSM_TEXT || value.length != FINGERPRINT_DIGITS) return false;
    const char *text = value.as.text;
    if (strspn(text, "0123456789abcdef") != FINGERPRINT_DIGITS) return false;
    uint32_t *words[WORDS] = {&print->own,     &print->before, &print->after,   &print->twin,
                              &print->earlier, &print->later,  &print->adjacent};
    for (size_t i = 0; i < WORDS; i++) *words[i] = read_hex(&text, WORD_DIGITS);
    return true;
}

/* Of a fingerprint that has been read. It is needed only to search for a line that has been edited. */
static Sketch read_sketch(sfsm_value fingerprint) {
    const char *text = fingerprint.as.text + (size_t)WORDS * WORD_DIGITS;
    Sketch sketch;
    for (size_t i = 0; i < sizeof sketch; i++) sketch.samples[i] = (uint8_t)read_hex(&text, 2);
    return sketch;
}

/* ---- Reading ---- */

static sfsm_status damaged(sfsm_error *error, const char *field) {
    return sfi_error(error, SFSM_INVALID, "the scenario's position has a bad '%s'", field);
}

/* Nil leaves `*text` alone. */
static sfsm_status read_text(sfsm_value data, const char *field, const char **text, sfsm_error *error) {
    sfsm_value value = sfsm_get(data, field);
    if (value.type == SFSM_TEXT) *text = value.as.text;
    return value.type == SFSM_TEXT || value.type == SFSM_NIL ? SFSM_OK : damaged(error, field);
}

static bool read_count(sfsm_value value, uint32_t *count) {
    if (value.type != SFSM_NUMBER || !(value.as.number >= 0 && value.as.number < NOWHERE)) return false;
    *count = (uint32_t)value.as.number;
    return *count == value.as.number;
}

uint32_t sfi_macro_definition(const Scenario *s, uint32_t macro, sfsm_value number) {
    for (uint32_t at = macro; at != NOWHERE && number.type == SFSM_NUMBER; at = s->sections.items[at].namesake)
        if (s->sections.items[at].definition == number.as.number) return at;
    return macro;
}

static uint32_t read_section(const Scenario *s, sfsm_value data, sfsm_error *error) {
    const char *file = s->files.items[0].name, *label = "", *macro = NULL;
    if (read_text(data, "file", &file, error) || read_text(data, "label", &label, error) ||
        read_text(data, "macro", &macro, error))
        return NOWHERE;
    if (macro && !sfi_names_require(&s->macros.names, "macro", macro, error)) return NOWHERE;
    if (macro) return sfi_macro_definition(s, sfi_directory_find(&s->macros, macro), sfsm_get(data, "definition"));
    /* Names as they were saved need no tidying, and a label's own name may start with '*'. */
    sfsm_id id = sfi_names_id(&s->file_names, file);
    uint32_t section = id ? sfi_directory_find(&s->files.items[id - 1].labels, label) : NOWHERE;
    if (section == NOWHERE) section = sfi_find_destination(s, 0, 0, file, label, error);
    if (section == NOWHERE || !sfi_is_inner_label(s, section)) return section;
    sfi_error(error, SFSM_INVALID, INNER_LABEL_MISTAKE, label,
              sfi_section_at(s, s->sections.items[section].first)->name);
    return NOWHERE;
}

static sfsm_status read_spot(const Scenario *s, sfsm_value data, ScriptSpot *spot, sfsm_error *error) {
    uint32_t section = read_section(s, data, error), place, done = NOWHERE;
    if (section == NOWHERE) return SFSM_INVALID;
    Fingerprint print;
    sfsm_value given_done = sfsm_get(data, "done"), fingerprint = sfsm_get(data, "fingerprint");
    if (!read_fingerprint(fingerprint, &print)) return damaged(error, "fingerprint");
    if (!read_count(sfsm_get(data, "place"), &place)) return damaged(error, "place");
    if (given_done.type != SFSM_NIL && !read_count(given_done, &done)) return damaged(error, "done");

    const Section *range = &s->sections.items[section];
    const ScriptLine *line = place < range->end - range->first ? &s->lines.items[range->first + place] : NULL;
    if (line && line->section == section && memcmp(&line->print, &print, sizeof print) == 0) {
        *spot = sfi_spot_before(s, line->first);
    } else {
        Sketch sketch = read_sketch(fingerprint);
        *spot = sfi_search_line(s, section, &print, &sketch);
    }
    line = &s->lines.items[spot->line];
    if (!spot->moved) spot->next += done < line->count ? done : line->count;
    /* Nothing follows the end of a file or macro. */
    int last = s->commands.items[line->first + line->count - 1].kind;
    if (spot->next == line->first + line->count && (last == COMMAND_END_FILE || last == COMMAND_END_MACRO))
        spot->next--;
    return SFSM_OK;
}

sfsm_status sfi_read_position(const Scenario *s, sfsm_value data, Position *position, sfsm_error *error) {
    *position = (Position){0};
    if (s->unplayable) return sfi_error(error, SFSM_INVALID, "the scenario has too many errors to be played");
    if (sfsm_get(data, "fingerprint").type == SFSM_NIL && sfsm_get(data, "place").type == SFSM_NIL) {
        uint32_t section = read_section(s, data, error);
        if (section == NOWHERE) return SFSM_INVALID;
        position->spot = sfi_section_start(s, section);
        return SFSM_OK;
    }
    position->speaker = sfsm_get(data, "speaker");
    position->face = sfsm_get(data, "face");
    position->calls = sfsm_get(data, "calls");
    position->sleep = sfsm_get(data, "sleep");
    position->said = sfi_truthy(sfsm_get(data, "said"));
    if (position->speaker.type != SFSM_NIL && position->speaker.type != SFSM_TEXT) return damaged(error, "speaker");
    if (position->face.type != SFSM_NIL && position->face.type != SFSM_TEXT) return damaged(error, "face");
    if (position->calls.type != SFSM_NIL && !sfi_is_table(position->calls)) return damaged(error, "calls");
    while (sfi_call_at(position, position->depth + 1).type != SFSM_NIL)
        if (++position->depth > SFSM_MAX_CALLS) return damaged(error, "calls");
    position->stored_depth = position->depth;
    return read_spot(s, data, &position->spot, error);
}

sfsm_status sfi_return(const Scenario *s, Position *position, sfsm_error *error) {
    if (!position->depth) return damaged(error, "calls");
    return read_spot(s, sfi_call_at(position, position->depth--), &position->spot, error);
}

sfsm_status sfi_leave_macros(const Scenario *s, Position *position, sfsm_error *error) {
    while (!sfi_section_at(s, position->spot.line)->label)
        if (sfi_return(s, position, error) != SFSM_OK) return SFSM_INVALID;
    return SFSM_OK;
}

sfsm_status sfi_jump_to_section(const Scenario *s, Position *position, uint32_t section, sfsm_error *error) {
    const Section *outer = sfi_section_at(s, s->sections.items[section].first);
    Position moved = *position;
    while (!sfi_section_at(s, moved.spot.line)->label && sfi_section_at(s, moved.spot.line) != outer)
        if (sfi_return(s, &moved, error) != SFSM_OK) return SFSM_INVALID;
    if (!outer->label && sfi_section_at(s, moved.spot.line) != outer)
        return sfi_error(error, SFSM_INVALID, INNER_LABEL_MISTAKE, s->sections.items[section].name, outer->name);
    moved.spot = sfi_section_start(s, section);
    moved.said = false;
    *position = moved;
    return SFSM_OK;
}

uint32_t sfi_destination_from(const Scenario *s, Position position, const char *storage, const char *target,
                              sfsm_error *error) {
    uint32_t own = sfi_section_at(s, position.spot.line)->file;
    if (sfi_leave_macros(s, &position, error) != SFSM_OK) return NOWHERE;
    return sfi_find_destination(s, sfi_section_at(s, position.spot.line)->file, own, storage, target, error);
}

sfsm_status sfi_scenario_locate(const Scenario *s, sfsm_value data, sfsm_location *location, sfsm_error *error) {
    Position position;
    if (sfi_read_position(s, data, &position, error) != SFSM_OK) return SFSM_INVALID;
    /* It names the innermost place under a label, unless a line is gone: then the innermost such line. */
    ScriptSpot shown = position.spot;
    while (position.depth || !sfi_section_at(s, position.spot.line)->label) {
        if (sfi_return(s, &position, error) != SFSM_OK) return SFSM_INVALID;
        if (!shown.moved && (position.spot.moved || !sfi_section_at(s, shown.line)->label)) shown = position.spot;
    }
    uint32_t line = shown.moved ? s->commands.items[shown.next].line : shown.line;
    const Section *section = sfi_section_at(s, line);
    *location = (sfsm_location){.file = s->files.items[section->file].name,
                                .label = section->name,
                                .title = section->title,
                                .line = s->lines.items[line].number ? (int)s->lines.items[line].number : 1,
                                .moved = shown.moved};
    return SFSM_OK;
}

/* ---- Writing ---- */

sfsm_record *sfi_write_spot(const Scenario *s, Writer *writer, ScriptSpot spot) {
    const ScriptLine *line = &s->lines.items[spot.line];
    const Section *section = sfi_section_at(s, spot.line);
    char fingerprint[FINGERPRINT_DIGITS + 1];
    write_fingerprint(s, spot.line, fingerprint);
    sfsm_record *record = sfi_write_record(writer, NULL, NULL);
    if (section->label) sfi_write(writer, record, "file", sfsm_text(s->files.items[section->file].name));
    sfi_write(writer, record, section->label ? "label" : "macro", sfsm_text(section->name));
    if (section->varies) sfi_write(writer, record, "definition", sfsm_number(section->definition));
    sfi_write(writer, record, "place", sfsm_number(spot.line - section->first));
    if (spot.next < line->first + line->count) sfi_write(writer, record, "done", sfsm_number(spot.next - line->first));
    sfi_write(writer, record, "fingerprint", sfsm_text(fingerprint));
    return record;
}

sfsm_record *sfi_write_position(const Scenario *s, Writer *writer, const Position *position, sfsm_record *call) {
    sfsm_record *record = sfi_write_spot(s, writer, position->spot);
    sfi_write(writer, record, "speaker", position->speaker);
    sfi_write(writer, record, "face", position->face);
    sfi_write(writer, record, "sleep", position->sleep);
    if (position->said) sfi_write(writer, record, "said", sfsm_boolean(true));
    if (!call && position->depth == position->stored_depth) {
        /* A position is never changed, so the next can share its list. */
        sfi_write(writer, record, "calls", position->calls);
    } else if (call || position->depth) {
        sfsm_record *calls = sfi_write_record(writer, record, "calls");
        for (uint32_t i = 1; i <= position->depth; i++) sfi_write(writer, calls, NULL, sfi_call_at(position, i));
        if (call) sfi_write(writer, calls, NULL, sfsm_record_value(call));
    }
    return record;
}

sfsm_status sfi_scenario_jump(const Scenario *s, const sfsm_allocator *allocator, sfsm_value data, const char *label,
                              const char *file, sfsm_value *moved, sfsm_error *error) {
    Position position;
    if (sfi_read_position(s, data, &position, error) != SFSM_OK) return SFSM_INVALID;
    uint32_t section = sfi_destination_from(s, position, file, label, error);
    if (section == NOWHERE || sfi_jump_to_section(s, &position, section, error) != SFSM_OK) return SFSM_INVALID;
    Writer writer = {allocator, SFSM_OK};
    *moved = sfsm_record_value(sfi_write_position(s, &writer, &position, NULL));
    if (writer.status == SFSM_OK) return SFSM_OK;
    sfi_clear(moved);
    return sfi_error(error, writer.status, "%s", sfi_keep_failure(writer.status));
}

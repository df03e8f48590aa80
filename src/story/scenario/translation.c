/* Reads the translation of a line, and matches its tags with the original's. */
#include "translation.h"

#include "compiler.h"

uint32_t sfi_segment_at(const Scenario *s, const ScriptLine *line, uint32_t command) {
    if (command < line->first + line->count) return s->commands.items[command].segment;
    const Command *last = &s->commands.items[command - 1];
    return last->segment + sfi_is_fixed(last);
}

typedef struct Matcher {
    FileCompiler reader;
    Wording *wording;
    const Command *first, *end; /* the original line */
    const Command *next_fixed;  /* the one that must come next, or `end` */
    uint32_t segment;
    sfsm_error *problem;
} Matcher;

static void seek_fixed(Matcher *m) {
    while (m->next_fixed < m->end && !sfi_is_fixed(m->next_fixed)) m->next_fixed++;
}

static void add_word(Matcher *m, Word word) {
    word.segment = m->segment;
    sfi_allocated(m->reader.scenario, APPEND(m->wording->allocator, m->wording->words, word));
}

static const Command *find_original(const Command *from, const Command *end, uint32_t hash) {
    while (from < end && (from->hash != hash || from->is_implied)) from++;
    return from < end ? from : NULL;
}

/* A translator's own tag cannot have code, which is compiled with the story. */
static bool is_plain_style(const Piece *piece, const KnownTag *tag) {
    for (uint32_t i = 0; i < piece->attribute_count; i++)
        if (piece->attributes[i].kind != ATTRIBUTE_TEXT || strcmp(piece->attributes[i].name, "cond") == 0) return false;
    return tag->role == ROLE_BREAK || tag->role == ROLE_STYLE;
}

static void match_piece(FileCompiler *reader, Piece *piece) {
    Matcher *m = (Matcher *)reader;
    if (*m->problem->message) return;
    const KnownTag *tag = piece->kind == PIECE_TAG ? sfi_find_tag(piece->text) : NULL;
    const Command *original = find_original(m->first, m->end, piece->hash);
    if (piece->kind == PIECE_TEXT) {
        add_word(m, (Word){.added = {piece->text, .kind = COMMAND_TEXT}});
    } else if (m->next_fixed < m->end && m->next_fixed->hash == piece->hash) {
        m->segment++;
        m->next_fixed++;
        seek_fixed(m);
    } else if (original && !sfi_is_fixed(original)) {
        add_word(m, (Word){.original = original});
    } else if (!original && tag && is_plain_style(piece, tag)) {
        add_word(m, (Word){.added = {tag->name, .tag = sfi_tag_number(tag), .attributes = piece->attributes,
                                     .attribute_count = (uint8_t)piece->attribute_count}});
    } else if (find_original(m->next_fixed, m->end, piece->hash)) {
        sfi_error(m->problem, SFSM_INVALID, "has lost [%.200s], or has it out of order", m->next_fixed->text);
    } else {
        sfi_error(m->problem, SFSM_INVALID, "has a [%.200s] that the original does not have in that place",
                  piece->text);
    }
}

static bool is_kept(const Wording *wording, const Command *command) {
    for (uint32_t i = 0; i < wording->words.count; i++)
        if (wording->words.items[i].original && wording->words.items[i].original->hash == command->hash) return true;
    return false;
}

/* Readings and line breaks belong to one language, but for a break that parts this line from the next. */
static bool may_be_dropped(const Command *command, const Command *end) {
    return sfi_role(command) == ROLE_BREAK
               ? command + 1 < end
               : command->kind == COMMAND_CHARACTERS || strcmp(sfi_tag_of(command)->name, "ruby") == 0;
}

/* If only tags that follow all of the line's words are missing, such as its [p], the original's can stand in. */
static bool keep_last_tags(Matcher *m) {
    for (const Command *c = m->next_fixed; c < m->end; c++) {
        if (c->kind == COMMAND_TEXT || sfi_is_value(c)) return false;
        m->segment = c->segment;
        if (!sfi_is_fixed(c) && !c->is_implied && !is_kept(m->wording, c)) add_word(m, (Word){.original = c});
    }
    return true;
}

/* Without those or a style the translation can still be used, so such a problem has the status SFSM_OK. */
static void find_lost_tags(Matcher *m) {
    if (m->next_fixed < m->end) {
        bool usable = keep_last_tags(m);
        sfi_error(m->problem, usable ? SFSM_OK : SFSM_INVALID, "has lost [%.200s]", m->next_fixed->text);
    }
    for (const Command *c = m->first; c < m->end && m->problem->status == SFSM_OK; c++)
        if (c->tag && !sfi_is_fixed(c) && !may_be_dropped(c, m->end) && !is_kept(m->wording, c))
            sfi_error(m->problem, sfi_is_value(c) ? SFSM_INVALID : SFSM_OK, "has lost [%.200s]", c->text);
}

static bool read_translation(const Scenario *s, const ScriptLine *line, sfsm_value text, Wording *wording,
                             sfsm_error *problem) {
    Scenario *scratch = wording->scratch = sfi_alloc_zeroed(wording->allocator, sizeof *scratch);
    if (!scratch) return false;
    scratch->arena.allocator = *wording->allocator;
    const Command *first = &s->commands.items[line->first];
    /* Any index makes the reader take `%` as a macro does. */
    FileCompiler reader = {scratch, .macro = s->sections.items[line->section].label ? NOWHERE : 0,
                           .add_piece = match_piece};
    Matcher m = {reader, wording, first, first + line->count, first, .problem = problem};
    seek_fixed(&m);
    if (ADD(scratch, scratch->files, ((File){.name = "", .path = "the translation"})))
        sfi_read_words(&m.reader, text.as.text, text.length);
    if (scratch->fatal.status || scratch->findings.count)
        sfi_error(problem, SFSM_INVALID, "cannot be read: %s",
                  scratch->fatal.status ? scratch->fatal.message : scratch->findings.items[0].message);
    else if (problem->status == SFSM_OK)
        find_lost_tags(&m);
    return scratch->fatal.status != SFSM_NO_MEMORY;
}

bool sfi_word_line(const Scenario *s, uint32_t at, Language language, Wording *wording, sfsm_error *problem) {
    const ScriptLine *line = &s->lines.items[at];
    sfsm_error unwanted;
    char id[ID_SIZE];
    if (!problem) problem = &unwanted;
    sfi_no_error(problem);
    sfi_line_id(s, at, id);
    sfsm_value text = language.texts ? sfi_record_get(language.texts, sfsm_text(id)) : sfsm_nil();
    if (text.type == SFSM_TEXT) {
        if (!read_translation(s, line, text, wording, problem)) return false;
        if (problem->status == SFSM_OK) return true;
        sfi_wording_free(wording);
    }
    for (const Command *c = &s->commands.items[line->first]; c < &s->commands.items[line->first + line->count]; c++)
        if (!sfi_is_fixed(c) && !c->is_implied &&
            !APPEND(wording->allocator, wording->words, ((Word){c, .segment = c->segment})))
            return false;
    return true;
}

void sfi_wording_free(Wording *wording) {
    sfi_scenario_free(wording->scratch);
    wording->scratch = NULL;
    FREE_ARRAY(wording->allocator, wording->words);
}

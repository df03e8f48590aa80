/* The syntax of a scenario file: splits it into text, tags, labels and speakers. */
#include "../../base/number_text.h"
#include "../../base/utf8.h"
#include "compiler.h"

typedef struct Span {
    const char *at, *end;
} Span;

typedef struct Reader {
    FileCompiler *c;
    Span rest;             /* of the file */
    ARRAY(char) word;      /* the text being gathered */
    ARRAY(Attribute) list; /* of the tag being read */
} Reader;

static size_t size_of(Span span) { return (size_t)(span.end - span.at); }

static bool starts_with(Span span, const char *start) {
    return size_of(span) >= strlen(start) && memcmp(span.at, start, strlen(start)) == 0;
}

static bool span_is(Span span, const char *text) { return size_of(span) == strlen(text) && starts_with(span, text); }

static bool accept(Span *span, const char *start) {
    if (!starts_with(*span, start)) return false;
    span->at += strlen(start);
    return true;
}

#define WIDE_SPACE "\xE3\x80\x80"

static bool at_space(Span span) {
    return span.at < span.end && (sfi_is_space(*span.at) || starts_with(span, WIDE_SPACE));
}

static void skip_spaces(Span *span) {
    while (at_space(*span)) span->at += sfi_is_space(*span->at) ? 1 : 3;
}

static Span trimmed(Span span) {
    skip_spaces(&span);
    while (span.at < span.end) {
        if (sfi_is_space(span.end[-1]))
            span.end--;
        else if (size_of(span) >= 3 && memcmp(span.end - 3, WIDE_SPACE, 3) == 0)
            span.end -= 3;
        else
            break;
    }
    return span;
}

/* Cuts `span` at the first `mark`, and returns what follows it; its `at` is NULL if there is none. */
static Span split(Span *span, char mark) {
    const char *found = memchr(span->at, mark, size_of(*span));
    Span tail = {found ? found + 1 : NULL, span->end};
    if (found) span->end = found;
    return tail;
}

static Span next_line(Reader *r) {
    Span line = {r->rest.at, r->rest.at};
    while (line.end < r->rest.end && *line.end != '\n' && *line.end != '\r') line.end++;
    r->rest.at = line.end;
    accept(&r->rest, "\r");
    accept(&r->rest, "\n");
    r->c->number++;
    return line;
}

static bool has_more(const Reader *r) { return r->rest.at < r->rest.end && !sfi_gave_up(r->c->scenario); }

static const char *keep(Reader *r, Span span) {
    if (size_of(span) <= SFSM_MAX_TEXT) return sfi_scenario_text(r->c->scenario, span.at, size_of(span));
    sfi_report_limit(r->c->scenario, r->c->file, r->c->number, SFSM_MAX_TEXT, "bytes in one text");
    return "";
}

static void gather(Reader *r, const char *text, size_t length) {
    Scenario *s = r->c->scenario;
    if (!sfi_allocated(s, RESERVE(sfi_scenario_allocator(s), r->word, length + 1))) return;
    memcpy(r->word.items + r->word.count, text, length);
    r->word.count += (uint32_t)length;
    r->word.items[r->word.count] = '\0';
}

/* What has been gathered; it lasts until more is. */
static Span take_word(Reader *r) {
    const char *text = r->word.count ? r->word.items : "";
    Span word = {text, text + r->word.count};
    r->word.count = 0;
    return word;
}

/* Names of tags and attributes repeat, so each is stored once. */
static const char *keep_name(Reader *r, Span name) {
    Scenario *s = r->c->scenario;
    gather(r, name.at, size_of(name));
    sfsm_id id = sfi_names_add(&s->words, &s->arena, take_word(r).at);
    return sfi_allocated(s, id != SFSM_NONE) ? sfi_names_at(&s->words, id) : "";
}

/* ---- Attributes ---- */

static const char *skip_word(Span span) {
    while (span.at < span.end && (sfi_digit_value(*span.at) < 36 || *span.at == '_')) span.at++;
    return span.at;
}

/* `&nbsp;` and `&#160;` start text, not an expression. */
static bool starts_with_entity(Span value) {
    value.at++;
    accept(&value, "#");
    const char *end = skip_word(value);
    return end > value.at && end < value.end && *end == ';';
}

static void add_attribute(Reader *r, const char *name, Span value, bool literal) {
    Attribute attribute = {.name = name};
    bool in_macro = r->c->macro != NOWHERE;
    if (!literal && in_macro && accept(&value, "%")) {
        Span fallback = split(&value, '|');
        attribute.kind = ATTRIBUTE_PARAMETER;
        attribute.with.fallback = fallback.at ? keep(r, fallback) : NULL;
    } else if (!literal && size_of(value) > 1 && *value.at == '&' && !starts_with_entity(value)) {
        value.at++;
        /* As a parameter, `&mp.name` can be followed to the label that it names. */
        Span field = value;
        bool parameter = in_macro && accept(&field, "mp.") && size_of(field) && skip_word(field) == field.end;
        attribute.kind = parameter ? ATTRIBUTE_PARAMETER : ATTRIBUTE_VALUE;
        if (parameter) value = field;
    }
    attribute.text = keep(r, value);
    if (r->list.count == SFSM_MAX_ATTRIBUTES)
        sfi_report_limit(r->c->scenario, r->c->file, r->c->number, SFSM_MAX_ATTRIBUTES, "attributes in one tag");
    else
        ADD(r->c->scenario, r->list, attribute);
}

static void add_piece(Reader *r, Piece piece) {
    Scenario *s = r->c->scenario;
    piece.attribute_count = r->list.count;
    r->list.count = 0;
    if (piece.attribute_count) {
        piece.attributes = (void *)sfi_arena_copy(&s->arena, r->list.items, piece.attribute_count * sizeof(Attribute));
        sfi_allocated(s, piece.attributes != NULL);
    }
    if (!s->fatal.status) sfi_add_piece(r->c, &piece);
}

static bool at_tag_end(Span line, bool bracketed) { return line.at == line.end || (bracketed && *line.at == ']'); }

static Span read_name(Span *line, bool bracketed) {
    const char *start = line->at;
    while (!at_tag_end(*line, bracketed) && !at_space(*line) && *line->at != '=' && *line->at != '[') line->at++;
    return (Span){start, line->at};
}

/* A backslash escapes only the quote, so that paths and the escapes of expressions stay as written. */
static bool read_quoted(Reader *r, Span *line) {
    char quote = *line->at++;
    for (; line->at < line->end && *line->at != quote; line->at++) {
        if (*line->at == '\\' && size_of(*line) > 1 && line->at[1] == '\\')
            gather(r, line->at++, 1);
        else if (*line->at == '\\' && size_of(*line) > 1 && line->at[1] == quote)
            line->at++;
        gather(r, line->at, 1);
    }
    if (line->at == line->end) return false;
    line->at++;
    return true;
}

static bool at_curly_quote(Span line) {
    return starts_with(line, "\xE2\x80") && (unsigned char)line.at[2] >= 0x98 && (unsigned char)line.at[2] <= 0x9F;
}

static bool read_value(Reader *r, Span *line, bool bracketed, const char *name) {
    Span value = {line->at, line->at};
    if (at_curly_quote(*line)) {
        REPORT(r->c, "the value of '%.80s' starts with a curly quote; use \" or '", name);
        return false;
    }
    if (line->at < line->end && strchr("\"'`", *line->at)) {
        bool closed = read_quoted(r, line);
        value = take_word(r);
        if (!closed) {
            REPORT(r->c, "the quote around the value of '%.80s' is not closed", name);
            return false;
        }
    } else {
        for (int depth = 0; !at_tag_end(*line, bracketed && !depth) && !at_space(*line); line->at++)
            depth += (*line->at == '[') - (depth && *line->at == ']');
        value.end = line->at;
    }
    add_attribute(r, name, value, false);
    return true;
}

/* ---- Pieces ---- */

static const char *find_script_end(Span line) {
    Span whole = trimmed(line);
    if (span_is(whole, "@endscript")) return whole.at;
    for (; line.at < line.end; line.at++) {
        Span tag = line;
        if (!accept(&tag, "[")) continue;
        skip_spaces(&tag);
        if (span_is(read_name(&tag, true), "endscript") && memchr(tag.at, ']', size_of(tag))) return line.at;
    }
    return NULL;
}

/* Adds the lines up to [endscript] as the attribute `body`, and leaves in `line` what follows that tag. */
static bool read_script(Reader *r, Span *line) {
    uint32_t opened = r->c->number;
    const char *end;
    while ((end = find_script_end(*line)) == NULL) {
        if (r->c->number != opened || size_of(*line)) {
            gather(r, line->at, size_of(*line));
            gather(r, "\n", 1);
        }
        if (!has_more(r)) {
            sfi_report(r->c->scenario, NULL, r->c->file, opened, "this [iscript] has no [endscript]");
            return false;
        }
        *line = next_line(r);
    }
    Span last = trimmed((Span){line->at, end});
    gather(r, last.at, size_of(last));
    add_attribute(r, "body", take_word(r), true);
    const char *bracket = memchr(end, ']', (size_t)(line->end - end));
    line->at = bracket ? bracket + 1 : line->end;
    return true;
}

/* `line` starts after the '[' or '@'. False if the rest of the line cannot be read. */
static bool read_tag(Reader *r, Span *line, bool bracketed) {
    skip_spaces(line);
    const char *tag = keep_name(r, read_name(line, bracketed));
    Piece piece = {.kind = PIECE_TAG, .text = tag};
    if (!*tag) {
        REPORT(r->c, "this tag has no name; in text, write '\\%c'", bracketed ? '[' : '@');
        return false;
    }
    for (skip_spaces(line); !at_tag_end(*line, bracketed) && *line->at != '['; skip_spaces(line)) {
        Span name = read_name(line, bracketed);
        skip_spaces(line);
        if (!size_of(name)) {
            REPORT(r->c, "[%.80s] has a '=' with no name before it", piece.text);
            return false;
        }
        if (span_is(name, "*")) {
            piece.passes_all = true;
        } else if (accept(line, "=")) {
            skip_spaces(line);
            if (!read_value(r, line, bracketed, keep_name(r, name))) return false;
        } else {
            add_attribute(r, keep_name(r, name), (Span){name.end, name.end}, true);
        }
    }
    if (bracketed ? !accept(line, "]") : line->at < line->end) {
        if (bracketed)
            REPORT(r->c, "[%.80s is not closed with ']' on its line; in text, write '\\['", piece.text);
        else
            REPORT(r->c, "@%.80s takes its whole line; to put more on it, use brackets", piece.text);
        return false;
    }
    uint32_t opened = r->c->number;
    if (strcmp(piece.text, "iscript") == 0 && !read_script(r, line)) return false;
    uint32_t closed = r->c->number;
    r->c->number = opened;
    add_piece(r, piece);
    r->c->number = closed;
    return true;
}

static void read_text_and_tags(Reader *r, Span line) {
    while (line.at < line.end && !sfi_gave_up(r->c->scenario)) {
        const char *start = line.at;
        while (line.at < line.end && *line.at != '[' && *line.at != '\\') line.at++;
        gather(r, start, (size_t)(line.at - start));
        if (accept(&line, "\\") && line.at < line.end) {
            gather(r, line.at++, 1);
            if (line.at < line.end) continue;
        }
        if (r->word.count) add_piece(r, (Piece){.kind = PIECE_TEXT, .text = keep(r, take_word(r))});
        if (accept(&line, "[") && !read_tag(r, &line, true)) return;
    }
}

static void read_label(Reader *r, Span name) {
    Span title = split(&name, '|');
    Piece piece = {.kind = PIECE_LABEL, .text = keep(r, trimmed(name))};
    if (title.at) piece.title = keep(r, trimmed(title));
    add_piece(r, piece);
}

static void read_speaker(Reader *r, Span name) {
    Span face = split(&name, ':');
    add_attribute(r, "speaker", trimmed(name), false);
    if (face.at) add_attribute(r, "face", trimmed(face), false);
    add_piece(r, (Piece){.kind = PIECE_SPEAKER, .text = "#"});
}

static void skip_block_comment(Reader *r) {
    uint32_t opened = r->c->number;
    while (has_more(r))
        if (span_is(trimmed(next_line(r)), "*/")) return;
    sfi_report(r->c->scenario, NULL, r->c->file, opened, "this comment has no closing '*/' on a line of its own");
}

static void read_line(Reader *r, Span line) {
    r->word.count = r->list.count = 0;
    if (starts_with(line, ";")) return;
    if (span_is(line, "/*")) {
        skip_block_comment(r);
    } else if (span_is(line, "*/")) {
        REPORT(r->c, "this '*/' closes no comment; '/*' needs a line of its own");
    } else if (accept(&line, "*")) {
        read_label(r, line);
    } else if (accept(&line, "#")) {
        read_speaker(r, line);
    } else if (accept(&line, "@")) {
        if (read_tag(r, &line, false)) read_text_and_tags(r, line);
    } else {
        accept(&line, "_");
        read_text_and_tags(r, line);
    }
}

static bool check_encoding(Reader r) {
    while (has_more(&r)) {
        Span line = next_line(&r);
        if (sfi_utf8_is_text(line.at, size_of(line))) continue;
        if (starts_with(line, "\xFF\xFE") || starts_with(line, "\xFE\xFF"))
            REPORT(r.c, "this file is UTF-16; save it as UTF-8, or convert it with 'iconv -f UTF-16 -t UTF-8'");
        else if (memchr(line.at, 0, size_of(line)))
            REPORT(r.c, "this line holds a NUL byte; remove it or, if the file is UTF-16, convert it with 'iconv -f "
                        "UTF-16LE -t UTF-8'");
        else
            REPORT(r.c, "this line is not UTF-8; save the file as UTF-8, or convert it with 'iconv -f CP932 -t UTF-8' "
                        "(from Shift_JIS; from Western text, use CP1252)");
        r.c->scenario->files.items[r.c->file].garbled = true;
        return false;
    }
    r.c->number = 0;
    return true;
}

void sfi_read_pieces(FileCompiler *c, const char *text, size_t length) {
    Reader r = {.c = c, .rest = {text, text + length}};
    accept(&r.rest, "\xEF\xBB\xBF");
    c->number = 0;
    if (!check_encoding(r)) return;
    while (has_more(&r)) read_line(&r, trimmed(next_line(&r)));
    FREE_ARRAY(sfi_scenario_allocator(c->scenario), r.word);
    FREE_ARRAY(sfi_scenario_allocator(c->scenario), r.list);
}

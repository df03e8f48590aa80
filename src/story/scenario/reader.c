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
    bool has_no_endhtml;   /* the rest has been searched for one in vain */
} Reader;

/* The value of an attribute that is written without one, as in KAG. It is known by its address. */
static const char no_value[] = "true";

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

static bool is_line_end(char c) { return (unsigned char)c <= '\r' && (c == '\n' || c == '\r'); }

static Span next_line(Reader *r) {
    Span line = {r->rest.at, r->rest.at};
    while (line.end < r->rest.end && !is_line_end(*line.end)) line.end++;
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
    if (!sfi_allocated(s, RESERVE(sfi_scenario_allocator(s), r->word, length + 1)) || !r->word.items) return;
    memmove(r->word.items + r->word.count, text, length);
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

/* Names of tags and attributes repeat, so each is stored once. `name` may be the word that was just taken. */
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

/* Short values, such as the names of speakers and pictures, repeat as the attributes' names do. */
enum { LONGEST_SHARED_VALUE = 64 };

static void add_attribute(Reader *r, const char *name, Span value, bool literal) {
    Attribute attribute = {.name = name};
    bool in_macro = r->c->macro != NOWHERE;
    if (!literal && in_macro && accept(&value, "%")) {
        attribute.kind = ATTRIBUTE_PARAMETER;
    } else if (!literal && size_of(value) > 1 && *value.at == '&' && !starts_with_entity(value)) {
        value.at++;
        /* As a parameter, `&mp.name` can be followed to the label that it names. */
        Span field = value;
        bool parameter = in_macro && accept(&field, "mp.") && size_of(field) && skip_word(field) == field.end;
        attribute.kind = parameter ? ATTRIBUTE_PARAMETER : ATTRIBUTE_VALUE;
        if (parameter) value = field;
    }
    bool is_shared = value.at && attribute.kind != ATTRIBUTE_PARAMETER && size_of(value) <= LONGEST_SHARED_VALUE;
    attribute.text = is_shared ? keep_name(r, value) : value.at ? keep(r, value) : no_value;
    /* In the copy, the bar before a parameter's default becomes the end of its name. */
    char *bar = attribute.kind == ATTRIBUTE_PARAMETER ? strchr(attribute.text, '|') : NULL;
    if (bar) {
        *bar = '\0';
        attribute.with.fallback_at = (uint32_t)(bar + 1 - attribute.text);
    }
    if (r->list.count == SFSM_MAX_ATTRIBUTES)
        sfi_report_limit(r->c->scenario, r->c->file, r->c->number, SFSM_MAX_ATTRIBUTES, "attributes in one tag");
    else
        ADD(r->c->scenario, r->list, attribute);
}

static void add_piece(Reader *r, Piece piece) {
    Scenario *s = r->c->scenario;
    piece.attribute_count = r->list.count;
    r->list.count = 0;
    piece.hash = sfi_mix_text(piece.kind == PIECE_TEXT, piece.text);
    for (uint32_t i = 0; i < piece.attribute_count; i++) {
        const Attribute *attribute = &r->list.items[i];
        piece.hash = sfi_mix_text(piece.hash, attribute->name);
        piece.hash = sfi_mix_text(piece.hash, attribute->text == no_value ? "" : attribute->text);
    }
    if (piece.attribute_count) {
        piece.attributes = (void *)sfi_arena_copy(&s->arena, r->list.items, piece.attribute_count * sizeof(Attribute));
        sfi_allocated(s, piece.attributes != NULL);
    }
    if (!s->fatal.status) r->c->add_piece(r->c, &piece);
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
    const char *start = line->at;
    for (; line->at < line->end && *line->at != quote; line->at++) {
        if (*line->at != '\\' || size_of(*line) == 1) continue;
        if (line->at[1] == quote) {
            gather(r, start, (size_t)(line->at - start));
            start = line->at + 1;
        }
        line->at += line->at[1] == quote || line->at[1] == '\\';
    }
    gather(r, start, (size_t)(line->at - start));
    if (line->at == line->end) return false;
    line->at++;
    return true;
}

static bool at_curly_quote(Span line) {
    return starts_with(line, "\xE2\x80") && (unsigned char)line.at[2] >= 0x98 && (unsigned char)line.at[2] <= 0x9F;
}

/* False if its quote is not closed. It then takes the rest of the tag, as in TyranoScript. */
static bool read_value(Reader *r, Span *line, bool bracketed, const char *name) {
    Span value = {line->at, line->at};
    bool closed = true;
    if (at_curly_quote(*line))
        sfi_report_here(r->c, "the value of '%.80s' starts with a curly quote; use \" or '", name);
    /* KAG also lets the '&' stand before the quote. */
    if (starts_with(*line, "&\"")) gather(r, line->at++, 1);
    if (line->at < line->end && strchr("\"'`", *line->at)) {
        closed = read_quoted(r, line);
        if (!closed) sfi_report_here(r->c, "the quote around the value of '%.80s' is not closed", name);
        value = take_word(r);
        if (!closed && size_of(value) && value.end[-1] == ']') value.end--;
    } else {
        for (int depth = 0; !at_tag_end(*line, bracketed && !depth) && !at_space(*line); line->at++)
            depth += (*line->at == '[') - (depth && *line->at == ']');
        value.end = line->at;
    }
    add_attribute(r, name, value, false);
    return closed;
}

/* ---- Pieces ---- */

static bool is_named(Span name, const char *lower_case) {
    if (size_of(name) != strlen(lower_case)) return false;
    for (; name.at < name.end; name.at++)
        if ((*name.at | 32) != *lower_case++) return false;
    return true;
}

/* Where the tag `closer` starts in the line, or NULL. */
static const char *find_closer(Span line, const char *closer) {
    Span whole = trimmed(line);
    const char *start = whole.at;
    if (accept(&whole, "@") && is_named(read_name(&whole, false), closer)) return start;
    for (; line.at < line.end; line.at++) {
        Span tag = line;
        if (!accept(&tag, "[")) continue;
        skip_spaces(&tag);
        if (is_named(read_name(&tag, true), closer) && memchr(tag.at, ']', size_of(tag))) return line.at;
    }
    return NULL;
}

/* Adds the lines up to the tag `closer` as the attribute `body`, and leaves in `line` what follows that tag. */
static bool read_body(Reader *r, Span *line, const char *closer) {
    uint32_t opened = r->c->number;
    const char *end;
    while ((end = find_closer(*line, closer)) == NULL) {
        if (r->c->number != opened || size_of(*line)) {
            gather(r, line->at, size_of(*line));
            gather(r, "\n", 1);
        }
        if (!has_more(r)) return false;
        *line = next_line(r);
    }
    Span last = trimmed((Span){line->at, end});
    gather(r, last.at, size_of(last));
    add_attribute(r, "body", take_word(r), true);
    const char *bracket = memchr(end, ']', (size_t)(line->end - end));
    line->end = trimmed(*line).end;
    line->at = bracket ? bracket + 1 : line->end;
    return true;
}

/* With no [endhtml], [html] is a tag like any other. */
static void read_markup(Reader *r, Span *line) {
    Span rest = r->rest, after = *line;
    uint32_t opened = r->c->number;
    if (r->has_no_endhtml || read_body(r, line, "endhtml")) return;
    r->has_no_endhtml = true;
    r->word.count = 0;
    r->rest = rest;
    *line = after;
    r->c->number = opened;
}

/* False if the tag was cut short, which has then been reported. */
static bool read_attributes(Reader *r, Span *line, bool bracketed, Piece *piece) {
    for (skip_spaces(line); !at_tag_end(*line, bracketed) && *line->at != '['; skip_spaces(line)) {
        Span name = read_name(line, bracketed);
        skip_spaces(line);
        if (!size_of(name)) {
            sfi_report_here(r->c, "[%.80s] has a '=' with no name before it", piece->text);
            while (accept(line, "=")) continue;
        } else if (span_is(name, "*")) {
            piece->passes_all = true;
        } else if (accept(line, "=")) {
            skip_spaces(line);
            if (!read_value(r, line, bracketed, keep_name(r, name))) return false;
        } else {
            add_attribute(r, keep_name(r, name), (Span){NULL, NULL}, true);
        }
    }
    return true;
}

/* `line` starts after the '[' or '@'. A tag with a mistake is kept where the engines would keep it, so that a lenient
 * scenario plays as it does there. False if the rest of the line cannot be read. */
static bool read_tag(Reader *r, Span *line, bool bracketed) {
    Piece piece = {.kind = PIECE_TAG, .start = line->at - 1};
    skip_spaces(line);
    Span name = read_name(line, bracketed);
    if (!size_of(name)) {
        sfi_report_here(r->c, "this tag has no name; in text, write '\\%c'", bracketed ? '[' : '@');
        return false;
    }
    piece.text = keep_name(r, name);
    if (read_attributes(r, line, bracketed, &piece) && (bracketed ? !accept(line, "]") : line->at < line->end)) {
        if (bracketed)
            sfi_report_here(r->c, "[%.80s is not closed with ']' on its line; in text, write '\\['", piece.text);
        else
            sfi_report_here(r->c, "@%.80s takes its whole line; to put more on it, use brackets", piece.text);
    }
    piece.end = line->at;
    uint32_t opened = r->c->number;
    if (is_named(name, "html")) read_markup(r, line);
    if (is_named(name, "iscript") && !read_body(r, line, "endscript")) {
        r->word.count = r->list.count = 0;
        piece = (Piece){PIECE_MISTAKE, .text = "this [iscript] has no [endscript]"};
        line->at = line->end;
    }
    uint32_t closed = r->c->number;
    r->c->number = opened;
    add_piece(r, piece);
    r->c->number = closed;
    return true;
}

/* Gathers text up to a tag. As in KAG, "[[" is a bracket. */
static void gather_text(Reader *r, Span *line) {
    while (line->at < line->end) {
        const char *start = line->at;
        while (line->at < line->end && *line->at != '[' && *line->at != '\\') line->at++;
        gather(r, start, (size_t)(line->at - start));
        if (accept(line, "[["))
            gather(r, "[", 1);
        else if (!accept(line, "\\"))
            return;
        else if (line->at < line->end)
            gather(r, line->at++, 1);
    }
}

static void read_text_and_tags(Reader *r, Span line) {
    while (line.at < line.end && !sfi_gave_up(r->c->scenario)) {
        const char *start = line.at;
        gather_text(r, &line);
        if (r->word.count)
            add_piece(r, (Piece){PIECE_TEXT, .text = keep(r, take_word(r)), .start = start, .end = line.at});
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
        sfi_report_here(r->c, "this '*/' closes no comment; '/*' needs a line of its own");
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

static const char *encoding_mistake(Span line) {
    if (starts_with(line, "\xFF\xFE") || starts_with(line, "\xFE\xFF"))
        return "this file is UTF-16; save it as UTF-8, or convert it with 'iconv -f UTF-16 -t UTF-8'";
    if (memchr(line.at, 0, size_of(line)))
        return "this line holds a NUL byte; remove it or, if the file is UTF-16, convert it with 'iconv -f UTF-16LE -t "
               "UTF-8'";
    return "this line is not UTF-8; save the file as UTF-8, or convert it with 'iconv -f CP932 -t UTF-8' (from "
           "Shift_JIS; from Western text, use CP1252)";
}

static bool check_encoding(Reader r) {
    if (sfi_utf8_is_text(r.rest.at, size_of(r.rest))) return true;
    while (has_more(&r)) {
        Span line = next_line(&r);
        if (sfi_utf8_is_text(line.at, size_of(line))) continue;
        add_piece(&r, (Piece){PIECE_MISTAKE, .text = encoding_mistake(line)});
        r.c->scenario->files.items[r.c->file].garbled = true;
        return false;
    }
    r.c->number = 0;
    return true;
}

static void free_reader(Reader *r) {
    FREE_ARRAY(sfi_scenario_allocator(r->c->scenario), r->word);
    FREE_ARRAY(sfi_scenario_allocator(r->c->scenario), r->list);
}

void sfi_read_pieces(FileCompiler *c, const char *text, size_t length) {
    Reader r = {.c = c, .rest = {text, text + length}};
    accept(&r.rest, "\xEF\xBB\xBF");
    c->number = 0;
    if (!check_encoding(r)) return;
    while (has_more(&r)) read_line(&r, trimmed(next_line(&r)));
    free_reader(&r);
}

/* A line end in a translation is meant as a break. */
void sfi_read_words(FileCompiler *c, const char *text, size_t length) {
    Reader r = {.c = c, .rest = {text, text + length}};
    while (has_more(&r)) {
        read_text_and_tags(&r, next_line(&r));
        if (has_more(&r)) add_piece(&r, (Piece){PIECE_TAG, .text = "r"});
    }
    free_reader(&r);
}

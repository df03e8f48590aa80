/* Finds the names that a piece of code mentions. It does not parse, since a script that cannot be run must be searched
 * too, to tell whether passing it over would change the story. */
#include "../../base/number_text.h"
#include "compiler.h"

#define WIDE_SPACE "\xE3\x80\x80"

static bool starts(const char *at, const char *start) {
    return *at == *start && strncmp(at, start, strlen(start)) == 0;
}

static const char *skip_spaces(const char *at) {
    while (sfi_is_space(*at) || starts(at, WIDE_SPACE)) at += sfi_is_space(*at) ? 1 : 3;
    return at;
}

static const char *skip_name(const char *at) {
    while (sfi_digit_value(*at) < 36 || *at == '_' || *at == '$' || (*at & 0x80 && !starts(at, WIDE_SPACE))) at++;
    return at;
}

static bool is_quote(char c) { return c == '"' || c == '\''; }

/* Returns where the closing quote is, or the end of the line. */
static const char *find_closing_quote(const char *at) {
    char quote = *at++;
    for (; *at && *at != quote && *at != '\n'; at++) at += *at == '\\' && at[1];
    return at;
}

/* `list` has a space before and after each word. */
static bool is_among(const char *word, const char *end, const char *list) {
    size_t length = (size_t)(end - word);
    for (; length && (list = strchr(list + 1, *word)) != NULL;)
        if (list[-1] == ' ' && strncmp(list, word, length) == 0 && list[length] == ' ') return true;
    return false;
}

/* Adds to the mention's name. One that is too long becomes empty. */
static bool add_to_name(Mentions *m, const char *start, const char *end) {
    size_t used = strlen(m->name), length = (size_t)(end - start);
    bool fits = used + length < MENTION_SIZE;
    if (fits) memcpy(m->name + used, start, length);
    m->name[fits ? used + length : 0] = '\0';
    return fits;
}

/* Looks past any fields and indexes for what is done to the variable that ends at `at`. */
static void classify_use(Mentions *m, const char *at) {
    const char *field = at, *field_end = at;
    for (at = skip_spaces(at); *at == '[' || (*at == '.' && at[1] != '.'); at = skip_spaces(at)) {
        if (*at == '.') {
            field = at + 1;
            at = field_end = skip_name(field);
            continue;
        }
        /* Only so far, so that brackets that never close cannot make the search slow. */
        const char *start = at++;
        for (int depth = 1; *at && depth && at - start < MENTION_SIZE; at++) depth += (*at == '[') - (*at == ']');
    }
    size_t sign = strspn(at, "+-*/%|&?");
    bool assigns = *at == '=' && at[1] != '=',
         updates = starts(at, "++") || starts(at, "--") || (sign && at[sign] == '=');
    m->writes |= assigns || updates ||
                 (*at == '(' && is_among(field, field_end, " push pop shift unshift splice sort reverse fill add "));
    m->reads = !assigns && !updates;
}

/* `at` is just after "f", "sf" or "tf", which starts at `prefix`. */
static bool read_variable(Mentions *m, const char *prefix, const char *at) {
    const char *start = at + 1, *end = skip_name(start);
    m->kind = MENTION_VARIABLE;
    if (*at == '[') {
        const char *quote = skip_spaces(start);
        start = quote + 1;
        end = is_quote(*quote) ? find_closing_quote(quote) : NULL;
        if (!end || !*end || *skip_spaces(end + 1) != ']') {
            classify_use(m, at);
            return true;
        }
        m->at = skip_spaces(end + 1) + 1;
    } else if (*at == '.' && end > start) {
        m->at = end;
    } else {
        return false;
    }
    static const char dot[] = ".";
    if (add_to_name(m, prefix, at) && add_to_name(m, dot, dot + 1)) add_to_name(m, start, end);
    classify_use(m, m->at);
    return true;
}

static bool read_text(Mentions *m, MentionKind kind) {
    const char *start = m->at + 1, *end = find_closing_quote(m->at);
    m->at = end + (*end != '\0');
    m->kind = kind;
    return add_to_name(m, start, end);
}

/* Whether the word that ends at `end` declares a local. */
static bool is_declaration(const char *source, const char *end) {
    const char *start = end;
    while (start > source && sfi_digit_value(start[-1]) < 36) start--;
    return is_among(start, end, " var let const local ");
}

static bool read_word(Mentions *m) {
    const char *word = m->at, *end = m->at = skip_name(word), *before = word;
    size_t offset = (size_t)(word - m->code->source);
    while (before > m->code->source && before[-1] == ' ') before--;
    size_t room = (size_t)(before - m->code->source);
    m->writes = (room >= 2 && (starts(before - 2, "++") || starts(before - 2, "--"))) ||
                (room >= 6 && starts(before - 6, "delete"));
    bool is_field = offset && word[-1] == '.' && (offset < 2 || word[-2] != '.');
    /* The engine's own objects hold the story's variables too, as in TG.stat.f.gold. */
    bool is_stored = (offset >= 5 && starts(word - 5, "stat.")) || (offset >= 9 && starts(word - 9, "variable."));
    if (is_among(word, end, " f sf tf ") && (!is_field || is_stored)) return read_variable(m, word, end);
    if (is_field) return false;
    if (is_among(word, end, " visits ") && *skip_spaces(end) == '(' && is_quote(*skip_spaces(skip_spaces(end) + 1))) {
        m->at = skip_spaces(skip_spaces(end) + 1);
        return read_text(m, MENTION_VISITS);
    }
    if (is_among(word, end, " null undefined void typeof nil ")) {
        m->kind = MENTION_UNSET;
    } else if (is_among(word, end,
                        " $ jQuery TG TYRANO tyrano kag this global window document location navigator console"
                        " alert localStorage setTimeout Date System Storages Scripts Plugins Debug function new ")) {
        m->kind = MENTION_ENGINE;
    } else {
        const char *next = skip_spaces(end);
        m->kind = MENTION_GLOBAL;
        m->reads = *next != '=' || next[1] == '=';
        m->writes = !m->reads && !is_declaration(m->code->source, before);
    }
    return add_to_name(m, word, end);
}

bool sfi_next_mention(Mentions *m) {
    if (!m->at) m->at = m->code->source;
    while (*(m->at = skip_spaces(m->at))) {
        m->name[0] = '\0';
        if (m->code->kind == CODE_SCRIPT && starts(m->at, "//")) {
            m->at += strcspn(m->at, "\n");
        } else if (starts(m->at, "/*")) {
            const char *end = strstr(m->at + 2, "*/");
            m->at = end ? end + 2 : m->at + strlen(m->at);
        } else if (skip_name(m->at) == m->at && !is_quote(*m->at)) {
            m->at++;
        } else if (is_quote(*m->at) ? read_text(m, MENTION_TEXT) : read_word(m)) {
            return true;
        }
    }
    return false;
}

/* Warns of what is legal in a scenario, but is likely a slip. */
#include "../../base/number_text.h"
#include "compiler.h"

/* One letter added, left out, changed or swapped with the next. */
static bool is_one_edit(const char *a, const char *b) {
    while (*a && *a == *b) a++, b++;
    if (!*a || !*b) return strlen(a) + strlen(b) == 1;
    return sfi_is_same_name(a + 1, b) || sfi_is_same_name(a, b + 1) || sfi_is_same_name(a + 1, b + 1) ||
           (a[0] == b[1] && a[1] == b[0] && sfi_is_same_name(a + 2, b + 2));
}

/* Any short name is near another, and names that differ in a digit are a series. */
bool sfi_is_slip_for(const char *name, const char *meant) {
    if (!is_one_edit(name, meant)) return false;
    size_t length = strlen(name);
    return length >= 3 && strlen(meant) >= 3 && !sfi_is_digit(name[length - 1]);
}

static const char *tag_meant_by(const Scenario *s, const char *name) {
    if (sfi_is_engine_tag(name)) return NULL;
    for (const KnownTag *tag = sfi_known_tags; tag->name; tag++)
        if (tag->role != ROLE_REFUSED && sfi_is_slip_for(name, tag->name)) return tag->name;
    for (uint32_t i = 0; i < s->macros.names.list.count; i++)
        if (sfi_is_slip_for(name, s->macros.names.list.items[i])) return s->macros.names.list.items[i];
    return NULL;
}

/* `judged` has, for each name that was met before, the id in `words` of the tag that it is a slip for, or 0. */
static void check_tag(Scenario *s, const Command *command, Directory *judged) {
    if (!command->catch_all || command->tag || command->kind != COMMAND_TAG || !command->state) return;
    if (!sfi_names_id(&judged->names, command->text)) {
        const char *meant = tag_meant_by(s, command->text);
        if (!sfi_directory_set(s, judged, command->text, meant ? sfi_names_add(&s->words, &s->arena, meant) : 0))
            return;
    }
    const char *meant = sfi_names_at(&s->words, sfi_directory_find(judged, command->text));
    if (meant)
        sfi_warn_at(s, "misspelt-tag", command->line, "[%.200s] is passed to '@*' (did you mean [%.200s]?)",
                    command->text, meant);
}

static void check_attributes(Scenario *s, const Command *command) {
    /* Any tag may have the first. The others matter to the tags that the library runs. */
    static const char *const names[] = {"cond", "storage", "target", "exp", "text", "once"};
    size_t count = command->tag && command->kind != COMMAND_TAG ? COUNT_OF(names) : 1;
    for (uint32_t i = 0; i < command->attribute_count; i++) {
        const char *name = command->attributes[i].name;
        for (size_t j = 0; j < count; j++)
            if (sfi_is_slip_for(name, names[j]) && strcmp(name, "next") != 0 && !sfi_attribute(command, names[j]))
                sfi_warn_at(s, "misspelt-attribute", command->line, "[%.200s] ignores '%.200s' (did you mean '%s'?)",
                            command->text, name, names[j]);
    }
}

static bool is_latin(char c) { return sfi_digit_value(c) < 36; }

/* A line end adds nothing, which suits Japanese, and surprises those who write with spaces. */
static void check_line_end(Scenario *s, const Command *text) {
    const Command *next = text + 1;
    while (sfi_role(next) == ROLE_WAIT) next++;
    if (next->kind != COMMAND_TEXT || next->line == text->line || !is_latin(*next->text)) return;
    const char *end = text->text + strlen(text->text), *word = end;
    while (word > text->text && strchr(".,;:!?\"')", word[-1])) word--;
    if (word == text->text || !is_latin(word[-1])) return;
    while (word > text->text && is_latin(word[-1]) && end - word < 40) word--;
    int length = 0;
    while (length < 40 && is_latin(next->text[length])) length++;
    sfi_warn_at(
        s, "joined-words", text->line,
        "a line end adds no space, so this shows as \"%.60s%.*s\"; end the line with [r], or start the next with "
        "\"_ \"",
        word, length, next->text);
}

void sfi_warn_of_slips(Scenario *s) {
    Directory judged = {0};
    for (const Command *c = s->commands.items; c < s->commands.items + s->commands.count && !sfi_gave_up(s); c++) {
        check_tag(s, c, &judged);
        check_attributes(s, c);
        if (c->kind == COMMAND_TEXT) check_line_end(s, c);
    }
    sfi_directory_free(&judged, sfi_scenario_allocator(s));
}

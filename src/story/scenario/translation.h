/* A story in another language.
 *
 * The logic is written once, so a machine's place is always a place in the original. A line's *fixed* tags are those
 * that do something: waits, choices, conditions, macros and the host's tags. They cut the line into *segments*, which
 * hold text, values ([emb], [ch]) and styles ([r], [font], [ruby]). A translation has the same fixed tags in the same
 * order, and is free within each segment. */
#ifndef SFSM_SCENARIO_TRANSLATION_H
#define SFSM_SCENARIO_TRANSLATION_H

#include "script.h"

typedef struct Language {
    const sfsm_record *texts; /* by id; NULL for the original */
    uint32_t stamp;           /* a hash of them; 0 for the original */
} Language;

/* That of the machine's reader: see novel/language.c. */
Language sfi_language_of(const sfsm_machine *machine);

/* ---- phrases.c ---- */

enum { ID_SIZE = FILE_NAME_SIZE + 10 };

/* An id can be a file's name, as for a voice. */
void sfi_line_id(const Scenario *s, uint32_t line, char id[ID_SIZE]);
/* The line with this id, or NOWHERE. `hint` is where it may be. */
uint32_t sfi_line_with_id(const Scenario *s, const char *id, uint32_t hint);
/* The phrase's translation, or the phrase. */
sfsm_value sfi_translate_phrase(Language language, PhraseKind kind, sfsm_value phrase);
/* The name to show for a speaker, as [chara_new] and the language have it. */
sfsm_value sfi_speaker_name(const sfsm_machine *machine, sfsm_value speaker);
/* Appends a record for each line and phrase: see sfsm_novel_lines. */
void sfi_list_lines(const Scenario *s, Language language, Writer *writer, sfsm_record *list);

/* ---- translation.c ---- */

static inline bool sfi_is_value(const Command *command) {
    return command->kind == COMMAND_EMBED || command->kind == COMMAND_CHARACTERS;
}

static inline bool sfi_is_fixed(const Command *command) {
    return !command->is_implied && command->kind != COMMAND_TEXT && !sfi_is_value(command) &&
           sfi_role(command) != ROLE_BREAK && sfi_role(command) != ROLE_STYLE;
}

/* Which segment of its line a command is in, from 0. `command` may be just past the line's last. */
uint32_t sfi_segment_at(const Scenario *s, const ScriptLine *line, uint32_t command);

/* Text, a value or a style. */
typedef struct Word {
    const Command *original; /* the line's own command that it stands for, or NULL */
    Command added;           /* otherwise */
    uint32_t segment;
} Word;

/* A line as one language has it. */
typedef struct Wording {
    Scenario *scratch; /* holds what was read from a translation; NULL for the original */
    ARRAY(Word) words;
    const sfsm_allocator *allocator;
} Wording;

/* Gives the line's words in the language, or its own if the translation is missing or cannot be used. `problem` may be
 * NULL; its message is empty unless something is wrong with the translation. False if memory ran out. */
bool sfi_word_line(const Scenario *s, uint32_t line, Language language, Wording *wording, sfsm_error *problem);
void sfi_wording_free(Wording *wording);

static inline const Command *sfi_word_command(const Word *word) {
    return word->original ? word->original : &word->added;
}

#endif

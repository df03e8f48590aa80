/* What the parts of the ready-made novel share. The page is in variables, so saves hold it; what must outlive a load is
 * in a Reading beside the machine. */
#ifndef SFSM_NOVEL_NOVEL_H
#define SFSM_NOVEL_NOVEL_H

#include "../scenario/scenario.h"
#include "../variables.h"

#define PAGE_NUMBER "page.number" /* goes up whenever the text is cleared */
#define PAGE_TEXT "page.text"
#define PAGE_SHOWN "page.shown" /* bytes of the text */
#define PAGE_DUE "page.due"     /* the fraction of a character that is owed */
#define PAGE_SPEAKER "page.speaker"
#define PAGE_CHARACTER "page.character" /* the speaker as the scenario wrote it, if that differs */
#define PAGE_FACE "page.face"
#define PAGE_ID "page.id"           /* of the latest text's line */
#define PAGE_CHOICES "page.choices" /* three lines for each: its file, its label and its text */
#define PAGE_WAITING "page.waiting"
#define PAGE_LINKING "page.linking"   /* text goes to the last choice */
#define PAGE_HURRIED "page.hurried"   /* a click has asked for everything up to the next wait */
#define PAGE_TRAIL "page.trail"       /* the `mark` of the last footprint */
#define PAGE_LAID_OUT "page.laid_out" /* a hash of the text and choices, as they were last made from the parts */
#define PAGE_LANGUAGE "page.language" /* the stamp of the language that they were made in */
#define PAGE_MENU "page.menu"         /* the [s] that it waits at was meant to have choices */
#define PAGE_EDITION "page.edition"   /* that of the scenario which came to the [s]; -1 if no [s] made the wait */

/* The event that makes a waiting menu look whether the story has been edited. */
#define REFRESH_EVENT "novel.refresh"

typedef ARRAY(char) Buffer;

/* Keeps a NUL after the text. */
static inline bool sfi_buffer_add(const sfsm_allocator *allocator, Buffer *buffer, const char *text, size_t length) {
    if (!RESERVE(allocator, *buffer, length + 1) || !buffer->items) return false;
    if (length) memcpy(buffer->items + buffer->count, text, length);
    buffer->count += (uint32_t)length;
    buffer->items[buffer->count] = '\0';
    return true;
}

/* A field as text; empty if it is anything else. */
static inline sfsm_value sfi_text_field(sfsm_value table, const char *name) {
    sfsm_value value = sfsm_get(table, name);
    return value.type == SFSM_TEXT ? value : sfsm_text("");
}

static inline bool sfi_field_is(sfsm_value table, const char *name, const char *text) {
    return strcmp(sfi_text_field(table, name).as.text, text) == 0;
}

/* The item of a list, from 1. */
static inline sfsm_value sfi_item_at(sfsm_value list, size_t number) {
    return sfsm_index(list, sfsm_number((double)number));
}

/* ---- core/machines.c ---- */

bool sfi_has_novel(const sfsm_machine *machine);
/* Rewinds, also to a snapshot from before a reload. */
sfsm_status sfi_return_to_page(sfsm_machine *machine, const sfsm_snapshot *page);
/* Gives a kept copy in the form that a save has, which JSON brings back as it was; or, without `packs`, undoes that. */
sfsm_status sfi_pack_memory(const sfsm_machine *machine, bool packs, sfsm_value from, sfsm_value *to,
                            sfsm_error *error);
/* The chart's scenarios, from 0; NULL after the last. */
const Scenario *sfi_scenario_at(const sfsm_machine *machine, uint32_t index);
/* Gives the message for a call that did nothing, and returns the status. */
sfsm_status sfi_novel_refuse(sfsm_machine *machine, sfsm_status status, const char *message);
/* The value beside the machine, which releases it when it closes. Setting it fails if memory ran out. */
sfsm_value sfi_reading_of(const sfsm_machine *machine);
bool sfi_set_reading(sfsm_machine *machine, sfsm_value reading);

/* ---- text.c ---- */

/* Where the character at `at` ends, with the marks and joined characters that are drawn with it. */
size_t sfi_character_end(const char *text, size_t length, size_t at);
/* Adds text on one line, with `&nbsp;` and its kin decoded. */
bool sfi_add_decoded(const sfsm_allocator *allocator, Buffer *buffer, sfsm_value text);

/* ---- parts.c ---- */

/* A new list of the page's parts, for the caller to change and then lay out. */
sfsm_record *sfi_copy_parts(sfsm_machine *machine, Writer *writer, bool (*keeps)(sfsm_value part));
/* Makes the page from the list, which it releases. Past a limit it fills `error`, which may be NULL, and changes
 * nothing. */
sfsm_status sfi_lay_out_page(sfsm_machine *machine, const Writer *writer, sfsm_record *parts, sfsm_error *error);
/* Appends the part that the data of "@text", "@r", "@endlink" or a choice's state stands for, if it adds to the page.
 */
void sfi_add_part(Writer *writer, sfsm_record *parts, const char *state, sfsm_value data);
bool sfi_is_choice_part(sfsm_value part);
/* Whether it stays when the text is cleared, as every choice but a link does. */
bool sfi_outlasts_text(sfsm_value part);
/* The part of the choice with this number, from 1; nil if there is none, or the page has no parts. */
sfsm_value sfi_choice_part(const sfsm_machine *machine, size_t number);
/* Lays the page out again if the language has changed. */
sfsm_status sfi_follow_language(sfsm_machine *machine);

/* ---- page.c ---- */

enum { CHOICE_FILE, CHOICE_LABEL, CHOICE_TEXT, CHOICE_LINES };

/* Writes text that no NUL follows. */
void sfi_write_bytes(Writer *writer, sfsm_record *to, const char *key, const char *text, size_t length);
/* One line of the choice with this number, from 1; NULL if there is none. */
const char *sfi_choice_line(const sfsm_machine *machine, size_t number, size_t line, size_t *length);
/* Returns the status of an allocation or a write, with its message if it is a failure. */
sfsm_status sfi_novel_status(sfsm_machine *machine, sfsm_status status);
/* Likewise for a record that has been written, which it stores or releases. */
sfsm_status sfi_hand_over(sfsm_machine *machine, const Writer *writer, sfsm_record *record, sfsm_value *out);
size_t sfi_choice_count(const sfsm_machine *machine);
/* Fails, with a message, unless the machine is open and its chart has the novel's states. */
sfsm_status sfi_require_novel(sfsm_machine *machine);

/* ---- fields.c ---- */

/* The first [edit] that still needs an answer, or nil. */
sfsm_value sfi_open_field(const sfsm_machine *machine);

/* ---- reading.c ---- */

typedef enum FootprintKind { FOOTPRINT_TEXT, FOOTPRINT_CHOICE, FOOTPRINT_BREAK, FOOTPRINT_CHECKPOINT } FootprintKind;

/* Adds to the backlog; a checkpoint is a place that sfsm_novel_back can return to. */
sfsm_status sfi_leave_footprint(sfsm_machine *machine, FootprintKind kind, sfsm_value speaker, sfsm_value text);
/* Marks a text as read. Skipping stops at one that was not. */
sfsm_status sfi_mark_read(sfsm_machine *machine, sfsm_value id);
bool sfi_is_skipping(const sfsm_machine *machine);
bool sfi_can_go_back(const sfsm_machine *machine);

/* ---- memory.c ---- */

/* Copies the `sf.` variables beside the machine, so that they outlive a reload into a story that lacks them. */
sfsm_status sfi_note_lasting(sfsm_machine *machine);
/* After a reload, gives those copies to the variables that the story has only now come to name. */
sfsm_status sfi_recall_lasting(sfsm_machine *machine);

#endif

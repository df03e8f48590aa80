/* What the parts of the ready-made novel share. The page is in variables, so saves hold it; what must outlive a load is
 * in a Reading beside the machine. */
#ifndef SFSM_NOVEL_NOVEL_H
#define SFSM_NOVEL_NOVEL_H

#include "../../base/message.h"
#include "../../base/record.h"
#include "../../base/value.h"

#define PAGE_NUMBER "page.number" /* goes up whenever the text is cleared */
#define PAGE_TEXT "page.text"
#define PAGE_SHOWN "page.shown" /* bytes of the text */
#define PAGE_DUE "page.due"     /* the fraction of a character that is owed */
#define PAGE_SPEAKER "page.speaker"
#define PAGE_FACE "page.face"
#define PAGE_CHOICES "page.choices" /* three lines for each: its file, its label and its text */
#define PAGE_WAITING "page.waiting"
#define PAGE_LINKING "page.linking" /* text goes to the last choice */
#define PAGE_HURRIED "page.hurried" /* a click has asked for everything up to the next wait */
#define PAGE_TRAIL "page.trail"     /* the `mark` of the last footprint */
#define TEXT_SPEED "sf.text_speed"

typedef ARRAY(char) Buffer;

/* Keeps a NUL after the text. */
static inline bool sfi_buffer_add(const sfsm_allocator *allocator, Buffer *buffer, const char *text, size_t length) {
    if (!RESERVE(allocator, *buffer, length + 1) || !buffer->items) return false;
    if (length) memcpy(buffer->items + buffer->count, text, length);
    buffer->count += (uint32_t)length;
    buffer->items[buffer->count] = '\0';
    return true;
}

static inline sfsm_value sfi_page_get(const sfsm_machine *machine, const char *name) {
    return sfsm_var(machine, sfsm_var_id(sfsm_chart_of(machine), name));
}

static inline sfsm_status sfi_page_set(sfsm_machine *machine, const char *name, sfsm_value value) {
    return sfsm_set_var(machine, sfsm_var_id(sfsm_chart_of(machine), name), value);
}

/* ---- engine.c ---- */

const sfsm_allocator *sfi_allocator_of(const sfsm_machine *machine);
/* Gives the message for a call that did nothing, and returns the status. */
sfsm_status sfi_novel_refuse(sfsm_machine *machine, sfsm_status status, const char *message);
/* Fails the running callback, naming the scenario's line. */
void sfi_novel_fail(const sfsm_call *call, sfsm_status status, const char *message);
/* The value beside the machine, which releases it when it closes. Setting it fails if memory ran out. */
sfsm_value sfi_reading_of(const sfsm_machine *machine);
bool sfi_set_reading(sfsm_machine *machine, sfsm_value reading);

/* ---- text.c ---- */

/* Where the character at `at` ends, with the marks and joined characters that are drawn with it. */
size_t sfi_character_end(const char *text, size_t length, size_t at);
/* Adds text on one line, with `&nbsp;` and its kin decoded. */
bool sfi_add_decoded(const sfsm_allocator *allocator, Buffer *buffer, sfsm_value text);

/* ---- page.c ---- */

enum { CHOICE_FILE, CHOICE_LABEL, CHOICE_TEXT, CHOICE_LINES };

/* One line of the choice with this number, from 1; NULL if there is none. */
const char *sfi_choice_line(const sfsm_machine *machine, size_t number, size_t line, size_t *length);
/* Returns the status of an allocation or a write, with its message if it is a failure. */
sfsm_status sfi_novel_answer(sfsm_machine *machine, sfsm_status status);
/* Likewise for a record that has been written, which it stores or releases. */
sfsm_status sfi_hand_over(sfsm_machine *machine, const Writer *writer, sfsm_record *record, sfsm_value *out);
size_t sfi_choice_count(const sfsm_machine *machine);
/* Fails, with a message, unless the machine is open and its chart has the novel's states. */
sfsm_status sfi_require_novel(sfsm_machine *machine);

/* ---- reading.c ---- */

typedef enum FootprintKind { FOOTPRINT_TEXT, FOOTPRINT_CHOICE, FOOTPRINT_BREAK, FOOTPRINT_CHECKPOINT } FootprintKind;

/* Adds to the backlog; a checkpoint is a place that sfsm_novel_back can return to. */
sfsm_status sfi_leave_footprint(sfsm_machine *machine, FootprintKind kind, sfsm_value speaker, sfsm_value text);
/* Marks a text as read. Skipping stops at one that was not. */
sfsm_status sfi_mark_read(sfsm_machine *machine, sfsm_value id);
bool sfi_is_skipping(const sfsm_machine *machine);
bool sfi_can_go_back(const sfsm_machine *machine);

#endif

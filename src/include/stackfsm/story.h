/* Scenarios and the novel. Part of stackfsm.h. */
#ifndef STACKFSM_STORY_H
#define STACKFSM_STORY_H

#include "machine.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Scenarios ---- */

/* Exits everything above the nearest scenario on the stack, and makes it go on at the label. With no `file` that is
 * sought in the scenario's present file; with no `label` the file plays from its start. In a callback it is queued. */
SFSM_API sfsm_status sfsm_jump(sfsm_machine *machine, const char *label, const char *file);

/* The texts last as long as the chart. */
typedef struct sfsm_location {
    const char *file;  /* within the first file's folder */
    const char *label; /* "" before the first */
    const char *title; /* the label's, or NULL */
    int line;
    bool moved; /* it was saved on a line that has since been taken out, and goes on from this one */
} sfsm_location;

/* Where the nearest scenario on the stack is. False if there is none. */
SFSM_API bool sfsm_where(const sfsm_machine *machine, sfsm_location *location);

/* ---- The novel: ready states that turn a scenario's text, waits and choices into a page to draw ---- */

typedef struct sfsm_novel_desc {
    double speed; /* characters a second, as the default of the variable `sf.text_speed`; default 40 */
    bool instant; /* no typewriter */
} sfsm_novel_desc;

/* Add it after your own states: of those named for a tag, it leaves out any that you have. `desc` may be NULL. */
SFSM_API sfsm_status sfsm_add_novel(sfsm_builder *builder, const sfsm_novel_desc *desc);

/* The texts last until the next call that may change the machine. */
typedef struct sfsm_page {
    double number;              /* goes up whenever the text is cleared */
    const char *speaker, *face; /* of the latest text, or NULL */
    const char *text;           /* in UTF-8, with '\n' for [r]. It includes what is still to be typed, for layout */
    size_t length, shown;       /* bytes: all of them, and those to draw */
    size_t choice_count;        /* 0 until [s] offers them */
    const char *waiting; /* "text" (the typewriter), "line", "page", "time", "choice", "input", "stop", or NULL */
    bool skipping, can_go_back;
    bool dead_end;                /* it has stopped at a menu whose choices are all hidden */
    const char *id;               /* of the latest text's line, as in a translation; or NULL */
    const char *initial, *prompt; /* of the field that "input" waits for, or NULL. A field may have no prompt */
} sfsm_page;

SFSM_API sfsm_status sfsm_novel_page(sfsm_machine *machine, sfsm_page *page);
/* The text of the choice with this number, from 1, or NULL. It is not followed by a NUL. */
SFSM_API const char *sfsm_novel_choice(const sfsm_machine *machine, size_t number, size_t *length);
/* The attributes of its tag, such as a [button]'s `graphic`, borrowed; nil if there is no such choice. */
SFSM_API sfsm_value sfsm_novel_choice_attributes(const sfsm_machine *machine, size_t number);
/* For bindings: stores the page as a record for you to release, with the fields that Lua's novel.view has. */
SFSM_API sfsm_status sfsm_novel_view(sfsm_machine *machine, sfsm_value *view);
/* These send the events "click", "choose" and "answer", and answer as sfsm_send does. The story goes on at the next
 * frame. */
SFSM_API sfsm_status sfsm_novel_click(sfsm_machine *machine);
SFSM_API sfsm_status sfsm_novel_choose(sfsm_machine *machine, size_t number);
/* Fills in the field that "input" waits for. NULL leaves its initial text. */
SFSM_API sfsm_status sfsm_novel_answer(sfsm_machine *machine, const char *text);
/* Skipping ends each wait at its first poll. It stops by itself at text that has not been read, and at [s]. */
SFSM_API sfsm_status sfsm_novel_skip(sfsm_machine *machine, bool skipping);
/* Rewinds to the end of the page before; SFSM_UNHANDLED if there is none. */
SFSM_API sfsm_status sfsm_novel_back(sfsm_machine *machine);
/* Stores a list for you to release, oldest first, of records with `text`, and `speaker` or `choice` = true. */
SFSM_API sfsm_status sfsm_novel_backlog(sfsm_machine *machine, sfsm_value *backlog);
/* The `sf.` variables and the read marks, which no save holds. The first stores a record for you to release; the second
 * adds one to what the machine has. */
SFSM_API sfsm_status sfsm_novel_memory(sfsm_machine *machine, sfsm_value *memory);
SFSM_API sfsm_status sfsm_novel_remember(sfsm_machine *machine, sfsm_value memory);
/* Shows the story in another language from now on, and the present page too. `translation` has the fields of a file
 * that `stackfsm text` writes, and is copied; nil is the original. It outlives loads, and no save holds it. */
SFSM_API sfsm_status sfsm_novel_language(sfsm_machine *machine, sfsm_value translation);
/* Stores a list for you to release of all that there is to translate: records with `id`, `kind`, `source`, `file`,
 * `path`, `line` and maybe `speaker`. One whose tags the machine's language has wrong also has `problem`, and `usable`.
 */
SFSM_API sfsm_status sfsm_novel_lines(sfsm_machine *machine, sfsm_value *lines);

#ifdef __cplusplus
}
#endif

#endif

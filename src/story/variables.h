/* The variables in which scenarios and the novel keep their state, so that saves and snapshots hold it. */
#ifndef SFSM_STORY_VARIABLES_H
#define SFSM_STORY_VARIABLES_H

#include "../base/record.h"
#include "../expr/compile.h"

#define STORY_CAST "story.cast"      /* a record of the name to show for each character */
#define STORY_CHOSEN "story.chosen"  /* a record of the `once` choices that have been taken */
#define STORY_MACROS "story.macros"  /* a record of which definition of each macro ran last; 0 once it is erased */
#define STORY_VISITS "story.visits." /* followed by FILE*LABEL */

#define PAGE_PARTS "page.parts"   /* the texts and choices that the page is laid out from: see novel/parts.c */
#define PAGE_FIELDS "page.fields" /* the [edit]s that have not been committed */
#define TEXT_SPEED "sf.text_speed"

/* As sfsm_var_id, but quicker, since a story's variables go by their full names. It is in core/machines.c. */
sfsm_id sfi_story_variable(const sfsm_machine *machine, const char *name, size_t length);

static inline sfsm_value sfi_story_get(const sfsm_machine *machine, const char *name) {
    return sfsm_var(machine, sfi_story_variable(machine, name, strlen(name)));
}

static inline sfsm_status sfi_story_set(sfsm_machine *machine, const char *name, sfsm_value value) {
    return sfsm_set_var(machine, sfi_story_variable(machine, name, strlen(name)), value);
}

static inline Lifetime sfi_lifetime_of(const char *name) {
    return strncmp(name, "sf.", 3) == 0   ? LIFETIME_LASTING
           : strncmp(name, "tf.", 3) == 0 ? LIFETIME_TRANSIENT
                                          : LIFETIME_SAVED;
}

static inline bool sfi_is_lasting_name(const char *name) { return sfi_lifetime_of(name) == LIFETIME_LASTING; }

/* ---- notes.c ---- */

/* Copies the items of `from`, if that is a record, one level deep. */
void sfi_write_items(Writer *writer, sfsm_record *to, sfsm_value from);
/* A deep copy made of records alone, for the caller to release. */
sfsm_status sfi_open_copy(const sfsm_allocator *allocator, sfsm_value from, sfsm_value *copy);
/* Sets one key of a variable's record, if the chart has the variable. Snapshots share records, so it sets a copy. */
sfsm_status sfi_story_note(sfsm_machine *machine, const char *variable, const char *key, sfsm_value value);
/* Gives their first values back to the `sf.` variables, or else to the `f.` ones with `once` and visits(). */
sfsm_status sfi_story_clear(sfsm_machine *machine, bool lasting);

/* ---- core/machines.c ---- */

const sfsm_allocator *sfi_allocator_of(const sfsm_machine *machine);
/* Fails the running callback, naming the scenario's line. */
void sfi_novel_fail(const sfsm_call *call, sfsm_status status, const char *message);
/* Tells the machine's observers of a command, if any has asked to be told. */
bool sfi_observes_commands(const sfsm_call *call);
void sfi_notice_command(const sfsm_call *call, const char *tag, sfsm_value fields);
/* What the variable starts as. */
sfsm_value sfi_first_value_of(const sfsm_machine *machine, sfsm_id variable);

#endif

/* The callbacks of the novel's ready states, and what they share. Each tag is a step; those that wait push one of the
 * standing states whose names start with "novel.". */
#ifndef SFSM_NOVEL_STATES_H
#define SFSM_NOVEL_STATES_H

#include "../../base/number_text.h"
#include "novel.h"

/* Fails the running callback if the status is a failure. */
static inline bool sfi_novel_check(const sfsm_call *call, sfsm_status status) {
    if (status >= SFSM_OK) return true;
    sfi_novel_fail(call, status, sfi_keep_failure(status));
    return false;
}

static inline sfsm_value sfi_page_get(const sfsm_call *call, const char *name) {
    return sfi_story_get(call->machine, name);
}

static inline bool sfi_page_set(const sfsm_call *call, const char *name, sfsm_value value) {
    return sfi_novel_check(call, sfi_story_set(call->machine, name, value));
}

/* An attribute of the step's tag, as text; empty if there is none. */
static inline sfsm_value sfi_tag_text(const sfsm_call *call, const char *name, char digits[NUMBER_TEXT_SIZE]) {
    sfsm_value value = sfsm_get(*call->data, name);
    if (value.type == SFSM_NUMBER) return sfsm_bytes(digits, sfi_format_number(value.as.number, LUA_DIGITS, digits));
    return value.type == SFSM_TEXT ? value : sfsm_text("");
}

/* A checkpoint is taken by a step above the waiting state, so that the snapshot holds that state. */
#define CHECKPOINT_ITEM                                                                                                \
    { .name = "novel.checkpoint" }

/* ---- showing.c ---- */

/* Lays out the parts, and fails the callback if that cannot be done. */
bool sfi_show_parts(const sfsm_call *call, const Writer *writer, sfsm_record *parts);
/* Adds what the state with this name shows for the data. */
bool sfi_show(const sfsm_call *call, const char *state, sfsm_value data);
void sfi_show_all(const sfsm_call *call);
void sfi_start_wait(const sfsm_call *call, const char *waiting, const sfsm_item *states, size_t count);
void sfi_end_wait(const sfsm_call *call);

void sfi_run_text(const sfsm_call *call);
void sfi_run_line_break(const sfsm_call *call);
void sfi_type_text(const sfsm_call *call);
bool sfi_is_typed(const sfsm_call *call);
void sfi_end_typing(const sfsm_call *call);
/* Links go with the text that they stand in. Other choices stay. */
void sfi_clear_text(const sfsm_call *call);
void sfi_clear_page(const sfsm_call *call);
void sfi_run_checkpoint(const sfsm_call *call);
void sfi_run_line_wait(const sfsm_call *call);
void sfi_run_page_wait(const sfsm_call *call);
void sfi_end_page_wait(const sfsm_call *call);
void sfi_run_timed_wait(const sfsm_call *call);

/* ---- choosing.c ---- */

void sfi_run_choice(const sfsm_call *call);
void sfi_run_end_link(const sfsm_call *call);
void sfi_run_stop(const sfsm_call *call);
void sfi_run_close(const sfsm_call *call);
void sfi_run_dialog(const sfsm_call *call);
bool sfi_names_choice(const sfsm_call *call);
void sfi_take_choice(const sfsm_call *call);
void sfi_refresh_menu(const sfsm_call *call);
void sfi_end_menu(const sfsm_call *call);

/* ---- fields.c ---- */

/* If a field is open, waits for its answer and then has the running step run again. */
bool sfi_asks_first(const sfsm_call *call);
/* The field is the step's data, and sets the variable `name`. */
bool sfi_add_input_field(const sfsm_call *call, sfsm_value name);
void sfi_drop_open_fields(const sfsm_call *call);
void sfi_run_edit(const sfsm_call *call);
void sfi_run_input(const sfsm_call *call);
void sfi_run_commit(const sfsm_call *call);
void sfi_answer_field(const sfsm_call *call);

#endif

/* Writing error messages. */
#ifndef SFSM_BASE_MESSAGE_H
#define SFSM_BASE_MESSAGE_H

#include <stdarg.h>

#include "memory.h"

#define OUT_OF_MEMORY "out of memory"

/* These return the error's status. `error` may be NULL. */
sfsm_status sfi_error(sfsm_error *error, sfsm_status status, const char *format, ...) PRINTF_LIKE(3);
sfsm_status sfi_verror(sfsm_error *error, sfsm_status status, const char *format, va_list arguments);
sfsm_status sfi_no_memory(sfsm_error *error);
void sfi_error_append(sfsm_error *error, const char *format, ...) PRINTF_LIKE(2);
void sfi_error_prepend(sfsm_error *error, const char *format, ...) PRINTF_LIKE(2);

static inline void sfi_no_error(sfsm_error *error) {
    if (!error) return;
    error->status = SFSM_OK;
    error->message[0] = '\0';
}

/* A message of any length, since one may carry a script's traceback. */
typedef struct Message {
    ARRAY(char) text;
    const char *fallback; /* shown when the text could not be stored */
} Message;

void sfi_message_set(const sfsm_allocator *allocator, Message *message, const char *head, const char *tail);

static inline const char *sfi_message_text(const Message *message) {
    return message->fallback ? message->fallback : message->text.count ? message->text.items : "";
}

#endif

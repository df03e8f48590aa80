/* Formats messages, and keeps them valid UTF-8. */
#include "message.h"

#include <stdio.h>

#include "utf8.h"

/* A message, or a name in it, may be cut inside a UTF-8 character, whose remains then become dots. */
static void format_into(char *text, size_t size, const char *format, va_list arguments) {
    if (vsnprintf(text, size, format, arguments) < 0) text[0] = '\0';
    uint32_t code;
    for (char *end = text + strlen(text); text < end;) {
        size_t length = sfi_utf8_read(text, (size_t)(end - text), &code);
        if (!length) *text = '.';
        text += length;
    }
}

sfsm_status sfi_verror(sfsm_error *error, sfsm_status status, const char *format, va_list arguments) {
    if (!error) return status;
    error->status = status;
    format_into(error->message, sizeof error->message, format, arguments);
    return status;
}

sfsm_status sfi_error(sfsm_error *error, sfsm_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    sfi_verror(error, status, format, arguments);
    va_end(arguments);
    return status;
}

sfsm_status sfi_no_memory(sfsm_error *error) { return sfi_error(error, SFSM_NO_MEMORY, OUT_OF_MEMORY); }

void sfi_error_append(sfsm_error *error, const char *format, ...) {
    if (!error) return;
    size_t length = strlen(error->message);
    va_list arguments;
    va_start(arguments, format);
    format_into(error->message + length, sizeof error->message - length, format, arguments);
    va_end(arguments);
}

void sfi_error_prepend(sfsm_error *error, const char *format, ...) {
    if (!error) return;
    sfsm_error tail = *error;
    va_list arguments;
    va_start(arguments, format);
    sfi_verror(error, tail.status, format, arguments);
    va_end(arguments);
    sfi_error_append(error, "%s", tail.message);
}

void sfi_message_set(const sfsm_allocator *allocator, Message *message, const char *head, const char *tail) {
    size_t head_length = strlen(head), tail_size = strlen(tail) + 1;
    message->text.count = 0;
    message->fallback = RESERVE(allocator, message->text, head_length + tail_size) ? NULL : OUT_OF_MEMORY;
    if (message->fallback) return;
    memcpy(message->text.items, head, head_length + 1);
    memcpy(message->text.items + head_length, tail, tail_size);
    message->text.count = (uint32_t)(head_length + tail_size);
}

/* Messages that show where in a string something went wrong. */
#ifndef SFSM_EXPR_MISTAKE_H
#define SFSM_EXPR_MISTAKE_H

#include "../base/message.h"

/* Adds the place in `source` to a message, then that line with a mark under it. */
void sfi_point_at(sfsm_error *error, const char *source, size_t at);
/* Writes a message, and does that. `error` may be NULL. */
void sfi_mistake_at(sfsm_error *error, sfsm_status status, const char *source, size_t at, const char *format,
                    va_list arguments);

#endif

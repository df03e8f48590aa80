/* Refuses a script that an editor saved in a way that Lua would misread, or report in riddles. */
#ifndef SFL_SCRIPT_TEXT_H
#define SFL_SCRIPT_TEXT_H

#include <stddef.h>

/* NULL if the text is fine; otherwise the cause, with its line or 0. */
const char *sfl_text_problem(const char *text, size_t length, int *line);

#endif

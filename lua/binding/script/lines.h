/* Finds the lines of a body's triggers and keys. They are plain tables, of which Lua remembers nothing, so this reads
 * the script's text. */
#ifndef SFL_LINES_H
#define SFL_LINES_H

#include "../runtime/runtime.h"

/* The file in what lua_getinfo's "S" gave. Unlike `short_src`, it is never cut. */
const char *sfl_file_of(const lua_Debug *function);

/* Pushes the file of the Lua code that is calling, and what sfl_push_lines needs of it. Returns the line, or 0. */
int sfl_push_caller(lua_State *L, Runtime *runtime);

/* The text in the second of those values, if it was read from the caller's file; else NULL. */
const char *sfl_file_text(lua_State *L, int source_at, size_t *length);

/* Pushes a table from a body's indexes and keys to their lines; or false, unless the body of `count` items is written
 * out after `name` on `line`. `source_at` has the second value that sfl_push_caller pushed. */
void sfl_push_lines(lua_State *L, int source_at, int line, const char *name, size_t count);

#endif

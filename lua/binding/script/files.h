/* Reads whole files: scripts and scenarios. */
#ifndef SFL_FILES_H
#define SFL_FILES_H

#include "../runtime/runtime.h"

/* These push a file's text; or else why not, and return false. The first reads the disk, or in LÖVE the game's own
 * files before that. The second uses the load's `read`, if it has one. */
bool sfl_push_game_file(lua_State *L, Runtime *runtime, const char *path);
bool sfl_push_file(lua_State *L, Runtime *runtime, const char *path);
/* Likewise, popping a function that answers as love.filesystem.read does: text, or nil and perhaps a reason. */
bool sfl_push_from_function(lua_State *L, const char *path);

#endif

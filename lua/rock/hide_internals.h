/* Does what -fvisibility=hidden does, for LuaRocks, whose rockspecs cannot give flags. The pragma would also hide what
 * other libraries declare, and the link would then fail, so every header of theirs that the module uses comes first. */
#include <assert.h>
#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <lauxlib.h>
#include <locale.h>
#include <lua.h>
#include <lualib.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#ifdef LUA_JITLIBNAME
#include <luajit.h>
#endif

#pragma GCC visibility push(hidden)

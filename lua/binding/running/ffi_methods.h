/* Methods that LuaJIT can compile. */
#ifndef SFL_FFI_METHODS_H
#define SFL_FFI_METHODS_H

#include "../runtime/runtime.h"

/* On LuaJIT, the first call puts them in place of the classic ones. It may raise. */
void sfl_install_ffi_methods(lua_State *L, Runtime *runtime);

/* Lua can unwind out of a staged frame, or yield from it, and leave the machine busy. If that has happened to the
 * core call's machine, this finishes the staged frame, and raises. */
void sfl_end_abandoned_frame(CoreCall *core_call);

#endif

/* Methods that LuaJIT can compile. */
#ifndef SFL_FFI_METHODS_H
#define SFL_FFI_METHODS_H

#include "../runtime/runtime.h"

/* On LuaJIT, the first call puts them in place of the classic ones. It may raise. */
void sfl_install_ffi_methods(lua_State *L, Runtime *runtime);

#endif

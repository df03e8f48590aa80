/* What the Lua code of ffi_methods.c calls through LuaJIT's FFI, which does not end a compiled trace.
 *
 * Lua must not be touched during such a call, by these or by anything that the core calls. So each either does all
 * that the classic method would, or changes nothing and leaves the work to it. A `name` is the text of a Lua string. */
#ifndef SFL_FFI_CALLS_H
#define SFL_FFI_CALLS_H

#include "../runtime/runtime.h"

/* What they answer, apart from a failed status. ffi_methods.c has the same numbers. */
enum { FFI_FALSE, FFI_TRUE, FFI_DECLINED };

/* NaN if it declines. */
double sfl_ffi_get_number(const Box *box, const char *name);
int sfl_ffi_get_boolean(const Box *box, const char *name);
int sfl_ffi_set_number(const Box *box, const char *name, double number);
int sfl_ffi_set_boolean(const Box *box, const char *name, bool boolean);
int sfl_ffi_is(const Box *box, const char *name);

/* Whether the machine is still running. */
int sfl_ffi_update(const Box *box, double dt);
/* Gives an sfsm_status, or FFI_NOT_SENT. */
enum { FFI_NOT_SENT = 100 };
int sfl_ffi_send(const Box *box, const char *name);

#endif

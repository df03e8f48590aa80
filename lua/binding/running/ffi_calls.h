/* What the Lua code of ffi_methods.c calls through LuaJIT's FFI, which does not end a compiled trace.
 *
 * Lua must not be touched during such a call, by these or by anything that the core calls. So each either does all
 * that the classic method would, or changes nothing and leaves the work to it. A `name` is the text of a Lua string. */
#ifndef SFL_FFI_CALLS_H
#define SFL_FFI_CALLS_H

#include "../runtime/runtime.h"

/* What they answer, apart from a failed status. ffi_methods.c has the same numbers. */
enum { FFI_FALSE, FFI_TRUE, FFI_DECLINED, FFI_REST, FFI_UPDATE = FFI_REST, FFI_CONDITION = 1 << 30 };

/* These two give NaN if they decline. */
double sfl_ffi_get_number(const Box *box, const char *name);
double sfl_ffi_time(const Box *box);
int sfl_ffi_get_boolean(const Box *box, const char *name);
int sfl_ffi_set_number(const Box *box, const char *name, double number);
int sfl_ffi_set_boolean(const Box *box, const char *name, bool boolean);
int sfl_ffi_is(const Box *box, const char *name);
/* The id of the innermost state, if there is just one; otherwise 0. And the number of the chart that it is of. */
int sfl_ffi_state(const Box *box);
double sfl_ffi_chart(const Box *box);

/* Whether the machine is still running. But a chart with Lua functions has its frame run in stages, in its owner's
 * `staged`. The answer may then be FFI_UPDATE or FFI_CONDITION plus a Callback's number, which Lua must run before it
 * continues; or FFI_REST, after which a classic function must finish the frame. */
int sfl_ffi_update(const Box *box, double dt);
int sfl_ffi_continue(const Box *box, bool holds);
/* Gives an sfsm_status, or FFI_NOT_SENT. */
enum { FFI_NOT_SENT = 100 };
int sfl_ffi_send(const Box *box, const char *name);

#endif

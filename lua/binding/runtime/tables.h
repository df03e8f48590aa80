/* How the core reads and rolls back the Lua tables that it is given. */
#ifndef SFL_TABLES_H
#define SFL_TABLES_H

#include "runtime.h"

/* Functions of an sfsm_host. */
sfsm_value sfl_read_field(sfsm_value self, sfsm_value key, sfsm_machine *asker);
sfsm_status sfl_to_record(sfsm_value self, sfsm_record *out);
sfsm_status sfl_from_record(sfsm_value self, const sfsm_record *items);
bool sfl_is_null(sfsm_value self);

/* Whether a copy of the value would be as good as the value: it is a table with no metatable, or with the mark that a
 * JSON library leaves. It cannot raise. */
bool sfl_is_plain_table(lua_State *L, int at);

#endif

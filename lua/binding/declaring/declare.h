/* What fsm.chart and fsm.state note down. Nothing in a body is checked until its chart is built. */
#ifndef SFL_DECLARE_H
#define SFL_DECLARE_H

#include "../runtime/runtime.h"

/* The slots of a declaration, which is the user table of a state's userdata. */
enum {
    DECLARED_NAME = 1,
    DECLARED_FILE,
    DECLARED_LINE,
    DECLARED_BODY,
    DECLARED_LINES,
    DECLARED_SOURCE,     /* of the function that made it: see lines.h */
    DECLARED_RESTRICTED, /* a restricted script made it */
    DECLARED_SIZE = DECLARED_RESTRICTED
};

/* If the value is what `state "name"` gives before its body, returns the name. */
const char *sfl_unfinished_name(lua_State *L, int at);

/* Replaces the declaration on top with its chart, or raises. */
void sfl_build_chart(lua_State *L, Runtime *runtime);

/* fsm.chart and fsm.state. */
int sfl_declare_chart(lua_State *L);
int sfl_declare_state(lua_State *L);
int sfl_declare_restricted_state(lua_State *L);

#endif

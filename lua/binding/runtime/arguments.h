/* Checks what scripts pass: names, tables of options, lists and variables. */
#ifndef SFL_ARGUMENTS_H
#define SFL_ARGUMENTS_H

#include "runtime.h"

/* As in "a number" or "nil", for messages. */
const char *sfl_kind_of(lua_State *L, int at);
/* The string at `at`, or NULL if it is anything else or holds a NUL. */
const char *sfl_to_name(lua_State *L, int at);
/* Likewise, but raises. `what` is like "a state's name". */
const char *sfl_check_name(lua_State *L, int at, const char *what);
SFL_NORETURN void sfl_wrong_type(lua_State *L, int at, const char *what, const char *wanted);
/* For a method that was called on something else, most often with a dot. */
SFL_NORETURN void sfl_wrong_self(lua_State *L, const char *type, const char *variable);
/* Leaves exactly `count` arguments, the object among them. It raises if that would drop any but nils. */
void sfl_limit_arguments(lua_State *L, int count);

/* A number, or 0 for nil. The core checks its range. */
static inline double sfl_check_seconds(lua_State *L, int at, const char *what) {
    int type = lua_type(L, at);
    if (!SFL_LIKELY(type == LUA_TNUMBER) && type > LUA_TNIL) sfl_wrong_type(L, at, what, "a number");
    return lua_tonumber(L, at);
}

/* Pushes a field without metamethods, and returns its type. `at` counts from the bottom, here and below. */
int sfl_push_raw(lua_State *L, int at, const char *key);

/* The bytewise first string key after `after` (or NULL) that is not in `known`, or NULL. */
const char *sfl_unknown_key(lua_State *L, int at, const char *const *known, const char *after);

/* A key that people bring from other libraries. The list ends with one that has no name. */
typedef struct ForeignKey {
    const char *theirs;
    const char *ours;   /* it is recognised only where this key is allowed */
    const char *advice; /* or NULL, if `ours` does the same job */
} ForeignKey;
extern const ForeignKey sfl_foreign_keys[];

/* Pushes "unknown KIND 'key'", with the known one that was probably meant. */
const char *sfl_push_unknown(lua_State *L, const char *kind, const char *key, const char *const *known);

/* Leaves `at` on top of the stack, and requires nil or a table with only these keys there. */
void sfl_check_options(lua_State *L, int at, const char *const *known);
/* Pushes an option, or nil, and returns whether there is one. LUA_TNONE allows any type. */
bool sfl_push_option(lua_State *L, int at, const char *key, int type);

typedef struct ListShape {
    size_t length; /* the highest index */
    size_t gap;    /* the first index that holds nil, or 0 */
    size_t names;  /* string keys */
    size_t others; /* keys that are neither names nor indexes */
} ListShape;

ListShape sfl_measure_list(lua_State *L, int at);
/* NULL for a list with no gaps or other keys, whose length it stores. Otherwise it pushes what is wrong. */
const char *sfl_list_problem(lua_State *L, int at, size_t *length);
/* Likewise for item `index` of a sequence: a name, or {name, data}. It pushes the data, or else what is wrong. */
const char *sfl_item_problem(lua_State *L, int at, size_t index, const char **name);

/* Pushes memory that holds the table's keys in bytewise order, as fields with nil values. NULL if one is not a name. */
sfsm_field *sfl_push_sorted_names(lua_State *L, int at);
/* Likewise with the values, for variables. On NULL, what is wrong is on top. */
sfsm_field *sfl_push_variables(lua_State *L, int at);

#endif

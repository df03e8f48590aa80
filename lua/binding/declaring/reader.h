/* Reads the keys of bodies and triggers while a chart is built.
 *
 * A key that is wrong is an error. If the load has a `report` function, that is told instead, and the key reads as
 * absent. Whatever a description points at is left on the stack, or is in the declaration. */
#ifndef SFL_READER_H
#define SFL_READER_H

#include "../runtime/store.h"

/* The stack while a chart is built. */
enum { BUILD_DECLARATION = 1, BUILD_CODE, BUILD_CALLBACKS, BUILD_METAS, BUILD_REPORT, BUILD_FIRST_ERROR };

/* Whatever C memory it names is freed when the build ends, even by an error. */
typedef struct Build {
    lua_State *L;
    Runtime *runtime;
    sfsm_allocator allocator;
    Store *code;
    sfsm_builder *builder;
    sfsm_chart *chart;
    sfsm_record *records; /* a list of those made for constants */
    uint32_t budget;      /* as declared or inherited, or 0 */
    size_t bytes;         /* a rough count of what the core was given */
    bool stopped;         /* the builder has failed */
    bool core_reported;
    const sfsm_novel_desc *novel; /* if the chart has the novel's states, which go in last */
} Build;

/* A body or a trigger. */
typedef struct Reader {
    Build *build;
    int at;
    int lines_at; /* its table of lines, or 0 */
    const char *kind, *name, *file;
    int line;
} Reader;

/* The line of a key, or with no key of an index, or else the reader's own. */
int sfl_line_of(const Reader *reader, const char *key, size_t index);
/* The format is lua_pushfstring's. */
void sfl_complain(const Reader *reader, int line, const char *format, ...);
/* Reports the message on top, which has its place in it. */
void sfl_report(Build *build);
/* Complains that the value on top is not what `key` takes. */
void sfl_complain_of_type(const Reader *reader, const char *key, const char *wanted);
void sfl_check_keys(const Reader *reader, const char *const *known);

bool sfl_read_flag(const Reader *reader, const char *key);
const char *sfl_read_name(const Reader *reader, const char *key);
/* Pushes a key's value, and returns whether it is a table. Anything else but nil is wrong. */
bool sfl_read_table(const Reader *reader, const char *key);
/* Likewise for a list, whose length it returns. */
size_t sfl_read_list(const Reader *reader, const char *key);
/* Likewise for a list of names. The result ends with NULL, or is NULL. */
const char **sfl_read_names(const Reader *reader, const char *key);
/* Likewise for one name, or a list of them. */
const char **sfl_read_one_or_more_names(const Reader *reader, const char *key);
/* A table of names and scalars, such as `vars`, or NULL. */
const sfsm_field *sfl_read_fields(const Reader *reader, const char *key);
/* A function or a string. `fn` is how a function is to be called. */
sfsm_action sfl_read_action(const Reader *reader, const char *key, void (*fn)(const sfsm_call *call));
Callback *sfl_read_function(const Reader *reader, const char *key);
/* Pops a function. */
Callback *sfl_add_callback(Build *build);
/* Pushes one of the CODE_ tables of the chart, which is made on first need. */
void sfl_push_code_table(Build *build, int slot);

#endif

/* A chart's `data` and `meta`. Plain tables become records, which need no Lua state; anything else is shared. */
#ifndef SFL_CONSTANTS_H
#define SFL_CONSTANTS_H

#include "reader.h"

/* The results last until the build ends. The first pops its value, which belongs to `key`. */
sfsm_value sfl_take_data(const Reader *reader, const char *key);
sfsm_value sfl_read_data(const Reader *reader);
/* It also notes the value itself in the chart's table, under the state's name, or `true` for the chart. */
sfsm_value sfl_read_meta(const Reader *reader, const char *state);
/* Once the chart is built: files each declared `meta` under the core's copy, which charts made from this one share. */
void sfl_file_metas(Build *build);

#endif

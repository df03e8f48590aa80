/* Reads the keys by which a chart is made of other charts. */
#ifndef SFL_COMPOSING_H
#define SFL_COMPOSING_H

#include "reader.h"

/* The chart that `extends` or `use` gives, or NULL. The new chart keeps that one's Lua values alive. */
sfsm_chart *sfl_read_chart(const Reader *reader, const char *key);
const sfsm_connection *sfl_read_connections(const Reader *state);
/* For a body that extends something. Lists those of `keys` that it sets to false, and which it so removes, except for
 * `kept`, where false is a value. From then on they read as absent. */
const char *const *sfl_read_removed_keys(const Reader *reader, const char *const *keys, const char *const *kept);

#endif

/* The parts of building a chart from its declaration. */
#ifndef SFL_BUILD_H
#define SFL_BUILD_H

#include "reader.h"

/* The keys that each kind of table may have. The lists end with NULL. */
extern const char *const sfl_chart_keys[], *const sfl_state_keys[], *const sfl_trigger_keys[];

/* Starts the builder from the chart's own keys. */
void sfl_begin_chart(const Reader *chart);
/* `state` is NULL for one of the chart's. */
void sfl_add_trigger(const Reader *trigger, const char *state);

#endif

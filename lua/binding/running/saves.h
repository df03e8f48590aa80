/* What declarations need of saves. */
#ifndef SFL_SAVES_H
#define SFL_SAVES_H

#include "../runtime/runtime.h"

/* The `migrate` of a chart whose `user` is its store. */
sfsm_status sfl_migrate(void *user, sfsm_value *save, sfsm_error *error);

#endif

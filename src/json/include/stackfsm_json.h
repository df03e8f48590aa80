/* stackfsm with Jansson: saves as JSON text, for C hosts. Lua reads and writes the same text with any JSON library. */
#ifndef STACKFSM_JSON_H
#define STACKFSM_JSON_H

#include "stackfsm.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { SFSM_MAX_JSON = 1 << 30 }; /* bytes */

/* The tree that sfsm_save or sfsm_crowd_save gave, as UTF-8 with a NUL after it; or NULL. It is yours to `free`. */
SFSM_API char *sfsm_to_json(sfsm_value save, sfsm_error *error);
/* A tree for sfsm_restore or sfsm_crowd_restore, which is yours to release; or nil. `allocator` may be NULL. */
SFSM_API sfsm_value sfsm_from_json(const char *text, size_t length, const sfsm_allocator *allocator, sfsm_error *error);

#ifdef __cplusplus
}
#endif

#endif

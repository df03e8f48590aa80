/* Deep copies of values, in which tables that were one stay one. */
#ifndef SFSM_BASE_COPY_H
#define SFSM_BASE_COPY_H

#include "record.h"
#include "value.h"

/* A map from addresses to values, which it does not own. */
typedef struct AddressMap {
    struct AddressSlot {
        const void *address;
        sfsm_value value;
    } * slots;
    size_t count, capacity;
} AddressMap;

/* NULL if it is absent. */
sfsm_value *sfi_map_find(const AddressMap *map, const void *address);
bool sfi_map_put(AddressMap *map, const sfsm_allocator *allocator, const void *address, sfsm_value value);
/* Keeps its memory, unless that is far more than it was using. */
void sfi_map_clear(AddressMap *map, const sfsm_allocator *allocator);
void sfi_map_free(AddressMap *map, const sfsm_allocator *allocator);

typedef struct Copier {
    const sfsm_allocator *allocator;
    bool opens_hosts; /* plain host tables become records; otherwise every host value is shared */
    int max_depth;    /* default: SFSM_MAX_NESTING */
    /* Gives a kept stand-in for a host value that is not copied. The default is the value itself. */
    sfsm_status (*replace)(struct Copier *copier, sfsm_value host, sfsm_value *out, int depth);
    void *user;
    AddressMap copies;
    ARRAY(sfsm_value) pinned; /* whatever the map names stays alive, so that no address is used twice */
} Copier;

/* The source is not written, not even a count, so that threads may copy one chart's constants. A cycle is SFSM_INVALID.
 */
sfsm_status sfi_copy_with(Copier *copier, sfsm_value from, sfsm_value *out, int depth);
void sfi_copier_free(Copier *copier);

/* One copy, sharing host values. */
sfsm_status sfi_copy(const sfsm_allocator *allocator, sfsm_value from, sfsm_value *out);
/* Like sfi_write, for a value whose count must not be written, such as a chart's. */
void sfi_write_copy(Writer *writer, sfsm_record *to, const char *key, sfsm_value value);

#endif

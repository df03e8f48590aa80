/* What a host's pointer to a machine points at. */
#ifndef SFSM_MACHINE_HANDLE_H
#define SFSM_MACHINE_HANDLE_H

#include "state.h"

typedef struct Owner Owner;

/* Handles are in arrays, each directly after a pointer to its owner. A lone machine's has the length 1. */
typedef union HandleHeader {
    Owner *owner;
    uint64_t alignment;
} HandleHeader;

struct sfsm_machine {
    void *context;
    unsigned position : 24; /* the crowd's to use, until it is NO_POSITION */
    unsigned index : 8;     /* in the array */
    unsigned number : 31;   /* these two are a crowd's */
    unsigned is_freed : 1;
};

enum { LONE_POSITION = 0xFFFFFE, NO_POSITION };

static inline bool sfi_is_closed(const sfsm_machine *machine) { return !machine || machine->position == NO_POSITION; }
static inline bool sfi_is_lone(const sfsm_machine *machine) { return machine->position == LONE_POSITION; }

static inline Owner *sfi_owner_of(const sfsm_machine *machine) {
    return ((const HandleHeader *)(const void *)(machine - machine->index) - 1)->owner;
}

#endif

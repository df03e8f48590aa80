/* The functions that are told what a machine does. */
#ifndef SFSM_MACHINE_OBSERVERS_H
#define SFSM_MACHINE_OBSERVERS_H

#include "../base/memory.h"

typedef struct Observer {
    sfsm_watcher fn; /* NULL in a free place. Places stay put, since an observer may remove itself as it is told */
    void *user;
    uint32_t types;  /* a bit for each sfsm_notice_type */
    bool is_watcher; /* it is the one that sfsm_watch replaces */
} Observer;

typedef struct Observers {
    ARRAY(Observer) list;
    uint32_t types; /* that any of them wants */
} Observers;

/* Adds an observer, or changes the types of one that is there; with no types, removes it. False if memory ran out. */
bool sfi_set_observer(Observers *observers, const sfsm_allocator *allocator, Observer observer);

/* Observers of only these cost a running machine nothing. */
enum {
    RARE_NOTICES =
        1U << SFSM_NOTICE_RESTORE | 1U << SFSM_NOTICE_RELOAD | 1U << SFSM_NOTICE_FAILED | 1U << SFSM_NOTICE_FREED
};

#endif

/* A reading: what one reader has done and chosen, which outlives loads. It is kept beside the machine. */
#ifndef SFSM_NOVEL_READING_H
#define SFSM_NOVEL_READING_H

#include "novel.h"

/* One thing that the reader has passed. Each `mark` is a hash of the whole way there, and a variable holds the last. So
 * after any load or rewind the trail is cut back to the part that really led to the present page. */
typedef struct Footprint {
    FootprintKind kind;
    uint32_t mark;
    sfsm_value speaker, text;
    sfsm_snapshot *snapshot;
} Footprint;

typedef struct Reading {
    sfsm_host host; /* makes it a value, which the machine releases */
    sfsm_allocator allocator;
    sfsm_record *read;        /* the ids of the texts that have been read */
    sfsm_record *lasting;     /* every `sf.` variable that it has met, also those that this story does not name */
    const sfsm_chart *chart;  /* whose variables `lasting` was last given; only compared */
    sfsm_record *translation; /* texts by id, or NULL */
    uint32_t language;        /* a hash of them */
    ARRAY(Footprint) trail;
    uint32_t checkpoints;
    bool skipping;
} Reading;

static inline Reading *sfi_find_reading(const sfsm_machine *machine) {
    return (Reading *)sfi_reading_of(machine).as.host;
}

/* NULL if memory ran out. */
Reading *sfi_need_reading(sfsm_machine *machine);

#endif

/* A configuration: which states are active in the top entry, and what the poll remembers of their triggers. */
#ifndef SFSM_PLAN_CONFIGURATION_H
#define SFSM_PLAN_CONFIGURATION_H

#include "../chart/chart.h"

/* A configuration is `config_words` words: these flags, then the state in each slot, then the latches. */
enum { CONFIG_UNSTARTED = 1, CONFIG_CLOSED = 2 };

/* The slot of an entry's top-level state. The chart has slot 0. */
enum { TOP_SLOT = 1 };

static inline const sfsm_id *sfi_slots(const uint32_t *words) { return words + 1; }
static inline sfsm_id *sfi_writable_slots(uint32_t *words) { return words + 1; }

/* The top entry is *awake* once it has been entered or resumed. Until then no slot holds a state. */
static inline bool sfi_has_entry(const uint32_t *words) { return sfi_slots(words)[TOP_SLOT] != SFSM_NONE; }

static inline bool sfi_has_state(const sfsm_chart *chart, const uint32_t *words, sfsm_id state) {
    return sfi_slots(words)[chart->states[state].slot] == state;
}

/* Likewise for a state or a tag. */
bool sfi_has_match(const sfsm_chart *chart, const uint32_t *words, sfsm_id id);
/* Writes up to `capacity` innermost states, and returns how many there are. */
size_t sfi_innermost_states(const sfsm_chart *chart, const uint32_t *words, sfsm_id *out, size_t capacity);
/* The first of them, or SFSM_NONE. */
sfsm_id sfi_first_innermost(const sfsm_chart *chart, const uint32_t *words);

static inline uint32_t sfi_latch_word(const sfsm_chart *chart, uint32_t latch) {
    return 1 + chart->slot_count + latch / 32;
}

static inline bool sfi_latch(const sfsm_chart *chart, const uint32_t *words, uint32_t latch) {
    return words[sfi_latch_word(chart, latch)] >> latch % 32 & 1;
}

static inline void sfi_set_latch(const sfsm_chart *chart, uint32_t *words, uint32_t latch, bool set) {
    uint32_t *word = &words[sfi_latch_word(chart, latch)], bit = (uint32_t)(latch != NO_LATCH) << latch % 32;
    *word = set ? *word | bit : *word & ~bit;
}

/* A configuration that the chart's cache holds is shared by all machines that are in it, and leads to its plans. One
 * that it does not hold has the number 0, and only words. */
typedef struct Configuration {
    const uint32_t *words;
    uint32_t number;        /* from 1, in the order in which they were first needed */
    uint32_t listed_events; /* how many event ids, from 0, have a place in `events` */
    bool has_always;
    AtomicPointer frame;    /* a FramePlan, once one has been needed */
    AtomicPointer always;   /* a ChangePlan, likewise */
    AtomicPointer events[]; /* ChangePlans by event id. Those of later events are in the cache's table */
} Configuration;

#endif

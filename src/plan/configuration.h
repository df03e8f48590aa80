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
/* The first of them that is in or below the slot, or SFSM_NONE. */
sfsm_id sfi_first_innermost(const sfsm_chart *chart, const uint32_t *words, uint32_t slot);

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

/* The flags and the chart's latches belong to no entry. */
static inline bool sfi_is_entry_word(const sfsm_chart *chart, uint32_t word) {
    return word && word - (1 + chart->slot_count) >= chart->chart_latch_words;
}

/* The top entry as a query sees it, even while it is not awake: its configuration, or the state that waits there. */
typedef struct TopEntry {
    const uint32_t *words;
    sfsm_id waiting;
} TopEntry;

static inline sfsm_id sfi_top_state(TopEntry top) { return top.waiting ? top.waiting : sfi_slots(top.words)[TOP_SLOT]; }

static inline bool sfi_top_has(const sfsm_chart *chart, TopEntry top, sfsm_id id) {
    return top.waiting ? sfi_state_matches(chart, top.waiting, id) : sfi_has_match(chart, top.words, id);
}

/* Sets the latches of the chart's triggers that aim at a state, as a copy of it is put in the entry with this index; or
 * clears those that this copy kept set, as it leaves. `reached_at` is the machine's, or NULL if the index is 0. */
void sfi_note_reached(const sfsm_chart *chart, uint32_t *words, const State *state, bool is_put, uint32_t *reached_at,
                      uint32_t index);

/* A configuration that the chart's cache holds is shared by all machines that are in it, and leads to its plans. One
 * that it does not hold has the number 0, and only words. */
typedef struct Configuration {
    const uint32_t *words;
    uint32_t number;        /* from 1, in the order in which they were first needed */
    uint32_t listed_events; /* how many event ids, from 0, have a place in `events` */
    sfsm_id innermost;      /* the first such state, or SFSM_NONE */
    bool has_always;
    AtomicPointer entryless; /* the Configuration with no entry, as covering this one's leaves it; once needed */
    AtomicPointer leaving;   /* the ChangePlan that exits the entry, likewise */
    AtomicPointer frame;     /* a FramePlan, likewise */
    AtomicPointer always;    /* a ChangePlan, likewise */
    AtomicPointer events[];  /* ChangePlans by event id. Those of later events are in the cache's table */
} Configuration;

#endif

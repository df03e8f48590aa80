/* Requests that wait their turn. */
#ifndef SFSM_MACHINE_QUEUE_H
#define SFSM_MACHINE_QUEUE_H

#include "../chart/chart.h"

typedef struct Runner Runner;

/* A request that another part of the library defines, such as a restore. Embed it first in a struct. */
typedef struct Job {
    void (*run)(struct Job *job, Runner *runner);
    void (*free)(struct Job *job); /* called once, whether or not it ran */
    bool urgent; /* from outside it discards the queue and acts at once, even on a machine that has not started */
} Job;

/* Verbs beyond those of sfsm_verb. */
enum { VERB_START = SFSM_SEND + 1, VERB_CLOSE, VERB_JOB };

/* In a queue it owns its value, name and job; elsewhere it borrows the first two. */
typedef struct Request {
    uint8_t verb;
    sfsm_id id, alias; /* the second is as in an EventKey */
    uint32_t more;     /* how many of the requests after it are the rest of its sequence */
    uint32_t entry;    /* of a `done` or `popped` event: the index of the entry that it belongs to, plus 1 */
    uint32_t caller;   /* of a routine's `call`: the index of its task */
    uint32_t highest;  /* once it has been passed over: the greatest `entry` from the head up to it */
    uint32_t part;     /* these two say in which callback it was made, for the short names in its sequence */
    sfsm_id asker;
    sfsm_value value;
    const char *name; /* of an event that has no id; in a queue it has a TextHeader */
    Job *job;
    sfsm_machine *receiver; /* only in a crowd's queue; NULL is every member */
} Request;

typedef struct Queue {
    ARRAY(Request) requests; /* its count is 0 whenever none waits */
    uint32_t head;           /* those before it are gone */
    uint32_t bound;          /* how many belong to an entry */
    uint32_t passed;         /* how many of those, from the head, were found to be held for an entry that sleeps */
} Queue;

/* Adds a copy of the request, whole or not at all, and owns its job if that succeeds. With `items`, a push has that
 * sequence of `more` + 1 valid states; without, the rest of a sequence follows `request` in memory. */
sfsm_status sfi_enqueue(Queue *queue, const sfsm_allocator *allocator, const sfsm_chart *chart, const Request *request,
                        const sfsm_item *items);
/* The position of the first request that is not an event held for another entry than `awake`, which is as a Request's
 * `entry`. With none, the count. */
uint32_t sfi_queue_next(Queue *queue, uint32_t awake);
/* Takes out `count` requests from the head, or from where sfi_queue_next said, without releasing them. */
void sfi_dequeue(Queue *queue, uint32_t at, uint32_t count);
/* Adds places before all that wait, for the caller to fill from the head on. False if memory ran out. */
bool sfi_make_room_at_head(Queue *queue, const sfsm_allocator *allocator, uint32_t count);
/* Makes a request own its value and name. */
sfsm_status sfi_request_keep(Request *request, const sfsm_allocator *allocator);
void sfi_request_release(Request *request);
/* Drops the events that belong to the entry with this index. */
void sfi_queue_drop_bound(Queue *queue, uint32_t index);
void sfi_queue_clear(Queue *queue);
const char *sfi_enqueue_failure(sfsm_status status);

static inline bool sfi_suits_unstarted(const Request *request) {
    return request->verb == VERB_START || request->verb == VERB_CLOSE || (request->job && request->job->urgent);
}

static inline sfsm_id sfi_item_state(const sfsm_chart *chart, const Request *request, const sfsm_item *item) {
    if (item->state || !item->name) return item->state;
    return sfi_find_local(chart, request->part, request->asker, SFSM_STATE, item->name);
}

#endif

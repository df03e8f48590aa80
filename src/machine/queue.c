#include "queue.h"

void sfi_request_release(Request *request) {
    sfi_clear(&request->value);
    if (request->name) sfsm_release(sfi_headed_text(request->name));
    if (request->job) request->job->free(request->job);
}

static sfsm_status make_room(Queue *queue, const sfsm_allocator *allocator, size_t count) {
    uint32_t waiting = queue->requests.count - queue->head;
    if (waiting + count > SFSM_MAX_QUEUE) return SFSM_LIMIT;
    if (queue->head > waiting) {
        memcpy(queue->requests.items, queue->requests.items + queue->head, waiting * sizeof(Request));
        queue->requests.count = waiting;
        queue->head = 0;
    }
    return RESERVE(allocator, queue->requests, count) ? SFSM_OK : SFSM_NO_MEMORY;
}

sfsm_status sfi_request_keep(Request *request, const sfsm_allocator *allocator) {
    sfsm_value name = sfsm_text(request->name);
    sfsm_status status = sfi_keep(allocator, &name);
    if (status == SFSM_OK) status = sfi_keep(allocator, &request->value);
    if (status == SFSM_OK)
        request->name = name.as.text;
    else
        sfsm_release(name);
    return status;
}

sfsm_status sfi_enqueue(Queue *queue, const sfsm_allocator *allocator, const sfsm_chart *chart, const Request *request,
                        const sfsm_item *items) {
    uint32_t count = request->more + 1;
    sfsm_status status = make_room(queue, allocator, count);
    if (status != SFSM_OK) return status;
    Request *added = queue->requests.items + queue->requests.count;
    const sfsm_value *shared = &request->value;
    for (uint32_t i = 0; i < count; i++) {
        added[i] = request[items ? 0 : i];
        bool shares = items && items[i].data.type == SFSM_NIL;
        if (items) {
            added[i].id = sfi_item_state(chart, request, &items[i]);
            added[i].more = request->more - i;
            added[i].value = shares ? *shared : items[i].data;
        }
        status = sfi_request_keep(&added[i], allocator);
        if (status != SFSM_OK) {
            while (i--) sfi_request_release(&added[i]);
            return status;
        }
        if (shares) shared = &added[i].value;
    }
    queue->requests.count += count;
    queue->bound += request->entry != 0;
    return SFSM_OK;
}

bool sfi_make_room_at_head(Queue *queue, const sfsm_allocator *allocator, uint32_t count) {
    if (!RESERVE(allocator, queue->requests, count)) return false;
    Request *head = queue->requests.items + queue->head;
    memmove(head + count, head, (queue->requests.count - queue->head) * sizeof *head);
    queue->requests.count += count;
    queue->passed = 0;
    return true;
}

/* The first position that can hold an event of this entry. Those of lower entries may be many, and are not read. */
static uint32_t skip_lower(Queue *queue, uint32_t entry) {
    while (queue->passed && queue->requests.items[queue->head + queue->passed - 1].highest >= entry) queue->passed--;
    return queue->head + queue->passed;
}

uint32_t sfi_queue_next(Queue *queue, uint32_t awake) {
    Request *requests = queue->requests.items;
    uint32_t at = skip_lower(queue, awake ? awake : UINT32_MAX);
    for (; at < queue->requests.count && requests[at].entry && requests[at].entry != awake; at++) {
        uint32_t before = queue->passed++ ? requests[at - 1].highest : 0;
        requests[at].highest = before > requests[at].entry ? before : requests[at].entry;
    }
    return at;
}

static void rewind_if_empty(Queue *queue) {
    if (queue->head == queue->requests.count) queue->head = queue->requests.count = 0;
}

void sfi_dequeue(Queue *queue, uint32_t at, uint32_t count) {
    Request *requests = queue->requests.items;
    uint32_t before = at - queue->head, after = queue->requests.count - at - count;
    queue->bound -= requests[at].entry != 0;
    if (before > after) {
        memmove(requests + at, requests + at + count, after * sizeof *requests);
        queue->requests.count -= count;
    } else {
        if (before) memmove(requests + queue->head + count, requests + queue->head, before * sizeof *requests);
        queue->head += count;
    }
    rewind_if_empty(queue);
}

void sfi_queue_drop_bound(Queue *queue, uint32_t index) {
    uint32_t kept = skip_lower(queue, index + 1);
    if (queue->passed == queue->bound) return;
    for (uint32_t i = kept; i < queue->requests.count; i++) {
        Request *request = &queue->requests.items[i];
        if (request->entry == index + 1) {
            sfi_request_release(request);
            queue->bound--;
        } else {
            queue->requests.items[kept++] = *request;
        }
    }
    queue->requests.count = kept;
    rewind_if_empty(queue);
}

void sfi_queue_clear(Queue *queue) {
    for (uint32_t i = queue->head; i < queue->requests.count; i++) sfi_request_release(&queue->requests.items[i]);
    queue->head = queue->requests.count = queue->bound = queue->passed = 0;
}

const char *sfi_enqueue_failure(sfsm_status status) {
    return status == SFSM_LIMIT ? "past the limit of 1000000 waiting requests, or a value is past the limit on its size"
                                : sfi_keep_failure(status);
}

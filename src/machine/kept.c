/* Events that no trigger took, and that `buffer` or `defer` keeps for later. */
#include "engine.h"

static void remove_kept(Runner *r, uint32_t index) {
    Extras *extras = sfi_edit_extras(r);
    KeptEvent *kept = &extras->kept.items[index];
    sfi_request_release(&kept->event);
    memmove(kept, kept + 1, (--extras->kept.count - index) * sizeof *kept);
    if (r->next_offer > index + 1) r->next_offer--;
}

static bool is_same_event(const Request *a, const Request *b) {
    return a->id == b->id && (a->id || (a->name && b->name && strcmp(a->name, b->name) == 0));
}

void sfi_forget_buffered(Runner *r, const Request *event) {
    for (uint32_t i = r->chart->buffers_events ? r->state.extras->kept.count : 0; i--;) {
        const KeptEvent *kept = &r->state.extras->kept.items[i];
        if (!kept->deferred && is_same_event(&kept->event, event)) remove_kept(r, i);
    }
}

bool sfi_keep_event(Runner *r, const Request *event, sfsm_id keeper, const Keeping *keeping) {
    const sfsm_allocator *allocator = &r->owner->allocator;
    Extras *extras = sfi_edit_extras(r);
    if (!extras) return false;
    KeptEvent kept = {
        {.verb = SFSM_SEND, .id = event->id, .alias = event->alias, .value = event->value, .name = event->name},
        keeping->seconds,
        keeping->deferred,
        keeper,
        extras->stack.count + 1};
    size_t waiting = (size_t)extras->kept.count + extras->queue.requests.count - extras->queue.head;
    sfsm_status status = waiting >= SFSM_MAX_QUEUE             ? SFSM_LIMIT
                         : RESERVE(allocator, extras->kept, 1) ? sfi_request_keep(&kept.event, allocator)
                                                               : SFSM_NO_MEMORY;
    if (status != SFSM_OK) {
        sfi_fail(r, status, sfi_enqueue_failure(status));
        return false;
    }
    extras->kept.items[extras->kept.count++] = kept;
    sfi_notice_event(r, SFSM_NOTICE_KEPT, event, keeper);
    return true;
}

void sfi_release_deferred(Runner *r, sfsm_id state) {
    const Extras *extras = r->state.extras;
    for (uint32_t i = 0; i < extras->kept.count; i++) {
        KeptEvent *kept = &extras->kept.items[i];
        if (!kept->deferred || kept->keeper != state || kept->entry != extras->stack.count + 1) continue;
        kept->entry = 0;
        r->deferred_due = true;
    }
}

static bool is_released(const KeptEvent *kept) { return kept->deferred && !kept->entry; }

void sfi_resend_deferred(Runner *r) {
    uint32_t count = 0, left = 0;
    r->deferred_due = false;
    for (uint32_t i = 0; i < r->state.extras->kept.count; i++) count += is_released(&r->state.extras->kept.items[i]);
    if (!count) return;
    Extras *extras = sfi_edit_extras(r);
    if (!sfi_make_room_at_head(&extras->queue, &r->owner->allocator, count)) {
        sfi_fail(r, SFSM_NO_MEMORY, OUT_OF_MEMORY);
        return;
    }
    Request *queued = extras->queue.requests.items + extras->queue.head;
    for (uint32_t i = 0; i < extras->kept.count; i++) {
        const KeptEvent *kept = &extras->kept.items[i];
        if (is_released(kept))
            *queued++ = kept->event;
        else
            extras->kept.items[left++] = *kept;
    }
    extras->kept.count = left;
    if (r->next_offer) sfi_begin_offers(r);
}

void sfi_age_kept_events(Runner *r, double dt) {
    for (uint32_t i = 0; r->chart->buffers_events && i < r->state.extras->kept.count;) {
        KeptEvent *kept = &r->state.extras->kept.items[i];
        kept->seconds_left -= dt;
        if (kept->seconds_left >= -TIME_TOLERANCE) {
            i++;
            continue;
        }
        sfi_notice_event(r, SFSM_NOTICE_EXPIRED, &kept->event, SFSM_NONE);
        remove_kept(r, i);
    }
}

/* Events that callbacks send meanwhile are queued, so the kept ones stay where they are. */
void sfi_offer_next(Runner *r) {
    const Extras *extras = r->state.extras;
    uint32_t index = r->chart->buffers_events ? r->next_offer - 1 : extras->kept.count;
    while (index < extras->kept.count && extras->kept.items[index].deferred) index++;
    r->next_offer = index < extras->kept.count ? index + 2 : 0;
    if (r->next_offer && sfi_offer(r, &extras->kept.items[index].event)) remove_kept(r, index);
}

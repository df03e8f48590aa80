/* What a reader has done, which outlives loads: read marks, the backlog, and the pages to step back to. */
#include "reading.h"

/* At either limit the oldest footprints go, until half are left. */
enum { MOST_FOOTPRINTS = 8000, MOST_CHECKPOINTS = 200 };

static void erase(Reading *reading, uint32_t first, uint32_t end) {
    Footprint *trail = reading->trail.items;
    if (first == end) return;
    for (uint32_t i = first; i < end; i++) {
        reading->checkpoints -= trail[i].snapshot != NULL;
        sfsm_snapshot_free(trail[i].snapshot);
        sfsm_release(trail[i].speaker);
        sfsm_release(trail[i].text);
    }
    memmove(trail + first, trail + end, (reading->trail.count - end) * sizeof *trail);
    reading->trail.count -= end - first;
}

static void release_reading(sfsm_value self) {
    Reading *reading = (Reading *)self.as.host;
    erase(reading, 0, reading->trail.count);
    FREE_ARRAY(&reading->allocator, reading->trail);
    sfsm_release(sfsm_record_value(reading->read));
    sfsm_release(sfsm_record_value(reading->lasting));
    sfsm_release(sfsm_record_value(reading->translation));
    sfi_free(&reading->allocator, reading, sizeof *reading);
}

Reading *sfi_need_reading(sfsm_machine *machine) {
    Reading *reading = sfi_find_reading(machine);
    if (reading) return reading;
    const sfsm_allocator *allocator = sfi_allocator_of(machine);
    if ((reading = sfi_alloc(allocator, sizeof *reading)) == NULL) return NULL;
    *reading = (Reading){.host.release = release_reading,
                         .allocator = *allocator,
                         .chart = sfsm_chart_of(machine),
                         .read = sfsm_record_new(allocator),
                         .lasting = sfsm_record_new(allocator)};
    sfsm_value value = {.type = SFSM_HOST, .as.host = &reading->host};
    if (reading->read && reading->lasting && sfi_set_reading(machine, value)) return reading;
    release_reading(value);
    return NULL;
}

/* ---- The trail ---- */

static uint32_t present_mark(const sfsm_machine *machine) {
    double mark = sfi_story_get(machine, PAGE_TRAIL).as.number;
    return mark >= 0 && mark <= UINT32_MAX ? (uint32_t)mark : 0;
}

/* How many footprints lead to the present page. */
static uint32_t live_count(const Reading *reading, const sfsm_machine *machine) {
    uint32_t count = reading ? reading->trail.count : 0, mark = present_mark(machine);
    while (count && reading->trail.items[count - 1].mark != mark) count--;
    return count;
}

static void make_room(Reading *reading, const sfsm_machine *machine) {
    erase(reading, live_count(reading, machine), reading->trail.count);
    if (reading->trail.count == MOST_FOOTPRINTS) erase(reading, 0, MOST_FOOTPRINTS / 2);
    uint32_t kept = reading->checkpoints == MOST_CHECKPOINTS ? MOST_CHECKPOINTS / 2 : reading->checkpoints;
    for (Footprint *footprint = reading->trail.items; reading->checkpoints > kept; footprint++) {
        reading->checkpoints -= footprint->snapshot != NULL;
        sfsm_snapshot_free(footprint->snapshot);
        footprint->snapshot = NULL;
    }
}

sfsm_status sfi_leave_footprint(sfsm_machine *machine, FootprintKind kind, sfsm_value speaker, sfsm_value text) {
    Reading *reading = sfi_need_reading(machine);
    if (!reading) return SFSM_NO_MEMORY;
    make_room(reading, machine);
    uint32_t way[] = {present_mark(machine), kind, text.length ? sfi_hash(text.as.text, text.length) : 0};
    if (!APPEND(&reading->allocator, reading->trail, ((Footprint){.kind = kind, .mark = sfi_hash(way, sizeof way)})))
        return SFSM_NO_MEMORY;
    Footprint *footprint = &LAST(reading->trail);
    sfi_story_set(machine, PAGE_TRAIL, sfsm_number(footprint->mark));
    if (kind == FOOTPRINT_CHECKPOINT) {
        /* A running routine cannot be copied, and then there is just no stepping back. */
        sfsm_status status = sfsm_take_snapshot(machine, &footprint->snapshot);
        if (status != SFSM_OK) {
            sfsm_snapshot_free(footprint->snapshot);
            footprint->snapshot = NULL;
        }
        reading->checkpoints += status == SFSM_OK;
        return status == SFSM_NO_MEMORY ? status : SFSM_OK;
    }
    footprint->text = text;
    sfsm_status status = sfi_keep(&reading->allocator, &footprint->text);
    if (status != SFSM_OK) return status;
    footprint->speaker = speaker;
    return sfi_keep(&reading->allocator, &footprint->speaker);
}

/* The last checkpoint that is not the present page's own. */
static const sfsm_snapshot *previous_page(const sfsm_machine *machine) {
    const Reading *reading = sfi_find_reading(machine);
    uint32_t count = live_count(reading, machine);
    for (uint32_t i = count ? count - 1 : 0; i--;)
        if (reading->trail.items[i].snapshot) return reading->trail.items[i].snapshot;
    return NULL;
}

bool sfi_can_go_back(const sfsm_machine *machine) { return previous_page(machine) != NULL; }

sfsm_status sfsm_novel_back(sfsm_machine *machine) {
    sfsm_status status = sfi_require_novel(machine);
    if (status != SFSM_OK) return status;
    const sfsm_snapshot *page = previous_page(machine);
    if (!page) return SFSM_UNHANDLED;
    sfi_find_reading(machine)->skipping = false;
    /* A page from before a reload may be under a label that is gone. */
    status = sfi_return_to_page(machine, page);
    return status == SFSM_INVALID ? SFSM_UNHANDLED : status;
}

sfsm_status sfsm_novel_backlog(sfsm_machine *machine, sfsm_value *backlog) {
    sfsm_status status = sfi_require_novel(machine);
    if (status != SFSM_OK) return status;
    const Reading *reading = sfi_find_reading(machine);
    Writer writer = {sfi_allocator_of(machine), SFSM_OK};
    sfsm_record *list = sfi_write_record(&writer, NULL, NULL);
    Buffer text = {0};
    for (uint32_t i = 0, count = live_count(reading, machine); i < count; i++) {
        const Footprint *at = &reading->trail.items[i];
        if (at->text.type != SFSM_TEXT) continue;
        if (!sfi_buffer_add(writer.allocator, &text, at->text.as.text, at->text.length)) writer.status = SFSM_NO_MEMORY;
        if (i + 1 < count && at->kind == FOOTPRINT_TEXT && at[1].kind == at->kind &&
            sfi_equal(at->speaker, at[1].speaker))
            continue;
        sfsm_record *entry = sfi_write_record(&writer, list, NULL);
        sfi_write(&writer, entry, "text", sfsm_bytes(text.items, text.count));
        if (at->speaker.length) sfi_write(&writer, entry, "speaker", at->speaker);
        if (at->kind == FOOTPRINT_CHOICE) sfi_write(&writer, entry, "choice", sfsm_boolean(true));
        text.count = 0;
    }
    FREE_ARRAY(writer.allocator, text);
    return sfi_hand_over(machine, &writer, list, backlog);
}

/* ---- Read marks and skipping ---- */

sfsm_status sfi_mark_read(sfsm_machine *machine, sfsm_value id) {
    Reading *reading = sfi_need_reading(machine);
    if (!reading) return SFSM_NO_MEMORY;
    if (id.type == SFSM_TEXT && sfi_record_get(reading->read, id).type != SFSM_NIL) return SFSM_OK;
    reading->skipping = false;
    return id.type == SFSM_TEXT ? sfsm_record_set(reading->read, id, sfsm_boolean(true)) : SFSM_OK;
}

bool sfi_is_skipping(const sfsm_machine *machine) {
    const Reading *reading = sfi_find_reading(machine);
    return reading && reading->skipping;
}

sfsm_status sfsm_novel_skip(sfsm_machine *machine, bool skipping) {
    sfsm_status status = sfi_require_novel(machine);
    if (status != SFSM_OK) return status;
    Reading *reading = skipping ? sfi_need_reading(machine) : sfi_find_reading(machine);
    if (reading) reading->skipping = skipping;
    return sfi_novel_status(machine, reading || !skipping ? SFSM_OK : SFSM_NO_MEMORY);
}

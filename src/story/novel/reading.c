/* What a reader has done, which outlives loads: read marks, the backlog, and the pages to step back to. */
#include "../../base/names.h"
#include "novel.h"

/* At either limit the oldest footprints go, until half are left. */
enum { MOST_FOOTPRINTS = 8000, MOST_CHECKPOINTS = 200 };

/* Each `mark` is a hash of the whole way there, and a variable holds the last. So after any load or rewind the trail is
 * cut back to the part that really led to the present page. */
typedef struct Footprint {
    FootprintKind kind;
    uint32_t mark;
    sfsm_value speaker, text;
    sfsm_snapshot *snapshot;
} Footprint;

typedef struct Reading {
    sfsm_host host; /* makes it a value, which the machine releases */
    sfsm_allocator allocator;
    sfsm_record *read;
    ARRAY(Footprint) trail;
    uint32_t checkpoints;
    const sfsm_chart *chart; /* which the snapshots fit */
    bool skipping;
} Reading;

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
    sfi_free(&reading->allocator, reading, sizeof *reading);
}

static Reading *find_reading(const sfsm_machine *machine) { return (Reading *)sfi_reading_of(machine).as.host; }

/* NULL if memory ran out. */
static Reading *need_reading(sfsm_machine *machine) {
    Reading *reading = find_reading(machine);
    if (reading) return reading;
    const sfsm_allocator *allocator = sfi_allocator_of(machine);
    if ((reading = sfi_alloc(allocator, sizeof *reading)) == NULL) return NULL;
    *reading = (Reading){.host.release = release_reading, .allocator = *allocator, .read = sfsm_record_new(allocator)};
    sfsm_value value = {.type = SFSM_HOST, .as.host = &reading->host};
    if (reading->read && sfi_set_reading(machine, value)) return reading;
    release_reading(value);
    return NULL;
}

/* ---- The trail ---- */

static uint32_t present_mark(const sfsm_machine *machine) {
    double mark = sfi_page_get(machine, PAGE_TRAIL).as.number;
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
    uint32_t kept = reading->chart != sfsm_chart_of(machine)   ? 0
                    : reading->checkpoints == MOST_CHECKPOINTS ? MOST_CHECKPOINTS / 2
                                                               : reading->checkpoints;
    for (Footprint *footprint = reading->trail.items; reading->checkpoints > kept; footprint++) {
        reading->checkpoints -= footprint->snapshot != NULL;
        sfsm_snapshot_free(footprint->snapshot);
        footprint->snapshot = NULL;
    }
    reading->chart = sfsm_chart_of(machine);
}

sfsm_status sfi_leave_footprint(sfsm_machine *machine, FootprintKind kind, sfsm_value speaker, sfsm_value text) {
    Reading *reading = need_reading(machine);
    if (!reading) return SFSM_NO_MEMORY;
    make_room(reading, machine);
    uint32_t way[] = {present_mark(machine), kind, text.length ? sfi_hash(text.as.text, text.length) : 0};
    if (!APPEND(&reading->allocator, reading->trail, ((Footprint){.kind = kind, .mark = sfi_hash(way, sizeof way)})))
        return SFSM_NO_MEMORY;
    Footprint *footprint = &LAST(reading->trail);
    sfi_page_set(machine, PAGE_TRAIL, sfsm_number(footprint->mark));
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
    const Reading *reading = find_reading(machine);
    uint32_t count = reading && reading->chart == sfsm_chart_of(machine) ? live_count(reading, machine) : 0;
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
    find_reading(machine)->skipping = false;
    return sfsm_rewind(machine, page);
}

sfsm_status sfsm_novel_backlog(sfsm_machine *machine, sfsm_value *backlog) {
    sfsm_status status = sfi_require_novel(machine);
    if (status != SFSM_OK) return status;
    const Reading *reading = find_reading(machine);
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
    Reading *reading = need_reading(machine);
    if (!reading) return SFSM_NO_MEMORY;
    if (id.type == SFSM_TEXT && sfi_record_get(reading->read, id).type != SFSM_NIL) return SFSM_OK;
    reading->skipping = false;
    return id.type == SFSM_TEXT ? sfsm_record_set(reading->read, id, sfsm_boolean(true)) : SFSM_OK;
}

bool sfi_is_skipping(const sfsm_machine *machine) {
    const Reading *reading = find_reading(machine);
    return reading && reading->skipping;
}

sfsm_status sfsm_novel_skip(sfsm_machine *machine, bool skipping) {
    sfsm_status status = sfi_require_novel(machine);
    if (status != SFSM_OK) return status;
    Reading *reading = skipping ? need_reading(machine) : find_reading(machine);
    if (reading) reading->skipping = skipping;
    return sfi_novel_answer(machine, reading || !skipping ? SFSM_OK : SFSM_NO_MEMORY);
}

/* ---- The memory that hosts store apart from saves ---- */

static bool is_lasting(const char *name) { return strncmp(name, "sf.", 3) == 0; }

sfsm_status sfsm_novel_memory(sfsm_machine *machine, sfsm_value *memory) {
    sfsm_status status = sfi_require_novel(machine);
    if (status != SFSM_OK) return status;
    const sfsm_chart *chart = sfsm_chart_of(machine);
    const Reading *reading = find_reading(machine);
    Writer writer = {sfi_allocator_of(machine), SFSM_OK};
    sfsm_record *root = sfi_write_record(&writer, NULL, NULL), *vars = sfi_write_record(&writer, root, "vars");
    for (sfsm_id id = 1; id <= sfsm_count(chart, SFSM_VAR); id++)
        if (is_lasting(sfsm_name(chart, SFSM_VAR, id)))
            sfi_write(&writer, vars, sfsm_name(chart, SFSM_VAR, id), sfsm_var(machine, id));
    sfsm_record *read = sfi_write_record(&writer, root, "read");
    sfsm_value id, seen;
    for (size_t cursor = 0; reading && sfsm_record_next(reading->read, &cursor, &id, &seen);)
        sfi_write(&writer, read, NULL, id);
    return sfi_hand_over(machine, &writer, root, memory);
}

sfsm_status sfsm_novel_remember(sfsm_machine *machine, sfsm_value memory) {
    sfsm_status status = sfi_require_novel(machine);
    if (status != SFSM_OK) return status;
    sfsm_value vars = sfsm_get(memory, "vars"), read = sfsm_get(memory, "read"), id;
    if (!sfi_is_table(vars) || !sfi_is_table(read))
        return sfi_novel_refuse(machine, SFSM_INVALID, "this is not a novel's memory, which has 'vars' and 'read'");
    Reading *reading = need_reading(machine);
    if (!reading) return sfi_novel_answer(machine, SFSM_NO_MEMORY);
    for (uint32_t i = 1; status == SFSM_OK && (id = sfsm_index(read, sfsm_number(i))).type == SFSM_TEXT; i++)
        status = sfsm_record_set(reading->read, id, sfsm_boolean(true));
    const sfsm_chart *chart = sfsm_chart_of(machine);
    for (sfsm_id var = 1; status == SFSM_OK && var <= sfsm_count(chart, SFSM_VAR); var++) {
        const char *name = sfsm_name(chart, SFSM_VAR, var);
        sfsm_value value = is_lasting(name) ? sfsm_get(vars, name) : sfsm_nil();
        if (value.type == sfsm_var(machine, var).type) status = sfsm_set_var(machine, var, value);
    }
    return sfi_novel_answer(machine, status);
}

/* Copies of one machine in memory, and making a live machine into one. */
#include "save.h"

bool sfi_image_init(Image *image, sfsm_chart *chart, const sfsm_allocator *allocator) {
    if (!sfi_runner_init(&image->runner, chart, allocator)) return false;
    image->runner.env.generator = &image->generator;
    return true;
}

void sfi_share_text(Cell cell) {
    TextHeader *header = sfi_text_header(cell.text);
    if (header->references) header->references++;
}

void sfi_copy_variables(Runner *to, const Runner *from, bool shared, bool but_lasting) {
    const sfsm_chart *chart = to->chart;
    for (uint32_t i = 0; i < chart->variables.count; i++) {
        const Variable *variable = &chart->variables.items[i];
        if (variable->shared != shared || (but_lasting && sfi_is_of_family(chart, i, "sf."))) continue;
        Cell *cell = &to->env.cells[variable->cell], value = from->env.cells[variable->cell];
        if (variable->type == SFSM_TEXT) {
            sfi_share_text(value);
            sfsm_release(sfi_headed_text(cell->text));
        }
        *cell = value;
    }
}

static void copy_own_state(Runner *to, const Runner *from, bool but_lasting) {
    memcpy(to->config, from->config, to->chart->config_words * sizeof *to->config);
    memcpy(to->times, from->times, to->chart->slot_count * sizeof *to->times);
    sfi_copy_variables(to, from, false, but_lasting);
    *to->env.generator = *from->env.generator;
}

static sfsm_status copy_value(Copier *copier, sfsm_value from, sfsm_value *to) {
    if (sfi_is_table(from)) return sfi_copy_with(copier, from, to, 0);
    *to = from;
    return sfi_keep(copier->allocator, to);
}

static sfsm_status copy_stack(Side *to, const Side *from, const sfsm_chart *chart, Copier *copier) {
    /* One more, for the awake entry. */
    if (!RESERVE(copier->allocator, to->stack, from->stack.count + 1)) return SFSM_NO_MEMORY;
    for (; to->covered_count < from->covered_count; to->covered_count++) {
        if (!sfi_side_reserve_cover(to, chart, copier->allocator)) return SFSM_NO_MEMORY;
        for (uint32_t i = 0; i < chart->entry_latch_words; i++, to->covered_latches.count++)
            to->covered_latches.items[to->covered_latches.count] =
                from->covered_latches.items[to->covered_latches.count];
    }
    sfsm_status status = SFSM_OK;
    for (uint32_t i = 0; i < from->stack.count && status == SFSM_OK; i++) {
        const Entry *entry = &from->stack.items[i];
        to->stack.items[to->stack.count++] = (Entry){.state = entry->state, .entered = entry->entered};
        status = copy_value(copier, entry->value, &LAST(to->stack).value);
    }
    for (size_t i = 0; i < (from->covered_count + (size_t)1) * chart->slot_count && status == SFSM_OK; i++) {
        const Holding *held = &from->holdings.items[i];
        to->holdings.items[i] = (Holding){.state = held->state, .time = held->time, .task.stage = held->task.stage};
        if (held->entered_in == from->frame) to->holdings.items[i].entered_in = to->frame;
        status = copy_value(copier, held->data, &to->holdings.items[i].data);
    }
    return status;
}

/* Each request goes in by itself, since those of a sequence need their own copies. */
static sfsm_status copy_queue(Queue *to, const Queue *from, const sfsm_chart *chart, Copier *copier) {
    sfsm_status status = SFSM_OK;
    for (uint32_t i = from->head; i < from->requests.count && status == SFSM_OK; i++) {
        const Request request = from->requests.items[i];
        const Request bare = {.verb = request.verb, .id = request.id, .entry = request.entry, .name = request.name};
        status = sfi_enqueue(to, copier->allocator, chart, &bare, NULL);
        if (status != SFSM_OK) break;
        LAST(to->requests).more = request.more;
        status = copy_value(copier, request.value, &LAST(to->requests).value);
    }
    return status;
}

sfsm_status sfi_copy_side(Side *to, const Side *from, const sfsm_chart *chart, Copier *copier) {
    to->frame++;
    if (from->resumed_in == from->frame) to->resumed_in = to->frame;
    to->half_done = from->half_done;
    to->half_stop = from->half_stop;
    to->half_dt = from->half_dt;
    sfi_side_copy_memory(to, from, chart);
    sfsm_status status = copy_stack(to, from, chart, copier);
    if (status == SFSM_OK) status = copy_queue(&to->queue, &from->queue, chart, copier);
    if (status != SFSM_OK) sfi_side_clear(to, chart);
    return status;
}

sfsm_status sfi_capture(Image *image, const Runner *r, bool opens_hosts) {
    Runner *to = &image->runner;
    Copier copier = {.allocator = &to->allocator, .opens_hosts = opens_hosts};
    sfsm_status status = sfi_copy_side(to->side, r->side, to->chart, &copier);
    sfi_copier_free(&copier);
    sfi_copy_variables(to, r, true, false);
    copy_own_state(to, r, false);
    return status;
}

void sfi_pass_on_side(Side *to, Side *from) {
    to->watcher = from->watcher;
    to->watcher_user = from->watcher_user;
    to->reading = from->reading;
    from->watcher = NULL;
    from->reading = sfi_nil;
}

void sfi_become(Runner *r, const Image *image, Side **side) {
    Side *old = r->side;
    sfi_spoil_recording(r);
    sfi_stir(r);
    if (!r->crowd) sfi_copy_variables(r, &image->runner, true, true);
    copy_own_state(r, &image->runner, true);
    sfi_pass_on_side(*side, old);
    sfi_use_side(r, *side);
    r->routines_due = false;
    sfi_side_clear(old, r->chart);
    *side = old;
}

/* What callbacks asked for after the restore is still to be done, but the old states' own events are not. Returns
 * whether there was any. */
static bool take_later_requests(Runner *r, Queue *to) {
    Queue *from = &r->side->queue;
    uint32_t before = to->requests.count;
    if (!RESERVE(&r->allocator, to->requests, from->requests.count - from->head)) {
        sfi_fail(r, SFSM_NO_MEMORY, OUT_OF_MEMORY);
        return false;
    }
    for (uint32_t i = from->head; i < from->requests.count; i++) {
        Request *request = &from->requests.items[i];
        if (!request->receiver) continue;
        request->caller = 0;
        to->requests.items[to->requests.count++] = *request;
        *request = (Request){0};
    }
    return to->requests.count != before;
}

static void run_restore(Job *job, Runner *r) {
    Image *image = &((Restore *)job)->image;
    bool goes_on = take_later_requests(r, &image->runner.side->queue);
    sfi_become(r, image, &image->runner.side);
    /* Settling could run callbacks, so it waits for the next call unless something else was asked for. */
    r->stop |= goes_on ? STOP_FRAME : STOP_FRAME | STOP_CALL;
}

static void free_restore(Job *job) {
    Restore *restore = (Restore *)job;
    sfi_runner_free(&restore->image.runner);
    sfi_free(&restore->image.runner.allocator, restore, sizeof *restore);
}

Restore *sfi_new_restore(const Runner *home) {
    Restore *restore = sfi_alloc_zeroed(&home->allocator, sizeof *restore);
    if (!restore) return NULL;
    restore->job = (Job){.run = run_restore, .free = free_restore, .urgent = true};
    if (sfi_image_init(&restore->image, home->chart, &home->allocator)) return restore;
    free_restore(&restore->job);
    return NULL;
}

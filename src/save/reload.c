/* Moves a live machine, or a crowd, to an edited chart.
 *
 * It is read into a twin of the new chart, which shows whether it fits and which states leave. Those are told while the
 * old chart is still in place; since their callbacks may change the machine, it is then read again. */
#include "../crowd/crowd.h"
#include "save.h"

#define SWAP(a, b)                                                                                                     \
    do {                                                                                                               \
        unsigned char bytes[sizeof(a)];                                                                                \
        memcpy(bytes, (void *)&(a), sizeof bytes);                                                                     \
        (a) = (b);                                                                                                     \
        memcpy((void *)&(b), bytes, sizeof bytes);                                                                     \
    } while (0)

typedef struct Reload {
    Runner *home;
    sfsm_chart *chart;
    Packer packer;
    Changes changes;
    Runner *twin; /* the image's for a lone machine; else that of a crowd */
    Image image;
    bool detaches; /* from a binding whose values end with the old chart */
} Reload;

static uint32_t machine_count(const Reload *reload) { return reload->home->owner ? reload->home->owner->members : 1; }

/* ---- Reading into the twin ---- */

/* With no machine, it reads just the shared variables. */
static void carry_over(Reload *reload, const sfsm_machine *machine, sfsm_record *common) {
    Packer *packer = &reload->packer;
    Reader reader = {.walk = &packer->walk, .runner = reload->twin, .changes = &reload->changes};
    const Place root = {.value = sfsm_record_value(common)}, shared = sfi_field(&root, "shared");
    sfsm_record *tree = reload->home->owner ? sfi_put_record(packer, NULL, NULL) : common;
    if (machine) sfi_write_machine(packer, tree, machine);
    reload->changes.in_crowd = machine && tree != common;
    if (!reload->changes.in_crowd && sfi_walking(reader.walk)) sfi_read_shared(&reader, &root);
    if (machine && sfi_walking(reader.walk))
        sfi_read_machine(&reader, &(Place){.value = sfsm_record_value(tree)}, &shared);
    if (tree != common) sfi_drop(tree);
}

static void read_members(Reload *reload, sfsm_record *common) {
    const sfsm_crowd *crowd = reload->home->owner;
    sfsm_crowd *twin = sfi_new_twin(&reload->packer.walk, crowd, reload->chart);
    if (!twin) return;
    reload->twin = &twin->runner;
    carry_over(reload, NULL, common);
    for (uint32_t position = 0; position < crowd->members; position++) {
        if (!sfi_load_new_member(&reload->packer.walk, twin)) return;
        const sfsm_machine *member = sfi_member_at(crowd, position);
        reload->changes.position = position;
        carry_over(reload, member, common);
        /* Stand-ins, so that it is filed as it will be once it has been handed the real ones. */
        const Side *side = sfi_view(member).side;
        if (side) reload->twin->side->watcher = side->watcher;
        if (side && side->reading.type != SFSM_NIL) reload->twin->side->reading = sfsm_boolean(true);
        sfi_store_member(twin);
    }
}

static bool read_twin(Reload *reload) {
    Packer *packer = &reload->packer;
    const sfsm_attachment *attachment = &reload->home->attachment;
    Copier copier = {.allocator = packer->walk.allocator, .opens_hosts = true};
    reload->detaches = reload->chart != reload->home->chart && attachment->ends_with_chart &&
                       attachment->ends_with_chart(attachment->user);
    packer->copier = reload->detaches ? &copier : NULL;
    reload->changes.leaving.count = reload->changes.arriving.count = 0;
    reload->changes.moves = sfi_new_record(&packer->walk);
    sfsm_record *common = sfi_put_record(packer, NULL, NULL);
    sfi_write_shared(packer, common, reload->home);
    if (reload->home->owner) {
        read_members(reload, common);
    } else {
        reload->twin = &reload->image.runner;
        if (sfi_image_init(&reload->image, reload->chart, &reload->home->allocator))
            carry_over(reload, reload->home->env.call.machine, common);
        else
            sfi_step(&packer->walk, SFSM_NO_MEMORY);
    }
    sfi_drop(common);
    sfi_copier_free(&copier);
    packer->copier = NULL;
    return sfi_walking(&packer->walk);
}

static void free_twin(Reload *reload) {
    if (reload->twin == &reload->image.runner)
        sfi_runner_free(reload->twin);
    else if (reload->twin)
        sfsm_crowd_free(reload->twin->owner);
    reload->twin = NULL;
    reload->image = (Image){0};
}

/* ---- Callbacks ---- */

/* Lets a covered entry's states stand where the awake one's do, for their callbacks; and, done again, puts them back.
 */
static void trade_places(Runner *r, uint32_t entry) {
    if (entry == r->side->covered_count) return;
    Holding *held = sfi_holdings(r->side, r->chart, entry);
    for (uint32_t slot = 1; slot < r->chart->slot_count; slot++) {
        SWAP(r->active[slot], held[slot].state);
        SWAP(r->times[slot].number, held[slot].time);
    }
    r->held = r->held == held ? sfi_holdings(r->side, r->chart, r->side->covered_count) : held;
}

static void tell_seat(Runner *r, const Seat *seat, Callback callback) {
    trade_places(r, seat->entry);
    sfi_tell_state(r, seat->slot, callback);
    trade_places(r, seat->entry);
}

/* Returns whether there were any. Each is left to start again. */
static bool cancel_routines(Runner *r) {
    bool any = false;
    for (uint32_t entry = r->side->covered_count + 1; r->chart->has_routines && entry--;) {
        trade_places(r, entry);
        for (uint32_t slot = r->chart->slot_count; --slot;) {
            if (!sfi_is_under_way(&r->held[slot].task)) continue;
            sfi_cancel_routine(r, slot);
            r->held[slot].task.stage = TASK_NEW;
            any = true;
        }
        trade_places(r, entry);
    }
    r->side->errands.count = 0;
    return any;
}

/* These take one machine's seats, outermost first, and return whether a callback may have run. */
typedef bool (*Visitor)(Runner *r, const Seat *seats, uint32_t count);

static bool say_farewell(Runner *r, const Seat *seats, uint32_t count) {
    bool cancelled = cancel_routines(r);
    for (uint32_t i = count; i--;) tell_seat(r, &seats[i], EXIT);
    return cancelled || count;
}

/* Those that arrive in a covered entry are paused too, since they will be resumed. */
static bool greet(Runner *r, const Seat *seats, uint32_t count) {
    if (r->config[0] & CONFIG_UNSTARTED) return false;
    for (uint32_t i = 0; i < count; i++) tell_seat(r, &seats[i], ENTER);
    for (uint32_t i = count; i--;)
        if (seats[i].entry < r->side->covered_count) tell_seat(r, &seats[i], PAUSE);
    for (uint32_t i = 0; i < count; i++) {
        if (seats[i].entry < r->side->covered_count) continue;
        const State *state = &r->states[r->active[seats[i].slot]];
        sfi_note_put(r, state, r->side->stack.count);
        if (state->kind == FINAL) sfi_send_done_events(r, state);
    }
    r->routines_due = r->chart->has_routines;
    sfi_settle(r);
    return true;
}

static bool visit_machines(const Reload *reload, Visitor visit, const Seat *seats, uint32_t seat_count) {
    Runner *r = reload->home;
    bool any = false;
    for (uint32_t position = 0, count = machine_count(reload), at = 0; position < count; position++) {
        uint32_t first = at;
        while (at < seat_count && seats[at].position == position) at++;
        if (r->owner && !sfi_load_member(r->owner, sfi_member_at(r->owner, position))) {
            sfi_fail(r, SFSM_NO_MEMORY, OUT_OF_MEMORY);
            continue;
        }
        any |= visit(r, at > first ? seats + first : NULL, at - first);
        if (r->owner) sfi_store_member(r->owner);
    }
    return any;
}

/* ---- Changing places with the twin, which is then freed with all that is old ---- */

/* What belongs to the runner itself and not to its chart goes back. */
static void swap_back(Runner *r, Runner *twin) {
    SWAP(r->home, twin->home);
    SWAP(r->owner, twin->owner);
    SWAP(r->env.allocator, twin->env.allocator);
    SWAP(r->attachment, twin->attachment);
    SWAP(r->flags, twin->flags);
    SWAP(r->status, twin->status);
    SWAP(r->failure, twin->failure);
    SWAP(r->refusal, twin->refusal);
    SWAP(r->last_message, twin->last_message);
    sfi_refuel(r);
}

static void exchange_runners(Runner *r, Runner *twin) {
    sfsm_machine *machine = r->env.call.machine;
    sfi_pass_on_side(twin->side, r->side);
    SWAP(*r, *twin);
    swap_back(r, twin);
    sfi_use_machine(r, machine);
}

/* What the leaving states asked of other members. One whose state is gone, or that is a job, asks for nothing. */
static void translate_requests(Queue *queue, const sfsm_chart *old, const sfsm_chart *chart) {
    for (uint32_t i = queue->head, first = i; i < queue->requests.count; i++) {
        Request *request = &queue->requests.items[i];
        if (request->verb == SFSM_SEND) {
            const char *name = request->id ? sfi_names_at(&old->event_names, request->id) : request->name;
            request->id = name ? sfi_names_id(&chart->event_names, name) : SFSM_NONE;
        } else if (request->id || request->job) {
            request->id = request->job ? SFSM_NONE : sfi_names_id(&chart->state_names, old->states[request->id].name);
            if (!request->id || (request->verb == SFSM_PUSH && chart->states[request->id].parent))
                queue->requests.items[first].verb = SFSM_STAY;
        }
        if (!request->more) first = i + 1;
    }
}

static void exchange_crowds(sfsm_crowd *crowd, sfsm_crowd *twin) {
    for (uint32_t position = 0; position < crowd->members; position++) {
        sfsm_machine *member = sfi_member_at(crowd, position), *other = sfi_member_at(twin, position);
        Side *old = sfi_detach_side(member), *side = sfi_detach_side(other);
        if (old && side) sfi_pass_on_side(side, old);
        if (side) sfi_attach_side(member, side);
        if (old) sfi_attach_side(other, old);
    }
    translate_requests(&crowd->deferred, crowd->runner.chart, twin->runner.chart);
    SWAP(*crowd, *twin);
    swap_back(&crowd->runner, &twin->runner);
    SWAP(crowd->pages, twin->pages);
    SWAP(crowd->free_handles, twin->free_handles);
    SWAP(crowd->handles, twin->handles);
    SWAP(crowd->last_number, twin->last_number);
    SWAP(crowd->deferred, twin->deferred);
    SWAP(crowd->doomed, twin->doomed);
}

static sfsm_status run_reload(Reload *reload, sfsm_value *moves) {
    Runner *r = reload->home;
    Changes *changes = &reload->changes;
    Walk *walk = &reload->packer.walk;
    reload->packer = (Packer){.walk.allocator = &r->allocator, .as_they_are = true};
    changes->old_chart = r->chart;
    if (read_twin(reload) && visit_machines(reload, say_farewell, changes->leaving.items, changes->leaving.count)) {
        free_twin(reload);
        sfi_drop(changes->moves);
        read_twin(reload);
    }
    if (sfi_walking(walk) && reload->detaches) {
        r->attachment.freed(r->attachment.user, r->env.call.machine);
        r->attachment = (sfsm_attachment){0};
    }
    if (sfi_walking(walk) && r->owner)
        exchange_crowds(r->owner, reload->twin->owner);
    else if (sfi_walking(walk))
        exchange_runners(r, reload->twin);
    free_twin(reload);
    if (sfi_walking(walk)) visit_machines(reload, greet, changes->arriving.items, changes->arriving.count);
    sfi_end_walk(walk);
    FREE_ARRAY(&r->allocator, changes->leaving);
    FREE_ARRAY(&r->allocator, changes->arriving);
    *moves = sfsm_record_value(changes->moves);
    return sfi_walk_status(r, walk, "reload");
}

static sfsm_status reload_home(Runner *home, sfsm_chart *chart, sfsm_value *moves) {
    sfsm_error error;
    if (sfi_check_runnable(chart, &error) != SFSM_OK)
        return sfi_refuse_call(home, error.status, "cannot reload: %s", error.message);
    if (home->flags & RUNNER_BUSY) return sfi_refuse_busy(home, "reload");
    if (home->owner) sfi_pack_positions(home->owner);
    sfi_open_call(home);
    sfsm_crowd *crowd = home->owner;
    sfsm_value list;
    sfsm_status status = run_reload(&(Reload){.home = home, .chart = chart}, &list);
    status = crowd ? sfi_end_crowd_call(crowd, status) : sfi_end_call(home, status);
    if (moves && status == SFSM_OK)
        *moves = list;
    else
        sfsm_release(list);
    return status;
}

sfsm_status sfsm_reload(sfsm_machine *machine, sfsm_chart *chart, sfsm_value *moves) {
    if (moves) *moves = sfi_nil;
    if (!machine) return SFSM_INVALID;
    Runner *home = sfi_home_of(machine);
    if (sfsm_closed(machine)) return sfi_refuse_closed(home);
    if (home->crowd) return sfi_refuse_call(home, SFSM_INVALID, "a member cannot be reloaded alone; reload its crowd");
    return reload_home(home, chart, moves);
}

sfsm_status sfsm_crowd_reload(sfsm_crowd *crowd, sfsm_chart *chart, sfsm_value *moves) {
    if (moves) *moves = sfi_nil;
    return crowd ? reload_home(&crowd->runner, chart, moves) : SFSM_INVALID;
}

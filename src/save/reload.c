/* Moves a live machine, or a crowd, to an edited chart.
 *
 * Its rows are read into a snapshot of the new chart, which shows whether it fits and which states leave. Those are
 * told while the old chart is still in place; since their callbacks may change the machine, it is then read again. */
#include "reload.h"

/* ---- Reading ---- */

static void add_calls(Reload *reload, sfsm_machine *machine, ReloadCallKind kind, const ActiveStates *states) {
    ReloadCallList *list = kind < RELOAD_ARRIVE ? &reload->leaving_calls : &reload->arriving_calls;
    for (uint32_t i = 0; i < states->count; i++)
        sfi_need(reload->walk, APPEND(reload->walk->allocator, *list, ((ReloadCall){machine, kind, states->items[i]})));
}

/* Most members of a crowd have nothing to be told and nothing to settle, and are never loaded. */
static void note_calls(Reload *reload, const ReadState *read, uint32_t position) {
    const Subject *subject = &reload->subject;
    bool must_settle = read->state.configuration->has_always || read->state.extras != &sfi_no_extras;
    if (LIKELY(!must_settle && !(read->leaving.count | read->stopping.count | read->arriving.count))) return;
    sfsm_machine *machine =
        subject->crowd ? sfi_member_at(&subject->crowd->roster, position) : subject->runner->env.call.machine;
    add_calls(reload, machine, RELOAD_LEAVE, &read->leaving);
    add_calls(reload, machine, RELOAD_STOP_ROUTINE, &read->stopping);
    add_calls(reload, machine, RELOAD_ARRIVE, &read->arriving);
    add_calls(reload, machine, RELOAD_SETTLE, &(ActiveStates){&(ActiveState){0}, 1, 0});
}

static void forget_reading(Reload *reload) {
    sfsm_snapshot_free(reload->snapshot);
    reload->snapshot = NULL;
    reload->leaving_calls.count = reload->arriving_calls.count = 0;
    while (reload->mending.edited_data.count)
        sfsm_release(reload->mending.edited_data.items[--reload->mending.edited_data.count].data);
}

static bool read_all(Reload *reload) {
    Walk *walk = reload->walk;
    const Subject *subject = &reload->subject;
    Copier copier = {.allocator = walk->allocator, .opens_hosts = true};
    reload->mending.copier = reload->detaches ? &copier : NULL;
    RowMaker maker;
    Loader loader;
    sfi_begin_rows(&maker, walk, subject, FOR_RELOAD);
    sfi_loader_init(&loader, walk, subject, reload->chart, &reload->mending);
    loader.header.value = sfsm_record_value(sfi_make_header(&maker, subject->runner->state.cells, subject->crowd));
    sfi_begin_loading(&loader, subject->count);
    View view;
    StateRow row;
    for (uint32_t position = 0; position < subject->count && sfi_begin_row(&maker, subject, position, &view, &row);
         position++) {
        sfi_fetch_ahead(subject, position);
        sfi_gather_row(&maker, &view, &row);
        sfi_load_row(&loader, &row);
        if (sfi_walking(walk)) note_calls(reload, loader.last_read, position);
    }
    sfi_end_loading(&loader);
    sfi_free_row_maker(&maker);
    sfi_copier_free(&copier);
    reload->mending.copier = NULL;
    reload->snapshot = loader.snapshot;
    return sfi_walking(walk);
}

/* ---- Changing charts ---- */

static void change_machine(Reload *reload) {
    Runner *r = reload->subject.runner;
    MachineState *state = &reload->snapshot->state;
    sfsm_chart *old = r->chart;
    if (state->extras == &sfi_no_extras && r->state.extras != &sfi_no_extras) {
        const Extras *extras = sfi_extras_new(reload->chart, reload->walk->allocator);
        if (!sfi_need(reload->walk, extras != NULL)) return;
        state->extras = extras;
    }
    sfi_free_spare_extras(r->owner, old);
    r->owner->chart = sfsm_chart_keep(reload->chart);
    sfi_change_chart(r, old, state);
    *state = (MachineState){0};
    sfsm_chart_free(old);
}

static void change_chart(Reload *reload) {
    const Subject *subject = &reload->subject;
    if (subject->crowd)
        sfi_rewind_crowd(subject->crowd, &reload->snapshot->image, true, &reload->walk->error);
    else
        change_machine(reload);
    sfsm_attachment *attachment = &subject->owner->attachment;
    if (!sfi_walking(reload->walk) || !reload->detaches) return;
    attachment->freed(attachment->user, subject->crowd ? NULL : subject->runner->env.call.machine);
    *attachment = (sfsm_attachment){0};
}

/* ---- The whole ---- */

static void tell_of_reload(const Subject *subject, sfsm_value moves) {
    const sfsm_notice notice = {
        .type = SFSM_NOTICE_RELOAD, .name = subject->owner->chart->states->name, .value = moves};
    if (subject->crowd)
        sfi_tell_crowd(subject->crowd, notice);
    else if (sfi_is_observed(subject->runner, SFSM_NOTICE_RELOAD))
        sfi_tell(subject->runner, notice);
}

static void run_reload(Walk *walk, const Subject *subject, void *user) {
    Reload *reload = user;
    const sfsm_attachment *attachment = &subject->owner->attachment;
    /* The old chart has the defaults that edited data is compared with. */
    sfsm_chart *old = sfsm_chart_keep(subject->owner->chart);
    reload->walk = walk;
    reload->subject = *subject;
    reload->mending.old_chart = old;
    reload->detaches =
        reload->chart != old && attachment->ends_with_chart && attachment->ends_with_chart(attachment->user);
    if (sfi_check_runnable(reload->chart, &walk->error) == SFSM_OK && read_all(reload) && reload->leaving_calls.count) {
        sfi_make_leaving_calls(reload);
        forget_reading(reload);
        if (subject->crowd) reload->subject = sfi_whole_crowd(subject->crowd);
        read_all(reload);
    }
    if (sfi_walking(walk) && !reload->snapshot->moves) reload->snapshot->moves = sfi_new_record(walk);
    if (sfi_walking(walk)) change_chart(reload);
    if (sfi_walking(walk)) {
        reload->moves = sfsm_record_value(reload->snapshot->moves);
        reload->snapshot->moves = NULL;
        sfi_follow_edited_data(subject->runner, &reload->mending);
        tell_of_reload(subject, reload->moves);
        sfi_make_arriving_calls(reload);
    }
    forget_reading(reload);
    FREE_ARRAY(walk->allocator, reload->leaving_calls);
    FREE_ARRAY(walk->allocator, reload->arriving_calls);
    FREE_ARRAY(walk->allocator, reload->mending.edited_data);
    sfi_end_walk(walk);
    sfsm_chart_free(old);
}

static sfsm_status reload_either(sfsm_machine *machine, sfsm_crowd *crowd, sfsm_chart *chart, sfsm_value *moves) {
    Reload reload = {.chart = chart};
    sfsm_status status =
        sfi_call_on_any(machine, crowd, &(CallOnSaves){"reload", "reload", NULL, run_reload, &reload, false});
    if (moves && status == SFSM_OK)
        *moves = reload.moves;
    else
        sfsm_release(reload.moves);
    return status;
}

sfsm_status sfsm_reload(sfsm_machine *machine, sfsm_chart *chart, sfsm_value *moves) {
    if (moves) *moves = sfi_nil;
    Owner *owner = machine && !sfsm_closed(machine) ? sfi_owner_of(machine) : NULL;
    if (owner && owner->crowd)
        return sfi_refuse_call(owner, SFSM_INVALID, "a member cannot be reloaded alone; reload its crowd");
    if (owner && sfi_is_busy(owner)) return sfi_refuse_busy(owner, "reload");
    return reload_either(machine, NULL, chart, moves);
}

sfsm_status sfsm_crowd_reload(sfsm_crowd *crowd, sfsm_chart *chart, sfsm_value *moves) {
    if (moves) *moves = sfi_nil;
    return reload_either(NULL, crowd, chart, moves);
}

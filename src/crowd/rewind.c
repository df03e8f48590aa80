/* Puts a crowd back as an image has it. All that could fail is done first, and changes nothing. */
#include "columns.h"
#include "image.h"

/* A lasting variable of a member that stays. */
typedef struct LastingCell {
    uint32_t position; /* in the image */
    const Variable *variable;
    Cell value;
} LastingCell;

typedef struct Rewind {
    sfsm_crowd *crowd;
    const CrowdImage *image;
    bool reloads;
    uint32_t newcomers;
    /* In order, for the members that will have extras. They are linked by `next_spare`. */
    Extras *extras, **extras_end;
    uint32_t extras_count;
    ARRAY(LastingCell) lasting;
    /* For a reload. */
    Layout layout;
    void *state_block;
} Rewind;

static bool is_known(const Rewind *rewind, const ImageMember *member) {
    return member->serial && rewind->image->crowd_id == rewind->crowd->id;
}

static ALWAYS_INLINE bool stays(const Rewind *rewind, uint32_t position, const ImageMember *member) {
    Identity identity = sfi_identity_at(&rewind->crowd->roster, position);
    return identity.number == member->number && rewind->crowd->roster.lines[position].handle != HOLE &&
           (is_known(rewind, member) ? identity.serial == member->serial : rewind->crowd->roster.keyed);
}

static bool has_lasting(const Extras *extras) {
    return extras->lasting.observers.types || extras->lasting.reading.type != SFSM_NIL;
}

/* ---- Preparing ---- */

static bool prepare_extras(Rewind *rewind, const Extras *from) {
    Owner *owner = &rewind->crowd->owner;
    Extras *extras = rewind->reloads ? sfi_extras_new(rewind->image->chart, &owner->allocator) : sfi_take_extras(owner);
    if (!extras) return false;
    *rewind->extras_end = extras;
    *(rewind->extras_end = &extras->next_spare) = NULL;
    rewind->extras_count++;
    return !from || sfi_copy_extras(extras, from, rewind->image->chart, &owner->allocator);
}

static bool keep_lasting_cells(Rewind *rewind, uint32_t position, uint32_t image_position) {
    const sfsm_chart *chart = rewind->image->chart;
    for (const Variable *variable = chart->variables.items; variable < chart->variables.items + chart->variables.count;
         variable++) {
        if (variable->lifetime != LIFETIME_LASTING || variable->shared) continue;
        Cell value = *sfi_view_cell(sfi_stored_view(rewind->crowd, position), chart, variable->cell);
        if (!APPEND(&rewind->crowd->owner.allocator, rewind->lasting, ((LastingCell){image_position, variable, value})))
            return false;
        if (variable->type == SFSM_TEXT) sfi_keep_cell(value);
    }
    return true;
}

/* Numbers rise with positions, both in the crowd and in the image, so one walk over the two finds who stays. */
static bool survey(Rewind *rewind) {
    const CrowdImage *image = rewind->image;
    const Roster *roster = &rewind->crowd->roster;
    bool has_lasting_cells = false;
    for (uint32_t i = 0; i < image->chart->variables.count; i++)
        has_lasting_cells |= !rewind->reloads && image->chart->variables.items[i].lifetime == LIFETIME_LASTING;
    for (uint32_t i = 0, old = 0, next_extras = 0; i < image->members.count; i++) {
        const ImageMember *member = &image->members.items[i];
        while (old < roster->ordered_count && sfi_identity_at(roster, old).number < member->number) old++;
        bool is_staying = old < roster->ordered_count && stays(rewind, old, member);
        bool has_extras = next_extras < image->extras_count && image->extras.items[next_extras].position == i;
        rewind->newcomers += !is_staying;
        if ((has_extras || (is_staying && roster->lines[old].has_extras &&
                            has_lasting(sfi_extras_of(roster, &roster->lines[old])))) &&
            !prepare_extras(rewind, has_extras ? image->extras.items[next_extras++].extras : NULL))
            return false;
        if (has_lasting_cells && is_staying && !keep_lasting_cells(rewind, old, i)) return false;
        old += is_staying;
    }
    return true;
}

static bool prepare(Rewind *rewind) {
    sfsm_crowd *crowd = rewind->crowd;
    const CrowdImage *image = rewind->image;
    const sfsm_allocator *allocator = &crowd->owner.allocator;
    Roster *roster = &crowd->roster;
    if (rewind->reloads) {
        rewind->state_block = sfi_alloc_zeroed(allocator, sfi_state_size(image->chart));
        if (!rewind->state_block || !sfi_layout_init(&rewind->layout, image->chart, allocator, roster->keyed) ||
            !sfi_carry_bindings(&rewind->layout, &crowd->layout))
            return false;
    }
    return survey(rewind) &&
           sfi_reserve_members(roster, rewind->newcomers,
                               rewind->newcomers || image->last_number != roster->last_serial) &&
           sfi_table_reserve(&roster->extras, allocator, rewind->extras_count) &&
           sfi_reserve_copy(rewind->reloads ? &rewind->layout.storage : &crowd->layout.storage, &image->storage);
}

/* ---- Who is in the crowd ---- */

static sfsm_id state_in_image(const Rewind *rewind, sfsm_id state) {
    if (!state || !rewind->reloads) return state;
    return sfi_names_id(&rewind->image->chart->state_names, rewind->crowd->owner.chart->states[state].name);
}

static void remove_leaver(sfsm_crowd *crowd, uint32_t position) {
    if (crowd->roster.lines[position].handle == HOLE) return;
    if (crowd->changes.are_kept) sfi_note_change(crowd, position, sfi_stored_innermost(crowd, position), SFSM_NONE);
    sfi_drop_extras(crowd, &crowd->roster.lines[position]);
    sfi_remove_from_roster(&crowd->roster, position);
    crowd->turnover++;
}

static uint32_t add_newcomer(const Rewind *rewind, const ImageMember *member) {
    Roster *roster = &rewind->crowd->roster;
    uint64_t joined = ++roster->last_serial;
    sfsm_machine *handle = sfi_add_to_roster(
        roster, (Identity){member->number, is_known(rewind, member) ? member->serial : joined, joined});
    if (is_known(rewind, member)) handle->context = member->context;
    rewind->crowd->turnover++;
    return handle->position;
}

/* Afterwards positions are the image's. Rows are left as they were, since they are about to be replaced. */
static void replace_members(const Rewind *rewind) {
    sfsm_crowd *crowd = rewind->crowd;
    const CrowdImage *image = rewind->image;
    Roster *roster = &crowd->roster;
    uint32_t old = 0, old_count = roster->ordered_count, next_extras = 0;
    for (uint32_t late = old_count; late < roster->count; late++) remove_leaver(crowd, late);
    for (uint32_t i = 0; i < image->members.count; i++) {
        const ImageMember *member = &image->members.items[i];
        while (old < old_count && sfi_identity_at(roster, old).number <= member->number && !stays(rewind, old, member))
            remove_leaver(crowd, old++);
        bool is_staying = old < old_count && stays(rewind, old, member);
        uint32_t position = is_staying ? old : add_newcomer(rewind, member);
        old += position == old; /* a newcomer may have filled a hole there */
        if (!crowd->changes.are_kept) continue;
        sfsm_id to = SFSM_NONE;
        sfi_view_states(sfi_image_view(image, i, &next_extras), image->chart, &to, 1);
        sfi_note_change(crowd, position,
                        is_staying ? state_in_image(rewind, sfi_stored_innermost(crowd, position)) : SFSM_NONE, to);
    }
    while (old < old_count) remove_leaver(crowd, old++);
    if (!sfi_is_tidy(roster)) sfi_tidy_roster(roster);
}

/* ---- What they hold ---- */

static void replace_lines(Rewind *rewind) {
    const CrowdImage *image = rewind->image;
    Roster *roster = &rewind->crowd->roster;
    for (uint32_t position = 0, next_extras = 0; position < roster->count; position++) {
        Line *line = &roster->lines[position];
        bool has_extras = next_extras < image->extras_count && image->extras.items[next_extras].position == position;
        line->generator = image->lines.items[position].generator;
        if (LIKELY(!has_extras && !line->has_extras)) continue;
        Extras *old = (Extras *)sfi_extras_of(roster, line),
               *extras = has_extras || has_lasting(old) ? rewind->extras : NULL;
        next_extras += has_extras;
        if (extras) rewind->extras = extras->next_spare;
        if (extras && line->has_extras) {
            const Lasting empty = extras->lasting;
            extras->lasting = old->lasting;
            old->lasting = empty;
        }
        sfi_drop_extras(rewind->crowd, line);
        if (extras) sfi_set_extras(roster, line, extras);
    }
}

/* Each takes the place of what the image had, which is then released in its stead. */
static void put_back_lasting_cells(Rewind *rewind) {
    for (LastingCell *lasting = rewind->lasting.items; lasting < rewind->lasting.items + rewind->lasting.count;
         lasting++) {
        Cell *cell = sfi_view_cell(sfi_stored_view(rewind->crowd, lasting->position), rewind->image->chart,
                                   lasting->variable->cell);
        const Cell replaced = *cell;
        *cell = lasting->value;
        lasting->value = replaced;
    }
}

static void replace_shared(const Rewind *rewind) {
    const sfsm_chart *chart = rewind->image->chart;
    Cell *cells = rewind->crowd->runner.env.cells;
    uint32_t first = FIRST_SHARED_CELL;
    for (const Variable *variable = chart->variables.items; variable < chart->variables.items + chart->variables.count;
         variable++) {
        if (rewind->reloads || !variable->shared || variable->lifetime != LIFETIME_LASTING) continue;
        sfi_copy_cells(chart, cells, rewind->image->shared, first, variable->cell);
        first = variable->cell + 1;
    }
    sfi_copy_cells(chart, cells, rewind->image->shared, first, chart->first_own_cell);
}

/* ---- Changing charts ---- */

/* What the leaving states asked of other members. One whose state is gone, or that is a job, asks for nothing. */
static void translate_requests(const Rewind *rewind, Queue *queue) {
    const sfsm_chart *old = rewind->crowd->owner.chart, *chart = rewind->image->chart;
    for (uint32_t i = queue->head, first = i; i < queue->requests.count; i++) {
        Request *request = &queue->requests.items[i];
        if (request->verb == SFSM_SEND) {
            const char *name = request->id ? sfi_names_at(&old->event_names, request->id) : request->name;
            request->id = name ? sfi_names_id(&chart->event_names, name) : SFSM_NONE;
        } else if (request->id || request->job) {
            request->id = request->job ? SFSM_NONE : state_in_image(rewind, request->id);
            if (!request->id || (request->verb == SFSM_PUSH && chart->states[request->id].parent))
                queue->requests.items[first].verb = SFSM_STAY;
        }
        if (!request->more) first = i + 1;
    }
}

static void translate_changes(const Rewind *rewind, ChangeList *changes) {
    for (sfsm_change *change = changes->kept.items; change < changes->kept.items + changes->kept.count; change++) {
        change->from = state_in_image(rewind, change->from);
        change->to = state_in_image(rewind, change->to);
    }
}

/* Returns the old chart, whose reference is the caller's. */
static sfsm_chart *change_chart(Rewind *rewind) {
    sfsm_crowd *crowd = rewind->crowd;
    sfsm_chart *old = crowd->owner.chart;
    MachineState state;
    translate_requests(rewind, &crowd->deferred.queue);
    sfi_free_spare_extras(&crowd->owner, old);
    sfi_drop_second_runner(crowd);
    sfi_forget_cells(&crowd->runner, old->first_own_cell);
    crowd->owner.chart = sfsm_chart_keep(rewind->image->chart);
    sfi_state_init(&state, crowd->owner.chart, rewind->state_block);
    sfi_change_chart(&crowd->runner, old, &state);
    sfi_layout_free(&crowd->layout);
    crowd->layout = rewind->layout;
    crowd->budget = crowd->owner.chart->budget;
    sfi_review_bindings(crowd);
    rewind->layout = (Layout){0};
    rewind->state_block = NULL;
    return old;
}

static void apply(Rewind *rewind) {
    sfsm_crowd *crowd = rewind->crowd;
    const CrowdImage *image = rewind->image;
    if (rewind->reloads)
        translate_changes(rewind, &crowd->changes);
    else
        crowd->turnover = 0;
    if (rewind->newcomers || !sfi_is_tidy(&crowd->roster) || crowd->roster.members != image->members.count ||
        crowd->changes.are_kept)
        replace_members(rewind);
    replace_lines(rewind);
    sfsm_chart *old = rewind->reloads ? change_chart(rewind) : NULL;
    sfi_storage_clear(&crowd->layout.storage);
    sfi_copy_storage(&crowd->layout.storage, &image->storage, crowd->roster.lines);
    put_back_lasting_cells(rewind);
    replace_shared(rewind);
    crowd->roster.last_number = image->last_number;
    crowd->seed = image->seed;
    sfsm_chart_free(old);
}

sfsm_status sfi_rewind_crowd(sfsm_crowd *crowd, const CrowdImage *image, bool reloads, sfsm_error *error) {
    const sfsm_allocator *allocator = &crowd->owner.allocator;
    if (image->storage.keyed != crowd->roster.keyed)
        return sfi_error(error, SFSM_INVALID, "it is of a crowd %s keys", image->storage.keyed ? "with" : "without");
    if (image->members.count && LAST(image->members).number >= crowd->layout.key_limit)
        return sfi_error(error, SFSM_INVALID, "the key %.0f is past the end of a bound array, which has %.0f items",
                         (double)LAST(image->members).number, (double)crowd->layout.key_limit);
    /* Taking an image tidies, so no latecomer is in one that was taken of this crowd. Such a rewind mostly refills the
     * holes that have been made since, and then nobody has to move. */
    if (!image->was_taken || image->crowd_id != crowd->id || crowd->changes.are_kept) sfi_tidy_crowd(crowd);
    Rewind rewind = {.crowd = crowd, .image = image, .reloads = reloads, .extras_end = &rewind.extras};
    bool is_ready = prepare(&rewind);
    if (is_ready) apply(&rewind);
    for (Extras *extras; (extras = rewind.extras) != NULL;) {
        rewind.extras = extras->next_spare;
        sfi_extras_free(extras, image->chart, allocator);
    }
    for (uint32_t i = 0; i < rewind.lasting.count; i++)
        if (rewind.lasting.items[i].variable->type == SFSM_TEXT) sfi_release_cell(rewind.lasting.items[i].value);
    FREE_ARRAY(allocator, rewind.lasting);
    sfi_layout_free(&rewind.layout);
    sfi_free(allocator, rewind.state_block, sfi_state_size(image->chart));
    return is_ready ? SFSM_OK : sfi_no_memory(error);
}

size_t sfsm_crowd_turnover(const sfsm_crowd *crowd) { return crowd ? crowd->turnover : 0; }

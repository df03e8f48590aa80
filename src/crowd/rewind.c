/* Puts a crowd back as an image has it. All that could fail is done first, and changes nothing.
 *
 * The roster is given the image's very positions, holes and all. So only those at which the two differ need work, and
 * after a few frames they are few. */
#include "columns.h"
#include "image.h"

enum { NO_SOURCE = NO_POSITION };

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
    uint32_t common_count;      /* of the positions that both the crowd and the image had */
    uint32_t newcomers, movers; /* the second stay, at another position */
    uint64_t newcomers_end;     /* their highest number plus 1, or 0 */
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

/* Whether the crowd has the image's member at this position, which may be past the end. */
static ALWAYS_INLINE bool stays(const Rewind *rewind, uint32_t position, const ImageMember *member) {
    const Roster *roster = &rewind->crowd->roster;
    if (position >= roster->count || roster->lines[position].handle == HOLE) return false;
    Identity identity = sfi_identity_at(roster, position);
    return identity.number == member->number &&
           (is_known(rewind, member) ? identity.serial == member->serial : roster->keyed);
}

/* Where the crowd has the image's member, or NO_SOURCE. */
static uint32_t find_source(const Rewind *rewind, uint32_t guess, const ImageMember *member) {
    if (stays(rewind, guess, member)) return guess;
    const sfsm_machine *found = sfsm_crowd_find(rewind->crowd, member->number);
    return found && stays(rewind, found->position, member) ? found->position : NO_SOURCE;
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
    for (const Variable *variable = chart->variables.items; variable < END_OF(chart->variables); variable++) {
        if (variable->lifetime != LIFETIME_LASTING || variable->shared) continue;
        Cell value = *sfi_view_cell(sfi_stored_view(rewind->crowd, position), chart, variable->cell);
        if (!APPEND(&rewind->crowd->owner.allocator, rewind->lasting, ((LastingCell){image_position, variable, value})))
            return false;
        if (variable->type == SFSM_TEXT) sfi_keep_cell(value);
    }
    return true;
}

static bool add_difference(sfsm_crowd *crowd, uint32_t position, uint32_t source) {
    return APPEND(&crowd->owner.allocator, crowd->differences, ((Difference){position, source}));
}

static bool has_hole(const Roster *roster, uint32_t position, uint64_t number) {
    return position < roster->count && roster->lines[position].handle == HOLE &&
           sfi_identity_at(roster, position).number == number;
}

/* Lists the position if the crowd differs there. Sets where the crowd has the image's member, or NO_SOURCE. */
static bool compare_position(Rewind *rewind, uint32_t position, uint32_t *source) {
    sfsm_crowd *crowd = rewind->crowd;
    const ImageMember *member = &rewind->image->members.items[position];
    if (rewind->image->lines.items[position].handle == HOLE) {
        *source = NO_SOURCE;
        return has_hole(&crowd->roster, position, member->number) || add_difference(crowd, position, NO_SOURCE);
    }
    *source = position;
    if (stays(rewind, position, member)) return true;
    /* A tidying moves neighbours together. */
    *source = find_source(rewind, crowd->differences.count ? LAST(crowd->differences).source + 1 : 0, member);
    if (*source != NO_SOURCE) {
        rewind->movers++;
    } else {
        rewind->newcomers++;
        if (member->number >= rewind->newcomers_end) rewind->newcomers_end = member->number + 1;
    }
    return add_difference(crowd, position, *source);
}

/* The first position, from this one on, at which the crowd may differ in more than its cells and its generator. */
static uint32_t next_edited(const Rewind *rewind, uint32_t position) {
    return position < rewind->common_count ? sfi_next_edited(&rewind->crowd->roster, position, rewind->common_count)
                                           : position;
}

/* What is lasting outlives a change of chart. */
static bool needs_extras(const Rewind *rewind, uint32_t position, const Extras *own) {
    return rewind->image->lines.items[position].has_extras || (rewind->reloads && has_lasting(own));
}

/* Lists the differences, and prepares what each member will hold. */
static bool survey(Rewind *rewind) {
    const CrowdImage *image = rewind->image;
    const Roster *roster = &rewind->crowd->roster;
    const ImageExtras *copy = image->extras.items;
    const uint32_t count = image->members.count;
    const bool has_lasting_cells = !rewind->reloads && image->chart->lasting_cells.count;
    rewind->common_count = count < roster->count ? count : roster->count;
    sfi_find_edited(&rewind->crowd->roster,
                    image->crowd_id == rewind->crowd->id && !has_lasting_cells ? image->edits : 0);
    rewind->crowd->differences.count = 0;
    for (uint32_t position = 0, source; (position = next_edited(rewind, position)) < count; position++) {
        if (!compare_position(rewind, position, &source)) return false;
        const bool has_extras = image->lines.items[position].has_extras;
        while (has_extras && copy->position < position) copy++;
        const Extras *own = source == NO_SOURCE ? &sfi_no_extras : sfi_extras_of(roster, &roster->lines[source]);
        if (needs_extras(rewind, position, own) && !prepare_extras(rewind, has_extras ? copy->extras : NULL))
            return false;
        if (has_lasting_cells && source != NO_SOURCE && !keep_lasting_cells(rewind, source, position)) return false;
    }
    return true;
}

/* Movers wait beyond the end of both the crowd and the image. */
static uint32_t first_spare_position(const Rewind *rewind) {
    uint32_t count = rewind->crowd->roster.count;
    return count > rewind->image->members.count ? count : rewind->image->members.count;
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
           /* The latecomers need second positions for the next tidying. */
           sfi_reserve_positions(roster, first_spare_position(rewind) + rewind->movers + image->members.count -
                                             image->ordered_count) &&
           sfi_table_reserve(&roster->extras, allocator, rewind->extras_count) &&
           sfi_reserve_copy(rewind->reloads ? &rewind->layout.storage : &crowd->layout.storage, &image->storage);
}

/* ---- Who is in the crowd ---- */

static sfsm_id state_in_image(const Rewind *rewind, sfsm_id state) {
    if (!state || !rewind->reloads) return state;
    return sfi_names_id(&rewind->image->chart->state_names, rewind->crowd->owner.chart->states[state].name);
}

static void note_leaver(sfsm_crowd *crowd, uint32_t position) {
    sfi_note_change(crowd, position, sfi_stored_innermost(crowd, position), SFSM_NONE);
}

/* In order of number, by one walk over the image and the crowd, which is tidy. A newcomer has no handle yet. */
static void note_changes(const Rewind *rewind) {
    sfsm_crowd *crowd = rewind->crowd;
    const CrowdImage *image = rewind->image;
    const Roster *roster = &crowd->roster;
    ImageCursor cursor = {0};
    uint32_t old = 0;
    for (const ImageMember *member; (member = sfi_next_in_image(image, &cursor)) != NULL;) {
        while (old < roster->count && sfi_identity_at(roster, old).number <= member->number &&
               !stays(rewind, old, member))
            note_leaver(crowd, old++);
        sfsm_id to = SFSM_NONE;
        sfi_view_states(sfi_image_view(image, (uint32_t)(member - image->members.items)), image->chart, &to, 1);
        if (stays(rewind, old, member)) {
            sfi_note_change(crowd, old, state_in_image(rewind, sfi_stored_innermost(crowd, old)), to);
            old++;
        } else {
            sfi_add_change(crowd, (sfsm_change){NULL, member->number, SFSM_NONE, to});
        }
    }
    while (old < roster->count) note_leaver(crowd, old++);
}

static void give_handles_to_changes(sfsm_crowd *crowd, uint32_t first) {
    for (uint32_t i = first; i < crowd->changes.kept.count; i++) {
        sfsm_change *change = &crowd->changes.kept.items[i];
        if (!change->machine) change->machine = sfsm_crowd_find(crowd, change->key);
    }
}

static void remove_leaver(sfsm_crowd *crowd, uint32_t position) {
    if (crowd->roster.lines[position].handle == HOLE) return;
    sfi_drop_extras(crowd, &crowd->roster.lines[position]);
    sfi_remove_from_roster(&crowd->roster, position);
    crowd->turnover++;
}

static void add_newcomer(const Rewind *rewind, uint32_t position, const ImageMember *member) {
    Roster *roster = &rewind->crowd->roster;
    uint64_t joined = ++roster->last_serial;
    sfsm_machine *handle = sfi_add_at(
        roster, position, (Identity){member->number, is_known(rewind, member) ? member->serial : joined, joined});
    if (is_known(rewind, member)) handle->context = member->context;
    rewind->crowd->turnover++;
}

/* Afterwards positions are the image's. Rows are left as they were, since they are about to be replaced. */
static void replace_members(const Rewind *rewind) {
    sfsm_crowd *crowd = rewind->crowd;
    const CrowdImage *image = rewind->image;
    Roster *roster = &crowd->roster;
    const Difference *differences = crowd->differences.items;
    const uint32_t count = crowd->differences.count, end = first_spare_position(rewind);
    sfi_set_position_count(roster, end);
    for (uint32_t i = 0, spare = end; i < count; i++)
        if (differences[i].source != NO_SOURCE) sfi_set_aside(roster, differences[i].source, spare++);

    /* Whoever is still where the image does not have them is not in it. */
    for (uint32_t i = 0; i < count; i++) remove_leaver(crowd, differences[i].position);
    for (uint32_t position = image->members.count; position < end; position++) remove_leaver(crowd, position);

    for (uint32_t i = 0, spare = end; i < count; i++) {
        const uint32_t position = differences[i].position;
        if (differences[i].source != NO_SOURCE)
            sfi_bring_back(roster, position, spare++);
        else if (image->lines.items[position].handle == HOLE)
            sfi_number_hole(roster, position, image->members.items[position].number);
        else
            add_newcomer(rewind, position, &image->members.items[position]);
    }
    sfi_set_position_count(roster, image->members.count);
    roster->ordered_count = image->ordered_count;
    roster->first_hole = image->first_hole;
}

/* ---- What they hold ---- */

static void replace_line(Rewind *rewind, uint32_t position) {
    Roster *roster = &rewind->crowd->roster;
    Line *line = &roster->lines[position];
    line->generator = rewind->image->lines.items[position].generator;
    line->place = rewind->image->lines.items[position].place;
    Extras *own = (Extras *)sfi_extras_of(roster, line), *extras = rewind->extras;
    if (needs_extras(rewind, position, own)) {
        /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): the survey set one aside for each such position. */
        rewind->extras = extras->next_spare;
        if (line->has_extras) {
            const Lasting empty = extras->lasting;
            extras->lasting = own->lasting;
            own->lasting = empty;
        }
        sfi_drop_extras(rewind->crowd, line);
        sfi_set_extras(roster, line, extras);
    } else if (has_lasting(own)) {
        sfi_extras_clear(own, rewind->image->chart);
        sfi_note_edit(roster, position);
    } else {
        sfi_drop_extras(rewind->crowd, line);
    }
}

static void replace_lines(Rewind *rewind) {
    const Roster *roster = &rewind->crowd->roster;
    for (uint32_t from = 0, edited; from < roster->count; from = edited + 1) {
        edited = next_edited(rewind, from);
        if (edited > from)
            memcpy(roster->lines + from, rewind->image->lines.items + from, (edited - from) * sizeof(Line));
        if (edited < roster->count) replace_line(rewind, edited);
    }
}

/* Each takes the place of what the image had, which is then released in its stead. */
static void put_back_lasting_cells(Rewind *rewind) {
    for (LastingCell *lasting = rewind->lasting.items; lasting < END_OF(rewind->lasting); lasting++) {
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
    for (const Variable *variable = chart->variables.items; variable < END_OF(chart->variables); variable++) {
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
    for (sfsm_change *change = changes->kept.items; change < END_OF(changes->kept); change++) {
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
    const uint32_t earlier_changes = crowd->changes.kept.count;
    if (crowd->changes.are_kept) note_changes(rewind);
    replace_members(rewind);
    replace_lines(rewind);
    sfsm_chart *old = rewind->reloads ? change_chart(rewind) : NULL;
    sfi_storage_clear(&crowd->layout.storage);
    sfi_copy_storage(&crowd->layout.storage, &image->storage);
    give_handles_to_changes(crowd, earlier_changes);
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
    if (crowd->changes.are_kept) sfi_tidy_crowd(crowd);
    Rewind rewind = {.crowd = crowd, .image = image, .reloads = reloads, .extras_end = &rewind.extras};
    sfsm_status status = prepare(&rewind) ? SFSM_OK : sfi_no_memory(error);
    if (status == SFSM_OK && rewind.newcomers_end > crowd->layout.key_limit)
        status = sfi_error(error, SFSM_INVALID, "the key %.0f is past the end of a bound array, which has %.0f items",
                           (double)(rewind.newcomers_end - 1), (double)crowd->layout.key_limit);
    if (status == SFSM_OK) apply(&rewind);
    for (Extras *extras; (extras = rewind.extras) != NULL;) {
        rewind.extras = extras->next_spare;
        sfi_extras_free(extras, image->chart, allocator);
    }
    for (uint32_t i = 0; i < rewind.lasting.count; i++)
        if (rewind.lasting.items[i].variable->type == SFSM_TEXT) sfi_release_cell(rewind.lasting.items[i].value);
    FREE_ARRAY(allocator, rewind.lasting);
    /* Only a snapshot is restored often enough to be worth the memory. */
    if (!image->was_taken) FREE_ARRAY(allocator, crowd->differences);
    sfi_layout_free(&rewind.layout);
    sfi_free(allocator, rewind.state_block, sfi_state_size(image->chart));
    return status;
}

size_t sfsm_crowd_turnover(const sfsm_crowd *crowd) { return crowd ? crowd->turnover : 0; }

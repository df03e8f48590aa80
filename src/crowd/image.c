/* Takes an image of a crowd, or builds one member by member. */
#include "image.h"

#include <stdlib.h>

static void spare_extras(CrowdImage *image, Extras *extras) {
    if (!extras) return;
    sfi_extras_clear(extras, image->chart);
    extras->next_spare = image->spare_extras;
    image->spare_extras = extras;
}

static void empty_list(CrowdImage *image, ImageExtrasList *list) {
    while (list->count) spare_extras(image, list->items[--list->count].extras);
}

void sfi_clear_image(CrowdImage *image) {
    if (!image->chart) return;
    sfi_storage_clear(&image->storage);
    empty_list(image, &image->extras);
    if (image->shared)
        sfi_copy_cells(image->chart, image->shared, image->chart->initial_cells, FIRST_SHARED_CELL,
                       image->chart->first_own_cell);
    image->edits = 0;
    image->members.count = image->lines.count = image->ordered_count = image->latecomers.count = 0;
}

void sfi_free_image(CrowdImage *image) {
    sfsm_chart *chart = image->chart;
    if (!chart) return;
    sfi_clear_image(image);
    sfi_storage_free(&image->storage);
    empty_list(image, &image->old_extras);
    for (Extras *extras; (extras = image->spare_extras) != NULL;) {
        image->spare_extras = extras->next_spare;
        sfi_extras_free(extras, chart, &image->allocator);
    }
    FREE_ARRAY(&image->allocator, image->extras);
    FREE_ARRAY(&image->allocator, image->old_extras);
    FREE_ARRAY(&image->allocator, image->members);
    FREE_ARRAY(&image->allocator, image->lines);
    FREE_ARRAY(&image->allocator, image->latecomers);
    sfi_free(&image->allocator, image->shared, chart->first_own_cell * sizeof(Cell));
    *image = (CrowdImage){0};
    sfsm_chart_free(chart);
}

static bool can_be_used_again(const CrowdImage *image, const sfsm_crowd *crowd, const sfsm_chart *chart) {
    return image->chart == chart && image->crowd_id == crowd->id && image->shared;
}

bool sfi_begin_image(CrowdImage *image, const sfsm_crowd *crowd, sfsm_chart *chart, uint32_t count) {
    if (can_be_used_again(image, crowd, chart)) {
        sfi_clear_image(image);
    } else {
        sfi_free_image(image);
        *image =
            (CrowdImage){.chart = sfsm_chart_keep(chart), .allocator = crowd->owner.allocator, .crowd_id = crowd->id};
        if (!sfi_storage_init(&image->storage, chart, &image->allocator, crowd->roster.keyed)) return false;
        image->shared = sfi_alloc(&image->allocator, chart->first_own_cell * sizeof(Cell));
        if (!image->shared) return false;
        memcpy(image->shared, chart->initial_cells, chart->first_own_cell * sizeof(Cell));
    }
    image->last_number = crowd->roster.last_number;
    image->seed = crowd->seed;
    image->was_taken = false;
    image->first_hole = UINT32_MAX;
    sfi_use_columns(&image->storage, NULL);
    return RESERVE(&image->allocator, image->members, count) && RESERVE(&image->allocator, image->lines, count);
}

static void note_value(void *has_values, sfsm_value *value) {
    (void)value;
    *(bool *)has_values = true;
}

static bool add_extras(CrowdImage *image, uint32_t position, const Extras *extras) {
    if (!RESERVE(&image->allocator, image->extras, 1)) return false;
    Extras *copy = image->spare_extras ? image->spare_extras : sfi_extras_new(image->chart, &image->allocator);
    if (!copy) return false;
    image->spare_extras = image->spare_extras ? copy->next_spare : NULL;
    image->extras.items[image->extras.count++] = (ImageExtras){position, false, copy};
    if (!sfi_copy_extras(copy, extras, image->chart, &image->allocator)) return false;
    sfi_visit_values(copy, note_value, &LAST(image->extras).has_values);
    return true;
}

bool sfi_add_to_image(CrowdImage *image, ImageMember member, unsigned tier, const MachineState *state) {
    Storage *storage = &image->storage;
    const uint32_t position = image->members.count, *words = state->configuration->words;
    const Configuration *cached = state->configuration->number ? NULL : sfi_cached_configuration(image->chart, words);
    if (!sfi_reserve_rows(storage, 1) || !APPEND(&image->allocator, image->members, member) ||
        !APPEND(&image->allocator, image->lines, ((Line){.generator = state->generator})))
        return false;
    bool has_extras = state->extras != &sfi_no_extras && sfi_extras_are_used(state->extras, image->chart);
    image->lines.items[position].has_extras = has_extras;
    image->ordered_count++;
    GroupKind kind = {cached ? cached : state->configuration, (uint8_t)tier,
                      has_extras && sfi_needs_whole_frame(state->extras, words)};
    Cell *cells = sfi_row_cells(sfi_add_row(storage, image->lines.items, sfi_group_for(storage, kind), position,
                                            sfi_short_number(member.number)));
    sfi_copy_row(storage, cells, BLOCK_ROWS, state->cells + image->chart->first_own_cell, 1);
    sfi_count_texts(image->chart, cells, 1, true);
    return !has_extras || add_extras(image, position, state->extras);
}

static sfsm_status copy_member(CrowdImage *image, sfsm_crowd *crowd, uint32_t position, sfsm_error *error) {
    Roster *roster = &crowd->roster;
    const Identity identity = sfi_identity_at(roster, position);
    const sfsm_machine *member = sfi_member_at(roster, position);
    image->members.items[position] = (ImageMember){identity.number, identity.serial, member ? member->context : NULL};
    if (LIKELY(!roster->lines[position].has_extras)) return SFSM_OK;
    View view = sfi_stored_view(crowd, position);
    sfsm_status status = sfi_check_copyable(image->chart, view, error);
    if (status != SFSM_OK) return status;
    /* The copy of a request is not quite the request, so a rewind must put it back.
     * NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a line that has extras is in their table. */
    if (view.extras->queue.requests.count || view.extras->kept.count) sfi_note_edit(roster, position);
    return add_extras(image, position, view.extras) ? SFSM_OK : sfi_no_memory(error);
}

/* An image that is used again still has the members, and the extras, whose positions have had no edit since `edits`. */
static sfsm_status copy_members(CrowdImage *image, sfsm_crowd *crowd, uint64_t edits, sfsm_error *error) {
    Roster *roster = &crowd->roster;
    ImageExtras *old = image->old_extras.items, *old_end = END_OF(image->old_extras);
    sfsm_status status = SFSM_OK;
    sfi_find_edited(roster, edits);
    image->edits = roster->edits;
    for (uint32_t position = 0; status == SFSM_OK; position++) {
        position = sfi_next_edited(roster, position, roster->count);
        for (; old < old_end && old->position <= position; old++) {
            if (old->position == position)
                spare_extras(image, old->extras);
            else if (!APPEND(&image->allocator, image->extras, *old))
                return sfi_no_memory(error);
            old->extras = NULL;
        }
        if (position == roster->count) break;
        status = copy_member(image, crowd, position, error);
    }
    return status;
}

sfsm_status sfi_take_image(CrowdImage *image, sfsm_crowd *crowd, sfsm_error *error) {
    const Storage *storage = &crowd->layout.storage;
    const Roster *roster = &crowd->roster;
    sfsm_chart *chart = crowd->owner.chart;
    const uint64_t edits = can_be_used_again(image, crowd, chart) ? image->edits : 0;
    const ImageExtrasList held = image->extras;
    image->extras = image->old_extras;
    image->old_extras = held;
    bool has_room = sfi_count_edits(&crowd->roster) && sfi_begin_image(image, crowd, chart, roster->count) &&
                    RESERVE(&image->allocator, image->latecomers, roster->count - roster->ordered_count) &&
                    sfi_reserve_copy(&image->storage, storage);
    sfsm_status status = has_room ? copy_members(image, crowd, edits, error) : sfi_no_memory(error);
    empty_list(image, &image->old_extras);
    if (status != SFSM_OK) {
        sfi_clear_image(image);
        return status;
    }
    if (roster->count) memcpy(image->lines.items, roster->lines, roster->count * sizeof(Line));
    image->members.count = image->lines.count = roster->count;
    image->ordered_count = roster->ordered_count;
    image->first_hole = roster->first_hole;
    image->was_taken = true;
    sfi_use_columns(&image->storage, crowd->layout.apart + chart->first_own_cell);
    sfi_copy_storage(&image->storage, storage);
    sfi_copy_cells(chart, image->shared, crowd->runner.env.cells, FIRST_SHARED_CELL, chart->first_own_cell);
    return SFSM_OK;
}

void sfi_visit_image(CrowdImage *image, ValueVisitor visit, void *user) {
    for (uint32_t i = 0; i < image->extras.count; i++)
        if (image->extras.items[i].has_values) sfi_visit_values(image->extras.items[i].extras, visit, user);
}

/* ---- Finding members ---- */

static int compare_extras(const void *position, const void *extras) {
    uint32_t a = *(const uint32_t *)position, b = ((const ImageExtras *)extras)->position;
    return (a > b) - (a < b);
}

View sfi_image_view(const CrowdImage *image, uint32_t position) {
    Line *line = &image->lines.items[position];
    BlockRow row = sfi_row_at(&image->storage, line->place);
    const ImageExtras *found =
        line->has_extras ? bsearch(&position, image->extras.items, image->extras.count, sizeof *found, compare_extras)
                         : NULL;
    return (View){row.block->group->kind.configuration->words, found ? found->extras : &sfi_no_extras,
                  sfi_row_cells(row), BLOCK_ROWS, &line->generator};
}

/* Most images are never asked for their order, so this waits until one is. Taking the image made the room. */
static void list_latecomers(const CrowdImage *image) {
    if (image->latecomers.count || image->ordered_count == image->members.count) return;
    uint32_t *positions = image->latecomers.items, count = 0;
    for (uint32_t position = image->ordered_count; position < image->members.count; position++)
        if (image->lines.items[position].handle != HOLE) positions[count++] = position;
    sfi_sort_positions(positions, count, &image->members.items->number, sizeof(ImageMember));
    ((CrowdImage *)(uintptr_t)image)->latecomers.count = count;
}

/* Searches a list of positions, or with NULL the first `count`. */
static const ImageMember *search(const CrowdImage *image, const uint32_t *positions, uint32_t count, uint64_t number) {
    for (uint32_t low = 0, high = count; low < high;) {
        uint32_t middle = low + (high - low) / 2, position = positions ? positions[middle] : middle;
        const ImageMember *member = &image->members.items[position];
        if (member->number == number) return image->lines.items[position].handle == HOLE ? NULL : member;
        if (member->number < number)
            low = middle + 1;
        else
            high = middle;
    }
    return NULL;
}

const ImageMember *sfi_find_in_image(const CrowdImage *image, uint64_t number) {
    const ImageMember *member = search(image, NULL, image->ordered_count, number);
    if (member) return member;
    list_latecomers(image);
    return search(image, image->latecomers.items, image->latecomers.count, number);
}

const ImageMember *sfi_next_in_image(const CrowdImage *image, ImageCursor *cursor) {
    const ImageMember *members = image->members.items;
    if (!cursor->position && !cursor->latecomer) list_latecomers(image);
    while (cursor->position < image->ordered_count && image->lines.items[cursor->position].handle == HOLE)
        cursor->position++;
    const ImageMember *ordered = cursor->position < image->ordered_count ? &members[cursor->position] : NULL;
    const ImageMember *late =
        cursor->latecomer < image->latecomers.count ? &members[image->latecomers.items[cursor->latecomer]] : NULL;
    if (late && (!ordered || late->number < ordered->number)) {
        cursor->latecomer++;
        return late;
    }
    cursor->position += ordered != NULL;
    return ordered;
}

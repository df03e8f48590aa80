/* Adds members to the roster, removes them, and keeps them in order. */
#include "roster.h"

#include "../machine/runner.h"

/* Holes are counted for each range of positions, so that finding a member by its index need not tidy. */
enum { HOLE_RANGE = 1024 };

void sfi_set_extras(Roster *roster, Line *line, const Extras *extras) {
    if (line->has_extras) sfi_table_remove(&roster->extras, line->handle);
    sfi_note_edit(roster, (uint32_t)(line - roster->lines));
    line->has_extras = line->is_detailed = extras != &sfi_no_extras;
    if (line->has_extras) sfi_table_add(&roster->extras, line->handle, (void *)extras);
}

/* ---- Memory ---- */

static size_t mark_words(uint32_t capacity) { return capacity / 64 + 1; }
static size_t range_count(uint32_t capacity) { return capacity / HOLE_RANGE + 1; }

static uint32_t edit_log_size(uint32_t capacity, bool with_edits) {
    return with_edits ? 1U << highest_bit(capacity / 4 + 64) : 0;
}

static size_t arrays_size(uint32_t capacity, bool with_identities, bool with_edits) {
    size_t each = sizeof(Line) + sizeof(uint16_t) + (with_identities ? sizeof(Identity) + sizeof(uint32_t) : 0);
    return capacity * each + (1 + with_edits) * mark_words(capacity) * sizeof(uint64_t) +
           (range_count(capacity) + edit_log_size(capacity, with_edits)) * sizeof(uint32_t);
}

static bool resize_arrays(Roster *roster, uint32_t capacity, bool with_identities, bool with_edits) {
    const Roster old = *roster;
    Line *lines = sfi_alloc_zeroed(&roster->owner->allocator, arrays_size(capacity, with_identities, with_edits));
    if (!lines) return false;
    uint32_t identity_count = with_identities ? capacity : 0;
    Identity *identities = (Identity *)(void *)(lines + capacity);
    roster->capacity = capacity;
    roster->lines = lines;
    roster->identities = with_identities ? identities : NULL;
    roster->marks = (uint64_t *)(void *)(identities + identity_count);
    roster->edited = roster->marks + mark_words(capacity);
    roster->holes_in_range = (uint32_t *)(void *)(roster->edited + (with_edits ? mark_words(capacity) : 0));
    roster->edit_log = roster->holes_in_range + range_count(capacity);
    roster->edit_log_size = edit_log_size(capacity, with_edits);
    roster->first_logged_edit = roster->edits;
    roster->latecomers = roster->edit_log + roster->edit_log_size;
    roster->outcomes = (uint16_t *)(void *)(roster->latecomers + identity_count);
    if (!old.lines) return true;
    memcpy(lines, old.lines, old.count * sizeof *lines);
    memcpy(roster->marks, old.marks, mark_words(old.count) * sizeof *old.marks);
    if (old.edits) memcpy(roster->edited, old.edited, mark_words(old.count) * sizeof *old.edited);
    memcpy(roster->holes_in_range, old.holes_in_range, range_count(old.count) * sizeof *old.holes_in_range);
    memcpy(roster->outcomes, old.outcomes, old.count * sizeof *old.outcomes);
    if (old.identities) memcpy(roster->latecomers, old.latecomers, (old.count - old.ordered_count) * sizeof(uint32_t));
    for (uint32_t i = 0; with_identities && i < old.count; i++) identities[i] = sfi_identity_at(&old, i);
    sfi_free(&roster->owner->allocator, old.lines, arrays_size(old.capacity, old.identities, old.edits));
    return true;
}

void sfi_recycle_handle(Roster *roster, sfsm_machine *handle) {
    handle->position = NO_POSITION;
    handle->is_freed = true;
    handle->context = roster->free_handles;
    roster->free_handles = handle;
    roster->free_handle_count++;
}

static bool add_page(Roster *roster) {
    const sfsm_allocator *allocator = &roster->owner->allocator;
    Page *page = RESERVE(allocator, roster->pages, 1) ? sfi_alloc_zeroed(allocator, sizeof *page) : NULL;
    if (!page) return false;
    page->index = roster->pages.count;
    page->header.owner = roster->owner;
    roster->pages.items[roster->pages.count++] = page;
    for (unsigned i = PAGE_HANDLES; i--;) {
        page->handles[i].index = i & 0xFF;
        sfi_recycle_handle(roster, &page->handles[i]);
    }
    return true;
}

static bool reserve_arrays(Roster *roster, uint32_t needed, bool with_identities) {
    if (needed <= roster->capacity && with_identities == (roster->identities != NULL)) return true;
    return resize_arrays(roster, needed + needed / (with_identities ? 4 : 16) + 16, with_identities, roster->edits);
}

bool sfi_count_edits(Roster *roster) {
    if (!roster->edits && resize_arrays(roster, roster->capacity, roster->identities != NULL, true)) roster->edits = 1;
    return roster->edits != 0;
}

void sfi_find_edited(Roster *roster, uint64_t edits) {
    bool are_logged = edits && edits >= roster->first_logged_edit && roster->edits - edits <= roster->edit_log_size;
    if (roster->edits)
        memset(roster->edited, are_logged ? 0 : 0xFF, mark_words(roster->count) * sizeof *roster->edited);
    for (; are_logged && edits < roster->edits; edits++) {
        uint32_t position = roster->edit_log[edits & (roster->edit_log_size - 1)];
        roster->edited[position / 64] |= (uint64_t)1 << position % 64;
    }
}

uint32_t sfi_next_edited(const Roster *roster, uint32_t position, uint32_t end) {
    if (!roster->edits) return position < end ? position : end;
    for (; position < end; position += 64 - position % 64) {
        uint64_t bits = roster->edited[position / 64] >> position % 64;
        if (bits) return position + lowest_bit(bits) < end ? position + lowest_bit(bits) : end;
    }
    return end;
}

bool sfi_reserve_positions(Roster *roster, uint32_t count) {
    return reserve_arrays(roster, count, roster->identities != NULL);
}

bool sfi_reserve_members(Roster *roster, uint32_t more, bool with_identities) {
    while (roster->free_handle_count < more)
        if (!add_page(roster)) return false;
    if (roster->keyed && !sfi_table_reserve(&roster->by_key, &roster->owner->allocator, more)) return false;
    with_identities |= roster->identities || roster->keyed || roster->last_number + more >= LARGE_NUMBER;
    /* Tidying needs a second position for each latecomer. */
    uint32_t needed = roster->count + more + (with_identities ? roster->count - roster->ordered_count + more : 0);
    return reserve_arrays(roster, needed, with_identities);
}

bool sfi_reserve_key(Roster *roster, uint64_t key) {
    uint32_t count = roster->by_low_key.count;
    if (!roster->keyed || key < count || key > 8 * (uint64_t)roster->members + 256) return true;
    if (!RESERVE(&roster->owner->allocator, roster->by_low_key, key + 1 - count)) return false;
    roster->by_low_key.count = roster->by_low_key.capacity;
    memset(roster->by_low_key.items + count, 0, (roster->by_low_key.count - count) * sizeof(uint32_t));
    return true;
}

void sfi_free_roster(Roster *roster) {
    const sfsm_allocator *allocator = &roster->owner->allocator;
    for (uint32_t i = 0; i < roster->pages.count; i++) sfi_free(allocator, roster->pages.items[i], sizeof(Page));
    FREE_ARRAY(allocator, roster->pages);
    sfi_free(allocator, roster->lines, arrays_size(roster->capacity, roster->identities, roster->edits));
    FREE_ARRAY(allocator, roster->by_low_key);
    sfi_table_free(&roster->by_key, allocator);
    sfi_table_free(&roster->extras, allocator);
}

/* ---- Adding and removing ---- */

/* The position, plus 1, of the nearest member that is not a latecomer, among a few keys from this one on; or 0. */
static uint32_t find_neighbour(const Roster *roster, uint64_t key, int step) {
    enum { MOST_KEYS = 32 };
    for (int i = 0; i < MOST_KEYS && key < roster->by_low_key.count; i++, key += (uint64_t)step)
        if (roster->by_low_key.items[key] - 1 < roster->ordered_count) return roster->by_low_key.items[key];
    return 0;
}

/* Each step of a binary search is likely to miss the cache, and the neighbours of a low key leave few to take. */
uint32_t sfi_search_roster(const Roster *roster, uint64_t number) {
    uint32_t low = find_neighbour(roster, number - 1, -1), above = find_neighbour(roster, number, 1);
    uint32_t high = above ? above - 1 : roster->ordered_count;
    if (low == high || sfi_identity_at(roster, high - 1).number < number) return high;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (sfi_identity_at(roster, middle).number < number)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Hosts often use a key again, and the hole that it left is then still there. */
static uint32_t claim_position(Roster *roster, uint64_t number) {
    uint32_t position = roster->identities ? sfi_search_roster(roster, number) : roster->count;
    bool is_hole = position < roster->ordered_count && roster->lines[position].handle == HOLE;
    if (is_hole || (position > 0 && roster->lines[position - 1].handle == HOLE)) {
        position -= !is_hole;
        roster->holes_in_range[position / HOLE_RANGE]--;
        return position;
    }
    roster->ordered_count += position == roster->count;
    return roster->count++;
}

static ALWAYS_INLINE sfsm_machine *put_member(Roster *roster, uint32_t position, Identity identity) {
    sfsm_machine *member = roster->free_handles;
    const Page *page = (const Page *)(const void *)((const char *)(member - member->index) - offsetof(Page, handles));
    roster->free_handles = member->context;
    roster->free_handle_count--;
    roster->members++;
    sfi_note_edit(roster, position);
    *member = (sfsm_machine){.position = position & NO_POSITION,
                             .index = member->index,
                             .number = sfi_short_number(identity.number) & LARGE_NUMBER};
    roster->lines[position] = (Line){.handle = (page->index * PAGE_HANDLES + member->index) & HOLE};
    if (roster->identities) roster->identities[position] = identity;
    if (identity.number < roster->by_low_key.count)
        roster->by_low_key.items[identity.number] = position + 1;
    else if (roster->keyed)
        sfi_table_add(&roster->by_key, identity.number, member);
    return member;
}

sfsm_machine *sfi_add_to_roster(Roster *roster, Identity identity) {
    return put_member(roster, claim_position(roster, identity.number), identity);
}

static void make_hole(Roster *roster, uint32_t position, uint64_t number) {
    roster->lines[position] = (Line){.generator = number, .handle = HOLE};
    sfi_note_edit(roster, position);
    roster->holes_in_range[position / HOLE_RANGE]++;
    if (position < roster->first_hole) roster->first_hole = position;
}

void sfi_remove_from_roster(Roster *roster, uint32_t position) {
    sfsm_machine *member = sfi_known_member(roster, position);
    /* The handle is more likely to be in the cache. */
    uint64_t number = member->number < LARGE_NUMBER ? member->number : sfi_identity_at(roster, position).number;
    if (sfi_find_low_key(roster, number))
        roster->by_low_key.items[number] = 0;
    else if (roster->keyed)
        sfi_table_remove(&roster->by_key, number);
    member->position = NO_POSITION;
    sfi_unmark(roster, position);
    make_hole(roster, position, number);
    roster->members--;
}

/* ---- Order ---- */

/* The stride is in bytes, and on 32-bit x86 need not be a multiple of 8. */
static uint64_t number_at(const uint64_t *numbers, size_t stride, uint32_t position) {
    return *(const uint64_t *)(const void *)((const char *)numbers + position * stride);
}

static void sift_down(const uint64_t *numbers, size_t stride, uint32_t *heap, uint32_t at, uint32_t count) {
    uint32_t item = heap[at];
    for (uint32_t child; (child = 2 * at + 1) < count; at = child) {
        child +=
            child + 1 < count && number_at(numbers, stride, heap[child + 1]) > number_at(numbers, stride, heap[child]);
        if (number_at(numbers, stride, heap[child]) < number_at(numbers, stride, item)) break;
        heap[at] = heap[child];
    }
    heap[at] = item;
}

/* By heapsort, since qsort may allocate. */
void sfi_sort_positions(uint32_t *positions, uint32_t count, const uint64_t *numbers, size_t stride) {
    for (uint32_t at = count / 2; at--;) sift_down(numbers, stride, positions, at, count);
    while (count-- > 1) {
        uint32_t highest = positions[0];
        positions[0] = positions[count];
        positions[count] = highest;
        sift_down(numbers, stride, positions, 0, count);
    }
}

static void sort_latecomers(Roster *roster, uint32_t count) {
    if (count) sfi_sort_positions(roster->latecomers, count, &roster->identities->number, sizeof(Identity));
}

static ALWAYS_INLINE void move_member(Roster *roster, uint32_t to, uint32_t from) {
    roster->lines[to] = roster->lines[from];
    sfi_note_edit(roster, to);
    if (roster->identities) roster->identities[to] = roster->identities[from];
    if (UNLIKELY(roster->marks[from / 64]) && sfi_unmark(roster, from)) {
        sfi_mark(roster, to);
        roster->outcomes[to] = roster->outcomes[from];
    }
    if (roster->loaded == from) roster->loaded = to;
}

/* Tells the handle of a member that has moved, and the index of keys. */
static ALWAYS_INLINE void tell_position(Roster *roster, uint32_t position) {
    sfsm_machine *member = sfi_known_member(roster, position);
    if (sfi_find_low_key(roster, member->number)) roster->by_low_key.items[member->number] = position + 1;
    if (member->position != NO_POSITION) member->position = position & NO_POSITION; /* it may be closing */
}

uint32_t sfi_tidy_roster(Roster *roster) {
    /* The latecomers are set aside, in order, beyond the end. */
    uint32_t late = 0, aside = roster->count;
    for (uint32_t position = roster->ordered_count; position < roster->count; position++)
        if (roster->lines[position].handle != HOLE) roster->latecomers[late++] = position;
    sort_latecomers(roster, late);
    for (uint32_t i = 0; i < late; i++) move_member(roster, aside + i, roster->latecomers[i]);

    bool has_holes = roster->members - late < roster->ordered_count;
    uint32_t first = has_holes ? roster->first_hole : roster->ordered_count, kept = first;
    for (uint32_t position = first; position < roster->ordered_count; position++)
        if (roster->lines[position].handle != HOLE) move_member(roster, kept++, position);

    /* The two lists are merged from their ends. */
    for (uint32_t to = roster->members; late;) {
        bool takes_late = !kept || roster->identities[aside + late - 1].number > roster->identities[kept - 1].number;
        move_member(roster, --to, takes_late ? aside + --late : --kept);
    }
    if (kept < first) first = kept;

    for (uint32_t position = first; position < roster->members; position++) tell_position(roster, position);
    memset(roster->holes_in_range, 0, range_count(roster->count) * sizeof *roster->holes_in_range);
    roster->count = roster->ordered_count = roster->members;
    roster->first_hole = UINT32_MAX;
    roster->searched = 0;
    roster->tidyings++;
    return first;
}

uint32_t sfi_position_of_index(Roster *roster, uint32_t index) {
    if (index < roster->first_hole) return index;
    uint32_t range = 0;
    while (index >= HOLE_RANGE - roster->holes_in_range[range]) index -= HOLE_RANGE - roster->holes_in_range[range++];
    uint32_t position = range * HOLE_RANGE;
    while (roster->lines[position].handle == HOLE || index--) position++;
    roster->searched += range + position % HOLE_RANGE;
    return position;
}

/* ---- Rearranging ---- */

void sfi_set_position_count(Roster *roster, uint32_t count) {
    while (roster->count < count) make_hole(roster, roster->count++, 0);
    while (roster->count > count) roster->holes_in_range[--roster->count / HOLE_RANGE]--;
}

void sfi_number_hole(Roster *roster, uint32_t position, uint64_t number) {
    roster->lines[position].generator = number;
    sfi_note_edit(roster, position);
    if (roster->identities) roster->identities[position] = (Identity){.number = number};
}

void sfi_set_aside(Roster *roster, uint32_t position, uint32_t spare) {
    move_member(roster, spare, position);
    make_hole(roster, position, sfi_identity_at(roster, position).number);
}

void sfi_bring_back(Roster *roster, uint32_t position, uint32_t spare) {
    roster->holes_in_range[position / HOLE_RANGE]--;
    move_member(roster, position, spare);
    tell_position(roster, position);
}

sfsm_machine *sfi_add_at(Roster *roster, uint32_t position, Identity identity) {
    roster->holes_in_range[position / HOLE_RANGE]--;
    return put_member(roster, position, identity);
}

/* ---- Turns ---- */

/* Nothing can predict whether a word has any bits, so the first two are listed without a branch. It may write one more
 * than it lists. */
static ALWAYS_INLINE uint32_t *list_bits(uint64_t bits, uint32_t first, uint32_t *list) {
    do {
        for (int i = 0; i < 2; i++) {
            *list = first + lowest_bit(bits | (uint64_t)1 << 63);
            list += bits != 0;
            bits &= bits - 1;
        }
    } while (bits);
    return list;
}

/* Lists marked positions from `*from` up to `end`, and moves `*from` on. It stops after the word in which the list
 * reaches `enough`. */
static ALWAYS_INLINE uint32_t *list_range(const uint64_t *marks, uint32_t *from, uint32_t end, uint32_t *list,
                                          const uint32_t *enough) {
    if (*from >= end) return list;
    uint32_t first = *from / 64 * 64;
    uint64_t bits = marks[first / 64] & UINT64_MAX << *from % 64;
    for (; first + 64 <= end; bits = marks[first / 64]) {
        list = list_bits(bits, first, list);
        first += 64;
        if (list >= enough) return *from = first, list;
    }
    *from = end;
    return list_bits(bits & ~(UINT64_MAX << end % 64), first, list);
}

static void begin_cursor(Roster *roster, MarkCursor *cursor) {
    uint32_t from = roster->ordered_count, *late = roster->latecomers;
    const uint32_t *late_end = late + (roster->count - from);
    uint32_t count = (uint32_t)(list_range(roster->marks, &from, roster->count, late, late_end) - late);
    *cursor = (MarkCursor){.has_begun = true, .tidyings = roster->tidyings, .latecomer_count = count};
    /* Each will be searched for among its neighbours' keys. */
    for (uint32_t i = 0; i < count; i++) {
        uint64_t key = roster->identities[late[i]].number;
        if (key < roster->by_low_key.count) PREFETCH(&roster->by_low_key.items[key]);
    }
    sort_latecomers(roster, count);
}

uint32_t sfi_list_marked(Roster *roster, MarkCursor *cursor, uint32_t positions[MOST_LISTED]) {
    if (!roster->may_have_marks) return 0;
    if (!cursor->has_begun || cursor->tidyings != roster->tidyings) begin_cursor(roster, cursor);
    uint32_t *list = positions;
    const uint32_t *enough = positions + USUALLY_LISTED;
    while (UNLIKELY(cursor->next_latecomer < cursor->latecomer_count) && list < enough) {
        const uint32_t late = roster->latecomers[cursor->next_latecomer];
        const uint32_t before = sfi_search_roster(roster, roster->identities[late].number);
        list = list_range(roster->marks, &cursor->position, before, list, enough);
        if (cursor->position < before) break;
        *list++ = late;
        cursor->next_latecomer++;
    }
    if (list < enough) list = list_range(roster->marks, &cursor->position, roster->ordered_count, list, enough);
    roster->may_have_marks = list != positions;
    return (uint32_t)(list - positions);
}

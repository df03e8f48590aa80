/* Spawning members, freeing them, and finding them. */
#include "../base/random.h"
#include "crowd.h"

void sfi_tidy_crowd(sfsm_crowd *crowd) {
    Roster *roster = &crowd->roster;
    if (sfi_is_tidy(roster)) return;
    crowd->rows_moved = crowd->batch.is_stale = true;
    for (uint32_t position = sfi_tidy_roster(roster); position < roster->count; position++) {
        BlockRow row = sfi_row_of(crowd, position);
        row.block->positions[row.index] = position;
    }
}

/* ---- Spawning ---- */

bool sfi_check_tier(Owner *owner, unsigned tier) {
    if (tier < SFSM_TIERS) return true;
    sfi_refuse_call(owner, SFSM_INVALID, "there is no tier %u; they are 0 to %d", tier, SFSM_TIERS - 1);
    return false;
}

static sfsm_status check_spawn(sfsm_crowd *crowd, const sfsm_machine_desc *desc) {
    Owner *owner = &crowd->owner;
    const Roster *roster = &crowd->roster;
    const char *name = owner->chart->states->name;
    if (crowd->deferred.is_being_served && !crowd->deferred.spawns_left)
        return sfi_refuse_call(owner, SFSM_RUNAWAY,
                               "chart '%.200s': past the budget for one call; members keep spawning members", name);
    if (roster->members == SFSM_MAX_MEMBERS)
        return sfi_refuse_call(owner, SFSM_LIMIT, "chart '%.200s': past the limit of %d members in a crowd", name,
                               SFSM_MAX_MEMBERS);
    if (!sfi_check_tier(owner, desc->tier)) return SFSM_INVALID;
    if (!roster->keyed && desc->key)
        return sfi_refuse_call(owner, SFSM_INVALID, "only a crowd that was made with 'keyed' takes a key");
    if ((roster->keyed ? desc->key : roster->last_number + 1) > SFSM_MAX_KEY)
        return sfi_refuse_call(owner, SFSM_LIMIT, "past the limit of 2^53 - 1 for a member's key");
    if (desc->key >= crowd->layout.key_limit)
        return sfi_refuse_call(owner, SFSM_INVALID,
                               "the key %.0f is past the end of a bound array, which has %.0f items", (double)desc->key,
                               (double)crowd->layout.key_limit);
    if (roster->keyed && sfsm_crowd_find(crowd, desc->key))
        return sfi_refuse_call(owner, SFSM_INVALID, "a member already has the key %.0f", (double)desc->key);
    return SFSM_OK;
}

/* An unstarted member with its variables at their defaults, or NULL if memory ran out. */
static sfsm_machine *add_member(sfsm_crowd *crowd, const sfsm_machine_desc *desc) {
    Roster *roster = &crowd->roster;
    Storage *storage = &crowd->layout.storage;
    /* Tidying costs as much as there are members, so it waits for a share of them. Latecomers cost each frame a sort.
     */
    if (roster->count - roster->members > roster->members + 64 ||
        roster->count - roster->ordered_count > roster->members / 16 + 64)
        sfi_tidy_crowd(crowd);
    if (!sfi_reserve_key(roster, desc->key) || !sfi_reserve_members(roster, 1, false) ||
        !sfi_prepare_to_move_rows(crowd))
        return NULL;
    uint64_t serial = ++roster->last_serial, number = roster->keyed ? desc->key : ++roster->last_number;
    sfsm_machine *member = sfi_add_to_roster(roster, (Identity){number, serial, serial});
    Group *group = sfi_group_for(storage, (GroupKind){crowd->layout.unstarted, (uint8_t)desc->tier, false});
    BlockRow row = sfi_add_row(storage, roster->lines, group, member->position, member->number);
    sfi_copy_row(storage, sfi_row_cells(row), BLOCK_ROWS,
                 storage->chart->initial_cells + storage->chart->first_own_cell, 1);
    return member;
}

sfsm_machine *sfsm_spawn(sfsm_crowd *crowd, const sfsm_machine_desc *desc, sfsm_error *error) {
    static const sfsm_machine_desc defaults = {0};
    if (!desc) desc = &defaults;
    sfsm_status status = crowd ? check_spawn(crowd, desc) : SFSM_INVALID;
    if (status != SFSM_OK) {
        sfi_error(error, status, "%s", sfsm_crowd_message(crowd));
        return NULL;
    }
    crowd->deferred.spawns_left -= crowd->deferred.is_being_served;
    sfsm_machine *member = add_member(crowd, desc);
    if (!member) {
        sfi_no_memory(error);
        return NULL;
    }
    /* The product is large and odd, so that crowds with neighbouring seeds have no member's seed in common. */
    const uint64_t seed = desc->seed ? desc->seed : sfsm_key(member) + crowd->seed * 0xD1342543DE82EF95U;
    crowd->roster.lines[member->position].generator = sfi_random_seeded(seed);
    member = sfi_launch(member, desc, error);
    if ((crowd->runner.flags & (RUNNER_DOOMED | RUNNER_BUSY)) != RUNNER_DOOMED) return member;
    sfi_destroy_crowd(crowd);
    sfi_error(error, SFSM_CLOSED, "the crowd was freed while its new member started");
    return NULL;
}

/* ---- Leaving ---- */

void sfi_drop_extras(sfsm_crowd *crowd, Line *line) {
    if (!line->has_extras) return;
    Extras *extras = (Extras *)sfi_extras_of(&crowd->roster, line);
    sfi_set_extras(&crowd->roster, line, &sfi_no_extras);
    sfi_extras_close(extras, crowd->owner.chart);
    sfi_spare_extras(&crowd->owner, extras);
}

void sfi_remove_member(sfsm_crowd *crowd, uint32_t position) {
    BlockRow row = sfi_row_of(crowd, position);
    sfi_drop_extras(crowd, &crowd->roster.lines[position]);
    sfi_count_texts(crowd->owner.chart, sfi_row_cells(row), 1, false);
    sfi_remove_row(&crowd->layout.storage, crowd->roster.lines, row);
    sfi_remove_from_roster(&crowd->roster, position);
}

void sfi_release_handle(sfsm_crowd *crowd, sfsm_machine *member) {
    const sfsm_attachment *attachment = &crowd->owner.attachment;
    if (attachment->freed) attachment->freed(attachment->user, member);
    sfi_recycle_handle(&crowd->roster, member);
}

void sfi_free_member(sfsm_crowd *crowd, sfsm_machine *member) {
    if (!sfi_is_closed(member)) {
        sfi_tell_freed(crowd, member->position);
        if (crowd->changes.are_kept)
            sfi_note_change(crowd, member->position, sfi_stored_innermost(crowd, member->position), SFSM_NONE);
        sfi_remove_member(crowd, member->position);
    }
    if (!sfi_retire_handle(crowd, member)) sfi_release_handle(crowd, member);
}

/* Two callbacks of one call may well free the same member, as when two archers kill one target. */
sfsm_status sfi_ask_to_free(Owner *owner, sfsm_machine *member) {
    bool waits = sfi_is_busy(owner);
    if (member->is_freed) return waits ? SFSM_QUEUED : SFSM_OK;
    if (waits && !APPEND(&owner->allocator, owner->crowd->deferred.frees, member))
        return sfi_refuse_call(owner, SFSM_NO_MEMORY, OUT_OF_MEMORY);
    member->is_freed = true;
    if (!waits) sfi_free_member(owner->crowd, member);
    return waits ? SFSM_QUEUED : SFSM_OK;
}

/* ---- Keys and tiers ---- */

/* NULL for a lone machine or a closed one. */
static sfsm_crowd *crowd_of_member(const sfsm_machine *machine) {
    return sfi_is_closed(machine) || sfi_is_lone(machine) ? NULL : sfi_owner_of(machine)->crowd;
}

uint64_t sfsm_key(const sfsm_machine *member) {
    if (LIKELY(member && member->position < LONE_POSITION && member->number != LARGE_NUMBER)) return member->number;
    const sfsm_crowd *crowd = crowd_of_member(member);
    return crowd ? sfi_identity_at(&crowd->roster, member->position).number : SFSM_NO_KEY;
}

unsigned sfsm_tier(const sfsm_machine *member) {
    const sfsm_crowd *crowd = crowd_of_member(member);
    return crowd ? sfi_row_of(crowd, member->position).block->group->kind.tier : 0;
}

sfsm_status sfsm_set_tier(sfsm_machine *member, unsigned tier) {
    if (!member) return SFSM_INVALID;
    Owner *owner = sfi_owner_of(member);
    sfsm_crowd *crowd = crowd_of_member(member);
    if (sfi_is_closed(member)) return sfi_refuse_closed(owner);
    if (!crowd) return sfi_refuse_call(owner, SFSM_INVALID, "only a member of a crowd has a tier");
    if (!sfi_check_tier(owner, tier)) return SFSM_INVALID;
    if (!sfi_prepare_to_move_rows(crowd)) return sfi_refuse_call(owner, SFSM_NO_MEMORY, OUT_OF_MEMORY);
    BlockRow row = sfi_row_of(crowd, member->position);
    GroupKind kind = row.block->group->kind;
    kind.tier = (uint8_t)tier;
    sfi_move_row(&crowd->layout.storage, crowd->roster.lines, row, sfi_group_for(&crowd->layout.storage, kind));
    return SFSM_OK;
}

bool sfsm_crowd_is_keyed(const sfsm_crowd *crowd) { return crowd && crowd->roster.keyed; }

sfsm_machine *sfsm_crowd_find(sfsm_crowd *crowd, uint64_t key) {
    if (!crowd) return NULL;
    const Roster *roster = &crowd->roster;
    uint32_t low = sfi_find_low_key(roster, key);
    if (low) {
        /* The host is about to use it, which begins with finding its owner. */
        PREFETCH(&roster->pages.items[roster->lines[low - 1].handle / PAGE_HANDLES]->header);
        return sfi_fetch_member(crowd, low - 1);
    }
    if (roster->keyed) return sfi_table_find(&roster->by_key, key);
    uint32_t position = sfi_search_roster(roster, key);
    return position < roster->count && sfi_identity_at(roster, position).number == key ? sfi_member_at(roster, position)
                                                                                       : NULL;
}

/* ---- In order ---- */

sfsm_machine *sfsm_crowd_at(sfsm_crowd *crowd, size_t index) {
    if (!crowd || index >= crowd->roster.members) return NULL;
    Roster *roster = &crowd->roster;
    /* Tidying is put off until searching has cost as much, so that closing and asking in turn stays cheap. */
    if (roster->ordered_count < roster->count || roster->searched > 8 * (size_t)roster->members) sfi_tidy_crowd(crowd);
    return sfi_member_at(roster, sfi_position_of_index(roster, (uint32_t)index));
}

static ALWAYS_INLINE bool is_in(const sfsm_crowd *crowd, uint32_t position, sfsm_id state) {
    const Group *group = sfi_row_of(crowd, position).block->group;
    if (LIKELY(group->innermost && !sfi_is_busy(&crowd->owner) && state < crowd->owner.chart->state_count))
        return sfi_has_state(crowd->owner.chart, group->kind.configuration->words, state);
    return sfsm_is(sfi_member_at(&crowd->roster, position), state);
}

sfsm_machine *sfsm_crowd_next(sfsm_crowd *crowd, sfsm_id state, sfsm_cursor *cursor) {
    if (!crowd || !cursor) return NULL;
    const Roster *roster = &crowd->roster;
    if (!cursor->next) {
        /* Any later latecomers are spawned along the way, and so are left out. */
        if (roster->ordered_count < roster->count) sfi_tidy_crowd(crowd);
        cursor->last = roster->last_serial;
    }
    bool is_hint_right =
        cursor->hint < roster->ordered_count && sfi_identity_at(roster, cursor->hint).number + 1 == cursor->next;
    for (uint32_t at = is_hint_right ? cursor->hint + 1 : sfi_search_roster(roster, cursor->next);
         at < roster->ordered_count; at++) {
        sfsm_machine *member = sfi_member_at(roster, at);
        if (!member || (state && !is_in(crowd, at, state))) continue;
        Identity identity = sfi_identity_at(roster, at);
        if (identity.joined > cursor->last) continue;
        cursor->next = identity.number + 1;
        cursor->hint = at;
        return member;
    }
    cursor->next = SFSM_MAX_KEY + 2;
    return NULL;
}

/* Which members of a crowd are sure to be those of a save.
 *
 * A spawn number does not tell: another crowd has the same numbers, and so has this one once a restore has taken it
 * back. Nor may a save hold anything that is particular to a run, since equal crowds give equal saves. So a crowd
 * remembers the last few saves that it made or restored, by a hash of their contents. A member that has been there ever
 * since is the one that has its number in that save. */
#include "snapshot.h"

/* The most recent is first. */
void sfi_know_save(sfsm_crowd *crowd, uint64_t id) {
    size_t at = 0;
    while (at < KNOWN_SAVES - 1 && crowd->known_saves[at].id != id) at++;
    memmove(crowd->known_saves + 1, crowd->known_saves, at * sizeof *crowd->known_saves);
    crowd->known_saves[0] = (KnownSave){id, crowd->roster.last_serial};
}

uint64_t sfi_known_until(const sfsm_crowd *crowd, uint64_t id) {
    for (size_t at = 0; at < KNOWN_SAVES; at++)
        if (crowd->known_saves[at].id == id) return crowd->known_saves[at].last_serial;
    return 0;
}

static Identity identity_of(const sfsm_machine *member) {
    const sfsm_crowd *crowd = sfsm_closed(member) ? NULL : sfsm_crowd_of(member);
    return crowd ? sfi_identity_at(&crowd->roster, member->position) : (Identity){0};
}

uint64_t sfsm_serial(const sfsm_machine *member) { return identity_of(member).serial; }

/* One that was brought back has an older serial. */
bool sfsm_is_newcomer(const sfsm_machine *member) {
    uint64_t serial = sfsm_serial(member);
    return serial && serial > sfsm_crowd_of(member)->newcomers_after &&
           serial <= sfsm_crowd_of(member)->newcomers_until;
}

sfsm_machine *sfsm_crowd_next_closed(sfsm_crowd *crowd, size_t *cursor) {
    const Roster *roster = crowd && cursor ? &crowd->roster : NULL;
    const size_t handles = roster ? (size_t)roster->pages.count * PAGE_HANDLES : 0;
    if (!roster || roster->members + (size_t)roster->free_handle_count == handles) return NULL;
    while (*cursor < handles) {
        sfsm_machine *member = &roster->pages.items[*cursor / PAGE_HANDLES]->handles[*cursor % PAGE_HANDLES];
        ++*cursor;
        if (member->position == NO_POSITION && !member->is_freed) return member;
    }
    return NULL;
}

bool sfsm_snapshot_holds(const sfsm_snapshot *snapshot, uint64_t key, uint64_t serial) {
    const ImageMember *member = snapshot ? sfi_find_in_image(&snapshot->image, key) : NULL;
    return member && member->serial == serial;
}

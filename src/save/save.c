/* Saving and restoring a machine or a crowd: the fields that every save starts with, and migration. */
#include "save.h"
#include "../crowd/crowd.h"
#include "snapshot.h"

sfsm_status sfi_walk_status(Runner *r, Walk *walk, const char *what) {
    if (sfi_walking(walk)) return SFSM_OK;
    return sfi_refuse_call(r, walk->error.status, "cannot %s: %s", what, walk->error.message);
}

/* A watcher may be told of a step in the middle of a change, but is given no data. */
static bool is_in_step(const Runner *r) {
    return r && !r->probes && r->states[r->env.call.state].kind == STEP && r->env.call.data != &sfi_nil;
}

sfsm_status sfi_check_moment(sfsm_machine *machine, const char *what) {
    Runner *home = sfi_home_of(machine);
    if (sfsm_closed(machine)) return sfi_refuse_closed(home);
    if (sfi_view(machine).config[0] & CONFIG_UNSTARTED) return sfi_refuse_unstarted(home);
    if (!(home->flags & RUNNER_BUSY) || is_in_step(sfi_runner_of(machine))) return SFSM_OK;
    return sfi_refuse_call(home, SFSM_BUSY, "'%s' works only between calls, or inside a step of the machine", what);
}

sfsm_status sfi_begin_crowd_call(sfsm_crowd *crowd, const char *what) {
    if (!crowd) return SFSM_INVALID;
    Runner *r = &crowd->runner;
    if (r->flags & RUNNER_BUSY) return sfi_refuse_busy(r, what);
    sfi_pack_positions(crowd);
    sfi_open_call(r);
    return SFSM_OK;
}

/* ---- Saving ---- */

typedef struct Saving {
    Packer packer;
    sfsm_record *root;
} Saving;

static void begin_save(Saving *saving, const Runner *r) {
    Packer *packer = &saving->packer;
    packer->walk.allocator = &r->allocator;
    saving->root = sfi_put_record(packer, NULL, NULL);
    sfi_put(packer, saving->root, "format", sfsm_number(SAVE_FORMAT));
    sfi_put(packer, saving->root, "chart", sfsm_text(r->states->name));
    sfi_put(packer, saving->root, "version", r->chart->version);
    sfi_write_shared(packer, saving->root, r);
}

static sfsm_status end_save(Saving *saving, Runner *r) {
    Packer *packer = &saving->packer;
    sfi_give(&packer->walk, saving->root, sfsm_text("tables"), sfsm_record_value(packer->tables));
    sfi_end_walk(&packer->walk);
    return sfi_walk_status(r, &packer->walk, "save");
}

static sfsm_status hand_over(const Saving *saving, sfsm_status status, sfsm_value *save) {
    *save = sfsm_record_value(saving->root);
    if (status != SFSM_OK) sfi_clear(save);
    return status;
}

static sfsm_status save_machine(Runner *r, void *user) {
    Saving *saving = user;
    begin_save(saving, r);
    sfi_write_machine(&saving->packer, saving->root, r->env.call.machine);
    return end_save(saving, r);
}

sfsm_status sfsm_save(sfsm_machine *machine, const sfsm_codec *codec, sfsm_value *save) {
    if (!save) return SFSM_INVALID;
    Saving saving = {.packer.walk.codec = codec};
    sfsm_status status = machine ? sfi_check_moment(machine, "save") : SFSM_INVALID;
    return hand_over(&saving, status == SFSM_OK ? sfi_with_machine(machine, save_machine, &saving) : status, save);
}

static sfsm_status save_crowd(sfsm_crowd *crowd, Saving *saving) {
    Packer *packer = &saving->packer;
    begin_save(saving, &crowd->runner);
    sfi_put(packer, saving->root, "spawned", sfsm_number(crowd->last_number));
    sfsm_record *members = sfi_put_record(packer, saving->root, "members");
    for (uint32_t position = 0, count = crowd->members; position < count && sfi_walking(&packer->walk); position++) {
        const sfsm_machine *member = sfi_member_at(crowd, position);
        sfsm_record *to = sfi_put_record(packer, members, NULL);
        sfi_put(packer, to, "number", sfsm_number(member->number));
        sfi_write_machine(packer, to, member);
        if (packer->walk.error.status == SFSM_INVALID)
            sfi_error_prepend(&packer->walk.error, "member %lu: ", position + 1UL);
    }
    return sfi_end_crowd_call(crowd, end_save(saving, &crowd->runner));
}

sfsm_status sfsm_crowd_save(sfsm_crowd *crowd, const sfsm_codec *codec, sfsm_value *save) {
    if (!save) return SFSM_INVALID;
    Saving saving = {.packer.walk.codec = codec};
    sfsm_status status = sfi_begin_crowd_call(crowd, "save");
    return hand_over(&saving, status == SFSM_OK ? save_crowd(crowd, &saving) : status, save);
}

/* ---- Restoring ---- */

/* The unpacked save, if it is this chart's and of the right sort. Release it in any case. */
static Place open_save(Walk *walk, const sfsm_chart *chart, sfsm_value save, bool of_crowd) {
    const Place root = {.value = sfi_unpack(walk, save)}, name = sfi_field(&root, "chart");
    if (sfi_expect_type(walk, &name, SFSM_TEXT) && !sfi_equal(name.value, sfsm_text(chart->states->name)))
        sfi_stop(walk, SFSM_INVALID, NULL, "the save is of another chart, '%.200s'", name.value.as.text);
    if (sfi_field(&root, of_crowd ? "stack" : "members").value.type != SFSM_NIL)
        sfi_stop(walk, SFSM_INVALID, NULL, "the save is of a %s",
                 of_crowd ? "machine, not a crowd" : "crowd, not a machine");
    sfsm_value version = sfi_field(&root, "version").value;
    if (!chart->migrate && version.type == SFSM_NUMBER && chart->version.type != SFSM_TEXT &&
        version.as.number > chart->version.as.number)
        sfi_stop(walk, SFSM_INVALID, NULL,
                 "the save is of version %.14g, which is newer than the chart; give that a 'migrate' to open it",
                 version.as.number);
    return root;
}

static bool needs_migration(const Walk *walk, const sfsm_chart *chart, const Place *root) {
    return sfi_walking(walk) && chart->migrate && !sfi_equal(sfi_field(root, "version").value, chart->version);
}

/* What `migrate` leaves may be the host's own tables, so it is copied into records again. */
static void migrate(Walk *walk, const sfsm_chart *chart, sfsm_value *save) {
    sfsm_error error = {0};
    sfsm_status status = chart->migrate(chart->migrate_user, save, &error);
    sfsm_value migrated = *save;
    *save = sfi_nil;
    if (status == SFSM_OK) {
        Copier copier = {
            .allocator = walk->allocator, .opens_hosts = true, .max_depth = SFSM_MAX_NESTING + SAVE_LEVELS};
        sfi_step(walk, sfi_copy_with(&copier, migrated, save, 0));
        sfi_copier_free(&copier);
        if (save->type != SFSM_RECORD) sfi_stop(walk, SFSM_INVALID, NULL, "'migrate' must leave a plain table");
    } else {
        sfi_stop(walk, status < 0 ? status : SFSM_INVALID, NULL, "%s", error.message);
    }
    sfsm_release(migrated);
}

typedef struct Restoring {
    sfsm_value save;
    const sfsm_codec *codec;
} Restoring;

/* Stores the job that would apply the save, unless that is refused. */
static sfsm_status read_save(Runner *home, const Restoring *restoring, Restore **restore) {
    if ((*restore = sfi_new_restore(home)) == NULL) return sfi_refuse_call(home, SFSM_NO_MEMORY, OUT_OF_MEMORY);
    Walk walk = {.allocator = &home->allocator, .codec = restoring->codec};
    Place root = open_save(&walk, home->chart, restoring->save, false);
    if (needs_migration(&walk, home->chart, &root)) migrate(&walk, home->chart, &root.value);
    Reader reader = {.walk = &walk, .runner = &(*restore)->image.runner};
    const Place shared = sfi_field(&root, "shared");
    sfi_read_shared(&reader, &root);
    sfi_read_machine(&reader, &root, &shared);
    sfsm_release(root.value);
    if (!sfi_walking(&walk)) (*restore)->job.free(&(*restore)->job);
    return sfi_walk_status(home, &walk, "restore");
}

/* `decode` and `migrate` run inside the call, so that they cannot free or reload the machine meanwhile. */
static sfsm_status restore_now(Runner *r, void *user) {
    Restore *restore;
    sfsm_status status = read_save(r, user, &restore);
    if (status != SFSM_OK) return status;
    sfi_become(r, &restore->image, &restore->image.runner.side);
    restore->job.free(&restore->job);
    return SFSM_OK;
}

sfsm_status sfsm_restore(sfsm_machine *machine, sfsm_value save, const sfsm_codec *codec) {
    if (!machine) return SFSM_INVALID;
    Runner *home = sfi_home_of(machine);
    Restoring restoring = {save, codec};
    if (!(home->flags & RUNNER_BUSY) || sfsm_closed(machine)) return sfi_with_machine(machine, restore_now, &restoring);
    Restore *restore;
    sfsm_status status = read_save(home, &restoring, &restore);
    return status == SFSM_OK ? sfi_submit(machine, &(Request){.verb = VERB_JOB, .job = &restore->job}, NULL) : status;
}

sfsm_crowd *sfi_new_twin(Walk *walk, const sfsm_crowd *crowd, sfsm_chart *chart) {
    const sfsm_crowd_desc desc = {.kernel = crowd->kernel->name, .allocator = crowd->runner.allocator};
    sfsm_crowd *twin = sfsm_crowd_new(chart, &desc, NULL);
    if (!twin) sfi_step(walk, SFSM_NO_MEMORY);
    return twin;
}

sfsm_machine *sfi_load_new_member(Walk *walk, sfsm_crowd *crowd) {
    sfsm_machine *member = sfi_walking(walk) ? sfi_add_member(crowd, NULL) : NULL;
    if (member && sfi_load_member(crowd, member)) return member;
    sfi_step(walk, SFSM_NO_MEMORY);
    return NULL;
}

/* One `migrate` serves for machines and crowds: it is given each member as the save of a machine. */
static sfsm_value migrate_member(Walk *walk, const sfsm_chart *chart, const Place *root, sfsm_value member) {
    static const char *const common[] = {"format", "chart", "version", "shared"};
    sfsm_value save = sfi_nil;
    Copier copier = {.allocator = walk->allocator, .max_depth = SFSM_MAX_NESTING + SAVE_LEVELS};
    sfi_step(walk, sfi_copy_with(&copier, member, &save, 0));
    sfi_copier_free(&copier);
    for (size_t i = 0; i < COUNT_OF(common) && sfi_walking(walk); i++) {
        sfsm_value copy;
        sfi_step(walk, sfi_copy(walk->allocator, sfi_field(root, common[i]).value, &copy));
        sfi_give(walk, save.as.record, sfsm_text(common[i]), copy);
    }
    if (sfi_walking(walk)) migrate(walk, chart, &save);
    return save;
}

static void read_member(Reader *reader, const Place *root, Place saved, uint32_t number) {
    const sfsm_chart *chart = reader->runner->chart;
    sfsm_crowd *crowd = reader->runner->owner;
    bool migrates = needs_migration(reader->walk, chart, root);
    if (migrates) saved.value = migrate_member(reader->walk, chart, root, saved.value);
    const Place *common = migrates ? &saved : root, shared = sfi_field(common, "shared");
    if (!crowd->members) sfi_read_shared(reader, common);
    sfsm_machine *member = sfi_load_new_member(reader->walk, crowd);
    if (member) {
        member->number = number;
        sfi_read_machine(reader, &saved, &shared);
        sfi_store_member(crowd);
    }
    if (migrates) sfsm_release(saved.value);
}

static void read_crowd(Walk *walk, sfsm_crowd *crowd, const Place *root) {
    Reader reader = {.walk = walk, .runner = &crowd->runner};
    const Place members = sfi_field(root, "members"), spawned = sfi_field(root, "spawned");
    uint32_t count = sfi_expect_list(walk, &members, SFSM_MAX_MEMBERS), before = 0;
    uint32_t last = sfi_equal(spawned.value, sfsm_number(0)) ? 0 : sfi_expect_count(walk, &spawned, UINT32_MAX);
    if (!count) sfi_read_shared(&reader, root);
    for (uint32_t i = 0; i < count && sfi_walking(walk); i++) {
        const Place member = sfi_item(&members, i), number = sfi_field(&member, "number");
        sfi_expect_type(walk, &member, SFSM_RECORD);
        uint32_t own = sfi_expect_count(walk, &number, last);
        if (own <= before) sfi_stop(walk, SFSM_INVALID, &number, "must be higher than the one before it");
        if (sfi_walking(walk)) read_member(&reader, root, member, before = own);
    }
    crowd->last_number = last;
}

sfsm_status sfsm_crowd_restore(sfsm_crowd *crowd, sfsm_value save, const sfsm_codec *codec) {
    sfsm_status status = sfi_begin_crowd_call(crowd, "restore");
    if (status != SFSM_OK) return status;
    Runner *r = &crowd->runner;
    Walk walk = {.allocator = &r->allocator, .codec = codec};
    const Place root = open_save(&walk, r->chart, save, true);
    sfsm_crowd *twin = sfi_walking(&walk) ? sfi_new_twin(&walk, crowd, r->chart) : NULL;
    if (twin) read_crowd(&walk, twin, &root);
    sfsm_release(root.value);
    sfsm_snapshot *snapshot = NULL;
    if (sfi_walking(&walk)) sfi_step(&walk, sfi_capture_crowd(twin, &snapshot, false));
    sfsm_crowd_free(twin);
    if (sfi_walking(&walk)) sfi_step(&walk, sfi_rewind_crowd(crowd, snapshot));
    sfsm_snapshot_free(snapshot);
    return sfi_end_crowd_call(crowd, sfi_walk_status(r, &walk, "restore"));
}

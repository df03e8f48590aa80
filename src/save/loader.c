#include "loader.h"

void sfi_loader_init(Loader *loader, Walk *walk, const Subject *subject, sfsm_chart *chart, Mending *mending) {
    /* A reload carries bindings over by name, and has left their variables out already. */
    *loader = (Loader){.reader = {walk, chart, mending ? NULL : subject->owner->crowd, mending, .out = NULL},
                       .subject = subject};
}

/* ---- A crowd's members ---- */

static void read_shared(Loader *loader, const Place *header, const Place *machine, const StateRow *row) {
    Reader *reader = &loader->reader;
    sfi_read_state(reader, &loader->single, header, machine, row, SHARED_PARTS);
    sfi_apply_fills(reader, &loader->single, row, NULL);
    if (!sfi_walking(reader->walk)) return;
    sfi_copy_cells(reader->chart, loader->snapshot->image.shared, loader->single.state.cells, FIRST_SHARED_CELL,
                   reader->chart->first_own_cell);
    loader->snapshot->moves = loader->single.moves;
    loader->single.moves = NULL;
}

static Membership read_membership(Loader *loader, const Place *machine) {
    Walk *walk = loader->reader.walk;
    const Place number = sfi_field(machine, sfi_is_keyed(loader->subject) ? "key" : "number"),
                tier = sfi_field(machine, "update_tier");
    Membership membership = {sfi_expect_whole(walk, &number, !sfi_is_keyed(loader->subject), loader->last_number), 0};
    if (membership.number < loader->least_number)
        sfi_stop(walk, SFSM_INVALID, &number, "must be higher than the one before it");
    if (tier.value.type != SFSM_NIL) membership.tier = sfi_expect_whole(walk, &tier, 0, SFSM_TIERS - 1);
    return membership;
}

/* The serial of the live member that is sure to be the saved one with this number; or 0. */
static inline uint64_t find_serial(Loader *loader, uint64_t number) {
    const Roster *roster = &loader->subject->crowd->roster;
    for (; loader->position < loader->subject->count; loader->position++) {
        const Identity identity = sfi_identity_at(roster, loader->position);
        if (identity.number >= number)
            return identity.number == number && identity.joined <= loader->known_until ? identity.serial : 0;
    }
    return 0;
}

static void add_member(Loader *loader, const MachineState *state, Membership membership) {
    Walk *walk = loader->reader.walk;
    if (UNLIKELY(membership.number < loader->least_number || membership.number > loader->last_number ||
                 membership.tier >= SFSM_TIERS))
        sfi_stop(walk, SFSM_INVALID, NULL, "the save is damaged");
    if (!sfi_check_positions(walk, loader->subject)) return;
    loader->least_number = membership.number + 1;
    const ImageMember member = {membership.number, find_serial(loader, membership.number), NULL};
    sfi_need(walk, sfi_add_to_image(&loader->snapshot->image, member, (unsigned)membership.tier, state));
}

/* ---- Any machine ---- */

static NO_INLINE void add_moves(Loader *loader, const sfsm_record *moves) {
    Walk *walk = loader->reader.walk;
    for (uint32_t i = 0; moves && i < moves->list.count && sfi_walking(walk); i++) {
        if (!loader->snapshot->moves) loader->snapshot->moves = sfi_new_record(walk);
        sfsm_value move = sfi_copy_tree(walk, moves->list.items[i], NULL);
        if (loader->subject->crowd) sfi_put(walk, move.as.record, "member", sfsm_number(loader->loaded + 1.0));
        sfi_put(walk, loader->snapshot->moves, NULL, move);
        sfsm_release(move);
    }
}

static void add_machine(Loader *loader, ReadState *read, const StateRow *fields, uint64_t generator,
                        Membership membership) {
    Walk *walk = loader->reader.walk;
    sfsm_record *own_moves = NULL;
    sfi_apply_fills(&loader->reader, read, fields, &own_moves);
    read->state.generator = generator;
    if (UNLIKELY(read->moves || own_moves)) {
        add_moves(loader, read->moves);
        add_moves(loader, own_moves);
        sfi_drop(own_moves);
    }
    if (!sfi_walking(walk)) return;
    if (loader->subject->crowd)
        add_member(loader, &read->state, membership);
    else
        sfi_need(walk, sfi_copy_state(&loader->snapshot->state, &read->state, loader->reader.chart, walk->allocator));
    loader->last_read = read;
    loader->loaded++;
}

static Parts parts_of(const Loader *loader) { return loader->subject->crowd ? OWN_PARTS : ALL_PARTS; }

static void add_table(Loader *loader, const Place *header, const Place *machine) {
    const Place random = sfi_field(machine, "random");
    if (loader->subject->crowd && !loader->loaded) read_shared(loader, header, machine, NULL);
    sfi_read_state(&loader->reader, &loader->single, header, machine, NULL, parts_of(loader));
    uint64_t generator = sfi_expect_word(loader->reader.walk, &random);
    add_machine(loader, &loader->single, NULL, generator,
                loader->subject->crowd ? read_membership(loader, machine) : (Membership){0});
}

/* ---- Migrating ---- */

/* One `migrate` serves for machines and crowds, tables and bytes: it is given each machine as the table of its own
 * save. This takes a table that is the caller's alone, and gives one that is made of records again. */
static NO_INLINE sfsm_value migrate(Loader *loader, sfsm_value save) {
    static const char *const common[] = {"format", "chart", "version", "shared", "unwritten_shared"};
    Walk *walk = loader->reader.walk;
    const sfsm_chart *chart = loader->reader.chart;
    for (size_t i = 0; i < COUNT_OF(common) && sfi_walking(walk); i++)
        sfi_give(walk, save.as.record, sfsm_text(common[i]),
                 sfi_copy_tree(walk, sfi_field(&loader->header, common[i]).value, NULL));
    sfsm_error error = {0};
    sfsm_status status = sfi_walking(walk) ? chart->migrate(chart->migrate_user, &save, &error) : SFSM_OK;
    if (status != SFSM_NO_MEMORY && sfi_walking(walk) && !sfi_is_of_chart(loader->header.value, chart) &&
        (status != SFSM_OK || !sfi_is_of_chart(save, chart)))
        sfi_refuse_other_chart(walk, loader->header.value);
    if (status != SFSM_OK) sfi_stop(walk, status < 0 ? status : SFSM_INVALID, NULL, "%s", error.message);
    sfsm_value migrated = sfi_copy_tree(walk, save, NULL);
    if (migrated.type != SFSM_RECORD) sfi_stop(walk, SFSM_INVALID, NULL, "'migrate' must leave a plain table");
    sfsm_release(save);
    return migrated;
}

/* A `migrate` that gives another table need not know that its machine is a member. */
static void migrate_and_add(Loader *loader, Place machine, sfsm_value copy) {
    static const char *const of_members[] = {"number", "key", "update_tier"};
    sfsm_value membership[COUNT_OF(of_members)];
    for (size_t i = 0; i < COUNT_OF(of_members); i++) membership[i] = sfsm_get(copy, of_members[i]);
    machine.value = migrate(loader, copy);
    for (size_t i = 0; i < COUNT_OF(of_members); i++)
        if (membership[i].type == SFSM_NUMBER && sfsm_get(machine.value, of_members[i]).type == SFSM_NIL)
            sfi_put(loader->reader.walk, machine.value.as.record, of_members[i], membership[i]);
    add_table(loader, &machine, &machine);
    sfsm_release(machine.value);
}

/* A save that has no sample is given one with nothing in it. */
static void load_empty_crowd(Loader *loader) {
    Walk *walk = loader->reader.walk;
    const sfsm_value shared = sfi_field(&loader->header, "shared").value,
                     sample = sfi_field(&loader->header, "sample_member").value;
    const bool has_shared = shared.type == SFSM_RECORD && shared.as.record->pairs.count;
    if (!loader->migrates || (!has_shared && sfi_is_of_chart(loader->header.value, loader->reader.chart))) {
        read_shared(loader, &loader->header, &(Place){0}, NULL);
        return;
    }
    const sfsm_field nothing[] = {{0}};
    const sfsm_field blank[] = {{"vars", sfsm_fields(nothing)},    {"stack", sfsm_fields(nothing)},
                                {"history", sfsm_fields(nothing)}, {"queue", sfsm_fields(nothing)},
                                {"time", sfsm_number(0)},          {0}};
    const Place machine = {
        .value = migrate(loader, sfi_copy_tree(walk, sample.type == SFSM_RECORD ? sample : sfsm_fields(blank), NULL))};
    read_shared(loader, &machine, &machine, NULL);
    sfsm_release(machine.value);
}

/* ---- The interface ---- */

void sfi_begin_loading(Loader *loader, uint32_t count) {
    Walk *walk = loader->reader.walk;
    sfsm_chart *chart = loader->reader.chart;
    sfsm_crowd *crowd = loader->subject->crowd;
    if (!sfi_walking(walk) ||
        !sfi_need(walk, sfi_renew_snapshot(&loader->snapshot, chart, walk->allocator, crowd != NULL)))
        return;
    loader->migrates = !loader->reader.mending && sfi_must_migrate(loader->header.value, chart);
    loader->snapshot->sort = crowd ? CROWD_SNAPSHOT : MACHINE_SNAPSHOT;
    if (!crowd) return;
    const Place spawned = sfi_field(&loader->header, "spawned"), seed = sfi_field(&loader->header, "crowd_seed");
    bool is_keyed = crowd->roster.keyed;
    loader->least_number = !is_keyed;
    loader->last_number = is_keyed ? SFSM_MAX_KEY : sfi_expect_whole(walk, &spawned, 0, SFSM_MAX_KEY);
    loader->known_until = is_keyed || loader->reader.mending ? UINT64_MAX : sfi_known_until(crowd, loader->save_id);
    CrowdImage *image = &loader->snapshot->image;
    sfi_need(walk, sfi_begin_image(image, crowd, chart, count));
    if (!is_keyed) image->last_number = loader->last_number;
    image->seed = seed.value.type == SFSM_NIL ? 0 : sfi_expect_word(walk, &seed);
    if (!count && sfi_walking(walk)) load_empty_crowd(loader);
}

void sfi_load_table(Loader *loader, const Place *machine) {
    if (!sfi_expect_type(loader->reader.walk, machine, SFSM_RECORD)) return;
    if (loader->migrates)
        migrate_and_add(loader, *machine, sfi_copy_tree(loader->reader.walk, machine->value, NULL));
    else
        add_table(loader, &loader->header, machine);
}

/* Messages name a row as they would the member of a table. */
static NO_INLINE ReadState *read_row(Loader *loader, const StateRow *row) {
    Walk *walk = loader->reader.walk;
    const bool in_crowd = loader->subject->crowd != NULL;
    const Place members = {NULL, sfsm_text("members"), sfi_nil};
    const Place machine = {in_crowd ? &members : NULL, in_crowd ? sfsm_number(loader->loaded + 1.0) : sfi_nil,
                           sfsm_record_value(row->shape->outline)};
    if (loader->migrates) {
        bool has_keys = sfi_expect_flag(walk, &loader->header, "has_keys");
        migrate_and_add(loader, machine,
                        sfi_row_table(walk, row,
                                      !in_crowd  ? NOT_A_MEMBER
                                      : has_keys ? KEYED_MEMBER
                                                 : NUMBERED_MEMBER));
        return NULL;
    }
    if (sfi_is_keyed(loader->subject) && !sfi_expect_flag(walk, &loader->header, "has_keys"))
        sfi_stop(walk, SFSM_INVALID, &(Place){&machine, sfsm_text("key"), sfi_nil}, "is missing");
    if (in_crowd && !loader->loaded) read_shared(loader, &loader->header, &machine, row);
    if (row->shape->index == loader->by_shape.count) {
        ReadState *fresh =
            RESERVE(walk->allocator, loader->by_shape, 1) ? sfi_alloc_zeroed(walk->allocator, sizeof *fresh) : NULL;
        if (!fresh) return sfi_need(walk, false), NULL;
        loader->by_shape.items[loader->by_shape.count++] = fresh;
    }
    ReadState *read = loader->by_shape.items[row->shape->index];
    sfi_read_state(&loader->reader, read, &loader->header, &machine, row, parts_of(loader));
    return read;
}

void sfi_load_row(Loader *loader, const StateRow *row) {
    ReadState *read = row->shape->index < loader->by_shape.count ? loader->by_shape.items[row->shape->index] : NULL;
    if (UNLIKELY(!read || read->suits_one_row)) read = read_row(loader, row);
    if (read) add_machine(loader, read, row, row->generator, row->membership);
}

void sfi_end_loading(Loader *loader) {
    const sfsm_allocator *allocator = loader->reader.walk->allocator;
    for (uint32_t i = 0; i < loader->by_shape.count; i++) {
        sfi_free_read_state(loader->by_shape.items[i], loader->reader.chart, allocator);
        sfi_free(allocator, loader->by_shape.items[i], sizeof(ReadState));
    }
    FREE_ARRAY(allocator, loader->by_shape);
    sfi_free_read_state(&loader->single, loader->reader.chart, allocator);
    sfi_free_reader(&loader->reader);
    sfsm_release(loader->header.value);
}

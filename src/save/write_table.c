/* Saving as a table. */
#include "packing.h"
#include "save.h"

/* Fields are packed first, each by itself, so that a message can name its holder and the way from there. */
static sfsm_value pack_machine(Packer *packer, const StateRow *row, sfsm_value *packed, MemberSort sort) {
    const Shape *shape = row->shape;
    uint32_t count = 0;
    for (; count < shape->fields.count && sfi_walking(packer->walk); count++) {
        const Field *field = &shape->fields.items[count];
        packed[count] = sfi_pack(packer, &(Place){NULL, sfsm_text(field->key), row->values[count]}, 0);
        sfi_blame_field(packer->walk, field);
    }
    packer->fields = packed;
    sfsm_value table =
        sfi_walking(packer->walk) ? sfi_pack(packer, &(Place){.value = sfsm_record_value(shape->outline)}, 0) : sfi_nil;
    packer->fields = NULL;
    while (count) sfsm_release(packed[--count]);
    uint32_t before = sfi_walking(packer->walk) ? table.as.record->pairs.count : 0;
    sfi_put_row_fields(packer->walk, table.as.record, row, sort);
    while (sfi_walking(packer->walk) && before++ < table.as.record->pairs.count) sfi_count_value(packer->walk);
    return table;
}

static void pack_machines(Packer *packer, RowMaker *maker, const Subject *subject, sfsm_record *save) {
    Walk *walk = packer->walk;
    sfsm_record *members = subject->crowd && sfi_count_value(walk) ? sfi_put_record(walk, save, "members") : NULL;
    if (!subject->crowd) walk->size--; /* a machine's table is merged into the header */
    ARRAY(sfsm_value) packed = {0};
    View view;
    StateRow row;
    for (uint32_t position = 0; position < subject->count && sfi_begin_row(maker, subject, position, &view, &row);
         position++) {
        if (!sfi_need(walk, RESERVE(walk->allocator, packed, row.shape->fields.count + 1))) break;
        sfi_gather_row(maker, &view, &row);
        sfsm_value table = pack_machine(packer, &row, packed.items, sfi_member_sort(subject)), key, value;
        if (members) sfi_put(walk, members, NULL, table);
        for (size_t cursor = 0;
             !members && sfi_walking(walk) && sfsm_record_next(table.as.record, &cursor, &key, &value);)
            sfi_step(walk, sfsm_record_set(save, key, value));
        sfsm_release(table);
        sfi_blame_member(walk, subject, position);
    }
    FREE_ARRAY(walk->allocator, packed);
}

/* By this the crowd knows the save again: see identity.c. */
static void put_checksum(Walk *walk, const Subject *subject, sfsm_record *save) {
    char digits[HEX_DIGITS + 1];
    sfi_end_walk(walk);
    uint64_t checksum = sfi_checksum_of(walk, subject);
    sfi_count_value(walk);
    sfi_put(walk, save, "crowd_checksum", sfi_spell_word(checksum, digits));
    if (sfi_walking(walk)) sfi_know_save(subject->crowd, checksum);
}

static void write_table(Walk *walk, const Subject *subject, void *out) {
    RowMaker maker;
    Packer packer = {.walk = walk};
    sfi_begin_rows(&maker, walk, subject, FOR_SAVE);
    sfsm_record *header = sfi_make_header(&maker, subject->runner->state.cells, subject->crowd);
    sfsm_value save = sfi_pack(&packer, &(Place){.value = sfsm_record_value(header)}, 0);
    sfi_drop(header);
    if (sfi_walking(walk)) pack_machines(&packer, &maker, subject, save.as.record);
    sfi_end_packing(&packer, save.as.record);
    sfi_free_row_maker(&maker);
    if (sfi_walking(walk) && subject->crowd && !sfi_is_keyed(subject)) put_checksum(walk, subject, save.as.record);
    *(sfsm_value *)out = save;
}

static sfsm_status save_table(sfsm_machine *machine, sfsm_crowd *crowd, const sfsm_codec *codec, sfsm_value *save) {
    if (!save) return SFSM_INVALID;
    *save = sfi_nil;
    sfsm_status status = sfi_call_on(machine, crowd, &(CallOnSaves){"save", "save", codec, write_table, save, false});
    if (status != SFSM_OK) sfi_clear(save);
    return status;
}

sfsm_status sfsm_save(sfsm_machine *machine, const sfsm_codec *codec, sfsm_value *save) {
    return save_table(machine, NULL, codec, save);
}
sfsm_status sfsm_crowd_save(sfsm_crowd *crowd, const sfsm_codec *codec, sfsm_value *save) {
    return save_table(NULL, crowd, codec, save);
}

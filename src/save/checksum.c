/* Checksums of machines and crowds: a hash of what a save would hold, which is the same on every platform. */
#include "hash.h"
#include "save.h"

static uint64_t hash_tree(Walk *walk, sfsm_record *tree) {
    return sfi_hash_value(walk, &(Place){.value = sfsm_record_value(tree)}, 0);
}

static uint64_t mix_row(Walk *walk, uint64_t hash, const StateRow *row) {
    hash = sfi_mix(sfi_mix(hash, row->generator), row->membership.number * SFSM_TIERS + row->membership.tier);
    for (uint32_t i = 0; i < row->shape->fields.count; i++) {
        const Field *field = &row->shape->fields.items[i];
        if (LIKELY(row->values[i].type == SFSM_NUMBER)) {
            hash = sfi_mix_number(hash, row->values[i].as.number);
        } else if (sfi_walking(walk)) {
            hash = sfi_mix(hash, sfi_hash_value(walk, &(Place){NULL, sfsm_text(field->key), row->values[i]}, 0));
            sfi_blame_field(walk, field);
        }
    }
    return hash;
}

uint64_t sfi_checksum_of(Walk *walk, const Subject *subject) {
    RowMaker maker;
    sfi_begin_rows(&maker, walk, subject, FOR_CHECKSUM);
    sfsm_record *header = sfi_make_header(&maker, subject->runner->state.cells, subject->crowd);
    uint64_t hash = hash_tree(walk, header);
    sfi_drop(header);
    ARRAY(uint64_t) outlines = {0}; /* their hashes, by shape */
    View view;
    StateRow row;
    for (uint32_t position = 0; position < subject->count && sfi_begin_row(&maker, subject, position, &view, &row);
         position++) {
        if (UNLIKELY(row.shape->index >= outlines.count) &&
            !sfi_need(walk, APPEND(walk->allocator, outlines, hash_tree(walk, row.shape->outline))))
            break;
        sfi_fetch_ahead(subject, position);
        sfi_gather_row(&maker, &view, &row);
        /* Rows are hashed apart from each other, so that a processor can work on several at once. */
        hash = sfi_mix(hash, mix_row(walk, outlines.items[row.shape->index], &row));
        if (UNLIKELY(!sfi_walking(walk))) sfi_blame_member(walk, subject, position);
    }
    FREE_ARRAY(walk->allocator, outlines);
    sfi_free_row_maker(&maker);
    return sfi_walking(walk) ? sfi_mix(hash, 0) >> 11 : 0;
}

static void sum(Walk *walk, const Subject *subject, void *checksum) {
    *(uint64_t *)checksum = sfi_checksum_of(walk, subject);
}

static sfsm_status take_checksum(sfsm_machine *machine, sfsm_crowd *crowd, uint64_t *checksum) {
    if (!checksum) return SFSM_INVALID;
    *checksum = 0;
    return sfi_call_on(machine, crowd, &(CallOnSaves){"checksum", "take a checksum", NULL, sum, checksum, false});
}

sfsm_status sfsm_checksum(sfsm_machine *machine, uint64_t *checksum) { return take_checksum(machine, NULL, checksum); }
sfsm_status sfsm_crowd_checksum(sfsm_crowd *crowd, uint64_t *checksum) { return take_checksum(NULL, crowd, checksum); }

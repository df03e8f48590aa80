/* Packing turns values into the few kinds that every JSON library brings back as they were: see docs/saves.md. */
#ifndef SFSM_SAVE_PACKING_H
#define SFSM_SAVE_PACKING_H

#include "tree.h"

/* What JSON would change becomes a table with one of these keys. */
#define NUMBER_MARK "$number"
#define BYTES_MARK "$bytes"
#define PAIRS_MARK "$pairs"
#define TABLE_MARK "$table"
#define OBJECT_MARK "$object"
/* A key that means nothing, and keeps its table from being taken for a list. */
#define FILLER_KEY "$"

typedef struct Packer {
    Walk *walk;
    const sfsm_value *fields; /* packed values for placeholders; may be NULL */
    sfsm_record *tables;      /* those that are held more than once; may be NULL */
    sfsm_value number_mark;   /* kept once, since most numbers need it */
} Packer;

/* A kept value, which may be anything once the walk has stopped. */
sfsm_value sfi_pack(Packer *packer, const Place *at, int depth);
/* Gives the outermost packed table its field `tables`, and frees the rest. */
void sfi_end_packing(Packer *packer, sfsm_record *root);

/* A kept copy of such an outermost table, with every value as it was before it was packed. Nil on failure. */
sfsm_value sfi_unpack(Walk *walk, sfsm_value save);

/* Each of those in one call, for a plain table with no objects in it. */
sfsm_status sfi_pack_tree(const sfsm_allocator *allocator, sfsm_value tree, sfsm_value *packed, sfsm_error *error);
sfsm_status sfi_unpack_tree(const sfsm_allocator *allocator, sfsm_value packed, sfsm_value *tree, sfsm_error *error);

#endif

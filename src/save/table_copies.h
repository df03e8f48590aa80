/* What was in the plain tables that a snapshot can reach.
 *
 * A snapshot holds the very tables that its machine held, since the game may hold them too, and beside them a copy of
 * each one's items. A rewind of that machine puts the items back. Any other machine is given tables of its own. */
#ifndef SFSM_SAVE_TABLE_COPIES_H
#define SFSM_SAVE_TABLE_COPIES_H

#include "../base/copy.h"

typedef struct TableCopy {
    sfsm_value table;   /* a record or a host value */
    sfsm_record *items; /* one level deep; NULL if it is not plain data */
} TableCopy;

typedef struct TableCopies {
    ARRAY(TableCopy) list;
    AddressMap places; /* by a table's address: its index in the list, as a number */
} TableCopies;

/* Adds the value, if it is a table, and every table that it leads to. */
sfsm_status sfi_copy_tables(TableCopies *copies, const sfsm_allocator *allocator, sfsm_value value);
/* Keeps the list's memory. */
void sfi_clear_table_copies(TableCopies *copies, const sfsm_allocator *allocator);
void sfi_free_table_copies(TableCopies *copies, const sfsm_allocator *allocator);

/* The tables' part in one rewind. Set the first three fields, and zero the rest. */
typedef struct TableRewind {
    const TableCopies *copies;
    const sfsm_allocator *allocator;
    bool in_place;
    sfsm_record **fresh; /* by index in the list: its items, ready for use; NULL if none are needed */
} TableRewind;

/* Does all that can fail. */
sfsm_status sfi_prepare_tables(TableRewind *rewind);
/* For a rewind in place. */
void sfi_put_tables_back(const TableRewind *rewind);
/* For any other: what the receiver is to hold in place of one of the snapshot's values. It is borrowed. */
sfsm_value sfi_own_table(const TableRewind *rewind, sfsm_value value);
void sfi_end_table_rewind(TableRewind *rewind);

#endif

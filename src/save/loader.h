/* Builds a snapshot from tables or rows, machine by machine. Only a whole one then takes the place of what is running.
 */
#ifndef SFSM_SAVE_LOADER_H
#define SFSM_SAVE_LOADER_H

#include "reader.h"
#include "snapshot.h"

typedef struct Loader {
    Reader reader;
    const Subject *subject;
    Place header;     /* whose value it owns */
    uint64_t save_id; /* see identity.c; 0 if there is none */
    sfsm_snapshot *snapshot;

    bool migrates;
    uint32_t loaded;       /* machines so far */
    uint64_t least_number; /* that the next member may have */
    uint64_t last_number;  /* and the most */
    uint64_t known_until;  /* as sfi_known_until gives it */
    uint32_t position;     /* in the live crowd, of the first member whose number has yet to come */
    ReadState single;      /* for a table, or a row that must be read by itself */
    ARRAY(ReadState *) by_shape;
    const ReadState *last_read;
} Loader;

void sfi_loader_init(Loader *loader, Walk *walk, const Subject *subject, sfsm_chart *chart, Mending *mending);
/* Once the header is set, and before the `count` machines are loaded in order. */
void sfi_begin_loading(Loader *loader, uint32_t count);
void sfi_load_table(Loader *loader, const Place *machine);
void sfi_load_row(Loader *loader, const StateRow *row);
/* Frees all but the snapshot, which is the caller's. */
void sfi_end_loading(Loader *loader);

/* ---- restore.c ---- */

/* Sets the loader's header, and loads each machine. */
typedef void (*Source)(Loader *loader, void *user);

/* Restores the crowd or, with none, the machine. */
sfsm_status sfi_restore(sfsm_machine *machine, sfsm_crowd *crowd, const sfsm_codec *codec, Source source, void *user);

#endif

/* An image: a whole crowd as it is at one moment, from which a crowd can be put back. A snapshot holds one that was
 * taken; a restore and a reload build one. It holds the very values that the members did: tables are not copied. */
#ifndef SFSM_CROWD_IMAGE_H
#define SFSM_CROWD_IMAGE_H

#include "../machine/copy.h"
#include "crowd.h"

typedef struct ImageMember {
    uint64_t number;
    uint64_t serial; /* 0 if it is not known to be any member of the crowd */
    void *context;
} ImageMember;

typedef struct ImageExtras {
    uint32_t position;
    bool has_values; /* for sfi_visit_values */
    Extras *extras;
} ImageExtras;

typedef ARRAY(ImageExtras) ImageExtrasList;

/* Start it zeroed, and do not move it. */
typedef struct CrowdImage {
    sfsm_chart *chart; /* to which it holds a reference */
    sfsm_allocator allocator;
    uint64_t crowd_id; /* whose serials and contexts these are */
    bool was_taken;    /* and not built */
    uint64_t edits;    /* that roster's, when it was taken; or 0 */
    uint64_t last_number, seed;
    Cell *shared; /* the cells before `first_own_cell` */
    Storage storage;
    /* By position. One that was taken has the roster's holes and latecomers, since tidying costs far more than copying.
     * In one that was built, a line's `handle` means nothing. */
    ARRAY(ImageMember) members;
    ARRAY(Line) lines;
    uint32_t ordered_count, first_hole; /* as in a roster */
    ARRAY(uint32_t) latecomers;         /* their positions, listed in order of number on first need */
    /* In order of position. The second list has those that it held before, and is empty except while it is taken. */
    ImageExtrasList extras, old_extras;
    Extras *spare_extras; /* empty ones, linked by `next_spare` */
} CrowdImage;

/* ---- image.c ---- */

/* Leaves it with no members, and keeps its memory. */
void sfi_clear_image(CrowdImage *image);
void sfi_free_image(CrowdImage *image);

/* Begins an image for the crowd, of any chart, with room for `count` members. It has the crowd's last number and seed,
 * and the shared variables' defaults; the caller may change those. False if memory ran out. */
bool sfi_begin_image(CrowdImage *image, const sfsm_crowd *crowd, sfsm_chart *chart, uint32_t count);
/* Copies the state, but for its shared variables. Numbers must rise. False if memory ran out. */
bool sfi_add_to_image(CrowdImage *image, ImageMember member, unsigned tier, const MachineState *state);

/* No member may be loaded. It fails as sfi_check_copyable does, or for lack of memory, and leaves the image clear. */
sfsm_status sfi_take_image(CrowdImage *image, sfsm_crowd *crowd, sfsm_error *error);
void sfi_visit_image(CrowdImage *image, ValueVisitor visit, void *user);
View sfi_image_view(const CrowdImage *image, uint32_t position);
/* NULL if no member has the number. */
const ImageMember *sfi_find_in_image(const CrowdImage *image, uint64_t number);

/* A walk over the members, in order of number. Start it zeroed. */
typedef struct ImageCursor {
    uint32_t position, latecomer;
} ImageCursor;

/* NULL at the end. */
const ImageMember *sfi_next_in_image(const CrowdImage *image, ImageCursor *cursor);

/* ---- rewind.c ---- */

/* Puts the crowd back, whole or not at all, in a call with no member loaded. It runs no callback.
 *
 * A member *stays*, with its handle, its context and what is lasting, if the image has its number and its serial; in a
 * keyed crowd the number is enough when the serial is not known. The others are closed. The image's other members get
 * new handles: with their old serial and context if those are known, and otherwise with a new serial and no context.
 *
 * With `reloads`, the crowd takes the image's chart, and the image's lasting variables too. */
sfsm_status sfi_rewind_crowd(sfsm_crowd *crowd, const CrowdImage *image, bool reloads, sfsm_error *error);

#endif

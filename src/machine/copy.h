/* Copying a machine's state. A copy holds the very values that the original does: tables are not copied. */
#ifndef SFSM_MACHINE_COPY_H
#define SFSM_MACHINE_COPY_H

#include "state.h"

/* The configuration of the entered entry with this number, whether it is covered or awake. */
static inline const uint32_t *sfi_entry_words(View view, const sfsm_chart *chart, uint32_t number) {
    return number < view.extras->covered.count ? sfi_covered_words(view.extras, chart, number) : view.words;
}

typedef void (*ValueVisitor)(void *user, sfsm_value *value);

/* Visits each text, table and object that the extras hold, apart from what is lasting. */
void sfi_visit_values(Extras *extras, ValueVisitor visit, void *user);

/* Whether a C or Lua routine is part of the way through, or a job or a close is queued. A snapshot cannot hold those.
 */
sfsm_status sfi_check_copyable(const sfsm_chart *chart, View view, sfsm_error *error);

/* Copies all but what is lasting into extras that are empty, as they are again if memory runs out. No job is queued. */
bool sfi_copy_extras(Extras *to, const Extras *from, const sfsm_chart *chart, const sfsm_allocator *allocator);
/* Copies the cells from `first` up to `end`, with the references to their texts. Both arrays start at cell 0. */
void sfi_copy_cells(const sfsm_chart *chart, Cell *to, const Cell *from, uint32_t first, uint32_t end);
/* Copies the whole state, shared variables included. If memory runs out, `to` is fit only to be released or copied to.
 */
bool sfi_copy_state(MachineState *to, const MachineState *from, const sfsm_chart *chart,
                    const sfsm_allocator *allocator);

#endif

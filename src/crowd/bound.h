/* Variables that live in the host's arrays. A string works on copies: they are read before it runs, and those that it
 * may have written are stored afterwards, and around each call that it makes. */
#ifndef SFSM_CROWD_BOUND_H
#define SFSM_CROWD_BOUND_H

#include "../wide/wide.h"

typedef struct Binding {
    char *items; /* NULL if the variable is not bound */
    size_t stride;
    uint32_t count, cell;
    sfsm_array_type type;
    bool is_boolean;
    void *memory; /* of its column, which all blocks share */
} Binding;

/* Reads the items at `count` keys. */
void sfi_gather(const Binding *binding, const uint32_t *keys, Cell *cells, uint32_t count);
/* Writes them, and leaves in the cells what the array's type made of them. */
void sfi_scatter(const Binding *binding, const uint32_t *keys, Cell *cells, uint32_t count);

/* These are a crowd's hooks. */
bool sfi_read_bound(const sfsm_machine *member, sfsm_id var, Cell *cell);
bool sfi_write_bound(sfsm_machine *member, sfsm_id var, Cell cell);

struct Layout;
struct Block;

/* Reads the bound variables that the program uses, for a block's rows; or stores those that it writes. */
void sfi_copy_bound_columns(const struct Layout *layout, const Program *program, const struct Block *block,
                            bool stores);

/* Gives a new layout the bindings of an old one, by the variables' names. False if memory ran out. */
bool sfi_carry_bindings(struct Layout *to, const struct Layout *from);
void sfi_free_bindings(struct Layout *layout);
/* Tells the crowd's runners whether strings have bound variables to copy. */
void sfi_review_bindings(sfsm_crowd *crowd);

#endif

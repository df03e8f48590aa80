/* A frame plan that only computes, compiled into one chain of operators. Each link is a small function that ends by
 * jumping to the next, so a lone machine's frame has no loop, no switch and nothing to set up. */
#ifndef SFSM_PLAN_CHAIN_H
#define SFSM_PLAN_CHAIN_H

#include "frame_plan.h"

/* Where a compiler makes calls of the jumps, each link takes a little of the C stack. */
enum { MOST_LINKS = 96 };

struct Link {
    /* Returns the index of the first check that may come to something, plus 1; or 0 if the frame is over. */
    uint32_t (*run)(const Link *link, Cell *cells);
    uint32_t to, a, b, c; /* as in an Instruction; a link that ends the chain has its result in `to` */
    Cell constant;
};

/* Returns how many links the plan takes, or 0 if it does more than compute. Fills them in, unless `links` is NULL. */
uint32_t sfi_make_chain(const FramePlan *plan, Link *links);

static inline uint32_t sfi_run_chain(const Link *chain, Cell *cells, double dt) {
    cells[DT_CELL].number = dt;
    return chain->run(chain, cells);
}

#endif

/* A pass over blocks, which runs a column plan on each. No callback runs meanwhile. */
#ifndef SFSM_CROWD_PASS_H
#define SFSM_CROWD_PASS_H

#include "columns.h"

typedef struct Pass {
    Columns columns;
    sfsm_crowd *crowd;
    Block *block;
    double dt;
    bool fetches;
    Stopped *stopped; /* in that block */
    const Cell *ahead[MOST_FETCHED + 1];
} Pass;

/* For the first member of a Pass. */
Columns sfi_columns_of(sfsm_crowd *crowd);
/* The next block, which may be NULL, is fetched meanwhile. Its group must have a plan. */
void sfi_run_block(Pass *pass, ColumnPlan *plan, Block *block, const Block *next);

#endif

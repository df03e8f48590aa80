/* What joins a scenario to its chart and its machines, in ../core. */
#ifndef SFSM_SCENARIO_SCENARIO_H
#define SFSM_SCENARIO_SCENARIO_H

#include "../../chart/story_hooks.h"
#include "../../expr/compile.h"

/* What the novel's states give as their file, by which they are told from a chart's own. */
#define NOVEL_FILE "stackfsm.novel"

/* ---- Declaring: read each scenario, declare the variables of all, then link each ---- */

/* Reads the file and those that it reaches. Mistakes in them are kept for sfi_scenario_link to report. */
Scenario *sfi_scenario_read(const sfsm_allocator *allocator, const sfsm_scenario_desc *desc, sfsm_error *error);

/* The chart under construction. */
typedef struct ScenarioHost {
    Scope scope;
    /* With `any`, the variable may hold a value of any type, or none. */
    sfsm_status (*declare)(void *user, const char *name, sfsm_value initial, bool any);
    bool (*is_novels)(void *user, sfsm_id state);
    void (*make_room)(void *user, const Program *program); /* for its temporaries */
    void *user;
    bool has_novel;
} ScenarioHost;

/* Finds each tag's state, and declares the variables that the scenarios name. Of the scope it needs no cells yet. */
sfsm_status sfi_scenario_declare(Scenario *const *scenarios, uint32_t count, const ScenarioHost *host);
/* Compiles the expressions. Unless the scenario is lenient, it fails on any mistake. */
sfsm_status sfi_scenario_link(Scenario *scenario, const ScenarioHost *host, sfsm_error *error);

/* ---- Running ---- */

/* The topmost scenario on the stack, whose data it lends in `*position`; or NULL. */
const Scenario *sfi_nearest_scenario(const sfsm_machine *machine, sfsm_value *position);

/* Stores in `*moved` a kept position at the label. */
sfsm_status sfi_scenario_jump(const Scenario *scenario, const sfsm_allocator *allocator, sfsm_value data,
                              const char *label, const char *file, sfsm_value *moved, sfsm_error *error);

#endif

/* All that the rest of the core knows of stories. A scenario is a step whose data is its position. src/story supplies
 * these functions or, in a build with SFSM_NO_STORY, no_story.c does. */
#ifndef SFSM_CHART_STORY_HOOKS_H
#define SFSM_CHART_STORY_HOOKS_H

#include "../base/record.h"
#include "../expr/program.h"

typedef struct Scenario Scenario;

/* ---- Building a chart, in this order. Each records its failure in the builder ---- */

/* Reads the state's scenario, and makes playing it the state's `run`. */
bool sfi_read_scenario(sfsm_builder *builder, sfsm_state_desc *desc);
/* Adds the variables that the scenarios need, and gives each of the chart's its lifetime. */
bool sfi_declare_scenario_variables(sfsm_builder *builder);
/* Compiles their expressions, once the variables have cells. */
bool sfi_link_scenarios(sfsm_builder *builder);

void sfi_scenario_free(Scenario *scenario);

typedef void (*ProgramDescriber)(void *user, sfsm_record *list, const Program *program);
void sfi_scenario_describe(const Scenario *scenario, Writer *writer, sfsm_record *to, ProgramDescriber describe,
                           void *user);

/* ---- Running ---- */

/* The step's callback, whose `user` is the scenario: runs one command. Like a string's, its call is part of an Env. */
void sfi_play_scenario(const sfsm_call *call);
/* Finds a position, which may have been saved before the scenario was edited. Fails if it cannot go on. */
sfsm_status sfi_scenario_locate(const Scenario *scenario, sfsm_value data, sfsm_location *location, sfsm_error *error);

#endif

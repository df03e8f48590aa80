/* Scenarios and the novel's states in a declaration. */
#ifndef SFL_SCENARIOS_H
#define SFL_SCENARIOS_H

#include "reader.h"

/* How a state's files are read. It must last until the state has been added. */
typedef struct ScenarioFiles {
    Build *build;
    int read_at;                       /* the state's own `read`, or 0 */
    int text_at;                       /* keeps the last file's text */
    const char *folder, *other_folder; /* to put before the names that its own `read` is given, and to try next */
    bool restricted;
} ScenarioFiles;

/* What novel.states gives. */
typedef struct NovelStates {
    const char *tag;
    sfsm_novel_desc desc;
} NovelStates;

/* Reads a state's keys `scenario`, `read` and `lenient`. */
sfsm_scenario_desc sfl_read_scenario(const Reader *state, bool restricted, ScenarioFiles *files);

/* Pushes the module `stackfsm.novel`. */
int sfl_open_novel(lua_State *L);

#endif

/* The methods that look into a machine for the tools: `why`, `covered` and `kept`. */
#ifndef SFL_WHY_H
#define SFL_WHY_H

#include "../runtime/runtime.h"

extern const luaL_Reg sfl_machine_inspections[];

#endif

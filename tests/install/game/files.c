/* A game that reads a script and a scenario whose names are UTF-8, whatever the system's code page is. */
#include <stackfsm_lua.h>
#include <stdio.h>

int main(void) {
    sfsm_error error;
    sfsm_chart *scripted = sfsm_load("物語 é 🎮/話.lua", NULL, &error);
    sfsm_builder *builder = sfsm_begin(&(sfsm_chart_desc){.name = "tale"});
    sfsm_add_state(builder, &(sfsm_state_desc){.name = "story", .scenario.file = "物語 é 🎮/話.ks"});
    sfsm_add_novel(builder, NULL);
    sfsm_chart *declared = sfsm_build(builder, scripted ? &error : NULL);
    puts(scripted && declared ? "read both" : error.message);
    sfsm_chart_free(scripted);
    sfsm_chart_free(declared);
    return 0;
}

/* Stands in for src/story in a build that leaves it out. A chart cannot then have a scenario or the novel. The public
 * functions stay, and refuse, so that a program links with either build. */
#include "builder.h"

#ifdef SFSM_NO_STORY

#if defined(__GNUC__)
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-parameter"
#endif

static bool refuse_story(sfsm_builder *builder) {
    return sfi_refuse(builder, "this stackfsm was built without stories");
}

bool sfi_read_scenario(sfsm_builder *builder, sfsm_state_desc *desc) { return refuse_story(builder); }
bool sfi_declare_scenario_variables(sfsm_builder *builder) { return true; }
bool sfi_link_scenarios(sfsm_builder *builder) { return true; }

/* No chart has a scenario, so nothing calls these. */
void sfi_scenario_free(Scenario *scenario) {}
void sfi_scenario_describe(const Scenario *scenario, Writer *writer, sfsm_record *to, ProgramDescriber describe,
                           void *user) {}
void sfi_play_scenario(const sfsm_call *call) {}
sfsm_status sfi_scenario_locate(const Scenario *scenario, sfsm_value data, sfsm_location *location, sfsm_error *error) {
    return SFSM_INVALID;
}

sfsm_status sfsm_add_novel(sfsm_builder *builder, const sfsm_novel_desc *desc) {
    if (!builder) return SFSM_NO_MEMORY;
    refuse_story(builder);
    return builder->error.status;
}

bool sfsm_where(const sfsm_machine *machine, sfsm_location *location) { return false; }
sfsm_status sfsm_jump(sfsm_machine *machine, const char *label, const char *file) { return SFSM_INVALID; }
sfsm_status sfsm_novel_page(sfsm_machine *machine, sfsm_page *page) { return SFSM_INVALID; }
const char *sfsm_novel_choice(const sfsm_machine *machine, size_t number, size_t *length) { return NULL; }
sfsm_value sfsm_novel_choice_attributes(const sfsm_machine *machine, size_t number) { return sfsm_nil(); }
sfsm_status sfsm_novel_view(sfsm_machine *machine, sfsm_value *view) { return SFSM_INVALID; }
sfsm_status sfsm_novel_click(sfsm_machine *machine) { return SFSM_INVALID; }
sfsm_status sfsm_novel_choose(sfsm_machine *machine, size_t number) { return SFSM_INVALID; }
sfsm_status sfsm_novel_answer(sfsm_machine *machine, const char *text) { return SFSM_INVALID; }
sfsm_status sfsm_novel_skip(sfsm_machine *machine, bool skipping) { return SFSM_INVALID; }
sfsm_status sfsm_novel_back(sfsm_machine *machine) { return SFSM_INVALID; }
sfsm_status sfsm_novel_backlog(sfsm_machine *machine, sfsm_value *backlog) { return SFSM_INVALID; }
sfsm_status sfsm_novel_memory(sfsm_machine *machine, sfsm_value *memory) { return SFSM_INVALID; }
sfsm_status sfsm_novel_remember(sfsm_machine *machine, sfsm_value memory) { return SFSM_INVALID; }
sfsm_status sfsm_novel_language(sfsm_machine *machine, sfsm_value translation) { return SFSM_INVALID; }
sfsm_status sfsm_novel_lines(sfsm_machine *machine, sfsm_value *lines) { return SFSM_INVALID; }

#if defined(__GNUC__)
#pragma GCC diagnostic pop
#endif

#endif

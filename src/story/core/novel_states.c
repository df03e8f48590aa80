/* Declares the novel's ready states, their triggers and their variables. */
#include "../../chart/builder.h"
#include "../novel/states.h"

enum { DEFAULT_SPEED = 40 };

static bool is_skipping(const sfsm_call *call) { return sfi_is_skipping(call->machine); }

static const sfsm_state_desc states[] = {
    {"@text", .run.fn = sfi_run_text},
    {"@r", .run.fn = sfi_run_line_break},
    {"@cm", .run.fn = sfi_clear_page},
    {"@ct", .run.fn = sfi_clear_page},
    {"@er", .run.fn = sfi_clear_text},
    {"@l", .run.fn = sfi_run_line_wait},
    {"@waitclick", .run.fn = sfi_run_line_wait},
    {"@p", .run.fn = sfi_run_page_wait},
    {"@wait", .run.fn = sfi_run_timed_wait},
    {"@link", .run.fn = sfi_run_choice},
    {"@endlink", .run.fn = sfi_run_end_link},
    {"@glink", .run.fn = sfi_run_choice},
    {"@button", .run.fn = sfi_run_choice},
    {"@clickable", .run.fn = sfi_run_choice},
    {"@dialog", .run.fn = sfi_run_dialog},
    {"@edit", .run.fn = sfi_run_edit},
    {"@input", .run.fn = sfi_run_input},
    {"@commit", .run.fn = sfi_run_commit},
    {"@s", .run.fn = sfi_run_stop},
    {"@close", .run.fn = sfi_run_close},
    {"novel.checkpoint", .run.fn = sfi_run_checkpoint},
    {"novel.commit", .run.fn = sfi_run_commit},
    {"novel.typing", .update.fn = sfi_type_text, .exit.fn = sfi_end_typing},
    {"novel.line", .exit.fn = sfi_end_wait},
    {"novel.page", .exit.fn = sfi_end_page_wait},
    {"novel.timer", .exit.fn = sfi_end_wait},
    {"novel.input", .exit.fn = sfi_end_wait},
    {"novel.choice", .exit.fn = sfi_end_menu},
};

static const sfsm_trigger_desc triggers[] = {
    {"novel.typing", .when.fn = sfi_is_typed, .pop = true},
    {"novel.typing", .on = "click", .action.code = PAGE_HURRIED " = true", .pop = true},
    {"novel.line", .on = "click", .pop = true},
    {"novel.line", .when.fn = is_skipping, .pop = true},
    {"novel.page", .on = "click", .pop = true},
    {"novel.page", .when.fn = is_skipping, .pop = true},
    {"novel.timer", .after_code = "data", .pop = true},
    {"novel.timer", .when.fn = is_skipping, .pop = true},
    {"novel.input", .on = "answer", .action.fn = sfi_answer_field, .pop = true},
    {"novel.choice", .on = "choose", .when.fn = sfi_names_choice, .action.fn = sfi_take_choice},
    {"novel.choice", .on = REFRESH_EVENT, .action.fn = sfi_refresh_menu},
};

static void declare_variables(sfsm_builder *builder, const sfsm_novel_desc *desc) {
    sfsm_value empty = sfsm_text(""), zero = sfsm_number(0), no = sfsm_boolean(false);
    double speed = desc->instant ? 0 : desc->speed != 0 ? desc->speed : DEFAULT_SPEED;
    const sfsm_field vars[] = {
        {PAGE_NUMBER, sfsm_number(1)},
        {PAGE_TEXT, empty},
        {PAGE_SHOWN, zero},
        {PAGE_DUE, zero},
        {PAGE_SPEAKER, empty},
        {PAGE_FACE, empty},
        {PAGE_LINKING, no},
        {PAGE_HURRIED, no},
        {PAGE_CHOICES, empty},
        {PAGE_WAITING, empty},
        {PAGE_TRAIL, zero},
        {TEXT_SPEED, sfsm_number(speed)},
        {PAGE_CHARACTER, empty},
        {PAGE_ID, empty},
        {PAGE_LAID_OUT, zero},
        {PAGE_LANGUAGE, zero},
        {PAGE_MENU, no},
        {PAGE_EDITION, zero},
    };
    if (!(speed >= 0)) sfi_refuse(builder, "the novel's 'speed' must be 0 or more characters a second");
    for (size_t i = 0; i < COUNT_OF(vars) && sfi_building(builder); i++) sfi_declare_variable(builder, &vars[i], false);
    const sfsm_chart_desc *chart = &builder->declaration->desc;
    if (!sfi_building(builder)) sfi_blame(builder, chart->file, chart->line, NULL);
}

sfsm_status sfsm_add_novel(sfsm_builder *builder, const sfsm_novel_desc *desc) {
    static const sfsm_novel_desc defaults = {0};
    if (!builder) return SFSM_NO_MEMORY;
    if (sfi_building(builder)) declare_variables(builder, desc ? desc : &defaults);
    builder->chart->has_novel = true;
    Declaration *given = builder->declaration;
    given->novel = desc ? *desc : defaults;
    given->novel_states.first = given->given_states.count;
    given->novel_triggers.first = given->given_triggers.count;
    for (size_t i = 0; i < COUNT_OF(states); i++) {
        sfsm_state_desc state = states[i];
        state.file = NOVEL_FILE;
        if (*state.name != '@' || !sfi_names_id(&builder->state_names, state.name)) sfsm_add_state(builder, &state);
    }
    for (size_t i = 0; i < COUNT_OF(triggers); i++) sfsm_add_trigger(builder, &triggers[i]);
    given->novel_states.end = given->given_states.count;
    given->novel_triggers.end = given->given_triggers.count;
    return builder->error.status;
}

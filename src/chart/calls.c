/* Lists what each state calls as it is entered, exits and is updated, and notes what crowds can run by column. */
#include "builder.h"

const char *const sfi_timer_names[] = {"", "after", "every", "held"};

/* A call whose `user` is a timer with a function. Like a string's, it is part of an Env. */
static void draw_seconds(const sfsm_call *call) {
    Env *env = (Env *)call;
    const Timer *timer = call->user;
    uint32_t failures = env->failures;
    env->call.user = timer->user;
    double seconds = timer->fn(call);
    if (env->failures == failures) env->cells[timer->seconds_cell].number = seconds;
}

bool sfi_draws_seconds(Call call) { return call.fn == draw_seconds; }

/* The first pass counts, and the second fills. */
static void add_call(CallList *list, Action action, sfsm_id state, uint32_t part) {
    if (action.fn && list->items) ((Call *)list->items)[list->count] = (Call){action.fn, action.user, state, part};
    list->count += action.fn != NULL;
}

/* A state's own callbacks wrap those of the chart that it uses. */
static void add_calls(const sfsm_chart *chart, sfsm_id id, Callback callback, CallList *list) {
    const State *state = &chart->states[id];
    list->count = 0;
    if (callback == EXIT) add_call(list, state->inner[EXIT], id, state->inner_part);
    add_call(list, state->on[callback], id, state->on_parts[callback]);
    if (callback != EXIT) add_call(list, state->inner[callback], id, state->inner_part);
    for (uint32_t i = 0; callback == ENTER && i < state->trigger_count; i++) {
        Trigger *trigger = &chart->triggers[state->first_trigger + i];
        Timer *timer = &trigger->timer;
        if (timer->drawn)
            add_call(list, timer->fn ? (Action){draw_seconds, timer} : (Action){sfi_run_action, timer->program}, id,
                     trigger->part);
    }
}

static void note_off_column(sfsm_builder *builder, State *state, const char *what, const Program *program) {
    const char *why = program ? program->off_column : "is a function";
    if (!why || (program && program->has_guard) || state->off_column) return;
    size_t head = strlen(what), tail = strlen(why);
    char *reason = sfi_chart_alloc(builder, head + tail + 2, 1);
    if (!reason) return;
    memcpy(reason, what, head + 1);
    reason[head] = ' ';
    memcpy(reason + head + 1, why, tail + 1);
    state->off_column = reason;
}

static void find_off_column(sfsm_builder *builder, State *state) {
    static const char *const timers[] = {"", "an 'after'", "an 'every'", "a 'held'"};
    if (state->kind == STEP) state->off_column = "it is a step";
    for (uint32_t i = 0; i < state->always.count; i++)
        if (!sfi_is_pure_test(state->always.items[i]))
            state->off_column = "it has an 'always' trigger that is not just a test of numbers";
    for (const Call *call = state->calls[UPDATE].items; call < state->calls[UPDATE].items + state->calls[UPDATE].count;
         call++)
        note_off_column(builder, state, "its 'update'", sfi_action_program((Action){call->fn, call->user}));
    for (uint32_t i = 0; i < state->polled.count; i++) {
        const Trigger *trigger = state->polled.items[i];
        const Timer *timer = &trigger->timer;
        if (sfi_polled_program(timer)) note_off_column(builder, state, timers[timer->kind], timer->program);
        if (trigger->when.fn && timer->kind != TIMER_EVERY)
            note_off_column(builder, state, "a polled 'when'", sfi_condition_program(trigger->when));
    }
}

static void finish_state(sfsm_builder *builder, sfsm_id id) {
    static const Call none[1];
    sfsm_chart *chart = builder->chart;
    State *state = &chart->states[id];
    for (int callback = 0; callback <= UPDATE; callback++) {
        CallList *list = &state->calls[callback];
        add_calls(chart, id, (Callback)callback, list);
        list->items = list->count ? sfi_chart_alloc(builder, list->count, sizeof *list->items) : none;
        if (!list->items) return;
        add_calls(chart, id, (Callback)callback, list);
    }
    if (state->data.type == SFSM_NIL && !state->aimed_by.count && !sfi_scenario_of(state))
        state->direct_run = state->on[RUN].fn;
    chart->has_routines |= sfi_has_routine(state);
    chart->has_pause_or_resume |= state->on[PAUSE].fn || state->on[RESUME].fn;
    chart->keeps_events |= state->keep_count != 0;
    for (uint32_t i = 0; i < state->keep_count; i++) chart->buffers_events |= !state->keeps[i].deferred;
    find_off_column(builder, state);
}

bool sfi_list_calls(sfsm_builder *builder) {
    sfsm_chart *chart = builder->chart;
    if (builder->reported.status != SFSM_OK) return true;
    for (sfsm_id id = 0; id < chart->state_count && sfi_building(builder); id++) finish_state(builder, id);
    return sfi_building(builder);
}

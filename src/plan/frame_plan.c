/* The order of a frame, and what follows from each test of the poll. */
#include "frame_plan.h"

static bool is_already_there(const sfsm_chart *chart, const uint32_t *words, TopEntry top, const Trigger *trigger) {
    for (uint32_t i = 0; i < trigger->item_count; i++)
        if (sfi_top_has(chart, top, sfi_goal_of(chart, trigger->items[i].state))) return true;
    return sfi_latch(chart, words, trigger->reached_latch);
}

Verdict sfi_verdict(const sfsm_chart *chart, const uint32_t *words, TopEntry top, const Trigger *trigger, bool holds) {
    if (!holds) return sfi_latch(chart, words, trigger->reached_latch) ? VERDICT_FORGET : VERDICT_PASS;
    if (!trigger->inward || !is_already_there(chart, words, top, trigger)) return VERDICT_FIRE;
    return trigger->spent_latch ? VERDICT_SPEND : VERDICT_THERE;
}

bool sfi_check_applies(const sfsm_chart *chart, const uint32_t *words, const Trigger *trigger, CheckKind kind) {
    bool is_held = trigger->timer.kind == TIMER_HELD, is_counting = sfi_latch(chart, words, trigger->holding_latch);
    switch (kind) {
    case CHECK_HOLD_START: return is_held && !is_counting;
    case CHECK_HOLD_END: return is_counting;
    case CHECK_PERIOD: return trigger->timer.kind == TIMER_EVERY;
    default:
        return trigger->timer.kind != TIMER_EVERY && is_held == is_counting &&
               !sfi_latch(chart, words, trigger->spent_latch);
    }
}

Verdict sfi_check_verdict(const sfsm_chart *chart, const uint32_t *words, TopEntry top, const Check *check,
                          bool holds) {
    if (check->kind == CHECK_PERIOD) return holds ? VERDICT_END_PERIOD : VERDICT_PASS;
    if (check->kind == CHECK_HOLD_END) return holds ? VERDICT_PASS : VERDICT_FORGET;
    if (check->kind == CHECK_HOLD_START && holds) return VERDICT_START_HOLD;
    if (check->kind == CHECK_TRIGGER && check->trigger->timer.kind == TIMER_HELD && !holds) return VERDICT_PASS;
    return sfi_verdict(chart, words, top, check->trigger, holds);
}

/* A plan is listed twice: to count its parts, while the arrays are NULL, and then to fill them. */
typedef struct Listing {
    const sfsm_chart *chart;
    const uint32_t *words;
    Clock *clocks;
    Update *updates;
    Check *checks;
    uint32_t clock_count, update_count, check_count;
} Listing;

static const Program *if_numeric(const Program *program) { return program && !program->off_column ? program : NULL; }

static void list_clock(Listing *list, uint32_t cell, uint32_t slot) {
    if (list->clocks) list->clocks[list->clock_count] = (Clock){cell, slot};
    list->clock_count++;
}

static void list_update(Listing *list, Call call, uint32_t slot) {
    const Program *program = sfi_action_program((Action){call.fn, call.user});
    if (list->updates) list->updates[list->update_count] = (Update){call, if_numeric(program), slot};
    list->update_count++;
}

static Check make_check(const Listing *list, const Trigger *trigger, CheckKind kind) {
    bool is_timed = trigger->timer.kind && (kind == CHECK_TRIGGER || kind == CHECK_PERIOD);
    Check check = {.not_before = -HUGE_VAL,
                   .time_cell = DT_CELL,
                   .kind = (uint8_t)kind,
                   .blockable = kind == CHECK_TRIGGER && trigger->inward,
                   .timer = is_timed ? &trigger->timer : NULL,
                   .trigger = trigger};
    if (!is_timed || trigger->timer.kind == TIMER_AFTER) check.when = trigger->when;
    for (int holds = 0; holds < 2; holds++)
        check.verdicts[holds] =
            (uint8_t)sfi_check_verdict(list->chart, list->words, (TopEntry){.words = list->words}, &check, holds);
    const Timer *timer = &trigger->timer;
    bool passes_if_early = is_timed && check.verdicts[false] == VERDICT_PASS;
    bool is_fixed = passes_if_early && sfi_is_fixed(timer);
    check.has_moving_timer = passes_if_early && !is_fixed && (!sfi_polled_program(timer) || if_numeric(timer->program));
    if (is_fixed) {
        check.not_before = timer->seconds - TIME_TOLERANCE;
        check.time_cell = timer->time_cell;
    }
    if (is_fixed || !is_timed) check.numeric = if_numeric(sfi_condition_program(check.when));
    return check;
}

static void list_checks(Listing *list, const Trigger *trigger) {
    static const CheckKind order[] = {CHECK_HOLD_START, CHECK_HOLD_END, CHECK_PERIOD, CHECK_TRIGGER};
    for (size_t i = 0; i < COUNT_OF(order); i++) {
        if (!sfi_check_applies(list->chart, list->words, trigger, order[i])) continue;
        if (list->checks) {
            Check check = make_check(list, trigger, order[i]);
            memcpy(&list->checks[list->check_count], &check, sizeof check);
        }
        list->check_count++;
    }
}

static void list_frame(Listing *list) {
    const sfsm_chart *chart = list->chart;
    const sfsm_id *slots = sfi_slots(list->words);
    list->clock_count = list->update_count = list->check_count = 0;
    for (uint32_t i = 0; i < chart->states->cells.count; i++) {
        const OwnCell *own = &chart->states->cells.items[i];
        if (own->use == CELL_SINCE && !sfi_has_match(chart, list->words, own->of)) list_clock(list, own->cell, 0);
    }
    for (uint32_t slot = 0; slot < chart->slot_count; slot++) {
        if (slot && !slots[slot]) continue;
        const State *state = &chart->states[slots[slot]];
        if (state->time_cell) list_clock(list, state->time_cell, slot);
        /* Only time goes on in a machine that has finished. */
        if (chart->states[slots[TOP_SLOT]].kind == FINAL) continue;
        for (uint32_t i = 0; i < state->calls[UPDATE].count; i++)
            list_update(list, state->calls[UPDATE].items[i], slot);
        if (sfi_has_routine(state)) list_update(list, (Call){.state = slots[slot]}, slot);
        for (uint32_t i = 0; i < state->polled.count; i++) list_checks(list, state->polled.items[i]);
    }
}

/* From the last check to the first, so that each can go by those after it. */
static void link_checks(const sfsm_chart *chart, Check *checks, uint32_t count) {
    bool has_timers = false;
    for (uint32_t i = count; i--;) {
        const State *state = &chart->states[checks[i].trigger->source];
        uint32_t end = i + 1;
        while (end < count && checks[end].trigger->slot < state->slot + state->width) end = checks[end].state_end;
        checks[i].state_end = end;
        checks[i].has_later_timers = has_timers;
        has_timers |= checks[i].timer != NULL;
    }
}

/* Rounded up, so that what follows is aligned for a double. */
static size_t array_size(size_t count, size_t size) { return (count * size + 7) / 8 * 8; }

size_t sfi_frame_plan_size(const sfsm_chart *chart, const uint32_t *words) {
    Listing list = {.chart = chart, .words = words};
    list_frame(&list);
    return array_size(1, sizeof(FramePlan)) + array_size(list.clock_count, sizeof(Clock)) +
           array_size(list.update_count, sizeof(Update)) + array_size(list.check_count, sizeof(Check));
}

FramePlan *sfi_make_frame_plan(const sfsm_chart *chart, const uint32_t *words, void *memory) {
    Listing list = {.chart = chart, .words = words};
    list_frame(&list);
    list.clocks = (Clock *)(void *)((char *)memory + array_size(1, sizeof(FramePlan)));
    list.updates = (Update *)(void *)((char *)list.clocks + array_size(list.clock_count, sizeof(Clock)));
    list.checks = (Check *)(void *)((char *)list.updates + array_size(list.update_count, sizeof(Update)));
    list_frame(&list);
    link_checks(chart, list.checks, list.check_count);
    FramePlan *plan = memory;
    *plan = (FramePlan){list.clocks,       list.updates,     list.checks, list.clock_count,
                        list.update_count, list.check_count, NULL,        NULL};
    return plan;
}

/* `why`: tries each trigger that could matter, in the order of a poll or of an event's choice, and changes nothing. */
#include "why.h"

#include "../base/message.h"
#include "../chart/builder.h"
#include "../expr/describe.h"
#include "../plan/timers.h"
#include "engine.h"

enum { MOST_ASLEEP = 20 };

typedef struct Inquiry {
    EnvHooks hooks; /* first, so that `note_failure` finds it: the machine's, but a string's failure is only noted */
    Runner *r;
    Writer writer;
    ARRAY(TriggerFinding) findings;
    bool may_call;      /* the host's functions */
    bool lacks_event;   /* triggers of events are being tried with none */
    uint64_t generator; /* as the latest part of a condition left it */
    const sfsm_request_desc *event;
    sfsm_value result;
} Inquiry;

static void set_remark(Inquiry *inquiry, Outcome outcome, const char *text) {
    TriggerFinding *finding = &LAST(inquiry->findings);
    sfsm_release(finding->remark);
    finding->outcome = outcome;
    finding->remark = sfsm_text(text);
    if (sfi_keep(inquiry->writer.allocator, &finding->remark) != SFSM_OK) inquiry->writer.status = SFSM_NO_MEMORY;
}

/* ---- One trigger, which is the last of the findings ---- */

static void note_failure(Env *env, const sfsm_error *error) {
    Inquiry *inquiry = (Inquiry *)env->hooks;
    bool lacks_value = inquiry->lacks_event && LAST(inquiry->findings).trigger->event_count;
    env->failures++;
    set_remark(inquiry, lacks_value ? OUTCOME_NOT_TRIED : OUTCOME_FAILED,
               lacks_value ? "it needs the event's value" : error->message);
}

static void note_part(void *user, const char *text, size_t length, sfsm_value value) {
    Inquiry *inquiry = user;
    Writer *writer = &inquiry->writer;
    TriggerFinding *finding = &LAST(inquiry->findings);
    inquiry->generator = *inquiry->r->env.generator;
    if (value.type > SFSM_TEXT) return; /* a table, such as `event`, whose fields are the parts that tell */
    sfsm_error source;
    sfi_error(&source, SFSM_OK, "%.*s", (int)length, text);
    if (!finding->parts) finding->parts = sfi_write_record(writer, NULL, NULL);
    sfsm_record *part = sfi_write_record(writer, finding->parts, NULL);
    sfi_write(writer, part, "text", sfsm_text(source.message));
    sfi_write(writer, part, "value", value);
}

/* A string's condition, run so that it shows its parts. */
static bool run_in_parts(const sfsm_call *call) {
    Inquiry *inquiry = call->user;
    Runner *r = inquiry->r;
    const Trigger *trigger = LAST(inquiry->findings).trigger;
    const Site site = {r->chart, trigger->part, trigger->source};
    Arena arena = {.allocator = r->owner->allocator};
    Scope scope = sfi_scope_at(&site);
    scope.arena = &arena;
    inquiry->generator = *r->env.generator;
    bool holds = sfi_explain(&scope, sfi_condition_program(trigger->when), &r->env, &(PartVisitor){note_part, inquiry});
    /* The next condition draws what it would in a real poll. */
    *r->env.generator = inquiry->generator;
    return holds;
}

static bool calls_host(const Program *program) {
    for (uint32_t i = 0; program && i < program->use_count; i++)
        if (program->uses[i].kind == USE_CALL) return true;
    return false;
}

/* Whether the host has been kept from being called. */
static bool spares_host(Inquiry *inquiry, bool is_needed) {
    if (is_needed && !inquiry->may_call) set_remark(inquiry, OUTCOME_NOT_TRIED, "it calls the game's code");
    return is_needed && !inquiry->may_call;
}

/* Takes a failure of the host's as this trigger's, and not the whole call's. */
static bool has_failed(Inquiry *inquiry) {
    Runner *r = inquiry->r;
    if (r->status == SFSM_FAILED) {
        set_remark(inquiry, OUTCOME_FAILED, sfi_message_text(r->owner->last_message));
        r->status = SFSM_OK;
    }
    return LAST(inquiry->findings).remark.type != SFSM_NIL;
}

/* These two give whether the trigger gets past that test, and otherwise set its outcome. */
static bool try_condition(Inquiry *inquiry, const Trigger *trigger) {
    const Program *program = sfi_condition_program(trigger->when);
    if (spares_host(inquiry, program ? calls_host(program) : trigger->when.fn != NULL)) return false;
    bool holds = sfi_test(inquiry->r, program ? (Condition){run_in_parts, inquiry} : trigger->when, trigger);
    if (!has_failed(inquiry) && !holds) LAST(inquiry->findings).outcome = OUTCOME_FALSE;
    return holds;
}

static bool try_timer(Inquiry *inquiry, const Trigger *trigger) {
    Runner *r = inquiry->r;
    const Timer *timer = &trigger->timer;
    if (!timer->kind) return true;
    if (spares_host(inquiry, !timer->drawn && calls_host(timer->program))) return false;
    double due = sfi_read_timer(r, trigger), time = r->state.cells[timer->time_cell].number;
    if (has_failed(inquiry)) return false;
    TriggerFinding *finding = &LAST(inquiry->findings);
    finding->period = fmax(0, sfi_timer_seconds(timer, r->state.cells));
    if (timer->kind == TIMER_HELD && !sfi_latch(r->chart, sfi_words(r), trigger->holding_latch))
        due = time + finding->period;
    bool is_due = sfi_has_reached(time, due);
    finding->left = is_due ? 0 : due - time;
    if (sfi_came_due(time, due, r->env.call.dt)) finding->overdue = fmax(0, time - due);
    if (!is_due) finding->outcome = OUTCOME_WAITING;
    return is_due;
}

/* NULL if memory ran out. */
static TriggerFinding *add_finding(Inquiry *inquiry, const Trigger *trigger, Outcome outcome) {
    const TriggerFinding finding = {.trigger = trigger, .outcome = outcome, .left = -1, .period = -1, .overdue = -1};
    if (APPEND(inquiry->writer.allocator, inquiry->findings, finding)) return &LAST(inquiry->findings);
    inquiry->writer.status = SFSM_NO_MEMORY;
    return NULL;
}

/* Adds a finding, in which a trigger that holds is taken to fire. */
static bool try_trigger(Inquiry *inquiry, const Trigger *trigger) {
    if (!add_finding(inquiry, trigger, OUTCOME_FIRES)) return false;
    if (sfi_latch(inquiry->r->chart, sfi_words(inquiry->r), trigger->spent_latch)) {
        LAST(inquiry->findings).outcome = OUTCOME_SPENT;
        return false;
    }
    if (trigger->timer.kind == TIMER_HELD) return try_condition(inquiry, trigger) && try_timer(inquiry, trigger);
    return try_timer(inquiry, trigger) && try_condition(inquiry, trigger);
}

static void outrank(TriggerFinding *finding, const Trigger *winner) {
    finding->outcome = OUTCOME_OUTRANKED;
    finding->winner = winner;
}

static bool is_within(const sfsm_chart *chart, sfsm_id state, sfsm_id outer) {
    return state == outer || sfi_is_inside(chart, state, outer);
}

/* The chart, and then each active state, outermost first. */
#define FOR_EACH_ACTIVE(state, r)                                                                                      \
    for (uint32_t slot = 0; slot < (r)->chart->slot_count; slot++)                                                     \
        for (const State *state = &(r)->chart->states[sfi_state_in(r, slot)]; (state) && state->slot == slot;          \
             (state) = NULL)

/* ---- A poll ---- */

/* Whether the poll never gets to `later`, once it has found that of an earlier trigger. */
static bool goes_first(const sfsm_chart *chart, const TriggerFinding *earlier, const Trigger *later) {
    const Trigger *trigger = earlier->trigger;
    if (trigger->always != later->always) return false;
    if (earlier->outcome == OUTCOME_THERE) return later->inward && later->source == trigger->source;
    if (earlier->outcome != OUTCOME_FIRES || trigger->verb == SFSM_STAY) return false;
    if (trigger->always) return later->source == trigger->source;
    return trigger->verb != SFSM_GO ||
           is_within(chart, later->source, trigger->inward ? trigger->source : trigger->domain);
}

static void try_polled(Inquiry *inquiry, const Trigger *trigger) {
    Runner *r = inquiry->r;
    if (!sfi_is_polled(r, trigger->source)) {
        if (add_finding(inquiry, trigger, OUTCOME_ASLEEP)) set_remark(inquiry, OUTCOME_ASLEEP, "is not polled now");
        return;
    }
    uint32_t count = inquiry->findings.count, first = 0;
    while (first < count && !goes_first(r->chart, &inquiry->findings.items[first], trigger)) first++;
    const uint64_t generator = *r->env.generator;
    bool holds = try_trigger(inquiry, trigger);
    /* A real poll would not have drawn for this one. */
    if (first < count) *r->env.generator = generator;
    if (!holds) return;
    TriggerFinding *finding = &LAST(inquiry->findings), *earlier = &inquiry->findings.items[first];
    if (sfi_verdict(r->chart, sfi_words(r), sfi_runner_top(r), trigger, true) != VERDICT_FIRE)
        finding->outcome = OUTCOME_THERE;
    if (first == count) return;
    /* Timers that came due in one frame go in the order in which they did. */
    if (earlier->overdue < 0 || finding->overdue <= earlier->overdue + TIME_TOLERANCE)
        outrank(finding, earlier->trigger);
    else if (goes_first(r->chart, finding, earlier->trigger))
        outrank(earlier, trigger);
}

static void try_poll(Inquiry *inquiry) {
    FOR_EACH_ACTIVE(state, inquiry->r) {
        for (uint32_t i = 0; i < state->polled.count; i++) try_polled(inquiry, state->polled.items[i]);
    }
    FOR_EACH_ACTIVE(state, inquiry->r) {
        for (uint32_t i = 0; i < state->always.count; i++) try_polled(inquiry, state->always.items[i]);
    }
}

/* ---- An event ---- */

typedef struct Chooser {
    Judge judge;
    Inquiry *inquiry;
    Planner planner;
} Chooser;

static TriggerFinding *finding_of(const Inquiry *inquiry, const Trigger *trigger) {
    for (uint32_t i = inquiry->findings.count; i--;)
        if (inquiry->findings.items[i].trigger == trigger) return &inquiry->findings.items[i];
    return NULL;
}

static bool judge_holds(Judge *judge, const Trigger *trigger) {
    return try_trigger(((Chooser *)judge)->inquiry, trigger);
}

static void judge_choose(Judge *judge, const Trigger *trigger) {
    Chooser *chooser = (Chooser *)judge;
    if (!finding_of(chooser->inquiry, trigger)) add_finding(chooser->inquiry, trigger, OUTCOME_FIRES);
    sfi_add_firing(&chooser->planner, trigger);
}

/* Of those that fire, the one in the trigger's own state or inside that; or else the first, which won a conflict. */
static const Trigger *winner_over(const Planner *planner, const Trigger *trigger) {
    const Trigger *winner = planner->firings.items[0].trigger;
    for (uint32_t i = 0; i < planner->firings.count; i++) {
        const Trigger *firing = planner->firings.items[i].trigger;
        if (firing == trigger) return NULL;
        if (is_within(planner->chart, firing->source, trigger->source)) winner = firing;
    }
    return winner;
}

static void try_event(Inquiry *inquiry, const EventKey *key) {
    Runner *r = inquiry->r;
    Chooser chooser = {
        {judge_holds, NULL, judge_choose, false}, inquiry, {.chart = r->chart, .allocator = inquiry->writer.allocator}};
    Planner *planner = &chooser.planner;
    if (sfi_begin_plan(planner, sfi_words(r)))
        sfi_choose(r->chart, sfi_words(r), sfi_runner_top(r), key, &chooser.judge);
    if (!planner->failed && planner->firings.count) {
        planner->firings.count = sfi_settle_conflicts(planner, sfi_words(r));
        FOR_EACH_ACTIVE(state, r) {
            for (const Trigger *trigger = NULL; (trigger = sfi_next_listener(r->chart, state, key, trigger));)
                if (!finding_of(inquiry, trigger)) try_trigger(inquiry, trigger);
        }
        for (uint32_t i = 0; i < inquiry->findings.count; i++) {
            TriggerFinding *finding = &inquiry->findings.items[i];
            const Trigger *winner = finding->outcome == OUTCOME_FIRES ? winner_over(planner, finding->trigger) : NULL;
            if (winner) outrank(finding, winner);
        }
    }
    if (planner->failed) inquiry->writer.status = SFSM_NO_MEMORY;
    sfi_planner_free(planner);
}

/* The triggers that would take the event in other states. */
static void add_sleepers(Inquiry *inquiry, const EventKey *key) {
    Runner *r = inquiry->r;
    uint32_t most = inquiry->findings.count + MOST_ASLEEP;
    for (sfsm_id id = 0; id < r->chart->state_count && inquiry->findings.count < most; id++) {
        const Trigger *trigger = sfi_next_listener(r->chart, &r->chart->states[id], key, NULL);
        if (!trigger || finding_of(inquiry, trigger) || !add_finding(inquiry, trigger, OUTCOME_ASLEEP)) continue;
        const char *remark = sfi_is_finished(r) ? "has stopped, since the machine is done" : "is not active";
        for (uint32_t entry = 0; entry < r->state.extras->covered.count; entry++)
            if (id && sfi_has_state(r->chart, sfi_covered_words(r->state.extras, r->chart, entry), id))
                remark = "is covered";
        set_remark(inquiry, OUTCOME_ASLEEP, remark);
    }
}

/* ---- The two questions ---- */

static void begin_inquiry(Inquiry *inquiry, Runner *r) {
    inquiry->r = r;
    inquiry->writer = (Writer){&r->owner->allocator, SFSM_OK};
    inquiry->hooks = *r->env.hooks;
    inquiry->hooks.fail = note_failure;
    r->env.hooks = &inquiry->hooks; /* the probe puts the machine's back */
}

/* Moves the findings to the list, but for those whose triggers are marked in `listed`, if that is given. */
static void write_findings(Inquiry *inquiry, sfsm_record *list, bool *listed) {
    const sfsm_chart *chart = inquiry->r->chart;
    for (uint32_t i = 0; i < inquiry->findings.count; i++) {
        const TriggerFinding *finding = &inquiry->findings.items[i];
        if (!listed || !listed[finding->trigger - chart->triggers])
            sfi_write_finding(&inquiry->writer, list, chart, finding);
        if (listed) listed[finding->trigger - chart->triggers] = true;
        sfsm_release(sfsm_record_value(finding->parts));
        sfsm_release(finding->remark);
    }
    FREE_ARRAY(inquiry->writer.allocator, inquiry->findings);
}

static sfsm_status end_inquiry(const Inquiry *inquiry) {
    return inquiry->writer.status == SFSM_OK ? SFSM_OK
                                             : sfi_refuse_call(inquiry->r->owner, SFSM_NO_MEMORY, OUT_OF_MEMORY);
}

static bool any_fires(const Inquiry *inquiry) {
    for (uint32_t i = 0; i < inquiry->findings.count; i++)
        if (inquiry->findings.items[i].outcome == OUTCOME_FIRES) return true;
    return false;
}

static void explain_event(Inquiry *inquiry, const Request *event, sfsm_error *heading) {
    Runner *r = inquiry->r;
    const EventKey key = sfi_key_of(r->chart, event);
    const char *name = event->name ? event->name : sfsm_name(r->chart, SFSM_EVENT, event->id);
    r->env.call.event = &event->value;
    r->event = event->id;
    r->event_name = event->name;
    try_event(inquiry, &key);
    sfsm_id keeper;
    const Keeping *keeping = sfi_find_keeping(r->chart, sfi_words(r), &key, &keeper);
    if (any_fires(inquiry)) {
        sfi_error(heading, SFSM_OK, "'%s' would be taken.", name);
        return;
    }
    add_sleepers(inquiry, &key);
    if (sfi_untaken(r->chart, event) == SFSM_UNKNOWN && !keeping)
        sfi_names_require(&r->chart->event_names, "event", name, heading);
    else
        sfi_error(heading, SFSM_OK, "No trigger would take '%s'.", name);
    if (keeping)
        sfi_error_append(heading, " '%s' would %s it.", r->chart->states[keeper].name,
                         keeping->deferred ? "defer" : "buffer");
}

static sfsm_status explain(Runner *r, void *user) {
    Inquiry *inquiry = user;
    const sfsm_request_desc *asked = inquiry->event;
    Request event;
    sfsm_error heading;
    if (asked) {
        const sfsm_request_desc send = {SFSM_SEND, asked->id, asked->name, asked->value, NULL, 0};
        sfsm_status status = sfi_resolve(r->owner, r->env.call.machine, &send, &event);
        if (status != SFSM_OK) return status;
    }
    begin_inquiry(inquiry, r);
    if (asked) {
        explain_event(inquiry, &event, &heading);
    } else {
        try_poll(inquiry);
        sfi_error(&heading, SFSM_OK, "A poll would fire %s.", any_fires(inquiry) ? "a trigger" : "nothing");
    }
    sfsm_record *why = sfi_write_record(&inquiry->writer, NULL, NULL);
    sfsm_record *list = sfi_write_record(&inquiry->writer, why, "triggers");
    inquiry->result = sfsm_record_value(why);
    write_findings(inquiry, list, NULL);
    sfi_write_explanation(&inquiry->writer, why, heading.message, list);
    return end_inquiry(inquiry);
}

sfsm_status sfsm_why(sfsm_machine *machine, const sfsm_request_desc *event, sfsm_value *why) {
    if (machine && !why)
        return sfi_refuse_call(sfi_owner_of(machine), SFSM_INVALID, "'why' needs a place for its answer");
    Inquiry inquiry = {.may_call = true, .event = event};
    sfsm_status status = sfi_probe(machine, explain, &inquiry);
    if (status != SFSM_OK) sfi_clear(&inquiry.result);
    if (why) *why = inquiry.result;
    return status;
}

/* A trigger of several events is listed with the first. */
static sfsm_status explain_all(Runner *r, void *user) {
    Inquiry *inquiry = user;
    begin_inquiry(inquiry, r);
    size_t size = r->chart->trigger_count + 1;
    bool *listed = sfi_alloc_zeroed(inquiry->writer.allocator, size);
    if (!listed) return SFSM_NO_MEMORY;
    sfsm_record *list = sfi_write_record(&inquiry->writer, NULL, NULL);
    inquiry->result = sfsm_record_value(list);
    try_poll(inquiry);
    write_findings(inquiry, list, listed);
    inquiry->lacks_event = true;
    FOR_EACH_ACTIVE(state, r) {
        for (uint32_t i = 0; i < state->listener_count; i++) {
            const Listener *listener = &state->listeners[i];
            if (listed[listener->trigger - r->chart->triggers]) continue;
            r->event = listener->event;
            try_event(inquiry, &(EventKey){.id = listener->event, .matches_any = true});
            write_findings(inquiry, list, listed);
        }
    }
    sfi_free(inquiry->writer.allocator, listed, size);
    return inquiry->writer.status;
}

sfsm_value sfi_explain_all(sfsm_machine *machine, bool may_call) {
    Inquiry inquiry = {.may_call = may_call};
    if (sfi_probe(machine, explain_all, &inquiry) != SFSM_OK) sfi_clear(&inquiry.result);
    return inquiry.result;
}

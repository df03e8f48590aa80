/* Delivers an event, or fires the `always` triggers: answers a plan's questions, and runs the plan that they lead to.
 */
#include "quick.h"

static const char *name_of(const sfsm_chart *chart, const Request *event) {
    return event->id ? sfi_names_at(&chart->event_names, event->id) : event->name;
}

void sfi_notice_event(Runner *r, sfsm_notice_type type, const Request *event, sfsm_id state) {
    if (sfi_is_observed(r, type)) sfi_tell(r, (sfsm_notice){NULL, name_of(r->chart, event), event->value, type, state});
}

sfsm_status sfi_untaken(const sfsm_chart *chart, const Request *event) {
    const EventKey key = sfi_key_of(chart, event);
    return key.id || key.matches_any ? SFSM_UNHANDLED : SFSM_UNKNOWN;
}

/* One choice of triggers. It ends with a plan from the cache, or a planner that has the firings, or neither if memory
 * ran out. */
typedef struct Choosing {
    Judge judge;
    Runner *r;
    Answers answers; /* given on the way through the cache, which are not asked for again */
    bool tells_refusals;
    const ChangePlan *plan;
    Planner *planner;
} Choosing;

static ALWAYS_INLINE bool ask(Runner *r, const Trigger *trigger, bool tells_refusals) {
    if (sfi_holds(r, trigger)) return true;
    if (tells_refusals) sfi_notice_trigger(r, SFSM_NOTICE_REFUSED, trigger);
    return false;
}

static bool judge_holds(Judge *judge, const Trigger *trigger) {
    Choosing *choosing = (Choosing *)judge;
    return choosing->answers.count ? sfi_take_answer(&choosing->answers)
                                   : ask(choosing->r, trigger, choosing->tells_refusals);
}

static void judge_latch(Judge *judge, const Trigger *trigger, Verdict verdict) {
    sfi_follow_verdict(((Choosing *)judge)->r, trigger, verdict);
}

static void judge_choose(Judge *judge, const Trigger *trigger) {
    sfi_add_firing(((Choosing *)judge)->planner, trigger);
}

static NO_INLINE void choose_uncached(Choosing *choosing, const EventKey *key) {
    Runner *r = choosing->r;
    choosing->judge = (Judge){judge_holds, judge_latch, judge_choose, false};
    choosing->planner = sfi_take_planner(r);
    if (!choosing->planner) return;
    sfi_choose(r->chart, sfi_words(r), sfi_runner_top(r), key, &choosing->judge);
    sfi_plan_firings(choosing->planner, sfi_words(r));
}

/* `event` is as for sfi_cached_choice. NULL if the cache has no plan, after as many answers as it had questions. */
static ALWAYS_INLINE const ChangePlan *choose_cached(Runner *r, sfsm_id event, Answers *answers, bool tells_refusals) {
    const Configuration *configuration = sfi_configuration(r);
    if (UNLIKELY(!configuration->number)) return NULL;
    const ChangePlan *plan = event ? sfi_listed_choice(configuration, event) : sfi_load_pointer(&configuration->always);
    if (UNLIKELY(!plan)) plan = sfi_cached_choice(r->chart, configuration, event);
    while (plan && plan->question) {
        bool holds = ask(r, plan->question, tells_refusals);
        answers->bits |= (uint32_t)holds << answers->count++;
        const ChangePlan *next = sfi_load_pointer(&plan->answers[holds]);
        plan = LIKELY(next) ? next : sfi_cached_answer(r->chart, configuration, event, plan, *answers);
    }
    return plan;
}

/* The first trigger that fires, or NULL. */
static const Trigger *first_chosen(const Choosing *choosing) {
    if (choosing->plan) return choosing->plan->item_count ? choosing->plan->items->with.trigger : NULL;
    return choosing->planner && choosing->planner->firings.count ? choosing->planner->firings.items->trigger : NULL;
}

static ALWAYS_INLINE void end_choice(const Choosing *choosing, bool fires, const sfsm_value *value) {
    if (choosing->plan && fires) sfi_run_plan(choosing->r, choosing->plan, value);
    if (!choosing->planner) return;
    if (!fires) choosing->planner->items.count = 0;
    sfi_run_planner(choosing->r, choosing->planner, value);
}

/* Returns whether a trigger took the event. An observer hears of one that is only offered once it is taken. */
static ALWAYS_INLINE bool take_event(Runner *r, const Request *event, const EventKey *key, bool is_offer) {
    Choosing choosing = {.r = r, .tells_refusals = !is_offer};
    r->event = event->id;
    r->event_name = event->name;
    r->env.call.event = &event->value;
    if (key->id && !key->alias) choosing.plan = choose_cached(r, key->id, &choosing.answers, !is_offer);
    if (!choosing.plan && (key->id || key->matches_any)) choose_uncached(&choosing, key);
    r->env.call.event = &sfi_nil;
    bool is_taken = first_chosen(&choosing) != NULL;
    if (is_taken && is_offer) sfi_notice_event(r, SFSM_NOTICE_EVENT, event, SFSM_NONE);
    end_choice(&choosing, is_taken, &event->value);
    r->event = SFSM_NONE;
    r->event_name = NULL;
    return is_taken;
}

bool sfi_offer(Runner *r, const Request *event) {
    const EventKey key = sfi_key_of(r->chart, event);
    return take_event(r, event, &key, true);
}

sfsm_status sfi_deliver(Runner *r, const Request *event) {
    const EventKey key = sfi_key_of(r->chart, event);
    if (UNLIKELY(r->flags & RUNNER_DETAILED)) {
        sfi_notice_event(r, SFSM_NOTICE_EVENT, event, SFSM_NONE);
        sfi_forget_buffered(r, event);
    }
    if (take_event(r, event, &key, false)) return SFSM_OK;
    sfsm_id keeper;
    const Keeping *keeping = sfi_find_keeping(r->chart, sfi_words(r), &key, &keeper);
    if (keeping && sfi_keep_event(r, event, keeper, keeping)) return SFSM_KEPT;
    sfi_notice_event(r, SFSM_NOTICE_UNHANDLED, event, SFSM_NONE);
    return sfi_untaken(r->chart, event);
}

bool sfi_fire_always(Runner *r) {
    Choosing choosing = {.r = r};
    /* What is already there may be in an entry that is not awake, which no plan in the cache knows of. */
    if (LIKELY(sfi_is_awake(r))) choosing.plan = choose_cached(r, SFSM_NONE, &choosing.answers, false);
    if (LIKELY(choosing.plan) && LIKELY(!choosing.plan->item_count)) return false;
    if (!choosing.plan) choose_uncached(&choosing, NULL);
    const Trigger *first = first_chosen(&choosing);
    bool has_failed = choosing.planner && choosing.planner->failed;
    bool wakes =
        first && sfi_is_dormant(r) && first->verb == SFSM_GO && sfi_is_inside(r->chart, first->target, sfi_top(r));
    end_choice(&choosing,
               first && !wakes && sfi_spend(r, first->source || !first->target ? first->source : first->target),
               &sfi_nil);
    if (wakes) sfi_wake(r);
    return first && !has_failed;
}

/* ---- The way in for an event from outside ---- */

static NO_INLINE sfsm_status finish_quick_send(Runner *r, const QuickItem *last) {
    if (last) sfi_run_items(r, last->rest, last->rest_count, &sfi_nil);
    r->event = SFSM_NONE;
    sfi_settle(r);
    return sfi_end_call(r, SFSM_OK);
}

static NO_INLINE sfsm_status send_in_full(sfsm_machine *machine, sfsm_id event, sfsm_value value) {
    Owner *owner = machine && machine->position != NO_POSITION ? sfi_owner_of(machine) : NULL;
    if (!owner || (owner->crowd ? sfi_is_busy(owner) : !sfi_is_ready(machine)) ||
        event - 1 >= owner->chart->event_names.list.count || sfi_needs_keeping(&value, SFSM_SEND))
        return sfi_request(machine, &(sfsm_request_desc){.verb = SFSM_SEND, .id = event, .value = value});
    const Request request = {.verb = SFSM_SEND, .id = event, .value = value};
    if (owner->crowd) return owner->hooks->send(owner->crowd, machine, &request);
    owner->runner->flags |= RUNNER_BUSY;
    return sfi_end_call(owner->runner, sfi_serve(owner->runner, &request, NULL));
}

static NO_INLINE sfsm_status send_fields(sfsm_machine *machine, sfsm_id event, const sfsm_field *fields) {
    return send_in_full(machine, event, sfsm_fields(fields));
}

/* For a plan in which something fires. With `has_always` the caller has seen to those that could fire first. */
static ALWAYS_INLINE sfsm_status send_quickly(Runner *r, sfsm_id event, const ChangePlan *plan, bool has_always) {
    const unsigned added = RUNNER_BUSY | (has_always ? RUNNER_ALWAYS : 0);
    r->flags |= added;
    r->event = event;
    const QuickItem *last = sfi_run_quick_items(r, plan->quick, NULL);
    if (UNLIKELY(last || (r->flags & ~RUNNER_STACKED) != added || (has_always && !sfi_no_always_fires(r))))
        return finish_quick_send(r, last);
    r->event = SFSM_NONE;
    r->flags &= (uint16_t)~RUNNER_BUSY;
    return SFSM_OK;
}

static NO_INLINE sfsm_status send_past_obstacles(Runner *r, sfsm_id event, const ChangePlan *plan) {
    if (UNLIKELY((r->flags & ~(RUNNER_STACKED | RUNNER_ALWAYS)) || (plan->obstacles & (r->flags | RUNNER_BUSY)) ||
                 ((r->flags & RUNNER_ALWAYS) && !sfi_no_always_fires(r))))
        return send_fields(r->env.call.machine, event, NULL);
    return plan->answer == SFSM_OK ? send_quickly(r, event, plan, true) : (sfsm_status)plan->answer;
}

/* An event with no value. It is quick for a lone machine that has nothing else to do, if its plan asks no question. */
static ALWAYS_INLINE sfsm_status send_without_value(sfsm_machine *machine, sfsm_id event) {
    if (UNLIKELY(!machine || !sfi_is_lone(machine))) return send_fields(machine, event, NULL);
    Runner *r = sfi_lone_runner(machine);
    const ChangePlan *plan = sfi_listed_choice(r->state.configuration, event);
    if (UNLIKELY(!plan)) return send_fields(machine, event, NULL);
    if (UNLIKELY((r->flags | QUICK_NOT_AT_REST) & plan->obstacles_at_rest)) return send_past_obstacles(r, event, plan);
    return send_quickly(r, event, plan, false);
}

sfsm_status sfsm_send(sfsm_machine *machine, sfsm_id event, const sfsm_field *fields) {
    return LIKELY(!fields) ? send_without_value(machine, event) : send_fields(machine, event, fields);
}

sfsm_status sfsm_request(sfsm_machine *machine, const sfsm_request_desc *desc) {
    if (!desc || desc->verb != SFSM_SEND || desc->sequence || !desc->id) return sfi_request(machine, desc);
    return desc->value.type == SFSM_NIL ? send_without_value(machine, desc->id)
                                        : send_in_full(machine, desc->id, desc->value);
}

/* A member is loaded only once its callback asks for something. Whatever that is, and whenever, it ends as if alone. */
#include "support.h"

enum { MEMBERS = 5, DOER = 2, FRAMES = 12 };
typedef enum Moment { IN_UPDATE, IN_OUTER_WHEN, IN_WHEN, IN_EXIT, IN_ACTION, IN_ENTER, IN_INNER_ENTER, MOMENTS } Moment;
typedef enum Deed {
    NOTHING,
    READ_OWN,
    WRITE,
    WRITE_NEXT,
    ASK_TIME,
    ASK_STATE,
    ROLL,
    PEEK,
    SEND,
    PUSH,
    HALT,
    FAIL,
    WATCH,
    CHANGE_TIER,
    SPAWN,
    DEEDS
} Deed;

typedef struct Actor {
    Deed deed; /* which it does at its moment */
    Moment moment;
    int polls;
    sfsm_machine *next; /* whose turn comes after its own */
    double trail;       /* depends on each call, on their order, and on all that it was told */
} Actor;

static void note_notice(const sfsm_call *call, const sfsm_notice *notice) {
    Actor *actor = call->user;
    actor->trail += notice->type;
}

static double do_deed(Actor *actor, sfsm_machine *m) {
    const sfsm_chart *chart = sfsm_chart_of(m);
    sfsm_verb verb = SFSM_STAY;
    sfsm_id target = SFSM_NONE;
    switch (actor->deed) {
    case READ_OWN: return var_named(m, "walk.steps").as.number + var_named(m, "walk.pace").as.number;
    case WRITE: return sfsm_set_var(m, sfsm_var_id(chart, "x"), sfsm_number(40));
    case WRITE_NEXT: return sfsm_set_var(actor->next, sfsm_var_id(chart, "x"), sfsm_number(40));
    case ASK_TIME: return sfsm_time(m, SFSM_NONE);
    case ASK_STATE: return sfsm_state(m) * 10 + sfsm_previous(m);
    case ROLL: return sfsm_random(m);
    case PEEK: return sfsm_peek(m, &verb, &target) + (double)target;
    case SEND: return sfsm_send(m, sfsm_event_id(chart, "poke"), NULL);
    case PUSH: return sfsm_push(m, sfsm_state_id(chart, "menu"), NULL);
    case HALT: return sfsm_halt(m);
    case FAIL: return sfsm_fail(m, "no");
    case WATCH: return sfsm_watch(m, note_notice, actor);
    case CHANGE_TIER: return sfsm_crowd_of(m) ? sfsm_set_tier(m, 3) : SFSM_OK;
    case SPAWN: return !sfsm_crowd_of(m) || sfsm_spawn(sfsm_crowd_of(m), NULL, NULL);
    default: return 0;
    }
}

static void reach(const sfsm_call *call, Moment moment) {
    Actor *actor = call->context;
    if (!actor) return;
    actor->trail = actor->trail / 2 + moment + call->state + call->dt;
    if (actor->moment != moment) return;
    actor->moment = MOMENTS;
    actor->trail += do_deed(actor, call->machine);
}

static void on_exit_walk(const sfsm_call *call) { reach(call, IN_EXIT); }
static void on_action(const sfsm_call *call) { reach(call, IN_ACTION); }
static void on_enter_rest(const sfsm_call *call) { reach(call, IN_ENTER); }

static void on_update_rest(const sfsm_call *call) { reach(call, IN_UPDATE); }
static bool is_alarmed(const sfsm_call *call) { return reach(call, IN_OUTER_WHEN), false; }

static bool is_rested(const sfsm_call *call) {
    Actor *actor = call->context;
    reach(call, IN_WHEN);
    return actor && ++actor->polls % 3 == 0;
}

static sfsm_value play(const sfsm_call *call, const sfsm_value *args, int count) {
    assert_int_equal(count, 3);
    assert_true(args[0].as.number == 7 && args[2].as.boolean);
    assert_string_equal(args[1].as.text, "sit");
    reach(call, IN_INNER_ENTER);
    return sfsm_nil();
}

/* "walk" has more cells than the states after it, and its timer leaves a lateness. */
static sfsm_chart *make_chart(void) {
    sfsm_builder *b = sfsm_begin(&(sfsm_chart_desc){
        .vars = FIELDS({"x", sfsm_number(0)}), .functions = (sfsm_function[]){{"play", "nsb->", play, NULL}, {0}}});
    TRIGGER(b, .on = "poke", .action.code = "x += 100");
    STATE(b, .name = "walk", .vars = FIELDS({"steps", sfsm_number(1)}, {"pace", sfsm_number(2)}),
          .update.code = "pace += random(); steps += pace; x += pace", .exit.fn = on_exit_walk);
    TRIGGER(b, .state = "walk", .after = 0.375, .action.fn = on_action, .to = "rest");
    STATE(b, .name = "rest", .enter.fn = on_enter_rest, .update.fn = on_update_rest);
    TRIGGER(b, .state = "rest", .when.fn = is_alarmed, .to = "menu");
    STATE(b, .name = "sit", .parent = "rest", .enter.code = "play(7, 'sit', true)");
    TRIGGER(b, .state = "sit", .when.fn = is_rested, .to = "walk");
    TRIGGER(b, .state = "sit", .when.code = "x == 40", .action.code = "x = 7");
    TRIGGER(b, .state = "sit", .after = 0.5, .action.code = "x += 1000");
    STATE(b, .name = "menu");
    return must_build(b);
}

static void follow_lone_machines(sfsm_chart *chart, Deed deed, Moment moment) {
    sfsm_crowd *crowd = sfsm_crowd_new(chart, NULL, NULL);
    sfsm_machine *members[MEMBERS], *alone[MEMBERS];
    Actor ours[MEMBERS], theirs[MEMBERS];
    for (int i = 0; i < MEMBERS; i++) {
        ours[i] = theirs[i] = (Actor){.deed = deed, .moment = i == DOER ? moment : MOMENTS};
        members[i] = sfsm_spawn(crowd, &(sfsm_machine_desc){.context = &ours[i], .seed = 1U + i}, NULL);
        alone[i] = sfsm_new(chart, &(sfsm_machine_desc){.context = &theirs[i], .seed = 1U + i}, NULL);
    }
    ours[DOER].next = members[DOER + 1];
    theirs[DOER].next = alone[DOER + 1];
    size_t count;
    sfsm_crowd_changes(crowd, &count);
    for (int frame = 0; frame < FRAMES; frame++) {
        const sfsm_id before = sfsm_state(alone[DOER]);
        bool failed = false;
        for (int i = 0; i < MEMBERS; i++) failed |= sfsm_update(alone[i], 0.25) != SFSM_OK;
        assert_int_equal(sfsm_crowd_update(crowd, 0.25) != SFSM_OK, failed);
        for (int i = 0; i < MEMBERS; i++)
            if (ours[i].trail != theirs[i].trail || sfsm_state(members[i]) != sfsm_state(alone[i]) ||
                sfsm_time(members[i], SFSM_NONE) != sfsm_time(alone[i], SFSM_NONE) ||
                var_named(members[i], "x").as.number != var_named(alone[i], "x").as.number)
                fail_msg("deed %d at moment %d: member %d differs in frame %d", deed, moment, i, frame);
        sfsm_id listed = before;
        for (const sfsm_change *change = sfsm_crowd_changes(crowd, &count); count--; change++)
            if (change->machine == members[DOER] && change->from == listed) listed = change->to;
        assert_int_equal(listed, sfsm_state(alone[DOER]));
    }
    assert_int_equal(ours[DOER].moment, MOMENTS);
    for (int i = 0; i < MEMBERS; i++) sfsm_free(alone[i]);
    sfsm_crowd_free(crowd);
}

TEST(any_deed_at_any_moment_ends_as_in_a_lone_machine) {
    sfsm_chart *chart = make_chart();
    /* While the members walk, all their updates come before any turn, as those of lone machines do not. */
    for (Deed deed = NOTHING; deed < DEEDS; deed++)
        for (Moment moment = IN_UPDATE; moment < (deed == WRITE_NEXT ? IN_EXIT : MOMENTS); moment++)
            follow_lone_machines(chart, deed, moment);
    sfsm_chart_free(chart);
}

RUN_TESTS(cmocka_unit_test(any_deed_at_any_moment_ends_as_in_a_lone_machine))

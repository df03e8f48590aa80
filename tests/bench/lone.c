/* A lone machine from C against hand-written dispatch: events, steps and frames. */
#include "events.h"
#include "shape.h"
#include "timing.h"

enum { ROUNDS = 15, SEQUENCE = 32, SEQUENCES = 4096 };

#define DEFINE_ACTION(n)                                                                                               \
    static void by_hand_##n(uint64_t *sum) { mix(sum, n); }                                                            \
    static void in_chart_##n(const sfsm_call *call) { mix(call->context, n); }
EACH_OF_EIGHT(DEFINE_ACTION)
#define BY_HAND(n) by_hand_##n,
#define IN_CHART(n) in_chart_##n,
typedef void (*HandAction)(uint64_t *sum);
static const HandAction by_hand[] = {EACH_OF_EIGHT(BY_HAND)};
static void (*const in_chart[])(const sfsm_call *) = {EACH_OF_EIGHT(IN_CHART)};
static const char *const names[] = {"0", "1", "2", "3", "4", "5", "6", "7"};

typedef struct Transition {
    HandAction action;
    int next;
} Transition;

typedef struct HandMachine {
    Transition table[8][8];
    int state;
    uint64_t sum;
} HandMachine;

static void send_by_hand(HandMachine *machine, const uint8_t *events) {
    for (size_t i = 0; i < EVENTS; i++) {
        const Transition *transition = &machine->table[machine->state][events[i]];
        if (!transition->action) continue;
        transition->action(&machine->sum);
        machine->state = transition->next;
    }
}

static void time_events(const char *work, bool against_boost) {
    static HandMachine hand;
    hand.state = 0, hand.sum = 0;
    sfsm_builder *builder = sfsm_begin(NULL);
    for (int state = 0; state < 8; state++) {
        sfsm_add_state(builder, &(sfsm_state_desc){.name = names[state]});
        for (int event = 0; event < 8; event++) {
            int next = NEXT_STATE(state, event), action = ACTION(state, event);
            hand.table[state][event] = (Transition){by_hand[action], next};
            sfsm_add_trigger(builder, &(sfsm_trigger_desc){.state = names[state],
                                                           .on = names[event],
                                                           .action.fn = in_chart[action],
                                                           .to = names[next]});
        }
    }
    sfsm_chart *chart = built(builder);
    uint64_t sum = 0, seed = 1;
    sfsm_machine *machine = sfsm_new(chart, &(sfsm_machine_desc){.context = &sum}, NULL);
    uint8_t *events = zeroed(EVENTS, 1);
    for (size_t i = 0; i < EVENTS; i++) events[i] = (uint8_t)draw_below(&seed, 8);
    double theirs = 0, ours = 0;
    for (int round = 0; round < ROUNDS; round++) {
#ifdef WITH_BOOST
        if (against_boost) KEEP_BEST(theirs, EVENTS, hand.state = send_with_boost(events, &hand.sum));
#endif
        if (!against_boost) KEEP_BEST(theirs, EVENTS, send_by_hand(&hand, events));
        KEEP_BEST(ours, EVENTS, for (size_t i = 0; i < EVENTS; i++) sfsm_send(machine, events[i] + 1U, NULL));
    }
    require(sum == hand.sum && sfsm_state(machine) == (sfsm_id)hand.state + 1, "the machines differ");
    report(work, against_boost ? "Boost.MSM" : "table and function pointer", theirs, ours);
    free(events);
    sfsm_free(machine);
    sfsm_chart_free(chart);
}

typedef struct HandStack {
    HandAction steps[4 * SEQUENCE];
    size_t count;
    uint64_t sum;
    bool halted;
} HandStack;

static void run_by_hand(HandStack *stack, const HandAction *sequence) {
    for (size_t i = SEQUENCE; i--;) stack->steps[stack->count++] = sequence[i];
    while (stack->count && !stack->halted) stack->steps[--stack->count](&stack->sum);
}

static void run_sequence(sfsm_machine *machine, const sfsm_item *sequence) {
    sfsm_request(machine, &(sfsm_request_desc){.verb = SFSM_PUSH, .sequence = sequence, .count = SEQUENCE});
    sfsm_update(machine, 0);
}

static void time_steps(const char *work, size_t different) {
    sfsm_builder *builder = sfsm_begin(&(sfsm_chart_desc){.starts_empty = true});
    for (int i = 0; i < 8; i++) sfsm_add_state(builder, &(sfsm_state_desc){.name = names[i], .run.fn = in_chart[i]});
    sfsm_chart *chart = built(builder);
    uint64_t sum = 0, seed = 1;
    sfsm_machine *machine = sfsm_new(chart, &(sfsm_machine_desc){.context = &sum}, NULL);
    HandAction *functions = (HandAction *)zeroed(different * SEQUENCE, sizeof *functions);
    sfsm_item *items = zeroed(different * SEQUENCE, sizeof *items);
    for (size_t i = 0; i < different * SEQUENCE; i++) {
        items[i].state = draw_below(&seed, 8) + 1;
        functions[i] = by_hand[items[i].state - 1];
    }
    HandStack stack = {0};
    double theirs = 0, ours = 0;
    for (int round = 0; round < ROUNDS; round++) {
        KEEP_BEST(theirs, SEQUENCES * SEQUENCE,
                  for (size_t i = 0; i < SEQUENCES; i++)
                      run_by_hand(&stack, functions + (i & (different - 1)) * SEQUENCE));
        KEEP_BEST(ours, SEQUENCES * SEQUENCE,
                  for (size_t i = 0; i < SEQUENCES; i++)
                      run_sequence(machine, items + (i & (different - 1)) * SEQUENCE));
    }
    require(sum == stack.sum, "the steps differ");
    report(work, "array of function pointers", theirs, ours);
    free((void *)functions);
    free(items);
    sfsm_free(machine);
    sfsm_chart_free(chart);
}

typedef enum Layout { FLAT, ACROSS_PARENTS, IN_REGION, WITH_ALWAYS } Layout;

/* Two states that an event swaps, by an action. */
static sfsm_machine *new_swapper(Layout layout, uint64_t *sum) {
    sfsm_builder *builder = sfsm_begin(&(sfsm_chart_desc){.vars = (sfsm_field[]){{"hp", sfsm_number(1)}, {0}}});
    const char *parents[2] = {NULL, NULL};
    if (layout == IN_REGION) sfsm_add_state(builder, &(sfsm_state_desc){.name = "all", .parallel = true});
    if (layout == ACROSS_PARENTS || layout == IN_REGION) {
        sfsm_add_state(builder, &(sfsm_state_desc){.name = "left", .parent = layout == IN_REGION ? "all" : NULL});
        sfsm_add_state(builder, &(sfsm_state_desc){.name = "right", .parent = layout == IN_REGION ? "all" : NULL});
        parents[0] = "left";
        parents[1] = layout == IN_REGION ? "left" : "right";
    }
    for (int i = 0; i < 2; i++) {
        sfsm_add_state(builder, &(sfsm_state_desc){.name = names[i], .parent = parents[i]});
        sfsm_add_trigger(
            builder, &(sfsm_trigger_desc){.state = names[i], .on = "swap", .action.fn = in_chart[i], .to = names[!i]});
    }
    if (layout == IN_REGION) sfsm_add_state(builder, &(sfsm_state_desc){.name = "other", .parent = "right"});
    if (layout == WITH_ALWAYS) {
        sfsm_add_state(builder, &(sfsm_state_desc){.name = "dead"});
        sfsm_add_trigger(builder, &(sfsm_trigger_desc){.always = true, .when.code = "hp <= 0", .to = "dead"});
    }
    sfsm_chart *chart = built(builder);
    sfsm_machine *machine = sfsm_new(chart, &(sfsm_machine_desc){.context = sum}, NULL);
    sfsm_chart_free(chart);
    return machine;
}

static void time_layout(const char *work, Layout layout) {
    uint64_t flat_sum = 0, sum = 0;
    sfsm_machine *flat = new_swapper(FLAT, &flat_sum), *machine = new_swapper(layout, &sum);
    double theirs = 0, ours = 0;
    for (int round = 0; round < ROUNDS; round++) {
        KEEP_BEST(theirs, EVENTS, for (size_t i = 0; i < EVENTS; i++) sfsm_send(flat, 1, NULL));
        KEEP_BEST(ours, EVENTS, for (size_t i = 0; i < EVENTS; i++) sfsm_send(machine, 1, NULL));
    }
    require(sum == flat_sum, "the machines differ");
    report(work, "one between siblings", theirs, ours);
    sfsm_free(flat);
    sfsm_free(machine);
}

static void time_frames(const char *work, size_t count) {
    const size_t frames = 200000 / count;
    const Shape *shape = &shape_flat;
    sfsm_field vars[] = {{"a", sfsm_number(0)}, {"b", sfsm_number(0)}, {"c", sfsm_number(0)},
                         {"d", sfsm_number(0)}, {"e", sfsm_number(1)}, {0}};
    sfsm_builder *builder = sfsm_begin(&(sfsm_chart_desc){.vars = vars});
    shape->declare(builder);
    sfsm_chart *chart = built(builder);
    sfsm_machine **machines = (sfsm_machine **)zeroed(count, sizeof(sfsm_machine *));
    char *members = zeroed(count, shape->member_size);
    uint64_t seed = 1;
    for (size_t i = 0; i < count; i++) {
        double *member = (double *)(void *)(members + i * shape->member_size);
        machines[i] = sfsm_new(chart, NULL, NULL);
        member[SHAPE_VARS - 1] = 1;
        /* Each has a past of its own, so that neighbours are in unrelated states. */
        for (uint32_t past = i ? draw_below(&seed, 200) : 0; past--;) {
            shape->update(member, 1, 0.1);
            sfsm_update(machines[i], 0.1);
        }
    }
    double theirs = 0, ours = 0;
    for (int round = 0; round < ROUNDS; round++) {
        KEEP_BEST(theirs, frames * count,
                  for (size_t frame = 0; frame < frames; frame++) shape->update(members, count, 0.01));
        KEEP_BEST(ours, frames * count,
                  for (size_t frame = 0; frame < frames; frame++) for (size_t i = 0; i < count; i++)
                      sfsm_update(machines[i], 0.01));
    }
    for (size_t i = 0; i < count; i++) {
        const double *member = (double *)(void *)(members + i * shape->member_size);
        require(sfsm_state(machines[i]) == shape->leaves[*shape->state(members, i)] &&
                    sfsm_var(machines[i], 3).as.number == member[2],
                "the machines differ");
        sfsm_free(machines[i]);
    }
    report(work, "C switch", theirs, ours);
    free(members);
    free((void *)machines);
    sfsm_chart_free(chart);
}

int main(int argc, char **argv) {
    const char *work = "sfsm_send with a C action, unpredictable events";
    if (is_wanted(work, argc, argv)) time_events(work, false);
#ifdef WITH_BOOST
    if (is_wanted(work, argc, argv)) time_events(work, true);
#endif
    work = "Steps from C, 4,096 different sequences of 32";
    if (is_wanted(work, argc, argv)) time_steps(work, SEQUENCES);
    work = "Steps from C, one sequence of 32 again and again";
    if (is_wanted(work, argc, argv)) time_steps(work, 1);
    work = "sfsm_update of a lone machine, strings";
    if (is_wanted(work, argc, argv)) time_frames(work, 1);
    work = "sfsm_update of 10,000 lone machines, strings";
    if (is_wanted(work, argc, argv)) time_frames(work, 10000);
    static const char *const layouts[] = {[ACROSS_PARENTS] = "An event across parents",
                                          [IN_REGION] = "An event in a region",
                                          [WITH_ALWAYS] = "An event in a chart with an always"};
    for (Layout layout = ACROSS_PARENTS; layout <= WITH_ALWAYS; layout++)
        if (is_wanted(layouts[layout], argc, argv)) time_layout(layouts[layout], layout);
    return 0;
}

/* Crowds whose members call the host, against C that makes the same calls. Times are for one member in one frame. */
#include "timing.h"

enum { MEMBERS = 10000, ROUNDS = 15, FRAMES = 100, NAME_SIZE = 16 };
static const double frame_seconds = 1.0 / 60;

/* What the host keeps for each member. Each side has its own. */
typedef struct Actor {
    uint64_t dice, trail; /* the second depends on every call, and on their order */
} Actor;

static __attribute__((noinline)) bool notices(Actor *actor) { return draw_below(&actor->dice, 1024) < 5; }

/* A game has many actions, and which comes next is hard to predict. */
#define ACTIONS(X) X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7)
#define DEFINE_ACTION(n)                                                                                               \
    static void act_##n(Actor *actor) { actor->trail = actor->trail * 31 + (n); }                                      \
    static void call_act_##n(const sfsm_call *call) { act_##n(call->context); }
ACTIONS(DEFINE_ACTION)
#define LIST_ACTION(n) {act_##n, call_act_##n},
static const struct {
    void (*plain)(Actor *actor);
    void (*callback)(const sfsm_call *call);
} actions[] = {ACTIONS(LIST_ACTION)};

static bool call_notices(const sfsm_call *call) { return notices(call->context); }

typedef struct Sides {
    Actor theirs[MEMBERS], ours[MEMBERS];
    struct Member {
        double x, time;
        uint32_t state, ticks_left;
    } members[MEMBERS];
    sfsm_crowd *crowd;
} Sides;

static const char *name_of(char *name, uint32_t state) {
    snprintf(name, NAME_SIZE, "s%u", (unsigned)state);
    return name;
}

/* Members start in the states that the baseline's have. */
static void compare(const char *work, const char *baseline, Sides *s, sfsm_builder *builder,
                    void (*by_hand)(Sides *s)) {
    sfsm_chart *chart = built(builder);
    s->crowd = sfsm_crowd_new(chart, NULL, NULL);
    for (uint32_t i = 0; i < MEMBERS; i++) {
        char name[NAME_SIZE];
        sfsm_spawn(s->crowd,
                   &(sfsm_machine_desc){.context = &s->ours[i], .initial = name_of(name, s->members[i].state)}, NULL);
        s->theirs[i] = s->ours[i] = (Actor){i * 0x9E3779B97F4A7C15U, 0};
    }
    double theirs = 0, ours = 0;
    for (int round = 0; round < ROUNDS; round++) {
        KEEP_BEST(theirs, MEMBERS * FRAMES, for (int i = 0; i < FRAMES; i++) by_hand(s));
        KEEP_BEST(ours, MEMBERS * FRAMES, for (int i = 0; i < FRAMES; i++) sfsm_crowd_update(s->crowd, frame_seconds));
    }
    require(memcmp(s->theirs, s->ours, sizeof s->ours) == 0, "the calls differ");
    for (uint32_t i = 0; i < MEMBERS; i++) {
        const sfsm_machine *member = sfsm_crowd_at(s->crowd, i);
        require(sfsm_state(member) == s->members[i].state + 1 && sfsm_var(member, 1).as.number == s->members[i].x,
                "members differ");
    }
    report(work, baseline, theirs, ours);
    sfsm_crowd_free(s->crowd);
    sfsm_chart_free(chart);
}

static sfsm_builder *begin(void) {
    return sfsm_begin(&(sfsm_chart_desc){.vars = (sfsm_field[]){{"x", sfsm_number(0)}, {0}}});
}

/* ---- Eight states, each of which asks the host whether to leave ---- */

/* Its number, its speed, where it goes when the host says so, and when and where it goes otherwise. */
#define WATCHFUL_STATES(X)                                                                                             \
    X(0, 1.5, 3, 2.9, 1)                                                                                               \
    X(1, -2, 6, 3.4, 2)                                                                                                \
    X(2, 0.5, 0, 2.2, 3)                                                                                               \
    X(3, 4, 7, 3.1, 4) X(4, -1, 2, 2.6, 5) X(5, 2.5, 1, 3.7, 6) X(6, -3, 4, 2.4, 7) X(7, -2.5, 5, 3.3, 0)

static void watch_by_hand(Sides *s) {
    for (uint32_t i = 0; i < MEMBERS; i++) {
        struct Member *m = &s->members[i];
        m->time += frame_seconds;
#define WATCH(number, speed, alarmed, seconds, next)                                                                   \
    case number:                                                                                                       \
        m->x += (speed)*frame_seconds;                                                                                 \
        if (notices(&s->theirs[i]))                                                                                    \
            m->state = (alarmed), m->time = 0;                                                                         \
        else if (m->time >= (seconds)-1e-6)                                                                            \
            m->state = (next), m->time = lateness(m->time, seconds, frame_seconds);                                    \
        break;
        switch (m->state) { WATCHFUL_STATES(WATCH) }
    }
}

static void run_watchful(const char *work, Sides *s) {
    sfsm_builder *builder = begin();
    uint64_t seed = 1;
#define DECLARE(number, speed, alarmed, seconds, next)                                                                 \
    sfsm_add_state(builder, &(sfsm_state_desc){.name = "s" #number, .update.code = "x += " #speed " * dt"});           \
    sfsm_add_trigger(builder,                                                                                          \
                     &(sfsm_trigger_desc){.state = "s" #number, .when.fn = call_notices, .to = "s" #alarmed});         \
    sfsm_add_trigger(builder, &(sfsm_trigger_desc){.state = "s" #number, .after = (seconds), .to = "s" #next});
    WATCHFUL_STATES(DECLARE)
    for (uint32_t i = 0; i < MEMBERS; i++) s->members[i] = (struct Member){.state = draw_below(&seed, 8)};
    compare(work, "C switch that makes the call", s, builder, watch_by_hand);
}

/* ---- A thousand states of a few frames each, as in Doom's table of frames ---- */

enum { TABLE_STATES = 1000 };

static struct TableRow {
    uint32_t next, ticks;
    void (*action)(Actor *actor);
} table[TABLE_STATES];

static void tick_by_hand(Sides *s) {
    for (uint32_t i = 0; i < MEMBERS; i++) {
        struct Member *m = &s->members[i];
        if (--m->ticks_left) continue;
        m->state = table[m->state].next;
        m->ticks_left = table[m->state].ticks;
        table[m->state].action(&s->theirs[i]);
    }
}

static void run_table(const char *work, Sides *s) {
    sfsm_builder *builder = begin();
    uint64_t seed = 1;
    for (uint32_t state = 0; state < TABLE_STATES; state++) {
        char name[NAME_SIZE], next[NAME_SIZE];
        uint32_t action = draw_below(&seed, sizeof actions / sizeof *actions);
        /* Loops of ten, as animations are. */
        table[state] =
            (struct TableRow){state / 10 * 10 + (state + 1) % 10, 2 + draw_below(&seed, 7), actions[action].plain};
        sfsm_add_state(builder, &(sfsm_state_desc){.name = name_of(name, state), .enter.fn = actions[action].callback});
        sfsm_add_trigger(builder, &(sfsm_trigger_desc){.state = name,
                                                       .after = table[state].ticks * frame_seconds,
                                                       .to = name_of(next, table[state].next)});
    }
    for (uint32_t i = 0; i < MEMBERS; i++) {
        uint32_t state = draw_below(&seed, TABLE_STATES);
        s->members[i] = (struct Member){.state = state, .ticks_left = table[state].ticks};
    }
    compare(work, "table of next, ticks and action", s, builder, tick_by_hand);
}

int main(int argc, char **argv) {
    static Sides sides;
    const char *watchful = "Crowd of 10,000, a host's call in `when` for each in each frame",
               *ticking = "Crowd of 10,000, 1,000 states of a few frames with host actions";
    if (is_wanted(watchful, argc, argv)) run_watchful(watchful, &sides);
    if (is_wanted(ticking, argc, argv)) run_table(ticking, &sides);
    return 0;
}

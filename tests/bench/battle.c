/* The battle of docs/examples/battle, against the same units as a switch. Each side has a world of its own, and all
 * that differs between them is timed. Times are for one frame, divided by the units that think in it. */
#include "../../docs/examples/battle/army.h"
#include "timing.h"

/* ---- By hand ---- */

enum { KNIGHT, ARCHER, WOLF };

typedef enum Activity {
    KNIGHT_LOOK,
    MARCH,
    SWING,
    RECOVER,
    RETREAT,
    ARCHER_LOOK,
    KITE,
    AIM,
    SHOOT,
    RELOAD,
    WOLF_LOOK,
    CHASE,
    BITE,
    CIRCLE,
    STUNNED,
    DEAD
} Activity;

static const char *const names[] = {"look",  "march",  "swing", "recover", "retreat", "look",   "kite",    "aim",
                                    "shoot", "reload", "look",  "chase",   "bite",    "circle", "stunned", "dead"};

typedef struct Unit {
    double hp, time, time_when_stunned;
    uint8_t activity, activity_when_stunned;
} Unit;

static inline void begin(World *world, Unit *unit, uint32_t entity, Activity activity, int animation, double time) {
    unit->activity = (uint8_t)activity;
    unit->time = time;
    world_play(world, entity, animation);
}

static inline void attack(World *world, Unit *unit, uint32_t entity, Activity activity, double damage, double time) {
    unit->activity = (uint8_t)activity;
    unit->time = time;
    world_strike(world, entity, damage);
}

static void recruit(World *world, Unit *unit, uint32_t entity) {
    static const Unit fresh[KINDS] = {
        {100, 0, 0, KNIGHT_LOOK, 0}, {60, 0, 0, ARCHER_LOOK, 0}, {50, 0, 0, WOLF_LOOK, 0}};
    *unit = fresh[world->kind[entity]];
    world_play(world, entity, IDLE);
    world_play(world, entity, IDLE);
}

static inline void move(World *world, uint32_t e, double step) {
    world->x[e] += (world->target_x[e] - world->x[e]) * step;
    world->y[e] += (world->target_y[e] - world->y[e]) * step;
}

static inline bool dies(World *world, Unit *unit, uint32_t entity) {
    if (unit->hp > 0) return false;
    unit->activity = DEAD;
    world_die(world, entity);
    return true;
}

#define AFTER(seconds) (unit->time >= (seconds)-1e-6)
#define LATE(seconds) lateness(unit->time, seconds, dt)

static inline void think(World *w, Unit *unit, uint32_t e, double dt) {
    static const double stun_seconds[KINDS] = {0.4, 0.6, 0.5};
    unit->time += dt;
    switch (unit->activity) {
    case KNIGHT_LOOK:
        if (!dies(w, unit, e) && AFTER(0.3)) begin(w, unit, e, MARCH, RUN, LATE(0.3));
        break;
    case MARCH:
        move(w, e, 12 * dt / w->dist[e]);
        if (!dies(w, unit, e) && w->dist[e] < 2) attack(w, unit, e, SWING, 9, 0);
        break;
    case SWING:
        if (!dies(w, unit, e) && AFTER(0.4)) begin(w, unit, e, RECOVER, REST, LATE(0.4));
        break;
    case RECOVER:
        if (dies(w, unit, e)) break;
        if (unit->hp < 20)
            begin(w, unit, e, RETREAT, RUN, 0);
        else if (AFTER(0.5))
            begin(w, unit, e, KNIGHT_LOOK, IDLE, LATE(0.5));
        break;
    case RETREAT:
        move(w, e, -(6 * dt / w->dist[e]));
        if (!dies(w, unit, e) && w->dist[e] > 5) begin(w, unit, e, KNIGHT_LOOK, IDLE, 0);
        break;
    case ARCHER_LOOK:
        if (dies(w, unit, e)) break;
        if (w->dist[e] < 6)
            begin(w, unit, e, KITE, RUN, 0);
        else if (AFTER(0.4))
            begin(w, unit, e, AIM, ATTACK, LATE(0.4));
        break;
    case KITE:
        move(w, e, -(9 * dt / w->dist[e]));
        if (!dies(w, unit, e) && w->dist[e] > 10) begin(w, unit, e, AIM, ATTACK, 0);
        break;
    case AIM:
        if (!dies(w, unit, e) && AFTER(0.7)) attack(w, unit, e, SHOOT, 7, LATE(0.7));
        break;
    case SHOOT:
        if (!dies(w, unit, e) && AFTER(0.2)) begin(w, unit, e, RELOAD, REST, LATE(0.2));
        break;
    case RELOAD:
        if (!dies(w, unit, e) && AFTER(0.9)) begin(w, unit, e, ARCHER_LOOK, IDLE, LATE(0.9));
        break;
    case WOLF_LOOK:
        if (!dies(w, unit, e) && AFTER(0.3)) begin(w, unit, e, CHASE, RUN, LATE(0.3));
        break;
    case CHASE:
        move(w, e, 20 * dt / w->dist[e]);
        if (!dies(w, unit, e) && w->dist[e] < 3) attack(w, unit, e, BITE, 5, 0);
        break;
    case BITE:
        if (!dies(w, unit, e) && AFTER(0.3)) begin(w, unit, e, CIRCLE, RUN, LATE(0.3));
        break;
    case CIRCLE:
        w->x[e] += (w->target_y[e] - w->y[e]) * dt;
        w->y[e] -= (w->target_x[e] - w->x[e]) * dt;
        unit->hp = unit->hp + dt < 50 ? unit->hp + dt : 50;
        if (!dies(w, unit, e) && AFTER(0.8)) begin(w, unit, e, WOLF_LOOK, IDLE, LATE(0.8));
        break;
    case STUNNED:
        if (!AFTER(stun_seconds[w->kind[e]])) break;
        unit->activity = unit->activity_when_stunned;
        unit->time = unit->time_when_stunned;
        break;
    default: break;
    }
}

/* Returns how many thought. They are listed first with no branch, which is quicker than testing each tier in the loop.
 */
static uint32_t think_by_hand(World *world, Unit *units) {
    static uint32_t thinkers[UNITS + 1];
    uint32_t count = 0, far_tier = 1 + world->frame % FAR_TIERS;
    for (uint32_t entity = 0; entity < UNITS; entity++) {
        thinkers[count] = entity;
        count += (world->tier[entity] == 0) | (world->tier[entity] == far_tier);
    }
    const double seconds[] = {FRAME_SECONDS, FAR_TIERS * FRAME_SECONDS};
    for (uint32_t i = 0; i < count; i++)
        think(world, &units[thinkers[i]], thinkers[i], seconds[world->tier[thinkers[i]] != 0]);
    for (const Blow *blow = world->blows; blow < world->blows + world->blow_count; blow++) {
        Unit *unit = &units[blow->victim];
        unit->hp -= blow->damage;
        if (!blow->stuns || unit->activity >= STUNNED) continue;
        unit->activity_when_stunned = unit->activity;
        unit->time_when_stunned = unit->time;
        begin(world, unit, blow->victim, STUNNED, REEL, 0);
    }
    for (uint32_t i = 0; i < world->dead_count; i++) {
        world_recruit(world, world->dead[i]);
        recruit(world, &units[world->dead[i]], world->dead[i]);
    }
    return count;
}

/* ---- Comparing ---- */

typedef struct Sides {
    World theirs, ours;
    Unit units[UNITS], units_copy[UNITS];
    Army army;
    double thoughts, changes, blows, deaths, retiered; /* since they were last zeroed */
    size_t allocations;
} Sides;

static void *count_allocations(void *user, void *block, size_t old_size, size_t new_size) {
    *(size_t *)user += new_size > old_size;
    if (new_size) return realloc(block, new_size);
    free(block);
    return NULL;
}

static void check_equal(const Sides *s) {
    require(s->theirs.animations_played == s->ours.animations_played, "animations differ");
    for (uint32_t entity = 0; entity < UNITS; entity++) {
        require(s->theirs.x[entity] == s->ours.x[entity] && s->theirs.y[entity] == s->ours.y[entity],
                "positions differ");
        const sfsm_machine *mind = sfsm_crowd_find(s->army.crowds[s->theirs.kind[entity]], entity);
        require(mind != NULL, "kinds differ");
        const sfsm_chart *chart = sfsm_chart_of(mind);
        require(strcmp(sfsm_name(chart, SFSM_STATE, sfsm_state(mind)), names[s->units[entity].activity]) == 0,
                "states differ");
        require(sfsm_var(mind, sfsm_var_id(chart, "hp")).as.number == s->units[entity].hp, "hit points differ");
    }
}

/* Each side runs all the frames in its turn, so that neither finds the caches full of the other's world. */
static void run_frames(Sides *s, int frames, double *theirs, double *ours) {
    double their_sum = 0, our_sum = 0, thoughts = 0;
    s->changes -= (double)s->theirs.animations_played;
    for (int frame = 0; frame < frames; frame++) {
        world_sense(&s->theirs);
        double start = now_ns();
        thoughts += think_by_hand(&s->theirs, s->units);
        their_sum += now_ns() - start;
        s->blows += s->theirs.blow_count, s->deaths += s->theirs.dead_count, s->retiered += s->theirs.retiered_count;
    }
    for (int frame = 0; frame < frames; frame++) {
        world_sense(&s->ours);
        double start = now_ns();
        army_think(&s->army);
        our_sum += now_ns() - start;
    }
    s->thoughts += thoughts;
    s->changes += (double)s->theirs.animations_played;
    if (*theirs == 0 || their_sum / thoughts < *theirs) *theirs = their_sum / thoughts;
    if (*ours == 0 || our_sum / thoughts < *ours) *ours = our_sum / thoughts;
}

static void require_rate(double count, int frames, double wanted, const char *what) {
    if (count / frames > 0.8 * wanted && count / frames < 1.25 * wanted) return;
    fprintf(stderr, "%.0f in a frame, not about %.0f: ", count / frames, wanted);
    require(false, what);
}

static void run_battle(Sides *s) {
    enum { ROUNDS = 12, FRAMES = 60 };
    double theirs = 0, ours = 0;
    s->thoughts = s->changes = s->blows = s->deaths = s->retiered = 0;
    s->allocations = 0;
    for (int round = 0; round < ROUNDS; round++) run_frames(s, FRAMES, &theirs, &ours);
    check_equal(s);
    report("The battle: 50,000 units in an engine's arrays", "C switch", theirs, ours);
    require_rate(s->thoughts, ROUNDS * FRAMES, 21000, "units that think");
    require_rate(s->changes, ROUNDS * FRAMES, 1600, "changes");
    require_rate(s->blows, ROUNDS * FRAMES, 400, "hits");
    require_rate(s->deaths, ROUNDS * FRAMES, 35, "deaths");
    require_rate(s->retiered, ROUNDS * FRAMES, 50, "changes of tier");
    /* A crowd still grows when more units than ever before are of one kind, or are stunned. */
    require_rate((double)s->allocations + ROUNDS * FRAMES, ROUNDS * FRAMES, 1, "allocations, plus 1");
}

/* A frame passes between the snapshot and the rewind, so that there are deaths to take back. Times are for one unit. */
static void run_rollback(Sides *s) {
    static World world_copy;
    sfsm_snapshot *snapshots[KINDS] = {0};
    double theirs = 0, ours = 0, unused = 0;
    for (int round = 0; round < 100; round++) {
        double copying = 0, copying_back = 0, taking = 0, rewinding = 0;
        world_copy = s->ours;
        KEEP_BEST(copying, UNITS, memcpy(s->units_copy, s->units, sizeof s->units));
        KEEP_BEST(taking, UNITS,
                  for (int kind = 0; kind < KINDS; kind++)
                      require(sfsm_crowd_take_snapshot(s->army.crowds[kind], &snapshots[kind]) == SFSM_OK, "snapshot"));
        run_frames(s, 1, &unused, &unused);
        KEEP_BEST(copying_back, UNITS, memcpy(s->units, s->units_copy, sizeof s->units));
        KEEP_BEST(rewinding, UNITS,
                  for (int kind = 0; kind < KINDS; kind++)
                      require(sfsm_crowd_rewind(s->army.crowds[kind], snapshots[kind]) == SFSM_OK, "rewind"));
        s->theirs = s->ours = world_copy;
        run_frames(s, 1, &unused, &unused);
        if (theirs == 0 || copying + copying_back < theirs) theirs = copying + copying_back;
        if (ours == 0 || taking + rewinding < ours) ours = taking + rewinding;
    }
    check_equal(s);
    report("Snapshot and rewind of the battle", "memcpy of the switch's units", theirs, ours);
    for (int kind = 0; kind < KINDS; kind++) sfsm_snapshot_free(snapshots[kind]);
}

int main(int argc, char **argv) {
    enum { WARM_UP = 3000 };
    static Sides s;
    bool fights = is_wanted("The battle: 50,000 units in an engine's arrays", argc, argv),
         rolls_back = is_wanted("Snapshot and rewind of the battle", argc, argv);
    if (!fights && !rolls_back) return 0;
    world_init(&s.theirs);
    world_init(&s.ours);
    for (uint32_t entity = 0; entity < UNITS; entity++) recruit(&s.theirs, &s.units[entity], entity);
    army_raise(&s.army, &s.ours, BATTLE_FOLDER, (sfsm_allocator){count_allocations, &s.allocations});
    double unused = 0;
    run_frames(&s, WARM_UP, &unused, &unused);
    if (fights) run_battle(&s);
    if (rolls_back) run_rollback(&s);
    army_free(&s.army);
    return 0;
}

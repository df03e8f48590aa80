/* Crowds on every instruction set run in lockstep with lone machines, bit for bit. */
#include <math.h>

#include "random_chart.h"
#include "support.h"

enum { MAX_MEMBERS = 2500, MAX_KERNELS = 8, MAX_IDS = 64, FRAMES = 24 };
/* After this many in one call, each of a random chart's budget, a crowd cuts the others short and lone machines do not.
 */
enum { TOLERATED_RUNAWAYS = 500 };

typedef struct Lockstep {
    test_dice dice;
    uint64_t seed;
    sfsm_chart *chart;
    sfsm_crowd *crowds[MAX_KERNELS];
    sfsm_machine *alone[MAX_MEMBERS];
    size_t kernels, members, by_column, by_row;
    size_t runaways; /* in this frame, and the call before it */
    double limit;
} Lockstep;

/* Which NaN an operation gives depends on the order of its operands, which compilers choose; no string can tell. */
static bool same_bits(double a, double b) { return isnan(a) ? isnan(b) : a == b && !signbit(a) == !signbit(b); }

static bool same_value(sfsm_value a, sfsm_value b) {
    if (a.type != b.type) return false;
    if (a.type == SFSM_TEXT) return strcmp(a.as.text, b.as.text) == 0;
    return a.type == SFSM_NUMBER ? same_bits(a.as.number, b.as.number) : a.as.boolean == b.as.boolean;
}

static const char *difference(const sfsm_machine *member, const sfsm_machine *alone) {
    const sfsm_chart *chart = sfsm_chart_of(alone);
    size_t (*const lists[])(const sfsm_machine *, sfsm_id *, size_t) = {sfsm_stack, sfsm_states};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        sfsm_id a[MAX_IDS] = {0}, b[MAX_IDS] = {0};
        if (lists[i](member, a, MAX_IDS) != lists[i](alone, b, MAX_IDS) || memcmp(a, b, sizeof a) != 0) return "states";
    }
    for (sfsm_id var = 1; var <= sfsm_count(chart, SFSM_VAR); var++)
        if (!same_value(sfsm_var(member, var), sfsm_var(alone, var))) return sfsm_name(chart, SFSM_VAR, var);
    for (sfsm_id state = 1; state <= sfsm_count(chart, SFSM_STATE); state++)
        if (!same_bits(sfsm_time(member, state), sfsm_time(alone, state))) return "time";
    return NULL;
}

static double some_number(test_dice *dice) {
    const double hard[] = {0, -0.0, INFINITY, -INFINITY, NAN, 0x1p52 + 1, -0x1p51 - 0.5, 1e300, 5e-324, -0.25, 0x1p31};
    return one_in(dice, 12) ? PICK(dice, hard) : roll(dice, 1000) / 125.0 - 4;
}

static void spawn(Lockstep *run) {
    sfsm_field vars[] = {{"x", {0}}, {"y", {0}}, {"z", {0}}, {0}};
    for (int i = 0; i < 3; i++) vars[i].value = sfsm_number(some_number(&run->dice));
    sfsm_machine_desc desc = {.vars = vars, .seed = 1 + roll(&run->dice, 1000000), .unstarted = true};
    sfsm_machine *alone = sfsm_new(run->chart, &desc, NULL);
    assert_ok(sfsm_set_var(alone, sfsm_var_id(run->chart, "limit"), sfsm_number(run->limit)));
    bool started = sfsm_start(alone) == SFSM_OK;
    desc.unstarted = false;
    for (size_t k = 0; k < run->kernels; k++)
        assert_int_equal(sfsm_spawn(run->crowds[k], &desc, NULL) != NULL, started);
    if (started)
        run->alone[run->members++] = alone;
    else
        sfsm_free(alone);
}

static void remove_member(Lockstep *run, size_t place) {
    for (size_t k = 0; k < run->kernels; k++) sfsm_free(sfsm_crowd_at(run->crowds[k], place));
    sfsm_free(run->alone[place]);
    for (run->members--; place < run->members; place++) run->alone[place] = run->alone[place + 1];
}

static void disturb(Lockstep *run) {
    sfsm_id limit = sfsm_var_id(run->chart, "limit"), event = 1 + roll(&run->dice, sfsm_count(run->chart, SFSM_EVENT));
    switch (roll(&run->dice, 8)) {
    case 0:
        run->limit = some_number(&run->dice);
        for (size_t k = 0; k < run->kernels; k++) sfsm_crowd_set_shared(run->crowds[k], limit, sfsm_number(run->limit));
        for (size_t i = 0; i < run->members; i++) sfsm_set_var(run->alone[i], limit, sfsm_number(run->limit));
        break;
    case 1:
        for (size_t k = 0; k < run->kernels; k++) sfsm_crowd_send(run->crowds[k], event, NULL);
        for (size_t i = 0; i < run->members; i++)
            run->runaways += sfsm_send(run->alone[i], event, NULL) == SFSM_RUNAWAY;
        break;
    case 2:
        if (run->members) remove_member(run, roll(&run->dice, (uint32_t)run->members));
        spawn(run);
        break;
    default: break;
    }
}

/* A draw that only one side has made may leave every variable alike. */
static void compare_generators(Lockstep *run, int frame) {
    for (size_t i = 0; i < run->members; i++) {
        double next = sfsm_random(run->alone[i]);
        for (size_t k = 0; k < run->kernels; k++)
            if (sfsm_random(sfsm_crowd_at(run->crowds[k], i)) != next)
                fail_msg("seed %d, %s, frame %d, member %zu: random", (int)run->seed, sfsm_kernel_name(k), frame, i);
    }
}

/* Returns whether the two sides can still be compared. */
static bool run_frame(Lockstep *run, int frame) {
    double dt = roll(&run->dice, 4) * 0.1;
    bool failed = false;
    for (size_t i = 0; i < run->members; i++) {
        sfsm_status status = sfsm_update(run->alone[i], dt);
        failed |= status != SFSM_OK;
        run->runaways += status == SFSM_RUNAWAY;
    }
    if (run->runaways >= TOLERATED_RUNAWAYS) return false;
    for (size_t k = 0; k < run->kernels; k++) {
        assert_int_equal(sfsm_crowd_update(run->crowds[k], dt) != SFSM_OK, failed);
        sfsm_crowd_stats stats = sfsm_crowd_last_frame(run->crowds[k]);
        assert_string_equal(stats.kernel, sfsm_kernel_name(k));
        run->by_column += stats.by_column;
        run->by_row += stats.by_row;
        for (size_t i = 0; i < run->members; i++) {
            const char *what = difference(sfsm_crowd_at(run->crowds[k], i), run->alone[i]);
            if (what) fail_msg("seed %d, %s, frame %d, member %zu: %s", (int)run->seed, stats.kernel, frame, i, what);
        }
    }
    compare_generators(run, frame);
    return true;
}

static void run_chart(Lockstep *run, bool columns, size_t members) {
    sfsm_error error;
    run->dice = (test_dice){.seed = run->seed << 32};
    run->limit = 1.5;
    run->chart = random_chart(&run->dice, &(random_chart_desc){.columns = columns}, &error);
    if (!run->chart) fail_msg("%s", error.message);
    for (run->kernels = 0; sfsm_kernel_name(run->kernels); run->kernels++)
        run->crowds[run->kernels] =
            sfsm_crowd_new(run->chart, &(sfsm_crowd_desc){.kernel = sfsm_kernel_name(run->kernels)}, NULL);
    while (members--) spawn(run);
    for (int frame = 0; frame < FRAMES; frame++) {
        run->runaways = 0;
        disturb(run);
        if (!run_frame(run, frame)) break;
    }
    for (size_t k = 0; k < run->kernels; k++) sfsm_crowd_free(run->crowds[k]);
    while (run->members) sfsm_free(run->alone[--run->members]);
    sfsm_chart_free(run->chart);
}

/* Mostly small crowds of every length, and some that span blocks. */
static size_t usual_size(uint64_t seed) { return seed % 20 ? 1 + seed % 37 : 599; }

TEST(charts_of_numbers_run_in_columns_and_match) {
    Lockstep run = {0};
    for (run.seed = 1; run.seed <= 400; run.seed++) run_chart(&run, true, usual_size(run.seed));
    assert_true(run.by_column > 9 * run.by_row);
}

TEST(charts_that_leave_the_columns_match) {
    Lockstep run = {0};
    for (run.seed = 1; run.seed <= 200; run.seed++) run_chart(&run, false, usual_size(run.seed));
    assert_true(run.by_column > 0 && run.by_row > 0);
}

/* Members of one block change state before the blocks below it have run, which must not notice. */
TEST(groups_of_many_blocks_match) {
    Lockstep run = {0};
    for (run.seed = 1; run.seed <= cases_to_try(60); run.seed++) run_chart(&run, true, MAX_MEMBERS - FRAMES);
    assert_true(run.by_column > run.by_row);
}

/* Or else the tests above could pass on the plain kernel alone. */
TEST(the_kernel_that_every_such_processor_has_is_offered) {
#if defined(__aarch64__)
    const char *wanted = "neon";
#elif defined(__x86_64__)
    const char *wanted = "sse2";
#else
    const char *wanted = "plain";
#endif
    size_t k = 0;
    while (sfsm_kernel_name(k) && strcmp(sfsm_kernel_name(k), wanted) != 0) k++;
    assert_non_null(sfsm_kernel_name(k));
}

RUN_TESTS(cmocka_unit_test(the_kernel_that_every_such_processor_has_is_offered),
          cmocka_unit_test(charts_of_numbers_run_in_columns_and_match),
          cmocka_unit_test(charts_that_leave_the_columns_match), cmocka_unit_test(groups_of_many_blocks_match))

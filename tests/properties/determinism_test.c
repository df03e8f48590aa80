/* A long run of a crowd that uses every operator ends with the same bits on every platform and kernel, and so do lone
 * machines. The run is chaotic, so one wrong last bit anywhere changes the checksum. */
#include "support.h"

enum { MEMBERS = 300, FRAMES = 600 };
static const uint64_t pinned = 0x7582F423FFF7A791U;

static const char *const stir = "x = 3 * sin(x * 2.5 + y) + cos(y * z - dt) / 2\n"
                                "y = atan(x - y, z) + tan(x / 3) - z * 0.125\n"
                                "z = log(1 + abs(x * y)) - exp(-abs(z)) + sqrt(y * y + x * x) % 0.75\n";
static const char *const shape =
    "x = lerp(x, y, 0.3) + sign(z - 1) * abs(y) ^ 0.37 - z ^ 3 / 50 + y ^ 2 / 9\n"
    "y = clamp(y + round(x * 7) / 9 - floor(z * 5) / 7 + ceil(x) / 3 - x // 0.3 / 11, -4, 4)\n"
    "if x < y and not (z >= 1) or x == z then z = min(x, y) elseif x ~= y then z = max(-x, z / 2) end\n";
/* Huge angles, and results that are nearly 0. */
static const char *const extremes = "x = sin(x * 1e9) + cos(y * 1e200) + atan(tan(z * 1e40)) + random()\n"
                                    "y = log(exp(-720 - abs(x))) / 400 + (0.5 + random(0, 3)) ^ (x * 9) % 1\n"
                                    "flag = (x <= y) == (flag and z > 0 or y > 0)\n";

static sfsm_chart *make_chart(void) {
    sfsm_builder *builder =
        sfsm_begin(&(sfsm_chart_desc){.vars = FIELDS({"x", sfsm_number(0)}, {"y", sfsm_number(0)},
                                                     {"z", sfsm_number(0)}, {"flag", sfsm_boolean(false)})});
    STATE(builder, .name = "stir", .enter.code = "x += random(); y -= random()", .update.code = stir);
    STATE(builder, .name = "shape", .update.code = shape);
    STATE(builder, .name = "extremes", .update.code = extremes);
    TRIGGER(builder, .state = "stir", .when.code = "x > 3.1", .to = "shape");
    TRIGGER(builder, .state = "shape", .when.code = "abs(x) > 2 or time > 0.09", .to = "extremes");
    TRIGGER(builder, .state = "extremes", .when.code = "flag or time > 0.06", .to = "stir");
    return must_build(builder);
}

static uint64_t mix_in(uint64_t sum, const sfsm_machine *machine) {
    for (sfsm_id var = 1; var <= sfsm_count(sfsm_chart_of(machine), SFSM_VAR); var++) {
        sfsm_value value = sfsm_var(machine, var);
        double number = value.type == SFSM_NUMBER ? value.as.number : value.as.boolean;
        uint64_t bits;
        assert_true(number > -1e6 && number < 1e6); /* NaN would hide every later difference */
        memcpy(&bits, &number, sizeof bits);
        sum = (sum ^ sum >> 29 ^ bits) * 0x100000001B3U + sfsm_state(machine);
    }
    return sum;
}

TEST(every_kernel_gives_the_pinned_checksum) {
    sfsm_chart *chart = make_chart();
    for (size_t k = 0; sfsm_kernel_name(k); k++) {
        sfsm_crowd *crowd = sfsm_crowd_new(chart, &(sfsm_crowd_desc){.kernel = sfsm_kernel_name(k)}, NULL);
        uint64_t sum = 0;
        for (uint64_t i = 0; i < MEMBERS; i++) sfsm_spawn(crowd, &(sfsm_machine_desc){.seed = i + 1}, NULL);
        for (int frame = 0; frame < FRAMES; frame++) assert_ok(sfsm_crowd_update(crowd, 1.0 / 60));
        assert_int_equal(sfsm_crowd_last_frame(crowd).by_column, MEMBERS);
        for (sfsm_id state = 1; state <= 3; state++) assert_true(sfsm_crowd_count(crowd, state) > 0);
        for (size_t i = 0; i < MEMBERS; i++) sum = mix_in(sum, sfsm_crowd_at(crowd, i));
        assert_int_equal(sum, pinned);
        sfsm_crowd_free(crowd);
    }
    sfsm_chart_free(chart);
}

TEST(lone_machines_give_it_too) {
    sfsm_chart *chart = make_chart();
    uint64_t sum = 0;
    for (uint64_t i = 0; i < MEMBERS; i++) {
        sfsm_machine *machine = sfsm_new(chart, &(sfsm_machine_desc){.seed = i + 1}, NULL);
        for (int frame = 0; frame < FRAMES; frame++) assert_ok(sfsm_update(machine, 1.0 / 60));
        sum = mix_in(sum, machine);
        sfsm_free(machine);
    }
    assert_int_equal(sum, pinned);
    sfsm_chart_free(chart);
}

RUN_TESTS(cmocka_unit_test(every_kernel_gives_the_pinned_checksum), cmocka_unit_test(lone_machines_give_it_too))

/* The maths of strings against libm's long double functions, alone and on every kernel. */
#include <float.h>
#include <math.h>
#include <stdio.h>

#include "random_chart.h"
#include "support.h"

enum { BATCH = 1024 };

typedef struct Function {
    const char *code;
    long double (*reference)(long double a, long double b);
} Function;

static long double true_sin(long double a, long double b) { return (void)b, sinl(a); }
static long double true_cos(long double a, long double b) { return (void)b, cosl(a); }
static long double true_tan(long double a, long double b) { return (void)b, tanl(a); }
static long double true_exp(long double a, long double b) { return (void)b, expl(a); }
static long double true_log(long double a, long double b) { return (void)b, logl(a); }
static long double true_round(long double a, long double b) { return (void)b, roundl(a) + 0; }
static long double true_sign(long double a, long double b) { return (void)b, isnan(a) ? a : (a > 0) - (a < 0); }

static const Function functions[] = {
    {"r = sin(a)", true_sin},   {"r = cos(a)", true_cos},     {"r = tan(a)", true_tan},
    {"r = exp(a)", true_exp},   {"r = log(a)", true_log},     {"r = a ^ b", powl},
    {"r = atan(a, b)", atan2l}, {"r = round(a)", true_round}, {"r = sign(a)", true_sign}};

static bool same_bits(double a, double b) { return isnan(a) ? isnan(b) : a == b && !signbit(a) == !signbit(b); }

/* Gives a lone machine's results, and checks that each kernel's are the same. */
static void evaluate(const char *code, const double *a, const double *b, double *results, size_t count) {
    sfsm_builder *builder = sfsm_begin(
        &(sfsm_chart_desc){.vars = FIELDS({"a", sfsm_number(0)}, {"b", sfsm_number(0)}, {"r", sfsm_number(0)})});
    STATE(builder, .name = "work", .update.code = code);
    sfsm_machine *alone = must_start(builder);
    sfsm_chart *chart = sfsm_chart_of(alone);
    sfsm_id ids[] = {sfsm_var_id(chart, "a"), sfsm_var_id(chart, "b"), sfsm_var_id(chart, "r")};
    for (size_t i = 0; i < count; i++) {
        sfsm_set_var(alone, ids[0], sfsm_number(a[i]));
        sfsm_set_var(alone, ids[1], sfsm_number(b[i]));
        assert_ok(sfsm_update(alone, 0));
        results[i] = sfsm_var(alone, ids[2]).as.number;
    }
    for (size_t k = 0; sfsm_kernel_name(k); k++) {
        static double column[BATCH];
        sfsm_crowd *crowd = sfsm_crowd_new(chart, &(sfsm_crowd_desc){.kernel = sfsm_kernel_name(k)}, NULL);
        for (size_t i = 0; i < count; i++) sfsm_spawn(crowd, NULL, NULL);
        assert_ok(sfsm_crowd_set(crowd, ids[0], a, count));
        assert_ok(sfsm_crowd_set(crowd, ids[1], b, count));
        assert_ok(sfsm_crowd_update(crowd, 0));
        assert_int_equal(sfsm_crowd_last_frame(crowd).by_column, count);
        assert_ok(sfsm_crowd_get(crowd, ids[2], column, count));
        for (size_t i = 0; i < count; i++)
            if (!same_bits(column[i], results[i]))
                fail_msg("%s on %s, of %a and %a", code, sfsm_kernel_name(k), a[i], b[i]);
        sfsm_crowd_free(crowd);
    }
    sfsm_free(alone);
}

/* In units of the last place. A result that is not finite, or is truly 0, must be matched exactly. */
static double error_of(double result, long double truth) {
    double rounded = (double)truth;
    if (!isfinite(rounded) || truth == 0) return same_bits(result, rounded) ? 0 : INFINITY;
    int exponent = ilogbl(truth) < DBL_MIN_EXP - 1 ? DBL_MIN_EXP - 1 : ilogbl(truth);
    return isnan(result) ? INFINITY : (double)ldexpl(fabsl(result - truth), DBL_MANT_DIG - 1 - exponent);
}

static double worst_error(const Function *function, const double *a, const double *b, size_t count) {
    static double results[BATCH];
    double worst = 0;
    evaluate(function->code, a, b, results, count);
    for (size_t i = 0; i < count; i++) {
        double error = error_of(results[i], function->reference(a[i], b[i]));
        if (error > 2) fail_msg("%s of %a and %a is %a: %g ulp out", function->code, a[i], b[i], results[i], error);
        worst = fmax(worst, error);
    }
    return worst;
}

/* Windows has either no more bits, or the x87's own sine, which is far out for large angles. */
static void need_reference(void) {
#if LDBL_MANT_DIG < 64 || defined(_WIN32)
    skip();
#endif
}

static double some_share(test_dice *dice) {
    double high = roll(dice, 1U << 27);
    return (high + roll(dice, 1U << 26) * 0x1p-26) * 0x1p-27;
}

static double some_number(test_dice *dice, int kind) {
    double share = some_share(dice), sign = one_in(dice, 2) ? 1 : -1;
    switch (kind) {
    case 0: return sign * 2 * share;
    case 1: return sign * 760 * share;
    case 2: return sign * ldexp(1 + share, (int)roll(dice, 60) - 30);
    case 3: return sign * ldexp(1 + share, (int)roll(dice, 2098) - 1074);
    case 4: return sign * floor(share * 60) / 2;
    case 5: return 1 + sign * ldexp(share, -(int)roll(dice, 53));
    default: return sign * (double)(floor(ldexp(share, (int)roll(dice, 30))) * acosl(0)); /* where sin or cos is tiny */
    }
}

TEST(random_arguments_are_within_2_ulp) {
    static double a[BATCH], b[BATCH];
    need_reference();
    for (const Function *function = functions; function < functions + COUNT_OF(functions); function++) {
        test_dice dice = {.seed = 1};
        double worst = 0;
        for (uint64_t batch = 0; batch < cases_to_try(56); batch++) {
            int first = (int)(batch % 7), second = (int)(batch / 7 % 8);
            for (size_t i = 0; i < BATCH; i++) {
                a[i] = some_number(&dice, first);
                /* The last kind takes a power to anywhere in the range, which is the hardest for it. */
                b[i] = second < 7 ? some_number(&dice, second) : some_number(&dice, 1) / log(fabs(a[i]));
            }
            worst = fmax(worst, worst_error(function, a, b, BATCH));
        }
        printf("# %s: at worst %.3f ulp\n", function->code, worst);
    }
}

TEST(special_values_are_as_in_c) {
    /* The last is the double that is nearest to a multiple of pi/2. */
    static const double sizes[] = {
        0,   1,       2,         3,       0.5,      0.5 - 0x1p-54, 0x1p52 + 1, 0x1p20,
        710, DBL_MIN, 0x1p-1074, DBL_MAX, INFINITY, NAN,           0x1p70,     6381956970095103 * 0x1p797};
    enum { VALUES = 2 * COUNT_OF(sizes) };
    static double a[VALUES * VALUES], b[VALUES * VALUES];
    need_reference();
    for (size_t i = 0; i < COUNT_OF(a); i++) {
        a[i] = copysign(sizes[i / VALUES / 2], i / VALUES % 2 ? -1 : 1);
        b[i] = copysign(sizes[i % VALUES / 2], i % 2 ? -1 : 1);
    }
    for (size_t i = 0; i < COUNT_OF(functions); i++) worst_error(&functions[i], a, b, COUNT_OF(a));
}

TEST(whole_powers_are_exact) {
    static double a[BATCH], b[BATCH], wanted[BATCH], results[BATCH];
    size_t count = 0;
    for (int base = -20; base <= 40; base++) {
        double power = base;
        for (int exponent = 1; exponent < 54 && fabs(power) < 0x1p53 && count < BATCH; exponent++, count++) {
            a[count] = base, b[count] = exponent, wanted[count] = power;
            power *= base;
        }
    }
    evaluate("r = a ^ b", a, b, results, count);
    assert_memory_equal(results, wanted, count * sizeof(double));
}

TEST(lerp_meets_both_ends) {
    const double from[] = {0.1, 1e20, -3}, to[] = {0.7, 1, 5};
    double results[3];
    evaluate("r = lerp(a, b, 0)", from, to, results, 3);
    assert_memory_equal(results, from, sizeof results);
    evaluate("r = lerp(a, b, 1)", from, to, results, 3);
    assert_memory_equal(results, to, sizeof results);
    evaluate("r = lerp(2, 6, 0.25) + lerp(1, 3, b)", from, to, results, 3);
    assert_true(results[1] == 6 && results[2] == 14);
}

RUN_TESTS(cmocka_unit_test(random_arguments_are_within_2_ulp), cmocka_unit_test(special_values_are_as_in_c),
          cmocka_unit_test(whole_powers_are_exact), cmocka_unit_test(lerp_meets_both_ends))

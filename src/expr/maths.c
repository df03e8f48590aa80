/* lane_maths.h at one lane, and the rare arguments that it leaves: zeros, infinities and huge angles. Those follow the
 * rules of C's own functions. */
#include "../base/platform.h"

#include "one_lane.h"
#include "ops.h"

#include "lane_maths.h"

/* Taylor's series, less the first terms: 1/3! on for sin, 1/4! on for cos, 1/2! on for exp, 1/3 on for atan and log. */
const double sfi_sine_terms[] = {-1.0 / 6,        1.0 / 120,         -1.0 / 5040,           1.0 / 362880,
                                 -1.0 / 39916800, 1.0 / 6227020800., -1.0 / 1307674368000., 1.0 / 355687428096000.};
const double sfi_cosine_terms[] = {
    1.0 / 24,        -1.0 / 720,          1.0 / 40320,           -1.0 / 3628800,
    1.0 / 479001600, -1.0 / 87178291200., 1.0 / 20922789888000., -1.0 / 6402373705728000.};
const double sfi_exp_terms[] = {1.0 / 2,       1.0 / 6,        1.0 / 24,        1.0 / 120,
                                1.0 / 720,     1.0 / 5040,     1.0 / 40320,     1.0 / 362880,
                                1.0 / 3628800, 1.0 / 39916800, 1.0 / 479001600, 1.0 / 6227020800.};
const double sfi_odd_reciprocals[] = {1.0 / 3,  1.0 / 5,  1.0 / 7,  1.0 / 9,  1.0 / 11, 1.0 / 13, 1.0 / 15,
                                      1.0 / 17, 1.0 / 19, 1.0 / 21, 1.0 / 23, 1.0 / 25, 1.0 / 27, 1.0 / 29};

/* 32 bits of 2/pi, from the one worth 2^-(first + 1). Those before the point are 0. */
static uint32_t two_over_pi_from(int first) {
    static const uint32_t words[] = {0,          0,          0xA2F9836E, 0x4E441529, 0xFC2757D1, 0xF534DDC0, 0xDB629599,
                                     0x3C439041, 0xFE5163AB, 0xDEBBC561, 0xB7246E3A, 0x424DD2E0, 0x06492EEA, 0x09D1921C,
                                     0xFE1DEB1C, 0xB129A73E, 0xE88235F5, 0x2EBB4484, 0xE99C7026, 0xB45F7E41, 0x3991D639,
                                     0x835339F4, 0x9C845F8B, 0xBDF9283B, 0x1FF897FF, 0xDE05980F, 0xEF2F118B, 0x5A0A6D1F,
                                     0x6D367ECF, 0x27CB09B7, 0x4F463F66, 0x9E5FEA2D, 0x7527BAC7, 0xEBE5F17B, 0x3D0739F7,
                                     0x8A5292EA, 0x6BFB5FB1, 0x1F8D5D08, 0x56033046, 0xFC7B6BAB};
    int at = first + 64;
    return (uint32_t)(((uint64_t)words[at / 32] << 32 | words[at / 32 + 1]) >> (32 - at % 32));
}

/* For a finite angle from 2^20 up, by Payne and Hanek's method: multiply by just those 192 bits of 2/pi that decide the
 * quarter and the rest. Earlier bits would only add whole turns. */
static Angle split_huge_angle(double radians) {
    enum { WORDS = 6 };
    int exponent;
    uint64_t digits = (uint64_t)(frexp(radians, &exponent) * 0x1p53);
    uint32_t turn[WORDS] = {0}; /* the fraction of a whole turn, highest word first */
    for (int half = 0; half < 2; half++) {
        uint64_t carry = 0, factor = (uint32_t)(digits >> 32 * half);
        for (int i = WORDS - 1; i >= half; i--) {
            carry += factor * two_over_pi_from(exponent - 55 + 32 * i) + turn[i - half];
            turn[i - half] = (uint32_t)carry;
            carry >>= 32;
        }
    }
    uint32_t quarters = (uint32_t)(((uint64_t)turn[0] + (1U << 29)) >> 30);
    Pair rest = {turn[0] * 0x1p-30 - quarters, 0};
    double worth = 0x1p-62;
    for (int i = 1; i < WORDS; i++) {
        Pair sum = exact_sum(rest.high, times(turn[i], worth));
        rest = (Pair){sum.high, rest.low + sum.low};
        worth *= 0x1p-32;
    }
    return (Angle){quarters, pair_product(exact_sum(rest.high, rest.low), (Pair){HALF_PI, HALF_PI_LOW})};
}

static Angle split_any_angle(double radians) {
    if (fabs(radians) < 0x1p20 || !isfinite(radians)) return split_angle(radians);
    Angle angle = split_huge_angle(fabs(radians));
    return radians > 0 ? angle : (Angle){-angle.quarters, {-angle.rest.high, -angle.rest.low}};
}

double sfi_sin(double a) { return keeping_zero(a, sine_of(split_any_angle(a), 0)); }
double sfi_cos(double a) { return sine_of(split_any_angle(a), 1); }
double sfi_tan(double a) { return keeping_zero(a, tangent_of(split_any_angle(a))); }

/* A point that lane_atan does not cover is moved along its ray. */
double sfi_atan(double y, double x) {
    double large = LANE_MAX(fabs(x), fabs(y)), scale = large < 0x1p-800 ? 0x1p300 : large > 0x1p900 ? 0x1p-100 : 1;
    if (isnan(x) || isnan(y)) return NAN;
    if (large == 0) x = copysign(1, x);
    if (isinf(large)) {
        x = copysign(isinf(x) ? 1 : 0, x);
        y = copysign(isinf(y) ? 1 : 0, y);
    }
    return lane_atan(times(y, scale), times(x, scale));
}

double sfi_exp(double a) { return lane_exp(a); }
double sfi_log(double a) { return a == 0 ? -INFINITY : a == INFINITY ? a : lane_log(a); }

double sfi_power(double base, double exponent) {
    if (exponent == 0 || base == 1) return 1;
    if (base != 0 && !isinf(base)) return lane_power(base, exponent);
    if (isnan(exponent)) return NAN;
    double size = (base == 0) == (exponent < 0) ? INFINITY : 0;
    return fabs(fmod(exponent, 2)) == 1 ? copysign(size, base) : size;
}

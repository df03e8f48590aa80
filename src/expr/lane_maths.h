/* sin, cos, tan, atan, exp, log and powers, written over the primitives of ops.h. Math libraries differ in their last
 * bits, and these use only operations that every processor rounds alike. Each is within 2 ulp.
 *
 * A function gives NaN for arguments that it does not cover, and maths.c then finishes the job for that one number.
 * There is no include guard, since each kind of lanes has its own copy. */

#define LANE_FUNCTION static TARGET ALWAYS_INLINE

/* A number with twice the precision: high + low. */
typedef struct Pair {
    Lanes high, low;
} Pair;

LANE_FUNCTION Lanes times(Lanes a, double factor) { return LANE_PRODUCT(a, lane_all(factor)); }
LANE_FUNCTION Lanes plus(Lanes a, double amount) { return lane_add(a, lane_all(amount)); }
LANE_FUNCTION Lanes or_nan(Truths covered, Lanes result) { return lane_pick(covered, result, lane_all(NAN)); }

/* The nearest whole number, for sizes below 2^51: the sum has no bits left for a fraction. */
LANE_FUNCTION Lanes nearest(Lanes a) { return plus(lane_rounded(plus(a, 0x1.8p52)), -0x1.8p52); }

LANE_FUNCTION Truths is_odd(Lanes whole) {
    Lanes half = times(whole, 0.5);
    return lane_less(lane_floor(half), half);
}

/* The sum and its rounding error. `a` must be the larger, or a multiple of the last bit of `b`. */
LANE_FUNCTION Pair exact_sum(Lanes a, Lanes b) {
    Lanes sum = lane_add(a, b);
    return (Pair){sum, lane_add(lane_sub(a, sum), b)};
}

/* Two parts of 26 bits, whose products need no rounding. */
LANE_FUNCTION Pair halves(Lanes a) {
    Lanes spread = times(a, 0x1p27 + 1), high = lane_sub(spread, lane_sub(spread, a));
    return (Pair){high, lane_sub(a, high)};
}

/* The product and its rounding error, by Dekker's method. */
LANE_FUNCTION Pair exact_product(Lanes a, Lanes b) {
    Pair x = halves(a), y = halves(b);
    Lanes product = LANE_PRODUCT(a, b), error = lane_sub(LANE_PRODUCT(x.high, y.high), product);
    error = lane_add(lane_add(error, LANE_PRODUCT(x.high, y.low)), LANE_PRODUCT(x.low, y.high));
    return (Pair){product, lane_add(error, LANE_PRODUCT(x.low, y.low))};
}

LANE_FUNCTION Pair pair_product(Pair a, Pair b) {
    Pair product = exact_product(a.high, b.high);
    Lanes crossed = lane_add(LANE_PRODUCT(a.high, b.low), LANE_PRODUCT(a.low, b.high));
    return (Pair){product.high, lane_add(product.low, crossed)};
}

/* terms[0] + terms[1] x + ..., for an even count. Odd and even powers are summed apart, which halves the wait. */
LANE_FUNCTION Lanes series(Lanes x, const double *terms, int count) {
    Lanes square = LANE_PRODUCT(x, x), even = lane_all(terms[count - 2]), odd = lane_all(terms[count - 1]);
    for (int i = count - 4; i >= 0; i -= 2) {
        even = plus(LANE_PRODUCT(even, square), terms[i]);
        odd = plus(LANE_PRODUCT(odd, square), terms[i + 1]);
    }
    return lane_add(even, LANE_PRODUCT(odd, x));
}

/* ---- sin, cos and tan ---- */

/* A whole number of quarter turns, and a rest of at most about pi/4. */
typedef struct Angle {
    Lanes quarters;
    Pair rest;
} Angle;

/* Covers sizes below 2^20. pi/2 is taken off in parts of 33 bits, whose multiples are exact. */
LANE_FUNCTION Angle split_angle(Lanes radians) {
    Lanes quarters = nearest(times(radians, 0x1.45f306dc9c883p-1));
    Lanes rough = or_nan(lane_less(lane_abs(radians), lane_all(0x1p20)), radians);
    Pair first = exact_sum(lane_sub(rough, times(quarters, 0x1.921fb544p0)), times(quarters, -0x1.0b4611a6p-34));
    Pair second = exact_sum(first.high, times(quarters, -0x1.3198a2ep-69));
    Lanes low = lane_sub(lane_add(first.low, second.low), times(quarters, 0x1.b839a252049c1p-104));
    return (Angle){quarters, {second.high, low}};
}

/* Taylor's series for the sine and the cosine of an angle's rest. */
LANE_FUNCTION Pair sine_of_rest(Pair x) {
    Lanes square = LANE_PRODUCT(x.high, x.high);
    Lanes tail = LANE_PRODUCT(LANE_PRODUCT(square, x.high), series(square, sfi_sine_terms, SINE_TERMS));
    return exact_sum(x.high, lane_add(tail, LANE_PRODUCT(x.low, plus(times(square, -0.5), 1))));
}

LANE_FUNCTION Pair cosine_of_rest(Pair x) {
    Lanes square = LANE_PRODUCT(x.high, x.high);
    Lanes tail = LANE_PRODUCT(LANE_PRODUCT(square, square), series(square, sfi_cosine_terms, SINE_TERMS));
    Pair head = exact_sum(lane_all(1), times(square, -0.5));
    return exact_sum(head.high, lane_add(head.low, lane_sub(tail, LANE_PRODUCT(x.high, x.low))));
}

/* The sine of the angle after `more` quarter turns: with one, that is its cosine. */
LANE_FUNCTION Lanes sine_of(Angle angle, double more) {
    Lanes quarters = plus(angle.quarters, more);
    Lanes size = lane_pick(is_odd(quarters), cosine_of_rest(angle.rest).high, sine_of_rest(angle.rest).high);
    return lane_pick(is_odd(lane_floor(times(quarters, 0.5))), lane_negate(size), size);
}

LANE_FUNCTION Lanes tangent_of(Angle angle) {
    Pair sine = sine_of_rest(angle.rest), cosine = cosine_of_rest(angle.rest);
    Truths odd = is_odd(angle.quarters);
    Pair above = {lane_pick(odd, lane_negate(cosine.high), sine.high),
                  lane_pick(odd, lane_negate(cosine.low), sine.low)};
    Pair below = {lane_pick(odd, sine.high, cosine.high), lane_pick(odd, sine.low, cosine.low)};
    Lanes ratio = lane_div(above.high, below.high);
    return lane_add(ratio, lane_div(lane_sub(above.low, LANE_PRODUCT(ratio, below.low)), below.high));
}

/* The sums above lose the sign of -0. */
LANE_FUNCTION Lanes keeping_zero(Lanes a, Lanes result) { return lane_pick(lane_equal(a, lane_all(0)), a, result); }

LANE_FUNCTION Lanes lane_sin(Lanes a) { return keeping_zero(a, sine_of(split_angle(a), 0)); }
LANE_FUNCTION Lanes lane_cos(Lanes a) { return sine_of(split_angle(a), 1); }
LANE_FUNCTION Lanes lane_tan(Lanes a) { return keeping_zero(a, tangent_of(split_angle(a))); }

/* ---- atan ---- */

/* The angle of the point (x, y). Covers points whose larger coordinate has a size from 2^-900 to 2^1000. */
LANE_FUNCTION Lanes lane_atan(Lanes y, Lanes x) {
    Truths steep = lane_less(lane_abs(x), lane_abs(y)), left = lane_less(x, lane_all(0));
    Lanes small = lane_abs(lane_pick(steep, x, y)), large = lane_abs(lane_pick(steep, y, x));
    large = or_nan(lane_less(lane_all(0x1p-900), large), or_nan(lane_less(large, lane_all(0x1p1000)), large));

    /* Turning back by the angle of the nearest of the slopes 0, 1/2 and 1 leaves a slope of at most 0.28. */
    Truths flat = lane_less(small, times(large, 0.28)), middling = lane_less(small, times(large, 0.75));
#define BY_SLOPE(half, one) lane_pick(flat, lane_all(0), lane_pick(middling, lane_all(half), lane_all(one)))
    Lanes slope = BY_SLOPE(0.5, 1);
    Pair turned = {BY_SLOPE(0x1.dac670561bb4fp-2, HALF_PI / 2), BY_SLOPE(0x1.a2b7f222f65e2p-56, HALF_PI_LOW / 2)};
#undef BY_SLOPE
    Lanes rest = lane_div(lane_sub(small, LANE_PRODUCT(slope, large)), lane_add(large, LANE_PRODUCT(slope, small)));
    Lanes square = lane_negate(LANE_PRODUCT(rest, rest));
    Lanes tail = LANE_PRODUCT(LANE_PRODUCT(square, rest), series(square, sfi_odd_reciprocals, ODD_RECIPROCALS));
    rest = lane_add(rest, lane_add(tail, turned.low));

    /* That angle is measured from the nearest axis, one way or the other. */
    Lanes axis = lane_pick(steep, lane_all(1), lane_pick(left, lane_all(2), lane_all(0)));
    Lanes way = lane_pick(left, lane_all(-1), lane_all(1));
    way = lane_pick(steep, lane_negate(way), way);
    Pair head = exact_sum(times(axis, HALF_PI), LANE_PRODUCT(way, turned.high));
    Lanes low = lane_add(lane_add(head.low, times(axis, HALF_PI_LOW)), LANE_PRODUCT(way, rest));
    return lane_with_sign(lane_add(head.high, low), y);
}

/* ---- exp, log and powers ---- */

/* For a whole number from -1022 to 1023. Adding 2^52 leaves the biased exponent in the lowest bits. */
LANE_FUNCTION Lanes power_of_two(Lanes exponent) { return lane_low_bits_to_exponent(plus(exponent, 0x1p52 + 1023)); }

LANE_FUNCTION Lanes clamped(Lanes a, double size) { return LANE_MIN(LANE_MAX(a, lane_all(-size)), lane_all(size)); }

/* e^x is 2^n e^rest, for a small rest. Past 750 either way, the result is infinite or 0. */
LANE_FUNCTION Lanes exp_of_pair(Pair x) {
    Lanes high = clamped(x.high, 750), low = lane_pick(lane_equal(high, x.high), x.low, lane_all(0));
    Lanes n = nearest(times(high, 0x1.71547652b82fep0));
    Pair rest = exact_sum(lane_sub(high, times(n, LOG_2)), lane_sub(low, times(n, LOG_2_LOW)));
    Lanes tail = LANE_PRODUCT(LANE_PRODUCT(rest.high, rest.high), series(rest.high, sfi_exp_terms, EXP_TERMS));
    Pair head = exact_sum(lane_all(1), rest.high);
    Lanes size = lane_add(head.high, lane_add(lane_add(head.low, LANE_PRODUCT(rest.low, head.high)), tail));
    /* In two steps, since 2^n itself may be out of range. */
    Lanes half = nearest(times(n, 0.5));
    return LANE_PRODUCT(LANE_PRODUCT(size, power_of_two(half)), power_of_two(lane_sub(n, half)));
}

/* x is 2^n m, for an m near 1, and log m is 2 (s + s^3/3 + s^5/5 ...) with s = (m - 1) / (m + 1). A power multiplies
 * the error by up to 750, so the first two terms are kept as pairs. Covers positive, finite numbers. */
LANE_FUNCTION Pair log_as_pair(Lanes x) {
    x = or_nan(lane_less(lane_all(0), x), or_nan(lane_less(x, lane_all(INFINITY)), x));
    Lanes shift = lane_pick(lane_less(x, lane_all(1)), lane_all(64), lane_all(-64)); /* away from the range's ends */
    x = LANE_PRODUCT(x, power_of_two(shift));
    Lanes n = plus(lane_exponent_to_low_bits(times(x, 0x1.6a09e667f3bcdp0)), -(0x1p52 + 1023));
    Lanes m = LANE_PRODUCT(x, power_of_two(lane_negate(n))), above = plus(m, -1);
    n = lane_sub(n, shift);

    Pair below = exact_sum(lane_all(2), above), s = {lane_div(above, below.high), lane_all(0)};
    Pair back = exact_product(s.high, below.high);
    s.low = lane_sub(lane_sub(lane_sub(above, back.high), back.low), LANE_PRODUCT(s.high, below.low));
    s.low = lane_div(s.low, below.high);

    Pair square = pair_product(s, s);
    Lanes tail = LANE_PRODUCT(square.high, series(square.high, sfi_odd_reciprocals + 1, ODD_RECIPROCALS - 2));
    Pair factor = exact_sum(lane_all(1.0 / 3), tail);
    factor.low = plus(factor.low, 0x1.5555555555555p-56); /* what 1.0 / 3 lacks */
    Pair later = pair_product(pair_product(square, s), factor);

    Pair first = exact_sum(times(n, LOG_2), times(s.high, 2)), second = exact_sum(first.high, times(later.high, 2));
    Lanes low = lane_add(times(lane_add(s.low, later.low), 2), times(n, LOG_2_LOW));
    return exact_sum(second.high, lane_add(lane_add(first.low, second.low), low));
}

LANE_FUNCTION Lanes lane_exp(Lanes a) { return exp_of_pair((Pair){a, lane_all(0)}); }
LANE_FUNCTION Lanes lane_log(Lanes a) { return log_as_pair(a).high; }

/* Covers finite bases but for 0. Past 2^70 an exponent makes no more difference. A square is the plain product, as
 * the compiler makes it when it sees the 2. */
LANE_FUNCTION Lanes lane_power(Lanes base, Lanes exponent) {
    exponent = clamped(exponent, 0x1p70);
    Lanes size = exp_of_pair(pair_product(log_as_pair(lane_abs(base)), (Pair){exponent, lane_all(0)}));
    Lanes if_negative = or_nan(lane_equal(lane_floor(exponent), exponent), size);
    if_negative = lane_pick(is_odd(exponent), lane_negate(if_negative), if_negative);
    return lane_pick(lane_equal(exponent, lane_all(2)), LANE_PRODUCT(base, base),
                     lane_pick(lane_less(base, lane_all(0)), if_negative, size));
}

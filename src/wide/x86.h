/* What the x86 kernels share. Each defines Lanes, TARGET, and the macros that make the name of an intrinsic: X86 for
 * numbers, X86_WHOLE for 64-bit integers, and X86_BITS for a whole register. */
#define lane_load(at) X86(load)(at)
#define lane_store(at, a) X86(store)(at, a)
#define lane_all(x) X86(set1)(x)
#define lane_add(a, b) X86(add)(a, b)
#define lane_sub(a, b) X86(sub)(a, b)
#define lane_mul(a, b) X86(mul)(a, b)
#define lane_div(a, b) X86(div)(a, b)
#define lane_sqrt(a) X86(sqrt)(a)

#define BITS_OF(a) X86_BITS(castpd)(a)
#define BITWISE(name, a, b) FROM_BITS(X86_BITS(name)(BITS_OF(a), BITS_OF(b)))
#define lane_negate(a) BITWISE(xor, a, lane_all(-0.0))
#define lane_abs(a) BITWISE(andnot, lane_all(-0.0), a)
#define lane_with_sign(size, sign) BITWISE(or, lane_abs(size), BITWISE(and, sign, lane_all(-0.0)))
#define lane_low_bits_to_exponent(a) FROM_BITS(X86_WHOLE(slli)(BITS_OF(a), 52))
#define lane_exponent_to_low_bits(a) BITWISE(or, FROM_BITS(X86_WHOLE(srli)(BITS_OF(a), 52)), lane_all(0x1p52))

/* See one_lane.h. */
static TARGET ALWAYS_INLINE Lanes lane_rounded(Lanes product) {
#if defined(__GNUC__) || defined(__clang__)
    __asm__("" : "+x"(product));
#endif
    return product;
}

/* What the three x86 kernels share. Each defines Lanes, TARGET and X86, which makes the name of an intrinsic. */
#define lane_load(at) X86(load)(at)
#define lane_store(at, a) X86(store)(at, a)
#define lane_all(x) X86(set1)(x)
#define lane_add(a, b) X86(add)(a, b)
#define lane_sub(a, b) X86(sub)(a, b)
#define lane_mul(a, b) X86(mul)(a, b)
#define lane_div(a, b) X86(div)(a, b)
#define lane_sqrt(a) X86(sqrt)(a)

/* See one_lane.h. */
static TARGET ALWAYS_INLINE Lanes lane_rounded(Lanes product) {
#if defined(__GNUC__)
    __asm__("" : "+x"(product));
#endif
    return product;
}

/* The loops over columns, written once. Each instruction set's file defines these and then includes it:
 *   Lanes, LANES       a vector of numbers, and how many it has
 *   Truths             what comparing two of them gives
 *   TARGET             what a function needs in order to use them
 *   the primitives of ops.h, lane_load and lane_store, and lane_bits and lane_from_bits between truths and bits */
#include "wide.h"

/* Four vectors to a turn of each loop. */
enum { CHUNK = 4 * LANES };

/* For a set that has no quicker way. */
#ifndef lane_pair_bits
#define lane_pair_bits(first, second) ((uint64_t)lane_bits(first) | (uint64_t)lane_bits(second) << LANES)
#endif

/* An operand is a column or, if it is uniform, one vector. Each loop is compiled for each mix of the two. */
#define OPEN_NAMED(x, field, uniform)                                                                                  \
    const bool x##_is_uniform = uniform;                                                                               \
    const double *x##_column = x##_is_uniform ? NULL : sfi_column(columns, in->field);                                 \
    const Lanes x##_lanes = lane_all(x##_is_uniform ? sfi_uniform(columns, in, in->field) : 0);
#define OPEN_ROWS                                                                                                      \
    const Cell *ahead = *columns->ahead;                                                                               \
    columns->ahead += ahead != NULL;                                                                                   \
    const size_t rows = columns->rows
#define OPEN_OPERANDS                                                                                                  \
    OPEN_NAMED(a, a, uniforms &UNIFORM_A)                                                                              \
    OPEN_NAMED(b, b, uniforms &UNIFORM_B) OPEN_NAMED(c, c, uniforms &UNIFORM_C) OPEN_ROWS
#define FETCH_AHEAD                                                                                                    \
    for (size_t line = 0; ahead && line < CHUNK; line += LINE_CELLS) PREFETCH(ahead + row + line);
#define OPERAND(x) x = x##_is_uniform ? x##_lanes : lane_load(x##_column + at)
#define WITH_OPERANDS(i, statement)                                                                                    \
    {                                                                                                                  \
        const size_t at = row + (size_t)(i)*LANES;                                                                     \
        const Lanes OPERAND(a), OPERAND(b), OPERAND(c);                                                                \
        (void)b, (void)c;                                                                                              \
        statement;                                                                                                     \
    }
#define STORE(i, formula) WITH_OPERANDS(i, lane_store(to + at, formula))
#define STORE_CHUNK(formula) STORE(0, formula) STORE(1, formula) STORE(2, formula) STORE(3, formula)

#define STORE_LOOP(formula)                                                                                            \
    OPEN_OPERANDS;                                                                                                     \
    double *to = sfi_column(columns, in->to);                                                                          \
    (void)mask;                                                                                                        \
    for (size_t row = 0; row < rows; row += CHUNK) {                                                                   \
        FETCH_AHEAD STORE_CHUNK(formula)                                                                               \
    }

#define NARROW_LOOP(formula)                                                                                           \
    OPEN_OPERANDS;                                                                                                     \
    for (size_t row = 0, word = 0; row < rows; word++) {                                                               \
        uint64_t bits = 0;                                                                                             \
        for (size_t shift = 0; shift < 64; shift += CHUNK, row += CHUNK) {                                             \
            FETCH_AHEAD Truths first, second, third, fourth;                                                           \
            WITH_OPERANDS(0, first = formula)                                                                          \
            WITH_OPERANDS(1, second = formula)                                                                         \
            WITH_OPERANDS(2, third = formula)                                                                          \
            WITH_OPERANDS(3, fourth = formula)                                                                         \
            bits |= (lane_pair_bits(first, second) | lane_pair_bits(third, fourth) << 2 * LANES) << shift;             \
        }                                                                                                              \
        mask->words[word] &= bits;                                                                                     \
    }

/* Only the two sums of a product have a third operand, so for the others the compiler drops half of these. */
#define DEFINE_MIX(name, mix)                                                                                          \
    static TARGET inline void name##_##mix(const Instruction *in, Columns *columns, Mask *mask) {                      \
        name(in, columns, mask, mix);                                                                                  \
    }
#define DEFINE_LOOPS(name, loop, formula)                                                                              \
    static TARGET ALWAYS_INLINE void name(const Instruction *in, Columns *columns, Mask *mask, int uniforms){          \
        loop(formula)} DEFINE_MIX(name, 0) DEFINE_MIX(name, 1) DEFINE_MIX(name, 2) DEFINE_MIX(name, 3)                 \
        DEFINE_MIX(name, 4) DEFINE_MIX(name, 5) DEFINE_MIX(name, 6) DEFINE_MIX(name, 7)
#define MIXES(name, has_c)                                                                                             \
    {                                                                                                                  \
        (has_c) ? name##_0 : name##_4, (has_c) ? name##_1 : name##_5, (has_c) ? name##_2 : name##_6,                   \
            (has_c) ? name##_3 : name##_7, name##_4, name##_5, name##_6, name##_7                                      \
    }

#define DEFINE_STORE(name, formula) DEFINE_LOOPS(store_##name, STORE_LOOP, formula)
#define DEFINE_NARROW(name, formula) DEFINE_LOOPS(narrow_##name, NARROW_LOOP, formula)
#define DEFINE_TEST(name, formula)                                                                                     \
    DEFINE_STORE(name, lane_pick(formula, lane_all(1), lane_all(0))) DEFINE_NARROW(name, formula)

ARITHMETIC_OPS(DEFINE_STORE)
TEST_OPS(DEFINE_TEST)
DEFINE_STORE(PUT, lane_pick(lane_from_bits(mask->words[row / 64] >> at % 64), a, lane_load(to + at)))

/* Two products and their sum in one loop, as in a distance or a blend. `in` is the first product. */
#define PRODUCTS_CELL(i, formula)                                                                                      \
    {                                                                                                                  \
        const size_t at = row + (size_t)(i)*LANES;                                                                     \
        const Lanes OPERAND(a), OPERAND(b), OPERAND(d), OPERAND(e), c = LANE_PRODUCT(d, e);                            \
        lane_store(to + at, formula);                                                                                  \
    }
#define PRODUCTS_LOOP(formula)                                                                                         \
    OPEN_NAMED(d, a, false) OPEN_NAMED(e, b, uniforms & 1) in++;                                                       \
    OPEN_NAMED(a, a, false) OPEN_NAMED(b, b, uniforms & 2) OPEN_ROWS;                                                  \
    double *to = sfi_column(columns, in->to);                                                                          \
    (void)mask;                                                                                                        \
    for (size_t row = 0; row < rows; row += CHUNK) {                                                                   \
        FETCH_AHEAD PRODUCTS_CELL(0, formula) PRODUCTS_CELL(1, formula) PRODUCTS_CELL(2, formula)                      \
            PRODUCTS_CELL(3, formula)                                                                                  \
    }
#define DEFINE_PRODUCTS(name, formula) DEFINE_LOOPS(products_##name, PRODUCTS_LOOP, formula)
PRODUCT_SUM_OPS(DEFINE_PRODUCTS)

#define LIST_PRODUCTS(name, formula)                                                                                   \
    {products_##name##_0, products_##name##_1, products_##name##_2, products_##name##_3},
#define LIST_STORE(name, formula)                                                                                      \
    [OP_##name] = MIXES(store_##name, OP_##name == OP_ADD_PRODUCT || OP_##name == OP_SUB_PRODUCT),
#define LIST_NARROW(name, formula) [OP_##name - OP_LESS] = MIXES(narrow_##name, false),

static const Loops loops = {.store = {ARITHMETIC_OPS(LIST_STORE) TEST_OPS(LIST_STORE) LIST_STORE(PUT, 0)},
                            .narrow = {TEST_OPS(LIST_NARROW)},
                            .products = {PRODUCT_SUM_OPS(LIST_PRODUCTS)}};

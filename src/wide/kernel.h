/* The loops over columns, written once. Each instruction set's file defines these and then includes it:
 *   Lanes, LANES       a vector of numbers, and how many it has
 *   Truths             what comparing two of them gives
 *   TARGET             what a function needs in order to use them
 *   the primitives of ops.h, lane_load and lane_store, and lane_bits and lane_from_bits between truths and bits */
#include "wide.h"

#include "../expr/lane_maths.h"

/* The rows in one turn of a loop. */
enum { CHUNK = 4 * LANES };

/* For a set that has no quicker way. */
#ifndef lane_pair_bits
#define lane_pair_bits(first, second) ((uint64_t)lane_bits(first) | (uint64_t)lane_bits(second) << LANES)
#endif

/* Where a loop reads an operand. A loop that is compiled for one mix of columns and uniform operands keeps the uniform
 * ones in registers. Other loops read them from a chunk of copies, with a step of 0. */
typedef struct Stream {
    const double *at; /* NULL if it is in `uniform` */
    size_t step;
    Lanes uniform;
} Stream;

typedef union Chunk {
    Lanes lanes[CHUNK / LANES];
    double numbers[CHUNK];
} Chunk;

LANE_FUNCTION Stream open_stream(const Instruction *in, const Columns *columns, uint32_t cell, int flag, int mix,
                                 Chunk *copies) {
    if (!((mix == ANY_MIX ? in->flags : mix) & flag)) return (Stream){sfi_column(columns, cell), CHUNK, lane_all(0)};
    Lanes uniform = lane_all(sfi_uniform(columns, in, cell));
    if (mix == ANY_MIX) copies->lanes[0] = copies->lanes[1] = copies->lanes[2] = copies->lanes[3] = uniform;
    return (Stream){mix == ANY_MIX ? copies->numbers : NULL, 0, uniform};
}

/* The compiler drops the operands that a formula does not name. */
#define OPEN_OPERANDS                                                                                                  \
    Chunk copies_a, copies_b, copies_c;                                                                                \
    Stream a = open_stream(in, columns, in->a, UNIFORM_A, mix, &copies_a);                                             \
    Stream b = open_stream(in, columns, in->b, UNIFORM_B, mix, &copies_b);                                             \
    Stream c = open_stream(in, columns, in->c, UNIFORM_C, mix, &copies_c);                                             \
    BEGIN_LOOP
#define BEGIN_LOOP                                                                                                     \
    const Cell *ahead = *columns->ahead;                                                                               \
    columns->ahead += ahead != NULL;                                                                                   \
    const size_t rows = columns->rows
#define READ(stream, flag, i)                                                                                          \
    (mix & (flag) ? (stream).uniform : lane_load((stream).at + chunk * (stream).step + (size_t)(i)*LANES))
#define APPLY(i) formula(READ(a, UNIFORM_A, i), READ(b, UNIFORM_B, i), READ(c, UNIFORM_C, i))
#define FETCH_AHEAD                                                                                                    \
    for (size_t line = 0; ahead && line < CHUNK; line += LINE_CELLS) PREFETCH(ahead + chunk * CHUNK + line)
#define STORE_CHUNK(value)                                                                                             \
    lane_store(to, value(0));                                                                                          \
    lane_store(to + LANES, value(1));                                                                                  \
    lane_store(to + (size_t)2 * LANES, value(2));                                                                      \
    lane_store(to + (size_t)3 * LANES, value(3))

LANE_FUNCTION void store_loop(const Instruction *in, Columns *columns, Lanes (*formula)(Lanes, Lanes, Lanes), int mix) {
    OPEN_OPERANDS;
    double *to = sfi_column(columns, in->to);
    for (size_t chunk = 0; chunk * CHUNK < rows; chunk++, to += CHUNK) {
        FETCH_AHEAD;
        STORE_CHUNK(APPLY);
    }
}

LANE_FUNCTION void narrow_loop(const Instruction *in, Columns *columns, Mask *mask,
                               Truths (*formula)(Lanes, Lanes, Lanes), int mix) {
    OPEN_OPERANDS;
    for (size_t chunk = 0, word = 0; chunk * CHUNK < rows; word++) {
        uint64_t bits = 0;
        for (size_t shift = 0; shift < 64; shift += CHUNK, chunk++) {
            FETCH_AHEAD;
            bits |= (lane_pair_bits(APPLY(0), APPLY(1)) | lane_pair_bits(APPLY(2), APPLY(3)) << 2 * LANES) << shift;
        }
        mask->words[word] &= bits;
    }
}

LANE_FUNCTION uint64_t advance_pair(double *times, Lanes dt, Lanes limit) {
    Lanes first = lane_add(lane_load(times), dt), second = lane_add(lane_load(times + LANES), dt);
    lane_store(times, first);
    lane_store(times + LANES, second);
    return lane_pair_bits(lane_at_most(limit, first), lane_at_most(limit, second));
}

/* A chart of many states has few rows in each, and a whole chunk would bring in memory for nothing. */
static TARGET void advance_times(Columns *columns, double *times, double dt, double limit, Mask *reached) {
    const Lanes dts = lane_all(dt), limits = lane_all(limit);
    BEGIN_LOOP;
    if (rows < 64) {
        uint64_t bits = 0;
        for (size_t row = 0; row < rows; row += (size_t)2 * LANES)
            bits |= advance_pair(times + row, dts, limits) << row;
        reached->words[0] = bits;
        return;
    }
    if (limit == HUGE_VAL) {
        for (size_t chunk = 0; chunk * CHUNK < rows; chunk++, times += CHUNK) {
            FETCH_AHEAD;
            for (size_t i = 0; i < CHUNK; i += LANES) lane_store(times + i, lane_add(lane_load(times + i), dts));
        }
        *reached = (Mask){{0}};
        return;
    }
    for (size_t chunk = 0, word = 0; chunk * CHUNK < rows; word++) {
        uint64_t bits = 0;
        for (size_t shift = 0; shift < 64; shift += CHUNK, chunk++, times += CHUNK) {
            FETCH_AHEAD;
            uint64_t low = advance_pair(times, dts, limits);
            bits |= (low | advance_pair(times + (size_t)2 * LANES, dts, limits) << 2 * LANES) << shift;
        }
        reached->words[word] = bits;
    }
}

static TARGET void store_PUT(const Instruction *in, Columns *columns, Mask *mask) {
    Chunk copies;
    Stream a = open_stream(in, columns, in->a, UNIFORM_A, ANY_MIX, &copies);
    double *to = sfi_column(columns, in->to);
    for (size_t row = 0, rows = columns->rows; row < rows; row += LANES, a.at += a.step * LANES / CHUNK)
        lane_store(to + row,
                   lane_pick(lane_from_bits(mask->words[row / 64] >> row % 64), lane_load(a.at), lane_load(to + row)));
}

/* A function of lane_maths.h gives NaN where it leaves the work to maths.c. */
static NO_INLINE void finish_lanes(const Instruction *in, const double *a, const double *b, double *results) {
    for (size_t i = 0; i < LANES; i++)
        if (isnan(results[i])) results[i] = sfi_operate((Op)in->op, a[i], b[i], 0);
}

LANE_FUNCTION void maths_loop(const Instruction *in, Columns *columns, Lanes (*formula)(Lanes, Lanes, Lanes)) {
    Chunk copies_a, copies_b, results;
    Stream a = open_stream(in, columns, in->a, UNIFORM_A, ANY_MIX, &copies_a);
    Stream b = open_stream(in, columns, in->b, UNIFORM_B, ANY_MIX, &copies_b);
    double *to = sfi_column(columns, in->to);
    for (size_t row = 0; row < columns->rows;
         row += LANES, a.at += a.step * LANES / CHUNK, b.at += b.step * LANES / CHUNK) {
        Lanes result = results.lanes[0] = formula(lane_load(a.at), lane_load(b.at), lane_all(0));
        if (UNLIKELY(lane_bits(lane_differs(result, result)))) finish_lanes(in, a.at, b.at, results.numbers);
        lane_store(to + row, results.lanes[0]);
    }
}

#define DEFINE_FORMULA(Type, name, formula)                                                                            \
    static TARGET inline Type name(Lanes a, Lanes b, Lanes c) {                                                        \
        (void)b, (void)c;                                                                                              \
        return formula;                                                                                                \
    }
#define DEFINE_LOOP(name, call)                                                                                        \
    static TARGET void name(const Instruction *in, Columns *columns, Mask *mask) {                                     \
        (void)mask;                                                                                                    \
        call;                                                                                                          \
    }
#define DEFINE_STORE(name, formula)                                                                                    \
    DEFINE_FORMULA(Lanes, value_##name, formula)                                                                       \
    DEFINE_LOOP(store_##name, store_loop(in, columns, value_##name, ANY_MIX))
#define DEFINE_TEST(name, formula)                                                                                     \
    DEFINE_STORE(name, lane_pick(formula, lane_all(1), lane_all(0)))                                                   \
    DEFINE_FORMULA(Truths, test_##name, formula)                                                                       \
    DEFINE_LOOP(narrow_##name, narrow_loop(in, columns, mask, test_##name, ANY_MIX))
#define DEFINE_MATHS(name, formula)                                                                                    \
    DEFINE_FORMULA(Lanes, value_##name, formula) DEFINE_LOOP(store_##name, maths_loop(in, columns, value_##name))

ARITHMETIC_OPS(DEFINE_STORE)
TEST_OPS(DEFINE_TEST)
MATHS_OPS(DEFINE_MATHS, lane_)

/* As sfi_has_reached and sfi_due_time in plan/timers.h. */
static TARGET inline Truths is_due(Lanes time, Lanes seconds, Lanes start) {
    return lane_at_most(lane_sub(lane_add(seconds, start), lane_all(TIME_TOLERANCE)), time);
}

static TARGET void keep_due_rows(const Instruction *in, Columns *columns, Mask *mask) {
    narrow_loop(in, columns, mask, is_due, ANY_MIX);
}

/* The commonest operators and mixes have loops of their own, which makes a frame about a quarter faster. */
enum {
    COLUMNS = UNIFORM_C,
    LEFT_UNIFORM = UNIFORM_A | UNIFORM_C,
    RIGHT_UNIFORM = UNIFORM_B | UNIFORM_C,
    ALL_COLUMNS = 0,
    FACTOR_UNIFORM = UNIFORM_B
};
#define SPECIAL_STORES(X)                                                                                              \
    X(ADD, COLUMNS)                                                                                                    \
    X(ADD, RIGHT_UNIFORM)                                                                                              \
    X(SUB, COLUMNS)                                                                                                    \
    X(SUB, LEFT_UNIFORM)                                                                                               \
    X(SUB, RIGHT_UNIFORM)                                                                                              \
    X(MUL, COLUMNS)                                                                                                    \
    X(MUL, RIGHT_UNIFORM)                                                                                              \
    X(ADD_PRODUCT, ALL_COLUMNS)                                                                                        \
    X(ADD_PRODUCT, FACTOR_UNIFORM)                                                                                     \
    X(SUB_PRODUCT, ALL_COLUMNS)                                                                                        \
    X(SUB_PRODUCT, FACTOR_UNIFORM)
#define SPECIAL_NARROWS(X)                                                                                             \
    X(LESS, LEFT_UNIFORM) X(LESS, RIGHT_UNIFORM) X(AT_MOST, LEFT_UNIFORM) X(AT_MOST, RIGHT_UNIFORM)

#define DEFINE_SPECIAL_STORE(name, mix) DEFINE_LOOP(store_##name##_##mix, store_loop(in, columns, value_##name, mix))
#define DEFINE_SPECIAL_NARROW(name, mix)                                                                               \
    DEFINE_LOOP(narrow_##name##_##mix, narrow_loop(in, columns, mask, test_##name, mix))
SPECIAL_STORES(DEFINE_SPECIAL_STORE)
SPECIAL_NARROWS(DEFINE_SPECIAL_NARROW)

#define LIST_STORE(name, formula) [OP_##name][ANY_MIX] = store_##name,
#define LIST_NARROW(name, formula) [OP_##name - OP_LESS][ANY_MIX] = narrow_##name,
#define LIST_SPECIAL_STORE(name, mix) [OP_##name][mix] = store_##name##_##mix,
#define LIST_SPECIAL_NARROW(name, mix) [OP_##name - OP_LESS][mix] = narrow_##name##_##mix,

static const Loops loops = {.store = {ARITHMETIC_OPS(LIST_STORE) TEST_OPS(LIST_STORE) MATHS_OPS(LIST_STORE, lane_)
                                          LIST_STORE(PUT, 0) SPECIAL_STORES(LIST_SPECIAL_STORE)},
                            .narrow = {TEST_OPS(LIST_NARROW) SPECIAL_NARROWS(LIST_SPECIAL_NARROW)},
                            .narrow_due = keep_due_rows,
                            .advance = advance_times};

/* The column evaluator, written once. Each instruction set's file defines these and then includes it:
 *   Lanes, LANES       a vector of numbers, and how many it has
 *   TARGET             what a function needs in order to use them
 *   the primitives of ops.h, lane_load and lane_store, and lane_bits and lane_from_bits between truths and bits */
#include "wide.h"

/* Four vectors to a turn of each loop. */
enum { CHUNK = 4 * LANES };
#define FOUR_TIMES(X, formula) X(0, formula) X(1, formula) X(2, formula) X(3, formula)

typedef union Spread {
    Lanes aligned;
    double numbers[CHUNK];
} Spread;

/* A uniform operand is one chunk that is read again and again, so that one loop serves every mix of operands. */
typedef struct Source {
    const double *at;
    size_t step;
} Source;

static ALWAYS_INLINE double *column_of(const Columns *columns, uint32_t cell) {
    return cell >= columns->first_temporary
               ? &columns->temporaries[(size_t)(cell - columns->first_temporary) * BLOCK_ROWS].number
               : &columns->own[(size_t)(cell - columns->first_own) * BLOCK_ROWS].number;
}

static ALWAYS_INLINE double uniform_of(const Columns *columns, const Instruction *in, uint32_t cell) {
    return cell == CONSTANT_CELL ? in->constant.number : columns->env->cells[cell].number;
}

static TARGET ALWAYS_INLINE Source source_of(const Columns *columns, const Instruction *in, uint32_t cell, int uniform,
                                             Spread *spread) {
    if (!(in->flags & uniform)) return (Source){column_of(columns, cell), CHUNK};
    Lanes lanes = lane_all(uniform_of(columns, in, cell));
#define SPREAD(i, unused) lane_store(spread->numbers + (size_t)(i)*LANES, lanes);
    FOUR_TIMES(SPREAD, 0)
    return (Source){spread->numbers, 0};
}

#define OPEN_SOURCES                                                                                                   \
    Spread spread_a, spread_b, spread_c;                                                                               \
    Source from_a = source_of(columns, in, in->a, UNIFORM_A, &spread_a),                                               \
           from_b = source_of(columns, in, in->b, UNIFORM_B, &spread_b),                                               \
           from_c = source_of(columns, in, in->c, UNIFORM_C, &spread_c);                                               \
    const size_t rows = columns->rows
#define FOR_EACH_CHUNK                                                                                                 \
    for (size_t row = 0; row < rows;                                                                                   \
         row += CHUNK, from_a.at += from_a.step, from_b.at += from_b.step, from_c.at += from_c.step)
#define WITH_OPERANDS(i, statement)                                                                                    \
    {                                                                                                                  \
        const size_t lane = (size_t)(i)*LANES;                                                                         \
        Lanes a = lane_load(from_a.at + lane), b = lane_load(from_b.at + lane), c = lane_load(from_c.at + lane);       \
        (void)b, (void)c;                                                                                              \
        statement;                                                                                                     \
    }
#define STORE(i, formula) WITH_OPERANDS(i, lane_store(to + row + lane, formula))
#define GATHER_BITS(i, formula) WITH_OPERANDS(i, bits |= (uint64_t)lane_bits(formula) << lane)

#define ARITHMETIC_LOOP(name, formula)                                                                                 \
    static TARGET void store_##name(const Instruction *in, const Columns *columns) {                                   \
        OPEN_SOURCES;                                                                                                  \
        double *to = column_of(columns, in->to);                                                                       \
        FOR_EACH_CHUNK { FOUR_TIMES(STORE, formula) }                                                                  \
    }
#define BITS_LOOP(name, formula)                                                                                       \
    static TARGET void test_##name(const Instruction *in, const Columns *columns, Mask *truths) {                      \
        OPEN_SOURCES;                                                                                                  \
        uint64_t word = 0;                                                                                             \
        FOR_EACH_CHUNK {                                                                                               \
            uint64_t bits = 0;                                                                                         \
            FOUR_TIMES(GATHER_BITS, formula)                                                                           \
            word = row % 64 ? word | bits << row % 64 : bits;                                                          \
            truths->words[row / 64] = word;                                                                            \
        }                                                                                                              \
    }
#define TEST_LOOPS(name, formula)                                                                                      \
    ARITHMETIC_LOOP(name, lane_pick(formula, lane_all(1), lane_all(0)))                                                \
    BITS_LOOP(name, formula)

ARITHMETIC_OPS(ARITHMETIC_LOOP)
TEST_OPS(TEST_LOOPS)
BITS_LOOP(TRUE, LANE_TRUE(a))

static TARGET void put(const Instruction *in, const Columns *columns, const Mask *mask) {
    OPEN_SOURCES;
    double *to = column_of(columns, in->to);
    FOR_EACH_CHUNK {
        uint64_t bits = mask->words[row / 64] >> row % 64;
        FOUR_TIMES(STORE, lane_pick(lane_from_bits(bits >> lane), a, lane_load(to + row + lane)))
    }
}

static void run_by_row(const Instruction *in, const Columns *columns, const Mask *mask) {
    double *to = column_of(columns, in->to);
    FOR_EACH_ROW(row, *mask) {
        double a = in->flags & UNIFORM_A ? uniform_of(columns, in, in->a) : column_of(columns, in->a)[row];
        double b = in->flags & UNIFORM_B ? uniform_of(columns, in, in->b) : column_of(columns, in->b)[row];
        to[row] = in->op < OP_PUT ? sfi_operate((Op)in->op, a, b, 0)
                                  : sfi_draw(in, a, columns->generator(columns, (uint32_t)row));
    }
}

static void run_once(const Instruction *in, const Columns *columns) {
    Env *env = columns->env;
    env->cells[in->to].number = in->op == OP_ACTIVE ? env->hooks->is_active(env, in->c)
                                                    : sfi_operate((Op)in->op, uniform_of(columns, in, in->a),
                                                                  uniform_of(columns, in, in->b), 0);
}

/* The rows of `mask` for which the operand of an `if` or return is true. `fed` is what the instruction before found. */
static TARGET ALWAYS_INLINE Mask where_true(const Instruction *in, const Columns *columns, Mask mask, Mask *fed,
                                            bool is_fed) {
    if (in->flags & UNIFORM_A) return uniform_of(columns, in, in->a) != 0 ? mask : (Mask){{0}};
    /* The other fields of an `if` are not cells. */
    if (!is_fed) test_TRUE(&(Instruction){.flags = UNIFORM_B | UNIFORM_C, .a = in->a}, columns, fed);
    return sfi_mask_and(mask, *fed);
}

static TARGET void run(const Program *program, const Columns *columns, Mask *rows) {
    Mask mask = *rows, fed = {{0}}, *branch = columns->branches;
    for (const Instruction *in = program->code;; in++) {
        if (in->flags & UNIFORM_RESULT) {
            run_once(in, columns);
            continue;
        }
        bool is_fed = in > program->code && (in[-1].flags & FEEDS_TEST);
        switch (in->op) {
#define RUN_ARITHMETIC(name, formula)                                                                                  \
    case OP_##name:                                                                                                    \
        store_##name(in, columns);                                                                                     \
        break;
#define RUN_TEST(name, formula)                                                                                        \
    case OP_##name:                                                                                                    \
        if (in->flags & FEEDS_TEST)                                                                                    \
            test_##name(in, columns, &fed);                                                                            \
        else                                                                                                           \
            store_##name(in, columns);                                                                                 \
        break;
            ARITHMETIC_OPS(RUN_ARITHMETIC)
            TEST_OPS(RUN_TEST)
        case OP_PUT: put(in, columns, &mask); break;
        case OP_IF: {
            Mask truths = where_true(in, columns, mask, &fed, is_fed), others = sfi_mask_without(mask, truths);
            *branch++ = mask;
            *branch++ = in->flags & WHEN_FALSE ? truths : others;
            mask = in->flags & WHEN_FALSE ? others : truths;
            if (!sfi_mask_any(mask)) in += in->c - 1;
            break;
        }
        case OP_ELSE:
            mask = branch[-1];
            if (!sfi_mask_any(mask)) in += in->c - 1;
            break;
        case OP_END_IF:
            branch -= 2;
            mask = *branch;
            break;
        case OP_RETURN: *rows = where_true(in, columns, mask, &fed, is_fed); return;
        default: run_by_row(in, columns, &mask);
        }
    }
}

static TARGET void add(Cell *column, double amount, uint32_t rows) {
    Lanes lanes = lane_all(amount);
#define ADD(i, unused) lane_store(at + (size_t)(i)*LANES, lane_add(lane_load(at + (size_t)(i)*LANES), lanes));
    for (double *at = &column->number; at < &column->number + rows; at += CHUNK) {
        FOUR_TIMES(ADD, 0)
    }
}

/* The column evaluator: runs a Program over a block of rows at once. */
#ifndef SFSM_WIDE_WIDE_H
#define SFSM_WIDE_WIDE_H

#include "../expr/program.h"

enum {
    BLOCK_ROWS = 256,
    MASK_WORDS = BLOCK_ROWS / 64,
    COLUMN_ALIGNMENT = 64,
    LINE_CELLS = COLUMN_ALIGNMENT / sizeof(Cell)
};

/* A bit for each row of a block. */
typedef struct Mask {
    uint64_t words[MASK_WORDS];
} Mask;

/* Masks are worked on a word at a time, as the loops write them. The compiler would join words into vectors, and a
 * wider read then waits for those writes to reach the cache. */
static ALWAYS_INLINE uint64_t sfi_single_word(uint64_t word) {
#if UINTPTR_MAX > UINT32_MAX
    HIDE_VALUE(word);
#endif
    return word;
}

static inline Mask sfi_read_mask(const Mask *mask) {
    Mask copy;
    for (int i = 0; i < MASK_WORDS; i++) copy.words[i] = sfi_single_word(mask->words[i]);
    return copy;
}

static inline bool sfi_mask_any(Mask mask) {
    uint64_t any = 0;
    for (int i = 0; i < MASK_WORDS; i++) any |= mask.words[i];
    return any != 0;
}

static inline Mask sfi_mask_and(Mask a, Mask b) {
    for (int i = 0; i < MASK_WORDS; i++) a.words[i] = sfi_single_word(a.words[i] & b.words[i]);
    return a;
}

static inline Mask sfi_mask_or(Mask a, Mask b) {
    for (int i = 0; i < MASK_WORDS; i++) a.words[i] = sfi_single_word(a.words[i] | b.words[i]);
    return a;
}

static inline Mask sfi_mask_without(Mask a, Mask b) {
    for (int i = 0; i < MASK_WORDS; i++) a.words[i] = sfi_single_word(a.words[i] & ~b.words[i]);
    return a;
}

static inline Mask sfi_mask_of_first(uint32_t rows) {
    Mask mask;
    for (uint32_t i = 0; i < MASK_WORDS; i++)
        mask.words[i] = rows >= (i + 1) * 64 ? UINT64_MAX : rows > i * 64 ? ((uint64_t)1 << rows % 64) - 1 : 0;
    return mask;
}

#define FOR_EACH_ROW(row, mask)                                                                                        \
    for (uint32_t word_ = 0; word_ < MASK_WORDS; word_++)                                                              \
        for (uint64_t bits_ = (mask).words[word_], row = 0; bits_ && ((row) = word_ * 64 + lowest_bit(bits_), true);   \
             bits_ &= bits_ - 1)

/* A column is BLOCK_ROWS cells, aligned. Those past `rows` may be written, and mean nothing. */
typedef struct Columns {
    Env *env;           /* its cells have what is the same for every row */
    Cell *own;          /* a column for each cell from `first_own` */
    Cell *const *apart; /* by cell: the column of a temporary or a bound variable, which is not in `own`; or NULL */
    Mask *branches;     /* two for each level of a program's depth */
    uint32_t first_own, rows;
    uint64_t *(*generator)(const struct Columns *columns, uint32_t row);
    const struct Loops *loops;
    /* Columns that will be needed next, ended by NULL. Each loop fetches one as it goes, so that work hides the wait.
     */
    const Cell *const *ahead;
} Columns;

static ALWAYS_INLINE double *sfi_column(const Columns *columns, uint32_t cell) {
    Cell *apart = columns->apart[cell];
    return &(apart ? apart : columns->own + (size_t)(cell - columns->first_own) * BLOCK_ROWS)->number;
}

static ALWAYS_INLINE double sfi_uniform(const Columns *columns, const Instruction *in, uint32_t cell) {
    return *(cell == CONSTANT_CELL ? &in->constant.number : &columns->env->cells[cell].number);
}

typedef void (*Loop)(const Instruction *in, Columns *columns, Mask *mask);

/* A mix says which of an instruction's operands are uniform. */
enum { UNIFORM_OPERANDS = UNIFORM_A | UNIFORM_B | UNIFORM_C, ANY_MIX };

/* By operator, and then by mix. Most operators have only the loop for ANY_MIX, and those with no vector form have none.
 */
typedef struct Loops {
    Loop store[OP_PUT + 1][ANY_MIX + 1];
    Loop narrow[OP_OR - OP_LESS + 1][ANY_MIX + 1]; /* tests, which leave in the mask the rows that pass */
    Loop narrow_due;                               /* likewise: the time `a` has reached `b` + `c` */
    /* Adds `dt` to a column of times, and sets the bits of the rows that then have at least `limit`. */
    void (*advance)(Columns *columns, double *times, double dt, double limit, Mask *reached);
} Loops;

typedef struct Kernel {
    const char *name;
    bool (*is_usable)(void);
    const Loops *loops;
} Kernel;

/* A program with no `off_column`. A condition runs for the rows in the mask, and leaves those for
 * which it holds. Statements must be given every row. */
void sfi_run_wide(const Program *program, Columns *columns, Mask *mask);
/* Likewise for a program that may have a guard. Returns the rows that got past that, whose cells and results mean
 * nothing. */
Mask sfi_run_guarded(const Program *program, Columns *columns, Mask *mask);

#if defined(__x86_64__) || (defined(_M_X64) && !defined(_M_ARM64EC))
#define WIDE_X86 1
#elif defined(__aarch64__) || defined(_M_ARM64)
#define WIDE_NEON 1
#endif

extern const Kernel sfi_kernel_plain, sfi_kernel_sse2, sfi_kernel_avx2, sfi_kernel_avx512, sfi_kernel_neon;
bool sfi_has_avx2(void);
bool sfi_has_avx512(void);

/* The usable kernels, fastest first; NULL past the last. */
const Kernel *sfi_kernel(size_t index);

#endif

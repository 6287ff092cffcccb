/* The memory that the matrix products borrow from a workspace. */
#ifndef TNN_SCRATCH_H
#define TNN_SCRATCH_H

#include "platform/common.h"

/* Cache lines to fetch ahead of their use (prefetch.h). */
typedef struct {
    const char **lines;
    size_t count, capacity;
} Prefetch;

/* The product that skips zeros (sparse.h) works on patches of at most this size. */
enum { SPARSE_WIDEST = 13 /* vectors */, SPARSE_COLUMNS = 128, SPARSE_DEPTH = 64 };
/* subsets.h shares that room. Its tables, for so many rows and inputs, must fit the L1 cache. */
enum { SUBSET_ROWS = 32, SUBSET_INPUTS = 40, SUBSETS = 16 /* of four rows */ };
typedef struct {
    float *panel, *sums;
    uint64_t *marks;
} Sparse;

/* Whether a product is large enough for it to be worth a look at its zeros. */
static inline bool suits_sparse(size_t rows, size_t columns, size_t depth, size_t lanes) {
    if (rows <= lanes || columns < 24 || depth < 24) return false;
    return rows > 4 * lanes || (uint64_t)columns * depth >= 2048; /* a narrow one seldom gains */
}

/* bfloat16.h packs this many pairs in depth at a time, for so many rows of A and columns of B. */
enum { PAIRS = 48, PAIRED_ROWS = 64, PAIRED_COLUMNS = 128 };
enum { PAIRED_FLOATS = PAIRS * (PAIRED_ROWS + PAIRED_COLUMNS + TNN_MAX_LANES) };
struct Product;
typedef void PairedProduct(const struct Product *p, size_t rows, size_t columns, float *scratch);

#endif

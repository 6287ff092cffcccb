/* The product of tiles.h for a B that is mostly zeros: a ReLU's values, or one-hot inputs.
 *
 * A tile cannot skip a zero, because it shares a vector with values that are not. So here the roles
 * are swapped: a strip of A is copied into a panel with its rows across the lanes, and each column
 * of C adds up just those rows of the panel that its column of B does not multiply by zero. The
 * chain of multiply-adds is a tile's without the terms that change nothing, so for a finite A the
 * results are the same, except that `start` is added last. */
#ifndef TNN_SPARSE_H
#define TNN_SPARSE_H

#include "kernels/gather.h"
#include "kernels/matmul/tiles.h"
#include "kernels/matmul/nonzero.h"

#if LANES == 1
INLINE bool multiply_sparse(const Product *p, const Sparse *room, size_t rows, size_t columns) {
    (void)p, (void)room, (void)rows, (void)columns;
    return false;
}
#else

enum { STRIP = 8 }; /* vectors in a strip, when there are too many for one */

/* Rows [top, top + rows) of C by some of its columns, over part of the depth. */
typedef struct {
    size_t top, rows, width; /* width: the rows, rounded up to whole vectors */
    size_t left, columns;
    size_t first, depth;
    const uint64_t *marks; /* which of the depth count, for each column */
} Patch;

INLINE void fill_panel(const Product *p, const Patch *patch, float *panel, int width) {
    const float *a = p->a + patch->top * p->a_row + patch->first * p->a_step;
    if (p->a_row != 1) {
        transpose(a, p->a_row, patch->rows, patch->depth, panel, patch->width);
        return;
    }
    size_t a_step = p->a_step, over = patch->rows % LANES; /* A may be the caller's own array */
    for (size_t k = patch->depth; k; k--, a += a_step, panel += width * LANES)
        EACH_COLUMN vec_store(panel + j * LANES, j + 1 == width && over
                                                     ? vec_load_some(a + j * LANES, over)
                                                     : vec_load(a + j * LANES));
}

/* Leaves each column of the patch as a row of room->sums. */
INLINE void sum_columns(const Product *p, const Patch *patch, const Sparse *room, int width) {
    static const float zeros[SPARSE_WIDEST * LANES];
    size_t down = p->b_transposed ? 1 : p->b_row, across = p->b_transposed ? p->b_row : 1;
    const float *b = p->b + patch->first * down + patch->left * across;
    float *sums = room->sums, *panel = room->panel;
    const float *start = patch->first ? sums : p->row_starts ? p->row_starts + patch->top : zeros;
    size_t start_step = patch->first ? width * LANES : 0;
    fill_panel(p, patch, panel, width);
    for (const uint64_t *next = patch->marks, *end = next + patch->columns; next < end; next++) {
        vec results[SPARSE_WIDEST];
        uint64_t marks = *next + !*next; /* a loop that always runs keeps the results in place */
        OPAQUE(marks);
        prefetch_some(p->prefetch);
        EACH_COLUMN results[j] = vec_load(start + j * LANES);
        do {
            size_t k = (unsigned)__builtin_ctzll(marks);
            const float *a = panel + k * width * LANES;
            OPAQUE(a);
            vec factor = vec_splat(b[k * down]);
            EACH_COLUMN results[j] = vec_fma(factor, vec_load(a + j * LANES), results[j]);
        } while (marks &= marks - 1);
        EACH_COLUMN vec_store(sums + j * LANES, results[j]);
        b += across;
        start += start_step;
        sums += width * LANES;
    }
}

typedef void SumColumns(const Product *p, const Patch *patch, const Sparse *room);
#define DEFINE_COLUMNS(w)                                                                          \
    static void sum_columns_##w(const Product *p, const Patch *patch, const Sparse *room) {        \
        sum_columns(p, patch, room, w);                                                            \
    }
#define LIST_COLUMNS(w) [w] = sum_columns_##w,
#define WIDTHS(DO) DO(2) DO(3) DO(4) DO(5) DO(6) DO(7) DO(8) DO(9) DO(10) DO(11) DO(12) DO(13)
WIDTHS(DEFINE_COLUMNS)
static SumColumns *const SUM_COLUMNS[SPARSE_WIDEST + 1] = {WIDTHS(LIST_COLUMNS)};

/* Transposes the sums into C. Bands of one cache line of rows keep both sides in the cache. */
INLINE void store_patch_as(Epilogue epilogue, bool add, const Product *p, const Patch *patch,
                           const float *sums) {
    const Patch part = *patch;
    size_t c_row = p->c_row;
    float *c = p->c;
    const float *gate = is_gated(epilogue) ? p->gate : c;
    for (size_t band = 0; band < part.rows; band += LINE_FLOATS) {
        size_t rows = smaller(part.rows - band, LINE_FLOATS);
        for (size_t n = 0; n < part.columns; n += LANES) {
            const char *from[LANES];
            point_at_rows(sums + band, part.width * sizeof *sums,
                          (Rows){NULL, n, part.columns - n}, from);
            size_t at = (part.top + band) * c_row + part.left + n;
            for (size_t row = 0; row < rows; row += 4) {
                vec four[4];
                OPAQUE(row);
                load_four(from, row, false, four);
                UNROLL for (size_t i = 0; i < 4; i++, at += c_row) {
                    if (i && row + i >= rows) break;
                    OPAQUE(at);
                    vec result = add ? four[i] + vec_load(p->start + at) : four[i];
                    vec_store(c + at, apply_epilogue(epilogue, result, gate + at));
                }
            }
        }
    }
}

/* A transposed C is laid out as the sums are. */
INLINE void copy_patch(const Product *p, const Patch *patch, const float *sums) {
    size_t width = patch->width, c_row = p->c_row, at = patch->left * c_row + patch->top;
    float *c = p->c;
    const float *start = p->start;
    for (size_t n = patch->columns; n; n--, at += c_row, sums += width)
        for (size_t i = 0; i < width; i += LANES) {
            vec sum = vec_load(sums + i);
            vec_store(c + at + i, start ? sum + vec_load(start + at + i) : sum);
        }
}

static void store_patch(const Product *p, const Patch *patch, const float *sums) {
    if (p->c_transposed) copy_patch(p, patch, sums);
    else if (p->start) store_patch_as(KEEP, true, p, patch, sums);
    else if (p->epilogue == KEEP) store_patch_as(KEEP, false, p, patch, sums);
    else if (p->epilogue == RECTIFY) store_patch_as(RECTIFY, false, p, patch, sums);
    else if (p->epilogue == GATE_SIGN) store_patch_as(GATE_SIGN, false, p, patch, sums);
    else store_patch_as(GATE_SCALE, false, p, patch, sums);
}

/* All the depth of one patch. The first strip also marks B, for the strips below it. */
static void multiply_patch(const Product *p, Patch *patch, const Sparse *room) {
    size_t parts = divide_up(p->depth, SPARSE_DEPTH), stride = p->b_row;
    uint64_t *marks = room->marks;
    patch->first = 0;
    for (size_t part = 1; part <= parts; part++, marks += SPARSE_COLUMNS) {
        size_t first = patch->first, left = patch->left;
        patch->depth = share_start(p->depth, parts, part, LANES) - first;
        patch->marks = marks;
        if (patch->top == 0 && p->b_transposed)
            mark_rows(p->b + left * stride + first, stride, patch->columns, patch->depth, marks);
        else if (patch->top == 0)
            mark_columns(p->b + first * stride + left, stride, patch->depth, patch->columns, marks);
        SUM_COLUMNS[patch->width / LANES](p, patch, room);
        patch->first += patch->depth;
    }
    store_patch(p, patch, room->sums);
}

/* Tiles are quicker when more of B than this is not zero: a narrow strip has too few chains, and
 * the copying is spread over the depth and the columns. It is fitted to timings with AVX2 and
 * AVX-512. Other CPUs may have fewer loads for each multiply-add, so they get a cautious figure. */
INLINE float break_even(size_t vectors, size_t columns, size_t depth) {
    size_t chains = vectors < 5 ? vectors - 1 : smaller(vectors, 7);
    float most = (LANES >= 8 ? 0.1f : 0.07f) * (float)chains;
    return most * (1 - 3 / (float)depth - 3 / (float)columns);
}

static bool multiply_if_sparse(const Product *p, const Sparse *room, size_t rows, size_t columns) {
    size_t vectors = divide_up(rows, LANES);
    float share = p->b_transposed ? share_nonzero(p->b, p->b_row, columns, p->depth)
                                  : share_nonzero(p->b, p->b_row, p->depth, columns);
    if (share > break_even(vectors, columns, p->depth)) return false;
    size_t strips = vectors <= SPARSE_WIDEST ? 1 : divide_up(vectors, STRIP);
    for (size_t left = 0; left < columns; left += SPARSE_COLUMNS) {
        Patch patch = {.left = left, .columns = smaller(columns - left, SPARSE_COLUMNS)};
        for (size_t strip = 1; strip <= strips; strip++, patch.top += patch.rows) {
            patch.rows = share_start(rows, strips, strip, LANES) - patch.top;
            patch.width = round_up(patch.rows, LANES);
            multiply_patch(p, &patch, room);
        }
    }
    return true;
}

/* Fills `rows` x `columns` of C as multiply() does, or returns false if tiles would be quicker. */
INLINE bool multiply_sparse(const Product *p, const Sparse *room, size_t rows, size_t columns) {
    return suits_sparse(rows, columns, p->depth, LANES) &&
           multiply_if_sparse(p, room, rows, columns);
}

#endif
#endif

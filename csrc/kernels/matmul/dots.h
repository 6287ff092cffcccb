/* The matrix product as dot products, for a small result with a long inner dimension. */
#ifndef TNN_DOTS_H
#define TNN_DOTS_H

#include "kernels/matmul/prefetch.h"
#include "kernels/vec.h"

/* C[m][n] (+)= row m of A . row n of B. Rows are read in whole vectors; what lies past `length`
 * does not count, but in B it must be finite. */
typedef struct {
    const float *a, *b;
    float *c;
    size_t stride, length; /* of the rows of both */
    size_t c_row, c_step;  /* C[m][n] is c[m * c_row + n * c_step] */
    bool add;
    Prefetch *prefetch; /* not needed for one row of A */
} Dots;

enum { DOTS_TALLEST = 3 }; /* by four columns: twelve sums, three vectors of A and one of B */

/* `height` rows of A by the first `count` of four rows of B. */
INLINE void dot_tile(const Dots *d, const float *a, const float *b, float *c, int height,
                     size_t count) {
    size_t tail = (d->length - 1) / LANES * LANES;
    mask counted = vec_lanes_below(d->length - tail);
    const float *lefts[DOTS_TALLEST], *rights[4];
    vec sums[DOTS_TALLEST][4], left[DOTS_TALLEST];
    UNROLL for (int i = 0; i < height; i++) {
        lefts[i] = i ? lefts[i - 1] + d->stride : a;
        OPAQUE(lefts[i]);
        left[i] = vec_where(counted, vec_load(lefts[i] + tail));
    }
    UNROLL for (size_t j = 0; j < 4; j++) {
        rights[j] = j && j < count ? rights[j - 1] + d->stride : b;
        OPAQUE(rights[j]);
        vec right = vec_load(rights[j] + tail);
        UNROLL for (int i = 0; i < height; i++) sums[i][j] = left[i] * right;
    }
    for (size_t at = 0; at < tail; at += LANES) {
        UNROLL for (int i = 0; i < height; i++) left[i] = vec_load_once(lefts[i] + at);
        UNROLL for (size_t j = 0; j < 4; j++) {
            vec right = vec_load_once(rights[j] + at);
            UNROLL for (int i = 0; i < height; i++)
                sums[i][j] = vec_fma(left[i], right, sums[i][j]);
        }
    }
    UNROLL for (int i = 0; i < height; i++, c += d->c_row) {
        float totals[4];
        vec_sum_four(sums[i], totals);
        if (count == 4 && d->c_step == 1) { /* the compiler makes one vector of these */
            for (size_t j = 0; d->add && j < 4; j++) totals[j] += c[j];
            memcpy(c, totals, sizeof totals);
            continue;
        }
        UNROLL for (size_t j = 0; j < 4; j++)
            if (j < count) c[j * d->c_step] = d->add ? c[j * d->c_step] + totals[j] : totals[j];
    }
}

INLINE void dot_strip(const Dots *job, size_t row, size_t columns, int height) {
    const Dots d = *job;
    const float *a = d.a + row * d.stride, *b = d.b;
    float *c = d.c + row * d.c_row;
    for (; columns >= 4; columns -= 4, b += 4 * d.stride, c += 4 * d.c_step) {
        if (height > 1) prefetch_some(d.prefetch);
        dot_tile(&d, a, b, c, height, 4);
    }
    if (columns) dot_tile(&d, a, b, c, height, columns);
}

/* Fills `rows` x `columns` of C, and nothing beyond. */
static void dot_products(const Dots *d, size_t rows, size_t columns) {
    if (rows == 1) dot_strip(d, 0, columns, 1);
    size_t row = 0; /* in threes and twos, so that no slow strip of one is left */
    for (; row + 3 == rows || row + 5 <= rows; row += 3) dot_strip(d, row, columns, 3);
    for (; row + 2 <= rows; row += 2) dot_strip(d, row, columns, 2);
}

#endif

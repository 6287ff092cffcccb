/* The matrix product with its factors rounded to bfloat16, and its sums in float32.
 *
 * One AVX-512 instruction multiplies two pairs of bfloat16 in each lane and adds both. A pair is as
 * wide as a float, so once neighbours in depth are paired, the usual tiles do the rest. */
#ifndef TNN_BFLOAT16_H
#define TNN_BFLOAT16_H

#include "kernels/vec.h"

#define TILE_FMA(a, b, sums) _mm512_dpbf16_ps(sums, (__m512bh)(a), (__m512bh)(b))
#include "kernels/dense/workspace.h"
#include "kernels/matmul/tiles.h"

/* The floats from `at` on, of `count` in all, and then zeros. */
INLINE vec load_up_to(const float *values, size_t at, size_t count) {
    if (at + LANES <= count) return vec_load(values + at);
    return at < count ? vec_load_some(values + at, count - at) : vec_zero();
}

/* Pairs each of `rows` rows' neighbouring values. The rows of `to` have PAIRS pairs. */
static void pair_along_rows(const float *from, size_t stride, size_t rows, size_t length,
                            float *to) {
    for (; rows; rows--, from += stride, to += PAIRS)
        for (size_t at = 0; at < length; at += 2 * LANES) {
            vec low = load_up_to(from, at, length), high = load_up_to(from, at + LANES, length);
            vec_store(to + at / 2, (vec)_mm512_cvtne2ps_pbh(high, low));
        }
}

/* Pairs each value with the one in the next row, or else with 0. */
static void pair_across_rows(const float *from, size_t stride, size_t rows, size_t length,
                             float *to, size_t to_stride) {
    bits lanes = (bits)__builtin_convertvector(vec_lane_numbers(), mask);
    __m512i zipped = (__m512i)(lanes | (lanes + LANES) << 16);
    for (size_t row = 0; row < rows; row += 2, from += 2 * stride, to += to_stride)
        for (size_t at = 0; at < length; at += LANES) {
            vec first = load_up_to(from, at, length);
            vec second = row + 1 < rows ? load_up_to(from + stride, at, length) : vec_zero();
            __m512i both = (__m512i)_mm512_cvtne2ps_pbh(second, first);
            vec_store(to + at, (vec)_mm512_permutexvar_epi16(zipped, both));
        }
}

/* Takes `depth` steps from `first` on, for the `columns` of C from `left` on. */
static void multiply_panel(const Product *p, size_t rows, size_t left, size_t columns, size_t first,
                           size_t depth, float *scratch) {
    float *a = scratch, *b = scratch + PAIRED_ROWS * PAIRS;
    Product paired = {.a = a, .b = b, .b_row = round_up(columns, LANES), .c_row = p->c_row,
                      .depth = divide_up(depth, 2), .prefetch = p->prefetch,
                      .epilogue = first + depth == p->depth ? p->epilogue : KEEP};
    if (paired.b_row % (4 * LANES) == 0) paired.b_row += LANES; /* to spread over the cache */
    pair_across_rows(p->b + first * p->b_row + left, p->b_row, depth, columns, b, paired.b_row);
    for (size_t top = 0, count; top < rows; top += count) {
        count = rows - top <= PAIRED_ROWS ? rows - top : PAIRED_ROWS * 3 / 4;
        const float *from = p->a + top * p->a_row + first * p->a_step;
        bool along = p->a_step == 1;
        if (along) pair_along_rows(from, p->a_row, count, depth, a);
        else pair_across_rows(from, p->a_step, depth, count, a, PAIRED_ROWS);
        paired.a_row = along ? PAIRS : 1;
        paired.a_step = along ? 1 : PAIRED_ROWS;

        size_t at = top * p->c_row + left;
        paired.c = p->c + at;
        paired.gate = p->gate ? p->gate + at : NULL;
        paired.start = first ? paired.c : p->start ? p->start + at : NULL;
        paired.row_starts = !first && p->row_starts ? p->row_starts + top : NULL;
        multiply(&paired, count, columns);
    }
}

/* As multiply(), for an A that is contiguous one way or the other. */
static void multiply_bfloat16(const Product *p, size_t rows, size_t columns, float *scratch) {
    for (size_t left = 0; left < columns; left += PAIRED_COLUMNS)
        for (size_t first = 0; first < p->depth; first += 2 * PAIRS)
            multiply_panel(p, rows, left, smaller(PAIRED_COLUMNS, columns - left), first,
                           smaller(2 * PAIRS, p->depth - first), scratch);
}

#endif

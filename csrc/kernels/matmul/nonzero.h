/* Finds the values that are not zero in a matrix whose rows are `stride` floats apart. */
#ifndef TNN_NONZERO_H
#define TNN_NONZERO_H

#include "kernels/vec.h"

/* An estimate, from vectors spread over all the rows and columns. */
INLINE float share_nonzero(const float *values, size_t stride, size_t rows, size_t columns) {
    enum { SAMPLES = 16 };
    vec count = vec_zero();
    for (size_t i = 0, column = 0; i < SAMPLES; i++) {
        vec sample = vec_load(values + i * rows / SAMPLES * stride + column);
        count += vec_where(sample != 0.0f, vec_splat(1));
        column = column + 2 * LANES <= columns ? column + LANES : 0;
    }
    return vec_sum(count) / (SAMPLES * LANES);
}

/* Whether skipping the zeros would beat even the quickest way of reading them all. */
INLINE bool nearly_all_zero(const float *values, size_t stride, size_t rows, size_t columns) {
    return LANES > 1 && share_nonzero(values, stride, rows, columns) < 0.1f;
}

#if LANES > 1

/* Bit n of marks[row] says that the row's n-th value is not zero. Takes 1 to 64 columns. */
static void mark_rows(const float *values, size_t stride, size_t rows, size_t columns,
                      uint64_t *marks) {
    for (size_t row = 0; row < rows; row++, values += stride) {
        uint64_t found = 0;
        for (size_t end = round_up(columns, LANES); end; end -= LANES)
            found = found << LANES | vec_nonzero(vec_load(values + end - LANES));
        marks[row] = found & UINT64_MAX >> (64 - columns);
    }
}

/* Shifts a bit into each lane. A comparison that holds gives -1. */
INLINE bits shift_in(bits marks, const float *values) {
    return marks + marks - (bits)(vec_load(values) != 0.0f);
}

/* The same for each column, of 1 to 64 rows. The columns are rounded up to whole vectors. */
static void mark_columns(const float *values, size_t stride, size_t rows, size_t columns,
                         uint64_t *marks) {
    size_t half = rows / 2; /* a lane holds 32 bits */
    for (size_t column = 0; column < columns; column += LANES, values += LANES) {
        bits low = {0}, high = {0};
        if (rows % 2) high = shift_in(high, values + 2 * half * stride);
        for (size_t row = half; row--;) {
            low = shift_in(low, values + row * stride);
            high = shift_in(high, values + (half + row) * stride);
        }
        for (size_t lane = 0; lane < LANES; lane++)
            marks[column + lane] = low[lane] | (uint64_t)high[lane] << half;
    }
}

#endif
#endif

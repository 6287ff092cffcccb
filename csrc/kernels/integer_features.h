/* The steps before and after an exported header's tnn_locate, for a block of rows at once. */
#ifndef TNN_INTEGER_FEATURES_H
#define TNN_INTEGER_FEATURES_H

#include "kernels/encode.h"
#include "kernels/kernels.h"

INLINE bool read_lanes(const tnn_integer_table *table, const tnn_matrix *cells, Rows rows,
                       size_t lanes, bool in_double, double *restrict readings) {
    double x[INTEGER_ROWS], scale = table->scale, least = table->least, most = table->most;
    load_cells(cells, table->cell, rows.first, lanes, rows.count, x);
    int64_t infinite = 0;
    for (size_t row = 0; row < lanes; row++) infinite += fabs(x[row]) == INFINITY;
    if (in_double) {
        for (size_t row = 0; row < lanes; row++) x[row] = x[row] * scale + copysign(0.5, x[row]);
    } else {
        for (size_t row = 0; row < lanes; row++) {
            float scaled = (float)x[row] * (float)scale;
            x[row] = scaled + copysignf(0.5f, scaled);
        }
    }
    for (size_t row = 0; row < lanes; row++) x[row] = x[row] < least ? least : x[row];
    for (size_t row = 0; row < lanes; row++) x[row] = x[row] > most ? most : x[row];
    double blank = least - 1;
    for (size_t row = 0; row < lanes; row++) readings[row] = x[row] == x[row] ? x[row] : blank;
    return !infinite;
}

/* Scales the cells, and moves them a half away from 0 for rounding. False if one is infinite. */
static bool integer_readings(const tnn_integer_table *table, const tnn_matrix *cells, Rows rows,
                             bool in_double, double *readings) {
    if (rows.count < INTEGER_ROWS)
        return read_lanes(table, cells, rows, rows.count, in_double, readings);
    rows.count = INTEGER_ROWS; /* a constant, so that the loops become whole vectors */
    return read_lanes(table, cells, rows, INTEGER_ROWS, in_double, readings);
}

/* The upper half of a product of 16 bits is one instruction, and here it is rise * share >> 8. */
INLINE void interpolate_some(const int16_t *values, const int16_t *rises, int16_t twice_the_share,
                             int16_t *out) {
#if defined(X86) && LANES >= 8
    __m256i moves = _mm256_loadu_si256((const __m256i *)rises);
    moves = _mm256_mulhi_epi16(moves, _mm256_set1_epi16(twice_the_share));
    moves = _mm256_add_epi16(moves, _mm256_loadu_si256((const __m256i *)values));
    _mm256_storeu_si256((__m256i *)out, moves);
#else
    int16_t sums[TNN_MAX_LANES];
    for (size_t at = 0; at < TNN_MAX_LANES; at++)
        sums[at] = (int16_t)(values[at] + (int16_t)(rises[at] * twice_the_share >> 16));
    memcpy(out, sums, sizeof sums);
#endif
}

INLINE void interpolate_rows(tnn_integer_table table, const double *readings,
                             const tnn_integer_position *found, IntegerRows out, size_t features) {
    int64_t blank = (int64_t)table.least - 1;
    for (size_t row = 0; row < out.count; row++, out.values += out.stride) {
        const tnn_integer_position *position =
            table.positions ? table.positions + ((int64_t)readings[row] - blank) : found + row;
        const int16_t *values = table.values + 2 * table.features * position->place;
        const int16_t *rises = values + table.features;
        int16_t twice_the_share = (int16_t)(2 * position->share);
        for (size_t at = 0; at < features; at += TNN_MAX_LANES)
            interpolate_some(values + at, rises + at, twice_the_share, out.values + at);
    }
}

/* Takes each row its share of the way from its place's features to the next place's. The rows'
 * positions are those `found`, unless the table lists one for every reading. */
static void interpolate_integers(const tnn_integer_table *table, const double *readings,
                                 const tnn_integer_position *found, IntegerRows out) {
    if (table->features <= TNN_MAX_LANES) /* as most are, and a constant saves a loop */
        interpolate_rows(*table, readings, found, out, TNN_MAX_LANES);
    else
        interpolate_rows(*table, readings, found, out, table->features);
}

#endif

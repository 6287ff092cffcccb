/* Encodes a table's rows, which lie across the lanes as they do in a network. */
#ifndef TNN_ENCODE_ROWS_H
#define TNN_ENCODE_ROWS_H

#include "network/encode.h"
#include "kernels/vec.h"

/* Enough sums at once to hide their latency. */
enum { ENCODE_VECTORS = 4, ENCODE_ROWS = ENCODE_VECTORS * LANES };

/* Returns the place of the next feature. */
INLINE float *store_feature(const vec *values, size_t vectors, size_t rows, float *out,
                            TnSteps steps) {
    if (steps.row == 1 && rows == vectors * LANES) {
        UNROLL for (size_t v = 0; v < vectors; v++) vec_store(out + v * LANES, values[v]);
    } else {
        float flat[ENCODE_ROWS];
        UNROLL for (size_t v = 0; v < vectors; v++) vec_store(flat + v * LANES, values[v]);
        for (size_t row = 0; row < rows; row++) out[row * steps.row] = flat[row];
    }
    return out + steps.column;
}

INLINE float *add_ramps(const TnColumn *column, const TnRamp *ramp, const double *x,
                        size_t vectors, size_t rows, float *out, TnSteps steps) {
    float flat[ENCODE_ROWS];
    for (size_t row = 0; row < vectors * LANES; row++) flat[row] = standardise(column, x[row]);
    vec z[ENCODE_VECTORS], sum[ENCODE_VECTORS];
    UNROLL for (size_t v = 0; v < vectors; v++) {
        z[v] = vec_load(flat + v * LANES);
        z[v] = vec_where(z[v] == z[v], z[v]);
    }
    for (const TnRamp *end = ramp + column->ramps; ramp < end;) {
        UNROLL for (size_t v = 0; v < vectors; v++) sum[v] = vec_zero();
        do {
            UNROLL for (size_t v = 0; v < vectors; v++) {
                vec clipped = vec_min(vec_splat(ramp->high), vec_max(vec_splat(ramp->low), z[v]));
                sum[v] = vec_fma(vec_splat(ramp->slope), clipped - ramp->origin, sum[v]);
            }
        } while (!ramp++->ends_feature);
        out = store_feature(sum, vectors, rows, out, steps);
    }
    return out;
}

INLINE float *add_one_hot(const TnColumn *column, const double *x, size_t vectors, size_t rows,
                          float *out, TnSteps steps) {
    const vec zeros[ENCODE_VECTORS] = {vec_zero()};
    size_t count = (size_t)column->categories;
    if (steps.column == 1)
        for (size_t row = 0; row < rows; row++)
            memset(out + row * steps.row, 0, count * sizeof *out);
    else
        for (size_t k = 0; k < count; k++)
            store_feature(zeros, vectors, rows, out + k * steps.column, steps);
    for (size_t row = 0; row < rows; row++)
        if (x[row] >= 0 && x[row] < column->categories)
            out[row * steps.row + (size_t)x[row] * steps.column] = 1;
    return out + count * steps.column;
}

/* Up to vectors * LANES rows. Spare lanes repeat the last one. */
INLINE bool encode_tile(const TnEncoding *encoding, const TnCells *cells, size_t first,
                        size_t vectors, size_t rows, float *features, TnSteps steps) {
    const TnRamp *ramps = encoding->ramps;
    float *out = features + first * steps.row;
    int64_t infinite = 0;
    for (size_t index = 0; index < encoding->column_count; index++) {
        const TnColumn *column = &encoding->columns[index];
        size_t at = first * cells->steps.row + index * cells->steps.column;
        double x[ENCODE_ROWS];
        for (size_t row = 0; row < vectors * LANES; row++) {
            size_t cell = at + smaller(row, rows - 1) * cells->steps.row;
            x[row] = cells->doubles ? ((const double *)cells->values)[cell]
                                    : ((const float *)cells->values)[cell];
        }
        for (size_t row = 0; row < vectors * LANES; row++) infinite += fabs(x[row]) == INFINITY;
        out = column->ramps ? add_ramps(column, ramps, x, vectors, rows, out, steps)
                            : add_one_hot(column, x, vectors, rows, out, steps);
        ramps += column->ramps;
        if (!column->blank_flag) continue;
        for (size_t row = 0; row < rows; row++) out[row * steps.row] = x[row] != x[row];
        out += steps.column;
    }
    return !infinite;
}

static bool encode_rows(const TnEncoding *encoding, const TnCells *cells, float *features,
                        TnSteps steps) {
    bool finite = true;
    size_t row = 0, rows = cells->rows;
    for (; row + ENCODE_ROWS <= rows; row += ENCODE_ROWS)
        finite &= encode_tile(encoding, cells, row, ENCODE_VECTORS, ENCODE_ROWS, features, steps);
    for (; row < rows; row += LANES)
        finite &= encode_tile(encoding, cells, row, 1, smaller(LANES, rows - row), features, steps);
    return finite;
}

#endif

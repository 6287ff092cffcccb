/* Encodes a table's rows, which lie across the lanes as they do in a network. */
#ifndef TNN_ENCODE_H
#define TNN_ENCODE_H

#include "kernels/vec.h"
#include "kernels/encoding.h"

enum { ENCODE_ROWS = 4 * LANES }; /* enough sums at once to hide their latency */

/* From one feature's value to the next row's, and to the next feature's. */
typedef struct { size_t row, column; } Strides;

/* Any operation but a ramp, before its weight. */
INLINE void apply_operation(const tnn_column *column, const tnn_operation *operation,
                            const double *x, size_t rows, float *out) {
    switch (operation->kind) {
    case TNN_WAVE:
        for (size_t row = 0; row < rows; row++) {
            float t = (float)wave_position(operation, x[row]);
            out[row] = t == t ? 4 * t * (1 - fabsf(t)) : 0;
        }
        break;
    case TNN_WEEKDAY:
        for (size_t row = 0; row < rows; row++) {
            double days = floor(x[row] / 86400);
            out[row] = days - 7 * floor(days / 7) == operation->first;
        }
        break;
    case TNN_MATCH:
        for (size_t row = 0; row < rows; row++) out[row] = x[row] == operation->first;
        break;
    case TNN_LOOKUP:
        for (size_t row = 0; row < rows; row++) {
            bool known = x[row] >= 0 && x[row] < operation->second;
            out[row] = known ? column->values[(ptrdiff_t)(operation->first + x[row])] : 0;
        }
        break;
    default:
        for (size_t row = 0; row < rows; row++) out[row] = x[row] != x[row];
    }
}

/* Returns the place of the next column's first feature. */
INLINE float *encode_column(const tnn_column *column, const tnn_operation *operation,
                            const double *x, size_t lanes, size_t rows, float *out,
                            Strides strides) {
    float z[ENCODE_ROWS], value[ENCODE_ROWS], sum[ENCODE_ROWS];
    for (size_t row = 0; row < lanes; row++) z[row] = standardise(column, x[row]);
    for (size_t row = 0; row < lanes; row++) z[row] = z[row] == z[row] ? z[row] : 0;
    memset(sum, 0, lanes * sizeof *sum);
    for (const tnn_operation *end = operation + column->operations; operation < end; operation++) {
        vec low = vec_splat(operation->low), high = vec_splat(operation->high);
        if (operation->kind != TNN_RAMP) apply_operation(column, operation, x, lanes, value);
        UNROLL for (size_t row = 0; row < lanes; row += LANES) {
            vec term = operation->kind != TNN_RAMP
                           ? vec_load(value + row)
                           : vec_min(high, vec_max(low, vec_load(z + row))) - operation->origin;
            vec_store(sum + row, vec_fma(vec_splat(operation->weight), term, vec_load(sum + row)));
        }
        if (!operation->ends_feature) continue;
        for (size_t row = 0; row < rows; row++) out[row * strides.row] = sum[row];
        memset(sum, 0, lanes * sizeof *sum);
        out += strides.column;
    }
    return out;
}

/* Up to `lanes` rows. Spare lanes repeat the last one. */
INLINE bool encode_tile(const tnn_encoding *encoding, const tnn_matrix *cells, size_t first,
                        size_t lanes, size_t rows, float *features, Strides strides) {
    const tnn_operation *operations = encoding->operations;
    float *out = features + first * strides.row;
    int64_t infinite = 0;
    for (size_t index = 0; index < encoding->column_count; index++) {
        const tnn_column *column = &encoding->columns[index];
        double x[ENCODE_ROWS];
        for (size_t row = 0; row < lanes; row++)
            x[row] = matrix_at(cells, first + smaller(row, rows - 1), index);
        for (size_t row = 0; row < lanes; row++) infinite += fabs(x[row]) == INFINITY;
        out = encode_column(column, operations, x, lanes, rows, out, strides);
        operations += column->operations;
    }
    return !infinite;
}

static bool encode_rows(const tnn_encoding *encoding, tnn_matrix cells, float *features,
                        bool by_column) {
    Strides strides = by_column ? (Strides){1, cells.rows} : (Strides){encoding->features, 1};
    bool finite = true;
    size_t row = 0, rows = cells.rows;
    for (; row + ENCODE_ROWS <= rows; row += ENCODE_ROWS)
        finite &= encode_tile(encoding, &cells, row, ENCODE_ROWS, ENCODE_ROWS, features, strides);
    for (; row < rows; row += LANES) {
        size_t left = smaller(LANES, rows - row);
        finite &= encode_tile(encoding, &cells, row, LANES, left, features, strides);
    }
    return finite;
}

#endif

/* Encodes a table's rows, which lie across the lanes as they do in a network. */
#ifndef TNN_ENCODE_H
#define TNN_ENCODE_H

#include "kernels/vec.h"
#include "kernels/encoding.h"
#include "platform/rows.h"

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

/* Finds the interval between two knots that each z is in. Writes the number of its entry nearer to
 * z = 0, and how far z is toward the next. The values are the intervals' lower ends, rising and
 * padded to a power of two, and then an `Interval` for each. */
INLINE void locate(const tnn_column *column, const tnn_operation *operation, float *z, size_t lanes,
                   size_t rows, float *out, Strides strides) {
    typedef struct { float entry, near_end, inverse_width; } Interval;
    enum { MOST_SCANNED = 2 * LANES };
    size_t count = column->value_count / 4;
    const float *ends = column->values;
    const Interval *intervals = (const Interval *)(ends + count);
    /* Vectors count the ends below them among every `step`-th, and bisection does the rest. */
    size_t step = rows < LANES ? count : divide_up(count, MOST_SCANNED);
    uint32_t found[ENCODE_ROWS];
    vec values[ENCODE_ROWS / LANES], counts[ENCODE_ROWS / LANES], low = vec_splat(operation->low);
    UNROLL for (size_t v = 0; v < lanes / LANES; v++) {
        values[v] = vec_min(vec_splat(operation->high), vec_max(low, vec_load(z + v * LANES)));
        vec_store(z + v * LANES, values[v]);
        counts[v] = vec_splat(0x1p23f); /* so that a count lands in the lowest bits */
    }
    for (size_t at = step; at < count && ends[at] < INFINITY; at += step)
        UNROLL for (size_t v = 0; v < lanes / LANES; v++)
            counts[v] += vec_where(values[v] >= ends[at], vec_splat((float)(int)step));
    memcpy(found, counts, lanes * sizeof *found);
    for (size_t row = 0; row < lanes; row++) found[row] &= 0x7FFFFFu;
    while (step /= 2)
        for (size_t row = 0; row < rows; row++) {
            uint32_t at = found[row];
            OPAQUE(at); /* gathers would be slower than these single loads */
            found[row] = at + (z[row] >= ends[at + step]) * (uint32_t)step;
        }
    for (size_t row = 0; row < rows; row++, out += strides.row) {
        const Interval *interval = intervals + found[row];
        OPAQUE(interval);
        out[0] = interval->entry;
        out[strides.column] = (z[row] - interval->near_end) * interval->inverse_width;
    }
}

/* Returns the place of the next column's first feature. */
INLINE float *encode_column(const tnn_column *column, const tnn_operation *operation,
                            const double *x, size_t lanes, size_t rows, float *out,
                            Strides strides) {
    float z[ENCODE_ROWS], value[ENCODE_ROWS], sum[ENCODE_ROWS];
    for (size_t row = 0; row < lanes; row++) z[row] = standardise(column, x[row]);
    for (size_t row = 0; row < lanes; row++) z[row] = z[row] == z[row] ? z[row] : 0;
    if (operation->kind == TNN_LOCATE) {
        locate(column, operation, z, lanes, rows, out, strides);
        return out + 2 * strides.column;
    }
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

/* One cell of each of `rows` rows. Spare lanes repeat the last. */
INLINE void load_cells(const tnn_matrix *cells, size_t cell, size_t first, size_t lanes,
                       size_t rows, double *x) {
    if (rows == lanes && cells->layout == (TNN_FLOAT64 | TNN_BY_COLUMN)) {
        memcpy(x, (const double *)cells->data + cell * cells->rows + first, lanes * sizeof *x);
        return;
    }
    /* The CPU cannot foresee reads down a column, so each fetches a part of the next rows. */
    if (!(cells->layout & TNN_BY_COLUMN) && first + 2 * lanes <= cells->rows) {
        size_t size = cells->layout & TNN_FLOAT64 ? sizeof(double) : sizeof(float);
        size_t start = ((first + lanes) * cells->columns + cell * lanes) * size;
        for (size_t at = 0; at < lanes * size; at += CACHE_LINE)
            PREFETCH((const char *)cells->data + start + at);
    }
    for (size_t row = 0; row < rows; row++) x[row] = matrix_at(cells, first + row, cell);
    for (size_t row = rows; row < lanes; row++) x[row] = x[rows - 1];
}

/* Encodes `rows` rows from `first` on, in `lanes` lanes, and writes `written` of those to `out`. */
INLINE bool encode_tile(const tnn_encoding *encoding, const tnn_matrix *cells, size_t first,
                        size_t lanes, size_t rows, size_t written, float *out, Strides strides) {
    const tnn_operation *operations = encoding->operations;
    int64_t infinite = 0;
    for (size_t index = 0; index < encoding->column_count; index++) {
        const tnn_column *column = &encoding->columns[index];
        double x[ENCODE_ROWS];
        load_cells(cells, column->cell, first, lanes, rows, x);
        for (size_t row = 0; row < lanes; row++) infinite += fabs(x[row]) == INFINITY;
        out = encode_column(column, operations, x, lanes, written, out, strides);
        operations += column->operations;
    }
    return !infinite;
}

/* With `whole_vectors`, it writes the spare lanes too. False if a cell is infinite. */
static bool encode_run(const tnn_encoding *encoding, tnn_matrix cells, Rows run, bool whole_vectors,
                       float *out, Strides strides) {
    bool finite = true;
    size_t row = run.first, end = run.first + run.count;
    for (; row + ENCODE_ROWS <= end; row += ENCODE_ROWS, out += ENCODE_ROWS * strides.row)
        finite &= encode_tile(encoding, &cells, row, ENCODE_ROWS, ENCODE_ROWS, ENCODE_ROWS, out,
                              strides);
    for (; row < end; row += LANES, out += LANES * strides.row) {
        size_t left = smaller(LANES, end - row), written = whole_vectors ? LANES : left;
        finite &= encode_tile(encoding, &cells, row, LANES, left, written, out, strides);
    }
    return finite;
}

static bool encode_rows(const tnn_encoding *encoding, tnn_matrix cells, float *features,
                        bool by_column) {
    Strides strides = by_column ? (Strides){1, cells.rows} : (Strides){encoding->features, 1};
    return encode_run(encoding, cells, (Rows){NULL, 0, cells.rows}, false, features, strides);
}

#endif

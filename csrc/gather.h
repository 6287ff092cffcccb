/* Turns rows into lanes: to[column * stride + n] = the n-th chosen row's value in that column. */
#ifndef TNN_GATHER_H
#define TNN_GATHER_H

#include "pass.h"
#include "vec.h"

/* LANES values of either precision. */
INLINE vec vec_at(const void *values, size_t at, bool doubles) {
    if (!doubles) return vec_load((const float *)values + at);
#if LANES == 1
    return float_at(values, at, true);
#else
    quad parts[LANES / 4];
    UNROLL for (size_t part = 0; part < LANES / 4; part++)
        parts[part] = quad_from_doubles((const double *)values + at + 4 * part);
    return vec_join(parts);
#endif
}

#if LANES > 1
/* Four columns of LANES rows. Loading quads into place leaves only shuffles within a quad, which
 * are the cheap ones on every CPU. */
INLINE void load_four(const char *const *rows, size_t column, bool doubles, vec *columns) {
    vec mixed[4];
    UNROLL for (int i = 0; i < 4; i++) {
        quad parts[LANES / 4];
        UNROLL for (int part = 0; part < LANES / 4; part++) {
            const char *row = rows[4 * part + i];
            if (doubles) parts[part] = quad_from_doubles((const double *)row + column);
            else memcpy(&parts[part], (const float *)row + column, sizeof(quad));
        }
        mixed[i] = vec_join(parts);
    }
    vec low_even = vec_zip_low(mixed[0], mixed[2]), high_even = vec_zip_high(mixed[0], mixed[2]);
    vec low_odd = vec_zip_low(mixed[1], mixed[3]), high_odd = vec_zip_high(mixed[1], mixed[3]);
    columns[0] = vec_zip_low(low_even, low_odd);
    columns[1] = vec_zip_high(low_even, low_odd);
    columns[2] = vec_zip_low(high_even, high_odd);
    columns[3] = vec_zip_high(high_even, high_odd);
}
#endif

/* LANES rows, whose columns are `step` elements apart. Returns vec_check_finite() of them all. */
INLINE vec transpose_rows(const char *const *rows, size_t columns, size_t step, bool doubles,
                          float *to, size_t stride) {
    vec check = vec_zero();
#if LANES > 1
    if (step == 1 && columns >= 4) {
        for (size_t column = 0; column < columns; column += 4) { /* the last four may overlap */
            size_t first = smaller(column, columns - 4);
            OPAQUE(first);
            vec four[4];
            load_four(rows, first, doubles, four);
            float *place = to + first * stride;
            UNROLL for (int i = 0; i < 4; i++) {
                vec_store(place + i * stride, four[i]);
                check = vec_check_finite(check, four[i]);
            }
        }
        return check;
    }
#endif
    for (size_t column = 0; column < columns; column++) {
        size_t at = column * step;
        OPAQUE(at);
        float values[LANES];
        UNROLL for (int lane = 0; lane < LANES; lane++)
            values[lane] = float_at(rows[lane], at, doubles);
        vec_store(to + column * stride, vec_load(values));
        check = vec_check_finite(check, vec_load(values));
    }
    return check;
}

INLINE bool gather_as(const tnn_matrix *matrix, Rows rows, bool doubles, float *to, size_t stride) {
    size_t size = doubles ? sizeof(double) : sizeof(float), columns = matrix->columns;
    bool by_column = matrix->layout & TNN_BY_COLUMN;
    size_t row_bytes = by_column ? size : columns * size, step = by_column ? matrix->rows : 1;
    const char *data = matrix->data;
    vec check = vec_zero();
    for (size_t done = 0; done < rows.count; done += LANES) {
        const char *from[LANES];
        size_t first = rows.first + done;
        if (done + LANES > rows.count) {
            UNROLL for (size_t lane = 0; lane < LANES; lane++) {
                from[lane] = done + lane < rows.count ? data + row_at(rows, done + lane) * row_bytes
                                                      : from[0];
                OPAQUE(from[lane]);
            }
        } else if (rows.index) {
            UNROLL for (size_t lane = 0; lane < LANES; lane++) {
                from[lane] = data + rows.index[first + lane] * row_bytes;
                OPAQUE(from[lane]);
            }
        } else if (row_bytes == size) { /* the rows lie across the lanes already */
            for (size_t column = 0; column < columns; column++) {
                vec values = vec_at(data, column * step + first, doubles);
                vec_store(to + column * stride + done, values);
                check = vec_check_finite(check, values);
            }
            continue;
        } else {
            UNROLL for (size_t lane = 0; lane < LANES; lane++) {
                from[lane] = lane ? from[lane - 1] + row_bytes : data + first * row_bytes;
                OPAQUE(from[lane]);
            }
        }
        check += transpose_rows(from, columns, step, doubles, to + done, stride);
    }
    return vec_check_passed(check);
}

/* One row as it is, which may be misaligned. */
static bool copy_row(const tnn_matrix *matrix, size_t row, float *to) {
    const tnn_matrix local = *matrix;
    bool doubles = local.layout & TNN_FLOAT64, finite = true;
    size_t column = 0, whole = local.layout & TNN_BY_COLUMN ? 0 : local.columns / LANES * LANES;
    vec check = vec_zero();
    for (; LANES > 1 && column < whole; column += LANES) {
        vec values = vec_at(local.data, row * local.columns + column, doubles);
        vec_store(to + column, values);
        check = vec_check_finite(check, values);
    }
    for (; column < local.columns; column++)
        finite &= isfinite(to[column] = (float)matrix_at(&local, row, column)) != 0;
    return finite && vec_check_passed(check);
}

/* Says whether the values are finite. Spare lanes repeat a row, so that they hold nothing worse
 * than the data does. */
static bool gather_rows(const tnn_matrix *matrix, const uint32_t *index, size_t first, size_t count,
                        float *to, size_t stride) {
    Rows rows = {index, first, count};
    if (stride == 1) return copy_row(matrix, row_at(rows, 0), to);
    if (matrix->layout & TNN_FLOAT64) return gather_as(matrix, rows, true, to, stride);
    return gather_as(matrix, rows, false, to, stride);
}

/* A Rows passed by value would go through memory. */
INLINE bool gather(const tnn_matrix *matrix, Rows rows, float *to, size_t stride) {
    return gather_rows(matrix, rows.index, rows.first, rows.count, to, stride);
}

/* Where each of the next LANES rows starts. Past the last of `rows`, that one is repeated. */
INLINE void point_at_rows(const float *first, size_t stride, size_t rows, const char **starts) {
    UNROLL for (size_t lane = 0; lane < LANES; lane++) {
        starts[lane] = (const char *)first;
        OPAQUE(starts[lane]);
        if (lane + 1 < rows) first += stride;
    }
}

/* The same out of scratch. It rounds the rows up to whole vectors and the columns to fours. */
static void transpose(const float *from, size_t from_stride, size_t rows, size_t columns, float *to,
                      size_t to_stride) {
    size_t padded = round_up(columns, smaller(LANES, 4));
    for (size_t done = 0; done < rows; done += LANES) {
        const char *starts[LANES];
        point_at_rows(from + done * from_stride, from_stride, rows - done, starts);
        transpose_rows(starts, padded, 1, false, to + done, to_stride);
    }
}

#endif

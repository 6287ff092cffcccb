/* Transposes rows into lanes: to[column * stride + n] = that column of the n-th chosen row. */
#ifndef TNN_GATHER_H
#define TNN_GATHER_H

#include "kernels/vec.h"
#include "platform/rows.h"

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

/* The same, stored `stride` apart. Returns a vector that is finite where all four are. */
INLINE vec move_four(const char *const *rows, size_t column, bool doubles, float *to,
                     size_t stride) {
    vec four[4];
    OPAQUE(column);
    OPAQUE(to);
    load_four(rows, column, doubles, four);
    UNROLL for (int i = 0; i < 4; i++) vec_store(to + i * stride, four[i]);
    return vec_both(vec_both(four[0], four[1]), vec_both(four[2], four[3]));
}
#endif

/* LANES rows, whose columns are `step` elements apart. Returns vec_check_finite() of them all. */
INLINE vec transpose_rows(const char *const *rows, size_t columns, size_t step, bool doubles,
                          float *to, size_t stride) {
    vec check = vec_zero();
#if LANES > 1
    if (step == 1 && columns >= 4) {
        size_t last = columns - 4; /* these four may overlap the ones before */
        float *place = to;
        for (size_t column = 0; column < last; column += 4, place += 4 * stride)
            check = vec_check_finite(check, move_four(rows, column, doubles, place, stride));
        return vec_check_finite(check, move_four(rows, last, doubles, to + last * stride, stride));
    }
#endif
    for (size_t at = 0; columns; columns--, at += step, to += stride) {
        OPAQUE(at);
        float values[LANES];
        UNROLL for (int lane = 0; lane < LANES; lane++)
            values[lane] = float_at(rows[lane], at, doubles);
        vec_store(to, vec_load(values));
        check = vec_check_finite(check, vec_load(values));
    }
    return check;
}

/* Where each of LANES rows starts. If there are fewer, the spare lanes repeat the first. */
INLINE void point_at_rows(const void *data, size_t row_bytes, Rows rows, const char **starts) {
    if (rows.count < LANES) {
        const char *first = (const char *)data + row_at(rows, 0) * row_bytes;
        UNROLL for (size_t lane = 0; lane < LANES; lane++) {
            starts[lane] =
                lane < rows.count ? (const char *)data + row_at(rows, lane) * row_bytes : first;
            OPAQUE(starts[lane]);
        }
    } else if (rows.index) {
        const uint32_t *index = rows.index + rows.first;
        OPAQUE(index);
        UNROLL for (size_t lane = 0; lane < LANES; lane++) {
            starts[lane] = (const char *)data + index[lane] * row_bytes;
            OPAQUE(starts[lane]);
        }
    } else {
        UNROLL for (size_t lane = 0; lane < LANES; lane++) {
            starts[lane] = lane ? starts[lane - 1] + row_bytes
                                : (const char *)data + rows.first * row_bytes;
            OPAQUE(starts[lane]);
        }
    }
}

INLINE bool gather_as(const tnn_matrix *matrix, Rows rows, bool doubles, bool by_column, float *to,
                      size_t stride) {
    size_t size = doubles ? sizeof(double) : sizeof(float), columns = matrix->columns;
    size_t row_bytes = by_column ? size : columns * size, step = by_column ? matrix->rows : 1;
    const void *data = matrix->data;
    vec check = vec_zero();
    if (by_column && !rows.index) { /* across the lanes already */
        size_t whole = rows.count / LANES * LANES;
        for (size_t column = 0; column < columns; column++)
            for (size_t row = 0; row < whole; row += LANES) {
                vec values = vec_at(data, column * step + rows.first + row, doubles);
                vec_store(to + column * stride + row, values);
                check = vec_check_finite(check, values);
            }
        rows.first += whole, rows.count -= whole, to += whole;
    }
    for (; rows.count; rows.first += LANES, rows.count -= smaller(rows.count, LANES), to += LANES) {
        const char *starts[LANES];
        point_at_rows(data, row_bytes, rows, starts);
        check += transpose_rows(starts, columns, step, doubles, to, stride);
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

/* A function for each layout has registers enough for its loop. */
typedef bool Gather(const tnn_matrix *matrix, const uint32_t *index, size_t first, size_t count,
                    float *to, size_t stride);
#define DEFINE_GATHER(name, doubles, by_column)                                                    \
    static bool name(const tnn_matrix *matrix, const uint32_t *index, size_t first, size_t count,  \
                     float *to, size_t stride) {                                                   \
        return gather_as(matrix, (Rows){index, first, count}, doubles, by_column, to, stride);     \
    }
DEFINE_GATHER(gather_floats, false, false)
DEFINE_GATHER(gather_doubles, true, false)
DEFINE_GATHER(gather_float_columns, false, true)
DEFINE_GATHER(gather_double_columns, true, true)

/* Says whether the values are finite. Spare lanes repeat a real row. */
INLINE bool gather(const tnn_matrix *matrix, Rows rows, float *to, size_t stride) {
    static Gather *const by_layout[] = {gather_floats, gather_doubles, gather_float_columns,
                                        gather_double_columns};
    if (stride == 1) return copy_row(matrix, row_at(rows, 0), to);
    int layout = matrix->layout | (matrix->columns == 1 ? TNN_BY_COLUMN : 0);
    return by_layout[layout & 3](matrix, rows.index, rows.first, rows.count, to, stride);
}

/* Closes up padded rows, in place or not. It writes up to a vector past the last. */
INLINE void pack_rows(const float *from, size_t stride, size_t rows, size_t length, float *to) {
    if (stride == length) length *= rows, rows = 1;
    for (; rows; rows--, from += stride, to += length)
        for (size_t at = 0; at < length; at += LANES) vec_store(to + at, vec_load(from + at));
}

/* gather() for scratch memory. It rounds the rows up to whole vectors. */
static void lay_across_lanes(const float *from, size_t from_stride, size_t rows, size_t columns,
                             float *to, size_t to_stride) {
    for (size_t done = 0; done < rows; done += LANES) {
        const char *starts[LANES];
        point_at_rows(from, from_stride * sizeof *from, (Rows){NULL, done, rows - done}, starts);
        transpose_rows(starts, columns, 1, false, to + done, to_stride);
    }
}

/* The same, where there is room to round the columns up to fours. */
INLINE void transpose(const float *from, size_t from_stride, size_t rows, size_t columns, float *to,
                      size_t to_stride) {
    lay_across_lanes(from, from_stride, rows, round_up(columns, smaller(LANES, 4)), to, to_stride);
}

#endif

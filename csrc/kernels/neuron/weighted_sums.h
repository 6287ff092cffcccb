/* A neuron's w . x + b for many rows, read in place: by row or by column, in either precision.
 *
 * The terms are always added in the same order, so a row has the same bits alone, in bulk and in
 * any layout. A short row is added from left to right, as in descent.h. A wide one goes into
 * PARTIALS interleaved partial sums, which are then added in halves. If the inputs do not divide
 * evenly, the last group is the last PARTIALS inputs, with those already added masked out. */
#ifndef TNN_WEIGHTED_SUMS_H
#define TNN_WEIGHTED_SUMS_H

#include "kernels/gather.h"

enum { RUN_ROWS = 256, PARTIALS = 16, PARTIAL_VECTORS = PARTIALS / LANES, AT_ONCE = 4 };

/* Up to RUN_ROWS rows. Unused lanes are finite whenever the rows are. */
typedef struct {
    Rows rows;
    float sums[RUN_ROWS];
    float columns[PARTIALS][RUN_ROWS]; /* scratch */
} Run;

INLINE bool is_wide(const tnn_neuron *model) { return model->inputs > PARTIALS; }

INLINE vec fold(vec *partials, size_t count) {
    for (size_t half = count / 2; half; half /= 2)
        for (size_t s = 0; s < half; s++) partials[s] += partials[s + half];
    return partials[0];
}

/* `count` wide rows, a constant, with the partial sums across the lanes. */
INLINE void add_along_rows(const tnn_neuron *model, const void *x, bool doubles, size_t first,
                           size_t count, float *sums) {
    const float *weights = model->parameters;
    size_t inputs = model->inputs, added = 0;
    vec partials[AT_ONCE][PARTIAL_VECTORS] = {0};
    for (; added + PARTIALS < inputs; added += PARTIALS) {
        UNROLL for (size_t v = 0; v < PARTIAL_VECTORS; v++) {
            size_t i = added + v * LANES;
            vec weight = vec_load(weights + i);
            UNROLL for (size_t n = 0; n < count; n++)
                partials[n][v] += weight * vec_at(x, (first + n) * inputs + i, doubles);
        }
    }
    UNROLL for (size_t v = 0; v < PARTIAL_VECTORS; v++) {
        size_t i = inputs - PARTIALS + v * LANES;
        mask not_added = vec_lane_numbers() >= (float)((int)added - (int)i);
        vec weight = vec_where(not_added, vec_load(weights + i));
        UNROLL for (size_t n = 0; n < count; n++)
            partials[n][v] += weight * vec_at(x, (first + n) * inputs + i, doubles);
    }
    UNROLL for (size_t n = 0; n < count; n++) /* vec_sum folds by halves too */
        sums[n] = vec_sum(fold(partials[n], PARTIAL_VECTORS)) + weights[inputs];
}

/* Adds `count` columns, a constant, to `sums`. Several at once save loading and storing those. */
INLINE void add_some_columns(const float *weights, const tnn_matrix *x, bool doubles, Rows rows,
                             size_t first, size_t step, size_t count, float *restrict sums) {
    const void *values = x->data;
    size_t length = x->rows;
    for (size_t n = 0; n < rows.count; n++) {
        UNROLL for (size_t k = 0; k < count; k++) {
            size_t i = first + k * step;
            sums[n] += weights[i] * float_at(values, i * length + rows.first + n, doubles);
        }
    }
}

/* Adds columns first, first + step, ... of a matrix that is stored by column, up to `end`. */
INLINE void add_columns(const float *weights, const tnn_matrix *x, bool doubles, Rows rows,
                        size_t first, size_t step, size_t end, float *sums) {
    for (; first + (AT_ONCE - 1) * step < end; first += AT_ONCE * step)
        add_some_columns(weights, x, doubles, rows, first, step, AT_ONCE, sums);
    for (; first < end; first += step)
        add_some_columns(weights, x, doubles, rows, first, step, 1, sums);
}

/* Rows that are stored by column. The compiler puts them across the lanes. */
INLINE void add_down_columns(const tnn_neuron *model, const tnn_matrix *x, bool doubles, Rows rows,
                             Run *run) {
    const float *weights = model->parameters;
    size_t inputs = model->inputs, added = (inputs - 1) / PARTIALS * PARTIALS;
    if (is_wide(model)) {
        for (size_t s = 0; s < PARTIALS; s++) {
            float *partial = run->columns[s];
            for (size_t n = 0; n < RUN_ROWS; n += LANES) vec_store(partial + n, vec_zero());
            size_t last = inputs - PARTIALS + s;
            add_columns(weights, x, doubles, rows, s, PARTIALS, added, partial);
            if (last >= added) add_some_columns(weights, x, doubles, rows, last, 0, 1, partial);
        }
        for (size_t n = 0; n < rows.count; n += LANES) {
            vec partials[PARTIALS];
            UNROLL for (size_t s = 0; s < PARTIALS; s++)
                partials[s] = vec_load(run->columns[s] + n);
            vec_store(run->sums + n, fold(partials, PARTIALS));
        }
    } else {
        for (size_t n = 0; n < rows.count; n++) run->sums[n] = -0.0f; /* adds nothing, even to -0 */
        add_columns(weights, x, doubles, rows, 0, 1, inputs, run->sums);
    }
    float bias = weights[inputs];
    for (size_t n = 0; n < rows.count; n++) run->sums[n] += bias;
}

/* Short rows, one after another. With `inputs` a constant, the compiler puts them in lanes. */
INLINE void add_in_place(const tnn_neuron *model, size_t inputs, const void *x, bool doubles,
                         Rows rows, float *restrict sums) {
    const float *weights = model->parameters;
    for (size_t n = 0, at = rows.first * inputs; n < rows.count; n++, at += inputs) {
        float sum = weights[0] * float_at(x, at, doubles);
        for (size_t i = 1; i < inputs; i++) sum += weights[i] * float_at(x, at + i, doubles);
        sums[n] = sum + weights[inputs];
    }
}

INLINE void add_rows(const tnn_neuron *model, const tnn_matrix *x, bool doubles, Run *run) {
    Rows rows = run->rows;
    size_t inputs = model->inputs, n = 0;
    if (x->layout & TNN_BY_COLUMN || inputs == 1) {
        add_down_columns(model, x, doubles, rows, run);
    } else if (is_wide(model)) {
        for (; n + AT_ONCE <= rows.count; n += AT_ONCE)
            add_along_rows(model, x->data, doubles, rows.first + n, AT_ONCE, run->sums + n);
        for (; n < rows.count; n++)
            add_along_rows(model, x->data, doubles, rows.first + n, 1, run->sums + n);
    } else if (inputs >= 4) { /* gather transposes four columns at a time */
        gather(x, rows, (float *)run->columns, RUN_ROWS);
        tnn_matrix by_column = {run->columns, RUN_ROWS, inputs, TNN_BY_COLUMN};
        add_down_columns(model, &by_column, false, (Rows){NULL, 0, rows.count}, run);
    } else if (inputs == 3) {
        add_in_place(model, 3, x->data, doubles, rows, run->sums);
    } else {
        add_in_place(model, 2, x->data, doubles, rows, run->sums);
    }
}

/* Fills in the run that starts at row `first`, and says whether its sums are finite. They are not
 * if any input or parameter is not, so neither needs a scan of its own. */
static bool weighted_sums(const tnn_neuron *model, const tnn_matrix *x, size_t first, Run *run) {
    run->rows = (Rows){NULL, first, smaller(x->rows - first, RUN_ROWS)};
    vec_store(run->sums + (run->rows.count - 1) / LANES * LANES, vec_zero());
    if (x->layout & TNN_FLOAT64) add_rows(model, x, true, run);
    else add_rows(model, x, false, run);
    vec check = vec_zero();
    for (size_t n = 0; n < run->rows.count; n += LANES)
        check = vec_check_finite(check, vec_load(run->sums + n));
    return vec_check_passed(check);
}

/* One row alone. */
INLINE float weighted_sum(const tnn_neuron *model, const void *x, bool doubles) {
    float sum;
    if (is_wide(model)) add_along_rows(model, x, doubles, 0, 1, &sum);
    else add_in_place(model, model->inputs, x, doubles, (Rows){NULL, 0, 1}, &sum);
    return sum;
}

#endif

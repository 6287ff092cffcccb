/* The neuron on large problems.
 *
 * neuron.h works out the whole weighted sum for every nudge, so its time grows with the square of
 * the inputs. But raising weight p by a step only adds step * x[p] to the sum. Here each row's sum
 * is taken once and shared, and long runs of squared errors are added up in double. */
#ifndef TNN_NEURON_SUMS_H
#define TNN_NEURON_SUMS_H

#include "activations.h"

enum { FEW_INPUTS = 6, FEW_ROWS = 1024, SUMMED_ROWS = 64 };

/* Room to try every nudge. Each array has a place for each parameter and one more, rounded up to
 * whole vectors. */
typedef struct {
    float *values, *steps;
    double *totals;
    const tnn_control *control;
} Costs;

INLINE bool is_large(const tnn_neuron *model, const tnn_dataset *data) {
    return model->inputs > FEW_INPUTS || data->rows > FEW_ROWS;
}

/* w . x + b, in neuron.h's order when the inputs are few. */
INLINE float weighted_sum(const tnn_neuron *model, const float *x) {
    const float *weights = model->parameters;
    size_t inputs = model->inputs, i = 0;
    if (inputs <= FEW_INPUTS) {
        float sum = weights[0] * x[0];
        for (i = 1; i < inputs; i++) sum += weights[i] * x[i];
        return sum + weights[inputs];
    }
    vec even = vec_zero(), odd = vec_zero(); /* two chains hide the multiply-add's delay */
    for (; i + 2 * LANES <= inputs; i += 2 * LANES) {
        even = vec_fma(vec_load(weights + i), vec_load(x + i), even);
        odd = vec_fma(vec_load(weights + i + LANES), vec_load(x + i + LANES), odd);
    }
    if (i + LANES <= inputs) {
        even = vec_fma(vec_load(weights + i), vec_load(x + i), even);
        i += LANES;
    }
    if (i < inputs)
        odd = vec_fma(vec_load_some(weights + i, inputs - i), vec_load_some(x + i, inputs - i), odd);
    return vec_sum(even + odd) + weights[inputs];
}

/* The sums of up to SUMMED_ROWS rows. `sums` is filled up to a whole vector with zeros. */
static void weighted_sums(const tnn_neuron *model, const float *x, size_t rows, float *sums) {
    const tnn_neuron local = *model;
    vec_store(sums + (rows - 1) / LANES * LANES, vec_zero());
    for (size_t row = 0; row < rows; row++) sums[row] = weighted_sum(&local, x + row * local.inputs);
}

/* Squared errors of the LANES neurons that have parameter first, first + 1, ... nudged. */
INLINE vec nudged_squares(tnn_activation activation, size_t inputs, size_t first, vec steps,
                          const float *x, const float *sums, const float *y, size_t rows) {
    size_t weights = first < inputs ? smaller(inputs - first, LANES) : 0;
    vec bias_step = vec_select(vec_lanes_below(weights), vec_zero(), steps), squares = vec_zero();
    for (size_t row = 0; row < rows; row++) {
        vec sum = vec_splat(sums[row]);
        if (weights == LANES)
            sum = vec_fma(steps, vec_load(x + row * inputs + first), sum);
        else if (weights)
            sum += vec_fma(steps, vec_load_some(x + row * inputs + first, weights), bias_step);
        else
            sum += bias_step;
        vec error = activate(activation, sum) - y[row];
        squares = vec_fma(error, error, squares);
    }
    return squares;
}

/* What try_nudges in neuron.h does, for the costs from number `start` on. */
static void try_nudges_sharing_sums(const tnn_neuron *model, const tnn_dataset *data, float eps,
                                    size_t start, Costs *costs) {
    size_t inputs = model->inputs, end = round_up(inputs + 2, LANES);
    start -= start % LANES;
    for (size_t p = start; p < end; p++) {
        costs->steps[p] = p <= inputs ? eps : 0;
        costs->totals[p] = 0;
    }
    for (size_t row = 0; row < data->rows && !interrupted(costs->control); row += SUMMED_ROWS) {
        size_t rows = smaller(data->rows - row, SUMMED_ROWS);
        const float *x = (const float *)data->x.data + row * inputs;
        const float *y = (const float *)data->y.data + row;
        float sums[SUMMED_ROWS], squares[LANES];
        weighted_sums(model, x, rows, sums);
        for (size_t first = start; first < end; first += LANES) {
            vec steps = vec_load(costs->steps + first);
            vec_store(squares,
                      nudged_squares(model->activation, inputs, first, steps, x, sums, y, rows));
            for (size_t lane = 0; lane < LANES; lane++) costs->totals[first + lane] += squares[lane];
        }
    }
    for (size_t p = start; p < end; p++)
        costs->values[p] = (float)(costs->totals[p] / (double)data->rows);
}

#endif

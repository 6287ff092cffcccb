/* The neuron on large problems.
 *
 * neuron.h works out the whole weighted sum for every nudge, so its time grows with the square of
 * the inputs. But raising weight p by a step only adds step * x[p] to the sum. Here each row's sum
 * is taken once and shared, and long runs of squared errors are added up in double. */
#ifndef TNN_NEURON_SUMS_H
#define TNN_NEURON_SUMS_H

#include "activations.h"
#include "gather.h"

enum { FEW_INPUTS = 6, FEW_ROWS = 1024, SUMMED_ROWS = 64 };

/* Room to try every nudge. Each array has a place for each parameter and one more, rounded up to
 * whole vectors. */
typedef struct {
    float *values;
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
    size_t left = inputs - i;
    if (left) odd = vec_fma(vec_load_some(weights + i, left), vec_load_some(x + i, left), odd);
    return vec_sum(even + odd) + weights[inputs];
}

/* The sums of up to SUMMED_ROWS rows. `sums` is filled up to a whole vector. */
static void weighted_sums(const tnn_neuron *model, const float *x, size_t rows, float *sums) {
    const float *weights = model->parameters;
    size_t inputs = model->inputs;
    if (inputs > FEW_INPUTS) {
        vec_store(sums + (rows - 1) / LANES * LANES, vec_zero());
        for (size_t row = 0; row < rows; row++) sums[row] = weighted_sum(model, x + row * inputs);
        return;
    }
    /* Too few inputs to fill a vector, so the rows go across the lanes. */
    float columns[FEW_INPUTS * SUMMED_ROWS];
    gather(&(tnn_matrix){x, rows, inputs, 0}, (Rows){NULL, 0, rows}, columns, SUMMED_ROWS);
    for (size_t row = 0; row < rows; row += LANES) {
        vec sum = weights[0] * vec_load(columns + row);
        for (size_t i = 1; i < inputs; i++)
            sum += weights[i] * vec_load(columns + i * SUMMED_ROWS + row);
        vec_store(sums + row, sum + weights[inputs]);
    }
}

/* Up to SUMMED_ROWS rows, and what the neuron as it is makes of them. */
typedef struct {
    const float *x;
    size_t rows;
    float y[SUMMED_ROWS], sums[SUMMED_ROWS], squares[SUMMED_ROWS];
} Run;

INLINE vec squared_miss(tnn_activation activation, vec sum, vec target) {
    vec error = activate(activation, sum) - target;
    return error * error;
}

/* Fills in the run's sums and squares, and returns their total. Rows lie across the lanes. */
INLINE float start_run(const tnn_neuron *model, const tnn_dataset *data, size_t first, Run *run) {
    run->x = (const float *)data->x.data + first * model->inputs;
    run->rows = smaller(data->rows - first, SUMMED_ROWS);
    vec_store(run->y + (run->rows - 1) / LANES * LANES, vec_zero());
    memcpy(run->y, (const float *)data->y.data + first, run->rows * sizeof(float));
    weighted_sums(model, run->x, run->rows, run->sums);
    vec total = vec_zero();
    for (size_t row = 0; row < run->rows; row += LANES) {
        vec sum = vec_load(run->sums + row);
        vec square = squared_miss(model->activation, sum, vec_load(run->y + row));
        vec_store(run->squares + row, square);
        total += vec_where(vec_lanes_below(run->rows - row), square);
    }
    return vec_sum(total);
}

/* How much the run's squared errors grow when the bias rises by eps. */
INLINE float growth_by_bias(tnn_activation activation, const Run *run, float eps) {
    vec growth = vec_zero();
    for (size_t row = 0; row < run->rows; row += LANES) {
        vec sum = vec_load(run->sums + row) + eps, before = vec_load(run->squares + row);
        vec after = squared_miss(activation, sum, vec_load(run->y + row));
        growth += vec_where(vec_lanes_below(run->rows - row), after - before);
    }
    return vec_sum(growth);
}

/* The same for weights first, first + 1, ..., one in each lane. */
INLINE vec growth_by_weights(tnn_activation activation, const Run *run, float eps, size_t inputs,
                             size_t first) {
    vec growth = vec_zero();
    for (size_t row = 0; row < run->rows; row++) {
        const float *from = run->x + row * inputs + first;
        vec x = first + LANES <= inputs ? vec_load(from) : vec_load_some(from, inputs - first);
        vec sum = vec_fma(x, vec_splat(eps), vec_splat(run->sums[row]));
        growth += squared_miss(activation, sum, vec_splat(run->y[row])) - run->squares[row];
    }
    return growth;
}

/* What try_nudges in neuron.h does. With an eps of 0 it only takes the mse. */
static void try_nudges_sharing_sums(const tnn_neuron *model, const tnn_dataset *data, float eps,
                                    Costs *costs) {
    size_t inputs = model->inputs;
    double squares = 0, *totals = costs->totals, by_bias = 0;
    memset(totals, 0, round_up(inputs, LANES) * sizeof *totals);
    for (size_t row = 0; row < data->rows && !interrupted(costs->control); row += SUMMED_ROWS) {
        Run run;
        squares += start_run(model, data, row, &run);
        if (eps == 0) continue;
        by_bias += growth_by_bias(model->activation, &run, eps);
        for (size_t first = 0; first < inputs; first += LANES) {
            float growth[LANES];
            /* A constant activation takes the choice out of the loop; sigmoid is the usual one. */
            vec_store(growth, model->activation == TNN_SIGMOID
                                  ? growth_by_weights(TNN_SIGMOID, &run, eps, inputs, first)
                                  : growth_by_weights(model->activation, &run, eps, inputs, first));
            for (size_t lane = 0; lane < LANES; lane++) totals[first + lane] += growth[lane];
        }
    }
    totals[inputs] = by_bias;
    totals[inputs + 1] = 0;
    for (size_t p = 0; p < inputs + 2; p++)
        costs->values[p] = (float)((squares + totals[p]) / (double)data->rows);
}

#endif

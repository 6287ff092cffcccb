/* The neuron on large problems.
 *
 * descent.h works out the whole weighted sum for every nudge, so its time grows with the square of
 * the inputs. But raising weight p by a step only adds step * x[p] to the sum. Here each row's sum
 * is taken once and shared, and long runs of squared errors are added up in double. */
#ifndef TNN_NEURON_SUMS_H
#define TNN_NEURON_SUMS_H

#include "kernels/activations.h"
#include "kernels/neuron/weighted_sums.h"

enum { FEW_INPUTS = 6, FEW_ROWS = 1024 };

/* Room to try every nudge. Each array has a place for each parameter and one more, rounded up to
 * whole vectors. */
typedef struct {
    float *values;
    double *totals;
    const tnn_control *control;
} Costs;

/* A run's targets, and the squared errors of the neuron as it is. */
typedef struct { float y[RUN_ROWS], squares[RUN_ROWS]; } Misses;

INLINE bool is_large(const tnn_neuron *model, const tnn_dataset *data) {
    return model->inputs > FEW_INPUTS || data->rows > FEW_ROWS;
}

INLINE vec squared_miss(tnn_activation activation, vec sum, vec target) {
    vec error = activate(activation, sum) - target;
    return error * error;
}

/* Fills in `misses`, and returns the total of its squares. */
static float measure_run(tnn_activation activation, const Run *run, const tnn_matrix *y,
                         Misses *misses) {
    gather(y, run->rows, misses->y, RUN_ROWS);
    vec total = vec_zero();
    for (size_t n = 0; n < run->rows.count; n += LANES) {
        vec square = squared_miss(activation, vec_load(run->sums + n), vec_load(misses->y + n));
        vec_store(misses->squares + n, square);
        total += vec_where(vec_lanes_below(run->rows.count - n), square);
    }
    return vec_sum(total);
}

/* How much a run's squared errors grow when one parameter rises by eps. `column` is that
 * parameter's input, or NULL for the bias. Rows lie across the lanes. */
INLINE float growth_by_one(tnn_activation activation, const Run *run, const Misses *misses,
                           const float *column, float eps) {
    vec growth = vec_zero();
    for (size_t n = 0; n < run->rows.count; n += LANES) {
        vec x = column ? vec_load(column + n) : vec_splat(1);
        vec sum = vec_fma(x, vec_splat(eps), vec_load(run->sums + n));
        vec after = squared_miss(activation, sum, vec_load(misses->y + n));
        vec before = vec_load(misses->squares + n);
        growth += vec_where(vec_lanes_below(run->rows.count - n), after - before);
    }
    return vec_sum(growth);
}

/* The same for every weight of a wide neuron. Weights lie across the lanes. */
INLINE void growth_by_weights(tnn_activation activation, const Run *run, const Misses *misses,
                              const float *x, size_t inputs, float eps, float *growth) {
    memset(growth, 0, round_up(inputs, LANES) * sizeof *growth);
    for (size_t n = 0; n < run->rows.count; n++) {
        const float *row = x + (run->rows.first + n) * inputs;
        vec sum = vec_splat(run->sums[n]), y = vec_splat(misses->y[n]);
        vec before = vec_splat(misses->squares[n]);
        for (size_t i = 0; i < inputs; i += LANES) {
            size_t left = inputs - i;
            vec input = left < LANES ? vec_load_some(row + i, left) : vec_load(row + i);
            vec after = squared_miss(activation, vec_fma(input, vec_splat(eps), sum), y);
            vec_store(growth + i, vec_load(growth + i) + (after - before));
        }
    }
}

/* Adds each parameter's growth to its total, with costs->values as scratch. */
INLINE void add_growth(tnn_activation activation, const tnn_neuron *model, const tnn_matrix *x,
                       Run *run, const Misses *misses, float eps, Costs *costs) {
    size_t inputs = model->inputs;
    float *growth = costs->values;
    if (is_wide(model)) {
        growth_by_weights(activation, run, misses, x->data, inputs, eps, growth);
    } else {
        gather(x, run->rows, (float *)run->columns, RUN_ROWS);
        for (size_t i = 0; i < inputs; i++)
            growth[i] = growth_by_one(activation, run, misses, run->columns[i], eps);
    }
    growth[inputs] = growth_by_one(activation, run, misses, NULL, eps);
    for (size_t p = 0; p <= inputs; p++) costs->totals[p] += growth[p];
}

/* What try_nudges in descent.h does. */
static void try_nudges_sharing_sums(const tnn_neuron *model, const tnn_dataset *data, float eps,
                                    Costs *costs) {
    size_t count = model->inputs + 2;
    double squares = 0;
    memset(costs->totals, 0, count * sizeof *costs->totals);
    for (size_t row = 0; row < data->rows && !interrupted(costs->control); row += RUN_ROWS) {
        Run run;
        Misses misses;
        weighted_sums(model, &data->x, row, &run);
        squares += measure_run(model->activation, &run, &data->y, &misses);
        /* A constant activation takes the choice out of the loops; sigmoid is the usual one. */
        if (model->activation == TNN_SIGMOID)
            add_growth(TNN_SIGMOID, model, &data->x, &run, &misses, eps, costs);
        else add_growth(model->activation, model, &data->x, &run, &misses, eps, costs);
    }
    for (size_t p = 0; p < count; p++)
        costs->values[p] = (float)((squares + costs->totals[p]) / (double)data->rows);
}

#endif

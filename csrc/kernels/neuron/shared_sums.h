/* The neuron on large problems.
 *
 * neuron.c works out the whole weighted sum for every nudge, so its time grows with the square of
 * the inputs. But raising weight p by a step only adds step * x[p] to the sum. Here each row's sum
 * is taken once and shared, and long runs of squared errors are added up in double. */
#ifndef TNN_SHARED_SUMS_H
#define TNN_SHARED_SUMS_H

#include "kernels/activations.h"
#include "kernels/neuron/weighted_sums.h"

enum { FEW_INPUTS = 6, FEW_ROWS = 1024 };

/* Room to try every nudge. Each array has a place for each parameter and one more, rounded up to
 * whole vectors. */
typedef struct {
    float *values;
    double *totals;
    const tnn_control *control;
} Nudges;

/* A run's targets, and the squared errors of the neuron as it is. */
typedef struct { float y[RUN_ROWS], squares[RUN_ROWS]; } RunErrors;

INLINE bool is_large(const tnn_neuron *model, const tnn_dataset *data) {
    return model->inputs > FEW_INPUTS || data->rows > FEW_ROWS;
}

INLINE vec error_squared(tnn_activation activation, vec sum, vec target) {
    vec error = activate(activation, sum) - target;
    return error * error;
}

/* Fills in `errors`, and returns the total of its squares. */
static float measure_run(tnn_activation activation, const Run *run, const tnn_matrix *y,
                         RunErrors *errors) {
    gather(y, run->rows, errors->y, RUN_ROWS);
    vec total = vec_zero();
    for (size_t n = 0; n < run->rows.count; n += LANES) {
        vec square = error_squared(activation, vec_load(run->sums + n), vec_load(errors->y + n));
        vec_store(errors->squares + n, square);
        total += vec_where(vec_lanes_below(run->rows.count - n), square);
    }
    return vec_sum(total);
}

/* How much a run's squared errors grow when one parameter rises by eps. `column` is that
 * parameter's input, or NULL for the bias. Rows lie across the lanes. */
INLINE float growth_by_one(tnn_activation activation, const Run *run, const RunErrors *errors,
                           const float *column, float eps) {
    vec growth = vec_zero();
    for (size_t n = 0; n < run->rows.count; n += LANES) {
        vec x = column ? vec_load(column + n) : vec_splat(1);
        vec sum = vec_fma(x, vec_splat(eps), vec_load(run->sums + n));
        vec after = error_squared(activation, sum, vec_load(errors->y + n));
        vec before = vec_load(errors->squares + n);
        growth += vec_where(vec_lanes_below(run->rows.count - n), after - before);
    }
    return vec_sum(growth);
}

/* The same for every weight of a wide neuron. Weights lie across the lanes. */
INLINE void growth_by_weights(tnn_activation activation, const Run *run, const RunErrors *errors,
                              const float *x, size_t inputs, float eps, float *growth) {
    memset(growth, 0, round_up(inputs, LANES) * sizeof *growth);
    for (size_t n = 0; n < run->rows.count; n++) {
        const float *row = x + (run->rows.first + n) * inputs;
        vec sum = vec_splat(run->sums[n]), y = vec_splat(errors->y[n]);
        vec before = vec_splat(errors->squares[n]);
        for (size_t i = 0; i < inputs; i += LANES) {
            size_t left = inputs - i;
            vec input = left < LANES ? vec_load_some(row + i, left) : vec_load(row + i);
            vec after = error_squared(activation, vec_fma(input, vec_splat(eps), sum), y);
            vec_store(growth + i, vec_load(growth + i) + (after - before));
        }
    }
}

/* Adds each parameter's growth to its total, with losses->values as scratch. */
INLINE void add_growth(tnn_activation activation, const tnn_neuron *model, const tnn_matrix *x,
                       Run *run, const RunErrors *errors, float eps, Nudges *losses) {
    size_t inputs = model->inputs;
    float *growth = losses->values;
    if (is_wide(model)) {
        growth_by_weights(activation, run, errors, x->data, inputs, eps, growth);
    } else {
        gather(x, run->rows, (float *)run->columns, RUN_ROWS);
        for (size_t i = 0; i < inputs; i++)
            growth[i] = growth_by_one(activation, run, errors, run->columns[i], eps);
    }
    growth[inputs] = growth_by_one(activation, run, errors, NULL, eps);
    for (size_t p = 0; p <= inputs; p++) losses->totals[p] += growth[p];
}

/* Sets value p to the mse with parameter p raised by eps. The mse with no nudge comes last. */
static void try_nudges(const tnn_neuron *model, const tnn_dataset *data, float eps,
                       Nudges *losses) {
    size_t count = model->inputs + 2;
    double squares = 0;
    memset(losses->totals, 0, count * sizeof *losses->totals);
    for (size_t row = 0; row < data->rows && !interrupted(losses->control); row += RUN_ROWS) {
        Run run;
        RunErrors errors;
        weighted_sums(model, &data->x, row, &run);
        squares += measure_run(model->activation, &run, &data->y, &errors);
        /* A constant activation takes the choice out of the loops; sigmoid is the usual one. */
        if (model->activation == TNN_SIGMOID)
            add_growth(TNN_SIGMOID, model, &data->x, &run, &errors, eps, losses);
        else add_growth(model->activation, model, &data->x, &run, &errors, eps, losses);
    }
    for (size_t p = 0; p < count; p++)
        losses->values[p] = (float)((squares + losses->totals[p]) / (double)data->rows);
}

#endif

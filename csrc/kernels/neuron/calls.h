/* The neuron's entry points: prediction, the mse and the perceptron rule. */
#ifndef TNN_NEURON_CALLS_H
#define TNN_NEURON_CALLS_H

#include "kernels/neuron/descent.h"

INLINE float neuron_output(const tnn_neuron *model, const void *x, bool doubles, bool activated) {
    float sum = doubles ? weighted_sum(model, x, true) : weighted_sum(model, x, false);
    if (!isfinite(sum)) return NAN;
    return activated ? vec_first(activate(model->activation, vec_splat(sum))) : sum;
}

static tnn_status neuron_forward(const tnn_neuron *model, const void *x, size_t rows, int layout,
                                 bool activated, float *outputs, tnn_control *control) {
    const tnn_matrix matrix = {x, rows, model->inputs, layout};
    tnn_activation activation = activated ? model->activation : TNN_IDENTITY;
    for (size_t row = 0; row < rows; row += RUN_ROWS) {
        Run run;
        if (interrupted(control)) return TNN_INTERRUPTED;
        if (!weighted_sums(model, &matrix, row, &run)) return TNN_NOT_FINITE;
        for (size_t n = 0; n < run.rows.count && activation != TNN_IDENTITY; n += LANES)
            vec_store(run.sums + n, activate(activation, vec_load(run.sums + n)));
        memcpy(outputs + row, run.sums, run.rows.count * sizeof(float));
    }
    return TNN_OK;
}

/* It adds the squares up as gradient descent does, so it gives the loss that a history records. */
static tnn_status neuron_mse(const tnn_neuron *model, const tnn_dataset *data, float *result,
                             tnn_control *control) {
    bool finite = true, large = is_large(model, data);
    double by_runs = 0;
    float by_rows = 0;
    for (size_t row = 0; row < data->rows; row += RUN_ROWS) {
        Run run;
        RunErrors errors;
        if (interrupted(control)) return TNN_INTERRUPTED;
        finite &= weighted_sums(model, &data->x, row, &run);
        by_runs += measure_run(model->activation, &run, &data->y, &errors);
        for (size_t n = 0; n < run.rows.count && !large; n++) by_rows += errors.squares[n];
    }
    *result = large ? (float)(by_runs / (double)data->rows) : by_rows / (float)data->rows;
    return finite && isfinite(*result) ? TNN_OK : TNN_NOT_FINITE;
}

/* One pass over the rows; each mistake moves the boundary by `rate`. */
static void perceptron_epoch(const tnn_neuron *model, const tnn_dataset *data, float rate,
                             const tnn_control *control) {
    const float *x = data->x.data, *y = data->y.data;
    size_t inputs = model->inputs;
    for (size_t row = 0; row < data->rows && !interrupted(control); row++, x += inputs) {
        float sum = weighted_sum(model, x, false);
        float error = isfinite(sum) ? y[row] - (sum >= 0) : NAN;
        if (error == 0) continue;
        for (size_t i = 0; i < inputs; i++) model->parameters[i] += rate * error * x[i];
        model->parameters[inputs] += rate * error;
    }
}

static tnn_status neuron_perceptron_rule(const tnn_neuron *model, const tnn_dataset *data,
                                         uint64_t epochs, float rate, tnn_trace *trace,
                                         tnn_control *control) {
    const tnn_neuron step = {model->inputs, TNN_STEP, model->parameters};
    for (uint64_t epoch = 0;; epoch++) {
        float wrong; /* a step neuron's mse is the share of rows that it gets wrong */
        if (neuron_mse(&step, data, &wrong, control)) wrong = 1;
        if (interrupted(control)) return TNN_INTERRUPTED;
        for (size_t p = 0; p <= model->inputs; p++)
            if (!isfinite(model->parameters[p])) return TNN_NOT_FINITE;
        trace_parameters(trace, epoch, wrong, model->parameters, NULL, model->inputs + 1);
        report_done(control, epoch);
        if (wrong == 0 || epoch == epochs) return TNN_OK;
        perceptron_epoch(model, data, rate, control);
    }
}

#endif

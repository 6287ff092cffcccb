/* The neuron's entry points: scratch memory around neuron.h, prediction, the perceptron rule. */
#ifndef TNN_NEURON_CALLS_H
#define TNN_NEURON_CALLS_H

#include "neuron.h"

static float neuron_output(const tnn_neuron *model, const float *x, bool activated) {
    float sum = weighted_sum(model, x);
    if (!isfinite(sum)) return NAN;
    return activated ? vec_first(activate(model->activation, vec_splat(sum))) : sum;
}

static tnn_status neuron_forward(const tnn_neuron *model, const float *x, size_t rows,
                                 bool activated, float *outputs) {
    tnn_activation activation = activated ? model->activation : TNN_IDENTITY;
    vec check = vec_zero();
    for (size_t row = 0; row < rows; row += SUMMED_ROWS) {
        size_t count = smaller(rows - row, SUMMED_ROWS);
        float sums[SUMMED_ROWS];
        weighted_sums(model, x + row * model->inputs, count, sums);
        for (size_t i = 0; i < count; i += LANES) {
            check = vec_check_finite(check, vec_load(sums + i));
            vec_store(sums + i, activate(activation, vec_load(sums + i)));
        }
        memcpy(outputs + row, sums, count * sizeof(float));
    }
    return vec_check_passed(check) ? TNN_OK : TNN_NOT_FINITE;
}

/* Returns zeroed room for the slopes, or NULL. Freeing costs->totals frees it all. */
static float *make_costs(const tnn_neuron *model, const tnn_control *control, Costs *costs) {
    size_t count = round_up(model->inputs + 2, LANES);
    double *totals = calloc(count, sizeof(double) + 2 * sizeof(float));
    if (!totals) return NULL;
    float *floats = (float *)(totals + count);
    *costs = (Costs){floats, totals, control};
    return floats + count;
}

static tnn_status neuron_mse(const tnn_neuron *model, const tnn_dataset *data, float *result,
                             tnn_control *control) {
    Costs costs;
    if (!make_costs(model, control, &costs)) return TNN_NO_MEMORY;
    try_nudges(model, data, 0, &costs);
    *result = costs.values[model->inputs + 1];
    free(costs.totals);
    return interrupted(control) ? TNN_INTERRUPTED : TNN_OK;
}

static tnn_status neuron_gradient_descent(const tnn_neuron *model, const tnn_dataset *data,
                                          const tnn_descent *descent, tnn_trace *trace,
                                          tnn_control *control) {
    Costs costs;
    float *slopes = make_costs(model, control, &costs);
    if (!slopes) return TNN_NO_MEMORY;
    tnn_status status = gradient_descent(model, data, descent, &costs, slopes, trace, control);
    free(costs.totals);
    return status;
}

/* One pass over the rows; each mistake moves the boundary by `rate`. Returns the mistakes. */
static size_t perceptron_epoch(const tnn_neuron *model, const tnn_dataset *data, float rate,
                               const tnn_control *control) {
    const float *x = data->x.data, *y = data->y.data;
    size_t mistakes = 0;
    for (size_t row = 0; row < data->rows && !interrupted(control); row++, x += model->inputs) {
        float error = y[row] - neuron_output(model, x, true);
        if (error == 0) continue;
        mistakes++;
        if (rate == 0) continue;
        for (size_t i = 0; i < model->inputs; i++) model->parameters[i] += rate * error * x[i];
        model->parameters[model->inputs] += rate * error;
    }
    return mistakes;
}

static tnn_status neuron_perceptron_rule(const tnn_neuron *model, const tnn_dataset *data,
                                         uint64_t epochs, float rate, tnn_trace *trace,
                                         tnn_control *control) {
    for (uint64_t epoch = 0;; epoch++) {
        size_t wrong = perceptron_epoch(model, data, 0, control);
        if (interrupted(control)) return TNN_INTERRUPTED;
        for (size_t p = 0; p <= model->inputs; p++)
            if (!isfinite(model->parameters[p])) return TNN_NOT_FINITE;
        trace_parameters(trace, epoch, (float)wrong / (float)data->rows, model->parameters, NULL,
                         model->inputs + 1);
        report_done(control, epoch);
        if (wrong == 0 || epoch == epochs) return TNN_OK;
        perceptron_epoch(model, data, rate, control);
    }
}

#endif

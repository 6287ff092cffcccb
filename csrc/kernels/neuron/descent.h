/* Gradient descent on vectors: csrc/neuron.c's method, and on small problems its digits. Each lane
 * holds a neuron with a different parameter nudged, so one pass over the rows tries every nudge. */
#ifndef TNN_DESCENT_H
#define TNN_DESCENT_H

#include "kernels/activations.h"
#include "kernels/neuron/shared_sums.h"
#include "kernels/neuron/record.h"

typedef struct {
    size_t inputs;
    vec *weights; /* one for each input */
    vec bias;
    tnn_activation activation;
} Neuron;

/* activation(w . x + b) */
INLINE vec forward(const Neuron *neuron, const float *x) {
    vec sum = neuron->weights[0] * x[0];
    for (size_t i = 1; i < neuron->inputs; i++) sum += neuron->weights[i] * x[i];
    return activate(neuron->activation, sum + neuron->bias);
}

/* Mean squared error. Rows are summed in order, so each lane has a scalar loop's digits. */
INLINE vec mse(const Neuron *neuron, const float *x, const float *y, size_t rows) {
    vec squares = vec_zero();
    for (size_t row = 0; row < rows; row++) {
        vec error = forward(neuron, x + row * neuron->inputs) - y[row];
        squares += error * error;
    }
    return squares / (float)rows;
}

/* `value` in every lane, raised by eps in one of them (in none, if there is no such lane). */
INLINE vec nudged(float value, float eps, int lane) {
    return value + vec_where(vec_lane_numbers() == (float)lane, vec_splat(eps));
}

/* Sets costs[p] to the mse with parameter p raised by eps. One more cost follows the last
 * parameter's: that of the neuron as it is. */
INLINE void try_nudges(const tnn_neuron *model, const tnn_dataset *data, float eps, Costs *costs) {
    if (is_large(model, data)) {
        try_nudges_sharing_sums(model, data, eps, costs);
        return;
    }
    int inputs = (int)model->inputs;
    vec weights[FEW_INPUTS];
    Neuron neuron = {model->inputs, weights, vec_zero(), model->activation};
    for (int first = 0; first < inputs + 2; first += LANES) {
        int i = 0;
        do weights[i] = nudged(model->parameters[i], eps, i - first);
        while (++i < inputs);
        neuron.bias = nudged(model->parameters[inputs], eps, inputs - first);
        vec_store(costs->values + first, mse(&neuron, data->x.data, data->y.data, data->rows));
    }
}

/* Finite differences: a slope is the change in cost over the change in the parameter. `slopes`
 * has one for each parameter. Returns the present mse. */
INLINE float take_slopes(const tnn_neuron *model, const tnn_dataset *data,
                         const tnn_descent *descent, Costs *costs, float *slopes) {
    const float *cost = costs->values, eps = descent->eps;
    try_nudges(model, data, eps, costs);
    float loss = cost[model->inputs + 1];
    if (descent->method == TNN_FORWARD) {
        for (size_t p = descent->first; p < descent->end; p++) slopes[p] = (cost[p] - loss) / eps;
        return loss;
    }
    for (size_t p = descent->first; p < descent->end; p++) slopes[p] = cost[p];
    try_nudges(model, data, -eps, costs);
    for (size_t p = descent->first; p < descent->end; p++)
        slopes[p] = (slopes[p] - cost[p]) / (2 * eps);
    return loss;
}

/* Takes all the slopes, moves each parameter a little way downhill, and repeats. The trace keeps
 * what happened; its last entry is the last sound state, however the run ends. */
static tnn_status gradient_descent(const tnn_neuron *model, const tnn_dataset *data,
                                   const tnn_descent *descent, Costs *costs, float *slopes,
                                   tnn_trace *trace, tnn_control *control) {
    float *parameters = model->parameters;
    for (uint64_t iteration = 0;; iteration++) {
        float loss = take_slopes(model, data, descent, costs, slopes);
        tnn_status status =
            record_iteration(model, descent, iteration, loss, slopes, trace, control);
        if (status || iteration == descent->iterations) return status;
        for (size_t p = descent->first; p < descent->end; p++)
            parameters[p] -= descent->rate * slopes[p];
    }
}

#endif

/* Gradient descent on vectors: csrc/neuron.c's method, and on small problems its digits. Each lane
 * holds a neuron with a different parameter nudged, so one pass over the rows tries every nudge. */
#ifndef TNN_DESCENT_H
#define TNN_DESCENT_H

#include "kernels/activations.h"
#include "kernels/neuron/shared_sums.h"
#include "kernels/neuron/record.h"

/* The most neurons that an iteration tries: one as it is, and two for each parameter. */
enum { MOST_TRIED = 16 };
_Static_assert(1 + 2 * (FEW_INPUTS + 1) <= MOST_TRIED, "a lane for each nudge");

/* The mse of the neuron in each lane. Rows are summed in order, as in neuron.c. */
INLINE vec mse_in_lanes(const vec *parameters, size_t inputs, tnn_activation activation,
                        const tnn_dataset *data) {
    const float *x = data->x.data, *y = data->y.data;
    size_t rows = data->rows;
    vec squares = vec_zero();
    for (size_t row = 0; row < rows; row++, x += inputs) {
        vec sum = parameters[0] * x[0];
        for (size_t i = 1; i < inputs; i++) sum += parameters[i] * x[i];
        squares += error_squared(activation, sum + parameters[inputs], vec_splat(y[row]));
    }
    /* By a power of 2, as for any truth table, multiplying gives the same bits sooner. */
    return rows & (rows - 1) ? squares / (float)rows : squares * (1 / (float)rows);
}

/* A small problem's iteration is one chain of dependent steps, and each trip through memory
 * lengthens it. With `inputs` a constant, the parameters and slopes stay in registers. */
INLINE tnn_status descend_in_lanes(const tnn_neuron *model, size_t inputs, const tnn_dataset *data,
                                   const tnn_descent *descent, tnn_trace *trace,
                                   tnn_control *control) {
    const bool central = descent->method == TNN_CENTRAL;
    const size_t count = inputs + 1, tried = 1 + count * (central ? 2 : 1);
    const float rate = descent->rate, span = central ? 2 * descent->eps : descent->eps;
    /* Neuron 0 is not nudged. Neuron 1 + p has p raised, and 1 + count + p has it lowered. */
    float nudges[FEW_INPUTS + 1][MOST_TRIED] = {0}, slopes[FEW_INPUTS + 1] = {0};
    vec parameters[FEW_INPUTS + 1];
    for (size_t p = 0; p < count; p++) {
        nudges[p][1 + p] = descent->eps;
        nudges[p][1 + count + p] = -descent->eps;
        parameters[p] = vec_splat(model->parameters[p]);
    }
    for (uint64_t iteration = 0;; iteration++) {
        float losses[MOST_TRIED];
        size_t first = 0;
        do {
            vec nudged[FEW_INPUTS + 1];
            for (size_t p = 0; p < count; p++)
                nudged[p] = parameters[p] + vec_load(nudges[p] + first);
            vec_store(losses + first, mse_in_lanes(nudged, inputs, model->activation, data));
        } while ((first += LANES) < tried);

        for (size_t p = 0; p < count; p++) {
            if (p < descent->first || p >= descent->end) continue;
            vec slope = (vec_splat(losses[1 + p]) - losses[central ? 1 + count + p : 0]) / span;
            slopes[p] = vec_first(slope);
            model->parameters[p] = vec_first(parameters[p]);
            parameters[p] -= rate * slope;
        }
        tnn_status status =
            record_iteration(model, descent, iteration, losses[0], slopes, trace, control);
        if (status || iteration == descent->iterations) return status;
    }
}

/* `slopes` has room for one per parameter. */
static tnn_status descend_sharing_sums(const tnn_neuron *model, const tnn_dataset *data,
                                       const tnn_descent *descent, Nudges *losses, float *slopes,
                                       tnn_trace *trace, tnn_control *control) {
    const float *nudged = losses->values, eps = descent->eps;
    const size_t first = descent->first, end = descent->end;
    for (uint64_t iteration = 0;; iteration++) {
        try_nudges(model, data, eps, losses);
        float loss = nudged[model->inputs + 1];
        if (descent->method == TNN_FORWARD) {
            for (size_t p = first; p < end; p++) slopes[p] = (nudged[p] - loss) / eps;
        } else {
            for (size_t p = first; p < end; p++) slopes[p] = nudged[p];
            try_nudges(model, data, -eps, losses);
            for (size_t p = first; p < end; p++) slopes[p] = (slopes[p] - nudged[p]) / (2 * eps);
        }
        tnn_status status =
            record_iteration(model, descent, iteration, loss, slopes, trace, control);
        if (status || iteration == descent->iterations) return status;
        for (size_t p = first; p < end; p++) model->parameters[p] -= descent->rate * slopes[p];
    }
}

static tnn_status neuron_gradient_descent(const tnn_neuron *model, const tnn_dataset *data,
                                          const tnn_descent *descent, tnn_trace *trace,
                                          tnn_control *control) {
    if (!is_large(model, data)) {
        if (model->inputs == 1) return descend_in_lanes(model, 1, data, descent, trace, control);
        if (model->inputs == 2) return descend_in_lanes(model, 2, data, descent, trace, control);
        return descend_in_lanes(model, model->inputs, data, descent, trace, control);
    }
    size_t count = round_up(model->inputs + 2, LANES);
    double *totals = calloc(count, sizeof(double) + 2 * sizeof(float));
    if (!totals) return TNN_NO_MEMORY;
    Nudges losses = {(float *)(totals + count), totals, control};
    float *slopes = losses.values + count;
    tnn_status status = descend_sharing_sums(model, data, descent, &losses, slopes, trace, control);
    free(totals);
    return status;
}

#endif

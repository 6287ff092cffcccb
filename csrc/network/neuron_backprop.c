/* A neuron's gradient descent by backpropagation on vectors, as a network of one layer. */
#include "kernels/neuron/record.h"
#include "network/gradient.h"

static tnn_status descend_by_backprop(Evaluator *evaluator, const tnn_neuron *model,
                                      const tnn_dataset *data, const tnn_descent *descent,
                                      tnn_trace *trace, tnn_control *control) {
    Rows rows = {NULL, 0, data->rows};
    for (uint64_t iteration = 0;; iteration++) {
        double loss;
        tnn_status status = evaluator_gradient(evaluator, model->parameters, data, &rows, &loss);
        if (status) return status;
        float *slopes = evaluator_whole_gradient(evaluator);
        clear_frozen_slopes(model, descent, slopes);
        status = record_iteration(model, descent, iteration, (float)loss, slopes, trace, control);
        if (status || iteration == descent->iterations) return status;
        for (size_t p = descent->first; p < descent->end; p++)
            model->parameters[p] -= descent->rate * slopes[p];
    }
}

tnn_status tnn_neuron_backprop(const tnn_neuron *model, const tnn_dataset *data,
                               const tnn_descent *descent, tnn_trace *trace, tnn_control *control) {
    const size_t sizes[] = {model->inputs, 1};
    const tnn_network network = {.layers = 1, .count = model->inputs + 1, .sizes = sizes,
                                 .activations = &model->activation,
                                 .parameters = model->parameters};
    const tnn_objective objective = {.loss = TNN_MSE, .method = TNN_BACKPROP};
    tnn_dataset unweighted = *data;
    unweighted.mean_weight = 1;

    Evaluator evaluator;
    tnn_status status = TNN_NO_MEMORY;
    if (evaluator_create(&evaluator, &network, NULL, &objective, data->rows, 0, 1, 1, control))
        status = descend_by_backprop(&evaluator, model, &unweighted, descent, trace, control);
    evaluator_destroy(&evaluator);
    return status;
}

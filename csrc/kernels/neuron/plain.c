/* Runs csrc/neuron.c for Python, and adds what that file leaves out: errors, Ctrl-C, the history,
 * central differences and frozen parameters. All of the neuron's arithmetic stays there, and in
 * csrc/layer.c for backpropagation. */
#include "kernels/neuron/record.h"
#include "layer.h"

/* Multiply-adds. A shorter iteration is interrupted only at its end. */
#define LONG_ITERATION 1e6

/* The activation is the one place where neuron.c calls out, so a wrapper there can see a sum
 * overflow, and can end a long call by setting its row count to 0. */
static THREAD_LOCAL struct {
    float (*activate)(float);
    Data data;
    const tnn_control *control;
    bool finite;
} watch;

static float watched_activation(float sum) {
    if (interrupted(watch.control)) watch.data.rows = 0;
    watch.finite &= isfinite(sum) != 0;
    return watch.activate(sum);
}

static Neuron watched_neuron(const tnn_neuron *model, tnn_activation activation, Data data,
                             const tnn_control *control) {
    /* Not static: MSVC does not take the address of a library's function for a constant. */
    float (*const functions[])(float) = {
        [TNN_IDENTITY] = identity, [TNN_STEP] = step, [TNN_SIGMOID] = sigmoid,
        [TNN_TANH] = tanhf,        [TNN_RELU] = relu,
    };
    watch.activate = functions[activation];
    watch.data = data;
    watch.control = control;
    watch.finite = true;
    return (Neuron){.inputs = (int)model->inputs, .weights = model->parameters,
                    .bias = model->parameters[model->inputs], .activate = watched_activation};
}

static Data plain_data(const tnn_dataset *data) {
    return (Data){.rows = (long)data->rows, .x = data->x.data, .y = data->y.data};
}

static tnn_status watched_status(float result) {
    if (interrupted(watch.control)) return TNN_INTERRUPTED;
    return watch.finite && isfinite(result) ? TNN_OK : TNN_NOT_FINITE;
}

static tnn_status plain_forward(const tnn_neuron *model, const void *x, size_t rows, int layout,
                                bool activated, float *outputs, tnn_control *control) {
    (void)layout;
    tnn_activation activation = activated ? model->activation : TNN_IDENTITY;
    Neuron neuron = watched_neuron(model, activation, (Data){0}, control);
    tnn_status status = TNN_OK;
    for (size_t row = 0; row < rows && !status; row++) {
        outputs[row] = forward(&neuron, (const float *)x + row * model->inputs);
        status = watched_status(outputs[row]);
    }
    return status;
}

static tnn_status plain_mse(const tnn_neuron *model, const tnn_dataset *data, float *result,
                            tnn_control *control) {
    Neuron neuron = watched_neuron(model, model->activation, plain_data(data), control);
    *result = mse(&neuron, &watch.data);
    return watched_status(*result);
}

/* One iteration from the model's parameters, which stay. It sets `moved` and `slopes`, each laid
 * out like the parameters, and returns the mse before the move. */
static float iterate(Neuron neuron, const tnn_neuron *model, const Data *data,
                     const tnn_descent *descent, float eps, float *moved, float *slopes) {
    static const Steepness steepness[] = {
        [TNN_IDENTITY] = identity_steepness, [TNN_SIGMOID] = sigmoid_steepness,
        [TNN_TANH] = tanh_steepness,         [TNN_RELU] = relu_steepness,
    };
    size_t inputs = model->inputs;
    for (size_t i = 0; i < inputs; i++) moved[i] = model->parameters[i];
    neuron.weights = moved;
    neuron.bias = model->parameters[inputs];
    Slopes found = {.weights = slopes};
    if (descent->method == TNN_BACKPROP) {
        found.mse = mse(&neuron, data);
        backprop_neuron(&neuron, steepness[model->activation], data, &found);
        descend(&neuron, &found, descent->rate);
    } else {
        gradient_descent(&neuron, data, 1, descent->rate, eps, &found);
    }
    moved[inputs] = neuron.bias;
    slopes[inputs] = found.bias;
    return found.mse;
}

static tnn_status plain_gradient_descent(const tnn_neuron *model, const tnn_dataset *data,
                                         const tnn_descent *descent, tnn_trace *trace,
                                         tnn_control *control) {
    size_t count = model->inputs + 1;
    float *moved = calloc(4 * count, sizeof(float));
    if (!moved) return TNN_NO_MEMORY;
    float *slopes = moved + count, *moved_down = slopes + count, *slopes_down = moved_down + count;
    Neuron neuron = watched_neuron(model, model->activation, plain_data(data), control);
    if ((double)data->rows * count * count < LONG_ITERATION) neuron.activate = watch.activate;

    const Data *rows = &watch.data;
    tnn_status status;
    for (uint64_t iteration = 0;; iteration++) {
        float loss = iterate(neuron, model, rows, descent, descent->eps, moved, slopes);
        if (descent->method == TNN_CENTRAL) { /* the mean of a nudge up and a nudge down */
            iterate(neuron, model, rows, descent, -descent->eps, moved_down, slopes_down);
            for (size_t p = 0; p < count; p++) {
                moved[p] = (moved[p] + moved_down[p]) / 2;
                slopes[p] = (slopes[p] + slopes_down[p]) / 2;
            }
        }
        clear_frozen_slopes(model, descent, slopes);
        status = record_iteration(model, descent, iteration, loss, slopes, trace, control);
        if (status || iteration == descent->iterations) break;
        for (size_t p = descent->first; p < descent->end; p++) model->parameters[p] = moved[p];
    }
    free(moved);
    return status;
}

const tnn_engine *tnn_plain_engine(void) {
    static const tnn_engine engine = {plain_forward, plain_mse, plain_gradient_descent, NULL};
    return &engine;
}

#include "check.h"
#include "platform/common.h"
#include "platform/random.h"

#ifdef _WIN32 /* which lacks C11's aligned_alloc */
#define aligned_alloc(alignment, bytes) _aligned_malloc(bytes, alignment)
#define aligned_free _aligned_free
#else
#define aligned_free free
#endif

Problem make_problem(const Shape *shape, size_t rows, int layout) {
    size_t inputs = shape->sizes[0], outputs = shape->sizes[shape->layers], count = 0;
    for (size_t k = 0; k < shape->layers; k++) count += (shape->sizes[k] + 1) * shape->sizes[k + 1];
    float *parameters = calloc(count + TNN_MAX_LANES, sizeof(float));
    tnn_network network = {shape->layers, count, shape->sizes, shape->activations, parameters};
    uint64_t random = rows;
    tnn_initialize(&network, 1);
    for (size_t p = 0; p < count; p++) parameters[p] += (float)(random_fraction(&random) - 0.5) / 8;

    void *x = malloc(rows * inputs * (layout & TNN_FLOAT64 ? sizeof(double) : sizeof(float)));
    for (size_t i = 0; i < rows * inputs; i++) {
        float value = (float)(2 * random_fraction(&random) - 1);
        if (layout & TNN_FLOAT64) ((double *)x)[i] = value;
        else ((float *)x)[i] = value;
    }
    /* The class is the sign of the first input, so there is something to learn. */
    float *y = calloc(rows * outputs, sizeof(float));
    tnn_dataset data = {{x, rows, inputs, layout}, {y, rows, outputs, 0}, .rows = rows,
                        .mean_weight = 1};
    for (size_t row = 0; row < rows; row++) {
        bool positive = matrix_at(&data.x, row, 0) > 0;
        if (outputs == 1) y[row] = positive;
        else y[row * outputs + positive] = 1;
    }
    return (Problem){shape, network, data, inputs, outputs, rows, TNN_ADAM, TNN_BACKPROP};
}

void free_problem(Problem *problem) {
    free(problem->network.parameters);
    free((void *)problem->data.x.data);
    free((void *)problem->data.y.data);
}

static double exact_activation(tnn_activation activation, double sum) {
    switch (activation) {
    case TNN_SIGMOID: return 1 / (1 + exp(-sum));
    case TNN_TANH: return tanh(sum);
    case TNN_RELU: return fmax(sum, 0);
    case TNN_SILU: return sum / (1 + exp(-sum));
    case TNN_SOFTMAX: return exp(sum);
    default: return sum;
    }
}

void exact_outputs(const Problem *problem, size_t row, size_t nudged, double step,
                   double *outputs) {
    const Shape *shape = problem->shape;
    double values[MOST_WIDTH + 1];
    for (size_t i = 0; i < problem->inputs; i++) values[i] = matrix_at(&problem->data.x, row, i);
    for (size_t k = 0, p = 0; k < shape->layers; k++) {
        size_t inputs = shape->sizes[k], width = shape->sizes[k + 1];
        double sums[MOST_WIDTH] = {0}, total = 0;
        values[inputs] = 1;
        for (size_t i = 0; i <= inputs; i++)
            for (size_t j = 0; j < width; j++, p++)
                sums[j] += values[i] * (problem->network.parameters[p] + (p == nudged ? step : 0));
        for (size_t j = 0; j < width; j++)
            total += values[j] = exact_activation(shape->activations[k], sums[j]);
        for (size_t j = 0; j < width && shape->activations[k] == TNN_SOFTMAX; j++)
            values[j] /= total;
    }
    memcpy(outputs, values, problem->outputs * sizeof *outputs);
}

double exact_loss(const Problem *problem, size_t nudged, double step) {
    const Shape *shape = problem->shape;
    bool softmax = shape->activations[shape->layers - 1] == TNN_SOFTMAX;
    double total = 0, out[MOST_WIDTH], outputs = (double)problem->outputs;
    for (size_t row = 0; row < problem->rows; row++) {
        exact_outputs(problem, row, nudged, step, out);
        for (size_t j = 0; j < problem->outputs; j++) {
            double y = matrix_at(&problem->data.y, row, j);
            if (shape->loss == TNN_MSE) total += (out[j] - y) * (out[j] - y) / outputs;
            else if (shape->loss == TNN_POISSON) total += (exp(out[j]) - y - y * out[j]) / outputs;
            else if (softmax) total -= y * log(out[j]);
            else total -= log(y ? out[j] : 1 - out[j]) / outputs;
        }
    }
    return total / (double)problem->rows;
}

tnn_status train(Problem *problem, size_t batch_size, uint64_t steps, int threads,
                 tnn_control *control) {
    size_t padded = problem->network.count + TNN_MAX_LANES;
    /* Not malloc, so that only the core's allocations are made to fail. */
    size_t bytes = round_up(padded * sizeof(float), CACHE_LINE);
    float *mean = memset(aligned_alloc(CACHE_LINE, bytes), 0, bytes);
    float *mean_square = memset(aligned_alloc(CACHE_LINE, bytes), 0, bytes), entries[4 * 2];
    bytes = tnn_soap_floats(problem->network.sizes, problem->network.layers) * sizeof(float);
    float *soap = memset(aligned_alloc(CACHE_LINE, bytes), 0, bytes);
    tnn_training training = {
        .objective = {problem->shape->loss, problem->method, 0.01f},
        .optimizer = problem->optimizer, .rate = 0.02, .l1 = 0.001,
        .beta1 = 0.9, .beta2 = 0.999, .cosine = true, .shuffle = true, .batch_size = batch_size,
        .steps = steps, .check_every = 10, .threads = threads};
    tnn_state state = {.mean = mean, .mean_square = mean_square, .beta1_power = 1,
                       .beta2_power = 1, .soap = soap};
    tnn_trace trace = {.entries = entries, .width = 2, .capacity = 4};
    tnn_outcome outcome;
    tnn_status status = tnn_train(&problem->network, &problem->data, &problem->data, &training,
                                  &state, &outcome, &trace, control);
    aligned_free(mean);
    aligned_free(mean_square);
    aligned_free(soap);
    return status;
}

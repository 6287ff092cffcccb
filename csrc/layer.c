/* The arithmetic of a hidden layer, and of backpropagation. Read layer.h first. */
#include "layer.h"

float identity_steepness(float output) { (void)output; return 1; }
float sigmoid_steepness(float output) { return output * (1 - output); }
float tanh_steepness(float output) { return 1 - output * output; }
float relu_steepness(float output) { return output > 0 ? 1 : 0; }

/* The hidden neurons' outputs are the output neuron's inputs. */
float network_forward(Network *network, const float *x) {
    for (int h = 0; h < network->hidden; h++) {
        network->outputs[h] = forward(&network->neurons[h], x);
    }
    return forward(&network->neurons[network->hidden], network->outputs);
}

float network_mse(Network *network, const Data *data) {
    float squares = 0;
    for (long row = 0; row < data->rows; row++) {
        const float *x = &data->x[row * network->neurons[0].inputs];
        float error = network_forward(network, x) - data->y[row];
        squares += error * error;
    }
    return squares / data->rows;
}

/* One parameter's slope: raise it by eps, see how the mse moves, and put it back. */
static float nudge(Network *network, float *parameter, const Data *data, float eps, float before) {
    float saved = *parameter;
    *parameter = saved + eps;
    float nudged = network_mse(network, data);
    *parameter = saved;
    return (nudged - before) / eps;
}

/* 6. nudge_network: a hidden neuron needs nothing new. But every nudge runs the whole network. */
void nudge_network(Network *network, const Data *data, float eps, Slopes *slopes) {
    float before = network_mse(network, data);
    for (int n = 0; n <= network->hidden; n++) {
        Neuron *neuron = &network->neurons[n];
        for (int i = 0; i < neuron->inputs; i++) {
            slopes[n].weights[i] = nudge(network, &neuron->weights[i], data, eps, before);
        }
        slopes[n].bias = nudge(network, &neuron->bias, data, eps, before);
    }
}

static void clear(const Neuron *neuron, Slopes *slopes) {
    for (int i = 0; i < neuron->inputs; i++) {
        slopes->weights[i] = 0;
    }
    slopes->bias = 0;
}

/* Adds one row's share to a neuron's slopes. Its delta is how fast that row's squared error rises
 * with its sum. A weight moves the sum by as much as its input, and the bias moves it by 1. */
static void add_row(const Neuron *neuron, const float *x, float delta, long rows, Slopes *slopes) {
    for (int i = 0; i < neuron->inputs; i++) {
        slopes->weights[i] += delta * x[i] / rows;
    }
    slopes->bias += delta / rows;
}

/* The chain rule for one neuron. The sum moves the output by the activation's steepness, and the
 * output moves the squared error by twice the error. Along a chain, slopes multiply. */
void backprop_neuron(const Neuron *neuron, Steepness steepness, const Data *data, Slopes *slopes) {
    clear(neuron, slopes);
    for (long row = 0; row < data->rows; row++) {
        const float *x = &data->x[row * neuron->inputs];
        float output = forward(neuron, x);
        float delta = 2 * (output - data->y[row]) * steepness(output);
        add_row(neuron, x, delta, data->rows, slopes);
    }
}

/* 7. backprop_network: a hidden neuron has no target, so the output neuron hands its delta back,
 * through the weight that joins the two. */
void backprop_network(Network *network, const Data *data, Slopes *slopes) {
    const Neuron *last = &network->neurons[network->hidden];
    for (int n = 0; n <= network->hidden; n++) {
        clear(&network->neurons[n], &slopes[n]);
    }
    for (long row = 0; row < data->rows; row++) {
        const float *x = &data->x[row * network->neurons[0].inputs];
        float output = network_forward(network, x);
        float delta = 2 * (output - data->y[row]) * network->output_steepness(output);
        add_row(last, network->outputs, delta, data->rows, &slopes[network->hidden]);
        for (int h = 0; h < network->hidden; h++) {
            float steepness = network->hidden_steepness(network->outputs[h]);
            float hidden_delta = delta * last->weights[h] * steepness;
            add_row(&network->neurons[h], x, hidden_delta, data->rows, &slopes[h]);
        }
    }
}

/* The step downhill is the same, whichever way the slopes were found. */
void descend(Neuron *neuron, const Slopes *slopes, float rate) {
    for (int i = 0; i < neuron->inputs; i++) {
        neuron->weights[i] -= rate * slopes->weights[i];
    }
    neuron->bias -= rate * slopes->bias;
}

/* Lets the playground call neuron.c and layer.c, where all of the arithmetic stays.
 *
 * JavaScript sees only flat arrays of floats, which it reads and writes in place. Parameters and
 * slopes go neuron by neuron, with the output neuron last: each one's weights, then its bias. */
#include <math.h>
#include <stdbool.h>

#include "layer.h"

enum {
    MOST_INPUTS = 2,
    MOST_HIDDEN = 8,
    MOST_PARAMETERS = MOST_HIDDEN * (MOST_INPUTS + 1) + MOST_HIDDEN + 1,
    MOST_ROWS = 2000,
    MOST_POINTS = 160 * 160,
};

float parameters[MOST_PARAMETERS], slopes[MOST_PARAMETERS];
float row_inputs[MOST_ROWS * MOST_INPUTS], row_targets[MOST_ROWS];
float points[MOST_POINTS * MOST_INPUTS], point_outputs[(MOST_HIDDEN + 1) * MOST_POINTS];

static float step_steepness(float output) { (void)output; return 0; }

/* In the order of ACTIVATIONS in engine.js. */
static const struct {
    float (*activate)(float sum);
    Steepness steepness;
} activations[] = {
    {identity, identity_steepness}, {sigmoid, sigmoid_steepness}, {tanhf, tanh_steepness},
    {relu, relu_steepness},         {step, step_steepness},
};

static Neuron neurons[MOST_HIDDEN + 1];
static Slopes neuron_slopes[MOST_HIDDEN + 1];
static float hidden_outputs[MOST_HIDDEN];
static Network network = {.neurons = neurons, .outputs = hidden_outputs};

/* With no hidden neurons, the model is neurons[0] alone. */
void configure(int inputs, int hidden, int hidden_activation, int output_activation) {
    network.hidden = hidden;
    network.hidden_steepness = activations[hidden_activation].steepness;
    network.output_steepness = activations[output_activation].steepness;
    int start = 0;
    for (int n = 0; n <= hidden; n++) {
        bool last = n == hidden;
        neurons[n].inputs = last && hidden ? hidden : inputs;
        neurons[n].activate = activations[last ? output_activation : hidden_activation].activate;
        neurons[n].weights = &parameters[start];
        neuron_slopes[n].weights = &slopes[start];
        start += neurons[n].inputs + 1;
    }
}

/* A Neuron points to its weights, but holds its own bias, and so does its Slopes. */
static void read_biases(void) {
    for (int n = 0; n <= network.hidden; n++) {
        neurons[n].bias = neurons[n].weights[neurons[n].inputs];
    }
}

static void write_bias_slopes(void) {
    for (int n = 0; n <= network.hidden; n++) {
        neuron_slopes[n].weights[neurons[n].inputs] = neuron_slopes[n].bias;
    }
}

static Data rows_from(int first, int rows) {
    return (Data){rows, &row_inputs[first * neurons[0].inputs], &row_targets[first]};
}

float loss(int first, int rows) {
    Data data = rows_from(first, rows);
    read_biases();
    return network.hidden ? network_mse(&network, &data) : mse(neurons, &data);
}

void find_slopes(int first, int rows, bool backprop, float eps) {
    Data data = rows_from(first, rows);
    read_biases();
    if (network.hidden && backprop) backprop_network(&network, &data, neuron_slopes);
    else if (network.hidden) nudge_network(&network, &data, eps, neuron_slopes);
    else if (backprop) backprop_neuron(neurons, network.output_steepness, &data, neuron_slopes);
    else gradient(neurons, &data, eps, neuron_slopes);
    write_bias_slopes();
}

/* One iteration on the first `rows` rows. It leaves the slopes that it followed in `slopes`. */
void take_step(int rows, bool backprop, float rate, float eps, bool train_biases) {
    if (network.hidden || backprop) {
        find_slopes(0, rows, backprop, eps);
        for (int n = 0; n <= network.hidden; n++) descend(&neurons[n], &neuron_slopes[n], rate);
    } else {
        Data data = rows_from(0, rows);
        read_biases();
        gradient_descent(neurons, &data, 1, rate, eps, neuron_slopes);
        write_bias_slopes();
    }
    for (int n = 0; train_biases && n <= network.hidden; n++) {
        neurons[n].weights[neurons[n].inputs] = neurons[n].bias;
    }
}

/* Fills point_outputs with each neuron's `count` outputs in turn. */
void predict(int count) {
    read_biases();
    for (int point = 0; point < count; point++) {
        const float *x = &points[point * neurons[0].inputs];
        float output = network.hidden ? network_forward(&network, x) : forward(neurons, x);
        for (int h = 0; h < network.hidden; h++) {
            point_outputs[h * count + point] = hidden_outputs[h];
        }
        point_outputs[network.hidden * count + point] = output;
    }
}

float steepness(int neuron, float output) {
    return (neuron < network.hidden ? network.hidden_steepness : network.output_steepness)(output);
}
